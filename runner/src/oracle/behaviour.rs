//! Whether two modules compute the same. No other file calls the engine's comparison.

use spvcheck_engine::equiv::witness::Witness;
use spvcheck_engine::equiv::{self, Options, Reason, Report, Settings, Verdict};
use spvcheck_engine::ir::Module;

use super::coverage::Reach;
use super::limits::{self, LimitArgs};

/// How hard two modules are compared.
#[derive(Clone, Debug)]
pub(crate) struct Comparison {
    pub(crate) settings: Settings,
    /// Whether to run modules that may be invalid. A test does not: they have no meaning to keep.
    pub(super) runs_invalid: bool,
}

/// What running a module before and after showed.
#[derive(Debug)]
pub(crate) enum Behaviour {
    Same(Reach),
    Inconclusive(Doubt),
    Different(Box<Difference>),
}

/// Why two modules could not be compared.
#[derive(Debug)]
pub(crate) enum Doubt {
    InvalidInput,
    InvalidOutput,
    /// A tool ran this pass, which changes the interface on purpose.
    Unannounced(String),
    Undecided(Reason),
}

/// How two modules disagree.
#[derive(Debug)]
pub(crate) struct Difference {
    pub(crate) found: equiv::Difference,
    /// The input that shows it, unless it shows without a run.
    pub(crate) witness: Option<Witness>,
}

impl Comparison {
    /// For every test of a corpus.
    pub(crate) fn quick(limits: LimitArgs) -> Self {
        Self::new(Options::default(), limits, false)
    }

    /// For one pair of modules that the user asks about.
    pub(crate) fn thorough(limits: LimitArgs) -> Self {
        Self::new(Options::thorough(), limits, true)
    }

    fn new(mut options: Options, limits: LimitArgs, runs_invalid: bool) -> Self {
        options.limits = limits.over(options.limits);
        let mut settings = Settings::default();
        settings.options = options;
        Self {
            settings,
            runs_invalid,
        }
    }

    /// The same comparison, which may also require the output to end and to have no hazard.
    pub(crate) fn requiring_defined(mut self, must_be_defined: bool) -> Self {
        self.settings.must_be_defined = must_be_defined;
        self
    }

    pub(crate) fn examine(&self, before: &Module, after: &Module) -> Report {
        equiv::examine(before, after, &self.settings)
    }
}

impl Behaviour {
    /// What `report` says of the module `before`.
    pub(crate) fn of(report: Report, before: &Module) -> Self {
        match report.verdict {
            Verdict::Same { .. } => Self::Same(Reach::of(&report, before)),
            Verdict::Inconclusive(reason) => Self::Inconclusive(Doubt::Undecided(reason)),
            Verdict::Different(found) => Self::Different(Box::new(Difference {
                found,
                witness: report.witness,
            })),
        }
    }
}

impl Doubt {
    /// Whether both modules end, and neither does anything that could be compared.
    pub(crate) fn is_lack_of_effects(&self) -> bool {
        matches!(self, Self::Undecided(Reason::NoEffects))
    }

    /// The reason, with the flag that would remove it, if there is one.
    pub(crate) fn describe(&self) -> String {
        let reason = match self {
            Self::InvalidInput => return "the input is not valid".to_owned(),
            Self::InvalidOutput => return "the output is not valid".to_owned(),
            Self::Unannounced(flag) => {
                return format!("{flag} changes the interface, and a tool does not say how");
            }
            Self::Undecided(reason) => reason,
        };
        let text = reason.to_string();
        match reason {
            Reason::CannotRun(_, error) if let Some(advice) = limits::advice(error) => {
                format!("{text} ({advice})")
            }
            _ => text,
        }
    }
}

impl Difference {
    pub(crate) fn describe(&self) -> String {
        self.found.to_string()
    }
}
