//! How tests ended.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::oracle::{Coverage, Execution, Failure};

/// One test that has ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TestResult {
    /// Its path below the folder that was searched, with `/` on every system.
    pub name: String,
    /// Its file.
    pub path: PathBuf,
    /// How it ended.
    pub outcome: TestOutcome,
    /// How much of its module ran, if that gave the same results before and after.
    pub coverage: Option<Coverage>,
    /// How long it took.
    pub time: Duration,
}

/// How a test ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum TestOutcome {
    /// All that it states holds. The value says whether behaviour was compared.
    Passed(Execution),
    /// It failed, as its `XFAIL` line says.
    FailedAsExpected,
    /// It is ruled out, or this machine lacks what it needs, for this reason.
    Skipped(String),
    /// It failed, or could not be run.
    Failed(Failure),
}

impl TestResult {
    /// The file and the line at which to show `failure`. That is in the test, if nowhere more exactly.
    pub(super) fn place_of<'a>(&'a self, failure: &'a Failure) -> (&'a Path, Option<usize>) {
        match failure
            .location()
            .map(|(file, line)| (Path::new(file), line))
        {
            Some((file, line)) if file.is_file() => (file, Some(line)),
            _ => (&self.path, None),
        }
    }

    /// Why it failed, if it did.
    pub fn failure(&self) -> Option<&Failure> {
        match &self.outcome {
            TestOutcome::Failed(failure) => Some(failure),
            _ => None,
        }
    }
}
