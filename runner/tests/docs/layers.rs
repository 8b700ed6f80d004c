//! The source keeps to the layers in `docs/architecture.md`, and has no circle of imports.
//!
//! An import counts between the two modules where the paths part: if `a/b.rs` uses `c/d.rs`, then `a`
//! uses `c`. So a module may use the one that holds it. A name that it finds there through a
//! re-export counts as an import of the module that defines it. A `pub use crate::…` of a name that its
//! file does not mention again only keeps a released path alive, and is no import. Tests are left out.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::iter::Peekable;
use std::path::Path;

use walkdir::WalkDir;

use crate::page::root;

/// A module or an item, from the root of its crate.
type Name = Vec<String>;
/// The modules that each one uses, of those with the same parent.
type Graph = BTreeMap<Name, BTreeSet<Name>>;

/// The source of each crate that has a table of layers, and that table's heading.
const CRATES: [(&str, &str); 2] = [
    ("src", "## The engine's layers"),
    ("runner/src", "## The runner's layers"),
];

/// The files of its `lower` are one type's `impl` blocks, and its program, machine and world name each
/// other's types. The folder itself may be in no circle.
const CIRCLES_ALLOWED_WITHIN: &str = "interp";

#[test]
fn folders_use_only_the_layers_below_them() {
    let page = fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    for (folder, heading) in CRATES {
        let allowed = reachable(&table(&page, heading));
        let graph = imports(&sources(&root().join(folder)));
        let tops: Vec<_> = graph.iter().filter(|(user, _)| user.len() == 1).collect();
        assert!(tops.len() > 5, "few imports were found in {folder}");
        for (user, used) in tops {
            let allowed = allowed.get(user).cloned().unwrap_or_default();
            let extra: Vec<_> = used.difference(&allowed).collect();
            assert!(
                extra.is_empty(),
                "in {folder}, {user:?} uses {extra:?}, which docs/architecture.md does not allow"
            );
        }
    }
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    for folder in ["src", "checks/src", "runner/src"] {
        let mut graph = imports(&sources(&root().join(folder)));
        graph.retain(|user, _| user.len() == 1 || user[0] != CIRCLES_ALLOWED_WITHIN);
        assert!(!graph.is_empty(), "no imports were found in {folder}");
        let circles = in_circles(&graph);
        assert!(circles.is_empty(), "in {folder}: {circles:#?}");
    }
}

#[test]
fn a_circle_is_found_through_groups_re_exports_and_inline_paths() {
    let circles = |last| {
        circles_in(&[
            ("a", "pub use self::b::{Thing as Renamed, Other};"),
            ("a::b", "use crate::{a::{c::Item}, z};"),
            ("a::c", "fn f() { super::d::g() }"),
            ("a::d", last),
        ])
    };
    assert_eq!(
        circles("use super::Other;"),
        ["a::b -> a::c", "a::c -> a::d", "a::d -> a::b"]
    );
    assert_eq!(circles("use super::Own; // super::Other"), [""; 0]);
}

#[test]
fn a_re_export_from_above_is_an_import_only_once_it_is_used() {
    let circles = |own: &str, inner| {
        let own = format!("pub use crate::high::{{Moved, compare}}; {own}");
        circles_in(&[
            ("high", "use crate::low::run;"),
            ("low", &own),
            ("low::inner", inner),
        ])
    };
    let both_ways = ["high -> low", "low -> high"];
    assert_eq!(circles("", ""), [""; 0]);
    assert_eq!(circles("fn run(_: Moved) {}", ""), both_ways);
    assert_eq!(circles("", "use super::Moved;"), both_ways);
}

fn circles_in(sources: &[(&str, &str)]) -> Vec<String> {
    let sources = sources
        .iter()
        .map(|&(name, text)| (name.split("::").map(String::from).collect(), text.into()));
    in_circles(&imports(&sources.collect()))
}

/// The first and the last column of the table under `heading`.
fn table(page: &str, heading: &str) -> Graph {
    let names = |cell: &str| -> BTreeSet<Name> {
        let quoted = cell.split('`').skip(1).step_by(2);
        quoted.map(|name| vec![name.to_owned()]).collect()
    };
    let section = page.split_once(heading).expect(heading).1;
    let lines = section.lines().take_while(|line| !line.starts_with('#'));
    let mut graph = Graph::new();
    for row in lines.filter_map(|line| line.strip_prefix('|')?.strip_suffix('|')) {
        let cells: Vec<_> = row.split('|').collect();
        let used = names(cells[cells.len() - 1]);
        graph.extend(names(cells[0]).into_iter().map(|user| (user, used.clone())));
    }
    graph
}

/// What each module uses, directly or through others.
fn reachable(graph: &Graph) -> Graph {
    let from = |start: &Name| {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![start]);
        while let Some(user) = pending.pop() {
            let used = graph.get(user).into_iter().flatten();
            pending.extend(used.filter(|&next| seen.insert(next.clone())));
        }
        seen
    };
    graph
        .keys()
        .map(|user| (user.clone(), from(user)))
        .collect()
}

