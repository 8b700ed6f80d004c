//! Puts places, values and differences into words.

use super::input::{Domain, ImageFact, Inputs, Spot, Texel, Wanted};
use super::judge::{Mismatch, Subject};
use super::pairing::Undecorated;
use crate::grammar::StorageClass;
use crate::interp::machine::Lane;
use crate::interp::place::{Address, Place, Places};
use crate::interp::program::{Port, Program};
use crate::interp::value::{Cause, Doubt, Number, Value};
use crate::interp::world::{Hazard, Role};
use crate::ir::{Inst, Module, ops};

pub(super) struct Describer<'a> {
    pub modules: [&'a Module; 2],
    pub places: &'a Places,
    pub undecorated: &'a Undecorated,
    /// The one invocation that ran, which then needs no mention.
    pub solo: Option<Lane>,
    /// Whether each invocation has inputs and outputs of its own.
    pub has_own_ports: bool,
}

impl Describer<'_> {
    /// What differs, and what it is in each module. `second` is the second program.
    pub fn mismatch(
        &self,
        mismatch: &Mismatch,
        lane: Option<Lane>,
        second: &Program,
    ) -> (String, [String; 2]) {
        let of_lane = lane.map(|lane| self.invocation(lane)).unwrap_or_default();
        match *mismatch {
            Mismatch::Value {
                subject,
                ty,
                first,
                second,
            } => (
                self.subject(subject, &of_lane),
                [allowed(ty, first), spell(ty, second)],
            ),
            Mismatch::Imprecise { subject, ty, first } => {
                let first = format!(
                    "exactly {}, since its operations may not be contracted or regrouped",
                    ty.spell(first.bits)
                );
                (
                    self.subject(subject, &of_lane),
                    [
                        first,
                        "it depends on how the device contracts and regroups them".to_owned(),
                    ],
                )
            }
            Mismatch::Discard { in_first } => {
                let fate = |discarded| if discarded { "discarded" } else { "kept" }.to_owned();
                (
                    format!("the fragment{of_lane}"),
                    [in_first, !in_first].map(fate),
                )
            }
            Mismatch::Event { ordinal, ops } => (
                format!("effect {}{of_lane}", ordinal + 1),
                ops.map(|op| op.map_or("none".to_owned(), |op| op.to_string())),
            ),
            Mismatch::Volatile {
                spot,
                is_store,
                counts,
            } => {
                let kind = if is_store { "stores to" } else { "loads from" };
                (
                    format!("the volatile {kind} {}{of_lane}", self.spot(spot)),
                    counts.map(|count| count.to_string()),
                )
            }
            Mismatch::Hazard(hazard, pc) => (
                "the run".to_owned(),
                [
                    "it has no such hazard".to_owned(),
                    describe_hazard(self.modules[1], hazard, second.origins[pc as usize])
                        + &of_lane,
                ],
            ),
            Mismatch::Stop(ref error) => (
                "the run".to_owned(),
                ["it ends".to_owned(), error.to_string()],
            ),
        }
    }

    /// Each value that is not what a reader would assume, with its place.
    pub fn input(&self, inputs: &Inputs<'_>) -> Vec<(String, String)> {
        let is_shown = |&&(
            Wanted {
                spot, ty, domain, ..
            },
            bits,
        ): &&(Wanted, u64)| match domain {
            Domain::Length | Domain::Usually(_) => bits != domain.plainest(ty.scalar, spot),
            _ => bits != 0,
        };
        let spell = |&(wanted, bits): &(Wanted, u64)| match wanted.domain {
            Domain::Pointer => (self.spot(wanted.spot), format!("{bits:#x}")),
            _ => (self.spot(wanted.spot), wanted.ty.spell(bits)),
        };
        inputs.drawn.iter().filter(is_shown).map(spell).collect()
    }

    fn invocation(&self, lane: Lane) -> String {
        if self.solo == Some(lane) {
            String::new()
        } else {
            format!(" in invocation {lane}")
        }
    }

    /// `of_lane` names the invocation that is at fault, where the subject does not.
    pub fn subject(&self, subject: Subject, of_lane: &str) -> String {
        match subject {
            Subject::Spot(spot) => self.spot(spot),
            Subject::Event { op, ordinal, role } => {
                let part = match role {
                    Role::Output(address) => self.port(address),
                    Role::Structure => "the acceleration structure".to_owned(),
                    Role::Position(position) => format!("scalar {position} of the operands"),
                    role => format!("{role:?}"),
                };
                format!("effect {}{of_lane}, an {op}: {part}", ordinal + 1)
            }
        }
    }

    fn spot(&self, spot: Spot) -> String {
        match spot {
            Spot::Memory(Address::DANGLING) => "shared memory".to_owned(),
            Spot::Memory(address) => {
                format!("{}, offset {}", self.resource(address), address.offset())
            }
            Spot::Physical(address) => format!("address {address:#x}"),
            // What all invocations share is kept with the first.
            Spot::Port { address, lane }
                if !self.has_own_ports || lane == 0 && self.solo.is_some_and(|solo| solo >= 4) =>
            {
                self.port(address)
            }
            Spot::Port { address, lane } => self.port(address) + &self.invocation(lane as Lane),
            Spot::Length(block) => format!("the array length in {}", self.resource(block)),
            Spot::Texel(Texel {
                image,
                coordinates: [x, y, z],
                level_or_sample,
                component,
            }) => {
                let level = if level_or_sample == 0 {
                    String::new()
                } else {
                    format!(" of level or sample {level_or_sample}")
                };
                format!(
                    "{}, texel ({x}, {y}, {z}){level}, component {component}",
                    self.resource(image)
                )
            }
            Spot::Image {
                image,
                fact,
                component,
            } => {
                let fact = match fact {
                    ImageFact::Size { level } => {
                        format!("size of level {level}, component {component}")
                    }
                    ImageFact::Levels => "levels".to_owned(),
                    ImageFact::Samples => "samples".to_owned(),
                    ImageFact::Floor => format!("least sample, component {component}"),
                    ImageFact::Height => format!("spread of the samples, component {component}"),
                };
                format!("{}, {fact}", self.resource(image))
            }
            Spot::Answer { op, key, index } => {
                format!("scalar {index} from {op} (call {:04x})", key as u16)
            }
        }
    }

    fn port(&self, address: Address) -> String {
        let name = match self.places.get(address) {
            Some(Place::Location {
                output,
                location,
                index,
            }) => {
                let index = if index == 0 {
                    String::new()
                } else {
                    format!(", index {index}")
                };
                format!(
                    "{} location {location}{index}",
                    if output { "output" } else { "input" }
                )
            }
            _ => self.resource(address.in_first_element()),
        };
        format!(
            "{}, component {}",
            with_element(name, address),
            address.offset() / Port::COMPONENT_BYTES
        )
    }

    fn resource(&self, address: Address) -> String {
        let name = match self.places.get(address) {
            Some(Place::Descriptor { set, binding }) => format!("set {set}, binding {binding}"),
            Some(Place::PushConstant) => "push constants".to_owned(),
            Some(Place::Uniform { location }) => format!("uniform location {location}"),
            Some(Place::BuiltIn { built_in, .. }) => format!("built-in {built_in}"),
            Some(Place::HeapBuffers) => "the buffers of the descriptor heap".to_owned(),
            Some(Place::Only(StorageClass::TaskPayloadWorkgroupEXT)) => {
                "the task payload".to_owned()
            }
            Some(Place::Only(storage)) => format!("the {storage} variable"),
            Some(Place::Undecorated(number))
                if let Some(&id) = self.undecorated.variables.get(number as usize) =>
            {
                match self.modules[0].name(id) {
                    Some(name) => format!("variable {:?}", String::from_utf8_lossy(&name)),
                    None => format!("variable {}", self.modules[0].show_id(id)),
                }
            }
            _ => "a variable".to_owned(),
        };
        with_element(name, address)
    }
}

