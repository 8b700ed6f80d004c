//! Replaces multiplication, and unsigned division, by a power of two with a shift or a mask.

use super::lanes::Lanes;
use super::term::Term;
use crate::grammar::Op;
use crate::ir::{Id, Inst, Module, ops};
use crate::passes::{Context, PassResult, Rewrite};

pub(super) const REDUCE: Rewrite = Rewrite::new(
    "reduce-strength",
    "multiplies or divides by a power of two with a shift or a mask",
);

pub(super) fn reduce(cx: &mut Context<'_>, function: Id) -> PassResult {
    for inst in cx.body(function).collect::<Vec<_>>() {
        let Some((op, value, power)) = cheaper(cx, inst) else {
            continue;
        };
        cx.rewrite(REDUCE, inst, |edit| {
            let exponents = power.map(|bits| bits.trailing_zeros().into());
            let amount = match exponents.values[..] {
                _ if op == Op::BitwiseAnd => power.map(|bits| bits - 1).into(),
                [exponent] => edit.uint_constant(exponent as u32).into(),
                _ => exponents.into(),
            };
            Term::Op(op, edit.result_type(inst), vec![value.into(), amount]).replace(edit, inst);
        })?;
    }
    Ok(())
}

/// The cheaper opcode, the operand that stays, and the power of two.
fn cheaper(module: &Module, inst: Inst) -> Option<(Op, Id, Lanes)> {
    let power = |id| Lanes::read(module, id).filter(|lanes| lanes.all(u64::is_power_of_two));
    let ops::Binary { left: a, right: b } = module.get(inst)?;
    match module.op(inst) {
        Op::IMul => power(a)
            .map(|power| (Op::ShiftLeftLogical, b, power))
            .or_else(|| Some((Op::ShiftLeftLogical, a, power(b)?))),
        Op::UDiv => Some((Op::ShiftRightLogical, a, power(b)?)),
        Op::UMod => Some((Op::BitwiseAnd, a, power(b)?)),
        _ => None,
    }
}
