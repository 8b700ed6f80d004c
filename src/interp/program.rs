//! The compact form that a shader is run in.
//!
//! Every value and every private variable has fixed registers, one for each scalar in it. Shaders
//! cannot recurse, so there is no stack of them. The blocks of a function are laid out so that each
//! construct is one run with its merge block after it, which is what lets lanes join again.

use std::ops::Range;

use smallvec::SmallVec;

use super::error::Error;
use super::place::{Address, Place};
use super::precision::Rule;
use super::value::{Number, Value};
use super::world::{Access, Barrier, Question};
use crate::eval::{Kernel, Outcome, Scalar};
use crate::grammar::ExecutionModel;
use crate::ir::Inst;

/// The number of a register.
pub(crate) type Reg = u32;
/// The position of an instruction.
pub(crate) type Pc = u32;

/// True in a helper invocation, whose stores to memory are dropped.
pub(crate) const IS_HELPER: Reg = 0;
/// The invocation's index in its subgroup.
pub(crate) const SUBGROUP_LANE: Reg = 1;
/// Always zero, and so also the filler for an operand that an instruction lacks.
pub(crate) const ZERO: Reg = 2;

/// Consecutive registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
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

/// An instruction runs in all active lanes. It may spoil its result in the other lanes, unless it says otherwise.
#[derive(Clone, Copy, Debug)]
#[rustfmt::skip]
pub(crate) enum Instr {
    Copy { dst: Reg, src: Span },
    /// A copy that leaves the other lanes alone.
    Assign { dst: Reg, src: Span },
    Undefine(Span),
    Compute { operation: Operation, dst: Reg, args: [Reg; 3] },
    /// An entry of [`Program::aggregates`].
    Aggregate(u32),
    /// The arguments are the condition and the values for true and for false.
    Select { dst: Reg, args: [Reg; 3], ty: Scalar },

    Index { dst: Reg, base: Reg, index: Reg, step: Step },
    /// Reads the registers that a pointer names. `is_memory` is whether they are a variable, and not a value.
    Read { dst: Span, pointer: Reg, is_memory: bool },
    /// Leaves the other lanes alone.
    Write { pointer: Reg, src: Span, is_memory: bool },
    Load { dst: Reg, pointer: Reg, access: Access },
    Store { pointer: Reg, src: Reg, access: Access },
    /// An entry of [`Program::atomics`].
    Atomic(u32),
    /// An entry of [`Program::questions`].
    Ask(u32),
    /// Reports a hazard if lanes of one subgroup hold different elements of a descriptor array.
    ExpectOneDescriptor(Reg),

    /// Reads scalar `from` of a value that is dealt out over the subgroup, one scalar to each lane in
    /// turn. With one register in `src`, that is its value in lane `from`.
    Shuffle { dst: Reg, src: Span, from: Reg, within_quad: bool },
    /// An entry of [`Program::scans`].
    Scan(u32),
    Barrier(Barrier),

    /// Starts a block, in a program that is observed. `leaves_loop` is whether the block is on the way out of
    /// a loop, where devices differ on which invocations are together.
    Enter { leaves_loop: bool },
    Jump(Pc),
    Branch { condition: Reg, yes: Pc, no: Pc },
    /// `cases` is an entry of [`Program::switches`].
    Switch { selector: Reg, cases: u32, default: Pc },
    /// `function` numbers the callee, from zero.
    Call { target: Pc, function: u32 },
    /// The last instruction of a function, which all its lanes reach together.
    Return,
    /// Ends the invocations at once.
    Stop { discards: bool },
    /// Stops the run with an entry of [`Program::faults`].
    Fault(u32),
}

/// A function of up to three scalars.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Operation {
    pub kernel: Kernel,
    pub rule: Rule,
}

impl Operation {
    #[inline]
    pub fn apply(&self, [a, b, c]: [u64; 3]) -> Outcome {
        match self.kernel {
            Kernel::Unary(f) => (f.one)(a),
            Kernel::Binary(f) => (f.one)(a, b),
            Kernel::Ternary(f) => f(a, b, c),
            Kernel::Aggregate(_) => unreachable!("lowering makes an `Aggregate` of such a kernel"),
        }
    }

