//! Clamping indices, so that a shader cannot reach outside the object that it names.
//!
//! SPIR-V reads every index as signed, whatever its type. So each is clamped as a signed number, to a
//! last element that is cut to what its width can hold.

use super::robust_texels;
use crate::analysis::{ChainStep, MAX_DERIVATIONS, TypeShape, chain_steps, signed_constant};
use crate::grammar::{Glsl, Op, StorageClass};
use crate::ir::{At, Editor, Id, Inst, Module, Operand, Type, View, ops};
use crate::passes::{Context, Pass, PassError, PassResult, Rewrite};

pub(super) const PASS: Pass = Pass::per_function(
    "graphics-robust-access",
    "clamps each index, so that every access stays inside its object",
    &[CLAMP_INDEX, CLAMP_TO_LENGTH, robust_texels::CLAMP_TEXEL],
    harden,
);

const CLAMP_INDEX: Rewrite = Rewrite::new(
    "clamp-to-count",
    "clamps an index into a vector, a matrix or an array of fixed length",
);
const CLAMP_TO_LENGTH: Rewrite = Rewrite::new(
    "clamp-to-length",
    "clamps an index into a runtime array, or into one whose length is specialized",
);

fn harden(cx: &mut Context<'_>, function: Id) -> PassResult {
    for inst in cx.body(function).collect::<Vec<_>>() {
        match cx.op(inst) {
            _ if cx.storage_class(cx.result(inst)) == Some(StorageClass::PhysicalStorageBuffer) => {
                return Err(unbounded(cx, inst));
            }
            Op::AccessChain | Op::InBoundsAccessChain => {
                for step in chain_steps(cx, inst) {
                    clamp_step(cx, inst, step)?;
                }
            }
            Op::VectorExtractDynamic | Op::VectorInsertDynamic => {
                let operand = (cx.position(inst, ops::VectorExtractDynamic::index))
                    .or(cx.position(inst, ops::VectorInsertDynamic::index));
                let vector = cx.id_operands(inst).next().map(|id| cx.type_of(id));
                if let Some((operand, count)) =
                    operand.zip(vector.and_then(|ty| cx.member_count(ty)))
                {
                    clamp_to_count(cx, inst, operand, count)?;
                }
            }
            Op::ImageTexelPointer => {
                cx.rewrite(robust_texels::CLAMP_TEXEL, inst, |edit| {
                    robust_texels::clamp(edit, inst)
                })?;
            }
            _ if cx.get::<ops::AnyAccessChain>(inst).is_some() => return Err(unbounded(cx, inst)),
            _ => {}
        }
    }
    Ok(())
}

fn unbounded(module: &Module, inst: Inst) -> PassError {
    let pointer = module.show_id(module.result(inst));
    PassError::Refused(format!(
        "nothing says how far {pointer} may reach, so it cannot be clamped"
    ))
}

/// Where the length of an array comes from, if it is not a plain constant.
enum Length {
    Specialized(Id),
    /// The block that ends in the array is what the first `indices` of `chain` select.
    OfBlock {
        chain: Inst,
        indices: usize,
        member: u32,
    },
}

fn clamp_step(cx: &mut Context<'_>, chain: Inst, step: ChainStep) -> PassResult {
    let length = match (cx.ty(step.composite), cx.member_count(step.composite)) {
        (Type::Struct { .. }, _) => return Ok(()),
        (_, Some(count)) => return clamp_to_count(cx, chain, step.operand, count),
        (Type::Array { length, .. }, _) => Some(Length::Specialized(length)),
        (Type::RuntimeArray { .. }, _) => block_of_array(cx, chain, step.operand),
        _ => None,
    };
    let length = length.ok_or_else(|| unbounded(cx, chain))?;
    cx.rewrite(CLAMP_TO_LENGTH, chain, |edit| {
        let count = count_of(edit, At::Before(chain), length);
        let clamped = clamp_below(edit, At::Before(chain), step.index, count);
        edit.set_id(chain, step.operand, clamped);
    })?;
    Ok(())
}

