//! The input that shows a difference, as data from which to make a script.

use super::input::{Spot, Texel};
use crate::grammar::{BuiltIn, ExecutionModel};
use crate::interp::place::{Address, Place, Places};
use crate::interp::program::Port;

/// An input on which two modules differ. What it does not give is zero.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Witness {
    pub model: ExecutionModel,
    /// Each `SpecId` with its value.
    pub specialization: Vec<(u32, Datum)>,
    pub subgroup_size: u32,
    /// A dispatch of this many workgroups includes those that ran.
    pub workgroups: [u32; 3],
    /// The invocation in which the results differ, as [`Source::Input`] counts them.
    pub invocation: u32,
    /// All that either module read.
    pub values: Vec<(Source, Datum)>,
    /// Where the results differ, if it is in a value: the first module's, and the least and the greatest that it allows.
    pub result: Option<(Source, Datum, [f64; 2])>,
}

/// A scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Datum {
    pub bits: u64,
    pub bytes: u32,
    pub is_float: bool,
}

/// Where a scalar is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Source {
    Buffer {
        set: u32,
        binding: u32,
        element: u32,
        offset: u32,
    },
    PushConstant {
        offset: u32,
    },
    /// The elements in the runtime array of a buffer.
    Length {
        set: u32,
        binding: u32,
        element: u32,
    },
    Texel {
        set: u32,
        binding: u32,
        element: u32,
        coordinates: [i32; 3],
        level: i32,
        component: u32,
    },
    Input {
        location: u32,
        component: u32,
        invocation: u32,
    },
    Output {
        location: u32,
        component: u32,
        invocation: u32,
    },
    BuiltIn {
        built_in: BuiltIn,
        component: u32,
        invocation: u32,
    },
    /// Anything else, such as a sample or what a ray hits.
    Other,
}

impl Source {
    pub(super) fn of(spot: Spot, places: &Places) -> Self {
        let (Spot::Memory(address)
        | Spot::Length(address)
        | Spot::Port { address, .. }
        | Spot::Texel(Texel { image: address, .. })) = spot
        else {
            return Self::Other;
        };
        let (element, offset) = (Address::element(address), address.offset());
        let component = offset / Port::COMPONENT_BYTES;
        match (spot, places.get(address)) {
            (Spot::Memory(_), Some(Place::Descriptor { set, binding })) => Self::Buffer {
                set,
                binding,
                element,
                offset,
            },
            (Spot::Memory(_), Some(Place::PushConstant)) => Self::PushConstant { offset },
            (Spot::Length(_), Some(Place::Descriptor { set, binding })) => Self::Length {
                set,
                binding,
                element,
            },
            (Spot::Texel(texel), Some(Place::Descriptor { set, binding })) => Self::Texel {
                set,
                binding,
                element,
                coordinates: texel.coordinates,
                level: texel.level_or_sample,
                component: texel.component.into(),
            },
            (
                Spot::Port { lane, .. },
                Some(Place::Location {
                    output: false,
                    location,
                    ..
                }),
            ) => Self::Input {
                location,
                component,
                invocation: lane,
            },
            (Spot::Port { lane, .. }, Some(Place::Location { location, .. })) => Self::Output {
                location,
                component,
                invocation: lane,
            },
            (Spot::Port { lane, .. }, Some(Place::BuiltIn { built_in, .. })) => Self::BuiltIn {
                built_in,
                component,
                invocation: lane,
            },
            _ => Self::Other,
        }
    }
}

impl Datum {
    pub(super) fn new(bits: u64, ty: crate::interp::value::Number) -> Self {
        Self {
            bits,
            bytes: ty.bytes(),
            is_float: ty.scalar.is_float(),
        }
    }
}
