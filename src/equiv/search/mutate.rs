//! Makes a new input from one that was kept.

use fastrand::Rng;

use super::goals::{Kept, Open};
use crate::equiv::input::{Recipe, Spot, Style, Wanted};
use crate::eval::Scalar;

/// An input that may turn a comparison, by moving one value by the distance between its operands.
pub(super) fn toward(open: &Open, rng: &mut Rng) -> Recipe {
    let ([a, b], input) = (open.approach.operands, &open.input);
    let number = |&&(wanted, bits, _): &&(Wanted, u64, bool)| wanted.ty.scalar.decode(bits);
    // An input that equals an operand is likely to be it. Failing that, one of its kind may go into it.
    let is_operand = |value: &_| [a, b].contains(&number(value));
    let is_alike =
        |value: &&(Wanted, u64, bool)| value.0.ty.scalar.is_float() == open.approach.is_float;
    let mut suspects: Vec<_> = input.values.iter().filter(is_operand).collect();
    if suspects.is_empty() || rng.u8(..4) == 0 {
        suspects = input.values.iter().filter(is_alike).collect();
    }
    let Some(value) = rng
        .choice(suspects)
        .filter(|_| b.is_finite() && rng.u8(..5) > 0)
    else {
        return vary(input, rng);
    };
    let (own, ty) = (number(&value), value.0.ty.scalar);
    // Which operand the value goes into is a guess, even if it equals one.
    let chance_of_second = if own == a {
        0
    } else if own == b {
        2
    } else {
        1
    };
    let gap = if rng.u8(..4) < chance_of_second {
        a - b
    } else {
        b - a
    };
    let moved = match ty.is_float() {
        true => own + gap * [1.0, 1.0, 1.25, 2.0, 8.0][rng.usize(..5)],
        false => {
            own + gap.round()
                + [0.0, 0.0, 0.0, 1.0, f64::from(rng.u8(..40))][rng.usize(..5)] * gap.signum()
        }
    };
    let mut recipe = input.recipe.clone();
    recipe.fixed.insert(value.0.spot, ty.encode(moved));
    recipe
}

/// An input with a few values or sites changed.
pub(super) fn vary(input: &Kept, rng: &mut Rng) -> Recipe {
    let mut recipe = input.recipe.clone();
    for _ in 0..rng.usize(1..=2 + input.values.len() / 32) {
        let Some(&(wanted, bits, _)) = rng.choice(&input.values) else {
            break;
        };
        if rng.bool() {
            recipe
                .fixed
                .insert(wanted.spot, nudged(bits, wanted.ty.scalar, rng));
        } else {
            recipe.fixed.remove(&wanted.spot);
            recipe
                .restyled
                .insert(wanted.site, (Style::pick(rng.u64(..)), rng.u64(..)));
        }
    }
    recipe
}

/// An input in the same styles, with other values wherever they were drawn.
pub(super) fn reseed(input: &Kept, rng: &mut Rng) -> Recipe {
    Recipe {
        seed: rng.u64(..),
        sweep: None,
        ..input.recipe.clone()
    }
}

/// An input with other data, and most of the same settings. Those are the values that have a site to themselves,
/// such as counts and modes.
pub(super) fn refill(input: &Kept, rng: &mut Rng) -> Recipe {
    let mut recipe = reseed(input, rng);
    let keeps_floats = rng.bool();
    for &(wanted, bits, _) in input.values.iter().filter(|value| value.2) {
        if rng.u8(..16) > 0 && (keeps_floats || !wanted.ty.scalar.is_float()) {
            recipe.fixed.insert(wanted.spot, bits);
        }
    }
    recipe
}

/// An input in which one neighbour in the quad has the values of `other`, and so may take its path.
pub(super) fn splice(input: &Kept, other: &Kept, rng: &mut Rng) -> Recipe {
    let mut recipe = input.recipe.clone();
    // Across or down.
    let neighbour = recipe.solo.unwrap_or(0) ^ rng.u32(1..=2);
    let is_theirs = |spot| matches!(spot, Spot::Port { lane, .. } if lane == neighbour);
    let theirs = other.values.iter().filter(|value| is_theirs(value.0.spot));
    let values = input.values.iter().chain(theirs);
    recipe
        .fixed
        .extend(values.map(|&(wanted, bits, _)| (wanted.spot, bits)));
    recipe
}

fn nudged(bits: u64, ty: Scalar, rng: &mut Rng) -> u64 {
    let value = ty.decode(bits);
    match rng.u8(..7) {
        _ if ty == Scalar::Bool => bits ^ 1,
        0 => 0,
        1 => ty.encode(-value),
        2 => ty.encode(value * f64::from(2 << rng.u8(..4))),
        3 => ty.encode(value / f64::from(2 << rng.u8(..4))),
        4 if ty.is_int() => bits ^ 1 << rng.u32(..ty.width()),
        4 | 5 => ty.encode(value + 1.0),
        _ => ty.encode(value - 1.0),
    }
}
