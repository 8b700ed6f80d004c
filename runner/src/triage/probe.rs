//! Deciding whether a job shows a fault: by the oracle, by what its file expects, or by a command of
//! the user's.

use std::time::Duration;

use spvcheck_engine::binary;

use super::job::{Job, Origin, Subject};
use crate::case::{Expectations, Keyword};
use crate::oracle::{Engine, Execution, Failure, FaultKind, Judgement, Oracle, Transform};
use crate::os::files;
use crate::os::process::{self, Finished};
use crate::report::diagnostic::{Diagnostic, Result, first_lines};
use crate::report::diff::ONE_SCREEN;
use crate::report::terminal;

/// What one look at a job found.
enum Finding {
    Faulty(Failure),
    /// There is no fault to be seen, although there may be one: behaviour was not compared.
    Unsure(String),
    Sound,
}

/// The definition of a fault, and the engine that may have one.
#[derive(Clone)]
pub(crate) struct Probe {
    pub(crate) engine: Engine,
    /// `--test`, which replaces the built-in faults.
    pub(super) command: Option<String>,
    timeout: Duration,
    /// Whether a failed check is a fault.
    pub(super) checks: bool,
    /// Of a wrong result and a failed `EXPECT`, the one to look for.
    focus: Option<FaultKind>,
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
    pub(super) fn focused_on(&self, kind: FaultKind) -> Probe {
        Probe {
            focus: Some(kind),
            ..self.clone()
        }
    }

    /// The first job that shows a fault, or else why some job could not be judged.
    ///
    /// The shaders of a script are transformed one after the other, so the last job sees them all.
    /// If only the probed copy of a module shows the fault, the job has that copy in its place.
    pub(crate) fn first_faulty(
        &self,
        subject: &Subject,
    ) -> Result<Result<(Job, Failure), Option<String>>, Failure> {
        let (mut doubt, mut earlier) = (None, Vec::new());
        for job in &subject.jobs {
            let mut job = job.clone();
            if let Origin::Script { modules, .. } = &mut job.origin {
                modules[..earlier.len()].clone_from_slice(&earlier);
            }
            let oracle = self.oracle(&job, None)?;
            let judgement = match job.origin {
                Origin::Script { .. } => oracle.judge_as_written(&job.input),
                _ => oracle.judge(&job.input),
            };
            match self.finding(&job, &judgement)? {
                Finding::Faulty(symptom) => {
                    if let Some((probing, copy)) = judgement.faulty_copy() {
                        job = job.probed(probing, copy);
                    }
                    return self.simplest(job, symptom).map(Ok);
                }
                Finding::Unsure(reason) => doubt = Some(reason),
                Finding::Sound => {}
            }
            earlier.extend(judgement.output.map(|output| output.words().to_vec()));
        }
        Ok(Err(doubt))
    }

    /// The fault that shows after the job's passes, with `fuel` if given.
    pub(crate) fn examine(&self, job: &Job, fuel: Option<u64>) -> Result<Option<Failure>, Failure> {
        let judgement = self.oracle(job, fuel)?.judge_as_written(&job.input);
        Ok(match self.finding(job, &judgement)? {
            Finding::Faulty(symptom) => Some(symptom),
            Finding::Unsure(_) | Finding::Sound => None,
        })
    }

    /// `job` and its `symptom`, but without `BEHAVIOUR: defined` if a fault shows even so. That of a
    /// hazard which the passes leave shows before any of them too, and would hide the other.
    fn simplest(&self, job: Job, symptom: Failure) -> Result<(Job, Failure), Failure> {
        if !job.must_be_defined() {
            return Ok((job, symptom));
        }
        let plain = job.allowing_hazards();
        Ok(self
            .examine(&plain, None)?
            .map_or((job, symptom), |found| (plain, found)))
    }

    /// The fault that the job's module has before any pass.
    pub(super) fn examine_input(&self, job: &Job) -> Result<Option<Failure>> {
        self.unmet_expectation(job, job.input.words())
    }

    pub(super) fn transform(&self, job: &Job, fuel: Option<u64>) -> Result<Transform> {
        let mut flags = job.flags.clone();
        flags.fuel = fuel.or(flags.fuel);
        flags.skip_validation |= self.command.is_some() && self.engine.tool.is_none();
        Ok(self.engine.or_validator(job.validator()).transform(flags)?)
    }

