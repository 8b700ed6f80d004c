//! Splitting each combined image sampler into an image and a sampler of the same binding.
//!
//! Every pointer to combined descriptors gets two twins, one for the images and one for the samplers,
//! and so does every parameter. A load becomes two, and an `OpSampledImage` of them. That cannot be
//! passed to a function, so all variables and functions change in one rewrite.

use rustc_hash::FxHashMap;

use crate::grammar::{Decoration, Dim, Op, StorageClass};
use crate::ir::{At, Editor, Id, Inst, Module, Operand, Section, Type, Use, ops};
use crate::passes::{Context, Pass, PassError, PassResult, Rewrite};

pub(super) const PASS: Pass = Pass::new(
    "split-combined-image-sampler",
    "splits each combined image sampler into an image and a sampler of the same binding",
    &[SPLIT],
    split_all,
);

const SPLIT: Rewrite = Rewrite::new(
    "split-combined-samplers",
    "replaces the combined image samplers, and the parameters that take them, by two of each",
);

const SUFFIXES: [&str; 2] = ["_image", "_sampler"];

/// The image, and the sampler.
type Halves = [Id; 2];

/// Whether `ty` is a sampled image, an array of them, or a pointer to such descriptors. A texel buffer has no sampler.
fn is_combined(module: &Module, ty: Id) -> bool {
    let held = match module.ty(ty) {
        Type::Pointer {
            storage: StorageClass::UniformConstant,
            pointee,
        } => pointee,
        _ => ty,
    };
    let Type::SampledImage { image } = module.ty(module.without_arrays(held)) else {
        return false;
    };
    module
        .get_def(image)
        .is_some_and(|it: ops::TypeImage| it.dim != Dim::Buffer)
}

/// Whether `inst` is a type that the pass leaves no use for, or that of a function which takes a combined value.
fn is_doomed_type(module: &Module, inst: Inst) -> bool {
    match module.ty(module.result(inst)) {
        Type::Function { parameters, .. } => parameters.iter().any(|it| is_combined(module, it)),
        Type::SampledImage { .. } => false,
        _ => module.op(inst).is_type() && is_combined(module, module.result(inst)),
    }
}

fn split_all(cx: &mut Context<'_>) -> PassResult {
    let types: Vec<Inst> = cx
        .section(Section::Globals)
        .filter(|&it| is_doomed_type(cx, it))
        .collect();
    let Some(&first) = types.first() else {
        return Ok(());
    };
    if let Some(value) = cx.instructions().find_map(|inst| unsplittable(cx, inst)) {
        return Err(PassError::Refused(format!(
            "{} is a combined image sampler that is stored, chosen or used as part of an array value; optimize the module first",
            cx.show_id(value)
        )));
    }
    cx.rewrite(SPLIT, first, |edit| {
        let code: Vec<Inst> = edit.instructions().collect();
        let mut splitter = Splitter {
            edit,
            halves: FxHashMap::default(),
            replaced: Vec::new(),
        };
        code.into_iter().for_each(|inst| _ = splitter.visit(inst));
        for inst in splitter.replaced.into_iter().rev() {
            edit.remove(inst);
        }
        for ty in types.into_iter().rev() {
            if !edit.is_used(edit.result(ty)) {
                edit.remove(ty);
            }
        }
    })?;
    Ok(())
}

/// A combined value that `inst` defines or uses in a way that has no twins.
fn unsplittable(module: &Module, inst: Inst) -> Option<Id> {
    let is_value = |id| module.op_of(module.type_of(id)) == Op::TypeSampledImage;
    let is_it =
        |&id: &Id| is_combined(module, module.type_of(id)) && module.op_of(id) != Op::Function;
    let has_twins = |op| {
        matches!(
            op,
            Op::Variable
                | Op::FunctionParameter
                | Op::AccessChain
                | Op::InBoundsAccessChain
                | Op::CopyObject
        )
    };
    let (op, result) = (module.op(inst), module.result(inst));
    if is_it(&result) && !is_value(result) && (!has_twins(op) || module.pointee(result).is_none()) {
        return Some(result);
    }
    let mut operands = module.needed_ids(inst).filter(is_it);
    match op {
        Op::FunctionCall => operands.find(|&id| is_value(id) && !has_known_halves(module, id)),
        _ if has_twins(op) || op == Op::Load || module.is_non_semantic(inst) => None,
        Op::Store
        | Op::Phi
        | Op::Select
        | Op::ReturnValue
        | Op::CompositeConstruct
        | Op::CompositeInsert => operands.next(),
        _ => operands.find(|&id| !is_value(id)),
    }
}

fn has_known_halves(module: &Module, value: Id) -> bool {
    let source = module.base_pointer(value);
    match module.get_def(source) {
        Some(ops::Load { pointer, .. }) => is_combined(module, module.type_of(pointer)),
        None => matches!(
            module.op_of(source),
            Op::FunctionParameter | Op::SampledImage
        ),
    }
}

struct Splitter<'e, 'm> {
    edit: &'e mut Editor<'m>,
    /// The twins of each type and value.
    halves: FxHashMap<Id, Halves>,
    /// What goes once its users have.
    replaced: Vec<Inst>,
}

