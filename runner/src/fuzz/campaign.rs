//! Rounds of runs, and the filing of what each round finds.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, Instant};

use fastrand::Rng;
use rayon::prelude::*;

use super::causes::{Causes, Sighting};
use super::config::FuzzConfig;
use super::corpus::{Corpus, Seed};
use super::filing::Draft;
use super::report::FuzzReport;
use super::supply::{Draw, Shaders, Supply};
use super::trial::{Outcome, Trial};
use crate::oracle::flags::pass_name;
use crate::oracle::limits::LimitArgs;
use crate::oracle::{Engine, Execution};
use crate::os::process;
use crate::report::diagnostic::{Diagnostic, Result};

/// The runs of a round. The first rounds are short, so that a common fault is soon known.
const ROUND: (u64, u64) = (16, 256);
/// How long reductions may go on after the time is up.
const GRACE: Duration = Duration::from_secs(45);

pub(crate) struct Campaign<'a> {
    config: &'a FuzzConfig,
    trial: Trial,
    supply: Supply,
    causes: Causes,
    deadline: Option<Instant>,
    report: FuzzReport,
    /// Why the first run that was not judged was not.
    first_reason: Option<String>,
}

struct Run {
    outcome: Outcome,
    mutant: Option<Seed>,
    has_bad_seed: bool,
}

impl<'a> Campaign<'a> {
    /// `timeout` is how long the passes may take on one module.
    pub(crate) fn new(
        config: &'a FuzzConfig,
        engine: Engine,
        timeout: Duration,
        limits: LimitArgs,
    ) -> Result<Self> {
        let deadline = config
            .time_limit()
            .and_then(|limit| Instant::now().checked_add(limit));
        let (trial, mut report) = (Trial::new(engine, timeout), FuzzReport::default());
        let supply = if config.corpus.is_empty() {
            Supply::Generated(Shaders::new(config, &trial, limits)?)
        } else {
            let corpus;
            (corpus, report.seeds_left_out) = Corpus::read(config, &trial, limits)?;
            Supply::Mutated(corpus)
        };
        Ok(Self {
            config,
            trial,
            supply,
            causes: Causes::default(),
            deadline,
            report,
            first_reason: None,
        })
    }

    /// Goes on until the runs or the time are spent, or Ctrl-C. `watch` sees the report as it grows.
    pub(crate) fn run(mut self, mut watch: impl FnMut(&FuzzReport)) -> Result<FuzzReport> {
        let (mut next, last) = (0, self.config.runs.unwrap_or(u64::MAX));
        while next < last && !self.is_over() {
            let end = last.min(next + next.clamp(ROUND.0, ROUND.1));
            let runs = (next..end).into_par_iter().map(|index| self.run_one(index));
            let runs: Vec<_> = runs.collect();
            next = end;
            let mut sightings = Vec::new();
            for run in runs.into_iter().flatten() {
                match run {
                    Ok(run) => sightings.append(&mut self.count(run)),
                    Err(_) if process::interrupted() => {}
                    Err(error) => return Err(error),
                }
            }
            watch(&self.report);
            self.file(sightings, &mut watch)?;
        }
        if self.report.unjudged == self.report.runs && !process::interrupted() {
            let error = Diagnostic::error("no run could be judged");
            return Err(self.first_reason.into_iter().fold(error, Diagnostic::block));
        }
        Ok(self.report)
    }

    fn is_over(&self) -> bool {
        process::interrupted()
            || self.deadline.is_some_and(|it| Instant::now() >= it)
            || matches!(&self.supply, Supply::Mutated(corpus) if corpus.is_empty())
    }

    /// `None` if the campaign is over.
    fn run_one(&self, index: u64) -> Option<Result<Run>> {
        let mut hasher = DefaultHasher::new();
        (self.config.seed, index).hash(&mut hasher);
        (!self.is_over()).then(|| self.judge(&mut Rng::with_seed(hasher.finish())))
    }

