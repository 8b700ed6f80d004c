//! HLSL interpolates a value, and SPIR-V the input variable that it was loaded from.

use crate::grammar::StorageClass;
use crate::ir::{Id, ops};
use crate::passes::{Context, Pass, PassResult, Rewrite};

pub(super) const PASS: Pass = Pass::per_function(
    "interpolate-fixup",
    "gives each InterpolateAt instruction a pointer, where it has a loaded value",
    &[USE_POINTER],
    use_pointers,
);

const USE_POINTER: Rewrite = Rewrite::new(
    "interpolate-pointer",
    "interpolates an input variable in place of its loaded value",
);

fn use_pointers(cx: &mut Context<'_>, function: Id) -> PassResult {
    for inst in cx.body(function).collect::<Vec<_>>() {
        if let Some(ops::glsl::AnyInterpolate { interpolant, .. }) = cx.get(inst)
            && let Some(ops::Load { pointer, .. }) = cx.get_def(interpolant)
            && cx.storage_class(pointer) == Some(StorageClass::Input)
        {
            cx.rewrite(USE_POINTER, inst, |edit| {
                edit.set(inst, ops::glsl::AnyInterpolate::interpolant, pointer)
            })?;
        }
    }
    Ok(())
}
