//! The compact form that a shader is run in.
//!
//! Every value and every private variable has fixed registers, one for each scalar in it. Shaders
//! cannot recurse, so there is no stack: an invocation is its registers and a program counter.

use std::ops::Range;

use smallvec::SmallVec;

use super::Stage;
use super::cell::{Cell, Number};
use super::error::Error;
use super::place::{Address, Place};
use super::rule::Rule;
use crate::eval::{Kernel, Outcome, Scalar};

/// The number of a register.
pub(super) type Reg = u32;
/// The position of an instruction.
pub(super) type Pc = u32;

/// The register that is true in a helper invocation, whose stores to memory are dropped.
pub(super) const IS_HELPER: Reg = 0;

/// Consecutive registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Span {
    pub start: Reg,
    pub len: u32,
}

impl Span {
    pub fn one(start: Reg) -> Self {
        Self { start, len: 1 }
    }

    pub fn regs(self) -> Range<Reg> {
        self.start..self.start + self.len
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

#[derive(Clone, Copy, Debug)]
#[rustfmt::skip]
pub(super) enum Instr {
    Move { dst: Reg, src: Reg },
    Copy { dst: Reg, src: Span },
    Undefine(Span),
    Unary { f: fn(u64) -> Outcome, rule: Rule, dst: Reg, args: [Reg; 1] },
    Binary { f: fn(u64, u64) -> Outcome, rule: Rule, dst: Reg, args: [Reg; 2] },
    Ternary { f: fn(u64, u64, u64) -> Outcome, rule: Rule, dst: Reg, args: [Reg; 3] },
    /// An entry of [`Program::wholes`].
    Whole(u32),
    /// The arguments are the condition and the values for true and for false.
    Select { dst: Reg, args: [Reg; 3] },

    /// Moves a pointer by `index` strides. Unless `count` is zero, the index must be below it.
    Index { dst: Reg, base: Reg, index: Reg, ty: Scalar, count: u32, stride: i64 },
    Offset { dst: Reg, base: Reg, by: i64 },
    /// Reads the registers that a pointer names.
    Read { dst: Span, pointer: Reg },
    Write { pointer: Reg, src: Span },
    /// Reads one scalar of memory.
    Load { dst: Reg, pointer: Reg, offset: u32, ty: Number },
    Store { pointer: Reg, offset: u32, src: Reg, ty: Number },
    /// The length of the runtime array that starts at a pointer.
    ArrayLength { dst: Reg, pointer: Reg, stride: u32 },
    /// An entry of [`Program::lookups`].
    Locate(u32),

    /// Waits for the rest of the quad, then reads `src` in invocation `own & keep | set` of it.
    QuadRead { dst: Reg, src: Reg, keep: u8, set: u8 },
    Barrier,

    Jump(Pc),
    Branch { condition: Reg, yes: Pc, no: Pc },
    /// `cases` is an entry of [`Program::switches`].
    Switch { selector: Reg, cases: u32, default: Pc },
    /// `link` holds the place to return to while the callee runs, and zero otherwise.
    Call { target: Pc, link: Reg },
    Return { link: Reg },
    Finish,
    Discard,
    /// Stops with an entry of [`Program::faults`].
    Fault(u32),
}

/// An operation that needs its operands whole.
#[derive(Debug)]
pub(super) struct Whole {
    pub kernel: Kernel,
    pub rule: Rule,
    pub args: SmallVec<[Span; 4]>,
    pub dst: Span,
    /// How many scalars at the start of the operands, and of the results, are floats.
    pub float_args: usize,
    pub float_results: usize,
}

impl Whole {
    /// The most scalars in all the operands together, and in the result.
    pub const MAX_SCALARS: usize = 32;

    pub fn arg_cells(&self, cells: &[Cell]) -> SmallVec<[Cell; Self::MAX_SCALARS]> {
        let regs = self.args.iter().flat_map(|span| span.range());
        regs.map(|reg| cells[reg]).collect()
    }

    /// Computes `out` from the operands' scalars, and tells whether it is defined.
    pub fn apply(&self, mut scalars: &[u64], out: &mut [u64]) -> bool {
        let mut operands: [&[u64]; 4] = [&[]; 4];
        for (operand, span) in operands.iter_mut().zip(&self.args) {
            (*operand, scalars) = scalars.split_at(span.len as usize);
        }
        self.kernel.apply(&operands, out)
    }
}

/// Finds the address of a part of an image, which is then read and written as memory is.
#[derive(Debug)]
pub(super) struct Lookup {
    pub dst: Reg,
    pub kind: LookupKind,
    /// The handles of the image and the sampler.
    pub handles: [Reg; 2],
    /// Each integer operand's index in `Lookup::SLOTS` values that are otherwise zero.
    /// Operands with one index are added up.
    pub integers: Vec<(usize, Reg, Scalar)>,
}

impl Lookup {
    /// The slots of a texel's coordinates or a sample's offsets come first.
    pub const LEVEL: usize = 8;
    pub const SAMPLE: usize = 9;
    pub const COMPONENT: usize = 10;
    pub const SLOTS: usize = 11;
}

#[derive(Clone, Copy, Debug)]
pub(super) enum LookupKind {
    Texel,
    /// The number tells one sampling instruction from another.
    Sample(u32),
    Size,
    Levels,
    Samples,
}

/// One scalar of an input or output variable.
#[derive(Clone, Copy, Debug)]
pub(super) struct Port {
    pub place: Place,
    /// The component's offset in `place`, at four bytes a component.
    pub address: Address,
    pub reg: Reg,
    pub ty: Number,
    pub interpolation: Interpolation,
}

impl Port {
    pub const COMPONENT_BYTES: u32 = 4;

    pub fn component(&self) -> usize {
        (self.address.offset() / Self::COMPONENT_BYTES) as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Interpolation {
    Perspective,
    Linear,
    Flat,
}

/// A lowered entry point. Execution starts at its first instruction.
#[derive(Debug)]
pub(super) struct Program {
    pub stage: Stage,
    pub code: Vec<Instr>,
    /// The registers at the start of an invocation.
    pub initial: Vec<Cell>,
    pub wholes: Vec<Whole>,
    pub lookups: Vec<Lookup>,
    /// The targets of each switch, sorted by value.
    pub switches: Vec<Vec<(u64, Pc)>>,
    pub faults: Vec<Error>,
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
    pub workgroup_size: [u32; 3],
    pub workgroup_bytes: u32,
    pub uses: Uses,
}

/// What a program may do, which decides how its invocations are scheduled.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Uses {
    pub derivatives: bool,
    pub barriers: bool,
    pub stores: bool,
    pub discards: bool,
    /// Whether some instruction could not be lowered.
    pub unknown: bool,
    /// Whether the sign of a zero is to be kept.
    pub signed_zeros: bool,
    /// A float mode that is run as if it were the default, which is near but not the same.
    pub other_float_mode: Option<&'static str>,
}

impl Program {
    pub fn new(stage: Stage) -> Self {
        Self {
            stage,
            code: Vec::new(),
            initial: vec![Cell::exact(0)],
            wholes: Vec::new(),
            lookups: Vec::new(),
            switches: Vec::new(),
            faults: Vec::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            workgroup_size: [1; 3],
            workgroup_bytes: 0,
            uses: Uses::default(),
        }
    }

    /// The invocations in a workgroup. Lowering has checked that there are not too many.
    pub fn workgroup_len(&self) -> u32 {
        self.workgroup_size.iter().product()
    }

    /// Whether it has an output, a store, a discard, or an instruction that could not be lowered.
    pub fn may_have_effects(&self) -> bool {
        self.uses.stores || self.uses.discards || self.uses.unknown || !self.outputs.is_empty()
    }

    /// The bytes of one invocation.
    pub fn invocation_bytes(&self) -> u64 {
        size_of_val(self.initial.as_slice()) as u64
    }
}
