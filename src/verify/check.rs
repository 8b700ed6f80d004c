//! One instruction under test, and the questions that its rules ask.

use std::cell::RefCell;

use rustc_hash::FxHashSet;

use super::error::{Checked, ensure, fault};
use super::want::{Numeric, Signature, Size, TypePattern, Want, Width};
use super::{Relaxation, Target};
use crate::analysis::{Components, Features, TypeShape, TypeSummaries, signed_constant};
use crate::grammar::{Op, StorageClass};
use crate::ir::ops::{self, NamedOperands};
use crate::ir::{Id, Ids, Inst, Module, Type};

#[derive(Clone, Copy)]
pub(super) struct Check<'a> {
    pub module: &'a Module,
    pub target: Target,
    pub features: &'a Features,
    /// The types that the walk has passed.
    pub types: &'a TypeSummaries,
    /// Pairs of types that `OpCopyLogical` has been found to match.
    pub logical_matches: &'a RefCell<FxHashSet<(Id, Id)>>,
    pub inst: Inst,
    pub op: Op,
    /// The result type.
    pub ty: Id,
}

impl<'a> Check<'a> {
    /// The operands of the instruction, or of the operation inside an `OpSpecConstantOp`.
    #[inline]
    pub fn view<V: NamedOperands<'a>>(&self) -> Checked<V> {
        match self.module.get_operation(self.inst) {
            Some(view) => Ok(view),
            None => fault!(MissingOperand),
        }
    }

    /// What a [`Signature`] describes: the operands, or an extended instruction's arguments.
    fn operands(&self) -> Ids<'a> {
        match self.module.get(self.inst) {
            Some(ops::AnyExtInst { arguments, .. }) => arguments,
            None => self.module.operation_operands(self.inst).ids(),
        }
    }

    pub fn allows(&self, relaxation: Relaxation) -> bool {
        self.target.allows(relaxation)
    }

    pub fn type_of(&self, value: Id) -> Id {
        self.module.type_of(value)
    }

    pub fn of(&self, ty: Id) -> &'a TypeShape {
        &self.types[ty].shape
    }

    /// The shape of the type of `value`.
    pub fn shape(&self, value: Id) -> &'a TypeShape {
        self.of(self.type_of(value))
    }

    /// The storage class of `ty`, if it is a pointer that has no address.
    pub fn logical_storage(&self, ty: Id) -> Option<StorageClass> {
        let storage = self.of(ty).storage;
        storage.filter(|&storage| self.features.is_logical(storage))
    }

    pub fn signature(&self, (result, operands): Signature) -> Checked {
        self.result(result)?;
        let mut present = self.operands().iter().zip(operands);
        present.try_for_each(|(value, &want)| self.value(value, want))
    }

    pub fn result(&self, want: Want) -> Checked {
        ensure!(
            self.matches(self.ty, want),
            ResultPattern {
                ty: self.ty,
                expected: TypePattern(want)
            }
        );
        Ok(())
    }

    pub fn result_is(&self, expected: Id) -> Checked {
        ensure!(
            self.ty == expected,
            ResultType {
                found: self.ty,
                expected
            }
        );
        Ok(())
    }

    pub fn value(&self, value: Id, want: Want) -> Checked {
        let ty = self.type_of(value);
        ensure!(
            self.matches(ty, want),
            OperandPattern {
                value,
                ty,
                expected: TypePattern(want)
            }
        );
        Ok(())
    }

    pub fn has_type(&self, value: Id, expected: Id) -> Checked {
        let ty = self.type_of(value);
        ensure!(
            ty == expected,
            OperandType {
                value,
                found: ty,
                expected
            }
        );
        Ok(())
    }

    /// Requires a constant, which may be a specialization constant.
    pub fn constant(&self, value: Id) -> Checked {
        ensure!(
            self.module.is_constant_or_spec(value),
            NotConstant { value }
        );
        Ok(())
    }

    /// Whether `value` is a negative constant of a signed type.
    pub fn is_negative(&self, value: Id) -> bool {
        self.shape(value).signed && signed_constant(self.module, value).is_some_and(|it| it < 0)
    }

    pub fn defined_by(&self, id: Id, op: Op) -> Checked {
        ensure!(
            self.module.op_of(id) == op,
            WrongDefinition { id, expected: op }
        );
        Ok(())
    }

    /// The storage class of `pointer`, and its pointee unless it is untyped.
    pub fn pointer(&self, pointer: Id) -> Checked<(StorageClass, Option<Id>)> {
        match self.shape(pointer).storage {
            Some(storage) => Ok((storage, self.module.pointee(pointer))),
            None => fault!(NotAPointer { value: pointer }),
        }
    }

    /// The two members of the result type.
    pub fn result_pair(&self) -> Checked<(Id, Id)> {
        if let Type::Struct { members } = self.module.ty(self.ty)
            && let (2, Some(pair)) = (members.len(), members.pairs().next())
        {
            return Ok(pair);
        }
        fault!(ResultNotPair { ty: self.ty })
    }

    pub fn matches(&self, ty: Id, want: Want) -> bool {
        match want {
            Want::Any => true,
            Want::Result => self.may_equal(ty, self.ty),
            Want::Component => ty == self.of(self.ty).component,
            Want::First => {
                let first = self.operands().get(0).unwrap_or_default();
                self.may_equal(ty, self.type_of(first))
            }
            Want::Declared(op) => self.module.op_of(ty) == op,
            Want::Pointer => self.of(ty).storage.is_some(),
            Want::PointerTo(op) => match self.module.ty(ty) {
                Type::Pointer { pointee, .. } => self.module.op_of(pointee) == op,
                _ => self.of(ty).storage.is_some(),
            },
            Want::Numeric(numeric) => self.matches_numeric(self.of(ty), numeric),
        }
    }

    /// Types whose sizes are ids may turn out equal once they are specialized.
    fn may_equal(&self, a: Id, b: Id) -> bool {
        a == b || {
            let (a, b) = (self.of(a), self.of(b));
            a.components == b.components && a.components.count().is_none() && a.kind == b.kind
        }
    }

    fn matches_numeric(&self, ty: &TypeShape, want: Numeric) -> bool {
        let width = match want.width {
            Width::Any => true,
            Width::Bits(bits) => ty.width == bits,
            Width::AtMost(bits) => ty.width <= bits,
            Width::OfResult => ty.width == self.of(self.ty).width,
        };
        let size = match want.size {
            Size::Any => true,
            Size::Scalar | Size::Exactly(1) => ty.components == Components::Scalar,
            Size::Vector => matches!(
                ty.components,
                Components::Vector(_) | Components::OpenVector
            ),
            Size::Exactly(count) => ty.components.may_equal(Components::Vector(count)),
            Size::AtLeast(least) => ty.components.count().is_none_or(|count| count >= least),
            Size::OfResult => ty.components.may_equal(self.of(self.ty).components),
        };
        width && size && want.class.admits(ty.kind, ty.signed)
    }
}
