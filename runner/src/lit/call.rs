//! One command of a `RUN:` line: its program, its environment, and how it is expected to end.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process;

use super::stop::Stop;
use super::tools;
use crate::os::process::Exit;

/// Changes to the environment that we were given; `None` removes a variable.
pub(super) type Environment = BTreeMap<OsString, Option<OsString>>;

/// The name and value in a word such as `NAME=value`.
pub(super) fn assignment(word: &OsStr) -> Option<(OsString, Option<OsString>)> {
    let (name, value) = word
        .to_str()?
        .split_once('=')
        .filter(|(name, _)| !name.is_empty())?;
    Some((name.into(), Some(value.into())))
}

/// A command, with the `env` and `not` before it taken off.
pub(super) struct Call<'a> {
    pub(super) program: &'a OsStr,
    arguments: &'a [OsString],
    environment: Environment,
    clears_environment: bool,
    negated: bool,
    must_crash: bool,
}

impl<'a> Call<'a> {
    pub(super) fn parse(
        mut words: &'a [OsString],
        mut environment: Environment,
    ) -> Result<Self, Stop> {
        let (mut negated, mut must_crash, mut clears_environment, mut after_env) =
            (false, false, false, false);
        let (mut program, mut last) = (None, None);
        while let (None, Some(word)) = (program, words.first()) {
            (last, words) = (Some(word), &words[1..]);
            match (word.to_str(), assignment(word)) {
                (Some("env"), _) => after_env = true,
                (Some("not"), _) if words.first().is_some_and(|flag| flag == "--crash") => {
                    (must_crash, words) = (true, &words[1..]);
                }
                (Some("not" | "!"), _) => negated = !negated,
                (Some("-i"), _) if after_env => {
                    (clears_environment, environment) = (true, Environment::new())
                }
                (Some("-u"), _) if after_env => {
                    environment.extend(words.split_off_first().map(|name| (name.clone(), None)))
                }
                (_, Some(assignment)) if after_env => environment.extend([assignment]),
                (Some(name @ ("cd" | "pushd" | "popd" | "export")), _) => {
                    return Err(Stop::Refused(format!(
                        "`{name}` has the wrong arguments, or does not stand alone"
                    )));
                }
                _ => program = Some(word.as_os_str()),
            }
        }
        // Without a command, `env` prints the environment.
        let is_bare_env = after_env && last.is_some_and(|word| word != "not" && word != "!");
        let program = program.or(is_bare_env.then_some("env".as_ref()));
        Ok(Self {
            program: program
                .ok_or_else(|| Stop::Refused("`not` needs a command after it".to_owned()))?,
            arguments: words,
            environment,
            clears_environment,
            negated,
            must_crash,
        })
    }

    /// `host` is the program that holds our own tools.
    pub(super) fn process(&self, folder: &Path, host: &Path) -> process::Command {
        let mut process = match tools::command(host, self.program, self.arguments) {
            Some(ours) => ours,
            None if Path::new(self.program).components().nth(1).is_some() => {
                process::Command::new(folder.join(self.program))
            }
            None => process::Command::new(self.program),
        };
        process.args(self.arguments).current_dir(folder);
        if self.clears_environment {
            process.env_clear();
        }
        for (name, value) in &self.environment {
            match value {
                Some(value) => process.env(name, value),
                None => process.env_remove(name),
            };
        }
        process
    }

    /// What to say after how the program ended, unless that is how it should.
    pub(super) fn unmet_expectation(&self, exit: Exit) -> Option<&'static str> {
        match (exit.code(), self.must_crash, self.negated) {
            (None, true, false) | (Some(_), true, true) => None,
            (Some(_), true, false) => Some(", and should have crashed"),
            // A crash is not the failure that `not` expects.
            (None, ..) => Some(""),
            (Some(0), false, true) => Some(", and should have failed"),
            (Some(code), false, negated) => (code != 0 && !negated).then_some(""),
        }
    }
}
