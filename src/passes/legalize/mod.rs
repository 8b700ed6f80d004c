//! Passes that turn what an HLSL compiler writes into what Vulkan accepts. `--legalize-hlsl` runs them
//! among the optimizations.

mod arguments;
mod interpolants;
mod nested_arrays;
mod stages;
mod storage_classes;

use super::Pass;

pub(super) const PASSES: &[Pass] = &[
    storage_classes::PASS,
    arguments::PASS,
    interpolants::PASS,
    nested_arrays::PASS,
    stages::PASS,
];
