//! `spvcheck passes`.

use std::fmt::Write;

use anstyle::Style;
use spvcheck_engine::passes::{Pass, Pipeline, Registry, Step};

use crate::oracle::flags::PRESETS;
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::status::Status;
use crate::report::terminal;

pub(super) const ABOUT: &str = "List the passes and their rewrites";

#[derive(clap::Args)]
#[command(about = ABOUT)]
#[command(after_help = "Example:\n  spvcheck passes inline")]
pub(super) struct Args {
    /// List only the passes whose flag holds this text
    #[arg(value_name = "TEXT")]
    filter: Option<String>,
}

pub(super) fn run(args: Args, registry: &Registry) -> Result<Status> {
    let filter = args.filter.as_deref().unwrap_or_default();
    let is_wanted = |pass: &&Pass| {
        pass.name().contains(filter) || pass.alias().is_some_and(|alias| alias.contains(filter))
    };
    let mut text: String = registry
        .passes()
        .iter()
        .filter(is_wanted)
        .map(describe)
        .collect();
    if args.filter.is_none() {
        for preset in PRESETS {
            let pipeline = Pipeline::parse(registry, [preset]).map_err(Diagnostic::error)?;
            let flags: Vec<_> = pipeline.steps().iter().map(Step::flag).collect();
            let _ = writeln!(text, "{BOLD}{preset}{BOLD:#}\n    {}", flags.join(" "));
        }
    }
    terminal::print(&text)?;
    Ok(Status::success_if(!text.is_empty()))
}

const BOLD: Style = Style::new().bold();

fn describe(pass: &Pass) -> String {
    let argument = if pass.argument().is_some() {
        "[=N]"
    } else if pass.text_argument().is_some() {
        "=TEXT"
    } else {
        ""
    };
    let alias = pass
        .alias()
        .map(|alias| format!(", --{alias}"))
        .unwrap_or_default();
    let mut text = format!(
        "{BOLD}--{}{argument}{alias}{BOLD:#}\n    {}\n",
        pass.name(),
        pass.summary()
    );
    if let Some(meaning) = pass.argument() {
        let _ = writeln!(text, "    N: {meaning}");
    }
    if let Some(meaning) = pass.text_argument() {
        let _ = writeln!(text, "    TEXT: {meaning}");
    }
    let width = pass
        .rewrites()
        .iter()
        .map(|rewrite| rewrite.name().len())
        .max()
        .unwrap_or_default();
    for rewrite in pass.rewrites() {
        let _ = writeln!(
            text,
            "      {:width$}  {}",
            rewrite.name(),
            rewrite.summary()
        );
    }
    text + "\n"
}
