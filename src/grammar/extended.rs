//! Extended instruction sets.

use std::fmt;

use super::OperandSpec;
use super::generated::tables;

/// An extended instruction set, as `OpExtInstImport` names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ExtSet {
    /// `GLSL.std.450`
    Glsl,
    /// `OpenCL.std`
    OpenClStd,
    /// `DebugInfo`
    DebugInfo,
    /// `OpenCL.DebugInfo.100`
    OpenClDebugInfo100,
    /// `NonSemantic.Shader.DebugInfo.*`
    ShaderDebugInfo,
    /// `NonSemantic.ClspvReflection.*`
    ClspvReflection,
    /// `NonSemantic.VkspReflection.*`
    VkspReflection,
    /// `NonSemantic.DebugBreak`
    DebugBreak,
    /// `NonSemantic.DebugPrintf`
    DebugPrintf,
    /// Any other `NonSemantic.*` set, whose operands are all ids.
    OtherNonSemantic,
    /// `SPV_AMD_gcn_shader`
    AmdGcnShader,
    /// `SPV_AMD_shader_ballot`
    AmdShaderBallot,
    /// `SPV_AMD_shader_explicit_vertex_parameter`
    AmdExplicitVertexParameter,
    /// `SPV_AMD_shader_trinary_minmax`
    AmdTrinaryMinMax,
    /// `TOSA.001000.1`
    Tosa,
    /// `Arm.MotionEngine.100`
    ArmMotionEngine,
}

/// The grammar's entry for an extended instruction.
#[derive(Debug)]
pub(crate) struct ExtInstInfo {
    /// Its number in its set.
    pub number: u32,
    /// Its name.
    pub name: &'static str,
    /// The operands that follow the number.
    pub operands: &'static [OperandSpec],
    /// Its row in the table of [`Requirements`](super::Requirements).
    pub requirements: u16,
}

impl ExtSet {
    #[rustfmt::skip]
    pub(super) const ALL: [ExtSet; 16] = [
        Self::Glsl, Self::OpenClStd, Self::DebugInfo, Self::OpenClDebugInfo100, Self::ShaderDebugInfo,
        Self::ClspvReflection, Self::VkspReflection, Self::DebugBreak, Self::DebugPrintf, Self::OtherNonSemantic,
        Self::AmdGcnShader, Self::AmdShaderBallot, Self::AmdExplicitVertexParameter, Self::AmdTrinaryMinMax,
        Self::Tosa, Self::ArmMotionEngine,
    ];

    /// The set that an import of `name` means, unless it is unknown and has semantics.
    pub(crate) fn from_name(name: &str) -> Option<ExtSet> {
        Some(match name {
            "GLSL.std.450" => Self::Glsl,
            "OpenCL.std" => Self::OpenClStd,
            "DebugInfo" => Self::DebugInfo,
            "OpenCL.DebugInfo.100" => Self::OpenClDebugInfo100,
            "NonSemantic.DebugBreak" => Self::DebugBreak,
            "NonSemantic.DebugPrintf" => Self::DebugPrintf,
            "SPV_AMD_gcn_shader" => Self::AmdGcnShader,
            "SPV_AMD_shader_ballot" => Self::AmdShaderBallot,
            "SPV_AMD_shader_explicit_vertex_parameter" => Self::AmdExplicitVertexParameter,
            "SPV_AMD_shader_trinary_minmax" => Self::AmdTrinaryMinMax,
            "TOSA.001000.1" => Self::Tosa,
            "Arm.MotionEngine.100" => Self::ArmMotionEngine,
            _ if name.starts_with("NonSemantic.Shader.DebugInfo.") => Self::ShaderDebugInfo,
            _ if name.starts_with("NonSemantic.ClspvReflection.") => Self::ClspvReflection,
            _ if name.starts_with("NonSemantic.VkspReflection.") => Self::VkspReflection,
            _ if name.starts_with("NonSemantic.") => Self::OtherNonSemantic,
            _ => return None,
        })
    }

    /// Whether its instructions can be removed without changing what the module computes.
    pub(crate) fn is_non_semantic(self) -> bool {
        matches!(
            self,
            Self::ShaderDebugInfo
                | Self::ClspvReflection
                | Self::VkspReflection
                | Self::DebugBreak
                | Self::DebugPrintf
                | Self::OtherNonSemantic
        )
    }

    /// Whether it is one of the three sets of debug information.
    pub(crate) fn is_debug_info(self) -> bool {
        matches!(
            self,
            Self::DebugInfo | Self::OpenClDebugInfo100 | Self::ShaderDebugInfo
        )
    }

    /// Its instructions, in increasing order.
    pub(crate) fn instructions(self) -> &'static [ExtInstInfo] {
        match self {
            Self::Glsl => tables::GLSL,
            Self::OpenClStd => tables::OPEN_CL_STD,
            Self::DebugInfo => tables::DEBUG_INFO,
            Self::OpenClDebugInfo100 => tables::OPEN_CL_DEBUG_INFO100,
            Self::ShaderDebugInfo => tables::SHADER_DEBUG_INFO,
            Self::ClspvReflection => tables::CLSPV_REFLECTION,
            Self::VkspReflection => tables::VKSP_REFLECTION,
            Self::DebugBreak => tables::DEBUG_BREAK,
            Self::DebugPrintf => tables::DEBUG_PRINTF,
            Self::OtherNonSemantic => &[],
            Self::AmdGcnShader => tables::AMD_GCN_SHADER,
            Self::AmdShaderBallot => tables::AMD_SHADER_BALLOT,
            Self::AmdExplicitVertexParameter => tables::AMD_EXPLICIT_VERTEX_PARAMETER,
            Self::AmdTrinaryMinMax => tables::AMD_TRINARY_MIN_MAX,
            Self::Tosa => tables::TOSA,
            Self::ArmMotionEngine => tables::ARM_MOTION_ENGINE,
        }
    }

    /// Its instruction with this number.
    pub(crate) fn instruction(self, number: u32) -> Option<&'static ExtInstInfo> {
        let all = self.instructions();
        all.get(all.binary_search_by_key(&number, |info| info.number).ok()?)
    }
}

/// An instruction of `GLSL.std.450`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Glsl(pub u32);

/// An instruction of `OpenCL.DebugInfo.100` or `NonSemantic.Shader.DebugInfo`, which share numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct DebugOp(pub u32);

impl fmt::Display for Glsl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_name(&[ExtSet::Glsl], self.0, f)
    }
}

impl fmt::Display for DebugOp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_name(
            &[ExtSet::ShaderDebugInfo, ExtSet::OpenClDebugInfo100],
            self.0,
            f,
        )
    }
}

fn write_name(sets: &[ExtSet], number: u32, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    match sets.iter().find_map(|set| set.instruction(number)) {
        Some(info) => f.pad(info.name),
        None => write!(f, "instruction {number}"),
    }
}
