use super::{probe, probe_constants};
use crate::ir::Module;
use crate::text::{Assembler, Disassembler, IdNames, IdStyle};
use crate::verify::verify;

const DECLARATIONS: &str = "
%void = OpTypeVoid
%action = OpTypeFunction %void
%bool = OpTypeBool
%int = OpTypeInt 32 1
%byte = OpTypeInt 8 0
%half = OpTypeFloat 16
%double = OpTypeFloat 64
%bools = OpTypeVector %bool 3
%halves = OpTypeVector %half 2
%matrix = OpTypeMatrix %halves 2
%doubles = OpTypeVector %double 4
%one = OpConstant %int 1
%many = OpConstant %int 100
%true = OpConstantTrue %bool
%undefined = OpUndef %bool
%array = OpTypeArray %byte %many
%all = OpTypeStruct %bools %matrix %doubles %array
%sampler = OpTypeSampler
%to_int = OpTypePointer Function %int
%to_all = OpTypePointer Function %all
%to_sampler = OpTypePointer Function %sampler
%to_private = OpTypePointer Private %all
%to_input = OpTypePointer Input %int
%to_output = OpTypePointer Output %int
%formula = OpTypeFunction %all %all %to_all
%private = OpVariable %to_private Private
%in = OpVariable %to_input Input
%out = OpVariable %to_output Output
";

/// A module, with the ids that its text names.
struct Shader(Module, IdNames);

impl Shader {
    fn new(version: &str, entry: &str, code: &str) -> Shader {
        let text = format!(
            "OpCapability Shader\nOpCapability Linkage\nOpCapability Int8\nOpCapability Float16
             OpCapability Float64\nOpMemoryModel Logical GLSL450\n{entry}{DECLARATIONS}{code}"
        );
        let assembler = Assembler::new().target_env(version.parse().unwrap());
        let assembly = assembler.assemble(text.as_bytes()).unwrap();
        let module = Module::from_words(&assembly.words).unwrap();
        assert_eq!(verify(&module), []);
        Shader(module, assembly.names)
    }

    fn main(body: &str) -> Shader {
        let code = format!(
            "%main = OpFunction %void None %action\n%start = OpLabel\n{body}\nOpReturn\nOpFunctionEnd"
        );
        Shader::new(
            "spv1.3",
            "OpEntryPoint Vertex %main \"main\" %in %out",
            &code,
        )
    }

    /// The listing of the copy, which must be valid and have every id of the module.
    fn listing(&self, how: fn(&Module) -> Option<Module>) -> Option<String> {
        let words = how(&self.0)?.to_words();
        assert_eq!(verify(&Module::from_words(&words).unwrap()), []);
        let mut names = IdNames::friendly(&words).unwrap();
        names.extend(self.1.iter());
        let disassembler = Disassembler::new()
            .indent(false)
            .ids(IdStyle::Named(&names));
        let listing = disassembler.to_string(&words).unwrap();
        for (_, name) in self.1.iter() {
            assert!(listing.contains(&format!("%{name} = ")), "{name}");
        }
        Some(listing)
    }
}

/// Asserts how many slots the two buffers have, and returns the listing.
#[track_caller]
fn with_slots(listing: Option<String>, inputs: usize, results: usize) -> String {
    let listing = listing.unwrap();
    let slots = ["\"input_at_", "\"result_at_"].map(|name| listing.matches(name).count());
    assert_eq!(slots, [inputs, results], "{listing}");
    listing
}

#[test]
fn code_with_inputs_and_outputs_needs_no_copy() {
    let shader = Shader::main(
        "%local = OpVariable %to_int Function
         %x = OpLoad %int %in
         OpStore %local %x
         %y = OpLoad %int %local
         %two = OpIAdd %int %one %one
         %sum = OpIAdd %int %y %two
         OpStore %out %sum",
    );
    assert_eq!(shader.listing(probe), None);
    assert_eq!(shader.listing(probe_constants), None);
}

