//! The assembler.

mod ids;
mod instruction;
mod lexer;
mod operand;

use std::ops::Range;

use super::{IdNames, TargetEnv, TextError};
use crate::binary::{Header, OperandContext};
use crate::grammar::Expected;
use ids::IdTable;
use lexer::Lexer;

/// The generator word that `spirv-as` writes.
const GENERATOR: u32 = 7 << u16::BITS;

/// An estimate from below, which spares most assemblies a reallocation.
const FEW_BYTES_PER_WORD: usize = 6;

/// Assembles `source` for SPIR-V 1.6, numbering ids in order of appearance.
pub fn assemble(source: impl AsRef<[u8]>) -> Result<Assembly, Box<TextError>> {
    Assembler::new().assemble(source)
}

/// A module made from text, and how the text wrote it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Assembly {
    /// The module, header included.
    pub words: Vec<u32>,
    /// The spelling of each id.
    pub names: IdNames,
    /// Where each instruction came from, in order.
    pub origins: Vec<Origin>,
}

/// Where an instruction is, in the words and in the text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Origin {
    /// The index of its first word.
    pub offset: usize,
    /// The line on which it starts, from 1.
    pub line: usize,
    /// Its bytes.
    pub span: Range<usize>,
}

impl Assembly {
    /// The origin of the instruction that holds the word at `offset`.
    pub fn origin_of(&self, offset: usize) -> Option<&Origin> {
        let after = self
            .origins
            .partition_point(|origin| origin.offset <= offset);
        self.origins.get(after.checked_sub(1)?)
    }
}

/// The options of `spirv-as`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Assembler {
    target_env: TargetEnv,
    preserve_numeric_ids: bool,
    words_only: bool,
}

impl Assembler {
    /// An assembler for SPIR-V 1.6 that numbers ids in order of appearance.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes the header's version from `target_env`.
    pub fn target_env(self, target_env: TargetEnv) -> Self {
        Self { target_env, ..self }
    }

    /// Whether `%12` gets the number 12, and named ids fill the gaps.
    pub fn preserve_numeric_ids(self, preserve_numeric_ids: bool) -> Self {
        Self {
            preserve_numeric_ids,
            ..self
        }
    }

    /// Whether to leave [`Assembly::names`] and [`Assembly::origins`] empty, which is faster.
    #[doc(hidden)]
    pub fn words_only(self, words_only: bool) -> Self {
        Self { words_only, ..self }
    }

    /// Assembles `source`. Comments and strings may hold any bytes.
    pub fn assemble(self, source: impl AsRef<[u8]>) -> Result<Assembly, Box<TextError>> {
        self.assemble_bytes(source.as_ref())
    }

    fn assemble_bytes(self, source: &[u8]) -> Result<Assembly, Box<TextError>> {
        let mut parser = Parser {
            source,
            lexer: Lexer::new(source),
            ids: IdTable::new(source, self),
            context: OperandContext::new(source.len()),
            expected: Expected::default(),
            words: Vec::with_capacity(source.len() / FEW_BYTES_PER_WORD),
        };
        parser.words.resize(Header::WORDS, 0);
        let mut origins = Vec::new();
        while !parser.lexer.peek().text.is_empty() {
            let (offset, line) = (parser.words.len(), parser.lexer.next_line());
            let start = parser.lexer.peek().start;
            parser.instruction()?;
            if !self.words_only {
                let span = start..parser.lexer.taken_end();
                origins.push(Origin { offset, line, span });
            }
        }

        let Parser { mut words, ids, .. } = parser;
        let version = self.target_env.version();
        let header = Header {
            version,
            generator: GENERATOR,
            bound: ids.bound(),
            schema: 0,
        };
        words[..Header::WORDS].copy_from_slice(&header.to_words());
        Ok(Assembly {
            words,
            names: ids.into_names(),
            origins,
        })
    }
}

/// The state of one assembly.
struct Parser<'a> {
    source: &'a [u8],
    lexer: Lexer<'a>,
    ids: IdTable<'a>,
    context: OperandContext,
    expected: Expected,
    words: Vec<u32>,
}

type Parsed<T = ()> = Result<T, Box<TextError>>;
