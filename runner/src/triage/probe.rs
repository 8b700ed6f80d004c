//! Deciding whether a job shows a fault.

use std::fs;
use std::process::Command;
use std::time::Duration;

use spvcheck_engine::binary;
use spvcheck_engine::interp::{self, Verdict};
use spvcheck_engine::ir::Module;

use super::job::{Job, Origin, Subject};
use crate::amber::Amber;
use crate::case::{Expectations, Keyword};
use crate::oracle::behaviour;
use crate::oracle::{Engine, Fault, FaultKind, Output};
use crate::os::{files, process};
use crate::report::diagnostic::{Diagnostic, Result, first_lines};
use crate::report::diff::ONE_SCREEN;
use crate::report::terminal;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Crash,
    Refusal,
    InvalidOutput,
    Behaviour,
    Expect,
    Check,
    /// The user's own command failed.
    Command,
}

/// A fault that showed.
#[derive(Clone, Debug)]
pub(crate) struct Symptom {
    pub(crate) kind: Kind,
    pub(crate) diagnostic: Diagnostic,
}

impl Symptom {
    fn new(kind: Kind, diagnostic: Diagnostic) -> Symptom {
        Symptom { kind, diagnostic }
    }
}

/// What one look at a job found.
pub(crate) enum Finding {
    Faulty(Symptom),
    /// There is no fault to be seen, although there may be one: behaviour was not compared.
    Unsure(String),
    Sound,
}

impl Finding {
    pub(crate) fn symptom(self) -> Option<Symptom> {
        match self {
            Finding::Faulty(symptom) => Some(symptom),
            Finding::Unsure(_) | Finding::Sound => None,
        }
    }
}

/// The definition of a fault, and the engine that may have one.
#[derive(Clone)]
pub(crate) struct Probe {
    pub(super) engine: Engine,
    /// `--test`, which replaces the built-in faults.
    pub(super) command: Option<String>,
    timeout: Duration,
    /// Whether a failed check is a fault.
    pub(super) checks: bool,
    /// Of a wrong result and a failed `EXPECT`, the one to look for.
    focus: Option<Kind>,
}

impl Probe {
    pub(crate) fn new(engine: Engine, command: Option<String>, timeout: Duration) -> Probe {
        Probe {
            engine,
            command,
            timeout,
            checks: false,
            focus: None,
        }
    }

    /// A probe that keeps to the fault of this kind.
    pub(super) fn focused_on(&self, kind: Kind) -> Probe {
        Probe {
            focus: Some(kind),
            ..self.clone()
        }
    }

    /// The first job that shows a fault, or else why some job could not be judged.
    ///
    /// The shaders of a script are transformed one after the other, so the last job sees them all.
    pub(crate) fn first_faulty(
        &self,
        subject: &Subject,
    ) -> Result<Result<(Job, Symptom), Option<String>>> {
        let (mut doubt, mut earlier) = (None, Vec::new());
        for job in &subject.jobs {
            let mut job = job.clone();
            if let Origin::Script { modules, .. } = &mut job.origin {
                modules[..earlier.len()].clone_from_slice(&earlier);
            }
            let result = self.transform(&job, None)?;
            match self.judge(&job, &result)? {
                Finding::Faulty(symptom) => return Ok(Ok((job, symptom))),
                Finding::Unsure(reason) => doubt = Some(reason),
                Finding::Sound => {}
            }
            earlier.extend(result.map(|output| output.words));
        }
        Ok(Err(doubt))
    }

    /// Runs the job's passes, with `fuel` if given, and looks at the result.
    pub(super) fn examine(&self, job: &Job, fuel: Option<u64>) -> Result<Finding> {
        self.judge(job, &self.transform(job, fuel)?)
    }

    /// The fault that the job's module has before any pass.
    pub(super) fn examine_input(&self, job: &Job) -> Result<Option<Symptom>> {
        Ok(self.judge_output(job, job.input.words())?.symptom())
    }

    pub(super) fn transform(&self, job: &Job, fuel: Option<u64>) -> Result<Result<Output, Fault>> {
        let mut flags = job.flags.clone();
        flags.fuel = fuel.or(flags.fuel);
        flags.skip_validation |=
            self.command.is_some() && matches!(self.engine, Engine::Builtin(_));
        Ok(self.engine.transform(flags)?.apply(&job.input))
    }

