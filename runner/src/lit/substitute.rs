//! Expands `%s`, `%t`, `%if`, and the names that `DEFINE:` and `spvcheck.toml` give.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{MAIN_SEPARATOR_STR, Path};

use crate::conditions::expression;
use crate::folder_config::FolderConfig;

/// A definition that uses itself never ends, and a few that double each other are as bad.
const MAX_DEPTH: usize = 64;
const MAX_EXPANDED_BYTES: usize = 1 << 20;

/// A piece of an expanded line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Piece {
    Char(char),
    /// Kept from the shell parser, so that it stays one word whatever it holds.
    Path(OsString),
}

#[derive(Clone)]
enum Value {
    Text(String),
    /// Each stays one word.
    Words(Vec<OsString>),
}

pub(super) struct Substitutions<'a> {
    values: BTreeMap<String, Value>,
    features: &'a [String],
}

impl<'a> Substitutions<'a> {
    /// `test` is absolute, and `scratch` is a folder of the test's own.
    pub(super) fn new(test: &Path, scratch: &Path, config: &'a FolderConfig) -> Self {
        let (folder, name) = (
            crate::os::files::folder_of(test),
            test.file_name().unwrap_or_default(),
        );
        let temporary = scratch.join(name).with_added_extension("tmp");
        let mut values = BTreeMap::new();
        let mut add =
            |name: String, path: &OsStr| values.insert(name, Value::Words(vec![path.to_owned()]));
        for (letter, path) in [
            ('s', test),
            ('S', folder),
            ('p', folder),
            ('t', &temporary),
            ('T', scratch),
        ] {
            let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
            let forward = |path: &Path| path.to_string_lossy().replace(MAIN_SEPARATOR_STR, "/");
            add(format!("%{letter}"), path.as_os_str());
            add(format!("%/{letter}"), forward(path).as_ref());
            add(
                format!("%:{letter}"),
                forward(path)
                    .trim_start_matches('/')
                    .replacen(":/", "/", 1)
                    .as_ref(),
            );
            add(format!("%{{{letter}:real}}"), real.as_os_str());
            add(format!("%{{/{letter}:real}}"), forward(&real).as_ref());
            let for_sed = forward(path).replace('&', r"\&").replace('@', r"\@");
            add(
                format!("%{{/{letter}:regex_replacement}}"),
                for_sed.as_ref(),
            );
        }
        for (pattern, value) in [
            ("%basename_t", name),
            ("%{s:basename}", name),
            ("%{t:stem}", name),
            ("%{pathsep}", if cfg!(windows) { ";" } else { ":" }.as_ref()),
            ("%{fs-src-root}", root_of(test)),
            ("%{fs-tmp-root}", root_of(scratch)),
            ("%{fs-sep}", MAIN_SEPARATOR_STR.as_ref()),
            (
                "%{root}",
                config.root.as_deref().unwrap_or(folder).as_os_str(),
            ),
        ] {
            add(pattern.to_owned(), value);
        }
        values.extend(
            config
                .substitutions
                .iter()
                .map(|(name, text)| (name.clone(), Value::Text(text.clone()))),
        );
        Self {
            values,
            features: &config.features,
        }
    }

    /// With `%tool`, unless the configuration has a meaning of its own for that.
    pub(super) fn with_tool(mut self, words: Vec<OsString>) -> Self {
        self.values
            .entry("%tool".to_owned())
            .or_insert(Value::Words(words));
        self
    }

    /// Applies the `%{name} = value` of a `DEFINE:` line, or of a `REDEFINE:` line if `again`.
    pub(super) fn define(&mut self, line: &str, again: bool) -> Result<(), String> {
        let (name, value) = line
            .split_once('=')
            .ok_or("a definition is `%{name} = value`")?;
        let name = name.trim();
        let is_valid = name
            .strip_prefix("%{")
            .and_then(|rest| rest.strip_suffix('}'))
            .is_some_and(|inner| {
                inner.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
                    && inner
                        .chars()
                        .all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
            });
        if !is_valid {
            return Err(format!("`{name}` is not a name of the form `%{{name}}`"));
        }
        match (
            self.values
                .insert(name.to_owned(), Value::Text(value.trim().to_owned())),
            again,
        ) {
            (Some(_), false) => Err(format!(
                "`{name}` is already defined; use REDEFINE to change it"
            )),
            (None, true) => Err(format!("`{name}` is not defined yet; use DEFINE")),
            _ => Ok(()),
        }
    }

    pub(super) fn expand(&self, line: &str) -> Result<Vec<Piece>, String> {
        let mut expansion = Expansion {
            substitutions: self,
            pieces: Vec::new(),
            bytes: 0,
        };
        expansion.expand(line, 0)?;
        Ok(expansion.pieces)
    }

    /// The longest name that `text` begins with.
    fn lookup(&self, text: &str) -> Option<(&String, &Value)> {
        self.values
            .iter()
            .rfind(|(name, _)| text.starts_with(*name))
    }
}

/// `/`, or a drive such as `C:\`.
fn root_of(path: &Path) -> &OsStr {
    path.ancestors().last().unwrap_or(path).as_os_str()
}

