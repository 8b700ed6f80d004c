//! The order of instructions: sections, functions and blocks.

use super::{Id, Inst, Module, Section};
use crate::grammar::Op;

/// A walk along a list of siblings.
#[derive(Clone)]
struct Siblings<'a> {
    module: &'a Module,
    front: Inst,
    back: Inst,
}

impl Iterator for Siblings<'_> {
    type Item = Inst;

    #[inline]
    fn next(&mut self) -> Option<Inst> {
        let inst = self.front.some()?;
        if inst == self.back {
            (self.front, self.back) = (Inst::NONE, Inst::NONE);
        } else {
            self.front = self.module.data(inst).next;
        }
        Some(inst)
    }
}

impl DoubleEndedIterator for Siblings<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<Inst> {
        let inst = self.back.some()?;
        if inst == self.front {
            (self.front, self.back) = (Inst::NONE, Inst::NONE);
        } else {
            self.back = self.module.data(inst).prev;
        }
        Some(inst)
    }
}

impl Module {
    /// What `parent` holds: a label's block, or a function's parameters, labels and end.
    pub(crate) fn children(
        &self,
        parent: Inst,
    ) -> impl DoubleEndedIterator<Item = Inst> + Clone + '_ {
        let data = self.data(parent);
        Siblings {
            module: self,
            front: data.first,
            back: data.last,
        }
    }

    /// The instructions of `section`. Of a function, only its `OpFunction`.
    pub fn section(&self, section: Section) -> impl DoubleEndedIterator<Item = Inst> + Clone + '_ {
        self.children(section.node())
    }

    /// Every instruction in order, except lines and scopes.
    pub fn instructions(&self) -> impl Iterator<Item = Inst> + '_ {
        let outermost = Section::ALL
            .into_iter()
            .flat_map(|section| self.section(section));
        outermost.flat_map(|inst| self.subtree(inst))
    }

    /// `root` and all that it holds, in order.
    pub(crate) fn subtree(&self, root: Inst) -> impl Iterator<Item = Inst> + '_ {
        std::iter::successors(Some(root), move |&inst| {
            if let Some(child) = self.data(inst).first.some() {
                return Some(child);
            }
            let mut done = inst;
            while done != root {
                match self.next(done) {
                    Some(sibling) => return Some(sibling),
                    None => done = self.data(done).parent.some()?,
                }
            }
            None
        })
    }

    /// The functions, imported ones included.
    pub fn functions(&self) -> impl DoubleEndedIterator<Item = Id> + Clone + '_ {
        self.results_of(Section::Functions.node(), Op::Function)
    }

    /// The parameters of `function`.
    pub fn parameters(&self, function: Id) -> impl Iterator<Item = Id> + Clone + '_ {
        let head = self
            .children(self.id_data(function).def)
            .take_while(|&inst| self.op(inst) != Op::Label);
        head.filter(|&inst| self.op(inst) == Op::FunctionParameter)
            .map(|inst| self.result(inst))
    }

    /// The blocks of `function`, in order.
    pub fn blocks(&self, function: Id) -> impl DoubleEndedIterator<Item = Id> + Clone + '_ {
        self.results_of(self.id_data(function).def, Op::Label)
    }

    fn results_of(&self, parent: Inst, op: Op) -> impl DoubleEndedIterator<Item = Id> + Clone + '_ {
        self.children(parent)
            .filter(move |&inst| self.op(inst) == op)
            .map(|inst| self.result(inst))
    }

    /// The first block of `function`; `None` for an imported one.
    pub fn entry_block(&self, function: Id) -> Option<Id> {
        self.blocks(function).next()
    }

    /// The instructions of `block`, after its label.
    pub fn block(&self, block: Id) -> impl DoubleEndedIterator<Item = Inst> + Clone + '_ {
        self.children(self.id_data(block).def)
    }

    /// The instructions of every block of `function`, without labels.
    pub fn body(&self, function: Id) -> impl DoubleEndedIterator<Item = Inst> + Clone + '_ {
        self.children(self.id_data(function).def)
            .flat_map(|label| self.children(label))
    }

    /// Whether `inst` is still in the module.
    #[inline]
    pub fn is_live(&self, inst: Inst) -> bool {
        self.data(inst).parent != Inst::NONE
    }

    /// The instruction after `inst` in its block or section.
    #[inline]
    pub fn next(&self, inst: Inst) -> Option<Inst> {
        self.data(inst).next.some()
    }

    /// The instruction before `inst` in its block or section.
    #[inline]
    pub fn previous(&self, inst: Inst) -> Option<Inst> {
        self.data(inst).prev.some()
    }

    /// The block that holds `inst`; `None` for a global, a parameter or a label.
    #[inline]
    pub fn block_of(&self, inst: Inst) -> Option<Id> {
        let parent = self.data(self.data(inst).parent);
        (parent.op == Op::Label).then_some(parent.result)
    }

    /// The function that holds `inst`; `None` for a global or an `OpFunction`.
    #[inline]
    pub fn function_of(&self, inst: Inst) -> Option<Id> {
        let mut owner = self.data(self.data(inst).parent);
        if owner.op == Op::Label {
            owner = self.data(owner.parent);
        }
        (owner.op == Op::Function).then_some(owner.result)
    }

    /// The block that defines the value `id`.
    #[inline]
    pub fn defining_block(&self, id: Id) -> Option<Id> {
        self.block_of(self.id_data(id).def)
    }

    /// Puts `inst`, which is in no list, under `parent` and before `next`, or last.
    pub(super) fn attach(&mut self, inst: Inst, parent: Inst, next: Inst) {
        let prev = match next.some() {
            Some(next) => std::mem::replace(&mut self.data_mut(next).prev, inst),
            None => std::mem::replace(&mut self.data_mut(parent).last, inst),
        };
        match prev.some() {
            Some(prev) => self.data_mut(prev).next = inst,
            None => self.data_mut(parent).first = inst,
        }
        let data = self.data_mut(inst);
        (data.parent, data.prev, data.next) = (parent, prev, next);
    }

    pub(super) fn detach(&mut self, inst: Inst) {
        let data = *self.data(inst);
        match data.prev.some() {
            Some(prev) => self.data_mut(prev).next = data.next,
            None => self.data_mut(data.parent).first = data.next,
        }
        match data.next.some() {
            Some(next) => self.data_mut(next).prev = data.prev,
            None => self.data_mut(data.parent).last = data.prev,
        }
        let data = self.data_mut(inst);
        (data.parent, data.prev, data.next) = (Inst::NONE, Inst::NONE, Inst::NONE);
    }
}
