//! Type declarations.

use rustc_hash::FxHashMap;

use super::within_limit;
use crate::grammar::{Capability, Op};
use crate::ir::{Id, Inst, Module, Type, ops};
use crate::verify::check::Check;
use crate::verify::error::{Checked, ensure, fault};
use crate::verify::want::*;

const MAX_MEMBERS: usize = 16_383;
const MAX_STRUCT_DEPTH: usize = 255;
const MAX_PARAMETERS: usize = 255;

/// The types that may be declared only once, by their content.
#[derive(Default)]
pub(in crate::verify) struct UniqueTypes<'a>(FxHashMap<(Op, &'a [u32]), Id>);

impl<'a> UniqueTypes<'a> {
    pub fn insert(&mut self, module: &'a Module, inst: Inst) -> Checked {
        let op = module.op(inst);
        let may_repeat = matches!(
            op,
            Op::TypeArray
                | Op::TypeRuntimeArray
                | Op::TypeNodePayloadArrayAMDX
                | Op::TypeStruct
                | Op::TypePointer
                | Op::TypeUntypedPointerKHR
        );
        if may_repeat {
            return Ok(());
        }
        match self.0.insert((op, module.words(inst)), module.result(inst)) {
            Some(first) => fault!(RepeatedType { first }),
            None => Ok(()),
        }
    }
}

pub(super) fn check(c: &Check<'_>) -> Checked {
    match c.op {
        Op::TypeInt => {
            let ops::TypeInt { width, signedness } = c.view()?;
            number(c, width)?;
            ensure!(signedness <= 1, Signedness);
            Ok(())
        }
        Op::TypeFloat => number(c, c.view::<ops::TypeFloat>()?.width),
        Op::TypeVector => vector(c),
        Op::TypeMatrix => {
            let matrix: ops::TypeMatrix = c.view()?;
            part_matches(c, matrix.column_type, FLOAT_VECTOR)?;
            ensure!((2..=4).contains(&matrix.column_count), MatrixSize);
            Ok(())
        }
        Op::TypeArray => {
            let array: ops::TypeArray = c.view()?;
            data_type(c, array.element_type).and_then(|()| length(c, array.length))
        }
        Op::TypeRuntimeArray => data_type(c, c.view::<ops::TypeRuntimeArray>()?.element_type),
        Op::TypeStruct => structure(c),
        Op::TypePointer => any_type(c, c.view::<ops::TypePointer>()?.ty),
        Op::TypeForwardPointer => {
            let ops::TypeForwardPointer {
                pointer_type: ty,
                storage_class: storage,
            } = c.view()?;
            ensure!(
                c.module.pointer_storage(ty) == Some(storage),
                ForwardPointer { ty, storage }
            );
            Ok(())
        }
        Op::TypeFunction => {
            let ops::TypeFunction {
                return_type,
                parameter_types,
            } = c.view()?;
            any_type(c, return_type)?;
            within_limit(parameter_types.len(), MAX_PARAMETERS, "parameters")?;
            parameter_types.iter().try_for_each(|ty| data_type(c, ty))
        }
        Op::TypeImage => match c.view::<ops::TypeImage>()?.sampled_type {
            ty if c.module.ty(ty) == Type::Void => Ok(()),
            ty => part_matches(c, ty, NUMBER),
        },
        Op::TypeSampledImage => {
            c.defined_by(c.view::<ops::TypeSampledImage>()?.image_type, Op::TypeImage)
        }
        _ => Ok(()),
    }
}

fn any_type(c: &Check<'_>, ty: Id) -> Checked {
    ensure!(c.module.op_of(ty).is_type(), NotAType { id: ty });
    Ok(())
}

fn data_type(c: &Check<'_>, ty: Id) -> Checked {
    ensure!(c.module.ty(ty) != Type::Void, VoidPart { ty });
    any_type(c, ty)
}

fn part_matches(c: &Check<'_>, ty: Id, want: Want) -> Checked {
    ensure!(
        c.matches(ty, want),
        PartType {
            ty,
            expected: TypePattern(want)
        }
    );
    Ok(())
}

fn number(c: &Check<'_>, width: u32) -> Checked {
    let has = |capability| c.features.has(capability);
    let is_allowed = match (c.op, width) {
        (Op::TypeInt, 64) => has(Capability::Int64),
        (Op::TypeFloat, 64) => has(Capability::Float64),
        (_, 4 | 6 | 8 | 16 | 32) => true,
        (op, width) => {
            op == Op::TypeInt && width > 0 && has(Capability::ArbitraryPrecisionIntegersALTERA)
        }
    };
    ensure!(is_allowed, NumberWidth { width });
    Ok(())
}

fn vector(c: &Check<'_>) -> Checked {
    let ops::TypeVector {
        component_type,
        component_count: count,
    } = c.view()?;
    if !c.matches(component_type, Want::Pointer) {
        part_matches(c, component_type, sized(Class::Plain, Size::Scalar))?;
    }
    ensure!(
        matches!(count, 2..=4 | 8 | 16)
            || c.features.has(Capability::LongVectorEXT)
            || c.features.has(Capability::VectorAnyINTEL),
        VectorSize { count }
    );
    Ok(())
}

fn length(c: &Check<'_>, length: Id) -> Checked {
    c.constant(length)?;
    c.value(length, INT)?;
    ensure!(
        c.module.constant_bits(length) != Some(0) && !c.is_negative(length),
        ArrayLength { length }
    );
    Ok(())
}

fn structure(c: &Check<'_>) -> Checked {
    let ops::TypeStruct { member_types } = c.view()?;
    within_limit(member_types.len(), MAX_MEMBERS, "members")?;
    let depth = c.types[c.module.result(c.inst)].struct_depth;
    within_limit(depth as usize, MAX_STRUCT_DEPTH, "levels of structs")?;
    member_types
        .iter()
        .try_for_each(|member| data_type(c, member))
}