struct Expansion<'a> {
    substitutions: &'a Substitutions<'a>,
    pieces: Vec<Piece>,
    /// How much text has been read.
    bytes: usize,
}

impl Expansion<'_> {
    fn expand(&mut self, mut text: &str, depth: usize) -> Result<(), String> {
        self.bytes += text.len();
        if depth > MAX_DEPTH {
            return Err(format!(
                "substitutions are nested more than {MAX_DEPTH} deep; does one use itself?"
            ));
        }
        if self.bytes > MAX_EXPANDED_BYTES {
            return Err(format!(
                "the line expands to more than {MAX_EXPANDED_BYTES} bytes"
            ));
        }
        while let Some(percent) = text.find('%') {
            self.pieces.extend(text[..percent].chars().map(Piece::Char));
            text = self.substitute(&text[percent..], depth)?;
        }
        self.pieces.extend(text.chars().map(Piece::Char));
        Ok(())
    }

    /// Expands what the `%` at the start of `text` begins, and gives the text after it.
    fn substitute<'t>(&mut self, text: &'t str, depth: usize) -> Result<&'t str, String> {
        if let Some(rest) = text.strip_prefix("%if ") {
            return self.conditional(rest, depth);
        }
        let Some((name, value)) = self.substitutions.lookup(text) else {
            self.pieces.push(Piece::Char('%'));
            return Ok(text.strip_prefix("%%").unwrap_or(&text[1..]));
        };
        match value {
            Value::Text(value) => self.expand(value, depth + 1)?,
            Value::Words(words) => {
                for (index, word) in words.iter().enumerate() {
                    self.bytes += word.len();
                    self.pieces.extend((index > 0).then_some(Piece::Char(' ')));
                    self.pieces.push(Piece::Path(word.clone()));
                }
            }
        }
        Ok(&text[name.len()..])
    }

    /// `CONDITION %{ text %}`, and perhaps `%else %{ text %}`.
    fn conditional<'t>(&mut self, text: &'t str, depth: usize) -> Result<&'t str, String> {
        let (condition, rest) = text
            .split_once("%{")
            .ok_or("`%if` needs `%{` after its condition")?;
        let (when_true, rest) = split_block(rest)?;
        let (when_false, rest) = match rest.trim_start().strip_prefix("%else") {
            Some(rest) => split_block(
                rest.trim_start()
                    .strip_prefix("%{")
                    .ok_or("`%else` needs `%{` after it")?,
            )?,
            None => ("", rest),
        };
        let holds = expression::evaluate(condition, self.substitutions.features)?;
        self.expand(if holds { when_true } else { when_false }, depth + 1)?;
        Ok(rest)
    }
}

/// Splits `text` at the `%}` that closes the block it is in. Only `%if` and `%else` open others.
fn split_block(text: &str) -> Result<(&str, &str), String> {
    let (mut open, mut at) = (0_usize, 0);
    while let Some(percent) = text[at..].find('%') {
        at += percent + 1;
        match &text[at..] {
            rest if rest.starts_with('%') => at += 1,
            rest if rest.starts_with("if ") || rest.starts_with("else") => open += 1,
            rest if rest.starts_with('}') && open == 0 => return Ok((&text[..at - 1], &rest[1..])),
            rest if rest.starts_with('}') => open -= 1,
            _ => {}
        }
    }
    Err("a `%{` block is not closed by `%}`".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expansion of `line`, with each path in angle brackets.
    fn expand(definitions: &[&str], line: &str) -> Result<String, String> {
        let mut config = FolderConfig::default();
        config.features.push("fast".to_owned());
        config
            .substitutions
            .insert("%spv".to_owned(), "tool %S".to_owned());
        let mut substitutions =
            Substitutions::new(Path::new("/a b/%t.spvasm"), Path::new("/scratch"), &config);
        for definition in definitions {
            substitutions.define(definition, false)?;
        }
        let shown = substitutions
            .expand(line)?
            .into_iter()
            .map(|piece| match piece {
                Piece::Char(character) => character.to_string(),
                Piece::Path(path) => format!("<{}>", path.display()),
            });
        Ok(shown.collect())
    }

    #[test]
    fn the_longest_name_wins_and_paths_are_not_expanded() {
        assert_eq!(
            expand(&[], "%spv %s %%s %main").unwrap(),
            "tool </a b> </a b/%t.spvasm> %s %main"
        );
    }

    #[test]
    fn conditionals_nest() {
        let line = "%if fast %{a%if slow %{b%} %else %{%{c}%}%} %else %{d%} e";
        assert_eq!(expand(&["%{c} = C"], line).unwrap(), "aC e");
        assert!(expand(&[], "%if fast %{ a").is_err());
    }

    #[test]
    fn endless_expansions_are_refused() {
        assert!(
            expand(&["%{a} = x %{a}"], "%{a}")
                .unwrap_err()
                .contains("itself")
        );
        let doubling: Vec<_> = (0..50)
            .map(|n| format!("%{{d{n}}} = %{{d{0}}}%{{d{0}}}", n + 1))
            .collect();
        let doubling: Vec<_> = doubling.iter().map(String::as_str).collect();
        assert!(expand(&doubling, "%{d0}").unwrap_err().contains("expands"));
    }
}
