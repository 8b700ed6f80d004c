//! Ids as messages show them.

use spvcheck_engine::binary::BinaryErrorKind;
use spvcheck_engine::ir::LoadError;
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

    pub(crate) fn load_error(&self, error: &LoadError) -> String {
        let id = match error {
            LoadError::Binary(error) => id_at_fault(&error.kind),
            LoadError::OutOfBound { number, .. } | LoadError::Redefined { number, .. } => {
                Some(*number)
            }
            _ => None,
        };
        self.about(id, error.to_string())
    }

    pub(crate) fn binary_error(&self, kind: &BinaryErrorKind) -> String {
        self.about(id_at_fault(kind), kind.to_string())
    }

    /// `message`, with the one id that it is about spelled.
    fn about(&self, id: Option<u32>, message: String) -> String {
        match id {
            Some(number) => message.replacen(&format!("%{number}"), &self.id(number), 1),
            None => message,
        }
    }

    /// Spells each `%12` in `text`. It is for messages that come as plain text, as the refusal of a
    /// user's pass does.
    pub(crate) fn in_plain_text(&self, text: &str) -> String {
        let mut pieces = text.split('%');
        let mut spelled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit());
            let digits = &piece[..piece.len() - rest.len()];
            let name = digits.parse().ok().and_then(|number| self.0.get(number));
            spelled.extend(["%", name.unwrap_or(digits), rest]);
        }
        spelled
    }
}

fn id_at_fault(kind: &BinaryErrorKind) -> Option<u32> {
    use BinaryErrorKind::{BadSelector, NotANumberType, NotAnExtSet};

    match *kind {
        BadSelector(number) | NotANumberType(number) | NotAnExtSet(number) => Some(number),
        _ => None,
    }
}
