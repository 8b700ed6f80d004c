//! Vulkan allows an array of descriptors only one dimension.

use crate::analysis::{TypeShape, access_path, bound_variables, is_descriptor_array};
use crate::grammar::Op;
use crate::ir::{At, Editor, Id, Inst, Module, Type};
use crate::passes::{Context, Pass, PassResult, Rewrite};

pub(super) const PASS: Pass = Pass::new(
    "legalize-multidim-array",
    "turns each array of arrays of descriptors into one array",
    &[FLATTEN],
    flatten_all,
);

const FLATTEN: Rewrite = Rewrite::new(
    "flatten-descriptor-array",
    "gives an array of descriptors one dimension, and computes each index into it",
);

/// SPIR-V allows an access chain no more indices than this.
const MAX_DIMENSIONS: usize = 255;

fn flatten_all(cx: &mut Context<'_>) -> PassResult {
    for (variable, _) in bound_variables(cx) {
        if let Some((nest, place)) = Nest::of(cx, variable).zip(cx.def(variable)) {
            cx.rewrite(FLATTEN, place, |edit| nest.flatten(edit, place))?;
        }
    }
    Ok(())
}

/// A variable that is an array of arrays of descriptors, and is only indexed.
struct Nest {
    /// The length of each dimension but the first.
    inner: Vec<u32>,
    /// How many descriptors it has, unless the first dimension is unbounded.
    total: Option<u32>,
    element: Id,
    /// The pointers to it and to its rows, each after its base.
    rows: Vec<Inst>,
    /// The access chains that first reach a descriptor.
    chains: Vec<Inst>,
}

impl Nest {
    fn of(module: &Module, variable: Id) -> Option<Nest> {
        let whole = module
            .pointee(variable)
            .filter(|_| is_descriptor_array(module, variable))?;
        let length = |ty| u32::try_from(module.member_count(ty)?).ok();
        let (mut inner, mut element) = (Vec::new(), module.member_type(whole, 0)?);
        while module.without_arrays(element) != element && inner.len() < MAX_DIMENSIONS {
            inner.push(length(element)?);
            element = module.member_type(element, 0)?;
        }
        let row = inner
            .iter()
            .try_fold(1u32, |all, &it| all.checked_mul(it))?;
        let total = match module.ty(whole) {
            _ if inner.is_empty() => return None,
            Type::RuntimeArray { .. } => None,
            _ => Some(length(whole)?.checked_mul(row)?),
        };
        let (mut rows, mut chains, mut open) = (Vec::new(), Vec::new(), vec![variable]);
        while let Some(pointer) = open.pop() {
            for user in module.users(pointer) {
                let derived = module.result(user);
                if module.pointer_source(user) != Some(pointer)
                    || access_path(module, derived).0 != variable
                {
                    return None;
                } else if access_path(module, derived).1.len() > inner.len() {
                    chains.push(user);
                } else {
                    rows.push(user);
                    open.push(derived);
                }
            }
        }
        Some(Nest {
            inner,
            total,
            element,
            rows,
            chains,
        })
    }

    fn flatten(&self, edit: &mut Editor<'_>, declaration: Inst) -> Option<()> {
        let variable = edit.result(declaration);
        let array = match self.total {
            Some(total) => {
                let length = edit.uint_constant(total);
                edit.array_type(self.element, length)
            }
            None => edit.runtime_array_type(self.element),
        };
        let pointer = edit.pointer_type(edit.storage_class(variable)?, array);
        edit.set_type(declaration, pointer);
        for &chain in &self.chains {
            let (_, path) = access_path(edit, edit.result(chain));
            let (dimensions, rest) = path.split_at(self.inner.len() + 1);
            let index = self.flat_index(edit, At::Before(chain), dimensions);
            edit.copy_non_uniform(edit.result(chain), index);
            edit.replace(
                chain,
                edit.op(chain),
                [variable, index].iter().chain(rest).copied(),
            );
        }
        self.rows.iter().rev().for_each(|&row| edit.remove(row));
        Some(())
    }

    fn flat_index(&self, edit: &mut Editor<'_>, at: At, indices: &[Id]) -> Id {
        let uint = edit.int_type(32, false);
        let word = |edit: &mut Editor<'_>, index| match TypeShape::of_value(edit, index).width {
            32 => index,
            _ => edit.add_value(at, Op::UConvert, uint, [index]),
        };
        let mut flat = word(edit, indices[0]);
        for (&index, &length) in indices[1..].iter().zip(&self.inner) {
            let (index, length) = (word(edit, index), edit.uint_constant(length));
            let start = edit.add_value(at, Op::IMul, uint, [flat, length]);
            flat = edit.add_value(at, Op::IAdd, uint, [start, index]);
        }
        flat
    }
}
