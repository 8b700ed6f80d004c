//! Descriptors and push constants. Members of a block are matched by their byte offsets.

use std::cell::LazyCell;
use std::fmt::{self, Display};

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::coherence::Coherence;
use super::qualities::{NumberType, Qualities};
use super::usage::Usage;
use super::{Kept, changed, newly_used, same};
use crate::equiv::adapted::Elements;
use crate::grammar::{Decoration, Dim, Op, StorageClass};
use crate::ir::{Id, Type, ops};

/// Types are followed this deep.
const MAX_DEPTH: u32 = 32;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    Descriptor { set: u32, binding: u32 },
    PushConstants,
    ShaderRecord,
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Place::Descriptor { set, binding } => write!(f, "set {set}, binding {binding}"),
            Place::PushConstants => write!(f, "the push constants"),
            Place::ShaderRecord => write!(f, "the shader record"),
        }
    }
}

/// How many descriptors a variable takes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Count {
    Fixed(u64),
    Specialized,
    Unbounded,
}

impl Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Count::Fixed(count) => count.fmt(f),
            Count::Specialized => write!(f, "a specialization constant"),
            Count::Unbounded => write!(f, "unbounded"),
        }
    }
}

const COMBINED: &str = "combined image sampler";
const SAMPLED_IMAGE: &str = "sampled image";
const SAMPLER: &str = "sampler";
const OTHER: &str = "other";

/// A variable that the application supplies.
struct Resource<'a> {
    usage: &'a Usage<'a>,
    variable: Id,
    place: Place,
    qualities: Qualities,
    count: Count,
    /// The type of one descriptor.
    ty: Id,
}

/// A member of a block, at any depth, that is no struct; or a whole image.
struct Part {
    offset: Option<u32>,
    /// The member of the block that holds it.
    member: Option<u32>,
    qualities: Qualities,
}

/// What a pipeline must bind for one variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Descriptor {
    /// The set and the binding. Push constants and shader records have none.
    pub binding: Option<(u32, u32)>,
    /// The descriptor type in Vulkan's words, such as `storage buffer`.
    pub kind: &'static str,
    /// How many descriptors, if that is fixed.
    pub count: Option<u64>,
    /// The type of one.
    pub ty: Id,
}

pub(super) fn list(usage: &Usage<'_>) -> Vec<Descriptor> {
    let describe = |resource: Resource<'_>| Descriptor {
        binding: match resource.place {
            Place::Descriptor { set, binding } => Some((set, binding)),
            Place::PushConstants | Place::ShaderRecord => None,
        },
        kind: resource.kind(),
        count: match resource.count {
            Count::Fixed(count) => Some(count),
            Count::Specialized | Count::Unbounded => None,
        },
        ty: resource.ty,
    };
    let resources = usage.variables().filter_map(|id| Resource::of(usage, id));
    resources.map(describe).collect()
}

