//! Finds comments that were meant as directives. The matcher would skip them without a word.

use super::comments::Head;
use super::directives::{CHECK, Keyword, LIT_KEYWORDS};
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::source::Source;

/// What may follow a prefix in both dialects.
const SUFFIXES: [&str; 6] = ["", "-NEXT", "-SAME", "-NOT", "-DAG", "-LABEL"];
const EMPTY: &str = "-EMPTY";
const COUNT: &str = "-COUNT-";
const LITERAL: &str = "{LITERAL}";

/// Labels that start ordinary comments.
const REMARKS: [&str; 9] = [
    "COM", "NOTE", "TODO", "FIXME", "XXX", "BUG", "NB", "WARNING", "END",
];

/// Words shorter than this are one slip away from too much ordinary text.
const MIN_FUZZY_LENGTH: usize = 3;
/// From this length on, a word may be two slips away from a directive.
const TWO_SLIPS_LENGTH: usize = 7;

/// The directives that one file may use.
pub(super) struct Vocabulary<'a> {
    pub(super) prefixes: &'a [&'a str],
    pub(super) is_effcee: bool,
}

impl Vocabulary<'_> {
    /// Fails if the comment is almost a directive.
    pub(super) fn guard(&self, source: &Source, head: &Head<'_>) -> Result<()> {
        match self.complaint_about(head) {
            None => Ok(()),
            Some((message, help)) => Err(Diagnostic::error(message)
                .at(source, head.word_span(), "this line would be ignored")
                .help(help)),
        }
    }

    fn complaint_about(&self, head: &Head<'_>) -> Option<(String, String)> {
        let word = head.word;
        if Keyword::parse(word).is_some() || REMARKS.contains(&word) {
            return None;
        }
        let rest = head.rest.strip_prefix(LITERAL).unwrap_or(head.rest);
        let suffix = self.suffix_of(word);
        if suffix.is_none() && !LIT_KEYWORDS.contains(&word) {
            let help = self.advice_on_unknown(word, rest)?;
            return Some((format!("`{word}` is not a directive"), help));
        }
        if !rest.starts_with(':') || head.argument.is_some() {
            // A variant may be named like a word that starts a sentence.
            let is_prose = suffix == Some("")
                && word != CHECK
                && !looks_like_pattern(rest.trim_start_matches([' ', ':']));
            let help = format!("write `{word}:`, or start the comment with another word");
            return (!is_prose).then(|| (format!("`{word}` needs a colon right after it"), help));
        }
        let needs_llvm = rest.len() < head.rest.len()
            || suffix.is_some_and(|suffix| !SUFFIXES.contains(&suffix));
        (self.is_effcee && needs_llvm).then(|| {
            let help =
                "Effcee has only CHECK, -NEXT, -SAME, -NOT, -DAG and -LABEL, with no modifiers";
            (
                format!("this `{word}` is not a directive of the Effcee dialect"),
                help.to_owned(),
            )
        })
    }

    /// The suffix of `word`, if it is a check directive.
    fn suffix_of<'w>(&self, word: &'w str) -> Option<&'w str> {
        self.prefixes
            .iter()
            .filter_map(|prefix| word.strip_prefix(prefix))
            .find(|suffix| is_suffix(suffix))
    }

    /// What to do about a comment that starts with no directive, if it seems meant as one.
    fn advice_on_unknown(&self, word: &str, rest: &str) -> Option<String> {
        let is_capitals = !word.contains(|c: char| c.is_ascii_lowercase());
        let value = rest.trim_start().strip_prefix(':').map(str::trim_start);
        // Most comments are prose, and leave here.
        let could_lack_colon = is_capitals
            || word.contains(['-', '_'])
            || rest.is_empty()
            || looks_like_pattern(rest.trim_start());
        if word.is_empty() || (value.is_none() && !could_lack_colon) {
            return None;
        }
        let capitals = word.to_ascii_uppercase().replace('_', "-");
        let (slips, nearest) = self.nearest(&capitals)?;
        let is_check = self.suffix_of(&nearest).is_some();
        let allowed_slips = match nearest.len() {
            ..MIN_FUZZY_LENGTH => 0,
            MIN_FUZZY_LENGTH..TWO_SLIPS_LENGTH => 1,
            _ => 2,
        };
        let is_close = match value {
            _ if slips > allowed_slips => false,
            _ if nearest == Keyword::Execute.spelling() => rest.contains("->"),
            Some(_) if is_capitals => true,
            // "Behaviour: the pass keeps ..." is prose, and "golden: a.golden" is not.
            Some(value) if !is_check => slips == 0 && !value.is_empty() && !value.contains(' '),
            Some(value) => slips == 0 || looks_like_pattern(value),
            None if is_check => {
                looks_like_pattern(rest.trim_start()) && (is_capitals || nearest.contains('-'))
            }
            None => rest.is_empty() && nearest == Keyword::Unchanged.spelling(),
        };
        let extends_prefix = |prefix: &&str| {
            word.strip_prefix(prefix)
                .is_some_and(|rest| rest.starts_with(['-', '_']))
        };
        if is_close || (value.is_some() && self.prefixes.iter().any(extends_prefix)) {
            return Some(format!("did you mean `{nearest}`?"));
        }
        let prefix = word
            .rmatch_indices('-')
            .find(|&(at, _)| is_suffix(&word[at..]))
            .map(|(at, _)| &word[..at]);
        let is_unused_prefix =
            is_capitals && value.is_some_and(|value| prefix.is_some() || looks_like_pattern(value));
        is_unused_prefix.then(|| {
            format!(
                "to use this prefix, add a `PASSES({}):` line",
                prefix.unwrap_or(word)
            )
        })
    }

    /// The directive that the fewest slips turn into `capitals`, and their number.
    fn nearest(&self, capitals: &str) -> Option<(usize, String)> {
        const MAX_COMPARED_LENGTH: usize = 64;

        let capitals = capitals.get(..MAX_COMPARED_LENGTH).unwrap_or(capitals);
        let digits = &capitals[capitals
            .trim_end_matches(|c: char| c.is_ascii_digit())
            .len()..];
        let count = format!("{COUNT}{}", if digits.is_empty() { "2" } else { digits });
        let suffixes = SUFFIXES.into_iter().chain([EMPTY, &count]);
        let checks = suffixes.flat_map(|suffix| {
            self.prefixes
                .iter()
                .map(move |prefix| format!("{prefix}{suffix}"))
        });
        let keywords = Keyword::ALL
            .map(Keyword::spelling)
            .into_iter()
            .chain(LIT_KEYWORDS)
            .map(str::to_owned);
        let scored = checks.chain(keywords).map(|word| {
            (
                strsim::osa_distance(&word.to_ascii_uppercase(), capitals),
                word,
            )
        });
        scored.min_by_key(|(slips, _)| *slips)
    }
}

