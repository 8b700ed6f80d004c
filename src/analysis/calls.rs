//! Which functions call which.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::grammar::Op;
use crate::ir::{Id, IdSet, Module};

/// The call graph. Any mention of a function inside another counts as a call.
#[derive(Debug)]
pub(crate) struct CallGraph {
    callees: FxHashMap<Id, Vec<Id>>,
    roots: Vec<Id>,
    bottom_up: Vec<Id>,
    recursive: IdSet,
}

impl CallGraph {
    /// Takes time in proportion to the calls, not to the code.
    pub(crate) fn new(module: &Module) -> CallGraph {
        let mut callees: FxHashMap<Id, Vec<Id>> = FxHashMap::default();
        let mut roots: Vec<Id> = module.entry_functions().collect();
        for function in module.functions() {
            let mut is_root = module.is_exported(function);
            for user in module.users(function) {
                match module.function_of(user) {
                    Some(caller) => callees.entry(caller).or_default().push(function),
                    None => is_root |= module.op(user) == Op::ConstantFunctionPointerINTEL,
                }
            }
            roots.extend(is_root.then_some(function));
        }
        let mut graph = CallGraph {
            callees,
            roots,
            bottom_up: Vec::new(),
            recursive: IdSet::default(),
        };
        graph.find_cycles(module);
        graph
    }

    /// The functions that `caller` mentions, once for each mention.
    pub(crate) fn callees(&self, caller: Id) -> &[Id] {
        self.callees.get(&caller).map_or(&[], Vec::as_slice)
    }

    /// Entry points, exported functions and those whose address is taken.
    pub(crate) fn roots(&self) -> &[Id] {
        &self.roots
    }

    /// Every function, each after its callees unless they share a cycle.
    pub(crate) fn bottom_up(&self) -> &[Id] {
        &self.bottom_up
    }

    /// Whether `function` can call itself.
    pub(crate) fn is_recursive(&self, function: Id) -> bool {
        self.recursive.contains(function)
    }

    /// `starts` and all that they call, each once, breadth first.
    pub(crate) fn reachable_from(&self, starts: impl IntoIterator<Item = Id>) -> Vec<Id> {
        let mut seen = FxHashSet::default();
        let mut found: Vec<Id> = starts
            .into_iter()
            .filter(|&start| seen.insert(start))
            .collect();
        let mut done = 0;
        while let Some(&caller) = found.get(done) {
            found.extend(
                self.callees(caller)
                    .iter()
                    .filter(|&&callee| seen.insert(callee)),
            );
            done += 1;
        }
        found
    }

    /// Tarjan's algorithm for strongly connected components, which yields them callees first.
    fn find_cycles(&mut self, module: &Module) {
        const FINISHED: usize = usize::MAX;
        // The lowest place in `open` that each visited function is known to reach.
        let mut lowest: FxHashMap<Id, usize> = FxHashMap::default();
        let mut open: Vec<Id> = Vec::new();
        for start in module.functions() {
            if lowest.contains_key(&start) {
                continue;
            }
            // Each frame is a function, its place in `open` and its next callee.
            let mut frames = vec![(start, 0, 0)];
            lowest.insert(start, 0);
            open.push(start);
            while let Some((function, place, next)) = frames.pop() {
                if let Some(&callee) = self.callees(function).get(next) {
                    if let Some(&reached) = lowest.get(&callee) {
                        lowest
                            .entry(function)
                            .and_modify(|low| *low = reached.min(*low));
                        self.recursive[function] |= callee == function;
                        frames.push((function, place, next + 1));
                    } else {
                        lowest.insert(callee, open.len());
                        frames.extend([(function, place, next), (callee, open.len(), 0)]);
                        open.push(callee);
                    }
                } else if lowest.get(&function) == Some(&place) {
                    let is_cycle = open.len() > place + 1;
                    for member in open.drain(place..) {
                        lowest.insert(member, FINISHED);
                        self.recursive[member] |= is_cycle;
                        self.bottom_up.push(member);
                    }
                }
            }
        }
    }
}
