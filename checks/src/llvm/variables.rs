//! Variables: their names while parsing, and their values while matching.

use std::collections::{HashMap, HashSet};

use num_bigint::BigInt;

use super::format::Format;
use crate::posix::is_word;

/// Splits `text` after the variable name that it begins with, which may start with `$` or `@`.
pub(super) fn split_name(text: &[u8]) -> Option<(&str, &[u8])> {
    let sigil = usize::from(matches!(text.first()?, b'$' | b'@'));
    text.get(sigil)
        .filter(|&&first| is_word(first) && !first.is_ascii_digit())?;
    let length = text[sigil..]
        .iter()
        .take_while(|&&byte| is_word(byte))
        .count();
    let (name, rest) = text.split_at(sigil + length);
    Some((str::from_utf8(name).ok()?, rest))
}

#[derive(Clone, Copy)]
pub(super) struct Declaration {
    pub(super) format: Format,
    /// The line that first mentions the variable, if that mention defines it.
    pub(super) line: Option<usize>,
}

/// The variables met so far. A name is either a string or a number.
#[derive(Default)]
pub(super) struct Names {
    strings: HashSet<String>,
    numbers: HashMap<String, Declaration>,
}

impl Names {
    pub(super) fn define_string(&mut self, name: &str) -> Result<(), String> {
        if self.numbers.contains_key(name) {
            return Err(format!("`{name}` is already a numeric variable"));
        }
        self.strings.insert(name.to_owned());
        Ok(())
    }

    pub(super) fn define_number(
        &mut self,
        name: &str,
        format: Format,
        line: Option<usize>,
    ) -> Result<(), String> {
        if self.strings.contains(name) {
            return Err(format!("`{name}` is already a string variable"));
        }
        if self
            .numbers
            .entry(name.to_owned())
            .or_insert(Declaration { format, line })
            .format
            != format
        {
            return Err(format!("`{name}` had another format before"));
        }
        Ok(())
    }

    /// Using a name makes it an unsigned number if it is not a number yet.
    pub(super) fn use_number(&mut self, name: &str) -> Declaration {
        *self.numbers.entry(name.to_owned()).or_insert(Declaration {
            format: Format::default(),
            line: None,
        })
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Values {
    /// Local variables, then those whose names begin with `$`.
    strings: [HashMap<String, Vec<u8>>; 2],
    pub(super) numbers: HashMap<String, BigInt>,
    numbers_were_cleared: bool,
}

fn is_global(name: &str) -> bool {
    name.starts_with('$')
}

impl Values {
    pub(super) fn string(&self, name: &str) -> Option<&[u8]> {
        self.strings[usize::from(is_global(name))]
            .get(name)
            .map(Vec::as_slice)
    }

    pub(super) fn set_string(&mut self, name: &str, value: &[u8]) {
        self.strings[usize::from(is_global(name))].insert(name.to_owned(), value.to_vec());
    }

    /// Forgets the variables whose names do not begin with `$`. FileCheck 19 forgets numeric ones
    /// only the first time, and a test that passes there must pass here.
    pub(super) fn clear_locals(&mut self) {
        self.strings[0] = HashMap::new();
        if !std::mem::replace(&mut self.numbers_were_cleared, true) {
            self.numbers.retain(|name, _| is_global(name));
        }
    }
}
