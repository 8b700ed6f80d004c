//! `BIND` lines.

use spvcheck_engine::interp::device::command::{Descriptor, View};

use super::Parser;
use super::parts::{Bound, Parts};
use crate::amber::script::Buffer;
use crate::report::diagnostic::Result;

/// No device has as many colour targets or vertex attributes as this.
const LOCATIONS: u32 = 128;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Colour,
    PushConstants,
    Bytes { is_dynamic: bool },
    Texels,
    Image { has_sampler: bool },
}

/// Each with whether a shader may store to it.
#[rustfmt::skip]
const ROLES: &[(&str, (Role, bool))] = &[
    ("color", (Role::Colour, true)),
    ("push_constant", (Role::PushConstants, false)),
    ("uniform", (Role::Bytes { is_dynamic: false }, false)),
    ("storage", (Role::Bytes { is_dynamic: false }, true)),
    ("uniform_dynamic", (Role::Bytes { is_dynamic: true }, false)),
    ("storage_dynamic", (Role::Bytes { is_dynamic: true }, true)),
    ("uniform_texel_buffer", (Role::Texels, false)),
    ("storage_texel_buffer", (Role::Texels, true)),
    ("storage_image", (Role::Image { has_sampler: false }, true)),
    ("sampled_image", (Role::Image { has_sampler: false }, false)),
    ("combined_image_sampler", (Role::Image { has_sampler: true }, false)),
];

