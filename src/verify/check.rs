//! One instruction under test, and the questions that its rules ask.

use super::error::{Checked, ensure, fault};
use super::facts::{Facts, Lanes, TypeFacts};
use super::want::{Numeric, Signature, Size, Want, Width};
use crate::grammar::{Op, StorageClass};
use crate::ir::{Id, Inst, Module, Type};

#[derive(Clone, Copy)]
pub(super) struct Check<'a> {
    pub facts: &'a Facts<'a>,
    pub module: &'a Module,
    pub inst: Inst,
    pub op: Op,
    /// The result type.
    pub ty: Id,
    /// Operands are counted from this one, so an extended instruction's first argument is 0.
    first: usize,
}

impl<'a> Check<'a> {
    pub fn new(facts: &'a Facts<'a>, inst: Inst) -> Check<'a> {
        let module = facts.module;
        Check {
            facts,
            module,
            inst,
            op: module.op(inst),
            ty: module.result_type(inst),
            first: 0,
        }
    }

    /// The same instruction without its first `count` operands.
    pub fn skip(&self, count: usize) -> Check<'a> {
        Check {
            first: self.first + count,
            ..*self
        }
    }

    pub fn count(&self) -> usize {
        self.words(0).len()
    }

    pub fn words(&self, start: usize) -> &'a [u32] {
        self.module.literals(self.inst, self.first + start)
    }

    /// The literal operand at `index`; 0 past the end.
    pub fn word(&self, index: usize) -> u32 {
        self.words(index).first().copied().unwrap_or(0)
    }

    pub fn id(&self, index: usize) -> Id {
        self.module.id(self.inst, self.first + index)
    }

    pub fn ids(&self, start: usize) -> impl Iterator<Item = Id> + Clone + use<'a> {
        self.module.ids(self.inst, self.first + start).iter()
    }

    /// The type of the operand at `index`.
    pub fn type_of(&self, index: usize) -> Id {
        self.module.type_of(self.id(index))
    }

    pub fn of(&self, ty: Id) -> &'a TypeFacts {
        &self.facts.types[ty]
    }

    pub fn signature(&self, (result, operands): Signature) -> Checked {
        self.result(result)?;
        let mut present = operands.iter().take(self.count()).enumerate();
        present.try_for_each(|(index, &want)| self.operand(index, want))
    }

    pub fn result(&self, want: Want) -> Checked {
        ensure!(
            self.matches(self.ty, want),
            "the result type {} must be {}",
            self.ty,
            want
        );
        Ok(())
    }

    pub fn result_is(&self, expected: Id) -> Checked {
        ensure!(
            self.ty == expected,
            "the result type is {}, but must be {}",
            self.ty,
            expected
        );
        Ok(())
    }

    pub fn operand(&self, index: usize, want: Want) -> Checked {
        self.value(self.id(index), want)
    }

    pub fn value(&self, value: Id, want: Want) -> Checked {
        let ty = self.module.type_of(value);
        ensure!(
            self.matches(ty, want),
            "{} has type {}, which is not {}",
            value,
            ty,
            want
        );
        Ok(())
    }

    pub fn has_type(&self, value: Id, expected: Id) -> Checked {
        let ty = self.module.type_of(value);
        ensure!(
            ty == expected,
            "{} has type {}, but must have type {}",
            value,
            ty,
            expected
        );
        Ok(())
    }

    /// Requires a constant, which may be a specialization constant.
    pub fn constant(&self, value: Id) -> Checked {
        ensure!(
            self.module.is_constant_or_spec(value),
            "{} must be a constant",
            value
        );
        Ok(())
    }

    /// Whether `value` is a negative constant of a signed type.
    pub fn is_negative(&self, value: Id) -> bool {
        let ty = self.of(self.module.type_of(value));
        let sign = |bits| bits >> (ty.width.clamp(1, u64::BITS) - 1) != 0;
        ty.signed && self.module.constant_bits(value).is_some_and(sign)
    }

    pub fn defined_by(&self, id: Id, op: Op) -> Checked {
        ensure!(self.module.op_of(id) == op, "{} must be an {}", id, op);
        Ok(())
    }

    /// The storage class of the pointer at `index`, and its pointee unless it is untyped.
    pub fn pointer(&self, index: usize) -> Checked<(StorageClass, Option<Id>)> {
        match self.of(self.type_of(index)).storage {
            Some(storage) => Ok((storage, self.module.pointee(self.id(index)))),
            None => fault!("{} must be a pointer", self.id(index)),
        }
    }

    /// The two members of the result type.
    pub fn result_pair(&self) -> Checked<(Id, Id)> {
        if let Type::Struct { members } = self.module.ty(self.ty)
            && let (2, Some(pair)) = (members.len(), members.pairs().next())
        {
            return Ok(pair);
        }
        fault!(
            "the result type {} must be a struct of two members",
            self.ty
        )
    }

    pub fn matches(&self, ty: Id, want: Want) -> bool {
        match want {
            Want::Any => true,
            Want::Result => self.may_equal(ty, self.ty),
            Want::Component => ty == self.of(self.ty).component,
            Want::Operand(index) => self.may_equal(ty, self.type_of(index)),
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
            a.lanes == b.lanes && a.lanes.count().is_none() && a.kind == b.kind
        }
    }

    fn matches_numeric(&self, ty: &TypeFacts, want: Numeric) -> bool {
        let width = match want.width {
            Width::Any => true,
            Width::Bits(bits) => ty.width == bits,
            Width::AtMost(bits) => ty.width <= bits,
            Width::OfResult => ty.width == self.of(self.ty).width,
        };
        let size = match want.size {
            Size::Any => true,
            Size::Scalar | Size::Exactly(1) => ty.lanes == Lanes::Scalar,
            Size::Vector => matches!(ty.lanes, Lanes::Vector(_) | Lanes::Open),
            Size::Exactly(count) => ty.lanes.may_equal(Lanes::Vector(count)),
            Size::AtLeast(least) => ty.lanes.count().is_none_or(|count| count >= least),
            Size::OfResult => ty.lanes.may_equal(self.of(self.ty).lanes),
        };
        width && size && want.class.admits(ty.kind, ty.signed)
    }
}
