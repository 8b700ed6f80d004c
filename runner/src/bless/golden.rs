//! Writes golden files, as assembly or as glslang dumps.

use std::path::Path;

use spvcheck_engine::binary::{self, Header};
use spvcheck_engine::compare::{self, Verdict};
use spvcheck_engine::text::dump;

use super::{Change, Outcome};
use crate::case::{Case, Directive, Keyword};
use crate::input::{AssemblyOptions, Input, Spelling};
use crate::os::files;
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::source::Source;

/// The comments that a disassembler puts first, which describe the old module.
const HEADER_COMMENTS: [&str; 5] = [
    "; SPIR-V",
    "; Version:",
    "; Generator:",
    "; Bound:",
    "; Schema:",
];

/// The change that makes the file named by `line` hold the output, unless it does already.
pub(super) fn refresh(
    case: &Case,
    line: &Directive,
    outcome: &Outcome<'_>,
) -> Result<Option<Change>> {
    let path = case.golden_path(line);
    let refuse =
        |message: &str| Diagnostic::error(message).at(case.source(), line.span_of(&line.value), "");
    if path
        .canonicalize()
        .is_ok_and(|golden| case.path().canonicalize().is_ok_and(|test| test == golden))
    {
        return Err(refuse("a test cannot be its own golden file"));
    }
    let saved = if path.exists() {
        files::read(&path)?
    } else {
        Vec::new()
    };
    if holds(&saved, line, outcome) {
        return Ok(None);
    }

    let name = path.display().to_string();
    let is_binary =
        binary::is_binary(&saved) || (saved.is_empty() && files::has_extension(&path, "spv"));
    let change = if is_binary {
        let raw = |words: &[u32]| {
            outcome
                .input
                .listing(words, Spelling::Raw)
                .unwrap_or_default()
        };
        let old = raw(&binary::words_from_bytes(&saved).unwrap_or_default());
        Change {
            path,
            old,
            new: raw(&outcome.output),
            bytes: binary::words_to_bytes(&outcome.output),
        }
    } else {
        let old = Source::decode(name, saved);
        let bytes = text(&old, &path, line, outcome)?;
        match String::from_utf8(bytes) {
            Ok(new) => Change::of(&path, &old, new),
            // A string of the module is not UTF-8, so the file cannot be in any other encoding.
            Err(error) => {
                let new = String::from_utf8_lossy(error.as_bytes()).into_owned();
                Change {
                    bytes: error.into_bytes(),
                    ..Change::of(&path, &old, new)
                }
            }
        }
    };
    if !holds(&change.bytes, line, outcome) {
        return Err(
            refuse("the output does not read back from this golden file's form")
                .help("a dump cannot show every module; name a new file that ends in .golden"),
        );
    }
    Ok(Some(change))
}

/// Whether a golden file of `bytes` would pass.
pub(super) fn holds(bytes: &[u8], line: &Directive, outcome: &Outcome<'_>) -> bool {
    let is_exact = line.keyword == Keyword::GoldenExact;
    let options = AssemblyOptions {
        preserve_numeric_ids: is_exact,
        ..outcome.variant.flags.assembly
    };
    Input::from_bytes(String::new(), bytes.to_vec(), options).is_ok_and(|golden| {
        if is_exact {
            compare::identical(golden.words(), &outcome.output).unwrap_or(false)
        } else {
            matches!(
                compare::equivalent(golden.words(), &outcome.output),
                Ok(Verdict::Same)
            )
        }
    })
}

/// The output in the form of `old`, after the text that `old` has before its module.
fn text(old: &Source, path: &Path, line: &Directive, outcome: &Outcome<'_>) -> Result<Vec<u8>> {
    let is_new_dump = old.text().is_empty()
        && ["dump", "out"]
            .iter()
            .any(|extension| files::has_extension(path, extension));
    if let Some(start) = dump::find(old.text()).or(is_new_dump.then_some(0)) {
        return Ok([
            &old.text().as_bytes()[..start],
            &dump::write(&outcome.output).map_err(Diagnostic::error)?,
        ]
        .concat());
    }
    let comments = old
        .text()
        .split_inclusive('\n')
        .take_while(|line| line.trim().is_empty() || line.trim_start().starts_with(';'));
    let comments: String = comments
        .filter(|line| !HEADER_COMMENTS.iter().any(|start| line.starts_with(start)))
        .collect();
    let spelling = if line.keyword == Keyword::GoldenExact {
        Spelling::Raw
    } else {
        outcome.variant.flags.output_spelling()
    };
    let line_end = if comments.is_empty() || comments.ends_with('\n') {
        ""
    } else {
        "\n"
    };
    Ok([
        comments.as_bytes(),
        line_end.as_bytes(),
        &assembly(&outcome.input, &outcome.output, spelling)?,
    ]
    .concat())
}

/// `words`, which were made from `input`, as text that assembles to a module of the same version.
pub(super) fn assembly(input: &Input, words: &[u32], spelling: Spelling) -> Result<Vec<u8>> {
    let [_, major, minor, _] = Header::from_words(words)
        .map_err(Diagnostic::error)?
        .version
        .to_be_bytes();
    let listing = input
        .disassembler(spelling)
        .header(false)
        .indent(true)
        .to_bytes(words)
        .map_err(Diagnostic::error)?;
    Ok([
        format!("; Version: {major}.{minor}\n").into_bytes(),
        listing,
    ]
    .concat())
}
