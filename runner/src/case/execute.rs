//! `EXECUTE` lines: one run of the passes' output, on stated inputs, with stated results.

use super::directives::{Directive, Keyword};
use super::file::{Case, Variant};
use crate::input::Input;
use crate::oracle::statement::{ARROW, Results, Statement};
use crate::oracle::{Failure, NextStep};
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::terminal;

#[derive(Debug)]
pub(crate) struct Execute<'a> {
    case: &'a Case,
    variant: &'a Variant,
    pub(crate) line: &'a Directive,
    statement: Statement,
}

impl<'a> Execute<'a> {
    /// The lines that hold for `variant`.
    pub(crate) fn all(case: &'a Case, variant: &'a Variant) -> Result<Vec<Self>> {
        let parse = |line: &'a Directive| match Statement::parse(&line.value) {
            Ok(statement) => Ok(Self {
                case,
                variant,
                line,
                statement,
            }),
            Err(message) => {
                Err(Diagnostic::error(message).at(case.source(), line.span.clone(), ""))
            }
        };
        case.directives(Keyword::Execute, variant)
            .map(parse)
            .collect()
    }

    /// Whether nothing follows its arrow.
    pub(crate) fn is_open(&self) -> bool {
        self.statement.is_open()
    }

    pub(super) fn require_results(&self) -> Result<()> {
        if !self.is_open() {
            return Ok(());
        }
        let help = format!(
            "write them after the arrow, or let {} do so",
            terminal::command("bless")
        );
        Err(self.locate(Diagnostic::error("this EXECUTE line states no results").help(help)))
    }

    /// Runs `output`, which was made from `input`.
    pub(crate) fn run(&self, input: &Input, output: &[u32]) -> Result<Results, Failure> {
        let output = Input::from_spirv("the output", input.spirv().transformed(output.to_vec()));
        let results =
            (self.statement).run(input, output.module()?, self.case.limits.execution, None);
        results.map_err(|failure| failure.with(|error| self.locate(error)))
    }

    pub(crate) fn check(&self, input: &Input, output: &[u32]) -> Result<(), Failure> {
        let results = self.run(input, output)?;
        if results.agree {
            return Ok(());
        }
        let gives = match results.items.join(", ") {
            nothing if nothing.is_empty() => "neither discards nor writes".to_owned(),
            items => format!("gives {items}"),
        };
        let error = self.locate(Diagnostic::error(format!("EXECUTE: the run {gives}")));
        let (inputs, _) = self.line.value.split_once(ARROW).unwrap_or_default();
        Err(Failure::unmet(error).then(NextStep::Run {
            passes: self.variant.line.value.clone(),
            inputs: inputs.trim().to_owned(),
        }))
    }

    pub(crate) fn locate(&self, error: Diagnostic) -> Diagnostic {
        error.at(self.case.source(), self.line.span.clone(), "")
    }
}
