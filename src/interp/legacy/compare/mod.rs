//! Whether a second module behaves as a first one may.
//!
//! Both are run on the same invented inputs, with their interfaces matched as an application would
//! match them. Whatever the first leaves undefined, or open to the precision of floats, the second
//! may do as it likes.

mod contents;
mod generator;
mod inputs;
mod invocations;
mod pairing;
mod precision;
mod report;
mod search;
mod tracking;
mod trial;
mod world;

use rustc_hash::FxHashMap;

pub use report::{Difference, Reason, Side, Verdict};

use self::contents::Contents;
use self::generator::{Constants, Generator};
use self::inputs::Inputs;
use self::pairing::Undecorated;
use self::report::Describer;
use self::search::Tally;
use self::trial::Pair;
use super::cell::Number;
use super::error::{Error, Limits};
use super::lower::{self, EntryPoint, Request};
use super::place::Places;
use crate::ir::Module;

/// Each is lowered apart, so their number multiplies the work.
const MAX_ENTRY_POINTS: usize = 64;
/// The inputs that are tried for each choice of specialization constants other than the defaults.
const INPUTS_PER_SPECIALIZATION: u32 = 6;
/// A choice that makes arrays or workgroups larger than this is passed over.
const SPECIALIZED_MEMORY: u64 = 1 << 20;
const SPECIALIZED_INVOCATIONS: u64 = 256;

/// How hard [`compare`] tries. The default suits a check that runs in every test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// The inputs to try. Up to four times as many are tried while some branch or constant has not had its turn,
    /// and fewer once all of them have taken twice [`Limits::steps`].
    pub inputs: u32,
    /// Chooses the inputs.
    pub seed: u64,
    /// An input on which the first module passes a limit counts for nothing.
    pub limits: Limits,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            inputs: 48,
            seed: 0,
            limits: Limits {
                steps: 100_000,
                ..Limits::default()
            },
        }
    }
}

impl Options {
    /// Options for a comparison that is worth some milliseconds.
    pub fn thorough() -> Self {
        Self {
            inputs: 480,
            seed: 0,
            limits: Limits {
                steps: 1_000_000,
                ..Limits::default()
            },
        }
    }
}

/// Runs each entry point of `first` and its namesake in `second` on the same inputs.
///
/// The verdict depends only on the arguments. Neither module need be valid.
pub fn compare(first: &Module, second: &Module, options: &Options) -> Verdict {
    let modules = [first, second];
    match EntryPoint::all(first).count() {
        0 => return Verdict::Inconclusive(Reason::NoEntryPoint),
        1..=MAX_ENTRY_POINTS => {}
        _ => {
            let error =
                Error::Unsupported(format!("a module of over {MAX_ENTRY_POINTS} entry points"));
            return Verdict::Inconclusive(Reason::CannotRun(Side::First, error));
        }
    }
    let Some(undecorated) = Undecorated::pair(modules) else {
        return Verdict::Inconclusive(Reason::UnmatchedInterface);
    };
    let comparison = Comparison {
        modules,
        options,
        undecorated,
        constants: Constants::of(modules),
    };
    let theirs: FxHashMap<_, _> = EntryPoint::all(second)
        .map(|entry| ((entry.model, entry.name.clone()), entry))
        .collect();
    let mut overall = Verdict::Inconclusive(Reason::NoEffects);
    for entry in EntryPoint::all(first) {
        let verdict = match theirs.get(&(entry.model, entry.name.clone())) {
            Some(other) => comparison.entry_point([&entry, other]),
            None => Verdict::Different(Difference::of_interface(
                &entry.name,
                "its declaration",
                ["present", "missing"].map(String::from),
            )),
        };
        overall = match (overall, verdict) {
            (_, different @ Verdict::Different(_)) => return different,
            (Verdict::Inconclusive(Reason::NoEffects), other)
            | (other, Verdict::Inconclusive(Reason::NoEffects)) => other,
            (Verdict::Same { inputs }, Verdict::Same { inputs: more }) => Verdict::Same {
                inputs: inputs.saturating_add(more),
            },
            (Verdict::Same { .. }, inconclusive) | (inconclusive, _) => inconclusive,
        };
    }
    overall
}

struct Comparison<'a> {
    modules: [&'a Module; 2],
    options: &'a Options,
    undecorated: Undecorated,
    constants: Constants,
}

