//! `spvcheck equiv`.

mod answer;
mod pack;
mod specialization;

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use spvcheck_engine::interp::Limits;
use spvcheck_engine::verify::verify;

use self::answer::{Answer, Verdict};
use self::specialization::Assignment;
use super::format::Format;
use crate::amber;
use crate::input::{AssemblyOptions, Input, spare};
use crate::oracle::limits::LimitArgs;
use crate::oracle::{Comparison, CoverageArgs};
use crate::os::files;
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::status::Status;
use crate::report::terminal;

pub(super) const ABOUT: &str =
    "Run two modules, or two folders of them, on the same inputs, and compare their results";

#[derive(clap::Args)]
#[command(about = ABOUT)]
#[command(
    after_help = "Exit status: 0 the same on every input tried, 1 different, 3 inconclusive.

Examples:
  spvcheck equiv shader.spv optimized.spv --min-coverage 90 --uncovered
  spvcheck equiv shader.spv optimized.spv --amber difference.amber
  spvcheck equiv old-pack new-pack"
)]
pub(super) struct Args {
    /// The module whose behaviour is to be kept; what it leaves undefined, AFTER may do as it likes
    before: PathBuf,

    /// The module that is held to it; two folders are compared file by file
    after: PathBuf,

    /// The inputs to try; more are tried while they reach something new
    #[arg(long, value_name = "N", default_value_t = Comparison::thorough(LimitArgs::default()).settings.options.inputs, value_parser = clap::value_parser!(u32).range(1..))]
    inputs: u32,

    /// Chooses the inputs
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// Keep the specialization constant with this SpecId at one value; may be repeated
    #[arg(long, value_name = "ID=VALUE")]
    spec: Vec<Assignment>,

    /// Try only subgroups of this size
    #[arg(long, value_name = "N", value_parser = PossibleValuesParser::new(["4", "8", "16", "32", "64", "128"]).try_map(|size| size.parse::<u32>()))]
    subgroup_size: Option<u32>,

    #[command(flatten)]
    coverage: CoverageArgs,

    /// Save a difference as an Amber script that runs both modules and fails
    #[arg(long, value_name = "FILE")]
    amber: Option<PathBuf>,

    /// How to print the answer
    #[arg(long, value_enum, default_value = "text")]
    format: Format,

    #[command(flatten)]
    assembly: AssemblyOptions,

    #[command(flatten)]
    limits: LimitArgs,
}

pub(super) fn run(args: Args) -> Result<Status> {
    if args.before.is_dir() || args.after.is_dir() {
        return match (args.before.is_dir() && args.after.is_dir(), &args.amber) {
            (false, _) => Err(Diagnostic::error("give two modules, or two folders")),
            (_, Some(_)) => Err(Diagnostic::error(
                "--amber takes two modules, not two folders",
            )),
            _ => pack::compare(&args),
        };
    }
    let script = args.amber.as_deref();
    if let Some(script) = script {
        [&args.before, &args.after]
            .iter()
            .try_for_each(|it| spare::input(script, it))?;
        spare::test_unless_made_by(script, Some(amber::DIFFERENCE_HEADER))?;
    }
    let before = Input::read(&args.before, args.assembly)?;
    let after = Input::read(&args.after, args.assembly)?;
    let answer = answer(&args, &before, &after)?;
    let text = match args.format {
        Format::Text => answer.text(args.coverage.uncovered.then(|| before.name())),
        Format::Json => format!("{:#}\n", answer.json()),
    };
    match script.is_some_and(files::is_standard_stream) {
        true => terminal::eprintln(text.trim_end()),
        false => terminal::print(&text)?,
    }
    if let Some(path) = script {
        save_script(&answer, [&before, &after], args.limits, path)?;
    }
    Ok(answer.status())
}

fn answer(args: &Args, before: &Input, after: &Input) -> Result<Answer> {
    let mut comparison = Comparison::thorough(args.limits);
    let settings = &mut comparison.settings;
    (settings.options.inputs, settings.options.seed) = (args.inputs, args.seed);
    settings.subgroup_size = args.subgroup_size;
    for assignment in &args.spec {
        settings.specialization.push(assignment.resolve(before)?);
    }
    let report = comparison.examine(before.module()?, after.module()?);
    let mut answer = Answer::new(report, before, args.coverage)?;
    // A run cannot show what a driver would make of an invalid module.
    if let (Verdict::Same(_), Some(error)) = (&answer.verdict, verify(after.module()?).first())
        && verify(before.module()?).is_empty()
    {
        let problem = error.code();
        answer.verdict = Verdict::Inconclusive(format!(
            "the second module is not valid ({problem}); {} says where",
            terminal::command("val")
        ));
    }
    Ok(answer)
}

/// A difference that no script can show is still a difference, so that is only a warning.
fn save_script(
    answer: &Answer,
    modules: [&Input; 2],
    limits: LimitArgs,
    path: &Path,
) -> Result<()> {
    let script = match &answer.verdict {
        Verdict::Different(difference) => {
            amber::script_of(difference, modules, limits.over(Limits::default())).map_err(
                |obstacle| format!("this difference cannot be put in a script: {obstacle}"),
            )
        }
        _ => Err("there is no difference to put in a script".to_owned()),
    };
    match script {
        Ok(script) => {
            files::write(path, script.as_bytes())?;
            if !files::is_standard_stream(path) {
                terminal::eprintln(&format!(
                    "wrote {}, which fails on the interpreter",
                    path.display()
                ));
            }
        }
        Err(why) => terminal::report(
            &Diagnostic::warning(why).note(format!("{} was not written", path.display())),
        ),
    }
    Ok(())
}
