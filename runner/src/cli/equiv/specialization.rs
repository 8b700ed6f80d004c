//! `--spec ID=VALUE`.

use std::str::FromStr;

use half::f16;
use spvcheck_engine::analysis::{ScalarKind, TypeShape, spec_id};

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
        match bits(value, TypeShape::of_value(module, constant)) {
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

/// `text` as a scalar of type `ty`, or else what it should have been.
fn bits(text: &str, ty: TypeShape) -> Result<u64, String> {
    let TypeShape {
        kind,
        width,
        signed,
        ..
    } = ty;
    match (kind, width) {
        (ScalarKind::Bool, _) => match text {
            "true" | "1" => Ok(1),
            "false" | "0" => Ok(0),
            _ => Err("true or false".to_owned()),
        },
        (ScalarKind::Int, 1..=64) => {
            let count = 1i128 << width;
            let least = if signed { -count / 2 } else { 0 };
            let value = match text.strip_prefix("0x") {
                Some(digits) => i128::from_str_radix(digits, 16)
                    .ok()
                    .filter(|it| (0..count).contains(it)),
                None => text
                    .parse()
                    .ok()
                    .filter(|it| (least..least + count).contains(it)),
            };
            let wanted = || format!("an integer from {least} to {}", least + count - 1);
            Ok(value.ok_or_else(wanted)?.rem_euclid(count) as u64)
        }
        (ScalarKind::Float, 16 | 32 | 64) if !ty.has_encoding => {
            let wanted = || format!("a float of {width} bits");
            let value: f64 = text.parse().map_err(|_| wanted())?;
            let (bits, is_finite) = match width {
                16 => (
                    f16::from_f64(value).to_bits().into(),
                    f16::from_f64(value).is_finite(),
                ),
                32 => ((value as f32).to_bits().into(), (value as f32).is_finite()),
                _ => (value.to_bits(), value.is_finite()),
            };
            (is_finite == value.is_finite())
                .then_some(bits)
                .ok_or_else(wanted)
        }
        _ => Err("a type that cannot be run".to_owned()),
    }
}
