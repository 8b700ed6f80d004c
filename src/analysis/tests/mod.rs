//! The analyses against their definitions.

mod graphs;
mod loops;
mod queries;

use rustc_hash::FxHashMap;

use crate::ir::{Id, Module};
use crate::text::assemble;

/// Loads `text`, which need not be valid. Returns the module and each id by its name.
fn load(text: &str) -> (Module, FxHashMap<String, Id>) {
    let assembly = assemble(text).unwrap();
    let module = Module::from_words(&assembly.words).unwrap();
    let name = |id| Some((assembly.names.get(module.number(id))?.to_owned(), id));
    let ids = module.defined_ids().filter_map(name).collect();
    (module, ids)
}
