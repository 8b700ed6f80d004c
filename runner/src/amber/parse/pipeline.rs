//! `PIPELINE` and `DERIVE_PIPELINE` blocks.

use std::collections::BTreeMap;

use spvcheck_engine::interp::Stage;
use spvcheck_engine::interp::device::command::{
    Bindings, Entry, Specialization, SubgroupSize, View,
};

use super::parts::{Bound, Parts};
use super::{Parser, SWITCH};
use crate::amber::number::Component;
use crate::amber::script::{Attachment, Pipeline};
use crate::report::diagnostic::Result;

/// Amber's framebuffer size where a pipeline gives none.
const DEFAULT_SIZE: [u32; 2] = [250, 250];

const COMMANDS: &[&str] = &[
    "ATTACH",
    "BIND",
    "FRAMEBUFFER_SIZE",
    "VERTEX_DATA",
    "INDEX_DATA",
    "SUBGROUP",
    "END",
];

impl Parser<'_> {
    pub(super) fn pipeline(&mut self) -> Result<()> {
        let kinds = [("graphics", false), ("compute", true)];
        let is_compute = self.tokens.choose("pipeline kind", &kinds)?;
        self.declare("pipeline", self.pipelines.len())?;
        self.pipeline_block(Parts {
            is_compute,
            stages: Default::default(),
            size: DEFAULT_SIZE,
            colours: BTreeMap::new(),
            targets: BTreeMap::new(),
            descriptors: BTreeMap::new(),
            push_constants: None,
            attributes: BTreeMap::new(),
            indices: None,
        })
    }

    pub(super) fn derived_pipeline(&mut self) -> Result<()> {
        self.declare("pipeline", self.pipelines.len())?;
        self.tokens.expect("FROM")?;
        let parent = self.reference("pipeline")?;
        let Some(parts) = self.pipelines.get(parent).cloned() else {
            return Err(self.tokens.error("a pipeline cannot derive from itself"));
        };
        self.reserve(
            parts.descriptors.values().flatten().count(),
            size_of::<Bound>(),
        )?;
        self.pipeline_block(parts)
    }

    fn pipeline_block(&mut self, mut parts: Parts) -> Result<()> {
        let line = self.tokens.line();
        let mut is_attached = [false; 3];
        while let Some(command) = self.tokens.next_in_block("pipeline", line)? {
            match command {
                "ATTACH" => {
                    let (shader, slot) = self.shader_and_slot()?;
                    if std::mem::replace(&mut is_attached[slot], true) {
                        let message = "the pipeline already has a shader for this stage";
                        return Err(self.tokens.error(message));
                    }
                    let entry = self.entry()?;
                    parts.stages[slot] = Some(Attachment { shader, entry });
                }
                "BIND" => self.bind(&mut parts)?,
                "FRAMEBUFFER_SIZE" => parts.size = self.size()?,
                "VERTEX_DATA" => {
                    let attribute = self.attribute()?;
                    parts.attributes.insert(attribute.location, attribute);
                }
                "INDEX_DATA" => parts.indices = Some(self.indices()?),
                "SUBGROUP" => self.subgroups(&mut parts)?,
                _ => return Err(self.tokens.refuse("pipeline command", command, COMMANDS)),
            }
        }
        let fault = match (parts.is_compute, &parts.stages) {
            (true, [None, None, Some(_)]) if parts.colours.is_empty() => None,
            (false, [Some(_), Some(_), None]) => None,
            (true, _) => Some("a compute pipeline takes one compute shader and no color buffer"),
            (false, _) => Some("a graphics pipeline takes a vertex shader and a fragment shader"),
        };
        if let Some(message) = fault {
            return Err(self.tokens.error_at_line(line, message));
        }
        for (&location, &(buffer, level)) in &parts.colours {
            let view = self.colour_target(buffer, level, parts.size)?;
            parts.targets.insert(location, view);
        }
        self.pipelines.push(parts);
        Ok(())
    }

    /// Sizes `buffer` so that its `level` is a framebuffer of `size`.
    fn colour_target(&mut self, buffer: usize, level: u32, size: [u32; 2]) -> Result<View> {
        let [width, height] = size;
        let known = self.script.buffers[buffer].image;
        let fitting =
            known.filter(|it| it.dimensions == 2 && it.size_of(level) == [width, height, 1]);
        let image = match fitting {
            Some(image) => image,
            None => {
                let scale = 2u32.saturating_pow(level);
                let [width, height] = size.map(|size| size.saturating_mul(scale));
                self.size_image(buffer, 2, [width, height, 1])?
            }
        };
        self.buffers[buffer].is_fixed = true;
        Ok(View {
            buffer,
            image,
            level,
        })
    }

    /// Reads a shader's name. Also gives its place in [`Parts::stages`].
    fn shader_and_slot(&mut self) -> Result<(usize, usize)> {
        let shader = self.reference("shader")?;
        let slot = match self.script.shaders[shader].stage {
            Stage::Vertex => 0,
            Stage::Fragment => 1,
            _ => 2,
        };
        Ok((shader, slot))
    }

    fn entry(&mut self) -> Result<Entry> {
        let name: Option<String> = self.tokens.option("ENTRY_POINT", "a name")?;
        let mut specialization = BTreeMap::new();
        while let Some(id) = self.tokens.option("SPECIALIZE", "a SpecId")? {
            self.tokens.expect("AS")?;
            let name = self.tokens.word("a scalar type")?;
            let component = Component::parse(name)
                .ok_or_else(|| self.tokens.error(format!("`{name}` is not a scalar type")))?;
            let (bits, size) = (
                component.bits(self.tokens.number(component)?),
                component.bytes,
            );
            specialization.insert(id, Specialization { id, bits, size });
        }
        Ok(Entry {
            specialization: specialization.into_values().collect(),
            ..Entry::named(name.as_deref().unwrap_or("main"))
        })
    }

    fn subgroups(&mut self, parts: &mut Parts) -> Result<()> {
        let line = self.tokens.line();
        let (shader, slot) = self.shader_and_slot()?;
        let attached = parts.stages[slot].as_mut();
        let Some(attachment) = attached.filter(|attachment| attachment.shader == shader) else {
            return Err(self.tokens.error("this shader is not attached above"));
        };
        let (tokens, subgroups) = (&mut self.tokens, &mut attachment.entry.subgroups);
        let sizes = [
            ("MIN", SubgroupSize::Least),
            ("4", SubgroupSize::Exactly(4)),
            ("8", SubgroupSize::Exactly(8)),
            ("16", SubgroupSize::Exactly(16)),
            ("32", SubgroupSize::Exactly(32)),
            ("64", SubgroupSize::Exactly(64)),
            ("128", SubgroupSize::Exactly(128)),
            ("MAX", SubgroupSize::Greatest),
        ];
        while let Some(setting) = tokens.next_in_block("SUBGROUP", line)? {
            match setting {
                "FULLY_POPULATED" => subgroups.full = tokens.choose("setting", SWITCH)?,
                "VARYING_SIZE" => subgroups.varying = tokens.choose("setting", SWITCH)?,
                "REQUIRED_SIZE" => subgroups.size = Some(tokens.choose("subgroup size", &sizes)?),
                _ => {
                    let settings = ["FULLY_POPULATED", "VARYING_SIZE", "REQUIRED_SIZE", "END"];
                    return Err(tokens.refuse("subgroup setting", setting, &settings));
                }
            }
        }
        Ok(())
    }

    /// The pipeline, now that every buffer has its size.
    pub(super) fn finish(&self, parts: &Parts) -> Result<Pipeline> {
        let mut bindings = Bindings {
            push_constants: parts.push_constants,
            ..Bindings::default()
        };
        for (&place, array) in &parts.descriptors {
            let array = array.iter().map(|bound| self.descriptor(bound, parts));
            (bindings.descriptors).insert(place, array.collect::<Result<_>>()?);
        }
        Ok(Pipeline {
            stages: parts.stages.iter().flatten().cloned().collect(),
            bindings,
            targets: parts.targets.clone(),
        })
    }
}
