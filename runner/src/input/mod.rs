//! A module as the user gave it, in any form: its words, its IR, and the id spellings and lines of
//! its text.

mod compiler;
mod hex;
pub(crate) mod sniff;
pub(crate) mod spare;
mod spellings;
mod spirv;

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use spvcheck_engine::binary::{self, BinaryError};
use spvcheck_engine::ir::{LoadError, Module, Section, ops};
use spvcheck_engine::text::{
    Assembler, Disassembler, IdNames, IdStyle, Origin, TargetEnv, TextError, dump,
};

pub(crate) use compiler::{CompileError, Compiler, ShaderText};
pub(crate) use spellings::Spellings;
pub(crate) use spirv::Spirv;

use crate::os::files;
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::source::Source;

/// How text becomes words. A binary ignores it.
#[derive(clap::Args, Clone, Copy, Debug, Default)]
pub(crate) struct AssemblyOptions {
    /// The environment that sets the SPIR-V version of assembly or GLSL, such as vulkan1.1 or spv1.3
    #[arg(long, value_name = "ENV")]
    pub(crate) target_env: Option<TargetEnv>,

    /// Give `%12` in assembly the number 12, rather than numbering ids as they appear
    #[arg(long)]
    pub(crate) preserve_numeric_ids: bool,

    /// Keep no spellings and no lines, for a caller that only wants the words.
    #[arg(skip)]
    pub(crate) words_only: bool,

    /// Have a compiler record the line of the source that each instruction comes from.
    #[arg(skip)]
    pub(crate) with_source_lines: bool,
}

/// How ids are spelled in a listing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Spelling {
    /// As in the input's text; friendly names if it had none.
    #[default]
    Original,
    /// As `spirv-dis` names them.
    Friendly,
    /// By number.
    Raw,
}

/// A module, and where it came from. A clone shares it.
#[derive(Clone, Debug)]
pub(crate) struct Input {
    name: String,
    spirv: Spirv,
    text: Option<Arc<Assembled>>,
}

#[derive(Debug)]
struct Assembled {
    source: Arc<Source>,
    origins: Vec<Origin>,
}

impl Input {
    /// Reads a module from a file, or from standard input for `-`. The content tells its form.
    pub(crate) fn read(path: &Path, options: AssemblyOptions) -> Result<Self> {
        Self::from_file(path, files::read(path)?, options)
    }

    /// The module in `bytes`, which were read from `path`. Its suffix tells a shader's language.
    pub(crate) fn from_file(path: &Path, bytes: Vec<u8>, options: AssemblyOptions) -> Result<Self> {
        let name = files::input_name(path);
        if bytes.is_empty() {
            return Err(Diagnostic::error(format!("{name} is empty")));
        } else if !binary::is_binary(&bytes) && !files::has_extension(path, "spvasm") {
            let source = Source::decode(&name, &bytes);
            if hex::decode(source.text()).is_none()
                && let Some(compiler) = Compiler::for_file(path, &source)?
            {
                return Ok(Self::from_shader(path, &source, &compiler, options)?);
            }
        }
        Self::from_bytes(name, bytes, options)
    }

    /// Compiles `source`, the file at `path`.
    pub(crate) fn from_shader(
        path: &Path,
        source: &Source,
        compiler: &Compiler,
        options: AssemblyOptions,
    ) -> Result<Self, CompileError> {
        let bytes = compiler.compile(&ShaderText {
            source,
            span: 0..source.text().len(),
            path,
            target_env: options.target_env,
            with_lines: options.with_source_lines,
        })?;
        Ok(Self::from_bytes(source.name().to_owned(), bytes, options)?.with_spellings())
    }

    /// The same module. If it has no text, what the engine says of it is in its friendly names.
    pub(crate) fn with_spellings(self) -> Self {
        if self.spirv.names().is_some() {
            return self;
        }
        let names = IdNames::friendly(self.words()).ok().map(Arc::new);
        Self {
            spirv: Spirv::spelled(self.words().to_vec(), names),
            ..self
        }
    }

