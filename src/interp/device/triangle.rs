//! Which pixels a triangle covers, and what its vertices' outputs are at each.

use crate::interp::program::Interpolation;

/// Vertices are snapped to this many positions a pixel, which makes the edge tests exact.
const SUBPIXELS: f64 = 256.0;

/// A vertex in framebuffer coordinates.
#[derive(Clone, Copy, Debug)]
pub(super) struct Corner {
    pub x: f64,
    pub y: f64,
    pub depth: f64,
    pub inverse_w: f64,
}

impl Corner {
    /// Projects a position onto a framebuffer.
    pub fn project([x, y, z, w]: [f64; 4], width: usize, height: usize) -> Self {
        let snap = |at: f64, size: usize| {
            ((at / w + 1.0) / 2.0 * size as f64 * SUBPIXELS).round() / SUBPIXELS
        };
        Self {
            x: snap(x, width),
            y: snap(y, height),
            depth: z / w,
            inverse_w: w.recip(),
        }
    }
}

/// `dx * x + dy * y + constant`, which is positive on the inner side of an edge.
#[derive(Clone, Copy, Debug)]
struct Edge {
    dx: f64,
    dy: f64,
    constant: f64,
}

impl Edge {
    fn at(self, [x, y]: [usize; 2]) -> f64 {
        self.dx * (x as f64 + 0.5) + self.dy * (y as f64 + 0.5) + self.constant
    }

    /// A centre on the edge itself belongs to the triangle to its right, or below it.
    fn admits(self, pixel: [usize; 2]) -> bool {
        let side = self.at(pixel);
        side > 0.0 || side == 0.0 && (self.dx > 0.0 || self.dx == 0.0 && self.dy > 0.0)
    }
}

#[derive(Debug)]
pub(super) struct Triangle {
    pub corners: [Corner; 3],
    /// The edge opposite each corner.
    edges: [Edge; 3],
    pub front_facing: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Coverage {
    None,
    Unknown,
    Whole,
}

impl Triangle {
    /// `None` if it has no area.
    pub fn new(corners: [Corner; 3]) -> Option<Self> {
        let [a, b, c] = corners;
        let area = (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
        let sign = area.signum();
        let edges = [(b, c), (c, a), (a, b)].map(|(from, to)| Edge {
            dx: sign * (from.y - to.y),
            dy: sign * (to.x - from.x),
            constant: sign * (from.x * to.y - from.y * to.x),
        });
        (area != 0.0 && area.is_finite()).then_some(Self {
            corners,
            edges,
            front_facing: area < 0.0,
        })
    }

    /// The least and the greatest pixel along an axis that it could cover.
    pub fn extent(&self, axis: fn(Corner) -> f64) -> (usize, usize) {
        let [a, b, c] = self.corners.map(axis);
        (a.min(b).min(c) as usize, a.max(b).max(c) as usize)
    }

    fn needs_clipping(&self) -> bool {
        self.corners
            .iter()
            .any(|corner| !(0.0..=1.0).contains(&corner.depth))
    }

    pub fn covers(&self, pixel: [usize; 2]) -> bool {
        let depth = || {
            self.interpolate(
                pixel,
                self.corners.map(|corner| corner.depth),
                Interpolation::Linear,
            )
        };
        self.edges.iter().all(|edge| edge.admits(pixel))
            && (!self.needs_clipping() || (0.0..=1.0).contains(&depth()))
    }

    /// What the corners of the square of `side` pixels at `x`, `y` tell about the rest of it.
    pub fn coverage(&self, [x, y]: [usize; 2], side: usize) -> Coverage {
        let (right, bottom) = (x + side - 1, y + side - 1);
        let corners = [[x, y], [right, y], [x, bottom], [right, bottom]];
        if self
            .edges
            .iter()
            .any(|edge| !corners.iter().any(|&corner| edge.admits(corner)))
        {
            Coverage::None
        } else if corners.iter().all(|&corner| self.covers(corner)) {
            Coverage::Whole
        } else {
            Coverage::Unknown
        }
    }

    /// The value at a pixel's centre of what is `values` at the corners.
    pub fn interpolate(&self, pixel: [usize; 2], values: [f64; 3], how: Interpolation) -> f64 {
        let weight = |corner: usize| match how {
            Interpolation::Perspective => {
                self.edges[corner].at(pixel) * self.corners[corner].inverse_w
            }
            Interpolation::Linear => self.edges[corner].at(pixel),
            Interpolation::Flat => f64::from(corner == 0),
        };
        let [a, b, c] = [0, 1, 2].map(weight);
        (a * values[0] + b * values[1] + c * values[2]) / (a + b + c)
    }
}