impl Splitter<'_, '_> {
    fn visit(&mut self, inst: Inst) -> Option<()> {
        let (op, result) = (self.edit.op(inst), self.edit.result(inst));
        match op {
            Op::TypeFunction if is_doomed_type(self.edit, inst) => self.function_type(inst),
            Op::FunctionCall => {
                let operands = self.edit.id_operands(inst).collect::<Vec<_>>();
                let spread = self.spread(&operands);
                (spread.len() != operands.len()).then(|| self.edit.replace(inst, op, spread))
            }
            _ if op.is_type() && is_combined(self.edit, result) => self.declare_types(result),
            _ if !is_combined(self.edit, self.edit.result_type(inst)) => None,
            Op::SampledImage => {
                let ops::SampledImage { image, sampler } = self.edit.get(inst)?;
                self.halves.insert(result, [image, sampler]).map(drop)
            }
            Op::CopyObject => {
                let halves = *self.halves.get(&self.edit.pointer_source(inst)?)?;
                self.halves.insert(result, halves);
                self.replaced
                    .extend(self.edit.pointee(result).map(|_| inst));
                Some(())
            }
            Op::Variable
            | Op::FunctionParameter
            | Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::Load => self.value(inst),
            _ => None,
        }
    }

    fn spread(&self, ids: &[Id]) -> Vec<Id> {
        let spread = |id| {
            self.halves
                .get(id)
                .map_or(std::slice::from_ref(id), |both| &both[..])
        };
        ids.iter().flat_map(spread).copied().collect()
    }

    fn declare_types(&mut self, ty: Id) -> Option<()> {
        let edit = &mut *self.edit;
        let pointer_to =
            |edit: &mut Editor<'_>, ty| edit.pointer_type(StorageClass::UniformConstant, ty);
        let halves = match edit.ty(ty) {
            Type::SampledImage { image } => {
                pointer_to(edit, image);
                let sampler = edit.sampler_type();
                pointer_to(edit, sampler);
                [image, sampler]
            }
            Type::Pointer { pointee, .. } => {
                self.halves.get(&pointee)?.map(|it| pointer_to(edit, it))
            }
            _ => {
                let length = edit.get_def(ty).map(|it: ops::TypeArray| it.length);
                self.halves.get(&edit.member_type(ty, 0)?)?.map(|element| {
                    let array = match length {
                        Some(length) => edit.array_type(element, length),
                        None => edit.runtime_array_type(element),
                    };
                    pointer_to(edit, array);
                    array
                })
            }
        };
        self.halves.insert(ty, halves).map(drop)
    }

    fn function_type(&mut self, inst: Inst) -> Option<()> {
        let ops::TypeFunction {
            return_type,
            parameter_types,
        } = self.edit.get(inst)?;
        let parameters = self.spread(&parameter_types.iter().collect::<Vec<_>>());
        let new = self.edit.function_type(return_type, parameters);
        if self.edit.name(new).is_none() {
            self.edit.name_after(self.edit.result(inst), new, "");
        }
        self.edit.replace_uses(self.edit.result(inst), new);
        Some(())
    }

    /// Gives the variable, parameter, access chain or load `inst` its twins.
    fn value(&mut self, inst: Inst) -> Option<()> {
        let (op, result) = (self.edit.op(inst), self.edit.result(inst));
        let types = *self.halves.get(&self.edit.result_type(inst))?;
        let source = self
            .edit
            .id_operands(inst)
            .next()
            .filter(|_| op != Op::Variable);
        let sources = source
            .map(|it| self.halves.get(&it).copied().ok_or(()))
            .transpose()
            .ok()?;
        let at = if op == Op::Variable {
            At::EndOf(Section::Globals)
        } else {
            At::Before(inst)
        };
        let edit = &mut *self.edit;
        let halves = [0, 1].map(|side| {
            let mut operands: Vec<Operand> = edit.operands(inst).collect();
            if let Some(sources) = sources {
                operands[0] = sources[side].into();
            }
            let half = edit.add_value(at, op, types[side], operands);
            // A load's own name stays on the `OpSampledImage`.
            if op != Op::Load {
                edit.name_after(result, half, SUFFIXES[side]);
            }
            edit.list_beside(result, half);
            half
        });
        let kinds: Vec<Decoration> = edit.decorations(result).map(|it| it.decoration).collect();
        for kind in kinds {
            halves
                .into_iter()
                .for_each(|half| edit.copy_decorations(result, half, |it| it == kind));
        }
        self.halves.insert(result, halves);
        if edit.pointee(result).is_none() {
            self.combine_where_used(inst, halves);
        }
        let stays = op == Op::Load && self.edit.op(inst) == Op::SampledImage;
        self.replaced.extend((!stays).then_some(inst));
        Some(())
    }

    /// Gives the users of the load or parameter `inst` an `OpSampledImage` in their own block.
    fn combine_where_used(&mut self, inst: Inst, halves: Halves) {
        let edit = &mut *self.edit;
        let (result, ty) = (edit.result(inst), edit.result_type(inst));
        let uses = edit
            .uses(result)
            .filter(|it| edit.op(it.user) != Op::FunctionCall);
        for used in uses.collect::<Vec<Use>>() {
            if edit.block_of(used.user) == edit.block_of(inst) {
                edit.replace(inst, Op::SampledImage, halves);
            } else {
                let combined = edit.add_value(At::Before(used.user), Op::SampledImage, ty, halves);
                edit.copy_decorations(result, combined, |_| true);
                edit.set_use(used, combined);
                self.halves.insert(combined, halves);
            }
        }
    }
}
