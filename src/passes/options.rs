//! What passes are told: the options of the whole run, and the arguments of each.

use std::any::Any;
use std::fmt;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

/// What passes must respect.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// `--preserve-bindings`: unused resources stay.
    pub preserve_bindings: bool,
    /// `--preserve-interface`: entry points keep every variable that they list.
    pub preserve_interface: bool,
    /// `--preserve-spec-constants`: unused specialization constants stay.
    pub preserve_spec_constants: bool,
    /// `--max-instructions=N`: how far inlining and unrolling may grow a module.
    pub max_instructions: usize,
    /// `--max-id-bound=N`: a pass that takes the id bound past this refuses the module.
    pub max_id_bound: Option<u32>,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            preserve_bindings: false,
            preserve_interface: false,
            preserve_spec_constants: false,
            max_instructions: 4_000_000,
            max_id_bound: None,
        }
    }
}

/// What one step of a pipeline gives its pass.
#[derive(Clone, Debug, Default)]
pub(super) struct PassArguments {
    pub number: Option<f64>,
    pub text: String,
    pub config: Option<PassConfig>,
}

/// A value of any type that code has given to a pass.
#[derive(Clone)]
pub(super) struct PassConfig(Arc<dyn Any + Send + Sync + RefUnwindSafe>);

impl PassConfig {
    pub(super) fn new(value: impl Any + Send + Sync + RefUnwindSafe) -> PassConfig {
        PassConfig(Arc::new(value))
    }

    pub(super) fn get<T: Any>(&self) -> Option<&T> {
        (&*self.0 as &dyn Any).downcast_ref()
    }
}

impl fmt::Debug for PassConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("PassConfig").finish_non_exhaustive()
    }
}
