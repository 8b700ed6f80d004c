//! Passes that change the interface on purpose, and the flags of spirv-opt's pipelines.

use crate::support::{MODULE, Sandbox};

const RECONVERGES: &str = "OpExecutionMode %main MaximallyReconvergesKHR\nOpDecorate";

fn test(passes: &str) -> String {
    let module = MODULE.replacen("OpDecorate", RECONVERGES, 1).replace(
        "OpMemoryModel",
        "OpExtension \"SPV_KHR_maximal_reconvergence\"\nOpMemoryModel",
    );
    format!("; PASSES: {passes}\n; CHECK-NOT: Reconverges\n; CHECK: OpReturn\n{module}")
}

#[test]
fn the_passes_around_an_adapting_one_are_compared_too() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.spvasm",
        test("--inline-calls --modify-maximal-reconvergence=remove --compact-ids"),
    );
    sandbox
        .run(&["test", "a.spvasm", "--require-execution"])
        .exits(0)
        .shows("1 the same");
}

#[cfg(unix)]
#[test]
fn a_tool_cannot_say_what_it_changed() {
    let (sandbox, spvcheck) = (Sandbox::new(), env!("CARGO_BIN_EXE_spvcheck"));
    sandbox
        .write("a.spvasm", test("--modify-maximal-reconvergence=remove"))
        .script("tool", &format!("'{spvcheck}' opt \"$@\""));
    sandbox
        .run(&[
            "test",
            "a.spvasm",
            "--tool",
            "./tool",
            "--require-execution",
        ])
        .exits(1)
        .shows("a tool does not say how");
}

#[test]
fn an_argument_may_be_the_next_word_and_must_be_well_formed() {
    let sandbox = Sandbox::new();
    sandbox.write("a.spvasm", MODULE);
    let opt = |flags: &[&str]| sandbox.run(&[&["opt", "a.spvasm", "-o", "b.spv"], flags].concat());
    opt(&[
        "--set-spec-const-default-value",
        "1:100 2:400",
        "--loop-unroll-partial",
        "2",
    ])
    .exits(0);
    for flag in [
        "--set-spec-const-default-value=1:2 1:3",
        "--convert-to-sampled-image=5",
        "--loop-unroll-partial=0",
        "--switch-descriptorset=1:x",
        "--struct-packing=Data:tight",
        "--modify-maximal-reconvergence",
    ] {
        opt(&[flag]).exits(2).shows(&format!("`{flag}` needs"));
    }
    for flag in ["--loop-fission=2", "--loop-fusion=5", "--loop-peeling"] {
        opt(&[flag]).exits(2).shows("spvcheck does not have");
    }
}
