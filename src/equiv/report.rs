//! Verdicts, and what they rest on.

use std::fmt;

use super::witness::Witness;
use crate::interp::error::Error;
use crate::ir::Id;

/// The most input values that a difference prints.
const SHOWN_INPUTS: usize = 32;

/// A verdict, and what it rests on.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// The answer.
    pub verdict: Verdict,
    /// The inputs on which some result was judged, and all that were judged were right.
    pub inputs: u32,
    /// The blocks of the first module that its entry points lead to.
    pub blocks: usize,
    /// Those of them that no input ran, unless one that counted for nothing, in the module's order.
    pub blocks_not_run: Vec<Id>,
    /// The outputs that the first module defines, but never narrowly enough to hold the second to.
    pub unjudged: Vec<String>,
    /// The input that shows a difference.
    #[doc(hidden)]
    pub witness: Option<Witness>,
}

/// The answer to whether a second module behaves as a first one may.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// No input showed a difference, and defined results were seen to be equal.
    #[non_exhaustive]
    Same {
        /// The inputs on which they were.
        inputs: u32,
    },
    /// An input tells the modules apart.
    Different(Difference),
    /// The modules could not be compared.
    Inconclusive(Reason),
}

/// One of the two modules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The one whose behaviour is to be kept.
    First,
    /// The one that is held to it.
    Second,
}

/// Why two modules could not be compared.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Reason {
    /// The first module has nothing to run.
    #[error("there is no entry point")]
    NoEntryPoint,
    /// A module could not be run.
    #[error("{}{}", if *.0 == Side::Second { "in the second module, " } else { "" }, .1)]
    CannotRun(Side, Error),
    /// The first module's path depends on an undefined value, which allows the second anything.
    #[error("it branches on an undefined value")]
    BranchesOnUndefined,
    /// The results differ, in ways that the precision of floats may explain.
    #[error("its path depends on the precision of floats")]
    DependsOnPrecision,
    /// Both modules ended on the inputs tried, and neither has an output, a store or a discard.
    /// So they are alike, though no result was compared.
    #[error("it has no output, store or discard")]
    NoEffects,
    /// The first module gave no defined result on any input.
    #[error("it writes no defined value to an output, a buffer or an image")]
    NothingObserved,
    /// Variables without a location or a binding could not be matched by name, id or order.
    #[error("variables without a location or a binding cannot be matched")]
    UnmatchedInterface,
    /// The first module defines this output, and never narrowly enough to hold the second to.
    #[error("{0} could not be judged on any input")]
    Unjudged(String),
}

/// A way in which two modules behave differently. `Display` gives all of it, on several lines.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// The name of the entry point.
    pub entry_point: String,
    /// Each place with its value. Every other input is zero.
    pub input: Vec<(String, String)>,
    /// What differs, such as `output location 0, component 1`.
    pub subject: String,
    /// What it is in the first module.
    pub first: String,
    /// What it is in the second module.
    pub second: String,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            entry_point,
            input,
            subject,
            first,
            second,
        } = self;
        writeln!(f, "entry point {entry_point:?}, {subject}:")?;
        write!(f, "  before: {first}\n  after:  {second}\n")?;
        if input.is_empty() {
            return write!(f, "with every input zero");
        }
        write!(f, "with this input, and zero elsewhere:")?;
        for (place, value) in input.iter().take(SHOWN_INPUTS) {
            write!(f, "\n  {place} = {value}")?;
        }
        match input.len().saturating_sub(SHOWN_INPUTS) {
            0 => Ok(()),
            rest => write!(f, "\n  ... and {rest} more values"),
        }
    }
}

impl Difference {
    /// A difference that shows without running anything.
    pub(super) fn of_interface(
        entry_point: &str,
        subject: &str,
        [first, second]: [String; 2],
    ) -> Self {
        Self {
            entry_point: entry_point.to_owned(),
            input: Vec::new(),
            subject: subject.to_owned(),
            first,
            second,
        }
    }
}
