//! What the trials have reached, and the inputs that are worth changing to reach more.

use std::rc::Rc;

use fastrand::Rng;
use rustc_hash::FxHashMap;

use crate::equiv::input::{Inputs, Recipe, Wanted};
use crate::equiv::trace::{Approach, Trace};
use crate::interp::program::{Instr, Pc, Program};

/// The values that are remembered of each site, as places to make a change.
const VALUES_PER_SITE: u32 = 4;
/// A comparison is given up after this many changes in a row have brought it no nearer.
const MAX_ATTEMPTS: u32 = 48;
/// How many candidates compete to be chosen.
const RIVALS: usize = 3;

/// An input that has been kept.
pub(in crate::equiv) struct Kept {
    pub recipe: Recipe,
    /// Some of its values, and whether each is the only one of its site.
    pub values: Vec<(Wanted, u64, bool)>,
}

impl Kept {
    fn of(inputs: &Inputs<'_>) -> Self {
        let mut counts = FxHashMap::<u64, u32>::default();
        let mut values = Vec::new();
        for &(wanted, bits) in &inputs.drawn {
            let count = counts.entry(wanted.site).or_default();
            *count += 1;
            if *count <= VALUES_PER_SITE {
                values.push((wanted, bits, false));
            }
        }
        values
            .iter_mut()
            .for_each(|(wanted, _, is_alone)| *is_alone = counts[&wanted.site] == 1);
        Self {
            recipe: inputs.recipe.clone(),
            values,
        }
    }
}

/// A block that has run.
struct Reached {
    /// The trials that have reached it, and those that have set out to.
    visits: u32,
    /// The most times that one run has entered it, as a power of two.
    rounds: u32,
    input: Rc<Kept>,
}

/// A comparison that has not come out every way.
pub(super) struct Open {
    pub approach: Approach,
    pub input: Rc<Kept>,
    attempts: u32,
}

#[derive(Default)]
pub(super) struct Goals {
    /// Each is known by its program and its instruction.
    reached: Vec<Reached>,
    reached_at: FxHashMap<(usize, Pc), usize>,
    open: Vec<Open>,
    open_at: FxHashMap<(usize, Pc), usize>,
    /// The indices of those that have not been given up, as of the last trial.
    hopeful: Vec<usize>,
    /// The input that last reached something new.
    pub latest: Option<Rc<Kept>>,
    unreached: usize,
}

impl Goals {
    pub fn new(programs: &[Program; 2]) -> Self {
        let starts = programs.iter().flat_map(|program| program.code.windows(2));
        // A block that only stops the run can never count.
        let unreached = starts.filter(|pair| matches!(pair, [Instr::Enter { .. }, next] if !matches!(next, Instr::Fault(_)))).count();
        Self {
            unreached,
            ..Self::default()
        }
    }

    /// Whether every block has run, and no comparison is left to try.
    pub fn are_met(&self) -> bool {
        self.unreached == 0 && self.hopeful.is_empty()
    }

    /// Whether most trials have run every block that any has.
    pub fn are_all_common(&self) -> bool {
        let most = self.reached.first().map_or(0, |entry| entry.visits);
        self.reached.iter().all(|block| 2 * block.visits >= most)
    }

    /// The inputs that first reached the rarest blocks.
    pub fn best_inputs(&self, count: usize) -> Vec<Recipe> {
        let mut rarest: Vec<&Reached> = self.reached.iter().collect();
        rarest.sort_by_key(|block| block.visits);
        let mut inputs: Vec<&Rc<Kept>> = Vec::new();
        for block in rarest {
            if inputs.len() < count && !inputs.iter().any(|known| Rc::ptr_eq(known, &block.input)) {
                inputs.push(&block.input);
            }
        }
        inputs.iter().map(|input| input.recipe.clone()).collect()
    }

