//! What a campaign found.

use std::fmt;
use std::path::PathBuf;

use crate::oracle::{Failure, FaultKind, Mark};

/// What [`Runner::fuzz`](crate::Runner::fuzz) did and found. It displays as the findings and the counts.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FuzzReport {
    /// How many shaders were tried.
    pub runs: u64,
    /// How many of them the passes changed, with the same results before and after.
    pub same: u64,
    /// How many they left as they were.
    pub untouched: u64,
    /// How many gave a valid output whose behaviour could not be compared.
    pub inconclusive: u64,
    /// How many showed a fault, new or known.
    pub faulty: u64,
    /// How many were not judged: the passes declined them, or they or their seeds were of no use.
    pub unjudged: u64,
    /// The tests that were no seeds: they have no passes, may change behaviour, or fail unmutated.
    /// One that fails is noticed only when one of its mutants does.
    pub seeds_left_out: Vec<PathBuf>,
    /// One for each cause, in the order in which they were found.
    pub findings: Vec<Finding>,
    /// The faults that did not show again in the test made for them. Each is the headline of a report.
    pub unconfirmed: Vec<String>,
}

/// A fault, and the test that shows it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// The pass's flag, without dashes or argument.
    pub pass: String,
    /// The rewrite at fault. A tool has none, and a pass can fail outside of one.
    pub rewrite: Option<String>,
    /// What went wrong.
    pub kind: FindingKind,
    /// The reduced test.
    pub test: PathBuf,
    /// The headline of that test's failure.
    pub message: String,
}

/// What passes did wrong. It displays as its name in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FindingKind {
    /// A pass panicked, or a tool was killed by a signal.
    Crash,
    /// A pass or a tool did not end.
    Hang,
    /// The output is not a valid module.
    Invalid,
    /// The output computes something other than the input does.
    Behaviour,
}

impl FindingKind {
    /// `None` if `failure` is no fault of the passes, as a clean refusal is not.
    pub(super) fn of(failure: &Failure) -> Option<Self> {
        match (failure.kind, &failure.mark) {
            (FaultKind::Crashed, Some(Mark::Hang | Mark::Stuck)) => Some(Self::Hang),
            (FaultKind::Crashed, _) => Some(Self::Crash),
            (FaultKind::InvalidOutput, _) => Some(Self::Invalid),
            (FaultKind::Behaviour, _) => Some(Self::Behaviour),
            _ => None,
        }
    }
}

impl fmt::Display for FindingKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Crash => "crash",
            Self::Hang => "hang",
            Self::Invalid => "invalid",
            Self::Behaviour => "behaviour",
        })
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in --{}", self.kind, self.pass)?;
        if let Some(rewrite) = &self.rewrite {
            write!(f, ", rewrite {rewrite}")?;
        }
        write!(f, ": {}", self.test.display())
    }
}

impl FuzzReport {
    /// One line, with what became of the runs.
    pub(crate) fn counts(&self) -> String {
        format!(
            "{} runs: {} the same, {} untouched, {} inconclusive, {} not judged, {} faulty; findings: {}",
            self.runs,
            self.same,
            self.untouched,
            self.inconclusive,
            self.unjudged,
            self.faulty,
            self.findings.len()
        )
    }
}

impl fmt::Display for FuzzReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for finding in &self.findings {
            writeln!(f, "{finding}")?;
        }
        f.write_str(&self.counts())
    }
}
