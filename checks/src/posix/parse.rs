//! Parses POSIX extended regexes, with the extensions and the refusals of FileCheck's library.

use super::{ByteSet, Look, Node};

const MAX_REPEAT: u32 = 255;
const MAX_NESTING: usize = 100;

type Result<T> = std::result::Result<T, &'static str>;

/// Parses `text`. `groups` counts the captures of the pattern that it is part of.
pub(crate) fn parse(text: &[u8], groups: &mut usize, fold: bool) -> Result<Node> {
    let mut parser = Parser {
        rest: text,
        fold,
        base: *groups,
        closed: Vec::new(),
        depth: 0,
    };
    let node = parser.alternatives()?;
    *groups += parser.closed.len();
    Ok(node)
}

struct Parser<'a> {
    rest: &'a [u8],
    fold: bool,
    /// How many groups come before this regex.
    base: usize,
    /// For each group opened so far, whether it has ended.
    closed: Vec<bool>,
    depth: usize,
}

impl Parser<'_> {
    fn next(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    fn eat(&mut self, text: &str) -> bool {
        let rest = self.rest.strip_prefix(text.as_bytes());
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn alternatives(&mut self) -> Result<Node> {
        let mut branches = vec![self.branch()?];
        while self.eat("|") {
            branches.push(self.branch()?);
        }
        Ok(Node::any_of(branches))
    }

    fn branch(&mut self) -> Result<Node> {
        let mut nodes = Vec::new();
        while let Some(&byte) = self.rest.first() {
            if byte == b'|' || (byte == b')' && self.depth > 0) {
                break;
            }
            let atom = self.atom()?;
            match self.repetition(atom)? {
                Node::Repeat { max: Some(0), .. } => {}
                node => nodes.push(node),
            }
        }
        if nodes.is_empty() {
            return Err("a regex or one of its alternatives is empty");
        }
        Ok(Node::concat(nodes))
    }

    fn atom(&mut self) -> Result<Node> {
        if self.at_repetition() {
            return Err("nothing to repeat");
        }
        Ok(match self.next().ok_or("the regex ends early")? {
            b'(' => self.group()?,
            b')' => return Err("`)` closes no `(`"),
            b'^' => Node::Look(Look::LineStart),
            b'$' => Node::Look(Look::LineEnd),
            b'.' => Node::Set(ByteSet::of([b'\n']).complement()),
            b'[' if self.eat("[:<:]]") => Node::Look(Look::WordStart),
            b'[' if self.eat("[:>:]]") => Node::Look(Look::WordEnd),
            b'[' => Node::Set(self.bracket()?),
            b'\\' => match self.next().ok_or("the regex ends in a backslash")? {
                digit @ b'1'..=b'9' => self.back_reference(usize::from(digit - b'0'))?,
                byte => Node::text(&[byte], self.fold),
            },
            byte => Node::text(&[byte], self.fold),
        })
    }

    /// FileCheck validates the number within the regex, then resolves it within the whole pattern.
    fn back_reference(&self, group: usize) -> Result<Node> {
        if self.closed.get(group - 1) == Some(&true) {
            Ok(Node::BackReference(group))
        } else {
            Err("a back-reference names no earlier group")
        }
    }

    fn group(&mut self) -> Result<Node> {
        if self.depth == MAX_NESTING {
            return Err("groups are nested more than 100 deep");
        }
        let index = self.closed.len();
        self.closed.push(false);
        self.depth += 1;
        let body = match self.rest.first() {
            None | Some(b')') => Node::Concat(Vec::new()),
            Some(_) => self.alternatives()?,
        };
        self.depth -= 1;
        if !self.eat(")") {
            return Err("`(` is not closed");
        }
        self.closed[index] = true;
        Ok(Node::Group(self.base + index + 1, Box::new(body)))
    }

    fn at_repetition(&self) -> bool {
        matches!(
            self.rest,
            [b'*' | b'+' | b'?', ..] | [b'{', b'0'..=b'9', ..]
        )
    }

    fn repetition(&mut self, atom: Node) -> Result<Node> {
        if !self.at_repetition() {
            return Ok(atom);
        }
        if matches!(atom, Node::Look(Look::LineStart)) {
            return Err("`^` cannot be repeated");
        }
        let (min, max) = match self.next() {
            Some(b'*') => (0, None),
            Some(b'+') => (1, None),
            Some(b'?') => (0, Some(1)),
            _ => self.bounds()?,
        };
        if self.at_repetition() {
            return Err("a repetition cannot be repeated, and POSIX has no lazy `*?`");
        }
        Ok(atom.repeated(min, max))
    }

    fn bounds(&mut self) -> Result<(u32, Option<u32>)> {
        let min = self.count()?.unwrap_or(0);
        let max = if self.eat(",") {
            self.count()?
        } else {
            Some(min)
        };
        if !self.eat("}") {
            return Err("`{` is not closed; before `}}`, put the repetition in parentheses");
        }
        if max.is_some_and(|max| max < min) {
            return Err("a repetition's bounds are out of order");
        }
        Ok((min, max))
    }

    fn count(&mut self) -> Result<Option<u32>> {
        let mut count = None;
        while let [digit @ b'0'..=b'9', rest @ ..] = self.rest {
            let value = count.unwrap_or(0) * 10 + u32::from(digit - b'0');
            if value > MAX_REPEAT {
                return Err("a repetition count is above 255");
            }
            (count, self.rest) = (Some(value), rest);
        }
        Ok(count)
    }

    fn bracket(&mut self) -> Result<ByteSet> {
        let negated = self.eat("^");
        let mut set = ByteSet::default();
        if matches!(self.rest, [b']' | b'-', ..]) {
            set.extend(self.next());
        }
        while !self.eat("]") {
            if self.eat("-]") {
                set.extend([b'-']);
                break;
            }
            self.bracket_term(&mut set)?;
        }
        if self.fold {
            set = set.folded();
        }
        if negated {
            set.extend([b'\n']);
            set = set.complement();
        }
        Ok(set)
    }

    fn bracket_term(&mut self, set: &mut ByteSet) -> Result<()> {
        if self.eat("-") {
            return Err("a `-` in brackets must come first or last");
        }
        if self.eat("[:") {
            let class = named_class(self.name_before(":]")?).ok_or("unknown character class")?;
            set.extend((0..=127).filter(class));
        } else if self.eat("[=") {
            set.extend([collating_element(self.name_before("=]")?)?]);
        } else {
            let first = self.bracket_symbol()?;
            let is_range = matches!(self.rest, [b'-', next, ..] if *next != b']') && self.eat("-");
            let last = if is_range {
                self.bracket_symbol()?
            } else {
                first
            };
            if last < first {
                return Err("a range's ends are out of order");
            }
            set.extend(first..=last);
        }
        Ok(())
    }

    fn bracket_symbol(&mut self) -> Result<u8> {
        if self.eat("[.") {
            return collating_element(self.name_before(".]")?);
        }
        self.next().ok_or("`[` is not closed")
    }

    fn name_before(&mut self, end: &str) -> Result<&[u8]> {
        let length = memchr::memmem::find(self.rest, end.as_bytes()).ok_or("`[` is not closed")?;
        let name = &self.rest[..length];
        self.rest = &self.rest[length + end.len()..];
        Ok(name)
    }
}

fn named_class(name: &[u8]) -> Option<fn(&u8) -> bool> {
    Some(match name {
        b"alnum" => u8::is_ascii_alphanumeric,
        b"alpha" => u8::is_ascii_alphabetic,
        b"blank" => |byte| matches!(byte, b' ' | b'\t'),
        b"cntrl" => u8::is_ascii_control,
        b"digit" => u8::is_ascii_digit,
        b"graph" => u8::is_ascii_graphic,
        b"lower" => u8::is_ascii_lowercase,
        b"print" => |byte| matches!(byte, b' '..=b'~'),
        b"punct" => u8::is_ascii_punctuation,
        b"space" => |byte| matches!(byte, b' ' | b'\t'..=b'\r'),
        b"upper" => u8::is_ascii_uppercase,
        b"xdigit" => u8::is_ascii_hexdigit,
        _ => return None,
    })
}

/// POSIX's names for characters: each run starts at the given code, and `/` joins synonyms.
const CHARACTER_NAMES: [(u8, &str); 4] = [
    (
        0,
        "NUL SOH STX ETX EOT ENQ ACK BEL/alert BS/backspace HT/tab LF/newline VT/vertical-tab \
         FF/form-feed CR/carriage-return SO SI DLE DC1 DC2 DC3 DC4 NAK SYN ETB CAN EM SUB ESC \
         IS4/FS IS3/GS IS2/RS IS1/US space exclamation-mark quotation-mark number-sign \
         dollar-sign percent-sign ampersand apostrophe left-parenthesis right-parenthesis \
         asterisk plus-sign comma hyphen/hyphen-minus period/full-stop slash/solidus zero one two \
         three four five six seven eight nine colon semicolon less-than-sign equals-sign \
         greater-than-sign question-mark commercial-at",
    ),
    (
        b'[',
        "left-square-bracket backslash/reverse-solidus right-square-bracket \
         circumflex/circumflex-accent underscore/low-line grave-accent",
    ),
    (
        b'{',
        "left-brace/left-curly-bracket vertical-line right-brace/right-curly-bracket tilde",
    ),
    (127, "DEL"),
];

fn collating_element(name: &[u8]) -> Result<u8> {
    if let [byte] = name {
        return Ok(*byte);
    }
    CHARACTER_NAMES
        .iter()
        .flat_map(|&(first, names)| names.split(' ').zip(first..=127))
        .find(|(synonyms, _)| synonyms.split('/').any(|known| known.as_bytes() == name))
        .map(|(_, code)| code)
        .ok_or("unknown collating element")
}
