//! The constant value of an instruction, given what is known of its operands.

use smallvec::{SmallVec, smallvec};

use super::folded::Folded;
use super::lanes::{Lanes, Values};
use super::policy::{Policy, RuleSet};
use crate::analysis::{FloatRules, lane_shape};
use crate::eval::{self, Shape};
use crate::grammar::{Class, Glsl, Op};
use crate::ir::{Id, Inst, Module, Type};

/// The component of an `OpVectorShuffle` that has no source.
pub(super) const NO_SOURCE: u32 = u32::MAX;

/// No arithmetic instruction takes more operands.
const MAX_ARITY: usize = 4;

/// The value of `inst`, an instruction or an `OpSpecConstantOp`, where `known` gives its operands.
pub(super) fn evaluate(
    module: &Module,
    policy: &Policy,
    inst: Inst,
    known: impl Fn(Id) -> Option<Folded>,
) -> Option<Folded> {
    let (op, first) = match module.op(inst) {
        Op::SpecConstantOp => (Op(module.literal(inst, 0)?.try_into().ok()?), 1),
        Op::ExtInst => (Op::ExtInst, 2),
        op => (op, 0),
    };
    let ty = module.result_type(inst);
    let value = Evaluation {
        module,
        policy,
        inst,
        op,
        ty,
        first,
        known,
    }
    .value()?;
    let is_new = !matches!(value, Folded::Declared(_));
    let is_forbidden = is_new
        && lane_shape(module, ty).is_some_and(|shape| !policy.allows_constants(shape.scalar));
    (value.ty(module) == ty && !is_forbidden).then_some(value)
}

/// Whether [`evaluate`] can know `op`.
pub(super) fn is_foldable(op: Op) -> bool {
    use Class::{Arithmetic, Bit, Composite, Conversion, RelationalAndLogical};
    let class = op.info().map(|info| info.class);
    op == Op::ExtInst
        || matches!(
            class,
            Some(Arithmetic | Bit | Composite | Conversion | RelationalAndLogical)
        )
}

struct Evaluation<'a, F> {
    module: &'a Module,
    policy: &'a Policy,
    inst: Inst,
    op: Op,
    ty: Id,
    /// Where the operands of `op` begin.
    first: usize,
    known: F,
}

