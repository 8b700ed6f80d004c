//! Decides `EXPECT` commands.

use spvcheck_engine::interp::device::command::{Comparison, Image};

use super::data::{DataType, Field};
use super::number::Number;
use super::script::{Expectation, Rect, Script, Tolerance, Tolerances};

/// How far a float may be from the expected value when a script gives no tolerance.
const FLOAT_TOLERANCE: Tolerance = Tolerance::Relative(1e-8);
/// The same for a pixel's channel, from 0 to 255. For a format of bytes it means that they are equal.
const CHANNEL_TOLERANCE: f64 = 0.51;
/// What scaling a channel to 255 may add to its distance from a whole number.
const SCALING_ERROR: f64 = 1e-9;

/// A buffer as it is now.
#[derive(Clone, Copy)]
struct Held<'a> {
    name: &'a str,
    ty: &'a DataType,
    image: Option<Image>,
    bytes: &'a [u8],
}

/// Checks `expectation` on the buffer at `index`. An error says what was found instead.
pub(super) fn check(
    script: &Script,
    contents: &[Vec<u8>],
    index: usize,
    expectation: &Expectation,
) -> Result<(), String> {
    let held = |index: usize| Held {
        name: &script.buffers[index].name,
        ty: &script.buffers[index].ty,
        image: script.buffers[index].image,
        bytes: &contents[index],
    };
    let buffer = held(index);
    match *expectation {
        Expectation::Pixels {
            area,
            ref channels,
            ref tolerances,
        } => pixels(buffer, area, channels, tolerances),
        Expectation::Values {
            offset,
            comparison,
            ref tolerances,
            values: ref wanted,
        } => values(buffer, offset, comparison, tolerances, wanted),
        Expectation::EqualTo { other } => equal(buffer, held(other)),
        Expectation::HistogramNear { other, tolerance } => {
            histograms(buffer, held(other), tolerance)
        }
        Expectation::RootMeanSquareNear { other, tolerance } => {
            root_mean_square(buffer, held(other), tolerance)
        }
    }
}

fn pixels(
    held: Held<'_>,
    area: Rect,
    wanted: &[u8],
    tolerances: &Tolerances,
) -> Result<(), String> {
    let Held { name, bytes, .. } = held;
    let Some(Image { format, size, .. }) = held.image else {
        return Err(format!(
            "`{name}` has no pixels, since nothing gives it a size"
        ));
    };
    let [width, height, _] = size;
    if area.x.saturating_add(area.width) > width || area.y.saturating_add(area.height) > height {
        return Err(format!(
            "the rectangle does not fit in `{name}`, which is {width}x{height}"
        ));
    }
    // A channel that the format lacks is not checked.
    let wanted = &wanted[..wanted.len().min(format.channel_count())];
    let channels = |texel| format.read(texel).map(|channel| channel * 255.0);
    let is_right = |texel| {
        let mut pairs = channels(texel).into_iter().zip(wanted).enumerate();
        pairs.all(|(index, (found, &wanted))| {
            let given = tolerances
                .get(index)
                .map_or(0.0, |it| it.around(wanted.into()));
            (found - f64::from(wanted)).abs() <= given.max(CHANNEL_TOLERANCE) + SCALING_ERROR
        })
    };
    let (mut first_wrong, mut wrong) = (None, 0);
    for y in area.y..area.y + area.height {
        let start = y as usize * width as usize + area.x as usize;
        let row = &bytes[start * format.size..][..area.width as usize * format.size];
        // Most rows are of one colour, which takes one comparison to find and one to check.
        if row[format.size..] == row[..row.len() - format.size] && is_right(&row[..format.size]) {
            continue;
        }
        for (x, texel) in (area.x..).zip(row.chunks_exact(format.size)) {
            if !is_right(texel) {
                first_wrong.get_or_insert((x, y, texel));
                wrong += 1;
            }
        }
    }
    let Some((x, y, texel)) = first_wrong else {
        return Ok(());
    };
    Err(format!(
        "pixel ({x}, {y}) of `{name}` is {}, expected {} ({wrong} of {} pixels differ)",
        spell(channels(texel)[..wanted.len()].iter().map(|&it| it as f32)),
        spell(wanted),
        u64::from(area.width) * u64::from(area.height),
    ))
}

fn spell(channels: impl IntoIterator<Item = impl ToString>) -> String {
    let channels: Vec<_> = channels.into_iter().map(|it| it.to_string()).collect();
    channels.join(" ")
}

