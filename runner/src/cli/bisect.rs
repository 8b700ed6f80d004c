//! `spvcheck bisect`.

use std::path::Path;
use std::time::Duration;

use serde_json::json;
use spvcheck_engine::passes::{Applied, Registry};

use super::format::Format;
use crate::amber::{Device, DeviceArgs};
use crate::case::TestKind;
use crate::harness::{Config, Launcher, ParamArgs};
use crate::input::Spellings;
use crate::oracle::Engine;
use crate::os::files;
use crate::report::diagnostic::Result;
use crate::report::diff::{self, ONE_SCREEN};
use crate::report::source::Source;
use crate::report::status::Status;
use crate::report::terminal;
use crate::triage::bisect::{Culprit, find_culprit};
use crate::triage::{CommitTest, Job, Probe, Subject, SubjectArgs};

pub(super) const ABOUT: &str =
    "Find the pass, the single rewrite or the commit after which a fault shows";

#[derive(clap::Args)]
#[command(about = ABOUT)]
#[command(mut_arg("input", |input| input.required(false).required_unless_present_all(["git", "test"])))]
#[command(
    after_help = "A fault is a crash, a refusal, invalid output, changed behaviour or a failed EXPECT; with --git also a failed check.
Exit status: 0 found, 1 there is no fault.

Examples:
  spvcheck bisect corpus/ccp/loop.spvasm
  spvcheck bisect draw.amber --passes=-O --tool spirv-opt
  spvcheck bisect loop.spvasm --git v1.2..HEAD --build 'cargo build' --tool target/debug/spvcheck
  spvcheck bisect --git v1.2..HEAD --build 'cargo test --no-run' --test 'cargo test'"
)]
pub(super) struct Args {
    #[command(flatten)]
    subject: SubjectArgs,

    #[command(flatten)]
    device: DeviceArgs,

    /// Define the fault by a shell command that exits 0 on a good module, and 125 if it cannot tell; {} is
    /// the binary's path. With --git and no IN, it is run in the worktree, on no module
    #[arg(long, value_name = "CMD")]
    test: Option<String>,

    /// Search these commits of the repository here, in a temporary worktree
    #[arg(long, value_name = "GOOD..BAD")]
    git: Option<String>,

    /// The shell command that builds a commit; a commit where it fails is skipped
    #[arg(long, value_name = "CMD", requires = "git")]
    build: Option<String>,

    #[command(flatten)]
    params: ParamArgs,

