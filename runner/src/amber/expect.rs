//! Decides `EXPECT` commands.

use super::data::{DataType, Number};
use super::script::{Expectation, Format, Rect, Script, Tolerance};

/// How far a float may be from the expected value when a script gives no tolerance.
const FLOAT_TOLERANCE: Tolerance = Tolerance::Relative(1e-8);

/// A buffer as it is now.
#[derive(Clone, Copy)]
struct View<'a> {
    name: &'a str,
    format: Format,
    bytes: &'a [u8],
}

/// Checks `expectation` on the buffer at `index`. An error says what was found instead.
pub(super) fn check(
    script: &Script,
    contents: &[Vec<u8>],
    index: usize,
    expectation: &Expectation,
) -> Result<(), String> {
    let view = |index: usize| View {
        name: &script.buffers[index].name,
        format: script.buffers[index].format,
        bytes: &contents[index],
    };
    let buffer = view(index);
    match (expectation, buffer.format) {
        (Expectation::Pixels { area, channels }, Format::Image { width, height }) => {
            pixels(buffer, [width, height], *area, channels)
        }
        (
            Expectation::Values {
                offset,
                tolerance,
                values: wanted,
            },
            Format::Data(ty),
        ) => values(buffer, ty, *offset, *tolerance, wanted),
        (Expectation::EqualTo { other }, _) => equal(buffer, view(*other)),
        (Expectation::HistogramNear { other, tolerance }, _) => {
            histograms(buffer, view(*other), *tolerance)
        }
        _ => Err(format!("`{}` has another format", buffer.name)),
    }
}

fn pixels(
    image: View<'_>,
    [width, height]: [u32; 2],
    area: Rect,
    wanted: &[u8],
) -> Result<(), String> {
    if area.x.saturating_add(area.width) > width || area.y.saturating_add(area.height) > height {
        return Err(format!(
            "the rectangle does not fit in `{}`, which is {width}x{height}",
            image.name
        ));
    }
    let (all, _) = image.bytes.as_chunks::<4>();
    let wanted_bits =
        u32::from_le_bytes(std::array::from_fn(|i| wanted.get(i).copied().unwrap_or(0)));
    let checked_bits = u32::MAX >> (32 - 8 * wanted.len());
    let pixel = |x: u32, y: u32| all[y as usize * width as usize + x as usize];
    let mut wrong = (area.y..area.y + area.height)
        .flat_map(|y| (area.x..area.x + area.width).map(move |x| (x, y)))
        .filter(|&(x, y)| u32::from_le_bytes(pixel(x, y)) & checked_bits != wanted_bits);
    let Some((x, y)) = wrong.next() else {
        return Ok(());
    };
    Err(format!(
        "pixel ({x}, {y}) of `{}` is {}, expected {} ({} of {} pixels differ)",
        image.name,
        spell(&pixel(x, y)[..wanted.len()]),
        spell(wanted),
        1 + wrong.count(),
        u64::from(area.width) * u64::from(area.height),
    ))
}

fn spell(channels: &[u8]) -> String {
    let channels: Vec<_> = channels.iter().map(u8::to_string).collect();
    channels.join(" ")
}

fn values(
    buffer: View<'_>,
    ty: DataType,
    start: usize,
    tolerance: Option<Tolerance>,
    wanted: &[Number],
) -> Result<(), String> {
    let View { name, bytes, .. } = buffer;
    for (index, &wanted) in wanted.iter().enumerate() {
        let offset = start.saturating_add(ty.offset_of(index));
        let Some(found) = ty.component.read(bytes, offset) else {
            return Err(format!(
                "`{name}` has {} bytes, so no value at offset {offset}",
                bytes.len()
            ));
        };
        if !matches(found, ty.component.nearest(wanted), tolerance) {
            return Err(format!(
                "`{name}` holds {found} at offset {offset}, expected {wanted}"
            ));
        }
    }
    Ok(())
}

fn matches(found: Number, wanted: Number, tolerance: Option<Tolerance>) -> bool {
    let (distance, tolerance) = match (found, wanted, tolerance) {
        _ if found == wanted => return true,
        (Number::Integer(a), Number::Integer(b), Some(tolerance)) => {
            (a.abs_diff(b) as f64, tolerance)
        }
        (Number::Float(a), Number::Float(b), _) if a.is_finite() && b.is_finite() => {
            ((a - b).abs(), tolerance.unwrap_or(FLOAT_TOLERANCE))
        }
        _ => return found.to_f64().is_nan() && wanted.to_f64().is_nan(),
    };
    match tolerance {
        Tolerance::Absolute(limit) => distance <= limit,
        Tolerance::Relative(fraction) => distance <= fraction * wanted.to_f64().abs(),
    }
}

fn same_shape(a: View<'_>, b: View<'_>) -> Result<(), String> {
    if a.format != b.format || a.bytes.len() != b.bytes.len() {
        return Err(format!(
            "`{}` and `{}` differ in format or size",
            a.name, b.name
        ));
    }
    if a.bytes.is_empty() {
        return Err(format!("`{}` and `{}` are empty", a.name, b.name));
    }
    Ok(())
}

fn equal(a: View<'_>, b: View<'_>) -> Result<(), String> {
    same_shape(a, b)?;
    let Some(at) = a.bytes.iter().zip(b.bytes).position(|(a, b)| a != b) else {
        return Ok(());
    };
    let (place, [in_a, in_b]) = match a.format {
        Format::Image { width, .. } => {
            let (pixel, width) = (at / 4, width as usize);
            let place = format!("pixel ({}, {})", pixel % width, pixel / width);
            (
                place,
                [a, b].map(|image| spell(&image.bytes[pixel * 4..][..4])),
            )
        }
        Format::Data(ty) => {
            let offset = at - at % ty.component.bytes;
            let number = |buffer: View<'_>| ty.component.read(buffer.bytes, offset);
            let spelled =
                [a, b].map(|buffer| number(buffer).map(|n| n.to_string()).unwrap_or_default());
            (format!("offset {offset}"), spelled)
        }
    };
    Err(format!(
        "at {place}, `{}` holds {in_a} and `{}` holds {in_b}",
        a.name, b.name
    ))
}

/// Compares the earth mover's distance between the histograms of each channel with `tolerance`.
fn histograms(a: View<'_>, b: View<'_>, tolerance: f64) -> Result<(), String> {
    const BINS: usize = 256;
    same_shape(a, b)?;
    let mut surplus = [[0i64; BINS]; 4];
    for (index, (&in_a, &in_b)) in a.bytes.iter().zip(b.bytes).enumerate() {
        if in_a != in_b {
            surplus[index % 4][usize::from(in_a)] += 1;
            surplus[index % 4][usize::from(in_b)] -= 1;
        }
    }
    for (channel, surplus) in ["red", "green", "blue", "alpha"].into_iter().zip(surplus) {
        let cumulative = surplus.iter().scan(0, |sum, bin| {
            *sum += bin;
            Some(sum.abs())
        });
        let distance = cumulative.sum::<i64>() as f64 / (a.bytes.len() / 4 * BINS) as f64;
        if tolerance.is_nan() || distance > tolerance {
            return Err(format!(
                "the {channel} histograms of `{}` and `{}` are {distance:.5} apart, more than {tolerance}",
                a.name, b.name
            ));
        }
    }
    Ok(())
}
