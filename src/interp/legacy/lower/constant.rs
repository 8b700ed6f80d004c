//! The global section: types, constants and specialization constants.

use super::layout::{Form, MatrixLayout, Space};
use super::{Lowering, Result, Site, Value};
use crate::grammar::{BuiltIn, Class, Decoration, Op};
use crate::interp::error::Error;
use crate::interp::legacy::cell::{Cell, Number};
use crate::interp::legacy::lockstep::Lockstep;
use crate::interp::legacy::machine::{Machine, Memory, Thread};
use crate::interp::legacy::place::Address;
use crate::interp::legacy::program::{Instr, Lookup, Span};
use crate::ir::{Id, Section};

impl Lowering<'_> {
    /// Declares every type and constant. One that fails is an error only where it is used.
    pub(super) fn globals(&mut self) {
        for inst in self.module.section(Section::Globals) {
            let (op, id) = (self.module.op(inst), self.module.result(inst));
            if op == Op::TypeForwardPointer {
                self.failures
                    .insert(self.module.id(inst, 0), Error::unsupported(op));
            }
            if id.is_none() || matches!(op, Op::Variable | Op::ExtInst) {
                continue;
            }
            self.site = Site::of(self.module, inst);
            let outcome = match op.info().map(|info| info.class) {
                Some(Class::TypeDeclaration) => self.declare_type(id),
                _ => self.constant(op, id),
            };
            if let Err(error) = outcome {
                self.program.code.clear();
                self.values[id] = None;
                self.failures.insert(id, error);
            }
        }
    }

    fn constant(&mut self, op: Op, id: Id) -> Result {
        match (op, self.literals(0)) {
            (Op::Undef, _) => self.undef(),
            (Op::ConstantNull, _) => self.null(),
            (Op::ConstantTrue | Op::SpecConstantTrue, _) => self.scalar(id, 1),
            (Op::ConstantFalse | Op::SpecConstantFalse, _) => self.scalar(id, 0),
            (Op::Constant | Op::SpecConstant, &[low]) => self.scalar(id, low.into()),
            (Op::Constant | Op::SpecConstant, &[low, high]) => {
                self.scalar(id, u64::from(high) << u32::BITS | u64::from(low))
            }
            (Op::ConstantComposite | Op::SpecConstantComposite, _) => {
                self.fold(id, Self::construct)
            }
            (Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT, _) => {
                self.fold(id, Self::replicate)
            }
            (Op::SpecConstantOp, _) => self.fold(id, Self::instruction),
            _ => Err(self.unsupported()),
        }
    }

    fn scalar(&mut self, id: Id, default: u64) -> Result {
        let ty = self.result_type()?;
        let scalar = ty.number().ok_or_else(|| self.malformed())?.scalar;
        let spec_id = self
            .module
            .decoration(id, Decoration::SpecId)
            .and_then(<[u32]>::first);
        let bits = match spec_id.and_then(|spec_id| self.request.specialization.get(spec_id)) {
            Some(&bits) if scalar.width() == 1 => (bits != 0).into(),
            Some(&bits) => bits,
            None => default,
        };
        let span = Span::one(self.literal(bits & scalar.mask()));
        self.define(Value::constant(span, ty));
        Ok(())
    }

    pub(super) fn undef(&mut self) -> Result {
        self.new_result().map(drop)
    }

    fn null(&mut self) -> Result {
        let Value { span, ty, .. } = self.new_result()?;
        self.reserve(ty.nodes)?;
        let cells = &mut self.program.initial[span.range()];
        cells.fill(Cell::exact(0));
        Space::Registers.visit_leaves(&ty, MatrixLayout::default(), 0, &mut |leaf, at| {
            if let Form::Pointer { .. } = leaf {
                cells[at as usize] = Cell::exact(Address::DANGLING.0);
            }
        });
        self.define(Value::constant(span, ty));
        Ok(())
    }

    /// Lowers a constant as if it were an instruction, and runs the code at once.
    fn fold(&mut self, id: Id, lower: fn(&mut Self) -> Result) -> Result {
        lower(self)?;
        self.emit(Instr::Finish);
        let mut thread = Thread {
            cells: std::mem::take(&mut self.program.initial),
            ..Thread::default()
        };
        let mut machine = Machine {
            program: &self.program,
            arithmetic: Lockstep::default(),
            memory: NoMemory,
        };
        let outcome = machine.run(&mut thread, u64::MAX);
        self.program.initial = thread.cells;
        self.program.code.clear();
        outcome?;
        if let Some(value) = &mut self.values[id] {
            value.is_constant = true;
        }
        Ok(())
    }

    /// The constant that is decorated as the workgroup's size.
    pub(super) fn workgroup_size_constant(&self) -> Option<Id> {
        let ids = self
            .module
            .section(Section::Globals)
            .map(|inst| self.module.result(inst));
        ids.filter(|&id| self.module.op_of(id) != Op::Variable)
            .find(|&id| {
                self.module.decoration(id, Decoration::BuiltIn) == Some(&[BuiltIn::WorkgroupSize.0])
            })
    }
}

/// What constants are computed against.
struct NoMemory;

impl NoMemory {
    fn refuse<T>() -> Result<T> {
        Err(Error::Malformed(
            "a constant that touches memory".to_owned(),
        ))
    }
}

impl Memory for NoMemory {
    fn load(&mut self, _: Address, _: Number) -> Result<Cell> {
        Self::refuse()
    }

    fn store(&mut self, _: Address, _: Number, _: Cell) -> Result {
        Self::refuse()
    }

    fn array_length(&mut self, _: Address, _: u32) -> Result<Cell> {
        Self::refuse()
    }

    fn locate(&mut self, _: &Lookup, _: [Address; 2], _: [i32; Lookup::SLOTS]) -> Result<Address> {
        Self::refuse()
    }
}
