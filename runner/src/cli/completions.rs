//! `spvcheck completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, Status};
use crate::diagnostic::Result;
use crate::terminal;

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  spvcheck completions bash > ~/.local/share/bash-completion/completions/spvcheck"
)]
pub(super) struct Args {
    /// The shell that will read the script
    shell: Shell,
}

pub(super) fn run(args: Args) -> Result<Status> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "spvcheck", &mut script);
    terminal::write_stdout(&script)?;
    Ok(Status::Success)
}
