//! A test file: which kind it is, its directives and its variants.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use spvcheck_checks::Dialect;

use super::checks::CheckSource;
use super::comments::{self, Head};
use super::directives::{self, CHECK, Directive, Keyword};
use super::near_miss::Vocabulary;
use crate::conditions::Conditions;
use crate::folder_config::Params;
use crate::input::{Compiler, Input, Spelling, sniff};
use crate::oracle::limits::LimitArgs;
use crate::oracle::{Comparison, Engine, Execution, Failure, FlagError, Flags, Judgement, Oracle};
use crate::os::files;
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::source::Source;

/// A test file, sorted by how it is run.
pub(crate) enum TestKind {
    Passes(Box<Case>),
    /// It has `RUN` lines, which the `lit` module reads.
    Run {
        comments: String,
    },
}

impl TestKind {
    pub(crate) fn parse(path: &Path, source: &Arc<Source>) -> Result<Self> {
        let text = source.text();
        let compiler = Compiler::for_file(path, source)?;
        let comments = match compiler {
            Some(_) => comments::in_source(text),
            None => comments::find(text),
        };
        let heads: Vec<_> = comments
            .iter()
            .map(|comment| Head::of(text, comment.clone()))
            .collect();
        let first = |word: &str| {
            heads
                .iter()
                .find(|head| head.word == word && head.value().is_some())
        };
        let comments = comments::only(text, &comments);
        let is_assembly = || {
            (files::has_extension(path, "spvasm") || path.extension().is_none())
                && sniff::is_assembly(text)
        };
        match (first("RUN"), first(Keyword::Passes.spelling())) {
            (Some(run), Some(passes)) => Err(Diagnostic::error(
                "a test has PASSES or RUN lines, not both",
            )
            .at(source, run.span(), "")
            .at(source, passes.span(), "")),
            // lit finds `RUN:` anywhere in a line. Only in assembly do we know what is a string.
            (_, None) if text.contains("RUN:") && !is_assembly() => Ok(Self::Run {
                comments: text.to_owned(),
            }),
            (_, None) if comments.contains("RUN:") => Ok(Self::Run { comments }),
            _ => Case::new(path, source, &heads, comments, compiler)
                .map(|case| Self::Passes(case.into())),
        }
    }

    /// The file with all but its comments blanked.
    pub(crate) fn comments(&self) -> &str {
        match self {
            Self::Passes(case) => case.comments(),
            Self::Run { comments } => comments,
        }
    }
}

/// A test file whose directives are well formed. It may still lack an expectation.
#[derive(Debug)]
pub(crate) struct Case {
    path: PathBuf,
    source: Arc<Source>,
    /// The file with all but its comments blanked.
    comments: String,
    directives: Vec<Directive>,
    variants: Vec<Variant>,
    dialect: Dialect,
    /// What makes its module, unless it is assembly.
    compiler: Option<Compiler>,
    pub(crate) limits: TestLimits,
}

/// The flags that bound the work of one test.
#[derive(clap::Args, Clone, Copy, Debug, Default)]
pub(crate) struct TestLimits {
    #[command(flatten)]
    pub(crate) execution: LimitArgs,

    /// Fail a test whose checks take the matcher more work than this [default: 300000000]
    #[arg(long, value_name = "N")]
    pub(crate) max_match_steps: Option<u64>,

    /// The percentage of blocks that must run for a verdict. Only `test` has that flag.
    #[arg(skip)]
    pub(crate) min_coverage: Option<u8>,
}

/// One `PASSES` line.
#[derive(Clone, Debug)]
pub(crate) struct Variant {
    pub(crate) line: Directive,
    pub(crate) flags: Flags,
}

impl Variant {
    /// The `NAME` of `PASSES(NAME):`.
    pub(crate) fn name(&self) -> Option<&str> {
        self.line.variant.as_deref()
    }
}

impl Case {
    /// The test in `source`, unless it is an Amber script, has `RUN` lines, cannot run here or is
    /// expected to fail.
    pub(crate) fn expected_to_pass(path: &Path, source: Source) -> Result<Option<Self>> {
        if files::has_extension(path, "amber") {
            return Ok(None);
        }
        let TestKind::Passes(case) = TestKind::parse(path, &Arc::new(source))? else {
            return Ok(None);
        };
        let conditions =
            Conditions::evaluate(path, case.source(), case.comments(), &Params::new())?;
        let is_expected = conditions.unsupported.is_none() && conditions.xfail.is_none();
        Ok((is_expected && !case.lacks_compiler()).then_some(*case))
    }

