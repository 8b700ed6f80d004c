//! `BUFFER` and `IMAGE`, their initializers, and the sizes that later commands give them.

use std::num::NonZeroU32;

use spvcheck_engine::interp::device::command::Image;
use spvcheck_engine::interp::device::format::Format;

use super::Parser;
use crate::amber::data::DataType;
use crate::amber::number::Number;
use crate::amber::script::Buffer;
use crate::amber::tokens::Tokens;
use crate::report::diagnostic::Result;
use crate::report::source::Source;

/// What decides a buffer's size as an image.
pub(super) struct Sizing {
    pub levels: u32,
    /// Whether a command depends on the size that it has, so that a pipeline may not change it.
    pub is_fixed: bool,
}

#[derive(Clone, Copy)]
enum Initializer {
    Data,
    Fill,
    Series,
    File,
}

impl Parser<'_> {
    pub(super) fn buffer(&mut self) -> Result<()> {
        let (buffer, has_contents) = self.declare_buffer()?;
        if has_contents {
            let elements = self.tokens.option("SIZE", "a number of elements")?;
            let ty = self.script.buffers[buffer].ty.clone();
            self.script.buffers[buffer].bytes = self.contents(&ty, elements)?;
        }
        Ok(())
    }

    pub(super) fn image(&mut self) -> Result<()> {
        let (buffer, _) = self.declare_buffer()?;
        let choices = [("DIM_1D", 1), ("DIM_2D", 2), ("DIM_3D", 3)];
        let dimensions = self.tokens.choose("kind of image", &choices)?;
        let mut size = [1; 3];
        for (size, keyword) in size
            .iter_mut()
            .zip(&["WIDTH", "HEIGHT", "DEPTH"][..dimensions])
        {
            self.tokens.expect(keyword)?;
            *size = self.extent()?;
        }
        let image = self.size_image(buffer, dimensions, size)?;
        if self.tokens.peek().is_some() {
            // What is given is level 0. Its memory is counted again while it is read.
            let (ty, len) = (
                self.script.buffers[buffer].ty.clone(),
                image.bytes_of(0).end,
            );
            self.memory_left += len as u64;
            let bytes = self.contents(&ty, Some(len / ty.size))?;
            if bytes.len() != len {
                let (found, wanted) = (bytes.len() / ty.size, len / ty.size);
                let message = format!("{found} texels are given for an image of {wanted}");
                return Err(self.tokens.error(message));
            }
            self.script.buffers[buffer].bytes[..len].copy_from_slice(&bytes);
        }
        Ok(())
    }

    /// Reads a name and a type. Also tells whether that is a `DATA_TYPE`.
    fn declare_buffer(&mut self) -> Result<(usize, bool)> {
        let name = self.declare("buffer", self.script.buffers.len())?;
        let kinds = [("DATA_TYPE", true), ("FORMAT", false)];
        let is_data = self.tokens.choose("buffer kind", &kinds)?;
        let ty = match is_data {
            true => self.data_type()?,
            false => DataType::of_format(self.format()?),
        };
        let buffer = self.add_buffer(name, ty, Vec::new());
        if let Some(levels) = self.tokens.option("MIP_LEVELS", "a number of at least 1")? {
            self.buffers[buffer].levels = NonZeroU32::get(levels);
        }
        Ok((buffer, is_data))
    }

    pub(super) fn add_buffer(&mut self, name: &str, ty: DataType, bytes: Vec<u8>) -> usize {
        self.script.buffers.push(Buffer {
            name: name.to_owned(),
            ty,
            image: None,
            bytes,
        });
        self.buffers.push(Sizing {
            levels: 1,
            is_fixed: false,
        });
        self.buffers.len() - 1
    }

    /// The format of a buffer whose elements must be texels, with no padding.
    pub(super) fn texel_format(&self, buffer: usize) -> Result<Format> {
        let Buffer { name, ty, .. } = &self.script.buffers[buffer];
        let format = ty.format.filter(|format| format.size == ty.size);
        format
            .ok_or_else(|| (self.tokens).error(format!("the elements of `{name}` are not texels")))
    }

    /// Makes a buffer an image of this size, keeping the bytes that it has.
    pub(super) fn size_image(
        &mut self,
        buffer: usize,
        dimensions: usize,
        size: [u32; 3],
    ) -> Result<Image> {
        let Sizing { levels, is_fixed } = self.buffers[buffer];
        let image = Image {
            format: self.texel_format(buffer)?,
            dimensions,
            size,
            levels,
        };
        let Buffer { name, bytes, .. } = &self.script.buffers[buffer];
        if let Some(earlier) = self.script.buffers[buffer].image
            && is_fixed
            && earlier != image
        {
            let [width, height, _] = earlier.size;
            let message = format!("an earlier command made `{name}` {width}x{height}");
            return Err(self.tokens.error(message));
        }
        if size.iter().all(|size| size.unbounded_shr(levels - 1) == 0) {
            let message = format!("`{name}` is too small for {levels} mip levels");
            return Err(self.tokens.error(message));
        }
        self.reserve(image.byte_count().saturating_sub(bytes.len()), 1)?;
        let buffer = &mut self.script.buffers[buffer];
        buffer.bytes.resize(image.byte_count(), 0);
        buffer.image = Some(image);
        Ok(image)
    }

    /// Every initializer but `DATA` needs the number of `elements`.
    fn contents(&mut self, ty: &DataType, elements: Option<usize>) -> Result<Vec<u8>> {
        let initializers = [
            ("DATA", Initializer::Data),
            ("FILL", Initializer::Fill),
            ("SERIES_FROM", Initializer::Series),
            ("FILE", Initializer::File),
        ];
        let component = ty.field(0).component;
        match (self.tokens.choose("initializer", &initializers)?, elements) {
            (Initializer::Data, _) => {
                let line = self.tokens.line();
                let (numbers, has_end) = numbers(&mut self.tokens, ty)?;
                if !has_end {
                    return Err(self.tokens.error_at_line(line, "this DATA has no END"));
                }
                self.encode(ty, &numbers, elements.unwrap_or(0))
            }
            (_, None) => Err(self.tokens.error("expected SIZE before this")),
            (Initializer::Fill, Some(elements)) => {
                self.reserve(elements, ty.size)?;
                let number = self.tokens.number(component)?;
                Ok(ty.encode(elements.min(1), |_| number).repeat(elements))
            }
            (Initializer::Series, Some(elements)) => {
                self.reserve(elements, ty.size)?;
                let first = self.tokens.number(component)?;
                self.tokens.expect("INC_BY")?;
                let step = self.tokens.number(component)?;
                Ok(ty.encode(elements, |index| first.advance(step, index)))
            }
            (Initializer::File, Some(elements)) => {
                self.tokens.expect("TEXT")?;
                let path = self.folder.join(self.tokens.word("a file name")?);
                let file = Source::read(&path).map_err(|error| self.tokens.error(error))?;
                let (numbers, _) = numbers(&mut Tokens::new(&file), ty)?;
                self.encode(ty, &numbers, elements)
            }
        }
    }

    /// As in Amber, more than `least` elements make the buffer longer.
    fn encode(&mut self, ty: &DataType, numbers: &[Number], least: usize) -> Result<Vec<u8>> {
        let (count, each) = (numbers.len(), ty.components());
        let found = count / each;
        if !count.is_multiple_of(each) {
            let message = format!("{count} numbers do not make whole elements of {each}");
            return Err(self.tokens.error(message));
        }
        if found < least {
            let message = format!("this holds only {found} of {least} elements");
            return Err(self.tokens.error(message));
        }
        self.reserve(found, ty.size)?;
        Ok(ty.encode(found, |index| numbers[index]))
    }
}

/// The numbers up to `END` or the end of the text, and whether there was an `END`.
fn numbers(tokens: &mut Tokens<'_>, ty: &DataType) -> Result<(Vec<Number>, bool)> {
    let mut numbers = Vec::new();
    while let Some(word) = tokens.next_anywhere() {
        if word == "END" {
            return Ok((numbers, true));
        }
        numbers.push(tokens.as_number(word, ty.field(numbers.len()).component)?);
    }
    Ok((numbers, false))
}
