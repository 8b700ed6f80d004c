//! `REQUIRES:`, `UNSUPPORTED:` and `XFAIL:`, which any test may have.

use std::path::Path;

use super::script::{self, Keyword};
use super::{Config, LitError, expression};

/// What a test's conditions come to.
#[derive(Debug, Default)]
pub(crate) struct Conditions {
    /// Why the test does not run here.
    pub(crate) unsupported: Option<String>,
    /// The line that expects it to fail.
    pub(crate) xfail: Option<usize>,
}

impl Conditions {
    /// Evaluates the conditions in `text`, the comments of the file at `path`.
    pub(crate) fn evaluate(path: &Path, text: &str) -> Result<Self, LitError> {
        let mut lines = script::read(text)?;
        lines.retain(|line| {
            matches!(
                line.keyword,
                Keyword::Requires | Keyword::Unsupported | Keyword::Xfail
            )
        });
        let mut conditions = Self::default();
        if lines.is_empty() {
            return Ok(conditions);
        }
        let config = Config::find(path)?;
        for line in &lines {
            for condition in line
                .text
                .split(',')
                .map(str::trim)
                .filter(|condition| !condition.is_empty())
            {
                let holds = (line.keyword == Keyword::Xfail && condition == "*")
                    || expression::evaluate(condition, &config.features)
                        .map_err(|message| LitError::at(line, message))?;
                match (line.keyword, holds) {
                    (Keyword::Requires, false) => {
                        conditions.unsupported = Some(format!("requires {condition}"))
                    }
                    (Keyword::Unsupported, true) => {
                        conditions.unsupported = Some(format!("unsupported with {condition}"))
                    }
                    (Keyword::Xfail, true) => conditions.xfail = Some(line.number),
                    _ => {}
                }
            }
        }
        Ok(conditions)
    }
}
