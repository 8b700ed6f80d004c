//! The rules that one instruction must keep, a file for each family.

mod annotation;
mod arithmetic;
mod composite;
mod constant;
mod control;
mod debug;
mod extension;
mod function;
mod glsl;
mod image;
mod memory;
mod pointer;
mod sync;
mod types;

pub(super) use types::UniqueTypes;

use super::check::Check;
use super::error::{Checked, ensure};
use crate::grammar::{Class, ExtSet, Glsl, Op};
use crate::ir::{Type, ops};

/// Checks an instruction whose ids are all defined. One that no family knows is accepted.
pub(super) fn check(c: &Check<'_>) -> Checked {
    match by_family(c) {
        Err(breach) if pointer::awaits_legalization(c, breach.violation()) => Ok(()),
        checked => checked,
    }
}

fn by_family(c: &Check<'_>) -> Checked {
    let Some(info) = c.op.info() else {
        return Ok(());
    };
    if let Some(signature) = extension::signature(c.op) {
        return c.signature(signature).and_then(|()| extension::check(c));
    }
    match info.class {
        Class::Debug | Class::Annotation => annotation::check(c),
        Class::TypeDeclaration => types::check(c),
        Class::ConstantCreation => constant::check(c),
        Class::Memory => memory::check(c),
        Class::Function => function::check(c),
        Class::ControlFlow => control::check(c),
        Class::Composite => composite::check(c),
        Class::Image => image::check(c),
        Class::Atomic | Class::Barrier | Class::NonUniform => sync::check(c),
        Class::Arithmetic
        | Class::Bit
        | Class::RelationalAndLogical
        | Class::Conversion
        | Class::Derivative => arithmetic::check(c),
        _ => match c.op {
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => extended(c),
            Op::Undef => undef(c),
            _ => Ok(()),
        },
    }?;
    pointer::check_result(c)
}

fn extended(c: &Check<'_>) -> Checked {
    let ops::AnyExtInst { set, .. } = c.view()?;
    c.defined_by(set, Op::ExtInstImport)?;
    match c.module.ext_inst(c.inst) {
        Some((ExtSet::Glsl, number)) => glsl::check(c, Glsl(number)),
        Some((ExtSet::OpenClDebugInfo100 | ExtSet::ShaderDebugInfo, _)) => debug::check(c),
        _ => Ok(()),
    }
}

fn undef(c: &Check<'_>) -> Checked {
    ensure!(c.module.ty(c.ty) != Type::Void, VoidValue);
    computable(c)
}

/// Requires a result type that the module can compute with, and not only store.
fn computable(c: &Check<'_>) -> Checked {
    ensure!(!c.types[c.ty].is_storage_only, StorageOnly { id: c.ty });
    Ok(())
}

/// Requires that `count` is within one of SPIR-V's universal limits.
fn within_limit(count: usize, limit: usize, what: &'static str) -> Checked {
    ensure!(count <= limit, UniversalLimit { count, what, limit });
    Ok(())
}