fn values(
    held: Held<'_>,
    start: usize,
    comparison: Comparison,
    tolerances: &Tolerances,
    wanted: &[Number],
) -> Result<(), String> {
    let Held { name, bytes, .. } = held;
    for (index, &written) in wanted.iter().enumerate() {
        let Field { offset, component } = held.ty.field(index);
        let offset = start.saturating_add(offset);
        let Some(found) = component.read(bytes, offset) else {
            return Err(format!(
                "`{name}` has {} bytes, so no value at offset {offset}",
                bytes.len()
            ));
        };
        let wanted = component.nearest(written);
        let holds = match comparison {
            Comparison::Equal => matches(found, wanted, tolerances.get(index)),
            Comparison::NotEqual => !matches(found, wanted, None),
            _ => comparison.holds(found, wanted),
        };
        if !holds {
            let relation = match comparison {
                Comparison::NotEqual => "anything but ",
                Comparison::Less => "less than ",
                Comparison::LessOrEqual => "at most ",
                Comparison::Greater => "more than ",
                Comparison::GreaterOrEqual => "at least ",
                _ => "",
            };
            return Err(format!(
                "`{name}` holds {found} at offset {offset}, expected {relation}{written}"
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
    distance <= tolerance.around(wanted.to_f64())
}

fn same_shape(a: Held<'_>, b: Held<'_>) -> Result<(), String> {
    let shape = |image: Image| (image.size, image.format.widths());
    let images_differ = (a.image.zip(b.image)).is_some_and(|(a, b)| shape(a) != shape(b));
    if images_differ || !a.ty.is_like(b.ty) || a.bytes.len() != b.bytes.len() {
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

impl Held<'_> {
    /// The bits of each texel's channels from red to alpha, whatever their order in memory.
    fn texels(self) -> impl Iterator<Item = [u64; 4]> {
        let texels = self.bytes.chunks_exact(self.ty.size);
        texels.filter_map(move |texel| Some(self.ty.format?.bits(texel)))
    }
}

fn equal(a: Held<'_>, b: Held<'_>) -> Result<(), String> {
    same_shape(a, b)?;
    let (place, in_a, in_b) = match (a.image, b.image) {
        _ if a.ty.format == b.ty.format && a.bytes == b.bytes => return Ok(()),
        (Some(Image { format, size, .. }), Some(_)) if format.widths()[0] == 8 => {
            let mut pairs = a.texels().zip(b.texels()).enumerate();
            let Some((at, (in_a, in_b))) = pairs.find(|(_, (a, b))| a != b) else {
                return Ok(());
            };
            let [in_a, in_b] = [in_a, in_b].map(|bits| spell(&bits[..format.channel_count()]));
            let width = size[0] as usize;
            (
                format!("pixel ({}, {})", at % width, at / width),
                in_a,
                in_b,
            )
        }
        _ => {
            let Some(at) = a.bytes.iter().zip(b.bytes).position(|(a, b)| a != b) else {
                return Ok(());
            };
            let Field { offset, component } = a.ty.field_at(at);
            let number = |held: Held<'_>| spell(component.read(held.bytes, offset));
            (format!("offset {offset}"), number(a), number(b))
        }
    };
    Err(format!(
        "at {place}, `{}` holds {in_a} and `{}` holds {in_b}",
        a.name, b.name
    ))
}

fn root_mean_square(a: Held<'_>, b: Held<'_>, tolerance: f64) -> Result<(), String> {
    same_shape(a, b)?;
    let pairs = a.ty.numbers(a.bytes).zip(b.ty.numbers(b.bytes));
    let squares = pairs.map(|(a, b)| (a.to_f64() - b.to_f64()).powi(2));
    let (sum, count) = squares.fold((0.0, 0.0), |(sum, count), it| (sum + it, count + 1.0));
    let distance = f64::sqrt(sum / count);
    if distance <= tolerance {
        return Ok(());
    }
    Err(format!(
        "the root mean square difference of `{}` and `{}` is {}, more than {tolerance}",
        a.name, b.name, distance as f32
    ))
}

/// Compares the earth mover's distance between the histograms of each channel with `tolerance`.
fn histograms(a: Held<'_>, b: Held<'_>, tolerance: f64) -> Result<(), String> {
    const BINS: usize = 256;
    same_shape(a, b)?;
    let mut surplus = [[0i64; BINS]; 4];
    let is_same = a.ty.format == b.ty.format && a.bytes == b.bytes;
    for (held, sign) in [(a, 1), (b, -1)].into_iter().filter(|_| !is_same) {
        for texel in held.texels() {
            for (bins, bin) in surplus.iter_mut().zip(texel) {
                bins[bin as usize] += sign;
            }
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
