//! A copy of a module whose code has inputs and outputs, so that running it shows what it computes.
//!
//! A unit test of a pass often reads locals that nothing wrote, leaves its results unused, or has
//! no entry point. `entries` gives each uncalled function an entry point, which passes it undefined
//! arguments. `sources` then finds what is undefined and `sinks` what reaches no output, and
//! `buffers` feeds the former from one storage buffer and copies the latter to another. The copy
//! computes something else than the module does, but it is as valid, so a pass must be right on it too.

mod buffers;
mod entries;
mod leaves;
mod locals;
mod sinks;
mod sources;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use crate::analysis::{CallGraph, Features};
use crate::grammar::{Capability, Op};
use crate::ir::{At, Editor, Id, Inst, Module, Section, View};
use buffers::Buffers;
use leaves::Leaves;
use locals::is_local;
use sinks::Sink;
use sources::{Constants, Source};

/// A copy of the shader `module` in which undefined values come from a buffer, values that reach
/// no output go to one, and each uncalled function has an entry point. `None` if it needs none of that.
///
/// The copy keeps every instruction and id, and is valid if `module` is. To test a pass on code
/// that has no inputs or outputs, run the pass on this copy and compare the result with the copy.
pub fn probe(module: &Module) -> Option<Module> {
    probed(module, Constants::Kept)
}

/// Like [`probe`], for a module that reads no input and so runs in only one way. The constants that
/// stand in for inputs come from the buffer too: the conditions of selections, the values with
/// which loops start, initializers, and the first of two constant operands.
///
/// `None` if `module` reads an input, or has no such constant.
pub fn probe_constants(module: &Module) -> Option<Module> {
    let mut code = module
        .functions()
        .flat_map(|function| module.body(function));
    let reads_input = code.any(|inst| match module.view(inst) {
        View::Load { pointer }
        | View::CopyMemory {
            source: pointer, ..
        } => !is_local(module, pointer),
        _ => false,
    });
    (!reads_input).then(|| probed(module, Constants::Varied))?
}

fn probed(module: &Module, constants: Constants) -> Option<Module> {
    if !Features::of(module).has(Capability::Shader) {
        return None;
    }
    let mut leaves = Leaves::default();
    let mut copy = Cow::Borrowed(module);
    for callee in entries::uncalled(module, &mut leaves) {
        copy.to_mut().edit(|edit| callee.add_entry_point(edit));
    }
    let mut entries: Vec<Id> = copy.entry_functions().collect();
    entries.sort_unstable();
    entries.dedup();
    let functions = CallGraph::new(&copy).reachable_from(entries.iter().copied());
    let sources = sources::find(&copy, &entries, &functions, constants, &mut leaves);
    if constants == Constants::Varied && !sources.has_constants {
        return None;
    }
    let sinks = sinks::find(&copy, &functions, &mut leaves);
    if !sources.list.is_empty() || !sinks.is_empty() {
        let mut buffers = Buffers::new(module, leaves)?;
        copy.to_mut().edit(|edit| {
            feed(edit, sources.list, &mut buffers);
            observe(edit, sinks, &mut buffers);
            for buffer in buffers.declare(edit) {
                list_everywhere(edit, buffer);
            }
        });
    }
    match copy {
        Cow::Owned(copy) => Some(copy),
        Cow::Borrowed(_) => None,
    }
}

fn feed(edit: &mut Editor<'_>, sources: Vec<(Inst, Source)>, buffers: &mut Buffers) {
    for (at, source) in sources {
        let at = At::Before(at);
        match source {
            Source::Variable(variable) => {
                let ty = edit.pointee(variable).unwrap_or(Id::NONE);
                if let Some(value) = buffers.invent(edit, at, ty) {
                    edit.add(at, Op::Store, [variable, value]);
                    list_everywhere(edit, variable);
                }
            }
            Source::Operand(used, ty) => {
                if let Some(value) = buffers.invent(edit, at, ty) {
                    edit.set_use(used, value);
                }
            }
        }
    }
}

fn observe(edit: &mut Editor<'_>, sinks: Vec<(Inst, Sink)>, buffers: &mut Buffers) {
    for (at, sink) in sinks {
        let at = At::Before(at);
        let value = match sink {
            Sink::Value(value) => value,
            Sink::Stored(pointer) => {
                let ty = edit.pointee(pointer).unwrap_or(Id::NONE);
                edit.add_value(at, Op::Load, ty, [pointer])
            }
        };
        buffers.observe(edit, at, value);
    }
}

/// Lets every entry point use `variable`.
fn list_everywhere(edit: &mut Editor<'_>, variable: Id) {
    if edit.is_interface_variable(variable) {
        for entry in edit.section(Section::EntryPoints).collect::<Vec<Inst>>() {
            edit.add_to_interface(entry, variable);
        }
    }
}
