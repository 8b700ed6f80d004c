//! Writes golden files, as assembly or as glslang dumps.

use std::path::Path;

use spvcheck_engine::binary::{self, Header};
use spvcheck_engine::compare::{self, Verdict};
use spvcheck_engine::text::dump;

use super::change::Change;
use super::transformed::Transformed;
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
    outcome: &Transformed<'_>,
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
            seen: Source::decode(name, &saved).text().to_owned(),
        }
    } else {
        let old = Source::decode(name, &saved);
        let (kept, module) = text(&old, &path, line, outcome)?;
        let change = Change::of(
            &path,
            &old,
            [&kept, &*String::from_utf8_lossy(&module)].concat(),
        );
        match str::from_utf8(&module) {
            Ok(_) => change,
            // A string of the module is not UTF-8, so the file cannot be in any other encoding.
            Err(_) => Change {
                bytes: [old.encode_narrow(&kept), module].concat(),
                ..change
            },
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
pub(super) fn holds(bytes: &[u8], line: &Directive, outcome: &Transformed<'_>) -> bool {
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

/// The text that `old` has before its module, and the output in the form of `old`.
fn text(
    old: &Source,
    path: &Path,
    line: &Directive,
    outcome: &Transformed<'_>,
) -> Result<(String, Vec<u8>)> {
    let is_new_dump = old.text().is_empty()
        && ["dump", "out"]
            .iter()
            .any(|extension| files::has_extension(path, extension));
    if let Some(start) = dump::find(old.text()).or(is_new_dump.then_some(0)) {
        let module = dump::write(&outcome.output).map_err(Diagnostic::error)?;
        return Ok((old.text()[..start].to_owned(), module));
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
    let module = assembly(&outcome.input, &outcome.output, spelling)?;
    Ok((comments + line_end, module))
}

/// `words`, which were made from `input`, as text that assembles to a module of the same version.
fn assembly(input: &Input, words: &[u32], spelling: Spelling) -> Result<Vec<u8>> {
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

/// The module of `input` as the body of a new test.
pub(crate) fn test_body(input: &Input, spelling: Spelling) -> Result<String> {
    Ok(String::from_utf8_lossy(&assembly(input, input.words(), spelling)?).into_owned())
}
