//! Inputs and outputs, compared component by component, so that variables may be split or shortened.

use std::fmt::{self, Display};

use rustc_hash::FxHashMap;

use super::qualities::{NumberType, Qualities};
use super::usage::Usage;
use super::{Kept, changed, newly_used, same};
use crate::analysis::TypeShape;
use crate::grammar::{BuiltIn, Decoration, ExecutionModel, StorageClass};
use crate::ir::{Id, Type, ops};

/// The 32-bit components in a location.
const LOCATION_COMPONENTS: u32 = 4;
/// Types are followed this deep.
const MAX_DEPTH: u32 = 32;

/// One component of an input or an output.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Place {
    is_output: bool,
    slot: Slot,
    component: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Slot {
    /// Each patch has locations of its own, apart from those of its vertices.
    Location {
        location: u32,
        index: u32,
        is_patch: bool,
    },
    BuiltIn(BuiltIn),
}

impl Place {
    /// Whether the device supplies it in any pipeline, so that reading it asks nothing new.
    fn is_always_given(self) -> bool {
        matches!(
            self.slot,
            Slot::BuiltIn(
                BuiltIn::SubgroupSize
                    | BuiltIn::SubgroupLocalInvocationId
                    | BuiltIn::SubgroupEqMask
                    | BuiltIn::SubgroupGeMask
                    | BuiltIn::SubgroupGtMask
                    | BuiltIn::SubgroupLeMask
                    | BuiltIn::SubgroupLtMask
                    | BuiltIn::LocalInvocationId
                    | BuiltIn::LocalInvocationIndex
                    | BuiltIn::GlobalInvocationId
                    | BuiltIn::WorkgroupId
                    | BuiltIn::HelperInvocation
            )
        )
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let direction = if self.is_output { "output" } else { "input" };
        match self.slot {
            Slot::BuiltIn(name) => write!(f, "built-in {direction} {name}")?,
            Slot::Location {
                location,
                index,
                is_patch,
            } => {
                let patch = if is_patch { "patch " } else { "" };
                write!(f, "{patch}{direction} location {location}")?;
                if index != 0 {
                    write!(f, ", index {index}")?;
                }
            }
        }
        match self.component {
            0 => Ok(()),
            component => write!(f, ", component {component}"),
        }
    }
}

/// What is in a [`Place`]. The offset is that of the component itself.
struct Port {
    place: Place,
    ty: NumberType,
    qualities: Qualities,
    is_used: bool,
}

/// The inputs and outputs of an entry point, those that it uses first.
#[derive(Default)]
struct Ports {
    list: Vec<Port>,
    /// Whether an input makes a fragment shader run for each sample.
    shades_samples: bool,
    /// Whether an array has a length that specialization decides, so that places may be missing.
    is_open: bool,
}

pub(super) fn compare(before: &Usage<'_>, after: &Usage<'_>) -> Kept {
    let (first, second) = (Ports::of(before), Ports::of(after));
    // Of several variables in one place, the one that is used counts. If two are, neither does.
    let mut known: FxHashMap<Place, Option<&Port>> = FxHashMap::default();
    for port in &first.list {
        known
            .entry(port.place)
            .and_modify(|earlier| *earlier = earlier.filter(|_| !port.is_used))
            .or_insert(Some(port));
    }
    for port in second.list.iter().filter(|port| port.is_used) {
        match known.get(&port.place) {
            Some(Some(old)) => old.compare(port, after)?,
            None if port.place.is_always_given() => {}
            None if before.is_complete() && !first.is_open => newly_used(port.place)?,
            _ => {}
        }
    }
    if first.shades_samples != second.shades_samples {
        let [first, second] = [first, second].map(|it| {
            if it.shades_samples {
                "forced"
            } else {
                "not forced"
            }
        });
        return changed("sample shading", first, second);
    }
    Ok(())
}

impl Port {
    fn compare(&self, second: &Port, after: &Usage<'_>) -> Kept {
        let (place, both) = (self.place, [&self.qualities, &second.qualities]);
        if let Slot::BuiltIn(_) = place.slot {
            if !self.is_used && place.is_output {
                // Merely naming one, such as the depth, changes what the pipeline does.
                return newly_used(place);
            }
            same(
                "type",
                place,
                [self, second].map(|it| Some(it.ty.unsigned())),
            )?;
        } else {
            same("type", place, [self, second].map(|it| Some(it.ty)))?;
        }
        same("interpolation", place, both.map(|it| it.interpolation))?;
        same("sampling", place, both.map(|it| it.sampling))?;
        same("rate", place, both.map(|it| it.rate))?;
        same("stream", place, both.map(|it| it.stream.or(Some(0))))?;
        same("transform feedback offset", place, both.map(|it| it.offset))?;
        if self.qualities.offset.is_some() {
            same(
                "transform feedback buffer",
                place,
                both.map(|it| it.xfb_buffer),
            )?;
            same(
                "transform feedback stride",
                place,
                both.map(|it| it.xfb_stride),
            )?;
        }
        self.qualities
            .keep_guarantees(&second.qualities, after, place)
    }
}

