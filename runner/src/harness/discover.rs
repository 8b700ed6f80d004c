//! Finds the test files under some paths.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use walkdir::{DirEntry, WalkDir};

use crate::folder_config::FolderConfig;
use crate::input::{Compiler, sniff};
use crate::os::files;
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::source::Source;

/// By lit's convention, a folder of files that tests use and that are no tests themselves.
const INPUTS_FOLDER: &str = "Inputs";
/// How much is read of a file that only may have been meant as a test.
const GLANCE_BYTES: u64 = 64 << 10;

/// One test, not yet read.
#[derive(Clone, Debug)]
pub(crate) struct TestFile {
    pub(crate) path: PathBuf,
    /// The path below the folder that was searched, with `/` on every system.
    pub(crate) short_name: String,
}

#[derive(Default)]
pub(super) struct Found {
    pub(super) tests: Vec<TestFile>,
    /// Files that have directives, and are no tests.
    passed_over: Vec<PathBuf>,
}

enum Role {
    Test,
    PassedOver,
    Other,
}

fn has_own_suffix(path: &Path) -> bool {
    files::has_extension(path, "spvasm") || files::has_extension(path, "amber")
}

fn role(path: &Path, config: &FolderConfig) -> Role {
    if has_own_suffix(path) || config.has_suffix_of(path) {
        return Role::Test;
    }
    let is_shader = Compiler::for_name(path, config).is_some();
    let bytes = files::read_start(path, if is_shader { u64::MAX } else { GLANCE_BYTES });
    let Ok(source) = bytes.map(|bytes| Source::decode("", &bytes)) else {
        // It may be a test, and then it must not pass unseen.
        return if is_shader { Role::Test } else { Role::Other };
    };
    let has = |word| sniff::has_directive(source.text(), word);
    let is_manual = ["md", "rst"]
        .iter()
        .any(|it| files::has_extension(path, it));
    match is_shader && !sniff::is_assembly(source.text()) {
        true if has("PASSES") => Role::Test,
        true if has("CHECK") || has("EXECUTE") => Role::PassedOver,
        _ if has("RUN") && !is_manual => Role::PassedOver,
        _ => Role::Other,
    }
}

/// Whether a search of its folder would find it.
pub(super) fn is_test_file(path: &Path) -> bool {
    let config = FolderConfig::find(path).unwrap_or_default();
    has_own_suffix(path) || path.is_file() && matches!(role(path, &config), Role::Test)
}

/// The files among `roots`, and the tests below the folders among them, in order of name. A folder
/// without any is an error.
pub(crate) fn discover(roots: &[PathBuf]) -> Result<Vec<TestFile>> {
    Ok(Found::under(roots)?.tests)
}

impl Found {
    pub(super) fn under(roots: &[PathBuf]) -> Result<Self> {
        let mut found = Self::default();
        for root in roots {
            let metadata = || {
                root.metadata()
                    .map_err(|it| Diagnostic::io("read", root, &it))
            };
            if files::is_standard_stream(root) || !metadata()?.is_dir() {
                found.add(root.clone(), files::folder_of(root));
                continue;
            }
            let known = found.tests.len();
            found.search(root)?;
            if found.tests.len() == known {
                let error = Diagnostic::error(format!("there are no tests in {}", root.display()))
                    .note("a test is a file whose name ends in .spvasm or .amber, or a shader with a `// PASSES:` line");
                return Err(found.mention(error));
            }
        }
        if roots.len() > 1 {
            let mut seen = HashSet::new();
            found.tests.retain(|test| seen.insert(test.path.clone()));
        }
        Ok(found)
    }

    /// What to say of the files that were passed over, if any were.
    pub(super) fn warning(&self) -> Option<Diagnostic> {
        let warning = || {
            self.mention(Diagnostic::warning(
                "some files with directives were not run",
            ))
        };
        (!self.passed_over.is_empty()).then(warning)
    }

    fn mention(&self, diagnostic: Diagnostic) -> Diagnostic {
        let Some(first) = self.passed_over.first() else {
            return diagnostic;
        };
        let others = match self.passed_over.len() - 1 {
            0 => "is no test, though it has".to_owned(),
            count => format!("and {count} more are no tests, though they have"),
        };
        let suffix = first.extension().unwrap_or_default().to_string_lossy();
        diagnostic
            .note(format!("{} {others} RUN or CHECK lines", first.display()))
            .help(format!("`suffixes = [\".{suffix}\"]` in spvcheck.toml runs such files, and `excludes` leaves them out"))
    }

    fn add(&mut self, path: PathBuf, root: &Path) {
        let below = path.strip_prefix(root).unwrap_or(&path).to_string_lossy();
        let short_name = below.replace(std::path::MAIN_SEPARATOR, "/");
        self.tests.push(TestFile { path, short_name });
    }

    fn search(&mut self, root: &Path) -> Result<()> {
        // Links are followed, but into each folder once: a loop ends, and a maze does not multiply.
        let (mut visited, mut configs) = (HashSet::new(), Configs::default());
        let mut walk = WalkDir::new(root)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter();
        while let Some(entry) = walk.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    self.stumble(&error, root)?;
                    continue;
                }
            };
            let is_left_out = entry.depth() > 0 && configs.leave_out(&entry)?;
            if entry.file_type().is_dir() {
                let is_new = |path: PathBuf| visited.insert(path);
                if is_left_out || !entry.path().canonicalize().map_or(true, is_new) {
                    walk.skip_current_dir();
                }
            } else if entry.file_type().is_file() && !is_left_out {
                match role(entry.path(), &*configs.of(entry.path())?) {
                    Role::Test => self.add(entry.into_path(), root),
                    Role::PassedOver => self.passed_over.push(entry.into_path()),
                    Role::Other => {}
                }
            }
        }
        Ok(())
    }

    fn stumble(&mut self, error: &walkdir::Error, root: &Path) -> Result<()> {
        match (error.path(), error.io_error()) {
            (_, None) => {}
            // A dangling link with a test's name fails as that test; any other is no test.
            (Some(path), _) if path.is_symlink() && !path.exists() => {
                if has_own_suffix(path) && !files::is_hidden(path) {
                    self.add(path.to_owned(), root);
                }
            }
            (path, Some(cause)) => {
                return Err(Diagnostic::io("search", path.unwrap_or(root), cause));
            }
        }
        Ok(())
    }
}

/// The configuration of each folder that has been entered.
#[derive(Default)]
struct Configs(HashMap<PathBuf, Rc<FolderConfig>>);

impl Configs {
    fn of(&mut self, path: &Path) -> Result<Rc<FolderConfig>> {
        let folder = files::folder_of(path);
        if !self.0.contains_key(folder) {
            self.0
                .insert(folder.to_owned(), Rc::new(FolderConfig::find(path)?));
        }
        Ok(Rc::clone(&self.0[folder]))
    }

    fn leave_out(&mut self, entry: &DirEntry) -> Result<bool> {
        let path = entry.path();
        Ok(files::is_hidden(path)
            || entry.file_name() == INPUTS_FOLDER
            || self.of(path)?.excludes(path))
    }
}
