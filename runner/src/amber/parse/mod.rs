//! Reads an Amber script. Whatever it does not know, it refuses by name.

mod bind;
mod buffer;
mod command;
mod draw;
mod expect;
mod parts;
mod pipeline;
mod sampler;
mod types;

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::path::Path;

use spvcheck_engine::interp::Stage;
use spvcheck_engine::interp::device::command::Sampler;

use super::data::DataType;
use super::script::{Code, Language, Script, Shader};
use super::tokens::Tokens;
use crate::report::diagnostic::Result;
use crate::report::source::Source;

const DECLARATIONS: &[&str] = &[
    "SHADER",
    "STRUCT",
    "BUFFER",
    "IMAGE",
    "SAMPLER",
    "PIPELINE",
    "DERIVE_PIPELINE",
    "REPEAT",
    "DEVICE_FEATURE",
    "DEVICE_EXTENSION",
    "DEVICE_PROPERTY",
    "INSTANCE_EXTENSION",
];

const SWITCH: &[(&str, bool)] = &[("on", true), ("off", false)];

/// Parses `source`, whose data files lie in `folder`. Its buffers may take `max_memory` bytes in all.
pub(super) fn parse(source: &Source, folder: &Path, max_memory: u64) -> Result<Script> {
    let mut parser = Parser {
        tokens: Tokens::new(source),
        folder,
        memory_left: max_memory,
        names: HashMap::new(),
        structures: Vec::new(),
        samplers: Vec::new(),
        buffers: Vec::new(),
        pipelines: Vec::new(),
        script: Script::default(),
    };
    if !source.text().trim_start().starts_with("#!amber") {
        let message = "an Amber script starts with `#!amber`";
        return Err(parser.tokens.error_at_line(1, message));
    }
    while let Some(command) = parser.tokens.next_anywhere() {
        parser.declaration(command)?;
        parser.tokens.end_line()?;
    }
    // An image may get its size from a pipeline below the one that reads it.
    let pipelines = parser.pipelines.iter().map(|parts| parser.finish(parts));
    parser.script.pipelines = pipelines.collect::<Result<_>>()?;
    Ok(parser.script)
}

struct Parser<'a> {
    tokens: Tokens<'a>,
    folder: &'a Path,
    memory_left: u64,
    /// The index of each named thing, by its kind and name.
    names: HashMap<(&'static str, &'a str), usize>,
    /// Each `STRUCT` under `STD430` and under `STD140`.
    structures: Vec<[DataType; 2]>,
    samplers: Vec<Sampler>,
    /// One for each of the script's buffers.
    buffers: Vec<buffer::Sizing>,
    pipelines: Vec<parts::Parts>,
    script: Script,
}

impl<'a> Parser<'a> {
    fn declaration(&mut self, word: &str) -> Result<()> {
        match word {
            "SHADER" => self.shader(),
            "STRUCT" => self.structure(),
            "BUFFER" => self.buffer(),
            "IMAGE" => self.image(),
            "SAMPLER" => self.sampler(),
            "PIPELINE" => self.pipeline(),
            "DERIVE_PIPELINE" => self.derived_pipeline(),
            "DEVICE_FEATURE" | "DEVICE_EXTENSION" | "DEVICE_PROPERTY" => {
                let name = self.tokens.word("a name")?;
                self.script.needs.push(name.to_owned());
                Ok(())
            }
            // Those that scripts name are part of the version of Vulkan that a driver must have.
            "INSTANCE_EXTENSION" => self.tokens.word("a name").map(drop),
            _ => {
                let command = match word {
                    "REPEAT" => self.repeat()?,
                    _ => self.command(word, DECLARATIONS)?,
                };
                self.script.commands.push(command);
                Ok(())
            }
        }
    }

    /// Reads the name of the new `kind` that will have this index.
    fn declare(&mut self, kind: &'static str, index: usize) -> Result<&'a str> {
        let name = self.tokens.word("a name")?;
        match self.names.insert((kind, name), index) {
            None => Ok(name),
            Some(_) => Err(self
                .tokens
                .error(format!("there is already a {kind} named `{name}`"))),
        }
    }

    /// Reads the name of an earlier `kind`.
    fn reference(&mut self, kind: &'static str) -> Result<usize> {
        let name = self.tokens.word(&format!("the name of a {kind}"))?;
        let index = self.names.get(&(kind, name)).copied();
        index.ok_or_else(|| {
            self.tokens
                .error(format!("no {kind} above is named `{name}`"))
        })
    }

    /// Counts `count` items of `size` bytes against the memory limit.
    fn reserve(&mut self, count: usize, size: usize) -> Result<()> {
        let bytes = count.saturating_mul(size) as u64;
        self.memory_left = self.memory_left.checked_sub(bytes).ok_or_else(|| {
            let error = self.tokens.error("the script exceeds the memory limit");
            error.help("--max-memory raises the limit")
        })?;
        Ok(())
    }

    fn extent(&mut self) -> Result<u32> {
        let extent = self.tokens.parse("a size of at least 1");
        extent.map(NonZeroU32::get)
    }

    fn size(&mut self) -> Result<[u32; 2]> {
        Ok([self.extent()?, self.extent()?])
    }

    fn shader(&mut self) -> Result<()> {
        let line = self.tokens.line();
        let stages = [
            ("vertex", Stage::Vertex),
            ("fragment", Stage::Fragment),
            ("compute", Stage::Compute),
        ];
        let stage = self.tokens.choose("stage", &stages)?;
        self.declare("shader", self.script.shaders.len())?;
        let formats = [
            ("SPIRV-ASM", Some(Language::Assembly)),
            ("GLSL", Some(Language::Glsl)),
            ("PASSTHROUGH", None),
        ];
        let code = match self.tokens.choose("shader format", &formats)? {
            Some(language) => Some(self.code(language, line)?),
            None if stage == Stage::Vertex => None,
            None => return Err(self.tokens.error("only a vertex shader can be PASSTHROUGH")),
        };
        self.script.shaders.push(Shader { line, stage, code });
        Ok(())
    }

    fn code(&mut self, language: Language, line: usize) -> Result<Code> {
        let name: Option<String> = self.tokens.option("TARGET_ENV", "a target environment")?;
        let target_env = name.map(|name| name.parse()).transpose();
        let target_env = target_env.map_err(|error| self.tokens.error(error))?;
        self.tokens.end_line()?;
        // Each shader's text is kept with an empty line for each line above it.
        let first_line = self.tokens.line() + 1;
        self.reserve(first_line, 1)?;
        let Some(span) = self.tokens.lines_until_end() else {
            return Err(self.tokens.error_at_line(line, "this shader has no END"));
        };
        Ok(Code {
            language,
            span,
            first_line,
            target_env,
        })
    }
}
