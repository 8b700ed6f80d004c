//! What a pass changes on purpose, although the application can see it.

use super::Id;
use crate::grammar::ExecutionMode;

/// One deliberate change to a module's interface, which the application is expected to follow.
///
/// A pass [announces](crate::passes::Context::announce) it, and a comparison then allows that change
/// and no other. Its ids are those of the changed module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Adaptation {
    /// The application now binds to `variable` what it used to bind elsewhere. That may be an image
    /// which is now combined with a sampler.
    Descriptor {
        /// A global variable.
        variable: Id,
        /// The descriptor set that it came from.
        set: u32,
        /// The binding that it came from.
        binding: u32,
        /// Its place among the descriptors of that binding, if that was an array or a struct.
        element: u32,
    },
    /// The application now puts a member of a block at another offset.
    Offset {
        /// The struct type.
        ty: Id,
        /// The member's index.
        member: u32,
        /// The offset that it had.
        offset: u32,
    },
    /// A result was given `RelaxedPrecision`.
    Relaxed {
        /// The result.
        value: Id,
    },
    /// An execution mode without arguments was taken away.
    DroppedMode {
        /// The function of the entry point.
        function: Id,
        /// The mode.
        mode: ExecutionMode,
    },
}