impl Parser<'_> {
    pub(super) fn bind(&mut self, parts: &mut Parts) -> Result<()> {
        let kinds = [
            ("BUFFER", ("buffer", None)),
            ("BUFFER_ARRAY", ("buffer", Some("AS"))),
            ("SAMPLER", ("sampler", None)),
            ("SAMPLER_ARRAY", ("sampler", Some("DESCRIPTOR_SET"))),
        ];
        let (kind, after_array) = self.tokens.choose("binding of a", &kinds)?;
        let mut named = vec![self.reference(kind)?];
        while after_array.is_some() && self.tokens.peek() != after_array {
            named.push(self.reference(kind)?);
        }
        if kind == "sampler" {
            let bound =
                |&sampler: &usize| Bound::Known(Descriptor::Sampler(self.samplers[sampler]));
            let array = named.iter().map(bound).collect();
            parts.descriptors.insert(self.place()?, array);
            return Ok(());
        }
        self.tokens.expect("AS")?;
        let (role, is_storage) = self.tokens.choose("role", ROLES)?;
        let (place, array) = match (role, &named[..]) {
            (Role::Colour, &[buffer]) => return self.bind_colour(buffer, parts),
            (Role::PushConstants, &[buffer]) => {
                parts.push_constants = Some(buffer);
                return Ok(());
            }
            (Role::Colour | Role::PushConstants, _) => {
                return Err(self.tokens.error("this role takes one buffer"));
            }
            (Role::Bytes { is_dynamic }, _) => (
                self.place()?,
                self.byte_ranges(&named, is_storage, is_dynamic)?,
            ),
            (Role::Texels, _) => {
                let bound = |&buffer| {
                    Ok(Bound::Known(Descriptor::TexelBuffer {
                        buffer,
                        format: self.texel_format(buffer)?,
                        is_storage,
                    }))
                };
                let array = named.iter().map(bound).collect::<Result<_>>()?;
                (self.place()?, array)
            }
            (Role::Image { has_sampler }, _) => {
                let (line, mut sampler) = (self.tokens.line(), None);
                if has_sampler {
                    self.tokens.expect("SAMPLER")?;
                    let index = self.reference("sampler")?;
                    sampler = Some(self.samplers[index]);
                }
                let (place, level) = (self.place()?, self.level(&named)?);
                let bound = |&buffer| Bound::Image {
                    line,
                    buffer,
                    level,
                    is_storage,
                    sampler,
                };
                (place, named.iter().map(bound).collect())
            }
        };
        parts.descriptors.insert(place, array);
        Ok(())
    }

    fn bind_colour(&mut self, buffer: usize, parts: &mut Parts) -> Result<()> {
        if self.texel_format(buffer)?.is_depth() {
            return Err(self.tokens.error("a depth format cannot hold colours"));
        }
        let (location, level) = (self.location()?, self.level(&[buffer])?);
        parts.colours.remove(&location);
        if parts.colours.values().any(|&(other, _)| other == buffer) {
            return Err(self.tokens.error("this buffer is already a colour target"));
        }
        parts.colours.insert(location, (buffer, level));
        Ok(())
    }

    pub(super) fn location(&mut self) -> Result<u32> {
        self.tokens.expect("LOCATION")?;
        match self.tokens.parse("a location")? {
            location @ ..LOCATIONS => Ok(location),
            _ => Err((self.tokens).error(format!("a location is less than {LOCATIONS}"))),
        }
    }

    /// A set and a binding.
    fn place(&mut self) -> Result<(u32, u32)> {
        self.tokens.expect("DESCRIPTOR_SET")?;
        let set = self.tokens.parse("a set number")?;
        self.tokens.expect("BINDING")?;
        Ok((set, self.tokens.parse("a binding number")?))
    }

    /// A mip level that all of `buffers` have.
    fn level(&mut self, buffers: &[usize]) -> Result<u32> {
        let level = self.tokens.option("BASE_MIP_LEVEL", "a mip level")?;
        let level = level.unwrap_or(0);
        match buffers.iter().all(|&it| level < self.buffers[it].levels) {
            true => Ok(level),
            false => Err(self.tokens.error("the image has no such mip level")),
        }
    }

    /// A shader cannot tell a dynamic offset from a descriptor's own, so the two are added.
    fn byte_ranges(
        &mut self,
        buffers: &[usize],
        is_storage: bool,
        is_dynamic: bool,
    ) -> Result<Vec<Bound>> {
        let line = self.tokens.line();
        let mut each = |keyword, is_allowed: bool| {
            let is_given = is_allowed && self.tokens.accept(keyword);
            let number = |_| match is_given && !self.tokens.accept("-1") {
                true => self.tokens.parse::<usize>("a number of bytes").map(Some),
                false => Ok(None),
            };
            buffers.iter().map(number).collect::<Result<Vec<_>>>()
        };
        let dynamic = each("OFFSET", is_dynamic)?;
        let (offsets, lens) = (
            each("DESCRIPTOR_OFFSET", true)?,
            each("DESCRIPTOR_RANGE", true)?,
        );
        let bound = |(index, &buffer): (usize, _)| Bound::Bytes {
            line,
            buffer,
            offset: (offsets[index].unwrap_or(0)).saturating_add(dynamic[index].unwrap_or(0)),
            len: lens[index],
            is_storage,
        };
        Ok(buffers.iter().enumerate().map(bound).collect())
    }

    /// The descriptor of `bound`, now that every buffer has its size.
    pub(super) fn descriptor(&self, bound: &Bound, parts: &Parts) -> Result<Descriptor> {
        let (line, buffer) = match *bound {
            Bound::Known(ref descriptor) => return Ok(descriptor.clone()),
            Bound::Bytes { line, buffer, .. } | Bound::Image { line, buffer, .. } => (line, buffer),
        };
        let Buffer {
            name, image, bytes, ..
        } = &self.script.buffers[buffer];
        let error =
            |fault: &str| Err((self.tokens).error_at_line(line, format!("`{name}` {fault}")));
        if parts.targets.values().any(|view| view.buffer == buffer) {
            return error("is also a colour target of the pipeline");
        }
        match (bound, *image) {
            (
                &Bound::Bytes {
                    offset,
                    len,
                    is_storage,
                    ..
                },
                _,
            ) => {
                let end = len.map_or(bytes.len(), |len| offset.saturating_add(len));
                if offset.max(end) > bytes.len() {
                    return error(&format!("has only {} bytes", bytes.len()));
                }
                Ok(Descriptor::Buffer {
                    buffer,
                    bytes: offset..end,
                    is_storage,
                })
            }
            (
                &Bound::Image {
                    level,
                    is_storage,
                    sampler,
                    ..
                },
                Some(image),
            ) => {
                let view = View {
                    buffer,
                    image,
                    level,
                };
                Ok(match is_storage {
                    true => Descriptor::StorageImage(view),
                    false => Descriptor::SampledImage(view, sampler),
                })
            }
            _ => error("has no size: declare it with IMAGE, or draw to it"),
        }
    }
}