#[test]
fn only_the_end_of_an_unused_expression_is_observed() {
    let shader = Shader::main(
        "%local = OpVariable %to_int Function
         %x = OpLoad %int %local
         %sum = OpIAdd %int %x %one
         %product = OpIMul %int %sum %sum",
    );
    let listing = with_slots(shader.listing(probe), 1, 1);
    assert!(
        listing.contains("OpStore %result_at_0 %product"),
        "{listing}"
    );
}

#[test]
fn each_store_to_a_local_is_read_back() {
    let shader = Shader::main(
        "%local = OpVariable %to_int Function\nOpStore %local %one\nOpStore %local %many",
    );
    let listing = with_slots(shader.listing(probe), 0, 2);
    assert_eq!(listing.matches("OpLoad %int %local").count(), 2);
}

#[test]
fn a_value_that_is_inserted_and_overwritten_is_observed() {
    let shader = Shader::main(
        "%nothing = OpUndef %bools
         %x = OpLoad %int %in
         %less = OpSLessThan %bool %x %one
         %first = OpCompositeInsert %bools %less %nothing 0
         %second = OpCompositeInsert %bools %true %first 0
         %kept = OpCompositeExtract %bool %second 0
         %chosen = OpSelect %int %kept %one %many
         OpStore %out %chosen",
    );
    let listing = with_slots(shader.listing(probe), 0, 1);
    assert!(listing.contains("OpSelect %uint %less"), "{listing}");
}

#[test]
fn a_constant_condition_is_varied_on_request_and_an_undefined_one_always() {
    let branch_on = |condition| {
        Shader::main(&format!(
            "OpSelectionMerge %merge None\nOpBranchConditional {condition} %then %merge
             %then = OpLabel\nOpStore %out %one\nOpBranch %merge\n%merge = OpLabel"
        ))
    };
    let listing = with_slots(branch_on("%undefined").listing(probe), 1, 0);
    assert!(!listing.contains("OpBranchConditional %undefined"));
    assert_eq!(branch_on("%undefined").listing(probe_constants), None);

    let listing = with_slots(branch_on("%true").listing(probe_constants), 1, 0);
    assert!(!listing.contains("OpBranchConditional %true"));
    assert_eq!(branch_on("%true").listing(probe), None);
}

#[test]
fn a_handle_is_left_alone() {
    let shader =
        Shader::main("%local = OpVariable %to_sampler Function\n%handle = OpLoad %sampler %local");
    assert_eq!(shader.listing(probe), None);
}

#[test]
fn an_uncalled_function_gets_an_entry_point_at_every_version() {
    // One vector of booleans, two columns, four doubles and the first elements of the array.
    const SLOTS: usize = 1 + 2 + 4 + 16;
    for minor in 0..=6 {
        for (exit, stage) in [
            ("OpReturnValue %value", "GLCompute"),
            ("OpKill", "Fragment"),
        ] {
            let code = format!(
                "%f = OpFunction %all None %formula
                 %value = OpFunctionParameter %all
                 %pointer = OpFunctionParameter %to_all
                 %start = OpLabel
                 OpCopyMemory %pointer %private
                 {exit}
                 OpFunctionEnd"
            );
            let shader = Shader::new(&format!("spv1.{minor}"), "", &code);
            let listing = with_slots(shader.listing(probe), 3 * SLOTS, 2 * SLOTS);
            assert!(
                listing.contains(&format!("OpEntryPoint {stage}")),
                "{listing}"
            );
        }
    }
}

#[test]
fn a_recursive_function_gets_no_entry_point() {
    let code = "%f = OpFunction %void None %action\n%a = OpLabel\n%b = OpFunctionCall %void %g\nOpReturn\nOpFunctionEnd
                %g = OpFunction %void None %action\n%c = OpLabel\n%d = OpFunctionCall %void %g\nOpReturn\nOpFunctionEnd";
    assert_eq!(Shader::new("spv1.3", "", code).listing(probe), None);
}
