//! The specializations and the subgroup sizes that an entry point is tried with.

use fastrand::Rng;

use super::Settings;
use super::input::Constants;
use crate::analysis::{self, Constant, ConstantValue, ScalarKind, TypeShape};
use crate::eval::Scalar;
use crate::interp::value::Number;
use crate::ir::{Module, Section};

/// The first is the most usual.
const SUBGROUP_SIZES: [u32; 6] = [32, 4, 64, 8, 16, 128];
/// Values that suit a size or a mode.
const USUAL_INTEGERS: [u64; 10] = [0, 1, 1, 2, 3, 4, 8, 16, 32, 64];
const USUAL_FLOATS: [f64; 5] = [0.0, 0.25, 0.75, -1.0, 3.0];

#[derive(Clone, Copy, Debug)]
pub(super) struct SpecConstant {
    pub id: u32,
    pub ty: Number,
    pub default: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Variant {
    /// Each `SpecId` that is varied or given, with the bits of its value.
    pub specialization: Vec<(u32, u64)>,
    pub subgroup_size: u32,
}

pub(super) struct Variants<'a> {
    /// Those of the first module, with the values that the settings give them as defaults.
    pub constants: Vec<SpecConstant>,
    settings: &'a Settings,
}

impl<'a> Variants<'a> {
    pub fn new([first, second]: [&Module; 2], settings: &'a Settings) -> Self {
        let mut constants = spec_constants(first);
        if settings.may_freeze {
            let kept = spec_constants(second);
            constants.retain(|own| kept.binary_search_by_key(&own.id, |kept| kept.id).is_ok());
        }
        Self {
            constants,
            settings,
        }
    }

    fn given(&self, id: u32) -> Option<u64> {
        self.settings
            .specialization
            .iter()
            .rfind(|given| given.0 == id)
            .map(|given| given.1)
    }

    fn free(&self) -> impl Iterator<Item = &SpecConstant> {
        self.constants
            .iter()
            .filter(|constant| self.given(constant.id).is_none())
    }

    /// How many other variants are worth trying, at most.
    pub fn count(&self, uses_subgroups: bool) -> usize {
        let values: usize = self
            .free()
            .map(|constant| if constant.ty == Number::BOOL { 1 } else { 3 })
            .sum();
        let sizes = if uses_subgroups && self.settings.subgroup_size.is_none() {
            SUBGROUP_SIZES.len() - 1
        } else {
            0
        };
        (values + values / 2).max(sizes)
    }

    pub fn first(&self) -> Variant {
        self.variant(0, |constant| constant.default)
    }

    fn variant(&self, size: usize, mut value: impl FnMut(&SpecConstant) -> u64) -> Variant {
        let values = self.constants.iter().map(|constant| {
            (
                constant.id,
                self.given(constant.id).unwrap_or_else(|| value(constant)),
            )
        });
        Variant {
            specialization: values.collect(),
            subgroup_size: self
                .settings
                .subgroup_size
                .unwrap_or(SUBGROUP_SIZES[size % SUBGROUP_SIZES.len()]),
        }
    }

    /// The first turns every switch. Each of the next changes one constant, and the rest change several. If the defaults
    /// `are_unusable`, all change those that are zero.
    pub fn other(
        &self,
        index: usize,
        uses_subgroups: bool,
        are_unusable: bool,
        pool: &Constants,
        rng: &mut Rng,
    ) -> Variant {
        let free = self.free().count();
        let single = self
            .free()
            .nth(index.wrapping_sub(1))
            .map(|constant| constant.id)
            .filter(|_| free <= 4);
        let has_switches = self.free().any(|constant| constant.ty == Number::BOOL);
        self.variant(if uses_subgroups { index + 1 } else { 0 }, |constant| {
            let changes = match single {
                _ if are_unusable && constant.default == 0 && constant.ty.scalar.is_int() => {
                    return 1 << rng.u8(..6);
                }
                _ if index == 0 => constant.ty == Number::BOOL || !has_switches,
                Some(id) => id == constant.id,
                None => rng.usize(..free.max(2)) < 1 + free / 3,
            };
            if changes {
                changed(constant, index, pool, rng)
            } else {
                constant.default
            }
        })
    }
}

fn changed(constant: &SpecConstant, index: usize, pool: &Constants, rng: &mut Rng) -> u64 {
    let (ty, default) = (constant.ty.scalar, constant.default);
    let bits = match rng.u8(..6) {
        _ if ty == Scalar::Bool => !default,
        _ if ty.is_float() => ty.encode(USUAL_FLOATS[rng.usize(..USUAL_FLOATS.len())]),
        // A mode is most often next to its default, and a size most often a multiple.
        _ if index < 2 && default < 4 => default + 1,
        0 => default.wrapping_mul(2),
        1 => default / 2,
        2 => rng
            .choice(&pool.integers)
            .map_or(u64::MAX, |&value| value as u64),
        _ => USUAL_INTEGERS[rng.usize(..USUAL_INTEGERS.len())],
    };
    if bits & ty.mask() == default {
        ty.encode(ty.decode(default) + 1.0)
    } else {
        bits & ty.mask()
    }
}

/// In the order of their `SpecId`s.
fn spec_constants(module: &Module) -> Vec<SpecConstant> {
    let declared = module
        .section(Section::Globals)
        .map(|inst| module.result(inst))
        .filter(|&id| module.is_decorated(id));
    let read = |id| {
        let Constant {
            ty,
            value: ConstantValue::Scalar(default),
            ..
        } = Constant::of(module, id)?
        else {
            return None;
        };
        let TypeShape {
            kind,
            width,
            signed,
            ..
        } = TypeShape::of(module, ty);
        let scalar = match kind {
            ScalarKind::Int => Scalar::int(width)?,
            ScalarKind::Float => Scalar::float(width)?,
            _ => Scalar::Bool,
        };
        Some(SpecConstant {
            id: analysis::spec_id(module, id)?,
            ty: Number { scalar, signed },
            default,
        })
    };
    let mut constants: Vec<_> = declared.filter_map(read).collect();
    constants.sort_by_key(|constant| constant.id);
    constants.dedup_by_key(|constant| constant.id);
    constants
}
