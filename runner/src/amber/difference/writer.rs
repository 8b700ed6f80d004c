//! The commands that run both modules on a witness: shaders, pipelines and what they bind.

use std::collections::HashSet;

use spvcheck_engine::binary::Header;
use spvcheck_engine::equiv::witness::{Descriptor, Disputed, Slot, Witness};
use spvcheck_engine::grammar::ExecutionModel;
use spvcheck_engine::ir::Module;
use spvcheck_engine::text::TargetEnv;

use super::Obstacle;
use super::literal::exactly;
use crate::amber::number::Component;
use crate::input::{Input, Spelling};

/// The names of the two shaders and of their pipelines, and the prefixes of the buffers that each writes.
pub(super) const SIDES: [&str; 2] = ["before", "after"];

/// The longest array of descriptors that is bound.
const MAX_DESCRIPTORS: u64 = 4096;

/// Where each module leaves the disputed value.
pub(super) struct Watched {
    /// The buffer, without its prefix.
    pub name: String,
    pub offset: usize,
    pub component: Component,
}

pub(super) struct Writer<'a> {
    /// The first module, which has every descriptor that the second has.
    pub module: &'a Module,
    pub witness: &'a Witness,
    pub disputed: &'a Disputed,
    /// One of [`SIDES`], whose pipeline is being written.
    pub side: &'static str,
    /// The sampler's, for every axis.
    pub address_mode: &'a str,
    pub watched: Option<Watched>,
    declarations: String,
    declared: HashSet<String>,
}

