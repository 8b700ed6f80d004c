//! Finds a `-NOT` that no disassembly could match, and which so could never fail.
//!
//! Outside its strings, a disassembly has only ids, names from the grammar and numbers, with `=` and
//! `|` between some of them. A pattern can also match within a string, but passes do not make strings
//! up, so that needs text which the module has from the start. A pattern with no opcode and no id may
//! well be meant for a string, and is refused only for the plainest signs of a slip.

use std::ops::Range;

use spvcheck_checks::{Directive, Kind, Literal};
use spvcheck_engine::text::{begins_opcode, is_part_of_name};

use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::source::Source;

const AS_REGEX: &str = "a regex goes in double braces, as in `{{OpKill|OpUndef}}` or `{{.*}}`";
const AS_COMMENT: &str =
    "a check runs to the end of its line, so put a comment on a line of its own";

const SLIPS: [&str; 7] = [".*", ".+", "[", " ;", " //", " #", "\u{a0}"];

/// The part of a literal that is at fault, and what to do about it.
type Flaw = (Range<usize>, String);

pub(super) fn guard(
    source: &Source,
    directive: &Directive,
    is_in_module: impl Fn(&str) -> bool,
) -> Result<()> {
    let pattern = String::from_utf8_lossy(&directive.pattern);
    let is_code =
        pattern.contains('%') || pattern.split(|c: char| !c.is_alphanumeric()).any(is_opcode);
    let is_slip = |code: &str| SLIPS.iter().any(|slip| code.contains(slip));
    let mut is_quoted = false;
    for literal in directive
        .literals
        .iter()
        .filter(|_| directive.kind == Kind::Not)
    {
        let text = source.text().get(literal.span.clone()).unwrap_or_default();
        let code = without_strings(text, &mut is_quoted);
        if (is_code || is_slip(&code))
            && let Some((span, help)) = find_flaw(&code, literal)
            && !is_in_module(text.trim())
        {
            let start = literal.span.start;
            return Err(
                Diagnostic::error(format!("this {} can never fail", directive.name))
                    .at(
                        source,
                        start + span.start..start + span.end,
                        "no disassembly has this here",
                    )
                    .help(help),
            );
        }
    }
    Ok(())
}

/// `text` with its strings blanked. `is_quoted` is whether it starts in one, and then whether it ends so.
fn without_strings(text: &str, is_quoted: &mut bool) -> String {
    let mut is_escaped = false;
    let blank = |c: char| {
        let is_blanked = *is_quoted || c == '"';
        *is_quoted ^= c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        match is_blanked {
            true => " ".repeat(c.len_utf8()),
            false => c.to_string(),
        }
    };
    text.chars().map(blank).collect()
}

fn find_flaw(code: &str, literal: &Literal) -> Option<Flaw> {
    let foreign = |c: char| !c.is_ascii_alphanumeric() && !" \t%_=|.+-!".contains(c);
    if let Some((at, found)) = code.char_indices().find(|found| foreign(found.1)) {
        let help = match found {
            ';' | '/' | '#' => AS_COMMENT.to_owned(),
            _ if found.is_ascii() => AS_REGEX.to_owned(),
            _ => format!(
                "it is the character U+{:04X}; type it again",
                u32::from(found)
            ),
        };
        return Some((at..at + found.len_utf8(), help));
    }
    let (mut start, mut has_opcode) = (0, false);
    for word in code.split([' ', '\t']) {
        let span = start..start + word.len();
        start = span.end + 1;
        let is_first = span.start == 0;
        let help = match word {
            "" | "=" => continue,
            _ if is_opcode(word) && std::mem::replace(&mut has_opcode, true) => {
                "a line has one opcode, so give each a check of its own"
            }
            _ if word.contains('=') => "a disassembly has a space on each side of `=`",
            _ if is_id(word, is_first) || is_number(word) => continue,
            _ if word.contains(['.', '+']) => AS_REGEX,
            _ if word.contains('|') && !is_mask(word, is_first, span.end == code.len()) => AS_REGEX,
            _ if word.split('|').all(is_part_of_name) => continue,
            // The start of a pattern, or the part after a regex, may be the end of an id.
            _ if is_first
                && (literal.open_start || !word.starts_with("Op"))
                && !word.contains('|') =>
            {
                continue;
            }
            _ => AS_COMMENT,
        };
        return Some((span, help.to_owned()));
    }
    None
}

fn is_opcode(word: &str) -> bool {
    word.len() > "Op".len() && word.starts_with("Op") && begins_opcode(word)
}

fn is_id(word: &str, is_first: bool) -> bool {
    let name = word
        .strip_prefix('%')
        .or(is_first.then_some(word).filter(|it| it.contains('_')));
    name.is_some_and(|name| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'))
}

/// Whether it is all or part of a number, such as `-0x1.8p+128`.
fn is_number(word: &str) -> bool {
    let is_used = |c: char| c.is_ascii_hexdigit() || "xp.+-!".contains(c);
    word.chars().all(is_used) && (word.contains(|c: char| c.is_ascii_digit()) || word.len() <= 2)
}

/// Whether it could be bits of a mask, such as `Volatile|Aligned`.
fn is_mask(word: &str, is_first: bool, is_last: bool) -> bool {
    let is_bit = |name: &str| !name.starts_with('%') && !is_opcode(name);
    (is_first || !word.starts_with('|'))
        && (is_last || !word.ends_with('|'))
        && word.split('|').all(is_bit)
}

#[cfg(test)]
mod tests {
    use spvcheck_checks::{CheckFile, Options};

    use super::*;

    fn complaint(pattern: &str) -> Option<String> {
        let source = Source::new("a", format!("CHECK-NOT: {pattern}\n"));
        let checks = CheckFile::parse(source.text().as_bytes(), &Options::default()).unwrap();
        let in_module = |text: &str| r#"OpName %f "f(vf4;""#.contains(text);
        let check = checks.directives().next().unwrap();
        guard(&source, check, in_module)
            .err()
            .map(|it| it.to_string())
    }

    #[test]
    fn what_no_disassembly_has_is_refused() {
        for (pattern, help) in [
            ("OpKill ; all gone", "line of its own"),
            ("OpKill // all gone", "line of its own"),
            ("OpKill since nothing discards", "line of its own"),
            ("OpLoad\u{a0}%int", "U+00A0"),
            ("OpFunctionCall.*%twice", "double braces"),
            ("OpFunctionCall.+%twice", "double braces"),
            ("OpKill|OpUndef", "double braces"),
            ("OpKill | OpUndef", "double braces"),
            ("OpLoad %[0-9]+", "double braces"),
            ("left.*over", "double braces"),
            ("OpLoad OpStore", "one opcode"),
            ("%x=OpLoad", "a space"),
        ] {
            let found = complaint(pattern).unwrap_or_default();
            assert!(found.contains(help), "{pattern}: {found:?}");
        }
    }

    #[test]
    fn what_one_could_have_is_taken() {
        for pattern in [
            "%x = OpLoad %int %p Volatile|Aligned 4",
            "OpConstant %float -0x1.8p+128",
            "OpName %x \"a; b.* (c)\"",
            "OpName {{%[a-z]+}} \"a{{.*}}; b\"",
            "OpExtInst %float {{.*}} FMix",
            "OpSpecConstantOp %int IAdd",
            "{{%[a-z]+}}_copy = OpVariable",
            "{{.*}}|Aligned",
            "leftover",
            "in.var.TEXCOORD0",
            "f(vf4;",
            "OpTypeImage %float 2D",
        ] {
            assert_eq!(complaint(pattern), None, "{pattern}");
        }
    }
}
