//! Which values go into an `Invariant` output.
//!
//! Two shaders that compute such an output by the same expression must get the same bits, whatever
//! else each of them does with its parts. So that expression is not regrouped.

use rustc_hash::FxHashSet;

use crate::grammar::{Decoration, Op};
use crate::ir::{Id, Module, View};

/// A search looks at no more uses than this. Past it, the worst is assumed.
const MAX_USES: usize = 512;

/// Whether an `Invariant` output may depend on `value`: directly, through memory or through a branch.
pub(crate) fn may_feed_invariant(module: &Module, value: Id) -> bool {
    module.may_mention(Decoration::Invariant) && follow_uses(module, value).is_none()
}

/// Returns `None` on finding that it may.
fn follow_uses(module: &Module, value: Id) -> Option<()> {
    let (mut pending, mut seen) = (vec![value], FxHashSet::default());
    let mut budget = MAX_USES;
    while let Some(value) = pending.pop() {
        for user in module.users(value) {
            budget = budget.checked_sub(1)?;
            let next = match module.view(user) {
                View::Store { pointer, .. } => {
                    let variable = module.base_pointer(pointer);
                    let is_harmless = module.op_of(variable).is_variable()
                        && !module.reaches_marked(pointer, Decoration::Invariant);
                    is_harmless.then_some(variable)?
                }
                _ if module.op(user) == Op::ImageWrite || module.is_non_semantic(user) => continue,
                _ => module.is_removable(user).then_some(module.result(user))?,
            };
            pending.extend(seen.insert(next).then_some(next));
        }
    }
    Some(())
}
