//! What carries passes out, and the flags that choose it.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::time::Duration;

use spvcheck_engine::passes::Registry;

use super::tool::Tool;
use crate::os::process;
use crate::os::program::Program;
use crate::report::diagnostic::{Diagnostic, Result};

/// How long a program may run, unless the user says otherwise.
pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(clap::Args, Clone, Debug)]
pub(crate) struct EngineArgs {
    /// Transform with another optimizer, called as `PROGRAM IN.spv -o OUT.spv FLAGS...`; it may carry arguments
    #[arg(long, value_name = "PROGRAM")]
    tool: Vec<PathBuf>,

    /// Also hold the input and the output to this program, called as `PROGRAM FILE.spv`; it may carry arguments
    #[arg(long, value_name = "PROGRAM")]
    validator: Vec<PathBuf>,

    /// Kill a program that is still running after this long [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = process::parse_seconds)]
    pub(crate) timeout: Option<Duration>,
}

impl EngineArgs {
    pub(crate) fn timeout(&self) -> Duration {
        self.timeout.unwrap_or(DEFAULT_TIMEOUT)
    }

    pub(crate) fn tool(&self) -> Result<Option<&Path>> {
        only("--tool", &self.tool)
    }

    pub(crate) fn validator(&self) -> Result<Option<&Path>> {
        only("--validator", &self.validator)
    }

    pub(crate) fn engine(&self, registry: &Registry) -> Result<Engine> {
        let programs = [self.tool()?, self.validator()?];
        Ok(Engine::new(registry, programs, self.timeout()))
    }
}

/// Other flags take their last value. With these, a run would seem to have tested both.
fn only<'a>(flag: &str, given: &'a [PathBuf]) -> Result<Option<&'a Path>> {
    match given {
        [] | [_] => Ok(given.first().map(PathBuf::as_path)),
        _ => Err(Diagnostic::error(format!("{flag} is given more than once"))
            .help("run once with each; `equiv` compares two folders of outputs")),
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Engine {
    pub(crate) registry: Registry,
    /// It takes the place of our own passes.
    pub(crate) tool: Option<Tool>,
    pub(crate) validator: Option<Tool>,
    /// How long our own passes may run, if they are watched.
    pub(super) patience: Option<Duration>,
    /// The rewrites that our own passes are not to make.
    pub(crate) disabled: Vec<String>,
}

impl Engine {
    /// Our own passes, and our own verifier alone.
    pub(crate) fn builtin(registry: &Registry) -> Self {
        Self::new(registry, [None, None], DEFAULT_TIMEOUT)
    }

    /// `programs` are the tool and the validator.
    pub(crate) fn new(
        registry: &Registry,
        programs: [Option<&Path>; 2],
        timeout: Duration,
    ) -> Self {
        let [tool, validator] = programs.map(|text| {
            let program = Program::parse(text?);
            Some(Tool { program, timeout })
        });
        Self {
            registry: registry.clone(),
            tool,
            validator,
            patience: None,
            disabled: Vec::new(),
        }
    }

    /// The same engine, but passes that run for longer than `limit` have hung, be they a tool's or ours.
    pub(crate) fn with_patience(&self, limit: Duration) -> Self {
        let mut engine = self.clone();
        match &mut engine.tool {
            Some(tool) => tool.timeout = limit,
            None => engine.patience = Some(limit),
        }
        engine
    }

    /// The same engine, with the validator that a test names unless the user has chosen one.
    pub(crate) fn or_validator(&self, program: Option<&str>) -> Cow<'_, Self> {
        let (Some(program), None) = (program, &self.validator) else {
            return Cow::Borrowed(self);
        };
        let (program, timeout) = (Program::parse(program.as_ref()), DEFAULT_TIMEOUT);
        Cow::Owned(Self {
            validator: Some(Tool { program, timeout }),
            ..self.clone()
        })
    }

    /// The flags that choose its programs.
    pub(crate) fn flags(&self) -> impl Iterator<Item = String> {
        let named = [("--tool", &self.tool), ("--validator", &self.validator)].into_iter();
        named.filter_map(|(flag, tool)| Some(format!("{flag}={}", tool.as_ref()?.program)))
    }
}
