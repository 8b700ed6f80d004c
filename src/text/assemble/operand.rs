//! Assembles one operand.

use super::lexer::Token;
use super::{Parsed, Parser};
use crate::binary::{NumberType, encode_string};
use crate::grammar::{EnumKind, Enumerant, Op, OperandKind, SPEC_CONSTANT_OPS};
use crate::text::TextErrorKind;
use crate::text::error::quote;
use crate::text::literal::{self, parse_number, parse_word};
use crate::text::suggest::nearest;

/// What a message calls an operand of this kind.
pub(super) fn describe(kind: OperandKind) -> &'static str {
    match kind {
        OperandKind::ResultType => "its result type",
        OperandKind::Integer | OperandKind::Float | OperandKind::Number => "a number",
        OperandKind::String => "a string",
        OperandKind::ExtInstNumber => "an extended instruction",
        OperandKind::Opcode => "an operation",
        OperandKind::Enum(kind) => kind.info().name,
        _ => "an id",
    }
}

impl<'a> Parser<'a> {
    /// Appends `token` as an operand of the instruction that starts at word `offset`.
    #[inline]
    pub(super) fn operand(
        &mut self,
        op: Op,
        kind: OperandKind,
        token: Token<'a>,
        offset: usize,
    ) -> Parsed {
        let word = match kind {
            OperandKind::Integer => self.word(token)?,
            OperandKind::Enum(kind) => self.enumerant(kind, token)?,
            OperandKind::ExtInstNumber => self.ext_inst_number(token)?,
            OperandKind::Opcode => self.spec_constant_op(token)?,
            OperandKind::String => return self.string(token),
            OperandKind::Float => return self.number(literal::FLOAT, token),
            OperandKind::Number => return self.typed_number(op, token, offset),
            _ => return self.id(token),
        };
        self.words.push(word);
        Ok(())
    }

    /// Appends the next token as whatever it looks like: an id, a string, a number or a `!` word.
    pub(super) fn loose_operand(&mut self) -> Parsed {
        let token = self.lexer.take();
        match token.text {
            [b'%', ..] => self.id(token),
            [b'"', ..] => self.string(token),
            [b'!', text @ ..] => {
                let word = self.word(Token {
                    text,
                    start: token.start + 1,
                })?;
                self.words.push(word);
                Ok(())
            }
            [b'0'..=b'9' | b'-' | b'+' | b'.', ..] => {
                self.number(literal::guess_type(token.text), token)
            }
            _ => Err(self.unexpected(token, "an id, a number or a string after a `!` word")),
        }
    }

    #[inline]
    pub(super) fn id(&mut self, token: Token<'a>) -> Parsed {
        let id = self
            .ids
            .number(token.text)
            .map_err(|kind| self.error(token, kind))?;
        self.words.push(id);
        Ok(())
    }

    pub(super) fn word(&self, token: Token<'a>) -> Parsed<u32> {
        parse_word(token.text).ok_or_else(|| self.unexpected(token, "an unsigned 32-bit integer"))
    }

    fn typed_number(&mut self, op: Op, token: Token<'a>, offset: usize) -> Parsed {
        let first_operand = self.words.get(offset + 1);
        match first_operand.and_then(|&first| self.context.literal_type(op, first)) {
            Some(number_type) => self.number(number_type, token),
            None if op == Op::Switch => Err(self.error(token, TextErrorKind::BadSelector)),
            None => Err(self.error(token, TextErrorKind::NotANumberType)),
        }
    }

    fn number(&mut self, number_type: NumberType, token: Token<'a>) -> Parsed {
        parse_number(token.text, number_type, &mut self.words).ok_or_else(|| {
            let expected = literal::describe(number_type);
            self.error(
                token,
                TextErrorKind::BadNumber {
                    expected,
                    found: quote(token.text),
                },
            )
        })
    }

    fn string(&mut self, token: Token<'a>) -> Parsed {
        let [b'"', body @ ..] = token.text else {
            return Err(self.unexpected(token, "a string"));
        };
        let opening = Token {
            text: b"\"",
            ..token
        };
        let mut bytes = Vec::with_capacity(body.len());
        let mut rest = body;
        loop {
            let plain = memchr::memchr3(b'"', b'\\', 0, rest).unwrap_or(rest.len());
            bytes.extend_from_slice(&rest[..plain]);
            rest = match &rest[plain..] {
                [b'"'] => break,
                [b'"', ..] => return Err(self.unexpected(token, "a space after the closing quote")),
                [0, ..] | [_, 0, ..] => {
                    return Err(self.error(opening, TextErrorKind::ZeroInString));
                }
                [_, escaped, after @ ..] => {
                    bytes.push(*escaped);
                    after
                }
                _ => return Err(self.error(opening, TextErrorKind::UnterminatedString)),
            };
        }
        encode_string(&bytes, &mut self.words);
        Ok(())
    }

    fn enumerant(&mut self, kind: EnumKind, token: Token<'a>) -> Parsed<u32> {
        let info = kind.info();
        let (mut word, mut start) = (0, token.start);
        for text in token.text.split(|&byte| info.is_mask && byte == b'|') {
            let Some(enumerant) = info.by_name(text) else {
                let suggestion = nearest(text, info.enumerants.iter().flat_map(Enumerant::names));
                return Err(self
                    .unknown(Token { text, start }, info.name)
                    .suggest(suggestion));
            };
            word |= enumerant.value;
            start += text.len() + 1;
        }
        self.expected
            .push_parameters(kind, word)
            .map_err(|_| self.unknown(token, info.name))?;
        Ok(word)
    }

    fn ext_inst_number(&mut self, token: Token<'a>) -> Parsed<u32> {
        let set = self
            .words
            .last()
            .and_then(|&import| self.context.import(import));
        let set = set.ok_or_else(|| self.error(token, TextErrorKind::NotAnExtSet))?;
        let all = set.instructions().iter();
        let named = all.clone().find(|info| info.name.as_bytes() == token.text);
        let numbered = || parse_word(token.text).filter(|_| set.is_non_semantic());
        match named.map(|info| info.number).or_else(numbered) {
            Some(number) if self.expected.reset_to_extended(set, number) => Ok(number),
            _ => {
                let suggestion = nearest(token.text, all.map(|info| info.name));
                Err(self
                    .unknown(token, "extended instruction")
                    .suggest(suggestion))
            }
        }
    }

    fn spec_constant_op(&mut self, token: Token<'a>) -> Parsed<u32> {
        let op = Op::from_bare_name(token.text);
        let Some((op, operands)) = op.and_then(|op| Some((op, op.spec_constant_operands()?)))
        else {
            let names = SPEC_CONSTANT_OPS.iter().filter_map(|op| op.bare_name());
            let error = self.unknown(token, "OpSpecConstantOp operation");
            return Err(error.suggest(nearest(token.text, names)));
        };
        self.expected.reset(operands);
        Ok(op.0.into())
    }
}
