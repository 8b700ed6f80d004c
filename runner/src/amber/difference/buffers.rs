//! Buffers and push constants. Each is one `STRUCT`, whose members are the values that are not zero.

use std::cmp::Reverse;

use spvcheck_engine::analysis::{Bytes, MemberLayout, TypeShape, array_stride, member_layouts};
use spvcheck_engine::equiv::witness::{Datum, Slot, Source};
use spvcheck_engine::ir::{Id, Module, Type};

use super::literal::{component, exactly, row};
use super::writer::{Watched, Writer, name_of};
use crate::amber::number::{Component, Kind, Number};

/// Every device lets a descriptor start at a multiple of this.
const DESCRIPTOR_ALIGNMENT: u64 = 256;
/// Types are followed this deep.
const MAX_DEPTH: usize = 64;
const WORD: Component = Component {
    kind: Kind::Unsigned,
    bytes: 4,
};

impl Writer<'_> {
    /// Declares the buffer at `slot`, or else the push constants. Gives its name, and the byte at which the
    /// shader's part starts.
    pub(super) fn buffer(&mut self, slot: Option<Slot>) -> (String, u64) {
        let offset_of = |source| match source {
            Source::Buffer { slot: own, offset } if own == slot => Some(u64::from(offset)),
            _ => None,
        };
        let all = self.witness.values.iter();
        let mut values: Vec<_> = all
            .filter_map(|&(source, datum)| Some((offset_of(source)?, datum)))
            .collect();
        let disputed = offset_of(self.disputed.source).map(|offset| (offset, self.disputed.value));
        let end = |&(offset, datum): &(u64, Datum)| offset + u64::from(datum.bytes);
        let used = values.iter().chain(&disputed).map(end).max().unwrap_or(0);
        let (size, is_writable) = self.size_and_access(slot, used);

        values.retain(|(_, datum)| datum.bits != 0);
        values.sort_by_key(|&(offset, datum)| (offset, Reverse(datum.bytes)));
        values.dedup_by(|next, earlier| next.0 < end(earlier));
        let mut members: Vec<_> = (values.iter())
            .map(|&(offset, datum)| (offset, exactly(datum)))
            .collect();
        // EXPECT reads a buffer as the type of its first member. If the shader's bytes leave no room for
        // that one, they start further on.
        let wanted = disputed.map(|(_, datum)| component(datum));
        let (is_fitting, has_room) = match (members.first(), wanted) {
            (None, _) => (false, true),
            (Some(_), None) => (true, true),
            (Some(&(offset, (ty, _))), Some(wanted)) => {
                (offset == 0 && ty == wanted, offset >= wanted.bytes as u64)
            }
        };
        let start = if is_fitting || has_room {
            0
        } else {
            DESCRIPTOR_ALIGNMENT
        };
        members.iter_mut().for_each(|member| member.0 += start);
        if !is_fitting {
            members.insert(0, (0, (wanted.unwrap_or(WORD), Number::Integer(0))));
        }

        let name = slot.map_or("push_constants".to_owned(), name_of);
        let lines: String = (members.iter())
            .map(|(offset, (ty, _))| format!("  {ty} at{offset} OFFSET {offset}\n"))
            .collect();
        let size = size.saturating_add(start);
        self.declare(format!("STRUCT {name}_layout STRIDE {size}\n{lines}END"));
        let own = self.own(&name, is_writable);
        let data = row(members.iter().map(|&(_, (_, number))| number));
        self.declare(format!(
            "BUFFER {own} DATA_TYPE {name}_layout DATA {data} END"
        ));
        if let Some((offset, datum)) = disputed {
            self.watched = Some(Watched {
                name,
                offset: (start + offset) as usize,
                component: component(datum),
            });
        }
        (own, start)
    }

    /// The bytes of the buffer at `slot`, of which the witness has `used` so many, and whether a shader can write it.
    fn size_and_access(&self, slot: Option<Slot>, used: u64) -> (u64, bool) {
        let witness = self.witness;
        let length =
            (witness.values.iter()).find(|value| Some(value.0) == slot.map(Source::Length));
        let (mut size, mut is_writable) = (used.max(WORD.bytes as u64), false);
        let views = witness.descriptors.iter().filter(|it| {
            it.binding.map(|binding| witness.memory_of(binding))
                == slot.map(|slot| (slot.set, slot.binding))
        });
        for view in views {
            let (fixed, stride) = extent(self.module, view.ty);
            let elements = match length {
                Some((_, length)) => length.bits,
                None => used.saturating_sub(fixed).div_ceil(stride.max(1)).max(1),
            };
            size = size.max(fixed.saturating_add(elements.saturating_mul(stride)));
            is_writable |= view.kind == "storage buffer";
        }
        (size.next_multiple_of(WORD.bytes as u64), is_writable)
    }
}

/// The bytes that a block of type `ty` takes, and what each element adds if it ends in an array of unknown length.
fn extent(module: &Module, mut ty: Id) -> (u64, u64) {
    let literal = |bytes| match bytes {
        Some(Bytes::Literal(bytes)) => u64::from(bytes),
        _ => 0,
    };
    let (mut start, mut last_member) = (0u64, MemberLayout::default());
    for _ in 0..MAX_DEPTH {
        // The last part of each type, and where in the type it starts.
        let (part, offset) = match (module.ty(ty), module.member_count(ty)) {
            (Type::Struct { members }, _) => {
                let all = members.iter().zip(member_layouts(module, ty));
                let Some((member, layout)) = all.max_by_key(|(_, it)| literal(it.offset)) else {
                    break;
                };
                last_member = layout;
                (member, literal(layout.offset))
            }
            (Type::Array { element, .. }, Some(count)) => (
                element,
                count
                    .saturating_sub(1)
                    .saturating_mul(literal(array_stride(module, ty))),
            ),
            (Type::Array { .. } | Type::RuntimeArray { .. }, _) => {
                return (start, literal(array_stride(module, ty)));
            }
            (Type::Matrix { column, count }, _) => {
                let rows = module.member_count(column).unwrap_or(0);
                let lines = if last_member.is_row_major {
                    rows
                } else {
                    count.into()
                };
                let stride = last_member.matrix_stride.unwrap_or(0);
                return (start.saturating_add(lines * u64::from(stride)), 0);
            }
            (Type::Pointer { .. }, _) => return (start.saturating_add(size_of::<u64>() as u64), 0),
            (_, count) => {
                let bytes = u64::from(TypeShape::of(module, ty).width / u8::BITS);
                return (start.saturating_add(bytes * count.unwrap_or(1)), 0);
            }
        };
        (ty, start) = (part, start.saturating_add(offset));
    }
    (start, 0)
}