    pub(crate) fn from_bytes(
        name: String,
        bytes: Vec<u8>,
        options: AssemblyOptions,
    ) -> Result<Self> {
        if binary::is_binary(&bytes) {
            return Self::from_binary(name, &bytes);
        }
        let source = Arc::new(Source::decode(name, &bytes));
        match hex::decode(source.text()) {
            Some(bytes) => Self::from_binary(
                source.name().to_owned(),
                &bytes.map_err(|span| {
                    Diagnostic::error("expected hexadecimal digits like those before")
                        .at(&source, span, "")
                })?,
            ),
            None => Self::from_source(&source, options),
        }
    }

    fn from_binary(name: String, bytes: &[u8]) -> Result<Self> {
        match binary::words_from_bytes(bytes) {
            Ok(words) => Ok(Self::from_words(name, words)),
            Err(error) => Err(Diagnostic::error(error).context(name)),
        }
    }

    /// Reads assembly or a glslang dump.
    pub(crate) fn from_source(source: &Arc<Source>, options: AssemblyOptions) -> Result<Self> {
        let bytes = &*source.literal_bytes();
        let target_env = options
            .target_env
            .or_else(|| TargetEnv::from_version_comment(bytes));
        let assembler = Assembler::new()
            .target_env(target_env.unwrap_or_default())
            .preserve_numeric_ids(options.preserve_numeric_ids)
            .words_only(options.words_only);
        let assembly = match dump::find(bytes) {
            Some(_) => dump::read(bytes),
            None => assembler.assemble(bytes),
        };
        let assembly = assembly.map_err(|error| text_error(source, &error))?;
        let text = Assembled {
            source: Arc::clone(source),
            origins: assembly.origins,
        };
        Ok(Self {
            name: source.name().to_owned(),
            spirv: Spirv::spelled(assembly.words, Some(assembly.names.into())),
            text: Some(Arc::new(text)),
        })
    }

    pub(crate) fn from_words(name: impl Into<String>, words: Vec<u32>) -> Self {
        Self::from_spirv(name, Spirv::new(words))
    }

    pub(crate) fn from_spirv(name: impl Into<String>, spirv: Spirv) -> Self {
        Self {
            name: name.into(),
            spirv,
            text: None,
        }
    }

    /// A module that was made from this one, under the same name. It has no lines.
    pub(crate) fn with_spirv(&self, spirv: Spirv) -> Self {
        let text = self.text.as_ref().map(|text| Assembled {
            source: Arc::clone(&text.source),
            origins: Vec::new(),
        });
        Self {
            name: self.name.clone(),
            spirv,
            text: text.map(Arc::new),
        }
    }

    /// A module that has the ids of this one, but not its lines. `relation` goes before its name.
    pub(crate) fn derive(&self, relation: &str, module: &Module) -> Self {
        let names = self
            .names()
            .map(|names| with_debug_names(names, module).into());
        Self {
            name: format!("{relation} {}", self.name),
            ..self.with_spirv(Spirv::spelled(module.to_words(), names))
        }
    }

    /// What messages call it: usually its path.
    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn words(&self) -> &[u32] {
        self.spirv.words()
    }

    pub(crate) fn spirv(&self) -> &Spirv {
        &self.spirv
    }

    /// How its text spells each id. A binary has no spellings.
    pub(crate) fn names(&self) -> Option<&IdNames> {
        self.text.as_ref().and(self.spirv.names())
    }

