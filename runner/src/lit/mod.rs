//! Tests in lit's form: `RUN:` lines, and the conditions `REQUIRES:`, `UNSUPPORTED:` and `XFAIL:`.
//!
//! A line is read by `script`, expanded by `substitute`, parsed by `shell` and run by `execute`.
//! As with lit's internal shell, no other shell is involved.

mod call;
mod conditions;
mod config;
mod execute;
mod expression;
mod script;
mod shell;
mod substitute;
mod tools;

use std::path::Path;
use std::time::Duration;

use crate::report::diagnostic::Diagnostic;
use crate::report::source::Source;
pub(crate) use conditions::Conditions;
use config::Config;
use execute::{Session, Stop};
use script::{Keyword, Line};
use substitute::Substitutions;
pub(crate) use tools::run_as_tool_if_asked;

/// Why a test did not pass.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub(crate) struct LitError {
    line: Option<usize>,
    message: String,
    /// What the failed line ran, and what that printed.
    transcript: String,
    /// A command ran and failed. `XFAIL` excuses only that, and not a malformed line or a time-out.
    pub(crate) is_verdict: bool,
}

impl LitError {
    /// The error, shown against the test file.
    pub(crate) fn diagnostic(&self, source: &Source) -> Diagnostic {
        let error = Diagnostic::error(&self.message).block(&self.transcript);
        match self.line {
            Some(line) => error.at_line(source, line, ""),
            None => error,
        }
    }

    fn new(message: impl ToString) -> Self {
        Self {
            line: None,
            message: message.to_string(),
            transcript: String::new(),
            is_verdict: false,
        }
    }

    fn at(line: &Line, message: impl ToString) -> Self {
        Self {
            line: Some(line.number),
            ..Self::new(message)
        }
    }
}

/// Runs the `RUN:` lines in `text`, the comments of the file at `path`, until one fails.
pub(crate) fn run(path: &Path, text: &str, timeout: Duration) -> Result<(), LitError> {
    /// More would only hide a test that never passes.
    const MAX_RETRIES: u32 = 100;

    let (lines, config) = (script::read(text)?, &Config::find(path)?);
    let retries = match lines
        .iter()
        .rfind(|line| line.keyword == Keyword::AllowRetries)
    {
        Some(line) => {
            (line.text.parse().ok().filter(|&count| count <= MAX_RETRIES)).ok_or_else(|| {
                LitError::at(
                    line,
                    format!("ALLOW_RETRIES takes a number up to {MAX_RETRIES}"),
                )
            })?
        }
        None => 0,
    };
    for _ in 0..retries {
        match run_once(path, &lines, config, timeout) {
            Err(error) if error.is_verdict => {}
            outcome => return outcome,
        }
    }
    run_once(path, &lines, config, timeout)
}

fn run_once(
    path: &Path,
    lines: &[Line],
    config: &Config,
    timeout: Duration,
) -> Result<(), LitError> {
    let path = std::path::absolute(path).map_err(LitError::new)?;
    let scratch = crate::os::files::scratch_folder().map_err(LitError::new)?;
    let commands = parse_commands(lines, Substitutions::new(&path, scratch.path(), config))?;
    if commands.is_empty() {
        return Err(LitError::new("the test has no RUN line"));
    }
    let mut session = Session::new(crate::os::files::folder_of(&path), config, timeout);
    for (line, command) in &commands {
        let (message, is_verdict) = match session.run(command) {
            Ok(()) => continue,
            Err(Stop::Failed(message) | Stop::Refused(message)) => (message, true),
            Err(Stop::Abandoned(message)) => (message, false),
        };
        return Err(LitError {
            transcript: session.transcript,
            is_verdict,
            ..LitError::at(line, message)
        });
    }
    Ok(())
}

/// Every line is parsed before any runs, so that a slip in a late one is never hidden.
fn parse_commands<'a>(
    lines: &'a [Line],
    mut substitutions: Substitutions<'_>,
) -> Result<Vec<(&'a Line, shell::Sequence)>, LitError> {
    let mut commands = Vec::new();
    for line in lines {
        let outcome = match line.keyword {
            Keyword::Define => substitutions.define(&line.text, false),
            Keyword::Redefine => substitutions.define(&line.text, true),
            Keyword::Run => (substitutions.expand(&line.text))
                .and_then(|pieces| shell::parse(&pieces))
                .map(|command| commands.push((line, command))),
            _ => Ok(()),
        };
        outcome.map_err(|message| LitError::at(line, message))?;
    }
    Ok(commands)
}
