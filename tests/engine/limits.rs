//! Modules that are small, and would take time or memory out of all proportion without a bound.

use spvcheck_engine::binary::BinaryErrorKind;
use spvcheck_engine::ir::Module;
use spvcheck_engine::passes::{Fuel, Pipeline, Registry};
use spvcheck_engine::text::{Disassembler, IdNames, IdStyle, assemble, disassemble};

#[test]
fn a_listing_that_repeats_a_long_name_is_refused() {
    let (name, members) = ("n".repeat(200_000), " %int".repeat(60_000));
    let source =
        format!("OpName %int \"{name}\"\n%int = OpTypeInt 32 1\n%s = OpTypeStruct{members}");
    let words = assemble(source).unwrap().words;
    let error = disassemble(&words).unwrap_err();
    assert!(
        matches!(error.kind, BinaryErrorKind::TextTooLong(_)),
        "{error}"
    );
    let raw = Disassembler::new().ids(IdStyle::Raw).to_string(&words);
    assert!(raw.unwrap().ends_with(" %1 %1\n"));
}

#[test]
fn descriptions_end_when_together_they_are_too_long() {
    const CONSTANTS: u32 = 20_000;
    let name = "n".repeat(4000);
    let constants: String = (0..CONSTANTS)
        .map(|n| format!("%c{n} = OpConstant %int {n}\n"))
        .collect();
    let source = format!("OpName %int \"{name}\"\n%int = OpTypeInt 32 1\n{constants}");
    let names = IdNames::friendly(&assemble(source).unwrap().words).unwrap();
    assert_eq!(names.get(2), Some(&*format!("{name}_0")));
    assert_eq!(names.get(CONSTANTS + 1), None);
}

/// How many instructions leave `depth` nested loops. The innermost has a product of constants, and
/// one of a phi of the loop around it.
fn hoisted_from_nested_loops(depth: usize) -> u64 {
    let enter = |n: usize| {
        format!(
            "OpBranch %head{n}\n%head{n} = OpLabel
            %i{n} = OpPhi %int %one %body{outer} %one %latch{n}
            OpLoopMerge %done{n} %latch{n} None
            OpBranchConditional %yes %body{n} %done{n}\n%body{n} = OpLabel\n",
            outer = n - 1
        )
    };
    let leave = |n| {
        format!("OpBranch %latch{n}\n%latch{n} = OpLabel\nOpBranch %head{n}\n%done{n} = OpLabel\n")
    };
    let source = format!(
        "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint Vertex %main \"main\"
        %void = OpTypeVoid\n%action = OpTypeFunction %void\n%bool = OpTypeBool\n%int = OpTypeInt 32 1
        %yes = OpConstantTrue %bool\n%one = OpConstant %int 1
        %main = OpFunction %void None %action\n%body0 = OpLabel
        {entries}%fixed = OpIMul %int %one %one\n%varying = OpIMul %int %i{outer} %one
        {exits}OpReturn\nOpFunctionEnd",
        entries = (1..=depth).map(enter).collect::<String>(),
        outer = depth - 1,
        exits = (1..=depth).rev().map(leave).collect::<String>(),
    );
    let mut module = Module::from_words(&assemble(source).unwrap().words).unwrap();
    let pipeline = Pipeline::parse(&Registry::builtin(), ["--loop-invariant-code-motion"]).unwrap();
    let report = pipeline.run(&mut module, Fuel::UNLIMITED).unwrap();
    report.passes.iter().map(|pass| pass.rewrites()).sum()
}

#[test]
fn hoisting_passes_over_the_deepest_loops() {
    // The constant product leaves each loop that is looked at, and the other only the innermost.
    assert_eq!(hoisted_from_nested_loops(256), 256 + 1);
    assert_eq!(hoisted_from_nested_loops(300), 256);
}
