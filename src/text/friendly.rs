//! The friendly names of `spirv-dis`.

use std::fmt;
use std::hash::BuildHasher;
use std::io::Write;

use hashbrown::hash_table::{Entry, HashTable};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::IdNames;
use super::literal::{canonical_decimal, write_number};
use crate::binary::{
    BinaryError, Header, IdMap, Instruction, Reader, decode_string, instruction_words,
};
use crate::grammar::{AccessQualifier, BuiltIn, Class, Decoration, FPEncoding, Op, StorageClass};

/// Types' names nest, and so can double in length at each step. Past this an id keeps its number.
const LONGEST_DESCRIPTION: usize = 4096;
/// Once the descriptions of a module have taken this much, the remaining ids keep their numbers.
const MAX_DESCRIBED_BYTES: usize = 64 << 20;
const TYPICAL_DESCRIPTION: usize = 32;

/// The friendly name of each id that is not printed as its own number.
pub(super) fn names(words: &[u32], skip_unknown: bool) -> Result<IdNames, BinaryError> {
    let mut namer = Namer {
        names: IdNames::for_ids_below(words.len()),
        keeps_number: IdMap::new(words.len()),
        taken: HashTable::new(),
        next_suffix: FxHashMap::default(),
        has_numeric_name: false,
        described_bytes: 0,
    };
    let mut reader = Reader::new(words)?.skip_unknown(skip_unknown);
    let last_source = last_source_of_names(words);
    while let Some(inst) = reader.read()? {
        if inst.offset > last_source && !namer.has_numeric_name {
            break;
        }
        namer.visit(&inst);
    }
    Ok(namer.names)
}

/// The offset of the last instruction that may name an id. The functions after it need no reading.
fn last_source_of_names(words: &[u32]) -> usize {
    let (mut offset, mut last) = (Header::WORDS, 0);
    while let inst @ &[first, ..] = instruction_words(words, offset) {
        let op = Op(first as u16);
        if matches!(op, Op::Name | Op::Decorate) || may_describe(op) {
            last = offset;
        }
        offset += inst.len();
    }
    last
}

struct Namer {
    names: IdNames,
    /// Most ids keep their numbers, and so need no string.
    keeps_number: IdMap<bool>,
    /// The hash of each name in use, and the id that has it.
    taken: HashTable<(u64, u32)>,
    /// For a name that several ids wanted, the suffix to try next.
    next_suffix: FxHashMap<String, u32>,
    /// Whether some name looks like a number, and so may displace the id with that number.
    has_numeric_name: bool,
    described_bytes: usize,
}

impl Namer {
    fn visit(&mut self, inst: &Instruction<'_>) {
        match (inst.op, inst.words, inst.result) {
            (Op::Name, &[_, id, ref name @ ..], _) if !self.is_named(id) => {
                self.save(id, &sanitize(decode_string(name)));
            }
            (Op::Decorate, &[_, id, decoration, value], _)
                if Decoration(decoration) == Decoration::BuiltIn && !self.is_named(id) =>
            {
                if let Some(name) = built_in_name(BuiltIn(value)) {
                    self.save(id, &name);
                }
            }
            (_, _, Some(id)) if !self.is_named(id) => match self.description(inst) {
                Some(name) => self.save(id, &name),
                None if self.has_numeric_name => self.save(id, &id.to_string()),
                None => self.keeps_number.set(id, true),
            },
            _ => {}
        }
    }

    fn description(&mut self, inst: &Instruction<'_>) -> Option<String> {
        if self.described_bytes > MAX_DESCRIBED_BYTES {
            return None;
        }
        describe(inst, &self.names).inspect(|name| self.described_bytes += name.len())
    }

    fn is_named(&self, id: u32) -> bool {
        self.keeps_number.get(id) || self.names.get(id).is_some()
    }

    /// Names `id` `wanted`, or else the first free one of `wanted_0`, `wanted_1` and so on.
    fn save(&mut self, id: u32, wanted: &str) {
        let number = canonical_decimal(wanted.as_bytes());
        self.has_numeric_name |= number.is_some();
        let is_kept_number = number.is_some_and(|number| self.keeps_number.get(number));
        if !is_kept_number && self.try_name(id, wanted) {
            return;
        }
        let mut suffix = self.next_suffix.remove(wanted).unwrap_or(0);
        while !self.try_name(id, &format!("{wanted}_{suffix}")) {
            suffix += 1;
        }
        self.next_suffix.insert(wanted.to_owned(), suffix + 1);
    }

    /// Gives `id` the name if it is free, and returns whether it was.
    fn try_name(&mut self, id: u32, name: &str) -> bool {
        let hash = FxBuildHasher.hash_one(name);
        let is_holder = |&(_, holder): &(u64, u32)| self.names.get(holder) == Some(name);
        let Entry::Vacant(slot) = self.taken.entry(hash, is_holder, |&(hash, _)| hash) else {
            return false;
        };
        slot.insert((hash, id));
        self.names.insert(id, name);
        true
    }
}

fn sanitize(mut name: Vec<u8>) -> String {
    name.iter_mut()
        .filter(|byte| !byte.is_ascii_alphanumeric())
        .for_each(|byte| *byte = b'_');
    let name = String::from_utf8(name).ok().filter(|name| !name.is_empty());
    name.unwrap_or_else(|| "_".to_owned())
}

/// Whether `op` declares a type or a constant, which alone have descriptions.
#[inline]
pub(super) fn may_describe(op: Op) -> bool {
    let class = op.info().map(|info| info.class);
    matches!(
        class,
        Some(Class::TypeDeclaration | Class::ConstantCreation)
    ) || op == Op::TypeNodePayloadArrayAMDX
}

