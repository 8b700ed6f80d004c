//! Answers a shader's questions about images and texel buffers.

use super::command::{Descriptor, Image, Sampler, View};
use super::format::{Format, Texel};
use super::memory::Memory;
use super::texture::{self, Lookup, Position, Texture};
use crate::grammar::Dim;
use crate::interp::error::Error;
use crate::interp::place::Address;
use crate::interp::value::{Number, Value};
use crate::interp::world::{ImageShape, ImageTopic, Question, Role};

/// The bytes of the widest texel.
const MAX_TEXEL: usize = 32;

/// The operands of a question. Those that it lacks are zero.
#[derive(Clone, Copy)]
struct Operands<'a> {
    question: &'a Question,
    values: &'a [Value],
}

impl Operands<'_> {
    fn get(self, role: Role) -> Option<f64> {
        let (value, ty) = self.question.find(self.values, role)?;
        Some(ty.scalar.decode(value.bits))
    }

    fn integer(self, role: Role) -> i64 {
        self.get(role).map_or(0, |number| number as i32).into()
    }

    fn vector(self, role: fn(u8) -> Role) -> [f64; 3] {
        [0, 1, 2].map(|axis| self.get(role(axis)).unwrap_or(0.0))
    }

    fn position(self, role: fn(u8) -> Role) -> Position {
        [0, 1, 2].map(|axis| self.integer(role(axis)))
    }

    fn address(self, role: Role) -> Address {
        let found = self.question.find(self.values, role);
        found.map_or(Address::DANGLING, |(value, _)| Address(value.bits))
    }

    /// Where the texel that they name starts in the view's buffer.
    fn texel(self, view: &View) -> Option<usize> {
        let position = texture::add(self.position(Role::Coordinate), self.position(Role::Offset));
        texture::locate(view, self.integer(Role::Level), position)
    }
}

/// Refuses the formats whose values a [`Texel`] cannot hold.
pub(super) fn require_exact(format: Format) -> Result<(), Error> {
    match format.is_integer() && format.widths()[0] > 32 {
        true => Err(Error::Unsupported(format!("the format {format}"))),
        false => Ok(()),
    }
}

/// The number that a shader means by `bits` when it writes them to a channel of `format`.
pub(super) fn channel(format: Format, ty: Number, bits: u64) -> f64 {
    match ty.scalar.is_float() || format.is_signed() {
        true => ty.scalar.decode(bits),
        false => bits as f64,
    }
}

