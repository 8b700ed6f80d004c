//! The Effcee dialect: directives are tried in order on each line of the input.

mod cache;
mod matching;
mod pattern;
mod re2;
mod search;

use memchr::memmem;

use crate::directive::require_prefixes;
use crate::error::bad_prefix;
use crate::limits::Allowance;
use crate::{Directive, Kind, Literal, Options, ParseError, ParseErrorKind, Report, lossy};
use pattern::Pattern;

#[derive(Debug)]
struct Check {
    directive: Directive,
    pattern: Pattern,
}

#[derive(Debug)]
pub(crate) struct Checks {
    checks: Vec<Check>,
    max_steps: u64,
}

/// The start of a directive within its line.
struct Head<'a> {
    prefix: &'a str,
    kind: Kind,
    start: usize,
    colon: usize,
}

impl Checks {
    pub(crate) fn parse(text: &[u8], options: &Options) -> Result<Self, ParseError> {
        let prefixes = options.check_prefixes();
        if let Some(blank) = prefixes.iter().find(|prefix| prefix.trim().is_empty()) {
            return Err(bad_prefix(blank, "is empty"));
        }
        let mut checks = Vec::new();
        let mut allowance = Allowance::for_file(text);
        let mut offset = 0;
        for (index, line) in text.split_inclusive(|&byte| byte == b'\n').enumerate() {
            if let Some(head) = find_head(line, &prefixes) {
                let check = Check::parse(line, &head, offset, index + 1)?;
                check.directive.charge(check.pattern.size, &mut allowance)?;
                checks.push(check);
            }
            offset += line.len();
        }
        let checks = Self {
            checks,
            max_steps: options.max_steps,
        };
        require_prefixes(
            &prefixes,
            checks.directives(),
            options.allow_unused_prefixes,
        )?;
        if let Some(first) = checks
            .directives()
            .next()
            .filter(|first| first.kind == Kind::Same)
        {
            let message = format!("`{}` cannot be the first directive", first.name);
            return Err(ParseError {
                kind: ParseErrorKind::Directive(message),
                span: first.span.clone(),
            });
        }
        Ok(checks)
    }

    pub(crate) fn directives(&self) -> impl Iterator<Item = &Directive> {
        self.checks.iter().map(|check| &check.directive)
    }

    pub(crate) fn check(&self, input: &[u8]) -> Report {
        matching::run(&self.checks, input, self.max_steps)
    }
}

/// The first directive in `line`. Its prefix may be the end of a longer word.
fn find_head<'a>(line: &[u8], prefixes: &[&'a str]) -> Option<Head<'a>> {
    let head_at = |prefix: &'a str, start: usize| {
        let rest = &line[start + prefix.len()..];
        let (length, kind) = match rest {
            [b':', ..] => (0, Kind::Plain),
            [b'-', rest @ ..] => Kind::SUFFIXES.into_iter().find_map(|(suffix, kind)| {
                let follows = rest.strip_prefix(suffix.as_bytes())?.starts_with(b":");
                (follows && kind != Kind::Empty).then_some((1 + suffix.len(), kind))
            })?,
            _ => return None,
        };
        Some(Head {
            prefix,
            kind,
            start,
            colon: start + prefix.len() + length,
        })
    };
    // Most lines are not directives, and this is the quickest way to tell.
    memchr::memchr(b':', line)?;
    prefixes
        .iter()
        .filter_map(|&prefix| {
            memmem::find_iter(line, prefix).find_map(|start| head_at(prefix, start))
        })
        .min_by_key(|head| head.start)
}

impl Check {
    fn parse(
        line: &[u8],
        head: &Head<'_>,
        offset: usize,
        number: usize,
    ) -> Result<Self, ParseError> {
        let rest = line[head.colon + 1..].trim_ascii_end();
        let text = rest.trim_ascii_start();
        let end = offset + head.colon + 1 + rest.len();
        let locate = |at: usize| end - text.len() + at;
        let (pattern, literals) = Pattern::parse(text)
            .map_err(|(kind, part)| kind.at(locate(part.start)..locate(part.end)))?;
        let directive = Directive {
            kind: head.kind,
            prefix: head.prefix.to_owned(),
            name: lossy(&line[head.start..head.colon]),
            line: number,
            span: Some(offset + head.start..end),
            pattern: text.to_vec(),
            literals: literals
                .iter()
                .map(|part| Literal::within(part, text.len(), locate))
                .collect(),
        };
        Ok(Self { directive, pattern })
    }
}
