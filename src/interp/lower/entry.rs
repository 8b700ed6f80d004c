//! Entry points, their execution modes, and what those promise of arithmetic.

use super::{Lowering, Result, Site};
use crate::eval::Scalar;
use crate::grammar::{
    Capability, Decoration, ExecutionMode, ExecutionModel, FPFastMathMode, FPRoundingMode,
    StorageClass,
};
use crate::interp::error::Error;
use crate::interp::precision::Controls;
use crate::ir::{Id, Inst, Module, Section, Type, ops};

#[derive(Clone, Debug)]
pub(crate) struct EntryPoint {
    pub inst: Inst,
    pub model: ExecutionModel,
    pub function: Id,
    pub name: String,
}

impl EntryPoint {
    pub fn all(module: &Module) -> impl Iterator<Item = Self> {
        module.section(Section::EntryPoints).filter_map(|inst| {
            let ops::EntryPoint {
                execution_model,
                entry_point,
                name,
                ..
            } = module.get(inst)?;
            Some(Self {
                inst,
                model: execution_model,
                function: entry_point,
                name: String::from_utf8_lossy(&name.to_bytes()).into_owned(),
            })
        })
    }
}

/// What the entry point asks for.
#[derive(Default)]
pub(super) struct Modes {
    /// For floats of 16, 32 and 64 bits.
    floats: [Controls; 3],
    pub has_quads: bool,
    pub reconverges: bool,
    pub has_workgroup_blocks: bool,
}

impl Modes {
    fn floats(&mut self, width: u32) -> Option<&mut Controls> {
        self.floats
            .iter_mut()
            .zip([16, 32, 64])
            .find_map(|(controls, own)| (own == width).then_some(controls))
    }
}

fn apply_fast_math(controls: &mut Controls, mode: FPFastMathMode) {
    use FPFastMathMode as Mode;
    let forbids = |liberties: Mode| !mode.intersects(liberties | Mode::Fast);
    controls.specials = forbids(Mode::NotNaN | Mode::NotInf);
    controls.signed_zero = forbids(Mode::NSZ);
    controls.precise = forbids(Mode::AllowContract | Mode::AllowReassoc | Mode::AllowTransform);
}

