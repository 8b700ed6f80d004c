//! A program that the user names, with the arguments that come first.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fmt};

#[derive(Clone, Debug)]
pub(crate) struct Program {
    /// There is at least one.
    words: Vec<OsString>,
}

impl Program {
    /// `text` is the path of a file, or else words with a shell's quoting.
    pub(crate) fn parse(text: &Path) -> Self {
        let line = text
            .to_str()
            .filter(|it| it.contains(' ') && !text.is_file());
        let words = match line.and_then(shlex::split).filter(|it| !it.is_empty()) {
            Some(words) => words.into_iter().map(OsString::from).collect(),
            None => vec![text.into()],
        };
        Self { words }
    }

    /// The text that [`parse`](Self::parse) reads it from.
    pub(crate) fn to_text(&self) -> PathBuf {
        let words: Vec<_> = self.words.iter().map(|it| it.to_string_lossy()).collect();
        match (
            &self.words[..],
            shlex::try_join(words.iter().map(|it| &**it)),
        ) {
            ([_, _, ..], Ok(line)) => line.into(),
            _ => self.words[0].clone().into(),
        }
    }

    pub(crate) fn words(&self) -> &[OsString] {
        &self.words
    }

    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]);
        command
    }

    /// The words that name files by a path, such as `./opt.py`, but not a program on `PATH`.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.words
            .iter()
            .filter(|word| is_path(word))
            .map(Path::new)
    }

    /// The same program, with each relative path taken from `folder`.
    pub(crate) fn within(&self, folder: &Path) -> Self {
        let place = |word: &OsString| match is_path(word) {
            true => folder.join(word).into(),
            false => word.clone(),
        };
        Self {
            words: self.words.iter().map(place).collect(),
        }
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_text().display().fmt(f)
    }
}

fn is_path(word: &OsStr) -> bool {
    !word.as_encoded_bytes().starts_with(b"-") && Path::new(word).components().nth(1).is_some()
}

/// Whether `program` is a file, by its path or on `PATH`.
pub(crate) fn is_installed(program: &Path) -> bool {
    let is_there = |path: PathBuf| {
        path.is_file()
            || path
                .with_added_extension(env::consts::EXE_EXTENSION)
                .is_file()
    };
    match is_path(program.as_os_str()) {
        true => is_there(program.to_owned()),
        false => env::split_paths(&env::var_os("PATH").unwrap_or_default())
            .any(|folder| is_there(folder.join(program))),
    }
}
