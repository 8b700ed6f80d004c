//! Turns an entry point into a [`Program`].
//!
//! The module may be malformed. Every value's registers are checked against its type here, so that
//! the machine need not check them. What cannot be lowered becomes a fault at that point of the
//! program, which matters only if execution gets there.

mod arithmetic;
mod atomic;
mod chain;
mod composite;
mod constant;
mod contents;
mod control;
mod cooperative;
mod derivative;
mod emit;
mod entry;
mod formula;
mod image;
mod interface;
mod layout;
mod memory;
mod order;
mod pipeline;
mod subgroup;
mod types;

use rustc_hash::FxHashMap;

pub(crate) use contents::{Component, Contents, ContentsKind, contents};
pub(crate) use entry::EntryPoint;

use self::chain::Provenance;
use self::control::Functions;
use self::entry::Modes;
use self::layout::Ty;
use super::error::{Error, Limits};
use super::place::Places;
use super::precision::Controls;
use super::program::{Program, Reg, Span};
use super::value::Doubt;
use crate::grammar::{Class, Decoration, Op};
use crate::ir::ops::{self, NamedOperands};
use crate::ir::{Id, IdMap, Inst, Module, Section};

type Result<T = ()> = std::result::Result<T, Error>;

/// What to lower, and how.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub module: &'a Module,
    pub entry_point: &'a EntryPoint,
    /// The bits of the value for each `SpecId`.
    pub specialization: &'a [(u32, u64)],
    /// A power of two from 4 to 128.
    pub subgroup_size: u32,
    /// Set if the run is for a comparison, and so is to report what a device would pass over.
    pub observation: Option<Observation<'a>>,
    pub limits: Limits,
}

#[derive(Clone, Copy)]
pub(crate) struct Observation<'a> {
    /// The numbers of the variables whose decorations do not say where they are.
    pub undecorated: &'a FxHashMap<Id, u32>,
    /// For variables that are one part of their binding, the number of their first descriptor.
    pub elements: Option<&'a FxHashMap<Id, u32>>,
    /// Whether an index into a runtime array is held to the length that the world reports.
    pub has_lengths: bool,
    /// Whether the world is told each result.
    pub traces: bool,
}

pub(crate) fn lower(request: Request<'_>, places: &mut Places) -> Result<Program> {
    let mut lowering = Lowering::begin(request, places)?;
    lowering.standing_outputs()?;
    lowering.code()?;
    Ok(lowering.program)
}

struct Lowering<'a> {
    module: &'a Module,
    request: Request<'a>,
    places: &'a mut Places,
    program: Program,
    types: IdMap<Option<Ty>>,
    values: IdMap<Option<Lowered>>,
    /// The register that holds each constant which lowering has needed.
    literals: FxHashMap<u64, Reg>,
    /// Why a type or a global value is missing.
    failures: FxHashMap<Id, Error>,
    functions: Functions,
    modes: Modes,
    marks: Marks,
    has_descriptor_arrays: bool,
    /// Whether instructions are carried out at once on the initial registers, as those of constants are.
    is_folding: bool,
    site: Site,
}

/// The rare decorations that the module has anywhere.
#[derive(Clone, Copy, Default)]
struct Marks {
    volatile: bool,
    relaxed: bool,
}

