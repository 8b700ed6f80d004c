//! Moving variables to other descriptor sets and bindings.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::number_pair;
use crate::analysis::{Binding, CallGraph, bound_variables};
use crate::grammar::{Decoration, Op, StorageClass};
use crate::ir::{Id, Module, ops};
use crate::passes::{Context, Pass, PassResult, Rewrite};

pub(super) const SWITCH_SET: Pass = Pass::new(
    "switch-descriptorset",
    "moves the variables of one descriptor set to another",
    &[MOVE_TO_SET],
    switch_set,
)
.with_text_argument("FROM:TO, the numbers of the two sets", |text| {
    number_pair(text)
        .map(drop)
        .ok_or("needs two sets, as in =7:31")
})
.adapting();

pub(super) const RESOLVE_CONFLICTS: Pass = Pass::new(
    "resolve-binding-conflicts",
    "gives descriptors of different types different bindings",
    &[MOVE_TO_BINDING],
    resolve_conflicts,
)
.adapting();

const MOVE_TO_SET: Rewrite =
    Rewrite::new("move-to-set", "moves a variable to another descriptor set");
const MOVE_TO_BINDING: Rewrite = Rewrite::new(
    "move-to-binding",
    "moves a variable to the next binding that is free",
);

fn switch_set(cx: &mut Context<'_>) -> PassResult {
    let Some((from, to)) = number_pair(cx.text_argument()).filter(|(from, to)| from != to) else {
        return Ok(());
    };
    for (variable, old) in bound_variables(cx) {
        if old.set == from {
            rebind(
                cx,
                MOVE_TO_SET,
                (variable, old),
                Decoration::DescriptorSet,
                to,
            )?;
        }
    }
    Ok(())
}

fn rebind(
    cx: &mut Context<'_>,
    rewrite: Rewrite,
    (variable, old): (Id, Binding),
    decoration: Decoration,
    to: u32,
) -> PassResult {
    let done = cx.rewrite(rewrite, cx.def(variable).unwrap_or_default(), |edit| {
        edit.set_decoration(variable, None, decoration, to);
        old.moved_to(variable, 0)
    })?;
    cx.announce(done);
    Ok(())
}

/// Of the descriptors that share a binding, the first in this order keeps it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Kind {
    UniformBuffer,
    StorageBuffer,
    Combined,
    Image { sampled: u32 },
    Other,
    Sampler,
}

impl Kind {
    fn of(module: &Module, variable: Id) -> Kind {
        let ty = module.block_type(variable);
        match (module.op_of(ty), module.get_def(ty)) {
            (_, Some(ops::TypeImage { sampled, .. })) => Kind::Image { sampled },
            (Op::TypeSampledImage, _) => Kind::Combined,
            (Op::TypeSampler, _) => Kind::Sampler,
            _ if module.storage_class(variable) == Some(StorageClass::UniformConstant) => {
                Kind::Other
            }
            _ if module.storage_class(variable) == Some(StorageClass::Uniform)
                && module.has_decoration(ty, Decoration::Block) =>
            {
                Kind::UniformBuffer
            }
            _ => Kind::StorageBuffer,
        }
    }
}

/// Variables of one binding and one kind are views of one descriptor, and stay together.
type Descriptor = (Binding, Kind);

/// Each entry point's descriptors keep their order, and each must come after the one before it. Since
/// every such order is part of one order of all descriptors, one walk in that order settles them all.
fn resolve_conflicts(cx: &mut Context<'_>) -> PassResult {
    let variables = bound_variables(cx);
    let mut used_in: FxHashMap<Id, Vec<Descriptor>> = FxHashMap::default();
    for &(variable, binding) in &variables {
        let descriptor = (binding, Kind::of(cx, variable));
        for function in cx.users(variable).filter_map(|it| cx.function_of(it)) {
            used_in.entry(function).or_default().push(descriptor);
        }
    }
    let graph = CallGraph::new(cx);
    let mut comes_after: BTreeMap<Descriptor, Vec<Descriptor>> = BTreeMap::new();
    for entry in cx.entry_functions() {
        let functions = graph.reachable_from([entry]);
        let mut used: Vec<Descriptor> = functions
            .iter()
            .filter_map(|it| used_in.get(it))
            .flatten()
            .copied()
            .collect();
        used.sort_unstable();
        used.dedup();
        for pair in used
            .windows(2)
            .filter(|pair| pair[0].0.set == pair[1].0.set)
        {
            comes_after.entry(pair[1]).or_default().push(pair[0]);
        }
    }
    let mut moved: FxHashMap<Descriptor, u32> = FxHashMap::default();
    for (descriptor, earlier) in comes_after {
        let next_free = |it: &Descriptor| moved.get(it).unwrap_or(&it.0.binding).saturating_add(1);
        let least = earlier.iter().map(next_free).max();
        moved.extend(
            least
                .filter(|&it| it > descriptor.0.binding)
                .map(|it| (descriptor, it)),
        );
    }
    for (variable, old) in variables {
        if let Some(&to) = moved.get(&(old, Kind::of(cx, variable))) {
            rebind(
                cx,
                MOVE_TO_BINDING,
                (variable, old),
                Decoration::Binding,
                to,
            )?;
        }
    }
    Ok(())
}