    fn judge(&self, job: &Job, result: &Result<Output, Fault>) -> Result<Finding> {
        stop_if_interrupted()?;
        if let (true, Origin::Test(case, variant)) = (self.checks, &job.origin)
            && let Err(unmet) = Expectations::of(case, variant)?.judge(&job.input, result)
        {
            let symptom = Symptom::new(Kind::Check, unmet.diagnostic);
            return if unmet.is_verdict {
                Ok(Finding::Faulty(symptom))
            } else {
                Err(symptom.diagnostic)
            };
        }
        let fault = match result {
            Ok(output) => return self.judge_output(job, &output.words),
            Err(fault) => fault,
        };
        let kind = match fault.kind {
            FaultKind::Unusable | FaultKind::InvalidInput => return Err(fault.diagnostic.clone()),
            FaultKind::Refused(_) if job.says(Keyword::Error) => return Ok(Finding::Sound),
            FaultKind::Refused(_) => Kind::Refusal,
            FaultKind::Crashed => Kind::Crash,
            FaultKind::InvalidOutput => Kind::InvalidOutput,
        };
        Ok(Finding::Faulty(Symptom::new(
            kind,
            fault.diagnostic.clone(),
        )))
    }

    fn judge_output(&self, job: &Job, output: &[u32]) -> Result<Finding> {
        if self.command.is_some() {
            return Ok(self
                .run_command(output)?
                .map_or(Finding::Sound, Finding::Faulty));
        }
        if let Origin::Script {
            script,
            index,
            modules,
        } = &job.origin
            && self.focus != Some(Kind::Behaviour)
            && let Some(failure) = failed_expectation(script, modules, *index, output)
        {
            return Ok(Finding::Faulty(Symptom::new(Kind::Expect, failure)));
        }
        if self.focus == Some(Kind::Expect)
            || job.says(Keyword::Behaviour)
            || job.input.words() == output
        {
            return Ok(Finding::Sound);
        }
        Ok(compare(job, output))
    }

    /// Runs `--test` on `module`. It is a symptom if the command fails.
    pub(super) fn run_command(&self, module: &[u32]) -> Result<Option<Symptom>> {
        /// What a shell returns for a program that it cannot start.
        const CANNOT_RUN: [i32; 2] = [126, 127];
        let Some(template) = &self.command else {
            return Ok(None);
        };
        let folder = files::scratch_folder()?;
        let path = folder.path().join("module.spv");
        fs::write(&path, binary::words_to_bytes(module))
            .map_err(|error| Diagnostic::io("write", &path, &error))?;
        let word = terminal::command_line([&path]);
        let line = if template.contains("{}") {
            template.replace("{}", &word)
        } else {
            format!("{template} {word}")
        };
        let done = process::run(&mut shell(&line), self.timeout)?;
        stop_if_interrupted()?;
        let said = String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned();
        let failure = Diagnostic::error(format!("`{template}` {}", done.exit))
            .block(first_lines(&said, ONE_SCREEN));
        match done.exit.code() {
            Some(0) => Ok(None),
            Some(code) if CANNOT_RUN.contains(&code) => Err(failure),
            _ => Ok(Some(Symptom::new(Kind::Command, failure))),
        }
    }
}

/// A command line of the user's, for the system's shell.
pub(super) fn shell(line: &str) -> Command {
    let (program, flag) = if cfg!(windows) {
        ("cmd", "/C")
    } else {
        ("sh", "-c")
    };
    let mut command = Command::new(program);
    command.args([flag, line]);
    command
}

/// After Ctrl-C, how a child ended says nothing about the module.
pub(super) fn stop_if_interrupted() -> Result<()> {
    if process::interrupted() {
        Err(Diagnostic::error("interrupted"))
    } else {
        Ok(())
    }
}

/// Runs the script with `words` for shader `index`. One that cannot finish has failed too.
fn failed_expectation(
    script: &Amber,
    modules: &[Vec<u32>],
    index: usize,
    words: &[u32],
) -> Option<Diagnostic> {
    let mut modules = modules.to_vec();
    modules[index] = words.to_vec();
    script
        .run(&modules, false)
        .map_or_else(Some, |outcome| outcome.failures.into_iter().next())
}

fn compare(job: &Job, output: &[u32]) -> Finding {
    let (Ok(before), Ok(after)) = (job.input.load(), Module::from_words(output)) else {
        return Finding::Unsure("a module cannot be loaded".to_owned());
    };
    match interp::compare(&before, &after, &job.comparison) {
        Verdict::Same { .. } => Finding::Sound,
        Verdict::Inconclusive(reason) => {
            Finding::Unsure(job.input.respell(&behaviour::explain(&reason), output))
        }
        Verdict::Different(difference) => {
            let shown = behaviour::show(&difference, &job.input, output);
            Finding::Faulty(Symptom::new(
                Kind::Behaviour,
                Diagnostic::error("the module computes something else").block(shown),
            ))
        }
    }
}
