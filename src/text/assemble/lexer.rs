//! Splits assembly into tokens, looking one ahead.

use std::ops::Range;

/// A run of bytes between spaces, a quoted string, or one of `(`, `,` and `)`. Empty at the end.
#[derive(Clone, Copy, Default)]
pub(super) struct Token<'a> {
    pub(super) text: &'a [u8],
    pub(super) start: usize,
}

impl Token<'_> {
    pub(super) fn span(self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    /// `OpenCL` and `OptNoneEXT` are operands.
    pub(super) fn looks_like_opcode(self) -> bool {
        matches!(self.text, [b'O', b'p', b'A'..=b'Z', ..])
    }
}

pub(super) struct Lexer<'a> {
    source: &'a [u8],
    next: Token<'a>,
    next_line: usize,
    taken_end: usize,
    /// The start of the token after `next`, and its line.
    position: usize,
    line: usize,
}

/// The bytes that end a token or change how it is read.
static IS_SPECIAL: [bool; 256] = {
    let mut table = [false; 256];
    let mut special: &[u8] = b" \t\r\n;(),\"\\";
    while let [byte, rest @ ..] = special {
        table[*byte as usize] = true;
        special = rest;
    }
    table
};

impl<'a> Lexer<'a> {
    pub(super) fn new(source: &'a [u8]) -> Self {
        const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
        let position = if source.starts_with(BYTE_ORDER_MARK) {
            BYTE_ORDER_MARK.len()
        } else {
            0
        };
        let mut lexer = Self {
            source,
            next: Token::default(),
            next_line: 1,
            taken_end: 0,
            position,
            line: 1,
        };
        lexer.skip_blanks();
        lexer.take();
        lexer
    }

    #[inline]
    pub(super) fn peek(&self) -> Token<'a> {
        self.next
    }

    /// The line of the next token.
    pub(super) fn next_line(&self) -> usize {
        self.next_line
    }

    /// Where the last token taken ends.
    pub(super) fn taken_end(&self) -> usize {
        self.taken_end
    }

    /// Whether the text ends here, or an opcode or `%id =` comes next.
    #[inline]
    pub(super) fn at_instruction_end(&self) -> bool {
        match self.next.text {
            [] => true,
            [b'%', ..] => self.source.get(self.position) == Some(&b'='),
            _ => self.next.looks_like_opcode(),
        }
    }

    #[inline]
    pub(super) fn take(&mut self) -> Token<'a> {
        let taken = self.next;
        self.taken_end = taken.span().end;
        self.next_line = self.line;

        let start = self.position;
        let rest = &self.source[start..];
        let plain = plain_len(rest);
        let len = match rest.get(plain) {
            Some(b'"' | b'\\') => self.quoted_len(rest),
            Some(_) => plain.max(1),
            None => plain,
        };
        self.next = Token {
            text: &rest[..len],
            start,
        };
        self.position += len;
        match rest[len..] {
            // Nearly every token is followed by one space and another token.
            [b' ', next, ..] if !IS_SPECIAL[usize::from(next)] => self.position += 1,
            _ => self.skip_blanks(),
        }
        taken
    }

    /// The length of the token that starts `rest` and holds quotes or escapes.
    #[cold]
    fn quoted_len(&mut self, rest: &[u8]) -> usize {
        let (mut quoted, mut escaped) = (false, false);
        for (index, &byte) in rest.iter().enumerate() {
            match byte {
                _ if escaped => escaped = false,
                b'\\' => escaped = true,
                b'"' => quoted = !quoted,
                _ if !quoted && IS_SPECIAL[usize::from(byte)] => return index,
                _ => {}
            }
            self.line += usize::from(byte == b'\n');
        }
        rest.len()
    }

    #[inline]
    fn skip_blanks(&mut self) {
        let mut rest = &self.source[self.position..];
        loop {
            rest = match rest {
                [b' ' | b'\t' | b'\r', after @ ..] => after,
                [b'\n', after @ ..] => {
                    self.line += 1;
                    after_indent(after)
                }
                [b';', ..] => &rest[memchr::memchr(b'\n', rest).unwrap_or(rest.len())..],
                _ => break,
            };
        }
        self.position = self.source.len() - rest.len();
    }
}

/// How many bytes come before the first special one.
#[inline]
fn plain_len(text: &[u8]) -> usize {
    let is_special = |byte: &u8| IS_SPECIAL[usize::from(*byte)];
    // A search of fixed length is unrolled, and most tokens are short.
    let short = text
        .first_chunk::<16>()
        .and_then(|start| start.iter().position(is_special));
    short
        .or_else(|| text.iter().position(is_special))
        .unwrap_or(text.len())
}

/// `line` without up to sixteen leading spaces, found in one step: listings are heavily indented.
#[inline]
fn after_indent(line: &[u8]) -> &[u8] {
    const SPACES: u128 = u128::from_le_bytes([b' '; 16]);
    let Some(&start) = line.first_chunk() else {
        return line;
    };
    &line[((u128::from_le_bytes(start) ^ SPACES).trailing_zeros() / u8::BITS) as usize..]
}
