//! Vertex and index data, and the three ways to draw.

use std::ops::Range;

use spvcheck_engine::interp::device::command::{Attribute, Draw, Indices, Topology};

use super::Parser;
use crate::amber::data::DataType;
use crate::amber::number::{Kind, Number};
use crate::amber::script::{Buffer, Rect};
use crate::report::diagnostic::Result;

/// The corners of a cell, as the columns and rows to add to its top left.
type Corners = &'static [[u32; 2]];

const RECT_STRIP: Corners = &[[0, 1], [0, 0], [1, 1], [1, 0]];
const CELL_TRIANGLES: Corners = &[[1, 1], [0, 1], [0, 0], [0, 0], [1, 0], [1, 1]];

impl Parser<'_> {
    pub(super) fn attribute(&mut self) -> Result<Attribute> {
        let buffer = self.reference("buffer")?;
        let location = self.location()?;
        let (mut format, mut offset, mut stride, mut per_instance) = (None, 0, None, false);
        while let Some(option) = self.tokens.next_on_line() {
            match option {
                "RATE" => {
                    let rates = [("vertex", false), ("instance", true)];
                    per_instance = self.tokens.choose("rate", &rates)?;
                }
                "FORMAT" => format = Some(self.format()?),
                "OFFSET" => offset = self.tokens.parse("a number of bytes")?,
                "STRIDE" => stride = Some(self.extent()? as usize),
                _ => {
                    let options = ["RATE", "FORMAT", "OFFSET", "STRIDE"];
                    return Err(self.tokens.refuse("option", option, &options));
                }
            }
        }
        let Buffer {
            name, ty, bytes, ..
        } = &self.script.buffers[buffer];
        if offset >= bytes.len() {
            let message = format!("`{name}` has only {} bytes", bytes.len());
            return Err(self.tokens.error(message));
        }
        let no_format = || (self.tokens).error(format!("the elements of `{name}` need a FORMAT"));
        Ok(Attribute {
            location,
            buffer,
            format: format.or(ty.format).ok_or_else(no_format)?,
            offset,
            stride: (stride.or(format.map(|format| format.size))).unwrap_or(ty.size),
            per_instance,
        })
    }

    pub(super) fn indices(&mut self) -> Result<Indices> {
        let buffer = self.reference("buffer")?;
        let ty = &self.script.buffers[buffer].ty;
        let (component, width) = (ty.field(0).component, ty.size);
        if component.kind == Kind::Float || component.bytes != width || width > 4 {
            return Err(self
                .tokens
                .error("indices are integers of 8, 16 or 32 bits"));
        }
        Ok(Indices { buffer, width })
    }

    pub(super) fn draw(&mut self, pipeline: usize) -> Result<Draw> {
        let parts = &self.pipelines[pipeline];
        let mut draw = Draw {
            topology: Topology::List,
            attributes: parts.attributes.values().copied().collect(),
            indices: parts.indices,
            vertices: 0..0,
            instances: 0..1,
            targets: parts.targets.clone(),
            size: parts.size,
        };
        let size = size_of_val(&draw.attributes[..]) + draw.targets.len() * size_of::<Draw>();
        self.reserve(1, size)?;
        match self.tokens.word("DRAW_RECT, DRAW_GRID or DRAW_ARRAY")? {
            "DRAW_RECT" => {
                let area = self.area()?;
                draw.topology = Topology::Strip;
                self.grid(&mut draw, area, [1, 1], RECT_STRIP)?;
            }
            "DRAW_GRID" => {
                let area = self.area()?;
                self.tokens.expect("CELLS")?;
                let cells = self.size()?;
                self.grid(&mut draw, area, cells, CELL_TRIANGLES)?;
            }
            "DRAW_ARRAY" => self.array(&mut draw)?,
            other => {
                let draws = ["DRAW_RECT", "DRAW_GRID", "DRAW_ARRAY"];
                return Err(self.tokens.refuse("draw", other, &draws));
            }
        }
        Ok(draw)
    }

    fn area(&mut self) -> Result<Rect> {
        self.tokens.expect("POS")?;
        let x = self.tokens.parse("a column")?;
        self.rect(x)
    }

    /// Makes the corners of the cells, in a buffer of their own, the only vertex data of `draw`.
    fn grid(
        &mut self,
        draw: &mut Draw,
        area: Rect,
        cells: [u32; 2],
        corners: Corners,
    ) -> Result<()> {
        let ty = DataType::parse("vec2<float>", false).expect("it is a type's name");
        let count = (cells.iter()).fold(corners.len() as u32, |count, &n| count.saturating_mul(n));
        self.reserve(count as usize, ty.size)?;
        let (starts, extents) = ([area.x, area.y], [area.width, area.height]);
        let bytes = ty.encode(count as usize, |index| {
            let (vertex, axis) = (index / 2, index % 2);
            let cell = (vertex / corners.len()) as u32;
            let line =
                [cell % cells[0], cell / cells[0]][axis] + corners[vertex % corners.len()][axis];
            let along = f64::from(extents[axis]) * f64::from(line) / f64::from(cells[axis]);
            Number::Float(
                2.0 * (f64::from(starts[axis]) + along) / f64::from(draw.size[axis]) - 1.0,
            )
        });
        let (stride, buffer) = (ty.size, self.add_buffer("", ty, bytes));
        draw.attributes = vec![Attribute {
            location: 0,
            buffer,
            format: self.texel_format(buffer)?,
            offset: 0,
            stride,
            per_instance: false,
        }];
        (draw.indices, draw.vertices) = (None, 0..count);
        Ok(())
    }

    fn array(&mut self, draw: &mut Draw) -> Result<()> {
        let topologies = [
            ("TRIANGLE_LIST", Topology::List),
            ("TRIANGLE_STRIP", Topology::Strip),
            ("TRIANGLE_FAN", Topology::Fan),
        ];
        self.tokens.expect("AS")?;
        draw.topology = self.tokens.choose("topology", &topologies)?;
        if !self.tokens.accept("INDEXED") {
            draw.indices = None;
        } else if draw.indices.is_none() {
            return Err(self.tokens.error("the pipeline has no INDEX_DATA"));
        }
        let len = |buffer: usize| self.script.buffers[buffer].bytes.len();
        // How many vertices or instances there is data for.
        let [vertices, instances] = [false, true].map(|per_instance| {
            let attributes = (draw.attributes.iter()).filter(|it| it.per_instance == per_instance);
            let count =
                |it: &Attribute| match len(it.buffer).checked_sub(it.offset + it.format.size) {
                    Some(rest) => rest / it.stride + 1,
                    None => 0,
                };
            attributes.map(count).min()
        });
        let vertices = (draw.indices.map(|it| len(it.buffer) / it.width)).or(vertices);
        draw.vertices = self.range(["START_IDX", "COUNT"], vertices, None)?;
        draw.instances = self.range(["START_INSTANCE", "INSTANCE_COUNT"], instances, Some(1))?;
        Ok(())
    }

    /// A start and a count, within what is `available`. With no `default` count, it takes the rest.
    fn range(
        &mut self,
        [start, count]: [&str; 2],
        available: Option<usize>,
        default: Option<u32>,
    ) -> Result<Range<u32>> {
        let available = available.map(|count| u32::try_from(count).unwrap_or(u32::MAX));
        let first: u32 = self.tokens.option(start, "a number")?.unwrap_or(0);
        let given = self.tokens.option(count, "a number")?.or(default);
        let Some(len) = given.or(available.map(|all| all.saturating_sub(first))) else {
            return Err((self.tokens).error(format!("without VERTEX_DATA, a draw needs a {count}")));
        };
        let available = available.unwrap_or(u32::MAX);
        match first.checked_add(len).filter(|&end| end <= available) {
            Some(end) => Ok(first..end),
            None => Err(self.tokens.error(format!(
                "{start} and {count} reach beyond the {available} that there is data for"
            ))),
        }
    }
}
