//! Guesses which ids correspond in two modules that differ. A poor guess costs a longer diff, and
//! never a wrong verdict.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffOp, capture_diff_slices_deadline};

use super::items::{Item, Items, mix};
use crate::grammar::{Class, Op};

/// After this long, function bodies are matched coarsely.
const TIME_LIMIT: Duration = Duration::from_secs(2);

type Hashes = FxHashMap<u32, u64>;

/// The left id that each right id corresponds to, where there is one.
pub(super) fn pair_ids(left: &Items, right: &Items) -> FxHashMap<u32, u32> {
    let mut pairing = Pairing {
        sides: [left, right].map(Side::new),
        deadline: Instant::now() + TIME_LIMIT,
    };
    pairing.pair_globals(Ties::Skip, |side, item, id| {
        Some(mix(*side.names.get(&id)?, item.op.0.into()))
    });
    pairing.pair_by_structure(Ties::Skip);
    pairing.pair_globals(Ties::InOrder, |side, item, id| {
        (item.op == Op::Function).then(|| side.structure[&id])
    });
    pairing.pair_globals(Ties::InOrder, |_, item, _| {
        (item.op == Op::Function).then_some(0)
    });
    pairing.pair_bodies();
    pairing.pair_by_structure(Ties::InOrder);
    // What is left of these has changed, rather than gone.
    pairing.pair_globals(Ties::InOrder, |_, item, _| {
        has_identity(item.op).then_some(item.op.0.into())
    });
    pairing.pair_by_structure(Ties::InOrder);
    let [_, right] = pairing.sides;
    right.paired
}

/// Whether an id is still the same thing when its operands change. `%int_1` is not.
fn has_identity(op: Op) -> bool {
    matches!(op, Op::Variable | Op::TypeStruct | Op::Function)
}

/// What to do when several ids of one module have the same key.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Ties {
    Skip,
    InOrder,
}

struct Side<'a> {
    items: &'a Items,
    /// The declarations and the functions, with their results.
    globals: Vec<(&'a Item, u32)>,
    ops: FxHashMap<u32, Op>,
    names: Hashes,
    decorations: Hashes,
    /// A hash of each global's definition and, through their hashes, of its operands'.
    structure: Hashes,
    /// The left id of each pair that this side has an id in.
    paired: FxHashMap<u32, u32>,
}

impl<'a> Side<'a> {
    fn new(items: &'a Items) -> Self {
        let (free, fixed) = items.all.split_at(items.free);
        let globals = free
            .iter()
            .chain(fixed.iter().filter(|item| item.op == Op::Function));
        let globals: Vec<_> = globals
            .filter_map(|item| Some((item, item.result?)))
            .collect();
        let (mut names, mut decorations) = (Hashes::default(), Hashes::default());
        for item in free.iter().filter(|item| item.result.is_none()) {
            let table = match item.op.info().map(|info| info.class) {
                _ if item.op == Op::Name => &mut names,
                Some(Class::Annotation | Class::ModeSetting) => &mut decorations,
                _ => continue,
            };
            if let Some(target) = items.ids_of(item).next() {
                let sum = table.entry(target).or_default();
                *sum = sum.wrapping_add(items.hash(item, |_| 0));
            }
        }
        let ops = globals.iter().map(|&(item, id)| (id, item.op)).collect();
        Self {
            items,
            globals,
            ops,
            names,
            decorations,
            structure: Hashes::default(),
            paired: FxHashMap::default(),
        }
    }

    fn hash_structure(&mut self) {
        self.structure.clear();
        for &(item, id) in &self.globals {
            let hash = match self.paired.get(&id) {
                Some(&pair) => mix(0, pair.into()),
                None => self
                    .items
                    .hash(item, |id| self.structure.get(&id).copied().unwrap_or(0)),
            };
            self.structure.insert(id, hash);
        }
    }

