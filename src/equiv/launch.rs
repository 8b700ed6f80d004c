//! Which invocations a trial runs, and their input variables.

use super::input::{Domain, Inputs, Recipe, Spot, Wanted};
use super::world::Setting;
use crate::grammar::{BuiltIn, ExecutionModel};
use crate::interp::grid::{GridPosition, subgroup_built_in};
use crate::interp::machine::{Lane, Machine, Mask};
use crate::interp::place::{Address, Place, Places};
use crate::interp::precision::Tracking;
use crate::interp::program::{IS_HELPER, Interpolation, Port, Program};
use crate::interp::value::{Number, Value, mix};

/// The vertices, pixels or rays that run together.
const INDEPENDENT_LANES: usize = 16;
/// The most lanes that are run of a workgroup whose invocations do not cooperate.
const MAX_LOOSE_LANES: usize = 1024;
/// A second workgroup runs beside one of at most this many lanes.
const MAX_DOUBLED_LANES: usize = 64;
const QUAD: usize = 4;

/// The invocations of a pair of programs.
#[derive(Clone, Copy)]
pub(super) struct Launch {
    /// The lanes in one workgroup, or in all if there are no workgroups, and how many of them are invocations.
    pub stride: usize,
    pub len: usize,
    pub can_double: bool,
    /// Whether fragments come in whole quads.
    pub has_quads: bool,
    /// Whether an invocation that runs alone lacks something.
    pub cooperates: bool,
    /// Of the built-ins that place a workgroup: its id, and the number of them.
    grid: [Address; 2],
}

impl Launch {
    pub fn new(program: &Program, places: &mut Places) -> Self {
        let grid = [BuiltIn::WorkgroupId, BuiltIn::NumWorkgroups].map(|built_in| {
            places.address(Place::BuiltIn {
                output: false,
                built_in,
            })
        });
        let uses = program.uses;
        let cooperates =
            uses.barriers || uses.subgroups || uses.derivatives && program.has_workgroups();
        let (stride, len) = match (program.has_workgroups(), cooperates) {
            (true, true) => (
                program.workgroup_stride() as usize,
                program.workgroup_len() as usize,
            ),
            (true, false) => [(program.workgroup_len() as usize).min(MAX_LOOSE_LANES); 2].into(),
            (false, true) => [(program.subgroup_size as usize).max(INDEPENDENT_LANES); 2].into(),
            (false, false) => (INDEPENDENT_LANES, INDEPENDENT_LANES),
        };
        Self {
            stride,
            len,
            can_double: program.model == ExecutionModel::GLCompute && stride <= MAX_DOUBLED_LANES,
            has_quads: program.model == ExecutionModel::Fragment
                && (uses.derivatives || uses.subgroups),
            cooperates,
            grid,
        }
    }

    pub fn width(&self, recipe: &Recipe) -> usize {
        self.stride * self.workgroups(recipe)
    }

    pub fn workgroups(&self, recipe: &Recipe) -> usize {
        1 + usize::from(self.can_double && recipe.is_doubled)
    }

    /// The one invocation that runs, if not all do.
    pub fn solo(&self, recipe: &Recipe) -> Option<Lane> {
        let index = recipe.solo? as usize % (self.len * self.workgroups(recipe));
        Some(index / self.len * self.stride + index % self.len)
    }

    /// Whether several invocations run, any of which would do the same alone.
    pub fn can_part(&self, recipe: &Recipe) -> bool {
        recipe.solo.is_none() && !self.cooperates && self.len > 1
    }

    /// What [`Recipe::solo`] must be for `lane` to run alone.
    pub fn index_of(&self, lane: Lane) -> u32 {
        (lane / self.stride * self.len + lane % self.stride) as u32
    }

    pub fn start(
        &self,
        machine: &mut Machine,
        program: &Program,
        setting: &Setting,
        inputs: &mut Inputs<'_>,
        tracking: Tracking,
    ) {
        let (width, solo) = (self.width(&inputs.recipe), self.solo(&inputs.recipe));
        let mut lanes = Mask::none(width);
        match solo {
            Some(solo) if self.has_quads => (solo & !(QUAD - 1)..)
                .take(QUAD)
                .for_each(|lane| lanes.insert(lane)),
            Some(solo) => lanes.insert(solo),
            None => (0..width)
                .filter(|lane| lane % self.stride < self.len)
                .for_each(|lane| lanes.insert(lane)),
        }
        machine.start(program, width, lanes, tracking);
        if let Some(solo) = solo.filter(|_| self.has_quads) {
            machine.set(IS_HELPER, |lane| Value::exact((lane != solo).into()));
        }
        for (port, reg) in program
            .inputs
            .iter()
            .filter_map(|port| Some((port, port.register()?)))
        {
            let grid = matches!(port.place, Place::BuiltIn { built_in, .. } if program.has_workgroups() && places_workgroup(built_in))
                .then(|| self.grid_position(inputs));
            machine.set(reg, |lane| {
                let bits = self
                    .positional(program, port, lane, grid)
                    .map_or_else(|| self.invented(program, port, lane, inputs), u64::from);
                setting.given(
                    Spot::Port {
                        address: port.address,
                        lane: lane as u32,
                    },
                    bits,
                    port.ty.scalar,
                    tracking,
                )
            });
        }
    }

