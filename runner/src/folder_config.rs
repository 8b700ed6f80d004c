//! `spvcheck.toml`: which files in and below its folder are tests, and what those run with.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::os::files;
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::source::Source;

pub(crate) const FILE_NAME: &str = "spvcheck.toml";

/// The `NAME=VALUE` of each `--param`.
pub(crate) type Params = BTreeMap<String, String>;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct FolderConfig {
    pub(crate) features: Vec<String>,
    pub(crate) substitutions: BTreeMap<String, String>,
    pub(crate) environment: BTreeMap<String, String>,
    /// The endings of the names of further tests, which have `RUN` lines.
    suffixes: Vec<String>,
    /// Names, or paths from `root`, of files and folders that hold no tests.
    excludes: Vec<String>,
    /// The command for each suffix.
    compilers: BTreeMap<String, String>,
    /// The folder of the file, if there is one.
    #[serde(skip)]
    pub(crate) root: Option<PathBuf>,
}

impl FolderConfig {
    /// Reads the nearest file in the folders above `test`.
    pub(crate) fn find(test: &Path) -> Result<Self> {
        let folder = files::folder_of(test);
        let folder = (folder
            .canonicalize()
            .or_else(|_| std::path::absolute(folder)))
        .map_err(Diagnostic::error)?;
        let mut candidates = folder.ancestors().map(|folder| folder.join(FILE_NAME));
        let mut config = candidates
            .find(|file| file.is_file())
            .map_or_else(|| Ok(Self::default()), |file| Self::read(&file))?;
        let system = if cfg!(target_os = "macos") {
            "darwin"
        } else {
            std::env::consts::OS
        };
        config.features.push(format!("system-{system}"));
        Ok(config)
    }

    /// With `%{NAME}` and the feature `NAME=VALUE` for each parameter, or `NAME` if it has no value.
    pub(crate) fn with_params(mut self, params: &Params) -> Self {
        for (name, value) in params {
            self.substitutions
                .insert(format!("%{{{name}}}"), value.clone());
            self.features.push(match value.is_empty() {
                true => name.clone(),
                false => format!("{name}={value}"),
            });
        }
        self
    }

    pub(crate) fn has_suffix_of(&self, path: &Path) -> bool {
        self.suffixes.iter().any(|suffix| ends_in(path, suffix))
    }

    pub(crate) fn excludes(&self, path: &Path) -> bool {
        let is_meant = |excluded: &String| match &self.root {
            Some(root) if excluded.contains('/') => files::is_same_file(&root.join(excluded), path),
            _ => path.ends_with(excluded),
        };
        self.excludes.iter().any(is_meant)
    }

    /// The command of the longest suffix that fits.
    pub(crate) fn compiler_for(&self, path: &Path) -> Option<&str> {
        let fitting = self
            .compilers
            .iter()
            .filter(|(suffix, _)| ends_in(path, suffix));
        Some(fitting.max_by_key(|(suffix, _)| suffix.len())?.1)
    }

    fn read(path: &Path) -> Result<Self> {
        let source = Source::read(path)?;
        let refuse = |offset: usize, message: &str| {
            Diagnostic::error(format!(
                "{}:{}: {message}",
                source.name(),
                source.line_of(offset)
            ))
        };
        let config: Self = toml::from_str(source.text())
            .map_err(|error| refuse(error.span().unwrap_or_default().start, error.message()))?;
        if let Some(name) = config
            .substitutions
            .keys()
            .find(|name| !name.starts_with('%') || name.len() == 1)
        {
            let offset = source.text().find(name).unwrap_or(0);
            return Err(refuse(
                offset,
                &format!("a substitution is `%` and a name, and `{name}` is not"),
            ));
        }
        for (suffix, command) in &config.compilers {
            if shlex::split(command).is_none_or(|words| words.is_empty())
                || command.contains("%s") != command.contains("%t")
            {
                let message =
                    "a compiler's command has both `%s` and `%t` or neither, and closes its quotes";
                let offset = source.text().find(command).or(source.text().find(suffix));
                return Err(refuse(offset.unwrap_or(0), message));
            }
        }
        Ok(Self {
            root: path.parent().map(Path::to_owned),
            ..config
        })
    }
}

/// The suffix may be written with its dot or without.
fn ends_in(path: &Path, suffix: &str) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.strip_suffix(suffix.trim_start_matches('.'))
        .is_some_and(|stem| stem.ends_with('.'))
}
