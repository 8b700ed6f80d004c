//! The names of types and formats, and `STRUCT` blocks.

use spvcheck_engine::interp::device::format::Format;

use super::Parser;
use crate::amber::data::{DataType, Field};
use crate::report::diagnostic::Result;

impl Parser<'_> {
    /// A type's name, and then its layout if it is given one.
    pub(super) fn data_type(&mut self) -> Result<DataType> {
        let name = self.tokens.word("a data type")?;
        let std140 = self.tokens.peek() == Some("STD140");
        let ty = self.type_named(name, std140)?;
        self.tokens.accept(if std140 { "STD140" } else { "STD430" });
        Ok(ty)
    }

    /// `name` is the word last read.
    fn type_named(&self, name: &str, std140: bool) -> Result<DataType> {
        let structure = self.names.get(&("structure", name));
        let structure = structure.and_then(|&index| self.structures.get(index));
        let structure = structure.map(|layouts| layouts[usize::from(std140)].clone());
        structure.or(DataType::parse(name, std140)).ok_or_else(|| {
            let scalars = "int8 to int64, uint8 to uint64, float16, float, double";
            let others = "vecN<T>, matCxR<T>, a format, a STRUCT above";
            self.tokens.refuse("data type", name, &[scalars, others])
        })
    }

    pub(super) fn format(&mut self) -> Result<Format> {
        let name = self.tokens.word("a format")?;
        Format::named(name).ok_or_else(|| {
            let formats = [
                "Vulkan's uncompressed colour formats",
                "D16_UNORM",
                "D32_SFLOAT",
            ];
            self.tokens.refuse("format", name, &formats)
        })
    }

    pub(super) fn structure(&mut self) -> Result<()> {
        let line = self.tokens.line();
        self.declare("structure", self.structures.len())?;
        let stride = self.tokens.option("STRIDE", "a number of bytes")?;
        let mut members = Vec::new();
        while let Some(name) = self.tokens.next_in_block("STRUCT", line)? {
            let layouts = [self.type_named(name, false)?, self.type_named(name, true)?];
            self.reserve(layouts[0].components(), 2 * size_of::<Field>())?;
            self.tokens.word("a member's name")?;
            members.push((layouts, self.tokens.option("OFFSET", "a number of bytes")?));
        }
        let error = |message| self.tokens.error_at_line(line, message);
        if members.is_empty() {
            return Err(error("this STRUCT has no members"));
        }
        let lay_out = |std140: bool| {
            let members: Vec<_> = (members.iter())
                .map(|(layouts, offset)| (&layouts[usize::from(std140)], *offset))
                .collect();
            DataType::structure(&members, stride, std140)
                .ok_or_else(|| error("the members of this STRUCT overlap, or exceed its STRIDE"))
        };
        self.structures.push([lay_out(false)?, lay_out(true)?]);
        Ok(())
    }
}
