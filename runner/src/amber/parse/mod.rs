//! Reads an Amber script. Whatever it does not know, it refuses by name.

mod buffer;
mod command;
mod pipeline;

use std::collections::HashMap;
use std::path::Path;

use spvcheck_engine::interp::Stage;

use super::script::{Code, Script, Shader};
use super::tokens::Tokens;
use crate::report::diagnostic::Result;
use crate::report::source::Source;

const COMMANDS: &[&str] = &[
    "SHADER",
    "BUFFER",
    "PIPELINE",
    "CLEAR_COLOR",
    "CLEAR",
    "RUN",
    "EXPECT",
    "DEVICE_FEATURE",
    "DEVICE_EXTENSION",
    "DEVICE_PROPERTY",
    "INSTANCE_EXTENSION",
];

/// Parses `source`, whose data files lie in `folder`. Its buffers may take `max_memory` bytes in all.
pub(super) fn parse(source: &Source, folder: &Path, max_memory: u64) -> Result<Script> {
    let mut parser = Parser {
        tokens: Tokens::new(source),
        folder,
        memory_left: max_memory,
        names: HashMap::new(),
        clear_colours: HashMap::new(),
        script: Script {
            shaders: Vec::new(),
            buffers: Vec::new(),
            pipelines: Vec::new(),
            commands: Vec::new(),
        },
    };
    if !source.text().trim_start().starts_with("#!amber") {
        let message = "an Amber script starts with `#!amber`";
        return Err(parser.tokens.error_at_line(1, message));
    }
    while let Some(command) = parser.tokens.next_anywhere() {
        parser.command(command)?;
        parser.tokens.end_line()?;
    }
    Ok(parser.script)
}

struct Parser<'a> {
    tokens: Tokens<'a>,
    folder: &'a Path,
    memory_left: u64,
    /// The index of each named thing, by its kind and name.
    names: HashMap<(&'static str, &'a str), usize>,
    /// The colour that `CLEAR` would use now, by pipeline.
    clear_colours: HashMap<usize, [u8; 4]>,
    script: Script,
}

impl<'a> Parser<'a> {
    fn command(&mut self, command: &str) -> Result<()> {
        match command {
            "SHADER" => self.shader(),
            "BUFFER" => self.buffer(),
            "PIPELINE" => self.pipeline(),
            "CLEAR_COLOR" => self.clear_colour(),
            "CLEAR" => self.action(Self::clear),
            "RUN" => self.action(Self::run),
            "EXPECT" => self.action(Self::expect),
            // These say what a device needs. What the interpreter lacks, it reports when it meets it.
            "DEVICE_FEATURE" | "DEVICE_EXTENSION" | "DEVICE_PROPERTY" | "INSTANCE_EXTENSION" => {
                self.tokens.word("a name").map(drop)
            }
            _ => Err(self.tokens.refuse("command", command, COMMANDS)),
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
    fn reserve(&mut self, count: u64, size: usize) -> Result<()> {
        let left = self
            .memory_left
            .checked_sub(count.saturating_mul(size as u64));
        self.memory_left = left.ok_or_else(|| {
            let error = self.tokens.error("the script exceeds the memory limit");
            error.help("--max-memory raises the limit")
        })?;
        Ok(())
    }

    fn shader(&mut self) -> Result<()> {
        let line = self.tokens.line();
        let stage = match self.tokens.word("a stage")? {
            "vertex" => Stage::Vertex,
            "fragment" => Stage::Fragment,
            "compute" => Stage::Compute,
            other => {
                return Err(self
                    .tokens
                    .refuse("stage", other, &["vertex", "fragment", "compute"]));
            }
        };
        self.declare("shader", self.script.shaders.len())?;
        let code = match self.tokens.word("a shader format")? {
            "PASSTHROUGH" if stage == Stage::Vertex => Code::Passthrough,
            "SPIRV-ASM" => self.assembly(line)?,
            other => {
                let formats = ["SPIRV-ASM", "PASSTHROUGH (for vertex shaders)"];
                return Err(self.tokens.refuse("shader format", other, &formats));
            }
        };
        self.script.shaders.push(Shader { line, stage, code });
        Ok(())
    }

    fn assembly(&mut self, line: usize) -> Result<Code> {
        let target_env = if self.tokens.accept("TARGET_ENV") {
            self.tokens.word("a target environment")?
        } else {
            "spv1.0"
        };
        let target_env = target_env
            .parse()
            .map_err(|error| self.tokens.error(error))?;
        self.tokens.end_line()?;
        // Each shader's text is kept with an empty line for each line above it.
        let first_line = self.tokens.line() + 1;
        self.reserve(first_line as u64, 1)?;
        let Some(span) = self.tokens.lines_until_end() else {
            return Err(self.tokens.error_at_line(line, "this shader has no END"));
        };
        Ok(Code::Assembly {
            span,
            first_line,
            target_env,
        })
    }
}
