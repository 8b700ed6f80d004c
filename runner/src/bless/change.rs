//! A file that blessing would write.

use std::fs;
use std::path::{Path, PathBuf};

use crate::os::files;
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::diff;
use crate::report::source::Source;

/// The new content of one file.
#[derive(Debug)]
pub(crate) struct Change {
    pub(crate) path: PathBuf,
    pub(super) old: String,
    pub(super) new: String,
    pub(super) bytes: Vec<u8>,
}

impl Change {
    /// `new` in place of `old`, in the same encoding and with the same line ends.
    pub(crate) fn of(path: &Path, old: &Source, new: String) -> Self {
        Self {
            path: path.to_owned(),
            old: old.text().to_owned(),
            bytes: old.encode(&new),
            new,
        }
    }

    pub(crate) fn diff(&self) -> String {
        let name = self.path.display().to_string();
        diff::unified((&name, &self.old), (&name, &self.new), usize::MAX)
    }

    pub(crate) fn write(&self) -> Result<()> {
        let folder = files::folder_of(&self.path);
        fs::create_dir_all(folder).map_err(|error| Diagnostic::io("create", folder, &error))?;
        Ok(files::write(&self.path, &self.bytes)?)
    }
}
