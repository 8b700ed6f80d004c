//! The instruction that a rule looks at, and the questions that rules share.

use std::ops::Deref;

use crate::analysis::{Components, Law, TypeShape, lane_shape};
use crate::eval::Shape;
use crate::grammar::{Decoration, Glsl, Op};
use crate::ir::{Id, Inst, Module, ops};
use crate::passes::values::evaluate::arguments;
use crate::passes::values::lanes::Lanes;
use crate::passes::values::policy::Policy;
use crate::passes::values::term::Term;

/// Chains of inserts and shuffles are followed this far, which keeps a pass linear.
pub(super) const MAX_CHAIN: usize = 128;

/// It dereferences to the [`Module`].
pub(in crate::passes::values) struct Site<'a> {
    module: &'a Module,
    pub policy: &'a Policy,
    pub inst: Inst,
    pub opcode: Op,
    pub result_ty: Id,
    /// The first two [`arguments`], for the rules that hold for a whole class of operations.
    pub a: Id,
    pub b: Id,
}

impl Deref for Site<'_> {
    type Target = Module;

    fn deref(&self) -> &Module {
        self.module
    }
}

#[inline]
fn first_two(module: &Module, inst: Inst) -> (Id, Id) {
    let ids = arguments(module, inst);
    (
        ids.get(0).unwrap_or(Id::NONE),
        ids.get(1).unwrap_or(Id::NONE),
    )
}

impl<'a> Site<'a> {
    pub fn new(module: &'a Module, policy: &'a Policy, inst: Inst) -> Site<'a> {
        let (a, b) = first_two(module, inst);
        Site {
            module,
            policy,
            inst,
            opcode: module.op(inst),
            result_ty: module.result_type(inst),
            a,
            b,
        }
    }

    /// The operands of this instruction, by name.
    #[inline]
    pub fn named<V: ops::NamedOperands<'a>>(&self) -> Option<V> {
        self.module.get(self.inst)
    }

    pub fn shape(&self) -> Option<Shape> {
        lane_shape(self, self.result_ty)
    }

    /// Whether `law` holds for the result of `inst`. For integers and booleans, all do.
    pub fn obeys(&self, law: Law, inst: Inst) -> bool {
        law == Law::Exact
            || lane_shape(self, self.result_type(inst))
                .is_some_and(|shape| !shape.scalar.is_float() || self.floats_obey(law, inst))
    }

    pub fn floats_obey(&self, law: Law, inst: Inst) -> bool {
        self.policy.float_rules(self, inst).allow(law, self, inst)
    }

    /// The opcode that negates a value of the result type.
    pub fn negation(&self) -> Op {
        match self.shape() {
            Some(shape) if shape.scalar.is_float() => Op::FNegate,
            _ => Op::SNegate,
        }
    }

    /// One of the two and the value of the other, if that is a constant. `y` is tried first.
    pub fn with_constant(&self, x: Id, y: Id) -> Option<(Id, Lanes)> {
        let mut orders = [(x, y), (y, x)].into_iter();
        orders.find_map(|(other, constant)| Some((other, self.lanes(constant)?)))
    }

    pub fn lanes(&self, id: Id) -> Option<Lanes> {
        Lanes::read(self, id)
    }

    /// Whether `id` is a constant for which [`Lanes::is`] holds.
    pub fn is(&self, id: Id, number: i8) -> bool {
        self.lanes(id).is_some_and(|lanes| lanes.is(number))
    }

    /// The two operands in both orders.
    pub fn either_order(&self) -> [(Id, Id); 2] {
        [(self.a, self.b), (self.b, self.a)]
    }

    /// The first two operands of `id`, if `op` defines it and it may be merged into this instruction.
    #[inline]
    pub fn inner(&self, id: Id, op: Op) -> Option<(Id, Id)> {
        let inst = self
            .def(id)
            .filter(|&inst| self.op(inst) == op && self.can_absorb(inst))?;
        Some(first_two(self, inst))
    }

    /// The GLSL.std.450 instruction that defines `id`, as for [`inner`](Self::inner).
    pub fn inner_glsl(&self, id: Id) -> Option<(Glsl, Inst)> {
        let inst = self.def(id)?;
        self.glsl(inst)
            .filter(|_| self.can_absorb(inst))
            .map(|op| (op, inst))
    }

    fn can_absorb(&self, inner: Inst) -> bool {
        // Operands that had full precision must not move into a relaxed operation.
        let is_relaxed =
            |inst| self.has_decoration(self.result(inst), Decoration::RelaxedPrecision);
        // Nor may an operation come under a fast-math flag that it did not have.
        let mode = |inst| self.decoration(self.result(inst), Decoration::FPFastMathMode);
        self.obeys(Law::Finite, inner)
            && (!is_relaxed(self.inst) || is_relaxed(inner))
            && mode(self.inst) == mode(inner)
    }

    /// Whether this instruction is all that uses `id`.
    pub fn owns(&self, id: Id) -> bool {
        self.users(id).all(|user| user == self.inst)
    }

    /// The constant of the result type whose every lane is `number`. True is -1.
    pub fn number(&self, number: i8) -> Option<Term> {
        let shape = self.shape()?;
        Some(Lanes::splat(self.result_ty, shape, shape.scalar.encode(number.into())).into())
    }

    pub fn truth(&self, value: bool) -> Option<Term> {
        self.number(-i8::from(value))
    }

    pub fn unary(&self, op: Op, a: impl Into<Term>) -> Term {
        Term::Op(op, self.result_ty, vec![a.into()])
    }

    pub fn binary(&self, op: Op, a: impl Into<Term>, b: impl Into<Term>) -> Term {
        Term::Op(op, self.result_ty, vec![a.into(), b.into()])
    }

    /// This instruction with another operand at `index`.
    pub fn with_operand(&self, index: usize, operand: Term) -> Option<Term> {
        let mut operands: Vec<Term> = self.operands(self.inst).map(Term::from).collect();
        *operands.get_mut(index)? = operand;
        Some(Term::Op(self.opcode, self.result_ty, operands))
    }

    /// This instruction with another operand for `field`, or for the first of that list.
    pub fn with_field<T>(&self, field: ops::Field<T>, operand: Term) -> Option<Term> {
        self.with_operand(self.position(self.inst, field)?, operand)
    }

    /// How many components the vector `id` has, unless an id gives that number. Anything else has one.
    pub fn width(&self, id: Id) -> Option<u32> {
        match TypeShape::of_value(self, id).components {
            Components::CooperativeMatrix => Some(1),
            components => components.count(),
        }
    }
}
