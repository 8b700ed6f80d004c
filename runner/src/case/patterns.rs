//! Finds checks that are well formed but cannot mean what they seem to. In a `-NOT` they would
//! hold for any output.

use std::ops::Range;

use spvcheck_checks::{Dialect, Directive};
use spvcheck_engine::text::{begins_opcode, nearest_opcode};

use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::source::Source;

/// Perl's escapes, which FileCheck reads as plain letters, and what it takes instead.
const PERL_CLASSES: [(u8, &str); 6] = [
    (b'd', "[0-9]"),
    (b'D', "[^0-9]"),
    (b'w', "[0-9A-Za-z_]"),
    (b'W', "[^0-9A-Za-z_]"),
    (b's', "[[:space:]]"),
    (b'S', "[^[:space:]]"),
];

pub(super) fn guard(source: &Source, directive: &Directive, dialect: Dialect) -> Result<()> {
    let Some(span) = directive.span.clone() else {
        return Ok(());
    };
    guard_opcodes(source, directive)?;
    guard_alternatives(source, span.clone())?;
    if dialect == Dialect::Llvm {
        guard_escapes(source, directive, span)?;
    }
    Ok(())
}

fn guard_opcodes(source: &Source, directive: &Directive) -> Result<()> {
    let mut is_quoted = false;
    for literal in &directive.literals {
        let text = source.text().get(literal.span.clone()).unwrap_or_default();
        let mut start = literal.span.start;
        // `%` and `.` join a word, so that ids and names such as `OpenCL.std` are no opcodes.
        for piece in text.split_inclusive(|c: char| !is_name_char(c)) {
            let word = piece.trim_end_matches(|c: char| !is_name_char(c));
            let continues_a_match = literal.open_start && start == literal.span.start;
            if !is_quoted && !continues_a_match && is_misspelled_opcode(word) {
                return Err(unknown_opcode(source, start, word));
            }
            is_quoted ^=
                piece.ends_with('"') && !source.text()[..start + piece.len()].ends_with("\\\"");
            start += piece.len();
        }
    }
    Ok(())
}

/// The same for a regex that only lists words, as `{{OpKill|OpUndef}}` does.
fn guard_alternatives(source: &Source, span: Range<usize>) -> Result<()> {
    let text = source.text().get(span.clone()).unwrap_or_default();
    for (open, marker) in text.match_indices(" {{") {
        let mut start = open + marker.len();
        let is_listed = |c: char| c.is_ascii_alphanumeric() || c == '|';
        let list = text[start..]
            .split(|c| !is_listed(c))
            .next()
            .unwrap_or_default();
        if !text[start + list.len()..].starts_with("}}") {
            continue;
        }
        for word in list.split('|') {
            if is_misspelled_opcode(word) {
                return Err(unknown_opcode(source, span.start + start, word));
            }
            start += word.len() + 1;
        }
    }
    Ok(())
}

fn unknown_opcode(source: &Source, start: usize, word: &str) -> Diagnostic {
    let error = Diagnostic::error(format!("no opcode begins with `{word}`")).at(
        source,
        start..start + word.len(),
        "this can never match",
    );
    match nearest_opcode(word) {
        Some(opcode) => error.help(format!("did you mean `{opcode}`?")),
        None => error,
    }
}

fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '%' | '.')
}

fn is_misspelled_opcode(word: &str) -> bool {
    let Some(name) = word
        .strip_prefix("Op")
        .filter(|name| !name.contains(['%', '.']))
    else {
        return false;
    };
    // Enumerants such as `OpenCL_C` and `OptNoneEXT` go on in lower case.
    let is_opcode_in_other_case =
        || nearest_opcode(word).is_some_and(|opcode| opcode.eq_ignore_ascii_case(word));
    !begins_opcode(word)
        && (name.starts_with(|c: char| c.is_ascii_uppercase()) || is_opcode_in_other_case())
}

fn guard_escapes(source: &Source, directive: &Directive, span: Range<usize>) -> Result<()> {
    let bytes = source.text().as_bytes().get(..span.end).unwrap_or_default();
    let mut literals = directive.literals.iter().peekable();
    let mut at = span.start;
    while let Some(backslash) = bytes.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        let start = at + backslash;
        while literals
            .next_if(|literal| literal.span.end <= start)
            .is_some()
        {}
        if let Some(literal) = literals
            .peek()
            .filter(|literal| literal.span.contains(&start))
        {
            at = literal.span.end;
            continue;
        }
        at = start + 2;
        if let Some(&(letter, class)) = PERL_CLASSES
            .iter()
            .find(|(letter, _)| bytes.get(start + 1) == Some(letter))
        {
            let letter = char::from(letter);
            return Err(Diagnostic::error(format!(
                "in the FileCheck dialect `\\{letter}` matches only the letter `{letter}`"
            ))
            .at(source, start..at, "")
            .help(format!("write `{class}`, or add `; DIALECT: effcee`")));
        }
    }
    Ok(())
}
