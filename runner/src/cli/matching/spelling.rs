//! Turns FileCheck's command-line syntax into ours.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use clap::Command;

/// If `args` call for `match`, by naming it or by the program's own name, gives them as the
/// parser wants them, after the options in `FILECHECK_OPTS`. `command` builds that parser.
pub(super) fn respell(
    args: &[OsString],
    command: impl FnOnce() -> Command,
) -> Option<Vec<OsString>> {
    let rest = match args {
        [program, rest @ ..] if Path::new(program).file_stem().is_some_and(is_filecheck) => rest,
        [_, command, rest @ ..] if command == "match" => rest,
        _ => return None,
    };
    let preset = std::env::var("FILECHECK_OPTS").unwrap_or_default();
    // With an unbalanced quote, the parser's complaint about the whole is the best message there is.
    let preset = shlex::split(&preset).unwrap_or_else(|| vec![preset]);
    let words = preset
        .into_iter()
        .map(OsString::from)
        .chain(rest.iter().cloned());
    Some(
        [
            vec!["spvcheck".into(), "match".into()],
            respell_options(words, &command()),
        ]
        .concat(),
    )
}

/// Distributions add the version: `FileCheck-19`.
fn is_filecheck(name: &OsStr) -> bool {
    name.to_str()
        .and_then(|name| name.split('-').next())
        .is_some_and(|name| name.eq_ignore_ascii_case("FileCheck"))
}

fn respell_options(mut words: impl Iterator<Item = OsString>, command: &Command) -> Vec<OsString> {
    let mut respelt = Vec::new();
    while let Some(word) = words.next() {
        let Some(option) = word
            .to_str()
            .and_then(|word| word.strip_prefix('-'))
            .filter(|option| !option.is_empty())
        else {
            respelt.push(word);
            continue;
        };
        let option = option.strip_prefix('-').unwrap_or(option);
        let (name, value) = option
            .split_once('=')
            .map_or((option, None), |(name, value)| (name, Some(value)));
        let known = command
            .get_arguments()
            .find(|argument| argument.get_long() == Some(name));
        let is_switch =
            name == "v" || known.is_some_and(|argument| !argument.get_action().takes_values());
        let dashed = if name.len() == 1 {
            format!("-{name}")
        } else {
            format!("--{name}")
        };
        match (name, value, value.and_then(boolean)) {
            ("", None, _) => respelt.extend([word].into_iter().chain(&mut words)),
            // The parser drops one `=` after a short option.
            _ if option.starts_with('D') && option != "D" => {
                respelt.push(format!("-D={}", &option[1..]).into())
            }
            ("color", _, Some(on)) => respelt.push(format!("--color={on}").into()),
            (_, _, Some(on)) if is_switch => respelt.extend(on.then(|| dashed.into())),
            (_, Some(value), _) => respelt.push(format!("{dashed}={value}").into()),
            _ => {
                let mut joined = OsString::from(dashed);
                // Joined, a value may begin with a dash.
                if known.is_some()
                    && !is_switch
                    && name != "color"
                    && let Some(value) = words.next()
                {
                    joined.extend([OsStr::new("="), &value]);
                }
                respelt.push(joined);
            }
        }
    }
    respelt
}

fn boolean(value: &str) -> Option<bool> {
    match value {
        "" | "1" | "true" | "True" | "TRUE" => Some(true),
        "0" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_becomes_the_long_one() {
        for (given, expected) in [
            ("-check-prefix A file", "--check-prefix=A file"),
            ("--implicit-check-not -x", "--implicit-check-not=-x"),
            ("-DA=1 --D#n=2 -D=x", "-D=A=1 -D=#n=2 -D==x"),
            ("-ignore-case=1 -allow-empty=false", "--ignore-case"),
            (
                "-vv --v -color file -color=0",
                "--vv -v --color file --color=false",
            ),
            ("-input-file - -- -v", "--input-file=- -- -v"),
        ] {
            let respelt = respell_options(
                given.split(' ').map(OsString::from),
                &crate::cli::matching::command(),
            );
            assert_eq!(respelt.join(OsStr::new(" ")), expected);
        }
    }
}
