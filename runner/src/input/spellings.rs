//! Ids as messages show them.

use spvcheck_engine::text::IdNames;

/// How the user spells the ids of one module. The default spells each by its number.
#[derive(Debug, Default)]
pub(crate) struct Spellings(IdNames);

impl From<IdNames> for Spellings {
    fn from(names: IdNames) -> Self {
        Self(names)
    }
}

impl Spellings {
    /// The id `number`, with its `%`.
    pub(crate) fn id(&self, number: u32) -> String {
        match self.0.get(number) {
            Some(name) => format!("%{name}"),
            None => format!("%{number}"),
        }
    }
}
