//! Standard output, standard error and progress bars.
//!
//! Text may carry ANSI styles, which are dropped unless the stream is a terminal and `NO_COLOR` is
//! unset.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::sync::OnceLock;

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

/// The words that stand for `spvcheck`, if they are others: those of a program that knows a user's passes.
static PROGRAM: OnceLock<String> = OnceLock::new();

pub(crate) fn set_program(words: &[String]) {
    PROGRAM.get_or_init(|| command_line(words));
}

/// How a message quotes `spvcheck ARGUMENTS`.
pub(crate) fn command(arguments: &str) -> String {
    format!(
        "`{} {arguments}`",
        PROGRAM.get().map_or("spvcheck", String::as_str)
    )
}

/// Joins `words` into a command that a user can paste into this system's shell.
pub(crate) fn command_line(words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> String {
    join(
        words,
        if cfg!(windows) {
            quote_for_cmd
        } else {
            quote_for_sh
        },
    )
}

/// The same for a POSIX shell, whose quoting a test file has on every system.
pub(crate) fn posix_line(words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> String {
    join(words, quote_for_sh)
}

fn join(words: impl IntoIterator<Item = impl AsRef<OsStr>>, quote: fn(&str) -> String) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "-_=+./:,@".contains(c);
    let spell = |word: &str| match !word.is_empty() && word.chars().all(is_plain) {
        true => word.to_owned(),
        false => quote(word),
    };
    let words = words
        .into_iter()
        .map(|word| spell(&word.as_ref().to_string_lossy()));
    words.collect::<Vec<_>>().join(" ")
}

fn quote_for_sh(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// A `%` can be escaped only outside quotes, and backslashes count double just before one.
fn quote_for_cmd(word: &str) -> String {
    let before_quote = |part: &str| format!("{part}{}", &part[part.trim_end_matches('\\').len()..]);
    let quote = |part: &str| {
        let pieces: Vec<_> = part.split('"').map(before_quote).collect();
        format!("\"{}\"", pieces.join("\"\""))
    };
    word.split('%').map(quote).collect::<Vec<_>>().join("^%")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_reads_a_command_back_as_its_words() {
        let words = ["spvcheck", "--tool=a", "it's $(here) (1).spvasm", "", "é;x"];
        assert_eq!(shlex::split(&posix_line(words)).unwrap(), words);
    }

    #[test]
    fn cmd_gets_double_quotes_and_expands_nothing() {
        let words = ["tool", r"C:\my files\", r#"a "b" & c"#, "%PATH%"];
        let expected = r#"tool "C:\my files\\" "a ""b"" & c" ""^%"PATH"^%"""#;
        assert_eq!(join(words, quote_for_cmd), expected);
    }
}
