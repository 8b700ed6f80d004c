//! `spvcheck remap`.

use crate::support::{MODULE, Sandbox};

/// `MODULE` with a name, a dead function, a dead variable, a dead type and a local to forward.
fn cluttered() -> String {
    let declarations = "%float = OpTypeFloat 32\n%private = OpTypePointer Private %float\n\
        %spare = OpVariable %private Private\n%local = OpTypePointer Function %int\n%main = OpFunction";
    let forwarded = "%slot = OpVariable %local Function\nOpStore %slot %n\n\
        %copy = OpLoad %int %slot\n%product = OpIMul %int %copy";
    let dead = "%dead = OpFunction %void None %main_type\n%dead_start = OpLabel\nOpReturn\nOpFunctionEnd\n";
    let module = MODULE
        .replace(
            "OpDecorate %level Flat",
            "OpName %main \"main\"\nOpDecorate %level Flat",
        )
        .replace("%main = OpFunction", declarations)
        .replace("%product = OpIMul %int %n", forwarded);
    module + dead
}

#[test]
fn clutter_goes_and_ids_become_canonical() {
    let sandbox = Sandbox::new();
    sandbox
        .write("clean.spvasm", MODULE)
        .write("a.spvasm", cluttered());
    sandbox
        .run(&["remap", "--out-dir", "pack", "a.spvasm"])
        .exits(0);
    sandbox
        .run(&["diff", "clean.spvasm", "pack/a.spvasm"])
        .exits(0);
    // The number that the name "main" hashes to, so the name was stripped after it was used.
    assert!(sandbox.read("pack/a.spvasm").contains("%5663 = OpFunction"));
}

#[test]
fn an_unused_input_stays_in_the_interface() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.spvasm",
        MODULE.replace("OpLoad %int %level", "OpCopyObject %int %three"),
    );
    sandbox
        .run(&["remap", "--out-dir", "pack", "a.spvasm"])
        .exits(0);
    assert!(sandbox.read("pack/a.spvasm").contains(" Flat\n"));
}

#[test]
fn a_bad_file_stops_no_other() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a.spvasm", "OpNothing")
        .write("b.spvasm", MODULE);
    sandbox
        .run(&["remap", "--out-dir", "pack", "a.spvasm", "b.spvasm"])
        .exits(2)
        .shows("a.spvasm:1");
    assert!(sandbox.path("pack/b.spvasm").exists() && !sandbox.path("pack/a.spvasm").exists());
}
