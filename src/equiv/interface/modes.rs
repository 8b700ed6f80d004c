//! The stage and the execution modes.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use smallvec::SmallVec;

use super::qualities::declared_value;
use super::usage::Usage;
use super::{Kept, changed, same};
use crate::grammar::{ExecutionMode, Op};
use crate::ir::ops;

/// A mode with its arguments: for an id, its value or a type's width, if that is known.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Mode(ExecutionMode, SmallVec<[Option<u64>; 3]>);

impl Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)?;
        self.1
            .iter()
            .flatten()
            .try_for_each(|it| write!(f, " {it}"))
    }
}

impl Mode {
    /// Whether it only takes liberties from the device, so that it may be added.
    fn is_guarantee(&self) -> bool {
        matches!(
            self.0,
            ExecutionMode::ContractionOff
                | ExecutionMode::DenormPreserve
                | ExecutionMode::SignedZeroInfNanPreserve
                | ExecutionMode::SubgroupUniformControlFlowKHR
                | ExecutionMode::MaximallyReconvergesKHR
        )
    }

    /// Whether it only tells the device what the shader will not do, so that it may be dropped.
    fn is_promise(&self) -> bool {
        matches!(
            self.0,
            ExecutionMode::DepthGreater | ExecutionMode::DepthLess | ExecutionMode::DepthUnchanged
        )
    }
}

pub(super) fn compare(before: &Usage<'_>, after: &Usage<'_>) -> Kept {
    same(
        "stage",
        "the entry point",
        [Some(before.model), Some(after.model)],
    )?;
    let (first, second) = (modes(before), modes(after));
    let dropped = first.difference(&second).find(|mode| !mode.is_promise());
    let added = second.difference(&first).find(|mode| !mode.is_guarantee());
    let show = |mode: Option<&Mode>| mode.map_or("none".into(), Mode::to_string);
    match (dropped, added) {
        (None, None) => Ok(()),
        _ => changed("the execution mode", show(dropped), show(added)),
    }
}

fn modes(usage: &Usage<'_>) -> BTreeSet<Mode> {
    let module = usage.module;
    let read = |inst| {
        let declared: ops::AnyExecutionMode = module.get(inst)?;
        let mode = match declared.mode {
            ExecutionMode::LocalSize | ExecutionMode::LocalSizeId => return None,
            ExecutionMode::LocalSizeHintId => ExecutionMode::LocalSizeHint,
            ExecutionMode::SubgroupsPerWorkgroupId => ExecutionMode::SubgroupsPerWorkgroup,
            mode => mode,
        };
        let value = |id| declared_value(module, id).or(module.scalar_width(id).map(u64::from));
        let arguments = match module.op(inst) {
            Op::ExecutionModeId => declared.arguments.ids().iter().map(value).collect(),
            _ => declared
                .arguments
                .literals()
                .iter()
                .map(|&word| Some(word.into()))
                .collect(),
        };
        Some(Mode(mode, arguments))
    };
    module.users(usage.function).filter_map(read).collect()
}
