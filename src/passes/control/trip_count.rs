//! How often a counted loop runs.

use crate::grammar::Op;
use crate::ir::{Id, Module, Type};

/// How many times in a row `condition` holds, where it compares a counter with a constant.
///
/// The counter is a phi of `header` that starts at a constant from `entry` and steps by a constant
/// from `latch`. `None` if it is anything else, or would wrap before the condition fails.
pub(super) fn trip_count(
    module: &Module,
    header: Id,
    entry: Id,
    latch: Id,
    condition: Id,
) -> Option<u64> {
    let comparison = module.def(condition)?;
    let (signed, rising, inclusive) = match module.op(comparison) {
        Op::SLessThan => (true, true, false),
        Op::SLessThanEqual => (true, true, true),
        Op::SGreaterThan => (true, false, false),
        Op::SGreaterThanEqual => (true, false, true),
        Op::ULessThan => (false, true, false),
        Op::ULessThanEqual => (false, true, true),
        Op::UGreaterThan => (false, false, false),
        Op::UGreaterThanEqual => (false, false, true),
        _ => return None,
    };
    let counter = module.id(comparison, 0);
    let phi = module
        .def(counter)
        .filter(|&phi| module.op(phi) == Op::Phi && module.block_of(phi) == Some(header))?;
    let Type::Int {
        width: width @ 1..=64,
        ..
    } = module.ty(module.type_of(counter))
    else {
        return None;
    };
    let value = |id, signed| {
        module
            .constant_bits(id)
            .map(|bits| extend(bits, width, signed))
    };

    let update = module.def(module.phi_input(phi, latch)?)?;
    let step = match (
        module.op(update),
        module.id(update, 0),
        module.id(update, 1),
    ) {
        (Op::IAdd, from, by) | (Op::IAdd, by, from) if from == counter => value(by, true)?,
        (Op::ISub, from, by) if from == counter => -value(by, true)?,
        _ => return None,
    };
    let start = value(module.phi_input(phi, entry)?, signed)?;
    let bound = value(module.id(comparison, 1), signed)?;

    let direction = if rising { 1 } else { -1 };
    let distance = u128::try_from((bound - start) * direction + i128::from(inclusive)).ok()?;
    let stride = u128::try_from(step * direction)
        .ok()
        .filter(|&stride| stride > 0)?;
    let trips = distance.div_ceil(stride);
    let last = start + step * i128::try_from(trips).ok()?;
    u64::try_from(trips)
        .ok()
        .filter(|_| extend(last as u64, width, signed) == last)
}

/// The low `width` bits of `bits`, as a number.
fn extend(bits: u64, width: u32, signed: bool) -> i128 {
    let spare = 64 - width;
    if signed {
        ((bits << spare) as i64 >> spare).into()
    } else {
        (bits << spare >> spare).into()
    }
}
