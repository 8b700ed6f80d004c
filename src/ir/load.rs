//! From words to a [`Module`].

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::module::{IdData, InstData};
use super::operand::Link;
use super::{Id, Inst, Location, Module, Section, annotations, ops};
use crate::binary::{BinaryError, Instruction, Reader, by_number};
use crate::grammar::{ExtSet, Op};

/// Why words are no module. A `position` counts the instructions before the one at fault.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// The words are no sequence of known instructions.
    #[error(transparent)]
    Binary(#[from] BinaryError),
    /// An id is 0, or not below the header's bound.
    #[error("{}", self.message(by_number))]
    #[non_exhaustive]
    #[expect(missing_docs, reason = "the message shows each field")]
    OutOfBound {
        position: usize,
        number: u32,
        bound: u32,
    },
    /// Two instructions have the same result.
    #[error("{}", self.message(by_number))]
    #[non_exhaustive]
    #[expect(missing_docs, reason = "the message shows each field")]
    Redefined { position: usize, number: u32 },
    /// Instructions do not nest into functions and blocks.
    #[error("{op} {problem}")]
    #[non_exhaustive]
    #[expect(missing_docs, reason = "the message shows each field")]
    Nesting {
        position: usize,
        op: Op,
        problem: &'static str,
    },
}

impl LoadError {
    /// What is wrong. `spell` writes an id, `%` included, given its number.
    pub fn message(&self, mut spell: impl FnMut(u32) -> String) -> String {
        match self {
            LoadError::Binary(error) => error.message(spell),
            LoadError::OutOfBound { number, bound, .. } => format!(
                "id {} is outside the module's bound of {bound}",
                spell(*number)
            ),
            LoadError::Redefined { number, .. } => format!("{} is defined twice", spell(*number)),
            LoadError::Nesting { .. } => self.to_string(),
        }
    }

    /// How many instructions come before the one at fault, where that is known.
    pub fn position(&self) -> Option<usize> {
        match *self {
            LoadError::Binary(_) => None,
            LoadError::OutOfBound { position, .. }
            | LoadError::Redefined { position, .. }
            | LoadError::Nesting { position, .. } => Some(position),
        }
    }
}

impl Module {
    /// Reads a module. [`to_words`](Self::to_words) gives a valid one back word for word.
    ///
    /// Only what the IR cannot hold is an error here; finding the rest is the verifier's job.
    pub fn from_words(words: &[u32]) -> Result<Module, LoadError> {
        let mut reader = Reader::new(words)?;
        let mut loader = Loader::new(Module::empty(reader.header()), words.len());
        while let Some(instruction) = reader.read()? {
            loader.add(&instruction)?;
        }
        loader.finish()
    }

    /// Notes what `inst` says about the whole module, once its operands are in place.
    pub(super) fn register(&mut self, inst: Inst) {
        match self.op(inst) {
            Op::ExtInstImport
                if let Some(ops::ExtInstImport { name }) = self.get(inst)
                    && let Some(set) = ExtSet::from_name(&name.to_string()) =>
            {
                self.ext_sets.insert(self.result(inst), set);
            }
            Op::ExecutionMode => self.mentions_reconvergence |= self.asks_to_reconverge(inst),
            _ if let Some(ops::AnyDecorate { decoration, .. }) = self.get(inst) => {
                self.mentioned |= annotations::bit(decoration);
            }
            _ => {}
        }
    }
}

struct Loader {
    module: Module,
    /// Numbers below this are their own handles. The rest, if any, are in `sparse`.
    dense: u32,
    sparse: FxHashMap<u32, Id>,
    section: Section,
    function: Option<Inst>,
    block: Option<Inst>,
    location: Location,
    lead: SmallVec<[Inst; 2]>,
}

impl Loader {
    fn new(mut module: Module, word_count: usize) -> Loader {
        let dense = module.header.bound.clamp(1, (word_count / 2) as u32 + 1);
        module.ids.reserve(word_count / 2);
        module.ids.extend((1..dense).map(|number| IdData {
            number,
            ..IdData::default()
        }));
        // Room for what passes add, which spares most modules a reallocation.
        module.insts.reserve(word_count / 2);
        module.pool.reserve(word_count * 3 / 2);
        module.links.reserve(word_count * 3 / 2);
        Loader {
            module,
            dense,
            sparse: FxHashMap::default(),
            section: Section::Capabilities,
            function: None,
            block: None,
            location: Location::default(),
            lead: SmallVec::new(),
        }
    }

    fn position(&self) -> usize {
        self.module.live
    }

    #[inline]
    fn id(&mut self, number: u32) -> Result<Id, LoadError> {
        if (1..self.dense).contains(&number) {
            Ok(Id(number))
        } else {
            self.sparse_id(number)
        }
    }

    fn sparse_id(&mut self, number: u32) -> Result<Id, LoadError> {
        let bound = self.module.header.bound;
        if number == 0 || number >= bound {
            return Err(LoadError::OutOfBound {
                position: self.position(),
                number,
                bound,
            });
        }
        let ids = &mut self.module.ids;
        Ok(*self.sparse.entry(number).or_insert_with(|| {
            ids.push(IdData {
                number,
                ..IdData::default()
            });
            Id(ids.len() as u32 - 1)
        }))
    }

