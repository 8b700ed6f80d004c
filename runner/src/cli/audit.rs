//! `spvcheck audit`.

use std::fmt::Write;
use std::path::PathBuf;

use spvcheck_engine::passes::Registry;

use super::format::Format;
use crate::audit::{Audit, Untested};
use crate::case::TestLimits;
use crate::harness;
use crate::oracle::EngineArgs;
use crate::report::diagnostic::Result;
use crate::report::status::Status;
use crate::report::terminal;

pub(super) const ABOUT: &str = "Find tests that hold without their passes, and rewrites that can be disabled without failing any test";

#[derive(clap::Args)]
#[command(about = ABOUT)]
#[command(
    after_help = "Exit status 1 means that there is one of either, or that a test fails.\n\nExample:\n  spvcheck audit corpus"
)]
pub(super) struct Args {
    /// Test files, and folders to search for them
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// Ask for tests only of the passes that these tests run
    #[arg(long)]
    named_passes: bool,

    /// How to print the findings
    #[arg(long, value_enum, default_value = "text")]
    format: Format,

    #[command(flatten)]
    engine: EngineArgs,

    #[command(flatten)]
    limits: TestLimits,
}

pub(super) fn run(args: Args, registry: &Registry) -> Result<Status> {
    let tests: Vec<_> = harness::discover(&args.paths)?
        .into_iter()
        .map(|test| test.path)
        .collect();
    let audit = Audit::of(&tests, &args.engine.engine(registry)?, args.limits);
    // Another tool's rewrites cannot be listed, or switched off.
    let passes = if args.engine.tool()?.is_some() {
        &[]
    } else {
        registry.passes()
    };
    let untested = audit.untested(
        passes
            .iter()
            .filter(|pass| !args.named_passes || audit.names(pass)),
    );

    for (path, error) in &audit.failing {
        terminal::report(
            &error
                .clone()
                .note(format!("{} fails, so it is not audited", path.display())),
        );
    }
    terminal::println(&match args.format {
        Format::Text => text(&audit, &untested),
        Format::Json => json(&audit, &untested),
    })?;
    Ok(Status::success_if(
        audit.vacuous.is_empty() && untested.is_empty() && audit.failing.is_empty(),
    ))
}

fn text(audit: &Audit, untested: &[Untested]) -> String {
    let mut text = String::new();
    if !audit.vacuous.is_empty() {
        text.push_str("Tests that still hold with their passes off:\n");
        text.extend(
            audit
                .vacuous
                .iter()
                .map(|path| format!("  {}\n", path.display())),
        );
        text.push('\n');
    }
    if !untested.is_empty() {
        text.push_str("Rewrites that can be disabled without failing any test:\n");
        for Untested {
            pass,
            rewrite,
            summary,
        } in untested
        {
            let _ = writeln!(text, "  {rewrite} (--{pass}): {summary}");
        }
        text.push('\n');
    }
    let Audit {
        audited,
        changing,
        executed,
        left_out,
        ..
    } = audit;
    let (vacuous, failing, untested) = (audit.vacuous.len(), audit.failing.len(), untested.len());
    text + &format!(
        "tests: {audited} audited, {vacuous} vacuous, {failing} failing, {left_out} left out\n\
         executed before and after: {executed} of the {changing} that change their module\n\
         untested rewrites: {untested}"
    )
}

fn json(audit: &Audit, untested: &[Untested]) -> String {
    let report = serde_json::json!({
        "vacuous_tests": audit.vacuous.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>(),
        "untested_rewrites": untested.iter().map(|untested| untested.rewrite).collect::<Vec<_>>(),
        "failing_tests": audit.failing.iter().map(|(path, _)| path.to_string_lossy()).collect::<Vec<_>>(),
        "audited": audit.audited,
        "changing": audit.changing,
        "executed": audit.executed,
        "left_out": audit.left_out,
    });
    format!("{report:#}")
}
