//! The command line: one module a command, each with its `Args` and a `run` function.

mod assemble;
mod audit;
mod batch;
mod bisect;
mod bless;
mod completions;
mod diff;
mod disassemble;
mod equiv;
mod format;
mod fuzz;
mod matching;
mod new;
mod opt;
mod passes;
mod probe;
mod reduce;
mod remap;
mod run;
mod test;
mod trace;
mod val;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use spvcheck_engine::passes::Registry;

use crate::harness::Config;
use crate::os::files;
use crate::report::diagnostic::Result;
use crate::report::status::Status;
use crate::report::terminal;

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

// Only the chosen command has its flags built.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    #[command(about = test::ABOUT)]
    Test(test::Args),
    #[command(about = new::ABOUT)]
    New(new::Args),
    #[command(about = bless::ABOUT)]
    Bless(bless::Args),
    #[command(about = audit::ABOUT)]
    Audit(audit::Args),
    #[command(about = bisect::ABOUT)]
    Bisect(bisect::Args),
    #[command(about = trace::ABOUT)]
    Trace(trace::Args),
    #[command(about = reduce::ABOUT)]
    Reduce(reduce::Args),
    #[command(about = fuzz::ABOUT)]
    Fuzz(fuzz::Args),
    #[command(about = assemble::ABOUT)]
    As(assemble::Args),
    #[command(about = disassemble::ABOUT)]
    Dis(disassemble::Args),
    #[command(about = val::ABOUT)]
    Val(val::Args),
    #[command(about = opt::ABOUT)]
    Opt(opt::Args),
    #[command(about = passes::ABOUT)]
    Passes(passes::Args),
    #[command(about = matching::ABOUT)]
    Match(matching::Args),
    #[command(about = remap::ABOUT)]
    Remap(remap::Args),
    #[command(about = diff::ABOUT)]
    Diff(diff::Args),
    #[command(about = run::ABOUT)]
    Run(run::Args),
    #[command(about = equiv::ABOUT)]
    Equiv(equiv::Args),
    #[command(about = probe::ABOUT)]
    Probe(probe::Args),
    #[command(about = completions::ABOUT)]
    Completions(completions::Args),
}

impl Command {
    fn run(self, registry: &Registry, config: &Config) -> Result<Status> {
        match self {
            Self::Test(args) => test::run(args, registry, config),
            Self::New(args) => new::run(args, registry),
            Self::Bless(args) => bless::run(args, registry),
            Self::Audit(args) => audit::run(args, registry),
            Self::Bisect(args) => bisect::run(args, registry),
            Self::Trace(args) => trace::run(args, registry),
            Self::Reduce(args) => reduce::run(args, registry),
            Self::Fuzz(args) => fuzz::run(args, registry),
            Self::As(args) => assemble::run(args),
            Self::Dis(args) => disassemble::run(args),
            Self::Val(args) => val::run(args),
            Self::Opt(args) => opt::run(args, registry),
            Self::Passes(args) => passes::run(args, registry),
            Self::Match(args) => matching::run(args),
            Self::Remap(args) => remap::run(args, registry),
            Self::Diff(args) => diff::run(args),
            Self::Run(args) => run::run(args, registry),
            Self::Equiv(args) => equiv::run(args),
            Self::Probe(args) => probe::run(args),
            Self::Completions(args) => completions::run(args, Cli::command(), registry),
        }
    }
}

/// Runs the command line `args`, which start with the program's name. `config` is what the flags
/// of `test` start from.
pub(crate) fn run(mut args: Vec<OsString>, registry: &Registry, config: &Config) -> ExitCode {
    // Called the way that `--tool` calls an optimizer, we are one: `spvcheck IN.spv -o OUT.spv FLAGS`.
    if matches!(&args[..], [_, input, flag, ..] if flag == "-o" && files::has_extension(input.as_ref(), "spv"))
    {
        args.insert(1, "opt".into());
    }
    if let Some(command) = command_position(&args).filter(|&command| args[command] == "opt") {
        let rest = opt::wrap_flags(args.split_off(command + 1));
        args.extend(rest);
    }
    let (args, wrong_usage) = match matching::respell(&args) {
        // As in FileCheck.
        Some(respelled) => (respelled, Status::Negative),
        None => (args, Status::Unusable),
    };
    let cli = match Cli::try_parse_from(args) {
        Ok(cli) => cli,
        Err(error) => return exit_code(show_usage(&error, wrong_usage)),
    };
    if let Some(limit) = cli.max_file_size {
        files::set_size_limit(limit);
    }
    exit_code(cli.command.run(registry, config))
}

/// Prints the help that was asked for, or a complaint about the command line.
fn show_usage(error: &clap::Error, wrong_usage: Status) -> Result<Status> {
    let text = error.render().ansi().to_string();
    if error.use_stderr() {
        terminal::eprintln(text.trim_end());
        return Ok(wrong_usage);
    }
    terminal::print(&text).map(|()| Status::Success)
}

/// Where the name of the command is: after the program's name and any global flag.
fn command_position(args: &[OsString]) -> Option<usize> {
    let is_flag = |arg: &OsString| arg.as_encoded_bytes().starts_with(b"-");
    (1..args.len()).find(|&at| !is_flag(&args[at]) && args[at - 1] != "--max-file-size")
}

/// Reports the error, if there is one.
pub(crate) fn exit_code(outcome: Result<Status>) -> ExitCode {
    outcome
        .inspect_err(terminal::report)
        .unwrap_or(Status::Unusable)
        .into()
}