impl<'a> Writer<'a> {
    pub fn commands(
        witness: &'a Witness,
        disputed: &'a Disputed,
        entry_point: &str,
        modules: [&'a Input; 2],
        address_mode: &'a str,
    ) -> Result<(String, Watched), Obstacle> {
        let is_word = |c: char| !c.is_whitespace() && !matches!(c, '#' | '\\');
        if entry_point.is_empty() || !entry_point.chars().all(is_word) {
            return Err(format!(
                "a script cannot name the entry point {entry_point:?}"
            ));
        }
        let mut writer = Self {
            module: modules[0]
                .module()
                .map_err(|error| error.message().to_owned())?,
            witness,
            disputed,
            side: SIDES[0],
            address_mode,
            watched: None,
            declarations: String::new(),
            declared: HashSet::new(),
        };
        let mut runs = String::new();
        for (side, input) in SIDES.into_iter().zip(modules) {
            writer.side = side;
            runs += &writer.run(input, entry_point)?;
        }
        let watched = writer.watched;
        // Invocations that the comparison did not run may reach beyond a buffer.
        let text = format!(
            "\nDEVICE_FEATURE robustBufferAccess\n{}{runs}",
            writer.declarations
        );
        Ok((
            text,
            watched.ok_or("the value is not in a buffer, an image or a colour target")?,
        ))
    }

    /// Adds a command before the pipelines, unless the other side has.
    pub fn declare(&mut self, command: String) {
        if self.declared.insert(command.clone()) {
            self.declarations += &format!("\n{command}\n");
        }
    }

    /// What this side calls the buffer `name`. Both share one that neither can write.
    pub fn own(&self, name: &str, is_writable: bool) -> String {
        match is_writable {
            true => format!("{}_{name}", self.side),
            false => name.to_owned(),
        }
    }

    /// One side's pipeline, and the command that runs it.
    fn run(&mut self, input: &Input, entry_point: &str) -> Result<String, Obstacle> {
        let (side, witness) = (self.side, self.witness);
        let (stage, kind, mut lines, run) = match witness.model {
            ExecutionModel::GLCompute => {
                let [x, y, z] = witness.workgroups;
                (
                    "compute",
                    "compute",
                    Vec::new(),
                    format!("RUN {side} {x} {y} {z}"),
                )
            }
            ExecutionModel::Fragment => {
                let (lines, run) = self.draw()?;
                ("fragment", "graphics", lines, run)
            }
            other => {
                return Err(format!(
                    "scripts are written for compute and fragment shaders, and this is a {other} shader"
                ));
            }
        };
        self.declare(shader(stage, side, input)?);
        let mut attach = format!("ATTACH {side} ENTRY_POINT {entry_point}");
        for &(id, value) in &witness.specialization {
            let (ty, value) = exactly(value);
            attach += &format!(" SPECIALIZE {id} AS {ty} {value}");
        }
        lines.insert(0, attach);
        lines.extend(
            (witness.subgroup_size)
                .map(|size| format!("SUBGROUP {side}\n    REQUIRED_SIZE {size}\n  END")),
        );
        let mut bound = HashSet::new();
        for descriptor in witness
            .descriptors
            .iter()
            .filter(|it| bound.insert(it.binding))
        {
            lines.push(self.bind(descriptor)?);
        }
        Ok(format!(
            "\nPIPELINE {kind} {side}\n  {}\nEND\n{run}\n",
            lines.join("\n  ")
        ))
    }

    fn bind(&mut self, descriptor: &Descriptor) -> Result<String, Obstacle> {
        let Some((set, binding)) = descriptor.binding else {
            let (name, _) = self.buffer(None);
            return Ok(format!("BIND BUFFER {name} AS push_constant"));
        };
        let slots = self.slots(descriptor, set, binding)?;
        let place = format!("DESCRIPTOR_SET {set} BINDING {binding}");
        let array = if slots.len() > 1 { "_ARRAY" } else { "" };
        let (role, options, names) = match descriptor.kind {
            "sampler" => {
                let names = vec![self.sampler(); slots.len()].join(" ");
                return Ok(format!("BIND SAMPLER{array} {names} {place}"));
            }
            kind @ ("uniform buffer" | "storage buffer") => {
                let buffers = slots.iter().map(|&slot| self.buffer(Some(slot)));
                let (names, starts): (Vec<_>, Vec<_>) = buffers.unzip();
                let options = match starts.iter().any(|&start| start > 0) {
                    true => starts
                        .iter()
                        .fold(" DESCRIPTOR_OFFSET".to_owned(), |text, start| {
                            format!("{text} {start}")
                        }),
                    false => String::new(),
                };
                (kind.replace(" buffer", ""), options, names)
            }
            kind @ ("storage image"
            | "sampled image"
            | "combined image sampler"
            | "storage texel buffer"
            | "uniform texel buffer") => {
                let images = slots.iter().map(|&slot| self.image(descriptor, slot));
                let names = images.collect::<Result<_, _>>()?;
                let mut role = kind.replace(' ', "_");
                if kind.ends_with("sampler") {
                    role += &format!(" SAMPLER {}", self.sampler());
                }
                (role, String::new(), names)
            }
            kind => {
                return Err(format!(
                    "a script cannot bind the {kind} at set {set}, binding {binding}"
                ));
            }
        };
        Ok(format!(
            "BIND BUFFER{array} {} AS {role} {place}{options}",
            names.join(" ")
        ))
    }

    /// The memory of each element of a descriptor. Those that the witness does not mention share one more.
    fn slots(
        &self,
        descriptor: &Descriptor,
        set: u32,
        binding: u32,
    ) -> Result<Vec<Slot>, Obstacle> {
        let (set, binding) = self.witness.memory_of((set, binding));
        let sources = self.witness.values.iter().map(|value| value.0);
        let mentioned: HashSet<u32> = (sources.chain([self.disputed.source]))
            .filter_map(|source| source.slot())
            .filter(|slot| (slot.set, slot.binding) == (set, binding))
            .map(|slot| slot.element)
            .collect();
        let needed = mentioned
            .iter()
            .max()
            .map_or(1, |&last| u64::from(last) + 1);
        let count = descriptor.count.unwrap_or(needed);
        if count > MAX_DESCRIPTORS {
            return Err(format!(
                "set {set}, binding {binding} has over {MAX_DESCRIPTORS} descriptors"
            ));
        }
        let spare = (0..).find(|element| !mentioned.contains(element));
        let slot = |element| Slot {
            set,
            binding,
            element: spare
                .filter(|_| !mentioned.contains(&element))
                .unwrap_or(element),
        };
        Ok((0..count as u32).map(slot).collect())
    }
}

/// The name of what is bound at `slot`.
pub(super) fn name_of(slot: Slot) -> String {
    let Slot {
        set,
        binding,
        element,
    } = slot;
    match element {
        0 => format!("set{set}_binding{binding}"),
        _ => format!("set{set}_binding{binding}_element{element}"),
    }
}

fn shader(stage: &str, name: &str, input: &Input) -> Result<String, Obstacle> {
    let version = Header::from_words(input.words())
        .ok()
        .map(|header| header.version);
    let env = version.and_then(TargetEnv::from_version);
    let env = env.ok_or_else(|| format!("{} has an unknown version", input.name()))?;
    let listing = input.listing(input.words(), Spelling::Original);
    let mut text = format!("SHADER {stage} {name} SPIRV-ASM TARGET_ENV {env}\n");
    for line in listing
        .map_err(|error| error.message().to_owned())?
        .split_inclusive('\n')
    {
        // A line within a string must not read as the script's own. There, a backslash changes nothing.
        if ["END", "#"]
            .iter()
            .any(|word| line.trim_start().starts_with(word))
        {
            text.push('\\');
        }
        text += line;
    }
    Ok(text + "END")
}
