//! Computing in 16 bits what a module allows to have less precision.
//!
//! Each rewrite narrows one instruction, with conversions on both sides of it. Where two narrowed
//! instructions meet, the conversions between them are left out.

use rustc_hash::FxHashMap;

use super::relax::is_single;
use crate::grammar::{Capability, Decoration, Glsl, Op};
use crate::ir::{At, Editor, Id, Inst, Module, Operand, Type, Use};
use crate::passes::{Context, Pass, PassResult, Rewrite};

pub(super) const PASS: Pass = Pass::per_function(
    "convert-relaxed-to-half",
    "computes the operations that have RelaxedPrecision in 16 bits",
    &[NARROW, SKIP_ROUND_TRIP],
    convert,
);

const NARROW: Rewrite = Rewrite::new(
    "narrow-to-half",
    "computes an operation that has RelaxedPrecision in 16 bits",
);
const SKIP_ROUND_TRIP: Rewrite = Rewrite::new(
    "skip-widening",
    "uses a 16-bit result as it is, where it was widened and narrowed again",
);

fn convert(cx: &mut Context<'_>, function: Id) -> PassResult {
    // The 16-bit source of each widened result, and the last instruction of each narrowing.
    let (mut widened, mut narrowed) = (FxHashMap::default(), Vec::new());
    for inst in cx.body(function).collect::<Vec<_>>() {
        if cx.has_decoration(cx.result(inst), Decoration::RelaxedPrecision) && can_narrow(cx, inst)
        {
            let wide = cx.rewrite(NARROW, inst, |edit| narrow(edit, inst, &mut narrowed))?;
            widened.extend(wide.map(|wide| (wide, cx.result(inst))));
        }
    }
    for narrow in narrowed {
        if let Some(place) = cx.def(narrow)
            && let Some(&half) = source_of(cx, place).and_then(|it| widened.get(&it))
        {
            cx.rewrite(SKIP_ROUND_TRIP, place, |edit| {
                edit.replace_uses(narrow, half);
                edit.remove_if_unused(narrow);
            })?;
        }
    }
    Ok(())
}

/// What the conversion that ends in `last` converts. For a matrix, that is behind its first column.
fn source_of(module: &Module, last: Inst) -> Option<Id> {
    let first = |inst| module.id_operands(inst).next();
    match module.op(last) {
        Op::FConvert => first(last),
        _ => first(module.def(first(module.def(first(last)?)?)?)?),
    }
}

#[rustfmt::skip]
fn can_narrow(module: &Module, inst: Inst) -> bool {
    let is_arithmetic = match module.op(inst) {
        Op::FNegate | Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem | Op::FMod | Op::Dot
        | Op::VectorTimesScalar | Op::MatrixTimesScalar | Op::VectorTimesMatrix | Op::MatrixTimesVector
        | Op::MatrixTimesMatrix | Op::OuterProduct | Op::Transpose
        | Op::Phi | Op::Select | Op::CopyObject | Op::VectorShuffle | Op::VectorExtractDynamic | Op::VectorInsertDynamic
        | Op::CompositeConstruct | Op::CompositeExtract | Op::CompositeInsert => true,
        Op::ExtInst => matches!(module.glsl(inst), Some(
            Glsl::Round | Glsl::RoundEven | Glsl::Trunc | Glsl::FAbs | Glsl::FSign | Glsl::Floor | Glsl::Ceil | Glsl::Fract
            | Glsl::Radians | Glsl::Degrees | Glsl::Sin | Glsl::Cos | Glsl::Tan | Glsl::Asin | Glsl::Acos | Glsl::Atan
            | Glsl::Sinh | Glsl::Cosh | Glsl::Tanh | Glsl::Asinh | Glsl::Acosh | Glsl::Atanh | Glsl::Atan2
            | Glsl::Pow | Glsl::Exp | Glsl::Log | Glsl::Exp2 | Glsl::Log2 | Glsl::Sqrt | Glsl::InverseSqrt
            | Glsl::FMin | Glsl::FMax | Glsl::FClamp | Glsl::NMin | Glsl::NMax | Glsl::NClamp
            | Glsl::FMix | Glsl::Step | Glsl::SmoothStep | Glsl::Fma
            | Glsl::Length | Glsl::Distance | Glsl::Cross | Glsl::Normalize | Glsl::FaceForward | Glsl::Reflect | Glsl::Refract
        )),
        _ => false,
    };
    let is_aggregate = |id| matches!(module.ty(module.type_of(id)), Type::Struct { .. } | Type::Array { .. } | Type::Other)
        && !module.type_of(id).is_none();
    is_arithmetic && is_single(module, module.result_type(inst)) && !module.id_operands(inst).any(is_aggregate)
}

/// Returns the widened result, which takes the place of the old one.
fn narrow(edit: &mut Editor<'_>, inst: Inst, narrowed: &mut Vec<Id>) -> Id {
    edit.add_capability(Capability::Float16);
    let (result, wide_type) = (edit.result(inst), edit.result_type(inst));
    let records = edit
        .weak_uses(result)
        .filter(|it| edit.debug_op(it.user).is_some());
    let uses: Vec<Use> = edit.uses(result).chain(records).collect();
    let half_type = with_width(edit, wide_type, 16);
    edit.set_type(inst, half_type);
    edit.undecorate(result, Decoration::RelaxedPrecision);

    let block = edit.block_of(inst).unwrap_or(Id::NONE);
    let next = match edit.op(inst) {
        Op::Phi => edit.after_prologue(block),
        _ => edit.next(inst).unwrap_or(inst),
    };
    let wide = converted(edit, At::Before(next), result, 32);
    uses.into_iter().for_each(|used| edit.set_use(used, wide));

    for (index, operand) in edit.operands(inst).enumerate().collect::<Vec<_>>() {
        if let Some(source) = operand.id().filter(|&id| is_single(edit, edit.type_of(id))) {
            let used = Use {
                user: inst,
                operand: Some(index),
            };
            let place = match (edit.op(inst), edit.block_of_use(used)) {
                (Op::Phi, Some(parent)) => edit.before_exit(parent),
                _ => inst,
            };
            let narrow = converted(edit, At::Before(place), source, 16);
            edit.set_use(used, narrow);
            narrowed.push(narrow);
        }
    }
    wide
}

/// The float, vector or matrix type `ty`, with numbers of `width` bits.
fn with_width(edit: &mut Editor<'_>, ty: Id, width: u32) -> Id {
    match edit.ty(ty) {
        Type::Matrix { column, count } => {
            let column = with_width(edit, column, width);
            edit.matrix_type(column, count)
        }
        Type::Vector { count, .. } => {
            let component = edit.float_type(width);
            edit.vector_type(component, count)
        }
        _ => edit.float_type(width),
    }
}

fn converted(edit: &mut Editor<'_>, at: At, value: Id, width: u32) -> Id {
    let from = edit.type_of(value);
    let to = with_width(edit, from, width);
    let Type::Matrix { column, count } = edit.ty(from) else {
        return edit.add_value(at, Op::FConvert, to, [value]);
    };
    let columns: Vec<Id> = (0..count)
        .map(|index| {
            let operands = [Operand::Id(value), index.into()];
            let part = edit.add_value(at, Op::CompositeExtract, column, operands);
            converted(edit, at, part, width)
        })
        .collect();
    edit.add_value(at, Op::CompositeConstruct, to, columns)
}
