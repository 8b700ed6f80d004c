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
    /// The text that the file had when it was read.
    pub(super) seen: String,
}

impl Change {
    /// `new` in place of `old`, in the same encoding and with the same line ends.
    pub(crate) fn of(path: &Path, old: &Source, new: String) -> Self {
        Self {
            path: path.to_owned(),
            old: old.text().to_owned(),
            bytes: old.encode(&new),
            seen: old.text().to_owned(),
            new,
        }
    }

    pub(crate) fn diff(&self) -> String {
        let name = self.path.display().to_string();
        diff::unified((&name, &self.old), (&name, &self.new), usize::MAX)
    }

    /// Fails if someone has saved the file since it was read.
    pub(super) fn require_untouched(&self) -> Result<()> {
        let now = self
            .path
            .exists()
            .then(|| Source::read(&self.path))
            .transpose()?;
        let now = now.as_ref().map_or("", Source::text);
        // Another test that shares a golden file may just have written the same.
        if now == self.seen || now == Source::decode("", &self.bytes).text() {
            return Ok(());
        }
        let message = format!("{} has changed since it was read", self.path.display());
        Err(Diagnostic::error(message).help("that edit is kept; bless again"))
    }

    pub(super) fn write(&self) -> Result<()> {
        let folder = files::folder_of(&self.path);
        fs::create_dir_all(folder).map_err(|error| Diagnostic::io("create", folder, &error))?;
        Ok(files::write(&self.path, &self.bytes)?)
    }
}
