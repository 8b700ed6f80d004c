//! Code that is right only while a pass keeps a promise: a decoration, a guard, or who runs it together.

use super::types::LAST_WITH_LOCAL_LAYOUTS;
use super::types::Scalar::{Bool, Float, Int, Uint};
use super::{Generator, Id, Item, Place, list};
use crate::generate::features::Feature;

const ROW: u32 = 4;
const DESCRIPTORS: u32 = 4;
const SUBGROUP_SCOPE: i64 = 3;

/// The variables that only the statements of this file use.
#[derive(Clone, Copy, Default)]
pub struct Reserved {
    descriptors: Option<Place>,
    push_constants: Option<Place>,
    helper: Option<Place>,
}

impl Generator {
    pub(super) fn declare_guarantees(&mut self) {
        let int = self.scalar(Int);
        let row = self.array(int, ROW, true);
        if self.minor <= LAST_WITH_LOCAL_LAYOUTS {
            self.types.push(row);
        }
        if self.has(Feature::Volatile) {
            self.marked_buffer(row);
        }
        if self.has(Feature::Aliasing) {
            let first = self.block(5, vec![row, int], true);
            let mut second = self.bind(first.storage, first.ty, 5);
            second.is_writable = self.rng.bool();
            if !second.is_writable {
                self.decorate(second.pointer, "NonWritable");
            }
            self.global_scope.extend([first, second].map(Item::Place));
        }
        if self.has(Feature::DescriptorArrays) {
            let block = self.structure(vec![row, int], true);
            self.decorate(block, "Block");
            let blocks = self.array(block, DESCRIPTORS, false);
            self.reserved.descriptors = Some(self.bind("StorageBuffer", blocks, 6));
        }
        if self.has(Feature::PushConstants) {
            let block = self.structure(vec![row], true);
            self.decorate(block, "Block");
            self.reserved.push_constants = Some(self.variable("PushConstant", block, None));
        }
        if self.has(Feature::Demote) {
            let bool = self.scalar(Bool);
            let helper = self.variable("Input", bool, None);
            self.decorate(helper.pointer, "BuiltIn HelperInvocation");
            self.decorate(helper.pointer, "Volatile");
            self.reserved.helper = Some(helper);
        }
        if self.has(Feature::Invariant) {
            self.decorate(self.floats.pointer, "Invariant");
        }
        if self.has(Feature::SampleShading) {
            let float = self.scalar(Float);
            let block = self.structure(vec![float], false);
            self.decorate(block, "Block");
            self.decorate_member(block, 0, "Sample");
            self.stage_variable("Input", block, 1);
        }
    }

    /// A buffer with a mark on itself, on a member, or on a member of a member.
    fn marked_buffer(&mut self, row: Id) {
        let int = self.scalar(Int);
        let inner = self.structure(vec![int, row], true);
        let mut place = self.block(4, vec![int, inner], true);
        let mark = self.pick(&["Volatile", "Volatile", "Coherent"]);
        match self.rng.usize(0..5) {
            member @ 0..2 => self.decorate_member(place.ty, member, mark),
            member @ 2..4 => self.decorate_member(inner, member - 2, mark),
            _ => self.decorate(place.pointer, mark),
        }
        // Fragments would race for it.
        place.is_writable = !self.is_fragment;
        self.global_scope.push(Item::Place(place));
    }

    /// A statement of one of the shader's features that stays in the open block.
    pub(super) fn simple_guarantee(&mut self, feature: Option<Feature>) {
        match feature {
            Some(Feature::DescriptorArrays) => {
                let index = self.masked(Int, 1, i64::from(DESCRIPTORS - 1), 1);
                self.read_descriptor(index, true);
            }
            Some(Feature::PushConstants) => {
                let source = self.reserved.push_constants;
                source.into_iter().for_each(|block| self.copy_row(block));
            }
            Some(Feature::Aliasing) => self.copy_across_write(),
            Some(Feature::VariablePointers) => self.select_pointer(),
            Some(Feature::Subgroups) => self.subgroup_sum(),
            Some(Feature::Demote) if self.one_in(4) => {
                self.emit("OpDemoteToHelperInvocation".to_owned())
            }
            Some(Feature::Demote) => {
                let helper = self.reserved.helper;
                helper.into_iter().for_each(|place| _ = self.load(place));
            }
            _ => self.report(),
        }
    }

