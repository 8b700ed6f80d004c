//! Line diffs in the unified format.

use std::fmt::Write;
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use similar::{ChangeTag, TextDiff};

use crate::report::diagnostic::clip;

/// As many diff lines as fit on a screen beside the rest of a failure.
pub(crate) const ONE_SCREEN: usize = 40;

/// After this long the diff is still correct, but may not be the shortest.
pub(crate) const PATIENCE: Duration = Duration::from_secs(2);

/// A styled diff of two texts, each given with its name, of at most `max_lines` lines. It is empty
/// if the texts are equal.
pub(crate) fn unified(
    (old_name, old): (&str, &str),
    (new_name, new): (&str, &str),
    max_lines: usize,
) -> String {
    if old == new {
        return String::new();
    }
    let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(old, new);
    let bold = Style::new().bold();
    let mut lines = vec![
        (bold, format!("--- {old_name}")),
        (bold, format!("+++ {new_name}")),
    ];
    for hunk in diff.unified_diff().iter_hunks() {
        lines.push((AnsiColor::Cyan.on_default(), hunk.header().to_string()));
        for change in hunk.iter_changes() {
            let style = match change.tag() {
                ChangeTag::Equal => Style::new(),
                ChangeTag::Delete => AnsiColor::Red.on_default(),
                ChangeTag::Insert => AnsiColor::Green.on_default(),
            };
            let line = clip(change.value().trim_end_matches(['\r', '\n']));
            lines.push((style, format!("{}{line}", change.tag())));
        }
    }
    let mut text = String::new();
    for (style, line) in lines.iter().take(max_lines) {
        let _ = writeln!(text, "{style}{line}{style:#}");
    }
    if lines.len() > max_lines {
        let _ = writeln!(text, "... and {} more lines", lines.len() - max_lines);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plain(old: &str, new: &str, max_lines: usize) -> String {
        anstream::adapter::strip_str(&unified(("a", old), ("b", new), max_lines)).to_string()
    }

    #[test]
    fn marks_removed_and_added_lines() {
        assert_eq!(
            plain("x\ny\n", "x\nz\n", 9),
            "--- a\n+++ b\n@@ -1,2 +1,2 @@\n x\n-y\n+z\n"
        );
        assert_eq!(plain("x\n", "x\n", 9), "");
    }

    #[test]
    fn counts_the_lines_it_leaves_out() {
        assert!(plain("x\ny\n", "x\nz\n", 4).ends_with(" x\n... and 2 more lines\n"));
    }
}
