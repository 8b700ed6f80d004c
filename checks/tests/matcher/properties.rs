//! Seeded properties, against a matcher too slow and simple to be wrong.

use std::collections::BTreeSet;

use fastrand::Rng;
use spvcheck_checks::{CheckFile, Dialect, Options, Verdict};

use crate::options;

enum Regex {
    Letter(char),
    Both(Box<Regex>, Box<Regex>),
    Either(Box<Regex>, Box<Regex>),
    Star(Box<Regex>),
}

impl Regex {
    fn random(rng: &mut Rng, depth: u32) -> Self {
        let part = |rng: &mut Rng| Box::new(Self::random(rng, depth - 1));
        match if depth == 0 { 0 } else { rng.u8(..6) } {
            0 => Self::Letter(rng.char('a'..='c')),
            1 | 2 => Self::Both(part(rng), part(rng)),
            3 | 4 => Self::Either(part(rng), part(rng)),
            _ => Self::Star(part(rng)),
        }
    }

    fn text(&self) -> String {
        match self {
            Self::Letter(letter) => letter.to_string(),
            Self::Both(first, second) => first.text() + &second.text(),
            Self::Either(first, second) => format!("({}|{})", first.text(), second.text()),
            Self::Star(body) => format!("({})*", body.text()),
        }
    }

    /// Every position where a match from `at` can end.
    fn ends(&self, input: &str, at: usize) -> BTreeSet<usize> {
        match self {
            Self::Letter(letter) => input[at..]
                .starts_with(*letter)
                .then_some(at + 1)
                .into_iter()
                .collect(),
            Self::Both(first, second) => first
                .ends(input, at)
                .into_iter()
                .flat_map(|at| second.ends(input, at))
                .collect(),
            Self::Either(first, second) => &first.ends(input, at) | &second.ends(input, at),
            Self::Star(body) => {
                let further = body.ends(input, at).into_iter().filter(|&end| end > at);
                further
                    .flat_map(|end| self.ends(input, end))
                    .chain([at])
                    .collect()
            }
        }
    }
}

#[test]
fn a_match_is_the_leftmost_longest() {
    let mut rng = Rng::with_seed(1);
    let mut long_matches = 0;
    for _ in 0..3000 {
        let regex = Regex::random(&mut rng, 4);
        let input: String = (0..8).map(|_| rng.char('a'..='c')).collect();
        let expected =
            (0..=input.len()).find_map(|start| Some(start..*regex.ends(&input, start).last()?));

        let checks = ["CHECK: {{", &regex.text(), "}}"].concat();
        let report = CheckFile::parse(checks.as_bytes(), &Options::default())
            .unwrap()
            .check(input.as_bytes());
        assert_eq!(
            report.matches.first().map(|found| found.span.clone()),
            expected,
            "{checks} on {input}"
        );
        long_matches += usize::from(expected.is_some_and(|span| span.len() > 2));
    }
    assert!(
        long_matches > 300,
        "only {long_matches} cases had a long match"
    );
}

