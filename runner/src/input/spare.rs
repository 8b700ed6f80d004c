//! Refusing an output that would replace an input or a test.

use std::path::Path;

use super::compiler::Compiler;
use super::sniff;
use crate::os::files;
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::source::Source;

/// The suffixes of what tests are made of, besides shaders.
const TEST_SUFFIXES: [&str; 6] = ["spvasm", "spv", "amber", "golden", "dump", "toml"];

fn refusal(output: &Path, what: &str) -> Diagnostic {
    Diagnostic::error(format!(
        "the output {} would replace {what}",
        output.display()
    ))
    .help("give the output another name")
}

/// Fails if `output` is the file `input`, which may be standard input.
pub(crate) fn input(output: &Path, input: &Path) -> Result<()> {
    let redirected = files::is_standard_stream(input).then_some("/dev/stdin".as_ref());
    match output.is_file() && files::is_same_file(redirected.unwrap_or(input), output) {
        true => Err(refusal(output, "the input")),
        false => Ok(()),
    }
}

/// Fails if `output` is a test.
pub(crate) fn test(output: &Path) -> Result<()> {
    test_unless_made_by(output, None)
}

/// The same, but a test that starts with `header` is an earlier output of the command.
pub(crate) fn test_unless_made_by(output: &Path, header: Option<&str>) -> Result<()> {
    let is_precious = |source: Source| {
        let text = source.text();
        !text.is_empty()
            && sniff::is_test(output, text)
            && header.is_none_or(|header| !text.starts_with(header))
    };
    match !files::has_extension(output, "spv") && existing(output).is_some_and(is_precious) {
        true => Err(refusal(output, "a test")),
        false => Ok(()),
    }
}

/// Fails if `output` is a shader's source. A module under such a name is none.
pub(crate) fn shader(output: &Path) -> Result<()> {
    let is_source = |source: Source| {
        !source.text().contains('\0') && matches!(Compiler::for_file(output, &source), Ok(Some(_)))
    };
    match !files::has_extension(output, "spv") && existing(output).is_some_and(is_source) {
        true => Err(refusal(output, "a shader's source")),
        false => Ok(()),
    }
}

/// Fails if `output`, which is to hold no module, is a test or a part of one.
pub(crate) fn test_parts(output: &Path) -> Result<()> {
    test(output)?;
    let is_part = TEST_SUFFIXES
        .iter()
        .any(|it| files::has_extension(output, it))
        || Compiler::for_glsl(output).is_some();
    match is_part && existing(output).is_some() {
        true => Err(refusal(output, "a file that a test may need")),
        false => Ok(()),
    }
}

/// Fails if `output`, which is to hold XML or HTML, holds something else.
pub(crate) fn all_but_markup(output: &Path) -> Result<()> {
    test_parts(output)?;
    let is_named_so = ["xml", "html", "htm"]
        .iter()
        .any(|it| files::has_extension(output, it));
    let is_other =
        |source: Source| !matches!(source.text().trim_start().chars().next(), None | Some('<'));
    match !is_named_so && existing(output).is_some_and(is_other) {
        true => Err(refusal(output, "a file that is no report")),
        false => Ok(()),
    }
}

/// The text of an ordinary file. A descriptor such as `/dev/stdout` is none, whatever it leads to.
fn existing(path: &Path) -> Option<Source> {
    let is_ordinary =
        !files::is_standard_stream(path) && !path.starts_with("/dev") && path.is_file();
    is_ordinary.then(|| Source::read(path).ok()).flatten()
}
