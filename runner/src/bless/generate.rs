//! Writes the checks for the chosen instructions, and knows them again in a file.

use std::collections::{HashMap, HashSet};

use similar::DiffTag;
use spvcheck_checks::{Dialect, Directive, Kind};

use super::edit;
use super::listing::{self, ListedInstruction, id_regex, is_awkward_string, is_numbered};
use super::select::{self, Scope};

/// A line's checks end in one of these, so that an added operand or digit is noticed.
const LINE_END: &str = "{{$}}";
const EFFCEE_LINE_END: &str = "{{(?m:$)}}";
const ANY_STRING: &str = "\"{{.*}}\"";
const STRING_START: &str = "\"{{.*}}";
const ANYTHING: &str = "{{.}}";
/// FileCheck can use a variable on the line that defines it only among that line's first groups.
const REFERABLE_GROUPS: usize = 9;

/// A check, before its variables have names.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct DraftCheck<'a> {
    suffix: &'static str,
    is_indented: bool,
    parts: Vec<Part<'a>>,
}

#[derive(Debug, PartialEq, Eq)]
enum Part<'a> {
    Text(String),
    Definition(&'a str),
    Use(&'a str),
}

/// The checks of one prefix.
#[derive(Debug, Default)]
pub(super) struct Draft<'a> {
    pub(super) checks: Vec<DraftCheck<'a>>,
    /// The opcode that defines each id.
    opcodes: HashMap<&'a str, &'a str>,
}

impl<'a> Draft<'a> {
    /// Checks for the listing `after`, which some passes made of `before`.
    pub(super) fn new(before: &str, after: &'a str, scope: Scope, dialect: Dialect) -> Self {
        let insts = listing::parse(after);
        let selection = select::select(&listing::parse(before), &insts, scope);
        let nothing = || DraftCheck {
            suffix: "-NOT",
            is_indented: false,
            parts: vec![Part::Text(ANYTHING.to_owned())],
        };
        let is_effcee = dialect == Dialect::Effcee;

        let mut checks = Vec::from_iter((selection.pins_start && !is_effcee).then(nothing));
        let mut bound = HashSet::new();
        // In Effcee a leading `-NEXT` means the first line.
        let mut follows_last = selection.pins_start && is_effcee;
        let mut in_function = false;
        for (inst, &is_chosen) in insts.iter().zip(&selection.chosen) {
            let opcode = inst.opcode();
            in_function |= opcode == "OpFunction";
            if is_chosen {
                checks.push(DraftCheck {
                    suffix: if follows_last { "-NEXT" } else { "" },
                    is_indented: in_function
                        && !["OpFunction", "OpLabel", "OpFunctionEnd"].contains(&opcode),
                    parts: pattern(inst, &mut bound, is_effcee),
                });
            }
            follows_last = is_chosen && inst.is_one_line();
        }
        checks.extend((selection.pins_end && follows_last).then(nothing));
        let opcodes = insts
            .iter()
            .filter_map(|inst| Some((inst.result()?, inst.opcode())))
            .collect();
        Self { checks, opcodes }
    }

    /// The comment lines, each after the comment mark and prefix in `start`, and the shape of each.
    /// Variables take their names from the `earlier` checks that they correspond to.
    pub(super) fn render(&self, start: &str, earlier: &[Earlier]) -> (Vec<String>, Vec<String>) {
        let shapes: Vec<String> = self.checks.iter().map(DraftCheck::shape).collect();
        let mut names = self.inherit_names(&shapes, earlier);
        let mut taken: HashSet<String> = earlier
            .iter()
            .flat_map(|check| check.variables.iter().cloned())
            .collect();
        let mut uses_of_stem = HashMap::<String, usize>::new();
        for id in self.checks.iter().flat_map(DraftCheck::ids) {
            names.entry(id).or_insert_with(|| {
                let stem = stem(self.opcodes.get(id).copied().unwrap_or("OpId"));
                let count = uses_of_stem.entry(stem.clone()).or_default();
                loop {
                    *count += 1;
                    let name = if *count == 1 {
                        stem.clone()
                    } else {
                        format!("{stem}_{count}")
                    };
                    if taken.insert(name.clone()) {
                        return name;
                    }
                }
            });
        }
        (
            self.checks
                .iter()
                .map(|check| check.line(start, &names))
                .collect(),
            shapes,
        )
    }

