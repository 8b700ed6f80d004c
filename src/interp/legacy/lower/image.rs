//! Images.
//!
//! Texels are memory, so a read sees an earlier write. A sample is a fixed function of everything
//! that the instruction is given: an input value chosen by its image, sampler and integer operands,
//! plus a weighted sum of its float operands. Being continuous, that function turns a small error
//! in a coordinate into a small error in the result.

use super::arithmetic::{Term, Terms};
use super::layout::Form;
use super::{Lowering, Result, Value};
use crate::eval::Scalar;
use crate::grammar::{Dim, ImageOperands, Op};
use crate::interp::legacy::place::Address;
use crate::interp::legacy::program::{Instr, Lookup, LookupKind, Reg, Span};

/// Where each float operand's weights start in [`WEIGHTS`].
mod role {
    pub const COORDINATE: usize = 0;
    pub const DEPTH: usize = 5;
    pub const BIAS: usize = 6;
    pub const LEVEL: usize = 7;
    pub const MIN_LEVEL: usize = 8;
    pub const GRADIENT_X: usize = 9;
    pub const GRADIENT_Y: usize = 12;
}

/// No two are equal, so swapped operands show. They have few bits, so simple inputs stay exact.
const WEIGHTS: [f64; 15] = [
    0.5, -0.75, 1.25, -1.5, 1.75, -0.25, 1.0, -1.25, 0.75, -0.5, 1.5, -1.75, 0.25, -1.0, 2.0,
];
/// How strongly each component of a sample follows the weighted sum.
const GAINS: [f64; 4] = [0.5, -0.25, 0.25, -0.5];
/// The same for a sample of integers, which must show changes smaller than one.
const INTEGER_GAIN: f64 = 16.0;

/// The operands of an image instruction.
struct Access {
    handles: [Reg; 2],
    /// The axes of the image, and whether a layer follows them.
    axes: u32,
    layers: u32,
    is_cube: bool,
    integers: Vec<(usize, Reg, Scalar)>,
    floats: Vec<(usize, Term)>,
}

impl Access {
    /// Adds an operand's lanes from an integer slot or a float role on, as its type decides.
    fn add(&mut self, operand: Terms, lanes: u32, slot: usize, role: usize) {
        for (index, (reg, scalar)) in operand.lanes().take(lanes as usize).enumerate() {
            if scalar.is_float() {
                self.floats.push((role + index, (reg, scalar)));
            } else {
                self.integers.push((slot + index, reg, scalar));
            }
        }
    }

    /// A cube's face and layer are one coordinate.
    fn texel_coordinates(&self) -> u32 {
        if self.is_cube {
            self.axes
        } else {
            self.axes + self.layers
        }
    }
}

