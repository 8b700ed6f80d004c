//! Turns a dump back into a module.

use memchr::memmem;

use super::annotations::Annotations;
use super::cursor::{LineCursor, Margin};
use super::spellings::{op_named, renamed};
use super::{
    BOUND_PREFIX, GENERATOR_PREFIX, IMAGE_FLAGS, IMAGE_USAGES, VERSION_PREFIX, columns, is_numeric,
};
use crate::binary::{Header, encode_string, first_word};
use crate::grammar::{EnumKind, Enumerant, Expected, Op, OpInfo, OperandKind};
use crate::text::error::quote;
use crate::text::suggest::nearest;
use crate::text::{Assembly, IdNames, Origin, TextError, TextErrorKind};

/// The version that drafts of SPIR-V had, as a dump prints it.
const PRE_RELEASE: &[u8] = b"99";

type Parsed<T = ()> = Result<T, Box<TextError>>;

/// Where the module's header starts, if `source` is a dump. glslang prints other things first.
pub fn find(source: impl AsRef<[u8]>) -> Option<usize> {
    let source = source.as_ref();
    let mut start = LineCursor::new(source, 0);
    start.skip_lines();
    // Assembly may quote a dump in a string.
    let first = start.peek_word();
    if matches!(first, [b';' | b'%', ..]) || Op::from_name(first).is_some() {
        return None;
    }
    next_header(source, 0)
}

fn next_header(source: &[u8], from: usize) -> Option<usize> {
    let mut starts = memmem::find_iter(&source[from..], VERSION_PREFIX).map(|found| from + found);
    starts.find(|&start| {
        let mut before = source[..start].iter().rev();
        before
            .find(|byte| byte.is_ascii() && !b" \t".contains(byte))
            .is_none_or(|&byte| byte == b'\n')
    })
}

/// The module that the dump `source` shows, with friendly names for its ids.
///
/// A dump that shows that it lacks something is refused, and so is a file with several modules.
pub fn read(source: impl AsRef<[u8]>) -> Parsed<Assembly> {
    let source = source.as_ref();
    let parser = Parser {
        source,
        cursor: LineCursor::new(source, next_header(source, 0).unwrap_or(0)),
        annotations: Annotations::default(),
        expected: Expected::default(),
        words: Vec::new(),
    };
    parser.module()
}

struct Parser<'a> {
    source: &'a [u8],
    cursor: LineCursor<'a>,
    annotations: Annotations,
    expected: Expected,
    words: Vec<u32>,
}

