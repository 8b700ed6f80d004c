//! How tests are run, whoever asks.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::amber::{Child, Device};
use crate::case::TestLimits;
use crate::oracle::DEFAULT_TIMEOUT;
use crate::oracle::limits::LimitArgs;

/// Set to anything but 0, it turns [`Config::bless`] on for a run that reads flags.
pub(super) const BLESS_VARIABLE: &str = "SPVCHECK_BLESS";

/// How a [`Runner`](crate::Runner) runs tests. Start from the default, and set fields.
///
/// Most fields are flags of `spvcheck test`, under the same names.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Config {
    /// Another optimizer to test, called as `PROGRAM IN.spv -o OUT.spv FLAGS...`.
    pub tool: Option<PathBuf>,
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
}

impl Default for Config {
    fn default() -> Self {
        Self {
            tool: None,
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
        }
    }
}

impl Config {
    pub(super) fn program(&self) -> &Path {
        self.program.as_deref().unwrap_or("spvcheck".as_ref())
    }

    /// The process in which scripts run, if they need one.
    pub(super) fn child(&self) -> Option<Child> {
        self.device.child(self.program().to_owned(), self.timeout)
    }

    pub(super) fn limits(&self) -> TestLimits {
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
