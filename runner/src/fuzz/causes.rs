//! Telling whether two faults have one cause.

use std::collections::BTreeSet;

use spvcheck_engine::grammar::Op;

use super::report::FindingKind;
use crate::oracle::{Failure, Mark};
use crate::triage::Job;

/// How many faults that only their operations tell apart are reduced, for one pass and kind.
const MOST_REDUCTIONS: usize = 3;

/// What nearly every module has, and so says nothing of a fault.
#[rustfmt::skip]
const PLUMBING: [Op; 15] = [
    Op::Variable, Op::Load, Op::Store, Op::AccessChain, Op::InBoundsAccessChain, Op::CopyObject, Op::Bitcast,
    Op::CompositeExtract, Op::Select, Op::Label, Op::Branch, Op::BranchConditional, Op::SelectionMerge, Op::Return,
    Op::Unreachable,
];

/// What is known of a fault without reducing it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Cause {
    pub(super) pass: String,
    pub(super) rewrite: Option<&'static str>,
    pub(super) kind: FindingKind,
    mark: Option<Mark>,
}

/// A job that shows a fault.
pub(super) struct Sighting {
    pub(super) cause: Cause,
    pub(super) job: Job,
    pub(super) symptom: Failure,
    /// The opcodes in its functions, each with its number if it is an extended instruction.
    operations: BTreeSet<(u16, u32)>,
}

/// The faults that have been found so far.
#[derive(Default)]
pub(super) struct Causes {
    /// With the operations of each one's reduced test.
    filed: Vec<(Cause, BTreeSet<(u16, u32)>)>,
    /// The cause that each reduction began with.
    reduced: Vec<Cause>,
}

impl Cause {
    /// `None` if `failure` is no fault.
    pub(super) fn new(
        pass: &str,
        rewrite: Option<&'static str>,
        failure: &Failure,
    ) -> Option<Self> {
        Some(Self {
            pass: pass.to_owned(),
            rewrite,
            kind: FindingKind::of(failure)?,
            mark: failure.mark.clone(),
        })
    }

    /// Whether it says where the fault is. A tool's wrong value or signal does not.
    fn is_exact(&self) -> bool {
        self.rewrite.is_some() || !matches!(self.mark, None | Some(Mark::Crash(_)))
    }

    /// One rewrite may be made by several passes, and go wrong in several ways.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        self == other || self.rewrite.is_some() && self.rewrite == other.rewrite
    }
}

impl Sighting {
    pub(super) fn new(cause: Cause, job: Job, symptom: Failure) -> Self {
        let mut operations = BTreeSet::new();
        if let Ok(module) = job.input.module() {
            let code = module.functions().flat_map(|it| module.body(it));
            let telling = code.filter(|&inst| !PLUMBING.contains(&module.op(inst)));
            operations
                .extend(telling.map(|it| (module.op(it).0, module.glsl(it).map_or(0, |it| it.0))));
        }
        Self {
            cause,
            job,
            symptom,
            operations,
        }
    }
}

impl Causes {
    /// Whether `sighting` may well be a fault that is filed: it has all the operations of that one's test.
    pub(super) fn explain(&self, sighting: &Sighting) -> bool {
        self.filed.iter().any(|(cause, operations)| {
            cause.is_like(&sighting.cause)
                && (cause.is_exact() || operations.is_subset(&sighting.operations))
        })
    }

    /// Whether `sighting` is worth the time that reducing it takes. If so, that is counted.
    pub(super) fn admit(&mut self, sighting: &Sighting) -> bool {
        let like = self.reduced.iter().filter(|it| it.is_like(&sighting.cause));
        let is_admitted = like.count() < MOST_REDUCTIONS && !self.explain(sighting);
        self.reduced
            .extend(is_admitted.then(|| sighting.cause.clone()));
        is_admitted
    }

    pub(super) fn add(&mut self, reduced: &Sighting) {
        (self.filed).push((reduced.cause.clone(), reduced.operations.clone()));
    }

    /// Whether `pass` has a fault that cannot be avoided by leaving a rewrite out.
    pub(super) fn blame(&self, pass: &str) -> bool {
        (self.filed.iter()).any(|(cause, _)| cause.pass == pass && cause.rewrite.is_none())
    }
}