    /// How to print the answer
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

pub(super) fn run(args: Args, registry: &Registry) -> Result<Status> {
    if let Some(range) = &args.git {
        return blame_commit(&args, &commit_test(&args, registry)?, range);
    }
    let (probe, subject) = probe_and_subject(&args, registry)?;
    subject.require_passes()?;
    let culprit = match probe.first_faulty(&subject)? {
        Ok((job, symptom)) => find_culprit(&probe, &job, symptom)?,
        Err(doubt) => {
            let limit = doubt.map_or_else(String::new, |reason| {
                format!(", but behaviour could not be compared: {reason}")
            });
            let text = format!(
                "no fault shows after all the passes{limit}\nCHECK lines count only with --git. {} shows what each pass did.",
                terminal::command("trace")
            );
            return answer(
                args.format,
                Status::Negative,
                &text,
                json!({ "pass": null, "fuel": null }),
            );
        }
    };
    let command = reproduction(&args, &probe.engine, &culprit.job);
    let report = json!({
        "pass": culprit.pass,
        "fuel": culprit.job.flags.fuel,
        "rewrite": culprit.rewrite.as_ref().map(|applied| applied.rewrite.name()),
        "fault": culprit.symptom.diagnostic.message(),
        "command": command,
    });
    answer(
        args.format,
        Status::Success,
        &format!("{}\nreproduce: {command}", describe(&culprit)),
        report,
    )
}

fn answer(format: Format, status: Status, text: &str, report: serde_json::Value) -> Result<Status> {
    terminal::println(&if format == Format::Json {
        format!("{report:#}")
    } else {
        text.to_owned()
    })?;
    Ok(status)
}

fn probe_and_subject(args: &Args, registry: &Registry) -> Result<(Probe, Subject)> {
    let engine = &args.subject.engine;
    let subject = args.subject.read(args.device.child(engine.timeout()))?;
    let probe = Probe::new(
        engine.engine(registry)?,
        args.test.clone(),
        engine.timeout(),
    );
    Ok((probe, subject))
}

fn commit_test(args: &Args, registry: &Registry) -> Result<CommitTest> {
    let engine = &args.subject.engine;
    let has_run_lines = |path: &Path| {
        let source = (!files::is_standard_stream(path))
            .then(|| Source::read(path).ok())
            .flatten();
        let kind = source.map(|source| TestKind::parse(path, &source.into()));
        !files::has_extension(path, "amber") && matches!(kind, Some(Ok(TestKind::Run { .. })))
    };
    Ok(match (&args.subject.input, &args.test) {
        (None, Some(line)) => {
            CommitTest::Command(line.clone(), engine.timeout.unwrap_or(Duration::MAX))
        }
        (Some(path), None) if args.subject.passes.is_none() && has_run_lines(path) => {
            let config = Config {
                tool: engine.tool()?.map(Into::into),
                timeout: engine.timeout(),
                params: args.params.pairs().collect(),
                ..Config::default()
            };
            CommitTest::RunLines(path.clone(), Box::new(config), registry.clone())
        }
        _ => {
            let (probe, subject) = probe_and_subject(args, registry)?;
            CommitTest::Module(Box::new(probe), subject)
        }
    })
}

fn blame_commit(args: &Args, test: &CommitTest, range: &str) -> Result<Status> {
    let Some(blame) = test.find_commit(range, args.build.as_deref())? else {
        return answer(
            args.format,
            Status::Negative,
            "no fault shows at the bad commit",
            json!({ "commit": null }),
        );
    };
    let fault = &blame.symptom.diagnostic;
    let text = format!(
        "commit: {} {}\n\n{}",
        blame.commit,
        blame.title,
        fault.styled()
    );
    answer(
        args.format,
        Status::Success,
        &text,
        json!({ "commit": blame.commit, "fault": fault.message() }),
    )
}

fn describe(culprit: &Culprit) -> String {
    let job = &culprit.job;
    let mut lines = vec![format!(
        "pass:    --{} (found in {} trial{})",
        culprit.pass,
        culprit.trials,
        if culprit.trials == 1 { "" } else { "s" }
    )];
    lines.extend(job.label.as_ref().map(|label| format!("in:      {label}")));
    lines.extend(
        job.probing()
            .map(|_| format!("in:      {}", job.input.name())),
    );
    if let Some(applied) = &culprit.rewrite {
        lines.push(format!(
            "rewrite: {}, which {}",
            applied.rewrite.name(),
            applied.rewrite.summary()
        ));
        lines.push(format!(
            "place:   {}",
            place(
                job,
                applied,
                culprit.before.as_deref().unwrap_or(job.input.words())
            )
        ));
    }
    let listing = |words: &Option<Vec<u32>>| job.listing(words.as_ref()?).ok();
    if let (Some(before), Some(after)) = (listing(&culprit.before), listing(&culprit.after)) {
        lines.push(format!(
            "\n{}",
            diff::unified(("before", &before), ("after", &after), 2 * ONE_SCREEN).trim_end()
        ));
    }
    lines.push(format!(
        "\n{}\n",
        culprit.symptom.diagnostic.styled().trim_end()
    ));
    lines.join("\n")
}

/// Such as "%sum = OpIAdd in block %body of %main (a.spvasm:12)".
fn place(job: &Job, applied: &Applied, words: &[u32]) -> String {
    let spellings = Spellings::from(job.names(words));
    let spell = |number| spellings.id(number);
    let parts = [
        applied.result.map(|result| format!("{} =", spell(result))),
        Some(applied.op.to_string()),
        applied
            .block
            .map(|block| format!("in block {}", spell(block))),
        applied
            .function
            .map(|function| format!("of {}", spell(function))),
        applied
            .input_position
            .and_then(|at| job.input.line_of(at))
            .map(|(source, line)| format!("({}:{line})", source.name())),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

/// The command that stops just after the step at fault.
fn reproduction(args: &Args, engine: &Engine, job: &Job) -> String {
    let input = args.subject.path().to_string_lossy().into_owned();
    let is_readable = engine.tool.is_none()
        || ["spv", "amber"]
            .iter()
            .any(|it| files::has_extension(input.as_ref(), it));
    // The tool needs a binary.
    let command = match job.probing() {
        Some(probing) => probing.command(),
        None if is_readable => return transform_command(args, engine, job, input),
        None => &["as"],
    };
    const COPY: &str = "in.spv";
    let mut words = Launcher::CommandLine.start_command_line();
    words.extend(
        [command, &[&input, "-o", COPY]]
            .concat()
            .into_iter()
            .map(str::to_owned),
    );
    let assembly = job.flags.assembly;
    words.extend(assembly.target_env.map(|env| format!("--target-env={env}")));
    words.extend(
        assembly
            .preserve_numeric_ids
            .then(|| "--preserve-numeric-ids".to_owned()),
    );
    let transform = transform_command(args, engine, job, COPY.to_owned());
    format!("{} && {transform}", terminal::command_line(words))
}

/// The command that applies the passes of `job` to the file `input`.
fn transform_command(args: &Args, engine: &Engine, job: &Job, input: String) -> String {
    let mut flags = job.flags.for_optimizer();
    let program = Launcher::CommandLine.start_command_line();
    let words: Vec<String> = match &engine.tool {
        _ if files::has_extension(args.subject.path(), "amber") => {
            let mut words = program;
            words.extend([
                "run".to_owned(),
                input,
                format!("--passes={}", flags.join(" ")),
            ]);
            words.extend(engine.flags());
            words.extend(args.device.device.and_then(Device::flag));
            words
        }
        Some(tool) => {
            let words = tool
                .program
                .words()
                .iter()
                .map(|it| it.to_string_lossy().into_owned());
            words
                .chain([&input, "-o", "out.spv"].map(str::to_owned))
                .chain(flags)
                .collect()
        }
        None => {
            flags.extend(
                job.flags
                    .assembly
                    .preserve_numeric_ids
                    .then(|| "--preserve-numeric-ids".to_owned()),
            );
            program
                .into_iter()
                .chain(["opt", &input, "-o", "out.spvasm"].map(str::to_owned))
                .chain(flags)
                .collect()
        }
    };
    terminal::command_line(words)
}
