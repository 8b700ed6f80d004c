//! One small module for each rule, with the message that it must get.

mod codes;
mod declarations;
mod flow;
mod hostile;
mod instructions;
mod module;

use super::{Target, verify, verify_for};
use crate::ir::Module;
use crate::text::{Assembler, Assembly, TargetEnv};

/// The message of a module that has no fault.
const VALID: &str = "";

/// The shader that cases add to. Statements in a case are separated by `;`.
const SHADER: &str = r#"
    OpCapability Shader; OpCapability ImageQuery; OpCapability GroupNonUniformBallot; <capabilities>
    %glsl = OpExtInstImport "GLSL.std.450"; <imports>
    OpMemoryModel Logical GLSL450
    OpEntryPoint Fragment %main "main" <interface>
    OpExecutionMode %main OriginUpperLeft; <annotations>
    %void = OpTypeVoid; %action = OpTypeFunction %void; %bool = OpTypeBool
    %int = OpTypeInt 32 1; %uint = OpTypeInt 32 0; %float = OpTypeFloat 32
    %vec2 = OpTypeVector %float 2; %vec4 = OpTypeVector %float 4; %ivec2 = OpTypeVector %int 2
    %mat2 = OpTypeMatrix %vec2 2; %pair = OpTypeStruct %int %float
    %int_ptr = OpTypePointer Function %int; %pair_ptr = OpTypePointer Function %pair
    %yes = OpConstantTrue %bool; %i0 = OpConstant %int 0; %i1 = OpConstant %int 1
    %u3 = OpConstant %uint 3; %f1 = OpConstant %float 1; %v2 = OpConstantNull %vec2
    %v4 = OpConstantNull %vec4; %iv2 = OpConstantNull %ivec2; %m2 = OpConstantNull %mat2
    %both = OpConstantNull %pair; <globals>
    %main = OpFunction %void None %action
    %entry = OpLabel; %x = OpVariable %int_ptr Function; %p = OpVariable %pair_ptr Function
    <body>
    OpReturn; OpFunctionEnd; <functions>
"#;

const SLOTS: [&str; 7] = [
    "<capabilities>",
    "<imports>",
    "<interface>",
    "<annotations>",
    "<globals>",
    "<body>",
    "<functions>",
];

/// [`SHADER`] with `case` filled in. A slot's name sends what follows it there, and not to the body.
fn source(case: &str) -> String {
    let mut source = SHADER.to_owned();
    for part in format!("body>{case}").split('<') {
        let (slot, text) = part.split_once('>').expect("a slot's name is closed");
        source = source.replace(&format!("<{slot}>"), &format!("{text} <{slot}>"));
    }
    let filled = SLOTS
        .iter()
        .fold(source, |text, slot| text.replace(slot, ""));
    filled.replace(';', "\n")
}

fn load(source: &str, env: &str) -> (Module, Assembly) {
    let env: TargetEnv = env.parse().unwrap();
    let assembly = Assembler::new().target_env(env).assemble(source);
    let assembly = assembly.unwrap_or_else(|error| panic!("{error} in {source}"));
    (Module::from_words(&assembly.words).unwrap(), assembly)
}

/// The first message for `source`, with its own names.
fn message(source: &str, env: &str) -> String {
    let (module, assembly) = load(source, env);
    let spell = |number| format!("%{}", assembly.names.get(number).unwrap());
    let errors = verify(&module);
    errors
        .first()
        .map(|error| error.message(spell))
        .unwrap_or_default()
}

/// Requires that each case's first message holds the text beside it.
#[track_caller]
fn expect_in(env: &str, cases: &[(&str, &str)]) {
    let wrong = cases.iter().filter_map(|&(case, expected)| {
        let found = message(&source(case), env);
        let is_right = found.contains(expected) && found.is_empty() == expected.is_empty();
        (!is_right).then(|| format!("{case}\n  expected: {expected}\n  found: {found}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

#[track_caller]
fn expect(cases: &[(&str, &str)]) {
    expect_in("spv1.3", cases);
}

#[test]
fn an_error_gives_the_use_and_the_definition() {
    let source = source("%early = OpIAdd %int %late %i1; %late = OpIAdd %int %i1 %i1");
    let (module, assembly) = load(&source, "spv1.3");
    let [error] = &verify(&module)[..] else {
        panic!("there must be one error");
    };
    let name = |inst| assembly.names.get(module.number(module.result(inst)));
    assert_eq!(error.instruction().and_then(name), Some("early"));
    assert_eq!(error.related().and_then(name), Some("late"));
    assert_eq!(
        message(&source, "spv1.3"),
        "%early = OpIAdd: %late is used before its definition"
    );
}

#[test]
fn a_target_limits_the_version() {
    let (module, _) = load(&source(""), "spv1.4");
    assert_eq!(verify_for(&module, Target::new(0x0001_0400, true)), []);
    assert_eq!(
        verify_for(&module, Target::new(0x0001_0300, true))[0].to_string(),
        "the module is SPIR-V 1.4, but the target environment takes 1.0 to 1.3"
    );
}

#[test]
fn only_vulkan_forbids_recursion() {
    let case = "%a = OpFunctionCall %void %f <functions> %f = OpFunction %void None %action
        %l = OpLabel; %b = OpFunctionCall %void %f; OpReturn; OpFunctionEnd";
    let (module, _) = load(&source(case), "spv1.3");
    assert_eq!(verify(&module), []);
    let errors = verify_for(&module, Target::new(0x0001_0300, true));
    assert!(errors[0].to_string().contains("is recursive"));
}
