//! Unrolling counted loops, in full or by a factor.

use rustc_hash::FxHashSet;

use super::copy::{Renaming, copy_blocks, renamed};
use crate::analysis::Loop;
use crate::analysis::effects::is_pure;
use crate::grammar::{LoopControl, Op};
use crate::ir::{At, Editor, Id, Inst, Module, Operand, Use, View, ops};
use crate::passes::{Context, PassResult, Rewrite};

pub(super) const UNROLL: Rewrite = Rewrite::new(
    "unroll-loop",
    "replaces a counted loop by copies of its body",
);

pub(super) const UNROLL_PARTLY: Rewrite = Rewrite::new(
    "unroll-partly",
    "makes each trip of a counted loop do the work of several",
);

const DEFAULT_MAX_SIZE: u64 = 100_000;

/// Past this size, saving the branches is not worth the copies.
const MAX_SIZE_WITHOUT_INDEX: u64 = 1_000;

/// Each round unrolls the innermost loops.
const MAX_NESTING: usize = 32;

pub(super) fn unroll_loops(cx: &mut Context<'_>, function: Id) -> PassResult {
    let max_size = cx.argument().map_or(DEFAULT_MAX_SIZE, |size| size as u64);
    unroll(cx, function, |_, _| max_size)
}

pub(super) fn unroll_where_useful(cx: &mut Context<'_>, function: Id) -> PassResult {
    unroll(cx, function, |module, found| {
        match counts_an_index(module, found) {
            true => DEFAULT_MAX_SIZE,
            false => MAX_SIZE_WITHOUT_INDEX,
        }
    })
}

/// The factor after `--loop-unroll-partial`.
pub(super) fn factor(text: &str) -> Option<u64> {
    text.parse().ok().filter(|&factor| factor > 0)
}

pub(super) fn unroll_partly(cx: &mut Context<'_>, function: Id) -> PassResult {
    let Some(factor @ 2..) = factor(cx.text_argument()) else {
        return Ok(());
    };
    for found in cx.loops(function).iter() {
        if asks_to_unroll(cx, found.header)
            && let Some(counted) = CountedLoop::find(cx, found)
        {
            cx.check_growth(counted.size(cx).saturating_mul(factor.min(counted.trips)))?;
            let place = cx.before_exit(found.header);
            match factor < counted.trips {
                true => cx.rewrite(UNROLL_PARTLY, place, |edit| counted.unroll_by(edit, factor))?,
                false => cx.rewrite(UNROLL, place, |edit| counted.unroll(edit))?,
            };
        }
    }
    Ok(())
}

/// Whether unrolling may make an index constant, since it is computed from a counter.
fn counts_an_index(module: &Module, found: &Loop) -> bool {
    let mut pending: Vec<Id> = found
        .induction_variables(module)
        .map(|it| it.value)
        .collect();
    let mut seen = FxHashSet::default();
    while let Some(value) = pending.pop() {
        let is_inside = |&user: &Inst| module.block_of(user).is_some_and(|it| found.contains(it));
        for user in module.users(value).filter(is_inside) {
            match module.op(user) {
                Op::VectorExtractDynamic | Op::VectorInsertDynamic => return true,
                _ if module.get::<ops::AnyAccessChain>(user).is_some() => return true,
                _ if is_pure(module, user) && seen.insert(user) => {
                    pending.push(module.result(user))
                }
                _ => {}
            }
        }
    }
    false
}

fn unroll(
    cx: &mut Context<'_>,
    function: Id,
    max_size: impl Fn(&Module, &Loop) -> u64,
) -> PassResult {
    for _ in 0..MAX_NESTING {
        let headers: Vec<Id> = cx
            .blocks(function)
            .filter(|&block| asks_to_unroll(cx, block))
            .collect();
        if headers.is_empty() {
            break;
        }
        let (loops, start) = (cx.loops(function), cx.clock());
        // Outer loops first: they see that they hold a loop, and wait for the next round.
        for header in headers {
            let Some((found, counted)) = loops
                .with_header(header)
                .and_then(|found| Some((found, CountedLoop::find(cx, found)?)))
            else {
                continue;
            };
            let unrolled_size = counted.size(cx).saturating_mul(counted.trips);
            // Unroll is a hint, so a loop that would be too large stays.
            if unrolled_size <= max_size(cx, found) && cx.check_growth(unrolled_size).is_ok() {
                cx.rewrite(UNROLL, cx.before_exit(header), |edit| counted.unroll(edit))?;
            }
        }
        if cx.clock() == start {
            break;
        }
    }
    Ok(())
}

fn asks_to_unroll(module: &Module, block: Id) -> bool {
    let declaration = module
        .merge_instruction(block)
        .and_then(|merge| module.get(merge));
    declaration
        .is_some_and(|merge: ops::LoopMerge| merge.loop_control.contains(LoopControl::Unroll))
}

