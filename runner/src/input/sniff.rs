//! What kind of text a file holds, told without parsing it.

use std::path::Path;

use spvcheck_engine::text::dump;

use crate::os::files;

/// Whether `text` begins as assembly does, or holds a glslang dump.
pub(crate) fn is_assembly(text: &str) -> bool {
    let mut lines = text.lines().map(str::trim_start);
    let code = lines.find(|line| !line.is_empty() && !line.starts_with(';'));
    code.is_none_or(|line| line.starts_with(['%', '!']) || line.starts_with("Op"))
        || dump::find(text).is_some()
}

pub(crate) fn is_script(path: &Path, text: &str) -> bool {
    files::has_extension(path, "amber") || text.trim_start().starts_with("#!amber")
}

/// Whether some comment starts with the directive `word`. In assembly, other languages' comments are
/// only ever part of a string.
pub(crate) fn has_directive(text: &str, word: &str) -> bool {
    let marks: &[char] = match is_assembly(text) {
        true => &[';'],
        false => &[';', '/', '#', '*', '-', '!', '\n'],
    };
    text.match_indices(word).any(|(at, _)| {
        let before = text[..at].trim_end_matches([' ', '\t']);
        text[at + word.len()..].starts_with([':', '(']) && (at == 0 || before.ends_with(marks))
    })
}

/// Whether the file is a test of any kind.
pub(crate) fn is_test(path: &Path, text: &str) -> bool {
    is_script(path, text) || has_directive(text, "PASSES") || has_directive(text, "RUN")
}
