//! A transform, and the comparison of what goes in with what comes out.

use super::behaviour::{Behaviour, Comparison, Doubt};
use super::coverage::Coverage;
use super::fault::Fault;
use super::probing::Probing;
use super::transform::{Output, Transform};
use crate::input::Input;

/// Passes, and how to hold them to account. It can judge any number of modules.
#[derive(Clone, Debug)]
pub(crate) struct Oracle {
    pub(crate) transform: Transform,
    /// `None` if the passes may change results.
    pub(crate) comparison: Option<Comparison>,
}

/// What the passes did to one module.
#[derive(Debug)]
pub(crate) struct Judgement {
    pub(crate) input: Input,
    pub(crate) output: Result<Output, Fault>,
    pub(super) compared: Compared,
    /// What they did to its probed copy, if that is wrong.
    pub(super) probed_fault: Option<(Probing, Box<Judgement>)>,
}

#[derive(Debug)]
pub(super) enum Compared {
    /// There was no output, or no comparison was asked for.
    Waived,
    /// The output is the input, word for word.
    Untouched,
    Ran(Behaviour),
}

impl Oracle {
    /// Judges the passes on `input`, and on its probed copy if that can show more.
    pub(crate) fn judge(&self, input: &Input) -> Judgement {
        let mut judgement = self.judge_as_written(input);
        self.judge_probed(&mut judgement);
        judgement
    }

    pub(crate) fn judge_as_written(&self, input: &Input) -> Judgement {
        let output = self.transform.apply(input);
        let compared = match (&self.comparison, &output) {
            (None, _) | (_, Err(_)) => Compared::Waived,
            // A pass that is to harden the module may be wrong to leave it alone.
            (Some(comparison), Ok(output))
                if output.words() == input.words() && !comparison.settings.must_be_defined =>
            {
                Compared::Untouched
            }
            (Some(_), Ok(_)) if let Some(flag) = self.transform.unannounced() => {
                Compared::Ran(Behaviour::Inconclusive(Doubt::Unannounced(flag.to_owned())))
            }
            (Some(comparison), Ok(output)) => {
                let (flags, mut comparison) = (self.transform.flags(), comparison.clone());
                comparison.settings.may_freeze |= flags.freezes_constants();
                let are_verified = !flags.skip_validation;
                Compared::Ran(comparison.of_transform(
                    input.spirv(),
                    &output.stages,
                    &output.spirv,
                    are_verified,
                ))
            }
        };
        Judgement {
            input: input.clone(),
            output,
            compared,
            probed_fault: None,
        }
    }
}

impl Judgement {
    /// What a verdict of "the same" rests on.
    pub(crate) fn coverage(&self) -> Option<Coverage> {
        match &self.compared {
            Compared::Ran(Behaviour::Same(reach)) => Some(reach.within(&self.input)),
            _ => None,
        }
    }
}

/// What running the module of a test that passed showed.
///
/// The order is that of interest: a test with several variants counts as the greatest.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Execution {
    /// There was no output to run, or the test says that results change or why they cannot be compared.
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