    /// Takes in a trial that ran to its end, and tells whether it reached anything new.
    pub fn learn(&mut self, traces: &mut [Trace; 2], inputs: &Inputs<'_>) -> bool {
        let (mut kept, mut is_new) = (None, false);
        let mut input = || Rc::clone(kept.get_or_insert_with(|| Rc::new(Kept::of(inputs))));
        for (side, trace) in traces.iter_mut().enumerate() {
            is_new |= std::mem::take(&mut trace.has_new_index);
            for &block in &trace.blocks {
                let rounds = trace.entries(block).ilog2();
                match self
                    .reached_at
                    .get(&(side, block))
                    .map(|&index| &mut self.reached[index])
                {
                    Some(known) => {
                        known.visits += 1;
                        is_new |= rounds > known.rounds;
                        known.rounds = known.rounds.max(rounds);
                    }
                    None => {
                        self.reached_at.insert((side, block), self.reached.len());
                        self.reached.push(Reached {
                            visits: 1,
                            rounds,
                            input: input(),
                        });
                        (self.unreached, is_new) = (self.unreached.saturating_sub(1), true);
                    }
                }
            }
            for &approach in &trace.approaches {
                trace.seen[approach.pc as usize] = !approach.missing;
                match self
                    .open_at
                    .get(&(side, approach.pc))
                    .map(|&index| &mut self.open[index])
                {
                    Some(known) => {
                        let has_turned = approach.missing != known.approach.missing;
                        let is_progress =
                            has_turned || approach.distance() < known.approach.distance() / 2.0;
                        if has_turned || approach.distance() < known.approach.distance() {
                            *known = Open {
                                approach,
                                input: input(),
                                attempts: if is_progress { 0 } else { known.attempts },
                            };
                        }
                        is_new |=
                            has_turned || is_progress && approach.is_test && !approach.is_float;
                    }
                    None if approach.missing != 0 => {
                        self.open_at.insert((side, approach.pc), self.open.len());
                        self.open.push(Open {
                            approach,
                            input: input(),
                            attempts: 0,
                        });
                    }
                    None => {}
                }
            }
        }
        let is_hopeful = |open: &Open| {
            open.approach.missing != 0
                && open.attempts < MAX_ATTEMPTS
                && !open.input.values.is_empty()
        };
        self.hopeful.clear();
        self.hopeful
            .extend((0..self.open.len()).filter(|&index| is_hopeful(&self.open[index])));
        if is_new {
            self.latest = Some(input());
        }
        is_new
    }

    /// A comparison to try to turn. Those that choose a path, and have had few tries, come first.
    pub fn open_comparison(&mut self, rng: &mut Rng) -> Option<&Open> {
        let rivals = (0..RIVALS).filter_map(|_| rng.choice(&self.hopeful).copied());
        let chosen = rivals.min_by_key(|&index| {
            (self.open[index].attempts + 1)
                << if self.open[index].approach.is_test {
                    0
                } else {
                    2
                }
        })?;
        self.open[chosen].attempts += 1;
        Some(&self.open[chosen])
    }

    /// An input that reaches a block which few others do, and one that first reached another block.
    pub fn two_paths(&mut self, rng: &mut Rng) -> Option<[Rc<Kept>; 2]> {
        let rare = self.rare_input(rng)?;
        let inputs = self.reached.iter().map(|block| &block.input);
        let others: Vec<_> = inputs.filter(|other| !Rc::ptr_eq(other, &rare)).collect();
        let mut both = [Rc::clone(rng.choice(others)?), rare];
        rng.shuffle(&mut both);
        Some(both)
    }

    /// An input that reaches a block which few others do.
    pub fn rare_input(&mut self, rng: &mut Rng) -> Option<Rc<Kept>> {
        let rivals = (0..RIVALS + self.reached.len().isqrt())
            .filter_map(|_| rng.choice(0..self.reached.len()));
        let chosen = rivals.min_by_key(|&index| self.reached[index].visits)?;
        self.reached[chosen].visits += 1;
        Some(self.reached[chosen].input.clone())
    }
}
