//! Where one scalar of the invented world is.

use crate::grammar::Op;
use crate::interp::place::Address;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::equiv) enum Spot {
    Memory(Address),
    /// A buffer device address.
    Physical(u64),
    /// An input or output variable of one invocation.
    Port {
        address: Address,
        lane: u32,
    },
    /// The length of the runtime array in a block.
    Length(Address),
    Texel(Texel),
    Image {
        image: Address,
        fact: ImageFact,
        component: u8,
    },
    /// One scalar of what an instruction gives. `key` stands for whatever else the answer depends on.
    Answer {
        op: Op,
        key: u64,
        index: u32,
    },
}

/// One component of a texel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::equiv) struct Texel {
    pub image: Address,
    pub coordinates: [i32; 3],
    /// No image has both levels and samples.
    pub level_or_sample: i32,
    pub component: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::equiv) enum ImageFact {
    Size {
        level: i32,
    },
    Levels,
    Samples,
    /// Its samples lie between a floor and that plus a height.
    Floor,
    Height,
}

impl Spot {
    /// The spot that many bytes further on in memory.
    pub fn advance(self, bytes: i64) -> Self {
        match self {
            Self::Memory(address) => Self::Memory(Address(address.0.wrapping_add_signed(bytes))),
            Self::Physical(address) => Self::Physical(address.wrapping_add_signed(bytes)),
            other => other,
        }
    }

    /// The variable or the resource that it belongs to, as a number.
    pub fn owner(self) -> u64 {
        match self {
            Self::Memory(address) | Self::Port { address, .. } | Self::Length(address) => {
                address.place() as u64
            }
            Self::Texel(Texel { image, .. }) | Self::Image { image, .. } => image.place() as u64,
            Self::Physical(_) => u64::MAX,
            Self::Answer { op, .. } => u64::MAX - 1 - u64::from(op.0),
        }
    }
}
