//! Parses the shell language of `RUN:` lines: words, quotes, globs, redirects, `|`, `&&`, `||` and `;`.
//!
//! As in lit, `$`, parentheses and backquotes are ordinary characters.

use std::ffi::{OsStr, OsString};

use super::substitute::Piece;

/// Pipelines, each with the condition on which it runs.
pub(super) type Sequence = Vec<(RunsIf, Vec<Command>)>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum RunsIf {
    Always,
    AfterSuccess,
    AfterFailure,
}

#[derive(Debug, Default)]
pub(super) struct Command {
    pub(super) words: Vec<Word>,
    pub(super) redirects: Vec<Redirect>,
}

#[derive(Debug, Default)]
pub(super) struct Word {
    pub(super) text: OsString,
    /// The word as a glob, if it has an unquoted `*` or `?`.
    pub(super) glob: Option<String>,
}

/// The numbers of the output streams, as a shell has them.
pub(super) const STDOUT: usize = 1;
pub(super) const STDERR: usize = 2;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Redirect {
    Read(OsString),
    Write {
        stream: usize,
        path: OsString,
        append: bool,
    },
    /// `stream` goes where `target` goes at this point.
    Join {
        stream: usize,
        target: usize,
    },
}

pub(super) fn parse(pieces: &[Piece]) -> Result<Sequence, String> {
    let mut parser = Parser { rest: pieces };
    let mut sequence = Vec::new();
    let mut when = RunsIf::Always;
    while !parser.at_end() || when != RunsIf::Always {
        let mut pipeline = vec![parser.command()?];
        while !parser.sees("||") && parser.eat("|") {
            pipeline.push(parser.command()?);
        }
        sequence.push((when, pipeline));
        when = if parser.eat("&&") {
            RunsIf::AfterSuccess
        } else if parser.eat("||") {
            RunsIf::AfterFailure
        } else if parser.eat(";") || parser.at_end() {
            RunsIf::Always
        } else {
            return Err("a command cannot run in the background".to_owned());
        };
    }
    Ok(sequence)
}

struct Parser<'a> {
    rest: &'a [Piece],
}

impl Parser<'_> {
    /// Skips blanks first.
    fn at_end(&mut self) -> bool {
        while matches!(self.rest.first(), Some(Piece::Char(blank)) if blank.is_whitespace()) {
            self.rest = &self.rest[1..];
        }
        self.rest.is_empty()
    }

    fn sees(&mut self, token: &str) -> bool {
        !self.at_end()
            && token
                .chars()
                .map(Piece::Char)
                .eq(self.rest.iter().take(token.len()).cloned())
    }

    fn eat(&mut self, token: &str) -> bool {
        let seen = self.sees(token);
        self.rest = &self.rest[if seen { token.len() } else { 0 }..];
        seen
    }

    fn command(&mut self) -> Result<Command, String> {
        let mut command = Command::default();
        loop {
            if !self.redirect(&mut command.redirects)? {
                match self.word()? {
                    Some(word) => command.words.push(word),
                    None if command.words.is_empty() => {
                        return Err("a command is missing".to_owned());
                    }
                    None => return Ok(command),
                }
            }
        }
    }

    /// Reads a redirect, if one comes next.
    fn redirect(&mut self, redirects: &mut Vec<Redirect>) -> Result<bool, String> {
        const ERRORS_TOO: Redirect = Redirect::Join {
            stream: STDERR,
            target: STDOUT,
        };
        const OPERATORS: [&str; 13] = [
            "2>&1", "1>&2", ">&2", "&>>", "&>", ">&", "2>>", "2>", "1>>", "1>", ">>", ">", "<",
        ];

        let Some(operator) = OPERATORS.into_iter().find(|operator| self.eat(operator)) else {
            return Ok(false);
        };
        let mut path = || {
            Ok::<_, String>(
                self.word()?
                    .ok_or_else(|| format!("`{operator}` needs a file after it"))?
                    .text,
            )
        };
        match operator {
            "2>&1" => redirects.push(ERRORS_TOO),
            "1>&2" | ">&2" => redirects.push(Redirect::Join {
                stream: STDOUT,
                target: STDERR,
            }),
            "<" => redirects.push(Redirect::Read(path()?)),
            _ => {
                let stream = if operator.starts_with('2') {
                    STDERR
                } else {
                    STDOUT
                };
                redirects.push(Redirect::Write {
                    stream,
                    path: path()?,
                    append: operator.ends_with(">>"),
                });
                redirects.extend(operator.contains('&').then_some(ERRORS_TOO));
            }
        }
        Ok(true)
    }

    fn word(&mut self) -> Result<Option<Word>, String> {
        let ends_word = |c: char| c.is_whitespace() || "|&;<>".contains(c);
        if self.at_end() || matches!(self.rest[0], Piece::Char(c) if ends_word(c)) {
            return Ok(None);
        }
        let mut word = WordBuilder::default();
        let mut quote = None;
        while let [piece, rest @ ..] = self.rest {
            match (piece, quote, rest) {
                (&Piece::Char(c), None, _) if ends_word(c) => break,
                (&Piece::Char(c @ ('\'' | '"')), None, _) => quote = Some(c),
                (&Piece::Char(c), Some(open), _) if c == open => quote = None,
                (Piece::Char('\\'), None, [escaped, rest @ ..])
                | (Piece::Char('\\'), Some('"'), [escaped @ Piece::Char('"' | '\\'), rest @ ..]) => {
                    word.push(escaped, true);
                    self.rest = rest;
                    continue;
                }
                _ => word.push(piece, quote.is_some()),
            }
            self.rest = rest;
        }
        match quote {
            Some(open) => Err(format!("a {open} quote is not closed")),
            None => Ok(Some(Word {
                text: word.text,
                glob: word.has_wildcard.then_some(word.glob),
            })),
        }
    }
}

