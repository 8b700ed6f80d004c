//! Tests the tests: which hold without their passes, and which rewrites none of them would miss.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use spvcheck_engine::passes::{Pass, Step};

use crate::case::{Case, Expectations, Keyword, TestLimits, Variant};
use crate::oracle::{Engine, Execution};
use crate::os::panic;
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::source::Source;
use crate::report::terminal;

/// What the audit of a corpus found.
#[derive(Debug, Default)]
pub(crate) struct Audit {
    /// Tests that still hold with their passes off.
    pub(crate) vacuous: Vec<PathBuf>,
    /// Tests that fail as they are, and so show nothing.
    pub(crate) failing: Vec<(PathBuf, Diagnostic)>,
    /// How many tests were audited.
    pub(crate) audited: usize,
    /// How many of those change their module.
    pub(crate) changing: usize,
    /// How many of those had their behaviour compared before and after.
    pub(crate) executed: usize,
    /// How many have no passes to switch off, are ruled out here, or are expected to fail.
    pub(crate) left_out: usize,
    named_passes: BTreeSet<&'static str>,
    missed_rewrites: BTreeSet<&'static str>,
}

/// A rewrite that every test holds without.
#[derive(Debug)]
pub(crate) struct Untested {
    pub(crate) pass: &'static str,
    pub(crate) rewrite: &'static str,
    pub(crate) summary: &'static str,
}

impl Audit {
    pub(crate) fn of(tests: &[PathBuf], engine: &Engine, limits: TestLimits) -> Self {
        let auditor = Auditor {
            engine,
            limits,
            missed: Mutex::default(),
        };
        let progress = terminal::progress_bar(tests.len() as u64, "tests");
        let audit_one = |path: &PathBuf| {
            let finding = panic::isolate(|| auditor.test(path));
            progress.inc(1);
            finding.unwrap_or_else(|panic| Err(Diagnostic::error(format!("spvcheck {panic}"))))
        };
        let findings: Vec<_> = tests.par_iter().map(audit_one).collect();
        progress.finish_and_clear();

        let missed_rewrites = auditor
            .missed
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner);
        let mut audit = Self {
            missed_rewrites,
            ..Self::default()
        };
        for (path, finding) in tests.iter().zip(findings) {
            match finding {
                Ok(Some(finding)) => audit.add(path, finding),
                Ok(None) => audit.left_out += 1,
                Err(error) => audit.failing.push((path.clone(), error)),
            }
        }
        audit
    }

    fn add(&mut self, path: &Path, finding: TestAudit) {
        self.audited += 1;
        self.changing += usize::from(finding.changes_module);
        self.executed += usize::from(finding.execution == Execution::Same);
        self.named_passes.extend(finding.passes);
        if finding.holds_without_passes == Some(true) {
            self.vacuous.push(path.to_owned());
        }
    }

    /// Whether a test's `PASSES` line runs `pass`.
    pub(crate) fn names(&self, pass: &Pass) -> bool {
        self.named_passes.contains(pass.name())
    }

    /// The untested rewrites of `passes`. One that several share is listed under the first.
    pub(crate) fn untested<'a>(&self, passes: impl Iterator<Item = &'a Pass>) -> Vec<Untested> {
        let mut seen = self.missed_rewrites.clone();
        let rewrites =
            passes.flat_map(|pass| pass.rewrites().iter().map(move |rewrite| (pass, rewrite)));
        rewrites
            .filter(|(_, rewrite)| seen.insert(rewrite.name()))
            .map(|(pass, rewrite)| Untested {
                pass: pass.name(),
                rewrite: rewrite.name(),
                summary: rewrite.summary(),
            })
            .collect()
    }
}

/// What the audit shows of one passing test.
struct TestAudit {
    /// `None` if every variant expects `UNCHANGED` or `ERROR`.
    holds_without_passes: Option<bool>,
    changes_module: bool,
    execution: Execution,
    passes: Vec<&'static str>,
}

struct Auditor<'a> {
    engine: &'a Engine,
    limits: TestLimits,
    /// The rewrites that some test fails without. Each needs to be shown only once.
    missed: Mutex<BTreeSet<&'static str>>,
}

impl Auditor<'_> {
    /// `None` for a test that is left out.
    fn test(&self, path: &Path) -> Result<Option<TestAudit>> {
        let Some(case) = Case::expected_to_pass(path, Source::read(path)?)? else {
            return Ok(None);
        };
        let case = case.with_limits(self.limits);
        let mut finding = TestAudit {
            holds_without_passes: None,
            changes_module: false,
            execution: Execution::Waived,
            passes: Vec::new(),
        };
        for variant in case.variants() {
            self.variant(&case, variant, &mut finding)?;
        }
        Ok(Some(finding))
    }

    fn variant(&self, case: &Case, variant: &Variant, finding: &mut TestAudit) -> Result<()> {
        let (input, oracle) = (case.input(variant)?, case.oracle(variant, self.engine)?);
        let expectations = Expectations::of(case, variant)?;
        let judgement = oracle.judge(&input);
        expectations.check(&input, &judgement.output)?;
        finding
            .passes
            .extend(oracle.transform.steps().iter().map(Step::name));
        let Ok(output) = &judgement.output else {
            return Ok(());
        };
        finding.changes_module |= output.words() != input.words();
        finding.execution = case
            .execution(variant, &judgement)?
            .max(finding.execution.clone());
        if case.directive(Keyword::Unchanged, variant).is_none() {
            let holds = expectations.check_output(&input, input.words()).is_ok();
            *finding.holds_without_passes.get_or_insert(true) &= holds;
        }

        let made = output
            .report
            .passes
            .iter()
            .flat_map(|record| &record.counts);
        for rewrite in made.map(|&(rewrite, _)| rewrite).collect::<BTreeSet<_>>() {
            let missed = || self.missed.lock().unwrap_or_else(PoisonError::into_inner);
            if missed().contains(rewrite) {
                continue;
            }
            let without = oracle
                .transform
                .clone()
                .without_rewrite(rewrite)
                .apply(&input);
            if expectations.check(&input, &without).is_err() {
                missed().insert(rewrite);
            }
        }
        Ok(())
    }
}