    /// One that has blocks of its own.
    pub(super) fn compound_guarantee(&mut self) {
        match self.some_feature() {
            Some(Feature::Guards) => self.guarded(),
            Some(Feature::Subgroups) if self.is_fragment => self.waterfall(),
            feature => self.simple_guarantee(feature),
        }
    }

    pub(super) fn some_feature(&mut self) -> Option<Feature> {
        self.rng.choice(&self.features).copied()
    }

    fn read_descriptor(&mut self, index: Id, is_non_uniform: bool) {
        let Some(descriptors) = self.reserved.descriptors else {
            return;
        };
        let block = self.parts(descriptors.ty)[0];
        let descriptors = Place {
            is_non_uniform,
            is_writable: false,
            ..descriptors
        };
        let chosen = self.chain(descriptors, block, &[index]);
        self.copy_row(chosen);
    }

    /// Copies the array that `block` starts with to a local, and reads that with any index.
    fn copy_row(&mut self, block: Place) {
        let local = self.copy_of_row(block);
        self.report_element(local);
    }

    fn copy_of_row(&mut self, block: Place) -> Place {
        let (row, zero) = (self.parts(block.ty)[0], self.integer(Int, 0));
        let source = self.chain(block, row, &[zero]);
        let (mut value, mut ty) = (self.load(source), row);
        if self.minor > LAST_WITH_LOCAL_LAYOUTS {
            let int = self.scalar(Int);
            ty = self.array(int, ROW, false);
            value = self.compute("CopyLogical", ty, value);
        }
        let local = self.local(ty, None);
        self.store(local, value);
        self.body.scope.push(Item::Place(local));
        local
    }

    pub(super) fn report_element(&mut self, row: Place) {
        let (int, index) = (self.scalar(Int), self.masked(Int, 1, 3, 1));
        let element = self.chain(row, int, &[index]);
        let value = self.load(element);
        self.report_value(value, int);
    }

    /// A copy of one variable of a binding, read after a write through the other.
    fn copy_across_write(&mut self) {
        let mut views = self.places().filter(|place| place.binding == Some(5));
        let (Some(written), Some(read)) = (views.next(), views.next()) else {
            return;
        };
        drop(views);
        let (local, int) = (self.copy_of_row(read), self.scalar(Int));
        let (target, value) = (self.narrow(written, int, true), self.expression(int, 1));
        self.store(target, value);
        self.report_element(local);
    }

    fn select_pointer(&mut self) {
        let int = self.scalar(Int);
        let buffers = self.places().filter(|it| it.storage == "StorageBuffer");
        let buffers: Vec<Place> = buffers.filter(|it| self.holds(it.ty, int)).collect();
        if buffers.is_empty() {
            return;
        }
        let [first, second] = [(); 2].map(|()| {
            let buffer = self.pick(&buffers);
            self.narrow(buffer, int, true)
        });
        let (ty, condition) = (self.pointer_type("StorageBuffer", int), self.condition());
        let place = Place {
            pointer: self.temporary(
                "Select",
                ty,
                list([condition, first.pointer, second.pointer]),
            ),
            is_writable: first.is_writable && second.is_writable,
            ..first
        };
        self.load(place);
        self.body.scope.push(Item::Place(place));
    }

    fn subgroup_sum(&mut self) {
        let (int, scope) = (self.scalar(Int), self.integer(Uint, SUBGROUP_SCOPE));
        let (value, how) = (self.operand(int), self.pick(&["Reduce", "InclusiveScan"]));
        let sum = self.compute("GroupNonUniformIAdd", int, format!("{scope} {how} {value}"));
        self.report_value(sum, int);
    }

