//! The input variables of each invocation in a trial: one vertex, a quad of fragments, or a workgroup.

use super::world::World;
use crate::grammar::BuiltIn;
use crate::interp::Stage;
use crate::interp::legacy::cell::{Cell, Number};
use crate::interp::legacy::place::Place;
use crate::interp::legacy::program::{IS_HELPER, Interpolation, Port, Program};
use crate::interp::legacy::schedule::{GridPosition, Invocation};

/// The invocations that are run of a workgroup that has no barrier.
pub(super) const SAMPLED_INVOCATIONS: u32 = 3;
/// The distance between the inputs of the pixels in a quad.
pub(super) const NEIGHBOUR_STRIDE: u32 = 1 << 30;

/// Fills in the inputs of the `index`th invocation that is run.
pub(super) fn start(
    program: &Program,
    world: &mut World<'_, '_>,
    invocation: &mut Invocation,
    index: u32,
    all_run: bool,
) {
    let is_neighbour = program.stage == Stage::Fragment && index > 0;
    invocation
        .thread
        .set(IS_HELPER, Cell::exact(is_neighbour.into()));
    for port in &program.inputs {
        let cell = match port.place {
            Place::BuiltIn { built_in, .. } if program.stage == Stage::Compute => {
                grid_input(program, world, built_in, port, index, all_run)
            }
            _ if is_neighbour => neighbour_input(world, port, index),
            _ => None,
        };
        let cell = cell.unwrap_or_else(|| world.inputs.read(port.place, port.address, port.ty));
        invocation.thread.set(port.reg, cell);
    }
}

fn grid_input(
    program: &Program,
    world: &mut World<'_, '_>,
    built_in: BuiltIn,
    port: &Port,
    index: u32,
    all_run: bool,
) -> Option<Cell> {
    let mut chosen = |built_in, axis: usize| {
        let offset = axis as u32 * Port::COMPONENT_BYTES;
        world
            .input(
                Place::BuiltIn {
                    output: false,
                    built_in,
                },
                offset,
                Number::UINT,
            )
            .bits as u32
    };
    let len = program.workgroup_len();
    let first = if all_run || len <= SAMPLED_INVOCATIONS {
        0
    } else {
        chosen(BuiltIn::LocalInvocationIndex, 0)
    };
    let needs_workgroup = matches!(
        built_in,
        BuiltIn::WorkgroupId | BuiltIn::GlobalInvocationId | BuiltIn::NumWorkgroups
    );
    let workgroup = [0, 1, 2].map(|axis| {
        if needs_workgroup {
            chosen(BuiltIn::WorkgroupId, axis)
        } else {
            0
        }
    });
    let position = GridPosition {
        workgroups: workgroup.map(|at| at.wrapping_add(2)),
        workgroup,
        size: program.workgroup_size,
        index: first.wrapping_add(index) % len,
    };
    position
        .built_in(built_in, port.component())
        .map(|value| Cell::exact(value.into()))
}

/// An input of another pixel in the quad, unless it is the same there.
fn neighbour_input(world: &mut World<'_, '_>, port: &Port, index: u32) -> Option<Cell> {
    let scalar = port.ty.scalar;
    match (port.place, port.component()) {
        (
            Place::BuiltIn {
                built_in: BuiltIn::FragCoord,
                ..
            },
            axis @ (0 | 1),
        ) => {
            let own = scalar.decode(world.inputs.read(port.place, port.address, port.ty).bits);
            Some(Cell::exact(
                scalar.encode(own + f64::from(index >> axis & 1)),
            ))
        }
        (Place::BuiltIn { .. }, _) => None,
        _ if port.interpolation == Interpolation::Flat => None,
        _ => {
            let address = port.address.advance((index * NEIGHBOUR_STRIDE).into());
            Some(world.inputs.read(port.place, address, port.ty))
        }
    }
}
