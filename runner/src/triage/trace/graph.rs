//! The control-flow graph of a function, as SVG.

use std::collections::HashMap;
use std::fmt::Write;

use layout::core::base::Orientation;
use layout::core::format::{ClipHandle, RenderBackend};
use layout::core::geometry::Point;
use layout::core::style::StyleAttr;
use layout::std_shapes::shapes::{Arrow, Element, ShapeKind};
use layout::topo::layout::VisualGraph;
use spvcheck_engine::ir::{Id, Module};

use super::escape::Escaped;
use crate::os::panic;

/// Layout takes more than linear time, and nobody can read a larger graph.
const MAX_BLOCKS: usize = 200;

const CHARACTER_WIDTH: f64 = 7.5;
const NODE_HEIGHT: f64 = 26.0;
const MARGIN: f64 = 16.0;
const MAX_LABEL: usize = 32;

/// Blocks by their names, and edges by the places of their ends and their class in the style sheet.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Graph {
    labels: Vec<String>,
    edges: Vec<(usize, usize, &'static str)>,
}

impl Graph {
    pub(super) fn of(module: &Module, function: Id, spell: impl Fn(Id) -> String) -> Graph {
        let places: HashMap<Id, usize> = module.blocks(function).zip(0..).collect();
        let mut edges = Vec::new();
        for (from, block) in module.blocks(function).enumerate() {
            let branches = module.successors(block).map(|target| (target, "branch"));
            let merge = module.merge_block(block).map(|target| (target, "merge"));
            let next_trip = module
                .continue_target(block)
                .map(|target| (target, "continue"));
            let targets = branches.chain(merge).chain(next_trip);
            edges.extend(
                targets.filter_map(|(target, class)| Some((from, *places.get(&target)?, class))),
            );
        }
        // The layout turns round whichever edge closes a cycle, so the back edges come last.
        edges.sort_by_key(|&(from, to, class)| (to <= from, from, to, class));
        edges.dedup();
        Graph {
            labels: module.blocks(function).map(spell).collect(),
            edges,
        }
    }

    pub(super) fn to_html(&self) -> String {
        let drawn = (1..=MAX_BLOCKS)
            .contains(&self.labels.len())
            .then(|| panic::isolate_quietly(|| self.draw()).ok());
        drawn
            .flatten()
            .unwrap_or_else(|| format!("<p>{} blocks, not drawn</p>", self.labels.len()))
    }

    fn draw(&self) -> String {
        let mut graph = VisualGraph::new(Orientation::TopToBottom);
        let node = |label: &String| {
            let label: String = label.chars().take(MAX_LABEL).collect();
            let size = Point::new(
                label.chars().count() as f64 * CHARACTER_WIDTH + MARGIN,
                NODE_HEIGHT,
            );
            graph.add_node(Element::create(
                ShapeKind::new_box(&label),
                StyleAttr::simple(),
                Orientation::LeftToRight,
                size,
            ))
        };
        let nodes: Vec<_> = self.labels.iter().map(node).collect();
        for &(from, to, class) in &self.edges {
            graph.add_edge(
                Arrow::simple_with_properties("", class),
                nodes[from],
                nodes[to],
            );
        }
        let mut svg = Svg {
            shapes: String::new(),
            least: Point::splat(f64::MAX),
            most: Point::splat(f64::MIN),
        };
        graph.do_it(false, false, false, &mut svg);
        let (left, top) = (svg.least.x - MARGIN, svg.least.y - MARGIN);
        let (width, height) = (svg.most.x + MARGIN - left, svg.most.y + MARGIN - top);
        format!(
            r#"<svg width="{width:.0}" viewBox="{left:.0} {top:.0} {width:.0} {height:.0}">{}</svg>"#,
            svg.shapes
        )
    }
}

/// Shapes without styles of their own, so that the page can hold many graphs.
struct Svg {
    shapes: String,
    least: Point,
    most: Point,
}

impl Svg {
    fn cover(&mut self, point: Point) {
        self.least = Point::new(self.least.x.min(point.x), self.least.y.min(point.y));
        self.most = Point::new(self.most.x.max(point.x), self.most.y.max(point.y));
    }
}

impl RenderBackend for Svg {
    fn draw_rect(
        &mut self,
        corner: Point,
        size: Point,
        _: &StyleAttr,
        _: Option<String>,
        _: Option<ClipHandle>,
    ) {
        self.cover(corner);
        self.cover(corner.add(size));
        let _ = write!(
            self.shapes,
            r#"<rect x="{:.0}" y="{:.0}" width="{:.0}" height="{:.0}" rx="4"/>"#,
            corner.x, corner.y, size.x, size.y
        );
    }

    fn draw_text(&mut self, centre: Point, text: &str, _: &StyleAttr) {
        let _ = write!(
            self.shapes,
            r#"<text x="{:.0}" y="{:.0}">{}</text>"#,
            centre.x,
            centre.y,
            Escaped(text)
        );
    }

    /// `path` is the start with its control point, then each further point after its control point.
    fn draw_arrow(
        &mut self,
        path: &[(Point, Point)],
        _: bool,
        heads: (bool, bool),
        _: &StyleAttr,
        class: Option<String>,
        _: &str,
    ) {
        let mut curve = String::new();
        for (index, &(a, b)) in path.iter().enumerate() {
            self.cover(a);
            self.cover(b);
            let (before, between) = [("M", "C"), ("", "")]
                .get(index)
                .copied()
                .unwrap_or(("S", ""));
            let _ = write!(
                curve,
                "{before}{:.0} {:.0} {between}{:.0} {:.0} ",
                a.x, a.y, b.x, b.y
            );
        }
        let head = if heads.0 {
            "marker-start"
        } else {
            "marker-end"
        };
        let _ = write!(
            self.shapes,
            r#"<path class="{}" {head}="url(#head)" d="{curve}"/>"#,
            class.unwrap_or_default()
        );
    }

    // Boxes and arrows are all that a graph of ours has.
    fn draw_line(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>) {}

    fn draw_circle(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>) {}

    fn create_clip(&mut self, _: Point, _: Point, _: usize) -> ClipHandle {
        0
    }
}
