//! The manual's examples, typed into a shell as they stand.

use std::path::Path;
use std::process::Command;
use std::{env, fs, iter};

use crate::page::{Page, root};
use crate::support::{MODULE, Run, Sandbox};

/// Runs a line of shell with `spvcheck` on the `PATH`.
fn shell(sandbox: &Sandbox, line: &str) -> Run {
    let folder = Path::new(env!("CARGO_BIN_EXE_spvcheck")).parent().unwrap();
    let usual = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths(iter::once(folder.to_owned()).chain(env::split_paths(&usual)));
    let mut shell = Command::new("sh");
    shell
        .args(["-c", line])
        .current_dir(sandbox.path("."))
        .env("PATH", path.unwrap())
        .env_remove("SPVCHECK_BLESS")
        .env_remove("CLICOLOR_FORCE");
    shell.output().unwrap().into()
}

#[test]
fn the_readmes_test_passes_and_fails_as_shown() {
    let (readme, sandbox) = (Page::read("README.md"), Sandbox::new());
    let (name, test) = (
        "corpus/dead_constant.spvasm",
        readme.block("; PASSES: --elim"),
    );
    sandbox.write(name, test);
    shell(&sandbox, "spvcheck test corpus")
        .exits(0)
        .shows("1 passed");
    sandbox.write(name, test.replacen("%two", "%single", 1));
    shell(&sandbox, "spvcheck test corpus")
        .exits(1)
        .shows(readme.block("error: CHECK"));
}

#[test]
fn the_hasty_optimizer_is_caught_as_shown() {
    let (page, sandbox) = (Page::read("docs/execution.md"), Sandbox::new());
    sandbox
        .write("halve.spvasm", page.block("; PASSES:"))
        .script("hasty", page.block("#!/bin/sh"));
    shell(&sandbox, "spvcheck test halve.spvasm --tool ./hasty")
        .exits(1)
        .shows(page.block("error:"));
}

#[test]
fn the_tutorial_quotes_the_example_as_it_is() {
    let page = Page::read("docs/tutorial.md");
    let read = |file| fs::read_to_string(root().join("runner/examples/index_clamp").join(file));
    let pass = read("pass.rs").unwrap();
    for start in ["const CLAMP", "fn run(", "fn clamp("] {
        assert!(pass.contains(page.block(start)), "{start}");
    }
    let test = read("corpus/array.spvasm").unwrap();
    let unchecked = test
        .split_inclusive('\n')
        .filter(|line| !line.starts_with("; CHECK"));
    assert_eq!(
        page.block("; A computed index"),
        unchecked.collect::<String>()
    );
}

/// The pages leave out the module, or cut it short with `...`.
#[test]
fn the_sample_directives_hold_for_a_module_with_a_call() {
    let sandbox = Sandbox::new();
    for (page, start) in [
        ("docs/test-files.md", "; A call"),
        ("docs/test-files.md", "; PASSES(FLAT)"),
        ("docs/migrating.md", "; RUN:"),
        ("docs/migrating.md", "; PASSES:"),
    ] {
        let page = Page::read(page);
        let lines = page.block(start).split_inclusive('\n');
        let directives: String = lines.filter(|line| line.starts_with(';')).collect();
        sandbox.write("sample.spvasm", directives + MODULE);
        shell(&sandbox, "spvcheck test sample.spvasm").exits(0);
    }
}

/// A folder with the files that the pages' commands name.
fn readers_folder() -> Sandbox {
    let sandbox = Sandbox::new();
    for script in [
        "corpus/amber/discard_in_callee.amber",
        "corpus/amber/padded_buffers.amber",
    ] {
        sandbox.write(script, fs::read(root().join(script)).unwrap());
    }
    let test = "; PASSES: --inline-entry-points-exhaustive\n; CHECK-NOT: OpFunctionCall\n";
    sandbox
        .write("corpus/inline/call.spvasm", format!("{test}{MODULE}"))
        .write("shader.spvasm", MODULE)
        .write("shader.checks", "OPT: OpIMul\n");
    let setup = "mkdir raw shaders &&
        for copy in shader.spv in.spv raw/0.spv shaders/a.spv; do
            spvcheck as shader.spvasm --target-env vulkan1.1 -o $copy
        done &&
        spvcheck dis --format glslang shader.spv -o shader.frag.out";
    shell(&sandbox, setup).exits(0);
    sandbox
}

/// Commands with `--tool` need another optimizer, so they are left out.
#[test]
fn the_reference_pages_commands_succeed() {
    for name in [
        "amber",
        "assembly",
        "authoring",
        "canonical-ids",
        "checks",
        "commands",
        "passes/calls",
    ] {
        let mut lines = Page::read(format!("docs/{name}.md")).code_lines();
        lines.retain(|line| line.starts_with("spvcheck ") && !line.contains("--tool"));
        assert!(!lines.is_empty(), "{name} has no commands");
        let sandbox = readers_folder();
        for line in lines {
            let run = shell(&sandbox, &line);
            assert_eq!(run.code, Some(0), "{line}\n{}{}", run.stdout, run.stderr);
        }
    }
}

/// Two of them are of passes that only spirv-opt has.
#[test]
fn our_passes_lack_the_faults_that_are_listed_for_spirv_opt() {
    let folder = root().join("docs/examples/spirv-opt");
    let skipped = ["--skip", "fusion_", "--skip", "peeling_"];
    Sandbox::new()
        .run(&[&["test", folder.to_str().unwrap()], &skipped[..]].concat())
        .exits(0)
        .shows("12 passed");
}
