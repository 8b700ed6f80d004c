//! `--clamp-indices`: keeps each index of an access chain within its array, matrix or vector.

use spvcheck_engine::analysis::{ChainStep, TypeShape, chain_steps};
use spvcheck_engine::grammar::{Decoration, Glsl, Op};
use spvcheck_engine::ir::{At, Editor, Id, Inst, Module, Operand, Type, ops};
use spvcheck_engine::passes::{Context, Pass, PassError, PassResult, Rewrite};

const CLAMP: Rewrite = Rewrite::new("clamp-index", "limits an index to the last element");

pub const CLAMP_INDICES: Pass =
    Pass::per_function("clamp-indices", "keeps indices in bounds", &[CLAMP], run);

/// How many elements an index chooses from.
enum Length {
    Fixed(u32),
    /// As many as the buffer has room for, in this member of its block.
    OfBuffer {
        block: Id,
        member: u32,
    },
}

fn run(cx: &mut Context<'_>, function: Id) -> PassResult {
    for chain in cx.body(function).collect::<Vec<_>>() {
        for step in chain_steps(cx, chain) {
            let known = cx
                .constant_index(step.index)
                .zip(cx.member_count(step.composite));
            if known.is_some_and(|(index, count)| u64::from(index) < count) {
                continue;
            }
            let is_32_bit = TypeShape::of_value(cx, step.index).width == 32;
            let Some(length) = length(cx, chain, step).filter(|_| is_32_bit) else {
                let (index, chain) = (cx.show_id(step.index), cx.show_instruction(chain));
                return Err(PassError::Refused(format!(
                    "cannot clamp {index} in {chain}"
                )));
            };
            cx.rewrite(CLAMP, chain, |edit| clamp(edit, chain, step, length))?;
        }
    }
    Ok(())
}

fn length(module: &Module, chain: Inst, step: ChainStep) -> Option<Length> {
    if let Some(count) = module.member_count(step.composite) {
        return count.try_into().ok().map(Length::Fixed);
    }
    // A runtime array is the last member of its block.
    let ops::AnyAccessChain { base: block, .. } = module.get(chain)?;
    let Type::Struct { members } = module.ty(module.pointee(block)?) else {
        return None;
    };
    let member = members.len().checked_sub(1)?;
    let is_runtime_array = module.op_of(step.composite) == Op::TypeRuntimeArray;
    (is_runtime_array && members.get(member) == Some(step.composite)).then_some(Length::OfBuffer {
        block,
        member: member as u32,
    })
}

fn clamp(edit: &mut Editor<'_>, chain: Inst, step: ChainStep, length: Length) {
    let (at, ty) = (At::Before(chain), edit.type_of(step.index));
    let last = match length {
        Length::Fixed(count) => edit.constant(ty, (count - 1).into()),
        Length::OfBuffer { block, member } => {
            let (uint, one) = (edit.int_type(32, false), edit.uint_constant(1));
            let count = edit.add_value(
                at,
                Op::ArrayLength,
                uint,
                [Operand::Id(block), member.into()],
            );
            // In an empty array, no index is better than 0.
            let count = edit.add_glsl(at, Glsl::UMax, uint, [count, one]);
            edit.add_value(at, Op::ISub, ty, [count, one])
        }
    };
    // Read as unsigned, a negative index is too large, so one comparison covers both ends.
    let clamped = edit.add_glsl(at, Glsl::UMin, ty, [step.index, last]);
    edit.copy_decorations(step.index, clamped, |kind| kind == Decoration::NonUniform);
    edit.set_id(chain, step.operand, clamped);
}
