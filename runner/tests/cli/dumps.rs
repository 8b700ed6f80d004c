//! glslang dumps as output, as input and as goldens.

use crate::support::{MODULE, Sandbox};

/// A sandbox with `MODULE` as `a.spv` and as the dump `a.frag.out`, glslang's first line included.
fn with_dump() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a.spvasm", MODULE);
    sandbox.run(&["as", "a.spvasm", "-o", "a.spv"]).exits(0);
    let dump = sandbox
        .run(&["dis", "--format", "glslang", "a.spv"])
        .exits(0)
        .lacks("warning");
    sandbox.write("a.frag.out", format!("a.frag\n{}", dump.stdout));
    sandbox
}

#[test]
fn a_dump_is_an_input_like_any_other() {
    let sandbox = with_dump();
    sandbox.run(&["opt", "a.frag.out", "-o", "b.spv"]).exits(0);
    assert_eq!(sandbox.bytes("b.spv"), sandbox.bytes("a.spv"));
    sandbox.run(&["val", "a.frag.out"]).exits(0);
    sandbox
        .run(&["dis", "a.frag.out"])
        .exits(0)
        .shows("%int_3 = OpConstant %int 3");
}

#[test]
fn a_dump_is_a_golden() {
    let sandbox = with_dump();
    let test = format!("; PASSES: --compact-ids\n; GOLDEN: a.frag.out\n{MODULE}");
    sandbox
        .write("same.spvasm", &test)
        .write("other.spvasm", test.replace("OpIMul", "OpIAdd"));
    sandbox.run(&["test", "same.spvasm"]).exits(0);
    sandbox
        .run(&["test", "other.spvasm"])
        .exits(1)
        .shows("= OpIMul")
        .shows("= OpIAdd");
}

#[test]
fn a_dump_that_loses_something_warns_when_written_and_is_refused_when_read() {
    let sandbox = Sandbox::new();
    sandbox.write("a.spvasm", "OpCapability BitInstructions");
    let write = ["dis", "--format=glslang", "a.spvasm", "-o", "a.dump"];
    sandbox.run(&write).exits(0).shows("does not read back");
    sandbox
        .run(&["dis", "a.dump"])
        .exits(2)
        .shows("a.dump:5:")
        .shows("lacks information");
}

#[test]
fn a_pre_release_dump_is_refused_by_its_version() {
    let run = Sandbox::new().run_with_input(&["val", "-"], "a.frag\n// Module Version 99\n");
    run.exits(2).shows("version 99");
}

#[test]
fn a_dump_takes_no_layout_flags() {
    with_dump()
        .run(&["dis", "--format", "glslang", "--offsets", "a.spv"])
        .exits(2)
        .shows("one layout");
}
