//! Debug information: source locations, and the records of the two DebugInfo sets.

use super::location::Marker;
use super::ops::debug;
use super::{Id, Inst, Location, Module, Section};
use crate::grammar::{DebugOp, ExtSet, Op};

impl Module {
    /// Where in the source `inst` comes from.
    pub fn location(&self, inst: Inst) -> Location {
        let Location { line, scope } = self.locations[inst];
        let live = |marker| {
            if self.is_live(marker) {
                marker
            } else {
                Inst::NONE
            }
        };
        Location {
            line: live(line),
            scope: live(scope),
        }
    }

    /// Every line and scope instruction, in no order.
    pub(crate) fn markers(&self) -> impl Iterator<Item = Inst> + '_ {
        self.children(Section::MARKERS)
    }

    pub(crate) fn has_markers(&self) -> bool {
        self.markers().next().is_some()
    }

    /// The line and scope instructions that the input had directly in front of `inst`.
    pub(crate) fn leading_markers(&self, inst: Inst) -> impl Iterator<Item = Inst> + '_ {
        let lead = self.leads.get(&inst).map_or(&[][..], |lead| lead);
        lead.iter().copied().filter(|&marker| self.is_live(marker))
    }

    pub(super) fn marker_kind(&self, inst: Inst) -> Option<Marker> {
        match self.op(inst) {
            Op::Line => Some(Marker::Line),
            Op::NoLine => Some(Marker::NoLine),
            _ => match self.debug_op(inst)? {
                DebugOp::DebugLine => Some(Marker::Line),
                DebugOp::DebugNoLine => Some(Marker::NoLine),
                DebugOp::DebugScope => Some(Marker::Scope),
                DebugOp::DebugNoScope => Some(Marker::NoScope),
                _ => None,
            },
        }
    }

    /// Which instruction of OpenCL.DebugInfo.100 or NonSemantic.Shader.DebugInfo `inst` is.
    pub(crate) fn debug_op(&self, inst: Inst) -> Option<DebugOp> {
        let (set, number) = self.ext_inst(inst)?;
        matches!(set, ExtSet::OpenClDebugInfo100 | ExtSet::ShaderDebugInfo)
            .then_some(DebugOp(number))
    }

    /// Whether `inst` belongs to a debug or a non-semantic set.
    pub(crate) fn is_non_semantic(&self, inst: Inst) -> bool {
        self.ext_inst(inst).is_some_and(|(set, _)| {
            set.is_non_semantic() || matches!(set, ExtSet::OpenClDebugInfo100 | ExtSet::DebugInfo)
        })
    }

    /// The operand that holds the variable, value or function which a debug record describes.
    pub(super) fn debug_subject(&self, inst: Inst) -> Option<usize> {
        match self.debug_op(inst)? {
            DebugOp::DebugDeclare => self.position(inst, debug::DebugDeclare::variable),
            DebugOp::DebugValue => self.position(inst, debug::DebugValue::value),
            DebugOp::DebugGlobalVariable => {
                self.position(inst, debug::DebugGlobalVariable::variable)
            }
            DebugOp::DebugFunction => self.position(inst, debug::DebugFunction::function),
            DebugOp::DebugFunctionDefinition => {
                self.position(inst, debug::DebugFunctionDefinition::definition)
            }
            _ => None,
        }
    }

    /// The `DebugDeclare` instructions of `variable`.
    pub(crate) fn debug_declares(&self, variable: Id) -> impl Iterator<Item = Inst> + '_ {
        let users = self.weak_uses(variable).map(|used| used.user);
        users.filter(|&user| self.debug_op(user) == Some(DebugOp::DebugDeclare))
    }
}
