//! Other programs in the engine's place, or beside it: an optimizer and a validator.

use std::time::Duration;

use spvcheck_engine::binary;

use super::fault::{Cause, Rejection, ToolFault};
use crate::os::program::Program;
use crate::os::{files, process};

/// A program, and how long one call of it may take.
#[derive(Clone, Debug)]
pub(crate) struct Tool {
    pub(crate) program: Program,
    pub(crate) timeout: Duration,
}

impl Tool {
    /// Calls it as `PROGRAM IN.spv -o OUT.spv FLAGS...`, and returns the words that it writes.
    pub(super) fn optimize(&self, words: &[u32], flags: Vec<String>) -> Result<Vec<u32>, Cause> {
        let (folder, input) = files::scratch_file("in.spv", &binary::words_to_bytes(words))?;
        let output = folder.path().join("out.spv");
        let mut command = self.program.command();
        command.arg(input).arg("-o").arg(&output).args(&flags);
        let done = process::run(&mut command, self.timeout)?;
        let words = if !done.exit.success() {
            let (exit, said) = (done.exit, done.said());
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

    /// Calls it as `PROGRAM FILE.spv`. `maker` is what made the module, unless it is the input.
    pub(super) fn validate(&self, words: &[u32], maker: Option<&str>) -> Result<(), Cause> {
        let (_folder, file) = files::scratch_file("module.spv", &binary::words_to_bytes(words))?;
        let done = process::run(self.program.command().arg(file), self.timeout)?;
        if done.exit.success() {
            return Ok(());
        }
        Err(Cause::Rejected(Rejection {
            validator: self.program.clone(),
            maker: maker.map(str::to_owned),
            exit: done.exit,
            said: done.said(),
        }))
    }
}
