//! Compares what the pipeline and the application see of two entry points, without running them.
//!
//! Everything that the second entry point uses is looked up in the first, by the place that its
//! decorations name. It must be there, and ask no more than it did. Nothing is looked up the other
//! way round: what is gone may have served only dead code, and a run notices if it mattered. The
//! exceptions are what acts by being declared: execution modes and sample shading. A variable with
//! no location, binding or built-in cannot be matched, and is skipped.

mod coherence;
mod modes;
mod ports;
mod qualities;
mod resources;
mod specialization;
#[cfg(test)]
mod tests;
mod usage;

use std::fmt::Display;

use super::adapted::Elements;
use crate::ir::{Inst, Module};
pub use resources::Descriptor;
use usage::Usage;

/// One thing about the interface that differs, in words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Change {
    /// What changed, such as "the interpolation of input location 1".
    pub subject: String,
    /// What it is in the first module, such as "Flat".
    pub first: String,
    /// What it is in the second, such as "none".
    pub second: String,
}

/// The first change that a comparison met, if any.
type Kept = Result<(), Change>;

/// The first way in which the second `OpEntryPoint` breaks the interface of the first. Workgroup
/// sizes are left out, as they depend on specialization.
///
/// With `may_freeze`, specialization constants may be fixed or given other defaults.
pub(super) fn change(
    modules: [&Module; 2],
    entries: [Inst; 2],
    rebound: &Elements,
    may_freeze: bool,
) -> Option<Change> {
    let first = Usage::of(modules[0], entries[0])?;
    let second = Usage::of(modules[1], entries[1])?;
    modes::compare(&first, &second)
        .and_then(|()| ports::compare(&first, &second))
        .and_then(|()| resources::compare(&first, &second, rebound))
        .and_then(|()| specialization::compare(&first, &second, may_freeze))
        .err()
}

/// The descriptors and push constants that the `OpEntryPoint` `entry` uses.
pub(super) fn descriptors(module: &Module, entry: Inst) -> Vec<Descriptor> {
    Usage::of(module, entry).map_or(Vec::new(), |usage| resources::list(&usage))
}

fn changed(subject: impl Display, first: impl Display, second: impl Display) -> Kept {
    Err(Change {
        subject: subject.to_string(),
        first: first.to_string(),
        second: second.to_string(),
    })
}

/// Requires that the `aspect` of `place` is the same in both.
fn same<T: PartialEq + Display>(aspect: &str, place: impl Display, both: [Option<T>; 2]) -> Kept {
    if both[0] == both[1] {
        return Ok(());
    }
    let [first, second] = both.map(|value| value.map_or("none".into(), |it| it.to_string()));
    changed(format_args!("the {aspect} of {place}"), first, second)
}

fn newly_used(place: impl Display) -> Kept {
    changed(place, "not used", "used")
}