fn with_element(name: String, address: Address) -> String {
    match address.element() {
        0 => name,
        element => format!("{name}, element {element}"),
    }
}

fn spell(ty: Number, value: Value) -> String {
    match value.doubt {
        Doubt::Undefined(Cause::Unwritten) => "undefined, or not written".to_owned(),
        Doubt::Undefined(Cause::Domain) => "undefined: an operand lies outside its operation's domain".to_owned(),
        Doubt::Undefined(Cause::OutOfBounds) => "undefined: it is read out of bounds".to_owned(),
        Doubt::Undefined(Cause::Divergence) => {
            "undefined: a derivative, a sample or a shuffle needs an invocation that has taken another path".to_owned()
        }
        _ => ty.spell(value.bits),
    }
}

/// A value, with the range around it if that is wide enough to be of interest.
fn allowed(ty: Number, value: Value) -> String {
    let own = ty.spell(value.bits);
    match value.doubt {
        Doubt::Floats { low, high } if high - low > 1e-4 * low.abs().max(high.abs()) => {
            format!("{own} (from {} to {} would do)", low as f32, high as f32)
        }
        Doubt::Integers { low, high } => {
            let [low, high] = [low, high].map(|end| ty.spell(end as u64 & ty.scalar.mask()));
            format!("{own} (from {low} to {high} would do)")
        }
        _ => own,
    }
}

/// What `hazard` is, and at which instruction of `module`.
pub(super) fn describe_hazard(module: &Module, hazard: Hazard, inst: Inst) -> String {
    let what = match hazard {
        Hazard::LoadOutOfBounds => "a load out of bounds",
        Hazard::StoreOutOfBounds => "a store out of bounds",
        Hazard::DataRace => "a data race",
        Hazard::DivergentBarrier => "a barrier that only some invocations reach",
        Hazard::DivergentDescriptor => {
            "a descriptor that differs between invocations, without NonUniform"
        }
        Hazard::UndefinedBranch => "a branch on an undefined value",
    };
    let op = module.op(inst);
    match (
        module.result(inst).some(),
        module.get(inst),
        module.block_of(inst),
    ) {
        (Some(id), ..) => format!("{what}, at the {op} {}", module.show_id(id)),
        (_, Some(ops::Store { pointer, .. }), _) => {
            format!("{what}, at the {op} to {}", module.show_id(pointer))
        }
        (.., Some(block)) => format!("{what}, at an {op} in block {}", module.show_id(block)),
        _ => what.to_owned(),
    }
}
