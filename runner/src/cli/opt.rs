//! `spvcheck opt`.

use std::ffi::OsString;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use spvcheck_engine::passes::{Registry, Report};

use crate::cli::batch;
use crate::input::Input;
use crate::oracle::{Engine, Flags, Transform, flags, relaxations};
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::status::Status;
use crate::report::terminal;

pub(super) const ABOUT: &str = "Run passes on a module, or on many";

#[derive(clap::Args)]
#[command(about = ABOUT)]
#[command(
    override_usage = "spvcheck opt [PASSES] [OPTIONS] <INPUT>... <-o <FILE>|--out-dir <DIR>>"
)]
#[command(after_help = flags_help())]
pub(super) struct Args {
    /// Binaries, assembly, glslang dumps or shaders' sources; `-` is standard input
    #[arg(value_name = "INPUT", default_value = "-")]
    inputs: Vec<PathBuf>,

    /// The file to write, as text if it ends in .spvasm; `-` is standard output
    #[arg(
        short,
        long,
        value_name = "FILE",
        required_unless_present = "out_dir",
        conflicts_with = "out_dir"
    )]
    output: Vec<PathBuf>,

    /// Write each result to this folder, under its input's name
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,

    /// Show the time and the rewrites of each pass on standard error
    #[arg(long)]
    time_report: bool,

    /// Show the module on standard error, before the first pass and after each
    #[arg(long)]
    print_all: bool,

    /// Filled in by `wrap_flags`.
    #[arg(long = "flag", hide = true, allow_hyphen_values = true)]
    flags: Vec<String>,
}

fn flags_help() -> String {
    let mut text = String::from(
        "Passes, run in the order given:\n  \
         -O, -Os                           Optimize for speed, or for size\n  \
         --PASS                            One pass; `spvcheck passes` lists them\n\n\
         Options that a PASSES line takes too:\n",
    );
    for (flag, value, help) in flags::OPTIONS {
        let usage = value.map_or_else(|| flag.to_owned(), |value| format!("{flag} <{value}>"));
        let _ = writeln!(text, "  {usage:34}{help}");
    }
    for (name, _, help) in relaxations::FLAGS {
        let _ = writeln!(text, "  --{name:32}{help}");
    }
    text + "\nExamples:\n  spvcheck opt -O shader.spv -o small.spv\n  spvcheck opt -Os --out-dir small shaders/*.spv"
}

/// Rewrites the arguments after `opt` so that each flag that clap does not know becomes a value of
/// `--flag`. Passes are open-ended and their order counts, which clap's own options cannot express.
pub(super) fn wrap_flags(args: impl IntoIterator<Item = OsString>) -> Vec<OsString> {
    const OWN_WITH_VALUE: [&str; 4] = ["-o", "--output", "--out-dir", "--max-file-size"];
    const OWN_SWITCHES: [&str; 7] = [
        "-",
        "--time-report",
        "--print-all",
        "-h",
        "--help",
        "-V",
        "--version",
    ];

    let wrap = |word: OsString| [OsString::from("--flag"), word];
    let mut wrapped = Vec::new();
    let mut args = args.into_iter();
    while let Some(arg) = args.next() {
        let text = arg.to_string_lossy().into_owned();
        let name = text.split('=').next().unwrap_or_default();
        if text == "--" {
            wrapped.extend([arg].into_iter().chain(args.by_ref()));
        } else if !text.starts_with('-')
            || OWN_SWITCHES.contains(&name)
            || OWN_WITH_VALUE.contains(&name)
        {
            wrapped.push(arg);
        } else {
            wrapped.extend(wrap(arg));
            wrapped.extend(
                flags::takes_value(&text)
                    .then(|| args.next())
                    .flatten()
                    .into_iter()
                    .flat_map(wrap),
            );
        }
    }
    wrapped
}

pub(super) fn run(args: Args, registry: &Registry) -> Result<Status> {
    let transform = Engine::builtin(registry).transform(Flags::parse(args.flags)?)?;
    let optimize =
        |input: &Path, output: &Path| optimize(&transform, input, output, args.print_all);
    let reports = match (&args.out_dir, &args.output[..], &args.inputs[..]) {
        (Some(out_dir), _, inputs) => batch::convert_all(inputs, out_dir, optimize)?,
        (None, [output], [input]) => vec![optimize(input, output)?],
        (None, [_, _, ..], _) => return Err(Diagnostic::error("-o is given more than once")),
        _ => {
            return Err(
                Diagnostic::error("-o takes one input").help("use --out-dir DIR for several")
            );
        }
    };
    if args.time_report {
        terminal::eprintln(&time_report(&reports));
    }
    Ok(Status::Success)
}

fn optimize(
    transform: &Transform,
    input: &Path,
    output: &Path,
    prints_all: bool,
) -> Result<Report> {
    let flags = transform.flags();
    let input = Input::read(input, flags.assembly)?;
    let print = |moment: &str, words: &[u32]| {
        let listing = input.listing(words, flags.output_spelling());
        let listing = listing.unwrap_or_else(|error| error.to_string());
        terminal::eprintln(&format!("; {} {moment}\n{listing}", input.name()));
    };
    if prints_all {
        print("before any pass", input.words());
    }
    let result = transform.optimize_watched(&input, |step, _, module| {
        if prints_all {
            print(&format!("after {}", step.flag()), &module.to_words());
        }
    })?;
    input.save(result.words(), output, flags.output_spelling())?;
    Ok(result.report)
}

/// A table of each pass's runs, rewrites and time, summed over all modules.
fn time_report(reports: &[Report]) -> String {
    #[derive(Default)]
    struct Row {
        name: &'static str,
        runs: u64,
        rewrites: u64,
        time: Duration,
    }

    let mut rows: Vec<Row> = Vec::new();
    let mut total = Row {
        name: "total",
        ..Row::default()
    };
    for record in reports.iter().flat_map(|report| &report.passes) {
        let index = rows
            .iter()
            .position(|row| row.name == record.pass)
            .unwrap_or_else(|| {
                rows.push(Row {
                    name: record.pass,
                    ..Row::default()
                });
                rows.len() - 1
            });
        for row in [&mut rows[index], &mut total] {
            row.runs += 1;
            row.rewrites += record.rewrites();
            row.time += record.time;
        }
    }
    rows.push(total);
    let width = rows
        .iter()
        .map(|row| row.name.len())
        .max()
        .unwrap_or_default();
    let mut table = format!(
        "{:width$} {:>7} {:>10} {:>11}",
        "pass", "runs", "rewrites", "ms"
    );
    for Row {
        name,
        runs,
        rewrites,
        time,
    } in rows
    {
        let _ = write!(
            table,
            "\n{name:width$} {runs:7} {rewrites:10} {:11.3}",
            time.as_secs_f64() * 1e3
        );
    }
    table
}
