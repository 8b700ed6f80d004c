//! Section headings, and the comments that end lines.

use rustc_hash::FxHashMap;

use super::printer::{GREY, Printer, RESET, pad};
use crate::binary::Instruction;
use crate::grammar::{Class, Op};

/// The first column in which a comment may start.
const COLUMN: usize = 50;
/// Comments start on multiples of this.
const TAB: usize = 4;
/// A comment further right than this does not drag the next one with it.
const WIDEST_ALIGNMENT: usize = 256;
const SEPARATOR: &[u8] = b", ";

/// The headings already printed, and the decorations seen.
#[derive(Default)]
pub(super) struct Comments {
    headings: Vec<&'static str>,
    decorations: FxHashMap<u32, Vec<u8>>,
}

impl Comments {
    /// Prints a heading if `inst` starts a function or is the first of its section.
    pub(super) fn heading(
        &mut self,
        out: &mut Vec<u8>,
        printer: Printer<'_>,
        inst: &Instruction<'_>,
    ) {
        let heading = match inst.op.info().map(|info| info.class) {
            _ if inst.op == Op::Function => "Function ",
            Some(Class::Debug) => "Debug Information",
            Some(Class::Annotation) if inst.result.is_none() => "Annotations",
            Some(Class::TypeDeclaration) if inst.result.is_some() => {
                "Types, variables and constants"
            }
            _ => return,
        };
        if self.headings.contains(&heading) {
            return;
        }
        out.push(b'\n');
        pad(out, printer.indent);
        out.extend_from_slice(b"; ");
        out.extend_from_slice(heading.as_bytes());
        match inst.result.filter(|_| inst.op == Op::Function) {
            Some(function) => printer.id_name(out, function),
            None => self.headings.push(heading),
        }
        out.push(b'\n');
    }

    /// Adds to `comment` what there is to say about `inst`.
    pub(super) fn describe(
        &mut self,
        comment: &mut Vec<u8>,
        printer: Printer<'_>,
        inst: &Instruction<'_>,
    ) {
        match (inst.op, inst.words) {
            (Op::Name, &[_, target, ..]) => add(comment, format!("id %{target}").as_bytes()),
            (Op::Decorate, &[_, target, ..]) => {
                let mut text = Vec::new();
                for &operand in inst.operands.iter().skip(1) {
                    printer.operand(&mut text, inst, operand);
                    text.push(b' ');
                }
                text.pop();
                add(self.decorations.entry(target).or_default(), &text);
            }
            _ => {
                if let Some(text) = inst.result.and_then(|id| self.decorations.remove(&id)) {
                    add(comment, &text);
                }
            }
        }
    }
}

fn add(comment: &mut Vec<u8>, part: &[u8]) {
    if !comment.is_empty() {
        comment.extend_from_slice(SEPARATOR);
    }
    comment.extend_from_slice(part);
}

/// Starts `comment` with the byte offset of the word at index `offset`.
pub(super) fn offset(comment: &mut Vec<u8>, printer: Printer<'_>, offset: usize) {
    printer.paint(comment, GREY);
    comment.extend_from_slice(format!("{:#010x}", offset * size_of::<u32>()).as_bytes());
    printer.paint(comment, RESET);
}

/// Keeps the comments of neighbouring lines in one column.
#[derive(Default)]
pub(super) struct Aligner {
    last_column: usize,
}

impl Aligner {
    /// Ends the line that starts at `out[start]` with `comment`, which may be empty.
    #[inline]
    pub(super) fn end_line(&mut self, out: &mut Vec<u8>, start: usize, comment: &[u8]) {
        if comment.is_empty() {
            self.last_column = 0;
        } else {
            let width = visible_width(&out[start..]);
            let column = (width + 2)
                .max(self.last_column)
                .max(COLUMN)
                .next_multiple_of(TAB);
            self.last_column = column.min(WIDEST_ALIGNMENT);
            pad(out, column - width);
            out.extend_from_slice(b"; ");
            out.extend_from_slice(comment);
        }
        out.push(b'\n');
    }
}

/// The length of `line` without its colour escapes.
fn visible_width(line: &[u8]) -> usize {
    let mut in_escape = false;
    let is_visible = |&&byte: &&u8| {
        let hidden = in_escape || byte == b'\x1b';
        in_escape = hidden && byte != b'm';
        !hidden
    };
    line.iter().filter(is_visible).count()
}
