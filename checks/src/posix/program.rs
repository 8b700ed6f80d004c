//! Compiles a pattern's tree into instructions for the backtracker.

use super::{ByteSet, Look, Node};
use crate::limits::limit_pattern_parts;
use crate::nearest::Sketch;

/// Where the search has a choice.
#[derive(Clone, Copy, Debug)]
pub(super) struct Fork {
    /// Its number among the program's forks.
    pub(super) index: usize,
    /// What follows depends on the text captured so far, and not on the position alone.
    pub(super) needs_captures: bool,
}

#[derive(Clone, Debug)]
pub(super) enum SearchStep {
    Text {
        bytes: Box<[u8]>,
        fold: bool,
    },
    Value {
        index: usize,
        fold: bool,
    },
    Set(ByteSet),
    Look(Look),
    BackReference(usize),
    /// Records the position in a slot: `2n` where group `n` starts, `2n + 1` where it ends.
    Save(usize),
    Jump(usize),
    Split {
        first: usize,
        second: usize,
        fork: Fork,
    },
    /// As many bytes of the set as possible, then fewer.
    Star {
        set: ByteSet,
        fork: Fork,
    },
}

#[derive(Clone, Debug)]
pub(crate) struct Program {
    pub(super) insts: Vec<SearchStep>,
    /// How many nodes it has, counting each copy of a repeated one.
    pub(crate) parts: usize,
    pub(super) forks: usize,
    pub(super) slots: usize,
    /// A bit for each group that a back-reference names.
    pub(super) referenced: u16,
    /// Where each of the pattern's outermost terms starts. Every match passes through them all.
    pub(super) terms: Vec<usize>,
    /// Greedy order may not give each term its longest match, so captures need a second look.
    pub(super) ambiguous: bool,
    /// Only a variable's value can take a match past the end of a line.
    pub(super) single_line: bool,
}

impl Program {
    /// Compiles `pattern`, keeping the captures of the groups in `wanted`.
    pub(crate) fn compile(pattern: Node, wanted: &[usize]) -> Result<Self, &'static str> {
        let program = Self {
            insts: Vec::new(),
            parts: 0,
            forks: 0,
            slots: 0,
            referenced: referenced_groups(&pattern),
            terms: Vec::new(),
            ambiguous: false,
            single_line: true,
        };
        let mut compiler = Compiler { program, wanted };
        compiler.terms(&pattern)?;
        let mut program = compiler.program;
        program.ambiguous &= program.referenced == 0 && program.slots > 0;
        program.mark_forks_that_need_captures();
        Ok(program)
    }

    pub(super) fn is_referenced(&self, group: usize) -> bool {
        group < u16::BITS as usize && self.referenced >> group & 1 != 0
    }

    /// Marks the forks in the terms from the first referenced group to the last back-reference.
    fn mark_forks_that_need_captures(&mut self) {
        let saves = |inst: &SearchStep| matches!(inst, SearchStep::Save(slot) if self.is_referenced(slot / 2));
        let refers = |inst: &SearchStep| matches!(inst, SearchStep::BackReference(_));
        let (Some(first), Some(last)) = (
            self.insts.iter().position(saves),
            self.insts.iter().rposition(refers),
        ) else {
            return;
        };
        let start = self
            .terms
            .iter()
            .copied()
            .rfind(|&term| term <= first)
            .unwrap_or(0);
        let end = self
            .terms
            .iter()
            .copied()
            .find(|&term| term > last)
            .unwrap_or(self.insts.len());
        for inst in self.insts.iter_mut().take(end).skip(start) {
            if let SearchStep::Split { fork, .. } | SearchStep::Star { fork, .. } = inst {
                fork.needs_captures = true;
            }
        }
    }

    /// The longest text that every match holds.
    pub(super) fn required_text<'a>(&'a self, values: &[&'a [u8]]) -> &'a [u8] {
        let texts = self.single_terms().filter_map(|inst| match inst? {
            SearchStep::Text { bytes, fold: false } => Some(&**bytes),
            SearchStep::Value { index, fold: false } => values.get(*index).copied(),
            _ => None,
        });
        texts.max_by_key(|text| text.len()).unwrap_or_default()
    }

    /// What a match would look like, given the values that are known.
    pub(crate) fn sketch(&self, values: &[Option<&[u8]>]) -> Sketch {
        let mut sketch = Sketch::default();
        for inst in self.single_terms() {
            match inst {
                Some(SearchStep::Text { bytes, .. }) => sketch.push_text(bytes),
                Some(SearchStep::Value { index, .. }) => match values.get(*index) {
                    Some(Some(value)) => sketch.push_text(value),
                    _ => sketch.push_gap(),
                },
                Some(SearchStep::Save(_) | SearchStep::Look(_)) => {}
                _ => sketch.push_gap(),
            }
        }
        sketch
    }

    pub(super) fn term_ranges(&self) -> impl Iterator<Item = (usize, usize)> {
        let ends = self.terms.iter().copied().skip(1).chain([self.insts.len()]);
        self.terms
            .iter()
            .copied()
            .zip(ends)
            .filter(|(start, end)| start < end)
    }

    /// Each term's instruction, or `None` for a term of several.
    fn single_terms(&self) -> impl Iterator<Item = Option<&SearchStep>> {
        self.term_ranges()
            .map(|(start, end)| (end == start + 1).then(|| &self.insts[start]))
    }
}

