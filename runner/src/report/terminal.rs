//! Standard output, standard error and progress bars.
//!
//! Text may carry ANSI styles, which are dropped unless the stream is a terminal and `NO_COLOR` is
//! unset.

use std::ffi::OsStr;
use std::io::{self, Write};

use indicatif::{ProgressBar, ProgressStyle};

use crate::os::files;
use crate::report::diagnostic::{Diagnostic, Result};

/// Prints `text`, which may be styled, to standard output.
pub(crate) fn print(text: &str) -> Result<()> {
    Ok(files::write_stdout(
        anstream::stdout().lock(),
        text.as_bytes(),
    )?)
}

/// Prints `text`, which may be styled, and a newline to standard output.
pub(crate) fn println(text: &str) -> Result<()> {
    print(&format!("{text}\n"))
}

/// Writes `bytes` to standard output exactly as they are.
pub(crate) fn write_stdout(bytes: &[u8]) -> Result<()> {
    Ok(files::write_stdout(io::stdout().lock(), bytes)?)
}

/// Prints `text`, which may be styled, and a newline to standard error.
pub(crate) fn eprintln(text: &str) {
    // There is nowhere left to report a failure to.
    let _ = anstream::stderr()
        .lock()
        .write_all(format!("{text}\n").as_bytes());
}

/// Prints an error or a warning to standard error.
pub(crate) fn report(diagnostic: &Diagnostic) {
    eprintln(&diagnostic.styled());
}

/// A bar of `steps` steps on standard error. It is hidden unless that is a terminal.
pub(crate) fn progress_bar(steps: u64, message: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} [{bar:40}] {pos}/{len}, {eta} left")
        .unwrap_or_else(|_| ProgressStyle::default_bar())
        .progress_chars("=> ");
    ProgressBar::new(steps)
        .with_style(style)
        .with_message(message)
}

/// Joins `words` into a command that a user can paste into a shell.
pub(crate) fn command_line(words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "-_=+./:,@".contains(c);
    let quote = |word: &str| {
        if !word.is_empty() && word.chars().all(is_plain) {
            word.to_owned()
        } else {
            format!("'{}'", word.replace('\'', r"'\''"))
        }
    };
    let words = words
        .into_iter()
        .map(|word| quote(&word.as_ref().to_string_lossy()));
    words.collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_reads_a_command_back_as_its_words() {
        let words = ["spvcheck", "--tool=a", "it's $(here) (1).spvasm", "", "é;x"];
        assert_eq!(shlex::split(&command_line(words)).unwrap(), words);
    }
}
