//! The input that shows a difference, as data from which to make a script.

use super::input::{ImageFact, Inputs, Spot};
pub use super::interface::Descriptor;
use super::judge::{Mismatch, Subject};
use super::trial::Pair;
use crate::grammar::{BuiltIn, ExecutionModel};
use crate::interp::machine::Lane;
use crate::interp::place::{Address, Place, Places};
use crate::interp::program::{Port, Program};
use crate::interp::value::{Doubt, Number, Value};

/// An input on which two modules differ. What it does not give is zero.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Witness {
    pub model: ExecutionModel,
    /// What the first module uses, which includes all that the second does.
    pub descriptors: Vec<Descriptor>,
    /// Each `SpecId` with its value.
    pub specialization: Vec<(u32, Datum)>,
    /// `None` if neither module can tell it.
    pub subgroup_size: Option<u32>,
    /// A dispatch of this many workgroups includes those that ran.
    pub workgroups: [u32; 3],
    /// All that either module read from buffers and images.
    pub values: Vec<(Source, Datum)>,
    /// The input variables of the invocation in which the results differ, unless it is in a workgroup.
    pub inputs: Vec<Varying>,
    /// `None` if the difference is no value and no discard.
    pub disputed: Option<Disputed>,
    /// The sets and bindings that have the same memory.
    overlapping: Vec<(u32, u32)>,
}

/// The value in which two modules differ. For a discard it is some output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Disputed {
    pub source: Source,
    /// The first module's. For a discard, only its type counts.
    pub value: Datum,
    /// The least and the greatest that the first module allows.
    pub allowed: Option<[Datum; 2]>,
}

/// One scalar of an input variable.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Varying {
    pub source: Source,
    pub value: Datum,
    /// How much it grows from one pixel to the next, to the right and down.
    pub slopes: [f64; 2],
}

/// A scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Datum {
    pub bits: u64,
    pub bytes: u32,
    pub is_float: bool,
    pub is_signed: bool,
}

/// One descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub set: u32,
    pub binding: u32,
    pub element: u32,
}

/// Where a scalar is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[rustfmt::skip]
pub enum Source {
    /// Without a slot, the push constants.
    Buffer { slot: Option<Slot>, offset: u32 },
    /// The elements in the runtime array of a buffer.
    Length(Slot),
    Texel { slot: Slot, coordinates: [i32; 3], level: i32, component: u32 },
    /// The size of an image's first level.
    ImageSize { slot: Slot, axis: u32 },
    /// Anything else about an image, such as what its samples are like.
    Image(Slot),
    Input { location: u32, component: u32 },
    Output { location: u32, component: u32 },
    BuiltIn { built_in: BuiltIn, component: u32 },
    /// Anything else, such as a device address or what a ray hits.
    Other,
}

impl Witness {
    /// `inputs` are those of the trial in which `pair` showed `mismatch` in `lane`.
    pub(super) fn new(
        pair: &Pair,
        inputs: &mut Inputs<'_>,
        (lane, mismatch): (Option<Lane>, &Mismatch),
        descriptors: Vec<Descriptor>,
        specialization: Vec<(u32, Datum)>,
    ) -> Self {
        let (places, first) = (&pair.setting.places, &pair.programs[0]);
        let values = inputs
            .drawn
            .iter()
            .map(|&(wanted, bits)| (Source::of(wanted.spot, places), Datum::new(bits, wanted.ty)));
        let aliased = pair
            .setting
            .aliased
            .iter()
            .filter(|_| inputs.recipe.overlaps);
        let overlapping = aliased.filter_map(|&number| match *places.all().get(number)? {
            Place::Descriptor { set, binding } => Some((set, binding)),
            _ => None,
        });
        let lane = lane.or(pair.launch.solo(&inputs.recipe)).unwrap_or(0);
        Self {
            model: first.model,
            descriptors,
            specialization,
            subgroup_size: first.uses.subgroups.then_some(first.subgroup_size),
            values: values
                .filter(|value| {
                    matches!(value.0, Source::Buffer { .. }) || value.0.slot().is_some()
                })
                .collect(),
            overlapping: overlapping.collect(),
            workgroups: pair.launch.grid_position(inputs).workgroups,
            inputs: varyings(pair, inputs, lane),
            disputed: Disputed::of(mismatch, first, places),
        }
    }

    /// The set and binding under which the memory of these is listed. Aliased ones may share it.
    pub fn memory_of(&self, binding: (u32, u32)) -> (u32, u32) {
        match self.overlapping.contains(&binding) {
            true => self.overlapping[0],
            false => binding,
        }
    }
}

