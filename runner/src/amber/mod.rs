//! Amber scripts: shaders, the buffers to run them on, and the results to expect.
//!
//! One parser and one executor serve two back ends, the interpreter and a Vulkan driver.

mod data;
mod device;
mod difference;
#[cfg_attr(not(feature = "vulkan"), path = "no_driver.rs")]
mod driver;
mod execute;
mod expect;
#[cfg(test)]
mod fuzz_tests;
mod interpreter;
mod number;
mod outcome;
mod parse;
mod script;
mod shaders;
mod tokens;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use spvcheck_engine::interp::Limits;

pub use device::Device;
pub(crate) use device::{Child, DeviceArgs};
pub(crate) use difference::{HEADER as DIFFERENCE_HEADER, script_of};
pub(crate) use driver::run_as_child_if_asked;
pub(crate) use outcome::Outcome;

use self::execute::Findings;
use self::interpreter::Interpreter;
use self::script::{Command, Script};
use crate::input::Input;
use crate::oracle::{Failure, Fault, FaultKind, Flags, Transform};
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::source::Source;

/// A script whose shaders are compiled. It can be run many times, with other code for them.
pub(crate) struct Amber {
    source: Arc<Source>,
    /// Where its data files lie.
    folder: PathBuf,
    script: Script,
    /// One for each shader that is not `PASSTHROUGH`.
    shaders: Vec<Input>,
    limits: Limits,
    /// Where a driver runs it, if not the interpreter.
    child: Option<Child>,
}

impl Amber {
    /// `path` is where `source` came from. Data files are looked for beside it.
    pub(crate) fn parse(source: Arc<Source>, path: &Path, limits: Limits) -> Result<Self, Failure> {
        let folder = path.parent().unwrap_or(Path::new(""));
        let script = parse::parse(&source, folder, limits.memory)?;
        Ok(Self {
            shaders: shaders::compile(&source, &script)?,
            source,
            folder: folder.to_owned(),
            script,
            limits,
            child: None,
        })
    }

    /// The same script, to be run by a driver if there is a `child` for that.
    pub(crate) fn in_child(self, child: Option<Child>) -> Self {
        Self { child, ..self }
    }

    pub(crate) fn source(&self) -> &Source {
        &self.source
    }

    /// What the buffers of these `names`, or else all, hold after the run that gave `outcome`.
    pub(crate) fn show_buffers(&self, outcome: &Outcome, names: &[String]) -> Result<String> {
        outcome.show_buffers(&self.script, names)
    }

    /// The shaders as written, in order, without those that are `PASSTHROUGH`.
    pub(crate) fn shaders(&self) -> &[Input] {
        &self.shaders
    }

    /// The words of each of [`Amber::shaders`] after `transform`.
    pub(crate) fn transformed(&self, transform: &Transform) -> Result<Vec<Vec<u32>>, Fault> {
        self.shaders()
            .iter()
            .map(|shader| Ok(transform.apply(shader)?.words().to_vec()))
            .collect()
    }

    pub(crate) fn expectation_count(&self) -> usize {
        let counts = self.script.commands.iter().map(Command::expectation_count);
        counts.fold(0, usize::saturating_add)
    }

    /// The flags of the `# PASSES:` line, if there is one.
    pub(crate) fn passes(&self) -> Result<Option<Flags>> {
        let mut found = None;
        for (line, text) in (1..).zip(self.source.text().lines()) {
            let Some(comment) = text.trim_start().strip_prefix('#').map(str::trim_start) else {
                continue;
            };
            let error = |message: &str| Diagnostic::error(message).at_line(&self.source, line, "");
            match comment.strip_prefix("PASSES:") {
                Some(_) if found.is_some() => return Err(error("a script takes one PASSES line")),
                Some(flags) => {
                    found = Some(Flags::parse_line(flags).map_err(|fault| error(&fault.message))?)
                }
                None if resembles_passes(comment) => {
                    return Err(error("this looks like a PASSES line, but is none")
                        .help("write `# PASSES: FLAGS`"));
                }
                None => {}
            }
        }
        Ok(found)
    }

    /// Carries out every command, with `modules` as the code of [`Amber::shaders`].
    ///
    /// An error is a command that could not be carried out. Failed expectations are in the outcome.
    pub(crate) fn run(
        &self,
        modules: &[Vec<u32>],
        show_progress: bool,
    ) -> Result<Outcome, Failure> {
        let findings = self.findings(modules, show_progress)?;
        Ok(Outcome::new(findings, &self.script, &self.source))
    }

    fn findings(&self, modules: &[Vec<u32>], show_progress: bool) -> Result<Findings, Failure> {
        let Self {
            source,
            script,
            limits,
            ..
        } = self;
        let findings = match &self.child {
            None => {
                let modules = shaders::with_passthroughs(script, modules);
                Interpreter::new(script, &modules, *limits, show_progress)
                    .and_then(|mut backend| execute::run(script, &mut backend, *limits))
            }
            Some(child) => driver::run(source.text(), &self.folder, modules, *limits, child)?,
        };
        findings.map_err(|halt| halt.failure(source))
    }
}

/// Whether the script needs a compiler that this machine lacks. It compiles no GLSL to find out.
pub(crate) fn lacks_compiler(source: Arc<Source>, path: &Path) -> bool {
    !shaders::COMPILER.is_installed()
        && Amber::parse(source, path, Limits::default())
            .is_err_and(|failure| failure.kind == FaultKind::Unavailable)
}

/// Fails if `child` finds no driver, which then is no fault of any one script.
pub(crate) fn require_driver(child: Option<&Child>) -> Result<()> {
    if let Some(child) = child {
        driver::run("#!amber", Path::new(""), &[], Limits::default(), child)?
            .map_err(|halt| Diagnostic::error(halt.message))?;
    }
    Ok(())
}

/// Whether a comment is a word much like `PASSES` and then a flag.
fn resembles_passes(comment: &str) -> bool {
    let (word, rest) = comment.split_at(
        comment
            .find(|c: char| !c.is_alphabetic())
            .unwrap_or(comment.len()),
    );
    let rest = rest.trim_start_matches([':', ' ', '\t']);
    (rest.starts_with("--") || rest.starts_with("-O"))
        && word.len() < 10
        && strsim::osa_distance(&word.to_uppercase(), "PASSES") <= 2
}
