//! The data types of Amber buffers: their names and their layout.

use std::sync::Arc;

use spvcheck_engine::interp::device::format::{Format, Numeric};

use super::number::{Component, Kind, Number};

/// The alignment of a structure under `STD140`.
const STD140_ALIGNMENT: usize = 16;

/// The type of a buffer's elements.
#[derive(Clone, Debug)]
pub(super) struct DataType {
    /// The numbers of one element, in the order that a script gives them. There is at least one.
    fields: Arc<[Field]>,
    /// The bytes of one element, padding included.
    pub size: usize,
    alignment: usize,
    /// How an element is read as a vertex attribute or a texel, if it can be.
    pub format: Option<Format>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Field {
    pub offset: usize,
    pub component: Component,
}

impl DataType {
    /// Reads a name such as `int32`, `vec3<float>`, `mat2x4<float>[]` or `R8G8_UNORM`.
    pub fn parse(name: &str, std140: bool) -> Option<Self> {
        // The conformance scripts expect a data type's first number to be red, even in these.
        let red_first = name
            .strip_prefix("B8G8R8")
            .map(|rest| format!("R8G8B8{rest}"));
        if let Some(format) = Format::named(red_first.as_deref().unwrap_or(name)) {
            return Some(Self::of_format(format));
        }
        let element = name.strip_suffix("[]");
        let is_array = element.is_some();
        let element = element.unwrap_or(name);
        let (shape, component) = match element.strip_suffix('>') {
            Some(generic) => generic.split_once('<')?,
            None => ("", element),
        };
        let size = |digit: u8| usize::from(digit - b'0');
        let (columns, rows) = match *shape.as_bytes() {
            [] if component == element => (1, 1),
            [b'v', b'e', b'c', rows @ b'2'..=b'4'] => (1, size(rows)),
            [
                b'm',
                b'a',
                b't',
                columns @ b'2'..=b'4',
                b'x',
                rows @ b'2'..=b'4',
            ] => (size(columns), size(rows)),
            _ => return None,
        };
        let component = Component::parse(component)?;
        let is_padded = rows == 3 || (std140 && (is_array || columns > 1));
        let column = component.bytes * if is_padded { 4 } else { rows };
        let field = |index| Field {
            offset: index / rows * column + index % rows * component.bytes,
            component,
        };
        Some(Self {
            fields: (0..columns * rows).map(field).collect(),
            size: columns * column,
            alignment: column,
            format: vector_format(component, rows).filter(|_| columns == 1),
        })
    }

    /// A script gives the bits of each channel in the order of memory, or those of a packed texel.
    pub fn of_format(format: Format) -> Self {
        let (kind, count) = match format.numeric {
            _ if format.is_packed => (Kind::Unsigned, 1),
            Numeric::Sfloat => (Kind::Float, format.channel_count()),
            _ if format.is_signed() => (Kind::Signed, format.channel_count()),
            _ => (Kind::Unsigned, format.channel_count()),
        };
        let bytes = format.size / count;
        let field = |index| Field {
            offset: index * bytes,
            component: Component { kind, bytes },
        };
        Self {
            fields: (0..count).map(field).collect(),
            size: format.size,
            alignment: bytes,
            format: Some(format),
        }
    }

    /// Lays out `members`, of which there is at least one, each at its own offset if it has one.
    /// `None` if two of them overlap, or one ends beyond `stride`.
    pub fn structure(
        members: &[(&Self, Option<u32>)],
        stride: Option<u32>,
        std140: bool,
    ) -> Option<Self> {
        let (mut fields, mut end) = (Vec::new(), 0usize);
        let mut alignment = if std140 { STD140_ALIGNMENT } else { 1 };
        for &(member, offset) in members {
            let next = end.checked_next_multiple_of(member.alignment)?;
            let start = offset.map_or(next, |offset| offset as usize);
            end = start.checked_add(member.size).filter(|_| start >= end)?;
            alignment = alignment.max(member.alignment);
            fields.extend(member.fields.iter().map(|&field| Field {
                offset: start + field.offset,
                ..field
            }));
        }
        let aligned = end.checked_next_multiple_of(alignment)?;
        let size = stride.map_or(aligned, |stride| stride as usize);
        (size >= end).then(|| Self {
            fields: fields.into(),
            size,
            alignment,
            format: None,
        })
    }