    /// Each function's id and its instructions.
    fn functions(&self) -> impl Iterator<Item = (u32, &'a [Item])> + use<'a> {
        let functions =
            self.items.all[self.items.free..].chunk_by(|_, next| next.op != Op::Function);
        functions.filter_map(|body| Some((body.first()?.result?, body)))
    }

    /// Hashes that tell instructions apart by their literals, names, global operands and the
    /// opcodes that define their other operands.
    fn fine_keys(&self, body: &[Item]) -> Vec<u64> {
        let local = |item: &Item| {
            let name = self.names.get(&item.result?).copied().unwrap_or(0);
            Some((item.result?, mix(name, item.op.0.into())))
        };
        let locals: Hashes = body.iter().filter_map(local).collect();
        let id_hash = |id| {
            self.structure
                .get(&id)
                .or(locals.get(&id))
                .copied()
                .unwrap_or(0)
        };
        body.iter()
            .map(|item| self.items.hash(item, id_hash))
            .collect()
    }
}

struct Pairing<'a> {
    sides: [Side<'a>; 2],
    deadline: Instant,
}

impl Pairing<'_> {
    fn pair(&mut self, left: u32, right: u32) {
        let [left_pairs, right_pairs] = self.sides.each_mut().map(|side| &mut side.paired);
        if !left_pairs.contains_key(&left) && !right_pairs.contains_key(&right) {
            left_pairs.insert(left, left);
            right_pairs.insert(right, left);
        }
    }

    /// Pairs the globals that have no pair yet and have equal keys.
    fn pair_globals(&mut self, ties: Ties, key: impl Fn(&Side<'_>, &Item, u32) -> Option<u64>) {
        let mut groups = BTreeMap::<u64, [Vec<u32>; 2]>::new();
        for (index, side) in self.sides.iter_mut().enumerate() {
            side.hash_structure();
            for &(item, id) in side
                .globals
                .iter()
                .filter(|(_, id)| !side.paired.contains_key(id))
            {
                if let Some(key) = key(side, item, id) {
                    groups.entry(key).or_default()[index].push(id);
                }
            }
        }
        for [left, right] in groups.into_values() {
            if ties == Ties::InOrder || (left.len(), right.len()) == (1, 1) {
                left.into_iter()
                    .zip(right)
                    .for_each(|(left, right)| self.pair(left, right));
            }
        }
    }

    fn pair_by_structure(&mut self, ties: Ties) {
        self.pair_globals(ties, |side, _, id| {
            Some(mix(
                side.structure[&id],
                side.decorations.get(&id).copied().unwrap_or(0),
            ))
        });
        self.pair_globals(ties, |side, _, id| Some(side.structure[&id]));
    }

    fn pair_bodies(&mut self) {
        self.sides.iter_mut().for_each(Side::hash_structure);
        let left_bodies: FxHashMap<_, _> = self.sides[0].functions().collect();
        for (function, right) in self.sides[1].functions() {
            let pair = self.sides[1].paired.get(&function);
            if let Some(&left) = pair.and_then(|pair| left_bodies.get(pair)) {
                self.pair_body(left, right);
            }
        }
    }

    /// Lines two bodies up by fine keys, and the stretches that differ by opcode.
    fn pair_body(&mut self, left: &[Item], right: &[Item]) {
        let opcodes = |items: &[Item]| {
            items
                .iter()
                .map(|item| item.op.0.into())
                .collect::<Vec<_>>()
        };
        for step in self.diff(
            &self.sides[0].fine_keys(left),
            &self.sides[1].fine_keys(right),
        ) {
            let (left, right) = (&left[step.old_range()], &right[step.new_range()]);
            for step in self.diff(&opcodes(left), &opcodes(right)) {
                if let DiffOp::Equal { .. } = step {
                    let pairs = left[step.old_range()].iter().zip(&right[step.new_range()]);
                    pairs.for_each(|(left, right)| self.pair_instructions(left, right));
                }
            }
        }
    }

    fn diff(&self, left: &[u64], right: &[u64]) -> Vec<DiffOp> {
        capture_diff_slices_deadline(Algorithm::Myers, left, right, Some(self.deadline))
    }

    /// Pairs two instructions' results, and the look-alike globals that they use in one place.
    fn pair_instructions(&mut self, left: &Item, right: &Item) {
        if let Some((left, right)) = left.result.zip(right.result) {
            self.pair(left, right);
        }
        for (left, right) in self.sides[0]
            .items
            .ids_of(left)
            .zip(self.sides[1].items.ids_of(right))
        {
            let [a, b] = &self.sides;
            let are_alike = a.ops.get(&left).is_some_and(|op| {
                (has_identity(*op) && b.ops.get(&right) == Some(op))
                    || a.structure.get(&left) == b.structure.get(&right)
            });
            if are_alike {
                self.pair(left, right);
            }
        }
    }
}
