//! Sorts the nodes of two graphs into classes that any isomorphism between them must respect.
//!
//! A class is split by how its nodes connect to another class until none splits. As in Hopcroft's
//! algorithm, the largest part of a split is not used to split others, which bounds the work by
//! `edges * log(nodes)`.

use std::ops::Range;

/// A graph with labelled nodes and edges.
pub(super) struct Graph {
    pub labels: Vec<u64>,
    /// Each node's neighbours, with the label of the edge to each.
    pub edges: Vec<Vec<(usize, u64)>>,
}

/// The two graphs cannot be isomorphic in a way that respects the classes.
pub(super) struct Mismatch;

/// A node that is to leave its class, and the key that says which others go with it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Marked {
    class: usize,
    key: u64,
    node: usize,
}

struct PartitionSide<'a> {
    graph: &'a Graph,
    /// The nodes, class by class. A class has the same range on both sides.
    order: Vec<usize>,
    place: Vec<usize>,
    class_of: Vec<usize>,
}

struct NodeClass {
    range: Range<usize>,
    /// The class from whose end this one was cut.
    parent: usize,
    is_queued: bool,
}

pub(super) struct Partition<'a> {
    sides: [PartitionSide<'a>; 2],
    classes: Vec<NodeClass>,
    queue: Vec<usize>,
    /// How many nodes and edges have been visited.
    pub steps: usize,
}

impl<'a> Partition<'a> {
    pub(super) fn new(graphs: [&'a Graph; 2]) -> Result<Self, Mismatch> {
        let len = graphs[0].labels.len();
        let side = |graph| PartitionSide {
            graph,
            order: (0..len).collect(),
            place: (0..len).collect(),
            class_of: vec![0; len],
        };
        let whole = NodeClass {
            range: 0..len,
            parent: 0,
            is_queued: true,
        };
        let mut partition = Self {
            sides: graphs.map(side),
            classes: vec![whole],
            queue: vec![0],
            steps: 0,
        };
        partition.split(graphs.map(|graph| {
            let labelled = graph.labels.iter().enumerate();
            labelled
                .map(|(node, &key)| Marked {
                    class: 0,
                    key,
                    node,
                })
                .collect()
        }))?;
        partition.refine()?;
        Ok(partition)
    }

    /// The right nodes that the left node `node` may stand for.
    pub(super) fn candidates(&self, node: usize) -> &[usize] {
        let [left, right] = &self.sides;
        &right.order[self.classes[left.class_of[node]].range.clone()]
    }

    /// Supposes that two nodes of one class correspond, and draws the consequences.
    pub(super) fn pair(&mut self, left: usize, right: usize) -> Result<(), Mismatch> {
        let class = self.sides[0].class_of[left];
        self.split([left, right].map(|node| {
            vec![Marked {
                class,
                key: 0,
                node,
            }]
        }))?;
        self.refine()
    }

    /// A point to [`undo`](Self::undo) to.
    pub(super) fn checkpoint(&self) -> usize {
        self.classes.len()
    }

    pub(super) fn undo(&mut self, checkpoint: usize) {
        for class in self.queue.drain(..) {
            self.classes[class].is_queued = false;
        }
        while self.classes.len() > checkpoint
            && let Some(NodeClass { range, parent, .. }) = self.classes.pop()
        {
            self.classes[parent].range.end = range.end;
            for side in &mut self.sides {
                for &node in &side.order[range.clone()] {
                    side.class_of[node] = parent;
                }
            }
        }
    }

    fn refine(&mut self) -> Result<(), Mismatch> {
        while let Some(splitter) = self.queue.pop() {
            self.classes[splitter].is_queued = false;
            let range = &self.classes[splitter].range;
            let marked = self
                .sides
                .each_ref()
                .map(|side| side.neighbours(range.clone()));
            self.steps += range.len() + marked[0].len();
            self.split(marked.map(sum_by_node))?;
        }
        Ok(())
    }

    fn split(&mut self, mut marked: [Vec<Marked>; 2]) -> Result<(), Mismatch> {
        marked.iter_mut().for_each(|side| side.sort_unstable());
        let [left, right] = marked
            .each_ref()
            .map(|side| side.iter().map(|mark| (mark.class, mark.key)));
        if !left.eq(right) {
            return Err(Mismatch);
        }
        let [left, right] = marked
            .each_ref()
            .map(|side| side.chunk_by(|a, b| a.class == b.class));
        left.zip(right)
            .for_each(|(left, right)| self.split_class([left, right]));
        Ok(())
    }

    fn split_class(&mut self, marked: [&[Marked]; 2]) {
        let class = marked[0][0].class;
        let first_new = self.classes.len();
        let [left, right] = marked.map(|side| side.chunk_by(|a, b| a.key == b.key));
        for (left, right) in left.zip(right) {
            self.cut(class, [left, right]);
        }
        let parts = std::iter::once(class).chain(first_new..self.classes.len());
        let spared = match self.classes[class].is_queued {
            true => Some(class),
            false => parts
                .clone()
                .max_by_key(|&part| self.classes[part].range.len()),
        };
        for part in parts.filter(|&part| Some(part) != spared) {
            self.classes[part].is_queued = true;
            self.queue.push(part);
        }
    }

    /// Makes a new class of some nodes of `class`, unless they are all that it has.
    fn cut(&mut self, class: usize, nodes: [&[Marked]; 2]) {
        let Range { start, end } = self.classes[class].range;
        let range = end - nodes[0].len()..end;
        if range.start == start {
            return;
        }
        for (side, nodes) in self.sides.iter_mut().zip(nodes) {
            for (mark, place) in nodes.iter().zip(range.clone()) {
                side.move_to(mark.node, place);
                side.class_of[mark.node] = self.classes.len();
            }
        }
        self.classes[class].range.end = range.start;
        self.classes.push(NodeClass {
            range,
            parent: class,
            is_queued: false,
        });
    }
}

impl PartitionSide<'_> {
    fn move_to(&mut self, node: usize, place: usize) {
        let (old_place, displaced) = (self.place[node], self.order[place]);
        self.order.swap(old_place, place);
        self.place[displaced] = old_place;
        self.place[node] = place;
    }

    /// One mark for each edge out of the nodes at `range`.
    fn neighbours(&self, range: Range<usize>) -> Vec<Marked> {
        let edges = self.order[range]
            .iter()
            .flat_map(|&node| &self.graph.edges[node]);
        edges
            .map(|&(node, key)| Marked {
                class: self.class_of[node],
                key,
                node,
            })
            .collect()
    }
}

fn sum_by_node(mut marked: Vec<Marked>) -> Vec<Marked> {
    marked.sort_unstable_by_key(|mark| mark.node);
    marked.dedup_by(|next, kept| {
        let is_same = next.node == kept.node;
        if is_same {
            kept.key = kept.key.wrapping_add(next.key);
        }
        is_same
    });
    marked
}
