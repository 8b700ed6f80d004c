//! `--dump-input`: the input, with marks under it where directives matched or failed.

use std::fmt::Write;
use std::ops::{Range, RangeInclusive};

use anstyle::{AnsiColor, Style};
use clap::ValueEnum;
use spvcheck_checks::{CheckFile, Directive, Failure, Match, Verdict};

use crate::report::diagnostic::clip;

const DEFAULT_CONTEXT: usize = 5;

pub(super) const HELP: &str = "\
--dump-input prints the input, with marks under it:

  L:        line L of the input
  NAME:L    the directive NAME on line L of the check file
  ^~~       a match (shown with -v)
  !~~       a match where there must be none, or on the wrong line
  X~~       the text searched, when there was no match
  ?         the line that came nearest to matching
  ...       lines left out by --dump-input-filter and --dump-input-context
";

#[derive(clap::Args)]
#[group(id = "dump")]
pub(super) struct Args {
    /// When to print the input with marks under it; the earliest listed wins [default: fail with -v]
    #[arg(long = "dump-input", value_name = "WHEN", value_enum)]
    when: Vec<When>,
    /// Which lines to print; the earliest listed wins [default: error, or all with --dump-input=always]
    #[arg(long = "dump-input-filter", value_name = "LINES", value_enum)]
    filter: Vec<Filter>,
    /// How many lines to print around those; the largest wins [default: 5]
    #[arg(long = "dump-input-context", value_name = "N")]
    context: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
enum When {
    Help,
    Always,
    Fail,
    Never,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
enum Filter {
    All,
    AnnotationFull,
    Annotation,
    Error,
}

impl Args {
    fn when(&self) -> When {
        self.when.iter().copied().min().unwrap_or(When::Fail)
    }

    fn filter(&self) -> Filter {
        let default = if self.when() == When::Always {
            Filter::All
        } else {
            Filter::Error
        };
        self.filter.iter().copied().min().unwrap_or(default)
    }

    pub(super) fn wants_help(&self) -> bool {
        self.when() == When::Help
    }

    pub(super) fn is_never(&self) -> bool {
        self.when() == When::Never
    }

    /// A failure shows the lines around it by itself, so the dump must be asked for in some way.
    pub(super) fn applies(&self, verdict: Verdict, verbose: bool) -> bool {
        let is_asked_for =
            verbose || !(self.when.is_empty() && self.filter.is_empty() && self.context.is_empty());
        self.when() == When::Always
            || (self.when() == When::Fail && verdict != Verdict::Passed && is_asked_for)
    }
}

struct DumpMark<'a> {
    directive: &'a Directive,
    span: Range<usize>,
    lead: char,
    /// Empty for a good match.
    note: String,
}

/// An input and its marks.
pub(super) struct Marked<'a> {
    input: &'a str,
    line_starts: Vec<usize>,
    /// In the order of their starts.
    marks: Vec<DumpMark<'a>>,
}

impl<'a> Marked<'a> {
    pub(super) fn new(
        file: &'a CheckFile,
        matches: &[Match],
        failures: &'a [Failure],
        input: &'a str,
    ) -> Self {
        let directives: Vec<_> = file.directives().collect();
        let mut marks = Vec::new();
        let mut mark = |directive, span, lead, note| {
            marks.push(DumpMark {
                directive,
                span,
                lead,
                note,
            })
        };
        for found in matches {
            mark(
                directives[found.directive],
                found.span.clone(),
                '^',
                String::new(),
            );
        }
        for failure in failures {
            let (span, lead) = failure
                .found
                .clone()
                .map_or((failure.searched.clone(), 'X'), |found| (found, '!'));
            mark(
                &failure.directive,
                span,
                lead,
                format!(" error: {}", failure.reason),
            );
            if let Some(line) = failure.nearest_line(input.as_bytes()) {
                mark(
                    &failure.directive,
                    line.start..line.start,
                    '?',
                    " the nearest line".to_owned(),
                );
            }
        }
        marks.sort_by_key(|mark| mark.span.start);
        let breaks = input
            .match_indices('\n')
            .map(|(at, _)| at + 1)
            .filter(|&start| start < input.len());
        Self {
            input,
            line_starts: [0].into_iter().chain(breaks).collect(),
            marks,
        }
    }

