//! A pass that is wrong on purpose.

use spvcheck::engine::grammar::Op;
use spvcheck::engine::ir::Id;
use spvcheck::engine::passes::{Context, Pass, PassResult, Rewrite};

const MASK: Rewrite = Rewrite::new("remainder-as-mask", "turns x % 2^n into x & (2^n - 1)");

/// It forgets that the remainder of a negative number is negative.
pub const MASK_REMAINDERS: Pass = Pass::per_function(
    "mask-remainders",
    "avoids divisions",
    &[MASK],
    mask_remainders,
);

fn mask_remainders(cx: &mut Context<'_>, function: Id) -> PassResult {
    for inst in cx
        .body(function)
        .filter(|&inst| cx.op(inst) == Op::SRem)
        .collect::<Vec<_>>()
    {
        let (value, divisor) = (cx.id(inst, 0), cx.id(inst, 1));
        if let Some(power) = cx
            .constant_bits(divisor)
            .filter(|bits| bits.is_power_of_two())
        {
            cx.rewrite(MASK, inst, |edit| {
                let mask = edit.constant(edit.type_of(divisor), power - 1);
                edit.replace(inst, Op::BitwiseAnd, [value, mask]);
            })?;
        }
    }
    Ok(())
}
