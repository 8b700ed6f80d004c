//! `spvcheck equiv` on two folders.

use serde_json::Value;

use crate::support::{MODULE, Sandbox};

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("old/a.spvasm", MODULE)
        .write("old/deep/b.spvasm", MODULE)
        .write("old/notes.txt", "no module");
    sandbox
        .write("new/deep/b.spvasm", MODULE)
        .run(&["opt", "-O", "old/a.spvasm", "-o", "new/a.spv"])
        .exits(0);
    sandbox
}

#[test]
fn each_module_gets_a_row_with_its_sizes() {
    let sandbox = sandbox();
    sandbox
        .run(&["equiv", "old", "new"])
        .exits(0)
        .shows("+0.0%  deep/b.spvasm")
        .shows("2 same");
    let run = sandbox
        .run(&["equiv", "old", "new", "--format", "json"])
        .exits(0);
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    let first = &report["modules"][0];
    assert_eq!(
        (&first["file"], &first["verdict"]),
        (&"a.spvasm".into(), &"same".into())
    );
    assert_eq!(first["bytes"][1], sandbox.bytes("new/a.spv").len());
}

#[test]
fn one_module_that_differs_or_cannot_be_compared_decides() {
    let sandbox = sandbox();
    let with = |module: &str| {
        sandbox
            .write("new/deep/b.spvasm", module)
            .run(&["equiv", "old", "new"])
    };
    with(&MODULE.replace("OpIMul", "OpIAdd"))
        .exits(1)
        .shows("1 same, 1 different")
        .shows("output location 0");
    with("OpNonsense").exits(2).shows("1 unreadable");
    std::fs::rename(
        sandbox.path("new/deep/b.spvasm"),
        sandbox.path("new/c.spvasm"),
    )
    .unwrap();
    sandbox
        .run(&["equiv", "old", "new"])
        .exits(1)
        .shows("1 missing")
        .shows("c.spvasm has no namesake");
    sandbox
        .run(&["equiv", "old", "new/a.spv"])
        .exits(2)
        .shows("two modules, or two folders");
}
