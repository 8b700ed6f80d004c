//! The options of `spirv-opt` and `spirv-val` that are no passes.

use crate::support::{MODULE, Sandbox};

const INLINE: &str = "--inline-entry-points-exhaustive";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a.spvasm", MODULE);
    sandbox
}

#[test]
fn a_file_of_flags_stands_for_them() {
    let sandbox = sandbox();
    sandbox.write(
        "flags.cfg",
        format!("# --strip-debug\r\n{INLINE}\t--fuel 9 # more\r\n--eliminate-dead-functions\r\n"),
    );
    sandbox
        .run(&["opt", "-Oconfig=flags.cfg", "a.spvasm", "-o", "b.spv"])
        .exits(0);
    sandbox
        .run(&[
            "opt",
            INLINE,
            "--eliminate-dead-functions",
            "a.spvasm",
            "-o",
            "c.spv",
        ])
        .exits(0);
    assert_eq!(sandbox.bytes("b.spv"), sandbox.bytes("c.spv"));

    for (text, complaint) in [
        ("\n-Oconfig=flags.cfg", "flags.cfg:2: a file of flags"),
        ("--fuel=x", "flags.cfg:1: `--fuel`"),
    ] {
        sandbox.write("flags.cfg", text);
        sandbox
            .run(&["opt", "-Oconfig=flags.cfg", "a.spvasm", "-o", "b.spv"])
            .exits(2)
            .shows(complaint);
    }
    sandbox
        .run(&["opt", "-Oconfig=none.cfg", "a.spvasm", "-o", "b.spv"])
        .exits(2)
        .shows("none.cfg");
}

#[test]
fn a_second_output_or_a_malformed_argument_is_an_error() {
    let sandbox = sandbox();
    sandbox
        .run(&["opt", "a.spvasm", "-o", "b.spv", "-o", "c.spv"])
        .exits(2)
        .shows("more than once");
    for flag in [
        "--scalar-replacement=1.5",
        "--loop-unroll=",
        "--max-id-bound=many",
    ] {
        sandbox
            .run(&["opt", flag, "a.spvasm", "-o", "b.spv"])
            .exits(2)
            .shows("needs a whole number");
    }
    assert!(!sandbox.path("b.spv").exists() && !sandbox.path("c.spv").exists());
}

#[test]
fn the_id_bound_can_be_limited() {
    let sandbox = sandbox();
    let inline = |limit| sandbox.run(&["opt", INLINE, limit, "a.spvasm", "-o", "b.spv"]);
    inline("--max-id-bound=10")
        .exits(2)
        .shows("the id bound would pass 10");
    inline("--max-id-bound=5000000").exits(0);
}

#[test]
fn the_module_can_be_shown_after_each_pass() {
    let run = sandbox().run(&[
        "opt",
        "--print-all",
        INLINE,
        "--strip-reflect",
        "a.spvasm",
        "-o",
        "b.spv",
    ]);
    let parts: Vec<&str> = run.stderr.split("; a.spvasm ").skip(1).collect();
    let first_lines: Vec<_> = parts
        .iter()
        .filter_map(|part| part.lines().next())
        .collect();
    assert_eq!(
        first_lines,
        [
            "before any pass",
            &format!("after {INLINE}"),
            "after --strip-nonsemantic"
        ]
    );
    assert!(parts[0].contains("OpFunctionCall") && !parts[1].contains("OpFunctionCall"));
}

#[test]
fn a_relaxation_reaches_the_verifier() {
    let sandbox = sandbox();
    let chosen = "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450
        %bool = OpTypeBool\n%inner = OpTypePointer Private %bool\n%outer = OpTypePointer Private %inner
        %holder = OpVariable %outer Private";
    sandbox.write("b.spvasm", chosen);
    sandbox
        .run(&["val", "b.spvasm", "--scalar-block-layout"])
        .exits(1);
    sandbox
        .run(&["val", "b.spvasm", "--relax-logical-pointer"])
        .exits(0);
    sandbox.run(&["opt", "b.spvasm", "-o", "b.spv"]).exits(2);
    sandbox
        .run(&[
            "opt",
            "b.spvasm",
            "-o",
            "b.spv",
            "--before-hlsl-legalization",
        ])
        .exits(0);
}

#[cfg(unix)]
#[test]
fn a_test_fails_only_for_a_declaration_that_its_passes_lose() {
    let sandbox = sandbox();
    let undeclared = MODULE.replace("%void = ", "%short = OpTypeInt 16 1\n%void = ");
    sandbox.write(
        "b.spvasm",
        format!("; PASSES: {INLINE}\n; CHECK: OpTypeInt 16\n{undeclared}"),
    );
    sandbox
        .run(&["val", "b.spvasm"])
        .exits(1)
        .shows("needs the capability Int16")
        .shows("b.spvasm:");
    sandbox.run(&["test", "b.spvasm"]).exits(0);

    sandbox.run(&["as", "b.spvasm", "-o", "b.spv"]).exits(0);
    sandbox.script("tool", r#"cp b.spv "$3""#);
    sandbox.write(
        "c.spvasm",
        format!("; PASSES: --widen\n; CHECK: OpTypeInt 16\n{MODULE}"),
    );
    sandbox
        .run(&["test", "c.spvasm", "--tool=./tool"])
        .exits(1)
        .shows("[missing-capability]");
}
