//! The named changes that passes make.

use crate::grammar::Op;
use crate::ir::{Id, Inst, Module};

/// One kind of change that a pass can make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rewrite {
    name: &'static str,
    summary: &'static str,
}

impl Rewrite {
    /// A rewrite with a kebab-case `name`. Passes that share a rewrite share its name.
    pub const fn new(name: &'static str, summary: &'static str) -> Rewrite {
        Rewrite { name, summary }
    }

    /// The name that traces, bisection and the audit show.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What it does, in a line.
    pub fn summary(&self) -> &'static str {
        self.summary
    }
}

/// One rewrite, and where it was made. Ids are given by their numbers.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Applied {
    /// The pass's flag, without dashes.
    pub pass: &'static str,
    /// The rewrite.
    pub rewrite: Rewrite,
    /// The opcode of the instruction at which it was made.
    pub op: Op,
    /// That instruction's result.
    pub result: Option<u32>,
    /// Its block.
    pub block: Option<u32>,
    /// Its function.
    pub function: Option<u32>,
    /// How many instructions came before it in the input, unless a pass made it.
    pub input_position: Option<usize>,
}

impl Applied {
    pub(super) fn new(
        module: &Module,
        pass: &'static str,
        rewrite: Rewrite,
        place: Inst,
    ) -> Applied {
        let number = |id: Option<Id>| id.map(|id| module.number(id));
        Applied {
            pass,
            rewrite,
            op: module.op(place),
            result: number(module.result(place).some()),
            block: number(module.block_of(place)),
            function: number(module.function_of(place)),
            input_position: module.input_position(place),
        }
    }
}
