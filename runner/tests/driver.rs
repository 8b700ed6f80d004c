//! Runs the corpus's scripts on a Vulkan driver, which checks the values that the interpreter is
//! held to. Without a driver they are listed as ignored.
//!
//! This program is also the child that the driver runs in, as a user's test binary would be.

#[path = "../examples/faulty_pass/pass.rs"]
mod faulty_pass;
#[path = "cli/support.rs"]
#[allow(dead_code, reason = "the command's own tests use the rest")]
mod support;

use std::env;
use std::path::Path;
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Completion, Trial};
use spvcheck::{Config, Device, Runner, TestOutcome};
use support::{Run, Sandbox};
use walkdir::WalkDir;

const AS_COMMAND: &str = "SPVCHECK_DRIVER_COMMAND";
const SCRIPTS: &str = "../corpus/amber";
const MISCOMPILES: &str = "tests/verdicts/miscompiles";
const STRIPES: &str = include_str!("../examples/faulty_pass/stripes.amber");
const NO_SHADERS: &str = "#!amber\nBUFFER b DATA_TYPE int8 DATA 1 END\nEXPECT b IDX 0 EQ 1\n";

/// Runs this program as the command, with a faulty pass, on the driver.
fn run(sandbox: &Sandbox, args: &[&str]) -> Run {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(args).arg("--device=vulkan");
    command.current_dir(sandbox.path("")).env(AS_COMMAND, "1");
    command.output().unwrap().into()
}

fn script(path: &Path) -> Result<Completion, libtest_mimic::Failed> {
    let mut config = Config::default();
    (config.device, config.program) = (Device::Vulkan, Some(env::current_exe()?));
    match Runner::new().config(config).run(path)?.remove(0).outcome {
        TestOutcome::Passed(_) => Ok(Completion::Completed),
        TestOutcome::Skipped(reason) => Ok(Completion::ignored_with(reason)),
        TestOutcome::Failed(failure) => Err(failure.into()),
        other => Err(format!("{other:?}").into()),
    }
}

fn a_wrong_pixel_is_bisected_and_reduced() {
    let sandbox = Sandbox::new();
    sandbox.write("stripes.amber", STRIPES);
    run(&sandbox, &["run", "stripes.amber", "--image", "a.png"])
        .exits(1)
        .shows("pixel (");
    assert!(sandbox.bytes("a.png").starts_with(b"\x89PNG"));
    run(&sandbox, &["test", "stripes.amber"])
        .exits(1)
        .shows("bisect stripes.amber --device=vulkan");
    run(&sandbox, &["bisect", "stripes.amber"])
        .exits(0)
        .shows("%column_phase = OpSRem")
        .shows("--device=vulkan");
    run(&sandbox, &["reduce", "stripes.amber", "-o", "small.spvasm"]).exits(0);
    assert!(sandbox.read("small.spvasm").contains("OpSRem"));
}

fn a_missing_feature_is_refused_and_skips_a_test() {
    let sandbox = Sandbox::new();
    let needing = |name| format!("{NO_SHADERS}DEVICE_FEATURE {name}\n");
    sandbox
        .write("a.amber", needing("timeTravel"))
        .write("b.amber", needing("SubgroupSupportedStages.compute"))
        .write(
            "c.amber",
            needing("SubgroupSizeControl.subgroupSizeControl"),
        );
    run(&sandbox, &["run", "a.amber"])
        .exits(2)
        .shows("does not support timeTravel");
    run(&sandbox, &["test", "."])
        .exits(0)
        .shows("2 passed; 0 failed; 1 ignored");
}

fn without_a_driver_every_command_refuses() {
    let sandbox = Sandbox::new();
    sandbox.write("a.amber", STRIPES.replace("# PASSES:", "# PASSES: -O\n#"));
    for args in [
        &["run"][..],
        &["test"],
        &["bisect"],
        &["reduce", "-o", "b.spv"],
    ] {
        let mut command = sandbox.command(args);
        command.args(["a.amber", "--device", "vulkan"]);
        // Older loaders know only the second.
        for variable in ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"] {
            command.env(variable, sandbox.path("absent.json"));
        }
        Run::from(command.output().unwrap())
            .exits(2)
            .shows("no usable Vulkan driver");
    }
}

/// Shell scripts stand for children whose driver dies or hangs in the command at line 3.
#[cfg(unix)]
fn a_crash_or_a_hang_fails_the_script_at_its_command() {
    for (body, message) in [("kill -SEGV $$", "SIGSEGV"), ("sleep 600", "still running")] {
        let sandbox = Sandbox::new();
        sandbox.write("a.amber", NO_SHADERS);
        sandbox.script("child", &format!("echo 3; {body}"));
        let mut config = Config::default();
        (config.device, config.program) = (Device::Vulkan, Some(sandbox.path("child")));
        config.timeout = std::time::Duration::from_secs(2);
        let results = Runner::new().config(config).run(sandbox.path("")).unwrap();
        let failure = results[0].failure().unwrap();
        assert_eq!(failure.kind(), spvcheck::FaultKind::Crashed);
        assert!(failure.message().contains(message), "{failure}");
        assert_eq!(failure.location().unwrap().1, 3);
    }
}

fn differences_that_equiv_saves_are_confirmed() {
    let sandbox = Sandbox::new();
    let files = WalkDir::new(Path::new(MISCOMPILES).canonicalize().unwrap());
    let paths = files
        .into_iter()
        .map(|entry| entry.unwrap().path().display().to_string());
    let wrong: Vec<_> = paths
        .filter(|path| path.ends_with(".after.spvasm"))
        .collect();
    assert!(!wrong.is_empty());
    for after in wrong {
        let before = after.replace(".after.", ".before.");
        sandbox
            .run(&["equiv", &before, &after, "--amber", "a.amber"])
            .shows("wrote a.amber");
        run(&sandbox, &["run", "a.amber"])
            .exits(1)
            .shows("`after_")
            .lacks("`before_");
    }
}

fn trial(name: &str, test: fn()) -> Trial {
    Trial::test(name, move || {
        test();
        Ok(())
    })
}

fn main() -> ExitCode {
    let is_child = (env::args().nth(1)).is_some_and(|first| first.starts_with("--spvcheck"));
    if is_child || env::var_os(AS_COMMAND).is_some() {
        return Runner::new().pass(faulty_pass::MASK_REMAINDERS).main();
    }
    let probe = run(
        Sandbox::new().write("a.amber", NO_SHADERS),
        &["run", "a.amber"],
    );
    let lacks_driver = probe.stderr.contains("no usable Vulkan driver");
    let mut trials = vec![
        trial("differences", differences_that_equiv_saves_are_confirmed),
        trial("wrong_pixel", a_wrong_pixel_is_bisected_and_reduced),
        trial(
            "missing_feature",
            a_missing_feature_is_refused_and_skips_a_test,
        ),
    ];
    for entry in WalkDir::new(SCRIPTS).sort_by_file_name() {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|it| it == "amber") {
            let name = path.strip_prefix(SCRIPTS).unwrap().display().to_string();
            trials.push(Trial::ignorable_test(name, move || script(&path)));
        }
    }
    let mut trials = Vec::from_iter(
        trials
            .into_iter()
            .map(|it| it.with_ignored_flag(lacks_driver)),
    );
    trials.push(trial("no_driver", without_a_driver_every_command_refuses));
    #[cfg(unix)]
    trials.push(trial(
        "crash",
        a_crash_or_a_hang_fails_the_script_at_its_command,
    ));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
