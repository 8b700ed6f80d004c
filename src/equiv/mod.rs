//! Whether a second module refines a first: whether it can stand in for it in any pipeline, on any input.
//!
//! It does if three things hold.
//!
//! 1. The interface is kept, or asks less of the application.
//! 2. On an input where the first has no hazard, such as a data race or an access out of bounds, neither has the second.
//! 3. Each of its results lies in the range that Vulkan allows the first module's.
//!
//! The last two are tested, by running both modules on invented inputs. A [`Report`] says how far those got.
//!
//! ```
//! use spvcheck_engine::equiv::{Settings, Verdict, examine};
//! use spvcheck_engine::{ir::Module, text::assemble};
//!
//! let shader = |value: &str| {
//!     let text = format!(
//!         "OpCapability Shader
//!          OpMemoryModel Logical GLSL450
//!          OpEntryPoint Vertex %main \"main\" %out
//!          OpDecorate %out Location 0
//!          %void = OpTypeVoid
//!          %action = OpTypeFunction %void
//!          %int = OpTypeInt 32 1
//!          %value = OpConstant %int {value}
//!          %pointer = OpTypePointer Output %int
//!          %out = OpVariable %pointer Output
//!          %main = OpFunction %void None %action
//!          %entry = OpLabel
//!          OpStore %out %value
//!          OpReturn
//!          OpFunctionEnd"
//!     );
//!     Module::from_words(&assemble(text).unwrap().words).unwrap()
//! };
//! let report = examine(&shader("7"), &shader("8"), &Settings::default());
//! let Verdict::Different(difference) = report.verdict else { panic!() };
//! assert_eq!(difference.subject, "output location 0, component 0");
//! ```

mod adapted;
mod coverage;
mod describe;
mod entry;
mod input;
mod interface;
mod judge;
mod launch;
mod pairing;
mod probe;
mod report;
mod search;
mod settings;
#[doc(hidden)]
pub mod stated;
mod tally;
mod trace;
mod trial;
mod variants;
#[doc(hidden)]
pub mod witness;
mod world;

use rustc_hash::{FxHashMap, FxHashSet};

pub use probe::{probe, probe_constants};
pub use report::{Difference, Reason, Report, Side, Verdict};
pub use settings::{Options, Settings};

use self::entry::Comparison;
use crate::interp::error::Error;
use crate::interp::lower::EntryPoint;
use crate::ir::Module;

/// Each is lowered apart, so their number multiplies the work.
const MAX_ENTRY_POINTS: usize = 64;

/// The verdict of [`examine`] with these options, and otherwise the default settings.
pub fn compare(first: &Module, second: &Module, options: &Options) -> Verdict {
    let settings = Settings {
        options: *options,
        ..Settings::default()
    };
    examine(first, second, &settings).verdict
}

/// Runs each entry point of `first` and its namesake in `second` on the same inputs.
///
/// The report depends only on the arguments. Neither module need be valid.
pub fn examine(first: &Module, second: &Module, settings: &Settings) -> Report {
    let mut report = Report {
        verdict: Verdict::Inconclusive(Reason::NoEffects),
        inputs: 0,
        blocks: 0,
        blocks_not_run: Vec::new(),
        unjudged: Vec::new(),
        witness: None,
    };
    let mut run = FxHashSet::default();
    let (second, elements) = adapted::undo(second, &settings.adaptations);
    report.verdict = verdict([first, &second], &elements, settings, &mut report, &mut run);
    let blocks = coverage::reachable_blocks(first);
    report.blocks = blocks.len();
    report.blocks_not_run = blocks
        .into_iter()
        .filter(|&block| first.def(block).is_none_or(|label| !run.contains(&label)))
        .collect();
    report
}

/// Fills in the rest of `report`, and the labels of the blocks that have `run`.
fn verdict(
    modules: [&Module; 2],
    elements: &adapted::Elements,
    settings: &Settings,
    report: &mut Report,
    run: &mut FxHashSet<crate::ir::Inst>,
) -> Verdict {
    let ours: Vec<_> = EntryPoint::all(modules[0]).collect();
    let cannot_run = |what: String| {
        Verdict::Inconclusive(Reason::CannotRun(Side::First, Error::Unsupported(what)))
    };
    if ours.is_empty() {
        return Verdict::Inconclusive(Reason::NoEntryPoint);
    } else if ours.len() > MAX_ENTRY_POINTS {
        return cannot_run(format!("a module of over {MAX_ENTRY_POINTS} entry points"));
    } else if let Some(size) = settings
        .subgroup_size
        .filter(|size| !size.is_power_of_two() || !(4..=128).contains(size))
    {
        return cannot_run(format!("a subgroup of {size} invocations"));
    }
    let theirs: FxHashMap<_, _> = EntryPoint::all(modules[1])
        .map(|entry| ((entry.model, entry.name.clone()), entry))
        .collect();
    let mut pairs = Vec::new();
    for entry in &ours {
        let Some(other) = theirs.get(&(entry.model, entry.name.clone())) else {
            return Verdict::Different(Difference::of_interface(
                &entry.name,
                "its declaration",
                ["present", "missing"].map(String::from),
            ));
        };
        if let Some(change) = interface::change(
            modules,
            [entry.inst, other.inst],
            elements,
            settings.may_freeze,
        ) {
            return Verdict::Different(Difference::of_interface(
                &entry.name,
                &change.subject,
                [change.first, change.second],
            ));
        }
        pairs.push([entry, other]);
    }
    let Some(comparison) = Comparison::new(modules, elements, settings) else {
        return Verdict::Inconclusive(Reason::UnmatchedInterface);
    };
    let mut obstacle = None;
    for entries in pairs {
        let findings = match comparison.entry_point(entries, ours.len().isqrt() as u64) {
            Ok(findings) => findings,
            Err(found) => {
                report.witness = found.1;
                return Verdict::Different(found.0);
            }
        };
        run.extend(findings.blocks);
        report.unjudged.extend(findings.unjudged);
        match findings.outcome {
            Ok(inputs) => report.inputs = report.inputs.saturating_add(inputs),
            Err(Reason::NoEffects) => {}
            Err(reason) => _ = obstacle.get_or_insert(reason),
        }
    }
    match (obstacle, report.inputs) {
        (Some(reason), _) => Verdict::Inconclusive(reason),
        (None, 0) => Verdict::Inconclusive(Reason::NoEffects),
        (None, inputs) => Verdict::Same { inputs },
    }
}
