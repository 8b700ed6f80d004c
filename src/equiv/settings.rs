//! How hard a comparison tries, and what it holds the second module to.

use crate::interp::error::Limits;
use crate::ir::Adaptation;

/// How hard a comparison tries. The default suits a check that runs in every test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// The inputs to try. More are tried while they reach something new, and fewer once all of them together have
    /// taken a fifth of this many times [`Limits::steps`].
    pub inputs: u32,
    /// Chooses the inputs.
    pub seed: u64,
    /// An input on which the first module passes a limit counts for nothing.
    pub limits: Limits,
    /// Whether to try fewer inputs where both modules are seen to compute the very same expressions, on every path.
    pub stops_at_proof: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            inputs: 48,
            stops_at_proof: true,
            seed: 0,
            limits: Limits {
                steps: 100_000,
                ..Limits::default()
            },
        }
    }
}

impl Options {
    /// Options for a comparison that is worth up to a few seconds.
    pub fn thorough() -> Self {
        Self {
            inputs: 480,
            stops_at_proof: false,
            seed: 0,
            limits: Limits {
                steps: 1_000_000,
                ..Limits::default()
            },
        }
    }
}

/// All that [`examine`](super::examine) can be told.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settings {
    /// How hard it tries.
    pub options: Options,
    /// Each `SpecId` that is to keep one value, with the bits of that value. The others are varied.
    pub specialization: Vec<(u32, u64)>,
    /// A power of two from 4 to 128. Without it, each is tried.
    pub subgroup_size: Option<u32>,
    /// Whether the second module may have frozen specialization constants, or given them other defaults.
    pub may_freeze: bool,
    /// Whether the second module must end, and have no hazard, even on inputs where the first does not.
    pub must_be_defined: bool,
    /// How the second module's interface differs on purpose.
    pub adaptations: Vec<Adaptation>,
}
