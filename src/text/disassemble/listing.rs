//! Lays a module's instructions out as lines.

use super::Disassembler;
use super::blocks::{BlockFlow, arrange};
use super::comments::{self, Aligner, Comments};
use super::printer::Printer;
use crate::binary::{
    BinaryError, BinaryErrorKind, Instruction, Operand, Reader, instruction_words,
};
use crate::grammar::Op;
use crate::text::IdNames;

/// The column of opcodes, when indenting.
const INDENT: usize = 15;
/// The spaces for each level of nesting. A block's instructions are one level below its label.
const NESTING: usize = 2;

/// Long names and deep indents can make a listing thousands of times the size of its module.
const MAX_BYTES: usize = 256 << 20;
const MAX_BYTES_PER_WORD: usize = 16;

pub(super) struct Listing<'a> {
    options: Disassembler<'a>,
    printer: Printer<'a>,
    comments: Comments,
    aligner: Aligner,
    out: Vec<u8>,
}

/// An instruction that waits until its whole function is known.
enum Held<'w> {
    /// The reader lends operands, so they are kept beside the instruction.
    Known(Instruction<'w>, Vec<Operand>),
    Unknown(&'w [u32]),
}

/// The blocks of the function being read, and the instructions of each.
#[derive(Default)]
struct HeldFunction<'w> {
    blocks: Vec<BlockFlow>,
    bodies: Vec<Vec<Held<'w>>>,
}

impl<'a> Listing<'a> {
    pub(super) fn new(
        options: Disassembler<'a>,
        names: &'a IdNames,
        word_count: usize,
        out: Vec<u8>,
    ) -> Self {
        let indent = if options.no_indent { 0 } else { INDENT };
        let printer = Printer {
            names,
            indent,
            color: options.color,
            limit: MAX_BYTES.saturating_add(word_count.saturating_mul(MAX_BYTES_PER_WORD)),
        };
        Self {
            options,
            printer,
            comments: Comments::default(),
            aligner: Aligner::default(),
            out,
        }
    }

    pub(super) fn write(mut self, words: &[u32]) -> Result<Vec<u8>, BinaryError> {
        let holds_blocks = self.options.nested_indent || self.options.reorder_blocks;
        let mut function = HeldFunction::default();
        let mut reader = Reader::new(words)?;
        loop {
            let inst = match reader.read() {
                Ok(Some(inst)) => inst,
                Ok(None) => break,
                Err(error) if self.options.unknown_opcodes && error.is_unknown_instruction() => {
                    let unknown = instruction_words(words, error.offset);
                    match function.bodies.last_mut() {
                        Some(body) => body.push(Held::Unknown(unknown)),
                        None => self.unknown_line(unknown),
                    }
                    continue;
                }
                Err(error) => return Err(error),
            };
            if self.options.comments {
                self.heading(&inst);
            }
            if !(holds_blocks && self.hold(&mut function, &inst, words)?) {
                self.line(&inst, 0)?;
            }
        }
        self.flush(function)?;
        Ok(self.out)
    }

    fn heading(&mut self, inst: &Instruction<'_>) {
        // Blocks are one empty line apart, so functions are two.
        if inst.op == Op::Function && self.options.nested_indent {
            self.out.push(b'\n');
        }
        self.comments.heading(&mut self.out, self.printer, inst);
    }

    /// Keeps `inst` for later if it is in a block, and returns whether it did.
    fn hold<'w>(
        &mut self,
        function: &mut HeldFunction<'w>,
        inst: &Instruction<'_>,
        words: &'w [u32],
    ) -> Result<bool, BinaryError> {
        match (inst.op, inst.result) {
            (Op::Label, Some(label)) => {
                function.blocks.push(BlockFlow::new(label));
                function.bodies.push(Vec::new());
            }
            (Op::FunctionEnd, _) => self.flush(std::mem::take(function))?,
            _ => {}
        }
        let Some((block, body)) = function.blocks.last_mut().zip(function.bodies.last_mut()) else {
            return Ok(false);
        };
        block.add(inst);
        let words = instruction_words(words, inst.offset);
        body.push(Held::Known(
            Instruction {
                words,
                operands: &[],
                ..*inst
            },
            inst.operands.to_vec(),
        ));
        Ok(true)
    }

    fn flush(&mut self, function: HeldFunction<'_>) -> Result<(), BinaryError> {
        let (mut order, levels) = arrange(&function.blocks);
        if !self.options.reorder_blocks {
            order.sort_unstable();
        }
        for index in order {
            for held in &function.bodies[index] {
                match held {
                    Held::Known(inst, operands) => {
                        self.block_line(&Instruction { operands, ..*inst }, levels[index])?;
                    }
                    Held::Unknown(words) => self.unknown_line(words),
                }
            }
        }
        Ok(())
    }

    fn block_line(&mut self, inst: &Instruction<'_>, level: usize) -> Result<(), BinaryError> {
        match (self.options.nested_indent, inst.op) {
            (false, _) => self.line(inst, 0),
            (true, Op::Label) => {
                self.out.push(b'\n');
                self.line(inst, level * NESTING)
            }
            (true, _) => self.line(inst, (level + 1) * NESTING),
        }
    }

    #[inline]
    fn line(&mut self, inst: &Instruction<'_>, nesting: usize) -> Result<(), BinaryError> {
        let start = self.out.len();
        self.printer.instruction(&mut self.out, inst, nesting);
        if self.out.len() > self.printer.limit {
            return Err(BinaryErrorKind::TextTooLong(self.printer.limit).at(inst.offset));
        }
        let mut comment = Vec::new();
        if self.options.offsets {
            comments::offset(&mut comment, self.printer, inst.offset);
        }
        if self.options.comments {
            self.comments.describe(&mut comment, self.printer, inst);
        }
        self.aligner.end_line(&mut self.out, start, &comment);
        Ok(())
    }

    fn unknown_line(&mut self, words: &[u32]) {
        self.printer.unknown(&mut self.out, words);
        self.out.push(b'\n');
    }
}
