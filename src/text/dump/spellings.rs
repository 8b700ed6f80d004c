//! The names that glslang 16.6 prints, where they are not the grammar's.

use std::ops::RangeInclusive;

use crate::grammar::{EnumKind, Op};

/// How glslang's names for one kind of number depart from the grammar's.
struct Departures {
    /// The values that it has no name for.
    unnamed: &'static [RangeInclusive<u32>],
    renamed: &'static [(u32, &'static str)],
}

impl Departures {
    fn name(&self, value: u32, standard: Option<&'static str>) -> Option<&'static str> {
        let renamed = self
            .renamed
            .iter()
            .find(|entry| entry.0 == value)
            .map(|entry| entry.1);
        renamed
            .or(standard)
            .filter(|_| !self.unnamed.iter().any(|range| range.contains(&value)))
    }
}

/// What glslang prints for an opcode, if it knows it.
pub(super) fn op_name(op: Op) -> Option<&'static str> {
    OPS.name(op.0.into(), op.bare_name())
}

/// The opcode that glslang or the grammar calls `name`.
pub(super) fn op_named(name: &[u8]) -> Option<Op> {
    let renamed = || OPS.renamed.iter().find(|entry| entry.1.as_bytes() == name);
    Op::from_bare_name(name).or_else(|| renamed().map(|entry| Op(entry.0 as u16)))
}

/// What glslang prints for an enumerant or one bit of a mask, if it knows it.
pub(super) fn enumerant_name(kind: EnumKind, value: u32) -> Option<&'static str> {
    departures(kind).name(value, kind.info().by_value(value).map(|entry| entry.name))
}

/// The values of `kind` that glslang has names of its own for. Some names hold spaces.
pub(super) fn renamed(kind: EnumKind) -> &'static [(u32, &'static str)] {
    departures(kind).renamed
}

#[rustfmt::skip]
const OPS: Departures = Departures {
    unnamed: &[
        321..=329, 401..=403, 4181..=4190, 4420..=4420, 4423..=4427, 4434..=4434, 5074..=5104,
        5158..=5159, 5338..=5338, 5391..=5398, 5571..=5611, 5699..=5949, 6086..=6117, 6145..=6918,
    ],
    renamed: &[
        (4450, "SDotKHR"), (4451, "UDotKHR"), (4452, "SUDotKHR"), (4453, "SDotAccSatKHR"),
        (4454, "UDotAccSatKHR"), (4455, "SUDotAccSatKHR"), (5267, "HitObjectGetFrontFaceNV"),
        (5288, "TypeCooperativeVectorNV"), (5296, "GroupNonUniformPartitionNV"),
        (5310, "HitObjectReorderExecuteEXT"), (5380, "DemoteToHelperInvocationEXT"),
        (5632, "DecorateStringGOOGLE"), (5633, "MemberDecorateStringGOOGLE"),
        (6142, "ControlBarrierArriveEXT"), (6143, "ControlBarrierWaitEXT"),
    ],
};

