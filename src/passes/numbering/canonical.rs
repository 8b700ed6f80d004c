//! `--canonicalize-ids`: numbers ids by hashes of what they are, so that similar shaders get similar
//! numbers.
//!
//! Shader packs store these numbers, so every constant and oddity here is part of a format: that of
//! `spirv-opt`. All arithmetic wraps.

use std::collections::BTreeMap;

use super::type_hash::{DEFERRED, TypeHashes, is_hashed};
use super::would_change;
use crate::grammar::Op;
use crate::ir::{Id, IdMap, Inst, Module, Section, ops};
use crate::passes::{Context, Pass, PassResult, Rewrite};

const CANONICALIZE: Rewrite = Rewrite::new(
    "canonicalize-ids",
    "numbers all ids by hashes of what they define, and drops OpNop",
);

pub(super) const PASS: Pass = Pass::new(
    "canonicalize-ids",
    "gives similar shaders similar ids, so that they compress well together",
    &[CANONICALIZE],
    run,
);

/// The numbers that one stage's hashes point into.
struct NumberRange {
    first: u32,
    len: u32,
}

const TYPES: NumberRange = NumberRange {
    first: 8,
    len: 3011,
};
const NAMES: NumberRange = NumberRange {
    first: 3019,
    len: 3011,
};
const BODIES: NumberRange = NumberRange {
    first: 6203,
    len: 19071,
};
const REST: NumberRange = NumberRange { first: 1, len: 1 };

fn run(cx: &mut Context<'_>) -> PassResult {
    let mut numbering = Numbering::default();
    numbering.types_and_constants(cx);
    numbering.names(cx);
    cx.functions()
        .for_each(|function| numbering.body(cx, function));
    numbering.rest(cx);

    let nops: Vec<Inst> = cx
        .instructions()
        .filter(|&inst| cx.op(inst) == Op::Nop)
        .collect();
    let has_work = !nops.is_empty() || would_change(cx, &numbering.numbers);
    let first = cx.instructions().next();
    if let Some(first) = first.filter(|_| has_work) {
        cx.rewrite(CANONICALIZE, first, |edit| {
            nops.iter().for_each(|&nop| edit.remove(nop));
            edit.renumber(|id| numbering.numbers[id]);
        })?;
    }
    Ok(())
}

#[derive(Default)]
struct Numbering {
    /// Zero where an id has no number yet.
    numbers: IdMap<u32>,
    /// For a number that is taken, a higher one with none free in between; for a free one, itself.
    next_free: Vec<u32>,
}

impl Numbering {
    /// Gives `id`, unless it has a number, the lowest free one from where `hash` points in `range`.
    fn claim(&mut self, id: Id, range: &NumberRange, hash: u32) {
        if id.is_none() || self.numbers[id] != 0 {
            return;
        }
        let mut number = range.first + hash % range.len;
        // Halving the path keeps a large function, which overfills its range, from going quadratic.
        while let next = self.successor(number)
            && next != number
        {
            self.next_free[number as usize] = self.successor(next);
            number = self.next_free[number as usize];
        }
        self.next_free.extend(self.next_free.len() as u32..=number);
        self.next_free[number as usize] = number + 1;
        self.numbers[id] = number;
    }

    fn successor(&self, number: u32) -> u32 {
        self.next_free
            .get(number as usize)
            .copied()
            .unwrap_or(number)
    }

    fn types_and_constants(&mut self, module: &Module) {
        let mut hashes = TypeHashes::new(module);
        for inst in module
            .section(Section::Globals)
            .filter(|&inst| is_hashed(module.op(inst)))
        {
            let id = module.result(inst);
            match hashes.of(id) {
                DEFERRED => {}
                hash => self.claim(id, &TYPES, hash),
            }
        }
    }

    /// Of the ids that share a name, the last one has it.
    fn names(&mut self, module: &Module) {
        const SEED: u32 = 1911;
        const FACTOR: u32 = 1009;
        let names = module
            .section(Section::Names)
            .filter_map(|inst| module.get(inst));
        let mut targets = BTreeMap::new();
        targets.extend(names.map(|ops::Name { target, name }| (name.to_bytes(), target)));
        for (name, target) in targets {
            let add = |hash: u32, &byte: &u8| {
                hash.wrapping_mul(FACTOR)
                    .wrapping_add_signed((byte as i8).into())
            };
            self.claim(target, &NAMES, name.iter().fold(SEED, add));
        }
    }

    /// Numbers each result by the opcodes around it.
    fn body(&mut self, module: &Module, function: Id) {
        const SEED_FACTOR: u32 = 17;
        const FACTOR: u32 = 30103;
        const WINDOW: [isize; 5] = [-1, -2, 0, 1, 2];
        let body = module
            .def(function)
            .into_iter()
            .flat_map(|def| module.subtree(def));
        let body: Vec<Inst> = body
            .filter(|&inst| module.op(inst) != Op::FunctionEnd)
            .collect();
        let seed = module.number(function).wrapping_mul(SEED_FACTOR);
        for (index, &inst) in body.iter().enumerate() {
            let window = WINDOW
                .iter()
                .filter_map(|&offset| index.checked_add_signed(offset));
            // `OpFunction` counts only in its own window.
            let window = window
                .filter(|&at| at != 0 || index == 0)
                .filter_map(|at| body.get(at));
            let hash = window.fold(seed, |hash, &near| {
                hash.wrapping_mul(FACTOR).wrapping_add(code(module, near))
            });
            self.claim(module.result(inst), &BODIES, hash);
        }
    }

    fn rest(&mut self, module: &Module) {
        let mut ids: Vec<Id> = module
            .defined_ids()
            .filter(|&id| self.numbers[id] == 0)
            .collect();
        ids.sort_by_key(|&id| module.number(id));
        ids.into_iter().for_each(|id| self.claim(id, &REST, 0));
    }
}

/// What an instruction adds to the hash of each window that it is in.
fn code(module: &Module, inst: Inst) -> u32 {
    const OPCODE_FACTOR: u32 = 19;
    let op = module.op(inst);
    let extended = module.ext_inst(inst).filter(|_| op == Op::ExtInst);
    (u32::from(op.0) * OPCODE_FACTOR).wrapping_add(extended.map_or(0, |(_, number)| number))
}
