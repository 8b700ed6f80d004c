//! The sections of a module, which are the roots of its tree of instructions.

use super::Inst;
use crate::grammar::Op;

/// A part of a module, in the order that SPIR-V requires.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Section {
    /// `OpCapability`.
    Capabilities = 1,
    /// `OpExtension`.
    Extensions,
    /// `OpExtInstImport`.
    Imports,
    /// `OpMemoryModel`.
    MemoryModel,
    /// `OpEntryPoint`.
    EntryPoints,
    /// `OpExecutionMode` and `OpExecutionModeId`.
    ExecutionModes,
    /// `OpString` and the `OpSource` family.
    Sources,
    /// `OpName` and `OpMemberName`.
    Names,
    /// `OpModuleProcessed`.
    Processed,
    /// Decorations and their groups.
    Annotations,
    /// Types, constants, global variables and global debug information.
    Globals,
    /// Functions, and whatever stands between or after them.
    Functions,
}

impl Section {
    pub(crate) const ALL: [Section; 12] = [
        Section::Capabilities,
        Section::Extensions,
        Section::Imports,
        Section::MemoryModel,
        Section::EntryPoints,
        Section::ExecutionModes,
        Section::Sources,
        Section::Names,
        Section::Processed,
        Section::Annotations,
        Section::Globals,
        Section::Functions,
    ];

    /// The node that holds line and scope instructions, in no order.
    pub(super) const MARKERS: Inst = Inst(Section::Functions as u32 + 1);

    /// The handles before this one are the roots of the tree.
    pub(super) const FIRST_INSTRUCTION: u32 = Section::MARKERS.0 + 1;

    pub(super) fn node(self) -> Inst {
        Inst(self as u32)
    }

    /// Where `op` belongs outside a function.
    pub(crate) fn of(op: Op) -> Section {
        match op {
            Op::Capability | Op::ConditionalCapabilityINTEL => Section::Capabilities,
            Op::Extension | Op::ConditionalExtensionINTEL => Section::Extensions,
            Op::ExtInstImport => Section::Imports,
            Op::MemoryModel | Op::SamplerImageAddressingModeNV => Section::MemoryModel,
            Op::EntryPoint | Op::ConditionalEntryPointINTEL => Section::EntryPoints,
            Op::ExecutionMode | Op::ExecutionModeId => Section::ExecutionModes,
            Op::String | Op::Source | Op::SourceContinued | Op::SourceExtension => Section::Sources,
            Op::Name | Op::MemberName => Section::Names,
            Op::ModuleProcessed => Section::Processed,
            Op::Decorate
            | Op::DecorateId
            | Op::DecorateString
            | Op::MemberDecorate
            | Op::MemberDecorateIdEXT
            | Op::MemberDecorateString
            | Op::DecorationGroup
            | Op::GroupDecorate
            | Op::GroupMemberDecorate => Section::Annotations,
            Op::Function | Op::GraphARM | Op::GraphEntryPointARM => Section::Functions,
            _ => Section::Globals,
        }
    }
}
