//! Arithmetic, bit, comparison, conversion and derivative instructions.

use crate::analysis::{Components, ScalarKind};
use crate::grammar::{Capability, Op};
use crate::ir::{Id, Type, ops};
use crate::verify::check::Check;
use crate::verify::error::{Checked, ensure, fault};
use crate::verify::want::*;

/// From this version on, `OpSelect` takes composites, and a scalar condition for vectors.
const COMPOSITE_SELECT: (u8, u8) = (1, 4);

pub(super) fn check(c: &Check<'_>) -> Checked {
    if let Some(signature) = signature(c.op) {
        c.signature(signature)?;
    }
    match c.op {
        op if is_integer_comparison(op) => {
            let ops::Binary { left, right } = c.view()?;
            ensure!(
                c.shape(left).width == c.shape(right).width,
                WidthsDiffer { left, right }
            );
            Ok(())
        }
        Op::UConvert | Op::SConvert | Op::FConvert => changes_width(c),
        Op::Dot => c.result_is(c.shape(c.view::<ops::Dot>()?.vector_1).component),
        Op::UDot | Op::UDotAccSat => c.value(c.view::<ops::IntegerDot>()?.vector_2, Want::First),
        Op::ConvertPtrToU => {
            let ops::ConvertPtrToU { pointer } = c.view()?;
            // Extensions allow vectors of pointers too.
            match c.shape(pointer).kind {
                ScalarKind::Other => Ok(()),
                _ => c.value(pointer, Want::Pointer),
            }
        }
        Op::Select => select(c),
        Op::Bitcast => bitcast(c),
        Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended => extended(c, UINTS),
        Op::SMulExtended => extended(c, INTS),
        Op::MatrixTimesScalar => matrix_times_scalar(c),
        Op::VectorTimesMatrix
        | Op::MatrixTimesVector
        | Op::MatrixTimesMatrix
        | Op::OuterProduct => product(c),
        _ => Ok(()),
    }
}

fn is_integer_comparison(op: Op) -> bool {
    (Op::IEqual..=Op::SLessThanEqual).contains(&op)
}

fn signature(op: Op) -> Option<Signature> {
    const BOOL_VECTOR: Want = sized(Class::Bool, Size::Vector);
    const FLOATS32: Want = numeric(Class::Float, Width::Bits(32), Size::Any);
    Some(match op {
        Op::FNegate | Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem | Op::FMod => {
            (FLOATS, &[SAME, SAME])
        }
        Op::FmaKHR => (FLOATS, &[SAME, SAME, SAME]),
        Op::UDiv | Op::UMod => (UINTS, &[SAME, SAME]),
        Op::SNegate | Op::IAdd | Op::ISub | Op::IMul | Op::SDiv | Op::SRem | Op::SMod => {
            (INTS, &[SAME_INTS, SAME_INTS])
        }
        Op::BitwiseOr | Op::BitwiseXor | Op::BitwiseAnd | Op::Not => {
            (INTS, &[SAME_INTS, SAME_INTS])
        }
        Op::ShiftRightLogical | Op::ShiftRightArithmetic | Op::ShiftLeftLogical => {
            (INTS, &[SAME_INTS, INTS_LIKE])
        }
        Op::BitFieldInsert => (INTS, &[SAME, SAME, INT, INT]),
        Op::BitFieldSExtract | Op::BitFieldUExtract => (INTS, &[SAME, INT, INT]),
        Op::BitReverse => (INTS, &[SAME]),
        Op::BitCount => (INTS, &[INTS_LIKE]),
        Op::VectorTimesScalar => (FLOAT_VECTOR, &[SAME, Want::Component]),
        Op::Dot => (FLOAT, &[FLOAT_VECTOR, Want::First]),
        Op::SDot | Op::UDot | Op::SUDot => (INT, &[INTS, INTS]),
        Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat => (INT, &[INTS, INTS, SAME]),
        Op::Any | Op::All => (BOOL, &[BOOL_VECTOR]),
        Op::IsNan | Op::IsInf | Op::IsFinite | Op::IsNormal | Op::SignBitSet => {
            (BOOLS, &[FLOATS_LIKE])
        }
        Op::LogicalEqual | Op::LogicalNotEqual | Op::LogicalOr | Op::LogicalAnd => {
            (BOOLS, &[SAME, SAME])
        }
        Op::LogicalNot => (BOOLS, &[SAME]),
        _ if is_integer_comparison(op) => (BOOLS, &[INTS_LIKE, INTS_LIKE]),
        _ if (Op::FOrdEqual..=Op::FUnordGreaterThanEqual).contains(&op)
            || (Op::LessOrGreater..=Op::Unordered).contains(&op) =>
        {
            (BOOLS, &[FLOATS_LIKE, Want::First])
        }
        _ if (Op::DPdx..=Op::FwidthCoarse).contains(&op) => (FLOATS, &[SAME]),
        Op::ConvertFToU => (UINTS, &[FLOATS_LIKE]),
        Op::ConvertFToS => (INTS, &[FLOATS_LIKE]),
        Op::ConvertSToF | Op::ConvertUToF => (FLOATS, &[INTS_LIKE]),
        Op::UConvert => (UINTS, &[INTS_LIKE]),
        Op::SConvert | Op::SatConvertSToU | Op::SatConvertUToS => (INTS, &[INTS_LIKE]),
        Op::FConvert => (FLOATS, &[FLOATS_LIKE]),
        Op::QuantizeToF16 => (FLOATS32, &[SAME]),
        Op::PtrCastToGeneric | Op::GenericCastToPtr | Op::GenericCastToPtrExplicit => {
            (Want::Pointer, &[Want::Pointer])
        }
        Op::ConvertPtrToU => (UINTS, &[ANY]),
        Op::ConvertUToPtr => (ANY, &[INTS]),
        _ => return None,
    })
}

