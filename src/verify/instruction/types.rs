//! Type declarations.

use rustc_hash::FxHashMap;

use super::within_limit;
use crate::grammar::{Capability, Op, StorageClass};
use crate::ir::{Id, Inst, Module, Type};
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
            Some(first) => fault!("it repeats the type {}", first),
            None => Ok(()),
        }
    }
}

pub(super) fn check(c: &Check<'_>) -> Checked {
    match c.op {
        Op::TypeInt | Op::TypeFloat => number(c),
        Op::TypeVector => vector(c),
        Op::TypeMatrix => {
            part_matches(c, FLOAT_VECTOR)?;
            ensure!((2..=4).contains(&c.word(1)), "a matrix has 2 to 4 columns");
            Ok(())
        }
        Op::TypeArray => data_type(c, c.id(0)).and_then(|()| length(c, c.id(1))),
        Op::TypeRuntimeArray => data_type(c, c.id(0)),
        Op::TypeStruct => structure(c),
        Op::TypePointer => any_type(c, c.id(1)),
        Op::TypeForwardPointer => {
            let storage = c
                .module
                .def(c.id(0))
                .and_then(|def| c.module.literal(def, 0));
            ensure!(
                matches!(
                    c.module.op_of(c.id(0)),
                    Op::TypePointer | Op::TypeUntypedPointerKHR
                ) && storage == Some(c.word(1)),
                "{} must be a pointer type in the storage class {}",
                c.id(0),
                StorageClass(c.word(1))
            );
            Ok(())
        }
        Op::TypeFunction => {
            any_type(c, c.id(0))?;
            within_limit(c.ids(1).count(), MAX_PARAMETERS, "parameters")?;
            c.ids(1).try_for_each(|parameter| data_type(c, parameter))
        }
        Op::TypeImage if c.module.ty(c.id(0)) != Type::Void => part_matches(c, NUMBER),
        Op::TypeSampledImage => c.defined_by(c.id(0), Op::TypeImage),
        _ => Ok(()),
    }
}

fn any_type(c: &Check<'_>, ty: Id) -> Checked {
    ensure!(c.module.op_of(ty).is_type(), "{} is not a type", ty);
    Ok(())
}

fn data_type(c: &Check<'_>, ty: Id) -> Checked {
    ensure!(
        c.module.ty(ty) != Type::Void,
        "{} is void, and holds no data",
        ty
    );
    any_type(c, ty)
}

fn part_matches(c: &Check<'_>, want: Want) -> Checked {
    ensure!(c.matches(c.id(0), want), "{} must be {}", c.id(0), want);
    Ok(())
}

fn number(c: &Check<'_>) -> Checked {
    let has = |capability| c.facts.has(capability);
    let is_allowed = match (c.op, c.word(0)) {
        (Op::TypeInt, 64) => has(Capability::Int64) || has(Capability::Int64Atomics),
        (Op::TypeFloat, 64) => has(Capability::Float64),
        (_, 4 | 6 | 8 | 16 | 32) => true,
        (op, width) => {
            op == Op::TypeInt && width > 0 && has(Capability::ArbitraryPrecisionIntegersALTERA)
        }
    };
    ensure!(
        is_allowed,
        "the module has no capability for numbers of {} bits",
        c.word(0)
    );
    ensure!(
        c.op == Op::TypeFloat || c.word(1) <= 1,
        "signedness is 0 or 1"
    );
    Ok(())
}

fn vector(c: &Check<'_>) -> Checked {
    if !c.matches(c.id(0), Want::Pointer) {
        part_matches(c, sized(Class::Plain, Size::Scalar))?;
    }
    ensure!(
        matches!(c.word(1), 2..=4 | 8 | 16)
            || c.facts.has(Capability::LongVectorEXT)
            || c.facts.has(Capability::VectorAnyINTEL),
        "a vector cannot have {} components",
        c.word(1)
    );
    Ok(())
}

fn length(c: &Check<'_>, length: Id) -> Checked {
    c.constant(length)?;
    c.value(length, INT)?;
    ensure!(
        c.module.constant_bits(length) != Some(0) && !c.is_negative(length),
        "the length {} must be at least 1",
        length
    );
    Ok(())
}

fn structure(c: &Check<'_>) -> Checked {
    within_limit(c.count(), MAX_MEMBERS, "members")?;
    let depth = c.of(c.module.result(c.inst)).struct_depth;
    within_limit(depth as usize, MAX_STRUCT_DEPTH, "levels of structs")?;
    c.ids(0).try_for_each(|member| data_type(c, member))
}
