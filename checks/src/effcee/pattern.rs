//! Parses the text after an Effcee directive's colon.

use std::ops::Range;
use std::rc::Rc;

use memchr::memmem;

use crate::ParseErrorKind;
use crate::regex::{
    ByteSet, Node, Preference, Program, limit_pattern_parts, limit_pattern_text, re2,
};

type Located = (ParseErrorKind, Range<usize>);

#[derive(Debug)]
pub(super) struct Pattern {
    pub(super) program: Program,
    /// The variables whose values the program takes, in order.
    pub(super) uses: Vec<Vec<u8>>,
    /// The variable that each group defines, from group 1 on.
    pub(super) defines: Vec<Vec<u8>>,
}

impl Pattern {
    /// Gives the pattern, and where in `text` its literal parts are.
    pub(super) fn parse(text: &[u8]) -> Result<(Self, Vec<Range<usize>>), Located> {
        let whole = |problem: &str| (ParseErrorKind::Regex(problem.to_owned()), 0..text.len());
        limit_pattern_text(text).map_err(whole)?;
        let mut builder = Builder::default();
        let mut literals = Vec::new();
        let (mut regexes, mut variables) = (
            Blocks::new(text, b"{{", b"}}"),
            Blocks::new(text, b"[[", b"]]"),
        );
        let mut at = 0;
        while at < text.len() {
            let blocks = [regexes.next_from(at), variables.next_from(at)];
            let block = blocks.into_iter().flatten().min_by_key(|block| block.start);
            let literal = at..block.as_ref().map_or(text.len(), |block| block.start);
            if !literal.is_empty() {
                builder.nodes.push(Node::text(
                    &text[literal.clone()],
                    re2::folds_case(&builder.flags),
                ));
                literals.push(literal);
            }
            let Some(block) = block else { break };
            let body = &text[block.start + 2..block.end - 2];
            let added = if text[block.start] == b'{' {
                builder.regex(body)
            } else {
                builder.variable(body)
            };
            added.map_err(|problem| (ParseErrorKind::Regex(problem), block.clone()))?;
            at = block.end;
        }
        let pattern = builder.finish().map_err(whole)?;
        Ok((pattern, literals))
    }
}

/// Finds blocks of one kind. One counts only if its opener comes before any closer.
struct Blocks<'a> {
    text: &'a [u8],
    /// The opener and the closer, each with where it next occurs.
    marks: [(&'static [u8; 2], Option<usize>); 2],
}

impl<'a> Blocks<'a> {
    fn new(text: &'a [u8], open: &'static [u8; 2], close: &'static [u8; 2]) -> Self {
        Self {
            text,
            marks: [open, close].map(|mark| (mark, memmem::find(text, mark))),
        }
    }

    fn next_from(&mut self, from: usize) -> Option<Range<usize>> {
        for (mark, next) in &mut self.marks {
            if next.is_some_and(|at| at < from) {
                *next = memmem::find(&self.text[from..], *mark).map(|at| from + at);
            }
        }
        let (open, close) = (self.marks[0].1?, self.marks[1].1?);
        (open < close).then_some(open..close + 2)
    }
}

/// Effcee joins a pattern's parts into one regex with no parentheses, so a `|` or a flag in one
/// part reaches the others.
#[derive(Default)]
struct Builder {
    finished_branches: Vec<Node>,
    nodes: Vec<Node>,
    flags: String,
    /// The size of the regexes so far.
    parts: usize,
    uses: Vec<Vec<u8>>,
    defines: Vec<Vec<u8>>,
}

impl Builder {
    fn fragment(&mut self, body: &[u8]) -> Result<Rc<re2::Fragment>, String> {
        let body = str::from_utf8(body).map_err(|_| "it is not UTF-8")?;
        let fragment = re2::parse(&[&self.flags, body].concat())?;
        self.parts += fragment.size();
        limit_pattern_parts(self.parts)?;
        Ok(fragment)
    }

    fn regex(&mut self, body: &[u8]) -> Result<(), String> {
        if body.is_empty() {
            return Ok(());
        }
        let fragment = self.fragment(body)?;
        for (index, branch) in fragment.branches.iter().enumerate() {
            if index > 0 {
                self.finished_branches
                    .push(Node::Concat(std::mem::take(&mut self.nodes)));
            }
            self.nodes.push(branch.clone());
        }
        self.flags.clone_from(&fragment.flags);
        Ok(())
    }

    fn variable(&mut self, body: &[u8]) -> Result<(), String> {
        match memchr::memchr(b':', body) {
            Some(colon) if colon + 1 < body.len() => {
                let regex = Node::any_of(self.fragment(&body[colon + 1..])?.branches.clone());
                self.defines.push(body[..colon].to_vec());
                self.nodes
                    .push(Node::Group(self.defines.len(), Box::new(regex)));
            }
            _ if body.is_empty() => {}
            _ => {
                self.nodes.push(Node::Value {
                    index: self.uses.len(),
                    fold: re2::folds_case(&self.flags),
                });
                self.uses.push(body.to_vec());
            }
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Pattern, &'static str> {
        if self.nodes.is_empty() {
            // An empty pattern never matches.
            self.nodes.push(Node::Set(ByteSet::default()));
        }
        self.finished_branches.push(Node::Concat(self.nodes));
        let groups: Vec<usize> = (1..=self.defines.len()).collect();
        let program = Program::compile(
            Node::any_of(self.finished_branches),
            &groups,
            Preference::First,
        )?;
        Ok(Pattern {
            program,
            uses: self.uses,
            defines: self.defines,
        })
    }
}
