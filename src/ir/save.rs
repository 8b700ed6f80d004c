//! From a [`Module`] to words.

use super::location::Marker;
use super::{Id, Inst, InstSet, Location, Module, Section, ops};
use crate::binary::first_word;
use crate::grammar::{DebugOp, ExtSet, Op};

/// The largest id bound that every consumer must accept.
const PORTABLE_BOUND: u32 = 0x3F_FFFF;

/// Where the bound is in the header.
const BOUND_WORD: usize = 3;

impl Module {
    /// Writes the module.
    ///
    /// Ids keep their numbers, unless the new ones would take the bound past 4,194,303. Then all are
    /// numbered afresh from 1, so that ids never run out while the result would fit.
    pub fn to_words(&self) -> Vec<u32> {
        let limit = self.header.bound.max(PORTABLE_BOUND);
        let numbers = self.numbers();
        let highest = self
            .defined_ids()
            .map(|id| self.number(id))
            .max()
            .unwrap_or(0);
        if highest < limit {
            let words = Writer::write(self, &numbers, self.header.bound.max(highest + 1));
            if words[BOUND_WORD] <= limit && words[BOUND_WORD] != u32::MAX || self.clock == 0 {
                return words;
            }
        }
        let mut numbers = vec![0; self.ids.len()];
        let mut bound = 1;
        for (number, id) in numbers.iter_mut().zip(&self.ids).skip(1) {
            if id.def != Inst::NONE || id.strong | id.annotations | id.mentions != 0 {
                *number = bound;
                bound += 1;
            }
        }
        Writer::write(self, &numbers, bound)
    }

    /// A header and `insts` alone, with no lines or scopes. Every id keeps its number.
    pub(crate) fn excerpt(&self, insts: impl Iterator<Item = Inst>) -> Vec<u32> {
        let numbers = self.numbers();
        let mut writer = Writer::new(self, &numbers, self.bound());
        writer.without_markers(insts);
        writer.finish()
    }

    /// The number of each id, by its handle.
    fn numbers(&self) -> Vec<u32> {
        self.ids.iter().map(|id| id.number).collect()
    }
}

struct Writer<'a> {
    module: &'a Module,
    numbers: &'a [u32],
    words: Vec<u32>,
    bound: u32,
    /// The location that a reader of the words so far would assume.
    in_force: Location,
    /// Markers whose own id is spoken for. Further copies of them get new ids.
    taken: InstSet,
}

impl<'a> Writer<'a> {
    fn new(module: &'a Module, numbers: &'a [u32], bound: u32) -> Self {
        let mut words = Vec::with_capacity(module.live * 5);
        words.extend(module.header.to_words());
        Writer {
            module,
            numbers,
            words,
            bound,
            in_force: Location::default(),
            taken: InstSet::default(),
        }
    }

    fn write(module: &'a Module, numbers: &'a [u32], bound: u32) -> Vec<u32> {
        let mut writer = Writer::new(module, numbers, bound);
        if module.has_markers() {
            writer.with_markers();
        } else {
            writer.without_markers(module.instructions());
        }
        writer.finish()
    }

    fn finish(mut self) -> Vec<u32> {
        self.words[BOUND_WORD] = self.bound;
        self.words
    }

    fn number(&self, id: Id) -> u32 {
        self.numbers.get(id.0 as usize).copied().unwrap_or(0)
    }

    fn fresh_number(&mut self) -> u32 {
        let number = self.bound;
        self.bound = number.saturating_add(1);
        number
    }

    fn instruction(&mut self, inst: Inst, result: u32) {
        let data = self.module.data(inst);
        let first = self.words.len();
        self.words.push(0);
        if let Some(ty) = self.module.result_type(inst).some() {
            self.words.push(self.number(ty));
        }
        if !data.result.is_none() {
            self.words.push(result);
        }
        for slot in data.operands() {
            let word = self.module.pool[slot];
            self.words.push(if self.module.links[slot].is_id() {
                self.number(Id(word))
            } else {
                word
            });
        }
        self.words[first] = ((self.words.len() - first) as u32) << 16 | u32::from(data.op.0);
    }

