//! The disassembler.

mod blocks;
mod comments;
mod listing;
mod printer;

use super::{IdNames, friendly};
use crate::binary::{BinaryError, Header};
use crate::grammar::generator_name;
use listing::Listing;

/// Disassembles `words` as `spirv-dis` does by default.
pub fn disassemble(words: &[u32]) -> Result<String, BinaryError> {
    Disassembler::new().to_string(words)
}

/// How a listing spells ids.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub enum IdStyle<'a> {
    /// By the names of [`IdNames::friendly`].
    #[default]
    Friendly,
    /// By number.
    Raw,
    /// By these names, and by the fresh ones of [`IdNames::completed`] where there is none.
    Named(&'a IdNames),
}

/// The options of `spirv-dis`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Disassembler<'a> {
    ids: IdStyle<'a>,
    no_header: bool,
    no_indent: bool,
    offsets: bool,
    comments: bool,
    nested_indent: bool,
    reorder_blocks: bool,
    color: bool,
    unknown_opcodes: bool,
}

impl<'a> Disassembler<'a> {
    /// A disassembler that prints a header, indents, and gives ids friendly names.
    pub fn new() -> Self {
        Self::default()
    }

    /// How to spell ids.
    pub fn ids(self, ids: IdStyle<'a>) -> Self {
        Self { ids, ..self }
    }

    /// Whether to start with the header, as comments.
    pub fn header(self, header: bool) -> Self {
        Self {
            no_header: !header,
            ..self
        }
    }

    /// Whether to line opcodes up in a column.
    pub fn indent(self, indent: bool) -> Self {
        Self {
            no_indent: !indent,
            ..self
        }
    }

    /// Whether to end each line with the instruction's byte offset.
    pub fn offsets(self, offsets: bool) -> Self {
        Self { offsets, ..self }
    }

    /// Whether to head sections, and to repeat decorations beside their targets.
    pub fn comments(self, comments: bool) -> Self {
        Self { comments, ..self }
    }

    /// Whether to indent blocks by how deep they are in structured control flow.
    pub fn nested_indent(self, nested_indent: bool) -> Self {
        Self {
            nested_indent,
            ..self
        }
    }

    /// Whether to print blocks in structured order rather than the module's.
    pub fn reorder_blocks(self, reorder_blocks: bool) -> Self {
        Self {
            reorder_blocks,
            ..self
        }
    }

    /// Whether to colour the text with ANSI escapes.
    pub fn color(self, color: bool) -> Self {
        Self { color, ..self }
    }

    /// Whether to print an instruction that the grammar lacks as `OpUnknown` rather than fail.
    pub fn unknown_opcodes(self, unknown_opcodes: bool) -> Self {
        Self {
            unknown_opcodes,
            ..self
        }
    }

    /// The listing, with U+FFFD for any bytes of a string that are not UTF-8.
    pub fn to_string(self, words: &[u32]) -> Result<String, BinaryError> {
        let text = String::from_utf8(self.to_bytes(words)?);
        Ok(text.unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
    }

    /// The listing, with each string's bytes as they are.
    pub fn to_bytes(self, words: &[u32]) -> Result<Vec<u8>, BinaryError> {
        const TYPICAL_BYTES_PER_WORD: usize = 12;
        let names = match self.ids {
            IdStyle::Friendly => friendly::names(words, self.unknown_opcodes)?,
            IdStyle::Raw => IdNames::default(),
            IdStyle::Named(names) => names.completed_with(words, self.unknown_opcodes)?,
        };
        let mut out = Vec::with_capacity(words.len() * TYPICAL_BYTES_PER_WORD);
        if !self.no_header {
            out.extend_from_slice(header_comment(Header::from_words(words)?).as_bytes());
        }
        Listing::new(self, &names, words.len(), out).write(words)
    }
}

fn header_comment(header: Header) -> String {
    let (major, minor) = header.major_minor();
    let (tool, tool_version) = (
        (header.generator >> u16::BITS) as u16,
        header.generator as u16,
    );
    let tool = generator_name(tool).map_or_else(|| format!("Unknown({tool})"), str::to_owned);
    let Header { bound, schema, .. } = header;
    format!(
        "; SPIR-V\n; Version: {major}.{minor}\n; Generator: {tool}; {tool_version}\n\
         ; Bound: {bound}\n; Schema: {schema}\n"
    )
}