    fn new(
        path: &Path,
        source: &Arc<Source>,
        heads: &[Head<'_>],
        comments: String,
        compiler: Option<Compiler>,
    ) -> Result<Self> {
        let directives = directives::parse(source, heads)?;
        let is_effcee = directives
            .iter()
            .any(|line| line.keyword == Keyword::Dialect && line.value == "effcee");
        let passes_lines = || {
            directives
                .iter()
                .filter(|line| line.keyword == Keyword::Passes)
        };

        let prefixes: Vec<_> = [CHECK]
            .into_iter()
            .chain(passes_lines().filter_map(|line| line.variant.as_deref()))
            .collect();
        let vocabulary = Vocabulary {
            prefixes: &prefixes,
            is_effcee,
        };
        heads
            .iter()
            .try_for_each(|head| vocabulary.guard(source, head))?;

        let variant = |line: &Directive| {
            let mut flags =
                Flags::parse_line(&line.value).map_err(|error| flag_error(source, line, error))?;
            if is_effcee {
                flags.spelling.get_or_insert(Spelling::Friendly);
            }
            Ok(Variant {
                line: line.clone(),
                flags,
            })
        };
        let variants = passes_lines().map(variant).collect::<Result<Vec<_>>>()?;
        if variants.is_empty() {
            return Err(Diagnostic::error(format!(
                "{} has no PASSES line and no RUN line",
                source.name()
            ))
            .help(format!(
                "name the passes to test, as in `{} PASSES: --merge-return`",
                comment_mark(compiler.as_ref())
            )));
        }
        let dialect = if is_effcee {
            Dialect::Effcee
        } else {
            Dialect::Llvm
        };
        Ok(Self {
            path: path.to_owned(),
            source: Arc::clone(source),
            comments,
            directives,
            variants,
            dialect,
            compiler,
            limits: TestLimits::default(),
        })
    }

    pub(crate) fn with_limits(self, limits: TestLimits) -> Self {
        Self { limits, ..self }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn source(&self) -> &Source {
        &self.source
    }

    /// The file with all but its comments blanked; offsets and lines are those of the source.
    pub(crate) fn comments(&self) -> &str {
        &self.comments
    }

    pub(crate) fn dialect(&self) -> Dialect {
        self.dialect
    }

    pub(crate) fn comment_mark(&self) -> &'static str {
        comment_mark(self.compiler.as_ref())
    }

    pub(crate) fn lacks_compiler(&self) -> bool {
        self.compiler.as_ref().is_some_and(|it| !it.is_installed())
    }

    pub(crate) fn check_source(&self) -> CheckSource<'_> {
        CheckSource {
            source: &self.source,
            comments: &self.comments,
            dialect: self.dialect,
            max_steps: self.limits.max_match_steps,
        }
    }

    /// At least one, in the file's order.
    pub(crate) fn variants(&self) -> &[Variant] {
        &self.variants
    }

    /// The `keyword` line that holds for `variant`: its own, or else the one for all variants.
    pub(crate) fn directive(&self, keyword: Keyword, variant: &Variant) -> Option<&Directive> {
        self.directives(keyword, variant)
            .max_by_key(|line| line.variant.is_some())
    }

    /// Each `keyword` line that is for `variant`, or for all variants.
    pub(crate) fn directives<'a>(
        &'a self,
        keyword: Keyword,
        variant: &Variant,
    ) -> impl Iterator<Item = &'a Directive> {
        let lines = self.directives.iter();
        lines.filter(move |line| line.keyword == keyword && line.applies_to(variant.name()))
    }

    /// The file that a `GOLDEN` or `GOLDEN-EXACT` line names.
    pub(crate) fn golden_path(&self, line: &Directive) -> PathBuf {
        self.path.with_file_name(&line.value)
    }

    /// The file's module, assembled or compiled as `variant` asks.
    pub(crate) fn input(&self, variant: &Variant) -> Result<Input, Failure> {
        let options = variant.flags.assembly;
        Ok(match &self.compiler {
            Some(compiler) => Input::from_shader(&self.path, &self.source, compiler, options)?,
            None => Input::from_source(&self.source, options)?,
        })
    }

    /// The passes of `variant`, which must keep behaviour unless the test says `BEHAVIOUR: changes`.
    pub(crate) fn oracle(&self, variant: &Variant, engine: &Engine) -> Result<Oracle> {
        let transform = engine
            .or_validator(self.validator(variant))
            .transform(variant.flags.clone())
            .map_err(|error| flag_error(&self.source, &variant.line, error))?;
        Ok(Oracle {
            transform,
            comparison: self.comparison(variant, Comparison::quick(self.limits.execution)),
        })
    }

    /// The program that a `VALIDATOR` line names.
    pub(crate) fn validator(&self, variant: &Variant) -> Option<&str> {
        Some(&self.directive(Keyword::Validator, variant)?.value)
    }

    /// `usual`, as the `BEHAVIOUR` line of `variant` would have it.
    pub(crate) fn comparison(&self, variant: &Variant, usual: Comparison) -> Option<Comparison> {
        match self.directive(Keyword::Behaviour, variant) {
            Some(line) if line.value == "changes" => None,
            line => Some(usual.requiring_defined(line.is_some())),
        }
    }

    /// What running `variant` before and after showed. A difference is a failure.
    pub(crate) fn execution(
        &self,
        variant: &Variant,
        judgement: &Judgement,
    ) -> Result<Execution, Failure> {
        let hardening = self.directive(Keyword::Behaviour, variant);
        let headline = match hardening {
            Some(_) => "the output is not always defined, or computes something else",
            None => "the passes changed what the module computes",
        };
        let explain = |difference: Diagnostic| match hardening {
            Some(line) => difference.at(&self.source, line.span.clone(), ""),
            None => difference
                .at(&self.source, variant.line.span.clone(), "")
                .help(format!(
                    "if these passes are meant to change results, add `{} BEHAVIOUR: changes`",
                    self.comment_mark()
                )),
        };
        let execution = (judgement.execution(headline)).map_err(|failure| failure.with(explain))?;
        let shortfall =
            (self.limits.min_coverage).and_then(|percent| judgement.coverage()?.shortfall(percent));
        Ok(self.excuse(
            variant,
            shortfall.map_or(execution, Execution::Inconclusive),
        ))
    }

    /// A test that says why it has no verdict counts as not compared.
    fn excuse(&self, variant: &Variant, execution: Execution) -> Execution {
        match (&execution, self.directive(Keyword::Inconclusive, variant)) {
            (Execution::Inconclusive(_), Some(_)) => Execution::Waived,
            _ => execution,
        }
    }
}

fn comment_mark(compiler: Option<&Compiler>) -> &'static str {
    compiler.map_or(";", |_| "//")
}

fn flag_error(source: &Source, line: &Directive, error: FlagError) -> Diagnostic {
    Diagnostic::error(error.message).at(source, line.span_of(&error.flag), "")
}
