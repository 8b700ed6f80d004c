//! Stated values: `%a = 7, %v = 0.5 1.5 -> %out = 14`, as an `EXECUTE` line or `run --input` has them.

use std::collections::HashSet;

use spvcheck_engine::equiv::stated::{self, Outcome, Problem, Subject, Tracer, Words};
use spvcheck_engine::interp::{Error, Limits};
use spvcheck_engine::ir::Module;
use spvcheck_engine::text::IdNames;

use super::failure::Failure;
use super::fault::FaultKind;
use super::limits::{self, LimitArgs};
use crate::input::Input;
use crate::report::diagnostic::Diagnostic;

pub(crate) const ARROW: &str = "->";
const DISCARD: &str = "discard";

/// Ids are as they are spelled, without their `%`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Statement {
    call: Option<(String, Vec<Words>)>,
    inputs: Vec<(String, Words)>,
    discards: bool,
    /// What a function returns has no name.
    results: Vec<(Option<String>, Words)>,
}

/// What a run gave.
pub(crate) struct Results {
    /// Each as a statement would spell it.
    pub(crate) items: Vec<String>,
    /// Whether they are what was stated.
    pub(crate) agree: bool,
}

impl Statement {
    /// Reads inputs, and perhaps an arrow and results. The error says what is wrong.
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let (left, right) = text.split_once(ARROW).unwrap_or((text, ""));
        let mut statement = Self::default();
        let left = match left.split_once('(') {
            Some((function, rest)) => {
                let (arguments, rest) = rest.split_once(')').ok_or("a `(` is not closed")?;
                let arguments = items(arguments).map(values).collect::<Result<_, _>>()?;
                statement.call = Some((name(function)?, arguments));
                rest.trim_start().strip_prefix(',').unwrap_or(rest)
            }
            None => left,
        };
        statement.inputs = items(left).map(assignment).collect::<Result<_, _>>()?;
        for item in items(right) {
            match item {
                DISCARD => statement.discards = true,
                _ if item.contains(['%', '=']) => {
                    let (name, words) = assignment(item)?;
                    statement.results.push((Some(name), words));
                }
                _ => statement.results.push((None, values(item)?)),
            }
        }
        let results = statement.results.iter().map(|it| it.0.as_ref());
        refuse_repeats(statement.inputs.iter().map(|it| Some(&it.0)))?;
        refuse_repeats(results)?;
        let mut stated = statement.results.iter().flat_map(|it| &it.1);
        if !statement.is_open() && !statement.discards && stated.all(|word| word == stated::ANY) {
            return Err(format!(
                "every result is `{}`, so nothing is checked",
                stated::ANY
            ));
        }
        Ok(statement)
    }

    /// Whether it states no result.
    pub(crate) fn is_open(&self) -> bool {
        !self.discards && self.results.is_empty()
    }

    /// Runs `output`, which was made from `input`. An open statement gives all that the run writes.
    pub(crate) fn run(
        &self,
        input: &Input,
        output: &Module,
        limits: LimitArgs,
        tracer: Option<Tracer<'_>>,
    ) -> Result<Results, Failure> {
        let names = input.all_names();
        let statement = self.resolve(&names).map_err(Failure::from)?;
        let limits = limits.over(Limits::default());
        let outcome = stated::run([input.module()?, output], &statement, limits, tracer);
        Ok(self.results(outcome.map_err(failure)?, &names))
    }

    fn resolve(&self, names: &IdNames) -> Result<stated::Statement, Diagnostic> {
        let id = |name: &String| find(name, names);
        let mut resolved = stated::Statement::default();
        if let Some((function, arguments)) = &self.call {
            resolved.call = Some((id(function)?, arguments.clone()));
        }
        for (name, words) in &self.inputs {
            resolved.inputs.push((id(name)?, words.clone()));
        }
        for (name, words) in &self.results {
            let subject = name.as_ref().map(id).transpose()?;
            (resolved.results).push((
                subject.map_or(Subject::Returned, Subject::Id),
                words.clone(),
            ));
        }
        Ok(resolved)
    }

    fn results(&self, outcome: Outcome, names: &IdNames) -> Results {
        let agree = outcome.is_discarded == self.discards
            && outcome.readings.iter().all(|reading| reading.agrees);
        let spell = |reading: stated::Reading| match (reading.subject, reading.words.join(" ")) {
            (Subject::Returned, words) => words,
            (Subject::Id(id), words) => match names.get(id) {
                Some(name) => format!("%{name} = {words}"),
                None => format!("%{id} = {words}"),
            },
        };
        let discard = outcome.is_discarded.then(|| DISCARD.to_owned());
        let items = discard
            .into_iter()
            .chain(outcome.readings.into_iter().map(spell));
        Results {
            items: items.collect(),
            agree,
        }
    }
}

