//! The flags of a test run.

use std::env;
use std::path::PathBuf;

use libtest_mimic::Arguments;

use super::config::{BLESS_VARIABLE, Config};
use super::discover::Shard;
use crate::amber::DeviceArgs;
use crate::case::TestLimits;
use crate::oracle::{CoverageArgs, EngineArgs};

/// The flags of a test run, on the command line or after `cargo test --`.
#[derive(clap::Args, Clone, Debug)]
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
    limits: TestLimits,

    #[command(flatten, next_help_heading = "libtest's options")]
    pub(super) libtest: Arguments,
}

impl Options {
    /// `config`, but for what the flags and the environment say.
    pub(super) fn over(&self, config: &Config) -> Config {
        let (config, limits) = (config.clone(), self.limits.execution);
        let blesses =
            env::var_os(BLESS_VARIABLE).is_some_and(|value| !value.is_empty() && value != "0");
        Config {
            tool: self.engine.tool.clone().or(config.tool),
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
        }
    }
}