impl Parser<'_> {
    fn module(mut self) -> Parsed<Assembly> {
        self.header()?;
        let mut origins = Vec::new();
        let (mut line, mut counted) = (1, 0);
        while self.cursor.peek().is_some() {
            let (start, offset) = (self.cursor.at, self.words.len());
            line += memchr::memchr_iter(b'\n', &self.source[counted..start]).count();
            counted = start;
            self.instruction()?;
            let end = start + self.source[start..self.cursor.at].trim_ascii_end().len();
            origins.push(Origin {
                offset,
                line,
                span: start..end,
            });
            self.cursor.skip_lines();
        }
        let mut assembly = Assembly {
            words: self.words,
            names: IdNames::default(),
            origins,
        };
        assembly.names = IdNames::friendly(&assembly.words).map_err(|error| {
            let span = assembly
                .origin_of(error.offset)
                .map_or(0..0, |origin| origin.span.clone());
            TextError::new(self.source, span, TextErrorKind::Malformed(error.kind))
        })?;
        Ok(assembly)
    }

    fn header(&mut self) -> Parsed {
        let mut version = self.cursor;
        if version.eat(VERSION_PREFIX) && version.peek_word() == PRE_RELEASE {
            return Err(TextError::new(
                self.source,
                version.word_span(),
                TextErrorKind::PreRelease,
            ));
        }
        let header = Header {
            version: self.header_line(VERSION_PREFIX, 16)?,
            generator: self.header_line(GENERATOR_PREFIX, 16)?,
            bound: self.header_line(BOUND_PREFIX, 10)?,
            schema: 0,
        };
        self.words.extend(header.to_words());
        Ok(())
    }

    fn header_line(&mut self, prefix: &'static str, radix: u32) -> Parsed<u32> {
        if !self.cursor.eat(prefix) {
            return Err(self.unexpected(prefix));
        }
        let digits = self.cursor.peek_word();
        let value = std::str::from_utf8(digits)
            .ok()
            .and_then(|digits| u32::from_str_radix(digits, radix).ok());
        let value = value.ok_or_else(|| self.unexpected("a number"))?;
        self.cursor.advance(digits.len());
        self.cursor.skip_lines();
        Ok(value)
    }

    fn instruction(&mut self) -> Parsed {
        let (start, offset) = (self.cursor.at, self.words.len());
        let margin = self.cursor.margin(&self.annotations);
        let info = self.opcode(&margin)?;
        self.words.push(0);
        self.expected.reset(info.operands);
        for id in margin.result_type.into_iter().chain(margin.result) {
            self.expected.take();
            self.words.push(id);
        }
        if info.op == Op::TypeImage {
            self.image_type()?;
        }
        while !self.cursor.at_line_end() {
            self.operand(info.op)?;
        }
        match info.op {
            Op::Switch => self.pairs("case", ":")?,
            Op::GroupMemberDecorate => self.pairs("Type", ", member")?,
            _ => {}
        }

        let len = self.words.len() - offset;
        let too_long = |_| TextError::new(self.source, start..start, TextErrorKind::TooLong(len));
        self.words[offset] = first_word(info.op, u16::try_from(len).map_err(too_long)?);
        self.annotations.record(info.op, &self.words[offset + 1..]);
        Ok(())
    }

    fn opcode(&mut self, margin: &Margin) -> Parsed<&'static OpInfo> {
        let name = self.cursor.peek_word();
        let Some(info) = op_named(name).and_then(Op::info) else {
            return Err(self.unknown_opcode());
        };
        let (has_type, has_result) = columns(info.op);
        if (margin.result_type.is_some(), margin.result.is_some()) != (has_type, has_result) {
            return Err(self.error(match (has_type, has_result) {
                (true, _) => TextErrorKind::BadMargin(info.op, "a result and a type"),
                (_, true) => TextErrorKind::BadMargin(info.op, "a result and no type"),
                _ => TextErrorKind::BadMargin(info.op, "no id"),
            }));
        }
        self.cursor.advance(name.len());
        Ok(info)
    }

    fn unknown_opcode(&self) -> Box<TextError> {
        if let Some(second) = next_header(self.source, self.cursor.at) {
            let span = second..second + VERSION_PREFIX.len();
            return TextError::new(self.source, span, TextErrorKind::SecondModule);
        }
        let names = OpInfo::all().iter().filter_map(|info| info.op.bare_name());
        self.unknown("opcode", names)
    }

    /// Every word but a string's is printed as a number or as a name, so only names need the grammar.
    fn operand(&mut self, op: Op) -> Parsed {
        let kind = self.expected.take();
        if self.cursor.peek() == Some(b'"') {
            return self.string(op);
        }
        let before = self.cursor;
        let word = match (self.cursor.number(&self.annotations), kind) {
            // The number is a parameter of a mask whose bits all vanished.
            (Some(_), Some(OperandKind::Enum(kind))) if is_named_mask(kind) => {
                self.cursor = before;
                return Err(self.error(TextErrorKind::Lost("a mask")));
            }
            (Some(number), _) => number,
            (None, Some(OperandKind::Enum(kind))) => self.enumerants(kind)?,
            (None, _) => return Err(self.unexpected("a number")),
        };
        if let Some(OperandKind::Enum(kind)) = kind {
            // A number that the grammar lacks is reported when the words are read.
            _ = self.expected.push_parameters(kind, word);
        }
        self.words.push(word);
        Ok(())
    }

    fn string(&mut self, op: Op) -> Parsed {
        let text = match op {
            Op::EntryPoint => self.cursor.string_within_line(),
            _ => self.cursor.final_string(&self.annotations),
        };
        match text {
            Some(text) if !text.contains(&0) => encode_string(text, &mut self.words),
            Some(_) => return Err(self.error(TextErrorKind::ZeroInString)),
            None => return Err(self.error(TextErrorKind::UnterminatedString)),
        }
        Ok(())
    }

    /// One enumerant, or the bits of one mask.
    fn enumerants(&mut self, kind: EnumKind) -> Parsed<u32> {
        let info = kind.info();
        let names = info.enumerants.iter().flat_map(Enumerant::names);
        let mut word =
            enumerant(&mut self.cursor, kind).ok_or_else(|| self.unknown(info.name, names))?;
        let mut ahead = self.cursor;
        while info.is_mask
            && word != 0
            && let Some(bit @ 1..) = enumerant(&mut ahead, kind)
        {
            word |= bit;
            self.cursor = ahead;
        }
        Ok(word)
    }

    /// The operands of an `OpTypeImage` up to its format.
    fn image_type(&mut self) -> Parsed {
        self.operand(Op::TypeImage)?;
        self.operand(Op::TypeImage)?;
        for flag in IMAGE_FLAGS {
            self.expected.take();
            self.words.push(self.cursor.eat_phrase(flag).into());
        }
        self.expected.take();
        let usage = (0..)
            .zip(IMAGE_USAGES)
            .find(|(_, usage)| self.cursor.eat_phrase(usage));
        let (sampled, _) =
            usage.ok_or_else(|| self.unexpected("`runtime`, `sampled` or `nonsampled`"))?;
        self.words.push(sampled);
        if self.cursor.eat("format:") {
            Ok(())
        } else {
            Err(self.unexpected("`format:`"))
        }
    }

    /// The lines such as `case 1: 23` that continue an instruction.
    fn pairs(&mut self, keyword: &str, separator: &'static str) -> Parsed {
        loop {
            let mut ahead = self.cursor;
            ahead.skip_lines();
            if !ahead.eat_phrase(keyword) {
                return Ok(());
            }
            self.cursor = ahead;
            self.plain_number()?;
            if !self.cursor.eat(separator) {
                return Err(self.unexpected(separator));
            }
            // A 64-bit switch may have an odd number of words.
            while !self.cursor.at_line_end() {
                self.plain_number()?;
            }
        }
    }

    fn plain_number(&mut self) -> Parsed {
        let number = self
            .cursor
            .number(&self.annotations)
            .ok_or_else(|| self.unexpected("a number"))?;
        self.words.push(number);
        Ok(())
    }

    fn error(&self, kind: TextErrorKind) -> Box<TextError> {
        TextError::new(self.source, self.cursor.word_span(), kind)
    }

    /// The error for the next word, if that is how glslang marks what it could not print.
    fn loss(&self) -> Option<Box<TextError>> {
        let what = match self.cursor.peek_word() {
            b"Bad" => "an enumerant",
            b"d" => "an opcode",
            b"ERROR," => "some operands",
            b"Disassembly" => "the rest of the module",
            _ => return None,
        };
        Some(self.error(TextErrorKind::Lost(what)))
    }

    fn unexpected(&self, expected: &'static str) -> Box<TextError> {
        let found = quote(self.cursor.peek_word());
        self.loss()
            .unwrap_or_else(|| self.error(TextErrorKind::Expected { expected, found }))
    }

    fn unknown(
        &self,
        kind: &'static str,
        names: impl Iterator<Item = &'static str>,
    ) -> Box<TextError> {
        let word = self.cursor.peek_word();
        let unknown = TextErrorKind::Unknown {
            kind,
            found: quote(word),
        };
        self.loss()
            .unwrap_or_else(|| self.error(unknown).suggest(nearest(word, names)))
    }
}

fn is_named_mask(kind: EnumKind) -> bool {
    // A fast-math mode is a decoration's parameter, and those are printed as numbers.
    kind.info().is_mask && !is_numeric(kind) && kind != EnumKind::FPFastMathMode
}

/// Takes a name of `kind`, glslang's or the grammar's.
fn enumerant(cursor: &mut LineCursor<'_>, kind: EnumKind) -> Option<u32> {
    if let Some(&(value, _)) = renamed(kind)
        .iter()
        .find(|(_, name)| cursor.eat_phrase(name))
    {
        return Some(value);
    }
    let name = cursor.peek_word();
    let value = kind.info().by_name(name)?.value;
    cursor.advance(name.len());
    Some(value)
}
