//! The choice of what runs a script.

use std::path::PathBuf;
use std::time::Duration;

/// What runs Amber scripts.
#[derive(clap::ValueEnum, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Device {
    /// spvcheck's own interpreter
    #[default]
    Interpreter,
    /// The system's Vulkan driver, in a child process
    Vulkan,
}

#[derive(clap::Args, Clone, Copy, Debug)]
pub(crate) struct DeviceArgs {
    /// What runs Amber scripts [default: interpreter]
    #[arg(long, value_enum)]
    pub(crate) device: Option<Device>,
}

/// The process in which a driver runs a script.
#[derive(Clone, Debug)]
#[cfg_attr(not(feature = "vulkan"), expect(dead_code))]
pub(crate) struct Child {
    /// A program that calls [`run_as_child_if_asked`](super::run_as_child_if_asked).
    pub(super) program: PathBuf,
    pub(super) timeout: Duration,
}

impl Device {
    /// The process that this device needs, if any. `program` stands for `spvcheck`.
    pub(crate) fn child(self, program: PathBuf, timeout: Duration) -> Option<Child> {
        (self == Self::Vulkan).then_some(Child { program, timeout })
    }

    /// The flag that chooses it, unless it is the default.
    pub(crate) fn flag(self) -> Option<String> {
        (self == Self::Vulkan).then(|| "--device=vulkan".to_owned())
    }
}

impl DeviceArgs {
    /// For a command, whose own program can be the child.
    pub(crate) fn child(self, timeout: Duration) -> Option<Child> {
        let program = std::env::current_exe().unwrap_or_else(|_| "spvcheck".into());
        self.device.unwrap_or_default().child(program, timeout)
    }
}
