//! A module's words together with their IR.

use std::sync::{Arc, OnceLock};

use spvcheck_engine::ir::{LoadError, Module};

/// Words, and the IR that is built from them when it is first needed. A clone shares both.
#[derive(Clone, Debug)]
pub(crate) struct Spirv(Arc<Forms>);

#[derive(Debug)]
struct Forms {
    words: Vec<u32>,
    module: OnceLock<Result<Module, LoadError>>,
}

impl Spirv {
    pub(crate) fn new(words: Vec<u32>) -> Self {
        let module = OnceLock::new();
        Self(Arc::new(Forms { words, module }))
    }

    /// Saves `module` and keeps it as the IR, so that its handles stay good.
    pub(crate) fn of_module(module: Module) -> Self {
        let words = module.to_words();
        let module = OnceLock::from(Ok(module));
        Self(Arc::new(Forms { words, module }))
    }

    pub(crate) fn words(&self) -> &[u32] {
        &self.0.words
    }

    pub(crate) fn module(&self) -> Result<&Module, &LoadError> {
        let load = || Module::from_words(self.words());
        self.0.module.get_or_init(load).as_ref()
    }
}