impl Lowering<'_> {
    #[rustfmt::skip]
    pub(super) fn image(&mut self) -> Result {
        match self.site.op {
            Op::SampledImage => {
                let (image, sampler) = (self.operand(0)?.span, self.operand(1)?.span);
                let result = self.new_result()?.span;
                self.require([image.len, sampler.len, result.len] == [2; 3])?;
                self.emit(Instr::Move { dst: result.start, src: image.start });
                self.emit(Instr::Move { dst: result.start + 1, src: sampler.start + 1 });
                Ok(())
            }
            Op::Image => self.copy_object(),
            Op::ImageFetch | Op::ImageRead => {
                let pointer = self.texel(2)?;
                let result = self.new_result()?;
                self.load_components(&result, pointer)
            }
            Op::ImageWrite => self.write_texel(),
            Op::ImageSampleImplicitLod | Op::ImageSampleExplicitLod | Op::ImageSampleDrefImplicitLod
            | Op::ImageSampleDrefExplicitLod | Op::ImageGather | Op::ImageDrefGather
            | Op::ImageQueryLod => self.sample(false),
            Op::ImageSampleProjImplicitLod | Op::ImageSampleProjExplicitLod
            | Op::ImageSampleProjDrefImplicitLod | Op::ImageSampleProjDrefExplicitLod => self.sample(true),
            Op::ImageQuerySize | Op::ImageQuerySizeLod => self.query(LookupKind::Size),
            Op::ImageQueryLevels => self.query(LookupKind::Levels),
            Op::ImageQuerySamples => self.query(LookupKind::Samples),
            _ => Err(self.unsupported()),
        }
    }

    fn access(&self, image: &Value) -> Result<Access> {
        let Form::Handle { dim, arrayed } = image.ty.form else {
            return Err(self.malformed());
        };
        Ok(Access {
            handles: [image.span.start, image.span.start + 1],
            axes: match dim {
                Dim::Dim1D | Dim::Buffer => 1,
                Dim::Dim3D | Dim::Cube => 3,
                _ => 2,
            },
            layers: arrayed.into(),
            is_cube: dim == Dim::Cube,
            integers: Vec::new(),
            floats: Vec::new(),
        })
    }

    /// Adds the optional operands, whose mask is operand `at`. An offset or a bias of zero changes nothing.
    fn image_operands(&mut self, access: &mut Access, at: usize) -> Result {
        use ImageOperands as Mask;
        let (mask, axes) = (
            Mask(self.literals(at).first().copied().unwrap_or(0)),
            access.axes,
        );
        let operands = [
            (Mask::Bias, 1, Lookup::LEVEL, role::BIAS),
            (Mask::Lod, 1, Lookup::LEVEL, role::LEVEL),
            (Mask::Grad, axes, 0, role::GRADIENT_X),
            (Mask::Grad, axes, 0, role::GRADIENT_Y),
            (Mask::ConstOffset, axes, 0, role::COORDINATE),
            (Mask::Offset, axes, 0, role::COORDINATE),
            (Mask::ConstOffsets, 0, 0, 0),
            (Mask::Sample, 1, Lookup::SAMPLE, role::LEVEL),
            (Mask::MinLod, 1, Lookup::LEVEL, role::MIN_LEVEL),
            (Mask::MakeTexelAvailable, 0, 0, 0),
            (Mask::MakeTexelVisible, 0, 0, 0),
            (Mask::Offsets, 0, 0, 0),
        ];
        let present = operands.into_iter().filter(|&(bit, ..)| mask.contains(bit));
        for (index, (bit, lanes, slot, role)) in (at + 1..).zip(present) {
            if let Mask::ConstOffsets | Mask::Offsets = bit {
                let offsets = self.operand(index)?.span.regs().take(Lookup::LEVEL);
                access.integers.extend(
                    offsets
                        .enumerate()
                        .map(|(slot, reg)| (slot, reg, Scalar::I32)),
                );
            } else {
                access.add(self.numeric_operand(index)?, lanes, slot, role);
            }
        }
        Ok(())
    }

    fn locate(&mut self, kind: LookupKind, access: Access) -> Reg {
        let (
            dst,
            Access {
                mut handles,
                integers,
                ..
            },
        ) = (self.temporary(), access);
        if !matches!(kind, LookupKind::Sample(_)) {
            handles[1] = handles[0];
        }
        self.emit(Instr::Locate(self.program.lookups.len() as u32));
        self.program.lookups.push(Lookup {
            dst,
            kind,
            handles,
            integers,
        });
        dst
    }

    /// A pointer to the texel that is read or written. The optional operands start at `mask`.
    fn texel(&mut self, mask: usize) -> Result<Reg> {
        let image = self.operand(0)?;
        let mut access = self.access(&image)?;
        access.add(
            self.numeric_operand(1)?,
            access.texel_coordinates(),
            0,
            role::COORDINATE,
        );
        self.image_operands(&mut access, mask)?;
        if !access.floats.is_empty() {
            return Err(self.malformed());
        }
        Ok(self.locate(LookupKind::Texel, access))
    }

    pub(super) fn texel_pointer(&mut self) -> Result {
        let pointer = self.pointer(0)?;
        let image = Value::new(self.load(&pointer)?, pointer.pointee);
        let mut access = self.access(&image)?;
        access.add(
            self.numeric_operand(1)?,
            access.texel_coordinates(),
            0,
            role::COORDINATE,
        );
        access.add(self.numeric_operand(2)?, 1, Lookup::SAMPLE, role::LEVEL);
        let span = Span::one(self.locate(LookupKind::Texel, access));
        self.alias(Value::new(span, image.ty))
    }

    fn load_components(&mut self, result: &Value, pointer: Reg) -> Result {
        let ty = result.ty.component().ok_or_else(|| self.malformed())?;
        for (dst, offset) in self.terms(result)?.span().regs().zip(component_offsets()) {
            self.emit(Instr::Load {
                dst,
                pointer,
                offset,
                ty,
            });
        }
        Ok(())
    }

    fn write_texel(&mut self) -> Result {
        let (pointer, texel) = (self.texel(3)?, self.operand(2)?);
        let ty = texel.ty.component().ok_or_else(|| self.malformed())?;
        self.program.uses.stores = true;
        for (src, offset) in self.terms(&texel)?.span().regs().zip(component_offsets()) {
            self.emit(Instr::Store {
                pointer,
                offset,
                src,
                ty,
            });
        }
        Ok(())
    }

    fn query(&mut self, kind: LookupKind) -> Result {
        let image = self.operand(0)?;
        let mut access = self.access(&image)?;
        if self.site.op == Op::ImageQuerySizeLod {
            access.add(self.numeric_operand(1)?, 1, Lookup::LEVEL, role::LEVEL);
        }
        let (pointer, result) = (self.locate(kind, access), self.new_result()?);
        self.load_components(&result, pointer)
    }

    #[rustfmt::skip]
    fn sample(&mut self, is_projective: bool) -> Result {
        let (op, image) = (self.site.op, self.operand(0)?);
        let mut access = self.access(&image)?;
        let layers = if op == Op::ImageQueryLod { 0 } else { access.layers };
        let coordinates = access.axes + layers + u32::from(is_projective);
        access.add(self.numeric_operand(1)?, coordinates, 0, role::COORDINATE);
        let has_third = matches!(op,
            Op::ImageSampleDrefImplicitLod | Op::ImageSampleDrefExplicitLod | Op::ImageSampleProjDrefImplicitLod
            | Op::ImageSampleProjDrefExplicitLod | Op::ImageGather | Op::ImageDrefGather);
        if has_third {
            access.add(self.numeric_operand(2)?, 1, Lookup::COMPONENT, role::DEPTH);
        }
        self.image_operands(&mut access, 2 + usize::from(has_third))?;

        let sum = self.weighted_sum(std::mem::take(&mut access.floats))?;
        let (pointer, result) = (self.locate(LookupKind::Sample(op.0.into()), access), self.new_result()?);
        self.load_components(&result, pointer)?;
        self.terms(&result)?.lanes().zip(GAINS).try_for_each(|(component, gain)| self.add_scaled(component, sum, gain))
    }

    fn float(&mut self, value: f64) -> Term {
        (self.literal(Scalar::F32.encode(value)), Scalar::F32)
    }

    fn weighted_sum(&mut self, floats: Vec<(usize, Term)>) -> Result<Term> {
        let mut factors = Vec::with_capacity(floats.len());
        for (role, mut value) in floats {
            if value.1 != Scalar::F32 {
                value = self.operation(Op::FConvert, Scalar::F32, &[value])?;
            }
            factors.push([value, self.float(WEIGHTS[role % WEIGHTS.len()])]);
        }
        let sum = self.float(0.0);
        self.emit_sum_of_products(sum, factors).map(|()| sum)
    }

    fn add_scaled(&mut self, component: Term, sum: Term, gain: f64) -> Result {
        let scalar = component.1;
        let (gain, convert, add) = match scalar.is_float() {
            true => (gain, Op::FConvert, Op::FAdd),
            false => (gain * INTEGER_GAIN, Op::ConvertFToS, Op::IAdd),
        };
        let gain = self.float(gain);
        let mut change = self.operation(Op::FMul, Scalar::F32, &[sum, gain])?;
        if scalar != Scalar::F32 {
            change = self.operation(convert, scalar, &[change])?;
        }
        self.emit_operation(add, component, &[component, change])
    }
}

fn component_offsets() -> impl Iterator<Item = u32> {
    (0..).step_by(Address::NATURAL_STRIDE as usize)
}
