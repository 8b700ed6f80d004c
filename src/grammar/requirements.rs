//! What a module must declare, and which version it must have, to use something in the grammar.

use super::generated::tables::{EXTENSIONS, REQUIREMENTS};
use super::{Capability, ExtSet, Glsl, Op};

/// The most that any one entry lists. A grammar that lists more does not compile.
const MAX_CAPABILITIES: usize = 6;
const MAX_EXTENSIONS: usize = 4;

/// What an opcode, an enumerant or an extended instruction needs.
///
/// A module may use it if it has one of the [capabilities](Self::capabilities), where there are
/// any, and either a version that [has it](Self::is_in_version) or one of the
/// [extensions](Self::extensions). Many instructions list no version and no extension, since their
/// capability does.
///
/// ```
/// use spvcheck_engine::grammar::{Capability, Op};
///
/// let needs = Op::DemoteToHelperInvocation.requirements().unwrap();
/// assert_eq!(needs.capabilities(), [Capability::DemoteToHelperInvocation]);
/// assert_eq!(needs.first_version(), Some((1, 6)));
///
/// let needs = Capability::DemoteToHelperInvocation.requirements().unwrap();
/// assert!(needs.extensions().eq(["SPV_EXT_demote_to_helper_invocation"]));
/// ```
#[derive(Debug)]
pub struct Requirements {
    // The lists are held in place, so that the table needs no relocation.
    capabilities: [Capability; MAX_CAPABILITIES],
    capability_count: u8,
    /// Places in `EXTENSIONS`.
    extensions: [u16; MAX_EXTENSIONS],
    extension_count: u8,
    first_version: Option<(u8, u8)>,
    last_version: Option<(u8, u8)>,
}

/// A row of the generated table.
pub(super) const fn needs(
    capabilities: &[u32],
    extensions: &[u16],
    first_version: Option<(u8, u8)>,
    last_version: Option<(u8, u8)>,
) -> Requirements {
    let mut row = Requirements {
        capabilities: [Capability(0); MAX_CAPABILITIES],
        capability_count: capabilities.len() as u8,
        extensions: [0; MAX_EXTENSIONS],
        extension_count: extensions.len() as u8,
        first_version,
        last_version,
    };
    let mut index = 0;
    while index < capabilities.len() {
        row.capabilities[index] = Capability(capabilities[index]);
        index += 1;
    }
    let (listed, _) = row.extensions.split_at_mut(extensions.len());
    listed.copy_from_slice(extensions);
    row
}

impl Requirements {
    /// Row `index` of the table, as an entry of the grammar refers to it.
    pub(crate) fn row(index: u16) -> &'static Requirements {
        &REQUIREMENTS[usize::from(index)]
    }

    /// The capabilities of which any one enables it. Those of a capability mean something else:
    /// see [`Capability::implies`].
    pub fn capabilities(&self) -> &[Capability] {
        &self.capabilities[..usize::from(self.capability_count)]
    }

    /// The extensions of which any one provides it, in a version that lacks it.
    pub fn extensions(&self) -> impl ExactSizeIterator<Item = &'static str> + Clone + '_ {
        let listed = &self.extensions[..usize::from(self.extension_count)];
        listed.iter().map(|&index| EXTENSIONS[usize::from(index)])
    }

    /// The first version of SPIR-V that has it, as major and minor; `None` if no version does.
    pub fn first_version(&self) -> Option<(u8, u8)> {
        self.first_version
    }

    /// The last version that has it, if later ones dropped it.
    pub fn last_version(&self) -> Option<(u8, u8)> {
        self.last_version
    }

    /// Whether `version` has it without an extension.
    pub fn is_in_version(&self, version: (u8, u8)) -> bool {
        self.first_version.is_some_and(|first| first <= version)
            && self.last_version.is_none_or(|last| version <= last)
    }
}

impl Op {
    /// What a module needs to use it; `None` if the grammar lacks it.
    pub fn requirements(self) -> Option<&'static Requirements> {
        Some(Requirements::row(self.info()?.requirements))
    }
}

impl ExtSet {
    /// What a module needs, beside the import, to use the instruction `number`.
    pub(crate) fn requirements(self, number: u32) -> Option<&'static Requirements> {
        Some(Requirements::row(self.instruction(number)?.requirements))
    }
}

impl Glsl {
    /// What a module needs, beside the import, to use it; `None` if the grammar lacks it.
    pub fn requirements(self) -> Option<&'static Requirements> {
        ExtSet::Glsl.requirements(self.0)
    }
}

impl Capability {
    /// The capabilities that declaring this one declares too. Each may imply others in turn.
    pub fn implies(self) -> &'static [Capability] {
        self.requirements().map_or(&[], Requirements::capabilities)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grammar::{Decoration, ImageOperands, StorageClass};

    #[test]
    fn versions_bound_what_is_core() {
        let has = |needs: Option<&Requirements>| {
            [(1, 0), (1, 3), (1, 4)].map(|version| needs.unwrap().is_in_version(version))
        };
        assert_eq!(has(Op::IAdd.requirements()), [true; 3]);
        assert_eq!(has(Op::CopyLogical.requirements()), [false, false, true]);
        assert_eq!(
            has(Decoration::BufferBlock.requirements()),
            [true, true, false]
        );
        assert_eq!(has(Op::TraceRayKHR.requirements()), [false; 3]);
        assert!(Op(9).requirements().is_none());
    }

    #[test]
    fn an_enumerant_lists_its_capabilities_and_extensions() {
        let needs = StorageClass::StorageBuffer.requirements().unwrap();
        assert_eq!(needs.capabilities(), [Capability::Shader]);
        let extensions = [
            "SPV_KHR_storage_buffer_storage_class",
            "SPV_KHR_variable_pointers",
        ];
        assert!(needs.extensions().eq(extensions));
        let needs = ImageOperands::MinLod.requirements().unwrap();
        assert_eq!(needs.capabilities(), [Capability::MinLod]);
        assert_eq!(Capability::Geometry.implies(), [Capability::Shader]);
        assert_eq!(Capability::Matrix.implies(), []);
    }

    #[test]
    fn an_extended_instruction_has_requirements_too() {
        let needs = Glsl::InterpolateAtSample.requirements().unwrap();
        assert_eq!(needs.capabilities(), [Capability::InterpolationFunction]);
        let needs = ExtSet::AmdGcnShader.requirements(1).unwrap();
        assert!(needs.extensions().eq(["SPV_AMD_gcn_shader"]));
        assert_eq!(needs.first_version(), None);
    }
}
