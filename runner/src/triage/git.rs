//! Finding the commit at fault, with `git bisect` in a worktree of its own.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::probe::stop_if_interrupted;
use crate::oracle::Failure;
use crate::os::files;
use crate::os::process::{self, DeferInterrupt};
use crate::report::diagnostic::{Diagnostic, Result, clip, first_lines};
use crate::report::diff::ONE_SCREEN;
use crate::report::terminal;

/// The commit that brought a fault in.
pub(crate) struct Blame {
    /// The full hash.
    pub(crate) commit: String,
    pub(crate) title: String,
    pub(crate) symptom: Failure,
}

pub(super) enum CommitState {
    Good,
    Bad(Failure),
    /// It does not build, or the test cannot tell.
    Untestable(Diagnostic),
}

/// Searches `range`, which is `GOOD..BAD`, for the first commit that `test` finds fault with. `None` if
/// BAD has no fault.
pub(super) fn find_commit(
    range: &str,
    build: Option<&str>,
    test: impl Fn(&Worktree) -> Result<CommitState>,
) -> Result<Option<Blame>> {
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
    let judge = || tree.judge(build, &test);

    let mut symptom = match judge()? {
        CommitState::Bad(symptom) => symptom,
        CommitState::Good => return Ok(None),
        CommitState::Untestable(error) => {
            return Err(error.context("the bad commit cannot be tested"));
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
        CommitState::Untestable(error) => {
            return Err(error.context("the good commit cannot be tested"));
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
            CommitState::Untestable(_) => "skip",
            CommitState::Bad(found) => {
                symptom = found;
                "bad"
            }
        };
        // This fails, with a list of candidates, if only commits that were skipped are left.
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
pub(super) struct Worktree {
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

    pub(super) fn here(&self) -> &Path {
        &self.here
    }

    /// How many folders lie between its root and [`here`](Self::here).
    pub(super) fn depth(&self) -> usize {
        self.here.components().count() - self.root.components().count()
    }

    /// A command line of the user's, to run in it.
    pub(super) fn shell(&self, line: &str) -> Command {
        let mut command = process::shell(line);
        confine(&mut command, &self.here);
        command
    }

    /// Builds the commit that is checked out, and tests it.
    fn judge(
        &self,
        build: Option<&str>,
        test: impl Fn(&Worktree) -> Result<CommitState>,
    ) -> Result<CommitState> {
        let commit = self.git(&["log", "-1", "--format=%h %s"])?;
        let outcome = match self.prepare(build)? {
            Some(failure) => CommitState::Untestable(failure),
            None => test(self)?,
        };
        stop_if_interrupted()?;
        terminal::eprintln(&match &outcome {
            CommitState::Good => format!("good {}", clip(&commit)),
            CommitState::Bad(_) => format!("bad  {}", clip(&commit)),
            CommitState::Untestable(why) => {
                format!("skip {} ({})", clip(&commit), clip(why.message()))
            }
        });
        // A build may change tracked files, which would stop the next checkout.
        self.git(&["reset", "--quiet", "--hard"])?;
        Ok(outcome)
    }

    /// Checks out the submodules and builds. Gives the reason if that fails.
    fn prepare(&self, build: Option<&str>) -> Result<Option<Diagnostic>> {
        if !self.here.is_dir() {
            return Ok(Some(Diagnostic::error(
                "the current folder is not in this commit",
            )));
        }
        if self.root.join(".gitmodules").exists()
            && let Err(error) =
                self.git(&["submodule", "update", "--init", "--recursive", "--force"])
        {
            return Ok(Some(error));
        }
        let Some(line) = build else {
            return Ok(None);
        };
        let done = process::run(&mut self.shell(line), Duration::MAX)?;
        let failure = Diagnostic::error(format!("`{line}` {}", done.exit));
        Ok((!done.exit.success()).then(|| failure.block(first_lines(&done.said(), ONE_SCREEN))))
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
