//! Assembles one instruction: its result, its opcode, and the run of its operands.

use super::lexer::Token;
use super::operand::describe;
use super::{Parsed, Parser};
use crate::binary::{decode_string, first_word};
use crate::grammar::{Class, Op, OpInfo, OperandKind, Quantifier};
use crate::text::error::quote;
use crate::text::suggest::nearest_opcode;
use crate::text::{TextError, TextErrorKind};

impl<'a> Parser<'a> {
    pub(super) fn instruction(&mut self) -> Parsed {
        let first = self.lexer.peek();
        let (result, opcode) = match first.text {
            [b'!', ..] => return self.loose_operands(),
            b"OpUnknown" => return self.unknown_instruction(),
            [b'%', ..] => {
                self.lexer.take();
                self.punctuation(b"=", "`=` after a result id")?;
                (Some(first), self.lexer.take())
            }
            _ => (None, self.lexer.take()),
        };
        let info = OpInfo::from_name(opcode.text).ok_or_else(|| self.unknown_opcode(opcode))?;
        match (result, info.has_result) {
            (None, true) => return Err(self.error(opcode, TextErrorKind::MissingResult(info.op))),
            (Some(_), false) => {
                return Err(self.error(first, TextErrorKind::UnexpectedResult(info.op)));
            }
            _ => {}
        }

        let offset = self.words.len();
        self.words.push(0);
        self.operands(info, opcode, result, offset)?;
        let len = self.words.len() - offset;
        let count =
            u16::try_from(len).map_err(|_| self.error(opcode, TextErrorKind::TooLong(len)))?;
        self.words[offset] = first_word(info.op, count);
        result.map_or(Ok(()), |result| self.record(info, result, offset))
    }

    fn operands(
        &mut self,
        info: &OpInfo,
        opcode: Token<'a>,
        result: Option<Token<'a>>,
        offset: usize,
    ) -> Parsed {
        self.expected.reset(info.operands);
        let mut result = result;
        while let Some(spec) = self.expected.peek() {
            if spec.kind == OperandKind::Result {
                self.expected.take();
                result.take().map_or(Ok(()), |result| self.id(result))?;
            } else if self.lexer.at_instruction_end() {
                if spec.quantifier != Quantifier::One {
                    return Ok(());
                }
                let missing = TextErrorKind::MissingOperand(info.op, describe(spec.kind));
                let span = opcode.start..self.lexer.taken_end();
                return Err(TextError::new(self.source, span, missing));
            } else if self.lexer.peek().text.starts_with(b"!") {
                // An immediate word switches the grammar off for the rest of the instruction.
                self.loose_operand()?;
                result.map_or(Ok(()), |result| self.id(result))?;
                return self.loose_operands();
            } else if let Some(kind) = self.expected.take() {
                let token = self.lexer.take();
                self.operand(info.op, kind, token, offset)?;
            }
        }
        self.check_no_extra_operand(info.op, opcode)
    }

    /// Blames a stray token on the instruction whose line it shares, rather than on the next one.
    fn check_no_extra_operand(&self, op: Op, opcode: Token<'a>) -> Parsed {
        let next = self.lexer.peek();
        if self.lexer.at_instruction_end()
            || next.text.starts_with(b"!")
            || self.source[opcode.start..next.start].contains(&b'\n')
        {
            return Ok(());
        }
        Err(self.error(next, TextErrorKind::ExtraOperand(op, quote(next.text))))
    }

    fn loose_operands(&mut self) -> Parsed {
        while !self.lexer.at_instruction_end() {
            self.loose_operand()?;
        }
        Ok(())
    }

    /// `OpUnknown(opcode, word count)`, and then one operand for each word after the first.
    fn unknown_instruction(&mut self) -> Parsed {
        self.lexer.take();
        self.punctuation(b"(", "`(` after OpUnknown")?;
        let op = Op(self.half_word()?);
        self.punctuation(b",", "`,` after an opcode")?;
        let count = self.half_word()?;
        self.punctuation(b")", "`)` after a word count")?;
        self.words.push(first_word(op, count));
        for _ in 1..count {
            if self.lexer.at_instruction_end() {
                let expected = "as many operands as OpUnknown's word count says";
                return Err(self.unexpected(self.lexer.peek(), expected));
            }
            self.loose_operand()?;
        }
        Ok(())
    }

    fn half_word(&mut self) -> Parsed<u16> {
        let token = self.lexer.take();
        u16::try_from(self.word(token)?).map_err(|_| self.unexpected(token, "a number below 65536"))
    }

    /// Notes what later instructions need to know about the one at `offset`.
    fn record(&mut self, info: &OpInfo, result: Token<'a>, offset: usize) -> Parsed {
        match self.words[offset + 1..] {
            [result_type, id, ..] if info.has_type => self.context.record_value(id, result_type),
            ref operands @ [id, ..]
                if info.class == Class::TypeDeclaration || info.op == Op::ExtInstImport =>
            {
                if !self.ids.declare(id) {
                    return Err(self.error(result, TextErrorKind::Redefined(quote(result.text))));
                }
                if self.context.record_declaration(info.op, operands).is_err() {
                    let found = quote(&decode_string(&operands[1..]));
                    let unknown = TextErrorKind::Unknown {
                        kind: "extended instruction set",
                        found,
                    };
                    return Err(TextError::new(
                        self.source,
                        result.start..self.lexer.taken_end(),
                        unknown,
                    ));
                }
            }
            _ => {}
        }
        Ok(())
    }

    #[inline]
    fn punctuation(&mut self, mark: &[u8], expected: &'static str) -> Parsed {
        let token = self.lexer.take();
        if token.text == mark {
            Ok(())
        } else {
            Err(self.unexpected(token, expected))
        }
    }

    #[cold]
    fn unknown_opcode(&self, token: Token<'a>) -> Box<TextError> {
        let word = String::from_utf8_lossy(token.text);
        if word.starts_with("Op") {
            return self.unknown(token, "opcode").suggest(nearest_opcode(&word));
        }
        let suggestion = nearest_opcode(&format!("Op{word}")).filter(|_| !word.is_empty());
        self.unexpected(token, "an opcode")
            .suggest(nearest_opcode(&word).or(suggestion))
    }

    #[cold]
    pub(super) fn error(&self, token: Token<'a>, kind: TextErrorKind) -> Box<TextError> {
        TextError::new(self.source, token.span(), kind)
    }

    #[cold]
    pub(super) fn unexpected(&self, token: Token<'a>, expected: &'static str) -> Box<TextError> {
        self.error(
            token,
            TextErrorKind::Expected {
                expected,
                found: quote(token.text),
            },
        )
    }

    #[cold]
    pub(super) fn unknown(&self, token: Token<'a>, kind: &'static str) -> Box<TextError> {
        self.error(
            token,
            TextErrorKind::Unknown {
                kind,
                found: quote(token.text),
            },
        )
    }
}