#[derive(Default)]
struct WordBuilder {
    text: OsString,
    glob: String,
    has_wildcard: bool,
}

impl WordBuilder {
    fn push(&mut self, piece: &Piece, quoted: bool) {
        let mut buffer = [0; 4];
        let text: &OsStr = match piece {
            Piece::Char(character) => (*character.encode_utf8(&mut buffer)).as_ref(),
            Piece::Path(path) => path,
        };
        self.text.push(text);
        match piece {
            Piece::Char(character) if !quoted => {
                self.has_wildcard |= matches!(character, '*' | '?');
                self.glob.push(*character);
            }
            _ => self
                .glob
                .push_str(&glob::Pattern::escape(&text.to_string_lossy())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `@` stands for a path that is full of shell characters.
    fn parsed(line: &str) -> Result<Sequence, String> {
        let piece = |c| {
            if c == '@' {
                Piece::Path("a b;'*".into())
            } else {
                Piece::Char(c)
            }
        };
        parse(&line.chars().map(piece).collect::<Vec<_>>())
    }

    #[test]
    fn quotes_and_paths_make_one_word() {
        let sequence = parsed(r#"x 'a "b' "c\"\n" d\ e '' @.spv "@" $HOME(2) @/*.o"#).unwrap();
        let words = &sequence[0].1[0].words;
        let texts: Vec<_> = words
            .iter()
            .map(|word| word.text.to_str().unwrap())
            .collect();
        assert_eq!(
            texts,
            [
                "x",
                "a \"b",
                "c\"\\n",
                "d e",
                "",
                "a b;'*.spv",
                "a b;'*",
                "$HOME(2)",
                "a b;'*/*.o"
            ]
        );
        let globs: Vec<_> = words
            .iter()
            .filter_map(|word| word.glob.as_deref())
            .collect();
        assert_eq!(globs, ["a b;'[*]/*.o"]);
    }

    #[test]
    fn operators_need_no_spaces() {
        let sequence = parsed("a|b&&c>>f 2>&1||d;e").unwrap();
        let shape: Vec<_> = sequence
            .iter()
            .map(|(when, pipeline)| (*when, pipeline.len()))
            .collect();
        assert_eq!(
            shape,
            [
                (RunsIf::Always, 2),
                (RunsIf::AfterSuccess, 1),
                (RunsIf::AfterFailure, 1),
                (RunsIf::Always, 1)
            ]
        );
        assert_eq!(
            sequence[1].1[0].redirects,
            [
                Redirect::Write {
                    stream: STDOUT,
                    path: "f".into(),
                    append: true
                },
                Redirect::Join {
                    stream: STDERR,
                    target: STDOUT
                }
            ]
        );
    }

    #[test]
    fn malformed_lines_are_refused() {
        for line in [
            "a |", "| a", "a &&", "a & b", "a >", "a 'b", "a << b", "> f", "a ;; b",
        ] {
            assert!(parsed(line).is_err(), "{line}");
        }
    }
}
