//! The parts of the language that a shader may use beyond the core, and what each must declare.

/// Each shader has some of these, so that a rare one is not drowned by the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    /// `Volatile` and `Coherent`, on variables and on members at any depth.
    Volatile,
    /// Two variables of one binding.
    Aliasing,
    /// Arrays of buffers, chosen with `NonUniform`.
    DescriptorArrays,
    PushConstants,
    /// Selects and phis of pointers.
    VariablePointers,
    Subgroups,
    /// Demoting, and asking whether that has happened.
    Demote,
    /// Instructions that are defined only under the test in front of them.
    Guards,
    Invariant,
    /// `FPFastMathMode`.
    FastMath,
    /// Zeros whose sign must be kept.
    SignedZeros,
    /// An unused input that turns on shading per sample.
    SampleShading,
}

impl Feature {
    pub const ALL: &[Feature] = &[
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
            Feature::Volatile | Feature::PushConstants => true,
            Feature::Aliasing => !is_fragment,
            Feature::Invariant | Feature::SampleShading => is_fragment,
            Feature::VariablePointers | Feature::Subgroups => minor >= 3,
            Feature::Guards | Feature::SignedZeros | Feature::FastMath => minor >= 4,
            Feature::DescriptorArrays => minor >= 5,
            Feature::Demote => is_fragment && minor >= 6,
        }
    }

    pub(super) fn capabilities(self) -> &'static [&'static str] {
        match self {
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
        (self == Feature::FastMath).then_some("SPV_KHR_float_controls2")
    }
}
