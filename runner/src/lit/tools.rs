//! The programs that `RUN:` lines can use without installing them.
//!
//! Each is a program of ours, usually this very one, started with a marker and the tool's name before
//! its arguments. So it has its own streams, folder and time limit like any other command, and inside
//! someone's test binary `spvcheck` knows their passes.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::{Command, ExitCode};
use std::{fs, io};

use crate::os::files;
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::status::Status;
use crate::report::{diff, terminal};

const MARKER: &str = "--run-line-tool";

struct Builtin {
    name: &'static str,
    /// With any other flag, the program of that name on the path runs instead.
    flags: &'static [&'static str],
    run: fn(&Arguments<'_>) -> Result<Status>,
}

const TOOLS: [Builtin; 10] = [
    Builtin {
        name: ":",
        flags: &[],
        run: |_| Ok(Status::Success),
    },
    Builtin {
        name: "true",
        flags: &[],
        run: |_| Ok(Status::Success),
    },
    Builtin {
        name: "false",
        flags: &[],
        run: |_| Ok(Status::Negative),
    },
    Builtin {
        name: "cat",
        flags: &[],
        run: cat,
    },
    Builtin {
        name: "count",
        flags: &[],
        run: count,
    },
    Builtin {
        name: "echo",
        flags: &["-n", "-e"],
        run: echo,
    },
    Builtin {
        name: "env",
        flags: &[],
        run: print_environment,
    },
    Builtin {
        name: "mkdir",
        flags: &["-p"],
        run: make_folders,
    },
    Builtin {
        name: "rm",
        flags: &["-r", "-R", "-f", "-rf", "-fr", "-Rf"],
        run: remove,
    },
    Builtin {
        name: "diff",
        flags: &["-u", "-b", "-w", "--strip-trailing-cr"],
        run: compare,
    },
];

/// A tool's leading flags, and the words after them.
struct Arguments<'a> {
    flags: &'a [OsString],
    operands: &'a [OsString],
}

impl Builtin {
    fn named(name: &OsStr) -> Option<&'static Self> {
        TOOLS.iter().find(|tool| name == tool.name)
    }

    fn split<'a>(&self, words: &'a [OsString]) -> Arguments<'a> {
        let count = words
            .iter()
            .take_while(|word| self.flags.iter().any(|flag| word == flag))
            .count();
        let (flags, operands) = words.split_at(count);
        Arguments { flags, operands }
    }

    fn understands(&self, words: &[OsString]) -> bool {
        let is_flag = |word: &OsString| matches!(word.as_encoded_bytes(), [b'-', _, ..]);
        matches!(self.name, "echo" | ":") || !self.split(words).operands.iter().any(is_flag)
    }
}

impl Arguments<'_> {
    fn has(&self, flag: &str) -> bool {
        self.flags.iter().any(|given| given == flag)
    }

    fn has_letter(&self, letter: u8) -> bool {
        self.flags.iter().any(|given| {
            given
                .as_encoded_bytes()
                .to_ascii_lowercase()
                .contains(&letter)
        })
    }

    fn paths(&self) -> impl Iterator<Item = &Path> {
        self.operands.iter().map(Path::new)
    }
}

/// The command to add `arguments` to, if `program` is one of the tools in `host`.
pub(super) fn command(host: &Path, program: &OsStr, arguments: &[OsString]) -> Option<Command> {
    let is_ours = program == "spvcheck"
        || program == "FileCheck"
        || Builtin::named(program)?.understands(arguments);
    is_ours.then(|| {
        let mut command = Command::new(host);
        command.arg(MARKER).arg(program);
        command
    })
}

/// If a `RUN:` line started this process, does what it asked for. Every `main` that can run tests
/// calls this first. `command_line` runs `spvcheck` on the given words, the program's name first.
pub(crate) fn run_as_tool_if_asked(
    command_line: impl FnOnce(Vec<OsString>) -> ExitCode,
) -> Option<ExitCode> {
    let mut words = std::env::args_os().skip(1);
    words.next().filter(|first| first == MARKER)?;
    let words: Vec<_> = words.collect();
    let Some(tool) = Builtin::named(words.first()?) else {
        return Some(command_line(words));
    };
    let status = (tool.run)(&tool.split(&words[1..])).unwrap_or_else(|error| {
        terminal::report(&error.context(tool.name));
        Status::Unusable
    });
    Some(status.into())
}

fn cat(arguments: &Arguments<'_>) -> Result<Status> {
    for path in arguments
        .paths()
        .chain(arguments.operands.is_empty().then_some(Path::new("-")))
    {
        terminal::write_stdout(&files::read(path)?)?;
    }
    Ok(Status::Success)
}

