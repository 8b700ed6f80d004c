//! Passes applied to a module, by our engine or by another tool, with verification around them.

use std::time::Duration;

use spvcheck_engine::ir::Module;
use spvcheck_engine::passes::{self, Fuel, Pass, PassRecord, Pipeline, Report, Step};
use spvcheck_engine::verify::Target;

use super::engine::Engine;
use super::fault::{Cause, Fault, Progress};
use super::flags::{self, FlagError, Flags};
use super::stages::Stage;
use super::tool::Tool;
use super::{verification, watchdog};
use crate::input::{Input, Spirv};
use crate::os::panic;
use crate::report::terminal;

/// Watched passes that make more rewrites than this are taken to undo each other's work for ever.
const BASE_REWRITES: u64 = 200_000;
const REWRITES_PER_INSTRUCTION: u64 = 200;

impl Engine {
    /// Looks the passes up. A tool's flags are not checked.
    pub(crate) fn transform(&self, flags: Flags) -> Result<Transform, FlagError> {
        let executor = match &self.tool {
            Some(tool) => {
                let adapts = |flag: &&String| {
                    let pass = self.registry.find(flags::pass_name(flag));
                    pass.is_some_and(Pass::adapts)
                };
                Executor::Tool(tool.clone(), flags.passes.iter().find(adapts).cloned())
            }
            None => {
                let words = flags.pass_options.iter().chain(&flags.passes);
                Executor::Pipeline(Pipeline::parse(&self.registry, words).map_err(flag_error)?)
            }
        };
        Ok(Transform {
            flags,
            executor,
            validator: self.validator.clone(),
            disabled: self.disabled.clone(),
            patience: self.patience,
        })
    }
}

fn flag_error(error: passes::FlagError) -> FlagError {
    let flag = match &error {
        passes::FlagError::Unknown { flag, .. }
        | passes::FlagError::Unsupported { flag, .. }
        | passes::FlagError::Argument { flag, .. } => flag.clone(),
        _ => String::new(),
    };
    let message = match flags::nearest_option(&flag) {
        Some(option) => format!("there is no pass or option `{flag}`; did you mean `{option}`?"),
        None => error
            .to_string()
            .replace("`spvcheck passes`", &terminal::command("passes")),
    };
    FlagError { flag, message }
}

/// What a transform made.
#[derive(Debug)]
pub(crate) struct Output {
    pub(crate) spirv: Spirv,
    /// What each pass did. It is empty for a tool.
    pub(crate) report: Report,
    pub(super) stages: Vec<Stage>,
}

impl Output {
    pub(crate) fn words(&self) -> &[u32] {
        self.spirv.words()
    }
}

/// Passes that are ready to run on any number of modules.
#[derive(Clone, Debug)]
pub(crate) struct Transform {
    flags: Flags,
    executor: Executor,
    validator: Option<Tool>,
    disabled: Vec<String>,
    patience: Option<Duration>,
}

#[derive(Clone, Debug)]
enum Executor {
    Pipeline(Pipeline),
    /// With the first of its passes that changes the interface on purpose, as ours of that name does.
    Tool(Tool, Option<String>),
}

impl Transform {
    pub(crate) fn flags(&self) -> &Flags {
        &self.flags
    }

    /// Our own passes, in order. There are none if a tool does the work.
    pub(crate) fn steps(&self) -> &[Step] {
        match &self.executor {
            Executor::Pipeline(pipeline) => pipeline.steps(),
            Executor::Tool(..) => &[],
        }
    }

    /// Whether another program does the work.
    pub(crate) fn is_external(&self) -> bool {
        matches!(self.executor, Executor::Tool(..))
    }

    /// A pass that changes the interface, if a tool runs it and so cannot say how.
    pub(super) fn unannounced(&self) -> Option<&str> {
        match &self.executor {
            Executor::Tool(_, flag) => flag.as_deref(),
            Executor::Pipeline(_) => None,
        }
    }

    /// The same transform, but never making the rewrite of this name.
    pub(crate) fn without_rewrite(mut self, rewrite: &str) -> Self {
        self.disabled.push(rewrite.to_owned());
        self
    }

