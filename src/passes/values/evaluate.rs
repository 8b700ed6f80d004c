//! The constant value of an instruction, given what is known of its operands.

use smallvec::{SmallVec, smallvec};

use super::folded::Folded;
use super::lanes::{Lanes, Values};
use super::policy::{Policy, RuleSet};
use crate::analysis::{FloatRules, lane_shape};
use crate::eval::{self, Shape};
use crate::grammar::{Class, Glsl, Op};
use crate::ir::{Id, Ids, Inst, Module, Type, ops};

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
    let ty = module.result_type(inst);
    let value = Evaluation {
        module,
        policy,
        inst,
        op: module.operation(inst),
        ty,
        known,
    }
    .value()?;
    let is_new = !matches!(value, Folded::Declared(_));
    let is_forbidden = is_new
        && lane_shape(module, ty).is_some_and(|shape| !policy.allows_constants(shape.scalar));
    (value.ty(module) == ty && !is_forbidden).then_some(value)
}

/// What `inst` computes with, for code that treats all operations alike: its operands, without the
/// set and number of an extended instruction or the opcode in an `OpSpecConstantOp`.
#[inline]
pub(super) fn arguments(module: &Module, inst: Inst) -> Ids<'_> {
    match module.get(inst) {
        Some(ops::ExtInst { arguments, .. }) => arguments,
        None => module.operation_operands(inst).ids(),
    }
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
    known: F,
}

impl<F: Fn(Id) -> Option<Folded>> Evaluation<'_, F> {
    fn lanes(&self, id: Id) -> Option<Lanes> {
        (self.known)(id)?.lanes(self.module)
    }

    fn value(&self) -> Option<Folded> {
        let (module, inst, known) = (self.module, self.inst, &self.known);
        match self.op {
            Op::CopyObject => known(module.get::<ops::CopyObject>(inst)?.operand),
            Op::CompositeExtract => self.extract(module.get_operation(inst)?),
            Op::CompositeInsert => {
                let insert: ops::CompositeInsert = module.get_operation(inst)?;
                known(insert.composite)?.with_part(module, insert.indices, known(insert.object)?)
            }
            Op::CompositeConstruct => self.construct(module.get(inst)?),
            Op::VectorShuffle => self.shuffle(module.get_operation(inst)?),
            Op::VectorExtractDynamic => {
                let ops::VectorExtractDynamic { vector, index } = module.get(inst)?;
                known(vector)?.part(module, self.lanes(index)?.uniform()?.try_into().ok()?)
            }
            Op::Select => {
                let select: ops::Select = module.get_operation(inst)?;
                match self.lanes(select.condition)?.uniform() {
                    Some(0) => known(select.if_false),
                    Some(_) => known(select.if_true),
                    None => self.arithmetic(),
                }
            }
            Op::IMul | Op::BitwiseAnd | Op::LogicalAnd => {
                self.arithmetic().or_else(|| self.absorbed(0))
            }
            Op::BitwiseOr | Op::LogicalOr => self.arithmetic().or_else(|| self.absorbed(-1)),
            _ => self.arithmetic(),
        }
    }

    fn extract(&self, extract: ops::CompositeExtract) -> Option<Folded> {
        let module = self.module;
        let (mut whole, mut path) = (extract.composite, extract.indices);
        // One part of a specialization composite can be fixed while others are not.
        while let (Some(ops::SpecConstantComposite { constituents }), [index, rest @ ..]) =
            (module.get_def(whole), path)
        {
            module.member_count(module.type_of(whole))?;
            (whole, path) = (constituents.get(*index as usize)?, rest);
        }
        path.iter().try_fold((self.known)(whole)?, |whole, &index| {
            whole.part(module, index)
        })
    }

    fn construct(&self, construct: ops::CompositeConstruct) -> Option<Folded> {
        let module = self.module;
        let operands = construct.constituents;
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

    fn shuffle(&self, shuffle: ops::VectorShuffle) -> Option<Folded> {
        let module = self.module;
        let (first, second) = (
            (self.known)(shuffle.vector_1),
            (self.known)(shuffle.vector_2),
        );
        if first.is_none() && second.is_none() {
            return None;
        }
        let split = module.member_count(module.type_of(shuffle.vector_1))? as u32;
        let parts =
            shuffle
                .components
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
        let decisive = arguments(self.module, self.inst)
            .iter()
            .filter_map(|id| self.lanes(id))
            .find(|lanes| lanes.is(number))?;
        Lanes::new(self.module, self.ty, decisive.values).map(Folded::Numeric)
    }

    fn arithmetic(&self) -> Option<Folded> {
        let ids = arguments(self.module, self.inst);
        if ids.len() > MAX_ARITY || !ids.iter().all(|id| (self.known)(id).is_some()) {
            return None;
        }
        let operands: SmallVec<[Lanes; 3]> =
            ids.iter().map(|id| self.lanes(id)).collect::<Option<_>>()?;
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
