//! Finds lit's directives in a test, and joins their continuation lines.

use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::source::Source;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LitKeyword {
    Run,
    Define,
    Redefine,
    Requires,
    Unsupported,
    Xfail,
    AllowRetries,
}

/// `REDEFINE` comes before `DEFINE`, which it ends in.
const KEYWORDS: [(&str, LitKeyword); 7] = [
    ("RUN", LitKeyword::Run),
    ("REDEFINE", LitKeyword::Redefine),
    ("DEFINE", LitKeyword::Define),
    ("REQUIRES", LitKeyword::Requires),
    ("UNSUPPORTED", LitKeyword::Unsupported),
    ("XFAIL", LitKeyword::Xfail),
    ("ALLOW_RETRIES", LitKeyword::AllowRetries),
];

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Line {
    pub(crate) keyword: LitKeyword,
    /// Of its first line in the file.
    pub(crate) number: usize,
    pub(crate) text: String,
}

impl Line {
    pub(crate) fn error(&self, source: &Source, message: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::error(message).at_line(source, self.number, "")
    }
}

/// The directives in the `comments` of `source`, up to an `END.` line. As in lit, one may start
/// anywhere in its line.
pub(crate) fn read(source: &Source, comments: &str) -> Result<Vec<Line>> {
    let mut lines: Vec<Line> = Vec::new();
    for (text, number) in comments.lines().zip(1..) {
        let Some((keyword, value)) = find_keyword(text) else {
            if text.trim_end().ends_with("END.") {
                break;
            }
            continue;
        };
        let value = with_line_numbers(value.trim_end(), number);
        match lines.last_mut().filter(|last| last.text.ends_with('\\')) {
            None => lines.push(Line {
                keyword,
                number,
                text: value.trim_start().to_owned(),
            }),
            Some(last) if last.keyword == keyword => {
                last.text.pop();
                if keyword == LitKeyword::Run {
                    last.text.push_str(&value);
                } else {
                    last.text.truncate(last.text.trim_end().len());
                    last.text.extend([" ", value.trim_start()]);
                }
            }
            Some(_) => break,
        }
    }
    match lines.last() {
        Some(last) if last.text.ends_with('\\') => Err(last.error(
            source,
            "this directive ends in `\\`, and no line of its kind continues it",
        )),
        _ => Ok(lines),
    }
}

fn find_keyword(line: &str) -> Option<(LitKeyword, &str)> {
    line.match_indices(':').find_map(|(colon, _)| {
        let (_, keyword) = KEYWORDS
            .iter()
            .find(|(name, _)| line[..colon].ends_with(name))?;
        Some((*keyword, &line[colon + 1..]))
    })
}

/// Replaces `%(line)`, `%(line+N)` and `%(line-N)`.
fn with_line_numbers(text: &str, number: usize) -> String {
    let mut parts = text.split("%(line");
    let mut replaced = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let length = part
            .find(|c: char| !c.is_ascii_digit() && !"+- ".contains(c))
            .unwrap_or(part.len());
        let (offset, rest) = part.split_at(length);
        let offset = match offset.replace(' ', "") {
            none if none.is_empty() => Some(0),
            signed => signed
                .parse::<i32>()
                .ok()
                .filter(|_| signed.starts_with(['+', '-'])),
        };
        match offset.zip(rest.strip_prefix(')')) {
            Some((offset, rest)) => {
                replaced.extend([&(number as i64 + i64::from(offset)).to_string(), rest])
            }
            None => replaced.extend(["%(line", part]),
        }
    }
    replaced
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn continuations_are_joined_and_lines_numbered() {
        let text = "; RUN: a %(line) \\\n; prose\n; RUN: | b %(line - 2) %(lines)\n// REDEFINE: %{x} = 1  \\\n// REDEFINE:   2\n; END.\n; RUN: c";
        let lines = read(&Source::new("a", text), text).unwrap();
        let found: Vec<_> = lines
            .iter()
            .map(|line| (line.keyword, line.number, line.text.as_str()))
            .collect();
        assert_eq!(
            found,
            [
                (LitKeyword::Run, 1, "a 1  | b 1 %(lines)"),
                (LitKeyword::Redefine, 4, "%{x} = 1 2")
            ]
        );
    }

    #[test]
    fn an_unfinished_continuation_is_refused() {
        for text in ["\nRUN: a \\", "\nRUN: a \\\nDEFINE: %{b} = c\nRUN: d"] {
            let error = read(&Source::new("a", text), text).unwrap_err();
            assert_eq!(error.location(), Some(("a", 2)), "{text}");
        }
    }
}
