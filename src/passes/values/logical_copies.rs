//! Taking a struct or an array apart before it changes its layout, so that only the parts are copied.

use super::term::Term;
use crate::grammar::Op;
use crate::ir::{Id, Inst, Module, ops};
use crate::passes::{Context, PassResult, Rewrite};

pub(super) const COPY_PART: Rewrite = Rewrite::new(
    "copy-extracted-part",
    "extracts from the source of an OpCopyLogical, and copies just that part",
);

pub(super) fn narrow(cx: &mut Context<'_>, function: Id) -> PassResult {
    let is_copy = |&inst: &Inst| cx.op(inst) == Op::CopyLogical;
    let mut copies: Vec<Inst> = cx.body(function).filter(is_copy).collect();
    while let Some(copy) = copies.pop() {
        let users: Vec<Inst> = cx.users(cx.result(copy)).collect();
        // If anything needs the whole, a part costs less as it is.
        if users
            .iter()
            .any(|&user| cx.op(user) != Op::CompositeExtract)
        {
            continue;
        }
        for extract in users {
            if let Some(term) = from_source(cx, extract, copy) {
                cx.rewrite(COPY_PART, extract, |edit| term.replace(edit, extract))?;
                copies.extend((cx.op(extract) == Op::CopyLogical).then_some(extract));
            }
        }
    }
    Ok(())
}

fn from_source(module: &Module, extract: Inst, copy: Inst) -> Option<Term> {
    let ops::CompositeExtract { indices, .. } = module.get(extract)?;
    let ops::CopyLogical { operand } = module.get(copy)?;
    let ty = module.part_type(module.type_of(operand), indices)?;
    let part = Term::indexed(Op::CompositeExtract, ty, [operand.into()], indices);
    Some(match module.result_type(extract) {
        same if same == ty => part,
        other => Term::Op(Op::CopyLogical, other, vec![part]),
    })
}
