//! Errors and warnings for people: a message, the source lines it is about, and notes.

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;
use std::{fmt, io};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::os;
use crate::report::source::Source;

/// The result of anything whose failure is shown to the user.
pub(crate) type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// The most bytes shown of one line, be it source, a message or a diff.
const MAX_LINE_BYTES: usize = 400;

/// What is shown in the place of bytes that are no text.
const BINARY_DATA: &str = "(binary data)";

/// An error or a warning. It owns the lines that it quotes, so it can outlive their source.
#[derive(Clone, Debug)]
pub(crate) struct Diagnostic(Box<Parts>);

#[derive(Clone, Debug)]
struct Parts {
    level: Level<'static>,
    message: String,
    excerpts: Vec<Excerpt>,
    footers: Vec<(Level<'static>, String)>,
    blocks: Vec<String>,
}

/// One source line with a marked part.
#[derive(Clone, Debug)]
struct Excerpt {
    file: String,
    line: usize,
    column: usize,
    text: String,
    /// Whether `text` lacks the start of the line.
    clipped: bool,
    span: Range<usize>,
    label: String,
}

impl Diagnostic {
    pub(crate) fn error(message: impl fmt::Display) -> Self {
        Self::new(Level::ERROR, message.to_string())
    }

    pub(crate) fn warning(message: impl fmt::Display) -> Self {
        Self::new(Level::WARNING, message.to_string())
    }

    /// "cannot `action` `path`: `error`".
    pub(crate) fn io(action: &'static str, path: impl AsRef<Path>, error: &io::Error) -> Self {
        os::Error::io(action, path, error).into()
    }

    fn new(level: Level<'static>, message: String) -> Self {
        Self(Box::new(Parts {
            level,
            message,
            excerpts: Vec::new(),
            footers: Vec::new(),
            blocks: Vec::new(),
        }))
    }

    /// Quotes the line on which the byte range `span` starts. The first place quoted is the primary
    /// one. `label` may be empty.
    pub(crate) fn at(
        mut self,
        source: &Source,
        span: Range<usize>,
        label: impl Into<String>,
    ) -> Self {
        self.0
            .excerpts
            .push(Excerpt::new(source, span, label.into()));
        self
    }

    /// Quotes a whole line, counted from 1.
    pub(crate) fn at_line(self, source: &Source, line: usize, label: impl Into<String>) -> Self {
        self.at(source, source.line_span(line), label)
    }

    pub(crate) fn note(mut self, note: impl fmt::Display) -> Self {
        self.0.footers.push((Level::NOTE, note.to_string()));
        self
    }

    pub(crate) fn help(mut self, help: impl fmt::Display) -> Self {
        self.0.footers.push((Level::HELP, help.to_string()));
        self
    }

    /// Adds lines to print below the rest as they are, styles included: a diff, or a tool's output.
    pub(crate) fn block(mut self, text: impl Into<String>) -> Self {
        self.0.blocks.push(text.into());
        self
    }

    /// Puts "`context`: " before the message.
    pub(crate) fn context(mut self, context: impl fmt::Display) -> Self {
        self.0.message = format!("{context}: {}", self.0.message);
        self
    }

    pub(crate) fn message(&self) -> &str {
        &self.0.message
    }

    /// The lines that [`block`](Self::block) has added.
    pub(crate) fn block_lines(&self) -> impl Iterator<Item = &str> {
        self.0.blocks.iter().flat_map(|block| block.lines())
    }

    /// The file and the line of the primary place.
    pub(crate) fn location(&self) -> Option<(&str, usize)> {
        let excerpt = self.0.excerpts.first()?;
        Some((&excerpt.file, excerpt.line))
    }

