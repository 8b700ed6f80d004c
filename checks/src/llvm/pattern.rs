//! Parses the text after a FileCheck directive's colon.

use std::collections::HashMap;
use std::ops::Range;

use memchr::memmem;

use super::format::Format;
use super::numeric::{Expression, NumericBlock};
use super::variables::{Names, split_name};
use crate::limits::limit_pattern_text;
use crate::posix::{self, ByteSet, Look, Node, Program};
use crate::{Kind, Options, ParseErrorKind, lossy};

/// A back-reference is one digit.
const LAST_REFERABLE_GROUP: usize = 9;

pub(super) type Located = (ParseErrorKind, Range<usize>);

/// Text that is filled in before each search.
#[derive(Debug)]
pub(super) enum Use {
    String(String),
    Number {
        written: String,
        expression: Expression,
        format: Format,
    },
}

/// A variable that a match sets.
#[derive(Debug)]
pub(super) struct Definition {
    pub(super) name: String,
    pub(super) group: usize,
    /// `None` for a string.
    pub(super) format: Option<Format>,
}

#[derive(Debug)]
pub(super) struct Pattern {
    pub(super) program: Program,
    pub(super) uses: Vec<Use>,
    pub(super) definitions: Vec<Definition>,
}

pub(super) struct Parser<'a> {
    options: &'a Options,
    names: &'a mut Names,
    line: Option<usize>,
    nodes: Vec<Node>,
    /// How many groups FileCheck's regex for the pattern would have by now.
    groups: usize,
    /// The string variables that this pattern has defined, with their groups.
    captured: HashMap<String, usize>,
    uses: Vec<Use>,
    definitions: Vec<Definition>,
    literals: Vec<Range<usize>>,
}

impl<'a> Parser<'a> {
    pub(super) fn new(options: &'a Options, names: &'a mut Names, line: Option<usize>) -> Self {
        Self {
            options,
            names,
            line,
            nodes: Vec::new(),
            groups: 0,
            captured: HashMap::new(),
            uses: Vec::new(),
            definitions: Vec::new(),
            literals: Vec::new(),
        }
    }

    /// Gives the pattern, and where in `text` its literal parts are.
    pub(super) fn parse(
        mut self,
        text: &[u8],
        kind: Kind,
        literal: bool,
    ) -> Result<(Pattern, Vec<Range<usize>>), Located> {
        let whole = |kind| (kind, 0..text.len());
        if text.is_empty() != (kind == Kind::Empty) {
            let problem = if text.is_empty() {
                "the pattern is empty"
            } else {
                "`-EMPTY` takes no pattern"
            };
            return Err(whole(ParseErrorKind::Directive(problem.to_owned())));
        }
        limit_pattern_text(text).map_err(bad_regex).map_err(whole)?;
        if kind == Kind::Empty {
            self.nodes = vec![Node::text(b"\n", false), Node::Look(Look::LineEnd)];
        } else if literal {
            self.literal(text, 0..text.len());
        } else {
            self.parts(text)?;
        }
        if kind != Kind::Not && kind != Kind::Empty {
            if self.options.whole_ids {
                self.require_whole_ids();
            }
            if self.options.match_full_lines && !literal {
                self.require_full_line();
            }
        }
        let groups: Vec<usize> = self
            .definitions
            .iter()
            .map(|definition| definition.group)
            .collect();
        let program = Program::compile(Node::Concat(self.nodes), &groups)
            .map_err(bad_regex)
            .map_err(whole)?;
        Ok((
            Pattern {
                program,
                uses: self.uses,
                definitions: self.definitions,
            },
            self.literals,
        ))
    }

    fn parts(&mut self, text: &[u8]) -> Result<(), Located> {
        let last_bar = memchr::memrchr(b'|', text);
        let mut at = 0;
        while at < text.len() {
            let rest = &text[at..];
            let located = |length: usize| move |kind| (kind, at..at + length);
            at += if rest.starts_with(b"{{") {
                let unclosed = || bad_regex("`{{` is not closed by `}}`");
                let end = memmem::find(rest, b"}}")
                    .ok_or_else(unclosed)
                    .map_err(located(2))?;
                self.regex(&rest[2..end], last_bar > Some(at))
                    .map_err(located(end + 2))?;
                end + 2
            } else if rest.starts_with(b"[[") && !rest.starts_with(b"[[[") {
                let end = block_end(rest)
                    .map_err(|(kind, place)| (kind, at + place.start..at + place.end))?;
                self.block(&rest[2..end]).map_err(located(end + 2))?;
                end + 2
            } else {
                let next = rest
                    .windows(2)
                    .skip(1)
                    .position(|pair| pair == b"{{" || pair == b"[[");
                let length = next.map_or(rest.len(), |position| position + 1);
                self.literal(text, at..at + length);
                length
            };
        }
        Ok(())
    }

    fn literal(&mut self, text: &[u8], part: Range<usize>) {
        self.nodes
            .push(Node::text(&text[part.clone()], self.options.ignore_case));
        self.literals.push(part);
    }

    fn posix(&mut self, regex: &[u8]) -> Result<Node, ParseErrorKind> {
        posix::parse(regex, &mut self.groups, self.options.ignore_case).map_err(bad_regex)
    }

