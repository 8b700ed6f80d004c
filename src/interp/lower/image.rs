//! Image instructions. Each becomes a question to the world, with its scalars labelled by their roles.

use smallvec::{SmallVec, smallvec};

use super::emit::Term;
use super::layout::Form;
use super::{Lowered, Lowering, Result};
use crate::eval::Scalar;
use crate::grammar::{Decoration, Dim, ImageOperands, Op};
use crate::interp::program::Instr;
use crate::interp::value::Number;
use crate::interp::world::{Argument, ImageShape, ImageTopic, Role, Topic};
use crate::ir::Id;
use crate::ir::ops::{self, Masked};

/// A question about an image, as it is put together.
struct Query {
    shape: ImageShape,
    operands: SmallVec<[Argument; 8]>,
}

impl Query {
    fn axes(&self) -> u32 {
        match self.shape.dim {
            Dim::Dim1D | Dim::Buffer => 1,
            Dim::Dim3D | Dim::Cube => 3,
            _ => 2,
        }
    }

    /// A cube's face and layer are one coordinate of a texel.
    fn texel_coordinates(&self) -> u32 {
        self.axes() + u32::from(self.shape.arrayed && self.shape.dim != Dim::Cube)
    }

    fn add(&mut self, role: Role, (reg, scalar): Term) {
        self.operands.push(Argument {
            role,
            reg,
            ty: Number {
                scalar,
                signed: true,
            },
        });
    }

    fn add_all(&mut self, role: fn(u8) -> Role, terms: impl IntoIterator<Item = Term>) {
        (0..=u8::MAX)
            .zip(terms)
            .for_each(|(index, term)| self.add(role(index), term));
    }
}