    /// The diagnostic with ANSI styles and no final newline. `Display` gives it without styles.
    pub(crate) fn styled(&self) -> String {
        let parts = &*self.0;
        let mut group = Group::with_title(
            parts
                .level
                .clone()
                .primary_title(clip_lines(&parts.message)),
        );
        for (index, excerpt) in parts.excerpts.iter().enumerate() {
            let kind = if index == 0 {
                AnnotationKind::Primary
            } else {
                AnnotationKind::Context
            };
            group = excerpt.add_to(group, kind);
        }
        for (level, text) in &parts.footers {
            group = group.element(level.clone().message(clip_lines(text)));
        }
        let mut text = Renderer::styled().render(&[group]);
        for block in parts.blocks.iter().filter(|block| !block.is_empty()) {
            text.push('\n');
            text.push_str(block.trim_end_matches('\n'));
        }
        text
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        anstream::adapter::strip_str(&self.styled()).fmt(f)
    }
}

impl std::error::Error for Diagnostic {}

impl From<os::Error> for Diagnostic {
    fn from(error: os::Error) -> Self {
        match error {
            os::Error::TooLarge { .. } => {
                Self::error(error).help("raise the limit with --max-file-size")
            }
            os::Error::Io { .. } => Self::error(error),
        }
    }
}

impl Excerpt {
    fn new(source: &Source, span: Range<usize>, label: String) -> Self {
        let text = source.text();
        let start = text.floor_char_boundary(span.start);
        let line_start = text[..start].rfind('\n').map_or(0, |at| at + 1);
        let line_end = text[start..].find('\n').map_or(text.len(), |at| start + at);
        let from = text.floor_char_boundary(start.saturating_sub(MAX_LINE_BYTES).max(line_start));
        let to = text.floor_char_boundary((start + MAX_LINE_BYTES).min(line_end));
        let end = text.floor_char_boundary(span.end.clamp(start, to));
        let (shown, span) = match is_binary(&text[from..to]) {
            true => (BINARY_DATA, 0..BINARY_DATA.len()),
            false => (&text[from..to], start - from..end - from),
        };
        Self {
            file: source.name().to_owned(),
            line: source.line_of(start),
            column: text[line_start..start].chars().count() + 1,
            text: shown.to_owned(),
            clipped: from > line_start,
            span,
            label,
        }
    }

    fn add_to<'a>(&'a self, group: Group<'a>, kind: AnnotationKind) -> Group<'a> {
        let label = (!self.label.is_empty()).then(|| clip(&self.label));
        let snippet = Snippet::source(&self.text)
            .line_start(self.line)
            .annotation(kind.span(self.span.clone()).label(label));
        if self.clipped {
            // The renderer would count the column from the start of what it is given.
            let origin = Origin::path(&self.file)
                .line(self.line)
                .char_column(self.column);
            group.element(origin).element(snippet)
        } else {
            group.element(snippet.path(&self.file))
        }
    }
}

/// Makes one line of users' text fit to show: not huge, and without control characters.
pub(crate) fn clip(line: &str) -> Cow<'_, str> {
    let is_unprintable = |c: char| c.is_control() && c != '\t';
    let kept = &line[..line.floor_char_boundary(MAX_LINE_BYTES)];
    if kept.len() == line.len() && !kept.contains(is_unprintable) {
        return Cow::Borrowed(line);
    }
    if let Some(at) = kept.find(is_unprintable).filter(|_| is_binary(kept)) {
        return Cow::Owned(format!(
            "{}{BINARY_DATA}",
            kept[..at].replace('\u{fffd}', "")
        ));
    }
    let ellipsis = if kept.len() < line.len() { "..." } else { "" };
    Cow::Owned(kept.replace(is_unprintable, "\u{fffd}") + ellipsis)
}

/// Text has no zero bytes, and SPIR-V has one in nearly every word.
fn is_binary(text: &str) -> bool {
    text.contains('\0')
}

fn clip_lines(text: &str) -> String {
    text.lines().map(clip).collect::<Vec<_>>().join("\n")
}

/// The first `count` lines of `text`, each clipped, and a line that counts the rest.
pub(crate) fn first_lines(text: &str, count: usize) -> String {
    let end = text
        .find('\0')
        .map(|at| text[at..].find('\n').map_or(text.len(), |it| at + it));
    let mut lines = text[..end.unwrap_or(text.len())].lines();
    let mut shown: Vec<_> = lines.by_ref().take(count).map(clip).collect();
    match lines.count() {
        0 => {}
        rest => shown.push(format!("... and {rest} more lines").into()),
    }
    shown.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shows_the_file_line_and_column() {
        let source = Source::new("a.spvasm", "one\nsé two\n");
        let text = Diagnostic::error("bad")
            .at(&source, 8..11, "here")
            .help("mend it")
            .to_string();
        for part in [
            "error: bad",
            "a.spvasm:2:4",
            "2 | sé two",
            "^^^ here",
            "help: mend it",
        ] {
            assert!(text.contains(part), "{part:?} is missing from\n{text}");
        }
    }

    #[test]
    fn clips_a_huge_line_and_keeps_its_column() {
        let source = Source::new("a", "é".repeat(100_000));
        let text = Diagnostic::error(source.text())
            .at(&source, 100_000..200_000, "")
            .to_string();
        assert!(text.len() < 2000, "{} bytes", text.len());
        assert!(text.contains("a:1:50001"), "{text}");
    }

    #[test]
    fn any_span_is_shown() {
        let source = Source::new("a", "é\n\nb\n");
        for start in 0..9 {
            for end in 0..9 {
                let text = Diagnostic::error("bad")
                    .at(&source, start..end, "")
                    .to_string();
                assert!(text.contains("--> a:"), "{start}..{end}: {text}");
            }
        }
    }
}
