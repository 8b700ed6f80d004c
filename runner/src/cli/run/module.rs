//! Running a module on stated inputs.

use std::collections::HashMap;

use spvcheck_engine::equiv::stated::{Tracer, Words};
use spvcheck_engine::ir::{Inst, Module, ops};
use spvcheck_engine::passes::Registry;
use spvcheck_engine::text::TargetEnv;

use super::Args;
use crate::input::Input;
use crate::oracle::statement::Statement;
use crate::oracle::{Failure, Flags};
use crate::report::diagnostic::Diagnostic;
use crate::report::status::Status;
use crate::report::terminal;

#[derive(clap::Args)]
pub(super) struct ModuleArgs {
    /// Inputs as on an EXECUTE line: `%a = 7, %v = 0.5 1.5`, or `%f(3, 4)`; may be repeated, and the rest are zero
    #[arg(long, value_name = "VALUES")]
    input: Vec<String>,

    /// Print each value as it is computed, with its line
    #[arg(long)]
    trace: bool,

    /// The invocation of the workgroup to trace [default: 0]
    #[arg(long, value_name = "INDEX", requires = "trace")]
    invocation: Option<u32>,

    /// The environment that sets the SPIR-V version of assembly or GLSL, such as vulkan1.1 or spv1.3
    #[arg(long, value_name = "ENV")]
    target_env: Option<TargetEnv>,
}

impl ModuleArgs {
    pub(super) fn first_given(&self) -> Option<&'static str> {
        let flags = [
            (!self.input.is_empty(), "--input"),
            (self.trace, "--trace"),
            (self.target_env.is_some(), "--target-env"),
        ];
        flags.into_iter().find(|flag| flag.0).map(|flag| flag.1)
    }

    fn statement(&self) -> Result<Statement, Diagnostic> {
        let mut given: Vec<&str> = self.input.iter().map(|it| it.trim()).collect();
        given.retain(|text| !text.is_empty());
        given.sort_by_key(|text| !text.contains('('));
        match Statement::parse(&given.join(", ")) {
            Ok(statement) if statement.is_open() => Ok(statement),
            Ok(_) => Err(Diagnostic::error("--input takes no results")
                .help("an EXECUTE line in a test states and checks them")),
            Err(message) => Err(Diagnostic::error(message).context("--input")),
        }
    }
}

pub(super) fn run(args: &Args, bytes: Vec<u8>, registry: &Registry) -> Result<Status, Failure> {
    let statement = args.module.statement()?;
    let mut flags = Flags::parse_line(args.passes.as_deref().unwrap_or_default())?;
    flags.assembly.target_env = args.module.target_env.or(flags.assembly.target_env);
    flags.assembly.with_source_lines = args.module.trace;
    let input = Input::from_file(&args.file, bytes, flags.assembly)?.with_spellings();
    let transform = args.engine.engine(registry)?.transform(flags)?;
    let output = transform.apply(&input).map_err(|fault| fault.failure())?;
    let output = Input::from_spirv(input.name(), output.spirv);
    let module = output.module()?;

    let (lines, mut printed) = (lines_by_id(&input)?, Ok(()));
    let mut hear = |inst: Inst, words: Words| {
        if printed.is_ok() {
            let id = module.result(inst);
            let line = lines
                .get(&module.number(id))
                .copied()
                .or_else(|| source_line(module, inst));
            let place = line.map(|line| format!("{}:{line}: ", input.name()));
            let (place, name) = (place.unwrap_or_default(), module.show_id(id));
            printed = terminal::println(&format!("{place}{name} = {}", words.join(" ")));
        }
    };
    let tracer = args.module.trace.then_some(Tracer {
        invocation: args.module.invocation.unwrap_or(0),
        hear: &mut hear,
    });
    let results = statement.run(&input, module, args.limits, tracer);
    printed?;
    let items = results
        .map_err(|it| it.with(|it| it.context(input.name())))?
        .items;
    match items.is_empty() {
        true => terminal::eprintln("the run neither discards nor writes a defined value"),
        false => terminal::println(&items.join("\n"))?,
    }
    Ok(Status::Success)
}

/// The line of assembly that defines each id.
fn lines_by_id(input: &Input) -> Result<HashMap<u32, usize>, Diagnostic> {
    let module = input.module()?;
    let line = |id| {
        let (_, line) = input.line_of(module.input_position(module.def(id)?)?)?;
        Some((module.number(id), line))
    };
    Ok(module.defined_ids().filter_map(line).collect())
}

/// The line that a compiler has recorded.
fn source_line(module: &Module, inst: Inst) -> Option<usize> {
    let marker: ops::Line = module.get(module.location(inst).line()?)?;
    Some(marker.line as usize)
}
