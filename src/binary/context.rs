//! What earlier instructions tell about the operands of later ones.

use rustc_hash::FxHashMap;

use super::{BinaryErrorKind, IdMap, decode_string};
use crate::grammar::{ExtSet, FPEncoding, Op};

/// The format of a literal that takes it from a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NumberType {
    Int {
        width: u32,
        signed: bool,
    },
    Float {
        width: u32,
        encoding: Option<FPEncoding>,
    },
}

impl NumberType {
    pub(crate) fn width(self) -> u32 {
        let (Self::Int { width, .. } | Self::Float { width, .. }) = self;
        width
    }

    /// How many words a literal of this type takes.
    pub(crate) fn words(self) -> usize {
        self.width().div_ceil(u32::BITS).max(1) as usize
    }
}

/// The number types, value types and imports seen so far.
pub(crate) struct OperandContext {
    value_types: IdMap<u32>,
    number_types: FxHashMap<u32, NumberType>,
    imports: FxHashMap<u32, ExtSet>,
}

impl OperandContext {
    /// A context for a module expected to have no more than `ids` ids.
    pub(crate) fn new(ids: usize) -> Self {
        Self {
            value_types: IdMap::new(ids),
            number_types: FxHashMap::default(),
            imports: FxHashMap::default(),
        }
    }

    #[inline]
    pub(crate) fn record_value(&mut self, result: u32, result_type: u32) {
        self.value_types.set(result, result_type);
    }

    /// Notes a number type or an import. `operands` are the words after the opcode.
    #[inline]
    pub(crate) fn record_declaration(
        &mut self,
        op: Op,
        operands: &[u32],
    ) -> Result<(), BinaryErrorKind> {
        match (op, operands) {
            (Op::TypeInt, &[id, width, signed]) => {
                self.number_types.insert(
                    id,
                    NumberType::Int {
                        width,
                        signed: signed != 0,
                    },
                );
            }
            (Op::TypeFloat, &[id, width, ref encoding @ ..]) => {
                let encoding = encoding.first().copied().map(FPEncoding);
                self.number_types
                    .insert(id, NumberType::Float { width, encoding });
            }
            (Op::ExtInstImport, &[id, ref name @ ..]) => self.record_import(id, name)?,
            _ => {}
        }
        Ok(())
    }

    fn record_import(&mut self, id: u32, name: &[u32]) -> Result<(), BinaryErrorKind> {
        let name = String::from_utf8_lossy(&decode_string(name)).into_owned();
        let set = ExtSet::from_name(&name).ok_or(BinaryErrorKind::UnknownExtSet(name))?;
        self.imports.insert(id, set);
        Ok(())
    }

    pub(crate) fn import(&self, id: u32) -> Option<ExtSet> {
        self.imports.get(&id).copied()
    }

    /// The type of the literals of a constant or a switch whose first operand is `first`.
    pub(crate) fn literal_type(&self, op: Op, first: u32) -> Option<NumberType> {
        if op != Op::Switch {
            return self.number_types.get(&first).copied();
        }
        let selector = self.number_types.get(&self.value_types.get(first)).copied();
        selector.filter(|number| matches!(number, NumberType::Int { .. }))
    }
}
