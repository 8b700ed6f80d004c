//! Passes that adapt a module to the device or the driver that will run it.

mod amd;
mod capabilities;
mod capability_needs;
mod duplicates;
mod half;
mod marks;
mod memory_model;
mod reconvergence;
mod relax;
mod robust_access;
mod robust_texels;
mod unreachable;
mod volatile;

use super::Pass;

pub(super) const PASSES: &[Pass] = &[
    capabilities::PASS,
    memory_model::PASS,
    volatile::PASS,
    robust_access::PASS,
    relax::PASS,
    half::PASS,
    amd::PASS,
    reconvergence::PASS,
    duplicates::PASS,
    marks::FLATTEN_DECORATIONS,
    marks::REMOVE_DONT_INLINE,
    marks::FIX_EXTENDED_OPCODES,
    unreachable::PASS,
];