/// An innermost loop with one way in, one way round and one way out.
struct CountedLoop {
    header: Id,
    merge: Id,
    entry: Id,
    latch: Id,
    /// The blocks from the header to the one that tests the counter, which is last.
    lead: Vec<Id>,
    /// Where that test goes while the loop continues.
    body: Id,
    /// Every block, in the function's order.
    blocks: Vec<Id>,
    members: FxHashSet<Id>,
    trips: u64,
}

impl CountedLoop {
    fn find(module: &Module, found: &Loop) -> Option<CountedLoop> {
        let (header, merge, constructs) = (found.header, found.merge, found.constructs());
        let mut blocks = Vec::new();
        for block in found.blocks() {
            let exit = module.op(module.terminator(block));
            if block != header && module.continue_target(block).is_some()
                || !exit.is_branch() && exit != Op::Unreachable
            {
                return None;
            }
            blocks.push(block);
        }
        blocks.sort_by_key(|&block| constructs.dominators().cfg().index(block));
        let members: FxHashSet<Id> = blocks.iter().copied().collect();
        let is_sealed = |&block: &Id| {
            block == header
                || module
                    .predecessors(block)
                    .iter()
                    .all(|from| members.contains(from))
        };
        let latch = found.back_edge_block?;
        let [entry] = found.entries(module)[..] else {
            return None;
        };
        let [before_continue] = module.predecessors(found.continue_target)[..] else {
            return None;
        };
        let is_top_level =
            before_continue == header || constructs.of(before_continue).header == Some(header);

        let lead = found.path_to_test(module)?;
        let test = *lead.last()?;
        let View::BranchConditional { if_true: body, .. } = module.view(module.terminator(test))
        else {
            return None;
        };
        let is_simple = blocks.first() == Some(&header)
            && blocks.iter().all(is_sealed)
            && module.op(module.terminator(latch)) == Op::Branch
            && is_top_level
            && (before_continue == test
                || module.op(module.terminator(before_continue)) == Op::Branch)
            && module.predecessors(merge)[..] == [test]
            && (test == header || module.merge_block(test).is_none_or(|inner| inner == body));
        let trips = found
            .trip_count(module)
            .filter(|&trips| is_simple && trips > 0)?;
        Some(CountedLoop {
            header,
            merge,
            entry,
            latch,
            lead,
            body,
            blocks,
            members,
            trips,
        })
    }

    fn test(&self) -> Id {
        self.lead[self.lead.len() - 1]
    }

    fn is_outside(&self, module: &Module, user: Inst) -> bool {
        module
            .block_of(user)
            .is_some_and(|block| !self.members.contains(&block))
    }

    /// The blocks up to the test run once more than the rest. Does anything show it?
    fn last_test_matters(&self, module: &Module) -> bool {
        self.lead
            .iter()
            .flat_map(|&block| module.block(block))
            .any(|inst| {
                let op = module.op(inst);
                let is_header_phi = op == Op::Phi && module.block_of(inst) == Some(self.header);
                let acts = !module.is_removable(inst)
                    && !op.is_branch()
                    && !op.is_merge()
                    && module.debug_op(inst).is_none();
                acts || !is_header_phi
                    && module
                        .users(module.result(inst))
                        .any(|user| self.is_outside(module, user))
            })
    }

    fn size(&self, module: &Module) -> u64 {
        let sizes = self.blocks.iter().map(|&block| module.block(block).count());
        sizes.map(|size| size as u64 + 1).sum()
    }

    /// The mentions outside the loop of what its last test leaves.
    fn escapes(&self, module: &Module) -> Vec<(Id, Use)> {
        let results = self
            .lead
            .iter()
            .flat_map(|&block| module.block(block))
            .map(|inst| module.result(inst));
        let mentions = results.chain([self.test()]).flat_map(|id| {
            module
                .uses(id)
                .chain(module.weak_uses(id))
                .map(move |used| (id, used))
        });
        // Branches and merges that name the header still mean its first copy.
        let follows_last_trip = |&(id, used): &(Id, Use)| {
            self.is_outside(module, used.user)
                && (id != self.test() || module.op(used.user) == Op::Phi)
        };
        mentions.filter(follows_last_trip).collect()
    }

