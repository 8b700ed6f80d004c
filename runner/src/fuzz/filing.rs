//! From a job that shows a fault to a small test that is ready to file.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::causes::Sighting;
use super::report::{Finding, FindingKind};
use super::trial::Trial;
use crate::oracle::{Engine, Mark};
use crate::os::{files, process};
use crate::report::diagnostic::{Diagnostic, Result, clip};
use crate::report::terminal;
use crate::triage::reduce::{Reducer, output};

/// How many lines of a difference, or of what a program said, go into the comment.
const LINES_QUOTED: usize = 12;

/// A reduced test, not yet saved.
pub(super) struct Draft {
    pub(super) sighting: Sighting,
    /// Its directives and its module.
    text: String,
}

impl Draft {
    /// Reduces until `deadline` or Ctrl-C. It is `None` if the test does not show the fault.
    pub(super) fn reduce(
        trial: &Trial,
        found: Sighting,
        deadline: Option<Instant>,
    ) -> Result<Option<Self>> {
        let (probe, names) = (
            trial.hasty_probe(),
            found.job.names(found.job.input.words()),
        );
        let mut reducer = Reducer::of(
            probe.clone(),
            found.job.clone(),
            Some(found.symptom.clone()),
        )?;
        // Each further run of the pass would leave another thread behind.
        if found.symptom.mark == Some(Mark::Stuck) {
            let text = output::unchecked_assembly(&reducer, &names)?;
            return Ok(Some(Self {
                sighting: found,
                text,
            }));
        }
        reducer.deadline = deadline;
        let confirmed = reducer.run(|_| Ok(())).and_then(|()| {
            let (text, job) = output::assembly(&reducer, &names)?;
            let Some(symptom) = trial.patient_probe().examine(&job, None)? else {
                return Ok(None);
            };
            let sighting = trial.locate(&probe, &job, symptom)?;
            Ok(sighting.map(|sighting| Self { sighting, text }))
        });
        if process::interrupted() {
            let text = output::unchecked_assembly(&reducer, &names)?;
            return Ok(Some(Self {
                sighting: found,
                text,
            }));
        }
        confirmed
    }

    /// Writes the test into `folder`, under a name that no file has.
    pub(super) fn save(&self, folder: &Path, engine: &Engine) -> Result<Finding> {
        let Sighting { cause, symptom, .. } = &self.sighting;
        let stem = format!("{}-{}", cause.rewrite.unwrap_or(&cause.pass), cause.kind);
        let test = claim(folder, &stem.replace(|c: char| !c.is_alphanumeric(), "-"))?;
        files::write(&test, (self.comment(&test, engine) + &self.text).as_bytes())?;
        Ok(Finding {
            pass: cause.pass.clone(),
            rewrite: cause.rewrite.map(str::to_owned),
            kind: cause.kind,
            test,
            message: symptom.message().to_owned(),
        })
    }

    fn comment(&self, test: &Path, engine: &Engine) -> String {
        let Sighting {
            cause,
            symptom,
            job,
            ..
        } = &self.sighting;
        let culprit = match cause.rewrite {
            Some(rewrite) => format!("--{} (rewrite {rewrite})", cause.pass),
            None => format!("--{}", cause.pass),
        };
        let fault = match cause.kind {
            FindingKind::Crash => "crashes",
            FindingKind::Hang => "does not end",
            FindingKind::Invalid => "makes an invalid module",
            FindingKind::Behaviour => "changes what the module computes",
        };
        let mut lines = vec![format!("Found by `spvcheck fuzz`: {culprit} {fault}.")];
        let headline = symptom
            .message()
            .replace(&format!("{}: ", job.input.name()), "");
        let headline = headline
            .lines()
            .filter(|_| cause.kind != FindingKind::Behaviour);
        let is_listing = matches!(symptom.mark, Some(Mark::Rule(_)));
        let details = symptom.diagnostic.block_lines().filter(|_| !is_listing);
        let quoted = headline.chain(details).filter(|it| !it.trim().is_empty());
        lines.extend(
            quoted
                .take(LINES_QUOTED)
                .map(|line| format!("| {}", clip(line))),
        );
        let name = test
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        let command = ["test".to_owned(), name].into_iter().chain(engine.flags());
        let command = terminal::command(&terminal::posix_line(command));
        lines.push(format!("{command} fails while the fault is there."));
        lines.iter().map(|line| as_comment(line)).collect()
    }
}

/// One line of comment that holds no directive, whatever `text` says.
fn as_comment(text: &str) -> String {
    let mut line = "; ".to_owned();
    for character in text.chars() {
        let mut word = line
            .chars()
            .rev()
            .take_while(|it| it.is_alphanumeric() || "-_(){}".contains(*it));
        if character == ':' && word.clone().any(char::is_uppercase) && !word.any(char::is_lowercase)
        {
            line.push_str(" -");
        } else {
            line.push(if character.is_control() {
                ' '
            } else {
                character
            });
        }
    }
    line + "\n"
}

/// Makes a new, empty file in `folder`, so that two campaigns can share one.
fn claim(folder: &Path, stem: &str) -> Result<PathBuf> {
    fs::create_dir_all(folder).map_err(|error| Diagnostic::io("create", folder, &error))?;
    let (mut path, mut count) = (folder.join(format!("{stem}.spvasm")), 1);
    loop {
        match File::create_new(&path) {
            Ok(_) => return Ok(path),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => count += 1,
            Err(error) => return Err(Diagnostic::io("write", &path, &error)),
        }
        path = folder.join(format!("{stem}-{count}.spvasm"));
    }
}