    fn add(&mut self, instruction: &Instruction<'_>) -> Result<(), LoadError> {
        let inst = self.store(instruction)?;
        if let Some(kind) = self.module.marker_kind(inst) {
            self.module.attach(inst, Section::MARKERS, Inst::NONE);
            self.location = self.location.after(inst, kind);
            self.lead.push(inst);
            self.section = self.section.max(Section::Globals);
        } else {
            self.place(inst)?;
            if !self.lead.is_empty() {
                self.module
                    .leads
                    .insert(inst, std::mem::take(&mut self.lead));
            }
            if self.location != Location::default() {
                self.module.locations[inst] = self.location;
                if instruction.op.is_terminator() {
                    self.location = Location::default();
                }
            }
        }
        self.module.live += 1;
        Ok(())
    }

    /// Enters the instruction in the arena, with its definition and its uses.
    fn store(&mut self, instruction: &Instruction<'_>) -> Result<Inst, LoadError> {
        let inst = Inst(self.module.insts.len() as u32);
        let start = self.module.pool.len();
        let skipped = usize::from(instruction.result_type.is_some())
            + usize::from(instruction.result.is_some());
        let words = &instruction.words[1 + skipped..];
        self.module.pool.push(0);
        self.module.pool.extend_from_slice(words);
        self.module
            .links
            .resize(self.module.pool.len(), Link::LITERAL);

        if let Some(number) = instruction.result_type {
            self.store_id(inst, start, number)?;
        }
        for operand in instruction.operands[skipped..]
            .iter()
            .filter(|operand| operand.is_id())
        {
            let at = usize::from(operand.start);
            self.store_id(inst, start + at - skipped, instruction.words[at])?;
        }

        let mut result = Id::NONE;
        if let Some(number) = instruction.result {
            result = self.id(number)?;
            if self.module.def(result).is_some() {
                return Err(LoadError::Redefined {
                    position: self.position(),
                    number,
                });
            }
            self.module.ids[result.0 as usize].def = inst;
        }
        let len = words.len() as u32;
        let data = InstData {
            op: instruction.op,
            result,
            start: start as u32,
            len,
            capacity: len,
            ..InstData::EMPTY
        };
        self.module.insts.push(data);
        self.module.link_all(inst);
        self.module.register(inst);
        Ok(inst)
    }

    #[inline]
    fn store_id(&mut self, user: Inst, slot: usize, number: u32) -> Result<(), LoadError> {
        self.module.pool[slot] = self.id(number)?.0;
        self.module.links[slot] = Link::id(user);
        Ok(())
    }

    /// Appends `inst` to the block, function or section that is open.
    fn place(&mut self, inst: Inst) -> Result<(), LoadError> {
        let op = self.module.op(inst);
        let position = self.position();
        let refuse = |problem| {
            Err(LoadError::Nesting {
                position,
                op,
                problem,
            })
        };
        let parent = match (self.function, self.block, op) {
            (Some(_), _, Op::Function) => return refuse("is inside another function"),
            (_, Some(_), Op::Label | Op::FunctionEnd) => {
                return refuse("follows a block that has no terminator");
            }
            (_, Some(block), _) => {
                self.block = (!op.is_terminator()).then_some(block);
                block
            }
            (Some(function), None, Op::Label) => {
                self.block = Some(inst);
                function
            }
            (Some(function), None, Op::FunctionEnd) => {
                self.function = None;
                function
            }
            (Some(function), None, _)
                if op == Op::FunctionParameter || self.module.is_non_semantic(inst) =>
            {
                function
            }
            (Some(_), None, _) => return refuse("is outside any block"),
            (None, _, Op::Label | Op::FunctionParameter | Op::FunctionEnd | Op::Phi) => {
                return refuse("is outside any function");
            }
            (None, _, _) if op.is_terminator() || op.is_merge() => {
                return refuse("is outside any function");
            }
            (None, _, _) => {
                self.function = (op == Op::Function).then_some(inst);
                self.section_for(inst).node()
            }
        };
        self.module.attach(inst, parent, Inst::NONE);
        Ok(())
    }

    fn section_for(&mut self, inst: Inst) -> Section {
        let op = self.module.op(inst);
        let home = Section::of(op);
        if home >= self.section {
            self.section = home;
            return home;
        }
        // Non-semantic instructions and graph bodies may follow a function.
        let is_declaration = op.is_type()
            || op == Op::Variable
            || self.module.is_constant_or_spec(self.module.result(inst));
        if home == Section::Globals && !is_declaration {
            return Section::Functions;
        }
        self.module.misplaced.get_or_insert(inst);
        home
    }

    fn finish(mut self) -> Result<Module, LoadError> {
        if let Some(function) = self.function {
            let position = (function.0 - Section::FIRST_INSTRUCTION) as usize;
            return Err(LoadError::Nesting {
                position,
                op: Op::Function,
                problem: "has no OpFunctionEnd",
            });
        }
        if !self.lead.is_empty() {
            self.module.leads.insert(Section::MARKERS, self.lead);
        }
        self.module.loaded = self.module.insts.len() as u32;
        Ok(self.module)
    }
}
