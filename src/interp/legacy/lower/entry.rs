//! Entry points and their execution modes.

use super::{Lowering, Result, Site};
use crate::eval::Scalar;
use crate::grammar::{Decoration, ExecutionMode, ExecutionModel, FPFastMathMode, FPRoundingMode};
use crate::interp::Stage;
use crate::interp::error::Error;
use crate::interp::legacy::rule::Controls;
use crate::ir::{Id, Inst, Module, Section, Type};

#[derive(Clone, Debug)]
pub(in crate::interp) struct EntryPoint {
    pub inst: Inst,
    pub model: ExecutionModel,
    pub function: Id,
    pub name: String,
}

impl EntryPoint {
    pub fn all(module: &Module) -> impl Iterator<Item = Self> {
        module.section(Section::EntryPoints).map(|inst| Self {
            inst,
            model: ExecutionModel(module.literal(inst, 0).unwrap_or(u32::MAX)),
            function: module.id(inst, 1),
            name: String::from_utf8_lossy(&module.string(inst, 2)).into_owned(),
        })
    }

    pub fn stage(&self) -> Option<Stage> {
        match self.model {
            ExecutionModel::Vertex => Some(Stage::Vertex),
            ExecutionModel::Fragment => Some(Stage::Fragment),
            ExecutionModel::GLCompute => Some(Stage::Compute),
            _ => None,
        }
    }
}

/// What the entry point asks of floats of 16, 32 and 64 bits.
#[derive(Default)]
pub(super) struct FloatModes([Controls; 3]);

impl FloatModes {
    fn of_width(&mut self, width: u32) -> Option<&mut Controls> {
        self.0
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
        for inst in self.module.section(Section::ExecutionModes) {
            if self.module.id(inst, 0) == self.request.entry_point.function {
                self.site = Site::of(self.module, inst);
                self.execution_mode()?;
            }
        }
        self.program.uses.signed_zeros = self
            .float_modes
            .0
            .iter()
            .any(|controls| controls.signed_zero);
        if self.program.stage != Stage::Compute {
            self.program.workgroup_size = [1; 3];
        } else if let Some(id) = self.workgroup_size_constant() {
            let cells = self.value(id)?.span.range();
            let cells = self.program.initial[cells]
                .iter()
                .map(|cell| cell.bits as u32);
            self.program
                .workgroup_size
                .iter_mut()
                .zip(cells)
                .for_each(|(size, given)| *size = given);
        }
        let limit = self.request.limits.invocations.min(u32::MAX.into());
        match self
            .program
            .workgroup_size
            .iter()
            .fold(1u64, |len, &size| len.saturating_mul(size.into()))
        {
            0 => Err(Error::Malformed("a workgroup size of zero".to_owned())),
            len if len > limit => Err(Error::InvocationLimit(limit)),
            _ => Ok(()),
        }
    }

    fn execution_mode(&mut self) -> Result {
        let Some((&mode, arguments)) = self.literals(1).split_first() else {
            return Err(self.malformed());
        };
        let float = arguments
            .first()
            .and_then(|&width| self.float_modes.of_width(width));
        match (ExecutionMode(mode), arguments, float) {
            (ExecutionMode::LocalSize, &[x, y, z], _) => self.program.workgroup_size = [x, y, z],
            (ExecutionMode::LocalSizeId, ..) => {
                self.program.workgroup_size = [
                    self.known_operand(2)?,
                    self.known_operand(3)?,
                    self.known_operand(4)?,
                ];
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
            (ExecutionMode::FPFastMathDefault, ..) => {
                let mode = FPFastMathMode(self.known_operand(3)?);
                if let Type::Float { width } = self.module.ty(self.module.id(self.site.inst, 2))
                    && let Some(float) = self.float_modes.of_width(width)
                {
                    apply_fast_math(float, mode);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn known_operand(&mut self, index: usize) -> Result<u32> {
        let value = self.operand(index)?;
        self.known(&value)
            .map(|bits| bits as u32)
            .ok_or_else(|| self.malformed())
    }

    /// What the current instruction guarantees for floats of this type.
    pub(super) fn controls(&mut self, float: Scalar) -> Controls {
        let mut controls = self
            .float_modes
            .of_width(float.width())
            .copied()
            .unwrap_or_default();
        let (id, mut no_contraction) = (self.module.result(self.site.inst), false);
        if self.module.is_decorated(id) {
            for found in self.module.decorations(id) {
                match (found.decoration, found.arguments) {
                    (Decoration::NoContraction, _) => no_contraction = true,
                    (Decoration::FPFastMathMode, &[mode]) => {
                        apply_fast_math(&mut controls, FPFastMathMode(mode))
                    }
                    (Decoration::FPRoundingMode, &[mode])
                        if FPRoundingMode(mode) != FPRoundingMode::RTE =>
                    {
                        self.program.uses.other_float_mode =
                            Some("an FPRoundingMode other than RTE");
                    }
                    _ => {}
                }
            }
        }
        controls.precise =
            (controls.precise || no_contraction) && self.program.uses.other_float_mode.is_none();
        controls
    }
}
