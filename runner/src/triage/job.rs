//! What the user points at: a test file, an Amber script or a module, as modules with their passes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use spvcheck_engine::binary;
use spvcheck_engine::text::IdNames;

use crate::amber::{self, Child};
use crate::case::{Case, Keyword, TestKind, Variant};
use crate::harness::Script;
use crate::input::{Input, Spelling, Spirv, sniff};
use crate::oracle::limits::LimitArgs;
use crate::oracle::{Comparison, EngineArgs, Flags, Probing};
use crate::os::files;
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::source::Source;

/// The flags that `bisect`, `trace` and `reduce` share.
#[derive(clap::Args)]
pub(crate) struct SubjectArgs {
    /// A test file, an Amber script, a module or a shader's source; `-` is standard input
    #[arg(value_name = "IN", required = true)]
    pub(crate) input: Option<PathBuf>,

    /// The flags of `spvcheck opt` [default: the file's PASSES lines]
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    pub(crate) passes: Option<String>,

    #[command(flatten)]
    pub(crate) engine: EngineArgs,

    #[command(flatten)]
    limits: LimitArgs,
}

/// The jobs of one file: one for a module, one for each variant of a test or shader of a script.
pub(crate) struct Subject {
    pub(crate) jobs: Vec<Job>,
}

/// One module and the passes to run on it.
#[derive(Clone)]
pub(crate) struct Job {
    pub(crate) input: Input,
    pub(crate) flags: Flags,
    /// What tells it from the file's other jobs, if there are any.
    pub(crate) label: Option<String>,
    pub(super) origin: Origin,
    /// `None` if the passes may change results.
    pub(super) comparison: Option<Comparison>,
}

#[derive(Clone)]
pub(super) enum Origin {
    Module,
    /// The job's module is the probed copy of the one in the file.
    Probed(Probing),
    Test(Arc<Case>, Variant),
    /// The job's module is shader `index`. `modules` are what the script runs for the others.
    Script {
        script: Arc<Script>,
        index: usize,
        modules: Vec<Vec<u32>>,
    },
}

impl SubjectArgs {
    /// Only `bisect` can do without, and it looks first.
    pub(crate) fn path(&self) -> &Path {
        self.input.as_deref().unwrap_or("-".as_ref())
    }

    /// With a `child`, a driver runs a script.
    pub(crate) fn read(&self, child: Option<Child>) -> Result<Subject> {
        amber::require_driver(child.as_ref())?;
        let file = SubjectFile {
            path: self.path(),
            passes: self.passes.as_deref(),
            limits: self.limits,
        };
        file.read(child)
    }
}

/// A file, and the flags that bear on its jobs.
pub(crate) struct SubjectFile<'a> {
    pub(crate) path: &'a Path,
    pub(crate) passes: Option<&'a str>,
    pub(crate) limits: LimitArgs,
}

impl SubjectFile<'_> {
    pub(crate) fn read(&self, child: Option<Child>) -> Result<Subject> {
        let (name, bytes) = (files::input_name(self.path), files::read(self.path)?);
        let given = self.passes.map(Flags::parse_line).transpose()?;
        let source = (!binary::is_binary(&bytes)).then(|| Arc::new(Source::decode(&name, &bytes)));
        let jobs = match source {
            Some(source) if sniff::is_script(self.path, source.text()) => {
                self.script_jobs(source, given, child)?
            }
            Some(source)
                if given.is_none()
                    && sniff::has_directive(source.text(), Keyword::Passes.spelling()) =>
            {
                self.test_jobs(&source)?
            }
            _ => {
                let flags = given.unwrap_or_default();
                vec![self.job(
                    Input::from_file(self.path, bytes, flags.assembly)?,
                    flags,
                    Origin::Module,
                )]
            }
        };
        Ok(Subject { jobs })
    }

    fn job(&self, input: Input, flags: Flags, origin: Origin) -> Job {
        Job {
            origin,
            ..Job::new(input, flags, Comparison::thorough(self.limits))
        }
    }

    fn test_jobs(&self, source: &Arc<Source>) -> Result<Vec<Job>> {
        let TestKind::Passes(case) = TestKind::parse(self.path, source)? else {
            return Err(Diagnostic::error(format!(
                "{} has RUN lines, so its passes are not known",
                source.name()
            ))
            .help("name them with --passes, or search commits with --git"));
        };
        let case = Arc::new(*case);
        let job = |variant: &Variant| {
            let origin = Origin::Test(Arc::clone(&case), variant.clone());
            let label = variant.name().map(|name| format!("variant {name}"));
            Ok(Job {
                label,
                comparison: case.comparison(variant, Comparison::thorough(self.limits)),
                ..self.job(case.input(variant)?, variant.flags.clone(), origin)
            })
        };
        case.variants().iter().map(job).collect()
    }

    fn script_jobs(
        &self,
        source: Arc<Source>,
        given: Option<Flags>,
        child: Option<Child>,
    ) -> Result<Vec<Job>> {
        let script = Arc::new(Script::parse(source, self.path, self.limits, child)?);
        let flags = given.or(script.amber.passes()?).unwrap_or_default();
        let modules: Vec<Vec<u32>> = script
            .amber
            .shaders()
            .iter()
            .map(|shader| shader.words().to_vec())
            .collect();
        let job = |(index, shader): (usize, &Input)| {
            let origin = Origin::Script {
                script: Arc::clone(&script),
                index,
                modules: modules.clone(),
            };
            let label = shader
                .line_of(0)
                .map(|(_, line)| format!("the shader at line {line}"));
            Job {
                label,
                ..self.job(shader.clone(), flags.clone(), origin)
            }
        };
        Ok(script.amber.shaders().iter().enumerate().map(job).collect())
    }
}