    fn inherit_names(&self, shapes: &[String], earlier: &[Earlier]) -> HashMap<&'a str, String> {
        let earlier_shapes: Vec<_> = earlier.iter().map(|check| check.shape.clone()).collect();
        let mut steps = edit::align(&earlier_shapes, shapes);
        // A line that changed in place names what no unchanged line does.
        steps.retain(|(_, old, new)| old.len() == new.len());
        steps.sort_by_key(|(tag, ..)| *tag != DiffTag::Equal);
        let (mut names, mut given) = (HashMap::new(), HashSet::new());
        for (old, new) in steps.into_iter().flat_map(|(_, old, new)| old.zip(new)) {
            for (name, id) in earlier[old].variables.iter().zip(self.checks[new].ids()) {
                if !names.contains_key(id) && given.insert(name) {
                    names.insert(id, name.clone());
                }
            }
        }
        names
    }
}

/// `OpAccessChain` gives `access_chain`, and `OpIAdd` gives `iadd`.
fn stem(opcode: &str) -> String {
    let mut stem = String::new();
    let mut after_lower = false;
    for character in opcode.strip_prefix("Op").unwrap_or(opcode).chars() {
        stem.extend((after_lower && character.is_ascii_uppercase()).then_some('_'));
        stem.push(character.to_ascii_lowercase());
        after_lower = character.is_ascii_lowercase();
    }
    stem
}

fn pattern<'a>(
    inst: &ListedInstruction<'a>,
    bound: &mut HashSet<&'a str>,
    is_effcee: bool,
) -> Vec<Part<'a>> {
    let text = |text: &str| Part::Text(text.to_owned());
    let mut parts = Vec::new();
    let mut groups = 0;
    let mut unreferable = HashSet::new();
    for &word in &inst.words {
        parts.extend((!parts.is_empty()).then(|| text(" ")));
        if word.contains('\n') {
            parts.push(text(STRING_START));
            return parts;
        }
        let is_awkward = is_awkward_string(word);
        let is_new = is_numbered(word) && bound.insert(word);
        groups += usize::from(is_new || is_awkward);
        parts.push(if is_new {
            unreferable.extend((is_effcee || groups > REFERABLE_GROUPS).then_some(word));
            Part::Definition(word)
        } else if unreferable.contains(word) {
            Part::Text(["{{", &id_regex(word), "}}"].concat())
        } else if is_numbered(word) {
            Part::Use(word)
        } else {
            text(if is_awkward { ANY_STRING } else { word })
        });
    }
    parts.push(text(if is_effcee { EFFCEE_LINE_END } else { LINE_END }));
    parts
}

impl<'a> DraftCheck<'a> {
    fn ids(&self) -> impl Iterator<Item = &'a str> {
        self.parts.iter().filter_map(|part| match *part {
            Part::Definition(id) | Part::Use(id) => Some(id),
            Part::Text(_) => None,
        })
    }

    /// The pattern with `[[]]` for each variable.
    fn shape(&self) -> String {
        self.parts
            .iter()
            .map(|part| {
                if let Part::Text(text) = part {
                    text
                } else {
                    "[[]]"
                }
            })
            .collect()
    }

    fn line(&self, start: &str, names: &HashMap<&str, String>) -> String {
        let head = format!("{}:", self.suffix);
        let mut line = format!(
            "{start}{head:7}{}",
            if self.is_indented { "  " } else { "" }
        );
        for part in &self.parts {
            match *part {
                Part::Text(ref text) => line.push_str(text),
                Part::Definition(id) => line.extend(["[[", &names[id], ":", &id_regex(id), "]]"]),
                Part::Use(id) => line.extend(["[[", &names[id], "]]"]),
            }
        }
        line
    }
}

/// A check that an earlier bless wrote.
#[derive(Debug)]
pub(super) struct Earlier {
    pub(super) line: usize,
    pub(super) shape: String,
    variables: Vec<String>,
}

impl Earlier {
    /// `None` if bless writes no check of this form.
    pub(super) fn recognize(directive: &Directive) -> Option<Self> {
        let mut rest = str::from_utf8(&directive.pattern).ok()?;
        let has_our_form = match directive.kind {
            Kind::Plain | Kind::Next => [LINE_END, EFFCEE_LINE_END, STRING_START]
                .iter()
                .any(|end| rest.ends_with(end)),
            kind => kind == Kind::Not && rest == ANYTHING,
        };
        let (mut shape, mut variables) = (String::new(), Vec::new());
        while let Some((text, block)) = rest.split_once("[[") {
            let variable;
            (variable, rest) = block.split_once("]]")?;
            variables.push(
                variable
                    .split(':')
                    .next()
                    .filter(|name| !name.starts_with(['#', '@']))?
                    .to_owned(),
            );
            shape.extend([text, "[[]]"]);
        }
        has_our_form.then(|| Self {
            line: directive.line,
            shape: shape + rest,
            variables,
        })
    }
}
