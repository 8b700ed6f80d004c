//! Faults as data, and their messages.

use std::fmt;

use crate::grammar::{DebugOp, Decoration, Op, StorageClass};
use crate::ir::{Id, Inst, Module};

/// A rule that a module breaks. `Display` writes ids as numbers.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", self.message(|number| format!("%{number}")))]
pub struct VerifyError {
    instruction: Option<Inst>,
    related: Option<Inst>,
    pieces: Vec<Piece>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Piece {
    Text(String),
    Id(u32),
}

impl VerifyError {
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

    pub(super) fn new(module: &Module, fault: Fault) -> VerifyError {
        let mut error = VerifyError {
            instruction: fault.at,
            related: None,
            pieces: Vec::new(),
        };
        if let Some(inst) = fault.at {
            let op = module.op(inst).into();
            let (template, subject) = match (module.result(inst).some(), module.block_of(inst)) {
                (Some(result), _) => ("{} = {}: ", vec![result.into(), op]),
                (None, Some(block)) => ("{} in block {}: ", vec![op, block.into()]),
                (None, None) => ("{}: ", vec![op]),
            };
            error.append(module, template, subject);
        }
        let mut definitions = fault
            .arguments
            .iter()
            .filter_map(|argument| match argument {
                Argument::Id(id) => module.def(*id),
                Argument::Text(_) => None,
            });
        error.related = definitions.find(|&def| Some(def) != fault.at);
        error.append(module, fault.template, fault.arguments);
        error
    }

    fn append(&mut self, module: &Module, template: &str, arguments: Vec<Argument>) {
        let mut arguments = arguments.into_iter();
        for text in template.split("{}") {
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
pub(super) type Checked<T = ()> = Result<T, Box<Fault>>;

/// A broken rule: a message with `{}` for each argument. Its first id gives the related instruction.
#[derive(Debug)]
pub(super) struct Fault {
    pub at: Option<Inst>,
    template: &'static str,
    arguments: Vec<Argument>,
}

impl Fault {
    #[cold]
    pub fn new(template: &'static str, arguments: Vec<Argument>) -> Box<Fault> {
        debug_assert_eq!(template.matches("{}").count(), arguments.len());
        Box::new(Fault {
            at: None,
            template,
            arguments,
        })
    }
}

/// Says which instruction a fault belongs to.
pub(super) trait At {
    /// Blames `inst`, unless another instruction has been blamed.
    fn at(self, inst: Inst) -> Self;
}

impl<T> At for Checked<T> {
    #[inline]
    fn at(mut self, inst: Inst) -> Self {
        if let Err(fault) = &mut self {
            fault.at.get_or_insert(inst);
        }
        self
    }
}

#[derive(Debug)]
pub(super) enum Argument {
    Id(Id),
    Text(String),
}

impl From<Id> for Argument {
    fn from(id: Id) -> Argument {
        Argument::Id(id)
    }
}

/// What a message shows through `Display`.
pub(super) trait Shown: fmt::Display {}

impl Shown for &str {}
impl Shown for u8 {}
impl Shown for u32 {}
impl Shown for u64 {}
impl Shown for usize {}
impl Shown for Op {}
impl Shown for DebugOp {}
impl Shown for Decoration {}
impl Shown for StorageClass {}

impl<T: Shown> From<T> for Argument {
    fn from(value: T) -> Argument {
        Argument::Text(value.to_string())
    }
}

/// An `Err` with this message.
macro_rules! fault {
    ($template:literal $(, $argument:expr)* $(,)?) => {
        Err($crate::verify::error::Fault::new($template, vec![$($argument.into()),*]))
    };
}

/// Returns a fault unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return $crate::verify::error::fault!($($message)+);
        }
    };
}

pub(super) use {ensure, fault};
