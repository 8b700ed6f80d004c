//! The FileCheck dialect: each directive searches the input from the end of the last match.

mod canonical;
mod format;
mod matching;
mod numeric;
mod pattern;
mod scan;
mod variables;

use std::ops::Range;

use crate::directive::require_prefixes;
use crate::error::bad_prefix;
use crate::limits::Allowance;
use crate::posix::Searcher;
use crate::{Directive, Kind, Literal, Options, ParseError, ParseErrorKind, Report, lossy};
use canonical::{Canonical, trim_end, trim_start};
use numeric::NumericBlock;
use pattern::Pattern;
use scan::{Form, Head, Scanner, is_prefix_byte};
use variables::{Names, Values, split_name};

#[derive(Debug)]
struct Check {
    directive: Directive,
    pattern: Pattern,
}

#[derive(Debug)]
pub(crate) struct Checks {
    options: Options,
    /// The values that the options define.
    defined: Values,
    implicit_nots: Vec<Check>,
    checks: Vec<Check>,
}

impl Checks {
    pub(crate) fn parse(text: &[u8], options: &Options) -> Result<Self, ParseError> {
        let (prefixes, comments) = (options.check_prefixes(), options.hiding_prefixes());
        validate_prefixes(&[prefixes.as_slice(), &comments].concat())?;

        let mut names = Names::default();
        let mut defined = Values::default();
        for definition in &options.defines {
            define(definition, &mut names, &mut defined, options)
                .map_err(|problem| ParseErrorKind::Variable(problem).in_option("-D", definition))?;
        }
        let implicit_nots = (options.implicit_check_not.iter())
            .map(|text| Check::implicit(text, &mut names, options))
            .collect::<Result<Vec<_>, _>>()?;

        let file = Canonical::new(text, options.strict_whitespace);
        let mut reader = Reader {
            file: &file,
            options,
            names,
            allowance: Allowance::for_file(text),
            line: 1,
            counted: 0,
            anchored: false,
        };
        let checks = Scanner::new(&file.text, &prefixes, &comments)
            .filter_map(|head| reader.read(&head).transpose())
            .collect::<Result<Vec<_>, _>>()?;

        let checks = Self {
            options: options.clone(),
            defined,
            implicit_nots,
            checks,
        };
        if checks.implicit_nots.is_empty() || !options.prefixes.is_empty() {
            require_prefixes(
                &prefixes,
                checks.directives(),
                options.allow_unused_prefixes,
            )?;
        }
        Ok(checks)
    }

    pub(crate) fn directives(&self) -> impl Iterator<Item = &Directive> {
        self.checks.iter().map(|check| &check.directive)
    }

    pub(crate) fn check(&self, input: &[u8]) -> Report {
        matching::run(self, input)
    }
}

fn validate_prefixes(prefixes: &[&str]) -> Result<(), ParseError> {
    for (index, prefix) in prefixes.iter().enumerate() {
        if prefix.is_empty() {
            return Err(bad_prefix(prefix, "is empty"));
        }
        if !prefix.bytes().all(is_prefix_byte) {
            return Err(bad_prefix(
                prefix,
                "may hold only letters, digits, `-` and `_`",
            ));
        }
        if prefixes[..index].contains(prefix) {
            return Err(bad_prefix(
                prefix,
                "occurs twice among the check and comment prefixes",
            ));
        }
    }
    Ok(())
}

/// Applies one `-D` definition.
fn define(
    text: &[u8],
    names: &mut Names,
    values: &mut Values,
    options: &Options,
) -> Result<(), String> {
    let equals =
        memchr::memchr(b'=', text).ok_or("a definition is `NAME=text` or `#NAME=expression`")?;
    let (target, value) = (&text[..equals], &text[equals + 1..]);
    if let Some(target) = target.strip_prefix(b"#") {
        let block = NumericBlock::parse(&[target, b":", value].concat(), names, None)?;
        let (name, expression) = block
            .defines
            .zip(block.expression)
            .ok_or("the value is missing")?;
        let value = expression.evaluate(values, &mut Searcher::new(options.max_steps, text.len()));
        values
            .numbers
            .insert(name, value.map_err(|reason| reason.to_string())?);
        return Ok(());
    }
    match split_name(target) {
        Some((name, [])) if !name.starts_with('@') => {
            names.define_string(name)?;
            // FileCheck keeps the first of two definitions.
            if values.string(name).is_none() {
                values.set_string(name, value);
            }
            Ok(())
        }
        _ => Err(format!("`{}` cannot name a variable", lossy(target))),
    }
}

