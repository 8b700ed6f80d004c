//! Letting the device compute floats with less precision.

use crate::analysis::{ScalarKind, TypeShape};
use crate::grammar::{Class, Decoration, Op};
use crate::ir::{Adaptation, Id, Inst, Module, Type};
use crate::passes::{Context, Pass, PassResult, Rewrite};

pub(super) const PASS: Pass = Pass::per_function(
    "relax-float-ops",
    "gives every operation on 32-bit floats RelaxedPrecision",
    &[RELAX],
    relax,
)
.adapting();

const RELAX: Rewrite = Rewrite::new("relax-precision", "gives an operation RelaxedPrecision");

fn relax(cx: &mut Context<'_>, function: Id) -> PassResult {
    for inst in cx.body(function).collect::<Vec<_>>() {
        let value = cx.result(inst);
        let says = |decoration| cx.has_decoration(value, decoration);
        if can_be_relaxed(cx, inst)
            && !says(Decoration::RelaxedPrecision)
            && !says(Decoration::NoContraction)
        {
            let done = cx.rewrite(RELAX, inst, |edit| {
                edit.decorate(value, Decoration::RelaxedPrecision, &[]);
                Adaptation::Relaxed { value }
            })?;
            cx.announce(done);
        }
    }
    Ok(())
}

/// Whether `ty` is a 32-bit float, or a vector or a matrix of them.
pub(super) fn is_single(module: &Module, ty: Id) -> bool {
    let shape = match module.ty(ty) {
        Type::Matrix { column, .. } => TypeShape::of(module, column),
        _ => TypeShape::of(module, ty),
    };
    shape.is_plain() && (shape.kind, shape.width) == (ScalarKind::Float, 32)
}

fn can_be_relaxed(module: &Module, inst: Inst) -> bool {
    let gives_single = is_single(module, module.result_type(inst));
    match (module.op(inst), module.op(inst).info().map(|it| it.class)) {
        // The bits are what matters here.
        (Op::Bitcast | Op::QuantizeToF16, _) => false,
        (Op::Load | Op::Phi | Op::Select, _) => gives_single,
        (Op::ExtInst, _) => gives_single && module.glsl(inst).is_some(),
        (_, Some(Class::RelationalAndLogical)) => {
            let mut operands = module.id_operands(inst);
            operands.any(|id| is_single(module, module.type_of(id)))
        }
        (
            _,
            Some(
                Class::Arithmetic
                | Class::Composite
                | Class::Conversion
                | Class::Derivative
                | Class::Image,
            ),
        ) => gives_single,
        _ => false,
    }
}
