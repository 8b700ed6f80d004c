//! What a running pass sees: the module, its analyses, and the fuel that rewrites spend.

use std::any::Any;
use std::ops::Deref;
use std::rc::Rc;

use super::options::PassArguments;
use super::{Applied, Options, Rewrite};
use crate::analysis::{Aliasing, Analyses, Cfg, Constructs, Dominators, Features, Loops};
use crate::ir::{Adaptation, Editor, Id, Inst, Module};

/// How many rewrites a run may make.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fuel(pub(super) u64);

impl Fuel {
    /// As many as the passes want.
    pub const UNLIMITED: Fuel = Fuel(u64::MAX);

    /// At most `rewrites`.
    pub const fn new(rewrites: u64) -> Fuel {
        Fuel(rewrites)
    }
}

/// Why a pass stops early.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PassError {
    /// The fuel is spent. A pass only hands this on, and its run then ends without an error.
    #[error("out of fuel")]
    OutOfFuel,
    /// The pass cannot transform this module, for the reason given. The reason is shown as it is, so
    /// write its ids with [`Module::show_id`].
    #[error("{0}")]
    Refused(String),
    /// The module would grow past [`Options::max_instructions`].
    #[error("the module would grow past {limit} instructions; --max-instructions raises the limit")]
    #[non_exhaustive]
    TooLarge {
        /// The limit in force.
        limit: usize,
    },
}

/// What a pass returns.
pub type PassResult<T = ()> = Result<T, PassError>;

/// The state of a run that outlasts one pass.
#[derive(Debug)]
pub(super) struct RunState {
    pub fuel: Fuel,
    pub disabled: Vec<String>,
    pub analyses: Analyses,
    /// How often the current pass made each rewrite.
    pub counts: Vec<(&'static str, u64)>,
    pub last: Option<Applied>,
    /// What the current pass has announced.
    pub adaptations: Vec<Adaptation>,
}

/// A pass's access to the module. It dereferences to the [`Module`], for reading.
#[derive(Debug)]
pub struct Context<'a> {
    pub(super) module: &'a mut Module,
    pub(super) options: &'a Options,
    /// The name of the running pass, and the rewrites that it lists.
    pub(super) pass: &'static str,
    pub(super) rewrites: &'static [Rewrite],
    pub(super) arguments: &'a PassArguments,
    pub(super) state: &'a mut RunState,
}

impl Deref for Context<'_> {
    type Target = Module;

    fn deref(&self) -> &Module {
        self.module
    }
}

impl<'a> Context<'a> {
    /// Makes one change at `place`, which must leave the module valid and its behaviour the same.
    ///
    /// Returns what `change` does, or `None` if the rewrite is disabled. The pass must then go on as
    /// if it had not found this chance.
    #[inline]
    pub fn rewrite<T>(
        &mut self,
        rewrite: Rewrite,
        place: Inst,
        change: impl FnOnce(&mut Editor<'_>) -> T,
    ) -> PassResult<Option<T>> {
        Ok(self
            .spend(rewrite, place)?
            .then(|| change(&mut self.module.editor())))
    }

    /// Says how a rewrite that was just made changes the interface, so that tests can go on comparing
    /// what the module computes. They heed it only from an [adapting](super::Pass::adapting) pass.
    pub fn announce(&mut self, adaptations: impl IntoIterator<Item = Adaptation>) {
        self.state.adaptations.extend(adaptations);
    }

    /// Puts `module` in the place of the whole module, as one rewrite, unless the two are equal.
    ///
    /// This is for transforms that work on another representation. Every handle becomes stale.
    pub fn replace_module(&mut self, rewrite: Rewrite, module: Module) -> PassResult {
        let place = self.instructions().next().unwrap_or_default();
        if module.to_words() != self.to_words() && self.spend(rewrite, place)? {
            self.module.replace_by(module);
            self.state.analyses = Analyses::default();
        }
        Ok(())
    }

    fn spend(&mut self, rewrite: Rewrite, place: Inst) -> PassResult<bool> {
        let name = rewrite.name();
        debug_assert!(
            self.rewrites.contains(&rewrite),
            "{} does not list {name}",
            self.pass
        );
        if !self.is_enabled(rewrite) {
            return Ok(false);
        }
        let state = &mut *self.state;
        state.fuel.0 = state.fuel.0.checked_sub(1).ok_or(PassError::OutOfFuel)?;
        match state.counts.iter_mut().find(|(known, _)| *known == name) {
            Some((_, count)) => *count += 1,
            None => state.counts.push((name, 1)),
        }
        if state.fuel.0 == 0 {
            state.last = Some(Applied::new(self.module, self.pass, rewrite, place));
        }
        Ok(true)
    }

    /// Whether [`rewrite`](Self::rewrite) would carry `rewrite` out.
    pub fn is_enabled(&self, rewrite: Rewrite) -> bool {
        !self
            .state
            .disabled
            .iter()
            .any(|name| name == rewrite.name())
    }

    /// The options of the run.
    pub fn options(&self) -> &Options {
        self.options
    }

    /// The number after the pass's flag.
    pub fn argument(&self) -> Option<f64> {
        self.arguments.number
    }

    /// The text after the pass's flag, which its [check](super::Pass::with_text_argument) has
    /// accepted. It is empty if there is none.
    pub fn text_argument(&self) -> &'a str {
        &self.arguments.text
    }

    /// The value that the pass was [added with](super::Registry::add_configured), if it was added
    /// with one of type `T`.
    pub fn config<T: Any>(&self) -> Option<&'a T> {
        self.arguments.config.as_ref()?.get()
    }

    /// Fails if `instructions` more would take the module past its limit.
    pub fn check_growth(&self, instructions: u64) -> PassResult {
        let limit = self.options.max_instructions;
        let room = limit.saturating_sub(self.instruction_count());
        if instructions > room as u64 {
            Err(PassError::TooLarge { limit })
        } else {
            Ok(())
        }
    }

    /// Drops the lines and scopes that cover nothing now, which frees the constants that they name.
    pub(crate) fn settle(&mut self) {
        self.module.settle();
    }

    /// The module's version, capabilities, extensions and memory model.
    pub fn features(&self) -> Rc<Features> {
        self.state.analyses.features(self.module)
    }

    /// What can write each piece of memory. It holds as long as the pass writes none that was only read.
    pub(crate) fn aliasing(&self) -> Rc<Aliasing> {
        self.state.analyses.aliasing.clone()
    }

    /// The control-flow graph of `function`. Like each [analysis](crate::analysis), it is a snapshot:
    /// ask again after changing blocks or branches.
    pub fn cfg(&self, function: Id) -> Rc<Cfg> {
        self.state.analyses.cfg(self.module, function)
    }

    /// The dominator tree of `function`.
    pub fn dominators(&self, function: Id) -> Rc<Dominators> {
        self.state.analyses.dominators(self.module, function)
    }

    /// The selections, switches and loops around each block of `function`.
    pub fn constructs(&self, function: Id) -> Rc<Constructs> {
        self.state.analyses.constructs(self.module, function)
    }

    /// The loops of `function`.
    pub fn loops(&self, function: Id) -> Rc<Loops> {
        self.state.analyses.loops(self.module, function)
    }
}
