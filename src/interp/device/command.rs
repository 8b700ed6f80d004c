//! What a dispatch or a draw is given, in terms that suit the interpreter and a driver alike.
//!
//! A `buffer` field is an index into the buffers that the command runs on.

use std::collections::BTreeMap;
use std::ops::Range;

use super::format::Format;

/// The type and size of an image. Its buffer holds each mip level in turn, row by row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image {
    pub format: Format,
    /// From 1 to 3.
    pub dimensions: usize,
    /// The size of level 0, with 1 for the dimensions that it lacks.
    pub size: [u32; 3],
    pub levels: u32,
}

impl Image {
    pub fn size_of(&self, level: u32) -> [u32; 3] {
        self.size.map(|size| size.unbounded_shr(level).max(1))
    }

    /// Where a level lies in the buffer.
    pub fn bytes_of(&self, level: u32) -> Range<usize> {
        let len = |level| {
            let sizes = self.size_of(level).into_iter();
            sizes.fold(self.format.size, |len, size| {
                len.saturating_mul(size as usize)
            })
        };
        let start = (0..level).map(len).fold(0, usize::saturating_add);
        start..start.saturating_add(len(level))
    }

    /// The bytes of all levels.
    pub fn byte_count(&self) -> usize {
        self.bytes_of(self.levels).start
    }
}

/// The levels of an image from `level` on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct View {
    pub buffer: usize,
    pub image: Image,
    pub level: u32,
}

/// Between mip levels, a sampler takes the nearest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sampler {
    pub magnify: Filter,
    pub minify: Filter,
    pub address_modes: [AddressMode; 3],
    pub border: Border,
    /// Whether the border is for an image of integers.
    pub integer_border: bool,
    pub min_lod: f32,
    pub max_lod: f32,
    /// Whether coordinates count texels.
    pub unnormalized: bool,
    pub compare: Option<Comparison>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filter {
    Nearest,
    Linear,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressMode {
    Repeat,
    MirroredRepeat,
    ClampToEdge,
    ClampToBorder,
    MirrorClampToEdge,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Border {
    TransparentBlack,
    OpaqueBlack,
    OpaqueWhite,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Never,
    Less,
    Equal,
    LessOrEqual,
    Greater,
    NotEqual,
    GreaterOrEqual,
    Always,
}

impl Comparison {
    pub fn holds<T: PartialOrd>(self, left: T, right: T) -> bool {
        match self {
            Self::Never => false,
            Self::Less => left < right,
            Self::Equal => left == right,
            Self::LessOrEqual => left <= right,
            Self::Greater => left > right,
            Self::NotEqual => left != right,
            Self::GreaterOrEqual => left >= right,
            Self::Always => true,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Descriptor {
    /// A uniform or storage buffer.
    Buffer {
        buffer: usize,
        bytes: Range<usize>,
        is_storage: bool,
    },
    TexelBuffer {
        buffer: usize,
        format: Format,
        is_storage: bool,
    },
    StorageImage(View),
    SampledImage(View, Option<Sampler>),
    Sampler(Sampler),
}

/// What the shaders of a pipeline can reach.
#[derive(Clone, Debug, Default)]
pub struct Bindings {
    /// The elements of each descriptor array, by set and binding. They are of one kind.
    pub descriptors: BTreeMap<(u32, u32), Vec<Descriptor>>,
    pub push_constants: Option<usize>,
}

/// Which entry point of a module runs, and how.
#[derive(Clone, Debug)]
pub struct Entry {
    pub name: String,
    pub specialization: Vec<Specialization>,
    pub subgroups: Subgroups,
}

impl Entry {
    pub fn named(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            specialization: Vec::new(),
            subgroups: Subgroups::default(),
        }
    }
}

/// The value for a `SpecId`.
#[derive(Clone, Copy, Debug)]
pub struct Specialization {
    pub id: u32,
    pub bits: u64,
    /// The bytes of its type.
    pub size: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Subgroups {
    /// `None` leaves it to the device.
    pub size: Option<SubgroupSize>,
    /// Whether each must start with all its invocations.
    pub full: bool,
    /// Whether the device may choose any of its sizes.
    pub varying: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SubgroupSize {
    Least,
    Exactly(u32),
    Greatest,
}

/// Triangles, drawn with no blending, culling or depth test.
#[derive(Clone, Debug)]
pub struct Draw {
    pub topology: Topology,
    pub attributes: Vec<Attribute>,
    pub indices: Option<Indices>,
    /// The vertices, or the indices if there are any.
    pub vertices: Range<u32>,
    pub instances: Range<u32>,
    /// The colour target at each location. The first level of each view has the size below.
    pub targets: BTreeMap<u32, View>,
    pub size: [u32; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topology {
    List,
    Strip,
    Fan,
}

/// An input of the vertex shader.
#[derive(Clone, Copy, Debug)]
pub struct Attribute {
    pub location: u32,
    pub buffer: usize,
    pub format: Format,
    pub offset: usize,
    pub stride: usize,
    pub per_instance: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Indices {
    pub buffer: usize,
    /// The bytes of each: 1, 2 or 4.
    pub width: usize,
}

impl Draw {
    /// The `VertexIndex` of each vertex, as far as there are indices for them.
    pub fn vertex_indices(&self, buffers: &[Vec<u8>]) -> Vec<u32> {
        let Some(Indices { buffer, width }) = self.indices else {
            return self.vertices.clone().collect();
        };
        let all = buffers[buffer].chunks_exact(width);
        (all.skip(self.vertices.start as usize)
            .take(self.vertices.len()))
        .map(|bytes| {
            bytes
                .iter()
                .rfold(0, |index, &byte| index << 8 | u32::from(byte))
        })
        .collect()
    }
}
