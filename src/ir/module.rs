//! The storage of a module, and access to single instructions.

use std::collections::BTreeSet;
use std::sync::Arc;

use hashbrown::HashTable;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::entity::Entity;
use super::operand::Link;
use super::{Id, IdMap, Ids, Inst, InstMap, Location, Operand, Section};
use crate::binary::names::IdNames;
use crate::binary::{Header, decode_string};
use crate::grammar::{ExtSet, Glsl, Op};

/// A SPIR-V module.
#[derive(Clone, Debug)]
pub struct Module {
    pub(super) header: Header,
    pub(super) insts: Vec<InstData>,
    pub(super) ids: Vec<IdData>,
    /// Each instruction's result type, then its operands. An id is held as its handle.
    pub(super) pool: Vec<u32>,
    /// One for each word of `pool`.
    pub(super) links: Vec<Link>,
    pub(super) ext_sets: FxHashMap<Id, ExtSet>,
    pub(super) locations: InstMap<Location>,
    /// The line and scope instructions that the input had in front of an instruction.
    pub(super) leads: FxHashMap<Inst, SmallVec<[Inst; 2]>>,
    /// Types and constants by content, built on first need. Stale entries are harmless.
    pub(super) interned: Option<HashTable<(u64, Inst)>>,
    pub(super) next_number: u32,
    /// Instructions before this handle came from the input, in its order.
    pub(super) loaded: u32,
    pub(super) live: usize,
    pub(super) misplaced: Option<Inst>,
    pub(super) oversized: Option<Inst>,
    pub(super) globals_unsorted: bool,
    /// The long lists that ids were taken from since the module last settled.
    pub(super) lists_with_gaps: BTreeSet<Inst>,
    /// See [`Module::may_mention`].
    pub(super) mentioned: u64,
    /// Whether a `MaximallyReconvergesKHR` mode was ever seen.
    pub(super) mentions_reconvergence: bool,
    pub(super) clock: u64,
    pub(super) revisions: IdMap<Revision>,
    pub(super) globals_revision: u64,
    /// How the source spelled each number.
    pub(crate) spellings: Option<Arc<IdNames>>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct InstData {
    pub op: Op,
    pub result: Id,
    /// Where the result type is in the pool. `len` operands follow, with room for `capacity`.
    pub start: u32,
    pub len: u32,
    pub capacity: u32,
    pub parent: Inst,
    pub prev: Inst,
    pub next: Inst,
    pub first: Inst,
    pub last: Inst,
}

impl InstData {
    pub const EMPTY: InstData = InstData {
        op: Op::Nop,
        result: Id::NONE,
        start: 0,
        len: 0,
        capacity: 0,
        parent: Inst::NONE,
        prev: Inst::NONE,
        next: Inst::NONE,
        first: Inst::NONE,
        last: Inst::NONE,
    };

    pub fn operands(&self) -> std::ops::Range<usize> {
        let first = self.start as usize + 1;
        first..first + self.len as usize
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct IdData {
    pub def: Inst,
    pub number: u32,
    /// The pool slots that head the rings of uses; 0 for an empty ring.
    pub strong: u32,
    /// Names and decorations.
    pub annotations: u32,
    /// Interface lists and debug records, of which there may be thousands.
    pub mentions: u32,
}

/// When a function last changed, on the module's clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Revision {
    pub any: u64,
    /// The last change to its blocks, branches or merges.
    pub control_flow: u64,
}

impl Module {
    pub(super) fn empty(header: Header) -> Module {
        Module {
            header,
            insts: vec![InstData::EMPTY; Section::FIRST_INSTRUCTION as usize],
            ids: vec![IdData::default()],
            pool: vec![0],
            links: vec![Link::LITERAL],
            ext_sets: FxHashMap::default(),
            locations: InstMap::default(),
            leads: FxHashMap::default(),
            interned: None,
            next_number: header.bound.max(1),
            loaded: 0,
            live: 0,
            misplaced: None,
            oversized: None,
            globals_unsorted: false,
            lists_with_gaps: BTreeSet::new(),
            mentioned: 0,
            mentions_reconvergence: false,
            clock: 0,
            revisions: IdMap::default(),
            globals_revision: 0,
            spellings: None,
        }
    }

    /// Becomes `other`, in a way that counts as a change to everything.
    pub(crate) fn replace_by(&mut self, other: Module) {
        let clock = self.clock.max(other.clock) + 1;
        *self = Module {
            clock,
            globals_revision: clock,
            spellings: other.spellings.or(self.spellings.take()),
            ..other
        };
    }

    #[inline]
    pub(super) fn data(&self, inst: Inst) -> &InstData {
        &self.insts[inst.index()]
    }

    #[inline]
    pub(super) fn data_mut(&mut self, inst: Inst) -> &mut InstData {
        &mut self.insts[inst.index()]
    }

    /// What is known of `id`; nothing, if it is a literal that was mistaken for an id.
    #[inline]
    pub(super) fn id_data(&self, id: Id) -> &IdData {
        self.ids.get(id.index()).unwrap_or(&self.ids[0])
    }

    /// The SPIR-V version, as major and minor.
    pub fn version(&self) -> (u8, u8) {
        let [_, major, minor, _] = self.header.version.to_be_bytes();
        (major, minor)
    }

    /// The number of instructions.
    pub fn instruction_count(&self) -> usize {
        self.live
    }

    /// The number that `id` is written as. New ids count up from the input's bound.
    pub fn number(&self, id: Id) -> u32 {
        self.id_data(id).number
    }

