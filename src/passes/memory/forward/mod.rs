//! Replacing loads by the values that they are known to read.
//!
//! One engine, [`versions`], puts a piece of memory in SSA form. Each write makes a new *version* of
//! it, and so does each block where paths with different versions join. Every access is linked to the
//! version that it sees. A load whose version is a store reads the stored value, and two loads of one
//! version read the same. The passes differ in which accesses they give the engine, and in what they
//! do at a join:
//!
//! | Pass | Piece of memory | At a join |
//! |---|---|---|
//! | `--forward-memory` ([`any_memory`]) | each of the [`regions`] that nothing outside it overlaps | looks past it, and past writes to other addresses ([`look_back`]) |
//! | `--ssa-rewrite`, `--promote-locals` ([`locals`]) | a local that is only used whole | makes a phi ([`phis`]) |
//! | `--eliminate-local-single-store` ([`locals`]) | a local's only store, and the loads that it dominates | meets none |
//!
//! `--eliminate-local-single-block` ([`single_block`]) makes the same rewrites without the engine. It
//! also works in blocks that cannot run, which have no dominators, and of two stores of one value it
//! keeps the later.

mod any_memory;
mod locals;
mod look_ahead;
mod look_back;
mod phi_order;
mod phis;
mod regions;
mod rewrites;
mod single_block;
mod versions;

pub(super) use any_memory::forward_memory;
pub(super) use locals::{forward_only_stores, promote, rewrite_loads};
pub(super) use rewrites::{
    FORWARD_ONLY_STORE, FORWARD_STORE, PROMOTE, REUSE_LOAD, REWRITE_LOADS, UNCHANGING_STORE,
    UNREAD_STORE,
};
pub(super) use single_block::within_blocks;