impl Memory<'_> {
    /// A texel that is out of bounds reads as zero, and is not written.
    pub(super) fn ask_image(
        &mut self,
        question: &Question,
        (topic, shape): (ImageTopic, ImageShape),
        values: &[Value],
        results: &mut [Value],
    ) -> Result<(), Error> {
        let operands = Operands { question, values };
        let Some(view) = self.view(operands.address(Role::Image), shape)? else {
            return Ok(());
        };
        let View { buffer, image, .. } = view;
        let read = |start| self.texel(buffer, start, image.format);
        let answer = match topic {
            ImageTopic::Sample { .. } | ImageTopic::Gather | ImageTopic::Level => {
                let Some(sampler) = self.sampler(operands.address(Role::Sampler))? else {
                    return Ok(());
                };
                let view = &view;
                sample(
                    &Texture {
                        view,
                        sampler,
                        read,
                    },
                    topic,
                    operands,
                )
            }
            ImageTopic::Fetch | ImageTopic::Read => operands.texel(&view).map_or([0.0; 4], read),
            ImageTopic::Write => {
                if let Some(start) = operands.texel(&view) {
                    let given = [0, 1, 2, 3].map(|index| question.find(values, Role::Texel(index)));
                    let texel = given.map(|it| {
                        it.map_or(0.0, |(value, ty)| channel(image.format, ty, value.bits))
                    });
                    let bytes = &mut [0; MAX_TEXEL][..image.format.size];
                    image.format.write(bytes, texel);
                    self.storage.write(buffer, start, bytes);
                }
                return Ok(());
            }
            ImageTopic::Pointer => {
                let texel = operands
                    .texel(&view)
                    .map(|start| operands.address(Role::Image).advance(start as i64));
                results.fill(Value::exact(texel.unwrap_or(Address::DANGLING).0));
                return Ok(());
            }
            ImageTopic::Size => {
                let level = view
                    .level
                    .saturating_add(operands.integer(Role::Level) as u32);
                let [width, height, depth] = image.size_of(level).map(f64::from);
                [width, height, depth, 0.0]
            }
            ImageTopic::Levels => [(image.levels - view.level).into(); 4],
            ImageTopic::Samples => [1.0; 4],
        };
        for ((result, ty), number) in results.iter_mut().zip(&question.result_types).zip(answer) {
            *result = Value::exact(ty.scalar.encode(number));
        }
        Ok(())
    }

    /// The texel that starts at a byte of a buffer.
    pub(super) fn texel(&self, buffer: usize, start: usize, format: Format) -> Texel {
        let bytes = &mut [0; MAX_TEXEL][..format.size];
        self.storage.read(buffer, start, bytes);
        format.read(bytes)
    }

    /// The image at `address`, unless that dangles. A texel buffer is an image of one row.
    fn view(&self, address: Address, shape: ImageShape) -> Result<Option<View>, Error> {
        let (dimensions, wanted) = match shape.dim {
            _ if shape.arrayed => return Err(Error::unsupported("an array image in a script")),
            Dim::Buffer => (0, "a texel buffer"),
            Dim::Dim1D => (1, "a 1D image"),
            Dim::Dim2D => (2, "a 2D image"),
            Dim::Dim3D => (3, "a 3D image"),
            other => return Err(Error::Unsupported(format!("a {other} image in a script"))),
        };
        let view = self.descriptor(address, wanted, |descriptor| match *descriptor {
            Descriptor::StorageImage(view) | Descriptor::SampledImage(view, _) => {
                (view.image.dimensions == dimensions).then_some(view)
            }
            Descriptor::TexelBuffer { buffer, format, .. } if shape.dim == Dim::Buffer => {
                let width = (self.storage.contents()[buffer].len() / format.size) as u32;
                let image = Image {
                    format,
                    dimensions: 1,
                    size: [width, 1, 1],
                    levels: 1,
                };
                Some(View {
                    buffer,
                    image,
                    level: 0,
                })
            }
            _ => None,
        })?;
        view.map(|view| require_exact(view.image.format).map(|()| view))
            .transpose()
    }

    fn sampler(&self, address: Address) -> Result<Option<&Sampler>, Error> {
        self.descriptor(address, "a sampler", |descriptor| match descriptor {
            Descriptor::Sampler(sampler) | Descriptor::SampledImage(_, Some(sampler)) => {
                Some(sampler)
            }
            _ => None,
        })
    }
}

fn sample(
    texture: &Texture<'_, impl Fn(usize) -> Texel>,
    topic: ImageTopic,
    operands: Operands<'_>,
) -> Texel {
    let lookup = Lookup {
        coordinates: operands.vector(Role::Coordinate),
        offset: operands.position(Role::Offset),
        reference: operands.get(Role::Reference),
    };
    if topic == ImageTopic::Gather {
        let pair = |at: u8| {
            [
                operands.integer(Role::Offsets(at)),
                operands.integer(Role::Offsets(at + 1)),
                0,
            ]
        };
        let offsets = operands
            .get(Role::Offsets(0))
            .map(|_| [0, 2, 4, 6].map(pair));
        return texture.gather(&lookup, operands.integer(Role::Component) as usize, offsets);
    }
    let from_gradients = || {
        texture
            .level_of_detail([Role::GradientX, Role::GradientY].map(|role| operands.vector(role)))
    };
    let detail = operands.get(Role::Level).unwrap_or_else(from_gradients)
        + operands.get(Role::Bias).unwrap_or(0.0);
    if topic == ImageTopic::Level {
        return [texture.choose(detail).0.into(), detail, 0.0, 0.0];
    }
    texture.sample(
        &lookup,
        operands
            .get(Role::MinLevel)
            .map_or(detail, |least| detail.max(least)),
    )
}
