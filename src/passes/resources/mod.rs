//! Passes that change how the application gives a shader its resources, inputs and constants.

mod bindings;
mod combine_samplers;
mod defaults;
mod inputs;
mod packing;
mod split_descriptors;
mod split_samplers;
mod variable_indices;

use super::Pass;

pub(super) const PASSES: &[Pass] = &[
    split_descriptors::EVERYTHING,
    split_descriptors::ARRAYS,
    split_descriptors::STRUCTS,
    variable_indices::PASS,
    split_samplers::PASS,
    combine_samplers::PASS,
    bindings::RESOLVE_CONFLICTS,
    bindings::SWITCH_SET,
    packing::PASS,
    inputs::PASS,
    defaults::PASS,
];

/// Two numbers with a colon between them, as in `0:5`.
fn number_pair(text: &str) -> Option<(u32, u32)> {
    let (first, second) = text.split_once(':')?;
    Some((first.parse().ok()?, second.parse().ok()?))
}
