//! Which ids an instruction may use: defined ones, of the right kind, that dominate it.

use super::error::{Checked, ensure, fault};
use crate::analysis::{Dominators, TypeSummaries};
use crate::grammar::{Class, DebugOp, ExtSet, Op};
use crate::ir::{Id, IdMap, Inst, Module, Section, Use, ops};

/// What an id stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum IdRole {
    /// The walk has not come to its definition.
    #[default]
    Unseen,
    Type,
    Value,
    Function,
    /// The result of a `NonSemantic` instruction.
    NonSemantic,
    /// A label, a string, an instruction set or a decoration group.
    Untyped,
}

/// Where in a function an instruction stands.
pub(super) struct Place<'a> {
    pub function: Id,
    /// [`Id::NONE`] between blocks.
    pub block: Id,
    pub is_reachable: bool,
    pub dominators: &'a Dominators,
}

/// The ids that the walk has passed.
pub(super) struct SeenIds<'a> {
    module: &'a Module,
    roles: IdMap<IdRole>,
}

impl<'a> SeenIds<'a> {
    pub fn new(module: &'a Module) -> SeenIds<'a> {
        let mut ids = SeenIds {
            module,
            roles: IdMap::default(),
        };
        // Lines and scopes have no fixed place, so they count as defined everywhere.
        for marker in module.markers() {
            ids.define(marker);
        }
        ids
    }

    /// Notes the result of `inst`.
    pub fn define(&mut self, inst: Inst) -> IdRole {
        let Some(result) = self.module.result(inst).some() else {
            return IdRole::Unseen;
        };
        let role = self.role_of(inst);
        self.roles[result] = role;
        role
    }

    fn role_of(&self, def: Inst) -> IdRole {
        let module = self.module;
        match module.op(def) {
            Op::Function => IdRole::Function,
            Op::Label => IdRole::Untyped,
            op if module.result_type(def).is_none() => match op.is_type() {
                true => IdRole::Type,
                false => IdRole::Untyped,
            },
            _ if is_non_semantic(module, def) => IdRole::NonSemantic,
            _ => IdRole::Value,
        }
    }

    /// Checks the ids of a line or a scope, once the walk is over.
    pub fn marker(&self, marker: Inst) -> Checked {
        for id in self.module.needed_ids(marker) {
            ensure!(self.module.def(id).is_some(), UndefinedId { id });
        }
        Ok(())
    }

    pub fn check(&self, types: &TypeSummaries, inst: Inst, place: Option<&Place<'_>>) -> Checked {
        let module = self.module;
        if let Some(ty) = module.result_type(inst).some()
            && self.roles[ty] != IdRole::Type
        {
            ensure!(module.def(ty).is_some(), UndefinedId { id: ty });
            ensure!(module.op_of(ty).is_type(), ResultTypeNotType { ty });
            return fault!(UseBeforeDefinition { id: ty });
        }
        for (index, operand) in module.operands(inst).enumerate() {
            let Some(id) = operand.id() else { continue };
            match self.roles[id] {
                IdRole::Value => self.value(types, inst, id)?,
                IdRole::Unseen => self.forward(inst, index, id)?,
                role => self.other(inst, id, role)?,
            }
            if let Some(place) = place {
                self.visible(inst, index, id, place)?;
            }
        }
        Ok(())
    }

    fn value(&self, types: &TypeSummaries, user: Inst, id: Id) -> Checked {
        let module = self.module;
        let ty = module.type_of(id);
        let op = module.op(user);
        if types[ty].is_storage_only {
            ensure!(
                matches!(
                    op,
                    Op::Store | Op::CopyObject | Op::FConvert | Op::UConvert | Op::SConvert
                ) || module.is_non_semantic(user),
                StorageOnly { id }
            );
        }
        if module.op_of(id) == Op::SampledImage && !module.is_non_semantic(user) {
            ensure!(
                module.defining_block(id) == module.block_of(user),
                SampledImageBlock { value: id }
            );
        }
        Ok(())
    }

    fn forward(&self, user: Inst, index: usize, id: Id) -> Checked {
        let module = self.module;
        ensure!(module.def(id).is_some(), UndefinedId { id });
        ensure!(
            may_refer_forward(module, user, index, id),
            UseBeforeDefinition { id }
        );
        match module.op_of(id) {
            Op::Function => self.other(user, id, IdRole::Function),
            _ => Ok(()),
        }
    }

    fn other(&self, user: Inst, id: Id, role: IdRole) -> Checked {
        let module = self.module;
        let op = module.op(user);
        match role {
            IdRole::NonSemantic => ensure!(is_non_semantic(module, user), NonSemanticUse { id }),
            IdRole::Type => ensure!(
                !takes_only_values(op) && !op.is_branch() && op != Op::Phi,
                TypeAsValue { ty: id }
            ),
            IdRole::Untyped => ensure!(
                !takes_only_values(op) && (module.op_of(id) != Op::Label || takes_labels(op)),
                NotAValue { id }
            ),
            IdRole::Function => ensure!(
                op == Op::FunctionCall
                    || module.is_non_semantic(user)
                    || !(takes_only_values(op)
                        || op.is_branch()
                        || matches!(op, Op::Phi | Op::ExtInst)),
                FunctionAsValue { function: id }
            ),
            IdRole::Value | IdRole::Unseen => {}
        }
        Ok(())
    }

    /// Requires that `id` belongs to this function or to none, and dominates its use.
    fn visible(&self, user: Inst, index: usize, id: Id, place: &Place<'_>) -> Checked {
        let module = self.module;
        let Some(def) = module.def(id) else {
            return Ok(());
        };
        let home = module.block_of(def);
        if home == Some(place.block) && module.op(user) != Op::Phi {
            return Ok(());
        }
        // Unreachable code may use any block's values.
        if home.is_some() && !place.is_reachable {
            return Ok(());
        }
        let mut block = place.block;
        let used = Use {
            user,
            operand: Some(index),
        };
        if home.is_some()
            && let Some((_, parent)) = module.phi_input_of(used)
        {
            block = parent;
            if !place.dominators.cfg().is_reachable(block) {
                return Ok(());
            }
        }
        ensure!(
            module
                .function_of(def)
                .is_none_or(|owner| owner == place.function),
            UseAcrossFunctions { id }
        );
        ensure!(
            home.is_none_or(|home| place.dominators.dominates(home, block)),
            UseNotDominated { value: id, block }
        );
        Ok(())
    }
}

fn is_non_semantic(module: &Module, inst: Inst) -> bool {
    let set = module.ext_inst(inst);
    set.is_some_and(|(set, _)| set.is_non_semantic())
}

fn takes_labels(op: Op) -> bool {
    op.is_branch()
        || op.is_merge()
        || matches!(op, Op::Phi | Op::ExtInst | Op::ExtInstWithForwardRefsKHR)
}

/// Whether each id operand of `op` is known to be a value.
fn takes_only_values(op: Op) -> bool {
    match op {
        Op::Variable
        | Op::Load
        | Op::Store
        | Op::CopyMemory
        | Op::CopyMemorySized
        | Op::AccessChain
        | Op::InBoundsAccessChain
        | Op::PtrAccessChain
        | Op::InBoundsPtrAccessChain
        | Op::ArrayLength
        | Op::ImageTexelPointer
        | Op::FunctionCall
        | Op::ReturnValue
        | Op::ConstantComposite
        | Op::SpecConstantComposite => true,
        _ => op.info().is_some_and(|info| {
            matches!(
                info.class,
                Class::Image
                    | Class::Conversion
                    | Class::Composite
                    | Class::Arithmetic
                    | Class::Bit
                    | Class::RelationalAndLogical
                    | Class::Derivative
                    | Class::Atomic
                    | Class::Primitive
                    | Class::Barrier
                    | Class::NonUniform
            ) && op != Op::CooperativeMatrixReduceNV
        }),
    }
}

fn may_refer_forward(module: &Module, user: Inst, index: usize, id: Id) -> bool {
    let at = Some(index);
    match module.op(user) {
        Op::Branch | Op::SelectionMerge | Op::LoopMerge | Op::Phi => true,
        Op::TypeForwardPointer | Op::ExtInstWithForwardRefsKHR => true,
        Op::BranchConditional => module.position(user, ops::BranchConditional::condition) != at,
        Op::Switch => module.position(user, ops::Switch::selector) != at,
        Op::GroupDecorate | Op::GroupMemberDecorate => {
            module.position(user, ops::GroupDecorate::decoration_group) != at
                && module.position(user, ops::GroupMemberDecorate::decoration_group) != at
        }
        Op::FunctionCall => module.position(user, ops::FunctionCall::function) == at,
        Op::ExtInst => matches!(
            module
                .ext_inst(user)
                .map(|(set, number)| (set, DebugOp(number))),
            Some((
                ExtSet::DebugInfo | ExtSet::OpenClDebugInfo100,
                DebugOp::DebugFunction | DebugOp::DebugTypeComposite
            ))
        ),
        op if op.is_type() => {
            let declares = |used: Use| module.op(used.user) == Op::TypeForwardPointer;
            module.pointer_storage(id).is_some() && module.weak_uses(id).any(declares)
        }
        op if takes_only_values(op) => false,
        // Other instructions that name a function, such as `OpEnqueueKernel`, may come before it.
        op => Section::of(op) < Section::Globals || module.op_of(id) == Op::Function,
    }
}
