//! Walks an instruction's operand list, whose shape depends on the operands already seen.

use super::{EnumKind, ExtSet, OperandKind, OperandSpec, Quantifier};

/// The operands that an instruction still expects. The reader and the assembler share it.
#[derive(Default)]
pub(crate) struct Expected {
    /// What comes next.
    current: &'static [OperandSpec],
    /// Lists to go back to when `current` runs out, innermost last.
    suspended: Vec<&'static [OperandSpec]>,
}

const ID: &[OperandSpec] = &[OperandSpec::one(OperandKind::Id)];
const INTEGER: &[OperandSpec] = &[OperandSpec::one(OperandKind::Integer)];
const ANY_IDS: &[OperandSpec] = &[OperandSpec {
    kind: OperandKind::Id,
    quantifier: Quantifier::Many,
}];

impl Expected {
    /// Forgets what was expected, and expects `operands`.
    #[inline]
    pub(crate) fn reset(&mut self, operands: &'static [OperandSpec]) {
        self.current = operands;
        self.suspended.clear();
    }

    /// Expects only the operands of the instruction `number` of `set`, and returns whether it may
    /// exist. A non-semantic set may gain instructions and operands, but all operands are ids.
    pub(crate) fn reset_to_extended(&mut self, set: ExtSet, number: u32) -> bool {
        let known = set.instruction(number);
        self.reset(if set.is_non_semantic() { ANY_IDS } else { &[] });
        self.push(known.map_or(&[], |info| info.operands));
        known.is_some() || set.is_non_semantic()
    }

    /// Expects `operands` before anything else.
    #[inline]
    pub(crate) fn push(&mut self, operands: &'static [OperandSpec]) {
        if !operands.is_empty() {
            self.suspended.push(self.current);
            self.current = operands;
        }
    }

    /// The next operand, without taking it.
    #[inline]
    pub(crate) fn peek(&mut self) -> Option<OperandSpec> {
        while self.current.is_empty() {
            self.current = self.suspended.pop()?;
        }
        self.current.first().copied()
    }

    /// Takes the next operand, which is never a pair.
    #[inline]
    pub(crate) fn take(&mut self) -> Option<OperandKind> {
        let spec = self.peek()?;
        if spec.quantifier != Quantifier::Many {
            self.current = &self.current[1..];
        }
        let (first, second) = match spec.kind {
            OperandKind::PairNumberId => (OperandKind::Number, ID),
            OperandKind::PairIdInteger => (OperandKind::Id, INTEGER),
            OperandKind::PairIdId => (OperandKind::Id, ID),
            single => return Some(single),
        };
        self.push(second);
        Some(first)
    }

    /// Expects the parameters of the enumerant or mask `word`. Fails with the part of `word` that
    /// the grammar lacks.
    pub(crate) fn push_parameters(&mut self, kind: EnumKind, word: u32) -> Result<(), u32> {
        let info = kind.info();
        if !info.is_mask {
            self.push(info.by_value(word).ok_or(word)?.parameters);
            return Ok(());
        }
        // The lowest bit's parameters come first, so they are pushed last.
        let mut rest = word;
        while let Some(highest) = rest.checked_ilog2() {
            let bit = 1 << highest;
            self.push(info.by_value(bit).ok_or(bit)?.parameters);
            rest ^= bit;
        }
        Ok(())
    }
}
