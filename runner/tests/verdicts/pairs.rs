//! Transforms that are known to be right or wrong.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use spvcheck::engine::equiv::{Options, Verdict, compare};

use crate::support::Sandbox;
use crate::{files, module};

const AFTER: &str = ".after.spvasm";

fn before(after: &Path) -> PathBuf {
    after
        .to_string_lossy()
        .replace(AFTER, ".before.spvasm")
        .into()
}

/// Asserts that every pair below `folder` gets a verdict that `is_right`.
#[track_caller]
fn assert_all(folder: &str, options: Options, is_right: fn(&Verdict) -> bool) {
    let misjudged = |after: PathBuf| {
        let verdict = compare(&module(&before(&after)), &module(&after), &options);
        (!is_right(&verdict)).then(|| format!("{}: {verdict:?}\n", after.display()))
    };
    let all: String = files(folder, AFTER)
        .into_par_iter()
        .filter_map(misjudged)
        .collect();
    assert!(all.is_empty(), "{all}");
}

#[test]
fn every_wrong_transform_is_exposed() {
    assert_all("pairs/wrong", Options::thorough(), |it| {
        matches!(it, Verdict::Different(_))
    });
}

#[test]
fn no_right_transform_raises_an_alarm() {
    assert_all("pairs/right", Options::default(), |it| {
        !matches!(it, Verdict::Different(_))
    });
}

#[test]
fn every_miscompile_is_saved_as_a_script_that_only_the_second_module_fails() {
    let sandbox = Sandbox::new();
    for after in files("miscompiles", AFTER) {
        let before = before(&after);
        let [before, after] = [&before, &after].map(|path| path.to_str().unwrap());
        sandbox
            .run(&["equiv", before, after, "--amber", "a.amber"])
            .exits(1)
            .shows("wrote a.amber");
        sandbox.run(&["run", "a.amber"]).exits(1).shows("`after_");
        let mended = sandbox
            .read("a.amber")
            .replace("ATTACH after", "ATTACH before");
        sandbox
            .write("a.amber", mended)
            .run(&["run", "a.amber"])
            .exits(0);
    }
}