impl Lowering<'_> {
    #[rustfmt::skip]
    pub(super) fn image(&mut self) -> Result {
        match self.site.op {
            Op::SampledImage => {
                let ops::SampledImage { image, sampler } = self.view()?;
                let (image, sampler) = (self.value(image)?, self.value(sampler)?);
                self.require([image.span.len, sampler.span.len] == [2; 2])?;
                self.define_terms(&[(image.span.start, Scalar::I64), (sampler.span.start + 1, Scalar::I64)])
            }
            Op::Image => self.view().and_then(|ops::Image { sampled_image }| self.copy_of(sampled_image)),
            Op::ImageFetch | Op::ImageSparseFetch => self.texel(ImageTopic::Fetch),
            Op::ImageRead | Op::ImageSparseRead => self.texel(ImageTopic::Read),
            Op::ImageWrite => self.texel(ImageTopic::Write),
            Op::ImageGather | Op::ImageDrefGather | Op::ImageSparseGather | Op::ImageSparseDrefGather => self.sample(true, false),
            Op::ImageSampleImplicitLod | Op::ImageSampleExplicitLod | Op::ImageSampleDrefImplicitLod
            | Op::ImageSampleDrefExplicitLod | Op::ImageSparseSampleImplicitLod | Op::ImageSparseSampleExplicitLod
            | Op::ImageSparseSampleDrefImplicitLod | Op::ImageSparseSampleDrefExplicitLod => self.sample(false, false),
            Op::ImageSampleProjImplicitLod | Op::ImageSampleProjExplicitLod | Op::ImageSampleProjDrefImplicitLod
            | Op::ImageSampleProjDrefExplicitLod => self.sample(false, true),
            Op::ImageQuerySize | Op::ImageQuerySizeLod => self.image_query(ImageTopic::Size),
            Op::ImageQueryLevels => self.image_query(ImageTopic::Levels),
            Op::ImageQuerySamples => self.image_query(ImageTopic::Samples),
            Op::ImageQueryLod => self.image_query(ImageTopic::Level),
            _ => Err(self.unsupported()),
        }
    }

    /// Starts a question about `handle`, which is the operand `id` or what that points to.
    fn query(&mut self, id: Id, handle: &Lowered, with_sampler: bool) -> Result<Query> {
        let Form::Handle(shape) = handle.ty.form else {
            return Err(self.malformed());
        };
        let roles = [Role::Image, Role::Sampler]
            .into_iter()
            .take(1 + usize::from(with_sampler));
        let operands: SmallVec<[Argument; 8]> = roles
            .zip(handle.span.regs())
            .map(|(role, reg)| Argument {
                role,
                reg,
                ty: Number::ADDRESS,
            })
            .collect();
        if self.is_observed()
            && self.provenance(handle).is_chosen
            && !self.module.has_decoration(id, Decoration::NonUniform)
        {
            operands
                .iter()
                .for_each(|operand| self.emit(Instr::ExpectOneDescriptor(operand.reg)));
        }
        Ok(Query { shape, operands })
    }

    fn image_operands(&mut self, query: &mut Query, operands: Masked<'_, ImageOperands>) -> Result {
        let singles = [
            (Role::Bias, operands.bias()),
            (Role::Level, operands.lod()),
            (Role::MinLevel, operands.min_lod()),
            (Role::Sample, operands.sample()),
        ];
        for (role, id) in singles {
            if let Some(id) = id {
                query.add(role, self.term(id)?);
            }
        }
        if let Some((across, down)) = operands.grad() {
            query.add_all(Role::GradientX, self.terms(across)?.iter());
            query.add_all(Role::GradientY, self.terms(down)?.iter());
        }
        if let Some(id) = operands.const_offset().or(operands.offset()) {
            query.add_all(Role::Offset, self.terms(id)?.iter());
        }
        if let Some(id) = operands.const_offsets().or(operands.offsets()) {
            query.add_all(
                Role::Offsets,
                self.value(id)?.span.regs().map(|reg| (reg, Scalar::I32)),
            );
        }
        Ok(())
    }

    /// Asks, and makes the answer the result. A sparse one starts with a code for whether the texels are there.
    fn answer(&mut self, topic: ImageTopic, query: Query) -> Result {
        let ty = self.result_type()?;
        let (code, texel) = match &ty.form {
            Form::Struct(members) if let [code, texel] = &members[..] => {
                (code.ty.number(), texel.ty.clone())
            }
            _ => (None, ty.clone()),
        };
        let handle = query.operands[..1].into();
        let span = self.ask(
            Topic::Image(topic, query.shape),
            query.operands,
            self.scalar_types(&texel)?,
        )?;
        let Some(code) = code else {
            return self.alias(Lowered::new(span, ty));
        };
        let code = self.ask(Topic::Function, handle, smallvec![code])?.start;
        let regs = [code].into_iter().chain(span.regs());
        self.define_terms(&regs.map(|reg| (reg, Scalar::I32)).collect::<Vec<_>>())
    }

    fn texel(&mut self, topic: ImageTopic) -> Result {
        let ops::ImageAccess {
            image,
            coordinate,
            image_operands,
            texel,
            ..
        } = self.view()?;
        let handle = self.value(image)?;
        let mut query = self.query(image, &handle, false)?;
        let coordinates = self
            .terms(coordinate)?
            .iter()
            .take(query.texel_coordinates() as usize);
        query.add_all(Role::Coordinate, coordinates);
        self.image_operands(&mut query, image_operands)?;
        let is_marked = image_operands.mask.contains(ImageOperands::VolatileTexel);
        let is_volatile = if is_marked {
            Some(true)
        } else {
            self.provenance(&handle).is_volatile
        };
        if self.is_observed() && topic != ImageTopic::Fetch && is_volatile != Some(false) {
            self.program.uses.volatile_texels |= is_volatile.is_some();
            query.add(Role::Volatile, self.word(is_volatile.is_some().into()));
        }
        let Some(texel) = texel else {
            return self.answer(topic, query);
        };
        let texel = self.value(texel)?;
        let ty = self.expect(texel.ty.component())?;
        let components = (0..=u8::MAX).zip(texel.span.regs());
        query
            .operands
            .extend(components.map(|(index, reg)| Argument {
                role: Role::Texel(index),
                reg,
                ty,
            }));
        self.program.uses.stores = true;
        self.ask(
            Topic::Image(topic, query.shape),
            query.operands,
            SmallVec::new(),
        )
        .map(drop)
    }

    pub(super) fn texel_pointer(&mut self) -> Result {
        let (
            ty,
            ops::ImageTexelPointer {
                image,
                coordinate,
                sample,
            },
        ) = match self.view() {
            Ok(ops::UntypedImageTexelPointerEXT {
                image_type,
                image,
                coordinate,
                sample,
            }) => (
                Some(self.ty(image_type)?),
                ops::ImageTexelPointer {
                    image,
                    coordinate,
                    sample,
                },
            ),
            Err(_) => (None, self.view()?),
        };
        let pointer = self.pointer(image)?;
        let handle = self.load(&pointer, self.expect(ty.or(pointer.pointee.clone()))?)?;
        // The decoration may be on the result or on the operand.
        let marked = if pointer.is_non_uniform {
            image
        } else {
            self.module.result(self.site.inst)
        };
        let mut query = self.query(marked, &handle, false)?;
        let coordinates = self
            .terms(coordinate)?
            .iter()
            .take(query.texel_coordinates() as usize);
        query.add_all(Role::Coordinate, coordinates);
        query.add(Role::Sample, self.term(sample)?);
        let span = self.ask(
            Topic::Image(ImageTopic::Pointer, query.shape),
            query.operands,
            smallvec![Number::ADDRESS],
        )?;
        self.alias(Lowered::new(span, handle.ty))
    }

    fn image_query(&mut self, topic: ImageTopic) -> Result {
        let ops::ImageQuery {
            image,
            level_of_detail,
            coordinate,
        } = self.view()?;
        let handle = self.value(image)?;
        let mut query = self.query(image, &handle, coordinate.is_some())?;
        if let Some(level) = level_of_detail {
            query.add(Role::Level, self.term(level)?);
        }
        if let Some(coordinate) = coordinate {
            let coordinates: SmallVec<[Term; 4]> = self
                .terms(coordinate)?
                .iter()
                .take(query.axes() as usize)
                .collect();
            query.add_all(Role::Coordinate, coordinates.iter().copied());
            self.implicit_gradients(&mut query, &coordinates)?;
        }
        self.answer(topic, query)
    }

    fn implicit_gradients(&mut self, query: &mut Query, coordinates: &[Term]) -> Result {
        if self.modes.has_quads {
            for (role, direction) in [Role::GradientX, Role::GradientY]
                .into_iter()
                .zip(self.directions(false)?)
            {
                let differences = coordinates
                    .iter()
                    .map(|&coordinate| self.difference(coordinate, direction));
                query.add_all(role, differences.collect::<Result<SmallVec<[Term; 4]>>>()?);
            }
        }
        Ok(())
    }

    fn sample(&mut self, is_gather: bool, is_projective: bool) -> Result {
        let ops::ImageAccess {
            image,
            coordinate,
            image_operands,
            dref,
            component,
            ..
        } = self.view()?;
        let handle = self.value(image)?;
        let (mut query, given) = (self.query(image, &handle, true)?, self.terms(coordinate)?);
        let axes = query.axes();
        let mut coordinates: SmallVec<[Term; 4]> = given
            .iter()
            .take((axes + u32::from(query.shape.arrayed)) as usize)
            .collect();
        let mut reference = dref.map(|id| self.term(id)).transpose()?;
        if is_projective {
            for term in coordinates.iter_mut().chain(&mut reference) {
                let divisor = self.convert(Op::FConvert, given.at(axes), term.1)?;
                *term = self.compute(Op::FDiv, &[*term, divisor])?;
            }
        }
        query.add_all(Role::Coordinate, coordinates.iter().copied());
        reference
            .into_iter()
            .for_each(|term| query.add(Role::Reference, term));
        if let Some(id) = component {
            query.add(Role::Component, self.term(id)?);
        }
        self.image_operands(&mut query, image_operands)?;
        if is_gather {
            return self.answer(ImageTopic::Gather, query);
        }
        let implicit = !image_operands
            .mask
            .intersects(ImageOperands::Lod | ImageOperands::Grad);
        if implicit {
            coordinates.truncate(axes as usize);
            self.implicit_gradients(&mut query, &coordinates)?;
        }
        self.answer(ImageTopic::Sample { implicit }, query)
    }
}
