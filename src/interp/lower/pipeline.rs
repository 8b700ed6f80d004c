//! Instructions that deal with the rest of the pipeline: emitting, tracing, ray queries and the clock.
//!
//! The machine knows nothing of their meaning. It hands the world every scalar of their operands, and of
//! the variables that they read, and stores what comes back in the variables that they write.

use smallvec::SmallVec;

use super::chain::Pointer;
use super::layout::Form;
use super::{Lowered, Lowering, Result};
use crate::eval::Scalar;
use crate::grammar::{BuiltIn, Decoration, Op, StorageClass};
use crate::interp::place::Place;
use crate::interp::program::{Instr, Span};
use crate::interp::world::{Argument, Role, Topic};
use crate::ir::{Id, Section, ops};

/// Families in which an instruction with a result is a query, and one without is an effect.
const FAMILIES: [&str; 4] = [
    "OpRayQuery",
    "OpHitObject",
    "OpReorderThread",
    "OpFetchMicroTriangle",
];

/// What `op` is to the world, if it is one of these instructions.
#[rustfmt::skip]
pub(super) fn topic(op: Op) -> Option<Topic> {
    match op {
        Op::EmitVertex | Op::EndPrimitive | Op::EmitStreamVertex | Op::EndStreamPrimitive | Op::SetMeshOutputsEXT
        | Op::WritePackedPrimitiveIndices4x8NV | Op::TraceRayKHR | Op::TraceRayMotionNV | Op::TraceNV | Op::TraceMotionNV
        | Op::ExecuteCallableKHR | Op::ExecuteCallableNV | Op::ReportIntersectionKHR | Op::IgnoreIntersectionNV
        | Op::TerminateRayNV | Op::RayQueryProceedKHR | Op::BeginInvocationInterlockEXT
        | Op::EndInvocationInterlockEXT => Some(Topic::Effect),
        Op::ConvertUToAccelerationStructureKHR | Op::ImageSparseTexelsResident | Op::FragmentMaskFetchAMD
        | Op::FragmentFetchAMD | Op::ImageSampleWeightedQCOM | Op::ImageBoxFilterQCOM | Op::ImageBlockMatchSSDQCOM
        | Op::ImageBlockMatchSADQCOM | Op::ImageBlockMatchWindowSSDQCOM | Op::ImageBlockMatchWindowSADQCOM
        | Op::ImageBlockMatchGatherSSDQCOM | Op::ImageBlockMatchGatherSADQCOM => Some(Topic::Function),
        Op::ReadClockKHR => Some(Topic::Clock),
        _ => {
            let info = op.info().filter(|info| FAMILIES.iter().any(|family| info.name.starts_with(family)))?;
            Some(if info.has_result { Topic::Function } else { Topic::Effect })
        }
    }
}

