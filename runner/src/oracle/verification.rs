//! The verifier's findings, in the user's id spellings and at the user's lines.

use spvcheck_engine::binary::Reader;
use spvcheck_engine::ir::{Inst, Module};
use spvcheck_engine::text::{IdNames, TargetEnv};
use spvcheck_engine::verify::{Target, VerifyError, verify_for};

use crate::input::{Input, Spelling, spell};
use crate::report::diagnostic::{Diagnostic, Result, first_lines};

/// Faults listed after the first.
const FURTHER_FAULTS: usize = 3;
/// Lines of invalid output shown before the instruction at fault, and in all.
const LINES_BEFORE: usize = 6;
const LINES_SHOWN: usize = 14;

/// Verifies an input, and what is made from it.
#[derive(Clone, Copy)]
pub(crate) struct Verifier<'a> {
    input: &'a Input,
    target: Target,
}

impl<'a> Verifier<'a> {
    pub(crate) fn new(input: &'a Input, target_env: Option<TargetEnv>) -> Self {
        Self {
            input,
            target: target(target_env),
        }
    }

    /// Verifies `module`, the IR of the input.
    pub(crate) fn input(self, module: &Module) -> Result<()> {
        let errors = verify_for(module, self.target);
        if errors.is_empty() {
            return Ok(());
        }
        let position = |inst| module.input_position(inst);
        Err(self.describe(&errors, self.input.names(), position))
    }

    /// Verifies `module`, which the pass or tool `culprit` has just made from the input.
    pub(crate) fn output(self, module: &Module, culprit: &str) -> Result<()> {
        let errors = verify_for(module, self.target);
        let Some(first) = errors.first() else {
            return Ok(());
        };
        let words = module.to_words();
        let names = self
            .input
            .names()
            .and_then(|names| names.completed(&words).ok());
        let diagnostic = self.describe(&errors, names.as_ref(), |inst| self.origin(module, inst));
        let excerpt = first
            .instruction()
            .and_then(|inst| self.excerpt(module, &words, names.as_ref(), inst));
        Err(blame(diagnostic, culprit).block(excerpt.unwrap_or_default()))
    }

    /// The same for a module that is not yet loaded.
    pub(crate) fn output_words(self, words: &[u32], culprit: &str) -> Result<()> {
        let unloadable = |message: String| {
            blame(
                Diagnostic::error(self.input.respell(&message, words)),
                culprit,
            )
        };
        self.output(
            &Module::from_words(words).map_err(|error| unloadable(error.to_string()))?,
            culprit,
        )
    }

    fn describe(
        self,
        errors: &[VerifyError],
        names: Option<&IdNames>,
        position: impl Fn(Inst) -> Option<usize>,
    ) -> Diagnostic {
        let mut messages = errors
            .iter()
            .map(|error| error.message(|number| spell(names, number)));
        let place = |inst: fn(&VerifyError) -> Option<Inst>| position(inst(errors.first()?)?);
        let at_fault = place(VerifyError::instruction);
        let mut diagnostic = self
            .input
            .error_at(at_fault, messages.next().unwrap_or_default());
        let related = place(VerifyError::related).filter(|&related| Some(related) != at_fault);
        if let Some((source, line)) = related.and_then(|related| self.input.line_of(related)) {
            diagnostic = diagnostic.at_line(source, line, "this has a part in it");
        }
        messages
            .take(FURTHER_FAULTS)
            .fold(diagnostic, |diagnostic, message| {
                diagnostic.note(format!("also {message}"))
            })
    }

    /// The position in the input of what became `inst`. A tool, or a pass that replaces the whole
    /// module, loses the IR's own record of that, so it is only believed if the opcode agrees.
    fn origin(self, module: &Module, inst: Inst) -> Option<usize> {
        let result = module.result(inst).some().map(|id| module.number(id));
        let mut reader = Reader::new(self.input.words()).ok()?;
        for position in 0.. {
            let original = reader.read().ok()??;
            let is_origin = match result {
                Some(_) => original.result == result,
                None => {
                    module.input_position(inst) == Some(position) && original.op == module.op(inst)
                }
            };
            if is_origin {
                return Some(position);
            }
        }
        None
    }

    /// The output around `inst`, found by the nearest result at or before it.
    fn excerpt(
        self,
        module: &Module,
        words: &[u32],
        names: Option<&IdNames>,
        inst: Inst,
    ) -> Option<String> {
        let mut backwards = std::iter::successors(Some(inst), |&inst| module.previous(inst));
        let anchor = backwards
            .find_map(|inst| module.result(inst).some())
            .or(module.block_of(inst))?;
        let start = format!("{} = ", spell(names, module.number(anchor)));
        let spelling = if names.is_some() {
            Spelling::Original
        } else {
            Spelling::Raw
        };
        let listing = self.input.listing(words, spelling).ok()?;
        let line = listing.lines().position(|line| line.starts_with(&start))?;
        let shown: Vec<_> = listing
            .lines()
            .skip(line.saturating_sub(LINES_BEFORE))
            .take(LINES_SHOWN)
            .collect();
        Some(format!(
            "\nthe output there:\n{}",
            first_lines(&shown.join("\n"), LINES_SHOWN)
        ))
    }
}

/// What the verifier holds a module to in this environment.
pub(crate) fn target(env: Option<TargetEnv>) -> Target {
    env.map_or_else(Target::default, |env| {
        Target::new(env.version(), env.is_vulkan())
    })
}

fn blame(diagnostic: Diagnostic, culprit: &str) -> Diagnostic {
    diagnostic.context(format!("{culprit} made an invalid module"))
}
