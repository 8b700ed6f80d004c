//! `spvcheck completions`.

use clap::{Arg, ArgAction, Command};
use clap_complete::Shell;
use spvcheck_engine::passes::Registry;

use crate::oracle::flags;
use crate::report::diagnostic::Result;
use crate::report::status::Status;
use crate::report::terminal;

pub(super) const ABOUT: &str = "Print a completion script for a shell";

#[derive(clap::Args)]
#[command(about = ABOUT)]
#[command(
    after_help = "Example:\n  spvcheck completions bash > ~/.local/share/bash-completion/completions/spvcheck"
)]
pub(super) struct Args {
    /// The shell that will read the script
    shell: Shell,
}

pub(super) fn run(args: Args, command: Command, registry: &Registry) -> Result<Status> {
    let mut command = command.mut_subcommand("opt", |opt| opt.args(opt_flags(registry)));
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "spvcheck", &mut script);
    terminal::write_stdout(&script)?;
    Ok(Status::Success)
}

/// The flags that `opt` reads without clap.
fn opt_flags(registry: &Registry) -> impl Iterator<Item = Arg> {
    let passes = registry
        .passes()
        .iter()
        .map(|pass| (pass.name(), None, pass.summary()));
    flags::OPTIONS
        .into_iter()
        .chain(passes)
        .map(|(flag, value, help)| {
            let name = flag.trim_start_matches('-');
            let action = if value.is_some() {
                ArgAction::Set
            } else {
                ArgAction::SetTrue
            };
            Arg::new(name).long(name).action(action).help(help)
        })
}