    pub(crate) fn oracle(&self, job: &Job, fuel: Option<u64>) -> Result<Oracle> {
        let compares = self.command.is_none() && self.focus != Some(FaultKind::Expectation);
        Ok(Oracle {
            transform: self.transform(job, fuel)?,
            comparison: job.comparison.clone().filter(|_| compares),
        })
    }

    fn finding(&self, job: &Job, judgement: &Judgement) -> Result<Finding, Failure> {
        stop_if_interrupted()?;
        let faulty = |failure: Failure| {
            if failure.kind.is_verdict() {
                Ok(Finding::Faulty(failure))
            } else {
                Err(failure)
            }
        };
        if let (true, Origin::Test(case, variant)) = (self.checks, &job.origin)
            && let Err(failure) =
                Expectations::of(case, variant)?.check(&job.input, &judgement.output)
        {
            return faulty(failure);
        }
        let output = match &judgement.output {
            Ok(output) => output,
            Err(fault) if fault.kind() == FaultKind::Refused && job.says(Keyword::Error) => {
                return Ok(Finding::Sound);
            }
            Err(fault) => return faulty(fault.failure()),
        };
        if let Some(failure) = self.unmet_expectation(job, output.words())? {
            return faulty(failure);
        }
        match judgement.execution(job.headline()) {
            Ok(Execution::Inconclusive(reason)) => Ok(Finding::Unsure(reason)),
            Ok(_) => Ok(Finding::Sound),
            Err(failure) => faulty(failure),
        }
    }

    /// What the user's command, or else the job's script, has against `module`.
    fn unmet_expectation(&self, job: &Job, module: &[u32]) -> Result<Option<Failure>> {
        match &job.origin {
            Origin::Script {
                script,
                index,
                modules,
            } if self.command.is_none() && self.focus != Some(FaultKind::Behaviour) => {
                let mut modules = modules.clone();
                modules[*index] = module.to_vec();
                let failure = script.run(&modules).err();
                stop_if_interrupted()?;
                match failure {
                    Some(failure) if failure.kind == FaultKind::Unavailable => Err(failure.into()),
                    // A script that cannot finish has failed too.
                    failure => Ok(failure.map(|failure| Failure::unmet(failure.diagnostic))),
                }
            }
            _ => self.run_command(module),
        }
    }

    /// Runs `--test` on `module`. It is a symptom if the command fails.
    pub(super) fn run_command(&self, module: &[u32]) -> Result<Option<Failure>> {
        let Some(template) = &self.command else {
            return Ok(None);
        };
        let (_folder, path) = files::scratch_file("module.spv", &binary::words_to_bytes(module))?;
        let word = terminal::command_line([&path]);
        let line = if template.contains("{}") {
            template.replace("{}", &word)
        } else {
            format!("{template} {word}")
        };
        command_failure(
            template,
            process::run(&mut process::shell(&line), self.timeout)?,
        )
    }
}

/// What it means that the user's command `line` has ended so.
pub(super) fn command_failure(line: &str, done: Finished) -> Result<Option<Failure>> {
    /// As for `git bisect run`, this says that the command cannot tell.
    const UNTESTABLE: i32 = 125;
    /// What a shell returns for a program that it cannot start.
    const CANNOT_RUN: [i32; 2] = [126, 127];

    stop_if_interrupted()?;
    let failure = Diagnostic::error(format!("`{line}` {}", done.exit))
        .block(first_lines(&done.said(), ONE_SCREEN));
    match done.exit.code() {
        Some(0) => Ok(None),
        Some(UNTESTABLE) => Ok(Some(Failure::new(
            FaultKind::Unavailable,
            failure.note("that status means that it cannot tell"),
        ))),
        Some(code) if CANNOT_RUN.contains(&code) => Err(failure),
        _ => Ok(Some(Failure::unmet(failure))),
    }
}

/// After Ctrl-C, how a child ended says nothing about the module.
pub(crate) fn stop_if_interrupted() -> Result<()> {
    if process::interrupted() {
        Err(Diagnostic::error("interrupted"))
    } else {
        Ok(())
    }
}
