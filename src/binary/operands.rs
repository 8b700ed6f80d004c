//! Splits an instruction into operands, as the grammar says.

use super::{BinaryErrorKind, NumberType, OperandContext};
use crate::grammar::{Expected, ExtSet, Op, OpInfo, OperandKind, Quantifier};

/// One operand of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Operand {
    /// What it holds; never a pair.
    pub kind: OperandKind,
    /// The index of its first word among the instruction's words.
    pub start: u16,
    /// How many words it takes.
    pub len: u16,
}

impl Operand {
    /// Whether it is an id, the result type and the result included.
    #[inline]
    pub(crate) fn is_id(self) -> bool {
        self.kind.is_id()
    }
}

/// The operands of an instruction that has only ids, by how many of a type and a result it has.
/// Most instructions are like that, and need no walk through the grammar.
static ONLY_IDS: [[Operand; 16]; 3] = {
    let mut ids = [Operand {
        kind: OperandKind::Id,
        start: 0,
        len: 1,
    }; 16];
    let mut index = 0;
    while index < ids.len() {
        ids[index].start = index as u16 + 1;
        index += 1;
    }
    let (mut with_result, mut with_both) = (ids, ids);
    with_result[0].kind = OperandKind::Result;
    (with_both[0].kind, with_both[1].kind) = (OperandKind::ResultType, OperandKind::Result);
    [ids, with_result, with_both]
};

#[inline]
fn only_ids(info: &OpInfo, operands: &[u32]) -> Option<&'static [Operand]> {
    let table = &ONLY_IDS[usize::from(info.has_type) + usize::from(info.has_result)];
    let applies = info.only_ids.contains(&operands.len()) && operands.iter().all(|&id| id != 0);
    table.get(..operands.len()).filter(|_| applies)
}

/// Finds one instruction's operands, reusing its buffers.
pub(super) struct OperandParser {
    pub context: OperandContext,
    expected: Expected,
    operands: Vec<Operand>,
    /// Stands in for `operands`, if a static list fits the instruction.
    shared: Option<&'static [Operand]>,
    pub ext_set: Option<ExtSet>,
    pub number_type: Option<NumberType>,
}

impl OperandParser {
    /// A parser for a module of `words` words.
    pub(super) fn new(words: usize) -> Self {
        Self {
            context: OperandContext::new(words),
            expected: Expected::default(),
            operands: Vec::new(),
            shared: None,
            ext_set: None,
            number_type: None,
        }
    }

    /// The operands of the instruction parsed last.
    #[inline]
    pub(super) fn operands(&self) -> &[Operand] {
        self.shared.unwrap_or(&self.operands)
    }

    /// Parses `words`, of which there is at least one.
    #[inline]
    pub(super) fn parse(&mut self, words: &[u32]) -> Result<&'static OpInfo, BinaryErrorKind> {
        let op = Op(words[0] as u16);
        let Some(info) = op.info() else {
            return Err(BinaryErrorKind::UnknownOpcode(op.0));
        };
        (self.ext_set, self.number_type) = (None, None);
        self.shared = only_ids(info, &words[1..]);
        if self.shared.is_none() {
            self.walk(info, words)?;
        }
        Ok(info)
    }

    fn walk(&mut self, info: &OpInfo, words: &[u32]) -> Result<(), BinaryErrorKind> {
        let op = info.op;
        self.operands.clear();
        self.expected.reset(info.operands);

        let mut start = 1;
        while let Some(&word) = words.get(start) {
            let Some(kind) = self.expected.take() else {
                return Err(BinaryErrorKind::ExtraWords {
                    op,
                    stated: words.len(),
                    used: start,
                });
            };
            let len = match kind.is_id() {
                true if word == 0 => return Err(BinaryErrorKind::ZeroId(op)),
                true => 1,
                false => self.literal(op, kind, words, start)?,
            };
            // An instruction has fewer than 2^16 words.
            self.operands.push(Operand {
                kind,
                start: start as u16,
                len: len as u16,
            });
            start += len;
        }
        let lacks_more = self
            .expected
            .peek()
            .is_some_and(|next| next.quantifier == Quantifier::One);
        if lacks_more || start > words.len() {
            return Err(BinaryErrorKind::MissingOperand(op));
        }
        Ok(())
    }

    /// Reads the literal at `words[start]`, which exists, and returns how many words it takes.
    fn literal(
        &mut self,
        op: Op,
        kind: OperandKind,
        words: &[u32],
        start: usize,
    ) -> Result<usize, BinaryErrorKind> {
        let word = words[start];
        match kind {
            OperandKind::String => {
                let last = words[start..]
                    .iter()
                    .position(|word| word.to_le_bytes().contains(&0));
                return Ok(last.ok_or(BinaryErrorKind::UnterminatedString(op))? + 1);
            }
            OperandKind::Number => {
                self.number_type = self.context.literal_type(op, words[1]);
                return self.number_type.map(NumberType::words).ok_or(match op {
                    Op::Switch => BinaryErrorKind::BadSelector(words[1]),
                    _ => BinaryErrorKind::NotANumberType(words[1]),
                });
            }
            OperandKind::Enum(kind) => {
                self.expected.push_parameters(kind, word).map_err(|value| {
                    BinaryErrorKind::UnknownEnumerant {
                        kind: kind.info().name,
                        value,
                    }
                })?
            }
            OperandKind::ExtInstNumber => {
                let import = words[start - 1];
                let set = self
                    .context
                    .import(import)
                    .ok_or(BinaryErrorKind::NotAnExtSet(import))?;
                self.ext_set = Some(set);
                if !self.expected.reset_to_extended(set, word) {
                    return Err(BinaryErrorKind::UnknownExtInst(word));
                }
            }
            OperandKind::Opcode => {
                let operands = u16::try_from(word)
                    .ok()
                    .and_then(|op| Op(op).spec_constant_operands());
                self.expected
                    .reset(operands.ok_or(BinaryErrorKind::BadSpecConstantOp(word))?);
            }
            _ => {}
        }
        Ok(1)
    }
}
