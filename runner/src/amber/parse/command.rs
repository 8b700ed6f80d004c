//! The commands that act: `CLEAR`, `RUN` and `EXPECT`.

use std::num::NonZeroU32;

use super::Parser;
use crate::amber::data::DataType;
use crate::amber::script::{Action, Command, Expectation, Format, PipelineKind, Rect, Tolerance};
use crate::report::diagnostic::Result;

/// About what the six vertices and two triangles of a grid's cell take while it is drawn.
const CELL_BYTES: usize = 1024;

impl Parser<'_> {
    /// Adds the command that `parse` reads.
    pub(super) fn action(&mut self, parse: fn(&mut Self) -> Result<Action>) -> Result<()> {
        let line = self.tokens.line();
        let action = parse(self)?;
        self.script.commands.push(Command { line, action });
        Ok(())
    }

    pub(super) fn clear_colour(&mut self) -> Result<()> {
        let pipeline = self.reference("pipeline")?;
        let colour = self.channels()?;
        self.clear_colours.insert(pipeline, colour);
        Ok(())
    }

    pub(super) fn clear(&mut self) -> Result<Action> {
        let pipeline = self.reference("pipeline")?;
        let PipelineKind::Graphics { framebuffer, .. } = self.script.pipelines[pipeline].kind
        else {
            return Err(self.tokens.error("a compute pipeline has nothing to clear"));
        };
        let colour = self
            .clear_colours
            .get(&pipeline)
            .copied()
            .unwrap_or_default();
        Ok(Action::Clear {
            framebuffer,
            colour,
        })
    }

    pub(super) fn run(&mut self) -> Result<Action> {
        let pipeline = self.reference("pipeline")?;
        if let PipelineKind::Compute(_) = self.script.pipelines[pipeline].kind {
            let mut count = || self.tokens.parse("a number of workgroups");
            let workgroups = [count()?, count()?, count()?];
            return Ok(Action::Dispatch {
                pipeline,
                workgroups,
            });
        }
        let draw = self.tokens.word("DRAW_RECT or DRAW_GRID")?;
        if !matches!(draw, "DRAW_RECT" | "DRAW_GRID") {
            return Err(self
                .tokens
                .refuse("draw", draw, &["DRAW_RECT", "DRAW_GRID"]));
        }
        self.tokens.expect("POS")?;
        let area = self.rect()?;
        let mut cells = [1, 1];
        if draw == "DRAW_GRID" {
            self.tokens.expect("CELLS")?;
            cells = self.size()?;
            self.reserve(u64::from(cells[0]) * u64::from(cells[1]), CELL_BYTES)?;
        }
        Ok(Action::Draw {
            pipeline,
            area,
            cells,
        })
    }

    pub(super) fn expect(&mut self) -> Result<Action> {
        let buffer = self.reference("buffer")?;
        let expectation = match self.tokens.word("IDX or a comparison")? {
            "IDX" => match self.script.buffers[buffer].format {
                Format::Image { .. } => self.pixels()?,
                Format::Data(ty) => self.values(ty)?,
            },
            "EQ_BUFFER" => Expectation::EqualTo {
                other: self.reference("buffer")?,
            },
            "EQ_HISTOGRAM_EMD_BUFFER" => {
                self.image_size(buffer)?;
                let other = self.reference("buffer")?;
                self.image_size(other)?;
                self.tokens.expect("TOLERANCE")?;
                let tolerance = self.tokens.parse("a tolerance")?;
                Expectation::HistogramNear { other, tolerance }
            }
            other => {
                let forms = ["IDX", "EQ_BUFFER", "EQ_HISTOGRAM_EMD_BUFFER"];
                return Err(self.tokens.refuse("expectation", other, &forms));
            }
        };
        Ok(Action::Expect {
            buffer,
            expectation,
        })
    }

    fn pixels(&mut self) -> Result<Expectation> {
        let area = self.rect()?;
        let channels = match self.tokens.word("EQ_RGBA or EQ_RGB")? {
            "EQ_RGBA" => self.channels::<4>()?.to_vec(),
            "EQ_RGB" => self.channels::<3>()?.to_vec(),
            other => {
                return Err(self
                    .tokens
                    .refuse("comparison", other, &["EQ_RGBA", "EQ_RGB"]));
            }
        };
        Ok(Expectation::Pixels { area, channels })
    }

    fn values(&mut self, ty: DataType) -> Result<Expectation> {
        let offset = self.tokens.parse("an offset in bytes")?;
        let has_tolerance = self.tokens.accept("TOLERANCE");
        let tolerance = has_tolerance.then(|| self.tolerance()).transpose()?;
        let comparison = self.tokens.word("EQ")?;
        if comparison != "EQ" {
            return Err(self.tokens.refuse("comparison", comparison, &["EQ"]));
        }
        let mut values = vec![self.tokens.number(ty.component)?];
        while let Some(word) = self.tokens.next_on_line() {
            values.push(self.tokens.as_number(word, ty.component)?);
        }
        Ok(Expectation::Values {
            offset,
            tolerance,
            values,
        })
    }

    fn tolerance(&mut self) -> Result<Tolerance> {
        let word = self.tokens.word("a tolerance")?;
        let tolerance = match word.strip_suffix('%') {
            Some(percent) => percent
                .parse()
                .map(|percent: f64| Tolerance::Relative(percent / 100.0)),
            None => word.parse().map(Tolerance::Absolute),
        };
        tolerance.map_err(|_| {
            self.tokens
                .error(format!("expected a tolerance, found `{word}`"))
        })
    }

    fn channels<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut channels = [0; N];
        for channel in &mut channels {
            *channel = self.tokens.parse("a channel from 0 to 255")?;
        }
        Ok(channels)
    }

    /// `x y SIZE width height`.
    fn rect(&mut self) -> Result<Rect> {
        let (x, y) = (self.tokens.parse("a column")?, self.tokens.parse("a row")?);
        self.tokens.expect("SIZE")?;
        let [width, height] = self.size()?;
        Ok(Rect {
            x,
            y,
            width,
            height,
        })
    }

    pub(super) fn size(&mut self) -> Result<[u32; 2]> {
        let mut extent = || {
            self.tokens
                .parse("a size of at least 1")
                .map(NonZeroU32::get)
        };
        Ok([extent()?, extent()?])
    }

    /// The size of a buffer that must be a framebuffer.
    pub(super) fn image_size(&self, buffer: usize) -> Result<[u32; 2]> {
        let buffer = &self.script.buffers[buffer];
        match buffer.format {
            Format::Image { width, height } => Ok([width, height]),
            Format::Data(_) => Err(self
                .tokens
                .error(format!("`{}` needs a FORMAT to be used so", buffer.name))),
        }
    }

    /// The type of a buffer that must hold data.
    pub(super) fn data_type_of(&self, buffer: usize) -> Result<DataType> {
        let buffer = &self.script.buffers[buffer];
        match buffer.format {
            Format::Data(ty) => Ok(ty),
            Format::Image { .. } => Err(self
                .tokens
                .error(format!("`{}` needs a DATA_TYPE to be used so", buffer.name))),
        }
    }
}
