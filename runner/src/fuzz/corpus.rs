//! Tests as seeds, and the mutants that have earned a place beside them.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use fastrand::Rng;
use rayon::prelude::*;

use super::config::FuzzConfig;
use super::trial::{Trial, checked_job};
use crate::harness;
use crate::input::Input;
use crate::oracle::flags::pass_name;
use crate::oracle::limits::LimitArgs;
use crate::oracle::verify_fully;
use crate::report::diagnostic::{Diagnostic, Result};
use crate::triage::{Job, SubjectFile};

/// One module of a test, with its passes spelled out.
pub(super) struct Test {
    pub(super) path: PathBuf,
    pub(super) job: Job,
    passes_unmutated: OnceLock<bool>,
}

/// A module to mutate: that of a test, or a mutant of it.
#[derive(Clone)]
pub(super) struct Seed {
    pub(super) test: Arc<Test>,
    pub(super) input: Input,
}

pub(super) struct Corpus {
    /// The seeds of each list of passes, so that one with few tests gets as many runs as one with many.
    groups: Vec<Vec<Seed>>,
    /// Each rewrite that some run has made, with each that the same run made too.
    pairs: HashSet<(&'static str, &'static str)>,
}

impl Test {
    /// Judging every test beforehand would take as long as many runs, so ask only once a mutant fails.
    pub(super) fn passes_unmutated(&self, trial: &Trial) -> bool {
        *(self.passes_unmutated).get_or_init(|| trial.passes(&self.job))
    }
}

impl Corpus {
    /// The seeds, and the files that give none.
    pub(super) fn read(
        config: &FuzzConfig,
        trial: &Trial,
        limits: LimitArgs,
    ) -> Result<(Self, Vec<PathBuf>)> {
        let passes = config.passes.as_deref();
        let files = harness::discover(&config.corpus)?.into_par_iter();
        let read: Vec<_> = files
            .map(|file| {
                let path = &file.path;
                let jobs = usable_jobs(
                    &SubjectFile {
                        path,
                        passes,
                        limits,
                    },
                    trial,
                );
                (file.path, jobs)
            })
            .collect();
        let (mut groups, mut left_out) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        let mut first_reason = None;
        for (path, jobs) in read {
            let jobs = jobs.unwrap_or_else(|reason| {
                first_reason.get_or_insert(reason.context(path.display()));
                left_out.push(path.clone());
                Vec::new()
            });
            for job in jobs {
                let names = job.flags.passes.iter().map(|it| pass_name(it).to_owned());
                let (key, input): (Vec<_>, _) = (names.collect(), job.input.clone());
                let test = Arc::new(Test {
                    path: path.clone(),
                    job,
                    passes_unmutated: OnceLock::new(),
                });
                groups.entry(key).or_default().push(Seed { test, input });
            }
        }
        if let Some(reason) = first_reason.filter(|_| groups.is_empty()) {
            return Err(reason.context("no test can be a seed"));
        }
        let corpus = Self {
            groups: groups.into_values().collect(),
            pairs: HashSet::new(),
        };
        Ok((corpus, left_out))
    }

    /// `None` once every seed is left out.
    pub(super) fn choose(&self, rng: &mut Rng) -> Option<&Seed> {
        // The larger of two groups has more code behind it to try.
        let groups = [rng.choice(&self.groups)?, rng.choice(&self.groups)?];
        rng.choice(groups.into_iter().max_by_key(|group| group.len())?)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    /// Takes out the seeds that come from `test`, and says whether there were any.
    pub(super) fn leave_out(&mut self, test: &Arc<Test>) -> bool {
        let Some(group) = self.group_of(test) else {
            return false;
        };
        group.retain(|seed| !Arc::ptr_eq(&seed.test, test));
        self.groups.retain(|group| !group.is_empty());
        true
    }

    /// Makes `mutant` a seed if the `rewrites` that it caused, or two of them together, are new.
    pub(super) fn consider(&mut self, mutant: Seed, rewrites: &[&'static str]) {
        let known = self.pairs.len();
        for (index, &first) in rewrites.iter().enumerate() {
            (self.pairs).extend(rewrites[index..].iter().map(|&second| (first, second)));
        }
        if self.pairs.len() > known
            && let Some(group) = self.group_of(&mutant.test)
        {
            group.push(mutant);
        }
    }

    fn group_of(&mut self, test: &Arc<Test>) -> Option<&mut Vec<Seed>> {
        let is_from_it = |seed: &Seed| Arc::ptr_eq(&seed.test, test);
        (self.groups.iter_mut()).find(|group| group.iter().any(is_from_it))
    }
}

/// At least one job, or why there is none.
fn usable_jobs(file: &SubjectFile<'_>, trial: &Trial) -> Result<Vec<Job>> {
    let subject = file.read(None)?;
    subject.require_passes()?;
    let usable = |job: Job| {
        if !job.keeps_behaviour() || job.flags.passes.is_empty() {
            return Err(Diagnostic::error(
                "it names no passes that must keep its behaviour",
            ));
        }
        verify_fully(&job.input, job.flags.target())?;
        let job = checked_job(job.input, job.flags, file.limits);
        Ok(job.with_passes(&trial.single_passes(&job.flags)?))
    };
    let (jobs, mut reasons): (Vec<_>, Vec<_>) =
        (subject.jobs.into_iter().map(usable)).partition(Result::is_ok);
    match reasons.pop() {
        Some(Err(reason)) if jobs.is_empty() => Err(reason),
        _ => jobs.into_iter().collect(),
    }
}
