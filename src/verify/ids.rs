//! Which ids an instruction may use: defined ones, of the right kind, that dominate it.

use super::error::{Checked, ensure, fault};
use super::facts::Facts;
use super::walk::Place;
use crate::grammar::{Class, DebugOp, ExtSet, Op};
use crate::ir::{Id, IdMap, Inst, Module, Section};

/// What an id stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Role {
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

/// The ids that the walk has passed.
pub(super) struct Ids<'a> {
    module: &'a Module,
    roles: IdMap<Role>,
}

impl<'a> Ids<'a> {
    pub fn new(module: &'a Module) -> Ids<'a> {
        let mut ids = Ids {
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
    pub fn define(&mut self, inst: Inst) -> Role {
        let Some(result) = self.module.result(inst).some() else {
            return Role::Unseen;
        };
        let role = self.role_of(inst);
        self.roles[result] = role;
        role
    }

    fn role_of(&self, def: Inst) -> Role {
        let module = self.module;
        match module.op(def) {
            Op::Function => Role::Function,
            Op::Label => Role::Untyped,
            op if module.result_type(def).is_none() => match op.is_type() {
                true => Role::Type,
                false => Role::Untyped,
            },
            _ if is_non_semantic(module, def) => Role::NonSemantic,
            _ => Role::Value,
        }
    }

    /// Checks the ids of a line or a scope, once the walk is over.
    pub fn marker(&self, marker: Inst) -> Checked {
        for id in self.module.needed_ids(marker) {
            ensure!(self.module.def(id).is_some(), "{} is not defined", id);
        }
        Ok(())
    }

    pub fn check(&self, facts: &Facts<'_>, inst: Inst, place: Option<&Place<'_>>) -> Checked {
        let module = self.module;
        if let Some(ty) = module.result_type(inst).some()
            && self.roles[ty] != Role::Type
        {
            ensure!(module.def(ty).is_some(), "{} is not defined", ty);
            ensure!(
                module.op_of(ty).is_type(),
                "the result type {} is not a type",
                ty
            );
            return fault!("{} is used before its definition", ty);
        }
        for (index, operand) in module.operands(inst).enumerate() {
            let Some(id) = operand.id() else { continue };
            match self.roles[id] {
                Role::Value => self.value(facts, inst, id)?,
                Role::Unseen => self.forward(inst, index, id)?,
                role => self.other(inst, id, role)?,
            }
            if let Some(place) = place {
                self.visible(inst, index, id, place)?;
            }
        }
        Ok(())
    }

    fn value(&self, facts: &Facts<'_>, user: Inst, id: Id) -> Checked {
        let module = self.module;
        let ty = module.type_of(id);
        let op = module.op(user);
        if facts.types[ty].is_storage_only {
            ensure!(
                matches!(
                    op,
                    Op::Store | Op::CopyObject | Op::FConvert | Op::UConvert | Op::SConvert
                ) || module.is_non_semantic(user),
                "{} holds 8- or 16-bit numbers, which this module may only store and convert",
                id
            );
        }
        if module.op_of(id) == Op::SampledImage && !module.is_non_semantic(user) {
            ensure!(
                module.defining_block(id) == module.block_of(user),
                "the sampled image {} must be used in the block that makes it",
                id
            );
        }
        Ok(())
    }

    fn forward(&self, user: Inst, index: usize, id: Id) -> Checked {
        let module = self.module;
        ensure!(module.def(id).is_some(), "{} is not defined", id);
        ensure!(
            may_refer_forward(module, user, index, id),
            "{} is used before its definition",
            id
        );
        match module.op_of(id) {
            Op::Function => self.other(user, id, Role::Function),
            _ => Ok(()),
        }
    }

    fn other(&self, user: Inst, id: Id, role: Role) -> Checked {
        let module = self.module;
        let op = module.op(user);
        match role {
            Role::NonSemantic => ensure!(
                is_non_semantic(module, user),
                "{} is non-semantic, so only a non-semantic instruction can use it",
                id
            ),
            Role::Type => ensure!(
                !takes_only_values(op) && !op.is_branch() && op != Op::Phi,
                "{} is a type, where a value is needed",
                id
            ),
            Role::Untyped => ensure!(
                !takes_only_values(op) && (module.op_of(id) != Op::Label || takes_labels(op)),
                "{} is not a value",
                id
            ),
            Role::Function => ensure!(
                op == Op::FunctionCall
                    || module.is_non_semantic(user)
                    || !(takes_only_values(op)
                        || op.is_branch()
                        || matches!(op, Op::Phi | Op::ExtInst)),
                "{} is a function, where a value is needed",
                id
            ),
            Role::Value | Role::Unseen => {}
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
        if home.is_some() && module.op(user) == Op::Phi {
            block = module.id(user, index | 1);
            if !place.dominators.cfg().is_reachable(block) {
                return Ok(());
            }
        }
        ensure!(
            module
                .function_of(def)
                .is_none_or(|owner| owner == place.function),
            "{} belongs to another function",
            id
        );
        ensure!(
            home.is_none_or(|home| place.dominators.dominates(home, block)),
            "{} is used in block {}, which its definition does not dominate",
            id,
            block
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
    match module.op(user) {
        Op::Branch | Op::SelectionMerge | Op::LoopMerge | Op::Phi => true,
        Op::TypeForwardPointer | Op::ExtInstWithForwardRefsKHR => true,
        Op::BranchConditional | Op::Switch | Op::GroupDecorate | Op::GroupMemberDecorate => {
            index > 0
        }
        Op::FunctionCall => index == 0,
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
            let mut mentions = module.weak_uses(id).filter(|_| is_pointer_type(module, id));
            mentions.any(|used| module.op(used.user) == Op::TypeForwardPointer)
        }
        op if takes_only_values(op) => false,
        // Other instructions that name a function, such as `OpEnqueueKernel`, may come before it.
        op => Section::of(op) < Section::Globals || module.op_of(id) == Op::Function,
    }
}

fn is_pointer_type(module: &Module, id: Id) -> bool {
    matches!(
        module.op_of(id),
        Op::TypePointer | Op::TypeUntypedPointerKHR
    )
}
