//! `spvcheck diff`.

use std::borrow::Cow;
use std::path::PathBuf;

use spvcheck_engine::binary::Header;
use spvcheck_engine::compare::{self, Verdict};
use spvcheck_engine::text::IdNames;

use crate::input::{AssemblyOptions, Input};
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::module_diff::{self, Side};
use crate::report::status::Status;
use crate::report::terminal;

pub(super) const ABOUT: &str =
    "Show how two modules differ, id numbering and the order of declarations aside";

#[derive(clap::Args)]
#[command(about = ABOUT)]
#[command(after_help = "Exit status: 0 the same, 1 different.\n\n\
    Example:\n  spvcheck diff before.spv after.spv")]
pub(super) struct Args {
    /// A binary, assembly or a glslang dump; `-` is standard input
    #[arg(value_name = "A")]
    old: PathBuf,

    /// The module to compare it with, in any of those forms
    #[arg(value_name = "B")]
    new: PathBuf,

    #[command(flatten)]
    assembly: AssemblyOptions,
}

pub(super) fn run(args: Args) -> Result<Status> {
    let (old, new) = (
        Input::read(&args.old, args.assembly)?,
        Input::read(&args.new, args.assembly)?,
    );
    let (old_names, new_names) = (spellings(&old)?, spellings(&new)?);
    warn_of_versions(&old, &new);
    match compare::equivalent(old.words(), new.words()).map_err(Diagnostic::error)? {
        Verdict::Same => Ok(Status::Success),
        Verdict::Different => {
            let diff = module_diff::aligned(
                Side {
                    title: old.name(),
                    words: old.words(),
                    names: &old_names,
                },
                Side {
                    title: new.name(),
                    words: new.words(),
                    names: &new_names,
                },
                usize::MAX,
            );
            terminal::print(&diff.map_err(Diagnostic::error)?)?;
            Ok(Status::Negative)
        }
        Verdict::Undecided => Err(Diagnostic::error(format!(
            "could not decide whether {} equals {}: too many declarations look alike",
            old.name(),
            new.name()
        ))),
    }
}

/// The input's own spellings, or friendly ones. Finding those also locates any fault in its words.
fn spellings(input: &Input) -> Result<Cow<'_, IdNames>> {
    let friendly = IdNames::friendly(input.words()).map_err(|error| input.binary_error(&error))?;
    Ok(input.names().map_or(Cow::Owned(friendly), Cow::Borrowed))
}

/// Assembly need not state a version, so a different one does not make a different module.
fn warn_of_versions(old: &Input, new: &Input) {
    let version = |input: &Input| {
        Header::from_words(input.words())
            .ok()
            .map(Header::major_minor)
    };
    if let (Some(a), Some(b)) = (version(old), version(new))
        && a != b
    {
        let (old, new) = (old.name(), new.name());
        terminal::report(&Diagnostic::warning(format!(
            "{old} is SPIR-V {}.{} and {new} is {}.{}; only their instructions are compared",
            a.0, a.1, b.0, b.1
        )));
    }
}
