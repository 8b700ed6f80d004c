//! What generated shaders may hold.

use super::features::Feature;

/// What shaders to generate. Start from the default, and set fields.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Config {
    /// What a shader may use beyond 32-bit arithmetic, aggregates and buffers. The default is all.
    pub features: Vec<Feature>,
    /// The chance, in percent, that a shader has one of those features, if its stage and version allow it.
    pub feature_percent: u8,
    /// The most statements in the entry point.
    pub statements: u32,
    /// The most functions beside the entry point.
    pub functions: u32,
    /// Whether there are selections, switches and loops.
    pub control_flow: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            features: Feature::ALL.to_vec(),
            feature_percent: 25,
            statements: 30,
            functions: 3,
            control_flow: true,
        }
    }
}
