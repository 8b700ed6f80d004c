//! Why a transform gave no usable output, as data.

use std::time::Duration;

use spvcheck_engine::binary::BinaryError;
use spvcheck_engine::passes::{Applied, RunError};

use super::verification::Invalid;
use crate::input::Input;
use crate::os;
use crate::os::process::Exit;
use crate::os::program::Program;

/// What went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FaultKind {
    /// Nothing could be checked: the test is malformed, say, or a tool could not be started.
    Unusable,
    /// This machine lacks what a test needs: a compiler, or a feature of its device.
    Unavailable,
    /// The module was invalid before any pass.
    InvalidInput,
    /// A pass or a tool declined the module.
    Refused,
    /// A pass panicked, or a tool or a driver was killed or ran out of time.
    Crashed,
    /// A pass or a tool made an invalid module.
    InvalidOutput,
    /// The output computes something other than the input does.
    Behaviour,
    /// Something that the test states did not hold: a check, a golden, a `RUN` line or an `EXPECT`.
    Expectation,
}

impl FaultKind {
    /// Whether the passes are at fault, which `XFAIL` excuses. If not, they could not be judged.
    pub(crate) fn is_verdict(self) -> bool {
        !matches!(
            self,
            Self::Unusable | Self::Unavailable | Self::InvalidInput
        )
    }
}

/// Why the passes made nothing usable of an input.
#[derive(Debug)]
pub(crate) struct Fault {
    pub(super) input: Input,
    pub(super) cause: Box<Cause>,
}

#[derive(Debug)]
pub(super) enum Cause {
    System(os::Error),
    InvalidInput(Invalid),
    Refusal(RunError, Box<Progress>),
    /// The pass's flag, and "panicked at PLACE: MESSAGE".
    Panic(String, String, Box<Progress>),
    /// The flag of a pass that made this many rewrites, and had more to make.
    Endless(String, u64),
    /// The flag of a pass that was still running after this long.
    Stuck(String, Duration),
    Tool(Program, ToolFault),
    Rejected(Rejection),
    /// The pass or the tool that made it, and the module.
    InvalidOutput(String, Invalid),
}

impl From<os::Error> for Cause {
    fn from(error: os::Error) -> Self {
        Self::System(error)
    }
}

#[derive(Debug)]
pub(super) enum ToolFault {
    /// It ended badly when given `flags`, after it had printed `said`.
    Failed {
        exit: Exit,
        flags: Vec<String>,
        said: String,
    },
    NoOutput,
    Unreadable(os::Error),
    NoBinary(BinaryError),
}

/// A validator has not ended with status 0.
#[derive(Debug)]
pub(super) struct Rejection {
    pub(super) validator: Program,
    /// What made the module, unless it is the input.
    pub(super) maker: Option<String>,
    pub(super) exit: Exit,
    pub(super) said: String,
}

/// How far our own passes had got when one of them stopped.
#[derive(Debug)]
pub(crate) struct Progress {
    /// The name of that pass.
    pub(crate) pass: &'static str,
    /// The rewrites of the passes before it.
    pub(crate) rewrites: u64,
    /// The rewrite that spent the last unit of fuel, if one had begun.
    pub(crate) last: Option<Applied>,
}

impl Fault {
    pub(super) fn new(input: &Input, cause: Cause) -> Self {
        Self {
            input: input.clone(),
            cause: Box::new(cause),
        }
    }

    pub(crate) fn kind(&self) -> FaultKind {
        /// From here on a status reports a signal or a Rust panic, not a considered refusal.
        const FIRST_CRASH_STATUS: i32 = 101;

        match &*self.cause {
            Cause::System(_) => FaultKind::Unusable,
            Cause::InvalidInput(_) => FaultKind::InvalidInput,
            Cause::Refusal(..) => FaultKind::Refused,
            Cause::Panic(..) | Cause::Endless(..) | Cause::Stuck(..) => FaultKind::Crashed,
            Cause::Tool(_, ToolFault::Failed { exit, .. }) => match exit.code() {
                Some(1..FIRST_CRASH_STATUS) => FaultKind::Refused,
                _ => FaultKind::Crashed,
            },
            Cause::Rejected(Rejection { exit, maker, .. }) => match (exit.code(), maker) {
                (None, _) => FaultKind::Unusable,
                (_, None) => FaultKind::InvalidInput,
                (_, Some(_)) => FaultKind::InvalidOutput,
            },
            Cause::Tool(..) | Cause::InvalidOutput(..) => FaultKind::InvalidOutput,
        }
    }

    /// The flag of the pass of ours that did not end, if one did not.
    pub(crate) fn unending_pass(&self) -> Option<&str> {
        match &*self.cause {
            Cause::Endless(flag, _) | Cause::Stuck(flag, _) => Some(flag),
            _ => None,
        }
    }

    /// `None` unless one of our own passes panicked or refused the module.
    pub(crate) fn progress(&self) -> Option<&Progress> {
        match &*self.cause {
            Cause::Refusal(_, progress) | Cause::Panic(.., progress) => Some(progress),
            _ => None,
        }
    }

    pub(super) fn mark(&self) -> Option<Mark> {
        Some(match (&*self.cause, self.kind()) {
            (Cause::Panic(_, panic, _), _) => Mark::Panic(without_ids(panic)),
            (Cause::Endless(..), _) => Mark::Hang,
            (Cause::Stuck(..), _) => Mark::Stuck,
            (Cause::Tool(_, ToolFault::Failed { exit, .. }), FaultKind::Crashed) => match exit {
                Exit::TimedOut(_) => Mark::Hang,
                Exit::Status(_) => Mark::Crash(without_ids(&exit.to_string())),
            },
            (Cause::InvalidOutput(_, invalid), _) => {
                Mark::Rule(invalid.errors.first().map_or("unreadable", |it| it.code()))
            }
            (Cause::Rejected(rejection), _) => {
                Mark::Rejected(without_ids(rejection.said.lines().next().unwrap_or("")))
            }
            _ => return None,
        })
    }
}

/// What tells a fault from others of its kind. It stays the same while the module shrinks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Mark {
    /// How the tool ended.
    Crash(String),
    /// The place and the message.
    Panic(String),
    /// A tool ran out of time, or a pass made rewrites without end.
    Hang,
    /// A pass ran out of time. Its thread cannot be stopped, so it should not be run again.
    Stuck,
    /// The code of the verifier's rule, or `unreadable`.
    Rule(&'static str),
    /// The complaint of a validator, about a module that our verifier accepts.
    Rejected(String),
}

/// `text` without its numbers and its `%names`.
fn without_ids(text: &str) -> String {
    let words = text.split(' ').filter(|word| !word.contains('%'));
    let text = words.collect::<Vec<_>>().join(" ");
    text.replace(|c: char| c.is_ascii_digit(), "")
}
