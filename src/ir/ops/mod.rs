//! Every instruction's operands, by name.
//!
//! A *view* is a struct with the operands of one instruction, generated from Khronos' grammar.
//! [`Module::get`] fills one in, and gives `None` for any other instruction or for one that lacks
//! an operand. The pattern says which view is meant.
//!
//! ```
//! use spvcheck_engine::ir::{Module, ops};
//!
//! # let assembly = spvcheck_engine::text::assemble(
//! #     "OpCapability Shader
//! #      OpCapability Linkage
//! #      OpMemoryModel Logical GLSL450
//! #      %void = OpTypeVoid
//! #      %int = OpTypeInt 32 1
//! #      %ptr = OpTypePointer Function %int
//! #      %one = OpConstant %int 1
//! #      %fn = OpTypeFunction %void
//! #      %main = OpFunction %void None %fn
//! #      %entry = OpLabel
//! #      %var = OpVariable %ptr Function
//! #      %sum = OpIAdd %int %one %one
//! #      OpStore %var %sum Aligned 4
//! #      OpReturn
//! #      OpFunctionEnd",
//! # )?;
//! # let mut module = Module::from_words(&assembly.words)?;
//! # let used = module.defined_ids().flat_map(|id| module.uses(id));
//! # let used = { used }.find(|it| module.is_operand(*it, ops::Store::object)).unwrap();
//! // `used` is the use of %sum in `OpStore %var %sum Aligned 4`.
//! assert!(module.is_operand(used, ops::Store::object));
//! let Some(ops::Store { object, memory_access, .. }) = module.get(used.user) else {
//!     unreachable!()
//! };
//! assert_eq!(memory_access.alignment(), Some(4));
//!
//! if let Some(ops::IAdd { left, .. }) = module.get_def(object) {
//!     module.edit(|edit| edit.set(used.user, ops::Store::object, left));
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | Call |
//! |---|---|
//! | read an instruction, or the one that defines an id | [`Module::get`], [`Module::get_def`] |
//! | read the operation inside an `OpSpecConstantOp` too | [`Module::get_operation`], with [`Module::operation`] for its opcode |
//! | ask which operand a [`Use`] is | [`Module::is_operand`], [`Module::position`], [`Module::positions`] |
//! | change one operand, or a list | [`Editor::set`](super::Editor::set), [`Editor::set_all`](super::Editor::set_all) |
//!
//! # Names
//!
//! A view has its opcode's name without `Op`; an instruction with no operands has none. Extended
//! instructions are in modules, such as [`glsl`] and [`debug`]. A field has the specification's
//! name in snake case, or that of its kind (`storage_class`), except for these:
//!
//! | Specification | Field |
//! |---|---|
//! | Operand 1, Operand 2 | `left`, `right` |
//! | Object 1, Object 2 | `if_true`, `if_false` |
//! | Type, Use, Indexes, Dref | `ty`, `usage`, `indices`, `dref` |
//! | a list that is spelled out | `arguments`, `member_types`, `parameter_types`, `inputs`, `cases` |
//!
//! Each field has a constant of the same name, such as `ops::Store::object`, which is a [`Field`].
//!
//! # Families
//!
//! A family is one view of several instructions. An operand that only some of them have is an
//! `Option`, or an empty list.
//!
//! | Subject | Families |
//! |---|---|
//! | arithmetic | [`Unary`], [`Binary`], [`IntegerDot`], [`glsl::AnyClamp`], [`glsl::AnyMinMax`] |
//! | values | [`AnyConstant`], [`AnyComposite`], [`AnyReplicate`], [`AnyExtInst`] |
//! | memory | [`AnyVariable`], [`AnyAccessChain`], [`AnyCopyMemory`], [`Atomic`], [`Barrier`] |
//! | images and groups | [`ImageAccess`], [`ImageQuery`], [`Group`], [`glsl::AnyInterpolate`] |
//! | structure | [`Merge`], [`AnyDecorate`], [`AnyExecutionMode`], [`debug::Scoped`] |
//!
//! The views in [`debug`] read both `OpenCL.DebugInfo.100` and `NonSemantic.Shader.DebugInfo`.
//! What is a literal in the first and the id of a constant in the second is an
//! [`Operand`](super::Operand).
//!
//! Image operands and memory operands are a [`Masked`], which gives each argument by name. What
//! follows a decoration, an execution mode or a loop control is in `arguments`, as [`Arguments`].