    /// The index of the line that holds `offset`.
    fn line_of(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset) - 1
    }

    fn lines_of(&self, mark: &DumpMark<'_>) -> RangeInclusive<usize> {
        self.line_of(mark.span.start)
            ..=self.line_of(mark.span.end.saturating_sub(1).max(mark.span.start))
    }

    /// A line for each good match.
    pub(super) fn remarks(&self, checks: &str, input: &str) -> String {
        let remarks = self
            .marks
            .iter()
            .filter(|mark| mark.note.is_empty())
            .map(|mark| {
                let Directive { name, line, .. } = mark.directive;
                format!(
                    "{checks}:{line}: {name} matched at {input}:{}",
                    self.line_of(mark.span.start) + 1
                )
            });
        remarks.collect::<Vec<_>>().join("\n")
    }

    pub(super) fn dump(&self, args: &Args) -> String {
        let labels = self.marks.iter().map(|mark| mark.label().len());
        let width = labels
            .chain([self.line_starts.len().to_string().len() + 1])
            .max()
            .unwrap_or(0);
        let mut text =
            String::from("\nThe input (--dump-input=help explains the marks):\n<<<<<<\n");
        let mut upcoming = self.marks.iter().peekable();
        let mut open: Vec<&DumpMark<'_>> = Vec::new();
        let shown = self.shown_lines(args);
        for (index, (line, &start)) in self.input.lines().zip(&self.line_starts).enumerate() {
            open.retain(|mark| self.lines_of(mark).contains(&index));
            open.extend(std::iter::from_fn(|| {
                upcoming.next_if(|mark| self.line_of(mark.span.start) == index)
            }));
            if shown[index] {
                let line = clip(line).replace('\t', " ");
                let _ = writeln!(text, "{:>width$} {line}", format!("{}:", index + 1));
                open.iter()
                    .for_each(|mark| mark.draw(&mut text, &line, start, width));
            } else if index == 0 || shown[index - 1] {
                let _ = writeln!(text, "{:>width$}", "...");
            }
        }
        text + ">>>>>>"
    }

    fn shown_lines(&self, args: &Args) -> Vec<bool> {
        let (filter, count) = (args.filter(), self.line_starts.len());
        let context = args
            .context
            .iter()
            .copied()
            .max()
            .unwrap_or(DEFAULT_CONTEXT)
            .min(count);
        let mut shown = vec![filter == Filter::All; count];
        let mut filled = 0;
        for mark in self
            .marks
            .iter()
            .filter(|mark| filter != Filter::Error || !mark.note.is_empty())
        {
            let (first, last) = self.lines_of(mark).into_inner();
            let last = if filter == Filter::AnnotationFull {
                last
            } else {
                first
            };
            let start = first.saturating_sub(context).max(filled);
            filled = (last + context + 1).clamp(start, count);
            shown[start..filled].fill(true);
        }
        shown
    }
}

impl DumpMark<'_> {
    fn label(&self) -> String {
        format!("{}:{}", self.directive.name, self.directive.line)
    }

    /// Draws the part of the mark that lies under `line`, which begins at `start`.
    fn draw(&self, text: &mut String, line: &str, start: usize, width: usize) {
        let column = |offset: usize| {
            line[..line.floor_char_boundary(offset.saturating_sub(start))]
                .chars()
                .count()
        };
        let (from, to) = (column(self.span.start), column(self.span.end));
        let (lead, note) = if self.span.start >= start {
            (self.lead, clip(&self.note))
        } else {
            ('~', "".into())
        };
        let style: Style = match self.lead {
            '^' => AnsiColor::Green,
            '?' => AnsiColor::Magenta,
            _ => AnsiColor::Red,
        }
        .on_default();
        let (indent, tail) = (" ".repeat(from), "~".repeat(to.saturating_sub(from + 1)));
        let _ = writeln!(
            text,
            "{style}{:width$} {indent}{lead}{tail}{note}{style:#}",
            self.label()
        );
    }
}
