//! `BUFFER` and its initializers.

use super::Parser;
use crate::amber::data::{Component, DataType, Number};
use crate::amber::script::{Buffer, Format};
use crate::amber::tokens::Tokens;
use crate::report::diagnostic::Result;
use crate::report::source::Source;

const IMAGE_FORMATS: &[&str] = &["B8G8R8A8_UNORM", "R8G8B8A8_UNORM"];

impl Parser<'_> {
    pub(super) fn buffer(&mut self) -> Result<()> {
        let name = self
            .declare("buffer", self.script.buffers.len())?
            .to_owned();
        let (format, bytes) = match self.tokens.word("DATA_TYPE or FORMAT")? {
            "DATA_TYPE" => {
                let ty = self.data_type()?;
                (Format::Data(ty), self.initializer(ty)?)
            }
            "FORMAT" => {
                let format = self.tokens.word("a format")?;
                if !IMAGE_FORMATS.contains(&format) {
                    return Err(self.tokens.refuse("format", format, IMAGE_FORMATS));
                }
                (
                    Format::Image {
                        width: 0,
                        height: 0,
                    },
                    Vec::new(),
                )
            }
            other => {
                return Err(self
                    .tokens
                    .refuse("buffer kind", other, &["DATA_TYPE", "FORMAT"]));
            }
        };
        self.script.buffers.push(Buffer {
            name,
            format,
            bytes,
        });
        Ok(())
    }

    fn data_type(&mut self) -> Result<DataType> {
        let name = self.tokens.word("a data type")?;
        let std140 = self.tokens.peek() == Some("STD140");
        let ty = DataType::parse(name, std140).ok_or_else(|| {
            let types =
                "int8 to int64, uint8 to uint64, float16, float, double, vecN<T>, matCxR<T>";
            self.tokens.refuse("data type", name, &[types])
        })?;
        self.tokens.accept(if std140 { "STD140" } else { "STD430" });
        Ok(ty)
    }

    fn initializer(&mut self, ty: DataType) -> Result<Vec<u8>> {
        match self.tokens.word("DATA or SIZE")? {
            "DATA" => {
                let line = self.tokens.line();
                let (numbers, has_end) = numbers(&mut self.tokens, ty.component)?;
                if !has_end {
                    return Err(self.tokens.error_at_line(line, "this DATA has no END"));
                }
                let elements = self.whole_elements(&numbers, ty)?;
                self.reserve(elements as u64, ty.size())?;
                Ok(ty.encode(elements, |index| numbers[index]))
            }
            "SIZE" => {
                let elements: usize = self.tokens.parse("a number of elements")?;
                self.reserve(elements as u64, ty.size())?;
                self.sized_initializer(ty, elements)
            }
            other => Err(self.tokens.refuse("initializer", other, &["DATA", "SIZE"])),
        }
    }

    fn sized_initializer(&mut self, ty: DataType, elements: usize) -> Result<Vec<u8>> {
        match self.tokens.word("FILL, SERIES_FROM or FILE")? {
            "FILL" => {
                let number = self.tokens.number(ty.component)?;
                Ok(ty.encode(elements, |_| number))
            }
            "SERIES_FROM" => {
                let first = self.tokens.number(ty.component)?;
                self.tokens.expect("INC_BY")?;
                let step = self.tokens.number(ty.component)?;
                Ok(ty.encode(elements, |index| first.advance(step, index)))
            }
            "FILE" => {
                self.tokens.expect("TEXT")?;
                let path = self.folder.join(self.tokens.word("a file name")?);
                let file =
                    Source::read(&path).map_err(|error| self.tokens.error(error.to_string()))?;
                let (numbers, _) = numbers(&mut Tokens::new(&file), ty.component)?;
                match self.whole_elements(&numbers, ty)? {
                    // As in Amber, a longer file makes the buffer longer.
                    found if found >= elements => {
                        self.reserve((found - elements) as u64, ty.size())?;
                        Ok(ty.encode(found, |index| numbers[index]))
                    }
                    found => Err(self.tokens.error(format!(
                        "this file holds only {found} of {elements} elements"
                    ))),
                }
            }
            other => {
                Err(self
                    .tokens
                    .refuse("initializer", other, &["FILL", "SERIES_FROM", "FILE TEXT"]))
            }
        }
    }

    fn whole_elements(&self, numbers: &[Number], ty: DataType) -> Result<usize> {
        let (count, each) = (numbers.len(), ty.components());
        if !count.is_multiple_of(each) {
            return Err(self.tokens.error(format!(
                "{count} numbers do not make whole elements of {each}"
            )));
        }
        Ok(count / each)
    }
}

/// The numbers up to `END` or the end of the text, and whether there was an `END`.
fn numbers(tokens: &mut Tokens<'_>, component: Component) -> Result<(Vec<Number>, bool)> {
    let mut numbers = Vec::new();
    while let Some(word) = tokens.next_anywhere() {
        if word == "END" {
            return Ok((numbers, true));
        }
        numbers.push(tokens.as_number(word, component)?);
    }
    Ok((numbers, false))
}
