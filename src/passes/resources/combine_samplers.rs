//! Turning an image, and the sampler of its binding, into one combined image sampler.

use super::number_pair;
use crate::analysis::{Binding, bound_variables};
use crate::grammar::{Dim, Op, StorageClass};
use crate::ir::{At, Editor, Id, Inst, Module, Operand, ops};
use crate::passes::{Context, Pass, PassError, PassResult, Rewrite};

pub(super) const PASS: Pass = Pass::new(
    "convert-to-sampled-image",
    "turns the images of the given bindings into combined image samplers",
    &[COMBINE],
    combine_all,
)
.with_text_argument("SET:BINDING pairs, with spaces between them", |text| {
    bindings(text)
        .map(drop)
        .ok_or("needs SET:BINDING pairs, as in \"0:5 1:2\"")
})
.adapting();

const COMBINE: Rewrite = Rewrite::new(
    "combine-image",
    "loads a combined image sampler in place of an image and the sampler of its binding",
);

fn bindings(text: &str) -> Option<Vec<Binding>> {
    let pairs = text.split_whitespace().map(number_pair);
    let mut all: Vec<Binding> = pairs
        .map(|pair| pair.map(|(set, binding)| Binding { set, binding }))
        .collect::<Option<_>>()?;
    all.sort_unstable();
    (!all.is_empty()).then_some(all)
}

fn combine_all(cx: &mut Context<'_>) -> PassResult {
    const STORAGE_IMAGE: u32 = 2;
    let wanted = bindings(cx.text_argument()).unwrap_or_default();
    for (variable, binding) in bound_variables(cx) {
        let (Ok(_), Some(place)) = (wanted.binary_search(&binding), cx.def(variable)) else {
            continue;
        };
        let Some(image) = cx.get_def::<ops::TypeImage>(cx.block_type(variable)) else {
            continue;
        };
        let is_only_loaded = cx.users(variable).all(|user| cx.op(user) == Op::Load);
        if image.sampled == STORAGE_IMAGE
            || image.dim == Dim::Buffer
            || cx.pointee(variable) != Some(cx.block_type(variable))
            || !is_only_loaded
        {
            return Err(PassError::Refused(format!(
                "{} must be a single sampled image that is only loaded; inline the calls and split the arrays first",
                cx.show_id(variable)
            )));
        }
        let done = cx.rewrite(COMBINE, place, |edit| {
            combine(edit, place, binding);
            binding.moved_to(variable, 0)
        })?;
        cx.announce(done);
    }
    Ok(())
}

fn combine(edit: &mut Editor<'_>, declaration: Inst, binding: Binding) {
    let variable = edit.result(declaration);
    let image_type = edit.block_type(variable);
    let combined_type = edit.sampled_image_type(image_type);
    let pointer = edit.pointer_type(StorageClass::UniformConstant, combined_type);
    edit.set_type(declaration, pointer);
    for load in edit.users(variable).collect::<Vec<_>>() {
        let operands: Vec<Operand> = edit.operands(load).collect();
        let combined = edit.add_value(At::Before(load), Op::Load, combined_type, operands);
        let image = edit.result(load);
        edit.copy_decorations(image, combined, |_| true);
        edit.replace(load, Op::Image, [combined]);
        for user in edit.users(image).collect::<Vec<_>>() {
            if let Some(ops::SampledImage { sampler, .. }) = edit.get(user)
                && edit.result_type(user) == combined_type
                && is_loaded_from(edit, sampler, binding)
            {
                edit.replace_with(user, combined);
                edit.remove_if_unused(sampler);
            }
        }
        edit.remove_if_unused(image);
    }
}

fn is_loaded_from(module: &Module, value: Id, binding: Binding) -> bool {
    module
        .get_def(value)
        .and_then(|load: ops::Load| Binding::of(module, load.pointer))
        == Some(binding)
}
