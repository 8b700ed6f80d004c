//! Many input files into one folder, on every core.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::input::Compiler;
use crate::os::{files, panic, process};
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::terminal;

/// Calls `convert(input, output)` for each input, with an output of the same name in `out_dir`. A
/// failure is reported and stops no other file. Returns the results of those that worked.
pub(crate) fn convert_all<T: Send>(
    inputs: &[PathBuf],
    out_dir: &Path,
    convert: impl Fn(&Path, &Path) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let outputs = output_paths(inputs, out_dir)?;
    fs::create_dir_all(out_dir).map_err(|error| Diagnostic::io("create", out_dir, &error))?;

    process::watch_signals();
    let progress = terminal::progress_bar(inputs.len() as u64, "modules");
    let convert_one = |(input, output): (&PathBuf, &PathBuf)| {
        let result = panic::isolate(|| convert(input, output))
            .unwrap_or_else(|panic| Err(Diagnostic::error(panic).context(input.display())));
        progress.inc(1);
        result
    };
    // Modules differ in size a thousandfold, so each is a task of its own.
    let results: Vec<_> = inputs
        .par_iter()
        .zip(&outputs)
        .with_max_len(1)
        .map(convert_one)
        .collect();
    progress.finish_and_clear();

    let converted: Vec<T> = results
        .into_iter()
        .filter_map(|result| result.inspect_err(terminal::report).ok())
        .collect();
    match inputs.len() - converted.len() {
        0 => Ok(converted),
        failed => {
            Err(
                Diagnostic::error(format!("{failed} of {} files failed", inputs.len())).note(
                    format!("{} written to {}", converted.len(), out_dir.display()),
                ),
            )
        }
    }
}

fn output_paths(inputs: &[PathBuf], out_dir: &Path) -> Result<Vec<PathBuf>> {
    let mut claimed = HashMap::new();
    let output_path = |input: &PathBuf| {
        let name = input
            .file_name()
            .filter(|_| !files::is_standard_stream(input));
        let no_name = || {
            Diagnostic::error(format!(
                "`{}` gives no file name for its output",
                input.display()
            ))
        };
        let mut output = out_dir.join(name.ok_or_else(no_name)?);
        // A dump comes out as a binary.
        if files::has_extension(input, "dump") || files::has_extension(input, "out") {
            output.set_extension("spv");
        } else if Compiler::is_needed_for(input) {
            output.add_extension("spv");
        }
        match claimed.insert(output.clone(), input.clone()) {
            None => Ok(output),
            Some(first) => {
                let (first, second, output) = (first.display(), input.display(), output.display());
                Err(Diagnostic::error(format!(
                    "{first} and {second} would both be written to {output}"
                )))
            }
        }
    };
    inputs.iter().map(output_path).collect()
}
