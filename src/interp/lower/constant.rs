//! The global section: types, constants and specialization constants.

use super::layout::{Form, MatrixLayout, Space};
use super::{Lowered, Lowering, Result, Site};
use crate::analysis::{self, Constant, ConstantValue};
use crate::grammar::{BuiltIn, Decoration, Op, StorageClass};
use crate::interp::place::Address;
use crate::interp::program::Span;
use crate::interp::value::Value;
use crate::ir::{Id, Section, ops};

/// The size of any descriptor in a heap.
pub(super) const DESCRIPTOR_BYTES: u32 = 32;

impl Lowering<'_> {
    /// Declares every type and constant. One that fails is an error only where it is used.
    pub(super) fn globals(&mut self) {
        for inst in self.module.section(Section::Globals) {
            let forward = self
                .module
                .get(inst)
                .map(|ops::TypeForwardPointer { pointer_type, .. }| pointer_type);
            let (op, id) = (
                self.module.op(inst),
                forward.unwrap_or(self.module.result(inst)),
            );
            if id.is_none()
                || op.is_variable()
                || matches!(op, Op::ExtInst | Op::ExtInstWithForwardRefsKHR)
            {
                continue;
            }
            self.site = Site::of(self.module, inst);
            let outcome = match self.module.result_type(inst).is_none() {
                true => self.declare_type(id),
                false => self.constant(id),
            };
            match (outcome, &mut self.values[id]) {
                (Ok(()), Some(value)) => value.is_constant = true,
                (Ok(()), None) => {}
                (Err(error), value) => {
                    *value = None;
                    self.failures.insert(id, error);
                }
            }
        }
    }

    fn constant(&mut self, id: Id) -> Result {
        match Constant::of(self.module, id).map(|constant| constant.value) {
            Some(ConstantValue::Scalar(bits)) => self.scalar_constant(id, bits),
            Some(ConstantValue::Null) => self.null(),
            Some(ConstantValue::Composite(parts)) => self.construct(parts),
            Some(ConstantValue::Replicated(part)) => self.replicate(part),
            Some(ConstantValue::Computed) => self.instruction(),
            None if self.site.op == Op::Undef => self.new_result().map(drop),
            None if self.site.op == Op::ConstantSizeOfEXT => {
                self.scalar_constant(id, DESCRIPTOR_BYTES.into())
            }
            None => Err(self.unsupported()),
        }
    }

    fn scalar_constant(&mut self, id: Id, default: u64) -> Result {
        let ty = self.result_type()?;
        let scalar = self.expect(ty.number())?.scalar;
        let given = match self.request.specialization {
            [] => None,
            given => analysis::spec_id(self.module, id)
                .and_then(|own| given.iter().rfind(|&&(spec_id, _)| spec_id == own)),
        };
        let bits = match given {
            Some(&(_, bits)) if scalar.width() == 1 => (bits != 0).into(),
            Some(&(_, bits)) => bits,
            None => default,
        };
        let span = Span::one(self.literal(bits & scalar.mask()));
        self.define(Lowered::new(span, ty));
        Ok(())
    }

    fn null(&mut self) -> Result {
        let Lowered { span, ty, .. } = self.new_result()?;
        self.reserve(ty.nodes)?;
        let values = &mut self.program.initial[span.range()];
        values.fill(Value::exact(0));
        Space::Registers.visit_leaves(&ty, MatrixLayout::default(), 0, &mut |leaf, at| {
            if matches!(*leaf, Form::Pointer { storage, .. } if storage != StorageClass::PhysicalStorageBuffer) {
                values[at as usize] = Value::exact(Address::DANGLING.0);
            }
        });
        Ok(())
    }

    /// The constant that is decorated as the workgroup's size.
    pub(super) fn workgroup_size_constant(&self) -> Option<Id> {
        let decorations = self
            .module
            .section(Section::Annotations)
            .filter_map(|inst| self.module.get(inst));
        let is_size = |found: &ops::Decorate<'_>| {
            found.decoration == Decoration::BuiltIn
                && found.arguments.literals() == [BuiltIn::WorkgroupSize.0]
        };
        decorations
            .filter(is_size)
            .map(|found| found.target)
            .find(|&id| !self.module.op_of(id).is_variable())
    }
}
