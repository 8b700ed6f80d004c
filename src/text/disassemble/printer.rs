//! Prints one instruction.

use crate::binary::{Instruction, Operand, string_bytes};
use crate::grammar::{EnumKind, ExtSet, Op, OperandKind};
use crate::text::IdNames;
use crate::text::literal::{self, write_decimal, write_number};

pub(super) const GREY: &[u8] = b"\x1b[1;30m";
const RED: &[u8] = b"\x1b[31m";
const GREEN: &[u8] = b"\x1b[32m";
const YELLOW: &[u8] = b"\x1b[33m";
const BLUE: &[u8] = b"\x1b[34m";
pub(super) const RESET: &[u8] = b"\x1b[0m";

#[derive(Clone, Copy)]
pub(super) struct Printer<'a> {
    pub(super) names: &'a IdNames,
    /// The column of opcodes.
    pub(super) indent: usize,
    pub(super) color: bool,
    /// An instruction is cut short once the output is longer than this.
    pub(super) limit: usize,
}

#[inline]
pub(super) fn pad(out: &mut Vec<u8>, spaces: usize) {
    /// Enough for the usual indent. A copy of fixed size needs no call.
    const FEW: [u8; 16] = [b' '; 16];
    let len = out.len() + spaces;
    out.extend_from_slice(&FEW);
    out.resize(len, b' ');
}

impl Printer<'_> {
    #[inline]
    pub(super) fn paint(self, out: &mut Vec<u8>, escape: &[u8]) {
        if self.color {
            out.extend_from_slice(escape);
        }
    }

    /// Prints `inst` with no line end, and with `nesting` more spaces before its opcode.
    #[inline]
    pub(super) fn instruction(self, out: &mut Vec<u8>, inst: &Instruction<'_>, nesting: usize) {
        match inst.result {
            Some(result) => self.result(out, result),
            None => pad(out, self.indent),
        }
        pad(out, nesting);
        out.extend_from_slice(inst.op.info().map_or("", |info| info.name).as_bytes());
        for &operand in inst.operands {
            if out.len() > self.limit {
                break;
            }
            if operand.kind != OperandKind::Result {
                out.push(b' ');
                self.operand(out, inst, operand);
            }
        }
    }

    /// Prints an instruction that the grammar lacks, with no line end.
    pub(super) fn unknown(self, out: &mut Vec<u8>, words: &[u32]) {
        pad(out, self.indent);
        let opcode = words.first().map_or(0, |&first| first as u16);
        out.extend_from_slice(format!("OpUnknown({opcode}, {})", words.len()).as_bytes());
        for &word in words.iter().skip(1) {
            out.push(b' ');
            write_decimal(out, word.into());
        }
        out.extend_from_slice(b"  ; note: ID bound may be incorrect after reassembly");
    }

    #[inline]
    fn result(self, out: &mut Vec<u8>, id: u32) {
        let digits = || id.checked_ilog10().unwrap_or(0) as usize + 1;
        let width = self.names.get(id).map_or_else(digits, str::len) + "% = ".len();
        self.paint(out, BLUE);
        pad(out, self.indent.saturating_sub(width));
        out.push(b'%');
        self.id_name(out, id);
        self.paint(out, RESET);
        out.extend_from_slice(b" = ");
    }

    #[inline]
    pub(super) fn id_name(self, out: &mut Vec<u8>, id: u32) {
        match self.names.get(id) {
            Some(name) => out.extend_from_slice(name.as_bytes()),
            None => write_decimal(out, id.into()),
        }
    }

    #[inline]
    pub(super) fn operand(self, out: &mut Vec<u8>, inst: &Instruction<'_>, operand: Operand) {
        let words @ &[word, ..] = inst.operand_words(operand) else {
            return;
        };
        match operand.kind {
            kind if kind.is_id() => {
                self.paint(out, YELLOW);
                out.push(b'%');
                self.id_name(out, word);
            }
            OperandKind::String => self.string(out, words),
            OperandKind::Enum(kind) => enumerant(out, kind, word),
            kind => {
                self.paint(out, RED);
                number(out, inst, kind, words);
                // `spirv-dis` resets the colour twice after a numeric literal.
                if !matches!(kind, OperandKind::Opcode | OperandKind::ExtInstNumber) {
                    self.paint(out, RESET);
                }
            }
        }
        self.paint(out, RESET);
    }

    fn string(self, out: &mut Vec<u8>, words: &[u32]) {
        out.push(b'"');
        self.paint(out, GREEN);
        for byte in string_bytes(words) {
            if matches!(byte, b'"' | b'\\') {
                out.push(b'\\');
            }
            out.push(byte);
        }
        self.paint(out, RESET);
        out.push(b'"');
    }
}

fn enumerant(out: &mut Vec<u8>, kind: EnumKind, word: u32) {
    let info = kind.info();
    for (index, part) in info.parts(word).enumerate() {
        if index > 0 {
            out.push(b'|');
        }
        out.extend_from_slice(
            info.by_value(part)
                .map_or("None", |entry| entry.name)
                .as_bytes(),
        );
    }
}

/// Prints a numeric literal, or the name of the instruction that it stands for.
fn number(out: &mut Vec<u8>, inst: &Instruction<'_>, kind: OperandKind, words: &[u32]) {
    let word = words[0];
    let name = match (kind, inst.number_type) {
        (OperandKind::Number, Some(number_type)) => return write_number(out, number_type, words),
        (OperandKind::Float, _) => return write_number(out, literal::FLOAT, words),
        (OperandKind::Opcode, _) => Op(word as u16).bare_name(),
        (OperandKind::ExtInstNumber, _) => inst.ext_set.and_then(|set| ext_inst_name(set, word)),
        _ => None,
    };
    match name {
        Some(name) => out.extend_from_slice(name.as_bytes()),
        None => write_decimal(out, word.into()),
    }
}

fn ext_inst_name(set: ExtSet, number: u32) -> Option<&'static str> {
    match set {
        // `spirv-as` knows these by number only.
        ExtSet::DebugPrintf | ExtSet::DebugBreak => None,
        _ => set.instruction(number).map(|info| info.name),
    }
}
