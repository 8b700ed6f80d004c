//! The one list of passes that `opt`, `passes` and test files all read.

use std::any::Any;
use std::panic::RefUnwindSafe;

use rustc_hash::FxHashMap;

use super::options::PassConfig;
use super::{
    Pass, adapting, calls, control, legalize, memory, numbering, removal, resources, values,
};

/// The passes that flags can name.
#[derive(Clone, Debug)]
pub struct Registry {
    passes: Vec<Pass>,
    /// By the name of their pass.
    pub(super) configs: FxHashMap<&'static str, PassConfig>,
}

impl Registry {
    /// The passes that come with the engine.
    pub fn builtin() -> Registry {
        let families = [
            calls::PASSES,
            memory::PASSES,
            values::PASSES,
            control::PASSES,
            removal::PASSES,
            numbering::PASSES,
            legalize::PASSES,
            resources::PASSES,
            adapting::PASSES,
        ];
        Registry {
            passes: families.concat(),
            configs: FxHashMap::default(),
        }
    }

    /// Adds `pass`, in place of any that has its name.
    pub fn add(&mut self, pass: Pass) {
        self.passes.retain(|known| known.name() != pass.name());
        self.passes.push(pass);
        self.configs.remove(pass.name());
    }

    /// Like [`add`](Self::add), with a value that the pass reads with
    /// [`Context::config`](super::Context::config). Runs on several threads share that value.
    pub fn add_configured(&mut self, pass: Pass, config: impl Any + Send + Sync + RefUnwindSafe) {
        self.add(pass);
        self.configs.insert(pass.name(), PassConfig::new(config));
    }

    /// Every pass.
    pub fn passes(&self) -> &[Pass] {
        &self.passes
    }

    /// The pass whose flag, without dashes, is `name`.
    pub fn find(&self, name: &str) -> Option<&Pass> {
        let named = self.passes.iter().find(|pass| pass.name() == name);
        named.or_else(|| self.passes.iter().find(|pass| pass.alias() == Some(name)))
    }
}

impl Default for Registry {
    fn default() -> Registry {
        Registry::builtin()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::{HashMap, HashSet};

    use super::*;

    /// The audit, bisection and disabling know a rewrite by its name alone.
    #[test]
    fn rewrites_of_one_name_are_one_rewrite() {
        let registry = Registry::builtin();
        let mut summaries = HashMap::new();
        for rewrite in registry.passes().iter().flat_map(Pass::rewrites) {
            let (name, summary) = (rewrite.name(), rewrite.summary());
            assert_eq!(*summaries.entry(name).or_insert(summary), summary, "{name}");
        }
        assert!(!summaries.is_empty());
    }

    #[test]
    fn no_flag_names_two_passes() {
        let mut flags = HashSet::new();
        for pass in Registry::builtin().passes() {
            for flag in [pass.name()].into_iter().chain(pass.alias()) {
                assert!(flags.insert(flag), "--{flag}");
            }
        }
        assert!(!flags.is_empty());
    }
}
