//! `REQUIRES:`, `UNSUPPORTED:` and `XFAIL:`, which any kind of test may have.

pub(crate) mod expression;
pub(crate) mod lines;

use std::path::Path;

use self::lines::LitKeyword;
use crate::folder_config::{FolderConfig, Params};
use crate::report::diagnostic::Result;
use crate::report::source::Source;

/// What a test's conditions come to.
#[derive(Debug, Default)]
pub(crate) struct Conditions {
    /// Why the test does not run here.
    pub(crate) unsupported: Option<String>,
    /// The line that expects it to fail.
    pub(crate) xfail: Option<usize>,
}

impl Conditions {
    /// Evaluates the conditions in `comments`, which are those of `source`, the file at `path`.
    pub(crate) fn evaluate(
        path: &Path,
        source: &Source,
        comments: &str,
        params: &Params,
    ) -> Result<Self> {
        let mut lines = lines::read(source, comments)?;
        lines.retain(|line| {
            matches!(
                line.keyword,
                LitKeyword::Requires | LitKeyword::Unsupported | LitKeyword::Xfail
            )
        });
        let mut conditions = Self::default();
        if lines.is_empty() {
            return Ok(conditions);
        }
        let config = FolderConfig::find(path)?.with_params(params);
        for line in &lines {
            for condition in line
                .text
                .split(',')
                .map(str::trim)
                .filter(|condition| !condition.is_empty())
            {
                let holds = (line.keyword == LitKeyword::Xfail && condition == "*")
                    || expression::evaluate(condition, &config.features)
                        .map_err(|message| line.error(source, message))?;
                match (line.keyword, holds) {
                    (LitKeyword::Requires, false) => {
                        conditions.unsupported = Some(format!("requires {condition}"))
                    }
                    (LitKeyword::Unsupported, true) => {
                        conditions.unsupported = Some(format!("unsupported with {condition}"))
                    }
                    (LitKeyword::Xfail, true) => conditions.xfail = Some(line.number),
                    _ => {}
                }
            }
        }
        Ok(conditions)
    }
}