fn failure(problem: Problem) -> Failure {
    let error = Diagnostic::error(&problem);
    match problem {
        Problem::Misstated(_) => error.into(),
        Problem::Missing(_) => {
            Failure::unmet(error.help(
                "the passes may have removed it; state the values of the entry point instead",
            ))
        }
        Problem::Hazard(_) | Problem::Stopped(Error::UndefinedBehaviour(_)) => {
            Failure::unmet(error)
        }
        Problem::Stopped(cause) => Failure::new(
            FaultKind::Unusable,
            limits::advice(&cause)
                .into_iter()
                .fold(error, Diagnostic::help),
        ),
    }
}

fn find(name: &str, names: &IdNames) -> Result<u32, Diagnostic> {
    const MAX_SLIPS: usize = 2;
    let spelled = names
        .iter()
        .find(|found| found.1 == name)
        .map(|found| found.0);
    let numbered = || name.parse().ok().filter(|&id| names.get(id).is_none());
    spelled.or_else(numbered).ok_or_else(|| {
        let error = Diagnostic::error(format!("the module has no %{name}"));
        // A compiler spells a function's name with its parameters, as `twice_i1_`.
        let slips = |known: &str| match known.starts_with(name) {
            true => MAX_SLIPS,
            false => strsim::osa_distance(known, name),
        };
        let near = names.iter().map(|(_, known)| (slips(known), known));
        match near.filter(|found| found.0 <= MAX_SLIPS).min() {
            Some((_, known)) => error.help(format!("did you mean %{known}?")),
            None => error,
        }
    })
}

fn items(text: &str) -> impl Iterator<Item = &str> {
    let parts = (!text.trim().is_empty()).then(|| text.split(','));
    parts.into_iter().flatten().map(str::trim)
}

fn name(text: &str) -> Result<String, String> {
    let text = text.trim();
    let name = text
        .strip_prefix('%')
        .filter(|it| !it.is_empty() && !it.contains(' '));
    name.map(str::to_owned)
        .ok_or_else(|| format!("expected an id such as %a, and found `{text}`"))
}

fn values(text: &str) -> Result<Words, String> {
    match text
        .split_whitespace()
        .find(|word| word.contains(['%', '=']))
    {
        Some(word) => Err(format!("expected a value or a comma, and found `{word}`")),
        None if text.trim().is_empty() => Err("a value is missing".to_owned()),
        None => Ok(text.split_whitespace().map(str::to_owned).collect()),
    }
}

fn assignment(text: &str) -> Result<(String, Words), String> {
    let (id, words) = text.split_once('=').ok_or_else(|| {
        format!("expected `%id = values`, with spaces between the values, and found `{text}`")
    })?;
    Ok((name(id)?, values(words)?))
}

fn refuse_repeats<'a>(mut names: impl Iterator<Item = Option<&'a String>>) -> Result<(), String> {
    let mut seen = HashSet::new();
    match names.find(|&name| !seen.insert(name)) {
        None => Ok(()),
        Some(Some(name)) => Err(format!("%{name} is given twice")),
        Some(None) => Err("a function has one result, with spaces between its values".to_owned()),
    }
}
