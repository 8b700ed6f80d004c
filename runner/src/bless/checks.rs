//! Puts generated checks into a test file, in place of those that it has.

use spvcheck_checks::Directive;

use super::edit::{self, Edits};
use super::generate::{Draft, Earlier};
use super::select::Scope;
use super::transformed::Transformed;
use crate::case::{CHECK, Case, Keyword};
use crate::report::diagnostic::{Diagnostic, Result};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Mode {
    /// Check only what the passes change. The file remembers this.
    pub(crate) narrow: bool,
    /// Replace hand-written checks.
    pub(crate) force: bool,
}

/// The line that marks a file's checks as generated, and says how.
fn marker(case: &Case, scope: Scope) -> String {
    let command = match scope {
        Scope::Functions => "spvcheck bless",
        Scope::Changes => "spvcheck bless --narrow",
    };
    format!(
        "{} NOTE: The checks are written by `{command}`.",
        case.comment_mark()
    )
}

/// The checks that a test has now.
pub(super) struct Existing<'a> {
    case: &'a Case,
    directives: Vec<Directive>,
    /// The marker's line, and the scope that it records.
    marker: Option<(usize, Scope)>,
}

impl<'a> Existing<'a> {
    pub(super) fn of(case: &'a Case) -> Result<Self> {
        let names = case.variants().iter().filter_map(|variant| variant.name());
        let directives = case
            .check_source()
            .parse(names)?
            .iter()
            .flat_map(|file| file.directives().cloned())
            .collect();
        let marker = case
            .source()
            .text()
            .lines()
            .zip(1..)
            .find_map(|(line, number)| {
                let scope = [Scope::Functions, Scope::Changes]
                    .into_iter()
                    .find(|&scope| line.contains("NOTE") && line.trim() == marker(case, scope));
                Some((number, scope?))
            });
        Ok(Self {
            case,
            directives,
            marker,
        })
    }

    /// A check that bless did not write, if there is one.
    pub(super) fn hand_written(&self) -> Option<&Directive> {
        let is_ours = |check: &Directive| {
            self.marker.is_some()
                && self.code_before(check).is_empty()
                && Earlier::recognize(check).is_some()
        };
        self.directives.iter().find(|check| !is_ours(check))
    }

