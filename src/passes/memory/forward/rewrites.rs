//! The rewrites of the passes that forward loads, and the one edit that replaces a load.

use crate::grammar::{Decoration, Op};
use crate::ir::{Editor, Id, Inst, Module};
use crate::passes::Rewrite;

pub(in crate::passes::memory) const FORWARD_STORE: Rewrite = Rewrite::new(
    "forward-store",
    "replaces a load by the value that was stored there",
);
pub(in crate::passes::memory) const REUSE_LOAD: Rewrite = Rewrite::new(
    "reuse-load",
    "replaces a load by an earlier one of the same memory",
);
pub(in crate::passes::memory) const UNCHANGING_STORE: Rewrite = Rewrite::new(
    "remove-unchanging-store",
    "removes a store of the value that is already there",
);
pub(in crate::passes::memory) const UNREAD_STORE: Rewrite = Rewrite::new(
    "remove-unread-store",
    "removes a store that nothing can read",
);
pub(in crate::passes::memory) const FORWARD_ONLY_STORE: Rewrite = Rewrite::new(
    "forward-only-store",
    "replaces the loads that a local's only store dominates",
);
pub(in crate::passes::memory) const REWRITE_LOADS: Rewrite = Rewrite::new(
    "rewrite-loads",
    "replaces the loads of a local by stored values and phis",
);
pub(in crate::passes::memory) const PROMOTE: Rewrite = Rewrite::new(
    "promote-local",
    "replaces a local, its loads and its stores by values and phis",
);

/// Whether the users of `load` may use `value` instead.
pub(super) fn can_forward(module: &Module, load: Inst, value: Id) -> bool {
    // The result of an `OpSampledImage` must not leave its block.
    module.op_of(value) != Op::SampledImage
        || module.users(module.result(load)).all(|user| {
            module.block_of(user) == module.defining_block(value)
                && !matches!(module.op(user), Op::Phi | Op::Select)
        })
}

/// Replaces `load` by the `value` that it is known to read.
pub(super) fn forward(edit: &mut Editor<'_>, load: Inst, value: Id) {
    let is_non_uniform = |id| edit.has_decoration(id, Decoration::NonUniform);
    // The decoration holds for the load alone, and descriptor accesses depend on it.
    if is_non_uniform(edit.result(load)) && !is_non_uniform(value) {
        edit.replace(load, Op::CopyObject, [value]);
    } else {
        edit.replace_with(load, value);
    }
}
