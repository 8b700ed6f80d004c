//! What libtest's own summary cannot say: how many of the tests that passed were executed.

use super::{Record, Verdict};
use crate::oracle::behaviour::Execution;

/// One line and an empty one, or nothing if no test passed.
pub(super) fn of(records: &[Record]) -> String {
    let count = |is_counted: fn(&Verdict) -> bool| {
        records
            .iter()
            .filter(|record| is_counted(&record.verdict))
            .count()
    };
    let counts = [
        (
            count(|verdict| matches!(verdict, Verdict::Passed(Execution::Same))),
            "the same before and after",
        ),
        (
            count(|verdict| matches!(verdict, Verdict::Passed(Execution::Scripted))),
            "as their scripts expect",
        ),
        (
            count(|verdict| matches!(verdict, Verdict::Passed(Execution::Untouched))),
            "left unchanged",
        ),
        (
            count(|verdict| matches!(verdict, Verdict::Passed(Execution::Waived))),
            "not compared",
        ),
        (
            count(|verdict| matches!(verdict, Verdict::FailedAsExpected)),
            "marked XFAIL",
        ),
        (
            count(|verdict| matches!(verdict, Verdict::Passed(Execution::Inconclusive(_)))),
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