#[macro_use]
mod read;
mod tail;
#[cfg(test)]
mod tests;

#[rustfmt::skip]
#[expect(missing_docs, non_upper_case_globals, reason = "the names are the specification's")]
mod generated;

use std::marker::PhantomData;
use std::ops::Range;

pub use generated::*;
pub use read::{NamedOperands, Settable};
pub use tail::{Arguments, Masked, Text};

use super::{Id, Inst, Module, Use};
use crate::grammar::Op;
use read::Cursor;

/// What the generated code uses.
mod prelude {
    pub(super) use super::read::{Cursor, NamedOperands};
    pub(super) use super::{Arguments, Field, Masked, Text};
    pub(super) use crate::grammar::{self as g, ExtSet};
    pub(super) use crate::ir::{Id, Ids, Operand};
}

/// Names one operand of a view, such as `ops::Load::pointer`. The operand has the type `T`.
///
/// Wherever a field is given, an `OpSpecConstantOp` also counts as the operation inside it.
pub struct Field<T> {
    read_view: fn(&mut Cursor<'_>),
    key: u8,
    ty: PhantomData<T>,
}

impl<T> Field<T> {
    const fn new(read_view: fn(&mut Cursor<'_>), key: u8) -> Self {
        Field {
            read_view,
            key,
            ty: PhantomData,
        }
    }

    /// The words that it takes in `inst`. If it is left out, the place where it could be added.
    #[inline]
    pub(super) fn locate(self, module: &Module, inst: Inst) -> Option<Range<usize>> {
        let find = |cursor: Cursor<'_>| cursor.find(self.read_view, self.key);
        find(Cursor::new(module, inst)).or_else(|| find(Cursor::inside(module, inst)?))
    }
}

impl<T> Clone for Field<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Field<T> {}

impl Module {
    /// The operands of `inst`, if it is the instruction that the view `V` reads.
    #[inline]
    pub fn get<'a, V: NamedOperands<'a>>(&'a self, inst: Inst) -> Option<V> {
        Cursor::new(self, inst).view()
    }

    /// The operands of the instruction that defines `id`, if `V` reads it.
    #[inline]
    pub fn get_def<'a, V: NamedOperands<'a>>(&'a self, id: Id) -> Option<V> {
        self.get(self.id_data(id).def)
    }

    /// Like [`get`](Self::get), but an `OpSpecConstantOp` is read as the operation inside it.
    #[inline]
    pub fn get_operation<'a, V: NamedOperands<'a>>(&'a self, inst: Inst) -> Option<V> {
        Cursor::operation(self, inst).view()
    }

    /// The opcode of `inst`; for an `OpSpecConstantOp`, that of the operation inside it.
    #[inline]
    pub fn operation(&self, inst: Inst) -> Op {
        Cursor::operation(self, inst).op()
    }

    /// Every operand of [`operation`](Self::operation), for code that treats them all alike.
    #[inline]
    pub fn operation_operands(&self, inst: Inst) -> Arguments<'_> {
        Cursor::operation(self, inst).take(0)
    }

    /// The indices of the words that `field` takes among the operands of `inst`. The range is empty
    /// if `inst` has no such operand.
    #[inline]
    pub fn positions<T>(&self, inst: Inst, field: Field<T>) -> Range<usize> {
        field.locate(self, inst).unwrap_or_default()
    }

    /// The index of `field` among the operands of `inst`, if it is there.
    #[inline]
    pub fn position<T>(&self, inst: Inst, field: Field<T>) -> Option<usize> {
        self.positions(inst, field).next()
    }

    /// Whether `used` is the operand `field` of its instruction, or is in that list.
    #[inline]
    pub fn is_operand<T>(&self, used: Use, field: Field<T>) -> bool {
        used.operand
            .is_some_and(|index| self.positions(used.user, field).contains(&index))
    }
}
