//! Amber scripts: shaders, the buffers to run them on, and the results to expect.

mod data;
mod execute;
mod expect;
#[cfg(test)]
mod fuzz_tests;
mod parse;
mod script;
mod tokens;

use std::path::Path;
use std::sync::Arc;

use spvcheck_engine::interp::Limits;

pub(crate) use execute::Outcome;

use self::script::{Action, Code, Script};
use crate::input::{AssemblyOptions, Input};
use crate::oracle::{Fault, Flags, Transform};
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::source::Source;

/// A script whose shaders are assembled. It can be run many times, with other code for them.
pub(crate) struct Amber {
    source: Arc<Source>,
    script: Script,
    /// One for each shader that is not `PASSTHROUGH`.
    shaders: Vec<Input>,
    limits: Limits,
}

impl Amber {
    pub(crate) fn read(path: &Path, limits: Limits) -> Result<Self> {
        Self::parse(Arc::new(Source::read(path)?), path, limits)
    }

    /// `path` is where `source` came from. Data files are looked for beside it.
    pub(crate) fn parse(source: Arc<Source>, path: &Path, limits: Limits) -> Result<Self> {
        let script = parse::parse(
            &source,
            path.parent().unwrap_or(Path::new("")),
            limits.memory,
        )?;
        let mut shaders = Vec::new();
        for shader in &script.shaders {
            if let Code::Assembly {
                span,
                first_line,
                target_env,
            } = &shader.code
            {
                // Empty lines stand for the script above, so that messages give the script's line numbers.
                let text = "\n".repeat(first_line - 1) + &source.text()[span.clone()];
                let options = AssemblyOptions {
                    target_env: Some(*target_env),
                    ..AssemblyOptions::default()
                };
                shaders.push(Input::from_source(
                    &Arc::new(Source::new(source.name(), text)),
                    options,
                )?);
            }
        }
        Ok(Self {
            source,
            script,
            shaders,
            limits,
        })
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
        let commands = self.script.commands.iter();
        commands
            .filter(|command| matches!(command.action, Action::Expect { .. }))
            .count()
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
    pub(crate) fn run(&self, modules: &[Vec<u32>], show_progress: bool) -> Result<Outcome> {
        execute::run(self, modules, show_progress)
    }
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
