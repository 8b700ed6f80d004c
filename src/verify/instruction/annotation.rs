//! Names, lines and decorations, and what they may be attached to.

use crate::grammar::{Decoration, Op};
use crate::ir::Id;
use crate::verify::check::Check;
use crate::verify::error::{Checked, ensure};

pub(super) fn check(c: &Check<'_>) -> Checked {
    match c.op {
        Op::Line => c.defined_by(c.id(0), Op::String),
        Op::MemberName | Op::MemberDecorate => member(c, c.id(0), c.word(1)),
        Op::Decorate | Op::DecorateId => target(c, c.id(0), Decoration(c.word(1))),
        Op::GroupDecorate => c.defined_by(c.id(0), Op::DecorationGroup),
        Op::GroupMemberDecorate => {
            c.defined_by(c.id(0), Op::DecorationGroup)?;
            let mut targets = (1..c.count()).step_by(2);
            targets.try_for_each(|at| member(c, c.id(at), c.word(at + 1)))
        }
        _ => Ok(()),
    }
}

fn member(c: &Check<'_>, ty: Id, index: u32) -> Checked {
    c.defined_by(ty, Op::TypeStruct)?;
    ensure!(
        c.module.member_type(ty, index).is_some(),
        "{} has no member {}",
        ty,
        index
    );
    Ok(())
}

fn target(c: &Check<'_>, target: Id, decoration: Decoration) -> Checked {
    let op = c.module.op_of(target);
    let is_variable = op.is_variable();
    let suits = match decoration {
        _ if op == Op::DecorationGroup => true,
        Decoration::SpecId => matches!(
            op,
            Op::SpecConstant
                | Op::SpecConstantTrue
                | Op::SpecConstantFalse
                | Op::SpecConstantDataKHR
                | Op::SpecConstantStringAMDX
        ),
        Decoration::Block
        | Decoration::BufferBlock
        | Decoration::GLSLShared
        | Decoration::GLSLPacked
        | Decoration::CPacked => op == Op::TypeStruct,
        Decoration::ArrayStride => op.is_type(),
        Decoration::RowMajor | Decoration::ColMajor | Decoration::MatrixStride => false,
        Decoration::BuiltIn => is_variable || c.module.is_constant_or_spec(target),
        Decoration::Invariant
        | Decoration::Constant
        | Decoration::Location
        | Decoration::Index
        | Decoration::Binding
        | Decoration::DescriptorSet
        | Decoration::InputAttachmentIndex => is_variable,
        Decoration::NoPerspective
        | Decoration::Flat
        | Decoration::Patch
        | Decoration::Centroid
        | Decoration::Sample
        | Decoration::Restrict
        | Decoration::Aliased
        | Decoration::Volatile
        | Decoration::Coherent
        | Decoration::NonWritable
        | Decoration::NonReadable
        | Decoration::XfbBuffer
        | Decoration::XfbStride
        | Decoration::Component
        | Decoration::Stream
        | Decoration::RestrictPointer
        | Decoration::AliasedPointer => {
            is_variable
                || matches!(
                    op,
                    Op::FunctionParameter | Op::RawAccessChainNV | Op::BufferPointerEXT
                )
        }
        Decoration::NoSignedWrap | Decoration::NoUnsignedWrap => matches!(
            op,
            Op::IAdd | Op::ISub | Op::IMul | Op::ShiftLeftLogical | Op::SNegate | Op::ExtInst
        ),
        Decoration::RelaxedPrecision => !op.is_type() || op == Op::TypeStruct,
        _ => true,
    };
    ensure!(
        suits,
        "{} is an {}, which cannot be decorated {}",
        target,
        op,
        decoration
    );
    Ok(())
}
