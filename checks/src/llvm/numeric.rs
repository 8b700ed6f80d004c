//! Numeric blocks, `[[#%x,NAME:EXPRESSION]]`, and the older `[[@LINE+1]]`.

use num_bigint::BigInt;

use super::canonical::{trim_end, trim_start};
use super::format::{Format, MAX_BITS, Specifier, TOO_WIDE, parse_digits};
use super::variables::{Names, Values, split_name};
use crate::posix::Searcher;
use crate::{Reason, lossy};

const MAX_NESTING: usize = 100;
/// The cost of an operation on small numbers, in the matcher's steps.
const OPERATION_STEPS: usize = 16;

#[derive(Clone, Copy, Debug)]
enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Min,
    Max,
}

#[derive(Clone, Debug)]
enum Term {
    Literal(BigInt),
    Variable(String),
    Apply(Operator),
}

/// An expression in postfix order.
#[derive(Clone, Debug)]
pub(super) struct Expression(Vec<Term>);

impl Expression {
    pub(super) fn evaluate(
        &self,
        values: &Values,
        budget: &mut Searcher,
    ) -> Result<BigInt, Reason> {
        let mut stack: Vec<BigInt> = Vec::new();
        for term in &self.0 {
            let value = match term {
                Term::Literal(value) => value.clone(),
                Term::Variable(name) => values
                    .numbers
                    .get(name)
                    .ok_or_else(|| Reason::Undefined(name.clone()))?
                    .clone(),
                Term::Apply(operator) => {
                    let (right, left) = (
                        stack.pop().unwrap_or_default(),
                        stack.pop().unwrap_or_default(),
                    );
                    operator.apply(left, right)?
                }
            };
            if value.bits() > MAX_BITS {
                return Err(TOO_WIDE);
            }
            budget.spend(OPERATION_STEPS + value.iter_u64_digits().len().pow(2))?;
            stack.push(value);
        }
        Ok(stack.pop().unwrap_or_default())
    }
}

impl Operator {
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "add" => Self::Add,
            "sub" => Self::Sub,
            "mul" => Self::Mul,
            "div" => Self::Div,
            "min" => Self::Min,
            "max" => Self::Max,
            _ => return None,
        })
    }

    fn apply(self, left: BigInt, right: BigInt) -> Result<BigInt, Reason> {
        Ok(match self {
            Self::Add => left + right,
            Self::Sub => left - right,
            Self::Mul => left * right,
            Self::Div => left
                .checked_div(&right)
                .ok_or(Reason::Arithmetic("division by zero"))?,
            Self::Min => left.min(right),
            Self::Max => left.max(right),
        })
    }
}

pub(super) struct NumericBlock {
    pub(super) format: Format,
    pub(super) defines: Option<String>,
    /// `None` matches any number.
    pub(super) expression: Option<Expression>,
}

impl NumericBlock {
    /// Parses what follows the `#`. `line` is the directive's, if it has one.
    pub(super) fn parse(
        text: &[u8],
        names: &mut Names,
        line: Option<usize>,
    ) -> Result<Self, String> {
        let (specifier, text) = match memchr::memchr2(b',', b'(', text) {
            Some(comma) if text[comma] == b',' => {
                let specifier = Specifier::parse(&text[..comma]);
                (
                    specifier.ok_or("a format is `%u`, `%d`, `%x` or `%X`, as in `%#.8x`")?,
                    &text[comma + 1..],
                )
            }
            _ => (Specifier::default(), text),
        };
        let (definition, text) = match memchr::memchr(b':', text) {
            Some(colon) => (Some(&text[..colon]), &text[colon + 1..]),
            None => (None, text),
        };

        let mut parser = Parser::new(trim_end(text), names, line);
        if parser.eat("==") || !parser.rest.is_empty() {
            parser.sum()?;
            parser.expect_end()?;
        }
        let format = match parser.formats[..] {
            [only] if !specifier.has_style => only,
            [_, _, ..] if !specifier.has_style => {
                return Err(
                    "the operands have different formats; give one, as in `[[#%u,a+b]]`".to_owned(),
                );
            }
            _ => specifier.format,
        };
        let expression = (!parser.terms.is_empty()).then_some(Expression(parser.terms));
        let defines = definition
            .map(|name| define(name, format, names, line))
            .transpose()?;
        Ok(Self {
            format,
            defines,
            expression,
        })
    }

    /// Parses `@LINE`, `@LINE+n` or `@LINE-n`.
    pub(super) fn parse_line(
        text: &[u8],
        names: &mut Names,
        line: Option<usize>,
    ) -> Result<Self, String> {
        let mut parser = Parser::new(text, names, line);
        let malformed = "without `#`, only `@LINE`, `@LINE+n` and `@LINE-n` are allowed";
        let (name, rest) = split_name(text).ok_or(malformed)?;
        parser.rest = rest;
        parser.variable(name)?;
        if let Some(operator) = parser.sign() {
            parser.literal(false)?;
            parser.terms.push(Term::Apply(operator));
        }
        parser.expect_end().map_err(|_| malformed)?;
        Ok(Self {
            format: Format::default(),
            defines: None,
            expression: Some(Expression(parser.terms)),
        })
    }
}

