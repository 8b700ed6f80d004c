//! The entry points for other crates.

use std::any::Any;
use std::env;
use std::ffi::OsString;
use std::panic::RefUnwindSafe;
use std::path::Path;
use std::process::ExitCode;

use clap::Parser;
use rayon::prelude::*;
use spvcheck_engine::interop::{self, rspirv};
use spvcheck_engine::passes::{Context, Pass, PassError, PassResult, Registry, Rewrite};

use crate::fuzz::{Campaign, FuzzConfig, FuzzReport};
use crate::harness::{self, Config, Launcher, TestFile, TestResult, Tester};
use crate::oracle::Failure;
use crate::report::terminal;
use crate::{amber, cli, lit};

/// spvcheck with passes of your own, as a test binary, as a command, or called from code.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Runner {
    registry: Registry,
    config: Config,
}

/// The arguments of a test binary.
#[derive(Parser)]
#[command(about = "Runs a spvcheck corpus", long_about = None)]
#[command(
    after_help = "With --spvcheck as the first argument, the rest is a spvcheck command line."
)]
struct TestArgs {
    #[command(flatten)]
    options: harness::Options,
}

impl Runner {
    /// A runner that knows the built-in passes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets `PASSES` lines and commands name `pass`. It replaces a built-in pass of the same name.
    pub fn pass(mut self, pass: Pass) -> Self {
        self.registry.add(pass);
        self
    }

    /// Like [`pass`](Self::pass), with a value that the pass reads with [`Context::config`].
    pub fn configured_pass(
        mut self,
        pass: Pass,
        config: impl Any + Send + Sync + RefUnwindSafe,
    ) -> Self {
        self.registry.add_configured(pass, config);
        self
    }

    /// Sets how tests are run. Where flags are read, as by [`test`](Self::test), they override it.
    pub fn config(mut self, config: Config) -> Self {
        self.config = config;
        self
    }

    /// Runs the test at `path`, or each test below that folder, on every core. It reads no flags and
    /// prints nothing. The results are in the order of their paths.
    ///
    /// ```no_run
    /// let results = spvcheck::Runner::new().run("corpus")?;
    /// assert!(results.iter().all(|test| test.failure().is_none()));
    /// # Ok::<(), spvcheck::Failure>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `path` cannot be searched, or holds no test. A test that fails is a result, not an error.
    pub fn run(&self, path: impl AsRef<Path>) -> Result<Vec<TestResult>, Failure> {
        let tests = harness::discover(&[path.as_ref().to_owned()])?;
        let tester = Tester::new(self.config.clone(), &self.registry);
        let run = |test: TestFile| tester.run(test.short_name, &test.path);
        Ok(tests.into_par_iter().map(run).collect())
    }

    /// Looks for faults in passes, as `spvcheck fuzz` does. It reads no flags and prints nothing.
    ///
    /// ```
    /// let mut config = spvcheck::FuzzConfig::default();
    /// config.passes = Some("--ccp".to_owned());
    /// config.runs = Some(10);
    /// let report = spvcheck::Runner::new().fuzz(&config)?;
    /// assert!(report.findings.is_empty(), "{report}");
    /// # Ok::<(), spvcheck::Failure>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the passes or the corpus cannot be used, or no run could be judged. A fault is a result, not an error.
    pub fn fuzz(&self, config: &FuzzConfig) -> Result<FuzzReport, Failure> {
        let (engine, limits) = (self.config.engine(&self.registry), self.config.limits());
        let campaign = Campaign::new(config, engine, self.config.timeout, limits.execution)?;
        Ok(campaign.run(|_| ())?)
    }

    /// Runs each test below `corpus`. Call it from the `main` of a
    /// test target with `harness = false`; `corpus` is then relative to the package.
    ///
    /// It reads libtest's flags and those of `spvcheck test` from the arguments of the process. If
    /// the first of them is `--spvcheck`, the rest are run as by [`main`](Self::main).
    #[must_use = "return it from `main`, or failed tests go unnoticed"]
    pub fn test(self, corpus: impl AsRef<Path>) -> ExitCode {
        if let Some(code) = self.run_as_child() {
            return code;
        }
        terminal::set_program(&Launcher::Cargo.start_command_line());
        let mut args: Vec<OsString> = env::args_os().collect();
        if args
            .get(1)
            .is_some_and(|first| first == Launcher::COMMAND_LINE_FLAG)
        {
            args.remove(1);
            return cli::run(args, &self.registry, &self.config);
        }
        let options = TestArgs::parse_from(args).options;
        cli::exit_code(harness::run(
            &[corpus.as_ref().to_owned()],
            options,
            &self.registry,
            &self.config,
            Launcher::Cargo,
        ))
    }

    /// Runs the whole `spvcheck` command line on the arguments of the process.
    #[must_use = "return it from `main`"]
    pub fn main(self) -> ExitCode {
        let words = Launcher::CommandLine.start_command_line();
        if Path::new(&words[0]).file_stem() != Some("spvcheck".as_ref()) {
            terminal::set_program(&words);
        }
        self.run_as_child()
            .unwrap_or_else(|| cli::run(env::args_os().collect(), &self.registry, &self.config))
    }

    /// A `RUN` line that names `spvcheck` or `FileCheck` starts this same program again, and so
    /// does a script that runs on a driver.
    fn run_as_child(&self) -> Option<ExitCode> {
        lit::run_as_tool_if_asked(|args| cli::run(args, &self.registry, &self.config))
            .or_else(amber::run_as_child_if_asked)
    }
}

/// Runs `edit` on the module in `rspirv`'s form. Whatever it changes counts as one `rewrite`.
///
/// # Errors
///
/// The module is refused if `rspirv` cannot hold it, as with debug information, or if `edit` fails.
///
/// # Panics
///
/// If `edit` leaves a module that cannot be read back. That is a fault of the pass, and the runner
/// reports it as one.
pub fn with_rspirv(
    cx: &mut Context<'_>,
    rewrite: Rewrite,
    edit: impl FnOnce(&mut rspirv::dr::Module) -> PassResult,
) -> PassResult {
    let mut module =
        interop::to_rspirv(cx).map_err(|error| PassError::Refused(error.to_string()))?;
    edit(&mut module)?;
    match interop::from_rspirv(&module) {
        Ok(edited) => cx.replace_module(rewrite, edited),
        Err(error) => panic!("{error}"),
    }
}
