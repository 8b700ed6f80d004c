//! Writing a reduced module: as a binary, as assembly, or as a test that is ready to run.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use spvcheck_engine::binary::{self, Header, Reader};
use spvcheck_engine::text::{Disassembler, IdNames, IdStyle, TargetEnv};

use super::Reducer;
use crate::input::Input;
use crate::oracle::{Flags, Mark};
use crate::os::files;
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::source::Source;
use crate::report::terminal;
use crate::triage::Job;

/// How a reduced test begins.
pub(crate) const HEADER: &str = "; Written by `spvcheck reduce`.";

/// Saves the best result so far. `names` are the spellings of the module that the reduction began with.
pub(crate) fn save(reducer: &Reducer, names: &IdNames, path: &Path) -> Result<()> {
    let job = &reducer.job;
    if !files::has_extension(path, "spvasm") {
        return Ok(files::write(
            path,
            &binary::words_to_bytes(job.input.words()),
        )?);
    }
    let (mut text, _) = assembly(reducer, names)?;
    if is_test(reducer) {
        text.insert_str(
            0,
            &format!(
                "{HEADER} It fails while the fault is there. Once that is mended,\n\
             ; `spvcheck bless --force` replaces the check below by a full set.\n"
            ),
        );
    }
    Ok(files::write(path, text.as_bytes())?)
}

/// The best result as text, with the directives of a test if it can be one, and the job that this reads as.
pub(crate) fn assembly(reducer: &Reducer, names: &IdNames) -> Result<(String, Job)> {
    let job = &reducer.job;
    let readable = readable_names(names, job.input.words()).map_err(Diagnostic::error)?;
    let written = |keep_numbers| -> Result<(String, Job)> {
        let text = as_text(reducer, &readable, keep_numbers)?;
        let mut options = test_flags(job).assembly;
        options.preserve_numeric_ids = keep_numbers;
        let source = Arc::new(Source::new(job.input.name(), text.clone()));
        Ok((text, job.with_input(Input::from_source(&source, options)?)))
    };
    // Assembling numbers the ids afresh, and a fault can depend on the numbers. After Ctrl-C
    // that cannot be tried, so they are kept then too.
    let named = written(false)?;
    match reducer.shows_fault(&named.1).unwrap_or(false) {
        true => Ok(named),
        false => written(true),
    }
}

/// The same text, for when the passes cannot be run on it. So the ids keep their numbers.
pub(crate) fn unchecked_assembly(reducer: &Reducer, names: &IdNames) -> Result<String> {
    let readable = readable_names(names, reducer.job.input.words()).map_err(Diagnostic::error)?;
    as_text(reducer, &readable, true)
}

fn is_test(reducer: &Reducer) -> bool {
    !reducer.job.flags.passes.is_empty() && !reducer.needs_script()
}

/// Where ids `keep_numbers`, their `names` are in comments.
fn as_text(reducer: &Reducer, names: &IdNames, keep_numbers: bool) -> Result<String> {
    let job = &reducer.job;
    let is_test = is_test(reducer);
    let listing = Disassembler::new()
        .header(!is_test)
        .indent(false)
        .ids(if keep_numbers {
            IdStyle::Raw
        } else {
            IdStyle::Named(names)
        })
        .to_string(job.input.words());
    let mut listing = listing.map_err(Diagnostic::error)?;
    if keep_numbers {
        listing = listing.lines().map(|line| with_name(line, names)).collect();
    }
    if !is_test {
        return Ok(listing);
    }
    let mut words = test_flags(job).for_optimizer();
    words.extend(keep_numbers.then(|| "--preserve-numeric-ids".to_owned()));
    let mut directives = vec![format!("PASSES: {}", terminal::posix_line(words))];
    if job.must_be_defined() {
        directives.push("BEHAVIOUR: defined".to_owned());
    }
    let mark = reducer.symptom.as_ref().and_then(|it| it.mark.as_ref());
    let engine = reducer.probe.engine.or_validator(job.validator());
    if let (Some(Mark::Rejected(_)), Some(validator)) = (mark, &engine.validator) {
        directives.push(format!(
            "VALIDATOR: {}",
            validator.program.to_text().display()
        ));
    }
    Ok(format!(
        "; {}\n; CHECK: OpMemoryModel\n{listing}",
        directives.join("\n; ")
    ))
}

/// The job's flags, and one that gives the module's version, which the text of a test does not.
fn test_flags(job: &Job) -> Flags {
    let mut flags = job.flags.clone();
    let version = Header::from_words(job.input.words())
        .ok()
        .map(|header| header.version);
    flags.assembly.target_env = flags
        .assembly
        .target_env
        .or(version.and_then(TargetEnv::from_version));
    flags
}

fn with_name(line: &str, names: &IdNames) -> String {
    let result = line
        .strip_prefix('%')
        .and_then(|rest| rest.split_once(" = "));
    match result.and_then(|(number, _)| names.get(number.parse().ok()?)) {
        // A string may go on in the next line.
        Some(name) if !line.contains('"') => format!("{line} ; %{name}\n"),
        _ => format!("{line}\n"),
    }
}

/// The user's spellings where they are words, friendly names for declarations, and else the opcode.
fn readable_names(given: &IdNames, words: &[u32]) -> Result<IdNames, binary::BinaryError> {
    let friendly = IdNames::friendly(words)?;
    let is_word = |name: &&str| !name.bytes().all(|byte| byte.is_ascii_digit());
    let (mut names, mut taken) = (IdNames::default(), HashSet::new());
    let mut reader = Reader::new(words)?;
    while let Some(inst) = reader.read()? {
        let Some(id) = inst.result else { continue };
        let known = given
            .get(id)
            .filter(is_word)
            .or(friendly.get(id).filter(is_word));
        let stem = known.map_or_else(
            || inst.op.to_string().trim_start_matches("Op").to_lowercase(),
            str::to_owned,
        );
        let mut spellings =
            std::iter::once(stem.clone()).chain((2..).map(|count| format!("{stem}{count}")));
        if let Some(name) = spellings.find(|name| taken.insert(name.clone())) {
            names.insert(id, &name);
        }
    }
    Ok(names)
}