impl Check {
    fn implicit(text: &[u8], names: &mut Names, options: &Options) -> Result<Self, ParseError> {
        let text = if keeps_margins(options) {
            text
        } else {
            trim_end(text)
        };
        let (pattern, _) = pattern::Parser::new(options, names, None)
            .parse(text, Kind::Not, false)
            .map_err(|(kind, _)| kind.in_option("--implicit-check-not=", text))?;
        let directive = Directive {
            kind: Kind::Not,
            prefix: "IMPLICIT-CHECK".to_owned(),
            name: "IMPLICIT-CHECK-NOT".to_owned(),
            line: 0,
            span: None,
            pattern: text.to_vec(),
            literals: Vec::new(),
        };
        Ok(Self { directive, pattern })
    }
}

/// Whether the blanks at either end of a pattern belong to it.
fn keeps_margins(options: &Options) -> bool {
    options.strict_whitespace && options.match_full_lines
}

/// Turns the directives that the scanner finds into checks.
struct Reader<'a> {
    file: &'a Canonical<'a>,
    options: &'a Options,
    names: Names,
    allowance: Allowance,
    /// The line of position `counted`.
    line: usize,
    counted: usize,
    /// There has been a directive that `-NEXT` and `-SAME` can follow.
    anchored: bool,
}

impl Reader<'_> {
    fn read(&mut self, head: &Head<'_>) -> Result<Option<Check>, ParseError> {
        let (file, text) = (self.file, &*self.file.text);
        self.line += memchr::memchr_iter(b'\n', &text[self.counted..head.start]).count();
        self.counted = head.start;
        let name = lossy(&text[head.start..head.body.start])
            .trim_end_matches(':')
            .to_owned();
        let body = self.pattern_range(head);
        let span = file.span(&(head.start..body.end));
        let refuse = |problem| {
            Err(ParseErrorKind::Directive(format!("`{name}` {problem}")).at(span.clone()))
        };
        let (kind, literal) = match head.form {
            Form::Check { kind, literal } => (kind, literal),
            Form::Comment => return Ok(None),
            Form::Malformed(problem) => return refuse(problem),
        };

        let locate = |at: usize| file.locate(body.start + at);
        let (pattern, literals) =
            pattern::Parser::new(self.options, &mut self.names, Some(self.line))
                .parse(&text[body.clone()], kind, literal)
                .map_err(|(kind, part)| {
                    kind.at(if part.is_empty() {
                        span.clone()
                    } else {
                        locate(part.start)..locate(part.end)
                    })
                })?;
        let defines_string = pattern
            .definitions
            .iter()
            .any(|definition| definition.format.is_none());
        match kind {
            Kind::Label if defines_string || !pattern.uses.is_empty() => {
                return refuse("cannot define or use a variable");
            }
            Kind::Next | Kind::Same | Kind::Empty if !self.anchored => {
                return refuse("has no earlier match to follow");
            }
            Kind::Not | Kind::Dag => {}
            _ => self.anchored = true,
        }
        let directive = Directive {
            kind,
            prefix: head.prefix.to_owned(),
            name,
            line: self.line,
            span: Some(span),
            pattern: text[body.clone()].to_vec(),
            literals: literals
                .iter()
                .map(|part| Literal::within(part, body.len(), locate))
                .collect(),
        };
        directive.charge(pattern.program.parts, &mut self.allowance)?;
        Ok(Some(Check { directive, pattern }))
    }

    fn pattern_range(&self, head: &Head<'_>) -> Range<usize> {
        let text = &self.file.text;
        // When the colon is the file's last byte, FileCheck 19 takes what follows the prefix for the pattern.
        let start = if head.body.start == text.len() {
            head.start + head.prefix.len()
        } else {
            head.body.start
        };
        if keeps_margins(self.options) {
            return start..head.body.end;
        }
        let trimmed = trim_end(&text[start..head.body.end]);
        start + trimmed.len() - trim_start(trimmed).len()..start + trimmed.len()
    }
}
