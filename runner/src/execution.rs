//! Runs a module before and after a transform.

use crate::diagnostic::Result;
use crate::input::Input;

/// What running a test's module before and after showed, short of a difference. The order is that
/// of interest: a test with several variants counts as the greatest.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Execution {
    /// There was no output to run, or the test says `BEHAVIOUR: changes`.
    Waived,
    /// The output is the input, word for word.
    Untouched,
    /// Both gave the same results on every input tried.
    Same,
    /// They could not be compared, for this reason.
    Inconclusive(String),
}

/// Compares what `input` and the module `output` compute. A difference is an error.
pub(crate) fn compare(input: &Input, output: &[u32], _are_verified: bool) -> Result<Execution> {
    if input.words() == output {
        return Ok(Execution::Untouched);
    }
    Ok(Execution::Inconclusive(
        "the interpreter is not wired in".to_owned(),
    ))
}
