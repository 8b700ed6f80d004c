//! The oracle's findings for people: in the user's id spellings, and at the user's lines.

use spvcheck_engine::binary::Reader;
use spvcheck_engine::ir::{Inst, Module};
use spvcheck_engine::verify::VerifyError;

use super::behaviour::Behaviour;
use super::failure::Failure;
use super::fault::{Cause, Fault, FaultKind, Rejection, ToolFault};
use super::judge::{Compared, Execution, Judgement};
use super::verification::Invalid;
use crate::input::{Input, Spelling, Spellings};
use crate::os::process::Exit;
use crate::os::program::Program;
use crate::report::diagnostic::{Diagnostic, first_lines};
use crate::report::diff::ONE_SCREEN;
use crate::report::terminal;

/// The verifier's errors that are listed after the first.
const FURTHER_ERRORS: usize = 3;
/// Lines of invalid output shown before the instruction at fault, and in all.
const LINES_BEFORE: usize = 6;
const LINES_SHOWN: usize = 14;
/// How much of a failed tool's output is shown.
const TOOL_LINES: usize = 15;

impl Judgement {
    /// What the comparison came to. A difference is a failure with this `headline`.
    pub(crate) fn execution(&self, headline: &str) -> Result<Execution, Failure> {
        self.check_probed(headline)?;
        Ok(match &self.compared {
            Compared::Waived => Execution::Waived,
            Compared::Untouched => Execution::Untouched,
            Compared::Ran(Behaviour::Same { .. }) => Execution::Same,
            Compared::Ran(Behaviour::Inconclusive(doubt)) => {
                Execution::Inconclusive(doubt.describe())
            }
            Compared::Ran(Behaviour::Different(difference)) => {
                let text = format!("\n{}", difference.describe());
                let diagnostic = Diagnostic::error(headline).block(first_lines(&text, ONE_SCREEN));
                return Err(Failure::new(FaultKind::Behaviour, diagnostic));
            }
        })
    }
}

impl Fault {
    pub(crate) fn failure(&self) -> Failure {
        Failure {
            mark: self.mark(),
            ..Failure::new(self.kind(), self.diagnostic())
        }
    }

    pub(crate) fn diagnostic(&self) -> Diagnostic {
        let input = &self.input;
        match &*self.cause {
            Cause::System(error) => error.clone().into(),
            Cause::InvalidInput(invalid) => invalid_input(input, invalid),
            Cause::Refusal(..) => input.error_at(None, self.refusal().unwrap_or_default()),
            Cause::Panic(flag, panic, _) => input.error_at(None, format!("{flag} {panic}")),
            Cause::Endless(flag, count) => {
                input.error_at(None, format!("{flag} had not ended after {count} rewrites"))
            }
            Cause::Stuck(flag, limit) => {
                input.error_at(None, format!("{flag} {}", Exit::TimedOut(*limit)))
            }
            Cause::Tool(program, fault) => tool_fault(program, fault),
            Cause::Rejected(rejection) => rejected(input, rejection),
            Cause::InvalidOutput(culprit, invalid) => {
                invalid_output(input, invalid).context(format!("{culprit} made an invalid module"))
            }
        }
    }

    /// The words in which the module was declined, if it was: by the verifier, a pass or a tool.
    pub(crate) fn refusal(&self) -> Option<String> {
        match (&*self.cause, self.kind()) {
            (Cause::InvalidInput(_), _) => Some(self.diagnostic().message().to_owned()),
            (Cause::Refusal(error, _), _) => Some(error.to_string()),
            (Cause::Tool(_, ToolFault::Failed { said, .. }), FaultKind::Refused) => {
                Some(said.clone())
            }
            _ => None,
        }
    }
}

impl From<Fault> for Diagnostic {
    fn from(fault: Fault) -> Self {
        fault.diagnostic()
    }
}

fn rejected(input: &Input, rejection: &Rejection) -> Diagnostic {
    let Rejection {
        validator,
        maker,
        exit,
        said,
    } = rejection;
    let message = match (exit.code(), maker) {
        (None, _) => format!("the validator {validator} {exit}"),
        (_, None) => format!("{validator} rejects the input"),
        (_, Some(maker)) => format!("{maker} made a module that {validator} rejects"),
    };
    input
        .error_at(None, message)
        .block(first_lines(said, TOOL_LINES))
}

