//! Annotations on GitHub Actions, which shows each failure at its file and line.

use std::env;
use std::path::Path;

use super::results::TestResult;

pub(super) struct Annotator {
    /// It ends the stretch of the log in which GitHub takes no line for a command.
    token: String,
}

impl Annotator {
    /// `None` anywhere but on GitHub Actions.
    pub(super) fn if_wanted() -> Option<Self> {
        (env::var_os("GITHUB_ACTIONS")? == "true").then(|| Self {
            token: format!("spvcheck-{:032x}", fastrand::u128(..)),
        })
    }

    /// The line to print before any of the tests' own text, which could hold such commands.
    pub(super) fn opening(&self) -> String {
        format!("::stop-commands::{}\n", self.token)
    }

    /// The lines to print after it.
    pub(super) fn closing(&self, records: &[TestResult]) -> String {
        let annotations = records.iter().filter_map(annotation);
        format!("::{}::\n{}", self.token, annotations.collect::<String>())
    }
}

fn annotation(record: &TestResult) -> Option<String> {
    let failure = record.failure()?;
    let (file, line) = record.place_of(failure);
    Some(format!(
        "::error file={}{},title={}::{}\n",
        property(&in_workspace(file)),
        line.map(|line| format!(",line={line}")).unwrap_or_default(),
        property(&record.name),
        message(&failure.to_string()),
    ))
}

/// Cargo runs a test in its package, and GitHub wants paths from the root of the repository.
fn in_workspace(file: &Path) -> String {
    let below_root = || {
        let root = Path::new(&env::var_os("GITHUB_WORKSPACE")?)
            .canonicalize()
            .ok()?;
        Some(
            file.canonicalize()
                .ok()?
                .strip_prefix(root)
                .ok()?
                .to_owned(),
        )
    };
    let path = below_root().unwrap_or_else(|| file.to_owned());
    path.to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}

fn message(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

fn property(text: &str) -> String {
    message(text).replace(':', "%3A").replace(',', "%2C")
}
