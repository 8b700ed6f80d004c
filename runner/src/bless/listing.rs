//! A disassembly split into instructions and words, which is all that writing checks needs.

/// A longer string makes a check hard to read.
const MAX_SPELLED_STRING: usize = 200;

#[derive(Debug)]
pub(super) struct ListedInstruction<'a> {
    /// Without its final newline. A string may hold others.
    pub(super) text: &'a str,
    pub(super) words: Vec<&'a str>,
}

impl<'a> ListedInstruction<'a> {
    pub(super) fn result(&self) -> Option<&'a str> {
        matches!(self.words[..], [_, "=", ..]).then(|| self.words[0])
    }

    pub(super) fn opcode(&self) -> &'a str {
        let position = if self.result().is_some() { 2 } else { 0 };
        self.words.get(position).copied().unwrap_or_default()
    }

    pub(super) fn numbered_ids(&self) -> impl Iterator<Item = &'a str> {
        self.words.iter().copied().filter(|word| is_numbered(word))
    }

    pub(super) fn is_one_line(&self) -> bool {
        !self.text.contains('\n')
    }
}

pub(super) fn parse(listing: &str) -> Vec<ListedInstruction<'_>> {
    let lines = split_outside_strings(listing, '\n');
    lines
        .map(|text| ListedInstruction {
            text,
            words: split_outside_strings(text, ' ').collect(),
        })
        .collect()
}

fn split_outside_strings(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let (mut in_string, mut escaped) = (false, false);
    let separates = move |character| {
        in_string ^= character == '"' && !escaped;
        escaped = character == '\\' && !escaped;
        character == separator && !in_string
    };
    text.split(separates).filter(|part| !part.is_empty())
}

/// Whether `word` is an id whose spelling changes when the module is renumbered.
pub(super) fn is_numbered(word: &str) -> bool {
    name_parts(word).any(|(_, is_number)| is_number)
}

/// A regex for the id `word` under any numbering.
pub(super) fn id_regex(word: &str) -> String {
    let parts: Vec<_> = name_parts(word)
        .map(|(part, is_number)| if is_number { "[0-9]+" } else { part })
        .collect();
    format!("%{}", parts.join("_"))
}

/// The parts of an id between its underscores, and whether each is an id's number. The names that
/// a disassembler makes up for types hold some: the 7 of `%_arr__struct_7_uint_2`, but not the 2.
fn name_parts(word: &str) -> impl Iterator<Item = (&str, bool)> {
    let name = word.strip_prefix('%').unwrap_or_default();
    let may_hold_numbers = name.starts_with('_') || !name.contains('_');
    let mut previous = "";
    name.split('_').map(move |part| {
        let is_value = ["int", "long", "short", "char"]
            .iter()
            .any(|integer| previous.ends_with(integer));
        previous = part;
        (
            part,
            may_hold_numbers
                && !is_value
                && !part.is_empty()
                && part.bytes().all(|byte| byte.is_ascii_digit()),
        )
    })
}

/// Whether `word` is a string that a check cannot or should not spell: it might read as a regex,
/// a variable or a directive, or not survive in a comment.
pub(super) fn is_awkward_string(word: &str) -> bool {
    let is_awkward = |c: char| c.is_control() || "{}[]:\\\u{fffd}".contains(c);
    word.starts_with('"') && (word.len() > MAX_SPELLED_STRING || word.contains(is_awkward))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_string_is_one_word_whatever_it_holds() {
        let parsed = parse("%1 = OpString \"a \\\" %2\n\\\\\"\nOpNop\n");
        assert_eq!(
            parsed[0].words,
            ["%1", "=", "OpString", "\"a \\\" %2\n\\\\\""]
        );
        assert_eq!(
            (parsed[0].result(), parsed[0].opcode(), parsed[1].opcode()),
            (Some("%1"), "OpString", "OpNop")
        );
    }

    #[test]
    fn only_the_numbers_of_ids_are_left_open() {
        assert_eq!(id_regex("%12"), "%[0-9]+");
        assert_eq!(
            id_regex("%_arr__struct_7_uint_2"),
            "%_arr__struct_[0-9]+_uint_2"
        );
        for word in [
            "12",
            "%int_1",
            "%x_0",
            "%v4float",
            "%_arr_float_uint_3",
            "\"%1\"",
        ] {
            assert!(!is_numbered(word), "{word}");
        }
    }
}