fn count(arguments: &Arguments<'_>) -> Result<Status> {
    let wanted = match arguments.operands {
        [number] => number
            .to_str()
            .and_then(|number| number.parse::<usize>().ok()),
        _ => None,
    };
    let wanted = wanted.ok_or_else(|| Diagnostic::error("give the number of lines to expect"))?;
    let found = memchr::memchr_iter(b'\n', &files::read(Path::new("-"))?).count();
    if found != wanted {
        terminal::eprintln(&format!("expected {wanted} lines, and found {found}"));
    }
    Ok(Status::success_if(found == wanted))
}

fn echo(arguments: &Arguments<'_>) -> Result<Status> {
    let mut text = arguments
        .operands
        .join(OsStr::new(" "))
        .into_encoded_bytes();
    if arguments.has("-e") {
        text = unescape(&text);
    }
    text.extend((!arguments.has("-n")).then_some(b'\n'));
    terminal::write_stdout(&text)?;
    Ok(Status::Success)
}

fn unescape(mut text: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    while let Some(&first) = text.first() {
        // The escape with up to `most` digits after its first `skip` bytes, and its length.
        let number = |skip: usize, most: usize, radix: u32| {
            let digits = text[skip..]
                .iter()
                .take(most)
                .map_while(|&digit| char::from(digit).to_digit(radix));
            digits.fold((0, skip), |(value, length), digit| {
                ((u32::from(value) * radix + digit) as u8, length + 1)
            })
        };
        let (byte, length) = match text {
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', b'r', ..] => (b'\r', 2),
            [b'\\', quoted @ (b'\\' | b'\'' | b'"'), ..] => (*quoted, 2),
            [b'\\', b'x', digit, ..] if digit.is_ascii_hexdigit() => number(2, 2, 16),
            [b'\\', b'0'..=b'7', ..] => number(1, 3, 8),
            _ => (first, 1),
        };
        bytes.push(byte);
        text = &text[length..];
    }
    bytes
}

fn print_environment(_: &Arguments<'_>) -> Result<Status> {
    let line =
        |(name, value): (OsString, OsString)| format!("{}={}\n", name.display(), value.display());
    let mut lines: Vec<_> = std::env::vars_os().map(line).collect();
    lines.sort();
    terminal::write_stdout(lines.concat().as_bytes())?;
    Ok(Status::Success)
}

fn make_folders(arguments: &Arguments<'_>) -> Result<Status> {
    for path in arguments.paths() {
        let made = if arguments.has("-p") {
            fs::create_dir_all(path)
        } else {
            fs::create_dir(path)
        };
        // Unlike the system's, lit's `mkdir` accepts a folder that exists.
        made.or_else(|error| {
            if path.is_dir() {
                Ok(())
            } else {
                Err(Diagnostic::io("create", path, &error))
            }
        })?;
    }
    Ok(Status::success_if(!arguments.operands.is_empty()))
}

fn remove(arguments: &Arguments<'_>) -> Result<Status> {
    for path in arguments.paths() {
        let is_tree = arguments.has_letter(b'r') && path.is_dir() && !path.is_symlink();
        match if is_tree {
            fs::remove_dir_all(path)
        } else {
            fs::remove_file(path)
        } {
            Err(error) if error.kind() == io::ErrorKind::NotFound && arguments.has_letter(b'f') => {
            }
            removed => removed.map_err(|error| Diagnostic::io("remove", path, &error))?,
        }
    }
    Ok(Status::success_if(!arguments.operands.is_empty()))
}

fn compare(arguments: &Arguments<'_>) -> Result<Status> {
    let [old_path, new_path] = arguments.paths().collect::<Vec<_>>()[..] else {
        return Err(Diagnostic::error("give two files"));
    };
    let (old, new) = (
        comparable(old_path, arguments)?,
        comparable(new_path, arguments)?,
    );
    let (old_text, new_text) = (String::from_utf8_lossy(&old), String::from_utf8_lossy(&new));
    terminal::print(&diff::unified(
        (&files::input_name(old_path), &old_text),
        (&files::input_name(new_path), &new_text),
        usize::MAX,
    ))?;
    Ok(Status::success_if(old == new))
}

/// A file without the differences that the flags ignore.
fn comparable(path: &Path, arguments: &Arguments<'_>) -> Result<Vec<u8>> {
    let bytes = files::read(path)?;
    let lines = bytes.split(|&byte| byte == b'\n').map(|line| {
        let words = || {
            line.split(u8::is_ascii_whitespace)
                .filter(|word| !word.is_empty())
                .collect::<Vec<_>>()
        };
        match line {
            _ if arguments.has("-w") => words().concat(),
            _ if arguments.has("-b") => words().join(&b' '),
            [line @ .., b'\r'] if arguments.has("--strip-trailing-cr") => line.to_vec(),
            _ => line.to_vec(),
        }
    });
    Ok(lines.collect::<Vec<_>>().join(&b'\n'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn echo_reads_escapes() {
        assert_eq!(unescape(br"a\n\x41\101\0\\n\q\"), b"a\nAA\0\\n\\q\\");
    }
}