fn clamp_to_count(cx: &mut Context<'_>, inst: Inst, operand: usize, count: u64) -> PassResult {
    let index = cx.id(inst, operand);
    let width = TypeShape::of_value(cx, index).width;
    let last = count.saturating_sub(1).min(greatest(width));
    let known = signed_constant(cx, index);
    if known.is_some_and(|it| (0..=last as i64).contains(&it)) {
        return Ok(());
    }
    cx.rewrite(CLAMP_INDEX, inst, |edit| {
        let signed = edit.int_type(width, true);
        let clamped = match known {
            Some(known) => edit.constant(signed, known.clamp(0, last as i64) as u64),
            None => {
                let [last, zero] = [last, 0].map(|bits| edit.constant(signed, bits));
                signed_clamp(edit, At::Before(inst), index, [zero, last])
            }
        };
        edit.set_id(inst, operand, clamped);
    })?;
    Ok(())
}

/// The greatest signed number of `width` bits.
fn greatest(width: u32) -> u64 {
    u64::MAX >> (u64::BITS - width.clamp(2, u64::BITS) + 1)
}

fn signed_clamp(edit: &mut Editor<'_>, at: At, index: Id, [low, high]: [Id; 2]) -> Id {
    let clamped = edit.add_glsl(at, Glsl::SClamp, edit.type_of(index), [index, low, high]);
    edit.copy_non_uniform(index, clamped);
    clamped
}

/// `index`, clamped to below the unsigned `count`, in the wider of their types.
fn clamp_below(edit: &mut Editor<'_>, at: At, index: Id, count: Id) -> Id {
    let width_of = |edit: &Editor<'_>, id| TypeShape::of_value(edit, id).width;
    let width = width_of(edit, index).max(width_of(edit, count));
    let [index, count] = [(index, Op::SConvert), (count, Op::UConvert)].map(|(id, convert)| {
        if width_of(edit, id) == width {
            return id;
        }
        let wide = edit.int_type(width, false);
        edit.add_value(at, convert, wide, [id])
    });
    let ty = edit.type_of(index);
    let [one, zero, most] = [1, 0, greatest(width)].map(|bits| edit.constant(ty, bits));
    let last = edit.add_value(at, Op::ISub, ty, [count, one]);
    let last = edit.add_glsl(at, Glsl::UMin, ty, [last, most]);
    signed_clamp(edit, at, index, [zero, last])
}

/// Finds the index that selected the runtime array which operand `operand` of `chain` indexes.
fn block_of_array(module: &Module, mut chain: Inst, operand: usize) -> Option<Length> {
    // `OpArrayLength` takes no pointer that was chosen at run time.
    let root = module.op_of(module.base_pointer(module.result(chain)));
    matches!(root, Op::Variable | Op::FunctionParameter).then_some(())?;
    let mut before = operand - module.position(chain, ops::AnyAccessChain::indices)?;
    for _ in 0..MAX_DERIVATIONS {
        if before > 0 {
            break;
        }
        chain = module.def(module.pointer_source(chain)?)?;
        before = module.positions(chain, ops::AnyAccessChain::indices).len();
    }
    let step = *chain_steps(module, chain).get(before.checked_sub(1)?)?;
    Some(Length::OfBlock {
        chain,
        indices: before - 1,
        member: module.constant_index(step.index)?,
    })
}

fn count_of(edit: &mut Editor<'_>, at: At, length: Length) -> Id {
    let (chain, count, member) = match length {
        Length::Specialized(length) => return length,
        Length::OfBlock {
            chain,
            indices,
            member,
        } => (chain, indices, member),
    };
    let View::AccessChain { mut base, indices } = edit.view(chain) else {
        return Id::NONE;
    };
    if let Some(storage) = edit.storage_class(base).filter(|_| count > 0) {
        let operands: Vec<Id> = [base]
            .into_iter()
            .chain(indices.iter().take(count))
            .collect();
        let block = chain_steps(edit, chain)[count].composite;
        let pointer = edit.pointer_type(storage, block);
        base = edit.add_value(at, edit.op(chain), pointer, operands);
        edit.copy_non_uniform(edit.result(chain), base);
    }
    let uint = edit.int_type(32, false);
    edit.add_value(
        at,
        Op::ArrayLength,
        uint,
        [Operand::Id(base), member.into()],
    )
}
