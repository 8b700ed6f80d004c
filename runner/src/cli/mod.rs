//! The command line: one module a command, each with its `Args` and a `run` function.

mod completions;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::diagnostic::Result;
use crate::{files, terminal};

/// How a command ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Success = 0,
    /// A mismatch, an invalid module, a difference or a failed test.
    Negative = 1,
    /// Unusable input or usage. Every `Err` that a command returns ends this way.
    Unusable = 2,
    /// `equiv` could not decide.
    Inconclusive = 3,
}

impl Status {
    pub(crate) fn success_if(positive: bool) -> Self {
        if positive {
            Self::Success
        } else {
            Self::Negative
        }
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(status as u8)
    }
}

/// Tests SPIR-V transforms: matches CHECK lines, verifies the output, and runs the shader before and after
#[derive(Parser)]
#[command(
    name = "spvcheck",
    version,
    propagate_version = true,
    args_override_self = true
)]
#[command(after_help = "Exit status: 0 success, 1 a negative answer, 2 unusable input or usage.")]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// Refuse input files larger than this; K, M and G suffixes are allowed [default: 256M]
    #[arg(long, global = true, value_name = "SIZE", value_parser = files::parse_size, display_order = 900)]
    max_file_size: Option<u64>,
}

#[derive(Subcommand)]
enum Command {
    Completions(completions::Args),
}

impl Command {
    fn run(self) -> Result<Status> {
        match self {
            Self::Completions(args) => completions::run(args),
        }
    }
}

/// Runs the `spvcheck` command line on the arguments of this process.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    if let Some(limit) = cli.max_file_size {
        files::set_size_limit(limit);
    }
    let status = cli.command.run().unwrap_or_else(|error| {
        terminal::report(&error);
        Status::Unusable
    });
    status.into()
}