    pub fn arity(&self) -> usize {
        match self.kernel {
            Kernel::Unary(_) => 1,
            Kernel::Binary(_) => 2,
            _ => 3,
        }
    }
}

/// How an index moves a pointer.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    /// The type of the index.
    pub ty: Scalar,
    pub stride: i64,
    /// A register with the number that the index must be below.
    pub bound: Option<Reg>,
    pub pointer: PointerKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PointerKind {
    Register,
    Logical,
    /// A device address, which is a plain number.
    Physical,
}

impl Step {
    #[inline]
    pub fn take(&self, base: u64, index: u64, bound: u64) -> u64 {
        let index = self.ty.signed(index);
        let bytes = index.checked_mul(self.stride);
        let is_inside = self.bound.is_none() || (index as u64) < bound;
        match (bytes, self.pointer) {
            _ if !is_inside || base == Address::DANGLING.0 => Address::DANGLING.0,
            (_, PointerKind::Physical) => base.wrapping_add_signed(index.wrapping_mul(self.stride)),
            // A small stride must not add up to a whole element.
            (Some(bytes), _)
                if self.stride >= Address::ELEMENT as i64
                    || bytes.unsigned_abs() < Address::ELEMENT =>
            {
                Address(base).advance(bytes).0
            }
            _ => Address::DANGLING.0,
        }
    }
}

/// An operation that needs its operands whole, or has several results.
#[derive(Debug)]
pub(crate) struct Aggregate {
    pub kernel: Kernel,
    pub rule: Rule,
    pub args: SmallVec<[Span; 4]>,
    pub dst: Span,
    /// How many scalars at the start of the operands, and of the results, are floats.
    pub float_args: usize,
    pub float_results: usize,
}

impl Aggregate {
    /// The most scalars in all the operands together, and in the result.
    pub const MAX_SCALARS: usize = 32;

    /// Computes `out` from the operands' scalars, and tells whether it is defined.
    pub fn apply(&self, mut scalars: &[u64], out: &mut [u64]) -> bool {
        let mut operands: [&[u64]; 4] = [&[]; 4];
        for (operand, span) in operands.iter_mut().zip(&self.args) {
            (*operand, scalars) = scalars.split_at(span.len as usize);
        }
        self.kernel.apply(&operands, out)
    }
}

/// Reads a scalar into `dst` and replaces it, one lane after another.
#[derive(Debug)]
pub(crate) struct Atomic {
    pub dst: Reg,
    pub pointer: Reg,
    pub access: Access,
    pub value: Reg,
    pub update: Update,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Update {
    Combine(Operation),
    Exchange,
    /// An exchange if the old value equals this register.
    ExchangeIf(Reg),
}

/// Combines the values of the lanes in a subgroup that agree on `partition`.
#[derive(Debug)]
pub(crate) struct Scan {
    pub dst: Reg,
    pub src: Reg,
    pub partition: Reg,
    pub operation: Operation,
    pub extent: ScanExtent,
}

/// Whose values a lane gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ScanExtent {
    All,
    /// Its own and those of the lanes before it.
    Inclusive,
    /// Those of the lanes before it, or else these bits.
    Exclusive(u64),
}

/// One scalar of an input or output variable.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Port {
    pub place: Place,
    /// The component's offset in `place`, at four bytes a component. Its element is the vertex or the primitive.
    pub address: Address,
    pub home: Home,
    pub ty: Number,
    pub interpolation: Interpolation,
}

/// Where the shader keeps a port's value.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Home {
    Register(Reg),
    /// An output that a patch or a workgroup shares.
    Memory(Address),
}

impl Port {
    pub const COMPONENT_BYTES: u32 = 4;

    pub fn component(&self) -> usize {
        (self.address.offset() / Self::COMPONENT_BYTES) as usize
    }

