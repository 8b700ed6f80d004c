//! Passes applied to a module, by our engine or by another tool, with verification around them.

use std::path::PathBuf;
use std::time::Duration;

use spvcheck_engine::ir::Module;
use spvcheck_engine::passes::{self, Fuel, PassRecord, Pipeline, Registry, Report, Run, Step};

use super::flags::{self, FlagError, Flags};
use super::tool::Tool;
use crate::input::Input;
use crate::oracle::verification::Verifier;
use crate::os::{self, panic, process};
use crate::report::diagnostic::{Diagnostic, Result};

/// The flags that choose an [`Engine`].
#[derive(clap::Args, Clone, Debug)]
pub(crate) struct EngineArgs {
    /// Transform with another optimizer, called as `PROGRAM IN.spv -o OUT.spv FLAGS...`
    #[arg(long, value_name = "PROGRAM")]
    pub(crate) tool: Option<PathBuf>,

    /// Kill a program that is still running after this long
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = process::parse_seconds)]
    pub(crate) timeout: Duration,
}

impl EngineArgs {
    pub(crate) fn engine(&self, registry: &Registry) -> Engine {
        match &self.tool {
            Some(program) => Engine::Tool(Tool {
                program: program.clone(),
                timeout: self.timeout,
            }),
            None => Engine::Builtin(registry.clone()),
        }
    }
}

/// What carries passes out.
#[derive(Clone, Debug)]
pub(crate) enum Engine {
    Builtin(Registry),
    Tool(Tool),
}

impl Engine {
    /// Looks the passes up. A tool's flags are not checked.
    pub(crate) fn transform(&self, flags: Flags) -> Result<Transform, FlagError> {
        let action = match self {
            Self::Builtin(registry) => {
                let pipeline =
                    Pipeline::parse(registry, flags.pass_options.iter().chain(&flags.passes));
                Action::Pipeline(pipeline.map_err(flag_error)?)
            }
            Self::Tool(tool) => Action::Tool(tool.clone()),
        };
        Ok(Transform {
            flags,
            action,
            disabled: Vec::new(),
        })
    }
}

fn flag_error(error: passes::FlagError) -> FlagError {
    let flag = match &error {
        passes::FlagError::Unknown { flag, .. } | passes::FlagError::Argument { flag, .. } => {
            flag.clone()
        }
        _ => String::new(),
    };
    let message = match flags::nearest_option(&flag) {
        Some(option) => format!("there is no pass or option `{flag}`; did you mean `{option}`?"),
        None => error.to_string(),
    };
    FlagError { flag, message }
}

/// Why a transform gave no usable output.
#[derive(Clone, Debug)]
pub(crate) struct Fault {
    pub(crate) kind: FaultKind,
    pub(crate) diagnostic: Diagnostic,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum FaultKind {
    /// Nothing was tried: a tool could not be started, say.
    Unusable,
    InvalidInput,
    /// A pass or a tool declined the module, with this message.
    Refused(String),
    /// A pass panicked, or a tool was killed or ran out of time.
    Crashed,
    InvalidOutput,
}

impl Fault {
    pub(super) fn new(kind: FaultKind, diagnostic: Diagnostic) -> Self {
        Self { kind, diagnostic }
    }
}

impl From<Diagnostic> for Fault {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::new(FaultKind::Unusable, diagnostic)
    }
}

impl From<os::Error> for Fault {
    fn from(error: os::Error) -> Self {
        Diagnostic::from(error).into()
    }
}

impl From<Fault> for Diagnostic {
    fn from(fault: Fault) -> Self {
        fault.diagnostic
    }
}

/// What a transform made.
#[derive(Debug)]
pub(crate) struct Output {
    pub(crate) words: Vec<u32>,
    /// What each pass did. It is empty for a tool.
    pub(crate) report: Report,
}

/// Passes that are ready to run on any number of modules.
#[derive(Clone, Debug)]
pub(crate) struct Transform {
    flags: Flags,
    action: Action,
    disabled: Vec<String>,
}

#[derive(Clone, Debug)]
enum Action {
    Pipeline(Pipeline),
    Tool(Tool),
}

