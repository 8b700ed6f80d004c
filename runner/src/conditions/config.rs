//! `spvcheck.toml`: the features, substitutions and environment of the tests in and below its folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::os::files;
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::source::Source;

const FILE_NAME: &str = "spvcheck.toml";

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct FolderConfig {
    pub(crate) features: Vec<String>,
    pub(crate) substitutions: BTreeMap<String, String>,
    pub(crate) environment: BTreeMap<String, String>,
    /// The folder of the file, if there is one.
    #[serde(skip)]
    pub(crate) root: Option<PathBuf>,
}

impl FolderConfig {
    /// Reads the nearest file in the folders above `test`.
    pub(crate) fn find(test: &Path) -> Result<Self> {
        let folder = files::folder_of(test)
            .canonicalize()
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
        Ok(Self {
            root: path.parent().map(Path::to_owned),
            ..config
        })
    }
}
