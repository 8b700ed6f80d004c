//! Passes that turn variables into values, or shorten the way to them.
//!
//! They share what is done with a variable ([`accesses`]), in what order ([`timeline`]), and which
//! write each load sees ([`forward`]).

mod accesses;
mod combine;
mod copies;
mod debug;
mod forward;
mod initialize;
mod narrow;
mod private;
mod split;
mod timeline;
mod widen;

use super::{Context, Pass, PassResult};
use crate::grammar::Capability;
use crate::ir::{Id, Inst};

pub(super) const PASSES: &[Pass] = &[
    Pass::new(
        "private-to-local",
        "moves Private variables that one function uses into that function",
        &[private::LOCALIZE],
        private::private_to_local,
    ),
    Pass::per_function(
        "scalar-replacement",
        "splits local structs and arrays into a variable for each member",
        &[split::SPLIT],
        split::scalar_replacement,
    )
    .with_count(
        "the most members that a split variable may have; 0 for any number, 100 by default",
    ),
    Pass::per_function(
        "convert-local-access-chains",
        "turns constant access chains into locals into extracts and inserts",
        &[widen::WIDEN],
        widen::convert_access_chains,
    ),
    Pass::per_function(
        "ssa-rewrite",
        "replaces loads of locals by stored values and phis",
        &[forward::REWRITE_LOADS],
        forward::rewrite_loads,
    )
    .with_alias("eliminate-local-multi-store"),
    Pass::per_function(
        "eliminate-local-single-block",
        "removes loads and stores of locals that their own block makes needless",
        &[
            forward::FORWARD_STORE,
            forward::REUSE_LOAD,
            forward::UNCHANGING_STORE,
            forward::UNREAD_STORE,
        ],
        forward::within_blocks,
    ),
    Pass::per_function(
        "eliminate-local-single-store",
        "replaces loads of a local that is stored once by the stored value",
        &[forward::FORWARD_ONLY_STORE],
        forward::forward_only_stores,
    ),
    Pass::per_function(
        "combine-access-chains",
        "joins an access chain with the one that gives its base",
        &[combine::COMBINE],
        combine::combine_access_chains,
    ),
    Pass::per_function(
        "copy-propagate-arrays",
        "reads the original of an array that was copied into a local",
        &[copies::READ_ORIGINAL],
        copies::copy_propagate_arrays,
    ),
    Pass::per_function(
        "reduce-load-size",
        "loads only the members that are used of a uniform or input struct or array",
        &[narrow::NARROW],
        narrow::reduce_load_size,
    )
    .with_argument("the share of members below which they are loaded one by one; 0.9 by default"),
    Pass::per_function(
        "forward-memory",
        "removes needless loads and stores of any memory, across blocks",
        &[
            forward::FORWARD_STORE,
            forward::REUSE_LOAD,
            forward::UNCHANGING_STORE,
            forward::UNREAD_STORE,
        ],
        forward::forward_memory,
    ),
    Pass::per_function(
        "initialize-locals",
        "turns the constants that are first stored in a local into its initializer",
        &[initialize::INITIALIZE],
        initialize::initialize_locals,
    ),
    Pass::per_function(
        "promote-locals",
        "removes every local that can become values, whole or in parts",
        &[
            widen::EXPAND_COPY,
            split::SPLIT,
            widen::WIDEN,
            forward::PROMOTE,
        ],
        promote_locals,
    ),
];

fn promote_locals(cx: &mut Context<'_>, function: Id) -> PassResult {
    widen::expand_copies(cx, function)?;
    split::split_indexed(cx, function)?;
    widen::widen_all(cx, function)?;
    forward::promote(cx, function)
}

/// Whether `inst` may run more than once in one call of its function.
fn is_in_loop(cx: &Context<'_>, inst: Inst) -> bool {
    let Some((function, block)) = cx.function_of(inst).zip(cx.block_of(inst)) else {
        return true;
    };
    if cx.entry_block(function) == Some(block) {
        return false;
    }
    // Only shaders have to declare their loops.
    !cx.declares(Capability::Shader)
        || cx.continue_target(block).is_some()
        || cx.constructs(function).of(block).enclosing_loop.is_some()
}
