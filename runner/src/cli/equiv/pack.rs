//! `equiv` on two folders: each module of one against its namesake in the other.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde_json::{Value, json};
use walkdir::WalkDir;

use super::Args;
use super::answer::Answer;
use crate::cli::format::Format;
use crate::folder_config::FolderConfig;
use crate::input::{Compiler, Input};
use crate::os::{files, panic};
use crate::report::diagnostic::{Diagnostic, Result, clip};
use crate::report::status::Status;
use crate::report::terminal;

const MODULE_SUFFIXES: [&str; 3] = ["spv", "spvasm", "dump"];
/// Each with the status that it gives the run. The first that some file has counts.
const VERDICTS: [(&str, Status); 5] = [
    ("different", Status::Negative),
    ("missing", Status::Negative),
    ("unreadable", Status::Unusable),
    ("inconclusive", Status::Inconclusive),
    ("same", Status::Success),
];

struct Row {
    /// The path below the first folder.
    name: String,
    /// What `equiv --format json` says of the pair.
    report: Value,
    bytes: Option<[usize; 2]>,
}

pub(super) fn compare(args: &Args) -> Result<Status> {
    let (before, after) = (modules_in(&args.before)?, modules_in(&args.after)?);
    let progress = terminal::progress_bar(before.len() as u64, "modules");
    let compare_one = |(name, path): (&PathBuf, &PathBuf)| {
        let row = Row::new(name, path, partner(name, &after), args);
        progress.inc(1);
        row
    };
    let pairs: Vec<_> = before.iter().collect();
    // Modules differ in size a thousandfold, so each is a task of its own.
    let rows: Vec<Row> = pairs
        .into_par_iter()
        .with_max_len(1)
        .map(compare_one)
        .collect();
    progress.finish_and_clear();

    terminal::print(&match args.format {
        Format::Text => table(&rows),
        Format::Json => format!("{:#}\n", json(&rows)),
    })?;
    let partners: Vec<_> = before
        .keys()
        .filter_map(|name| partner(name, &after))
        .collect();
    if let Some(extra) = after.values().find(|path| !partners.contains(path)) {
        let message = format!(
            "{} has no namesake in {}",
            extra.display(),
            args.before.display()
        );
        terminal::report(&Diagnostic::warning(message));
    }
    let worst = VERDICTS.iter().find(|verdict| count(&rows, verdict.0) > 0);
    Ok(worst.map_or(Status::Success, |verdict| verdict.1))
}

/// By their paths below `folder`.
fn modules_in(folder: &Path) -> Result<BTreeMap<PathBuf, PathBuf>> {
    let config = FolderConfig::find(&folder.join("module"))?;
    let mut modules = BTreeMap::new();
    let walk = WalkDir::new(folder).follow_links(true).into_iter();
    for entry in walk.filter_entry(|it| it.depth() == 0 || !files::is_hidden(it.path())) {
        let path = entry.map_err(Diagnostic::error)?.into_path();
        let is_module = MODULE_SUFFIXES
            .iter()
            .any(|it| files::has_extension(&path, it))
            || Compiler::for_name(&path, &config).is_some();
        if is_module && path.is_file() {
            modules.insert(path.strip_prefix(folder).unwrap_or(&path).to_owned(), path);
        }
    }
    if modules.is_empty() {
        return Err(
            Diagnostic::error(format!("there are no modules in {}", folder.display()))
                .note("a module is a file whose name ends in .spv, .spvasm or .dump, or a shader"),
        );
    }
    Ok(modules)
}

/// The module of the same name, or of that name in another form: `a.spv` for `a.spvasm`, and
/// `a.frag.spv` for `a.frag`.
fn partner<'a>(name: &Path, modules: &'a BTreeMap<PathBuf, PathBuf>) -> Option<&'a PathBuf> {
    let others = MODULE_SUFFIXES.map(|it| [name.with_added_extension(it), name.with_extension(it)]);
    let mut names = [name.to_owned()]
        .into_iter()
        .chain(others.into_iter().flatten());
    names.find_map(|name| modules.get(&name))
}

impl Row {
    fn new(name: &Path, before: &Path, after: Option<&PathBuf>, args: &Args) -> Self {
        let compare = |after: &PathBuf| -> Result<(Answer, [usize; 2])> {
            let modules = [before, after].map(|path| Input::read(path, args.assembly));
            let [before, after] = modules;
            let (before, after) = (before?, after?);
            let bytes = [&before, &after].map(|input| size_of_val(input.words()));
            Ok((super::answer(args, &before, &after)?, bytes))
        };
        let outcome = after.map(|after| {
            panic::isolate(|| compare(after)).unwrap_or_else(|it| Err(Diagnostic::error(it)))
        });
        let (report, bytes) = match outcome {
            Some(Ok((answer, bytes))) => (answer.json(), Some(bytes)),
            Some(Err(error)) => (
                json!({ "verdict": "unreadable", "reason": error.message() }),
                None,
            ),
            None => {
                let reason = format!("{} has no such module", args.after.display());
                (json!({ "verdict": "missing", "reason": reason }), None)
            }
        };
        Self {
            name: name
                .to_string_lossy()
                .replace(std::path::MAIN_SEPARATOR, "/"),
            report,
            bytes,
        }
    }

    fn verdict(&self) -> &str {
        self.report["verdict"].as_str().unwrap_or_default()
    }
}

fn count(rows: &[Row], verdict: &str) -> usize {
    rows.iter().filter(|row| row.verdict() == verdict).count()
}

fn total_bytes(rows: &[Row]) -> [usize; 2] {
    [0, 1].map(|side| rows.iter().filter_map(|row| Some(row.bytes?[side])).sum())
}

fn sizes([before, after]: [usize; 2]) -> String {
    let change = (after as f64 / before.max(1) as f64 - 1.0) * 100.0;
    format!("{before:>10} {after:>10} {change:>+7.1}%")
}

fn table(rows: &[Row]) -> String {
    let line = |verdict: &str, sizes: &str, rest: &str| {
        format!("{verdict:12} {sizes:30}  {}\n", clip(rest))
    };
    let mut text = line(
        "verdict",
        &format!("{:>10} {:>10} {:>8}", "bytes", "after", "change"),
        "module",
    );
    for row in rows {
        let reason = row.report["reason"]
            .as_str()
            .and_then(|it| it.lines().next());
        let rest = match reason.filter(|_| row.verdict() != "same") {
            Some(reason) => format!("{}: {}", row.name, reason.trim_end_matches(':')),
            None => row.name.clone(),
        };
        text += &line(
            row.verdict(),
            &row.bytes.map(sizes).unwrap_or_default(),
            &rest,
        );
    }
    let counts = VERDICTS
        .iter()
        .rev()
        .map(|verdict| (count(rows, verdict.0), verdict.0));
    let counts = counts
        .filter(|it| it.0 > 0)
        .map(|(count, verdict)| format!("{count} {verdict}"));
    text + &line(
        "in all",
        &sizes(total_bytes(rows)),
        &counts.collect::<Vec<_>>().join(", "),
    )
}

fn json(rows: &[Row]) -> Value {
    let describe = |row: &Row| {
        let mut report = row.report.clone();
        (report["file"], report["bytes"]) = (json!(row.name), json!(row.bytes));
        report
    };
    let worst = VERDICTS.iter().find(|verdict| count(rows, verdict.0) > 0);
    json!({
        "verdict": worst.map(|verdict| verdict.0),
        "bytes": total_bytes(rows),
        "modules": rows.iter().map(describe).collect::<Vec<_>>(),
    })
}