impl Lowering<'_> {
    pub(super) fn outside(&mut self, topic: Topic) -> Result {
        let (module, op) = (self.module, self.site.op);
        let mut ids: SmallVec<[Id; 12]> = module.id_operands(self.site.inst).collect();
        self.add_unnamed_variables(&mut ids)?;
        let (mut operands, mut written) = (SmallVec::new(), Vec::<Pointer>::new());
        for id in ids {
            let mut value = self.value(id)?;
            if let Form::Pointer { storage, .. } = value.ty.form
                && storage != StorageClass::TaskPayloadWorkgroupEXT
            {
                let pointer = self.pointer(id)?;
                value = self.load(&pointer, self.expect(pointer.pointee.clone())?)?;
                if topic == Topic::Effect
                    && pointer.region.is_none()
                    && op != Op::ReportIntersectionKHR
                {
                    written.push(pointer);
                }
            }
            for (reg, ty) in value.span.regs().zip(self.scalar_types(&value.ty)?) {
                let role = match module.op_of(module.type_of(id)) {
                    Op::TypeAccelerationStructureKHR => Role::Structure,
                    _ => Role::Position(operands.len() as u32),
                };
                operands.push(Argument { role, reg, ty });
            }
        }
        let emits = matches!(op, Op::EmitVertex | Op::EmitStreamVertex);
        let outputs = self.program.outputs.iter().filter(|_| emits);
        let outputs: Vec<_> = outputs
            .filter_map(|port| {
                Some(Argument {
                    role: Role::Output(port.address),
                    reg: port.register()?,
                    ty: port.ty,
                })
            })
            .collect();
        operands.extend(outputs.iter().copied());

        let result = module
            .result(self.site.inst)
            .some()
            .map(|_| self.result_type())
            .transpose()?;
        let types: Vec<_> = result
            .iter()
            .chain(written.iter().flat_map(|pointer| &pointer.pointee))
            .cloned()
            .collect();
        let mut scalars = SmallVec::new();
        for ty in &types {
            scalars.extend(self.scalar_types(ty)?);
        }
        self.program.uses.effects |= topic == Topic::Effect;
        let mut next = self.ask(topic, operands, scalars)?.start;
        let mut answers = types.into_iter().map(|ty| {
            let span = Span {
                start: next,
                len: ty.scalars as u32,
            };
            next += span.len;
            Lowered::new(span, ty)
        });
        if let Some(answer) = result.and_then(|_| answers.next()) {
            self.alias(answer)?;
        }
        written
            .iter()
            .zip(answers)
            .try_for_each(|(pointer, answer)| self.store(pointer, &answer))?;
        self.aftermath(&outputs)
    }

    /// What else the instruction does to the invocation. `sent` are the outputs of a vertex that it has emitted.
    fn aftermath(&mut self, sent: &[Argument]) -> Result {
        if !sent.is_empty() {
            let undefined = Span::one(self.temporary());
            sent.iter()
                .try_for_each(|output| self.emit_assign(Span::one(output.reg), undefined))?;
        }
        if let Op::IgnoreIntersectionNV | Op::TerminateRayNV = self.site.op {
            self.emit(Instr::Stop { discards: false });
        }
        if let Some(ops::ReportIntersectionKHR { hit, .. }) = self.module.get(self.site.inst) {
            // A hit that is accepted shortens the ray.
            let built_in = BuiltIn::RayTmaxKHR;
            for id in self.variables(StorageClass::Input, Some((Decoration::BuiltIn, built_in.0))) {
                self.value(id)?;
            }
            let (accepted, hit) = (
                self.term(self.module.result(self.site.inst))?,
                self.term(hit)?,
            );
            let ports = self.program.inputs.iter().filter(|port| {
                port.place
                    == Place::BuiltIn {
                        output: false,
                        built_in,
                    }
            });
            for reg in ports.filter_map(|port| port.register()).collect::<Vec<_>>() {
                let end = self.choose(accepted, hit, (reg, Scalar::F32));
                self.emit_assign(Span::one(reg), Span::one(end.0))?;
            }
        }
        Ok(())
    }

    /// Adds the variables that the instruction uses without naming them, in place of any location that stands for one.
    fn add_unnamed_variables(&mut self, ids: &mut SmallVec<[Id; 12]>) -> Result {
        let storage = match self.site.op {
            Op::TraceNV | Op::TraceMotionNV => StorageClass::RayPayloadKHR,
            Op::ExecuteCallableNV => StorageClass::CallableDataKHR,
            Op::ReportIntersectionKHR => {
                let attributes = self.variables(StorageClass::HitAttributeKHR, None);
                ids.extend(attributes.into_iter().filter(|&id| self.module.is_used(id)));
                return Ok(());
            }
            _ => return Ok(()),
        };
        let last = self.expect(ids.pop())?;
        let location = self.known_word(last)?;
        ids.extend(
            self.variables(storage, Some((Decoration::Location, location)))
                .into_iter()
                .take(1),
        );
        Ok(())
    }

    /// The global variables of a storage class, or those of them that have a decoration with this argument.
    fn variables(&self, storage: StorageClass, decoration: Option<(Decoration, u32)>) -> Vec<Id> {
        let ids = self
            .module
            .section(Section::Globals)
            .map(|inst| self.module.result(inst));
        let is_decorated = |id| {
            decoration.is_none_or(|(decoration, argument)| {
                self.module.decoration(id, decoration) == Some(&[argument])
            })
        };
        ids.filter(|&id| {
            self.module.op_of(id).is_variable()
                && self.module.storage_class(id) == Some(storage)
                && is_decorated(id)
        })
        .collect()
    }
}