    /// Makes the loop `factor` copies of itself in a row. The trip count says in which copy the test
    /// will fail, so the others need none, and no code is needed for the trips that are left over.
    fn unroll_by(&self, edit: &mut Editor<'_>, factor: u64) {
        let phis: Vec<Inst> = edit.phis(self.header).collect();
        let (escapes, continue_target) = (self.escapes(edit), edit.continue_target(self.header));
        let mut copies = vec![Renaming::default()];
        let mut last_block = self.blocks[self.blocks.len() - 1];
        for trip in 1..factor as usize {
            let mut renaming = self.next_trip(edit, &phis, &copies[trip - 1]);
            last_block = copy_blocks(edit, &self.blocks, &mut renaming, last_block);
            copies.push(renaming);
        }
        let (leaving, last) = ((self.trips % factor) as usize, &copies[copies.len() - 1]);
        for (trip, copy) in copies.iter().enumerate() {
            let [header, test, body, latch] =
                [self.header, self.test(), self.body, self.latch].map(|it| renamed(copy, it));
            if let Some(declaration) = edit.merge_instruction(header) {
                edit.remove(declaration);
            }
            if trip != leaving {
                edit.set_exit(test, Op::Branch, [body]);
            }
            let next = renamed(&copies[(trip + 1) % copies.len()], self.header);
            edit.set(edit.terminator(latch), ops::Branch::target_label, next);
        }
        let targets = [
            self.merge,
            renamed(last, continue_target.unwrap_or(Id::NONE)),
        ]
        .map(Operand::Id);
        let operands = targets
            .into_iter()
            .chain([LoopControl::DontUnroll.0.into()]);
        edit.add(
            At::Before(edit.terminator(self.header)),
            Op::LoopMerge,
            operands,
        );
        for phi in phis {
            let inputs =
                edit.phi_inputs(phi)
                    .flat_map(|(value, parent)| match parent == self.latch {
                        true => [renamed(last, value), renamed(last, parent)],
                        false => [value, parent],
                    });
            edit.replace(phi, Op::Phi, inputs.collect::<Vec<_>>());
        }
        for (id, used) in escapes {
            edit.set_use(used, renamed(&copies[leaving], id));
        }
        move_behind(edit, self, last_block);
    }

    fn unroll(&self, edit: &mut Editor<'_>) {
        let phis: Vec<Inst> = edit.phis(self.header).collect();
        let (repeats_lead, escapes) = (self.last_test_matters(edit), self.escapes(edit));
        if let Some(declaration) = edit.merge_instruction(self.header) {
            edit.remove(declaration);
        }
        edit.set_exit(self.test(), Op::Branch, [self.body]);

        // The loop's own blocks are the first trip, and the model for the others.
        let mut renaming = Renaming::default();
        let mut last_block = self.blocks[self.blocks.len() - 1];
        let mut links = Vec::new();
        for _ in 1..self.trips {
            let latch = renamed(&renaming, self.latch);
            renaming = self.next_trip(edit, &phis, &renaming);
            last_block = copy_blocks(edit, &self.blocks, &mut renaming, last_block);
            links.push((latch, renamed(&renaming, self.header)));
        }
        let latch = renamed(&renaming, self.latch);
        renaming = self.next_trip(edit, &phis, &renaming);
        if repeats_lead {
            last_block = copy_blocks(edit, &self.lead, &mut renaming, last_block);
            links.extend([
                (latch, renamed(&renaming, self.header)),
                (last_block, self.merge),
            ]);
        } else {
            links.push((latch, self.merge));
            renaming.insert(self.test(), latch);
        }
        for (from, to) in links {
            edit.set(edit.terminator(from), ops::Branch::target_label, to);
        }
        for (id, used) in escapes {
            edit.set_use(used, renamed(&renaming, id));
        }
        for phi in phis {
            edit.replace_with(phi, edit.phi_input(phi, self.entry).unwrap_or(Id::NONE));
        }
        // The merge block may have stood before some of the loop's blocks, which now dominate it.
        move_behind(edit, self, last_block);
    }

    /// The values of the header's phis on the trip after `previous`.
    fn next_trip(&self, edit: &mut Editor<'_>, phis: &[Inst], previous: &Renaming) -> Renaming {
        let carried = |&phi: &Inst| {
            let value = renamed(previous, edit.phi_input(phi, self.latch)?);
            edit.copy_non_uniform(edit.result(phi), value);
            Some((edit.result(phi), value))
        };
        phis.iter().filter_map(carried).collect()
    }
}

/// Moves the foreign blocks that stand among the loop's own behind `last_block`, keeping their order.
fn move_behind(edit: &mut Editor<'_>, counted: &CountedLoop, mut last_block: Id) {
    let labels = std::iter::successors(edit.def(counted.header), |&label| edit.next(label));
    let end = counted.blocks[counted.blocks.len() - 1];
    let among = labels
        .map(|label| edit.result(label))
        .take_while(|&block| block != end);
    for block in among
        .filter(|block| !counted.members.contains(block))
        .collect::<Vec<_>>()
    {
        edit.move_block_after(block, last_block);
        last_block = block;
    }
}