impl Ports {
    fn of(usage: &Usage<'_>) -> Ports {
        let module = usage.module;
        let mut ports = Ports::default();
        let listed = module.interface(usage.entry).filter(|&id| !usage.uses(id));
        for variable in usage.variables().chain(listed) {
            let (Some(declared), Some(ty)) = (
                module.get_def::<ops::AnyVariable>(variable),
                usage.data_type(variable),
            ) else {
                continue;
            };
            let is_output = declared.storage_class == StorageClass::Output;
            if !is_output && declared.storage_class != StorageClass::Input {
                continue;
            }
            let qualities = Qualities::of(module, variable);
            let mut walk = Walk {
                usage,
                ports: &mut ports,
                is_output,
                is_used: usage.uses(variable) || declared.initializer.is_some(),
                location: None,
                component: 0,
                offset: None,
            };
            let ty = match module.ty(ty) {
                Type::Array { element, .. } | Type::RuntimeArray { element }
                    if walk.is_arrayed(&qualities, element) =>
                {
                    element
                }
                _ => ty,
            };
            walk.enter(ty, &qualities, MAX_DEPTH);
        }
        ports
    }
}

/// Lists the components of one variable.
struct Walk<'a> {
    usage: &'a Usage<'a>,
    ports: &'a mut Ports,
    is_output: bool,
    is_used: bool,
    /// The next location, the next component of a built-in, and the next byte that is captured.
    location: Option<u32>,
    component: u32,
    offset: Option<u32>,
}

impl Walk<'_> {
    /// Whether an array of `element` has one for each vertex or primitive, all in the same place.
    fn is_arrayed(&self, qualities: &Qualities, element: Id) -> bool {
        use ExecutionModel as Model;
        let mut members = self.usage.module.decorations(element);
        let is_shared = matches!(
            qualities.rate,
            Some(Decoration::Patch | Decoration::PerTaskNV)
        ) || members.any(|found| found.decoration == Decoration::Patch)
            || matches!(
                qualities.built_in,
                Some(BuiltIn::TessLevelInner | BuiltIn::TessLevelOuter)
            );
        match self.usage.model {
            Model::TessellationControl => !is_shared,
            Model::TessellationEvaluation | Model::Geometry => !is_shared && !self.is_output,
            Model::MeshEXT | Model::MeshNV => !is_shared && self.is_output,
            _ => qualities.interpolation == Some(Decoration::PerVertexKHR),
        }
    }

    /// Lists a variable or a member, whose own decorations may say where it is.
    fn enter(&mut self, ty: Id, qualities: &Qualities, depth: u32) {
        self.location = qualities.location.or(self.location);
        self.offset = qualities.offset.or(self.offset);
        self.component = 0;
        self.ports.shades_samples |= self.usage.model == ExecutionModel::Fragment
            && !self.is_output
            && (qualities.sampling == Some(Decoration::Sample)
                || matches!(
                    qualities.built_in,
                    Some(BuiltIn::SampleId | BuiltIn::SamplePosition)
                ));
        self.visit(ty, qualities, depth);
    }

    fn visit(&mut self, ty: Id, qualities: &Qualities, depth: u32) {
        let module = self.usage.module;
        let Some(depth) = depth.checked_sub(1) else {
            return;
        };
        match module.ty(ty) {
            Type::Struct { members } if self.usage.may_visit(members.len()) => {
                let is_captured = self.offset.is_some();
                let all = qualities.of_members(module, ty, members.len());
                for (member, qualities) in members.iter().zip(all) {
                    self.offset = self.offset.filter(|_| is_captured);
                    self.enter(member, &qualities, depth);
                }
            }
            Type::Array { element: part, .. } | Type::Matrix { column: part, .. } => {
                let count = module.member_count(ty);
                self.ports.is_open |= count.is_none();
                for _ in (0..count.unwrap_or(1)).take_while(|_| self.usage.may_visit(1)) {
                    self.visit(part, qualities, depth);
                }
                // What follows an array of unknown length has no known location.
                self.location = self.location.filter(|_| count.is_some());
            }
            _ => self.vector(ty, qualities),
        }
    }

    /// Lists a scalar or a vector, which starts a location.
    fn vector(&mut self, ty: Id, qualities: &Qualities) {
        let count = TypeShape::of(self.usage.module, ty).components.count();
        let ty = NumberType::of(self.usage.module, ty);
        let mut next = qualities.component.unwrap_or(0) % LOCATION_COMPONENTS;
        for _ in (0..count.unwrap_or(0)).take_while(|_| self.usage.may_visit(1)) {
            let (slot, component) = match (qualities.built_in, self.location) {
                (Some(name), _) => (Slot::BuiltIn(name), self.component),
                (None, Some(location)) => {
                    let slot = Slot::Location {
                        location: location.wrapping_add(next / LOCATION_COMPONENTS),
                        index: qualities.index.unwrap_or(0),
                        is_patch: qualities.rate == Some(Decoration::Patch),
                    };
                    (slot, next % LOCATION_COMPONENTS)
                }
                (None, None) => return,
            };
            self.ports.list.push(Port {
                place: Place {
                    is_output: self.is_output,
                    slot,
                    component,
                },
                ty,
                qualities: Qualities {
                    offset: self.offset,
                    ..*qualities
                },
                is_used: self.is_used,
            });
            next = next.wrapping_add(if ty.width > 32 { 2 } else { 1 });
            self.component = self.component.wrapping_add(1);
            self.offset = self.offset.map(|offset| offset.wrapping_add(ty.width / 8));
        }
        let taken = next.div_ceil(LOCATION_COMPONENTS);
        self.location = self.location.map(|location| location.wrapping_add(taken));
    }
}