fn referenced_groups(node: &Node) -> u16 {
    match node {
        Node::BackReference(group) => 1 << group,
        Node::Group(_, node) | Node::Repeat { node, .. } => referenced_groups(node),
        Node::Concat(nodes) | Node::Alternatives(nodes) => nodes
            .iter()
            .fold(0, |groups, node| groups | referenced_groups(node)),
        _ => 0,
    }
}

/// Recurses no deeper than the parser's nesting limit.
struct Compiler<'a> {
    program: Program,
    /// In rising order.
    wanted: &'a [usize],
}

impl Compiler<'_> {
    fn here(&self) -> usize {
        self.program.insts.len()
    }

    fn emit(&mut self, inst: SearchStep) -> usize {
        self.program.insts.push(inst);
        self.here() - 1
    }

    fn fork(&mut self) -> Fork {
        self.program.forks += 1;
        Fork {
            index: self.program.forks - 1,
            needs_captures: false,
        }
    }

    /// Leaves room for a split or a jump whose target is not known yet.
    fn reserve(&mut self) -> usize {
        self.emit(SearchStep::Jump(usize::MAX))
    }

    /// Makes `at` a choice between going on and skipping to the present end.
    fn patch_split(&mut self, at: usize) {
        self.program.insts[at] = SearchStep::Split {
            first: at + 1,
            second: self.here(),
            fork: self.fork(),
        };
    }

    fn save(&mut self, slot: usize) {
        let group = slot / 2;
        if self.wanted.binary_search(&group).is_ok() || self.program.is_referenced(group) {
            self.program.slots = self.program.slots.max(2 * group + 2);
            self.emit(SearchStep::Save(slot));
        }
    }

    fn terms(&mut self, node: &Node) -> Result<(), &'static str> {
        self.program.terms.push(self.here());
        match node {
            Node::Concat(nodes) => nodes.iter().try_for_each(|node| self.terms(node)),
            Node::Group(group, node) => {
                self.save(2 * group);
                self.terms(node)?;
                self.program.terms.push(self.here());
                self.save(2 * group + 1);
                Ok(())
            }
            Node::Repeat { node: repeated, .. }
                if matches!(**repeated, Node::Set(_) | Node::Text { .. }) =>
            {
                self.node(node)
            }
            Node::Repeat { .. } | Node::Alternatives(_) => {
                self.program.ambiguous = true;
                self.node(node)
            }
            _ => self.node(node),
        }
    }

    fn node(&mut self, node: &Node) -> Result<(), &'static str> {
        self.program.parts += 1;
        limit_pattern_parts(self.program.parts)?;
        let inst = match *node {
            Node::Text { ref bytes, fold } => {
                self.program.single_line &= !bytes.contains(&b'\n');
                SearchStep::Text {
                    bytes: bytes.as_slice().into(),
                    fold,
                }
            }
            Node::Set(set) => {
                self.program.single_line &= !set.contains(b'\n');
                SearchStep::Set(set)
            }
            Node::Value { index, fold } => SearchStep::Value { index, fold },
            Node::Look(look) => SearchStep::Look(look),
            Node::BackReference(group) => SearchStep::BackReference(group),
            Node::Group(group, ref node) => {
                self.save(2 * group);
                self.node(node)?;
                self.save(2 * group + 1);
                return Ok(());
            }
            Node::Concat(ref nodes) => return nodes.iter().try_for_each(|node| self.node(node)),
            Node::Alternatives(ref nodes) => return self.alternatives(nodes),
            Node::Repeat { ref node, min, max } => return self.repeat(node, min, max),
        };
        self.emit(inst);
        Ok(())
    }

    fn alternatives(&mut self, nodes: &[Node]) -> Result<(), &'static str> {
        let Some((last, others)) = nodes.split_last() else {
            return Ok(());
        };
        let mut exits = Vec::new();
        for node in others {
            let split = self.reserve();
            self.node(node)?;
            exits.push(self.reserve());
            self.patch_split(split);
        }
        self.node(last)?;
        for exit in exits {
            self.program.insts[exit] = SearchStep::Jump(self.here());
        }
        Ok(())
    }

    fn repeat(&mut self, node: &Node, min: u32, max: Option<u32>) -> Result<(), &'static str> {
        for _ in 0..min {
            self.node(node)?;
        }
        match (max, node) {
            (None, &Node::Set(set)) => {
                self.program.single_line &= !set.contains(b'\n');
                let fork = self.fork();
                self.emit(SearchStep::Star { set, fork });
            }
            (None, _) => {
                let split = self.reserve();
                self.node(node)?;
                self.emit(SearchStep::Jump(split));
                self.patch_split(split);
            }
            (Some(max), _) => {
                let mut splits = Vec::new();
                for _ in min..max {
                    splits.push(self.reserve());
                    self.node(node)?;
                }
                for split in splits {
                    self.patch_split(split);
                }
            }
        }
        Ok(())
    }
}