/// A name that says what the type or constant `inst` is, given the `names` of its operands.
pub(super) fn describe(inst: &Instruction<'_>, names: &IdNames) -> Option<String> {
    if !may_describe(inst.op) {
        return None;
    }
    let name = |id: u32| {
        fmt::from_fn(move |f| match names.get(id) {
            Some(name) => f.write_str(name),
            None => write!(f, "{id}"),
        })
    };
    let description = match (inst.op, inst.words.get(1..)?) {
        (Op::TypeVoid, _) => "void".to_owned(),
        (Op::TypeBool, _) => "bool".to_owned(),
        (Op::TypeInt, &[_, width, signed]) => integer_name(width, signed != 0),
        (Op::TypeFloat, &[_, width, ref encoding @ ..]) => {
            float_name(width, encoding.first().copied().map(FPEncoding))
        }
        (Op::TypeVector, &[_, component, count]) => format!("v{count}{}", name(component)),
        (Op::TypeMatrix, &[_, column, count]) => format!("mat{count}{}", name(column)),
        (Op::TypeArray, &[_, element, length]) => {
            format!("_arr_{}_{}", name(element), name(length))
        }
        (Op::TypeRuntimeArray, &[_, element]) => format!("_runtimearr_{}", name(element)),
        (Op::TypeNodePayloadArrayAMDX, &[_, element]) => format!("_payloadarr_{}", name(element)),
        (Op::TypePointer, &[_, class, pointee]) => {
            format!("_ptr_{}_{}", StorageClass(class), name(pointee))
        }
        (Op::TypeUntypedPointerKHR, &[_, class]) => format!("_ptr_{}", StorageClass(class)),
        (Op::TypePipe, &[_, access]) => format!("Pipe{}", AccessQualifier(access)),
        (Op::TypeOpaque, [_, tag @ ..]) => format!("Opaque_{}", sanitize(decode_string(tag))),
        (Op::TypeStruct, &[id, ..]) => format!("_struct_{id}"),
        (
            Op::TypeEvent
            | Op::TypeDeviceEvent
            | Op::TypeReserveId
            | Op::TypeQueue
            | Op::TypePipeStorage
            | Op::TypeNamedBarrier,
            _,
        ) => inst.op.info()?.name.strip_prefix("OpType")?.to_owned(),
        (Op::ConstantTrue, _) => "true".to_owned(),
        (Op::ConstantFalse, _) => "false".to_owned(),
        (Op::Constant, &[result_type, _, ref value @ ..]) => {
            let mut text = Vec::with_capacity(TYPICAL_DESCRIPTION);
            _ = write!(text, "{}_", name(result_type));
            write_number(&mut text, inst.number_type?, value);
            text.iter_mut()
                .filter(|byte| **byte == b'-')
                .for_each(|byte| *byte = b'n');
            sanitize(text)
        }
        _ => return None,
    };
    Some(description).filter(|description| description.len() <= LONGEST_DESCRIPTION)
}

fn integer_name(width: u32, signed: bool) -> String {
    let sign = if signed { "" } else { "u" };
    match width {
        8 => format!("{sign}char"),
        16 => format!("{sign}short"),
        32 => format!("{sign}int"),
        64 => format!("{sign}long"),
        _ if signed => format!("i{width}"),
        _ => format!("u{width}"),
    }
}

fn float_name(width: u32, encoding: Option<FPEncoding>) -> String {
    let name = match (encoding, width) {
        (Some(FPEncoding::BFloat16KHR), _) => "bfloat16",
        (Some(FPEncoding::Float8E4M3EXT), _) => "fp8e4m3",
        (Some(FPEncoding::Float8E5M2EXT), _) => "fp8e5m2",
        (_, 16) => "half",
        (_, 32) => "float",
        (_, 64) => "double",
        _ => return format!("fp{width}"),
    };
    name.to_owned()
}

#[rustfmt::skip]
fn built_in_name(built_in: BuiltIn) -> Option<String> {
    use BuiltIn as B;
    Some(match built_in {
        B::Position | B::PointSize | B::ClipDistance | B::CullDistance | B::VertexId
        | B::InstanceId | B::PrimitiveId | B::InvocationId | B::Layer | B::ViewportIndex
        | B::TessLevelOuter | B::TessLevelInner | B::TessCoord | B::PatchVertices | B::FragCoord
        | B::PointCoord | B::FrontFacing | B::SampleId | B::SamplePosition | B::SampleMask
        | B::FragDepth | B::HelperInvocation | B::NumWorkgroups | B::WorkgroupSize | B::WorkgroupId
        | B::LocalInvocationId | B::GlobalInvocationId | B::LocalInvocationIndex | B::VertexIndex
        | B::InstanceIndex | B::BaseInstance => {
            format!("gl_{built_in}").replace("Id", "ID").replace("Workgroup", "WorkGroup")
        }
        B::WorkDim | B::GlobalSize | B::EnqueuedWorkgroupSize | B::GlobalOffset | B::GlobalLinearId
        | B::SubgroupSize | B::SubgroupMaxSize | B::NumSubgroups | B::NumEnqueuedSubgroups
        | B::SubgroupId | B::SubgroupLocalInvocationId => built_in.to_string(),
        B::SubgroupEqMask | B::SubgroupGeMask | B::SubgroupGtMask | B::SubgroupLeMask
        | B::SubgroupLtMask => format!("{built_in}KHR"),
        _ => return None,
    })
}
