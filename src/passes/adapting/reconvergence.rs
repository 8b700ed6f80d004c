//! Turning maximal reconvergence on or off for every entry point.

use crate::analysis::{CallGraph, Cfg, undeclared_join};
use crate::grammar::{Capability, ExecutionMode, Op};
use crate::ir::{Adaptation, At, Id, Inst, Operand, Section, ops};
use crate::passes::{Context, Pass, PassError, PassResult, Rewrite};

pub(super) const PASS: Pass = Pass::new(
    "modify-maximal-reconvergence",
    "gives every entry point MaximallyReconvergesKHR, or takes it away",
    &[ADD, REMOVE],
    |cx| match cx.text_argument() {
        "add" => add(cx),
        _ => remove(cx),
    },
)
.with_text_argument("add or remove", |text| match text {
    "add" | "remove" => Ok(()),
    _ => Err("needs =add or =remove"),
})
.adapting();

const ADD: Rewrite = Rewrite::new(
    "add-reconvergence",
    "gives an entry point MaximallyReconvergesKHR",
);
const REMOVE: Rewrite = Rewrite::new(
    "remove-reconvergence",
    "takes MaximallyReconvergesKHR and its extension from a module",
);

const MODE: ExecutionMode = ExecutionMode::MaximallyReconvergesKHR;
const EXTENSION: &str = "SPV_KHR_maximal_reconvergence";

fn add(cx: &mut Context<'_>) -> PassResult {
    let entries: Vec<Id> = cx.entry_functions().collect();
    for function in CallGraph::new(cx).reachable_from(entries.iter().copied()) {
        let cfg = Cfg::new(cx, function);
        if let Some(&block) =
            (cfg.blocks().iter()).find(|&&it| undeclared_join(cx, &cfg, it).is_some())
        {
            return Err(PassError::Refused(format!(
                "paths join at or after {} where no construct says so, which maximal reconvergence forbids",
                cx.show_id(block)
            )));
        }
    }
    for function in entries {
        if let Some(place) = cx.def(function)
            && !cx.users(function).any(|user| cx.asks_to_reconverge(user))
        {
            cx.rewrite(ADD, place, |edit| {
                edit.add_capability(Capability::Shader);
                edit.add_extension(EXTENSION);
                let operands = [Operand::Id(function), MODE.0.into()];
                edit.add(
                    At::EndOf(Section::ExecutionModes),
                    Op::ExecutionMode,
                    operands,
                );
            })?;
        }
    }
    Ok(())
}

fn remove(cx: &mut Context<'_>) -> PassResult {
    let all = cx.section(Section::ExecutionModes);
    let modes: Vec<Inst> = all.filter(|&it| cx.asks_to_reconverge(it)).collect();
    let Some(&place) = modes
        .first()
        .or(cx.extension_declarations(EXTENSION).first())
    else {
        return Ok(());
    };
    let dropped = |it: ops::ExecutionMode| Adaptation::DroppedMode {
        function: it.entry_point,
        mode: MODE,
    };
    let dropped: Vec<_> = modes
        .iter()
        .filter_map(|&it| cx.get(it))
        .map(dropped)
        .collect();
    let done = cx.rewrite(REMOVE, place, |edit| {
        modes.into_iter().for_each(|mode| edit.remove(mode));
        edit.remove_extension(EXTENSION);
    })?;
    cx.announce(dropped.into_iter().filter(|_| done.is_some()));
    Ok(())
}
