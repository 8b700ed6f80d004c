//! `SAMPLER`.

use spvcheck_engine::interp::device::command::{AddressMode, Border, Comparison, Filter, Sampler};

use super::{Parser, SWITCH};
use crate::report::diagnostic::Result;

const FILTERS: &[(&str, Filter)] = &[("nearest", Filter::Nearest), ("linear", Filter::Linear)];

const ADDRESS_MODES: &[(&str, AddressMode)] = &[
    ("repeat", AddressMode::Repeat),
    ("mirrored_repeat", AddressMode::MirroredRepeat),
    ("clamp_to_edge", AddressMode::ClampToEdge),
    ("clamp_to_border", AddressMode::ClampToBorder),
    ("mirror_clamp_to_edge", AddressMode::MirrorClampToEdge),
    ("mirrored_clamp_to_edge", AddressMode::MirrorClampToEdge),
];

const BORDERS: &[(&str, (Border, bool))] = &[
    ("float_transparent_black", (Border::TransparentBlack, false)),
    ("int_transparent_black", (Border::TransparentBlack, true)),
    ("float_opaque_black", (Border::OpaqueBlack, false)),
    ("int_opaque_black", (Border::OpaqueBlack, true)),
    ("float_opaque_white", (Border::OpaqueWhite, false)),
    ("int_opaque_white", (Border::OpaqueWhite, true)),
];

const COMPARISONS: &[(&str, Comparison)] = &[
    ("never", Comparison::Never),
    ("less", Comparison::Less),
    ("equal", Comparison::Equal),
    ("less_or_equal", Comparison::LessOrEqual),
    ("greater", Comparison::Greater),
    ("not_equal", Comparison::NotEqual),
    ("greater_or_equal", Comparison::GreaterOrEqual),
    ("always", Comparison::Always),
];

const OPTIONS: &[&str] = &[
    "MAG_FILTER",
    "MIN_FILTER",
    "ADDRESS_MODE_U",
    "ADDRESS_MODE_V",
    "ADDRESS_MODE_W",
    "BORDER_COLOR",
    "MIN_LOD",
    "MAX_LOD",
    "NORMALIZED_COORDS",
    "UNNORMALIZED_COORDS",
    "COMPARE",
    "COMPARE_OP",
];

impl Parser<'_> {
    pub(super) fn sampler(&mut self) -> Result<()> {
        self.declare("sampler", self.samplers.len())?;
        let mut sampler = Sampler {
            magnify: Filter::Nearest,
            minify: Filter::Nearest,
            address_modes: [AddressMode::Repeat; 3],
            border: Border::TransparentBlack,
            integer_border: false,
            min_lod: 0.0,
            max_lod: 1.0,
            unnormalized: false,
            compare: None,
        };
        let (tokens, [u, v, w]) = (&mut self.tokens, &mut sampler.address_modes);
        let (mut compares, mut comparison) = (false, Comparison::Never);
        while let Some(option) = tokens.next_on_line() {
            match option {
                "MAG_FILTER" => sampler.magnify = tokens.choose("filter", FILTERS)?,
                "MIN_FILTER" => sampler.minify = tokens.choose("filter", FILTERS)?,
                "ADDRESS_MODE_U" => *u = tokens.choose("address mode", ADDRESS_MODES)?,
                "ADDRESS_MODE_V" => *v = tokens.choose("address mode", ADDRESS_MODES)?,
                "ADDRESS_MODE_W" => *w = tokens.choose("address mode", ADDRESS_MODES)?,
                "BORDER_COLOR" => {
                    (sampler.border, sampler.integer_border) = tokens.choose("border", BORDERS)?;
                }
                "MIN_LOD" => sampler.min_lod = tokens.parse("a level of detail")?,
                "MAX_LOD" => sampler.max_lod = tokens.parse("a level of detail")?,
                "NORMALIZED_COORDS" => sampler.unnormalized = false,
                "UNNORMALIZED_COORDS" => sampler.unnormalized = true,
                "COMPARE" => compares = tokens.choose("setting", SWITCH)?,
                "COMPARE_OP" => comparison = tokens.choose("comparison", COMPARISONS)?,
                _ => return Err(tokens.refuse("sampler option", option, OPTIONS)),
            }
        }
        sampler.compare = compares.then_some(comparison);
        if sampler.unnormalized {
            (sampler.min_lod, sampler.max_lod) = (0.0, 0.0);
        }
        if !(..=sampler.max_lod).contains(&sampler.min_lod) {
            return Err(tokens.error("MAX_LOD, which is 1 by default, must be at least MIN_LOD"));
        }
        self.samplers.push(sampler);
        Ok(())
    }
}