/// Each import that is part of a circle.
fn in_circles(graph: &Graph) -> Vec<String> {
    let reachable = reachable(graph);
    let edges = graph
        .iter()
        .flat_map(|(user, used)| used.iter().map(move |used| (user, used)));
    edges
        .filter(|(user, used)| {
            reachable
                .get(*used)
                .is_some_and(|next| next.contains(*user))
        })
        .map(|(user, used)| format!("{} -> {}", user.join("::"), used.join("::")))
        .collect()
}

/// The text of each module, up to its tests.
fn sources(folder: &Path) -> BTreeMap<Name, String> {
    let mut sources = BTreeMap::new();
    for entry in WalkDir::new(folder) {
        let path = entry.unwrap().into_path();
        let below = path.strip_prefix(folder).unwrap().with_extension("");
        let mut name: Name = below
            .iter()
            .map(|part| part.display().to_string())
            .collect();
        let is_left_out = |part: &String| part.ends_with("tests") || part == "generated";
        if path.extension().is_some_and(|suffix| suffix == "rs") && !name.iter().any(is_left_out) {
            name.pop_if(|last| last == "mod" || last == "lib");
            let text = fs::read_to_string(&path).unwrap();
            sources.insert(name, text.split("mod tests {").next().unwrap().to_owned());
        }
    }
    sources
}

fn imports(sources: &BTreeMap<Name, String>) -> Graph {
    let named: BTreeMap<_, _> = sources
        .iter()
        .map(|(module, text)| (module, paths(module, text)))
        .collect();
    let mut graph = Graph::new();
    for (module, paths) in &named {
        for mut path in &paths.used {
            let shared = |path: &Name| module.iter().zip(path).take_while(|(a, b)| a == b).count();
            if let Some(name) = path.get(shared(path))
                && !sources.contains_key(&path[..=shared(path)])
            {
                let mut of_holder = named
                    .get(&path[..shared(path)].to_vec())
                    .into_iter()
                    .flat_map(|paths| paths.used.iter().chain(&paths.passed_on));
                let is_origin = |origin: &&Name| origin.last() == Some(name);
                path = of_holder.find(is_origin).unwrap_or(path);
            }
            if let (Some(user), Some(used)) =
                (module.get(..=shared(path)), path.get(..=shared(path)))
                && sources.contains_key(used)
            {
                graph.entry(user.into()).or_default().insert(used.into());
            }
        }
    }
    graph
}

/// The paths in a file that are imported, or that start at `crate` or `super`.
#[derive(Default)]
struct Paths {
    used: Vec<Name>,
    /// Those that it re-exports from elsewhere, and has no other use for.
    passed_on: Vec<Name>,
}

fn paths(module: &Name, text: &str) -> Paths {
    let code = text.lines().filter_map(|line| line.split("//").next());
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let pieces = code.flat_map(|line| line.split_inclusive(|c| !is_word(c)));
    let tokens = pieces.flat_map(|piece| {
        let word = piece.trim_end_matches(|c| !is_word(c));
        [word, piece[word.len()..].trim()]
    });
    let tokens: Vec<_> = tokens.filter(|token| !token.is_empty()).collect();
    let mut paths = Paths::default();
    for (at, &token) in tokens.iter().enumerate() {
        let before = &tokens[..at];
        let start = match token {
            "use" => at + 1,
            "crate" | "super" if !matches!(before, [.., "use"] | [.., "super", ":", ":"]) => at,
            _ => continue,
        };
        let (mut rest, mut found) = (tokens[start..].iter().copied().peekable(), Vec::new());
        read_tree(&mut rest, module.clone(), &mut found);
        let is_re_export = before.ends_with(&["pub"]) && tokens.get(start) == Some(&"crate");
        for path in found {
            let mentions = tokens
                .iter()
                .filter(|&token| path.last().is_some_and(|name| name == token));
            match is_re_export && mentions.count() == 1 {
                true => paths.passed_on.push(path),
                false => paths.used.push(path),
            }
        }
    }
    paths
}

/// Reads `a::b::{c, d::e}`, which goes on from `path`.
fn read_tree<'a>(
    tokens: &mut Peekable<impl Iterator<Item = &'a str>>,
    mut path: Name,
    paths: &mut Vec<Name>,
) {
    while let Some(token) = tokens.next() {
        match token {
            "{" => {
                while tokens.peek().is_some() && tokens.next_if_eq(&"}").is_none() {
                    read_tree(tokens, path.clone(), paths);
                    tokens.next_if_eq(&",");
                }
                return;
            }
            "crate" => path.clear(),
            "super" => drop(path.pop()),
            "self" => {}
            name => path.push(name.to_owned()),
        }
        if tokens.next_if_eq(&":").is_none() || tokens.next_if_eq(&":").is_none() {
            break;
        }
    }
    if tokens.next_if_eq(&"as").is_some() {
        tokens.next();
    }
    paths.push(path);
}
