//! How tests are run, whoever asks.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use spvcheck_engine::passes::Registry;

use crate::amber::{Child, Device};
use crate::case::TestLimits;
use crate::oracle::limits::LimitArgs;
use crate::oracle::{DEFAULT_TIMEOUT, Engine};
use crate::os::program::Program;

/// Set to anything but 0, it turns [`Config::bless`] on for a run that reads flags.
pub(super) const BLESS_VARIABLE: &str = "SPVCHECK_BLESS";

/// How a [`Runner`](crate::Runner) runs tests. Start from the default, and set fields.
///
/// Most fields are flags of `spvcheck test`, under the same names.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Config {
    /// Another optimizer to test, called as `PROGRAM IN.spv -o OUT.spv FLAGS...`. Unless it is the path
    /// of a file, it may carry arguments, quoted as in a POSIX shell.
    pub tool: Option<PathBuf>,
    /// A program that must accept each input and output too, called as `PROGRAM FILE.spv`. It may carry arguments.
    pub validator: Option<PathBuf>,
    /// Names and values that `RUN` lines and conditions can use.
    pub params: BTreeMap<String, String>,
    /// What runs Amber scripts.
    pub device: Device,
    /// How long a program that a test starts may run. The default is a minute.
    pub timeout: Duration,
    /// Fail a test whose behaviour before and after could not be compared.
    pub require_execution: bool,
    /// Count a test as inconclusive if less than this percentage of its blocks ran.
    pub min_coverage: Option<u8>,
    /// Also run the tests that `REQUIRES` or `UNSUPPORTED` rule out.
    pub include_ignored: bool,
    /// Write or refresh each test's checks and goldens before running it.
    pub bless: bool,
    /// The steps that an invocation may take, in place of the default.
    pub max_steps: Option<u64>,
    /// The bytes that a shader or a script's buffers may take, in place of the default.
    pub max_memory: Option<u64>,
    /// The invocations that a dispatch may have, in place of the default.
    pub max_invocations: Option<u64>,
    /// The work that matching one test's checks may take, in place of the default.
    pub max_match_steps: Option<u64>,
    /// The `spvcheck` command that `RUN` lines start, also for `FileCheck` and the built-in tools.
    /// A Vulkan driver runs in it too.
    ///
    /// The default is the running program, but for [`Runner::run`](crate::Runner::run), which may be
    /// called from any program: there it is the `spvcheck` on `PATH`.
    pub program: Option<PathBuf>,
    /// A folder in which `RUN` lines look for programs first.
    pub(crate) search_first: Option<PathBuf>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            tool: None,
            validator: None,
            params: BTreeMap::new(),
            device: Device::default(),
            timeout: DEFAULT_TIMEOUT,
            require_execution: false,
            min_coverage: None,
            include_ignored: false,
            bless: false,
            max_steps: None,
            max_memory: None,
            max_invocations: None,
            max_match_steps: None,
            program: None,
            search_first: None,
        }
    }
}

impl Config {
    pub(super) fn program(&self) -> &Path {
        self.program.as_deref().unwrap_or("spvcheck".as_ref())
    }

    pub(crate) fn tool_program(&self) -> Option<Program> {
        self.tool.as_deref().map(Program::parse)
    }

    pub(crate) fn engine(&self, registry: &Registry) -> Engine {
        let programs = [self.tool.as_deref(), self.validator.as_deref()];
        Engine::new(registry, programs, self.timeout)
    }

    /// The process in which scripts run, if they need one.
    pub(super) fn child(&self) -> Option<Child> {
        self.device.child(self.program().to_owned(), self.timeout)
    }

    pub(crate) fn limits(&self) -> TestLimits {
        TestLimits {
            execution: LimitArgs {
                max_steps: self.max_steps,
                max_memory: self.max_memory,
                max_invocations: self.max_invocations,
            },
            max_match_steps: self.max_match_steps,
            min_coverage: self.min_coverage,
        }
    }
}
