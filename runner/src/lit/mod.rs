//! Tests in lit's form, with `RUN:` lines.
//!
//! A line is expanded by `substitute`, parsed by `shell` and run by `execute`. As with lit's internal
//! shell, no other shell is involved.

mod call;
mod execute;
mod shell;
mod stop;
mod substitute;
mod tools;

use std::path::Path;

pub(crate) use execute::Host;
pub(crate) use tools::run_as_tool_if_asked;

use self::execute::Session;
use self::stop::Stop;
use self::substitute::Substitutions;
use crate::conditions::lines::{self, Line, LitKeyword};
use crate::folder_config::FolderConfig;
use crate::oracle::{Failure, FaultKind};
use crate::os::files;
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::source::Source;

/// Runs the `RUN:` lines in the `comments` of `source`, the file at `path`, until one fails.
pub(crate) fn run(
    path: &Path,
    source: &Source,
    comments: &str,
    host: Host<'_>,
) -> Result<(), Failure> {
    /// More would only hide a test that never passes.
    const MAX_RETRIES: u32 = 100;

    let (lines, config) = (
        lines::read(source, comments)?,
        FolderConfig::find(path)?.with_params(host.params),
    );
    let retries = match lines
        .iter()
        .rfind(|line| line.keyword == LitKeyword::AllowRetries)
    {
        Some(line) => {
            let count = line.text.parse().ok().filter(|&count| count <= MAX_RETRIES);
            count.ok_or_else(|| {
                line.error(
                    source,
                    format!("ALLOW_RETRIES takes a number up to {MAX_RETRIES}"),
                )
            })?
        }
        None => 0,
    };
    let attempt = || run_once(path, source, &lines, &config, host);
    for _ in 0..retries {
        match attempt() {
            Err(failure) if failure.kind.is_verdict() => {}
            outcome => return outcome,
        }
    }
    attempt()
}

fn run_once(
    path: &Path,
    source: &Source,
    lines: &[Line],
    config: &FolderConfig,
    host: Host<'_>,
) -> Result<(), Failure> {
    let path = std::path::absolute(path).map_err(Diagnostic::error)?;
    let scratch = files::scratch_folder()?;
    let commands = parse_commands(
        source,
        lines,
        Substitutions::new(&path, scratch.path(), config).with_tool(host.tool_words()),
    )?;
    if commands.is_empty() {
        return Err(Diagnostic::error("the test has no RUN line").into());
    }
    let mut session = Session::new(files::folder_of(&path), config, host);
    for (line, command) in &commands {
        let (message, kind) = match session.run(command) {
            Ok(()) => continue,
            Err(Stop::Failed(message) | Stop::Refused(message)) => {
                (message, FaultKind::Expectation)
            }
            Err(Stop::Abandoned(message)) => (message, FaultKind::Unusable),
        };
        return Err(Failure::new(
            kind,
            line.error(source, message).block(session.transcript),
        ));
    }
    Ok(())
}

/// Every line is parsed before any runs, so that a slip in a late one is never hidden.
fn parse_commands<'a>(
    source: &Source,
    lines: &'a [Line],
    mut substitutions: Substitutions<'_>,
) -> Result<Vec<(&'a Line, shell::Sequence)>> {
    let mut commands = Vec::new();
    for line in lines {
        let outcome = match line.keyword {
            LitKeyword::Define => substitutions.define(&line.text, false),
            LitKeyword::Redefine => substitutions.define(&line.text, true),
            LitKeyword::Run => (substitutions.expand(&line.text))
                .and_then(|pieces| shell::parse(&pieces))
                .map(|command| commands.push((line, command))),
            _ => Ok(()),
        };
        outcome.map_err(|message| line.error(source, message))?;
    }
    Ok(commands)
}