    /// The numbers that one element takes.
    pub fn components(&self) -> usize {
        self.fields.len()
    }

    /// Whether the same bytes hold the same numbers in both.
    pub fn is_like(&self, other: &Self) -> bool {
        self.size == other.size && self.fields == other.fields
    }

    /// The `index`th number of a buffer.
    pub fn field(&self, index: usize) -> Field {
        let (element, field) = (
            index / self.components(),
            self.fields[index % self.components()],
        );
        Field {
            offset: element
                .saturating_mul(self.size)
                .saturating_add(field.offset),
            ..field
        }
    }

    /// The number that the byte at `offset` is part of. A byte of padding is one by itself.
    pub fn field_at(&self, offset: usize) -> Field {
        let first = offset / self.size * self.components();
        let mut fields = (first..first + self.components()).map(|index| self.field(index));
        let found = fields.find(|it| (it.offset..it.offset + it.component.bytes).contains(&offset));
        let (kind, bytes) = (Kind::Unsigned, 1);
        found.unwrap_or(Field {
            offset,
            component: Component { kind, bytes },
        })
    }

    /// Each number in `bytes`.
    pub fn numbers(&self, bytes: &[u8]) -> impl Iterator<Item = Number> {
        let fields = (0..).map(|index| self.field(index));
        fields.map_while(|Field { offset, component }| component.read(bytes, offset))
    }

    /// Lays out `elements` whole elements, taking each number from `number`.
    pub fn encode(&self, elements: usize, number: impl Fn(usize) -> Number) -> Vec<u8> {
        let mut bytes = vec![0; elements * self.size];
        for index in 0..elements * self.components() {
            let Field { offset, component } = self.field(index);
            let bits = component.bits(number(index)).to_le_bytes();
            bytes[offset..][..component.bytes].copy_from_slice(&bits[..component.bytes]);
        }
        bytes
    }
}

fn vector_format(component: Component, len: usize) -> Option<Format> {
    let channel = |letter| format!("{letter}{}", 8 * component.bytes);
    let channels: String = "RGBA".chars().take(len).map(channel).collect();
    let numeric = match component.kind {
        Kind::Signed => "SINT",
        Kind::Unsigned => "UINT",
        Kind::Float => "SFLOAT",
    };
    Format::named(&format!("{channels}_{numeric}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn padding_follows_amber() {
        let size = |name, std140| DataType::parse(name, std140).unwrap().size;
        assert_eq!(size("float", true), 4);
        assert_eq!(size("int32[]", true), 16);
        assert_eq!(size("int32[]", false), 4);
        assert_eq!(size("vec3<float>", false), 16);
        assert_eq!(size("R32G32B32_SFLOAT", false), 12);
        assert_eq!(size("vec2<float>", true), 8);
        assert_eq!(size("mat3x2<float>", false), 24);
        assert_eq!(size("mat3x2<float>", true), 48);
        for name in ["vec5<float>", "<float>", "vec2<>", "int", "vec2<float"] {
            assert!(DataType::parse(name, false).is_none(), "{name}");
        }
    }

    #[test]
    fn members_are_aligned_and_may_not_overlap() {
        let [float, pair] =
            ["float", "vec2<float>"].map(|name| DataType::parse(name, false).unwrap());
        let layout = |offset, stride, std140| {
            let members = [(&float, None), (&pair, offset), (&float, None)];
            let ty = DataType::structure(&members, stride, std140)?;
            Some([1, 3, 4].map(|index| ty.field(index).offset))
        };
        assert_eq!(layout(None, None, false), Some([8, 16, 24]));
        assert_eq!(layout(None, None, true), Some([8, 16, 32]));
        assert_eq!(layout(Some(4), Some(40), true), Some([4, 12, 40]));
        assert_eq!(layout(Some(2), None, false), None);
        assert_eq!(layout(None, Some(16), false), None);
    }
}
