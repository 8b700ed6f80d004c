//! What libtest's own summary cannot say: how many of the tests that passed were executed.

use super::results::{TestOutcome, TestResult};
use crate::oracle::{Coverage, Execution};
use crate::os::files;

/// One line and an empty one, or nothing if no test passed.
pub(super) fn of(records: &[TestResult]) -> String {
    let count = |is_counted: fn(&TestOutcome) -> bool| {
        records
            .iter()
            .filter(|record| is_counted(&record.outcome))
            .count()
    };
    let is_thin = |record: &&TestResult| {
        matches!(record.outcome, TestOutcome::Passed(Execution::Same))
            && (record.coverage.as_ref()).is_some_and(|it| it.is_below(Coverage::THIN_PERCENT))
    };
    let same = match records.iter().filter(is_thin).count() {
        0 => "the same before and after".to_owned(),
        thin => format!(
            "the same before and after, {thin} of them thinly covered (--uncovered says where)"
        ),
    };
    let counts = [
        (
            count(|outcome| matches!(outcome, TestOutcome::Passed(Execution::Same))),
            &*same,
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

/// A line for each block that never ran.
pub(super) fn uncovered(records: &[TestResult]) -> String {
    let list = |record: &TestResult| {
        Some(
            record
                .coverage
                .as_ref()?
                .list_uncovered(&files::input_name(&record.path)),
        )
    };
    records.iter().filter_map(list).collect()
}

/// A line for each test, with the slowest last, and an empty one.
pub(super) fn times(records: &[TestResult]) -> String {
    let mut records: Vec<_> = records.iter().collect();
    records.sort_by_key(|record| record.time);
    let line =
        |record: &TestResult| format!("{:9.3}s {}\n", record.time.as_secs_f64(), record.name);
    records.into_iter().map(line).collect::<String>() + "\n"
}
