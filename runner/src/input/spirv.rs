//! A module's words together with their IR and the spellings of their ids.

use std::sync::{Arc, OnceLock};

use spvcheck_engine::ir::{LoadError, Module};
use spvcheck_engine::text::IdNames;

/// Words, and the IR that is built from them when it is first needed. A clone shares both.
///
/// The IR has the spellings too, so whatever the engine says about it is in the user's ids.
#[derive(Clone, Debug)]
pub(crate) struct Spirv(Arc<Forms>);

#[derive(Debug)]
struct Forms {
    words: Vec<u32>,
    names: Option<Arc<IdNames>>,
    module: OnceLock<Result<Module, LoadError>>,
}

impl Spirv {
    pub(crate) fn new(words: Vec<u32>) -> Self {
        Self::spelled(words, None)
    }

    /// `words`, which were made from this module, and so keep its spellings.
    pub(crate) fn transformed(&self, words: Vec<u32>) -> Self {
        Self::spelled(words, self.0.names.clone())
    }

    pub(super) fn spelled(words: Vec<u32>, names: Option<Arc<IdNames>>) -> Self {
        let module = OnceLock::new();
        Self(Arc::new(Forms {
            words,
            names,
            module,
        }))
    }

    /// Saves `module` and keeps it as the IR, so that its handles stay good.
    pub(crate) fn of_module(module: Module) -> Self {
        Self(Arc::new(Forms {
            words: module.to_words(),
            names: None,
            module: OnceLock::from(Ok(module)),
        }))
    }

    pub(super) fn names(&self) -> Option<&IdNames> {
        self.0.names.as_deref()
    }

    pub(crate) fn words(&self) -> &[u32] {
        &self.0.words
    }

    pub(crate) fn module(&self) -> Result<&Module, &LoadError> {
        self.0.module.get_or_init(|| self.load()).as_ref()
    }

    /// An IR to edit, with the same handles as [`module`](Self::module). Building one that is not
    /// kept spares a copy.
    pub(crate) fn to_module(&self) -> Option<Module> {
        match self.0.module.get() {
            Some(kept) => kept.as_ref().ok().cloned(),
            None => self.load().ok(),
        }
    }

    fn load(&self) -> Result<Module, LoadError> {
        let mut module = Module::from_words(self.words())?;
        if let Some(names) = &self.0.names {
            module.set_id_spellings(Arc::clone(names));
        }
        Ok(module)
    }
}
