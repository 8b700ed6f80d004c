//! Constants and specialization constants.

use super::composite::constituents;
use super::{arithmetic, composite, computable};
use crate::grammar::Op;
use crate::ir::Type;
use crate::verify::check::Check;
use crate::verify::error::{Checked, ensure};
use crate::verify::facts::Kind;
use crate::verify::want::{BOOL, NUMBER};

pub(super) fn check(c: &Check<'_>) -> Checked {
    match c.op {
        Op::ConstantTrue | Op::ConstantFalse | Op::SpecConstantTrue | Op::SpecConstantFalse => {
            c.result(BOOL)
        }
        Op::Constant | Op::SpecConstant => number(c),
        Op::ConstantComposite | Op::SpecConstantComposite => composite(c),
        Op::SpecConstantOp => operation(c),
        Op::ConstantNull => {
            ensure!(
                !c.of(c.ty).holds_runtime_array
                    && !matches!(
                        c.module.ty(c.ty),
                        Type::Void
                            | Type::Function { .. }
                            | Type::Image { .. }
                            | Type::Sampler
                            | Type::SampledImage { .. }
                    ),
                "the type {} has no null value",
                c.ty
            );
            computable(c)
        }
        _ => Ok(()),
    }
}

/// The operation of an `OpSpecConstantOp` keeps the rules that it has in a function.
fn operation(c: &Check<'_>) -> Checked {
    let mut inner = c.skip(1);
    inner.op = u16::try_from(c.word(0)).map_or(Op::Nop, Op);
    composite::check(&inner)?;
    arithmetic::check(&inner)
}

fn number(c: &Check<'_>) -> Checked {
    c.result(NUMBER)?;
    computable(c)?;
    let ty = c.of(c.ty);
    let needed = ty.width.div_ceil(u32::BITS) as usize;
    ensure!(
        c.count() == needed,
        "a constant of type {} takes {} words, not {}",
        c.ty,
        needed,
        c.count()
    );
    if (1..u32::BITS).contains(&ty.width) {
        let spare = u32::BITS - ty.width;
        let extended = match ty.kind == Kind::Int && ty.signed {
            true => ((c.word(0) << spare).cast_signed() >> spare).cast_unsigned(),
            false => c.word(0) << spare >> spare,
        };
        ensure!(
            c.word(0) == extended,
            "the bits above the width of {} must be zero, or copies of the sign if it is signed",
            c.ty
        );
    }
    Ok(())
}

fn composite(c: &Check<'_>) -> Checked {
    for part in c.ids(0) {
        if !matches!(c.module.op_of(part), Op::Undef | Op::PoisonKHR) {
            c.constant(part)?;
        }
    }
    constituents(c)?;
    computable(c)
}
