//! Splits a module into instructions.

use super::operands::{Operand, OperandParser};
use super::{BinaryError, BinaryErrorKind, Header, NumberType};
use crate::grammar::{ExtSet, Op};

/// An instruction, lent by a [`Reader`].
#[derive(Clone, Copy, Debug)]
pub struct Instruction<'a> {
    /// Its opcode.
    pub op: Op,
    /// The index of its first word in the module.
    pub(crate) offset: usize,
    /// Its words, starting with the one that holds the opcode.
    pub(crate) words: &'a [u32],
    /// Its operands, the result type and the result included.
    pub(crate) operands: &'a [Operand],
    /// The id of its result's type.
    pub(crate) result_type: Option<u32>,
    /// The id that it defines.
    pub result: Option<u32>,
    /// The set of an extended instruction.
    pub(crate) ext_set: Option<ExtSet>,
    /// The type of its [`Number`](crate::grammar::OperandKind::Number) operands.
    pub(crate) number_type: Option<NumberType>,
}

impl<'a> Instruction<'a> {
    /// Its ids in order, the result type and the result included.
    #[inline]
    pub(crate) fn ids(&self) -> impl Iterator<Item = u32> + use<'a> {
        let words = self.words;
        let ids = self.operands.iter().filter(|operand| operand.is_id());
        ids.filter_map(move |operand| words.get(usize::from(operand.start)).copied())
    }

    /// The words of one of its operands.
    #[inline]
    pub(crate) fn operand_words(&self, operand: Operand) -> &'a [u32] {
        let start = usize::from(operand.start);
        self.words
            .get(start..start + usize::from(operand.len))
            .unwrap_or_default()
    }
}

/// Reads a module's instructions in order. It checks their shape and nothing about their meaning.
pub struct Reader<'a> {
    words: &'a [u32],
    header: Header,
    offset: usize,
    parser: OperandParser,
    skip_unknown: bool,
}

impl<'a> Reader<'a> {
    /// Starts on `words`, which must begin with a header.
    pub fn new(words: &'a [u32]) -> Result<Self, BinaryError> {
        let parser = OperandParser::new(words.len());
        Ok(Self {
            words,
            header: Header::from_words(words)?,
            offset: Header::WORDS,
            parser,
            skip_unknown: false,
        })
    }

    /// Whether to pass over the instructions that the grammar lacks, rather than fail.
    pub(crate) fn skip_unknown(self, skip_unknown: bool) -> Self {
        Self {
            skip_unknown,
            ..self
        }
    }

    /// The module's header.
    pub(crate) fn header(&self) -> Header {
        self.header
    }

    /// The next instruction, or `None` at the end. After an error in an instruction's opcode or
    /// operands, the next call goes on to the following instruction; after an error in its word
    /// count, to the end.
    #[inline]
    pub fn read(&mut self) -> Result<Option<Instruction<'_>>, BinaryError> {
        let (info, offset, words) = loop {
            let offset = self.offset;
            let Some(words) = self.next_words()? else {
                return Ok(None);
            };
            match self.parser.parse(words).map_err(|kind| kind.at(offset)) {
                Ok(info) => break (info, offset, words),
                Err(error) if self.skip_unknown && error.is_unknown_instruction() => {}
                Err(error) => return Err(error),
            }
        };
        let result_type = words.get(1).copied().filter(|_| info.has_type);
        let result = words
            .get(1 + usize::from(info.has_type))
            .copied()
            .filter(|_| info.has_result);
        let context = &mut self.parser.context;
        match (result, result_type) {
            (Some(result), Some(result_type)) => context.record_value(result, result_type),
            _ => context
                .record_declaration(info.op, &words[1..])
                .map_err(|kind| kind.at(offset))?,
        }
        Ok(Some(Instruction {
            op: info.op,
            offset,
            words,
            operands: self.parser.operands(),
            result_type,
            result,
            ext_set: self.parser.ext_set,
            number_type: self.parser.number_type,
        }))
    }

    /// Takes the words of the next instruction, of which there is at least one.
    #[inline]
    fn next_words(&mut self) -> Result<Option<&'a [u32]>, BinaryError> {
        let offset = self.offset;
        let rest @ &[first, ..] = self.words.get(offset..).unwrap_or_default() else {
            return Ok(None);
        };
        let (op, stated) = (Op(first as u16), (first >> u16::BITS) as usize);
        let Some(words @ [_, ..]) = rest.get(..stated) else {
            self.offset = self.words.len();
            return Err(match stated {
                0 => BinaryErrorKind::ZeroWordCount(op).at(offset),
                _ => BinaryErrorKind::Truncated {
                    op,
                    stated,
                    left: rest.len(),
                }
                .at(offset),
            });
        };
        self.offset += stated;
        Ok(Some(words))
    }
}