    /// Transforms `input`. Unless the flags say `--skip-validation`, it verifies the input, the module
    /// after each pass, and the words that are saved. A validator sees the first and the last.
    pub(crate) fn apply(&self, input: &Input) -> Result<Output, Fault> {
        self.apply_watched(input, |_, _, _| ())
    }

    /// Like [`apply`](Self::apply). `watch` sees the module after each of our own passes, before
    /// that is verified.
    pub(crate) fn apply_watched(
        &self,
        input: &Input,
        watch: impl FnMut(&Step, &PassRecord, &Module),
    ) -> Result<Output, Fault> {
        let verifies = !self.flags.skip_validation;
        let Some(validator) = self.validator.as_ref().filter(|_| verifies) else {
            return self.run(input, verifies, watch);
        };
        let fault = |cause| Fault::new(input, cause);
        self.load(input)?;
        validator.validate(input.words(), None).map_err(fault)?;
        let output = self.run(input, verifies, watch)?;
        if output.words() != input.words() {
            validator
                .validate(output.words(), Some(&self.maker()))
                .map_err(fault)?;
        }
        Ok(output)
    }

    /// Transforms `input` as an optimizer does: outputs are verified only if the flags say
    /// `--validate-after-all`.
    pub(crate) fn optimize(&self, input: &Input) -> Result<Output, Fault> {
        self.optimize_watched(input, |_, _, _| ())
    }

    pub(crate) fn optimize_watched(
        &self,
        input: &Input,
        watch: impl FnMut(&Step, &PassRecord, &Module),
    ) -> Result<Output, Fault> {
        self.run(input, self.flags.validate_after_all, watch)
    }

