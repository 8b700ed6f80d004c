//! Placing the members of a block by one of the usual layout rules.
//!
//! Only the block's own offsets change. The strides and offsets inside its members may be shared with
//! other blocks, so they stay, and a member takes as many bytes as they say.

use rustc_hash::FxHashMap;

use crate::analysis::{Bytes, MemberLayout, array_stride, member_layouts};
use crate::grammar::{Decoration, Op};
use crate::ir::{Adaptation, Id, Module, Section, Type};
use crate::passes::{Context, Pass, PassError, PassResult, Rewrite};

pub(super) const PASS: Pass = Pass::new(
    "struct-packing",
    "gives the members of a block the offsets of a layout rule",
    &[PACK],
    pack,
)
.with_text_argument(
    "NAME:RULE; the rule is std140, std430, scalar or hlslCbuffer",
    |text| {
        parse(text)
            .map(drop)
            .ok_or("needs a name and a rule, as in =Globals:std140")
    },
)
.adapting();

const PACK: Rewrite = Rewrite::new("pack-members", "gives the members of a block new offsets");

/// The size of a `vec4`, by which the older rules go.
const REGISTER: u64 = 16;
const ADDRESS: u64 = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Rule {
    Std140,
    Std430,
    Scalar,
    Cbuffer,
}

#[derive(Clone, Copy)]
struct Packing {
    rule: Rule,
    /// Whether a member stays where it is if that is past where the rule would put it.
    keeps_gaps: bool,
}

fn parse(text: &str) -> Option<(&str, Packing)> {
    let (name, rule) = text.rsplit_once(':').filter(|it| !it.0.is_empty())?;
    let (rule, keeps_gaps) = match rule {
        "std140" => (Rule::Std140, false),
        "std140EnhancedLayout" => (Rule::Std140, true),
        "std430" => (Rule::Std430, false),
        "std430EnhancedLayout" => (Rule::Std430, true),
        "scalar" => (Rule::Scalar, false),
        "scalarEnhancedLayout" => (Rule::Scalar, true),
        "hlslCbuffer" => (Rule::Cbuffer, false),
        "hlslCbufferPackOffset" => (Rule::Cbuffer, true),
        _ => return None,
    };
    Some((name, Packing { rule, keeps_gaps }))
}

