//! Whether two modules compute the same. No other file calls the engine's comparison.

use spvcheck_engine::interp::{self, Options, Reason, Verdict};
use spvcheck_engine::ir::Module;
use spvcheck_engine::verify::verify;

use super::limits::{self, LimitArgs};
use crate::input::Spirv;

/// How hard two modules are compared.
#[derive(Clone, Debug)]
pub(crate) struct Comparison {
    options: Options,
    /// Whether to run modules that may be invalid. A test does not: they have no meaning to keep.
    runs_invalid: bool,
}

/// What running a module before and after showed.
#[derive(Debug)]
pub(crate) enum Behaviour {
    /// The same results, on this many inputs.
    Same {
        inputs: u32,
    },
    Inconclusive(Doubt),
    Different(Difference),
}

/// Why two modules could not be compared.
#[derive(Debug)]
pub(crate) enum Doubt {
    InvalidInput,
    InvalidOutput,
    Undecided(Reason),
}

/// An input on which two modules disagree.
#[derive(Debug)]
pub(crate) struct Difference(Box<interp::Difference>);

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
        Self {
            options,
            runs_invalid,
        }
    }

    /// How many inputs it tries at least.
    pub(crate) fn inputs(&self) -> u32 {
        self.options.inputs
    }

    pub(crate) fn with_inputs(mut self, inputs: u32, seed: u64) -> Self {
        (self.options.inputs, self.options.seed) = (inputs, seed);
        self
    }

    /// Compares the input of a transform with its output.
    pub(super) fn of_transform(
        &self,
        input: &Spirv,
        output: &Spirv,
        are_verified: bool,
    ) -> Behaviour {
        let can_run =
            |module: &&Module| are_verified || self.runs_invalid || verify(module).is_empty();
        match [input, output].map(|spirv| spirv.module().ok().filter(can_run)) {
            [None, _] => Behaviour::Inconclusive(Doubt::InvalidInput),
            [_, None] => Behaviour::Inconclusive(Doubt::InvalidOutput),
            [Some(before), Some(after)] => self.of_modules(before, after),
        }
    }

    pub(crate) fn of_modules(&self, before: &Module, after: &Module) -> Behaviour {
        match interp::compare(before, after, &self.options) {
            Verdict::Same { inputs, .. } => Behaviour::Same { inputs },
            Verdict::Inconclusive(reason) => Behaviour::Inconclusive(Doubt::Undecided(reason)),
            Verdict::Different(difference) => Behaviour::Different(Difference(difference.into())),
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
        self.0.to_string()
    }
}
