//! Gives numbers to the ids of a text.

use rustc_hash::FxHashMap;

use super::Assembler;
use super::lexer::Lexer;
use crate::binary::IdMap;
use crate::text::error::quote;
use crate::text::literal::{canonical_decimal, parse_word};
use crate::text::{IdNames, TextErrorKind};

pub(super) struct IdTable<'a> {
    /// The numbers of ids spelled as plain decimals, which most are; zero where there is none.
    by_decimal: IdMap<u32>,
    /// Names that fit in the key itself, which spares a large text a cache miss for each mention.
    by_short_name: FxHashMap<u64, u32>,
    by_name: FxHashMap<&'a [u8], u32>,
    /// The numbers that the text asks for, if they are to be preserved.
    reserved: Option<IdMap<bool>>,
    /// Which ids are types or imports.
    declared: IdMap<bool>,
    names: Option<IdNames>,
    next: u32,
    bound: u32,
}

impl<'a> IdTable<'a> {
    pub(super) fn new(source: &[u8], options: Assembler) -> Self {
        // No id takes fewer bytes than `%1` and a space.
        let most_ids = source.len() / 3;
        Self {
            by_decimal: IdMap::new(most_ids),
            by_short_name: FxHashMap::default(),
            by_name: FxHashMap::default(),
            reserved: options
                .preserve_numeric_ids
                .then(|| numeric_ids(source, most_ids)),
            declared: IdMap::new(most_ids),
            names: (!options.words_only).then(|| IdNames::for_ids_below(most_ids)),
            next: 1,
            bound: 1,
        }
    }

    /// The number of the id `token`, which is given one if it is new.
    #[inline]
    pub(super) fn number(&mut self, token: &'a [u8]) -> Result<u32, TextErrorKind> {
        let [b'%', name @ ..] = token else {
            return Err(TextErrorKind::Expected {
                expected: "an id",
                found: quote(token),
            });
        };
        let decimal = canonical_decimal(name);
        let short = decimal.is_none().then(|| packed(name)).flatten();
        let known = match (decimal, short) {
            (Some(decimal), _) => self.by_decimal.get(decimal),
            (_, Some(short)) => self.by_short_name.get(&short).copied().unwrap_or(0),
            _ => self.by_name.get(name).copied().unwrap_or(0),
        };
        if known != 0 {
            return Ok(known);
        }
        let is_allowed = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        if decimal.is_none() && (name.is_empty() || !name.iter().all(is_allowed)) {
            return Err(TextErrorKind::BadId(quote(token)));
        }
        let id = self.assign(name)?;
        match (decimal, short) {
            (Some(decimal), _) => self.by_decimal.set(decimal, id),
            (_, Some(short)) => _ = self.by_short_name.insert(short, id),
            _ => _ = self.by_name.insert(name, id),
        }
        Ok(id)
    }

    fn assign(&mut self, name: &[u8]) -> Result<u32, TextErrorKind> {
        let asked = self.reserved.as_ref().and_then(|_| parse_word(name));
        let id = match asked {
            Some(id) => id,
            None => self.next_free().ok_or(TextErrorKind::IdTooLarge)?,
        };
        self.bound = self
            .bound
            .max(id.checked_add(1).ok_or(TextErrorKind::IdTooLarge)?);
        if let Some(names) = &mut self.names
            && let Ok(name) = std::str::from_utf8(name)
        {
            names.insert(id, name);
        }
        Ok(id)
    }

    fn next_free(&mut self) -> Option<u32> {
        let is_free = |&id: &u32| {
            self.reserved
                .as_ref()
                .is_none_or(|reserved| !reserved.get(id))
        };
        let id = (self.next..u32::MAX).find(is_free)?;
        self.next = id + 1;
        Some(id)
    }

    /// Notes that `id` is a type or an import, and returns whether it was not one already.
    pub(super) fn declare(&mut self, id: u32) -> bool {
        let is_new = !self.declared.get(id);
        self.declared.set(id, true);
        is_new
    }

    pub(super) fn bound(&self) -> u32 {
        self.bound
    }

    pub(super) fn into_names(self) -> IdNames {
        self.names.unwrap_or_default()
    }
}

fn numeric_ids(source: &[u8], most_ids: usize) -> IdMap<bool> {
    let mut numbers = IdMap::new(most_ids);
    let mut lexer = Lexer::new(source);
    while let [first, rest @ ..] = lexer.take().text {
        if let (b'%', Some(number)) = (first, parse_word(rest)) {
            numbers.set(number, true);
        }
    }
    numbers
}

/// The length and the bytes of a name of up to seven bytes, as one number.
fn packed(name: &[u8]) -> Option<u64> {
    let bytes = name.iter().map(|&byte| u64::from(byte));
    (name.len() < size_of::<u64>())
        .then(|| bytes.fold(name.len() as u64, |key, byte| key << 8 | byte))
}