    /// The first workgroup that runs.
    pub fn grid_position(&self, inputs: &mut Inputs<'_>) -> GridPosition {
        let [workgroup, beyond] = self.grid.map(|address| {
            [0, 1, 2].map(|axis| {
                let spot = Spot::Port {
                    address: address.advance(axis * i64::from(Port::COMPONENT_BYTES)),
                    lane: 0,
                };
                inputs.read(Wanted {
                    spot,
                    ty: Number::UINT,
                    domain: Domain::Origin,
                    site: mix(spot),
                }) as u32
            })
        });
        let running = [self.workgroups(&inputs.recipe) as u32, 1, 1];
        GridPosition {
            workgroups: [0, 1, 2].map(|axis| workgroup[axis] + running[axis] + beyond[axis]),
            workgroup,
            lane: 0,
        }
    }

    /// An input that follows from the lane.
    fn positional(
        &self,
        program: &Program,
        port: &Port,
        lane: Lane,
        grid: Option<GridPosition>,
    ) -> Option<u32> {
        let Place::BuiltIn { built_in, .. } = port.place else {
            return None;
        };
        match program.model {
            ExecutionModel::TessellationControl if built_in == BuiltIn::InvocationId => {
                Some(lane as u32)
            }
            _ if program.has_workgroups() => {
                let mut position = grid.unwrap_or(GridPosition {
                    workgroups: [1; 3],
                    workgroup: [0; 3],
                    lane: 0,
                });
                position.workgroup[0] += (lane / self.stride) as u32;
                GridPosition {
                    lane: (lane % self.stride) as u32,
                    ..position
                }
                .built_in(program, built_in, port.component())
            }
            _ => subgroup_built_in(program, lane as u32, built_in, port.component()),
        }
    }

    /// The bits of an input that does not follow from the lane.
    pub fn invented(
        &self,
        program: &Program,
        port: &Port,
        lane: Lane,
        inputs: &mut Inputs<'_>,
    ) -> u64 {
        let (ty, domain) = (port.ty.scalar, domain(port));
        let wanted = |lane: Lane| Wanted {
            spot: Spot::Port {
                address: port.address,
                lane: lane as u32,
            },
            ty: port.ty,
            domain,
            site: mix((port.address.place(), port.address.offset())),
        };
        let first = lane & !(QUAD - 1);
        match port.place {
            Place::BuiltIn { built_in, .. } if is_same_in_draw(built_in) => inputs.read(wanted(0)),
            _ if program.has_workgroups() => inputs.read(wanted(0)),
            _ if !self.has_quads => inputs.read(wanted(lane)),
            _ if domain == Domain::PixelCentre => {
                let corner = ty.decode(inputs.read(wanted(first))) as u64 & !1;
                ty.encode((corner + (lane as u64 >> port.component() & 1)) as f64 + 0.5)
            }
            _ if lane == first || port.interpolation == Interpolation::Flat => {
                inputs.read(wanted(first))
            }
            _ if inputs.recipe.is_rough || domain != Domain::Any => inputs.read(wanted(lane)),
            // Neighbours that are alike take the same path, without which a derivative is undefined.
            _ => {
                let corner = ty.decode(inputs.read(wanted(first)));
                inputs.read_or(wanted(lane), |drawer, _| {
                    ty.encode(corner + f64::from(drawer.rng.i8(-3..=3)) / 256.0)
                })
            }
        }
    }
}

fn places_workgroup(built_in: BuiltIn) -> bool {
    matches!(
        built_in,
        BuiltIn::WorkgroupId | BuiltIn::GlobalInvocationId | BuiltIn::NumWorkgroups
    )
}

#[rustfmt::skip]
fn is_same_in_draw(built_in: BuiltIn) -> bool {
    matches!(built_in,
        BuiltIn::BaseVertex | BuiltIn::BaseInstance | BuiltIn::DrawIndex | BuiltIn::DeviceIndex | BuiltIn::ViewIndex
        | BuiltIn::PatchVertices | BuiltIn::LaunchSizeKHR)
}

#[rustfmt::skip]
fn domain(port: &Port) -> Domain {
    let Place::BuiltIn { built_in, .. } = port.place else {
        return Domain::Any;
    };
    match (built_in, port.component()) {
        (BuiltIn::FragCoord, 0 | 1) => Domain::PixelCentre,
        (BuiltIn::FragCoord | BuiltIn::PointCoord | BuiltIn::SamplePosition | BuiltIn::TessCoord | BuiltIn::BaryCoordKHR
            | BuiltIn::BaryCoordNoPerspKHR, _) => Domain::Fraction,
        (BuiltIn::LaunchSizeKHR | BuiltIn::PatchVertices, _) => Domain::Extent,
        _ if port.ty.scalar.is_int() => Domain::Index,
        _ => Domain::Any,
    }
}
