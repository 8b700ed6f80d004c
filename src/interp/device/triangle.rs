//! Clips a triangle, and tells which pixels it covers and what its vertices weigh at each.
//!
//! Clipping leaves a convex polygon, whose corners remember their weights in the first triangle. It
//! is projected and cut into a fan. Corners are snapped to a grid, so that the edge tests are exact
//! and triangles that share an edge never both cover a pixel. A weight divided by w is linear on the
//! screen, so each is one plane equation whichever piece of the fan it is worked out from.

use std::ops::Range;

use smallvec::SmallVec;

/// The positions that a corner may have within a pixel, along each axis.
const SUBPIXELS: i128 = 256;
/// Triangles are cut this many times as far out as the framebuffer's edge, which bounds their coordinates.
const GUARD_BAND: f64 = 1024.0;

/// What each of the three vertices counts for at some point.
pub(super) type Weights = [f64; 3];

/// A part of a triangle, in framebuffer coordinates.
pub(super) struct Triangle {
    edges: [Edge; 3],
    /// Each vertex's weight, as its change with x and with y and its value at the first pixel.
    planes: [[f64; 3]; 3],
    /// The rows that it may cover.
    pub rows: Range<usize>,
    /// About how many pixels it covers, or are looked at if it is a sliver.
    pub area: u64,
    pub is_front_facing: bool,
}

/// `dx * x + dy * y + constant` for the pixel at `x`, `y`, which is positive on the inner side.
#[derive(Clone, Copy)]
struct Edge {
    dx: i128,
    dy: i128,
    constant: i128,
}

#[derive(Clone, Copy)]
struct Corner {
    at: [i128; 2],
    /// The weights divided by w.
    weights: Weights,
}

pub(super) fn weigh(weights: Weights, values: [f64; 3]) -> f64 {
    weights[0] * values[0] + weights[1] * values[1] + weights[2] * values[2]
}

/// The pieces of a triangle that lie in the view volume, and where none of `distances` is negative.
pub(super) fn clip(
    positions: [[f64; 4]; 3],
    distances: impl Iterator<Item = [f64; 3]>,
    size: [u32; 2],
) -> impl Iterator<Item = Triangle> {
    let bounds: [fn([f64; 4]) -> f64; 6] = [
        |[_, _, z, _]| z,
        |[_, _, z, w]| w - z,
        |[x, _, _, w]| GUARD_BAND * w - x,
        |[x, _, _, w]| GUARD_BAND * w + x,
        |[_, y, _, w]| GUARD_BAND * w - y,
        |[_, y, _, w]| GUARD_BAND * w + y,
    ];
    let mut polygon = SmallVec::from_buf([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]);
    for distances in (bounds.into_iter().map(|bound| positions.map(bound))).chain(distances) {
        if !distances.iter().all(|&distance| distance >= 0.0) {
            polygon = cut(&polygon, distances);
        }
    }
    let project = |&weights: &Weights| {
        let [x, y, _, w] = [0, 1, 2, 3].map(|axis| weigh(weights, positions.map(|it| it[axis])));
        let snap = |at: f64, size: u32| {
            let at = (at / w).clamp(-GUARD_BAND, GUARD_BAND);
            ((at + 1.0) / 2.0 * f64::from(size) * SUBPIXELS as f64).round() as i128
        };
        (w > 0.0 && w.is_finite()).then(|| Corner {
            at: [snap(x, size[0]), snap(y, size[1])],
            weights: weights.map(|weight| weight / w),
        })
    };
    let corners: SmallVec<[Corner; 3]> = polygon.iter().filter_map(project).collect();
    (2..corners.len())
        .filter_map(move |last| Triangle::new([corners[0], corners[last - 1], corners[last]], size))
}

/// The part of a polygon where something that is `distances` at the three vertices is not negative.
fn cut(polygon: &[Weights], distances: [f64; 3]) -> SmallVec<[Weights; 3]> {
    let mut kept = SmallVec::new();
    for (&from, &to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
        let (start, end) = (weigh(from, distances), weigh(to, distances));
        if start >= 0.0 {
            kept.push(from);
        }
        if start * end < 0.0 {
            kept.push([0, 1, 2].map(|it| (start * to[it] - end * from[it]) / (start - end)));
        }
    }
    kept
}

