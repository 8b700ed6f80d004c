//! Facts about a module that passes, the verifier and the interpreter share.
//!
//! | To know | Ask | In a pass |
//! |---|---|---|
//! | successors, predecessors, what can run | [`Cfg`] | [`cx.cfg(function)`](crate::passes::Context::cfg) |
//! | which blocks and values come first on every path | [`Dominators`] | [`cx.dominators(function)`](crate::passes::Context::dominators) |
//! | the selections, switches and loops around a block | [`Constructs`] | [`cx.constructs(function)`](crate::passes::Context::constructs) |
//! | a loop's blocks, back edge, counters and trip count | [`Loops`], [`Loop`] | [`cx.loops(function)`](crate::passes::Context::loops) |
//! | version, capabilities, extensions, memory model | [`Features`] | [`cx.features()`](crate::passes::Context::features) |
//! | whether an instruction may go or move, reads or writes | [`effects`] | |
//! | what a pointer points into, and what each index selects from | [`base_pointer`], [`chain_steps`] | |
//! | a type's kind, width and components | [`TypeShape`]; [`Module::ty`](crate::ir::Module::ty) for its parts | |
//! | a constant's value | [`Constant`], [`signed_constant`], [`constant_components`] | |
//!
//! The first five are snapshots. A pass's context computes each on first use and keeps it until the
//! editor changes what it came from, so a pass may hold one while it edits, and asks again for a
//! current one. The rest read the module as it is, and take a context in its place.
//!
//! No query panics on an id of the wrong kind or on a malformed module. It answers `None`, `false` or
//! nothing.
//!
//! ```
//! use spvcheck_engine::analysis::{Constructs, Loops, effects};
//! use spvcheck_engine::{ir::Module, text};
//!
//! let assembly = text::assemble(
//!     "%void = OpTypeVoid
//!      %bool = OpTypeBool
//!      %int = OpTypeInt 32 1
//!      %signature = OpTypeFunction %void
//!      %zero = OpConstant %int 0
//!      %three = OpConstant %int 3
//!      %ten = OpConstant %int 10
//!      %main = OpFunction %void None %signature
//!      %entry = OpLabel
//!      OpBranch %header
//!      %header = OpLabel
//!      %i = OpPhi %int %zero %entry %next %latch
//!      %more = OpSLessThan %bool %i %ten
//!      OpLoopMerge %done %latch None
//!      OpBranchConditional %more %latch %done
//!      %latch = OpLabel
//!      %next = OpIAdd %int %i %three
//!      OpBranch %header
//!      %done = OpLabel
//!      OpReturn
//!      OpFunctionEnd",
//! )?;
//! let module = Module::from_words(&assembly.words)?;
//! let main = module.functions().next().unwrap();
//!
//! let loops = Loops::new(&module, Constructs::new(&module, main));
//! let only = loops.iter().next().unwrap();
//! assert_eq!(only.back_edge_block, Some(only.continue_target));
//! assert_eq!(only.trip_count(&module), Some(4));
//!
//! let counter = only.induction_variables(&module).next().unwrap();
//! assert_eq!(counter.step, 3);
//! assert!(effects::is_pure(&module, module.def(counter.next).unwrap()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod aliasing;
mod cache;
mod calls;
mod cfg;
mod constants;
mod constructs;
mod descriptors;
mod dominators;
pub mod effects;
mod features;
mod floats;
mod induction;
mod invariance;
mod layout;
mod loops;
mod pointers;
mod poison;
mod shape;
mod storage;
mod summaries;
#[cfg(test)]
mod tests;
mod uniformity;
mod vocabulary;

pub use cfg::Cfg;
pub use constants::{Constant, ConstantValue, constant_components, signed_constant, spec_id};
pub use constructs::{Constructs, Nesting};
pub use dominators::Dominators;
pub use features::Features;
pub use induction::InductionVariable;
pub use layout::{Bytes, MemberLayout, array_stride, member_layouts};
pub use loops::{Loop, Loops};
pub use pointers::{ChainStep, base_pointer, chain_steps};
pub use shape::{Components, ScalarKind, TypeShape};

pub(crate) use aliasing::Aliasing;
pub(crate) use cache::Analyses;
pub(crate) use calls::CallGraph;
pub(crate) use constants::constant_lanes;
pub(crate) use constructs::{Join, undeclared_join};
pub(crate) use descriptors::{Binding, bound_variables, is_descriptor, is_descriptor_array};
pub(crate) use features::{STORING_8, STORING_16};
pub(crate) use floats::{FloatRules, Law};
pub(crate) use layout::{has_explicit_layout, is_literal_layout};
pub(crate) use pointers::{
    MAX_DERIVATIONS, access_path, constant_path, is_fixed_address, type_after, whole_source,
};
pub(crate) use poison::may_be_poison;
pub(crate) use shape::lane_shape;
pub(crate) use storage::{Sharing, must_be_volatile, shades_per_sample, sharing};
pub(crate) use summaries::TypeSummaries;
pub(crate) use uniformity::{
    assumes_uniform_index, is_convergent, is_group_operation, is_uniform, uniform_indices,
};
pub(crate) use vocabulary::{Item, visit_items};
