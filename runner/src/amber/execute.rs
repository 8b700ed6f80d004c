//! Carries out a script's commands. Only dispatches and draws differ between the back ends.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use spvcheck_engine::interp::device::command::{Draw, View};
use spvcheck_engine::interp::{self, Limits};

use super::expect;
use super::script::{Action, Command, Script};
use crate::oracle::limits;

/// The most failed expectations that are spelled out.
const MAX_FAILURES: usize = 10;
/// What a command in a `REPEAT` counts as besides its own invocations, and the bytes that count as one.
const INVOCATIONS_PER_COMMAND: u64 = 100;
const BYTES_PER_INVOCATION: usize = 16;

/// What runs shaders. Each command gives the invocations that it took, as far as they are known.
pub(super) trait Backend {
    /// Hears the line of each command before it is carried out.
    fn starting(&mut self, _line: usize) {}

    fn dispatch(
        &mut self,
        contents: &mut [Vec<u8>],
        pipeline: usize,
        workgroups: [u32; 3],
    ) -> Result<u64, Halt>;

    fn draw(&mut self, contents: &mut [Vec<u8>], pipeline: usize, draw: &Draw)
    -> Result<u64, Halt>;
}

/// Why a script was not run to its end.
#[derive(Serialize, Deserialize)]
pub(super) struct Halt {
    pub cause: Cause,
    pub message: String,
    pub help: Option<String>,
    pub line: Option<usize>,
}

/// What is at fault when a script cannot be run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Cause {
    /// The script, or a limit.
    Unusable,
    /// This machine lacks a program, or its device a feature.
    Lacking,
    /// The driver crashed, hung or gave an error.
    Driver,
}

impl Halt {
    pub fn new(cause: Cause, message: impl ToString) -> Self {
        Self {
            cause,
            message: message.to_string(),
            help: None,
            line: None,
        }
    }
}

impl From<interp::Error> for Halt {
    fn from(error: interp::Error) -> Self {
        Self {
            help: limits::advice(&error).map(str::to_owned),
            ..Self::new(Cause::Unusable, error)
        }
    }
}

/// What a run of a script found.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Findings {
    /// The line of each of the first few failed expectations, and what is wrong.
    pub failures: Vec<(usize, String)>,
    /// How many failed in all.
    pub failed: usize,
    /// The pipeline that was last cleared or drawn with, of those that have a colour target.
    pub last_drawn: Option<usize>,
    /// What each buffer holds in the end. A driver's process leaves that in files.
    #[serde(skip)]
    pub contents: Vec<Vec<u8>>,
}

impl Findings {
    pub fn picture_view(&self, script: &Script) -> Option<View> {
        let pipeline = script.pipelines.get(self.last_drawn?)?;
        pipeline.targets.values().next().copied()
    }
}

struct Run<'a> {
    script: &'a Script,
    backend: &'a mut dyn Backend,
    limits: Limits,
    contents: Vec<Vec<u8>>,
    clear_colours: HashMap<usize, [u8; 4]>,
    findings: Findings,
}

pub(super) fn run(
    script: &Script,
    backend: &mut dyn Backend,
    limits: Limits,
) -> Result<Findings, Halt> {
    let buffers = script.buffers.iter();
    let mut run = Run {
        script,
        backend,
        limits,
        contents: buffers.map(|buffer| buffer.bytes.clone()).collect(),
        clear_colours: HashMap::new(),
        findings: Findings::default(),
    };
    for command in &script.commands {
        run.carry_out(command)?;
    }
    run.findings.contents = run.contents;
    Ok(run.findings)
}

impl Run<'_> {
    /// Gives the invocations that the command counts as.
    fn carry_out(&mut self, command: &Command) -> Result<u64, Halt> {
        self.backend.starting(command.line);
        self.act(command).map_err(|halt| Halt {
            line: halt.line.or(Some(command.line)),
            ..halt
        })
    }

    fn act(&mut self, command: &Command) -> Result<u64, Halt> {
        let invocations = |bytes: usize| (bytes / BYTES_PER_INVOCATION) as u64;
        match command.action {
            Action::SetClearColour { pipeline, colour } => {
                self.clear_colours.insert(pipeline, colour);
                Ok(0)
            }
            Action::Clear { pipeline } => {
                self.note_drawn(pipeline);
                let colour = self.clear_colours.get(&pipeline).copied();
                let targets = self.script.pipelines[pipeline].targets.values();
                let clear = |&view| self.clear(view, colour.unwrap_or_default());
                Ok(invocations(targets.map(clear).sum()))
            }
            Action::Copy { from, to } => {
                if self.contents[from].len() != self.contents[to].len() {
                    return Err(Halt::new(Cause::Unusable, "the two buffers differ in size"));
                }
                self.contents[to] = self.contents[from].clone();
                Ok(invocations(self.contents[to].len()))
            }
            Action::Dispatch {
                pipeline,
                workgroups,
            } => (self.backend).dispatch(&mut self.contents, pipeline, workgroups),
            Action::Draw { pipeline, ref draw } => {
                self.note_drawn(pipeline);
                self.backend.draw(&mut self.contents, pipeline, draw)
            }
            Action::Expect {
                buffer,
                ref expectation,
            } => {
                let checked = expect::check(self.script, &self.contents, buffer, expectation);
                if let Err(fault) = checked {
                    self.findings.failed += 1;
                    if self.findings.failures.len() < MAX_FAILURES {
                        self.findings.failures.push((command.line, fault));
                    }
                }
                Ok(invocations(self.contents[buffer].len()))
            }
            Action::Repeat {
                count,
                ref commands,
            } => self.repeat(count, commands),
        }
    }

    /// All rounds together may take the invocations of one dispatch. Each round is taken as the
    /// measure of those to come, so that a count that is far too high is refused after the first.
    fn repeat(&mut self, count: u32, commands: &[Command]) -> Result<u64, Halt> {
        let mut spent = 0;
        for rounds_left in (0..u64::from(count)).rev() {
            let mut round = 1;
            for command in commands {
                round += INVOCATIONS_PER_COMMAND + self.carry_out(command)?;
            }
            spent += round;
            let foreseen = round.saturating_mul(rounds_left).saturating_add(spent);
            if rounds_left > 0 && foreseen > self.limits.invocations {
                return Err(interp::Error::InvocationLimit(self.limits.invocations).into());
            }
        }
        Ok(spent)
    }

    fn note_drawn(&mut self, pipeline: usize) {
        if !self.script.pipelines[pipeline].targets.is_empty() {
            self.findings.last_drawn = Some(pipeline);
        }
    }

    /// Gives the number of bytes. An image of integers takes the channels as they are.
    fn clear(&mut self, view: View, colour: [u8; 4]) -> usize {
        let format = view.image.format;
        let scale = if format.is_integer() { 1.0 } else { 255.0 };
        let mut texel = vec![0; format.size];
        format.write(&mut texel, colour.map(|channel| f64::from(channel) / scale));
        let level = &mut self.contents[view.buffer][view.image.bytes_of(view.level)];
        level.copy_from_slice(&texel.repeat(level.len() / format.size));
        level.len()
    }
}
