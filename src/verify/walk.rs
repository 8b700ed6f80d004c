//! The one pass over a module that applies every rule.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::check::Check;
use super::error::{Blame, Checked, VerifyError};
use super::ids::{IdRole, Place, SeenIds};
use super::instruction::{self, UniqueTypes};
use super::{Target, entry, flow, layout};
use crate::analysis::{Cfg, Dominators, Features, TypeSummaries};
use crate::grammar::Op;
use crate::ir::{Id, Inst, Module, Section};

/// Later errors mostly follow from the first ones.
const MAX_ERRORS: usize = 20;

pub(super) fn walk(module: &Module, target: Target) -> Vec<VerifyError> {
    let mut walk = Walk {
        module,
        target,
        features: Features::of(module),
        types: TypeSummaries::default(),
        logical_matches: RefCell::default(),
        ids: SeenIds::new(module),
        unique_types: UniqueTypes::default(),
        errors: Vec::new(),
    };
    walk.report(layout::module(module, &walk.features, target));
    let mut in_graphs = false;
    for section in Section::ALL {
        for inst in module.section(section) {
            // Graphs end a module. They hold code that is in no function, and are not checked.
            in_graphs |= matches!(module.op(inst), Op::GraphARM | Op::GraphEntryPointARM);
            if module.op(inst) == Op::Function {
                walk.function(inst);
            } else if !in_graphs {
                walk.report(layout::global(module, inst, section));
                walk.instruction(inst, None);
            }
        }
    }
    for marker in module.markers() {
        let checked = walk.ids.marker(marker);
        let checked = checked.and_then(|()| walk.check(marker));
        walk.report(checked.at(marker));
    }
    if walk.errors.is_empty() {
        walk.report(entry::check(module, target));
    }
    walk.errors
}

struct Walk<'a> {
    module: &'a Module,
    target: Target,
    features: Features,
    types: TypeSummaries,
    logical_matches: RefCell<FxHashSet<(Id, Id)>>,
    ids: SeenIds<'a>,
    unique_types: UniqueTypes<'a>,
    errors: Vec<VerifyError>,
}

impl Walk<'_> {
    #[inline]
    fn report(&mut self, checked: Checked) {
        if let Err(fault) = checked
            && self.errors.len() < MAX_ERRORS
        {
            self.errors.push(VerifyError::new(self.module, *fault));
        }
    }

    fn function(&mut self, inst: Inst) {
        let module = self.module;
        let function = module.result(inst);
        let errors_before = self.errors.len();
        let dominators = Dominators::new(Rc::new(Cfg::new(module, function)));
        self.report(layout::function(module, inst));
        self.instruction(inst, None);
        for child in module.children(inst) {
            let block = module.result(child);
            let mut place = Place {
                function,
                block: Id::NONE,
                is_reachable: false,
                dominators: &dominators,
            };
            self.instruction(child, Some(&place));
            if module.op(child) == Op::Label {
                place.block = block;
                place.is_reachable = dominators.cfg().is_reachable(block);
                for inst in module.children(child) {
                    self.instruction(inst, Some(&place));
                }
            }
        }
        // The rules of control flow take it as given that branches name this function's blocks.
        if self.errors.len() == errors_before && errors_before < MAX_ERRORS {
            self.report(flow::check(module, &self.features, function, &dominators));
        }
    }

    fn instruction(&mut self, inst: Inst, place: Option<&Place<'_>>) {
        let mut checked = self.ids.check(&self.types, inst, place);
        if self.ids.define(inst) == IdRole::Type {
            self.types.learn(self.module, &self.features, inst);
            checked = checked.and_then(|()| self.unique_types.insert(self.module, inst));
        }
        let checked = checked.and_then(|()| self.check(inst));
        self.report(checked.at(inst));
    }

    fn check(&self, inst: Inst) -> Checked {
        instruction::check(&Check {
            module: self.module,
            target: self.target,
            features: &self.features,
            types: &self.types,
            logical_matches: &self.logical_matches,
            inst,
            op: self.module.op(inst),
            ty: self.module.result_type(inst),
        })
    }
}