impl<F: Fn(Id) -> Option<Folded>> Evaluation<'_, F> {
    fn operand(&self, index: usize) -> Option<Folded> {
        (self.known)(self.module.id(self.inst, self.first + index))
    }

    fn lanes(&self, index: usize) -> Option<Lanes> {
        self.operand(index)?.lanes(self.module)
    }

    fn literals(&self, start: usize) -> &[u32] {
        self.module.literals(self.inst, self.first + start)
    }

    fn value(&self) -> Option<Folded> {
        let module = self.module;
        match self.op {
            Op::CopyObject => self.operand(0),
            Op::CompositeExtract => self.extract(),
            Op::CompositeInsert => {
                self.operand(1)?
                    .with_part(module, self.literals(2), self.operand(0)?)
            }
            Op::CompositeConstruct => self.construct(),
            Op::VectorShuffle => self.shuffle(),
            Op::VectorExtractDynamic => self
                .operand(0)?
                .part(module, self.lanes(1)?.uniform()?.try_into().ok()?),
            Op::Select => match self.lanes(0)?.uniform() {
                Some(condition) => self.operand(if condition != 0 { 1 } else { 2 }),
                None => self.arithmetic(),
            },
            Op::IMul | Op::BitwiseAnd | Op::LogicalAnd => {
                self.arithmetic().or_else(|| self.absorbed(0))
            }
            Op::BitwiseOr | Op::LogicalOr => self.arithmetic().or_else(|| self.absorbed(-1)),
            _ => self.arithmetic(),
        }
    }

    fn extract(&self) -> Option<Folded> {
        let module = self.module;
        let (mut whole, mut path) = (module.id(self.inst, self.first), self.literals(1));
        // One part of a specialization composite can be fixed while others are not.
        while let (Op::SpecConstantComposite, [index, rest @ ..]) = (module.op_of(whole), path) {
            module.member_count(module.type_of(whole))?;
            (whole, path) = (module.id(module.def(whole)?, *index as usize), rest);
        }
        path.iter().try_fold((self.known)(whole)?, |whole, &index| {
            whole.part(module, index)
        })
    }

    fn construct(&self) -> Option<Folded> {
        let module = self.module;
        let operands = module.ids(self.inst, self.first);
        if !operands.iter().all(|id| (self.known)(id).is_some()) {
            return None;
        }
        let mut parts = Vec::new();
        let is_vector = |ty| matches!(module.ty(ty), Type::Vector { .. });
        for operand in operands.iter().filter_map(&self.known) {
            if is_vector(self.ty) && is_vector(operand.ty(module)) {
                parts.extend(operand.parts(module)?);
            } else {
                parts.push(operand);
            }
        }
        (module.member_count(self.ty)? == parts.len() as u64)
            .then(|| Folded::composite(self.ty, parts))?
    }

    fn shuffle(&self) -> Option<Folded> {
        let module = self.module;
        let (first, second) = (self.operand(0), self.operand(1));
        if first.is_none() && second.is_none() {
            return None;
        }
        let split = module.member_count(module.type_of(module.id(self.inst, self.first)))? as u32;
        let parts = self
            .literals(2)
            .iter()
            .map(|&component| match component.checked_sub(split) {
                _ if component == NO_SOURCE => Some(Folded::Null(module.scalar_type(self.ty))),
                None => first.as_ref()?.part(module, component),
                Some(index) => second.as_ref()?.part(module, index),
            });
        Folded::composite(self.ty, parts.collect::<Option<_>>()?)
    }

    /// The result of an operation that one operand decides when it equals `number`.
    fn absorbed(&self, number: i8) -> Option<Folded> {
        let decisive = (0..2)
            .filter_map(|index| self.lanes(index))
            .find(|lanes| lanes.is(number))?;
        Lanes::new(self.module, self.ty, decisive.values).map(Folded::Numeric)
    }

    fn arithmetic(&self) -> Option<Folded> {
        let ids = self.module.ids(self.inst, self.first);
        if ids.len() > MAX_ARITY || !ids.iter().all(|id| (self.known)(id).is_some()) {
            return None;
        }
        let operands: SmallVec<[Lanes; 3]> = (0..ids.len())
            .map(|index| self.lanes(index))
            .collect::<Option<_>>()?;
        let Type::Struct { members } = self.module.ty(self.ty) else {
            let values = self.run(lane_shape(self.module, self.ty)?, 1, &operands)?;
            return Lanes::new(self.module, self.ty, values).map(Folded::Numeric);
        };
        let shape = lane_shape(self.module, members.get(0).filter(|_| members.len() == 2)?)?;
        let values = self.run(shape, 2, &operands)?;
        let halves = members.iter().zip(values.chunks(shape.lanes().max(1)));
        let parts =
            halves.map(|(ty, half)| Lanes::new(self.module, ty, half.into()).map(Folded::Numeric));
        Folded::composite(self.ty, parts.collect::<Option<_>>()?)
    }

    /// Computes `members` results of `shape`.
    fn run(&self, shape: Shape, members: usize, operands: &[Lanes]) -> Option<Values> {
        let shapes: SmallVec<[Shape; MAX_ARITY]> =
            operands.iter().map(|lanes| lanes.shape).collect();
        let kernel = match self.op {
            Op::ExtInst => eval::glsl(
                self.module.glsl(self.inst).filter(|&op| !stores(op))?,
                shape,
                &shapes,
            )?,
            op => eval::core(op, shape, &shapes)?,
        };
        let moves_bits = matches!(self.op, Op::Bitcast | Op::Select | Op::Transpose);
        let is_float = !moves_bits
            && shapes
                .iter()
                .chain([&shape])
                .any(|shape| shape.scalar.is_float());
        let is_conversion = matches!(self.op, Op::SConvert | Op::UConvert);
        if (is_float || is_conversion)
            && self.policy.float_rules(self.module, self.inst) == FloatRules::Opaque
        {
            return None;
        }
        let inputs: SmallVec<[&[u64]; MAX_ARITY]> =
            operands.iter().map(|lanes| &lanes.values[..]).collect();
        let mut values: Values = smallvec![0; members * shape.lanes()];
        // Any value will do for an undefined result, but choosing one hides the fault from later tools.
        let is_usable = kernel.apply(&inputs, &mut values) || self.policy.rules == RuleSet::Full;
        // The bits of a computed NaN depend on the processor, and the output must not.
        let is_nan = |&bits: &u64| shape.scalar.decode(bits).is_nan();
        (is_usable && !(is_float && values.iter().take(shape.lanes()).any(is_nan)))
            .then_some(values)
    }
}

fn stores(op: Glsl) -> bool {
    matches!(op, Glsl::Modf | Glsl::Frexp)
}