impl Lowering<'_> {
    pub(super) fn execution_modes(&mut self) -> Result {
        let (module, model) = (self.module, self.program.model);
        if model == ExecutionModel::Kernel {
            return Err(Error::Unsupported(format!("the {model} stage")));
        }
        self.modes.has_quads = model == ExecutionModel::Fragment;
        self.modes.has_workgroup_blocks = module
            .declares(Capability::WorkgroupMemoryExplicitLayoutKHR)
            && module
                .section(Section::Globals)
                .any(|inst| self.is_workgroup_block(inst));
        for inst in module.section(Section::ExecutionModes) {
            self.site = Site::of(module, inst);
            match self.view::<ops::AnyExecutionMode<'_>>()? {
                declared if declared.entry_point == self.request.entry_point.function => {
                    self.execution_mode(declared)?
                }
                _ => {}
            }
        }
        if !self.program.has_workgroups() {
            self.program.workgroup_size = [1; 3];
        } else if let Some(id) = self
            .workgroup_size_constant()
            .filter(|_| model != ExecutionModel::TessellationControl)
        {
            let given = self.value(id)?.span.range();
            let sizes = self.program.workgroup_size.iter_mut();
            sizes
                .zip(&self.program.initial[given])
                .for_each(|(size, given)| *size = given.bits as u32);
        }
        let (size, limit) = (
            self.program.workgroup_size,
            self.request.limits.invocations.min(i32::MAX as u64),
        );
        self.program.has_square_quads &= size[0].is_multiple_of(2) && size[1].is_multiple_of(2);
        match size
            .iter()
            .fold(1u64, |len, &size| len.saturating_mul(size.into()))
        {
            0 => Err(Error::Malformed("a workgroup size of zero".to_owned())),
            len if len > limit => Err(Error::InvocationLimit(limit)),
            _ => Ok(()),
        }
    }

    fn is_workgroup_block(&self, inst: Inst) -> bool {
        let Some(ops::AnyVariable {
            storage_class: StorageClass::Workgroup,
            data_type,
            ..
        }) = self.module.get(inst)
        else {
            return false;
        };
        let ty = data_type.or(self.module.pointee(self.module.result(inst)));
        ty.is_some_and(|ty| self.module.has_decoration(ty, Decoration::Block))
    }

    fn execution_mode(
        &mut self,
        ops::AnyExecutionMode {
            mode, arguments, ..
        }: ops::AnyExecutionMode<'_>,
    ) -> Result {
        let ids: Vec<Id> = arguments.ids().iter().collect();
        let float = arguments
            .literals()
            .first()
            .and_then(|&width| self.modes.floats(width));
        match (mode, arguments.literals(), float) {
            (ExecutionMode::LocalSize, &[x, y, z], _) => self.program.workgroup_size = [x, y, z],
            (ExecutionMode::LocalSizeId, ..) if let [x, y, z] = ids[..] => {
                self.program.workgroup_size = [
                    self.known_word(x)?,
                    self.known_word(y)?,
                    self.known_word(z)?,
                ];
            }
            (ExecutionMode::OutputVertices, &[count], _)
                if self.program.model == ExecutionModel::TessellationControl =>
            {
                self.program.workgroup_size = [count, 1, 1];
            }
            (ExecutionMode::MaximallyReconvergesKHR, ..) => self.modes.reconverges = true,
            (ExecutionMode::DerivativeGroupLinearKHR, ..) => self.modes.has_quads = true,
            (ExecutionMode::DerivativeGroupQuadsKHR, ..) => {
                (self.modes.has_quads, self.program.has_square_quads) = (true, true)
            }
            (ExecutionMode::SignedZeroInfNanPreserve, _, Some(float)) => {
                (float.specials, float.signed_zero) = (true, true)
            }
            (ExecutionMode::DenormPreserve, _, Some(float)) => float.denormals = true,
            (ExecutionMode::DenormFlushToZero, ..) => {
                self.program.uses.other_float_mode = Some("DenormFlushToZero")
            }
            (ExecutionMode::RoundingModeRTZ, ..) => {
                self.program.uses.other_float_mode = Some("RoundingModeRTZ")
            }
            (ExecutionMode::FPFastMathDefault, ..) if let [ty, mode] = ids[..] => {
                let mode = FPFastMathMode(self.known_word(mode)?);
                if let Type::Float { width } = self.module.ty(ty)
                    && let Some(float) = self.modes.floats(width)
                {
                    apply_fast_math(float, mode);
                }
            }
            _ => {}
        }
        for floats in self.modes.floats {
            self.note(floats);
        }
        Ok(())
    }

    fn note(&mut self, controls: Controls) {
        let uses = &mut self.program.uses;
        uses.signed_zeros |= controls.signed_zero;
        uses.special_floats |= controls.specials || controls.denormals;
        uses.precise |= controls.precise;
    }

    /// What the current instruction promises of an operation on floats of this type, or on integers.
    pub(super) fn controls(&mut self, float: Option<Scalar>) -> Controls {
        let width = float.map_or(0, Scalar::width);
        if let Some((_, controls)) = self.site.controls.filter(|&(own, _)| own == width) {
            return controls;
        }
        let mut controls = self.modes.floats(width).copied().unwrap_or_default();
        let (id, mut no_contraction) = (self.module.result(self.site.inst), false);
        for found in self.module.decorations(id) {
            match (found.decoration, found.arguments) {
                (Decoration::NoContraction, _) => no_contraction = true,
                (Decoration::NoSignedWrap, _) => controls.no_signed_wrap = true,
                (Decoration::NoUnsignedWrap, _) => controls.no_unsigned_wrap = true,
                (Decoration::FPFastMathMode, &[mode]) => {
                    apply_fast_math(&mut controls, FPFastMathMode(mode))
                }
                (Decoration::FPRoundingMode, &[mode])
                    if FPRoundingMode(mode) != FPRoundingMode::RTE =>
                {
                    self.program.uses.other_float_mode = Some("an FPRoundingMode other than RTE");
                }
                _ => {}
            }
        }
        controls.relaxed = self.site.is_relaxed;
        controls.precise = (controls.precise || no_contraction)
            && float.is_some()
            && self.program.uses.other_float_mode.is_none();
        self.note(controls);
        self.site.controls = Some((width, controls));
        controls
    }

    /// Lowers operations on a `ty` whose grouping is the device's choice, whatever the module asks for.
    pub(super) fn without_precision<T>(
        &mut self,
        ty: Scalar,
        lower: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.controls(ty.is_float().then_some(ty));
        if let Some((_, controls)) = &mut self.site.controls {
            controls.precise = false;
        }
        let result = lower(self);
        self.site.controls = None;
        result
    }
}
