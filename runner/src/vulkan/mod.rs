//! Dispatches and draws on a Vulkan driver, which is loaded at run time.
//!
//! The caller's buffers are the only state. Each command copies those that it uses to the device,
//! runs, waits, and copies back those that it could have changed.
//!
//! A driver runs shaders that nobody has vetted, and may crash or hang on them. So a [`Driver`] is
//! only ever opened in a child process that has a time limit.

#![allow(unsafe_code)]
#![deny(clippy::undocumented_unsafe_blocks)]

mod adapter;
mod compute;
mod descriptors;
mod driver;
mod features;
mod graphics;
mod job;
mod memory;
mod stage;

use ash::vk;

pub(crate) use driver::Driver;
pub(crate) use stage::Shader;

type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("there is no usable Vulkan driver: {0}")]
    NoDriver(String),
    #[error("the Vulkan device `{device}` does not support {what}")]
    Lacks { device: String, what: String },
    #[error("the Vulkan driver failed to {action}: {result:?}")]
    Failed {
        action: &'static str,
        result: vk::Result,
    },
}

/// For `map_err`: what the driver was asked to do when it gave an error.
fn failed_to(action: &'static str) -> impl Fn(vk::Result) -> Error {
    move |result| Error::Failed { action, result }
}
