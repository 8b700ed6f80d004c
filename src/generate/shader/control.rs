//! Statements, selections and switches, and the blocks where their paths join.

use super::types::Scalar;
use super::{Generator, Id, Item, list};
use crate::generate::features::Feature;

/// A block that is yet to be written, and the edges that lead to it so far.
pub struct Join {
    label: Id,
    phi_types: Vec<Id>,
    /// Each predecessor, with its value for each phi.
    edges: Vec<(Id, Vec<Id>)>,
    /// What is in scope on every edge; before the first, what was in scope at the header.
    scope: Vec<Item>,
}

/// The place of a [`Join`] among those of the function.
#[derive(Clone, Copy)]
pub struct Target(usize);

/// The ways out of the current construct.
#[derive(Clone, Copy, Default)]
pub struct Exits {
    pub switch_merge: Option<Target>,
    pub loop_merge: Option<Target>,
    pub continue_target: Option<Target>,
    /// A continue construct can be left only at its end.
    pub is_closed: bool,
}

impl Generator {
    pub(super) fn target(&mut self) -> Target {
        let count = self.pick(&[0, 0, 1, 2]);
        let join = Join {
            label: self.fresh(),
            phi_types: (0..count).map(|_| self.any_type()).collect(),
            edges: Vec::new(),
            scope: self.body.scope.clone(),
        };
        self.body.joins.push(join);
        Target(self.body.joins.len() - 1)
    }

    pub(super) fn label_of(&self, target: Target) -> Id {
        self.body.joins[target.0].label
    }

    /// Notes that the open block will branch to `target`, and returns its label.
    pub(super) fn edge(&mut self, target: Target) -> Id {
        let types = self.body.joins[target.0].phi_types.clone();
        let values = types.into_iter().map(|ty| self.operand(ty)).collect();
        let from = self.open_block();
        let join = &mut self.body.joins[target.0];
        if join.edges.is_empty() {
            join.scope.clone_from(&self.body.scope);
        }
        let shared = join
            .scope
            .iter()
            .zip(&self.body.scope)
            .take_while(|(a, b)| a == b);
        join.scope.truncate(shared.count());
        join.edges.push((from, values));
        join.label
    }

    /// Ends the open block, if there is one, with a branch to `target`.
    pub(super) fn jump(&mut self, target: Target) {
        if self.body.block.is_some() {
            let label = self.edge(target);
            self.terminate(format!("OpBranch {label}"));
        }
    }

    pub(super) fn terminate(&mut self, line: String) {
        self.emit(line);
        self.body.block = None;
    }

    pub(super) fn open(&mut self, label: Id) {
        self.emit(format!("{label} = OpLabel"));
        self.body.block = Some(label);
    }

    /// Opens `target`, and says whether anything leads to it.
    pub(super) fn enter(&mut self, target: Target) -> bool {
        let join = &mut self.body.joins[target.0];
        let (label, types) = (join.label, join.phi_types.clone());
        let edges = std::mem::take(&mut join.edges);
        self.body.scope = std::mem::take(&mut join.scope);
        self.open(label);
        for (index, ty) in types.into_iter().enumerate().filter(|_| !edges.is_empty()) {
            let inputs = edges
                .iter()
                .map(|(from, values)| format!("{} {from}", values[index]));
            self.compute("Phi", ty, list(inputs));
        }
        !edges.is_empty()
    }

    /// Opens a merge block. One that nothing leads to is a dead end, or begins dead code.
    pub(super) fn enter_merge(&mut self, merge: Target) {
        if !self.enter(merge) && !self.body.exits.is_closed && self.rng.bool() {
            self.terminate("OpUnreachable".to_owned());
        }
    }

    /// Up to `most` statements, while the budget lasts and a block is open.
    pub(super) fn statements(&mut self, most: u32) {
        for _ in 0..self.rng.u32(most / 3..=most) {
            if self.body.block.is_none() || self.body.budget == 0 {
                return;
            }
            self.body.budget -= 1;
            match self.rng.u32(0..22) {
                _ if !self.has_control_flow => self.simple_statement(),
                0..=2 => self.selection(),
                3 | 4 => self.any_loop(),
                5 => self.switch(),
                6 | 7 => self.conditional_exit(),
                8 | 9 => self.compound_guarantee(),
                _ => self.simple_statement(),
            }
        }
    }

