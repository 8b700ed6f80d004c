//! The ways to make a probed copy of a module.

use spvcheck_engine::equiv;

use crate::input::Input;

/// One way to give a module inputs and outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Probing {
    /// Undefined values come from a buffer, and unused ones go to one.
    Values,
    /// So do the constants that stand in for inputs.
    Constants,
}

impl Probing {
    /// The probed copy of `input`, if that would show more than `input` does.
    pub(crate) fn copy(self, input: &Input) -> Option<Input> {
        let module = input.spirv().module().ok()?;
        let copy = match self {
            Self::Values => equiv::probe(module),
            Self::Constants => equiv::probe_constants(module),
        };
        Some(input.derive("the probed copy of", &copy?))
    }

    /// The arguments with which `spvcheck` writes that copy.
    pub(crate) fn command(self) -> &'static [&'static str] {
        match self {
            Self::Values => &["probe"],
            Self::Constants => &["probe", "--constants"],
        }
    }
}