/// The Effcee dialect keeps text out of its regexes, which must not change what matches.
#[test]
fn an_effcee_pattern_matches_as_its_parts_would_in_one_regex() {
    const REGEXES: [&str; 8] = [".*", ".*?", "[ab]+", "c?", "$", "^", r"\b", "(?:a|ab)"];
    let options = options(|o| o.dialect = Dialect::Effcee);
    let mut rng = Rng::with_seed(3);
    let word = |rng: &mut Rng, most| -> String {
        (0..rng.usize(1..=most))
            .map(|_| ['a', 'b', 'c', ' '][rng.usize(..4)])
            .collect()
    };
    let mut matched = 0;
    for _ in 0..1500 {
        let (mut checks, mut whole) = ("CHECK: [[]]".to_owned(), String::new());
        let mut uses = String::new();
        for index in 0..rng.usize(1..5) {
            let regex = REGEXES[rng.usize(..REGEXES.len())];
            let text = word(&mut rng, 2);
            let (part, plain) = match rng.u8(..7) {
                0..3 => (text.clone(), text),
                3 => (["{{", regex, "}}"].concat(), regex.to_owned()),
                4 => ("{{c.|b}}".to_owned(), "c.|b".to_owned()),
                _ => {
                    uses += &format!("[[v{index}]]");
                    (format!("[[v{index}:{regex}]]"), format!("({regex})"))
                }
            };
            checks += &part;
            whole += &plain;
        }
        // The last check fails, and so reports the variables.
        checks += &format!("[[]]\nCHECK: !{uses}");
        let input = word(&mut rng, 8);
        let report = CheckFile::parse(checks.as_bytes(), &options)
            .unwrap()
            .check(input.as_bytes());
        let expected = regex::Regex::new(&whole.replace(r"\b", r"(?-u:\b)"))
            .unwrap()
            .captures(&input);
        assert_eq!(
            report.matches.first().map(|found| found.span.clone()),
            expected.as_ref().map(|groups| groups.get_match().range()),
            "{checks} on {input:?}"
        );
        if let Some(groups) = expected {
            let values = report.failures[0]
                .variables
                .iter()
                .map(|variable| variable.value.as_deref());
            let captured = groups
                .iter()
                .skip(1)
                .map(|group| Some(group.map_or("", |group| group.as_str())));
            assert!(values.eq(captured), "{checks} on {input:?}");
            matched += 1;
        }
    }
    assert!(matched > 300, "only {matched} patterns matched");
}

#[test]
fn any_check_file_gives_an_error_or_a_report_with_spans_in_bounds() {
    const TOKENS: [&str; 32] = [
        "\nCHECK: ",
        "\nCHECK-NOT: ",
        "\nCHECK-DAG: ",
        "\nCHECK-NEXT: ",
        "\nCHECK-LABEL: ",
        "\nCHECK-EMPTY:",
        "{{.*}}",
        "[[v:a*]]",
        "[[v]]",
        "[[#n:]]",
        "[[#n+1]]",
        "{{",
        "}}",
        "[[",
        "]]",
        "(",
        ")",
        "|",
        "*",
        "\\",
        "a",
        "a",
        "b",
        "1",
        "%",
        "é",
        "  ",
        "\t",
        "\r\n",
        "\r",
        "$",
        ":",
    ];
    let mut rng = Rng::with_seed(2);
    let (mut passed, mut failed) = (0, 0);
    for _ in 0..5000 {
        let mut text = |count| {
            (0..rng.usize(1..count))
                .map(|_| TOKENS[rng.usize(..TOKENS.len())])
                .collect::<String>()
        };
        let (checks, input) = (format!("CHECK:{}", text(6)), text(30));
        let options = options(|o| {
            o.dialect = if rng.bool() {
                Dialect::Llvm
            } else {
                Dialect::Effcee
            };
            (o.whole_ids, o.strict_whitespace) = (rng.bool(), rng.bool());
        });
        let report = match CheckFile::parse(checks.as_bytes(), &options) {
            Ok(file) => file.check(input.as_bytes()),
            Err(error) => {
                assert!(
                    checks
                        .as_bytes()
                        .get(error.span.unwrap_or_default())
                        .is_some(),
                    "{checks:?}"
                );
                continue;
            }
        };
        for failure in &report.failures {
            let spans = [
                Some(failure.searched.clone()),
                failure.found.clone(),
                failure.nearest_line(input.as_bytes()),
            ];
            assert!(
                spans
                    .into_iter()
                    .flatten()
                    .all(|span| input.as_bytes().get(span).is_some()),
                "{checks:?} on {input:?}"
            );
        }
        *(if report.verdict() == Verdict::Passed {
            &mut passed
        } else {
            &mut failed
        }) += 1;
    }
    assert!(
        passed > 100 && failed > 100,
        "{passed} passed and {failed} failed"
    );
}