impl Comparison<'_> {
    fn entry_point(&self, entries: [&EntryPoint; 2]) -> Verdict {
        let generator = Generator::new(self.options.seed, &self.constants);
        let mut inputs = Inputs {
            given: Contents::default(),
            generator,
            is_fixed: false,
        };
        let mut verdict = self.specialized(entries, &[], &mut inputs, self.options);
        let spec_ids = pairing::shared_spec_ids(self.modules);
        if spec_ids.is_empty() || matches!(verdict, Verdict::Different(_)) {
            return verdict;
        }
        // Other values may make a module invalid or huge, so they can only find a difference or add inputs.
        let rounds = (self.options.inputs / INPUTS_PER_SPECIALIZATION).isqrt() + 2;
        let Limits { steps, memory, .. } = self.options.limits;
        let limits = Limits {
            steps: steps / u64::from(rounds),
            memory: memory.min(SPECIALIZED_MEMORY),
            invocations: SPECIALIZED_INVOCATIONS,
        };
        let options = Options {
            inputs: INPUTS_PER_SPECIALIZATION,
            limits,
            ..*self.options
        };
        for round in 0..rounds {
            inputs.generator.start_trial(round);
            let values: Vec<_> = spec_ids
                .iter()
                .map(|&(id, ty)| (id, ty, inputs.generator.draw(ty.scalar)))
                .collect();
            match (
                self.specialized(entries, &values, &mut inputs, &options),
                &mut verdict,
            ) {
                (different @ Verdict::Different(_), _) => return different,
                (Verdict::Same { inputs: more }, Verdict::Same { inputs }) => *inputs += more,
                _ => {}
            }
        }
        verdict
    }

    fn specialized(
        &self,
        entries: [&EntryPoint; 2],
        values: &[(u32, Number, u64)],
        inputs: &mut Inputs<'_>,
        options: &Options,
    ) -> Verdict {
        let mut pair = match self.lower(entries, values, options.limits) {
            Ok(pair) => pair,
            Err(reason) => return Verdict::Inconclusive(reason),
        };
        let name = &entries[0].name;
        let sizes = pair
            .programs
            .each_ref()
            .map(|program| program.workgroup_size);
        let mut difference = if sizes[0] != sizes[1] {
            Difference::of_interface(
                name,
                "the workgroup size",
                sizes.map(|size| format!("{size:?}")),
            )
        } else {
            match search::search(&mut pair, inputs, options).map(Tally::conclude) {
                Ok(Ok(inputs)) => return Verdict::Same { inputs },
                Ok(Err(reason)) => return Verdict::Inconclusive(reason),
                Err(mismatch) => {
                    let describer = Describer {
                        places: &pair.places,
                        undecorated: &|number| self.variable_name(number),
                    };
                    describer.difference(name, &inputs.given, mismatch)
                }
            }
        };
        let specialization = values
            .iter()
            .map(|&(id, ty, bits)| (format!("SpecId {id}"), ty.spell(bits)));
        difference.input.splice(..0, specialization);
        Verdict::Different(difference)
    }

    fn lower(
        &self,
        entries: [&EntryPoint; 2],
        values: &[(u32, Number, u64)],
        limits: Limits,
    ) -> Result<Pair, Reason> {
        let specialization = values.iter().map(|&(id, _, bits)| (id, bits)).collect();
        let mut places = Places::default();
        let mut lower = |index: usize, side| {
            let request = Request {
                module: self.modules[index],
                entry_point: entries[index],
                specialization: &specialization,
                undecorated: &self.undecorated.numbers[index],
                bounded_buffers: true,
                limits,
            };
            lower::lower(request, &mut places).map_err(|error| Reason::CannotRun(side, error))
        };
        let programs = [lower(0, Side::First)?, lower(1, Side::Second)?];
        Ok(Pair::new(programs, places, limits))
    }

    fn variable_name(&self, number: u32) -> String {
        let module = self.modules[0];
        let Some(&id) = self.undecorated.variables.get(number as usize) else {
            return "a variable".to_owned();
        };
        match module.name(id) {
            Some(name) => format!("variable {:?}", String::from_utf8_lossy(&name)),
            None => format!("variable %{}", module.number(id)),
        }
    }
}