    /// How the user spells each id: as in its text, or else by its friendly name.
    pub(crate) fn all_names(&self) -> Cow<'_, IdNames> {
        let friendly = || Cow::Owned(IdNames::friendly(self.words()).unwrap_or_default());
        self.spirv.names().map_or_else(friendly, Cow::Borrowed)
    }

    /// The IR, which is not verified.
    pub(crate) fn module(&self) -> Result<&Module> {
        self.spirv.module().map_err(|error| self.load_error(error))
    }

    pub(crate) fn load_error(&self, error: &LoadError) -> Diagnostic {
        match error {
            LoadError::Binary(error) => self.binary_error(error),
            _ => {
                let spellings = self.spellings(self.words());
                self.error_at(error.position(), error.message(|id| spellings.id(id)))
            }
        }
    }

    /// Reports a fault in this input's own words.
    pub(crate) fn binary_error(&self, error: &BinaryError) -> Diagnostic {
        let Some(text) = &self.text else {
            return Diagnostic::error(error).context(&self.name);
        };
        let position = text
            .origins
            .partition_point(|origin| origin.offset <= error.offset)
            .checked_sub(1);
        let spellings = self.spellings(self.words());
        self.error_at(position, error.kind.message(|id| spellings.id(id)))
    }

    /// An error that quotes the instruction at `position`, or else names the file.
    pub(crate) fn error_at(&self, position: Option<usize>, message: String) -> Diagnostic {
        match position.and_then(|position| self.line_of(position)) {
            Some((source, line)) => Diagnostic::error(message).at_line(source, line, ""),
            None => Diagnostic::error(message).context(&self.name),
        }
    }

    /// The text and line of the instruction that has `position` others before it.
    pub(crate) fn line_of(&self, position: usize) -> Option<(&Source, usize)> {
        let text = self.text.as_ref()?;
        Some((&text.source, text.origins.get(position)?.line))
    }

    /// How messages spell the ids of `words`, which were made from this module.
    pub(crate) fn spellings(&self, words: &[u32]) -> Spellings {
        let completed = |given: &IdNames| given.completed(words).unwrap_or_else(|_| given.clone());
        self.names().map(completed).unwrap_or_default().into()
    }

    /// A disassembler for this module, or for one that was made from it.
    pub(crate) fn disassembler(&self, spelling: Spelling) -> Disassembler<'_> {
        Disassembler::new().ids(match (spelling, self.names()) {
            (Spelling::Original, Some(names)) => IdStyle::Named(names),
            (Spelling::Raw, _) => IdStyle::Raw,
            _ => IdStyle::Friendly,
        })
    }

    /// `words`, which were made from this module, as checks see them: without header or indent.
    pub(crate) fn listing(&self, words: &[u32], spelling: Spelling) -> Result<String> {
        let listing = self
            .disassembler(spelling)
            .header(false)
            .indent(false)
            .to_string(words);
        listing
            .map_err(|error| Diagnostic::error(error).context("the output cannot be disassembled"))
    }

    /// Saves `words`, which were made from this module: as text if `path` ends in `.spvasm`.
    /// It refuses to replace a test or a shader's source.
    pub(crate) fn save(&self, words: &[u32], path: &Path, spelling: Spelling) -> Result<()> {
        spare::test(path)?;
        spare::shader(path)?;
        let bytes = if files::has_extension(path, "spvasm") {
            let text = self.disassembler(spelling).to_bytes(words);
            text.map_err(|error| Diagnostic::error(error).context(&self.name))?
        } else {
            binary::words_to_bytes(words)
        };
        Ok(files::write(path, &bytes)?)
    }
}

/// `names`, with each `OpName` that was added to `module`, unless that spelling is taken.
fn with_debug_names(names: &IdNames, module: &Module) -> IdNames {
    let taken: HashSet<&str> = names.iter().map(|(_, name)| name).collect();
    let added = module
        .section(Section::Names)
        .filter(|&inst| module.input_position(inst).is_none())
        .filter_map(|inst| module.get::<ops::Name>(inst))
        .map(|added| (module.number(added.target), added.name.to_string()));
    let mut all = names.clone();
    all.extend(added.filter(|(_, name)| !taken.contains(name.as_str())));
    all
}

fn text_error(source: &Source, error: &TextError) -> Diagnostic {
    const TEXT_PROBE_BYTES: usize = 64;

    if source
        .text()
        .bytes()
        .take(TEXT_PROBE_BYTES)
        .any(|byte| byte == 0)
    {
        return Diagnostic::error(format!(
            "{} is neither text nor a SPIR-V binary",
            source.name()
        ))
        .note("a binary starts with the magic number 0x07230203");
    }
    // The error counts bytes as saved, which only its line and column carry over from.
    let start = source.line_start(error.line) + error.column - 1;
    let diagnostic = Diagnostic::error(&error.kind).at(source, start..start + error.span.len(), "");
    match error.suggestion {
        Some(name) => diagnostic.help(format!("did you mean `{name}`?")),
        None => diagnostic,
    }
}
