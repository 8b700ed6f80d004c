//! A change to the interface that a pass announces is allowed, and vouches for nothing else.

use spvcheck_engine::equiv::{Settings, Verdict, examine};
use spvcheck_engine::ir::{Adaptation, Module};
use spvcheck_engine::passes::{Fuel, Pipeline, Registry};
use spvcheck_engine::text::assemble;

/// It outputs member `MEMBER` of the buffer `ELEMENT` of an array.
const SHADER: &str = r#"
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Vertex %main "main" %out
OpName %Data "Data"
OpDecorate %out Location 0
OpDecorate %Data Block
OpMemberDecorate %Data 0 Offset 16
OpMemberDecorate %Data 1 Offset 32
OpDecorate %data DescriptorSet 1
OpDecorate %data Binding 4
%void = OpTypeVoid
%action = OpTypeFunction %void
%int = OpTypeInt 32 1
%zero = OpConstant %int 0
%one = OpConstant %int 1
%two = OpConstant %int 2
%Data = OpTypeStruct %int %int
%Both = OpTypeArray %Data %two
%to_both = OpTypePointer Uniform %Both
%to_int = OpTypePointer Uniform %int
%to_output = OpTypePointer Output %int
%data = OpVariable %to_both Uniform
%out = OpVariable %to_output Output
%main = OpFunction %void None %action
%entry = OpLabel
%at = OpAccessChain %to_int %data ELEMENT MEMBER
%value = OpLoad %int %at
OpStore %out %value
OpReturn
OpFunctionEnd"#;

fn reading(element: &str, member: &str) -> Module {
    let text = SHADER.replace("ELEMENT", element).replace("MEMBER", member);
    Module::from_words(&assemble(text).unwrap().words).unwrap()
}

fn adapted(mut module: Module, flag: &str) -> (Module, Vec<Adaptation>) {
    let pipeline = Pipeline::parse(&Registry::builtin(), [flag]).unwrap();
    let mut report = pipeline.run(&mut module, Fuel::UNLIMITED).unwrap();
    (module, report.passes.remove(0).adaptations)
}

fn is_same(before: &Module, after: &Module, adaptations: Vec<Adaptation>) -> bool {
    let mut settings = Settings::default();
    settings.adaptations = adaptations;
    match examine(before, after, &settings).verdict {
        Verdict::Same { .. } => true,
        Verdict::Different(_) => false,
        verdict => panic!("{verdict:?}"),
    }
}

const FLAGS: [&str; 3] = [
    "--descriptor-scalar-replacement",
    "--switch-descriptorset=1:3",
    "--struct-packing=Data:std430",
];

#[test]
fn a_move_is_a_difference_unless_it_is_announced() {
    for flag in FLAGS {
        let before = reading("%one", "%one");
        let (after, announced) = adapted(before.clone(), flag);
        assert!(!is_same(&before, &after, Vec::new()), "{flag}");
        assert!(is_same(&before, &after, announced), "{flag}");
    }
}

#[test]
fn the_wrong_element_or_member_is_still_a_difference() {
    for flag in FLAGS {
        for wrong in [reading("%zero", "%one"), reading("%one", "%zero")] {
            let (after, announced) = adapted(wrong, flag);
            assert!(
                !is_same(&reading("%one", "%one"), &after, announced),
                "{flag}"
            );
        }
    }
}
