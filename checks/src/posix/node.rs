//! The syntax tree that a pattern is parsed into.

/// Letters, digits and `_`: what words, variable names and SPIR-V ids are made of.
pub(crate) fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct ByteSet([u64; 4]);

impl ByteSet {
    pub(crate) fn of(bytes: impl IntoIterator<Item = u8>) -> Self {
        let mut set = Self::default();
        set.extend(bytes);
        set
    }

    pub(crate) fn extend(&mut self, bytes: impl IntoIterator<Item = u8>) {
        for byte in bytes {
            self.0[usize::from(byte / 64)] |= 1 << (byte % 64);
        }
    }

    #[inline]
    pub(crate) fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte / 64)] >> (byte % 64) & 1 != 0
    }

    pub(crate) fn complement(self) -> Self {
        Self(self.0.map(|bits| !bits))
    }

    /// The set with each ASCII letter in both cases.
    pub(crate) fn folded(mut self) -> Self {
        for lower in b'a'..=b'z' {
            let both = [lower, lower.to_ascii_uppercase()];
            if both.iter().any(|&letter| self.contains(letter)) {
                self.extend(both);
            }
        }
        self
    }

    pub(crate) fn only_words(&self) -> bool {
        (0..=u8::MAX).all(|byte| is_word(byte) || !self.contains(byte))
    }
}

/// A condition on a position, which consumes nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Look {
    LineStart,
    LineEnd,
    WordStart,
    WordEnd,
    /// The match so far does not stop partway through an id such as `%12`.
    OutsideId,
}

#[derive(Clone, Debug)]
pub(crate) enum Node {
    Text {
        bytes: Vec<u8>,
        fold: bool,
    },
    /// The text given for the pattern's `index`th variable when the search begins.
    Value {
        index: usize,
        fold: bool,
    },
    Set(ByteSet),
    Look(Look),
    /// The text that this group captured.
    BackReference(usize),
    /// A capture, and its number.
    Group(usize, Box<Node>),
    Concat(Vec<Node>),
    Alternatives(Vec<Node>),
    Repeat {
        node: Box<Node>,
        min: u32,
        max: Option<u32>,
    },
}

impl Node {
    pub(crate) fn text(bytes: &[u8], fold: bool) -> Self {
        let fold = fold && bytes.iter().any(u8::is_ascii_alphabetic);
        Self::Text {
            bytes: bytes.to_vec(),
            fold,
        }
    }

    pub(crate) fn repeated(self, min: u32, max: Option<u32>) -> Self {
        Self::Repeat {
            node: Box::new(self),
            min,
            max,
        }
    }

    /// The nodes in a row, or the one node itself.
    pub(crate) fn concat(nodes: Vec<Self>) -> Self {
        <[Self; 1]>::try_from(nodes).map_or_else(Self::Concat, |[only]| only)
    }

    /// Any of the nodes, or the one node itself.
    pub(crate) fn any_of(nodes: Vec<Self>) -> Self {
        <[Self; 1]>::try_from(nodes).map_or_else(Self::Alternatives, |[only]| only)
    }

    /// Whether it looks meant to go on with the word before it. A variable is taken to.
    pub(crate) fn continues_word(&self) -> bool {
        match self {
            Self::Text { bytes, .. } => bytes.first().is_some_and(|&byte| is_word(byte)),
            Self::Value { .. } | Self::BackReference(_) => true,
            Self::Set(set) => set.only_words(),
            Self::Look(_) => false,
            Self::Group(_, node) => node.continues_word(),
            Self::Concat(nodes) => nodes.first().is_some_and(Self::continues_word),
            Self::Alternatives(nodes) => nodes.iter().any(Self::continues_word),
            Self::Repeat { node, .. } => node.continues_word(),
        }
    }
}
