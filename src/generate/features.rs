//! The parts of the language that a shader may use beyond the core, and what each must declare.

/// A part of the language. Each shader has only some, so that a rare one is not drowned by the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Feature {
    /// Integers of 8 and 16 bits.
    NarrowIntegers,
    /// Integers of 64 bits.
    WideIntegers,
    /// Floats of 16 and 64 bits.
    OtherFloats,
    /// Sampled images, and a storage image.
    Images,
    /// Derivatives, and samples that take them.
    Derivatives,
    /// Atomic operations on a buffer.
    Atomics,
    /// Several invocations, with shared memory and barriers.
    Workgroups,
    /// Buffer device addresses.
    Addresses,
    /// Specialization constants, and operations on them.
    SpecConstants,
    /// `OpLine` and `OpNoLine`.
    Lines,
    /// `NonSemantic.Shader.DebugInfo.100`.
    DebugInfo,
    /// `Volatile` and `Coherent`, on variables and on members at any depth.
    Volatile,
    /// Two variables of one binding.
    Aliasing,
    /// Arrays of buffers, chosen with `NonUniform`.
    DescriptorArrays,
    /// An array in a block of push constants.
    PushConstants,
    /// Selects and phis of pointers.
    VariablePointers,
    /// Sums and broadcasts over a subgroup.
    Subgroups,
    /// Demoting, and asking whether that has happened.
    Demote,
    /// Instructions that are defined only under the test in front of them.
    Guards,
    /// `Invariant` outputs.
    Invariant,
    /// `FPFastMathMode`.
    FastMath,
    /// Zeros whose sign must be kept.
    SignedZeros,
    /// An unused input that turns on shading per sample.
    SampleShading,
}

impl Feature {
    /// Every feature.
    pub const ALL: &[Feature] = &[
        Feature::NarrowIntegers,
        Feature::WideIntegers,
        Feature::OtherFloats,
        Feature::Images,
        Feature::Derivatives,
        Feature::Atomics,
        Feature::Workgroups,
        Feature::Addresses,
        Feature::SpecConstants,
        Feature::Lines,
        Feature::DebugInfo,
        Feature::Volatile,
        Feature::Aliasing,
        Feature::DescriptorArrays,
        Feature::PushConstants,
        Feature::VariablePointers,
        Feature::Subgroups,
        Feature::Demote,
        Feature::Guards,
        Feature::Invariant,
        Feature::FastMath,
        Feature::SignedZeros,
        Feature::SampleShading,
    ];

    /// Whether a shader of SPIR-V 1.`minor` can have it.
    pub(super) fn fits(self, minor: u32, is_fragment: bool) -> bool {
        match self {
            Feature::Aliasing | Feature::Atomics | Feature::Workgroups => !is_fragment,
            Feature::Invariant | Feature::SampleShading | Feature::Derivatives => is_fragment,
            Feature::VariablePointers | Feature::Subgroups => minor >= 3,
            Feature::Guards | Feature::SignedZeros | Feature::FastMath => minor >= 4,
            Feature::DescriptorArrays | Feature::Addresses => minor >= 5,
            Feature::Demote => is_fragment && minor >= 6,
            _ => true,
        }
    }

    pub(super) fn capabilities(self) -> &'static [&'static str] {
        match self {
            Feature::NarrowIntegers => &["Int8", "Int16"],
            Feature::WideIntegers => &["Int64"],
            Feature::OtherFloats => &["Float16", "Float64"],
            Feature::Images => &["ImageQuery"],
            Feature::Derivatives => &["DerivativeControl"],
            Feature::Addresses => &["PhysicalStorageBufferAddresses"],
            Feature::DescriptorArrays => &[
                "ShaderNonUniform",
                "StorageBufferArrayDynamicIndexing",
                "StorageBufferArrayNonUniformIndexing",
            ],
            Feature::VariablePointers => &["VariablePointers"],
            Feature::Subgroups => &["GroupNonUniformBallot", "GroupNonUniformArithmetic"],
            Feature::Demote => &["DemoteToHelperInvocation"],
            Feature::FastMath => &["FloatControls2"],
            Feature::SignedZeros => &["SignedZeroInfNanPreserve"],
            Feature::SampleShading => &["SampleRateShading"],
            _ => &[],
        }
    }

    pub(super) fn extension(self) -> Option<&'static str> {
        match self {
            Feature::FastMath => Some("SPV_KHR_float_controls2"),
            Feature::DebugInfo => Some("SPV_KHR_non_semantic_info"),
            _ => None,
        }
    }
}