    /// `n < 31 ? f(n) : other`, for an `f` that is undefined for some other `n`.
    fn guarded(&mut self) {
        let (int, bool) = (self.scalar(Int), self.scalar(Bool));
        let (given, other) = (self.operand(int), self.operand(int));
        // As a constant, a negative index would be invalid even where it does not run.
        let number = self.temporary("CopyObject", int, given);
        let is_condition = self.rng.bool();
        let (limit, zero) = (self.integer(Int, 4), self.integer(Int, 0));
        let fits = self.temporary("ULessThan", bool, list([number, limit]));
        let (header, scope) = (self.open_block(), self.body.scope.len());
        let (inside, merge) = (self.fresh(), self.fresh());
        self.emit(format!("OpSelectionMerge {merge} None"));
        self.terminate(format!("OpBranchConditional {fits} {inside} {merge}"));
        self.open(inside);
        let mut result = self.defined_below_four(number, other);
        if is_condition {
            result = self.temporary("INotEqual", bool, list([result, zero]));
        }
        self.terminate(format!("OpBranch {merge}"));
        self.body.scope.truncate(scope);
        self.open(merge);
        let (ty, skipped) = if is_condition {
            (bool, fits)
        } else {
            (int, other)
        };
        let joined = self.compute("Phi", ty, list([result, inside, skipped, header]));
        self.report_value(joined, ty);
    }

    fn defined_below_four(&mut self, number: Id, other: Id) -> Id {
        let int = self.scalar(Int);
        match self.rng.u32(0..4) {
            0 => {
                let op = self.pick(&["IAdd", "IMul"]);
                let large = self.integer(Int, 0x1fff_ffff);
                let result = self.temporary(op, int, list([number, large]));
                let promise = self.pick(&["NoSignedWrap", "NoUnsignedWrap"]);
                self.decorate(result, promise);
                result
            }
            1 => self.temporary("ShiftRightLogical", int, list([other, number])),
            2 => {
                let one = self.integer(Int, 1);
                let divisor = self.temporary("IAdd", int, list([number, one]));
                self.temporary("SDiv", int, list([other, divisor]))
            }
            _ => {
                let row = self.array(int, 4, false);
                let contents = self.constant(row);
                let local = self.local(row, Some(contents));
                let element = self.chain(local, int, &[number]);
                self.temporary("Load", int, element.pointer)
            }
        }
    }

    /// A loop that serves the invocations with one value in each trip, so that it is uniform in the break block.
    fn waterfall(&mut self) {
        let (int, bool) = (self.scalar(Int), self.scalar(Bool));
        let (own, scope) = (
            self.masked(Int, 1, i64::from(DESCRIPTORS - 1), 1),
            self.integer(Uint, SUBGROUP_SCOPE),
        );
        let [header, served, latch, merge] = [(); 4].map(|()| self.fresh());
        self.terminate(format!("OpBranch {header}"));
        self.open(header);
        let first = self.temporary("GroupNonUniformBroadcastFirst", int, list([scope, own]));
        let is_served = self.temporary("IEqual", bool, list([first, own]));
        self.emit(format!("OpLoopMerge {merge} {latch} None"));
        self.terminate(format!("OpBranchConditional {is_served} {served} {latch}"));
        self.open(served);
        match self.has(Feature::DescriptorArrays) {
            true => self.read_descriptor(first, false),
            false => self.subgroup_sum(),
        }
        self.terminate(format!("OpBranch {merge}"));
        self.open(latch);
        self.terminate(format!("OpBranch {header}"));
        self.open(merge);
    }

    /// Sometimes says how freely the float operation `result` may be rewritten.
    pub(super) fn limit_float(&mut self, result: Id) {
        const MODES: [&str; 4] = [
            "None",
            "NSZ|AllowContract",
            "NotNaN|NotInf|NSZ|AllowRecip|AllowContract|AllowReassoc",
            "NotNaN|NotInf|NSZ|AllowRecip|AllowContract|AllowReassoc|AllowTransform",
        ];
        if self.has(Feature::FastMath) && self.rng.bool() {
            let mode = self.pick(&MODES);
            self.decorate(result, format!("FPFastMathMode {mode}"));
        } else if self.one_in(8) {
            self.decorate(result, "NoContraction");
        }
    }
}
