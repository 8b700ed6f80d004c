//! How a block begins and ends, and which blocks it joins.

use smallvec::SmallVec;

use super::{Id, Inst, Module, Use, ops};
use crate::grammar::{ExtSet, Op};

impl Module {
    /// The last instruction of `block`. If there is no such block, it reads as an `OpNop`.
    #[inline]
    pub fn terminator(&self, block: Id) -> Inst {
        self.data(self.id_data(block).def).last
    }

    /// The `OpSelectionMerge` or `OpLoopMerge` of `block`.
    pub fn merge_instruction(&self, block: Id) -> Option<Inst> {
        self.previous(self.terminator(block))
            .filter(|&inst| self.op(inst).is_merge())
    }

    /// The merge block of the construct that `header` begins.
    pub fn merge_block(&self, header: Id) -> Option<Id> {
        Some(
            self.get::<ops::Merge>(self.previous(self.terminator(header))?)?
                .merge_block,
        )
    }

    /// The continue target of the loop that `header` begins.
    pub fn continue_target(&self, header: Id) -> Option<Id> {
        Some(
            self.get::<ops::LoopMerge>(self.previous(self.terminator(header))?)?
                .continue_target,
        )
    }

    /// The blocks that `block` branches to, in operand order and with repeats.
    pub fn successors(&self, block: Id) -> impl Iterator<Item = Id> + Clone + '_ {
        let terminator = self.terminator(block);
        // Every id from there on is a target.
        let first_target = match self.op(terminator) {
            Op::Branch => self.position(terminator, ops::Branch::target_label),
            Op::BranchConditional => self.position(terminator, ops::BranchConditional::true_label),
            Op::Switch => self.position(terminator, ops::Switch::default),
            _ => None,
        };
        self.operands(terminator)
            .skip(first_target.unwrap_or(usize::MAX))
            .filter_map(|operand| operand.id())
    }

    /// The blocks that branch to `block`, each once, reachable or not.
    ///
    /// This reads the label's uses, so it is current in the middle of an edit.
    pub(crate) fn predecessors(&self, block: Id) -> SmallVec<[Id; 4]> {
        let branches = self.users(block).filter(|&user| self.op(user).is_branch());
        let mut blocks: SmallVec<[Id; 4]> = branches
            .filter_map(|branch| self.block_of(branch))
            .collect();
        blocks.sort_unstable();
        blocks.dedup();
        blocks
    }

    /// The block in which the value of `used` is needed. For an input of a phi, that is its parent.
    pub fn block_of_use(&self, used: Use) -> Option<Id> {
        match self.phi_input_of(used) {
            Some((_, parent)) => Some(parent),
            None => self.block_of(used.user),
        }
    }

    /// Each value of `phi`, with the block that it comes from.
    pub(crate) fn phi_inputs(&self, phi: Inst) -> impl Iterator<Item = (Id, Id)> + Clone + '_ {
        let inputs = self.get(phi).map(|phi: ops::Phi| phi.inputs);
        inputs.unwrap_or_default().pairs()
    }

    /// The value and the parent, if `used` is either of them in a phi.
    pub(crate) fn phi_input_of(&self, used: Use) -> Option<(Id, Id)> {
        let ops::Phi { inputs } = self.get(used.user)?;
        inputs.skip(used.operand? / 2 * 2).pairs().next()
    }

    /// The one value that `phi` takes from every parent, its own result aside.
    pub(crate) fn only_phi_value(&self, phi: Inst) -> Option<Id> {
        let values = self.phi_inputs(phi).map(|(value, _)| value);
        let mut others = values.filter(|&value| value != self.result(phi));
        let first = others.next()?;
        others.all(|value| value == first).then_some(first)
    }

    /// The `OpPhi` instructions that begin `block`.
    pub fn phis(&self, block: Id) -> impl Iterator<Item = Inst> + Clone + '_ {
        let head = self
            .block(block)
            .take_while(|&inst| self.is_block_prologue(inst));
        head.filter(|&inst| self.op(inst) == Op::Phi)
    }

    /// The first instruction of `block` that follows its phis or variables.
    pub fn after_prologue(&self, block: Id) -> Inst {
        let head = self
            .block(block)
            .take_while(|&inst| self.is_block_prologue(inst));
        let last = head.filter(|&inst| self.op(inst) != Op::ExtInst).last();
        let first = last.map_or(self.block(block).next(), |last| self.next(last));
        first.unwrap_or(self.terminator(block))
    }

    /// The instruction that new code at the end of `block` goes before: its merge or its terminator.
    pub fn before_exit(&self, block: Id) -> Inst {
        self.merge_instruction(block)
            .unwrap_or(self.terminator(block))
    }

    fn is_block_prologue(&self, inst: Inst) -> bool {
        match self.op(inst) {
            Op::Phi | Op::Variable | Op::UntypedVariableKHR => true,
            // The older debug sets may stand among phis and variables.
            _ => matches!(
                self.ext_inst(inst),
                Some((ExtSet::OpenClDebugInfo100 | ExtSet::DebugInfo, _))
            ),
        }
    }
}
