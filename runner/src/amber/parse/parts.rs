//! A pipeline while the script is being read.

use std::collections::BTreeMap;

use spvcheck_engine::interp::device::command::{Attribute, Descriptor, Indices, Sampler, View};

use crate::amber::script::Attachment;

/// What a block has said. A later line replaces an earlier one for the same stage or place.
#[derive(Clone)]
pub(super) struct Parts {
    pub is_compute: bool,
    /// For the vertex, fragment and compute stages.
    pub stages: [Option<Attachment>; 3],
    pub size: [u32; 2],
    /// The buffer and the mip level at each location.
    pub colours: BTreeMap<u32, (usize, u32)>,
    /// The same as views, once the block has ended.
    pub targets: BTreeMap<u32, View>,
    pub descriptors: BTreeMap<(u32, u32), Vec<Bound>>,
    pub push_constants: Option<usize>,
    pub attributes: BTreeMap<u32, Attribute>,
    pub indices: Option<Indices>,
}

/// An element of a binding, which may yet lack its size.
#[derive(Clone)]
pub(super) enum Bound {
    Known(Descriptor),
    Bytes {
        line: usize,
        buffer: usize,
        offset: usize,
        len: Option<usize>,
        is_storage: bool,
    },
    Image {
        line: usize,
        buffer: usize,
        level: u32,
        is_storage: bool,
        sampler: Option<Sampler>,
    },
}