fn tool_fault(program: &Program, fault: &ToolFault) -> Diagnostic {
    match fault {
        ToolFault::Failed { exit, flags, said } => {
            let rest = ["IN.spv", "-o", "OUT.spv"]
                .into_iter()
                .chain(flags.iter().map(String::as_str));
            let call = program.words().iter().cloned().chain(rest.map(Into::into));
            let diagnostic = Diagnostic::error(format!("{program} {exit}"))
                .note(format!("it was run as: {}", terminal::command_line(call)))
                .block(first_lines(said, TOOL_LINES));
            match exit {
                Exit::TimedOut(_) => diagnostic.help("--timeout raises the limit"),
                Exit::Status(_) => diagnostic,
            }
        }
        ToolFault::NoOutput => Diagnostic::error(format!(
            "{program} exited with status 0 but wrote no output"
        )),
        ToolFault::Unreadable(error) => error.clone().into(),
        ToolFault::NoBinary(error) => {
            Diagnostic::error(error).context(format!("{program} wrote no SPIR-V binary"))
        }
    }
}

fn invalid_input(input: &Input, invalid: &Invalid) -> Diagnostic {
    match invalid.spirv.module() {
        Ok(module) => {
            let position = |inst| module.input_position(inst);
            let spellings = input.spellings(input.words());
            verify_errors(input, &invalid.errors, &spellings, position)
        }
        Err(error) => input.load_error(error),
    }
}

fn invalid_output(input: &Input, Invalid { spirv, errors }: &Invalid) -> Diagnostic {
    let spellings = input.spellings(spirv.words());
    let module = match spirv.module() {
        Ok(module) => module,
        Err(error) => return Diagnostic::error(error.message(|id| spellings.id(id))),
    };
    let at_fault = errors.first().and_then(VerifyError::instruction);
    let excerpt = at_fault.and_then(|inst| excerpt(input, module, spirv.words(), &spellings, inst));
    verify_errors(input, errors, &spellings, |inst| {
        origin(input, module, inst)
    })
    .block(excerpt.unwrap_or_default())
}

/// `position` gives an instruction's place in the input.
fn verify_errors(
    input: &Input,
    errors: &[VerifyError],
    spellings: &Spellings,
    position: impl Fn(Inst) -> Option<usize>,
) -> Diagnostic {
    let mut messages = errors.iter().map(|error| {
        let message = error.message(|number| spellings.id(number));
        format!("{message} [{}]", error.code())
    });
    let place = |inst: fn(&VerifyError) -> Option<Inst>| position(inst(errors.first()?)?);
    let at_fault = place(VerifyError::instruction);
    let mut diagnostic = input.error_at(at_fault, messages.next().unwrap_or_default());
    let related = place(VerifyError::related).filter(|&related| Some(related) != at_fault);
    if let Some((source, line)) = related.and_then(|related| input.line_of(related)) {
        diagnostic = diagnostic.at_line(source, line, "the error involves this");
    }
    messages
        .take(FURTHER_ERRORS)
        .fold(diagnostic, |diagnostic, message| {
            diagnostic.note(format!("also {message}"))
        })
}

/// The position in the input of what became `inst`. A tool, or a pass that replaces the whole
/// module, loses the IR's own record of that, so it is only believed if the opcode agrees.
fn origin(input: &Input, module: &Module, inst: Inst) -> Option<usize> {
    let result = module.result(inst).some().map(|id| module.number(id));
    let mut reader = Reader::new(input.words()).ok()?;
    for position in 0.. {
        let original = reader.read().ok()??;
        let is_origin = match result {
            Some(_) => original.result == result,
            None => module.input_position(inst) == Some(position) && original.op == module.op(inst),
        };
        if is_origin {
            return Some(position);
        }
    }
    None
}

/// The output around `inst`, found by the nearest result at or before it.
fn excerpt(
    input: &Input,
    module: &Module,
    words: &[u32],
    spellings: &Spellings,
    inst: Inst,
) -> Option<String> {
    let mut backwards = std::iter::successors(Some(inst), |&inst| module.previous(inst));
    let anchor = backwards
        .find_map(|inst| module.result(inst).some())
        .or(module.block_of(inst))?;
    let start = format!("{} = ", spellings.id(module.number(anchor)));
    let spelling = input.names().map_or(Spelling::Raw, |_| Spelling::Original);
    let listing = input.listing(words, spelling).ok()?;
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
