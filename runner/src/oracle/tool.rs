//! Another optimizer in the engine's place.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use spvcheck_engine::binary;

use super::fault::{Cause, ToolFault};
use crate::os::{files, process};

/// A program that is called as `PROGRAM IN.spv -o OUT.spv FLAGS...`.
#[derive(Clone, Debug)]
pub(crate) struct Tool {
    pub(crate) program: PathBuf,
    pub(crate) timeout: Duration,
}

impl Tool {
    /// Gives the program the module `words`, and returns the words that it writes.
    pub(super) fn run(&self, words: &[u32], flags: Vec<String>) -> Result<Vec<u32>, Cause> {
        let (folder, input) = files::scratch_file("in.spv", &binary::words_to_bytes(words))?;
        let output = folder.path().join("out.spv");
        let mut command = Command::new(&self.program);
        command.arg(input).arg("-o").arg(&output).args(&flags);
        let done = process::run(&mut command, self.timeout)?;
        let words = if !done.exit.success() {
            let said = String::from_utf8_lossy(&[done.stderr, done.stdout].concat()).into_owned();
            let exit = done.exit;
            Err(ToolFault::Failed { exit, flags, said })
        } else if !output.exists() {
            Err(ToolFault::NoOutput)
        } else {
            files::read(&output)
                .map_err(ToolFault::Unreadable)
                .and_then(|bytes| binary::words_from_bytes(&bytes).map_err(ToolFault::NoBinary))
        };
        words.map_err(|fault| Cause::Tool(self.program.clone(), fault))
    }
}
