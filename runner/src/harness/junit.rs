//! The JUnit XML report that CI systems read.

use std::path::Path;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::{Record, Verdict};
use crate::oracle::behaviour::Execution;
use crate::os::files;
use crate::report::diagnostic::{Diagnostic, Result, clip};

const SUITE: &str = "spvcheck";

pub(super) fn write(path: &Path, records: &[Record]) -> Result<()> {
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

fn test_case(record: &Record) -> TestCase {
    let mut case = TestCase::new(record.name.as_str(), status(&record.verdict));
    case.set_classname(SUITE).set_time(record.time);
    if let Verdict::Passed(Execution::Inconclusive(reason)) = &record.verdict {
        case.set_system_out(format!("execution was inconclusive: {reason}"));
    }
    case
}

fn status(verdict: &Verdict) -> TestCaseStatus {
    match verdict {
        Verdict::Passed(_) | Verdict::FailedAsExpected => TestCaseStatus::success(),
        Verdict::Skipped(reason) => {
            let mut status = TestCaseStatus::skipped();
            status.set_message(reason.as_str());
            status
        }
        Verdict::Failed { diagnostic, .. } => {
            let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
            status
                .set_message(&*clip(diagnostic.message()))
                .set_description(diagnostic.to_string());
            status
        }
    }
}
