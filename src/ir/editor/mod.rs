//! The one way to change a module. This file holds the editor and its record of what changed.

mod annotate;
mod blocks;
mod change;
mod declare;
mod environment;
mod fields;
mod groups;
mod indices;
mod insert;
mod lists;
mod remove;
mod settle;
mod types;

use std::ops::Deref;

pub use types::ImageType;

use super::{Id, Inst, Module, NO_OPERANDS, Operand, Section};
use crate::grammar::Op;

/// The most operand words that fit in an instruction beside its opcode, type and result.
const MAX_OPERANDS: usize = u16::MAX as usize - 3;

/// A place for an instruction. A new one takes the [`Location`](super::Location) of its
/// neighbour in a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum At {
    /// In front of an instruction.
    Before(Inst),
    /// Behind an instruction.
    After(Inst),
    /// First in a block, ahead of its phis.
    Start(Id),
    /// Last in a block, behind any terminator.
    End(Id),
    /// Last in a section.
    EndOf(Section),
}

/// Changes a module, and keeps its definitions, uses and revisions current.
///
/// It dereferences to the [`Module`], for reading.
#[derive(Debug)]
pub struct Editor<'m> {
    module: &'m mut Module,
}

impl Deref for Editor<'_> {
    type Target = Module;

    fn deref(&self) -> &Module {
        self.module
    }
}

impl Module {
    /// Makes `changes` outside any pass. A pass edits through its context instead, to spend fuel.
    pub fn edit<T>(&mut self, changes: impl FnOnce(&mut Editor<'_>) -> T) -> T {
        let outcome = changes(&mut self.editor());
        self.settle();
        outcome
    }

    /// An editor whose caller will [`settle`](Self::settle) the module afterwards.
    pub(crate) fn editor(&mut self) -> Editor<'_> {
        Editor { module: self }
    }
}

impl Editor<'_> {
    fn forget_lead(&mut self, inst: Inst) {
        if !self.module.leads.is_empty() {
            self.module.leads.remove(&inst);
        }
    }

    fn check_size(&mut self, inst: Inst) {
        if self.operand_count(inst) > MAX_OPERANDS {
            self.module.oversized = Some(inst);
        }
    }

    fn shapes_control_flow(&self, inst: Inst) -> bool {
        let op = self.op(inst);
        op == Op::Label || op.is_merge() || op.is_branch()
    }

    /// Notes that `inst` came, went or moved.
    fn touch(&mut self, inst: Inst) {
        self.touch_function(inst, self.shapes_control_flow(inst));
    }

    /// Notes that `inst` changed in place.
    fn changed(&mut self, inst: Inst, control_flow: bool) {
        if self.touch_function(inst, control_flow) {
            return;
        }
        self.module.register(inst);
        if self.data(inst).parent == Section::Globals.node() {
            self.module.globals_unsorted = true;
            if !self.is_non_semantic(inst) {
                self.module.globals_revision = self.module.clock;
            }
            self.remember(inst);
        }
    }

    /// Advances the clock and the revision of the function that holds `inst`, if one does.
    #[inline]
    fn touch_function(&mut self, inst: Inst, control_flow: bool) -> bool {
        self.module.clock += 1;
        let Some(function) = self.function_of(inst) else {
            return false;
        };
        let now = self.module.clock;
        let revision = &mut self.module.revisions[function];
        revision.any = now;
        if control_flow {
            revision.control_flow = now;
        }
        true
    }
}
