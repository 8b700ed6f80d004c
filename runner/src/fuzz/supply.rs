//! The job of each run: a generated shader or a mutant, and the passes to try on it.

use fastrand::Rng;
use spvcheck_engine::generate;

use super::config::FuzzConfig;
use super::corpus::{Corpus, Seed};
use super::trial::{Trial, checked_job};
use crate::input::Input;
use crate::oracle::limits::LimitArgs;
use crate::oracle::{Flags, Probing};
use crate::report::diagnostic::{Diagnostic, Result};
use crate::triage::Job;

/// The most passes in a random list.
const LONGEST_LIST: usize = 10;

pub(super) enum Supply {
    Generated(Shaders),
    Mutated(Corpus),
}

pub(super) struct Shaders {
    config: generate::Config,
    /// With the passes spelled out.
    flags: Flags,
    /// Whether the passes are a stock to draw from, in any order.
    is_random: bool,
    limits: LimitArgs,
}

/// One job, and the mutant that it was made from, if any.
pub(super) struct Draw {
    pub(super) job: Job,
    pub(super) mutant: Option<Seed>,
}

impl Supply {
    /// `None` if the seed that was chosen gave no mutant.
    pub(super) fn draw(&self, rng: &mut Rng) -> Option<Draw> {
        match self {
            Self::Generated(shaders) => Some(Draw {
                job: shaders.job(rng),
                mutant: None,
            }),
            Self::Mutated(corpus) => mutated(corpus.choose(rng)?, rng),
        }
    }
}

impl Shaders {
    pub(super) fn new(config: &FuzzConfig, trial: &Trial, limits: LimitArgs) -> Result<Self> {
        let engine = trial.engine();
        let is_random = config.passes.is_none() && engine.tool.is_none();
        let mut flags = Flags::parse_line(config.passes.as_deref().unwrap_or("-O"))?;
        flags.passes = trial.single_passes(&flags)?;
        if is_random {
            let all = engine
                .registry
                .passes()
                .iter()
                .map(|it| format!("--{}", it.name()));
            let needs_no_argument = |flag: &String| {
                Flags::parse([flag.clone()]).is_ok_and(|flags| engine.transform(flags).is_ok())
            };
            flags.passes = all.filter(needs_no_argument).collect();
        }
        if flags.passes.is_empty() {
            return Err(Diagnostic::error("there are no passes to run")
                .help("name them, as in --passes=-O"));
        }
        Ok(Self {
            config: config.shaders.clone(),
            flags,
            is_random,
            limits,
        })
    }

    fn job(&self, rng: &mut Rng) -> Job {
        // Small shaders are judged sooner, and show more of what they compute.
        let mut config = self.config.clone();
        if rng.bool() {
            config.statements = config.statements.div_ceil(3);
            config.functions = config.functions.min(1);
        }
        let words = generate::module(rng.u64(..), &config).to_words();
        let flags = Flags {
            passes: self.passes(rng),
            ..self.flags.clone()
        };
        checked_job(
            Input::from_words("a generated shader", words),
            flags,
            self.limits,
        )
    }

    /// Earlier passes take away much of what later ones get wrong, so half the runs have only some.
    fn passes(&self, rng: &mut Rng) -> Vec<String> {
        let (all, count) = (&self.flags.passes, rng.usize(1..=LONGEST_LIST));
        let mut places: Vec<usize> = (0..count).map(|_| rng.usize(..all.len())).collect();
        if !self.is_random {
            if rng.bool() {
                return all.clone();
            }
            places.sort_unstable();
            places.dedup();
        }
        places.into_iter().map(|at| all[at].clone()).collect()
    }
}

fn mutated(seed: &Seed, rng: &mut Rng) -> Option<Draw> {
    let module = generate::mutant(seed.input.module().ok()?, rng.u64(..))?;
    let input = seed.test.job.input.derive("a mutant of", &module);
    // Probing changes the shape that a test was written for, so some runs go without.
    let probed = match rng.u8(..6) {
        0 => None,
        1 => Probing::Constants.copy(&input),
        _ => Probing::Values.copy(&input),
    };
    let job = (seed.test.job).with_input(probed.unwrap_or_else(|| input.clone()));
    let test = seed.test.clone();
    Some(Draw {
        job,
        mutant: Some(Seed { test, input }),
    })
}
