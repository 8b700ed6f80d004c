//! Turns an entry point into a [`Program`].
//!
//! The module may be malformed. Every value's registers are checked against its type here, so that
//! the machine need not check them. What cannot be lowered becomes a fault at that point of the
//! program, which matters only if execution gets there.

mod arithmetic;
mod atomic;
mod composite;
mod constant;
mod control;
mod entry;
mod image;
mod interface;
mod layout;
mod linear;
mod memory;

use rustc_hash::FxHashMap;

pub(super) use entry::EntryPoint;

use self::control::Functions;
use self::entry::FloatModes;
use self::layout::{Form, MatrixLayout, Ty};
use super::cell::{Cell, Status};
use super::error::{Error, Limits};
use super::place::Places;
use super::program::{Instr, Program, Reg, Span};
use crate::eval::Shape;
use crate::grammar::{Class, Op};
use crate::ir::{Id, IdMap, Inst, Module};

type Result<T = ()> = std::result::Result<T, Error>;

/// What to lower, and how.
#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub module: &'a Module,
    pub entry_point: &'a EntryPoint,
    /// The bits of the value for each `SpecId`.
    pub specialization: &'a FxHashMap<u32, u64>,
    /// The numbers of the variables whose decorations do not say where they are.
    pub undecorated: &'a FxHashMap<Id, u32>,
    /// Whether an index into a buffer is held to its array's length. A device goes by the buffer's size alone.
    pub bounded_buffers: bool,
    pub limits: Limits,
}

pub(super) fn lower(request: Request<'_>, places: &mut Places) -> Result<Program> {
    let entry = request.entry_point;
    let stage = entry
        .stage()
        .ok_or_else(|| Error::Unsupported(format!("the {} stage", entry.model)))?;
    let mut lowering = Lowering {
        module: request.module,
        request,
        places,
        program: Program::new(stage),
        types: IdMap::default(),
        values: IdMap::default(),
        failures: FxHashMap::default(),
        functions: Functions::default(),
        float_modes: FloatModes::default(),
        site: Site::of(request.module, entry.inst),
    };
    lowering.globals();
    lowering.execution_modes()?;
    lowering.initialized_outputs()?;
    lowering.code()?;
    Ok(lowering.program)
}

struct Lowering<'a> {
    module: &'a Module,
    request: Request<'a>,
    places: &'a mut Places,
    program: Program,
    types: IdMap<Option<Ty>>,
    values: IdMap<Option<Value>>,
    /// Why a type or a global value is missing.
    failures: FxHashMap<Id, Error>,
    functions: Functions,
    float_modes: FloatModes,
    site: Site,
}

/// The instruction being lowered.
#[derive(Clone, Copy)]
struct Site {
    inst: Inst,
    /// For an `OpSpecConstantOp`, the operation within.
    op: Op,
    /// The index of the first operand proper.
    first: usize,
}

impl Site {
    fn of(module: &Module, inst: Inst) -> Self {
        let (op, first) = match (module.op(inst), module.literal(inst, 0)) {
            (Op::SpecConstantOp, Some(op)) => (Op(op as u16), 1),
            (Op::ExtInst, _) => (Op::ExtInst, 2),
            (op, _) => (op, 0),
        };
        Self { inst, op, first }
    }
}

/// The registers of an id. There are as many as its type has scalars.
#[derive(Clone, Debug)]
struct Value {
    span: Span,
    ty: Ty,
    /// Whether the registers keep their initial contents.
    is_constant: bool,
    /// For a pointer into a buffer, how the matrices behind it are laid out.
    matrix: MatrixLayout,
}

impl Value {
    fn new(span: Span, ty: Ty) -> Self {
        Self {
            span,
            ty,
            is_constant: false,
            matrix: MatrixLayout::default(),
        }
    }

    fn constant(span: Span, ty: Ty) -> Self {
        Self {
            is_constant: true,
            ..Self::new(span, ty)
        }
    }
}

impl<'a> Lowering<'a> {
    /// Lowers an instruction that neither branches nor calls.
    fn instruction(&mut self) -> Result {
        let op = self.site.op;
        match op {
            Op::Nop
            | Op::SelectionMerge
            | Op::LoopMerge
            | Op::MemoryBarrier
            | Op::AssumeTrueKHR => Ok(()),
            Op::BeginInvocationInterlockEXT | Op::EndInvocationInterlockEXT => Ok(()),
            _ if self.module.is_non_semantic(self.site.inst) => Ok(()),
            Op::Undef => self.undef(),
            Op::ExtInst => self.extended(),
            Op::Select => self.select(),
            Op::ExpectKHR => self.copy_object(),
            _ => match op.info().map(|info| info.class) {
                Some(Class::Memory) => self.memory(),
                Some(Class::Composite) => self.composite(),
                Some(
                    Class::Arithmetic
                    | Class::Bit
                    | Class::Conversion
                    | Class::RelationalAndLogical,
                ) => self.arithmetic(),
                Some(Class::Derivative) => self.derivative(),
                Some(Class::Atomic) => self.atomic(),
                Some(Class::Image) => self.image(),
                _ => Err(self.unsupported()),
            },
        }
    }

