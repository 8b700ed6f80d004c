//! What decides whether a commit is good: a command, a test with `RUN` lines, or the tool on a module.

use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use spvcheck_engine::passes::Registry;

use super::git::{self, Blame, CommitState, Worktree};
use super::job::Subject;
use super::probe::{Probe, command_failure};
use crate::harness::{Config, TestOutcome, Tester};
use crate::oracle::{Failure, FaultKind};
use crate::os::program::{self, Program};
use crate::os::{files, process};
use crate::report::diagnostic::{Diagnostic, Result};

pub(crate) enum CommitTest {
    /// A command of the user's, such as the project's own tests, which runs in the worktree.
    Command(String, Duration),
    RunLines(PathBuf, Box<Config>, Registry),
    Module(Box<Probe>, Subject),
}

impl CommitTest {
    /// The first commit of `range` that fails it, after `build`. `None` if the last one does not.
    pub(crate) fn find_commit(&self, range: &str, build: Option<&str>) -> Result<Option<Blame>> {
        git::find_commit(range, build, |tree| self.judge(tree))
    }

    /// Judges the commit that `tree` has checked out and built.
    fn judge(&self, tree: &Worktree) -> Result<CommitState> {
        let outcome = match self {
            Self::Command(line, timeout) => {
                let done = process::run(&mut tree.shell(line), *timeout)?;
                command_failure(line, done)?.map_or(Ok(()), Err)
            }
            Self::RunLines(path, config, registry) => built(config.tool_program(), tree)
                .and_then(|tool| run_lines(path, config, registry, &tool)),
            Self::Module(probe, subject) => try_tool(probe, subject, tree),
        };
        match outcome {
            Ok(()) => Ok(CommitState::Good),
            Err(failure) if failure.kind == FaultKind::Unavailable => {
                Ok(CommitState::Untestable(failure.diagnostic))
            }
            Err(failure) if failure.kind.is_verdict() => Ok(CommitState::Bad(failure)),
            Err(failure) => Err(failure.diagnostic),
        }
    }
}

fn try_tool(probe: &Probe, subject: &Subject, tree: &Worktree) -> Result<(), Failure> {
    let mut probe = probe.clone();
    let program = built(
        probe.engine.tool.as_ref().map(|it| it.program.clone()),
        tree,
    )?;
    probe
        .engine
        .tool
        .iter_mut()
        .for_each(|tool| tool.program = program.clone());
    probe.checks = probe.command.is_none();
    probe
        .first_faulty(subject)?
        .map_or(Ok(()), |(_, symptom)| Err(symptom))
}

/// The lines find the tool as `%tool`, and what was built beside it by name.
fn run_lines(
    path: &Path,
    config: &Config,
    registry: &Registry,
    tool: &Program,
) -> Result<(), Failure> {
    let mut config = config.clone();
    config.tool = Some(tool.to_text());
    let first = tool.paths().next();
    config.search_first = first.map(|path| files::folder_of(path).to_owned());
    let own = first.filter(|path| path.file_stem() == Some("spvcheck".as_ref()));
    config.program = own
        .map(Path::to_owned)
        .or_else(|| std::env::current_exe().ok());
    match Tester::new(config, registry)
        .run(String::new(), path)
        .outcome
    {
        TestOutcome::Passed(_) | TestOutcome::FailedAsExpected => Ok(()),
        TestOutcome::Skipped(reason) => Err(Diagnostic::error(reason)
            .context("the test is skipped")
            .into()),
        TestOutcome::Failed(failure) => Err(failure),
    }
}

/// `tool` as the commit has built it. One from elsewhere would be the same at every commit.
fn built(tool: Option<Program>, tree: &Worktree) -> Result<Program, Failure> {
    let tool = tool.ok_or_else(|| {
        Diagnostic::error("--git needs --tool, the program that --build makes")
            .help("or leave the file out, and give the project's own tests as --test")
    })?;
    let here = tree.here();
    let tool = match tool.words() {
        [name] if tool.paths().next().is_none() && here.join(name).exists() => {
            Program::parse(&Path::new(".").join(name))
        }
        _ => tool,
    };
    let Some(own) = tool.paths().find(|path| stays_inside(path, tree.depth())) else {
        return Err(Diagnostic::error(format!(
            "--tool {tool} is not in the worktree, so no commit would change it"
        ))
        .help("give its path from the current folder, as in target/debug/my-opt")
        .into());
    };
    if !program::is_installed(&here.join(own)) {
        let error = Diagnostic::error(format!("the build has not made {}", own.display()));
        return Err(Failure::new(FaultKind::Unavailable, error));
    }
    Ok(tool.within(here))
}

/// Whether `path`, taken from a folder `depth` below the root, leads to something below that root.
fn stays_inside(path: &Path, depth: usize) -> bool {
    let step = |depth: usize, component| match component {
        Component::CurDir => Some(depth),
        Component::ParentDir => depth.checked_sub(1),
        Component::Normal(_) => Some(depth + 1),
        Component::RootDir | Component::Prefix(_) => None,
    };
    path.components().try_fold(depth, step).is_some()
}
