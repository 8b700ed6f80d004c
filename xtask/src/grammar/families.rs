//! Which instructions are read through one view, because their operands play the same parts.

use super::views::Instruction;

/// A view of several instructions. It has the operands of them all.
pub struct Family {
    /// The module of its members; empty for core.
    pub module: &'static str,
    pub name: &'static str,
    pub doc: &'static str,
    pub includes: fn(&Instruction) -> bool,
    /// Each of the family's names, with the members' names that it stands for.
    pub merged: &'static [(&'static str, &'static [&'static str])],
}

const fn core(
    name: &'static str,
    doc: &'static str,
    includes: fn(&Instruction) -> bool,
    merged: &'static [(&'static str, &'static [&'static str])],
) -> Family {
    Family {
        module: "",
        name,
        doc,
        includes,
        merged,
    }
}

/// The names of the operands that say which invocation a group operation reads, or which bit.
const SELECTORS: &[&str] = &[
    "invocation_id",
    "local_id",
    "index",
    "mask",
    "delta",
    "direction",
];

#[rustfmt::skip]
pub const FAMILIES: &[Family] = &[
    core("Unary", "Any arithmetic, bit, logical, conversion or derivative instruction with one operand.",
        |it| computes_from(it, 1),
        &[("operand", &["float_value", "signed_value", "unsigned_value", "integer_value", "value",
            "pointer", "vector", "x", "base", "p", "matrix", "source_array", "b_float16_value"])]),
    core("Binary", "Any arithmetic, bit, logical or comparing instruction with two operands.",
        |it| computes_from(it, 2) || it.class == "Memory" && it.has("left"),
        &[("left", &["x", "base", "vector_1", "left_matrix", "vector", "matrix"]),
            ("right", &["y", "shift", "vector_2", "right_matrix", "scalar", "vector", "matrix"])]),
    core("IntegerDot", "The six integer dot products.", |it| it.has("packed_vector_format"), &[]),
    core("AnyAccessChain", "Any access chain with indices: in bounds or not, with an element, or untyped.",
        |it| it.name.contains("AccessChain") && it.has("indices"), &[]),
    core("AnyVariable", "`OpVariable` or `OpUntypedVariableKHR`.",
        |it| it.is(&["Variable", "UntypedVariableKHR"]), &[]),
    core("AnyCopyMemory", "`OpCopyMemory` or `OpCopyMemorySized`.",
        |it| it.name.starts_with("CopyMemory"), &[]),
    core("AnyComposite", "`OpCompositeConstruct`, `OpConstantComposite` or `OpSpecConstantComposite`.",
        |it| it.is(&["CompositeConstruct", "ConstantComposite", "SpecConstantComposite"]), &[]),
    core("AnyConstant", "`OpConstant` or `OpSpecConstant`.",
        |it| it.is(&["Constant", "SpecConstant"]), &[]),
    core("AnyReplicate", "The three instructions that fill a composite with one value.",
        |it| it.name.ends_with("ReplicateEXT"), &[]),
    core("AnyDecorate", "Any instruction that puts one decoration on an id or on a member.",
        |it| it.class == "Annotation" && it.has("decoration"),
        &[("target", &["structure_type", "struct_type"])]),
    core("AnyExecutionMode", "`OpExecutionMode` or `OpExecutionModeId`.",
        |it| it.name.starts_with("ExecutionMode"), &[]),
    core("AnyExtInst", "`OpExtInst` or `OpExtInstWithForwardRefsKHR`.",
        |it| it.has("set") && it.has("instruction"), &[]),
    core("Merge", "`OpSelectionMerge` or `OpLoopMerge`.", |it| it.has("merge_block"), &[]),
    core("Barrier", "`OpControlBarrier` or `OpMemoryBarrier`.",
        |it| it.is(&["ControlBarrier", "MemoryBarrier"]), &[]),
    core("ImageAccess", "Any sample, fetch, gather, read or write of an image, sparse or not.",
        |it| it.has("image_operands") && it.name.starts_with("Image"), &[("image", &["sampled_image"])]),
    core("ImageQuery", "Any `OpImageQuery` instruction.",
        |it| it.name.starts_with("ImageQuery"), &[("image", &["sampled_image"])]),
    core("Atomic", "Any atomic instruction. In a compare-exchange, `semantics` is the grammar's Equal.",
        |it| it.class == "Atomic", &[("semantics", &["equal"])]),
    core("Group", "Any group operation on values that has a scope. `selector` picks an invocation or a bit.",
        |it| it.name.starts_with("Group") && it.has("execution")
            && (it.name.contains("NonUniform") || ["value", "x", "predicate"].iter().any(|name| it.has(name))),
        &[("value", &["x", "predicate"]), ("selector", SELECTORS)]),
    Family { module: "glsl", name: "AnyClamp", doc: "`FClamp`, `NClamp`, `SClamp` or `UClamp`.",
        includes: |it| it.name.ends_with("Clamp"), merged: &[] },
    Family { module: "glsl", name: "AnyMinMax", doc: "The minimum or the maximum, of any kind of number.",
        includes: |it| it.name.ends_with("Min") || it.name.ends_with("Max"), merged: &[] },
    Family { module: "glsl", name: "AnyInterpolate", doc: "Interpolation at the centroid, a sample or an offset.",
        includes: |it| it.has("interpolant"), merged: &[] },
    Family { module: "debug", name: "Scoped", doc: "A variable, a function or a lexical block: what has a place in the source and in a scope.",
        includes: |it| it.is(&["DebugLocalVariable", "DebugGlobalVariable", "DebugFunction", "DebugLexicalBlock"]), merged: &[] },
];

/// Whether `it` computes a number or a truth value from `count` ids.
fn computes_from(it: &Instruction, count: usize) -> bool {
    let classes = [
        "Arithmetic",
        "Bit",
        "Relational_and_Logical",
        "Conversion",
        "Derivative",
    ];
    classes.contains(&it.class.as_str())
        && it.fields.len() == count
        && it.fields.iter().all(|field| field.ty == "Id")
}