    /// A statement that stays in the open block.
    pub(super) fn simple_statement(&mut self) {
        if let Some(file) = self.file {
            let line = match self.rng.u32(0..50) {
                0..10 => "OpNoLine".to_owned(),
                line => format!("OpLine {file} {line} 0"),
            };
            self.emit(line);
        }
        self.describe_statement();
        let ty = self.any_type();
        match self.rng.u32(0..15) {
            0 | 1 => _ = self.declare_local(ty),
            2 => _ = self.expression(ty, 3),
            3 => {
                let value = self.expression(ty, 3);
                self.report_value(value, ty);
            }
            4 | 5 => self.call(),
            6 | 7 => self.report(),
            8..=10 => match self.some_feature() {
                Some(Feature::Images) => self.use_image(),
                Some(Feature::Atomics) => self.atomic(),
                Some(Feature::Addresses) => self.use_address(),
                feature => self.simple_guarantee(feature),
            },
            _ => self.assignment(),
        }
    }

    /// The blocks of one arm of a selection or a switch, which go on to `next` unless they exit.
    fn arm(&mut self, arm: Target, next: Target) {
        self.enter(arm);
        self.statements(3);
        if self.one_in(4) {
            self.exit();
        }
        self.jump(next);
    }

    fn selection(&mut self) {
        let condition = self.condition();
        let (merge, first) = (self.target(), self.target());
        let second = self.rng.bool().then(|| self.target());
        let mut labels = [first, second.unwrap_or(merge)].map(|target| self.edge(target));
        self.rng.shuffle(&mut labels);
        let control = self.pick(&["None", "None", "None", "Flatten", "DontFlatten"]);
        self.emit(format!(
            "OpSelectionMerge {} {control}",
            self.label_of(merge)
        ));
        self.terminate(format!("OpBranchConditional {condition}{}", list(labels)));
        for arm in [first].into_iter().chain(second) {
            self.arm(arm, merge);
        }
        self.enter_merge(merge);
    }

    fn switch(&mut self) {
        let int = self.scalar(Scalar::Int);
        let selector = match self.one_in(4) {
            true => self.operand(int),
            false => self.masked(Scalar::Int, 1, 3, 1),
        };
        let merge = self.target();
        let arms: Vec<Target> = (0..self.rng.u32(1..=4)).map(|_| self.target()).collect();
        let mut labels: Vec<Id> = arms.iter().map(|&arm| self.edge(arm)).collect();
        let default = match self.one_in(3) {
            true => self.edge(merge),
            false => labels.remove(self.rng.usize(..labels.len())),
        };
        if !labels.is_empty() && self.one_in(3) {
            let repeated = self.rng.usize(..labels.len());
            labels.insert(repeated, labels[repeated]);
        }
        let mut values = [0, 1, 2, 3, -1];
        self.rng.shuffle(&mut values);
        let cases = values
            .iter()
            .zip(labels)
            .map(|(value, label)| format!("{value} {label}"));
        self.emit(format!("OpSelectionMerge {} None", self.label_of(merge)));
        self.terminate(format!("OpSwitch {selector} {default}{}", list(cases)));

        let outer = self.body.exits;
        self.body.exits.switch_merge = Some(merge);
        for (index, &arm) in arms.iter().enumerate() {
            let falls_to = arms.get(index + 1).filter(|_| self.one_in(3));
            self.arm(arm, *falls_to.unwrap_or(&merge));
        }
        self.body.exits = outer;
        self.enter_merge(merge);
    }

    fn break_or_continue(&mut self) -> Option<Target> {
        let exits = self.body.exits;
        let targets = [exits.switch_merge, exits.loop_merge, exits.continue_target];
        self.rng
            .choice(targets.into_iter().flatten().collect::<Vec<_>>())
    }

    /// Ends the open block with a break, a continue, a return or a kill, where one is allowed.
    pub(super) fn exit(&mut self) {
        if self.body.block.is_none() {
            return;
        }
        match self.break_or_continue() {
            Some(target) if !self.one_in(4) => self.jump(target),
            _ if self.body.exits.is_closed => {}
            _ if self.is_fragment && self.one_in(4) => self.terminate("OpKill".to_owned()),
            _ => self.leave_function(),
        }
    }

    /// A branch that needs no merge instruction, or just the start of another block.
    fn conditional_exit(&mut self) {
        let next = self.target();
        match self.break_or_continue() {
            Some(exit) => {
                let condition = self.condition();
                let mut labels = [exit, next].map(|target| self.edge(target));
                self.rng.shuffle(&mut labels);
                self.terminate(format!("OpBranchConditional {condition}{}", list(labels)));
            }
            None => self.jump(next),
        }
        self.enter(next);
    }
}
