//! `spvcheck fuzz`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::json;
use spvcheck_engine::passes::Registry;

use super::format::Format;
use crate::fuzz::{Campaign, Finding, FuzzConfig, FuzzReport};
use crate::oracle::EngineArgs;
use crate::oracle::limits::LimitArgs;
use crate::os::process::{self, DeferInterrupt};
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::status::Status;
use crate::report::terminal;

pub(super) const ABOUT: &str = "Look for faults in passes, and write a small test for each";

#[derive(clap::Args)]
#[command(about = ABOUT)]
#[command(
    after_help = "Exit status: 0 no fault was found, 1 some were, 2 nothing could be judged, or interrupted before a finding.

Examples:
  spvcheck fuzz --passes=-O --seconds 300
  spvcheck fuzz corpus --tool spirv-opt --validator spirv-val --timeout 5 --out-dir findings"
)]
pub(super) struct Args {
    /// Tests to mutate, or folders of them [default: generate shaders]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// The flags of `spvcheck opt` [default: each test's own; for generated shaders, random lists, or a tool's -O]
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    passes: Option<String>,

    /// Stop searching after this long [default: 60, unless --runs is given]
    #[arg(long, value_name = "N", value_parser = process::parse_seconds)]
    seconds: Option<Duration>,

    /// Stop after this many shaders; with --seed, the results are always the same
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    runs: Option<u64>,

    /// Chooses the shaders [default: a random one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// The folder for the tests; no file in it is replaced
    #[arg(long, value_name = "DIR", default_value = "findings")]
    out_dir: PathBuf,

    /// The form of the report
    #[arg(long, value_enum, default_value = "text")]
    format: Format,

    #[command(flatten)]
    engine: EngineArgs,

    #[command(flatten)]
    limits: LimitArgs,
}

pub(super) fn run(args: Args, registry: &Registry) -> Result<Status> {
    let config = FuzzConfig {
        corpus: args.paths,
        passes: args.passes,
        seed: args.seed.unwrap_or_else(|| fastrand::u32(..).into()),
        runs: args.runs,
        time: args.seconds,
        out_dir: args.out_dir,
        ..FuzzConfig::default()
    };
    let engine = args.engine.engine(registry)?;
    let campaign = Campaign::new(&config, engine, args.engine.timeout(), args.limits)?;
    let _save_first = DeferInterrupt::new();
    let report = with_progress(campaign, &config)?;
    for headline in &report.unconfirmed {
        let warning = Diagnostic::warning(format!(
            "a fault did not show again in its test: {headline}"
        ));
        terminal::report(
            &warning.note("the passes may be slow, or may not give the same output each time"),
        );
    }
    terminal::println(&match args.format {
        Format::Text => summary(&report, config.seed),
        Format::Json => as_json(&report, config.seed),
    })?;
    match report.findings.is_empty() {
        false => Ok(Status::Negative),
        true if process::interrupted() => Err(Diagnostic::error("interrupted")),
        true => Ok(Status::Success),
    }
}

/// Shows how far the campaign is, and each finding as it is saved.
fn with_progress(campaign: Campaign<'_>, config: &FuzzConfig) -> Result<FuzzReport> {
    let seconds = config.time_limit().map(|limit| limit.as_secs());
    let bar = terminal::progress_bar(seconds.or(config.runs).unwrap_or(0), "starting");
    let (start, mut shown) = (Instant::now(), 0);
    let report = campaign.run(|report| {
        bar.set_message(format!(
            "{} runs, {} found",
            report.runs,
            report.findings.len()
        ));
        bar.set_position(seconds.map_or(report.runs, |_| start.elapsed().as_secs()));
        for finding in &report.findings[shown..] {
            let after = start.elapsed().as_secs();
            bar.suspend(|| terminal::eprintln(&format!("after {after} s: {finding}")));
        }
        shown = report.findings.len();
    });
    bar.finish_and_clear();
    report
}

fn summary(report: &FuzzReport, seed: u64) -> String {
    match report.seeds_left_out.len() {
        0 => format!("{report}\nseed {seed}"),
        count => format!("{report}\nseed {seed}; tests left out: {count}"),
    }
}

fn as_json(report: &FuzzReport, seed: u64) -> String {
    let fault = |finding: &Finding| {
        json!({
            "pass": finding.pass,
            "rewrite": finding.rewrite,
            "kind": finding.kind.to_string(),
            "test": finding.test.to_string_lossy(),
            "message": finding.message,
        })
    };
    let left_out = report.seeds_left_out.iter().map(|it| it.to_string_lossy());
    let all = json!({
        "seed": seed,
        "runs": report.runs,
        "same": report.same,
        "untouched": report.untouched,
        "inconclusive": report.inconclusive,
        "unjudged": report.unjudged,
        "faulty": report.faulty,
        "faults": report.findings.iter().map(fault).collect::<Vec<_>>(),
        "unconfirmed": report.unconfirmed,
        "left_out": left_out.collect::<Vec<_>>(),
    });
    format!("{all:#}")
}
