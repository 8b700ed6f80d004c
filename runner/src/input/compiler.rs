//! Turning a shader's source into a module, with `glslang` or a command from `spvcheck.toml`.

use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use spvcheck_engine::binary;
use spvcheck_engine::text::TargetEnv;

use super::sniff;
use crate::folder_config::FolderConfig;
use crate::os::{files, process, program};
use crate::report::diagnostic::{Diagnostic, Result, first_lines};
use crate::report::source::Source;

const GLSLANG: &str = "glslang";
/// The suffixes of GLSL, each with the least SPIR-V 1.x that has subgroups and that stage.
#[rustfmt::skip]
const STAGES: [(&str, u8); 14] = [
    ("vert", 3), ("tesc", 3), ("tese", 3), ("geom", 3), ("frag", 3), ("comp", 3), ("task", 4), ("mesh", 4),
    ("rgen", 4), ("rint", 4), ("rahit", 4), ("rchit", 4), ("rmiss", 4), ("rcall", 4),
];
const TIME_LIMIT: Duration = Duration::from_secs(60);
/// The most lines shown of what a compiler says.
const LINES_SHOWN: usize = 20;

#[derive(Clone, Debug)]
pub(crate) enum Compiler {
    /// With the version to compile for, unless the user chooses.
    Glslang { minor: u8 },
    /// The words of the command, and the folder of the file that gives it.
    Configured(Vec<String>, PathBuf),
}

/// Why a source gave no module.
#[derive(Debug)]
pub(crate) struct CompileError {
    pub(crate) diagnostic: Diagnostic,
    /// Whether this machine lacks the compiler.
    pub(crate) is_missing: bool,
}

impl From<Diagnostic> for CompileError {
    fn from(diagnostic: Diagnostic) -> Self {
        Self {
            diagnostic,
            is_missing: false,
        }
    }
}

impl From<CompileError> for Diagnostic {
    fn from(error: CompileError) -> Self {
        error.diagnostic
    }
}

/// A shader's text, which may be part of a larger file.
pub(crate) struct ShaderText<'a> {
    pub(crate) source: &'a Source,
    pub(crate) span: Range<usize>,
    /// Its name tells the stage, and its includes are looked for in its folder.
    pub(crate) path: &'a Path,
    pub(crate) target_env: Option<TargetEnv>,
    /// Whether the module is to say which line each instruction comes from.
    pub(crate) with_lines: bool,
}

impl Compiler {
    /// The compiler that `config` or GLSL has for a file of this name.
    pub(crate) fn for_name(path: &Path, config: &FolderConfig) -> Option<Self> {
        let configured = config.compiler_for(path).and_then(shlex::split);
        let root = || config.root.clone().unwrap_or_default();
        (configured.map(|words| Self::Configured(words, root()))).or_else(|| Self::for_glsl(path))
    }

    pub(super) fn for_glsl(path: &Path) -> Option<Self> {
        stage_of(path).map(|(_, minor)| Self::Glslang { minor })
    }

    /// The compiler for `source`, the file at `path`, unless that is assembly under such a name.
    pub(crate) fn for_file(path: &Path, source: &Source) -> Result<Option<Self>> {
        if path.extension().is_none()
            || files::has_extension(path, "spvasm")
            || sniff::is_assembly(source.text())
        {
            return Ok(None);
        }
        Ok(Self::for_name(path, &FolderConfig::find(path)?))
    }

    /// Whether the file at `path` is a shader's source.
    pub(crate) fn is_needed_for(path: &Path) -> bool {
        let compiler = || {
            let bytes = files::read(path).ok().filter(|it| !binary::is_binary(it))?;
            Self::for_file(path, &Source::decode("", &bytes)).ok()?
        };
        !files::has_extension(path, "spv") && compiler().is_some()
    }

    fn program(&self) -> PathBuf {
        match self {
            Self::Glslang { .. } => GLSLANG.into(),
            Self::Configured(words, root) => with_root(&words[0], root).into(),
        }
    }

    pub(crate) fn is_installed(&self) -> bool {
        program::is_installed(&self.program())
    }