fn define(
    text: &[u8],
    format: Format,
    names: &mut Names,
    line: Option<usize>,
) -> Result<String, String> {
    match split_name(trim_end(trim_start(text))) {
        Some((name, [])) if !name.starts_with('@') => {
            names.define_number(name, format, line)?;
            Ok(name.to_owned())
        }
        _ => Err(format!("`{}` cannot name a numeric variable", lossy(text))),
    }
}

struct Parser<'a> {
    rest: &'a [u8],
    names: &'a mut Names,
    line: Option<usize>,
    terms: Vec<Term>,
    /// The formats of the variables read so far; more than one entry means that they differ.
    formats: Vec<Format>,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn new(rest: &'a [u8], names: &'a mut Names, line: Option<usize>) -> Self {
        Self {
            rest,
            names,
            line,
            terms: Vec::new(),
            formats: Vec::new(),
            depth: 0,
        }
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest = trim_start(self.rest);
        let rest = self.rest.strip_prefix(token.as_bytes());
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn expected(&self, what: &str) -> String {
        match self.rest {
            [] => format!("the expression ends where {what} should be"),
            rest => format!("expected {what} at `{}`", lossy(rest)),
        }
    }

    fn expect(&mut self, token: &str) -> Result<(), String> {
        if self.eat(token) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{token}`")))
        }
    }

    fn expect_end(&self) -> Result<(), String> {
        if self.rest.is_empty() {
            Ok(())
        } else {
            Err(self.expected("`+` or `-`"))
        }
    }

    fn sign(&mut self) -> Option<Operator> {
        [("+", Operator::Add), ("-", Operator::Sub)]
            .into_iter()
            .find(|(sign, _)| self.eat(sign))
            .map(|(_, operator)| operator)
    }

    fn sum(&mut self) -> Result<(), String> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return Err(format!(
                "the expression is nested more than {MAX_NESTING} deep"
            ));
        }
        self.operand()?;
        while let Some(operator) = self.sign() {
            self.operand()?;
            self.terms.push(Term::Apply(operator));
        }
        self.depth -= 1;
        Ok(())
    }

    fn operand(&mut self) -> Result<(), String> {
        if self.eat("(") {
            self.sum()?;
            return self.expect(")");
        }
        let Some((name, rest)) = split_name(self.rest) else {
            return self.literal(true);
        };
        self.rest = rest;
        if !self.eat("(") {
            return self.variable(name);
        }
        let operator = Operator::named(name).ok_or_else(|| {
            format!("unknown function `{name}`; there are add, sub, mul, div, min and max")
        })?;
        self.sum()?;
        self.expect(",")?;
        self.sum()?;
        self.terms.push(Term::Apply(operator));
        self.expect(")")
    }

    fn variable(&mut self, name: &str) -> Result<(), String> {
        let format = if name == "@LINE" {
            self.terms.push(self.line.map_or_else(
                || Term::Variable(name.to_owned()),
                |line| Term::Literal(line.into()),
            ));
            Format::default()
        } else if name.starts_with('@') {
            return Err(format!(
                "unknown pseudo variable `{name}`; there is only `@LINE`"
            ));
        } else {
            let declared = self.names.use_number(name);
            if declared.line.is_some() && declared.line == self.line {
                return Err(format!(
                    "the numeric variable `{name}` is used on the line that defines it"
                ));
            }
            self.terms.push(Term::Variable(name.to_owned()));
            declared.format
        };
        if self.formats.last() != Some(&format) {
            self.formats.push(format);
        }
        Ok(())
    }

    fn literal(&mut self, any_radix: bool) -> Result<(), String> {
        let negative = self.eat("-");
        let (radix, digits) = match self.rest {
            _ if !any_radix => (10, self.rest),
            [b'0', b'x' | b'X', digits @ ..] => (16, digits),
            [b'0', b'b' | b'B', digits @ ..] => (2, digits),
            [b'0', b'o', digits @ ..] => (8, digits),
            [b'0', b'0'..=b'9', ..] => (8, self.rest),
            digits => (10, digits),
        };
        let length = digits
            .iter()
            .take_while(|&&byte| char::from(byte).is_digit(radix))
            .count();
        if length == 0 {
            return Err(self.expected("a number or a variable"));
        }
        let value = parse_digits(&digits[..length], radix).ok_or_else(|| TOO_WIDE.to_string())?;
        self.rest = &digits[length..];
        self.terms
            .push(Term::Literal(if negative { -value } else { value }));
        Ok(())
    }
}