pub(super) fn compare(before: &Usage<'_>, after: &Usage<'_>, rebound: &Elements) -> Kept {
    // Several variables may share a binding, each with its own view of it.
    let mut known: FxHashMap<Place, SmallVec<[Resource<'_>; 1]>> = FxHashMap::default();
    for old in before.variables().filter_map(|id| Resource::of(before, id)) {
        known.entry(old.place).or_default().push(old);
    }
    for new in after.variables().filter_map(|id| Resource::of(after, id)) {
        let Some(views) = known.get(&new.place) else {
            return newly_used(new.place);
        };
        let mut outcomes = views.iter().map(|old| match before.may_visit(1) {
            true => old.compare(&new, rebound.get(&new.variable).copied()),
            false => Ok(()),
        });
        if let Some(Err(change)) = outcomes.next()
            && outcomes.all(|outcome| outcome.is_err())
        {
            return Err(change);
        }
    }
    Ok(())
}

impl<'a> Resource<'a> {
    fn of(usage: &'a Usage<'a>, variable: Id) -> Option<Self> {
        let module = usage.module;
        let qualities = Qualities::of(module, variable);
        let place = match module.storage_class(variable)? {
            StorageClass::PushConstant => Place::PushConstants,
            StorageClass::ShaderRecordBufferKHR => Place::ShaderRecord,
            _ => Place::Descriptor {
                set: qualities.set.unwrap_or(0),
                binding: qualities.binding?,
            },
        };
        let (mut ty, mut count) = (usage.data_type(variable)?, Count::Fixed(1));
        for _ in 0..MAX_DEPTH {
            (ty, count) = match (module.ty(ty), count, module.member_count(ty)) {
                (Type::RuntimeArray { element }, ..) => (element, Count::Unbounded),
                (Type::Array { element, .. }, Count::Fixed(outer), Some(length)) => {
                    (element, Count::Fixed(outer.saturating_mul(length)))
                }
                (Type::Array { element, .. }, Count::Unbounded, _) => (element, count),
                (Type::Array { element, .. }, ..) => (element, Count::Specialized),
                _ => break,
            };
        }
        Some(Resource {
            usage,
            variable,
            place,
            qualities,
            count,
            ty,
        })
    }

    fn image(&self) -> Option<ops::TypeImage> {
        let module = self.usage.module;
        match module.ty(self.ty) {
            Type::SampledImage { image } => module.get_def(image),
            _ => module.get_def(self.ty),
        }
    }

    /// The descriptor type, in Vulkan's words.
    fn kind(&self) -> &'static str {
        const STORAGE: u32 = 2;
        let module = self.usage.module;
        let image = self.image().map(|image| (image.dim, image.sampled));
        match (
            module.storage_class(self.variable),
            module.op_of(self.ty),
            image,
        ) {
            (.., Some((Dim::SubpassData, _))) => "input attachment",
            (.., Some((Dim::Buffer, STORAGE))) => "storage texel buffer",
            (.., Some((Dim::Buffer, _))) => "uniform texel buffer",
            (.., Some((_, STORAGE))) => "storage image",
            (_, Op::TypeSampledImage, _) => COMBINED,
            (_, Op::TypeImage, _) => SAMPLED_IMAGE,
            (_, Op::TypeSampler, _) => SAMPLER,
            (_, Op::TypeAccelerationStructureKHR, _) => "acceleration structure",
            (Some(StorageClass::StorageBuffer), ..) => "storage buffer",
            _ if module.has_decoration(self.ty, Decoration::BufferBlock) => "storage buffer",
            (Some(StorageClass::Uniform), ..) => "uniform buffer",
            _ => OTHER,
        }
    }

    /// `element` is the place of `second` among these descriptors, if it was moved on purpose.
    fn compare(&self, second: &Self, element: Option<u32>) -> Kept {
        let (place, both, is_rebound) = (self.place, [self, second], element.is_some());
        match both.map(Resource::kind) {
            // A struct of descriptors is nothing that an application could bind.
            [OTHER, _] if is_rebound => return Ok(()),
            [SAMPLED_IMAGE | SAMPLER, COMBINED] if is_rebound => {}
            // A shader may use either half of a combined descriptor alone.
            [COMBINED, SAMPLED_IMAGE | SAMPLER] => {}
            kinds => same("descriptor type", place, kinds.map(Some))?,
        }
        match both.map(|it| it.count) {
            [Count::Fixed(had), Count::Fixed(has)] if has <= had => {}
            [Count::Specialized, Count::Fixed(_)] => {}
            counts => same("descriptor count", place, counts.map(Some))?,
        }
        if let [Some(had), Some(has)] = both.map(Resource::image) {
            let images = [&had, &has];
            let texels = [(self, &had), (second, &has)]
                .map(|(it, image)| Some(NumberType::of(it.usage.module, image.sampled_type)));
            same("dimensions", place, images.map(|it| Some(it.dim)))?;
            same(
                "layering",
                place,
                images.map(|it| (it.arrayed != 0).then_some("Arrayed")),
            )?;
            same(
                "multisampling",
                place,
                images.map(|it| (it.ms != 0).then_some("MS")),
            )?;
            same("format", place, images.map(|it| Some(it.image_format)))?;
            same("texel type", place, texels)?;
        }
        let [had, has] = both.map(|it| it.qualities.attachment);
        let had = had.map(|first| first.wrapping_add(element.unwrap_or(0)));
        same("input attachment index", place, [had, has])?;
        self.compare_parts(second)?;
        self.compare_coherence(second)
    }

    fn compare_parts(&self, second: &Self) -> Kept {
        let mut known = self.parts();
        known.sort_by_key(|part| part.offset);
        let accesses = LazyCell::new(|| second.usage.accesses(second.variable));
        for new in second.parts() {
            let Ok(found) = known.binary_search_by_key(&new.offset, |part| part.offset) else {
                continue;
            };
            let (had, has) = (&known[found].qualities, &new.qualities);
            let place = fmt::from_fn(|f| match new.offset {
                Some(offset) => write!(f, "{}, offset {offset}", self.place),
                None => self.place.fmt(f),
            });
            had.keep_guarantees(has, second.usage, &place)?;
            let ours = || {
                let all = accesses.iter().take_while(|_| second.usage.may_visit(1));
                all.filter(|it| it.member.is_none() || it.member == new.member)
            };
            let broken = |promise| {
                changed(
                    format_args!("the access to {place}"),
                    "not restricted",
                    promise,
                )
            };
            if has.is_non_writable && !had.is_non_writable && ours().any(|it| it.writes) {
                return broken("NonWritable, though it is written");
            }
            if has.is_non_readable && !had.is_non_readable && ours().any(|it| it.reads) {
                return broken("NonReadable, though it is read");
            }
        }
        Ok(())
    }

    /// Under the Vulkan memory model, no access may promise less than all that it could replace did.
    fn compare_coherence(&self, second: &Self) -> Kept {
        if !second.usage.has_vulkan_memory_model() {
            return Ok(());
        }
        let of_accesses = self
            .usage
            .accesses(self.variable)
            .iter()
            .filter_map(|it| it.coherence)
            .min();
        let known = self
            .parts()
            .into_iter()
            .filter(|it| it.qualities.is_coherent);
        let coherent: FxHashSet<Option<u32>> = known.map(|it| it.offset).collect();
        // What each member must keep. Under `None`, it is that of the whole.
        let mut least: FxHashMap<Option<u32>, Coherence> = FxHashMap::default();
        for part in second.parts() {
            let had = match coherent.contains(&part.offset) {
                true => Coherence::Published,
                false => of_accesses.unwrap_or(Coherence::Private),
            };
            for key in [part.member, None] {
                least
                    .entry(key)
                    .and_modify(|it| *it = had.min(*it))
                    .or_insert(had);
            }
        }
        let is_known = self.usage.is_complete() && second.usage.is_complete();
        for access in second.usage.accesses(second.variable) {
            if let (Some(&had), Some(has)) = (least.get(&access.member), access.coherence)
                && has < had
                && is_known
            {
                return changed(format_args!("the coherence of {}", self.place), had, has);
            }
        }
        Ok(())
    }

    /// Of an array in a block, only the first element is listed. Members with no offset are not.
    fn parts(&self) -> Vec<Part> {
        let module = self.usage.module;
        let whole = Part {
            offset: None,
            member: None,
            qualities: self.qualities,
        };
        let (mut parts, mut open) = (Vec::new(), vec![(self.ty, whole)]);
        while let Some((ty, part)) = open.pop().filter(|_| self.usage.may_visit(1)) {
            match module.ty(ty) {
                Type::Array { element, .. } | Type::RuntimeArray { element } => {
                    open.push((element, part))
                }
                Type::Struct { members } if self.usage.may_visit(members.len()) => {
                    let all = part.qualities.of_members(module, ty, members.len());
                    for (index, (ty, qualities)) in members.iter().zip(all).enumerate().rev() {
                        let offset = qualities
                            .offset
                            .map(|own| own.wrapping_add(part.offset.unwrap_or(0)));
                        let member = part.member.or(Some(index as u32));
                        open.extend(offset.map(|_| {
                            (
                                ty,
                                Part {
                                    offset,
                                    member,
                                    qualities,
                                },
                            )
                        }));
                    }
                }
                _ => parts.push(part),
            }
        }
        parts
    }
}
