//! The built-in inputs that follow from where an invocation stands.

use super::program::Program;
use crate::grammar::BuiltIn;

/// An invocation's place in a dispatch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct GridPosition {
    pub workgroups: [u32; 3],
    pub workgroup: [u32; 3],
    /// Its lane, counted from the first of its workgroup.
    pub lane: u32,
}

impl GridPosition {
    /// A component of a built-in input, if it is one that follows from the position.
    pub fn built_in(&self, program: &Program, built_in: BuiltIn, component: usize) -> Option<u32> {
        let size = program.workgroup_size;
        let local = || self.local_id(program);
        Some(match built_in {
            BuiltIn::NumWorkgroups => *self.workgroups.get(component)?,
            BuiltIn::WorkgroupSize => *size.get(component)?,
            BuiltIn::WorkgroupId => *self.workgroup.get(component)?,
            BuiltIn::LocalInvocationId => *local().get(component)?,
            BuiltIn::LocalInvocationIndex => {
                let [x, y, z] = local();
                (z * size[1] + y) * size[0] + x
            }
            BuiltIn::GlobalInvocationId => (self.workgroup.get(component)?)
                .wrapping_mul(size[component])
                .wrapping_add(local()[component]),
            BuiltIn::NumSubgroups => program.workgroup_len().div_ceil(program.subgroup_size),
            BuiltIn::SubgroupId => self.lane / program.subgroup_size,
            _ => return subgroup_built_in(program, self.lane, built_in, component),
        })
    }

    fn local_id(&self, program: &Program) -> [u32; 3] {
        let [width, height, depth] = program.workgroup_size;
        if !program.has_square_quads {
            return coordinates(self.lane.into(), program.workgroup_size);
        }
        let [x, y, z] = coordinates((self.lane / 4).into(), [width / 2, height / 2, depth]);
        [2 * x + self.lane % 2, 2 * y + self.lane / 2 % 2, z]
    }
}

/// A component of a built-in input that describes the subgroup of `lane`, in any stage.
pub(crate) fn subgroup_built_in(
    program: &Program,
    lane: u32,
    built_in: BuiltIn,
    component: usize,
) -> Option<u32> {
    let size = program.subgroup_size;
    let own = 1u128 << (lane % size);
    let (below, all) = (own - 1, u128::MAX >> (u128::BITS - size));
    let mask = match built_in {
        BuiltIn::SubgroupSize => return Some(size),
        BuiltIn::SubgroupLocalInvocationId => return Some(lane % size),
        BuiltIn::SubgroupEqMask => own,
        BuiltIn::SubgroupLtMask => below,
        BuiltIn::SubgroupLeMask => below | own,
        BuiltIn::SubgroupGeMask => all & !below,
        BuiltIn::SubgroupGtMask => all & !(below | own),
        _ => return None,
    };
    Some(mask.checked_shr(component as u32 * u32::BITS)? as u32)
}

/// The `index`th point of a box that is not empty, with x changing fastest.
pub(crate) fn coordinates(index: u64, size: [u32; 3]) -> [u32; 3] {
    let [width, height, _] = size.map(u64::from);
    [
        index % width,
        index / width % height,
        index / width / height,
    ]
    .map(|at| at as u32)
}