    /// The IR of `input`, verified unless the flags say `--skip-validation`.
    pub(crate) fn load<'a>(&self, input: &'a Input) -> Result<&'a Module, Fault> {
        load_input(input, self.input_target())
    }

    /// What the input is verified for, if it is.
    fn input_target(&self) -> Option<Target> {
        (!self.flags.skip_validation).then(|| self.flags.target())
    }

    /// Verifies `output`, which `culprit` made from `input`.
    pub(crate) fn verify(&self, input: &Input, output: &Spirv, culprit: &str) -> Result<(), Fault> {
        verification::load(output, Some(self.flags.target()))
            .map(drop)
            .map_err(|invalid| Fault::new(input, Cause::InvalidOutput(culprit.into(), invalid)))
    }

    /// What messages blame for the output as a whole.
    fn maker(&self) -> String {
        match &self.executor {
            Executor::Pipeline(_) => self.flags.passes.join(" "),
            Executor::Tool(tool, _) => tool.program.to_string(),
        }
    }

    fn run(
        &self,
        input: &Input,
        verifies: bool,
        watch: impl FnMut(&Step, &PassRecord, &Module),
    ) -> Result<Output, Fault> {
        let fault = |cause| Fault::new(input, cause);
        let save = |words: Vec<u32>, saver: &str| {
            let is_changed = words != input.words();
            let spirv = input.spirv().transformed(words);
            if verifies && is_changed {
                self.verify(input, &spirv, saver)?;
                verification::check_declarations(&spirv, Some(input.spirv()))
                    .map_err(|invalid| fault(Cause::InvalidOutput(self.maker(), invalid)))?;
            }
            Ok(spirv)
        };
        match &self.executor {
            Executor::Pipeline(pipeline) => {
                let mut module = verification::load_to_edit(input.spirv(), self.input_target())
                    .map_err(|invalid| fault(Cause::InvalidInput(invalid)))?;
                let report = match self.patience {
                    None => self.run_passes(pipeline, &mut module, verifies, watch),
                    Some(limit) => self.run_patiently(pipeline, &mut module, verifies, limit),
                };
                let (report, stages) = report.map_err(fault)?;
                // What the last pass left is verified as it is saved, and again only to place the blame.
                let blame_last_pass = || {
                    let invalid = verification::check(&module, self.flags.target()).err()?;
                    Some(Cause::InvalidOutput(
                        pipeline.steps().last()?.flag(),
                        invalid,
                    ))
                };
                let spirv = save(module.to_words(), "saving the output")
                    .map_err(|unsaved| blame_last_pass().map_or(unsaved, fault))?;
                Ok(Output {
                    spirv,
                    report,
                    stages,
                })
            }
            Executor::Tool(tool, _) => {
                // A tool may know instructions that our IR refuses.
                if !self.flags.skip_validation {
                    self.load(input)?;
                }
                let words = tool.optimize(input.words(), self.flags.for_optimizer());
                Ok(Output {
                    spirv: save(words.map_err(fault)?, &tool.program.to_string())?,
                    report: Report::default(),
                    stages: Vec::new(),
                })
            }
        }
    }

    /// Like [`run_passes`](Self::run_passes), but a pass that does not end is a fault.
    fn run_patiently(
        &self,
        pipeline: &Pipeline,
        module: &mut Module,
        verifies: bool,
        limit: Duration,
    ) -> Result<(Report, Vec<Stage>), Cause> {
        let (mut this, passes, mut copy) = (self.clone(), pipeline.clone(), module.clone());
        let most = BASE_REWRITES + REWRITES_PER_INSTRUCTION * module.instruction_count() as u64;
        let is_bounded = this.flags.fuel.is_some();
        this.flags.fuel.get_or_insert(most);
        let done = watchdog::run(limit, move |step_done| {
            let report = this.run_passes(&passes, &mut copy, verifies, |_, _, _| step_done());
            (copy, report)
        });
        let flag = |index: usize| pipeline.steps().get(index).map(Step::flag);
        let report;
        (*module, report) =
            done.map_err(|steps| Cause::Stuck(flag(steps).unwrap_or_default(), limit))?;
        let (report, stages) = report?;
        match report.passes.iter().rposition(|it| it.rewrites() > 0) {
            Some(last) if report.rewrites >= most && !is_bounded => {
                Err(Cause::Endless(flag(last).unwrap_or_default(), most))
            }
            _ => Ok((report, stages)),
        }
    }

    fn run_passes(
        &self,
        pipeline: &Pipeline,
        module: &mut Module,
        verifies: bool,
        mut watch: impl FnMut(&Step, &PassRecord, &Module),
    ) -> Result<(Report, Vec<Stage>), Cause> {
        let mut run = pipeline.start(module, self.flags.fuel.map_or(Fuel::UNLIMITED, Fuel::new));
        for rewrite in &self.disabled {
            run.disable(rewrite);
        }
        let (mut report, mut stages) = (Report::default(), Vec::new());
        for step in pipeline.steps() {
            let before = step.pass().adapts().then(|| run.module().clone());
            let outcome = panic::isolate(|| run.step());
            let progress = || {
                Box::new(Progress {
                    pass: step.name(),
                    rewrites: report.rewrites,
                    last: run.last_rewrite().cloned(),
                })
            };
            let record = match outcome {
                Ok(Ok(Some(record))) => record,
                Ok(Ok(None)) => break,
                Ok(Err(error)) => return Err(Cause::Refusal(error, progress())),
                Err(panic) => return Err(Cause::Panic(step.flag(), panic, progress())),
            };
            watch(step, &record, run.module());
            let is_last = report.passes.len() + 1 == pipeline.steps().len();
            if verifies && record.rewrites() > 0 && !is_last {
                verification::check(run.module(), self.flags.target())
                    .map_err(|invalid| Cause::InvalidOutput(step.flag(), invalid))?;
            }
            stages.extend(
                before
                    .filter(|_| !record.adaptations.is_empty())
                    .map(|before| Stage {
                        before,
                        after: run.module().clone(),
                        adaptations: record.adaptations.clone(),
                    }),
            );
            report.rewrites += record.rewrites();
            report.passes.push(record);
        }
        report.last = run.last_rewrite().cloned();
        Ok((report, stages))
    }
}

/// The IR of `input`, if that is valid for `target`.
pub(crate) fn verify_input(input: &Input, target: Target) -> Result<&Module, Fault> {
    load_input(input, Some(target))
}

/// Like [`verify_input`], and `input` must also declare all that it uses. Passes do not need that.
pub(crate) fn verify_fully(input: &Input, target: Target) -> Result<(), Fault> {
    verify_input(input, target)?;
    verification::check_declarations(input.spirv(), None)
        .map_err(|invalid| Fault::new(input, Cause::InvalidInput(invalid)))
}

fn load_input(input: &Input, target: Option<Target>) -> Result<&Module, Fault> {
    verification::load(input.spirv(), target)
        .map_err(|invalid| Fault::new(input, Cause::InvalidInput(invalid)))
}
