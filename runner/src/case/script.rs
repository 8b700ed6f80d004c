//! The checks of an Amber script, which stand after `#`.

use spvcheck_checks::{CheckFile, Dialect};

use super::checks::CheckSource;
use super::comments::{self, Head};
use super::directives::{CHECK, Keyword};
use super::near_miss::Vocabulary;
use crate::input::{Input, Spelling};
use crate::oracle::Failure;
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::source::Source;

/// They are matched against the listings of all its shaders, in order.
pub(crate) struct ScriptChecks<'a> {
    source: &'a Source,
    comments: String,
    max_steps: Option<u64>,
    checks: CheckFile,
}

impl<'a> ScriptChecks<'a> {
    /// `None` if the script has none.
    pub(crate) fn parse(
        source: &'a Source,
        shaders: &[Input],
        max_steps: Option<u64>,
    ) -> Result<Option<Self>> {
        let text = source.text();
        let found = comments::in_script(text);
        let heads: Vec<_> = found.iter().map(|it| Head::of(text, it.clone())).collect();
        // Scripts from elsewhere have all manner of comments, and no PASSES line.
        if heads
            .iter()
            .any(|head| head.word == Keyword::Passes.spelling())
        {
            heads.iter().try_for_each(|head| guard(source, head))?;
        }
        let comments = comments::only(text, &found);
        let lines = check_source(source, &comments, max_steps);
        let Some(checks) = lines.parse([])? else {
            return Ok(None);
        };
        let words: Vec<_> = shaders.iter().map(Input::words).collect();
        lines.guard(&checks, || listing(shaders, &words).unwrap_or_default())?;
        Ok(Some(Self {
            source,
            comments,
            max_steps,
            checks,
        }))
    }

    /// Fails unless `outputs`, which were made from `shaders`, meet the checks.
    pub(crate) fn hold(&self, shaders: &[Input], outputs: &[Vec<u32>]) -> Result<(), Failure> {
        check_source(self.source, &self.comments, self.max_steps)
            .hold(&self.checks, listing(shaders, outputs)?)
    }
}

fn check_source<'a>(
    source: &'a Source,
    comments: &'a str,
    max_steps: Option<u64>,
) -> CheckSource<'a> {
    CheckSource {
        source,
        comments,
        dialect: Dialect::Llvm,
        max_steps,
    }
}

fn listing(shaders: &[Input], outputs: &[impl AsRef<[u32]>]) -> Result<String> {
    let list =
        |(shader, words): (&Input, &_)| shader.listing(AsRef::as_ref(words), Spelling::Original);
    shaders.iter().zip(outputs).map(list).collect()
}

fn guard(source: &Source, head: &Head<'_>) -> Result<()> {
    if head.word == Keyword::Execute.spelling() && head.rest.contains("->") {
        return Err(
            Diagnostic::error("a script states values with EXPECT, not with EXECUTE").at(
                source,
                head.span(),
                "",
            ),
        );
    }
    let start = head.word.get(..CHECK.len()).unwrap_or(head.word);
    let vocabulary = Vocabulary {
        prefixes: &[CHECK],
        is_effcee: false,
    };
    match strsim::osa_distance(&start.to_ascii_uppercase(), CHECK) <= 1 {
        true => vocabulary.guard(source, head),
        false => Ok(()),
    }
}
