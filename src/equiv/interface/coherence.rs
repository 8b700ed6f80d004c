//! How far an access takes part in the Vulkan memory model, which has no `Coherent` decoration.

use std::fmt;

use crate::grammar::{ImageOperands, MemoryAccess, Op};
use crate::ir::{Inst, Module, ops};

/// Later variants promise more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Coherence {
    Private,
    /// Barriers order it.
    NonPrivate,
    /// It is made available or visible by itself, as `Coherent` asks.
    Published,
}

impl fmt::Display for Coherence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Coherence::Private => "private",
            Coherence::NonPrivate => "non-private",
            Coherence::Published => "made available or visible",
        })
    }
}

impl Coherence {
    /// That of the read, or else the write, that `inst` makes. `None` for an atomic and the like.
    pub fn of(module: &Module, inst: Inst, writes: bool) -> Option<Coherence> {
        let (is_published, is_non_private) = match module.op(inst) {
            Op::ImageRead | Op::ImageSparseRead | Op::ImageWrite => {
                let mask = module.get::<ops::ImageAccess>(inst)?.image_operands.mask;
                let publishes = ImageOperands::MakeTexelAvailable | ImageOperands::MakeTexelVisible;
                (
                    mask.intersects(publishes),
                    mask.contains(ImageOperands::NonPrivateTexel),
                )
            }
            _ => {
                let mask = match module.get::<ops::AnyCopyMemory>(inst) {
                    Some(copy) if !writes && copy.source_memory_access.is_present() => {
                        copy.source_memory_access.mask
                    }
                    Some(copy) => copy.memory_access.mask,
                    None => module.load_or_store(inst)?.1.mask,
                };
                let publishes = if writes {
                    MemoryAccess::MakePointerAvailable
                } else {
                    MemoryAccess::MakePointerVisible
                };
                (
                    mask.contains(publishes),
                    mask.contains(MemoryAccess::NonPrivatePointer),
                )
            }
        };
        Some(match (is_published, is_non_private) {
            (true, _) => Coherence::Published,
            (false, true) => Coherence::NonPrivate,
            (false, false) => Coherence::Private,
        })
    }
}
