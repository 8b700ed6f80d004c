//! What an instruction is to become. Rules only describe that; this file makes the change.

use smallvec::SmallVec;

use super::folded::Folded;
use super::lanes::Lanes;
use crate::analysis::lane_shape;
use crate::grammar::{Class, Decoration, Op};
use crate::ir::{At, Editor, Id, Inst, Module, Operand};

#[derive(Clone, Debug)]
pub(super) enum Term {
    Id(Id),
    Literal(u32),
    Constant(Folded),
    /// An undefined value of a type.
    Undef(Id),
    /// An opcode, its result type and its operands. The outermost keeps the instruction's result.
    Op(Op, Id, Vec<Term>),
    /// Components of a vector, as a vector whose type may not exist yet.
    Swizzle(Id, Vec<u32>),
    /// The instruction goes.
    Nothing,
}

impl From<Id> for Term {
    fn from(id: Id) -> Term {
        Term::Id(id)
    }
}

impl From<Operand> for Term {
    fn from(operand: Operand) -> Term {
        match operand {
            Operand::Id(id) => Term::Id(id),
            Operand::Literal(word) => Term::Literal(word),
        }
    }
}

impl From<Lanes> for Term {
    fn from(lanes: Lanes) -> Term {
        Term::Constant(Folded::Numeric(lanes))
    }
}

impl From<Folded> for Term {
    fn from(constant: Folded) -> Term {
        match constant {
            Folded::Declared(id) => Term::Id(id),
            other => Term::Constant(other),
        }
    }
}

impl Term {
    /// `op` with id operands, then literal ones.
    pub fn indexed<const N: usize>(op: Op, ty: Id, values: [Term; N], indices: &[u32]) -> Term {
        Term::Op(
            op,
            ty,
            values
                .into_iter()
                .chain(indices.iter().copied().map(Term::Literal))
                .collect(),
        )
    }

    /// The part of `composite` that `path` leads to, which has the type `ty`.
    pub fn extract(ty: Id, composite: Id, path: &[u32]) -> Term {
        match path {
            [] => Term::Id(composite),
            _ => Term::indexed(Op::CompositeExtract, ty, [composite.into()], path),
        }
    }

    /// This term in a form that can stand for `inst`, or `None` if that would be no progress.
    pub fn fitted_to(self, module: &Module, inst: Inst) -> Option<Term> {
        let Term::Id(value) = self else {
            return Some(self);
        };
        let (result, ty) = (module.result(inst), module.result_type(inst));
        // An OpSampledImage must be used in its own block, and not by a phi or a select.
        if value == result || matches!(module.op_of(value), Op::SampledImage | Op::Nop) {
            return None;
        }
        let wrapper = if module.type_of(value) != ty {
            // Integer operands may differ from the result in signedness.
            lane_shape(module, ty)
                .filter(|&shape| lane_shape(module, module.type_of(value)) == Some(shape))?;
            Op::Bitcast
        } else if keeps_decorations(module, result, value) {
            return Some(self);
        } else {
            Op::CopyObject
        };
        let is_that_already = module.op(inst) == wrapper && module.id_operands(inst).eq([value]);
        (!is_that_already && module.op(inst) != Op::Phi).then(|| Term::Op(wrapper, ty, vec![self]))
    }

    /// Puts this term in the place of `inst`.
    pub fn replace(self, edit: &mut Editor<'_>, inst: Inst) {
        match self {
            Term::Nothing => edit.remove(inst),
            Term::Op(op, _, operands) => {
                let operands = build_all(operands, edit, inst);
                drop_wrap_promises(edit, edit.result(inst));
                edit.replace(inst, op, operands);
            }
            value => {
                let value = value.build(edit, inst).id().unwrap_or(Id::NONE);
                edit.replace_with(inst, value);
            }
        }
    }

    /// Adds what this term needs in front of `user`. The rules fix how deep terms nest.
    fn build(self, edit: &mut Editor<'_>, user: Inst) -> Operand {
        Operand::Id(match self {
            Term::Literal(word) => return Operand::Literal(word),
            Term::Nothing => Id::NONE,
            Term::Id(id) => id,
            Term::Constant(constant) => constant.declare(edit),
            Term::Undef(ty) => edit.undef(ty),
            Term::Op(op, ty, operands) => {
                let operands = build_all(operands, edit, user);
                let value = edit.add_value(At::Before(user), op, ty, operands);
                if op
                    .info()
                    .is_some_and(|info| info.class == Class::Arithmetic)
                {
                    let is_mode = |kind| kind == Decoration::FPFastMathMode;
                    edit.copy_decorations(edit.result(user), value, is_mode);
                }
                value
            }
            Term::Swizzle(vector, components) => {
                let ty = edit.vector_type(
                    edit.scalar_type(edit.type_of(vector)),
                    components.len() as u32,
                );
                return Term::indexed(
                    Op::VectorShuffle,
                    ty,
                    [vector.into(), vector.into()],
                    &components,
                )
                .build(edit, user);
            }
        })
    }
}

fn build_all(terms: Vec<Term>, edit: &mut Editor<'_>, user: Inst) -> SmallVec<[Operand; 8]> {
    terms
        .into_iter()
        .map(|term| term.build(edit, user))
        .collect()
}

/// Whether the users of `old` lose nothing that they rely on by using `new`.
fn keeps_decorations(module: &Module, old: Id, new: Id) -> bool {
    !module.is_decorated(old)
        || module.decorations(old).all(|found| match found.decoration {
            // These say how the value is computed, or are hints.
            Decoration::RelaxedPrecision
            | Decoration::NoContraction
            | Decoration::FPFastMathMode
            | Decoration::NoSignedWrap
            | Decoration::NoUnsignedWrap
            | Decoration::Uniform => true,
            Decoration::NonUniform if module.is_constant(new) => true,
            other => module.decoration(new, other) == Some(found.arguments),
        })
}

/// A promise that one operation does not overflow says nothing of the one that replaces it.
fn drop_wrap_promises(edit: &mut Editor<'_>, id: Id) {
    if !edit.is_decorated(id) {
        return;
    }
    let promises = edit.decorations(id).filter(|found| {
        matches!(
            found.decoration,
            Decoration::NoSignedWrap | Decoration::NoUnsignedWrap
        )
    });
    for promise in promises
        .map(|found| found.inst)
        .collect::<SmallVec<[Inst; 2]>>()
    {
        edit.remove(promise);
    }
}
