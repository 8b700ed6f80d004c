//! Runs every variant of a test.

use super::expectations::Expectations;
use super::file::{Case, Variant};
use crate::oracle::{Coverage, Engine, Execution, Failure, FaultKind, NextStep};
use crate::report::diagnostic::Result;

/// Also gives the coverage of the variant that ran the least of the module.
pub(crate) fn run(case: &Case, engine: &Engine) -> Result<(Execution, Option<Coverage>), Failure> {
    // Every variant is looked over before any runs, so that an expected failure hides no slip.
    let prepare = |variant| {
        Ok((
            variant,
            case.oracle(variant, engine)?,
            Expectations::of(case, variant)?,
        ))
    };
    let prepared = case
        .variants()
        .iter()
        .map(prepare)
        .collect::<Result<Vec<_>>>()?;
    let (mut overall, mut coverages) = (Execution::Waived, Vec::new());
    for (variant, oracle, expectations) in prepared {
        let judgement = oracle.judge(&case.input(variant)?);
        let expected = expectations.check(&judgement.input, &judgement.output);
        let outcome = match (expected, case.execution(variant, &judgement)) {
            (Err(unmet), Err(wrong)) if unmet.kind == FaultKind::Expectation => Err(unmet
                .with(|it| it.note(format!("there is more: {}", wrong.message())))
                .then(NextStep::Bisect)),
            (expected, execution) => expected.and(execution),
        };
        let execution = outcome.map_err(|failure| name_variant(failure, case, variant))?;
        overall = overall.max(execution);
        coverages.extend(judgement.coverage());
    }
    let thinnest = coverages
        .into_iter()
        .max_by_key(|it| it.blocks - it.blocks_run);
    Ok((overall, thinnest))
}

fn name_variant(failure: Failure, case: &Case, variant: &Variant) -> Failure {
    if case.variants().len() == 1 {
        return failure;
    }
    let line = &case.source().text()[variant.line.span.clone()];
    failure.with(|diagnostic| diagnostic.note(format!("under `{line}`")))
}
