//! Passes that turn variables into values, or shorten the way to them.
//!
//! They share three analyses: what is done with a variable ([`accesses`]), in what order
//! ([`timeline`]), and which write reaches each block ([`reaching`]).

mod accesses;
mod debug;
mod private;
mod reaching;
mod split;
mod ssa;
mod timeline;
mod widen;

use super::{Context, Pass, PassResult};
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
    .with_argument(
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
        &[ssa::REWRITE_LOADS],
        ssa::rewrite_loads,
    )
    .with_alias("eliminate-local-multi-store"),
    Pass::per_function(
        "promote-locals",
        "removes every local that can become values, whole or in parts",
        &[widen::EXPAND_COPY, split::SPLIT, widen::WIDEN, ssa::PROMOTE],
        promote_locals,
    ),
];

fn promote_locals(cx: &mut Context<'_>, function: Id) -> PassResult {
    widen::expand_copies(cx, function)?;
    split::split_indexed(cx, function)?;
    widen::widen_all(cx, function)?;
    ssa::promote(cx, function)
}

/// Whether `inst` may run more than once in one call of its function.
fn is_in_loop(cx: &mut Context<'_>, inst: Inst) -> bool {
    let Some((function, block)) = cx.function_of(inst).zip(cx.block_of(inst)) else {
        return true;
    };
    if cx.entry_block(function) == Some(block) {
        return false;
    }
    // Only shaders have to declare their loops.
    !cx.declares(crate::grammar::Capability::Shader)
        || cx.continue_target(block).is_some()
        || cx.constructs(function).of(block).enclosing_loop.is_some()
}