fn pack(cx: &mut Context<'_>) -> PassResult {
    let Some((name, packing)) = parse(cx.text_argument()) else {
        return Ok(());
    };
    let refuse = |why: &str| PassError::Refused(format!("`{name}` {why}"));
    let is_named = |&ty: &Id| {
        cx.op_of(ty) == Op::TypeStruct && cx.name(ty).is_some_and(|it| it == name.as_bytes())
    };
    let globals = cx.section(Section::Globals).map(|inst| cx.result(inst));
    // A compiler may give the name to a copy without a layout too.
    let has_offsets = |&ty: &Id| member_layouts(cx, ty).iter().any(|it| it.offset.is_some());
    let blocks: Vec<Id> = globals.filter(is_named).filter(has_offsets).collect();
    if blocks.is_empty() {
        return Err(refuse("is the name of no struct that has offsets"));
    }
    let extents = extents(cx, packing.rule);
    for ty in blocks {
        let is_laid_out =
            |user| cx.op(user) == Op::TypeStruct || array_stride(cx, cx.result(user)).is_some();
        if cx.users(ty).any(is_laid_out) {
            return Err(refuse(
                "is part of another layout, which its new size could break",
            ));
        }
        let moves = packing.moves(cx, ty, &extents);
        let moves = moves.ok_or_else(|| refuse("has a member whose size is not known"))?;
        if let Some(place) = cx.def(ty).filter(|_| !moves.is_empty()) {
            let done = cx.rewrite(PACK, place, |edit| {
                let apply = |(member, offset, new)| {
                    edit.set_decoration(ty, Some(member), Decoration::Offset, new);
                    Adaptation::Offset { ty, member, offset }
                };
                moves.into_iter().map(apply).collect::<Vec<_>>()
            })?;
            cx.announce(done.into_iter().flatten());
        }
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct Extent {
    /// From the first byte to the last, without the padding that may follow.
    size: u64,
    alignment: u64,
}

type Extents = FxHashMap<Id, Extent>;

/// The extent of every struct. Each is declared after those that it holds.
fn extents(module: &Module, rule: Rule) -> Extents {
    let mut known = Extents::default();
    for ty in module.section(Section::Globals).map(|it| module.result(it)) {
        let Type::Struct { members } = module.ty(ty) else {
            continue;
        };
        let empty = Extent {
            size: 0,
            alignment: rule.of_aggregate(1),
        };
        let whole = members.iter().zip(member_layouts(module, ty)).try_fold(
            empty,
            |all, (member, layout)| {
                let part = rule.extent(module, member, layout, &known)?;
                Some(Extent {
                    size: all
                        .size
                        .max(part.size.checked_add(literal(layout.offset)?)?),
                    alignment: all.alignment.max(part.alignment),
                })
            },
        );
        known.extend(whole.map(|whole| (ty, whole)));
    }
    known
}

fn literal(bytes: Option<Bytes>) -> Option<u64> {
    match bytes? {
        Bytes::Literal(bytes) => Some(bytes.into()),
        Bytes::Constant(_) => None,
    }
}

impl Rule {
    fn of_aggregate(self, alignment: u64) -> u64 {
        match self {
            Rule::Std140 | Rule::Cbuffer => alignment.max(REGISTER),
            Rule::Std430 | Rule::Scalar => alignment,
        }
    }

    fn of_vector(self, component: u64, count: u32) -> u64 {
        match self {
            Rule::Std140 | Rule::Std430 => component * u64::from(count.next_power_of_two()),
            Rule::Scalar | Rule::Cbuffer => component,
        }
    }

    fn extent(
        self,
        module: &Module,
        ty: Id,
        layout: MemberLayout,
        structs: &Extents,
    ) -> Option<Extent> {
        let bytes = |ty| {
            module
                .scalar_width(module.scalar_type(ty))
                .map(|bits| u64::from(bits / 8).max(1))
        };
        let inner = module.without_arrays(ty);
        let (size, alignment) = match module.ty(inner) {
            Type::Struct { .. } => structs.get(&inner).map(|it| (it.size, it.alignment))?,
            Type::Pointer { .. } => (ADDRESS, ADDRESS),
            Type::Vector { count, .. } => (
                bytes(inner)? * u64::from(count),
                self.of_vector(bytes(inner)?, count),
            ),
            Type::Matrix { column, count } => {
                let rows = module.member_count(column)? as u32;
                let (vectors, each) = if layout.is_row_major {
                    (rows, count)
                } else {
                    (count, rows)
                };
                let before_last =
                    u64::from(layout.matrix_stride?) * u64::from(vectors.saturating_sub(1));
                let alignment = self.of_aggregate(self.of_vector(bytes(column)?, each));
                (before_last + bytes(column)? * u64::from(each), alignment)
            }
            _ => (bytes(inner)?, bytes(inner)?),
        };
        let (mut whole, mut array) = (Extent { size, alignment }, ty);
        while array != inner {
            let count = match module.op_of(array) {
                Op::TypeRuntimeArray => 1,
                _ => module.member_count(array)?,
            };
            let before_last =
                literal(array_stride(module, array))?.checked_mul(count.saturating_sub(1))?;
            whole.size = whole.size.checked_add(before_last)?;
            whole.alignment = self.of_aggregate(alignment);
            array = module.member_type(array, 0)?;
        }
        Some(whole)
    }
}

impl Packing {
    /// Each member of `ty` that moves, with its old offset and its new one.
    fn moves(self, module: &Module, ty: Id, structs: &Extents) -> Option<Vec<(u32, u32, u32)>> {
        let (mut moves, mut end) = (Vec::new(), 0u64);
        for (index, layout) in (0..).zip(member_layouts(module, ty)) {
            let member = module.member_type(ty, index)?;
            let Extent { size, alignment } = self.rule.extent(module, member, layout, structs)?;
            let old = literal(layout.offset)?;
            let least = if self.keeps_gaps { end.max(old) } else { end };
            let mut offset = least.next_multiple_of(alignment);
            // A constant buffer lets nothing straddle two registers.
            if self.rule == Rule::Cbuffer && (offset % REGISTER).saturating_add(size) > REGISTER {
                offset = offset.next_multiple_of(REGISTER);
            }
            end = u32::try_from(offset.checked_add(size)?).ok()?.into();
            let is_padded = matches!(
                module.op_of(member),
                Op::TypeStruct | Op::TypeArray | Op::TypeMatrix
            );
            if is_padded && matches!(self.rule, Rule::Std140 | Rule::Std430) {
                end = end.next_multiple_of(alignment);
            }
            moves.extend((offset != old).then_some((index, old as u32, offset as u32)));
        }
        Some(moves)
    }
}