impl Subject {
    /// Fails unless there is a pass to look at.
    pub(crate) fn require_passes(&self) -> Result<()> {
        if self.jobs.iter().all(|job| job.flags.passes.is_empty()) {
            return Err(Diagnostic::error("there are no passes to run")
                .help("name them, as in --passes=-O"));
        }
        Ok(())
    }
}

impl Job {
    /// A job that belongs to no test.
    pub(crate) fn new(input: Input, flags: Flags, comparison: Comparison) -> Job {
        Job {
            input,
            flags,
            label: None,
            origin: Origin::Module,
            comparison: Some(comparison),
        }
    }

    /// Whether the passes are to keep what the module computes.
    pub(crate) fn keeps_behaviour(&self) -> bool {
        self.comparison.is_some()
    }

    /// The program that its test names as a validator.
    pub(super) fn validator(&self) -> Option<&str> {
        match &self.origin {
            Origin::Test(case, variant) => case.validator(variant),
            _ => None,
        }
    }

    /// The same job on another module.
    pub(crate) fn with_input(&self, input: Input) -> Job {
        Job {
            input,
            ..self.clone()
        }
    }

    /// The same job on a module that was made from its own.
    pub(crate) fn with_module(&self, spirv: Spirv) -> Job {
        self.with_input(self.input.with_spirv(spirv))
    }

    /// The same job with other passes.
    pub(crate) fn with_passes(&self, passes: &[String]) -> Job {
        Job {
            flags: Flags {
                passes: passes.to_vec(),
                ..self.flags.clone()
            },
            ..self.clone()
        }
    }

    /// The same job on `copy`, the probed copy of its module.
    pub(super) fn probed(self, probing: Probing, copy: &Input) -> Job {
        Job {
            input: copy.clone(),
            origin: Origin::Probed(probing),
            ..self
        }
    }

    /// How its module was made from the one in the file, if it is a probed copy.
    pub(crate) fn probing(&self) -> Option<Probing> {
        match self.origin {
            Origin::Probed(probing) => Some(probing),
            _ => None,
        }
    }

    /// Whether its test says `BEHAVIOUR: defined`.
    pub(super) fn must_be_defined(&self) -> bool {
        (self.comparison.as_ref()).is_some_and(|it| it.settings.must_be_defined)
    }

    /// How a difference in behaviour is announced.
    pub(crate) fn headline(&self) -> &'static str {
        match self.must_be_defined() {
            true => "the module is not always defined, or computes something else",
            false => "the module computes something else",
        }
    }

    /// The same job, whose passes may leave the hazards that the input has.
    pub(super) fn allowing_hazards(&self) -> Job {
        Job {
            comparison: self
                .comparison
                .clone()
                .map(|it| it.requiring_defined(false)),
            ..self.clone()
        }
    }

    /// Whether its test has a line with `keyword`.
    pub(super) fn says(&self, keyword: Keyword) -> bool {
        matches!(&self.origin, Origin::Test(case, variant) if case.directive(keyword, variant).is_some())
    }

    /// How the ids of `words`, which were made from the job's module, are spelled in its listing.
    pub(crate) fn names(&self, words: &[u32]) -> IdNames {
        let names = match self.input.names() {
            Some(names) => names.completed(words),
            None => IdNames::friendly(words),
        };
        names.unwrap_or_default()
    }

    /// The listing of `words`, which were made from the job's module.
    pub(crate) fn listing(&self, words: &[u32]) -> Result<String> {
        self.input.listing(words, Spelling::Original)
    }
}