impl Marks {
    fn of(module: &Module) -> Self {
        let mut marks = Self::default();
        for inst in module.section(Section::Annotations) {
            match module
                .get(inst)
                .map(|found: ops::AnyDecorate<'_>| found.decoration)
            {
                Some(Decoration::Volatile) => marks.volatile = true,
                Some(Decoration::RelaxedPrecision) => marks.relaxed = true,
                _ => {}
            }
        }
        marks
    }
}

/// The instruction being lowered.
#[derive(Clone, Copy)]
struct Site {
    inst: Inst,
    /// For an `OpSpecConstantOp`, the operation within.
    op: Op,
    /// Its own, once they have been looked up for floats of some width.
    controls: Option<(u32, Controls)>,
    /// Whether its result may be kept in 16 bits, and that matters.
    is_relaxed: bool,
}

impl Site {
    fn of(module: &Module, inst: Inst) -> Self {
        Self {
            inst,
            op: module.operation(inst),
            controls: None,
            is_relaxed: false,
        }
    }
}

/// The registers of an id. There are as many as its type has scalars.
#[derive(Clone, Debug)]
struct Lowered {
    span: Span,
    ty: Ty,
    /// Whether the registers keep their initial contents.
    is_constant: bool,
    /// For a pointer or a handle, unless it has come through a phi, a parameter or memory.
    provenance: Option<Provenance>,
}

impl Lowered {
    fn new(span: Span, ty: Ty) -> Self {
        Self {
            span,
            ty,
            is_constant: false,
            provenance: None,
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
    /// Lowers all that comes before the code.
    fn begin(request: Request<'a>, places: &'a mut Places) -> Result<Self> {
        let (module, entry) = (request.module, request.entry_point);
        let mut lowering = Lowering {
            module,
            request,
            places,
            program: Program::new(entry.model, request.subgroup_size),
            types: IdMap::default(),
            values: IdMap::default(),
            literals: FxHashMap::default(),
            failures: FxHashMap::default(),
            functions: Functions::default(),
            modes: Modes::default(),
            marks: Marks::of(module),
            has_descriptor_arrays: false,
            is_folding: true,
            site: Site::of(module, entry.inst),
        };
        lowering.globals();
        lowering.is_folding = false;
        lowering.execution_modes()?;
        Ok(lowering)
    }

    /// Lowers an instruction that neither branches nor calls.
    #[rustfmt::skip]
    fn instruction(&mut self) -> Result {
        let op = self.site.op;
        match op {
            Op::Nop | Op::SelectionMerge | Op::LoopMerge | Op::AssumeTrueKHR | Op::UntypedPrefetchKHR => Ok(()),
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR if self.module.is_non_semantic(self.site.inst) => Ok(()),
            Op::Undef => self.new_result().map(drop),
            Op::ExtInst => self.extended(),
            Op::Select => self.select(),
            Op::ExpectKHR => self.view().and_then(|ops::ExpectKHR { value, .. }| self.copy_of(value)),
            Op::ControlBarrier | Op::MemoryBarrier => self.barrier(),
            Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixStoreKHR | Op::CooperativeMatrixMulAddKHR
            | Op::CooperativeMatrixLengthKHR => self.cooperative_matrix(),
            Op::ImageTexelPointer | Op::UntypedImageTexelPointerEXT => self.texel_pointer(),
            Op::BufferPointerEXT => self.heap_buffer(),
            _ => match op.info().map(|info| info.class) {
                _ if op.0 >= Op::EmitVertex.0 && let Some(topic) = pipeline::topic(op) => self.outside(topic),
                Some(Class::Memory) => self.memory(),
                Some(Class::Composite) => self.composite(),
                Some(Class::Arithmetic | Class::Bit | Class::Conversion | Class::RelationalAndLogical) => self.arithmetic(),
                Some(Class::Derivative) => self.derivative(),
                Some(Class::Atomic) => self.atomic(),
                Some(Class::Image) => self.image(),
                _ => self.subgroup(),
            },
        }
    }

    fn is_observed(&self) -> bool {
        self.request.observation.is_some()
    }

    /// Whether `id` is decorated `RelaxedPrecision`, in a run to which that matters.
    fn is_relaxed(&self, id: Id) -> bool {
        self.marks.relaxed
            && self.is_observed()
            && self.module.has_decoration(id, Decoration::RelaxedPrecision)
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

    fn expect<T>(&self, found: Option<T>) -> Result<T> {
        found.ok_or_else(|| self.malformed())
    }

    /// The operands of the instruction being lowered.
    fn view<V: NamedOperands<'a>>(&self) -> Result<V> {
        self.expect(self.module.get_operation(self.site.inst))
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
    fn value(&mut self, id: Id) -> Result<Lowered> {
        match (&self.values[id], self.module.def(id)) {
            (Some(value), _) => Ok(value.clone()),
            (None, Some(inst))
                if self.module.op(inst).is_variable() && !self.failures.contains_key(&id) =>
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

    /// The bits of a scalar that is known before execution.
    fn known(&self, value: &Lowered) -> Option<u64> {
        let initial = self.program.initial.get(value.span.start as usize)?;
        (value.is_constant && value.span.len == 1 && initial.doubt == Doubt::None)
            .then_some(initial.bits)
    }

    /// The value of a constant that must be known before execution, and fit a word.
    fn known_word(&mut self, id: Id) -> Result<u32> {
        let value = self.value(id)?;
        self.expect(self.known(&value).and_then(|bits| bits.try_into().ok()))
    }

    fn define(&mut self, value: Lowered) {
        if let Some(id) = self.module.result(self.site.inst).some() {
            self.values[id] = Some(value);
        }
    }

    /// Gives the instruction's result fresh registers.
    fn new_result(&mut self) -> Result<Lowered> {
        let ty = self.result_type()?;
        let value = Lowered::new(self.allocate(ty.scalars)?, ty);
        self.define(value.clone());
        Ok(value)
    }

    /// Makes the result another name for the registers of `value`.
    fn alias(&mut self, value: Lowered) -> Result {
        let ty = self.result_type()?;
        self.require(ty.scalars == value.span.len.into())?;
        self.define(Lowered { ty, ..value });
        Ok(())
    }

    fn copy_of(&mut self, id: Id) -> Result {
        let value = self.value(id)?;
        self.alias(value)
    }
}
