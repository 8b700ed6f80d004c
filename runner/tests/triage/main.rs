//! `bisect`, `trace`, `reduce` and `fuzz` from end to end, on faulty passes registered through the library.
//!
//! The tests start this same program again as the command. Those that need git or a browser are
//! listed as ignored without one.

#[path = "../../examples/faulty_pass/pass.rs"]
mod faulty_pass;
#[path = "../../examples/index_clamp/pass.rs"]
mod index_clamp;
#[path = "../cli/support.rs"]
#[allow(dead_code, reason = "the command's own tests use the rest")]
mod support;

mod bisect;
mod commits;
mod fuzz;
mod hardening;
mod reduce;
mod trace;

use std::env;
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Trial};
use spvcheck::Runner;
use spvcheck::engine::grammar::Op;
use spvcheck::engine::passes::{Pass, Rewrite};
use support::{Run, Sandbox};

const AS_COMMAND: &str = "SPVCHECK_TRIAGE_COMMAND";

const STRIPES: &str = include_str!("../../examples/faulty_pass/stripes.amber");

const DROP: Rewrite = Rewrite::new(
    "drop-subtraction",
    "removes a subtraction that is still used",
);

const BREAK: Pass = Pass::per_function(
    "break-uses",
    "makes an invalid module",
    &[DROP],
    |cx, function| {
        let found = cx.body(function).find(|&inst| cx.op(inst) == Op::ISub);
        found
            .map_or(Ok(None), |inst| {
                cx.rewrite(DROP, inst, |edit| edit.remove(inst))
            })
            .map(drop)
    },
);

const CRASH: Pass = Pass::per_function("crash", "panics at a remainder", &[], |cx, function| {
    assert!(
        cx.body(function).all(|inst| cx.op(inst) != Op::SRem),
        "a remainder"
    );
    Ok(())
});

/// The shader of the script, as a module.
fn stripes_shader() -> &'static str {
    let shader = STRIPES.split_once("SPIRV-ASM\n").unwrap().1;
    shader.split_once("END\n").unwrap().0
}

/// A sandbox with the script as `stripes.amber` and its shader as `stripes.spvasm`.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("stripes.amber", STRIPES)
        .write("stripes.spvasm", stripes_shader());
    sandbox
}

/// Runs the command that has the faulty passes.
fn run(sandbox: &Sandbox, args: &[&str]) -> Run {
    let mut command = Command::new(env::current_exe().unwrap());
    command
        .args(args)
        .current_dir(sandbox.path(""))
        .env_remove("GITHUB_ACTIONS")
        .env("GIT_ALLOW_PROTOCOL", "file")
        .env(AS_COMMAND, "1");
    command.output().unwrap().into()
}

fn is_installed(program: &str) -> bool {
    Command::new(program)
        .arg("--version")
        .output()
        .is_ok_and(|output| output.status.success())
}

/// One trial for each function.
macro_rules! trials {
    ($($test:ident),* $(,)?) => {
        vec![$(libtest_mimic::Trial::test(concat!(module_path!(), "::", stringify!($test)), || {
            $test();
            Ok(())
        })),*]
    };
}
use trials;

fn needing(is_there: bool, trials: Vec<Trial>) -> Vec<Trial> {
    trials
        .into_iter()
        .map(|trial| trial.with_ignored_flag(!is_there))
        .collect()
}

fn main() -> ExitCode {
    if env::var_os(AS_COMMAND).is_some() {
        let runner = Runner::new()
            .pass(faulty_pass::MASK_REMAINDERS)
            .pass(index_clamp::CLAMP_INDICES)
            .pass(hardening::LOOSEN)
            .pass(hardening::TIGHTEN)
            .pass(BREAK)
            .pass(CRASH);
        let runner = fuzz::PASSES.into_iter().fold(runner, Runner::pass);
        return match env::args().nth(1).as_deref() {
            Some("--spvcheck") => runner.test("corpus"),
            _ => runner.main(),
        };
    }
    let all = [
        bisect::all(),
        commits::all(),
        fuzz::all(),
        hardening::all(),
        reduce::all(),
        trace::all(),
    ]
    .into_iter()
    .flatten()
    .collect::<Vec<_>>();
    libtest_mimic::run(&Arguments::from_args(), all).exit_code()
}
