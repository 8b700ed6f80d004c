//! Errors as data, and how their messages are put together.

use super::Violation;
use super::message::Argument;
use crate::binary::by_number;
use crate::ir::{Id, Inst, Module};

/// A rule that a module breaks, and where. `Display` writes ids as numbers.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", self.message(by_number))]
pub struct VerifyError {
    violation: Violation,
    instruction: Option<Inst>,
    related: Option<Inst>,
    /// The message, which outlives the module that gives the ids their numbers.
    pieces: Vec<Piece>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Piece {
    Text(String),
    Id(u32),
}

impl VerifyError {
    /// The rule that is broken, with what has a part in it.
    pub fn violation(&self) -> &Violation {
        &self.violation
    }

    /// The rule's [code](Violation::code).
    pub fn code(&self) -> &'static str {
        self.violation.code()
    }

    /// The instruction at fault; `None` if the module lacks one that it needs.
    pub fn instruction(&self) -> Option<Inst> {
        self.instruction
    }

    /// Another instruction that has a part in the fault, such as the definition of an operand.
    pub fn related(&self) -> Option<Inst> {
        self.related
    }

    /// What is wrong. `spell` writes an id, `%` included, given its number.
    pub fn message(&self, mut spell: impl FnMut(u32) -> String) -> String {
        let pieces = self.pieces.iter().map(|piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Id(number) => spell(*number),
        });
        pieces.collect()
    }

    /// The number of each id in the message, in order.
    pub fn ids(&self) -> impl Iterator<Item = u32> + '_ {
        self.pieces.iter().filter_map(|piece| match piece {
            Piece::Id(number) => Some(*number),
            Piece::Text(_) => None,
        })
    }

    pub(super) fn new(module: &Module, Breach { at, violation }: Breach) -> VerifyError {
        let (template, arguments) = violation.template();
        let mut definitions = arguments.iter().filter_map(|argument| match argument {
            Argument::Id(id) => module.def(*id),
            Argument::Text(_) => None,
        });
        let mut error = VerifyError {
            violation,
            instruction: at,
            related: definitions.find(|&def| Some(def) != at),
            pieces: Vec::new(),
        };
        if let Some(inst) = at {
            let op = module.op(inst).into();
            let (template, subject) = match (module.result(inst).some(), module.block_of(inst)) {
                (Some(result), _) => ("{} = {}: ", vec![result.into(), op]),
                (None, Some(block)) => ("{} in block {}: ", vec![op, block.into()]),
                (None, None) => ("{}: ", vec![op]),
            };
            error.append(module, template, subject);
        }
        error.append(module, template, arguments);
        error
    }

    /// Each pair of braces in `template` takes the next argument, whatever stands between them.
    fn append(&mut self, module: &Module, template: &str, arguments: Vec<Argument>) {
        let mut arguments = arguments.into_iter();
        for text in template.split(['{', '}']).step_by(2) {
            self.pieces.push(Piece::Text(text.to_owned()));
            self.pieces
                .extend(arguments.next().map(|argument| match argument {
                    Argument::Id(Id::NONE) => Piece::Text("nothing".to_owned()),
                    Argument::Id(id) => Piece::Id(module.number(id)),
                    Argument::Text(text) => Piece::Text(text),
                }));
        }
    }
}

/// The outcome of one check.
pub(super) type Checked<T = ()> = Result<T, Box<Breach>>;

/// A broken rule, on its way to the walk.
#[derive(Debug)]
pub(super) struct Breach {
    at: Option<Inst>,
    violation: Violation,
}

impl Breach {
    #[cold]
    pub fn new(violation: Violation) -> Box<Breach> {
        Box::new(Breach {
            at: None,
            violation,
        })
    }

    pub fn violation(&self) -> &Violation {
        &self.violation
    }
}

/// Says which instruction a fault belongs to.
pub(super) trait Blame {
    /// Blames `inst`, unless another instruction has been blamed.
    fn at(self, inst: Inst) -> Self;
}

impl<T> Blame for Checked<T> {
    #[inline]
    fn at(mut self, inst: Inst) -> Self {
        if let Err(fault) = &mut self {
            fault.at.get_or_insert(inst);
        }
        self
    }
}

/// An `Err` with this variant of [`Violation`].
macro_rules! fault {
    ($($variant:tt)+) => {
        Err($crate::verify::error::Breach::new($crate::verify::Violation::$($variant)+))
    };
}

/// Returns a fault unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($variant:tt)+) => {
        if !$condition {
            return $crate::verify::error::fault!($($variant)+);
        }
    };
}

pub(super) use {ensure, fault};
