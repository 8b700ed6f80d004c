//! Finds the test files under some paths.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use walkdir::{DirEntry, WalkDir};

use crate::os::files;
use crate::report::diagnostic::{Diagnostic, Result};

/// By lit's convention, a folder of files that tests use and that are no tests themselves.
const INPUTS_FOLDER: &str = "Inputs";

/// One test, not yet read.
#[derive(Clone, Debug)]
pub(crate) struct TestFile {
    pub(crate) path: PathBuf,
    /// The path below the folder that was searched, with `/` on every system.
    pub(crate) short_name: String,
}

fn is_test(path: &Path) -> bool {
    files::has_extension(path, "spvasm") || files::has_extension(path, "amber")
}

/// The files among `roots`, and the `.spvasm` and `.amber` files below the folders among them, in
/// order of name. A folder without any is an error.
pub(crate) fn discover(roots: &[PathBuf]) -> Result<Vec<TestFile>> {
    let mut tests = Vec::new();
    for root in roots {
        if files::is_standard_stream(root)
            || !root
                .metadata()
                .map_err(|error| Diagnostic::io("read", root, &error))?
                .is_dir()
        {
            let short_name = root
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned();
            tests.push(TestFile {
                path: root.clone(),
                short_name,
            });
            continue;
        }
        let below = search(root)?;
        if below.is_empty() {
            return Err(
                Diagnostic::error(format!("there are no tests in {}", root.display()))
                    .note("a test is a file whose name ends in .spvasm or .amber"),
            );
        }
        tests.extend(below);
    }
    if roots.len() > 1 {
        let mut seen = HashSet::new();
        tests.retain(|test| seen.insert(test.path.clone()));
    }
    Ok(tests)
}

fn search(root: &Path) -> Result<Vec<TestFile>> {
    // Links are followed, but into each folder once: a loop ends, and a maze does not multiply.
    let mut visited = HashSet::new();
    let is_wanted = |entry: &DirEntry| {
        let name = entry.file_name();
        let is_left_out = entry.depth() > 0
            && (name.as_encoded_bytes().starts_with(b".") || name == INPUTS_FOLDER);
        let is_new = |path: PathBuf| visited.insert(path);
        !is_left_out
            && (!entry.file_type().is_dir() || entry.path().canonicalize().map_or(true, is_new))
    };
    let mut paths = Vec::new();
    for entry in WalkDir::new(root)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_wanted)
    {
        match entry {
            Ok(entry) if entry.file_type().is_file() && is_test(entry.path()) => {
                paths.push(entry.into_path())
            }
            Ok(_) => {}
            Err(error) => match (error.path(), error.io_error()) {
                (_, None) => {}
                // A dangling link with a test's name fails as that test; any other is no test.
                (Some(path), _) if path.is_symlink() && !path.exists() => {
                    let is_hidden = path
                        .file_name()
                        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
                    paths.extend((is_test(path) && !is_hidden).then(|| path.to_owned()));
                }
                (path, Some(cause)) => {
                    return Err(Diagnostic::io("search", path.unwrap_or(root), cause));
                }
            },
        }
    }
    let named = |path: PathBuf| {
        let below = path.strip_prefix(root).unwrap_or(&path).to_string_lossy();
        TestFile {
            short_name: below.replace(std::path::MAIN_SEPARATOR, "/"),
            path,
        }
    };
    Ok(paths.into_iter().map(named).collect())
}

/// Part `index` of `count`, counted from 1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shard {
    index: u64,
    count: u64,
}

impl Shard {
    /// A test's shard depends on its own name alone, so adding a test moves no other.
    pub(crate) fn holds(self, test: &TestFile) -> bool {
        // FNV-1a, written out because the value must be the same in every build.
        const OFFSET_BASIS: u64 = 0xcbf2_9ce4_8422_2325;
        const PRIME: u64 = 0x0100_0000_01b3;
        let hash = test.short_name.bytes().fold(OFFSET_BASIS, |hash, byte| {
            (hash ^ u64::from(byte)).wrapping_mul(PRIME)
        });
        // Its low bits are poorly mixed.
        (hash >> u32::BITS) % self.count == self.index - 1
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text
            .split_once('/')
            .and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        match numbers {
            Some((index, count)) if (1..=count).contains(&index) => Ok(Self { index, count }),
            _ => Err("expected K/N with K from 1 to N, such as 2/4"),
        }
    }
}