    /// The binary that `shader` compiles to.
    pub(crate) fn compile(&self, shader: &ShaderText<'_>) -> Result<Vec<u8>, CompileError> {
        let name = shader
            .path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        let text = &shader.source.text()[shader.span.clone()];
        let (folder, input) =
            files::scratch_file(&name, text.as_bytes()).map_err(Diagnostic::from)?;
        let output = folder.path().join("compiled.spv");
        let program = self.program();
        let mut command = Command::new(&program);
        command.args(self.arguments(shader, &input, &output));
        command.current_dir(
            Some(files::folder_of(shader.path))
                .filter(|it| it.is_dir())
                .unwrap_or(".".as_ref()),
        );
        let first_line = shader.source.line_of(shader.span.start);
        let done = process::run(&mut command, TIME_LIMIT).map_err(|error| CompileError {
            diagnostic: Diagnostic::error(error)
                .at_line(shader.source, first_line, "")
                .help(format!("this shader needs `{}` on PATH", program.display())),
            is_missing: !self.is_installed(),
        })?;
        if done.exit.success() {
            return Ok(files::read(&output).map_err(Diagnostic::from)?);
        }
        let said = done.said();
        let place = input.to_string_lossy();
        let (line, message) = match first_error(&said, &name) {
            Some((line, message)) => (line, format!("{}: {message}", program.display())),
            None => (1, format!("{} {}", program.display(), done.exit)),
        };
        let error = Diagnostic::error(message.replace(&*place, shader.source.name()));
        let error = error.at_line(shader.source, line.saturating_add(first_line - 1), "");
        let said = said.replace(&*place, shader.source.name());
        // Within a script, the compiler's own line numbers would mislead.
        Err(match first_line == 1 || line == 1 {
            true => error.block(first_lines(said.trim(), LINES_SHOWN)),
            false => error,
        }
        .into())
    }

    fn arguments(&self, shader: &ShaderText<'_>, input: &Path, output: &Path) -> Vec<OsString> {
        let usual = [input.into(), "-o".into(), output.into()];
        match self {
            Self::Glslang { minor } => {
                let minor = (shader.target_env).map_or(*minor, |it| it.version().to_be_bytes()[2]);
                let flags = [
                    "-V",
                    "--quiet",
                    "-I.",
                    "--target-env",
                    &format!("spirv1.{minor}"),
                ]
                .map(OsString::from);
                let lines = shader.with_lines.then(|| "-g".into());
                let stage = stage_of(input).map(|(stage, _)| ["-S".into(), stage.into()]);
                let flags = flags.into_iter().chain(stage.into_iter().flatten());
                flags.chain(lines).chain(usual).collect()
            }
            Self::Configured(words, root) => {
                let fill = |word: &String| {
                    let parts = word.split("%s").map(|part| {
                        let parts: Vec<_> =
                            part.split("%t").map(|it| with_root(it, root)).collect();
                        parts.join(output.as_os_str())
                    });
                    parts.collect::<Vec<_>>().join(input.as_os_str())
                };
                let names_files = words.iter().any(|word| word.contains("%s"));
                let added = usual.into_iter().filter(|_| !names_files);
                words[1..].iter().map(fill).chain(added).collect()
            }
        }
    }
}

/// The row of `STAGES` for `a.frag` or `a.frag.glsl`.
fn stage_of(path: &Path) -> Option<(&'static str, u8)> {
    let staged = match files::has_extension(path, "glsl") {
        true => Path::new(path.file_stem()?),
        false => path,
    };
    (STAGES.into_iter()).find(|(suffix, _)| files::has_extension(staged, suffix))
}

fn with_root(word: &str, root: &Path) -> OsString {
    let parts: Vec<_> = word.split("%{root}").map(OsString::from).collect();
    parts.join(root.as_os_str())
}

/// The line and the words of the first error in the file `name`, as in `name:7:3: error: words` or
/// `name(7): words`. Some compilers put the words on the line before.
fn first_error<'a>(said: &'a str, name: &str) -> Option<(usize, &'a str)> {
    let mut errors = said
        .lines()
        .skip_while(|it| !it.to_lowercase().contains("error"));
    let headline = errors.clone().next()?;
    errors.find_map(|line| {
        let rest = line.rsplit_once(name)?.1.strip_prefix([':', '('])?;
        let number = rest.split(|c: char| !c.is_ascii_digit()).next()?;
        let words = rest.split_once(": ").map_or(headline, |found| found.1);
        Some((number.parse().ok()?, words.trim()))
    })
}

#[cfg(test)]
mod tests {
    use super::{first_error, stage_of};

    #[test]
    fn a_suffix_in_either_case_tells_the_stage() {
        let stage = |name: &str| stage_of(name.as_ref()).map(|it| it.0);
        assert_eq!(stage("A.FRAG"), Some("frag"));
        assert_eq!(stage("a.comp.glsl"), Some("comp"));
        assert_eq!(stage("a.glsl"), None);
    }

    #[test]
    fn the_first_error_is_found_in_each_compilers_form() {
        for (said, words) in [
            (
                "WARNING: /t/a.x:2: old\nERROR: /t/a.x:7: 'y' : unknown",
                "'y' : unknown",
            ),
            (
                "/t/a.x:7:3: error: no y\n/t/a.x:9:1: error: more",
                "error: no y",
            ),
            ("/t/a.x(7): error 30015: no y", "error 30015: no y"),
            ("error: no y\n  ┌─ /t/a.x:7:3", "error: no y"),
        ] {
            assert_eq!(first_error(said, "a.x"), Some((7, words)), "{said}");
        }
        assert_eq!(first_error("ERROR: b.h:3: bad", "a.x"), None);
    }
}
