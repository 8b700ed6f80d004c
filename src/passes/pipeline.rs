//! A list of passes with their options, as flags spell it.

use std::str::FromStr;

use super::options::PassArguments;
use super::pass::Parameter;
use super::{Options, Pass, Registry, presets};

const LEFT_OUT: [&str; 4] = [
    "--loop-fission",
    "--loop-fusion",
    "--loop-peeling",
    "--loop-peeling-threshold",
];

/// Why a flag is refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FlagError {
    /// No pass or option has this flag.
    #[error("there is no pass or option `{flag}`{}", hint(nearest))]
    #[non_exhaustive]
    Unknown {
        /// The flag as given.
        flag: String,
        /// The name of a pass that is spelled almost like it.
        nearest: Option<&'static str>,
    },
    /// It is a flag of `spirv-opt` for a transform that this engine leaves out.
    #[error(
        "`{flag}` is a flag of spirv-opt that spvcheck does not have; drop it, or use `--tool spirv-opt`"
    )]
    #[non_exhaustive]
    Unsupported {
        /// The flag as given.
        flag: String,
    },
    /// What follows the `=` does not suit the flag.
    #[error("`{flag}` {problem}")]
    #[non_exhaustive]
    Argument {
        /// The flag as given.
        flag: String,
        /// What it should have had.
        problem: &'static str,
    },
}

fn hint(nearest: &Option<&'static str>) -> String {
    match nearest {
        Some(name) => format!("; did you mean `--{name}`?"),
        None => "; `spvcheck passes` lists the passes".to_owned(),
    }
}

/// One pass of a pipeline.
#[derive(Clone, Debug)]
pub struct Step {
    pass: Pass,
    pub(super) arguments: PassArguments,
    /// Whether to skip what has not changed since the pass last ran, as `-O` and `-Os` do.
    pub(super) incremental: bool,
}

impl Step {
    /// The pass.
    pub fn pass(&self) -> &Pass {
        &self.pass
    }

    /// The pass's flag, without dashes or argument.
    pub fn name(&self) -> &'static str {
        self.pass.name()
    }

    /// The number after the flag.
    pub fn argument(&self) -> Option<f64> {
        self.arguments.number
    }

    /// The text after the flag, for a pass that takes one. It is empty if there is none.
    pub fn text_argument(&self) -> &str {
        &self.arguments.text
    }

    /// The flag that gives this step.
    pub fn flag(&self) -> String {
        match (self.argument(), self.text_argument()) {
            (Some(number), _) => format!("--{}={number}", self.name()),
            (None, "") => format!("--{}", self.name()),
            (None, text) => format!("--{}={text}", self.name()),
        }
    }
}

/// Passes in order, and their options.
#[derive(Clone, Debug, Default)]
pub struct Pipeline {
    steps: Vec<Step>,
    options: Options,
}

impl Pipeline {
    /// Reads pass flags, `-O`, `-Os`, `--legalize-hlsl` and the flags of [`Options`].
    pub fn parse(
        registry: &Registry,
        flags: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<Pipeline, FlagError> {
        Pipeline::parse_with(registry, Options::default(), flags)
    }

    /// Like [`parse`](Self::parse), starting from `options`.
    pub fn parse_with(
        registry: &Registry,
        options: Options,
        flags: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<Pipeline, FlagError> {
        let mut pipeline = Pipeline {
            steps: Vec::new(),
            options,
        };
        for flag in flags {
            pipeline.add_flag(registry, flag.as_ref())?;
        }
        Ok(pipeline)
    }

    fn add_flag(&mut self, registry: &Registry, flag: &str) -> Result<(), FlagError> {
        if let Some(preset) = presets::find(flag) {
            for flag in preset {
                self.steps.push(Step {
                    incremental: true,
                    ..parse_step(registry, flag)?
                });
            }
            return Ok(());
        }
        match flag.split_once('=').unwrap_or((flag, "")) {
            ("--preserve-bindings", "") => self.options.preserve_bindings = true,
            ("--preserve-interface", "") => self.options.preserve_interface = true,
            ("--preserve-spec-constants", "") => self.options.preserve_spec_constants = true,
            ("--max-instructions", limit) => self.options.max_instructions = whole(flag, limit)?,
            ("--max-id-bound", limit) => self.options.max_id_bound = Some(whole(flag, limit)?),
            _ => self.steps.push(parse_step(registry, flag)?),
        }
        Ok(())
    }

    /// The passes, with `-O` and `-Os` spelled out.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The options.
    pub fn options(&self) -> &Options {
        &self.options
    }
}

/// The number `text`, which is the argument of `flag`.
fn whole<T: FromStr>(flag: &str, text: &str) -> Result<T, FlagError> {
    text.parse().map_err(|_| FlagError::Argument {
        flag: flag.to_owned(),
        problem: "needs a whole number",
    })
}

fn parse_step(registry: &Registry, flag: &str) -> Result<Step, FlagError> {
    let (name, argument) = flag
        .split_once('=')
        .map_or((flag, None), |(name, argument)| (name, Some(argument)));
    let Some(&pass) = name.strip_prefix("--").and_then(|name| registry.find(name)) else {
        if LEFT_OUT.contains(&name) {
            return Err(FlagError::Unsupported {
                flag: flag.to_owned(),
            });
        }
        return Err(FlagError::Unknown {
            flag: flag.to_owned(),
            nearest: nearest(registry, name),
        });
    };
    let refuse = |problem| FlagError::Argument {
        flag: flag.to_owned(),
        problem,
    };
    let mut arguments = PassArguments {
        config: registry.configs.get(pass.name()).cloned(),
        ..PassArguments::default()
    };
    match (pass.parameter, argument) {
        (Parameter::Text { check, .. }, text) => {
            arguments.text = text.unwrap_or_default().to_owned();
            check(&arguments.text).map_err(refuse)?;
        }
        (_, None) => {}
        (Parameter::None, Some(_)) => return Err(refuse("takes no argument")),
        (Parameter::Number { is_whole: true, .. }, Some(count)) => {
            arguments.number = Some(whole::<u64>(flag, count)? as f64);
        }
        (Parameter::Number { .. }, Some(number)) => match number.parse::<f64>() {
            Ok(number) if number >= 0.0 && number.is_finite() => arguments.number = Some(number),
            _ => return Err(refuse("needs a number that is not negative")),
        },
    }
    Ok(Step {
        pass,
        arguments,
        incremental: false,
    })
}

fn nearest(registry: &Registry, flag: &str) -> Option<&'static str> {
    const MAX_TYPOS: usize = 3;
    let typed = flag.trim_start_matches('-');
    let names = registry
        .passes()
        .iter()
        .map(Pass::name)
        .filter(|name| name.len().abs_diff(typed.len()) <= MAX_TYPOS);
    let (typos, name) = names
        .map(|name| (strsim::osa_distance(name, typed), name))
        .min()?;
    (typos <= MAX_TYPOS && typos < name.len() / 2).then_some(name)
}
