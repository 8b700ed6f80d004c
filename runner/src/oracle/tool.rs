//! Another optimizer in the engine's place.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use spvcheck_engine::binary;

use super::{Fault, FaultKind};
use crate::os::files;
use crate::os::process::{self, Finished};
use crate::report::diagnostic::{Diagnostic, first_lines};
use crate::report::terminal;

/// How much of a failed tool's output is shown.
const SHOWN_LINES: usize = 15;

/// A program that is called as `PROGRAM IN.spv -o OUT.spv FLAGS...`.
#[derive(Clone, Debug)]
pub(crate) struct Tool {
    pub(crate) program: PathBuf,
    pub(crate) timeout: Duration,
}

impl Tool {
    /// Gives the program the module `words`, and returns the words that it writes.
    pub(crate) fn run(&self, words: &[u32], flags: &[String]) -> Result<Vec<u32>, Fault> {
        let folder = files::scratch_folder()?;
        let (input, output) = (folder.path().join("in.spv"), folder.path().join("out.spv"));
        fs::write(&input, binary::words_to_bytes(words))
            .map_err(|error| Diagnostic::io("write", &input, &error))?;
        let done = process::run(
            Command::new(&self.program)
                .arg(&input)
                .arg("-o")
                .arg(&output)
                .args(flags),
            self.timeout,
        )?;
        if !done.exit.success() {
            return Err(self.failure(&done, flags));
        }
        self.read_output(&output)
            .map_err(|diagnostic| Fault::new(FaultKind::InvalidOutput, diagnostic))
    }

    fn read_output(&self, path: &Path) -> Result<Vec<u32>, Diagnostic> {
        let program = self.program.display();
        if !path.exists() {
            return Err(Diagnostic::error(format!(
                "{program} exited with status 0 but wrote no output"
            )));
        }
        let words = binary::words_from_bytes(&files::read(path)?);
        words.map_err(|error| {
            Diagnostic::error(error).context(format!("{program} wrote no SPIR-V binary"))
        })
    }

    fn failure(&self, done: &Finished, flags: &[String]) -> Fault {
        /// From here on a status reports a signal or a Rust panic, not a considered refusal.
        const FIRST_CRASH_STATUS: i32 = 101;

        let said =
            String::from_utf8_lossy(&[done.stderr.as_slice(), &done.stdout].concat()).into_owned();
        let program = self.program.to_string_lossy();
        let call = [&program, "IN.spv", "-o", "OUT.spv"]
            .into_iter()
            .chain(flags.iter().map(String::as_str));
        let mut diagnostic = Diagnostic::error(format!("{program} {}", done.exit))
            .note(format!("it was run as: {}", terminal::command_line(call)))
            .block(first_lines(&said, SHOWN_LINES));
        if matches!(done.exit, process::Exit::TimedOut(_)) {
            diagnostic = diagnostic.help("--timeout raises the limit");
        }
        match done.exit.code() {
            Some(1..FIRST_CRASH_STATUS) => Fault::new(FaultKind::Refused(said), diagnostic),
            _ => Fault::new(FaultKind::Crashed, diagnostic),
        }
    }
}
