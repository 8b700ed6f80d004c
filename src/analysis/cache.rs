//! Keeps each analysis until the editor changes what it was computed from.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::features::declarations;
use super::{Aliasing, Cfg, Constructs, Dominators, Features, Loops};
use crate::ir::{Id, Module};

/// The analyses of one module, each computed when it is first asked for.
#[derive(Debug, Default)]
pub(crate) struct Analyses {
    functions: RefCell<FxHashMap<Id, Rc<ControlFlow>>>,
    /// The features, with the words that they were read from.
    features: RefCell<Option<(Vec<u32>, Rc<Features>)>>,
    /// This one lasts for a pass.
    pub aliasing: Rc<Aliasing>,
}

/// The analyses of one revision of a function's blocks and branches.
#[derive(Debug, Default)]
struct ControlFlow {
    revision: u64,
    cfg: OnceCell<Rc<Cfg>>,
    dominators: OnceCell<Rc<Dominators>>,
    constructs: OnceCell<Rc<Constructs>>,
    loops: OnceCell<Rc<Loops>>,
}

fn shared<T>(cell: &OnceCell<Rc<T>>, compute: impl FnOnce() -> T) -> Rc<T> {
    cell.get_or_init(|| Rc::new(compute())).clone()
}

impl Analyses {
    fn current(&self, module: &Module, function: Id) -> Rc<ControlFlow> {
        let revision = module.revision(function).control_flow;
        let mut functions = self.functions.borrow_mut();
        let cached = functions.entry(function).or_default();
        if cached.revision != revision {
            *cached = Rc::new(ControlFlow {
                revision,
                ..ControlFlow::default()
            });
        }
        cached.clone()
    }

    pub(crate) fn features(&self, module: &Module) -> Rc<Features> {
        let mut cached = self.features.borrow_mut();
        cached.take_if(|(words, _)| !declarations(module).eq(words.iter().copied()));
        let read = || (declarations(module).collect(), Features::of(module).into());
        cached.get_or_insert_with(read).1.clone()
    }

    pub(crate) fn cfg(&self, module: &Module, function: Id) -> Rc<Cfg> {
        let compute = || Cfg::new(module, function);
        shared(&self.current(module, function).cfg, compute)
    }

    pub(crate) fn dominators(&self, module: &Module, function: Id) -> Rc<Dominators> {
        let compute = || Dominators::new(self.cfg(module, function));
        shared(&self.current(module, function).dominators, compute)
    }

    pub(crate) fn constructs(&self, module: &Module, function: Id) -> Rc<Constructs> {
        let compute = || Constructs::new(module, function);
        shared(&self.current(module, function).constructs, compute)
    }

    pub(crate) fn loops(&self, module: &Module, function: Id) -> Rc<Loops> {
        let compute = || Loops::new(module, self.constructs(module, function));
        shared(&self.current(module, function).loops, compute)
    }
}
