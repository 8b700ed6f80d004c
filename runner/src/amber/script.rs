//! A parsed Amber script. Its parts refer to each other by index, and the parser has checked every index.

use std::collections::BTreeMap;
use std::ops::Range;

use spvcheck_engine::interp::Stage;
use spvcheck_engine::interp::device::command::{Bindings, Comparison, Draw, Entry, Image, View};
use spvcheck_engine::text::TargetEnv;

use super::data::DataType;
use super::number::Number;

#[derive(Default)]
pub(super) struct Script {
    /// The features, properties and extensions that a driver must have.
    pub needs: Vec<String>,
    pub shaders: Vec<Shader>,
    pub buffers: Vec<Buffer>,
    pub pipelines: Vec<Pipeline>,
    pub commands: Vec<Command>,
}

pub(super) struct Shader {
    pub line: usize,
    pub stage: Stage,
    /// `None` for `PASSTHROUGH`.
    pub code: Option<Code>,
}

pub(super) struct Code {
    pub language: Language,
    /// Its bytes in the script.
    pub span: Range<usize>,
    pub first_line: usize,
    pub target_env: Option<TargetEnv>,
}

#[derive(Clone, Copy)]
pub(super) enum Language {
    Assembly,
    Glsl,
}

pub(super) struct Buffer {
    pub name: String,
    pub ty: DataType,
    /// Its size as an image, if it was declared with one or is a pipeline's colour target.
    pub image: Option<Image>,
    /// The first contents.
    pub bytes: Vec<u8>,
}

pub(super) struct Pipeline {
    /// A compute shader, or a vertex and then a fragment shader.
    pub stages: Vec<Attachment>,
    pub bindings: Bindings,
    /// The colour target at each location.
    pub targets: BTreeMap<u32, View>,
}

#[derive(Clone)]
pub(super) struct Attachment {
    pub shader: usize,
    pub entry: Entry,
}

pub(super) struct Command {
    pub line: usize,
    pub action: Action,
}

pub(super) enum Action {
    SetClearColour {
        pipeline: usize,
        colour: [u8; 4],
    },
    Clear {
        pipeline: usize,
    },
    Copy {
        from: usize,
        to: usize,
    },
    Dispatch {
        pipeline: usize,
        workgroups: [u32; 3],
    },
    Draw {
        pipeline: usize,
        draw: Draw,
    },
    Expect {
        buffer: usize,
        expectation: Expectation,
    },
    /// These commands hold no other `Repeat`.
    Repeat {
        count: u32,
        commands: Vec<Command>,
    },
}

impl Command {
    /// How many expectations carrying it out decides.
    pub fn expectation_count(&self) -> usize {
        match &self.action {
            Action::Expect { .. } => 1,
            Action::Repeat { count, commands } => (commands.iter().map(Self::expectation_count))
                .sum::<usize>()
                .saturating_mul(*count as usize),
            _ => 0,
        }
    }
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
    /// Every pixel of `area` starts with these three or four channels, from 0 to 255.
    Pixels {
        area: Rect,
        channels: Vec<u8>,
        tolerances: Tolerances,
    },
    /// The components from the byte at `offset` on.
    Values {
        offset: usize,
        comparison: Comparison,
        tolerances: Tolerances,
        values: Vec<Number>,
    },
    EqualTo {
        other: usize,
    },
    HistogramNear {
        other: usize,
        tolerance: f64,
    },
    /// The root of the mean of the components' squared differences is at most `tolerance`.
    RootMeanSquareNear {
        other: usize,
        tolerance: f64,
    },
}

/// None, one for all, or one for each channel or component in turn.
#[derive(Default)]
pub(super) struct Tolerances(pub Vec<Tolerance>);

impl Tolerances {
    pub fn get(&self, index: usize) -> Option<Tolerance> {
        Some(self.0[index.checked_rem(self.0.len())?])
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Tolerance {
    Absolute(f64),
    /// A fraction of the expected value.
    Relative(f64),
}

impl Tolerance {
    /// The greatest distance from `wanted` that it allows.
    pub fn around(self, wanted: f64) -> f64 {
        match self {
            Self::Absolute(limit) => limit,
            Self::Relative(fraction) => fraction * wanted.abs(),
        }
    }
}
