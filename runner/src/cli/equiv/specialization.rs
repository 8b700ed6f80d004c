//! `--spec ID=VALUE`.

use std::str::FromStr;

use spvcheck_engine::analysis::{TypeShape, spec_id};
use spvcheck_engine::equiv::stated::parse_scalar;

use crate::input::Input;
use crate::report::diagnostic::{Diagnostic, Result};

/// A value for a specialization constant, whose type only a module can tell.
#[derive(Clone)]
pub(super) struct Assignment {
    id: u32,
    value: String,
}

impl FromStr for Assignment {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (id, value) = text
            .split_once('=')
            .ok_or("expected ID=VALUE, as in 0=16")?;
        Ok(Self {
            id: id.parse().map_err(|_| "ID is the number of a SpecId")?,
            value: value.to_owned(),
        })
    }
}

impl Assignment {
    /// The `SpecId`, and the bits of the value as the constant in `input` holds it.
    pub(super) fn resolve(&self, input: &Input) -> Result<(u32, u64)> {
        let (Self { id, value }, module) = (self, input.module()?);
        let constants = || (module.defined_ids()).filter_map(|it| Some((spec_id(module, it)?, it)));
        let Some((_, constant)) = constants().find(|found| found.0 == *id) else {
            let known: Vec<_> = constants().map(|found| found.0.to_string()).collect();
            let error = Diagnostic::error(format!(
                "--spec {id}={value}: {} has no SpecId {id}",
                input.name()
            ));
            return Err(error.note(match known.is_empty() {
                true => "it has no specialization constants".to_owned(),
                false => format!("it has {}", known.join(", ")),
            }));
        };
        match parse_scalar(value, TypeShape::of_value(module, constant)) {
            Ok(bits) => Ok((*id, bits)),
            Err(wanted) => Err(input.error_at(
                module
                    .def(constant)
                    .and_then(|inst| module.input_position(inst)),
                format!("--spec {id}={value}: this constant takes {wanted}"),
            )),
        }
    }
}
