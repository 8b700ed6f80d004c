//! Finding the commit at fault, with `git bisect` in a worktree of its own.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::job::Subject;
use super::probe::{Probe, stop_if_interrupted};
use crate::oracle::{Engine, Failure, Tool};
use crate::os::files;
use crate::os::process::{self, DeferInterrupt};
use crate::report::diagnostic::{Diagnostic, Result, first_lines};
use crate::report::diff::ONE_SCREEN;
use crate::report::terminal;

/// The commit that brought a fault in.
pub(crate) struct Blame {
    /// The full hash.
    pub(crate) commit: String,
    pub(crate) title: String,
    pub(crate) symptom: Failure,
}

enum CommitState {
    Good,
    Bad(Failure),
    DoesNotBuild(Diagnostic),
}

/// Searches `range`, which is `GOOD..BAD`. `None` if BAD has no fault.
pub(crate) fn find_commit(
    probe: &Probe,
    subject: &Subject,
    range: &str,
    build: &str,
) -> Result<Option<Blame>> {
    let Engine::Tool(tool) = &probe.engine else {
        return Err(Diagnostic::error(
            "--git needs --tool, the program that --build makes",
        ));
    };
    let Some((good, bad)) = range.split_once("..").filter(|(good, _)| !good.is_empty()) else {
        return Err(
            Diagnostic::error(format!("`{range}` is no range of commits"))
                .help("write GOOD..BAD, as in v1.2..HEAD"),
        );
    };
    let (good, bad) = (
        resolve(good)?,
        resolve(if bad.is_empty() { "HEAD" } else { bad })?,
    );
    let _clean_up_first = DeferInterrupt::new();
    let tree = Worktree::add(&bad)?;
    let judge = || tree.judge(probe, tool, subject, build);

    let mut symptom = match judge()? {
        CommitState::Bad(symptom) => symptom,
        CommitState::Good => return Ok(None),
        CommitState::DoesNotBuild(error) => {
            return Err(error.context("the bad commit does not build"));
        }
    };
    tree.git(&["checkout", "--quiet", "--force", "--detach", &good])?;
    match judge()? {
        CommitState::Good => {}
        CommitState::Bad(symptom) => {
            return Err(symptom
                .diagnostic
                .context("the good commit already has the fault"));
        }
        CommitState::DoesNotBuild(error) => {
            return Err(error.context("the good commit does not build"));
        }
    }
    let mut said = tree.git(&["bisect", "start", &bad, &good])?;
    while !said
        .lines()
        .next()
        .is_some_and(|line| line.contains(" is the first "))
    {
        let verdict = match judge()? {
            CommitState::Good => "good",
            CommitState::DoesNotBuild(_) => "skip",
            CommitState::Bad(found) => {
                symptom = found;
                "bad"
            }
        };
        // This fails, with a list of candidates, if only commits that do not build are left.
        said = tree.git(&["bisect", verdict])?;
    }
    let commit = tree.git(&["rev-parse", "refs/bisect/bad"])?;
    Ok(Some(Blame {
        title: tree.git(&["log", "-1", "--format=%s", &commit])?,
        commit,
        symptom,
    }))
}

fn resolve(revision: &str) -> Result<String> {
    let commit = format!("{revision}^{{commit}}");
    git(
        None,
        &["rev-parse", "--verify", "--end-of-options", &commit],
    )
    .map_err(|error| error.context(format!("`{revision}` is no commit")))
}

/// Variables that would point a command in the worktree at the user's own checkout, as in a hook.
const REPOSITORY_VARIABLES: [&str; 3] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"];

fn confine(command: &mut Command, folder: &Path) {
    command.current_dir(folder);
    for variable in REPOSITORY_VARIABLES {
        command.env_remove(variable);
    }
}

/// Runs git in `folder`, or where we are, and returns what it prints.
fn git(folder: Option<&Path>, arguments: &[&str]) -> Result<String> {
    let mut command = Command::new("git");
    command.args(arguments).env("LC_ALL", "C");
    confine(&mut command, folder.unwrap_or(Path::new(".")));
    let done = process::run(&mut command, Duration::MAX)?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    if !done.exit.success() {
        stop_if_interrupted()?;
        let said = text(&[done.stdout, done.stderr].concat());
        return Err(Diagnostic::error(format!("git {} {}", arguments[0], done.exit)).block(said));
    }
    Ok(text(&done.stdout))
}

/// A temporary checkout, which is removed when this is dropped.
struct Worktree {
    root: PathBuf,
    /// The folder in it that corresponds to ours.
    here: PathBuf,
    _scratch: tempfile::TempDir,
}

impl Worktree {
    fn add(commit: &str) -> Result<Worktree> {
        let scratch = files::scratch_folder()?;
        let root = scratch.path().join("spvcheck-bisect");
        let here = root.join(git(None, &["rev-parse", "--show-prefix"])?);
        let tree = Worktree {
            root,
            here,
            _scratch: scratch,
        };
        git(
            None,
            &[
                "worktree",
                "add",
                "--quiet",
                "--detach",
                &tree.root.to_string_lossy(),
                commit,
            ],
        )?;
        Ok(tree)
    }

    fn git(&self, arguments: &[&str]) -> Result<String> {
        git(Some(&self.root), arguments)
    }

    /// Builds the commit that is checked out, and tries the tool that this makes.
    fn judge(
        &self,
        probe: &Probe,
        tool: &Tool,
        subject: &Subject,
        build: &str,
    ) -> Result<CommitState> {
        let commit = self.git(&["log", "-1", "--format=%h %s"])?;
        let outcome = match self.build(build)? {
            Some(failure) => CommitState::DoesNotBuild(failure),
            None => {
                let built = self.here.join(&tool.program);
                let is_bare_name = tool.program.components().count() == 1;
                let program = if is_bare_name && !built.exists() {
                    tool.program.clone()
                } else {
                    built
                };
                let mut probe = probe.clone();
                probe.engine = Engine::Tool(Tool {
                    program,
                    ..tool.clone()
                });
                probe.checks = probe.command.is_none();
                probe
                    .first_faulty(subject)?
                    .map_or(CommitState::Good, |(_, symptom)| CommitState::Bad(symptom))
            }
        };
        let word = match outcome {
            CommitState::Good => "good",
            CommitState::Bad(_) => "bad ",
            CommitState::DoesNotBuild(_) => "skip",
        };
        terminal::eprintln(&format!("{word} {commit}"));
        // A build may change tracked files, which would stop the next checkout.
        self.git(&["reset", "--quiet", "--hard"])?;
        Ok(outcome)
    }

    /// Why the build failed, if it did.
    fn build(&self, line: &str) -> Result<Option<Diagnostic>> {
        if !self.here.is_dir() {
            return Ok(Some(Diagnostic::error(
                "the current folder is not in this commit",
            )));
        }
        let mut command = process::shell(line);
        confine(&mut command, &self.here);
        let done = process::run(&mut command, Duration::MAX)?;
        stop_if_interrupted()?;
        let said = first_lines(&String::from_utf8_lossy(&done.stderr), ONE_SCREEN);
        Ok((!done.exit.success())
            .then(|| Diagnostic::error(format!("`{line}` {}", done.exit)).block(said)))
    }
}

impl Drop for Worktree {
    fn drop(&mut self) {
        // If this fails, the folder still goes, and git forgets the worktree at its next pruning.
        let _ = git(
            None,
            &[
                "worktree",
                "remove",
                "--force",
                &self.root.to_string_lossy(),
            ],
        );
    }
}
