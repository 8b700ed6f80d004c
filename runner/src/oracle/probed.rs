//! Further trials of the passes: on probed copies of a module, whose code has inputs and outputs.

use super::behaviour::{Behaviour, Doubt};
use super::failure::Failure;
use super::fault::FaultKind;
use super::judge::{Compared, Judgement, Oracle};
use super::probing::Probing;
use super::transform::verify_input;
use crate::input::{Input, Spelling};
use crate::report::diagnostic::first_lines;
use crate::report::terminal;

/// How much of the probed copy a failure shows.
const LINES_SHOWN: usize = 300;

impl Oracle {
    /// Adds to `plain` what the passes do to the probed copies of its input: a fault, or a verdict
    /// where it had none.
    pub(super) fn judge_probed(&self, plain: &mut Judgement) {
        for probing in [Probing::Values, Probing::Constants] {
            match self.judge_copy(plain, probing) {
                Some(probed) if probed.has_fault() => {
                    plain.probed_fault = Some((probing, Box::new(probed)));
                    return;
                }
                Some(probed) => self.settle_doubt(plain, probed),
                None => {}
            }
        }
    }

    fn judge_copy(&self, plain: &Judgement, probing: Probing) -> Option<Judgement> {
        let Compared::Ran(Behaviour::Same { .. } | Behaviour::Inconclusive(Doubt::Undecided(_))) =
            plain.compared
        else {
            return None;
        };
        let (copy, flags) = (probing.copy(&plain.input)?, self.transform.flags());
        if flags.skip_validation {
            verify_input(&copy, flags.target()).ok()?;
        }
        // The copy may have hazards that the test is not about. They count only if nothing else was judged.
        let mut oracle = self.clone();
        if matches!(plain.compared, Compared::Ran(Behaviour::Same(_))) {
            oracle.comparison = oracle.comparison.map(|it| it.requiring_defined(false));
        }
        let probed = oracle.judge_as_written(&copy);
        // A program that writes one prepared module, whatever it is given, has not seen the copy.
        // The verdict on the test as written then stands, and is inconclusive if it was.
        let outputs =
            [plain, &probed].map(|it| it.output.as_ref().ok().map(|output| output.words()));
        (outputs[0] != outputs[1] || !self.transform.is_external()).then_some(probed)
    }

    fn settle_doubt(&self, plain: &mut Judgement, probed: Judgement) {
        let (Compared::Ran(Behaviour::Inconclusive(doubt)), Some(comparison)) =
            (&plain.compared, &self.comparison)
        else {
            return;
        };
        let behaviour = match probed.compared {
            Compared::Ran(behaviour) => behaviour,
            // The passes took away code that does nothing, and keep all of it once it does something.
            Compared::Untouched if doubt.is_lack_of_effects() => {
                comparison.of_transform(probed.input.spirv(), &[], probed.input.spirv(), true)
            }
            Compared::Untouched | Compared::Waived => return,
        };
        if matches!(behaviour, Behaviour::Same { .. }) {
            plain.compared = Compared::Ran(behaviour);
        }
    }
}

impl Judgement {
    /// Whether the passes did wrong. They may decline a module that the test did not give them.
    fn has_fault(&self) -> bool {
        match &self.output {
            Ok(_) => matches!(self.compared, Compared::Ran(Behaviour::Different(_))),
            Err(fault) => matches!(fault.kind(), FaultKind::Crashed | FaultKind::InvalidOutput),
        }
    }

    /// The probed copy, if the passes did wrong on that alone.
    pub(crate) fn faulty_copy(&self) -> Option<(Probing, &Input)> {
        let (probing, probed) = self.probed_fault.as_ref()?;
        Some((*probing, &probed.input))
    }

    /// Reports what the passes did wrong on the probed copy, with that copy.
    pub(super) fn check_probed(&self, headline: &str) -> Result<(), Failure> {
        let Some((probing, probed)) = &self.probed_fault else {
            return Ok(());
        };
        let outcome = match &probed.output {
            Ok(_) => probed.execution(headline).map(drop),
            Err(fault) => Err(fault.failure()),
        };
        let listing = probed
            .input
            .listing(probed.input.words(), Spelling::Original)?;
        outcome.map_err(|failure| {
            failure.with(|diagnostic| {
                diagnostic
                    .note("this shows on the probed copy, which has a buffer of inputs and one of results")
                    .block(format!(
                        "\nthe probed copy, which {} writes:\n{}",
                        terminal::command(&probing.command().join(" ")),
                        first_lines(&listing, LINES_SHOWN)
                    ))
            })
        })
    }
}