    /// FileCheck puts a regex in a group when a `|` is anywhere in the rest of the pattern.
    fn regex(&mut self, regex: &[u8], grouped: bool) -> Result<(), ParseErrorKind> {
        self.groups += usize::from(grouped);
        let group = self.groups;
        let node = self.posix(regex)?;
        self.nodes.push(if grouped {
            Node::Group(group, Box::new(node))
        } else {
            node
        });
        Ok(())
    }

    /// Parses the inside of `[[ ]]`.
    fn block(&mut self, body: &[u8]) -> Result<(), ParseErrorKind> {
        let numeric = match (body, split_name(body)) {
            ([b'#', rest @ ..], _) => NumericBlock::parse(rest, self.names, self.line),
            _ if body
                .iter()
                .take_while(|&&byte| byte != b':')
                .any(|byte| b" \t".contains(byte)) =>
            {
                Err("a variable's name cannot hold a space".to_owned())
            }
            ([b'@', ..], _) => NumericBlock::parse_line(body, self.names, self.line),
            (_, Some((name, []))) => return self.string_use(name),
            (_, Some((name, [b':', regex @ ..]))) => return self.string_definition(name, regex),
            _ => {
                Err("a variable's name is a letter or `_`, then letters, digits and `_`".to_owned())
            }
        };
        self.numeric(numeric.map_err(ParseErrorKind::Variable)?, body)
    }

    fn string_use(&mut self, name: &str) -> Result<(), ParseErrorKind> {
        let node = match self.captured.get(name) {
            Some(&group) if group > LAST_REFERABLE_GROUP => {
                let problem = format!(
                    "`{name}` is past the ninth group of its line, so that line cannot use it"
                );
                return Err(ParseErrorKind::Variable(problem));
            }
            Some(&group) => Node::BackReference(group),
            None => self.value(Use::String(name.to_owned())),
        };
        self.nodes.push(node);
        Ok(())
    }

    fn string_definition(&mut self, name: &str, regex: &[u8]) -> Result<(), ParseErrorKind> {
        self.names
            .define_string(name)
            .map_err(ParseErrorKind::Variable)?;
        let group = self.define(name.to_owned(), None);
        self.captured.insert(name.to_owned(), group);
        let node = if regex.is_empty() {
            Node::Concat(Vec::new())
        } else {
            self.posix(regex)?
        };
        self.nodes.push(Node::Group(group, Box::new(node)));
        Ok(())
    }

    fn numeric(&mut self, block: NumericBlock, written: &[u8]) -> Result<(), ParseErrorKind> {
        let NumericBlock {
            format,
            defines,
            expression,
        } = block;
        let group = defines.map(|name| self.define(name, Some(format)));
        let node = match expression {
            Some(expression) => self.value(Use::Number {
                written: lossy(written),
                expression,
                format,
            }),
            None => self.posix(format.wildcard().as_bytes())?,
        };
        self.nodes.push(match group {
            Some(group) => Node::Group(group, Box::new(node)),
            None => node,
        });
        Ok(())
    }

    fn value(&mut self, used: Use) -> Node {
        self.uses.push(used);
        Node::Value {
            index: self.uses.len() - 1,
            fold: self.options.ignore_case,
        }
    }

    fn define(&mut self, name: String, format: Option<Format>) -> usize {
        self.groups += 1;
        self.definitions.push(Definition {
            name,
            group: self.groups,
            format,
        });
        self.groups
    }

    /// An id must end where the pattern ends, and where a variable does unless the pattern
    /// spells more of the id.
    fn require_whole_ids(&mut self) {
        let mut nodes = std::mem::take(&mut self.nodes).into_iter().peekable();
        while let Some(node) = nodes.next() {
            let is_use = matches!(node, Node::Value { .. } | Node::BackReference(_));
            self.nodes.push(node);
            if nodes
                .peek()
                .is_none_or(|next| is_use && !next.continues_word())
            {
                self.nodes.push(Node::Look(Look::OutsideId));
            }
        }
    }

    fn require_full_line(&mut self) {
        let margin = (!self.options.strict_whitespace)
            .then(|| Node::Set(ByteSet::of([b' '])).repeated(0, None));
        self.nodes.splice(
            0..0,
            [Node::Look(Look::LineStart)]
                .into_iter()
                .chain(margin.clone()),
        );
        self.nodes
            .extend(margin.into_iter().chain([Node::Look(Look::LineEnd)]));
    }
}

fn bad_regex(problem: &str) -> ParseErrorKind {
    ParseErrorKind::Regex(problem.to_owned())
}

/// Where the `]]` is that closes the `[[` at the start of `text`. Brackets between them nest.
fn block_end(text: &[u8]) -> Result<usize, Located> {
    let (mut at, mut depth) = (2, 0_usize);
    while let Some(&byte) = text.get(at) {
        match byte {
            b'\\' => at += 1,
            b'[' => depth += 1,
            b']' if depth > 0 => depth -= 1,
            b']' if text.get(at + 1) == Some(&b']') => return Ok(at),
            b']' => return Err((ParseErrorKind::StrayBracket, at..at + 1)),
            _ => {}
        }
        at += 1;
    }
    Err((
        ParseErrorKind::Variable("`[[` is not closed by `]]`".to_owned()),
        0..2,
    ))
}