fn changes_width(c: &Check<'_>) -> Checked {
    let ops::Unary { operand } = c.view()?;
    let (to, from) = (c.of(c.ty), c.shape(operand));
    // Floats of one width can still differ in their encoding.
    let differs =
        to.width != from.width || to.kind == ScalarKind::Float && to.component != from.component;
    ensure!(
        differs || to.components == Components::CooperativeMatrix,
        SameWidth { value: operand }
    );
    Ok(())
}

fn select(c: &Check<'_>) -> Checked {
    let ops::Select {
        condition,
        if_true,
        if_false,
    } = c.view()?;
    let takes_composites = c.module.version() >= COMPOSITE_SELECT;
    let is_selectable = match c.module.ty(c.ty) {
        Type::Matrix { .. } | Type::Array { .. } | Type::Struct { .. } => takes_composites,
        Type::Image { .. } | Type::Sampler | Type::SampledImage { .. } => {
            c.features.has(Capability::BindlessTextureNV)
        }
        Type::Void | Type::RuntimeArray { .. } | Type::Function { .. } => false,
        _ => true,
    };
    ensure!(is_selectable, NotSelectable { ty: c.ty });
    if !(takes_composites && c.matches(c.type_of(condition), BOOL)) {
        c.value(condition, sized(Class::Bool, Size::OfResult))?;
    }
    c.has_type(if_true, c.ty)?;
    c.has_type(if_false, c.ty)
}

fn bitcast(c: &Check<'_>) -> Checked {
    let ops::Unary { operand } = c.view()?;
    let (to, from) = (c.of(c.ty), c.shape(operand));
    match (to.storage, from.storage) {
        (Some(_), Some(_)) => Ok(()),
        (Some(_), None) => c.value(operand, INTS),
        (None, Some(_)) => {
            ensure!(
                c.logical_storage(c.type_of(operand)).is_none(),
                LogicalPointerBits { pointer: operand }
            );
            c.result(INTS)
        }
        (None, None) => {
            c.signature((NUMBERS, &[NUMBERS]))?;
            if let (Some(to_count), Some(from_count)) =
                (to.components.count(), from.components.count())
            {
                ensure!(
                    u64::from(to_count) * u64::from(to.width)
                        == u64::from(from_count) * u64::from(from.width),
                    BitcastSize { value: operand }
                );
            }
            Ok(())
        }
    }
}

/// Arithmetic whose result is a low and a high half.
fn extended(c: &Check<'_>, half: Want) -> Checked {
    let ops::Binary { left, right } = c.view()?;
    let (low, high) = c.result_pair()?;
    ensure!(low == high, PairDiffers { ty: c.ty });
    c.value(left, half)?;
    c.has_type(left, low)?;
    c.has_type(right, low)
}

fn matrix_times_scalar(c: &Check<'_>) -> Checked {
    let operands: ops::MatrixTimesScalar = c.view()?;
    let component = match c.of(c.ty).components {
        Components::CooperativeMatrix => c.of(c.ty).component,
        _ => matrix(c, c.ty)?.component,
    };
    c.value(operands.matrix, SAME)?;
    c.has_type(operands.scalar, component)
}

/// The size of a matrix, or of a vector taken as one column.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Grid {
    pub component: Id,
    pub rows: u32,
    pub columns: u32,
}

impl Grid {
    pub fn transposed(self) -> Grid {
        Grid {
            rows: self.columns,
            columns: self.rows,
            ..self
        }
    }
}

pub(super) fn matrix(c: &Check<'_>, ty: Id) -> Checked<Grid> {
    match c.module.ty(ty) {
        Type::Matrix { column: id, count } => Ok(Grid {
            columns: count,
            ..column(c, id)?
        }),
        _ => fault!(NotAMatrix { ty }),
    }
}

fn column(c: &Check<'_>, ty: Id) -> Checked<Grid> {
    match c.module.ty(ty) {
        Type::Vector { component, count } => Ok(Grid {
            component,
            rows: count,
            columns: 1,
        }),
        _ => fault!(NotAVector { ty }),
    }
}

fn product(c: &Check<'_>) -> Checked {
    let operands: ops::Binary = c.view()?;
    let types = [c.ty, c.type_of(operands.left), c.type_of(operands.right)];
    if types
        .iter()
        .any(|&ty| c.of(ty).components == Components::OpenVector)
    {
        return Ok(());
    }
    let row = |ty| column(c, ty).map(Grid::transposed);
    let [result, left, right] = types;
    let (result, left, right) = match c.op {
        Op::VectorTimesMatrix => (row(result)?, row(left)?, matrix(c, right)?),
        Op::MatrixTimesVector => (column(c, result)?, matrix(c, left)?, column(c, right)?),
        Op::OuterProduct => (matrix(c, result)?, column(c, left)?, row(right)?),
        _ => (matrix(c, result)?, matrix(c, left)?, matrix(c, right)?),
    };
    let expected = Grid {
        columns: right.columns,
        ..left
    };
    ensure!(
        left.columns == right.rows && left.component == right.component && result == expected,
        ProductType {
            left: operands.left,
            right: operands.right,
            ty: c.ty
        }
    );
    Ok(())
}