    /// What stands on a check's line before it, less the comment mark.
    fn code_before(&self, check: &Directive) -> &'a str {
        let before = &self.case.source().text()[..check.span.as_ref().map_or(0, |span| span.start)];
        before
            .rsplit('\n')
            .next()
            .unwrap_or_default()
            .trim_end_matches(|c: char| c.is_whitespace() || self.case.comment_mark().contains(c))
    }

    /// The test's text with checks for `outcomes`, if any of them calls for checks.
    pub(super) fn rewrite(
        &self,
        outcomes: &[Transformed<'_>],
        mode: Mode,
    ) -> Result<Option<String>> {
        let is_narrow = mode.narrow || matches!(self.marker, Some((_, Scope::Changes)));
        let scope = if is_narrow {
            Scope::Changes
        } else {
            Scope::Functions
        };
        let listings = self.listings(outcomes)?;
        if listings.is_empty() {
            return Ok(None);
        }

        let mut edits = Edits::default();
        let anchor = self
            .marker
            .map_or_else(|| self.end_of_header(), |(line, _)| line);
        match self.marker {
            Some((_, recorded)) if recorded == scope => {}
            Some(_) => edits.replace(anchor, Some(marker(self.case, scope))),
            None => edits.insert_after(anchor, [marker(self.case, scope)]),
        }
        for check in &self.directives {
            let code = self.code_before(check);
            edits.replace(check.line, (!code.is_empty()).then(|| code.to_owned()));
        }
        for Listings {
            prefix,
            before,
            after,
        } in &listings
        {
            let draft = Draft::new(before, after, scope, self.case.dialect());
            if draft.checks.is_empty() {
                let line = &self.case.variants()[0].line;
                return Err(Diagnostic::error(
                    "the passes change nothing, so there is nothing to check",
                )
                .at(self.case.source(), line.span.clone(), "")
                .help(format!(
                    "if that is the point of the test, write `{} UNCHANGED`",
                    self.case.comment_mark()
                )));
            }
            self.place(&draft, prefix, anchor, &mut edits);
        }
        Ok(Some(edits.apply(self.case.source().text())))
    }

    /// Gives each new check the line of the earlier one that it corresponds to, so that comments
    /// among the checks stay beside what they describe.
    fn place(&self, draft: &Draft<'_>, prefix: &str, anchor: usize, edits: &mut Edits) {
        let ours = self.directives.iter().filter(|check| {
            self.marker.is_some() && check.prefix == prefix && self.code_before(check).is_empty()
        });
        let earlier: Vec<_> = ours.filter_map(Earlier::recognize).collect();
        let (lines, shapes) =
            draft.render(&format!("{} {prefix}", self.case.comment_mark()), &earlier);
        let earlier_shapes: Vec<_> = earlier.iter().map(|check| check.shape.clone()).collect();
        let mut last = earlier
            .first()
            .map_or(anchor, |first| (first.line - 1).max(1));
        for (_, old, mut new) in edit::align(&earlier_shapes, &shapes) {
            for (old, new) in earlier[old].iter().zip(&mut new) {
                last = old.line;
                edits.replace(last, Some(lines[new].clone()));
            }
            edits.insert_after(last, lines[new].iter().cloned());
        }
    }

    /// The last of the comment lines that run on from the first `PASSES` line.
    fn end_of_header(&self) -> usize {
        let source = self.case.source();
        let passes = source.line_of(self.case.variants()[0].line.span.start);
        passes
            + source
                .text()
                .lines()
                .skip(passes)
                .take_while(|line| line.trim_start().starts_with(self.case.comment_mark()))
                .count()
    }

    /// What to write checks for: each variant that has checks already, or no other expectation.
    fn listings<'o>(&self, outcomes: &'o [Transformed<'_>]) -> Result<Vec<Listings<'o>>> {
        let wants_checks = |outcome: &&Transformed<'_>| {
            let has = |keyword| self.case.directive(keyword, outcome.variant).is_some();
            let applies = |check: &Directive| {
                check.prefix == CHECK || Some(check.prefix.as_str()) == outcome.variant.name()
            };
            self.directives.iter().any(applies)
                || ![
                    Keyword::Golden,
                    Keyword::GoldenExact,
                    Keyword::Unchanged,
                    Keyword::Execute,
                ]
                .into_iter()
                .any(has)
        };
        let wanting = outcomes
            .iter()
            .filter(wants_checks)
            .map(Listings::of)
            .collect::<Result<Vec<_>>>()?;
        let Some(shared) = wanting.iter().position(|listings| listings.prefix == CHECK) else {
            return Ok(wanting);
        };
        for outcome in outcomes {
            if outcomes.len() > 1 && Listings::of(outcome)?.after != wanting[shared].after {
                return Err(Diagnostic::error(
                    "this variant gives another output than the one without a name",
                )
                .at(self.case.source(), outcome.variant.line.span.clone(), "")
                .help("CHECK lines hold for every variant, so give each a name: `PASSES(NAME):`"));
            }
        }
        Ok(wanting.into_iter().skip(shared).take(1).collect())
    }
}

/// A variant's module before and after its passes, as its checks would see them.
struct Listings<'a> {
    prefix: &'a str,
    before: String,
    after: String,
}

impl<'a> Listings<'a> {
    fn of(outcome: &'a Transformed<'_>) -> Result<Self> {
        let Transformed {
            variant,
            input,
            output,
        } = outcome;
        let listing = |words| input.listing(words, variant.flags.output_spelling());
        Ok(Self {
            prefix: variant.name().unwrap_or(CHECK),
            before: listing(input.words())?,
            after: listing(output)?,
        })
    }
}
