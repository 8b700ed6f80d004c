//! Tests in a shader's source. The language here is assembly with `//` comments, so that no compiler
//! is needed; `corpus/sources` has GLSL.

use crate::support::{MODULE, Sandbox};

const HEADER: &str =
    "// PASSES: -O\n// CHECK-NOT: OpFunctionCall\n// EXECUTE: %level = 2 -> %colour = 6\n";

fn shader(header: &str) -> String {
    let names =
        "OpName %main \"main\"\nOpName %level \"level\"\nOpName %colour \"colour\"\nOpDecorate";
    format!(
        "{header}// code\n{}",
        MODULE.replacen("OpDecorate", names, 1)
    )
}

fn sandbox() -> Sandbox {
    let (sandbox, spvcheck) = (Sandbox::new(), env!("CARGO_BIN_EXE_spvcheck"));
    let compile = format!(
        r#"grep -n Oops "$1" | sed "s|:.*|:1: error: no Oops here|; s|^|$1:|" | grep . && exit 1
sed 's|//.*||' "$1" | '{spvcheck}' as - -o "$2""#
    );
    sandbox.script("compile", &compile);
    sandbox.write(
        "spvcheck.toml",
        "[compilers]\n\".sl\" = \"%{root}/compile %s %t\"\nwgsl = \"no-such-compiler\"\n",
    );
    sandbox
}

#[test]
fn a_shader_with_a_passes_line_is_a_test() {
    let sandbox = sandbox();
    sandbox
        .write("tests/a.sl", shader(HEADER))
        .write("tests/plain.sl", shader(""));
    sandbox
        .run(&["test", "tests"])
        .exits(0)
        .shows("1 passed")
        .shows("1 the same before and after")
        .lacks("warning");
    sandbox.write("tests/a.sl", shader(&HEADER.replace("= 6", "= 7")));
    sandbox
        .run(&["test", "tests"])
        .exits(1)
        .shows("%colour = 6")
        .shows("a.sl:3");
}

#[test]
fn a_shader_with_checks_and_no_passes_is_mentioned() {
    let sandbox = sandbox();
    sandbox
        .write("a.sl", shader(HEADER))
        .write("b.sl", shader(&HEADER.replace("PASSES", "PASES")));
    sandbox
        .run(&["test", "."])
        .exits(0)
        .shows("b.sl is no test");
}

#[test]
fn a_compilers_error_is_shown_at_the_users_line() {
    let sandbox = sandbox();
    sandbox.write("a.sl", shader(&format!("{HEADER}// XFAIL: *\nOops\n")));
    sandbox
        .run(&["test", "a.sl"])
        .exits(1)
        .shows("no Oops here")
        .shows("a.sl:5:1")
        .lacks("spvcheck-");
}

#[test]
fn a_missing_compiler_is_a_visible_skip() {
    let sandbox = sandbox();
    sandbox.write("a.wgsl", shader(HEADER));
    sandbox
        .run(&["test", "."])
        .exits(0)
        .shows("ignored (cannot run no-such-compiler")
        .shows("0 passed");
    sandbox
        .run(&["test", ".", "--list", "--ignored"])
        .shows("a.wgsl: test");
    sandbox.run(&["bless", "."]).exits(0).shows("1 left out");
    sandbox
        .run(&["run", "a.wgsl"])
        .exits(2)
        .shows("needs `no-such-compiler`");
}

#[test]
fn every_command_takes_a_shader() {
    let sandbox = sandbox();
    sandbox.write("plain.sl", shader(""));
    sandbox
        .run(&["new", "t.sl", "--from", "plain.sl", "--passes=-O"])
        .exits(0);
    let made = sandbox.read("t.sl");
    assert!(
        made.starts_with("// PASSES: -O\n")
            && made.contains("\n// CHECK-NEXT:")
            && made.ends_with(&shader("")),
        "{made}"
    );
    sandbox
        .run(&["bless", "t.sl"])
        .exits(0)
        .shows("1 up to date");
    sandbox
        .run(&["new", "t.spvasm", "--from", "plain.sl", "--passes=-O"])
        .exits(0);
    sandbox.run(&["test", "."]).exits(0).shows("2 passed");
    sandbox
        .run(&["trace", "t.sl"])
        .exits(0)
        .shows("--inline-calls");
    sandbox
        .run(&["bisect", "t.sl"])
        .exits(1)
        .shows("no fault shows");
    sandbox
        .run(&["reduce", "t.sl", "-o", "small.spvasm"])
        .exits(1)
        .shows("shows no fault");
    sandbox.run(&["equiv", "plain.sl", "t.spvasm"]).exits(0);
    sandbox
        .run(&["run", "plain.sl", "--input", "%level = 3"])
        .exits(0)
        .shows("%colour = 9");
    sandbox
        .run(&["opt", "-O", "plain.sl", "-o", "plain.sl"])
        .exits(2)
        .shows("would replace a shader's source");
}

#[test]
fn assembly_under_a_shaders_name_is_still_assembly() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.asm.frag",
        format!("; PASSES: -O\n; CHECK-NOT: OpFunctionCall\n{MODULE}"),
    );
    sandbox
        .run(&["test", "a.asm.frag"])
        .exits(0)
        .shows("1 passed");
    sandbox.run(&["val", "a.asm.frag"]).exits(0);
}

#[test]
fn a_compiler_needs_both_its_files_or_neither() {
    let sandbox = Sandbox::new();
    sandbox
        .write("spvcheck.toml", "[compilers]\nsl = \"cc %s\"\n")
        .write("a.sl", shader(HEADER));
    sandbox
        .run(&["test", "."])
        .exits(2)
        .shows("spvcheck.toml:2");
}

#[test]
fn the_binary_of_a_shader_does_not_take_its_name() {
    let sandbox = sandbox();
    sandbox.write("a.sl", shader(""));
    sandbox
        .run(&["opt", "-O", "--out-dir", "out", "a.sl"])
        .exits(0);
    assert!(sandbox.path("out/a.sl.spv").exists() && !sandbox.path("out/a.sl").exists());
}