fn varyings(pair: &Pair, inputs: &mut Inputs<'_>, lane: Lane) -> Vec<Varying> {
    let mut found = Vec::new();
    for program in pair.programs.iter().filter(|it| !it.has_workgroups()) {
        for port in &program.inputs {
            let mut bits = |lane| pair.launch.invented(program, port, lane, inputs);
            let slope = |step: Lane| {
                let ends = pair
                    .launch
                    .has_quads
                    .then(|| [lane & !step, lane | step].map(&mut bits));
                let ends = ends.filter(|[from, to]| from != to);
                ends.map_or(0.0, |[from, to]| {
                    port.ty.scalar.decode(to) - port.ty.scalar.decode(from)
                })
            };
            found.push(Varying {
                source: Source::of_port(port, &pair.setting.places),
                slopes: [1, 2].map(slope),
                value: Datum::new(bits(lane), port.ty),
            });
        }
    }
    found
}

impl Disputed {
    fn of(mismatch: &Mismatch, program: &Program, places: &Places) -> Option<Self> {
        match *mismatch {
            Mismatch::Value {
                subject: Subject::Spot(spot),
                ty,
                first,
                ..
            } => Some(Self {
                source: Source::of(spot, places),
                value: Datum::new(first.bits, ty),
                allowed: Some(allowed(first, ty).map(|bits| Datum::new(bits, ty))),
            }),
            Mismatch::Discard { .. } => program.outputs.iter().find_map(|port| {
                let source = Source::of_port(port, places);
                matches!(source, Source::Output { .. }).then(|| Self {
                    source,
                    value: Datum::new(0, port.ty),
                    allowed: None,
                })
            }),
            _ => None,
        }
    }
}

/// The bits of the least and the greatest that `value` may be.
fn allowed(value: Value, Number { scalar, .. }: Number) -> [u64; 2] {
    match value.doubt {
        Doubt::Floats { low, high } => [low, high].map(|end| scalar.encode(end)),
        Doubt::Short { slack } => {
            [-slack, slack].map(|off| scalar.encode(scalar.decode(value.bits) + off))
        }
        Doubt::Integers { low, high } => [low, high].map(|end| end as u64 & scalar.mask()),
        _ => [value.bits; 2],
    }
}

impl Source {
    /// The descriptor that it is about.
    pub fn slot(self) -> Option<Slot> {
        match self {
            Self::Buffer { slot, .. } => slot,
            Self::Length(slot)
            | Self::Texel { slot, .. }
            | Self::ImageSize { slot, .. }
            | Self::Image(slot) => Some(slot),
            _ => None,
        }
    }

    fn of_port(&Port { address, .. }: &Port, places: &Places) -> Self {
        Self::of(Spot::Port { address, lane: 0 }, places)
    }

    fn of(spot: Spot, places: &Places) -> Self {
        let slot = |address: Address| match places.get(address)? {
            Place::Descriptor { set, binding } => Some(Slot {
                set,
                binding,
                element: address.element(),
            }),
            _ => None,
        };
        let source = match spot {
            Spot::Memory(address) => {
                let (slot, offset) = (slot(address), address.offset());
                (slot.is_some() || places.get(address) == Some(Place::PushConstant))
                    .then_some(Self::Buffer { slot, offset })
            }
            Spot::Length(block) => slot(block).map(Self::Length),
            Spot::Texel(texel) => slot(texel.image).map(|slot| Self::Texel {
                slot,
                coordinates: texel.coordinates,
                level: texel.level_or_sample,
                component: texel.component.into(),
            }),
            Spot::Image {
                image,
                fact,
                component,
            } => slot(image).map(|slot| match fact {
                ImageFact::Size { level: 0 } => Self::ImageSize {
                    slot,
                    axis: component.into(),
                },
                _ => Self::Image(slot),
            }),
            Spot::Port { address, .. } => {
                let component = address.offset() / Port::COMPONENT_BYTES;
                match places.get(address) {
                    Some(Place::Location {
                        output: false,
                        location,
                        ..
                    }) => Some(Self::Input {
                        location,
                        component,
                    }),
                    Some(Place::Location {
                        location, index: 0, ..
                    }) => Some(Self::Output {
                        location,
                        component,
                    }),
                    Some(Place::BuiltIn { built_in, .. }) => Some(Self::BuiltIn {
                        built_in,
                        component,
                    }),
                    _ => None,
                }
            }
            _ => None,
        };
        source.unwrap_or(Self::Other)
    }
}

impl Datum {
    pub(super) fn new(bits: u64, ty: Number) -> Self {
        Self {
            bits,
            bytes: ty.bytes(),
            is_float: ty.scalar.is_float(),
            is_signed: ty.signed,
        }
    }
}