    fn without_markers(&mut self, insts: impl Iterator<Item = Inst>) {
        insts.for_each(|inst| self.instruction(inst, self.number(self.module.result(inst))));
    }

    fn with_markers(&mut self) {
        let module = self.module;
        for marker in module.leads.values().flatten() {
            self.taken.insert(*marker);
        }
        let mut follows_merge = false;
        for inst in module.instructions() {
            let op = module.op(inst);
            // Nothing may come between a merge and its branch.
            if !follows_merge {
                self.locate(inst);
            }
            self.instruction(inst, self.number(module.result(inst)));
            follows_merge = op.is_merge();
            if op.is_terminator() {
                self.in_force = Location::default();
            }
        }
        self.lead(Section::MARKERS);
    }

    /// Writes the markers that the input had in front of `inst`.
    fn lead(&mut self, inst: Inst) {
        let module = self.module;
        for marker in module.leading_markers(inst) {
            self.instruction(marker, self.number(module.result(marker)));
            if let Some(kind) = module.marker_kind(marker) {
                self.in_force = self.in_force.after(marker, kind);
            }
        }
    }

    /// Writes the markers in front of `inst`: the input's, and those that it needs besides, as far as
    /// they may stand there. A line ends before its scope does, and begins after it.
    fn locate(&mut self, inst: Inst) {
        let module = self.module;
        let wanted = module.location(inst);
        let is_scope = |marker| {
            matches!(
                module.marker_kind(marker),
                Some(Marker::Scope | Marker::NoScope)
            )
        };
        if wanted.line().is_none() && module.leading_markers(inst).all(is_scope) {
            self.restore_line(inst, wanted);
        }
        if !module.leading_markers(inst).any(is_scope) {
            self.restore_scope(inst, wanted);
        }
        self.lead(inst);
        self.restore_scope(inst, wanted);
        self.restore_line(inst, wanted);
    }

    fn restore_scope(&mut self, inst: Inst, wanted: Location) {
        if self.change(
            inst,
            self.in_force.scope(),
            wanted.scope(),
            DebugOp::DebugNoScope,
        ) {
            self.in_force.scope = wanted.scope;
        }
    }

    fn restore_line(&mut self, inst: Inst, wanted: Location) {
        if self.change(
            inst,
            self.in_force.line(),
            wanted.line(),
            DebugOp::DebugNoLine,
        ) {
            self.in_force.line = wanted.line;
        }
    }

    /// Goes from one marker to another, or with `end` to none. Says whether it wrote anything.
    fn change(&mut self, before: Inst, from: Option<Inst>, to: Option<Inst>, end: DebugOp) -> bool {
        let module = self.module;
        let content = |marker: Inst| (module.op(marker), module.words(marker));
        let Some(model) = to.or(from) else {
            return false;
        };
        if from.map(content) == to.map(content) || !self.may_precede(model, before) {
            return false;
        }
        if to.is_some() {
            let own = module.result(model);
            let result = if own.is_none() || self.taken.insert(model) {
                self.number(own)
            } else {
                self.fresh_number()
            };
            self.instruction(model, result);
        } else if module.op(model) == Op::Line {
            self.words.push(first_word(Op::NoLine, 1));
        } else if let Some(ops::AnyExtInst { set, .. }) = module.get(model) {
            let (ty, set) = (self.number(module.result_type(model)), self.number(set));
            let result = self.fresh_number();
            self.words
                .extend([first_word(Op::ExtInst, 5), ty, result, set, end.0]);
        }
        true
    }

    fn may_precede(&self, marker: Inst, inst: Inst) -> bool {
        let module = self.module;
        let in_block = module.block_of(inst).is_some();
        match (module.ext_inst(marker), module.op(inst)) {
            (_, Op::FunctionEnd) => false,
            (None, op) => in_block || Section::of(op) >= Section::Globals,
            (
                Some((ExtSet::ShaderDebugInfo, _)),
                Op::Phi | Op::Variable | Op::UntypedVariableKHR,
            ) => false,
            (Some(_), _) => in_block,
        }
    }
}
