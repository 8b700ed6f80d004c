//! `PIPELINE` blocks.

use spvcheck_engine::interp::{Binding, Stage};

use super::Parser;
use crate::amber::data::Component;
use crate::amber::script::{Attachment, Format, Pipeline, PipelineKind};
use crate::report::diagnostic::Result;

/// Amber's framebuffer size where a pipeline gives none.
const DEFAULT_SIZE: [u32; 2] = [250, 250];

/// What a block has said so far.
#[derive(Default)]
struct Parts {
    vertex: Option<Attachment>,
    fragment: Option<Attachment>,
    compute: Option<Attachment>,
    framebuffer: Option<usize>,
    size: Option<[u32; 2]>,
    bindings: Vec<(Binding, usize)>,
}

impl Parser<'_> {
    pub(super) fn pipeline(&mut self) -> Result<()> {
        let line = self.tokens.line();
        let kind = self.tokens.word("graphics or compute")?;
        if !matches!(kind, "graphics" | "compute") {
            return Err(self
                .tokens
                .refuse("pipeline kind", kind, &["graphics", "compute"]));
        }
        self.declare("pipeline", self.script.pipelines.len())?;
        let parts = self.pipeline_parts(line)?;
        let kind = match (
            kind,
            parts.compute,
            parts.vertex,
            parts.fragment,
            parts.framebuffer,
        ) {
            ("compute", Some(shader), None, None, None) => PipelineKind::Compute(shader),
            ("graphics", None, Some(vertex), Some(fragment), Some(framebuffer)) => {
                self.size_framebuffer(framebuffer, parts.size.unwrap_or(DEFAULT_SIZE))?;
                PipelineKind::Graphics {
                    vertex,
                    fragment,
                    framebuffer,
                }
            }
            ("compute", ..) => {
                let message = "a compute pipeline takes one compute shader and no color buffer";
                return Err(self.tokens.error_at_line(line, message));
            }
            _ => {
                let message = "a graphics pipeline takes a vertex shader, a fragment shader and a color buffer";
                return Err(self.tokens.error_at_line(line, message));
            }
        };
        let bindings = parts.bindings;
        self.script.pipelines.push(Pipeline { kind, bindings });
        Ok(())
    }

    fn pipeline_parts(&mut self, line: usize) -> Result<Parts> {
        let mut parts = Parts::default();
        loop {
            self.tokens.end_line()?;
            match self.tokens.next_anywhere() {
                Some("ATTACH") => self.attach(&mut parts)?,
                Some("BIND") => self.bind(&mut parts)?,
                Some("FRAMEBUFFER_SIZE") => parts.size = Some(self.size()?),
                Some("END") => return Ok(parts),
                Some(other) => {
                    let commands = ["ATTACH", "BIND", "FRAMEBUFFER_SIZE", "END"];
                    return Err(self.tokens.refuse("pipeline command", other, &commands));
                }
                None => return Err(self.tokens.error_at_line(line, "this pipeline has no END")),
            }
        }
    }

    fn attach(&mut self, parts: &mut Parts) -> Result<()> {
        let shader = self.reference("shader")?;
        let slot = match self.script.shaders[shader].stage {
            Stage::Vertex => &mut parts.vertex,
            Stage::Fragment => &mut parts.fragment,
            _ => &mut parts.compute,
        };
        if slot.is_some() {
            return Err(self
                .tokens
                .error("the pipeline already has a shader for this stage"));
        }
        let entry_point = if self.tokens.accept("ENTRY_POINT") {
            self.tokens.word("a name")?
        } else {
            "main"
        };
        let mut specialization = Vec::new();
        while self.tokens.accept("SPECIALIZE") {
            let id = self.tokens.parse("a SpecId")?;
            self.tokens.expect("AS")?;
            let name = self.tokens.word("a scalar type")?;
            let component = Component::parse(name)
                .ok_or_else(|| self.tokens.error(format!("`{name}` is not a scalar type")))?;
            specialization.push((id, component.bits(self.tokens.number(component)?)));
        }
        *slot = Some(Attachment {
            shader,
            entry_point: entry_point.to_owned(),
            specialization,
        });
        Ok(())
    }

    fn bind(&mut self, parts: &mut Parts) -> Result<()> {
        let what = self.tokens.word("BUFFER")?;
        if what != "BUFFER" {
            return Err(self.tokens.refuse("binding of a", what, &["BUFFER"]));
        }
        let buffer = self.reference("buffer")?;
        self.tokens.expect("AS")?;
        let role = self.tokens.word("a role")?;
        let binding = match role {
            "color" => {
                self.image_size(buffer)?;
                self.tokens.expect("LOCATION")?;
                self.tokens.expect("0")?;
                parts.framebuffer = Some(buffer);
                return Ok(());
            }
            "push_constant" => Binding::PushConstant,
            "uniform" | "storage" => {
                self.tokens.expect("DESCRIPTOR_SET")?;
                let set = self.tokens.parse("a set number")?;
                self.tokens.expect("BINDING")?;
                let binding = self.tokens.parse("a binding number")?;
                Binding::Descriptor { set, binding }
            }
            _ => {
                let roles = ["color", "uniform", "storage", "push_constant"];
                return Err(self.tokens.refuse("role", role, &roles));
            }
        };
        self.data_type_of(buffer)?;
        parts.bindings.push((binding, buffer));
        Ok(())
    }

    fn size_framebuffer(&mut self, buffer: usize, [width, height]: [u32; 2]) -> Result<()> {
        match self.image_size(buffer)? {
            [0, 0] => {
                let pixels = u64::from(width) * u64::from(height);
                self.reserve(pixels, 4)?;
                let buffer = &mut self.script.buffers[buffer];
                buffer.format = Format::Image { width, height };
                buffer.bytes = vec![0; pixels as usize * 4];
                Ok(())
            }
            size if size == [width, height] => Ok(()),
            [width, height] => Err(self.tokens.error(format!(
                "an earlier pipeline made this pipeline's color buffer {width}x{height}"
            ))),
        }
    }
}
