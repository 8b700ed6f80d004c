//! Finds the values that are to come from the inputs: undefined ones, and on request some constants.

use super::leaves::Leaves;
use super::locals::{is_local, local_store};
use crate::grammar::Op;
use crate::ir::{Id, IdMap, Inst, Module, Use, ops};

/// Something that gets a value from the inputs.
pub(super) enum Source {
    Variable(Id),
    /// An operand, with its type.
    Operand(Use, Id),
}

/// Whether constants that stand in for inputs are sources too.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Constants {
    Kept,
    Varied,
}

#[derive(Default)]
pub(super) struct Sources {
    /// Each one, with the instruction that its code goes before: the first of a function.
    pub list: Vec<(Inst, Source)>,
    pub has_constants: bool,
}

/// The sources of `functions`, which are all that the functions `entries` reach.
pub(super) fn find(
    module: &Module,
    entries: &[Id],
    functions: &[Id],
    constants: Constants,
    leaves: &mut Leaves,
) -> Sources {
    let mut starts: IdMap<Option<Inst>> = IdMap::default();
    let (mut sources, mut variables) = (Sources::default(), Variables::default());
    for &function in functions {
        let Some(start) = module
            .entry_block(function)
            .map(|block| module.after_prologue(block))
        else {
            continue;
        };
        starts[function] = Some(start);
        for inst in module
            .body(function)
            .filter(|&inst| !module.is_non_semantic(inst))
        {
            variables.note(module, inst, function);
            for (index, operand) in module.operands(inst).enumerate() {
                let (used, id) = (
                    Use {
                        user: inst,
                        operand: Some(index),
                    },
                    operand.id().unwrap_or(Id::NONE),
                );
                let is_varied = constants == Constants::Varied
                    && module.is_constant_or_spec(id)
                    && stands_for_input(module, used);
                let is_undefined =
                    module.op_of(id) == Op::Undef && !tolerates_undefined(module.op(inst));
                if (is_varied || is_undefined) && leaves.can_invent(module, module.type_of(id)) {
                    sources
                        .list
                        .push((start, Source::Operand(used, module.type_of(id))));
                    sources.has_constants |= is_varied;
                }
            }
        }
    }
    for (variable, mentions) in variables.list {
        let is_varied = constants == Constants::Varied && mentions.has_initializer;
        let is_undefined = !mentions.has_initializer && !mentions.is_written_first;
        let ty = module.pointee(variable).unwrap_or(Id::NONE);
        if mentions.is_read && (is_varied || is_undefined) && leaves.can_invent(module, ty) {
            // A private variable that one function uses is still used by that alone.
            let owners = mentions
                .only_in
                .as_ref()
                .map_or(entries, std::slice::from_ref);
            let places = owners.iter().filter_map(|&function| starts[function]);
            sources
                .list
                .extend(places.map(|at| (at, Source::Variable(variable))));
            sources.has_constants |= is_varied;
        }
    }
    sources
}

/// Whether an `OpUndef` only fills out the result of `op`, and is left for the pass to deal with.
fn tolerates_undefined(op: Op) -> bool {
    matches!(
        op,
        Op::Phi | Op::CompositeConstruct | Op::CompositeInsert | Op::VectorShuffle | Op::Variable
    )
}

/// Whether a constant in this place is where real code would have a value: it chooses the arm of a
/// selection, starts a loop, or is the first of two constant operands.
fn stands_for_input(module: &Module, used: Use) -> bool {
    let merge = || Some(module.op(module.merge_instruction(module.block_of(used.user)?)?));
    match module.op(used.user) {
        Op::BranchConditional | Op::Switch => merge() == Some(Op::SelectionMerge),
        Op::Phi => merge() == Some(Op::LoopMerge),
        _ => module
            .get(used.user)
            .is_some_and(|ops::Binary { right, .. }| {
                module.is_operand(used, ops::Binary::left) && module.is_constant_or_spec(right)
            }),
    }
}

/// The local variables in the order of their first accesses.
#[derive(Default)]
struct Variables {
    list: Vec<(Id, Mentions)>,
    places: IdMap<Option<usize>>,
}

struct Mentions {
    has_initializer: bool,
    /// Whether the first access in the order of the code writes all of it.
    is_written_first: bool,
    is_read: bool,
    only_in: Option<Id>,
}

impl Variables {
    fn note(&mut self, module: &Module, inst: Inst, function: Id) {
        if module.op(inst).derives_pointer() {
            return;
        }
        let target = local_store(module, inst).map(|(target, _)| target);
        for pointer in module.id_operands(inst).filter(|&id| is_local(module, id)) {
            let variable = module.base_pointer(pointer);
            let Some(ops::Variable { initializer, .. }) = module.get_def(variable) else {
                continue;
            };
            let place = *self.places[variable].get_or_insert_with(|| {
                let first = Mentions {
                    has_initializer: initializer.is_some(),
                    is_written_first: target == Some(variable),
                    is_read: false,
                    only_in: Some(function),
                };
                self.list.push((variable, first));
                self.list.len() - 1
            });
            let (_, mentions) = &mut self.list[place];
            mentions.is_read |= target != Some(pointer);
            mentions.only_in = mentions.only_in.filter(|&only| only == function);
        }
    }
}
