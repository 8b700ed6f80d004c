//! The comments of a test, which is where directives live.

use std::ops::Range;

/// The text of each comment after its `;`, up to the end of its line. A `;` within a string, such
/// as the source text of a debug build, starts none.
pub(crate) fn find(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let mut comments = Vec::new();
    let mut in_string = false;
    let mut at = 0;
    while let Some(found) = bytes
        .get(at..)
        .and_then(|rest| memchr::memchr3(b';', b'"', b'\\', rest))
    {
        at += found + 1;
        match bytes[at - 1] {
            b'\\' => at += 1,
            b'"' => in_string = !in_string,
            _ if in_string => {}
            _ => {
                let end =
                    memchr::memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |length| at + length);
                comments.push(at..end);
                at = end;
            }
        }
    }
    comments
}

/// The same for a shader's source, after `//`. A directive after `/*` counts too, so that it is never
/// passed over in silence.
pub(crate) fn in_source(text: &str) -> Vec<Range<usize>> {
    by_line(text, |line| {
        let mut starts = line.match_indices('/').map(|(at, _)| at);
        let is_outside_strings = |at: usize| line[..at].matches('"').count().is_multiple_of(2);
        let at =
            starts.find(|&at| line[at + 1..].starts_with(['/', '*']) && is_outside_strings(at))?;
        Some(at + "//".len())
    })
}

/// The same for the lines of a script that start with `#`.
pub(crate) fn in_script(text: &str) -> Vec<Range<usize>> {
    by_line(text, |line| {
        let rest = line.trim_start().strip_prefix('#')?;
        Some(line.len() - rest.len())
    })
}

/// `start` finds where a line's comment begins.
fn by_line(text: &str, start: impl Fn(&str) -> Option<usize>) -> Vec<Range<usize>> {
    let mut end = 0;
    let comment = |line: &str| {
        let offset = end;
        end += line.len() + 1;
        Some(offset + start(line)?..offset + line.len())
    };
    text.split('\n').filter_map(comment).collect()
}

/// `text` up to its last comment with all else blanked, so that offsets and lines stay the same.
pub(crate) fn only(text: &str, comments: &[Range<usize>]) -> String {
    let mut kept = String::with_capacity(comments.last().map_or(0, |last| last.end + 1));
    for comment in comments {
        let code = &text.as_bytes()[kept.len()..comment.start];
        kept.extend(
            code.iter()
                .map(|&byte| if byte == b'\n' { '\n' } else { ' ' }),
        );
        kept.push_str(&text[comment.clone()]);
    }
    kept.push('\n');
    kept
}

/// A comment split as a directive would be: `WORD(ARGUMENT)rest`.
#[derive(Clone, Debug)]
pub(crate) struct Head<'a> {
    /// Where `word` starts in the file.
    pub(crate) start: usize,
    pub(crate) word: &'a str,
    pub(crate) argument: Option<&'a str>,
    /// The remainder of the line, without trailing space.
    pub(crate) rest: &'a str,
    end: usize,
}

impl<'a> Head<'a> {
    pub(crate) fn of(text: &'a str, comment: Range<usize>) -> Self {
        let line = text[comment.clone()].trim_end();
        let end = comment.start + line.len();
        let line = line.trim_start_matches(|c: char| c.is_whitespace() || ";/#".contains(c));
        let (word, rest) = line.split_at(line.find(|c| !is_word_char(c)).unwrap_or(line.len()));
        let (argument, rest) = match rest.strip_prefix('(').and_then(|rest| rest.split_once(')')) {
            Some((argument, rest)) => (Some(argument), rest),
            None => (None, rest),
        };
        Self {
            start: end - line.len(),
            word,
            argument,
            rest,
            end,
        }
    }

    pub(crate) fn word_span(&self) -> Range<usize> {
        self.start..self.start + self.word.len()
    }

    /// From the word to the end of the line.
    pub(crate) fn span(&self) -> Range<usize> {
        self.start..self.end
    }

    /// What follows the colon, if a colon comes next.
    pub(crate) fn value(&self) -> Option<&'a str> {
        self.rest.strip_prefix(':').map(str::trim_start)
    }
}

pub(crate) fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '-' || c == '_'
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_hold_no_comments_and_comments_no_strings() {
        let text = "; a \"\nOpName %x \"é;\\\"\n; b\" ; c";
        let comments = find(text);
        let found: Vec<_> = comments
            .iter()
            .map(|comment| &text[comment.clone()])
            .collect();
        assert_eq!(found, [" a \"", " c"]);

        let kept = only(text, &comments);
        assert_eq!(kept.rfind('c'), text.rfind('c'));
        assert_eq!(
            kept.lines().map(str::trim).collect::<Vec<_>>(),
            ["a \"", "", "c"]
        );
    }
}
