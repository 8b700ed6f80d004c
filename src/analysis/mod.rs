//! Facts about control flow, computed on demand and kept until the editor changes that flow.

mod calls;
mod cfg;
mod constructs;
mod dominators;
mod storage;
#[cfg(test)]
mod tests;

use std::cell::OnceCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

pub(crate) use calls::CallGraph;
pub(crate) use cfg::Cfg;
pub(crate) use constructs::{Constructs, Nesting};
pub(crate) use dominators::Dominators;
pub(crate) use storage::{Sharing, block_type, sharing};

use crate::ir::{Id, Module};

/// The analyses of each function.
///
/// Each one is a snapshot: a pass may hold it while it edits, and asks again for a current one.
#[derive(Debug, Default)]
pub(crate) struct Analyses {
    functions: FxHashMap<Id, Cached>,
}

#[derive(Debug, Default)]
struct Cached {
    revision: u64,
    cfg: OnceCell<Rc<Cfg>>,
    dominators: OnceCell<Rc<Dominators>>,
    constructs: OnceCell<Rc<Constructs>>,
}

impl Analyses {
    fn current(&mut self, module: &Module, function: Id) -> &Cached {
        let revision = module.revision(function).control_flow;
        let cached = self.functions.entry(function).or_default();
        if cached.revision != revision {
            *cached = Cached {
                revision,
                ..Cached::default()
            };
        }
        cached
    }

    pub(crate) fn cfg(&mut self, module: &Module, function: Id) -> Rc<Cfg> {
        self.current(module, function)
            .cfg
            .get_or_init(|| Rc::new(Cfg::new(module, function)))
            .clone()
    }

    pub(crate) fn dominators(&mut self, module: &Module, function: Id) -> Rc<Dominators> {
        let cfg = self.cfg(module, function);
        self.current(module, function)
            .dominators
            .get_or_init(|| Rc::new(Dominators::new(cfg)))
            .clone()
    }

    pub(crate) fn constructs(&mut self, module: &Module, function: Id) -> Rc<Constructs> {
        let cached = self.current(module, function);
        cached
            .constructs
            .get_or_init(|| Rc::new(Constructs::new(module, function)))
            .clone()
    }
}
