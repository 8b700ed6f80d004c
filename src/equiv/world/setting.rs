//! What holds for every run of some programs.

use crate::equiv::input::{Inputs, Spot, Wanted};
use crate::eval::Scalar;
use crate::interp::error::Limits;
use crate::interp::place::{Place, Places};
use crate::interp::precision::Tracking;
use crate::interp::program::{Instr, Program};
use crate::interp::value::{Doubt, Value, mix};
use crate::interp::world::{Access, ImageTopic, Region, Topic};

/// Regrouping could take a product of floats beyond this, or below its reciprocal, out of range.
const EXTREME: f64 = (1u64 << 40) as f64;

pub(in crate::equiv) struct Setting {
    pub places: Places,
    /// The bytes of the narrowest access to memory, and no more than four.
    pub granule: u32,
    /// The numbers of the places that are decorated `Aliased`.
    pub aliased: Vec<usize>,
    pub has_volatile: bool,
    pub has_pointers: bool,
    /// Whether the first module says what becomes of NaNs, infinities or denormals.
    pub has_special_floats: bool,
    /// Whether a texel pointer is held to the size that its image reports.
    pub bounds_texels: bool,
    pub max_memory: u64,
}

impl Setting {
    /// The first of `programs` says what is promised. `aliased` are its places that may overlap.
    pub fn new(
        programs: &[Program],
        aliased: &[Place],
        places: &mut Places,
        limits: Limits,
    ) -> Self {
        let all = || programs.iter().flat_map(accesses);
        let outputs = programs.iter().flat_map(|program| &program.outputs);
        let shared_outputs = outputs.filter(|port| port.register().is_none());
        let uses = programs[0].uses;
        Self {
            aliased: aliased
                .iter()
                .map(|&it| places.address(it).place())
                .collect(),
            granule: all()
                .map(|access| access.ty)
                .chain(shared_outputs.map(|port| port.ty))
                .fold(4, |least, ty| least.min(ty.bytes())),
            has_volatile: uses.volatile_texels || all().any(|it| it.is_volatile == Some(true)),
            has_pointers: all().any(|access| access.region == Region::Physical),
            has_special_floats: uses.special_floats,
            bounds_texels: matches!(programs, [first, second] if size_queries(second) > size_queries(first)),
            max_memory: limits.memory,
            places: places.clone(),
        }
    }

    /// An input as a shader gets it. One at the ends of the floats is of use only if the module says what becomes of those.
    pub fn given(&self, spot: Spot, bits: u64, ty: Scalar, tracking: Tracking) -> Value {
        let is_extreme = || {
            let size = ty.decode(bits).abs();
            size != 0.0 && !(1.0 / EXTREME..=EXTREME).contains(&size)
        };
        let doubt = match tracking {
            Tracking::Ranges if ty.is_float() && !self.has_special_floats && is_extreme() => {
                Doubt::Unsure
            }
            Tracking::Expressions => Doubt::Expression(mix((spot, ty.width()))),
            _ => Doubt::None,
        };
        Value { bits, doubt }
    }

    pub fn is_workgroup(&self, spot: Spot) -> bool {
        matches!(spot, Spot::Memory(address) if self.places.get(address).is_some_and(Place::is_workgroup))
    }

    /// What a spot holds before anything is stored there.
    pub fn initial(&self, inputs: &mut Inputs<'_>, wanted: Wanted, tracking: Tracking) -> Value {
        let bits = match wanted.spot {
            Spot::Memory(address)
                if let Some(Place::Workgroup { zeroed } | Place::WorkgroupBlocks { zeroed }) =
                    self.places.get(address) =>
            {
                return if zeroed {
                    Value::exact(0)
                } else {
                    Value::UNWRITTEN
                };
            }
            Spot::Memory(_) | Spot::Physical(_) => inputs.read_memory(wanted, self.granule),
            _ => inputs.read(wanted),
        };
        self.given(wanted.spot, bits, wanted.ty.scalar, tracking)
    }
}

fn accesses(program: &Program) -> impl Iterator<Item = &Access> {
    let plain = program.code.iter().filter_map(|instr| match instr {
        Instr::Load { access, .. } | Instr::Store { access, .. } => Some(access),
        _ => None,
    });
    plain.chain(program.atomics.iter().map(|atomic| &atomic.access))
}

/// A transform that adds these may be clamping coordinates.
fn size_queries(program: &Program) -> usize {
    let topics = program.questions.iter().map(|question| question.topic);
    topics
        .filter(|topic| matches!(topic, Topic::Image(ImageTopic::Size, _)))
        .count()
}
