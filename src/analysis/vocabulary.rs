//! The opcodes, enumerants and extended instructions that a module uses. The grammar says what each
//! of them needs.

use crate::binary::{Instruction, Reader};
use crate::grammar::{EnumKind, ExtSet, Op, OperandKind, Requirements};
use crate::ir::Module;

/// One entry of the grammar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Item {
    Opcode(Op),
    /// A value of an enumeration, or one bit of a mask.
    Enumerant(EnumKind, u32),
    Extended(ExtSet, u32),
}

impl Item {
    /// `None` if the grammar lacks it.
    pub(crate) fn requirements(self) -> Option<&'static Requirements> {
        match self {
            Item::Opcode(op) => op.requirements(),
            Item::Enumerant(kind, value) => {
                Some(Requirements::row(kind.info().by_value(value)?.requirements))
            }
            Item::Extended(set, number) => set.requirements(number),
        }
    }
}

/// Shows `visit` each use of an item, in order.
pub(crate) fn visit_items(module: &Module, mut visit: impl FnMut(&Instruction<'_>, Item)) {
    // Only the words say what kind each operand is.
    let words = module.to_words();
    let Ok(mut reader) = Reader::new(&words) else {
        return;
    };
    while let Ok(Some(instruction)) = reader.read() {
        visit(&instruction, Item::Opcode(instruction.op));
        for &operand in instruction.operands.iter().filter(|it| !it.is_id()) {
            let Some(&word) = instruction.operand_words(operand).first() else {
                continue;
            };
            match (operand.kind, instruction.ext_set) {
                (OperandKind::Enum(kind), _) if word != 0 || !kind.info().is_mask => {
                    for value in kind.info().parts(word) {
                        visit(&instruction, Item::Enumerant(kind, value));
                    }
                }
                (OperandKind::ExtInstNumber, Some(set)) => {
                    visit(&instruction, Item::Extended(set, word));
                }
                _ => {}
            }
        }
    }
}
