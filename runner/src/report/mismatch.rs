//! Shows a check that did not hold, beside the part of the input that it searched.

use std::collections::HashSet;
use std::fmt::Write;
use std::ops::Range;

use anstyle::{AnsiColor, Style};
use spvcheck_checks::{Failure, ParseError, Reason};

use crate::report::diagnostic::{Diagnostic, clip};
use crate::report::source::Source;

/// Lines shown on each side of a marked line.
const CONTEXT_LINES: usize = 2;
/// Lines shown after the one where the search began.
const SEARCHED_LINES: usize = 10;
/// The most variables whose values are shown.
const MAX_VARIABLES: usize = 12;

/// A malformed check in the file `checks`.
pub(crate) fn parse_error(error: &ParseError, checks: &Source) -> Diagnostic {
    match &error.span {
        Some(span) => Diagnostic::error(error).at(checks, span.clone(), ""),
        None => Diagnostic::error(error).context(checks.name()),
    }
}

/// A directive of the file `checks` that `input` does not meet.
pub(crate) fn failure(failure: &Failure, checks: &Source, input: &Source) -> Diagnostic {
    let directive = &failure.directive;
    let mut diagnostic = Diagnostic::error(format!("{}: {}", directive.name, failure.reason));
    diagnostic = match &directive.span {
        Some(span) => diagnostic.at(checks, span.clone(), ""),
        None => diagnostic.note(format!(
            "the pattern is `{}`",
            String::from_utf8_lossy(&directive.pattern)
        )),
    };
    let mut shown = HashSet::new();
    for variable in failure
        .variables
        .iter()
        .filter(|variable| shown.insert(&variable.name))
        .take(MAX_VARIABLES)
    {
        diagnostic = diagnostic.note(match &variable.value {
            Some(value) => format!("`{}` is `{value}`", variable.name),
            None => format!("`{}` has no value", variable.name),
        });
    }
    match failure.reason {
        Reason::EmptyInput => diagnostic,
        Reason::TooMuchWork => diagnostic.help("--max-match-steps raises the limit"),
        _ => diagnostic.block(excerpt(input, &marks(failure, input))),
    }
}

/// A remark on one line of the input.
struct Mark {
    line: usize,
    label: &'static str,
    style: Style,
    lines_after: usize,
}

fn marks(failure: &Failure, input: &Source) -> Vec<Mark> {
    let text = input.text();
    let mark = |offset: usize, label, colour: AnsiColor, lines_after| Mark {
        // The end of the input belongs to its last line.
        line: input.line_of(offset.min(text.len().saturating_sub(1))),
        label,
        style: colour.on_default().bold(),
        lines_after,
    };
    let Range { start, end } = failure.searched;
    let mut marks = vec![mark(
        start,
        "the search began here",
        AnsiColor::Blue,
        SEARCHED_LINES,
    )];
    if let Some(found) = &failure.found {
        marks.push(mark(
            found.start,
            "found here",
            AnsiColor::Red,
            CONTEXT_LINES,
        ));
        return marks;
    }
    if let Some(nearest) = failure.nearest_line(text.as_bytes()) {
        let is_searched = nearest.end > start && nearest.start < end;
        let label = if is_searched {
            "nearest match"
        } else {
            "nearest match, outside the search"
        };
        marks.push(mark(nearest.start, label, AnsiColor::Yellow, CONTEXT_LINES));
    }
    if end + 1 < text.len() {
        marks.push(mark(end, "the search ended here", AnsiColor::Blue, 0));
    }
    marks
}

/// The numbered lines around each mark.
fn excerpt(input: &Source, marks: &[Mark]) -> String {
    let around =
        |mark: &Mark| mark.line.saturating_sub(CONTEXT_LINES)..=mark.line + mark.lines_after;
    let last = marks
        .iter()
        .map(|mark| *around(mark).end())
        .max()
        .unwrap_or_default();
    let width = last.to_string().len();
    let mut text = format!("\n{}:\n", input.name());
    let mut previous = None;
    for (number, line) in (1..=last).zip(input.text().lines()) {
        if !marks.iter().any(|mark| around(mark).contains(&number)) {
            continue;
        }
        if previous
            .replace(number)
            .is_some_and(|previous| previous + 1 < number)
        {
            text.push_str("...\n");
        }
        let _ = write!(text, "{number:width$} | {}", clip(line));
        for Mark { label, style, .. } in marks.iter().filter(|mark| mark.line == number) {
            let _ = write!(text, "  {style}<-- {label}{style:#}");
        }
        text.push('\n');
    }
    text
}
