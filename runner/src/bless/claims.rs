//! Keeps two tests that share a golden file from blessing it to and fro.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use spvcheck_engine::compare::{self, Verdict};

use crate::os::files;
use crate::report::diagnostic::{Diagnostic, Result};

/// What one test needs a golden file to hold.
#[derive(Clone, Debug)]
pub(super) struct Claim {
    pub(super) golden: PathBuf,
    pub(super) test: PathBuf,
    pub(super) output: Vec<u32>,
    pub(super) is_exact: bool,
}

/// The first claim on each golden file, in one run.
#[derive(Default)]
pub(crate) struct Claims(Mutex<HashMap<PathBuf, Claim>>);

impl Claims {
    /// Fails if another test needs something else in the same file.
    pub(super) fn add(&self, claim: &Claim) -> Result<()> {
        let mut claims = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let first = claims
            .entry(identity(&claim.golden))
            .or_insert_with(|| claim.clone());
        let agree = match first.is_exact && claim.is_exact {
            _ if first.test == claim.test => true,
            true => compare::identical(&first.output, &claim.output).unwrap_or(false),
            false => matches!(
                compare::equivalent(&first.output, &claim.output),
                Ok(Verdict::Same)
            ),
        };
        if agree {
            return Ok(());
        }
        let [ours, theirs, golden] =
            [&claim.test, &first.test, &claim.golden].map(|it| it.display());
        Err(Diagnostic::error(format!(
            "{ours} and {theirs} give different outputs, and share {golden}"
        ))
        .help("give each a golden file of its own"))
    }
}

/// One path for all that lead to a file, which need not exist yet.
fn identity(path: &Path) -> PathBuf {
    let in_folder = || {
        Some(
            files::folder_of(path)
                .canonicalize()
                .ok()?
                .join(path.file_name()?),
        )
    };
    (path.canonicalize().ok().or_else(in_folder)).unwrap_or_else(|| path.to_owned())
}
