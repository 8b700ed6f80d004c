//! Conversion to and from [`rspirv::dr::Module`], for passes written against `rspirv`.

pub use rspirv;
use rspirv::binary::Assemble;

use crate::ir::{LoadError, Module};

/// Why a module cannot cross over.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum InteropError {
    /// `rspirv`'s loader refuses the module, for the reason given. It holds no global extended
    /// instructions, for example, and so no debug information.
    #[error("rspirv cannot hold this module: {0}")]
    Unsupported(String),
    /// `rspirv` loads the module, but would write another.
    #[error("rspirv cannot hold this module: it drops or moves instructions")]
    Lossy,
    /// The `rspirv` module is malformed.
    #[error("the rspirv module is malformed: {0}")]
    Malformed(#[from] LoadError),
}

/// The same module in `rspirv`'s form, if that holds all of it.
pub fn to_rspirv(module: &Module) -> Result<rspirv::dr::Module, InteropError> {
    let words = module.to_words();
    let mut converted = rspirv::dr::load_words(&words)
        .map_err(|error| InteropError::Unsupported(error.to_string()))?;
    if let (Some(header), Some(&generator)) = (&mut converted.header, words.get(2)) {
        header.generator = generator;
    }
    if converted.assemble() == words {
        Ok(converted)
    } else {
        Err(InteropError::Lossy)
    }
}

/// The same module in our form. Ids keep their numbers.
pub fn from_rspirv(module: &rspirv::dr::Module) -> Result<Module, InteropError> {
    Ok(Module::from_words(&module.assemble())?)
}
