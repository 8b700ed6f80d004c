//! `GOLDEN`, `GOLDEN-EXACT` and `UNCHANGED`: the output must equal another module.

use spvcheck_engine::binary::BinaryError;
use spvcheck_engine::compare::{self, Verdict};
use spvcheck_engine::text::IdNames;

use super::directives::{Directive, Keyword};
use super::file::{Case, Variant};
use crate::input::{AssemblyOptions, Input, Spelling};
use crate::oracle::Failure;
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::diff::{self, ONE_SCREEN};
use crate::report::module_diff::{self, Side};
use crate::report::source::Source;
use crate::report::terminal;

const OUTPUT: &str = "output";

/// A module that the output must equal.
#[derive(Debug)]
pub(super) struct Golden<'a> {
    line: &'a Directive,
    /// `None` stands for the test's own input.
    module: Option<Input>,
}

impl<'a> Golden<'a> {
    pub(super) fn read(case: &Case, variant: &Variant, line: &'a Directive) -> Result<Self> {
        if line.keyword == Keyword::Unchanged {
            return Ok(Self { line, module: None });
        }
        let path = case.golden_path(line);
        if !path.exists() {
            return Err(Diagnostic::error(format!(
                "the golden file {} does not exist",
                path.display()
            ))
            .at(case.source(), line.span_of(&line.value), "")
            .help(format!("{} writes it", terminal::command("bless"))));
        }
        let options = AssemblyOptions {
            preserve_numeric_ids: line.keyword == Keyword::GoldenExact,
            ..variant.flags.assembly
        };
        Ok(Self {
            line,
            module: Some(Input::read(&path, options)?),
        })
    }

    pub(super) fn check(
        &self,
        source: &Source,
        input: &Input,
        output: &[u32],
    ) -> Result<(), Failure> {
        let expected = self.module.as_ref().unwrap_or(input);
        let title = self.module.as_ref().map_or("input", Input::name);
        let error =
            |message: String| Diagnostic::error(message).at(source, self.line.span.clone(), "");
        let unreadable = |cause: BinaryError| {
            Failure::unmet(error(format!(
                "could not compare the output with {title}: {cause}"
            )))
        };

        let diff = if self.line.keyword == Keyword::GoldenExact {
            if compare::identical(expected.words(), output).map_err(unreadable)? {
                return Ok(());
            }
            let (old, new) = (
                expected.listing(expected.words(), Spelling::Raw)?,
                input.listing(output, Spelling::Raw)?,
            );
            diff::unified((title, &old), (OUTPUT, &new), ONE_SCREEN)
        } else {
            match compare::equivalent(expected.words(), output).map_err(unreadable)? {
                Verdict::Same => return Ok(()),
                Verdict::Different => {
                    aligned_diff(title, expected, input, output).map_err(unreadable)?
                }
                _ => {
                    return Err(error(format!(
                        "could not decide whether the output equals {title}"
                    ))
                    .into());
                }
            }
        };
        Err(Failure::unmet(match self.module {
            None => error("the passes changed the module".to_owned()).block(diff),
            Some(_) => error(format!("the output differs from {title}"))
                .help(format!(
                    "if the output is right, {} updates the golden file",
                    terminal::command("bless")
                ))
                .block(diff),
        }))
    }
}

fn aligned_diff(
    title: &str,
    expected: &Input,
    input: &Input,
    output: &[u32],
) -> Result<String, BinaryError> {
    let none = IdNames::default();
    let old = Side {
        title,
        words: expected.words(),
        names: expected.names().unwrap_or(&none),
    };
    let new = Side {
        title: OUTPUT,
        words: output,
        names: &input.names().unwrap_or(&none).completed(output)?,
    };
    module_diff::aligned(old, new, ONE_SCREEN)
}
