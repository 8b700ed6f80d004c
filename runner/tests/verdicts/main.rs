//! What a verdict is worth, on shaders that were written for this project. Their labels are model-labelled.
//!
//! | Folder | Holds |
//! |---|---|
//! | `pairs/wrong`, `pairs/right` | transforms that are illegal for some input, and legal ones; the first line of each `after` file says why |
//! | `miscompiles` | plausible faults of an optimizer, each of which changes a value |
//! | `kernels` | shaders in the style of shipped ones, as glslang compiled them |

#[path = "../cli/support.rs"]
#[allow(dead_code, reason = "the command's own tests use the rest")]
mod support;

mod mutants;
mod pairs;

use std::fs;
use std::path::{Path, PathBuf};

use spvcheck::engine::ir::Module;
use spvcheck::engine::text::{Assembler, TargetEnv};
use walkdir::WalkDir;

/// The files below `folder` whose names have this `ending`, in order. There is at least one.
fn files(folder: &str, ending: &str) -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/verdicts")
        .join(folder);
    let paths = WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    let found: Vec<_> = paths
        .filter(|path| path.to_string_lossy().ends_with(ending))
        .collect();
    assert!(!found.is_empty());
    found
}

fn module(path: &Path) -> Module {
    let text = fs::read(path).unwrap();
    let env = TargetEnv::from_version_comment(&text).unwrap_or_default();
    Module::from_words(
        &Assembler::new()
            .target_env(env)
            .assemble(&text)
            .unwrap()
            .words,
    )
    .unwrap()
}
