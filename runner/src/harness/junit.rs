//! The JUnit XML report that CI systems read.

use std::path::Path;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::results::{TestOutcome, TestResult};
use crate::oracle::Execution;
use crate::os::files;
use crate::report::diagnostic::{Diagnostic, Result, clip};

const SUITE: &str = "spvcheck";

pub(super) fn write(path: &Path, records: &[TestResult]) -> Result<()> {
    let mut suite = TestSuite::new(SUITE);
    suite.add_test_cases(records.iter().map(test_case));
    suite.set_time(records.iter().map(|record| record.time).sum());
    let mut report = Report::new(SUITE);
    report.add_test_suite(suite);
    let xml = report
        .to_string()
        .map_err(|error| Diagnostic::error(error).context(path.display()))?;

    let folder = files::folder_of(path);
    std::fs::create_dir_all(folder).map_err(|error| Diagnostic::io("create", folder, &error))?;
    Ok(files::write(path, xml.as_bytes())?)
}

fn test_case(record: &TestResult) -> TestCase {
    let mut case = TestCase::new(record.name.as_str(), status(&record.outcome));
    case.set_classname(SUITE).set_time(record.time);
    if let TestOutcome::Passed(Execution::Inconclusive(reason)) = &record.outcome {
        case.set_system_out(format!("execution was inconclusive: {reason}"));
    }
    case
}

fn status(outcome: &TestOutcome) -> TestCaseStatus {
    match outcome {
        TestOutcome::Passed(_) | TestOutcome::FailedAsExpected => TestCaseStatus::success(),
        TestOutcome::Skipped(reason) => {
            let mut status = TestCaseStatus::skipped();
            status.set_message(reason.as_str());
            status
        }
        TestOutcome::Failed(failure) => {
            let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
            status
                .set_message(&*clip(failure.message()))
                .set_description(failure.to_string());
            status
        }
    }
}
