//! What libtest's own summary cannot say: how many of the tests that passed were executed.

use super::results::{TestOutcome, TestResult};
use crate::oracle::Execution;

/// One line and an empty one, or nothing if no test passed.
pub(super) fn of(records: &[TestResult]) -> String {
    let count = |is_counted: fn(&TestOutcome) -> bool| {
        records
            .iter()
            .filter(|record| is_counted(&record.outcome))
            .count()
    };
    let counts = [
        (
            count(|outcome| matches!(outcome, TestOutcome::Passed(Execution::Same))),
            "the same before and after",
        ),
        (
            count(|outcome| matches!(outcome, TestOutcome::Passed(Execution::Scripted))),
            "as their scripts expect",
        ),
        (
            count(|outcome| matches!(outcome, TestOutcome::Passed(Execution::Untouched))),
            "left unchanged",
        ),
        (
            count(|outcome| matches!(outcome, TestOutcome::Passed(Execution::Waived))),
            "not compared",
        ),
        (
            count(|outcome| matches!(outcome, TestOutcome::FailedAsExpected)),
            "marked XFAIL",
        ),
        (
            count(|outcome| matches!(outcome, TestOutcome::Passed(Execution::Inconclusive(_)))),
            "inconclusive (--require-execution says why)",
        ),
    ];
    let parts: Vec<_> = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!("{count} {what}"))
        .collect();
    if parts.is_empty() {
        String::new()
    } else {
        format!("execution: {}\n\n", parts.join("; "))
    }
}
