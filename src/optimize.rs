//! Words in, optimized words out.

use crate::ir::{LoadError, Module};
use crate::passes::{self, FlagError, Fuel, Pipeline, Registry, RunError};
use crate::verify::{Target, VerifyError, verify_for};

/// How [`optimize`] works. Start from the default, and set the fields that differ.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OptimizeOptions {
    /// The passes in order, as the flags of `spvcheck opt`. The default is `-O`.
    pub passes: Vec<String>,
    /// What the passes must respect, such as unused bindings.
    pub pass_options: passes::Options,
    /// The passes that the flags can name.
    pub registry: Registry,
    /// The environment that the input and the output are verified for; `None` verifies neither.
    /// The default takes any version of SPIR-V.
    pub verify: Option<Target>,
}

impl Default for OptimizeOptions {
    fn default() -> OptimizeOptions {
        OptimizeOptions {
            passes: vec!["-O".to_owned()],
            pass_options: passes::Options::default(),
            registry: Registry::builtin(),
            verify: Some(Target::default()),
        }
    }
}

/// Why [`optimize`] gave no module.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OptimizeError {
    /// A flag names no pass, or has an argument that does not suit it.
    #[error(transparent)]
    Flag(#[from] FlagError),
    /// The words are no module.
    #[error("the input cannot be read: {0}")]
    UnreadableInput(LoadError),
    /// The input has these faults.
    #[error("the input is invalid:{}", list(.0))]
    InvalidInput(Vec<VerifyError>),
    /// A pass refused the module.
    #[error(transparent)]
    Pass(#[from] RunError),
    /// A faulty pass left words that are no module.
    #[error("the output of the passes cannot be read: {0}")]
    UnreadableOutput(LoadError),
    /// A faulty pass left these faults.
    #[error("the output of the passes is invalid:{}", list(.0))]
    InvalidOutput(Vec<VerifyError>),
}

fn list(errors: &[VerifyError]) -> String {
    errors.iter().map(|error| format!("\n  {error}")).collect()
}

/// Verifies the module `words`, runs passes on it, and verifies the words that it returns.
///
/// ```
/// use spvcheck_engine::{OptimizeOptions, optimize, text};
///
/// let shader = text::assemble(
///     "OpCapability Shader
///      OpCapability Linkage
///      OpMemoryModel Logical GLSL450
///      %int = OpTypeInt 32 1
///      %unused = OpConstant %int 7",
/// )?;
/// let mut options = OptimizeOptions::default();
/// options.pass_options.preserve_bindings = true;
/// let optimized = optimize(&shader.words, &options)?;
/// assert!(optimized.len() < shader.words.len());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn optimize(words: &[u32], options: &OptimizeOptions) -> Result<Vec<u32>, OptimizeError> {
    let pass_options = options.pass_options.clone();
    let pipeline = Pipeline::parse_with(&options.registry, pass_options, &options.passes)?;
    let mut module = Module::from_words(words).map_err(OptimizeError::UnreadableInput)?;
    if let Some(target) = options.verify {
        check(&module, target).map_err(OptimizeError::InvalidInput)?;
    }
    pipeline.run(&mut module, Fuel::UNLIMITED)?;
    let output = module.to_words();
    if let Some(target) = options.verify {
        let saved = Module::from_words(&output).map_err(OptimizeError::UnreadableOutput)?;
        check(&saved, target).map_err(OptimizeError::InvalidOutput)?;
    }
    Ok(output)
}

fn check(module: &Module, target: Target) -> Result<(), Vec<VerifyError>> {
    let errors = verify_for(module, target);
    if errors.is_empty() {
        Ok(())
    } else {
        Err(errors)
    }
}