    /// A number above that of every id.
    pub(crate) fn bound(&self) -> u32 {
        self.next_number
    }

    /// Every id that has a definition.
    pub fn defined_ids(&self) -> impl Iterator<Item = Id> + '_ {
        (1..self.ids.len() as u32)
            .map(Id)
            .filter(|&id| self.def(id).is_some())
    }

    /// How many instructions came before `inst` in the input; `None` for a new one.
    pub fn input_position(&self, inst: Inst) -> Option<usize> {
        let loaded = Section::FIRST_INSTRUCTION..self.loaded;
        loaded
            .contains(&inst.0)
            .then(|| (inst.0 - loaded.start) as usize)
    }

    /// The first instruction that the input had out of section order. Loading put it in its section.
    pub(crate) fn misplaced(&self) -> Option<Inst> {
        self.misplaced
    }

    /// An instruction that was given more operands than the binary form can hold.
    pub(crate) fn oversized(&self) -> Option<Inst> {
        self.oversized.filter(|&inst| self.is_live(inst))
    }

    /// A count that every edit raises.
    pub(crate) fn clock(&self) -> u64 {
        self.clock
    }

    pub(crate) fn revision(&self, function: Id) -> Revision {
        self.revisions[function]
    }

    /// When a global instruction was last changed in place. Additions and removals do not count.
    pub(crate) fn globals_revision(&self) -> u64 {
        self.globals_revision
    }

    /// The opcode of `inst`.
    #[inline]
    pub fn op(&self, inst: Inst) -> Op {
        self.data(inst).op
    }

    /// The id that `inst` defines, or [`Id::NONE`].
    #[inline]
    pub fn result(&self, inst: Inst) -> Id {
        self.data(inst).result
    }

    /// The result type of `inst`, or [`Id::NONE`].
    #[inline]
    pub fn result_type(&self, inst: Inst) -> Id {
        Id(self.pool[self.data(inst).start as usize])
    }

    /// The instruction that defines `id`, unless there is none or it was removed.
    #[inline]
    pub fn def(&self, id: Id) -> Option<Inst> {
        self.id_data(id).def.some()
    }

    /// The opcode that defines `id`; `OpNop` if nothing does.
    #[inline]
    pub fn op_of(&self, id: Id) -> Op {
        self.op(self.id_data(id).def)
    }

    /// The type of the value `id`, or [`Id::NONE`].
    #[inline]
    pub fn type_of(&self, id: Id) -> Id {
        self.result_type(self.id_data(id).def)
    }

    /// The number of operand words.
    #[inline]
    pub fn operand_count(&self, inst: Inst) -> usize {
        self.data(inst).len as usize
    }

    /// The operand words. Ids appear as handles, which is enough to compare or hash instructions.
    #[inline]
    pub(crate) fn words(&self, inst: Inst) -> &[u32] {
        &self.pool[self.data(inst).operands()]
    }

    /// The operand at `index`, which should be an id; [`Id::NONE`] past the end.
    #[inline]
    pub fn id(&self, inst: Inst, index: usize) -> Id {
        Id(self.literal(inst, index).unwrap_or(0))
    }

    /// The operands from `start` on, which should all be ids.
    #[inline]
    pub fn ids(&self, inst: Inst, start: usize) -> Ids<'_> {
        Ids(self.literals(inst, start))
    }

    /// The operand at `index`, which should be a literal.
    #[inline]
    pub fn literal(&self, inst: Inst, index: usize) -> Option<u32> {
        self.words(inst).get(index).copied()
    }

    /// The operands from `start` on, which should all be literals.
    #[inline]
    pub fn literals(&self, inst: Inst, start: usize) -> &[u32] {
        self.words(inst).get(start..).unwrap_or_default()
    }

    /// The bytes of the string that begins at operand `start`.
    pub fn string(&self, inst: Inst, start: usize) -> Vec<u8> {
        decode_string(self.literals(inst, start))
    }

    /// Every operand, marked id or literal.
    pub fn operands(
        &self,
        inst: Inst,
    ) -> impl DoubleEndedIterator<Item = Operand> + ExactSizeIterator + Clone + '_ {
        let range = self.data(inst).operands();
        let marked = self.pool[range.clone()].iter().zip(&self.links[range]);
        marked.map(|(&word, link)| match link.is_id() {
            true => Operand::Id(Id(word)),
            false => Operand::Literal(word),
        })
    }

    /// The operands that are ids, without the result type.
    pub fn id_operands(&self, inst: Inst) -> impl DoubleEndedIterator<Item = Id> + Clone + '_ {
        self.operands(inst).filter_map(Operand::id)
    }

    /// The set and the instruction number of an extended instruction.
    #[inline]
    pub(crate) fn ext_inst(&self, inst: Inst) -> Option<(ExtSet, u32)> {
        match (self.op(inst), self.words(inst)) {
            (Op::ExtInst | Op::ExtInstWithForwardRefsKHR, &[set, number, ..]) => {
                Some((self.ext_set(Id(set))?, number))
            }
            _ => None,
        }
    }

    /// The set that `import` names.
    pub(crate) fn ext_set(&self, import: Id) -> Option<ExtSet> {
        self.ext_sets.get(&import).copied()
    }

    /// Which GLSL.std.450 instruction `inst` is. Its arguments begin at operand 2.
    pub fn glsl(&self, inst: Inst) -> Option<Glsl> {
        let (set, number) = self.ext_inst(inst)?;
        (set == ExtSet::Glsl).then_some(Glsl(number))
    }
}