#[rustfmt::skip]
fn departures(kind: EnumKind) -> Departures {
    match kind {
        EnumKind::Capability => Departures {
            unnamed: &[
                58..=60, 69..=71, 4175..=4191, 4441..=4441, 4471..=4471, 5067..=5067, 5112..=5114,
                5156..=5156, 5390..=5390, 5414..=5414, 5568..=5583, 5603..=5606, 5617..=5619,
                5696..=5948, 6025..=6025, 6029..=6030, 6089..=6094, 6114..=6115, 6144..=6915,
            ],
            renamed: &[
                (4433, "StorageUniformBufferBlock16"), (4434, "StorageUniform16"),
                (5254, "ShaderViewportIndexLayerNV"), (5297, "GroupNonUniformPartitionedNV"),
                (5301, "ShaderNonUniformEXT"), (5302, "RuntimeDescriptorArrayEXT"),
                (5303, "InputAttachmentArrayDynamicIndexingEXT"),
                (5304, "UniformTexelBufferArrayDynamicIndexingEXT"),
                (5305, "StorageTexelBufferArrayDynamicIndexingEXT"),
                (5306, "UniformBufferArrayNonUniformIndexingEXT"),
                (5307, "SampledImageArrayNonUniformIndexingEXT"),
                (5308, "StorageBufferArrayNonUniformIndexingEXT"),
                (5309, "StorageImageArrayNonUniformIndexingEXT"),
                (5310, "InputAttachmentArrayNonUniformIndexingEXT"),
                (5311, "UniformTexelBufferArrayNonUniformIndexingEXT"),
                (5312, "StorageTexelBufferArrayNonUniformIndexingEXT"),
                (5345, "VulkanMemoryModelKHR"), (5346, "VulkanMemoryModelDeviceScopeKHR"),
                (5347, "PhysicalStorageBufferAddressesEXT"), (5379, "DemoteToHelperInvocationEXT"),
                (5426, "CapabilityShader64BitIndexingEXT"), (6016, "DotProductInputAllKHR"),
                (6017, "DotProductInput4x8BitKHR"), (6018, "DotProductInput4x8BitPackedKHR"),
                (6019, "DotProductKHR"), (6141, "SplitBarrierEXT"),
            ],
        },
        EnumKind::SourceLanguage => Departures {
            unnamed: &[6..=13],
            renamed: &[],
        },
        EnumKind::AddressingModel => Departures {
            unnamed: &[],
            renamed: &[(5348, "PhysicalStorageBuffer64EXT")],
        },
        EnumKind::MemoryModel => Departures {
            unnamed: &[],
            renamed: &[(3, "VulkanKHR")],
        },
        EnumKind::ExecutionMode => Departures {
            unnamed: &[
                5069..=5077, 5080..=5080, 5082..=5082, 5084..=5084, 5102..=5157, 5618..=5623,
                5903..=5903, 6028..=6463,
            ],
            renamed: &[
                (4421, "SubgroupUniformControlFlow"), (5269, "OutputLinesNV"),
                (5270, "OutputPrimitivesNV"), (5298, "OutputTrianglesNV"),
                (6023, "MaximallyReconverges"),
            ],
        },
        EnumKind::StorageClass => Departures {
            unnamed: &[5068..=5068, 5605..=5937],
            renamed: &[(5349, "PhysicalStorageBufferEXT")],
        },
        EnumKind::Decoration => Departures {
            unnamed: &[27..=27, 45..=47, 4469..=4470, 5019..=5105, 5398..=5628, 5636..=6443],
            renamed: &[
                (39, "FP Rounding Mode"), (40, "FP Fast Math Mode"), (41, "Linkage Attributes"),
                (4216, "DecorationSaturatedToLargestFloat8NormalConversionEXT"),
                (4487, "DecorationWeightTextureQCOM"), (4488, "DecorationBlockMatchTextureQCOM"),
                (4499, "DecorationBlockMatchSamplerQCOM"), (5271, "PerPrimitiveNV"),
                (5300, "DecorationNonUniformEXT"), (5355, "DecorationRestrictPointerEXT"),
                (5356, "DecorationAliasedPointerEXT"),
                (5386, "DecorationHitObjectShaderRecordBufferNV"),
                (5389, "DecorationHitObjectShaderRecordBufferEXT"),
                (5634, "DecorationHlslCounterBufferGOOGLE"), (5635, "DecorationHlslSemanticGOOGLE"),
            ],
        },
        EnumKind::BuiltIn => Departures {
            unnamed: &[5021..=5073],
            renamed: &[
                (4164, "BuiltInWarpMaxIDARM"), (4416, "SubgroupEqMaskKHR"),
                (4417, "SubgroupGeMaskKHR"), (4418, "SubgroupGtMaskKHR"),
                (4419, "SubgroupLeMaskKHR"), (4420, "SubgroupLtMaskKHR"), (5421, "HitLLSSRadiiNV"),
            ],
        },
        EnumKind::GroupOperation => Departures {
            unnamed: &[],
            renamed: &[
                (6, "PartitionedReduceNV"), (7, "PartitionedInclusiveScanNV"),
                (8, "PartitionedExclusiveScanNV"),
            ],
        },
        EnumKind::ImageOperands => Departures {
            unnamed: &[],
            renamed: &[
                (0x100, "MakeTexelAvailableKHR"), (0x200, "MakeTexelVisibleKHR"),
                (0x400, "NonPrivateTexelKHR"), (0x800, "VolatileTexelKHR"),
            ],
        },
        EnumKind::LoopControl => Departures {
            unnamed: &[0x10000..=0x2000000],
            renamed: &[],
        },
        EnumKind::FunctionControl => Departures {
            unnamed: &[0x10000..=0x10000],
            renamed: &[],
        },
        EnumKind::MemoryAccess => Departures {
            unnamed: &[0x10000..=0x20000],
            renamed: &[
                (0x8, "MakePointerAvailableKHR"), (0x10, "MakePointerVisibleKHR"),
                (0x20, "NonPrivatePointerKHR"),
            ],
        },
        EnumKind::CooperativeMatrixOperands => Departures {
            unnamed: &[],
            renamed: &[
                (0x0, "None"), (0x1, "ASignedComponentsKHR"), (0x2, "BSignedComponentsKHR"),
                (0x4, "CSignedComponentsKHR"), (0x8, "ResultSignedComponentsKHR"),
            ],
        },
        _ => Departures { unnamed: &[], renamed: &[] },
    }
}
