//! Comparing the two ends of a pipeline.
//!
//! Some passes change the interface on purpose. What one announces is true only of the module that it leaves. So the pipeline is cut before
//! and after each, and every stretch is compared by itself.

use spvcheck_engine::ir::{Adaptation, Module};
use spvcheck_engine::verify::verify;

use super::behaviour::{Behaviour, Comparison, Doubt};
use crate::input::Spirv;

/// One pass that announced something.
#[derive(Clone, Debug)]
pub(super) struct Stage {
    pub(super) before: Module,
    pub(super) after: Module,
    pub(super) adaptations: Vec<Adaptation>,
}

impl Comparison {
    /// Compares the input of a transform with its output.
    pub(super) fn of_transform(
        &self,
        input: &Spirv,
        stages: &[Stage],
        output: &Spirv,
        are_verified: bool,
    ) -> Behaviour {
        let can_run =
            |module: &&Module| are_verified || self.runs_invalid || verify(module).is_empty();
        match [input, output].map(|spirv| spirv.module().ok().filter(can_run)) {
            [None, _] => Behaviour::Inconclusive(Doubt::InvalidInput),
            [_, None] => Behaviour::Inconclusive(Doubt::InvalidOutput),
            [Some(before), Some(after)] => self.by_stages(before, stages, after),
        }
    }

    /// The worst verdict of all the stretches from `input` to `output`. Coverage is that of the first.
    fn by_stages(&self, input: &Module, stages: &[Stage], output: &Module) -> Behaviour {
        let mut stretches: Vec<(&Module, &Module, &[Adaptation])> = Vec::new();
        let mut from = input;
        let differ = |a: &Module, b: &Module| a.to_words() != b.to_words();
        for stage in stages {
            stretches.extend(differ(from, &stage.before).then_some((from, &stage.before, &[][..])));
            stretches.push((&stage.before, &stage.after, &stage.adaptations));
            from = &stage.after;
        }
        if stages.is_empty() || differ(from, output) {
            stretches.push((from, output, &[]));
        }
        let last = stretches.len() - 1;
        let mut worst = None;
        for (index, (before, after, adaptations)) in stretches.into_iter().enumerate() {
            let mut comparison = self.clone();
            comparison.settings.adaptations = adaptations.to_vec();
            comparison.settings.must_be_defined &= index == last;
            match (
                Behaviour::of(comparison.examine(before, after), before),
                &worst,
            ) {
                (different @ Behaviour::Different(_), _) => return different,
                (doubt @ Behaviour::Inconclusive(_), Some(Behaviour::Same(_))) | (doubt, None) => {
                    worst = Some(doubt);
                }
                _ => {}
            }
        }
        worst.expect("there is at least one stretch")
    }
}
