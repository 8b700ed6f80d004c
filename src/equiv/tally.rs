//! What the trials have shown, short of a difference.

use super::report::{Reason, Side};
use super::trial::Finding;
use super::world::Effects;
use crate::interp::error::Error;
use crate::interp::world::Hazard;

#[derive(Clone, Default)]
pub(super) struct Tally {
    /// The inputs on which defined results were allowed ones.
    agreed: u32,
    /// Those of them on which nothing but a discard was compared.
    discards: u32,
    completed: u32,
    /// Those of them on which the first module raced.
    raced: u32,
    has_effects: bool,
    /// What keeps the verdict from being "same", however many inputs agree.
    obstacle: Option<Reason>,
    /// Why the first input that counted for nothing did so.
    excuse: Option<Reason>,
}

impl Tally {
    pub fn new(has_effects: bool) -> Self {
        Self {
            has_effects,
            ..Self::default()
        }
    }

    /// That of a search which could not begin.
    pub fn blocked(reason: Reason) -> Self {
        Self {
            obstacle: Some(reason),
            has_effects: true,
            ..Self::default()
        }
    }

    pub fn has_agreed(&self) -> bool {
        self.agreed > 0
    }

    /// The number of inputs that bear out "same", or why that cannot be said.
    pub fn conclude(self) -> Result<u32, Reason> {
        match (self.obstacle, self.excuse) {
            (Some(obstacle), _) => Err(obstacle),
            // Discards say little if the fragments that were kept could not be judged.
            (None, Some(excuse)) if self.agreed > 0 && self.agreed == self.discards => Err(excuse),
            _ if self.agreed > 0 => Ok(self.agreed),
            _ if self.completed > 0 && !self.has_effects => Err(Reason::NoEffects),
            (None, None) if self.raced > 0 && self.raced == self.completed => Err(
                Reason::CannotRun(Side::First, Error::UndefinedBehaviour("it has a data race")),
            ),
            (None, excuse) => Err(excuse.unwrap_or(Reason::NothingObserved)),
        }
    }

    /// Adds the search under another specialization. Other values may make a module invalid or huge, so it can only
    /// add inputs, or stand in where the defaults are themselves unusable.
    pub fn add(&mut self, other: Self) {
        let are_defaults_unusable = matches!(
            self.obstacle,
            Some(Reason::CannotRun(Side::First, Error::Malformed(_)))
        );
        if other.obstacle.is_none() && other.has_agreed() && are_defaults_unusable {
            *self = other;
        } else if other.obstacle.is_none() {
            self.agreed += other.agreed;
            self.discards += other.discards;
        }
    }

    /// `first` is what the first module did in the trial.
    pub fn record(&mut self, finding: Finding, first: &Effects) {
        let excuse = match finding {
            Finding::Agree {
                saw_value,
                saw_discard,
                excused,
            } => {
                self.completed += 1;
                self.agreed += u32::from(saw_value || saw_discard);
                self.discards += u32::from(saw_discard && !saw_value);
                match () {
                    _ if saw_value => return,
                    _ if first.has(Hazard::UndefinedBranch) => Reason::BranchesOnUndefined,
                    _ if first.has(Hazard::DataRace) => {
                        self.raced += 1;
                        return;
                    }
                    _ if excused => Reason::DependsOnPrecision,
                    _ => return,
                }
            }
            Finding::Differ(..) => return,
            Finding::Stopped {
                in_second: true,
                error,
            } => {
                self.obstacle
                    .get_or_insert(Reason::CannotRun(Side::Second, error));
                return;
            }
            Finding::Stopped { error, .. } => Reason::CannotRun(Side::First, error),
        };
        match (&excuse, &self.excuse) {
            (
                Reason::CannotRun(
                    _,
                    Error::Unsupported(_) | Error::Malformed(_) | Error::Recursion,
                ),
                _,
            ) => _ = self.obstacle.get_or_insert(excuse),
            (
                Reason::CannotRun(_, Error::StepLimit(new)),
                Some(Reason::CannotRun(_, Error::StepLimit(old))),
            ) if new <= old => {}
            (Reason::CannotRun(_, Error::StepLimit(_)), _) => self.excuse = Some(excuse),
            _ => _ = self.excuse.get_or_insert(excuse),
        }
    }
}
