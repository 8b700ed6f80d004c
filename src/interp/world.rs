//! What lies outside the shader. A script gives it a real one, and a comparison invents one.

use smallvec::SmallVec;

use super::error::Error;
use super::machine::{Column, Lane, Mask, Values};
use super::place::Address;
use super::program::{Operation, Pc, Reg, Span};
use super::value::{Number, Value};
use crate::grammar::{Dim, Op};

/// Memory, images and the rest of the pipeline. Any address may dangle.
pub(crate) trait World: Observer {
    /// Reads a scalar. Lanes that read one address with a plain access may share a call.
    fn load(&mut self, lane: Lane, address: Address, access: &Access) -> Result<Value, Error>;

    fn store(
        &mut self,
        lane: Lane,
        address: Address,
        access: &Access,
        value: Value,
    ) -> Result<(), Error>;

    /// Fills in `results`, given a value for each of the question's operands. Lanes with the same
    /// operands may share a call, unless the question [is an effect](Question::is_effect).
    fn ask(
        &mut self,
        lane: Lane,
        question: &Question,
        operands: &[Value],
        results: &mut [Value],
    ) -> Result<(), Error>;
}

/// Hears how a run goes, if the machine tracks doubts. `pc` is the instruction's place in the program.
pub(crate) trait Observer {
    /// The lanes are at the start of a block.
    fn entered(&mut self, _pc: Pc, _lanes: &Mask) {}

    /// The lanes have compared two numbers, or taken the lesser or the greater.
    fn compared(&mut self, _pc: Pc, _how: &Operation, _operands: [&Column<u64>; 2], _lanes: &Mask) {
    }

    /// The lanes have indexed an array in their registers.
    fn indexed(&mut self, _pc: Pc, _index: &Column<u64>, _lanes: &Mask) {}

    /// The bits to go by, where a lane must act on a value that is in doubt.
    fn decide(&mut self, _pc: Pc, _lane: Lane, value: Value, _purpose: Purpose) -> u64 {
        value.bits
    }

    /// Each of the lanes has seen the values, or the presence, of the others among `span` in a row.
    fn cooperated(&mut self, _lanes: &Mask, _span: u32) {}

    /// The lanes have got `values` from each other.
    fn exchanged(&mut self, _values: &Values, _lanes: &Mask) {}

    /// The lanes have cooperated where the specification does not say which of them are together.
    fn guessed_convergence(&mut self, _lanes: &Mask) {}

    fn synchronized(&mut self, _barrier: &Barrier, _lanes: &Mask) {}

    fn hazard(&mut self, _pc: Pc, _lane: Lane, _hazard: Hazard) {}
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// A Boolean that chooses a branch.
    Branch,
    Switch,
    /// A pointer, or an index into what it points to.
    Address,
}

/// Something that a shader must not do, though the machine can go on after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Hazard {
    LoadOutOfBounds,
    StoreOutOfBounds,
    DataRace,
    DivergentBarrier,
    /// A descriptor that differs between invocations, used without `NonUniform`.
    DivergentDescriptor,
    UndefinedBranch,
}

/// One scalar's part in a load, a store or an atomic.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Access {
    pub ty: Number,
    /// Whether the scalar is itself a buffer address.
    pub is_pointer: bool,
    pub region: Region,
    /// The bytes to add to the pointer.
    pub offset: u32,
    /// The constant part of the scalar's offset in its variable, which is the same in each element of an array.
    pub field: u32,
    /// `None` where the pointer's origin is not known.
    pub is_volatile: Option<bool>,
    pub atomicity: Option<Atomicity>,
    pub pc: Pc,
}

/// A kind of memory. A barrier orders each kind apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Region {
    Buffer,
    /// Buffers again, reached by a device address. Any 64 bits are such an address.
    Physical,
    Workgroup,
    Image,
}

/// The invocations that something concerns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reach {
    Invocation,
    Subgroup,
    Workgroup,
    Device,
}

/// What a barrier or an atomic orders.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Ordering {
    pub acquires: bool,
    pub releases: bool,
    pub buffers: bool,
    pub workgroup: bool,
    pub images: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Atomicity {
    pub reach: Reach,
    pub ordering: Ordering,
    /// The instruction, if it gives the same outcome in any order with others of its kind.
    pub commutes_as: Option<Op>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Barrier {
    /// Those that wait for each other. A memory barrier has [`Reach::Invocation`].
    pub execution: Reach,
    pub memory: Reach,
    pub ordering: Ordering,
}

/// An instruction that only the world can carry out.
#[derive(Debug)]
pub(crate) struct Question {
    pub op: Op,
    pub topic: Topic,
    pub operands: SmallVec<[Argument; 8]>,
    pub results: Span,
    pub result_types: SmallVec<[Number; 4]>,
    pub pc: Pc,
}

impl Question {
    /// Whether it changes the world, or its answer depends on who asks.
    pub fn is_effect(&self) -> bool {
        matches!(
            self.topic,
            Topic::Effect
                | Topic::Clock
                | Topic::Trace
                | Topic::Image(
                    ImageTopic::Write | ImageTopic::Read | ImageTopic::Pointer,
                    _
                )
        )
    }

    /// The operand in `role` among `values`, with its type.
    pub fn find(&self, values: &[Value], role: Role) -> Option<(Value, Number)> {
        let mut all = self.operands.iter().zip(values);
        all.find_map(|(operand, &value)| (operand.role == role).then_some((value, operand.ty)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Topic {
    /// The elements in the runtime array at `offset` in the block that the one operand points into.
    ArrayLength {
        offset: u32,
        stride: u32,
    },
    Image(ImageTopic, ImageShape),
    /// A function of its operands that the device defines, such as what a ray query has found.
    Function,
    /// Something that the rest of the pipeline sees, such as an emitted vertex or a traced ray.
    Effect,
    Clock,
    /// Its operands are the result of an instruction, for someone who watches the run.
    Trace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ImageTopic {
    /// With `implicit`, the shader gave no level, and any gradients are those of the coordinates.
    /// A projection has been divided out.
    Sample {
        implicit: bool,
    },
    Gather,
    /// The level that an implicit sample would use.
    Level,
    Fetch,
    Read,
    Write,
    /// The address of a texel, for atomics.
    Pointer,
    Size,
    Levels,
    Samples,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ImageShape {
    pub dim: Dim,
    pub arrayed: bool,
}

/// One scalar that a question is asked with.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Argument {
    pub role: Role,
    pub reg: Reg,
    pub ty: Number,
}

/// What a scalar is to its instruction. A number is the component.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    /// The [`Address`] of the image's descriptor.
    Image,
    /// The same for the sampler. A combined image and sampler has one address for both.
    Sampler,
    /// A layer follows the other coordinates. In a texel's, a cube's face and layer are the third.
    Coordinate(u8),
    /// The depth to compare with.
    Reference,
    Bias,
    Level,
    MinLevel,
    GradientX(u8),
    GradientY(u8),
    Offset(u8),
    /// The four pairs of offsets of a gather.
    Offsets(u8),
    Sample,
    /// The component that a gather reads.
    Component,
    /// Whether a read or a write is sure to be volatile. It is left out where it is sure not to be.
    Volatile,
    /// What is written.
    Texel(u8),
    /// The scalar at this position among the operands of any other instruction.
    Position(u32),
    /// The [`Address`] of an acceleration structure's descriptor.
    Structure,
    /// An output of an emitted vertex.
    Output(Address),
}