impl Edge {
    fn between([x0, y0]: [i128; 2], [x1, y1]: [i128; 2], sign: i128) -> Self {
        let (dx, dy) = (sign * (y0 - y1), sign * (x1 - x0));
        Self {
            dx: dx * SUBPIXELS,
            dy: dy * SUBPIXELS,
            constant: sign * (x0 * y1 - y0 * x1) + (dx + dy) * SUBPIXELS / 2,
        }
    }
}

impl Triangle {
    /// `None` if it has no area.
    fn new(corners: [Corner; 3], size: [u32; 2]) -> Option<Self> {
        let [a, b, c] = corners.map(|corner| corner.at);
        let doubled = (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);
        let edges =
            [(b, c), (c, a), (a, b)].map(|(from, to)| Edge::between(from, to, doubled.signum()));
        let terms = [|it: Edge| it.dx, |it: Edge| it.dy, |it: Edge| it.constant];
        let terms = terms.map(|term| edges.map(|edge| term(edge) as f64));
        let plane =
            |vertex: usize| terms.map(|term| weigh(corners.map(|it| it.weights[vertex]), term));
        let [columns, rows] = [0, 1].map(|axis| {
            let pixel = |at: i128| at.div_euclid(SUBPIXELS).clamp(0, size[axis].into()) as usize;
            let all = [a[axis], b[axis], c[axis]];
            pixel(all[0].min(all[1]).min(all[2]))..pixel(all[0].max(all[1]).max(all[2]) + SUBPIXELS)
        });
        let [across, down] = [&columns, &rows].map(|range| range.len() as u64);
        let area = (doubled.abs() / (2 * SUBPIXELS * SUBPIXELS)) as u64;
        (doubled != 0 && !columns.is_empty() && !rows.is_empty()).then(|| Self {
            edges,
            planes: [0, 1, 2].map(plane),
            area: area.clamp(across.max(down), across * down),
            rows,
            is_front_facing: doubled < 0,
        })
    }

    /// The pixels of row `y` that it covers, of the first `width`. A centre on an edge belongs to the
    /// triangle to its right, or below it.
    pub fn span(&self, y: usize, width: usize) -> Range<usize> {
        let (mut start, mut end) = (0, width as i128);
        for Edge { dx, dy, constant } in self.edges {
            let at_first = dy * y as i128 + constant;
            match dx.signum() {
                1 => start = start.max(-at_first.div_euclid(dx)),
                -1 => end = end.min((at_first - 1).div_euclid(-dx) + 1),
                _ if at_first > 0 || at_first == 0 && dy > 0 => {}
                _ => end = 0,
            }
        }
        if start < end {
            start as usize..end as usize
        } else {
            0..0
        }
    }

    /// The weights at a pixel's centre, for interpolating in perspective. They need not add up to one.
    pub fn weights(&self, [x, y]: [usize; 2]) -> Weights {
        self.planes
            .map(|plane| weigh(plane, [x as f64, y as f64, 1.0]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_triangles_of_a_fan_cover_each_pixel_once() {
        const SIDE: usize = 12;
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            // On a grid of half pixels, many edges pass through centres.
            let mut inside = || f64::from(random.i8(-11..=11)) / SIDE as f64;
            let hub = [inside(), inside()];
            let rim = [
                [-1.0, -1.0],
                [inside(), -1.0],
                [1.0, -1.0],
                [3000.0, inside()],
                [1.0, 1.0],
                [-1.0, 1.0],
            ];
            let mut hits = [[0; SIDE]; SIDE];
            for (&from, &to) in rim.iter().zip(rim.iter().cycle().skip(1)) {
                let positions = [hub, from, to].map(|[x, y]| [x, y, 0.0, 1.0]);
                for triangle in clip(positions, std::iter::empty(), [SIDE as u32; 2]) {
                    for y in triangle.rows.clone() {
                        triangle.span(y, SIDE).for_each(|x| hits[y][x] += 1);
                    }
                }
            }
            assert_eq!(hits, [[1; SIDE]; SIDE], "around {hub:?}");
        }
    }
}