    fn judge(&self, rng: &mut Rng) -> Result<Run> {
        let Some(Draw { mut job, mutant }) = self.supply.draw(rng) else {
            return Ok(Run {
                outcome: Outcome::Unjudged("a seed has no code that can be mutated".to_owned()),
                mutant: None,
                has_bad_seed: false,
            });
        };
        // Finding a known fault again takes a bisection, so most runs go around it.
        let is_sound = |flag: &String| !self.causes.blame(pass_name(flag));
        if rng.u8(..4) > 0 && job.flags.passes.iter().any(is_sound) {
            job.flags.passes.retain(is_sound);
        }
        let outcome = self.trial.judge(job)?;
        let has_bad_seed = !matches!(outcome, Outcome::Passed(..))
            && (mutant.as_ref()).is_some_and(|it| !it.test.passes_unmutated(&self.trial));
        Ok(Run {
            outcome,
            mutant,
            has_bad_seed,
        })
    }

    /// Adds `run` to the report and to the corpus, and returns the faults that it showed.
    fn count(&mut self, run: Run) -> Vec<Sighting> {
        let report = &mut self.report;
        report.runs += 1;
        if let (Supply::Mutated(corpus), Some(mutant)) = (&mut self.supply, run.mutant) {
            if run.has_bad_seed && corpus.leave_out(&mutant.test) {
                let reason = format!("{} fails unmutated", mutant.test.path.display());
                self.first_reason.get_or_insert(reason);
                report.seeds_left_out.push(mutant.test.path.clone());
            } else if let Outcome::Passed(_, rewrites) = &run.outcome {
                corpus.consider(mutant, rewrites);
            }
        }
        match run.outcome {
            _ if run.has_bad_seed => report.unjudged += 1,
            Outcome::Passed(Execution::Same, _) => report.same += 1,
            Outcome::Passed(Execution::Untouched, _) => report.untouched += 1,
            Outcome::Passed(..) => report.inconclusive += 1,
            Outcome::Unjudged(reason) => {
                report.unjudged += 1;
                self.first_reason.get_or_insert(reason);
            }
            Outcome::Faulty(sightings) => {
                report.faulty += 1;
                return sightings;
            }
        }
        Vec::new()
    }

    /// Reduces the smallest sighting of each cause that may be new, and saves those that are.
    fn file(
        &mut self,
        mut sightings: Vec<Sighting>,
        watch: &mut impl FnMut(&FuzzReport),
    ) -> Result<()> {
        sightings.sort_by_key(|sighting| sighting.job.input.words().len());
        let mut chosen: Vec<Sighting> = Vec::new();
        for sighting in sightings {
            if !chosen.iter().any(|it| it.cause.is_like(&sighting.cause))
                && self.causes.admit(&sighting)
            {
                chosen.push(sighting);
            }
        }
        let (trial, deadline) = (&self.trial, self.deadline.map(|it| it + GRACE));
        let reduce = |sighting: Sighting| {
            let headline = format!("--{}: {}", sighting.cause.pass, sighting.symptom.message());
            (headline, Draft::reduce(trial, sighting, deadline))
        };
        let mut first_error = Ok(());
        for (headline, draft) in chosen.into_par_iter().map(reduce).collect::<Vec<_>>() {
            match draft {
                Ok(Some(draft)) => first_error = first_error.and(self.save(&draft)),
                Ok(None) => self.report.unconfirmed.push(headline),
                Err(error) => first_error = first_error.and(Err(error)),
            }
            watch(&self.report);
        }
        first_error
    }

    fn save(&mut self, draft: &Draft) -> Result<()> {
        if !self.causes.explain(&draft.sighting) {
            let finding = draft.save(&self.config.out_dir, self.trial.engine())?;
            self.causes.add(&draft.sighting);
            self.trial.disabled.extend(finding.rewrite.clone());
            self.report.findings.push(finding);
        }
        Ok(())
    }
}
