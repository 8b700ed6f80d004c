//! A parsed Amber script. Its parts refer to each other by index, and the parser has checked every index.

use std::ops::Range;

use spvcheck_engine::interp::{Binding, Stage};
use spvcheck_engine::text::TargetEnv;

use super::data::{DataType, Number};

pub(super) struct Script {
    pub shaders: Vec<Shader>,
    pub buffers: Vec<Buffer>,
    pub pipelines: Vec<Pipeline>,
    pub commands: Vec<Command>,
}

pub(super) struct Shader {
    pub line: usize,
    pub stage: Stage,
    pub code: Code,
}

pub(super) enum Code {
    /// Copies input location 0 to the position.
    Passthrough,
    /// Assembly at these bytes of the script.
    Assembly {
        span: Range<usize>,
        first_line: usize,
        target_env: TargetEnv,
    },
}

pub(super) struct Buffer {
    pub name: String,
    pub format: Format,
    /// The first contents. An image holds red, green, blue and alpha in that order, whatever its format.
    pub bytes: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    Data(DataType),
    /// A framebuffer, which is empty until a pipeline gives it a size.
    Image {
        width: u32,
        height: u32,
    },
}

pub(super) struct Pipeline {
    pub kind: PipelineKind,
    pub bindings: Vec<(Binding, usize)>,
}

pub(super) enum PipelineKind {
    Compute(Attachment),
    Graphics {
        vertex: Attachment,
        fragment: Attachment,
        framebuffer: usize,
    },
}

pub(super) struct Attachment {
    pub shader: usize,
    pub entry_point: String,
    /// Each `SpecId` with the bits of its value.
    pub specialization: Vec<(u32, u64)>,
}

pub(super) struct Command {
    pub line: usize,
    pub action: Action,
}

pub(super) enum Action {
    Clear {
        framebuffer: usize,
        colour: [u8; 4],
    },
    Dispatch {
        pipeline: usize,
        workgroups: [u32; 3],
    },
    /// Draws `area` as a grid of `cells` rectangles across and down.
    Draw {
        pipeline: usize,
        area: Rect,
        cells: [u32; 2],
    },
    Expect {
        buffer: usize,
        expectation: Expectation,
    },
}

/// A rectangle of pixels, counted from the top left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Rect {
    pub x: u32,
    pub y: u32,
    pub width: u32,
    pub height: u32,
}

pub(super) enum Expectation {
    /// Every pixel of `area` starts with these three or four channels.
    Pixels {
        area: Rect,
        channels: Vec<u8>,
    },
    /// The components from the byte at `offset` on.
    Values {
        offset: usize,
        tolerance: Option<Tolerance>,
        values: Vec<Number>,
    },
    EqualTo {
        other: usize,
    },
    HistogramNear {
        other: usize,
        tolerance: f64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Tolerance {
    Absolute(f64),
    /// A fraction of the expected value.
    Relative(f64),
}
