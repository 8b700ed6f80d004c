//! Runs a module before and after a transform.

use spvcheck_engine::interp::{self, Difference, Options, Reason, Verdict};
use spvcheck_engine::ir::Module;
use spvcheck_engine::verify::verify;

use crate::input::Input;
use crate::oracle::limits::{self, LimitArgs};
use crate::report::diagnostic::{Diagnostic, Result, first_lines};
use crate::report::diff::ONE_SCREEN;

/// What running a test's module showed, short of a difference. The order is that of interest: a
/// test with several variants counts as the greatest.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Execution {
    /// There was no output to run, or the test says `BEHAVIOUR: changes`.
    Waived,
    /// The output is the input, word for word.
    Untouched,
    /// An Amber script ran it, and got what it expects.
    Scripted,
    /// It gave the same results before and after, on every input tried.
    Same,
    /// Before and after could not be compared, for this reason.
    Inconclusive(String),
}

/// Compares what `input` and the module `output` compute. A difference is an error.
pub(crate) fn compare(
    input: &Input,
    output: &[u32],
    are_verified: bool,
    limits: LimitArgs,
) -> Result<Execution> {
    if input.words() == output {
        return Ok(Execution::Untouched);
    }
    // An invalid module has no meaning to keep.
    let load = |words| {
        Module::from_words(words)
            .ok()
            .filter(|module| are_verified || verify(module).is_empty())
    };
    let Some(before) = load(input.words()) else {
        return Ok(Execution::Inconclusive("the input is not valid".to_owned()));
    };
    let Some(after) = load(output) else {
        return Ok(Execution::Inconclusive(
            "the output is not valid".to_owned(),
        ));
    };
    let mut options = Options::default();
    options.limits = limits.over(options.limits);
    match interp::compare(&before, &after, &options) {
        Verdict::Same { .. } => Ok(Execution::Same),
        Verdict::Inconclusive(reason) => Ok(Execution::Inconclusive(
            input.respell(&explain(&reason), output),
        )),
        Verdict::Different(difference) => Err(Diagnostic::error(
            "the passes changed what the module computes",
        )
        .block(show(&difference, input, output))),
    }
}

/// A screenful of the difference between `input` and the module `output`, in the user's spellings.
pub(crate) fn show(difference: &Difference, input: &Input, output: &[u32]) -> String {
    first_lines(
        &input.respell(&format!("\n{difference}"), output),
        ONE_SCREEN,
    )
}

/// The reason, with the flag that would remove it, if there is one.
pub(crate) fn explain(reason: &Reason) -> String {
    match reason {
        Reason::CannotRun(_, error) if let Some(advice) = limits::advice(error) => {
            format!("{reason} ({advice})")
        }
        _ => reason.to_string(),
    }
}
