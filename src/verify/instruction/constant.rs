//! Constants and specialization constants.

use super::composite::constituents;
use super::{arithmetic, composite, computable};
use crate::grammar::Op;
use crate::ir::{Type, ops};
use crate::verify::check::Check;
use crate::verify::error::{Checked, ensure};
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
                !c.types[c.ty].holds_runtime_array
                    && !matches!(
                        c.module.ty(c.ty),
                        Type::Void
                            | Type::Function { .. }
                            | Type::Image { .. }
                            | Type::Sampler
                            | Type::SampledImage { .. }
                    ),
                NoNullValue { ty: c.ty }
            );
            computable(c)
        }
        _ => Ok(()),
    }
}

/// The operation of an `OpSpecConstantOp` keeps the rules that it has in a function.
fn operation(c: &Check<'_>) -> Checked {
    let op = c.module.operation(c.inst);
    let inner = Check { op, ..*c };
    composite::check(&inner)?;
    arithmetic::check(&inner)
}

fn number(c: &Check<'_>) -> Checked {
    let ops::AnyConstant { value } = c.view()?;
    c.result(NUMBER)?;
    computable(c)?;
    let ty = c.of(c.ty);
    let needed = ty.width.div_ceil(u32::BITS) as usize;
    ensure!(
        value.len() == needed,
        ConstantSize {
            ty: c.ty,
            expected: needed,
            found: value.len()
        }
    );
    if ty.is_narrow()
        && let &[word] = value
    {
        let spare = u32::BITS - ty.width;
        let extended = match ty.signed {
            true => ((word << spare).cast_signed() >> spare).cast_unsigned(),
            false => word << spare >> spare,
        };
        ensure!(word == extended, ConstantHighBits { ty: c.ty });
    }
    Ok(())
}

fn composite(c: &Check<'_>) -> Checked {
    for part in c.view::<ops::AnyComposite>()?.constituents.iter() {
        if !matches!(c.module.op_of(part), Op::Undef | Op::PoisonKHR) {
            c.constant(part)?;
        }
    }
    constituents(c)?;
    computable(c)
}