    fn malformed(&self) -> Error {
        Error::Malformed(format!("an {}", self.site.op))
    }

    fn unsupported(&self) -> Error {
        Error::unsupported(self.site.op)
    }

    fn require(&self, condition: bool) -> Result {
        if condition {
            Ok(())
        } else {
            Err(self.malformed())
        }
    }

    fn missing(&self, id: Id) -> Error {
        self.failures
            .get(&id)
            .cloned()
            .unwrap_or_else(|| self.malformed())
    }

    fn ty(&self, id: Id) -> Result<Ty> {
        self.types[id].clone().ok_or_else(|| self.missing(id))
    }

    fn result_type(&self) -> Result<Ty> {
        self.ty(self.module.result_type(self.site.inst))
    }

    /// The value `id`. A global variable gets its registers on first use.
    fn value(&mut self, id: Id) -> Result<Value> {
        match (&self.values[id], self.module.def(id)) {
            (Some(value), _) => Ok(value.clone()),
            (None, Some(inst))
                if self.module.op(inst) == Op::Variable && !self.failures.contains_key(&id) =>
            {
                let value = self.global_variable(inst);
                match &value {
                    Ok(value) => self.values[id] = Some(value.clone()),
                    Err(error) => _ = self.failures.insert(id, error.clone()),
                }
                value
            }
            _ => Err(self.missing(id)),
        }
    }

    fn operand(&mut self, index: usize) -> Result<Value> {
        self.value(self.module.id(self.site.inst, self.site.first + index))
    }

    fn operand_count(&self) -> usize {
        self.module
            .operand_count(self.site.inst)
            .saturating_sub(self.site.first)
    }

    fn literals(&self, start: usize) -> &'a [u32] {
        self.module
            .literals(self.site.inst, self.site.first + start)
    }

    fn shape(&self, ty: &Ty) -> Result<Shape> {
        match ty.form {
            Form::Pointer { .. } => {
                Err(Error::Unsupported(format!("{} on a pointer", self.site.op)))
            }
            _ => ty.shape().ok_or_else(|| self.malformed()),
        }
    }

    /// The bits of a scalar that is known before execution.
    fn known(&self, value: &Value) -> Option<u64> {
        let cell = self.program.initial.get(value.span.start as usize)?;
        (value.is_constant && value.span.len == 1 && cell.status == Status::Exact)
            .then_some(cell.bits)
    }

    fn define(&mut self, value: Value) {
        if let Some(id) = self.module.result(self.site.inst).some() {
            self.values[id] = Some(value);
        }
    }

    /// Gives the instruction's result fresh registers.
    fn new_result(&mut self) -> Result<Value> {
        let ty = self.result_type()?;
        let value = Value::new(self.allocate(ty.cells)?, ty);
        self.define(value.clone());
        Ok(value)
    }

    /// Checks that the program may grow by `count` registers or instructions.
    fn reserve(&self, count: u64) -> Result {
        let Program { initial, code, .. } = &self.program;
        let total = count.saturating_add((initial.len() + code.len()) as u64);
        let limit = self.request.limits.memory;
        if total > (limit / size_of::<Instr>() as u64).min(i32::MAX as u64) {
            return Err(Error::MemoryLimit(limit));
        }
        Ok(())
    }

    /// Fresh registers, undefined at first.
    fn allocate(&mut self, len: u64) -> Result<Span> {
        self.reserve(len)?;
        let span = Span {
            start: self.program.initial.len() as Reg,
            len: len as u32,
        };
        self.program
            .initial
            .resize(span.range().end, Cell::UNDEFINED);
        Ok(span)
    }

    fn temporary(&mut self) -> Reg {
        self.register(Cell::UNDEFINED)
    }

    fn literal(&mut self, bits: u64) -> Reg {
        self.register(Cell::exact(bits))
    }

    fn register(&mut self, initial: Cell) -> Reg {
        self.program.initial.push(initial);
        self.program.initial.len() as Reg - 1
    }

    fn emit(&mut self, instr: Instr) {
        self.program.code.push(instr);
    }

    fn emit_copy(&mut self, dst: Span, src: Span) -> Result {
        self.require(dst.len == src.len)?;
        match src.len {
            0 => {}
            1 => self.emit(Instr::Move {
                dst: dst.start,
                src: src.start,
            }),
            _ => self.emit(Instr::Copy {
                dst: dst.start,
                src,
            }),
        }
        Ok(())
    }

    /// Copies a value to where its layout, which is only known while lowering, cannot follow it.
    fn emit_transfer(&mut self, dst: Span, value: &Value) -> Result {
        if value.matrix != MatrixLayout::default() {
            return Err(Error::unsupported(
                "a variable pointer into a buffer's matrix",
            ));
        }
        self.emit_copy(dst, value.span)
    }

    fn emit_fault(&mut self, error: Error) {
        if self.program.faults.last() != Some(&error) {
            self.program.faults.push(error);
        }
        self.emit(Instr::Fault(self.program.faults.len() as u32 - 1));
    }
}
