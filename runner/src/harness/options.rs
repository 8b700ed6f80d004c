//! The flags of a test run.

use std::env;
use std::path::PathBuf;

use libtest_mimic::{Arguments, FormatSetting};

use super::config::{BLESS_VARIABLE, Config};
use super::shard::Shard;
use crate::amber::DeviceArgs;
use crate::case::TestLimits;
use crate::oracle::{CoverageArgs, EngineArgs};
use crate::report::diagnostic::Result;

#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ReportFormat {
    /// A line for each test
    Pretty,
    /// A character for each test
    Terse,
    /// An event on each line
    Json,
    /// JUnit XML
    Junit,
}

/// `--param`, which `bisect` has too.
#[derive(clap::Args, Clone, Debug)]
pub(crate) struct ParamArgs {
    /// Give RUN lines the substitution %{NAME}, and conditions the feature NAME=VALUE; may be repeated
    #[arg(long, short = 'D', value_name = "NAME=VALUE")]
    param: Vec<String>,
}

impl ParamArgs {
    pub(crate) fn pairs(&self) -> impl Iterator<Item = (String, String)> {
        let pairs = self
            .param
            .iter()
            .map(|it| it.split_once('=').unwrap_or((it, "")));
        pairs.map(|(name, value)| (name.to_owned(), value.to_owned()))
    }
}

/// The flags of a test run, on the command line or after `cargo test --`.
#[derive(clap::Args, Clone, Debug)]
// libtest-mimic lacks these two forms of libtest's flags.
#[command(mut_arg("format", |arg| arg.long("libtest-mimic-format").hide(true)))]
#[command(mut_arg("nocapture", |arg| arg.visible_alias("no-capture")))]
pub(crate) struct Options {
    #[command(flatten)]
    engine: EngineArgs,

    #[command(flatten)]
    device: DeviceArgs,

    /// Fail a test whose behaviour before and after could not be compared
    #[arg(long)]
    require_execution: bool,

    #[command(flatten)]
    pub(super) coverage: CoverageArgs,

    /// Write a JUnit XML report
    #[arg(long, value_name = "FILE")]
    pub(super) junit: Option<PathBuf>,

    /// Run only part K of N; the parts are stable, disjoint and complete
    #[arg(long, value_name = "K/N")]
    pub(super) shard: Option<Shard>,

    /// Run again whenever a file changes
    #[arg(long, conflicts_with = "list")]
    pub(super) watch: bool,

    #[command(flatten)]
    params: ParamArgs,

    #[command(flatten)]
    limits: TestLimits,

    /// How to print the results [default: pretty]
    #[arg(
        long = "format",
        value_enum,
        value_name = "FORMAT",
        conflicts_with = "quiet"
    )]
    pub(super) report_format: Option<ReportFormat>,

    /// Show how long each test took
    #[arg(long)]
    pub(super) report_time: bool,

    /// Start the tests in a random order
    #[arg(long)]
    pub(super) shuffle: bool,

    /// Start the tests in the order that this number chooses
    #[arg(long, value_name = "SEED")]
    pub(super) shuffle_seed: Option<u64>,

    #[command(flatten, next_help_heading = "libtest's options")]
    pub(super) libtest: Arguments,
}

impl Options {
    /// Whether standard output is in a form that we write, and a program reads.
    pub(super) fn is_for_programs(&self) -> bool {
        matches!(
            self.report_format,
            Some(ReportFormat::Json | ReportFormat::Junit)
        )
    }

    pub(super) fn for_libtest(&self) -> Arguments {
        let is_terse = self.report_format == Some(ReportFormat::Terse);
        Arguments {
            format: is_terse.then_some(FormatSetting::Terse),
            ..self.libtest.clone()
        }
    }

    /// `config`, but for what the flags and the environment say.
    pub(super) fn over(&self, config: &Config) -> Result<Config> {
        let (config, limits) = (config.clone(), self.limits.execution);
        let blesses =
            env::var_os(BLESS_VARIABLE).is_some_and(|value| !value.is_empty() && value != "0");
        Ok(Config {
            tool: self.engine.tool()?.map(Into::into).or(config.tool),
            validator: self
                .engine
                .validator()?
                .map(Into::into)
                .or(config.validator),
            params: config
                .params
                .into_iter()
                .chain(self.params.pairs())
                .collect(),
            search_first: None,
            device: self.device.device.unwrap_or(config.device),
            timeout: self.engine.timeout.unwrap_or(config.timeout),
            require_execution: config.require_execution || self.require_execution,
            min_coverage: self.coverage.min_coverage.or(config.min_coverage),
            include_ignored: config.include_ignored
                || self.libtest.ignored
                || self.libtest.include_ignored,
            bless: config.bless || blesses,
            max_steps: limits.max_steps.or(config.max_steps),
            max_memory: limits.max_memory.or(config.max_memory),
            max_invocations: limits.max_invocations.or(config.max_invocations),
            max_match_steps: self.limits.max_match_steps.or(config.max_match_steps),
            // A program that reads these flags can also stand for `spvcheck`.
            program: config.program.or_else(|| env::current_exe().ok()),
        })
    }
}
