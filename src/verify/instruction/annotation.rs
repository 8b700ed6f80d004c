//! Names, lines and decorations, and what they may be attached to.

use crate::grammar::{Decoration, Op};
use crate::ir::{Id, ops};
use crate::verify::check::Check;
use crate::verify::error::{Checked, ensure};

pub(super) fn check(c: &Check<'_>) -> Checked {
    match c.op {
        Op::Line => c.defined_by(c.view::<ops::Line>()?.file, Op::String),
        Op::MemberName => {
            let name: ops::MemberName = c.view()?;
            member(c, name.ty, name.member)
        }
        Op::MemberDecorate => {
            let it: ops::MemberDecorate = c.view()?;
            member(c, it.structure_type, it.member)
        }
        Op::Decorate | Op::DecorateId => {
            let it: ops::AnyDecorate = c.view()?;
            target(c, it.target, it.decoration)
        }
        Op::GroupDecorate => {
            let it: ops::GroupDecorate = c.view()?;
            c.defined_by(it.decoration_group, Op::DecorationGroup)
        }
        Op::GroupMemberDecorate => {
            let it: ops::GroupMemberDecorate = c.view()?;
            c.defined_by(it.decoration_group, Op::DecorationGroup)?;
            let mut targets = it.targets.id_literal_pairs();
            targets.try_for_each(|(ty, index)| member(c, ty, index))
        }
        _ => Ok(()),
    }
}

fn member(c: &Check<'_>, ty: Id, index: u32) -> Checked {
    c.defined_by(ty, Op::TypeStruct)?;
    ensure!(
        c.module.member_type(ty, index).is_some(),
        NoSuchMember { ty, member: index }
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
        DecorationTarget {
            target,
            op,
            decoration
        }
    );
    Ok(())
}
