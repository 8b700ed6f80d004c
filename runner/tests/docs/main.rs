//! Holds the README and `docs/` against the product.

#[path = "../cli/support.rs"]
#[allow(dead_code, reason = "the command's own tests use the rest")]
mod support;

#[cfg(unix)]
mod examples;
mod layers;
mod page;

use page::Page;
use support::Sandbox;

#[test]
fn every_relative_link_resolves() {
    let mut broken = Vec::new();
    for page in Page::all() {
        for link in page.links.iter().filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = match file {
                "" => page.path.clone(),
                _ => page.path.with_file_name(file),
            };
            if !target.exists() || !anchor.is_empty() && !Page::read(target).has_anchor(anchor) {
                broken.push(format!("{}: {link}", page.path.display()));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}

#[test]
fn every_page_is_linked_from_another() {
    let pages = Page::all();
    let targets = |page: &Page| -> Vec<_> {
        let paths = page.links.iter().map(|link| page.path.with_file_name(link));
        paths.filter_map(|path| path.canonicalize().ok()).collect()
    };
    let mut linked: Vec<_> = pages.iter().flat_map(targets).collect();
    linked.push(page::root().join("README.md").canonicalize().unwrap());
    for Page { path, .. } in pages {
        assert!(
            linked.contains(&path.canonicalize().unwrap()),
            "{}",
            path.display()
        );
    }
}

/// The arguments of each `spvcheck` command in a line of shell.
fn invocations(line: &str) -> Vec<Vec<String>> {
    let words = shlex::split(line).unwrap_or_default();
    let commands = words.split(|word| word == "|").filter_map(|command| {
        let program = command
            .iter()
            .position(|word| word == "spvcheck" || word == "--spvcheck")?;
        let is_prefix = |word: &String| ["$", ";", "RUN:", "bisect:", "rerun:"].contains(&&**word);
        (command[program] == "--spvcheck" || command[..program].iter().all(is_prefix))
            .then(|| command[program + 1..].to_vec())
    });
    commands.collect()
}

fn names_flag(text: &str, flag: &str) -> bool {
    let is_boundary = |c: char| !c.is_alphanumeric() && c != '-';
    text.split(is_boundary).any(|word| word == flag)
}

#[test]
fn every_command_line_uses_existing_commands_and_flags() {
    let sandbox = Sandbox::new();
    let passes = sandbox.run(&["passes"]).exits(0).stdout;
    let mut checked = 0;
    for page in Page::all() {
        let lines = [page.code_lines(), page.inline_code].concat();
        for args in lines.iter().flat_map(|line| invocations(line)) {
            // Neither the placeholder `COMMAND` nor the `=` of a dependency is a command.
            let is_command = |word: &&String| word.starts_with(char::is_lowercase);
            let Some(command) = args.first().filter(is_command) else {
                continue;
            };
            let mut help = sandbox.run(&[command, "--help"]).exits(0).stdout;
            if command == "opt" {
                help += &passes;
            }
            let is_value = |at: usize| at > 0 && args[at - 1] == "--passes";
            for (at, arg) in args.iter().enumerate() {
                let flag = arg.split_once('=').map_or(&**arg, |(flag, _)| flag);
                assert!(
                    !flag.starts_with('-')
                        || flag == "-"
                        || is_value(at)
                        || names_flag(&help, flag),
                    "{}: {flag} in {args:?}",
                    page.path.display()
                );
            }
            checked += 1;
        }
    }
    assert!(checked > 30, "only {checked} command lines were found");
}