    /// Every input has one.
    pub fn register(&self) -> Option<Reg> {
        match self.home {
            Home::Register(reg) => Some(reg),
            Home::Memory(_) => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Interpolation {
    Perspective,
    Linear,
    Flat,
}

/// A lowered entry point. Execution starts at its first instruction.
#[derive(Debug)]
pub(crate) struct Program {
    pub model: ExecutionModel,
    pub code: Vec<Instr>,
    /// For each of `code`, the instruction that it came from, and so its opcode, type and id.
    pub origins: Vec<Inst>,
    /// The registers at the start of an invocation.
    pub initial: Vec<Value>,
    pub functions: u32,
    pub aggregates: Vec<Aggregate>,
    pub atomics: Vec<Atomic>,
    pub questions: Vec<Question>,
    pub scans: Vec<Scan>,
    /// The targets of each switch, sorted by value.
    pub switches: Vec<Vec<(u64, Pc)>>,
    pub faults: Vec<Error>,
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
    /// The invocations in a workgroup, or in a patch of a tessellation control shader.
    pub workgroup_size: [u32; 3],
    /// Whether each square of four invocations is a quad, and not each row of four.
    pub has_square_quads: bool,
    /// The size of the largest of the workgroup's places.
    pub workgroup_bytes: u32,
    pub subgroup_size: u32,
    pub uses: Uses,
}

/// What a program may do, which decides how its invocations can be grouped.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Uses {
    pub derivatives: bool,
    /// Subgroup operations, cooperative matrices, or the built-ins that describe subgroups.
    pub subgroups: bool,
    pub barriers: bool,
    /// Stores to buffers or images.
    pub stores: bool,
    /// Atomics on buffers or images, through which workgroups see each other.
    pub atomics: bool,
    pub volatile_texels: bool,
    pub discards: bool,
    /// Questions of [`Topic::Effect`](super::world::Topic::Effect).
    pub effects: bool,
    /// Whether some instruction could not be lowered.
    pub unknown: bool,
    /// Whether some float keeps the sign of a zero, and whether some keeps NaNs, infinities or denormals.
    pub signed_zeros: bool,
    pub special_floats: bool,
    /// Whether some float operation may not be contracted or regrouped.
    pub precise: bool,
    /// Whether some arithmetic may be done in 16 bits.
    pub relaxed: bool,
    /// A float mode that is run as if it were the default, which is near but not the same.
    pub other_float_mode: Option<&'static str>,
}

impl Program {
    pub fn new(model: ExecutionModel, subgroup_size: u32) -> Self {
        Self {
            model,
            code: Vec::new(),
            origins: Vec::new(),
            initial: vec![Value::exact(0); ZERO as usize + 1],
            functions: 0,
            aggregates: Vec::new(),
            atomics: Vec::new(),
            questions: Vec::new(),
            scans: Vec::new(),
            switches: Vec::new(),
            faults: Vec::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            workgroup_size: [1; 3],
            has_square_quads: false,
            workgroup_bytes: 0,
            subgroup_size,
            uses: Uses::default(),
        }
    }

    /// Whether its invocations come in workgroups, or in patches, which share memory in the same way.
    pub fn has_workgroups(&self) -> bool {
        use ExecutionModel as Model;
        matches!(
            self.model,
            Model::GLCompute
                | Model::TessellationControl
                | Model::TaskEXT
                | Model::MeshEXT
                | Model::TaskNV
                | Model::MeshNV
        )
    }

    /// The invocations in a workgroup. Lowering has checked that there are not too many.
    pub fn workgroup_len(&self) -> u32 {
        self.workgroup_size.iter().product()
    }

    /// The lanes from the start of one workgroup to the next. No subgroup has lanes of two.
    pub fn workgroup_stride(&self) -> u32 {
        match self.uses.subgroups || self.uses.derivatives {
            true => self.workgroup_len().next_multiple_of(self.subgroup_size),
            false => self.workgroup_len(),
        }
    }
}
