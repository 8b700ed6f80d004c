//! A witness's scalars as a script spells them.

use spvcheck_engine::equiv::witness::Datum;

use crate::amber::number::{Component, Kind, Number};

pub(super) fn component(datum: Datum) -> Component {
    let kind = match (datum.is_float, datum.is_signed) {
        (true, _) => Kind::Float,
        (false, true) => Kind::Signed,
        (false, false) => Kind::Unsigned,
    };
    Component {
        kind,
        bytes: datum.bytes as usize,
    }
}

pub(super) fn number(datum: Datum) -> Number {
    component(datum).decode(datum.bits)
}

/// A type and a number that give exactly the bits of `datum`. Not every float survives being spelled.
pub(super) fn exactly(datum: Datum) -> (Component, Number) {
    let (own, number) = (component(datum), number(datum));
    if !number.to_f64().is_nan() && own.bits(number) == datum.bits {
        return (own, number);
    }
    let kind = Kind::Unsigned;
    (
        Component { kind, ..own },
        Number::Integer(datum.bits.into()),
    )
}

/// `numbers`, with a space between each two.
pub(super) fn row(numbers: impl IntoIterator<Item = Number>) -> String {
    let words: Vec<_> = numbers.into_iter().map(|it| it.to_string()).collect();
    words.join(" ")
}
