//! Looks for a renumbering that turns one module into another.
//!
//! A module is a graph whose nodes are its items and its ids. Refinement pairs nearly all of them
//! outright. Those that stay alike, such as unused duplicates, are paired by trial.

use super::Verdict;
use super::items::{Items, Word, mix};
use super::partition::{Graph, Mismatch, Partition};
use crate::binary::IdMap;

/// Trials may take this many steps, and this many more for each word of a module.
const STEPS: usize = 20_000_000;
const STEPS_PER_WORD: usize = 100;

/// A module's graph. Its first nodes are the items, in order.
struct ModuleGraph<'a> {
    items: &'a Items,
    graph: Graph,
    node_of: IdMap<Option<usize>>,
}

/// A left node whose counterpart was guessed.
struct Trial {
    node: usize,
    checkpoint: usize,
    guess: usize,
    /// The guesses left, which are listed only once the first has failed.
    others: Option<Vec<usize>>,
}

pub(super) fn find_renumbering(left: &Items, right: &Items) -> Verdict {
    if (left.words.len(), left.free) != (right.words.len(), right.free) {
        return Verdict::Different;
    }
    let (left, right) = (ModuleGraph::new(left), ModuleGraph::new(right));
    let Ok(mut partition) = Partition::new([&left.graph, &right.graph]) else {
        return Verdict::Different;
    };
    let limit = partition.steps + STEPS + STEPS_PER_WORD * left.items.words.len();
    let mut trials: Vec<Trial> = Vec::new();
    let mut outcome = Ok(());
    while partition.steps < limit {
        if outcome.is_ok() {
            let mut undecided =
                trials.last().map_or(0, |trial| trial.node)..left.graph.labels.len();
            match undecided.find(|&node| partition.candidates(node).len() > 1) {
                Some(node) => {
                    let (checkpoint, guess) =
                        (partition.checkpoint(), partition.candidates(node)[0]);
                    trials.push(Trial {
                        node,
                        checkpoint,
                        guess,
                        others: None,
                    });
                    outcome = partition.pair(node, guess);
                }
                None if confirm(&left, &right, &partition) => return Verdict::Same,
                None => {
                    partition.steps += left.items.words.len();
                    outcome = Err(Mismatch);
                }
            }
        } else {
            let Some((node, guess)) = next_guess(&mut trials, &mut partition) else {
                return Verdict::Different;
            };
            outcome = partition.pair(node, guess);
        }
    }
    Verdict::Undecided
}

/// Takes back the latest trial that has another guess, and returns that.
fn next_guess(trials: &mut Vec<Trial>, partition: &mut Partition<'_>) -> Option<(usize, usize)> {
    loop {
        let trial = trials.last_mut()?;
        partition.undo(trial.checkpoint);
        let others = trial.others.get_or_insert_with(|| {
            let mut others = partition.candidates(trial.node).to_vec();
            partition.steps += others.len();
            others.retain(|&other| other != trial.guess);
            others
        });
        match others.pop() {
            Some(guess) => return Some((trial.node, guess)),
            None => trials.pop(),
        };
    }
}

/// Checks a complete pairing word for word, since the classes rest on hashes.
fn confirm(left: &ModuleGraph<'_>, right: &ModuleGraph<'_>, partition: &Partition<'_>) -> bool {
    let counterpart = |node: usize| partition.candidates(node)[0];
    let corresponds = |pair: (Word, Word)| match pair {
        (Word::Id(a), Word::Id(b)) => left.node_of.get(a).map(counterpart) == right.node_of.get(b),
        (a, b) => a == b,
    };
    left.items.all.iter().enumerate().all(|(index, item)| {
        let other = counterpart(index);
        let is_in_place = index == other || index.max(other) < left.items.free;
        is_in_place
            && right.items.all.get(other).is_some_and(|other| {
                item.range.len() == other.range.len()
                    && left
                        .items
                        .words_of(item)
                        .zip(right.items.words_of(other))
                        .all(corresponds)
            })
    })
}

impl<'a> ModuleGraph<'a> {
    fn new(items: &'a Items) -> Self {
        const ID_LABEL: u64 = 0;
        let label = |(index, item)| {
            mix(
                items.hash(item, |_| 0),
                usize::max(index + 1, items.free) as u64,
            )
        };
        let mut labels: Vec<u64> = items.all.iter().enumerate().map(label).collect();
        let mut edges = vec![Vec::new(); labels.len()];
        let mut node_of = IdMap::<Option<usize>>::new(items.words.len());
        for (index, item) in items.all.iter().enumerate() {
            for (id, slot) in items.ids_of(item).zip(0..) {
                let node = node_of.get(id).unwrap_or(labels.len());
                if node == labels.len() {
                    node_of.set(id, Some(node));
                    labels.push(ID_LABEL);
                    edges.push(Vec::new());
                }
                edges[index].push((node, mix(0, slot)));
                edges[node].push((index, mix(0, slot)));
            }
        }
        Self {
            items,
            graph: Graph { labels, edges },
            node_of,
        }
    }
}
