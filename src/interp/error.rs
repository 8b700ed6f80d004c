//! What bounds execution, and what stops it.

/// Bounds on execution. Passing one is an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The steps that one invocation may take. A step is about one scalar operation.
    pub steps: u64,
    /// The bytes that a lowered shader, or the invocations alive at one time, may take.
    pub memory: u64,
    /// The invocations in one dispatch, and in one workgroup.
    pub invocations: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            steps: 20_000_000,
            memory: 256 << 20,
            invocations: 1 << 24,
        }
    }
}

/// Why a shader could not be run to its end.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The module lacks the entry point that was asked for.
    #[error("there is no entry point named `{0}` for this stage")]
    NoEntryPoint(String),
    /// Execution needed this instruction or feature.
    #[error("{0} is not supported")]
    Unsupported(String),
    /// Execution reached an instruction whose operands do not fit it.
    #[error("{0} is malformed")]
    Malformed(String),
    /// The shader used this resource, and was given none.
    #[error("nothing is bound to {0}")]
    Unbound(String),
    /// The shader did something that the specification gives no meaning.
    #[error("the behaviour is undefined: {0}")]
    UndefinedBehaviour(&'static str),
    /// A function called itself, which shaders may not do.
    #[error("a function calls itself")]
    Recursion,
    /// [`Limits::steps`] was passed.
    #[error("an invocation is still running after {0} steps")]
    StepLimit(u64),
    /// [`Limits::memory`] was passed.
    #[error("the shader needs more than {0} bytes of memory")]
    MemoryLimit(u64),
    /// [`Limits::invocations`] was passed.
    #[error("there are more than {0} invocations")]
    InvocationLimit(u64),
}

impl Error {
    pub(super) fn unsupported(what: impl ToString) -> Self {
        Self::Unsupported(what.to_string())
    }
}
