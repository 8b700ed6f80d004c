//! Writes or refreshes what a test expects: its checks, or its golden files.
//!
//! Nothing is written until the passes' output has been verified, has been run against the input,
//! and has met the new expectations.

mod checks;
mod edit;
mod generate;
mod golden;
mod listing;
mod select;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs};

use spvcheck_engine::compare::{self, Verdict};

use crate::case::{Case, Keyword, TestKind, Variant};
use crate::input::{Input, Spelling};
use crate::oracle::Engine;
use crate::oracle::behaviour::Execution;
use crate::os::files;
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::diff;
use crate::report::source::Source;
use checks::Existing;

/// Set to anything but 0, it makes a test run bless each test first.
pub(crate) const VARIABLE: &str = "SPVCHECK_BLESS";

const ALSO_HOLDS_ON_INPUT: &str =
    "the checks hold without the passes too; UNCHANGED or GOLDEN-EXACT may suit this test";

/// Blesses the test at `path`, if the environment asks for that.
pub(crate) fn if_requested(path: &Path, engine: &Engine) -> Result<()> {
    let is_requested = env::var_os(VARIABLE).is_some_and(|value| !value.is_empty() && value != "0");
    if is_requested
        && !files::is_standard_stream(path)
        && let Some(plan) = Plan::for_file(path, engine, Mode::default())?
    {
        plan.changes.iter().try_for_each(Change::write)?;
    }
    Ok(())
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Mode {
    /// Check only what the passes change. The file remembers this.
    pub(crate) narrow: bool,
    /// Replace hand-written checks.
    pub(crate) force: bool,
}

/// What generated checks cover.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Scope {
    /// Every function, and whatever else changed.
    Functions,
    Changes,
}

/// One variant's passes, run.
struct Outcome<'a> {
    variant: &'a Variant,
    input: Input,
    output: Vec<u32>,
}

/// The new content of one file.
#[derive(Debug)]
pub(crate) struct Change {
    pub(crate) path: PathBuf,
    old: String,
    new: String,
    bytes: Vec<u8>,
}

impl Change {
    /// `new` in place of `old`, in the same encoding and with the same line ends.
    pub(crate) fn of(path: &Path, old: &Source, new: String) -> Self {
        Self {
            path: path.to_owned(),
            old: old.text().to_owned(),
            bytes: old.encode(&new),
            new,
        }
    }

    pub(crate) fn diff(&self) -> String {
        let name = self.path.display().to_string();
        diff::unified((&name, &self.old), (&name, &self.new), usize::MAX)
    }

    pub(crate) fn write(&self) -> Result<()> {
        let folder = files::folder_of(&self.path);
        fs::create_dir_all(folder).map_err(|error| Diagnostic::io("create", folder, &error))?;
        Ok(files::write(&self.path, &self.bytes)?)
    }
}

/// What blessing one test would do.
#[derive(Debug, Default)]
pub(crate) struct Plan {
    /// Golden files come before the test that names them.
    pub(crate) changes: Vec<Change>,
    /// What the new expectations fail to show.
    pub(crate) warnings: Vec<String>,
}

impl Plan {
    /// `None` for a test that is not one of [`Case::expected_to_pass`].
    pub(crate) fn for_file(path: &Path, engine: &Engine, mode: Mode) -> Result<Option<Self>> {
        Self::for_source(path, Source::read(path)?, engine, mode)
    }

    pub(crate) fn for_source(
        path: &Path,
        source: Source,
        engine: &Engine,
        mode: Mode,
    ) -> Result<Option<Self>> {
        let Some(case) = Case::expected_to_pass(path, source)? else {
            return Ok(None);
        };
        let mut plan = Self::default();
        let giving_output = case
            .variants()
            .iter()
            .filter(|variant| case.directive(Keyword::Error, variant).is_none());
        let outcomes = giving_output
            .map(|variant| plan.run(&case, variant, engine))
            .collect::<Result<Vec<_>>>()?;
        plan.refresh_goldens(&case, &outcomes)?;
        plan.refresh_checks(&case, &outcomes, mode)?;
        Ok(Some(plan))
    }