impl Transform {
    pub(crate) fn flags(&self) -> &Flags {
        &self.flags
    }

    /// The pipeline, unless a tool does the work.
    pub(crate) fn pipeline(&self) -> Option<&Pipeline> {
        match &self.action {
            Action::Pipeline(pipeline) => Some(pipeline),
            Action::Tool(_) => None,
        }
    }

    /// The same transform, but never making the rewrite of this name.
    pub(crate) fn without_rewrite(mut self, rewrite: &str) -> Self {
        self.disabled.push(rewrite.to_owned());
        self
    }

    /// Transforms `input`. Unless the flags say `--skip-validation`, the input and the output of
    /// every pass are verified.
    pub(crate) fn apply(&self, input: &Input) -> Result<Output, Fault> {
        match &self.action {
            // A tool may know instructions that our IR refuses.
            Action::Tool(tool) if self.flags.skip_validation => self.run_tool(tool, input, false),
            _ => self.run(input, &mut self.load(input)?, !self.flags.skip_validation),
        }
    }

    /// The IR of `input`, verified unless the flags say `--skip-validation`.
    pub(crate) fn load(&self, input: &Input) -> Result<Module, Fault> {
        let invalid = |diagnostic| Fault::new(FaultKind::InvalidInput, diagnostic);
        let module = input.load().map_err(invalid)?;
        if !self.flags.skip_validation {
            self.verifier(input).input(&module).map_err(invalid)?;
        }
        Ok(module)
    }

    /// Transforms `input`, whose IR is `module`. That is used up as working space.
    pub(crate) fn run(
        &self,
        input: &Input,
        module: &mut Module,
        verify_each: bool,
    ) -> Result<Output, Fault> {
        match &self.action {
            Action::Pipeline(pipeline) => self.run_passes(pipeline, input, module, verify_each),
            Action::Tool(tool) => self.run_tool(tool, input, verify_each),
        }
    }

    fn verifier<'a>(&self, input: &'a Input) -> Verifier<'a> {
        Verifier::new(input, self.flags.assembly.target_env)
    }

    fn run_tool(&self, tool: &Tool, input: &Input, verify: bool) -> Result<Output, Fault> {
        let words = tool.run(input.words(), &self.flags.for_optimizer())?;
        if verify {
            self.verifier(input)
                .output_words(&words, &tool.program.to_string_lossy())
                .map_err(|diagnostic| Fault::new(FaultKind::InvalidOutput, diagnostic))?;
        }
        Ok(Output {
            words,
            report: Report::default(),
        })
    }

    fn run_passes(
        &self,
        pipeline: &Pipeline,
        input: &Input,
        module: &mut Module,
        verify_each: bool,
    ) -> Result<Output, Fault> {
        let mut run = pipeline.start(module, self.flags.fuel.map_or(Fuel::UNLIMITED, Fuel::new));
        for rewrite in &self.disabled {
            run.disable(rewrite);
        }
        for step in pipeline.steps() {
            let record = run_step(&mut run, step, input)?;
            if verify_each && record.is_some_and(|record| record.rewrites() > 0) {
                self.verifier(input)
                    .output(run.module(), &step.flag())
                    .map_err(|diagnostic| Fault::new(FaultKind::InvalidOutput, diagnostic))?;
            }
        }
        let report = run.finish().map_err(Diagnostic::error)?;
        Ok(Output {
            words: module.to_words(),
            report,
        })
    }
}

/// Runs `step`, which is the next of `run`. There is no record once the fuel has run out.
pub(crate) fn run_step(
    run: &mut Run<'_>,
    step: &Step,
    input: &Input,
) -> Result<Option<PassRecord>, Fault> {
    match panic::isolate(|| run.step()) {
        Ok(Ok(record)) => Ok(record),
        Ok(Err(error)) => {
            let message = input.respell(&error.to_string(), input.words());
            Err(Fault::new(
                FaultKind::Refused(message.clone()),
                input.error_at(None, message),
            ))
        }
        Err(panic) => Err(Fault::new(
            FaultKind::Crashed,
            input.error_at(None, format!("{} {panic}", step.flag())),
        )),
    }
}