fn is_suffix(suffix: &str) -> bool {
    let is_count = suffix
        .strip_prefix(COUNT)
        .is_some_and(|count| count.parse::<u64>().is_ok());
    SUFFIXES.contains(&suffix) || suffix == EMPTY || is_count
}

/// Whether `text` starts as a line of disassembly, or a pattern for one, does.
fn looks_like_pattern(text: &str) -> bool {
    let is_opcode = text
        .strip_prefix("Op")
        .is_some_and(|name| name.starts_with(|c: char| c.is_ascii_uppercase()));
    is_opcode
        || ["%", "[[", "{{", "= Op"]
            .iter()
            .any(|start| text.starts_with(start))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn complaint(comment: &str, is_effcee: bool) -> Option<String> {
        let vocabulary = Vocabulary {
            prefixes: &[CHECK, "FAST", "A"],
            is_effcee,
        };
        let (message, help) = vocabulary.complaint_about(&Head::of(comment, 0..comment.len()))?;
        Some(format!("{message}; {help}"))
    }

    #[test]
    fn misspellings_are_named() {
        for (comment, advice) in [
            ("CHEKC-NOT: OpKill", "`CHECK-NOT`?"),
            ("CHEKC: anything", "`CHECK`?"),
            ("CHEKC-NOT OpKill", "`CHECK-NOT`?"),
            ("CHECK-NXET: OpKill", "`CHECK-NEXT`?"),
            ("CHECK_NOT: OpKill", "`CHECK-NOT`?"),
            ("CHECKNOT: OpKill", "`CHECK-NOT`?"),
            ("check-not: OpKill", "`CHECK-NOT`?"),
            ("Check-Not OpKill", "`CHECK-NOT`?"),
            ("CHECK-NEVER: OpKill", "did you mean"),
            ("CHECK-COUNT: OpKill", "`CHECK-COUNT-2`?"),
            ("CHECK-COUNT3: OpKill", "`CHECK-COUNT-3`?"),
            ("CHECK-NOT OpKill", "needs a colon"),
            ("CHECK-NOT : OpKill", "needs a colon"),
            ("CHECK-NOT; OpKill", "needs a colon"),
            ("CHECK NOT: OpKill", "needs a colon"),
            ("CHECK\u{2013}NOT: OpKill", "needs a colon"),
            ("CHECK(FAST): OpKill", "needs a colon"),
            ("FAST OpKill", "needs a colon"),
            ("XFAIL *", "needs a colon"),
            ("FSAT-NOT: OpKill", "`FAST-NOT`?"),
            ("SLOW-NOT: anything", "PASSES(SLOW)"),
            ("SLOW: %x = OpLoad", "PASSES(SLOW)"),
            ("BEHAVIOR: changes", "`BEHAVIOUR`?"),
            ("golden: a.golden", "`GOLDEN`?"),
            ("Excute: %a = 1 -> %b = 2", "`EXECUTE`?"),
            ("UNCHAGNED", "`UNCHANGED`?"),
        ] {
            let found = complaint(comment, false).unwrap_or_default();
            assert!(found.contains(advice), "{comment}: {found:?}");
        }
    }

    #[test]
    fn directives_and_prose_pass() {
        for comment in [
            "CHECK-COUNT-12: OpKill",
            "CHECK-NEXT{LITERAL}: [[x]]",
            "FAST-DAG: OpKill",
            "A call in a loop.",
            "Check that OpKill stays.",
            "Checks OpKill in a loop.",
            "Behaviour: the call is inlined.",
            "NOTE: OpKill ends the block.",
            "COM: CHEKC: OpKill",
            "EXECUTED: twice",
            "SPIR-V",
            "Version: 1.3",
            "SPDX-License-Identifier: MIT",
            "-----",
            "",
        ] {
            assert_eq!(complaint(comment, false), None, "{comment}");
        }
    }

    #[test]
    fn effcee_lacks_some_directives() {
        for comment in [
            "CHECK-EMPTY:",
            "CHECK-COUNT-2: OpKill",
            "CHECK{LITERAL}: OpKill",
        ] {
            assert!(complaint(comment, true).is_some(), "{comment}");
        }
    }
}