    /// Refuses output that is invalid, behaves differently, or should have been the input.
    fn run<'a>(
        &mut self,
        case: &Case,
        variant: &'a Variant,
        engine: &Engine,
    ) -> Result<Outcome<'a>> {
        let input = case.input(variant)?;
        let output = case.transform(variant, engine)?.apply(&input)?.words;
        if let Execution::Inconclusive(reason) = case.compare_behaviour(variant, &input, &output)? {
            self.warnings
                .push(format!("behaviour was not compared: {reason}"));
        }
        if let Some(line) = case.directive(Keyword::Unchanged, variant)
            && !matches!(
                compare::equivalent(input.words(), &output),
                Ok(Verdict::Same)
            )
        {
            return Err(Diagnostic::error("the passes changed the module")
                .at(case.source(), line.span.clone(), "")
                .help("if they should, remove this line and bless again"));
        }
        Ok(Outcome {
            variant,
            input,
            output,
        })
    }

    fn refresh_goldens(&mut self, case: &Case, outcomes: &[Outcome<'_>]) -> Result<()> {
        let lines = outcomes.iter().flat_map(|outcome| {
            let lines = [Keyword::Golden, Keyword::GoldenExact]
                .map(|keyword| case.directive(keyword, outcome.variant));
            lines.into_iter().flatten().map(move |line| (line, outcome))
        });
        for (line, outcome) in lines.clone() {
            if self.change_of(&case.golden_path(line)).is_none() {
                self.changes.extend(golden::refresh(case, line, outcome)?);
            }
        }
        for (line, outcome) in lines {
            if self
                .change_of(&case.golden_path(line))
                .is_some_and(|change| !golden::holds(&change.bytes, line, outcome))
            {
                return Err(Diagnostic::error(
                    "variants that give different outputs share this golden file",
                )
                .at(case.source(), line.span.clone(), "")
                .help("give each its own, as in `GOLDEN(NAME): file`"));
            }
        }
        Ok(())
    }

    fn change_of(&self, path: &Path) -> Option<&Change> {
        self.changes.iter().find(|change| change.path == path)
    }

    fn refresh_checks(&mut self, case: &Case, outcomes: &[Outcome<'_>], mode: Mode) -> Result<()> {
        let existing = Existing::of(case)?;
        if let Some(check) = existing.hand_written().filter(|_| !mode.force) {
            let advice = format!(
                "the check on line {} is hand-written; `spvcheck bless --force` replaces it",
                check.line
            );
            return match_checks(case, outcomes).map_err(|error| error.help(advice));
        }
        let Some(text) = existing.rewrite(outcomes, mode)? else {
            return Ok(());
        };
        let change = Change::of(case.path(), case.source(), text);
        let saved = Arc::new(Source::decode(case.source().name(), change.bytes.clone()));
        if let TestKind::Passes(blessed) = TestKind::parse(case.path(), &saved)? {
            match_checks(&blessed, outcomes)
                .map_err(|error| error.context("the generated checks would not hold"))?;
            if outcomes
                .iter()
                .all(|outcome| holds_on_input(&blessed, outcome))
            {
                self.warnings.push(ALSO_HOLDS_ON_INPUT.to_owned());
            }
        }
        self.changes
            .extend((change.new != change.old).then_some(change));
        Ok(())
    }
}

fn holds_on_input(case: &Case, Outcome { variant, input, .. }: &Outcome<'_>) -> bool {
    let checks = case.checks(variant.name()).ok().flatten();
    checks.is_some_and(|checks| {
        case.match_checks(&checks, variant, input, input.words())
            .is_ok()
    })
}

fn match_checks(case: &Case, outcomes: &[Outcome<'_>]) -> Result<()> {
    for Outcome {
        variant,
        input,
        output,
    } in outcomes
    {
        if let Some(checks) = case.checks(variant.name())? {
            case.match_checks(&checks, variant, input, output)?;
        }
    }
    Ok(())
}

/// The module of `input` as the body of a new test.
pub(crate) fn test_body(input: &Input, spelling: Spelling) -> Result<String> {
    Ok(String::from_utf8_lossy(&golden::assembly(input, input.words(), spelling)?).into_owned())
}
