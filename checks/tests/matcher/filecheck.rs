//! Directives and options of the FileCheck dialect.

use spvcheck_checks::Options;

use crate::Outcome::{Fail, Pass, Refused, Unchecked};
use crate::{expect, expect_refused, options};

#[test]
fn plain_next_same_and_empty_follow_the_last_match() {
    expect(
        &Options::default(),
        &[
            ("CHECK: a\nCHECK: b", "a b", Pass),
            ("CHECK: b\nCHECK: a", "a b", Fail),
            ("CHECK: a\nCHECK-NEXT: b", "a\nb", Pass),
            ("CHECK: a\nCHECK-NEXT: b", "a\rb", Pass),
            ("CHECK: a\nCHECK-NEXT: b", "a\n\nb", Fail),
            ("CHECK: a\nCHECK-NEXT: b", "a b\nb", Fail),
            ("CHECK: a\nCHECK-SAME: b", "a b", Pass),
            ("CHECK: a\nCHECK-SAME: b", "a\nb", Fail),
            ("CHECK: a\nCHECK-EMPTY:\nCHECK-NEXT: b", "a\n\nb", Pass),
            ("CHECK: a\nCHECK-EMPTY:", "a\nb\n\n", Fail),
        ],
    );
}

#[test]
fn count_is_a_least_number() {
    expect(
        &Options::default(),
        &[
            ("CHECK-COUNT-2: a", "a\na\na", Pass),
            ("CHECK-COUNT-3: a", "a a", Fail),
        ],
    );
}

#[test]
fn not_covers_the_gap_between_matches() {
    let checks = "CHECK: a\nCHECK-NOT: x\nCHECK: b";
    expect(
        &Options::default(),
        &[
            (checks, "x a b x", Pass),
            (checks, "a x b", Fail),
            ("CHECK: a\nCHECK-NOT: x", "a\n\nx", Fail),
            ("CHECK-NOT: [[undefined]]", "a", Fail),
            ("CHECK-NOT: [[v]]\nCHECK: =[[v:.]]", "7 =7", Fail),
        ],
    );
}

#[test]
fn dags_match_in_any_order_without_overlap() {
    let twice = "CHECK-DAG: ab\nCHECK-DAG: bc";
    let split = "CHECK-DAG: a\nCHECK-NOT: x\nCHECK-DAG: b";
    expect(
        &Options::default(),
        &[
            (twice, "bc ab", Pass),
            (twice, "abc", Fail),
            (twice, "abc bc", Pass),
            (split, "b a", Fail),
            (split, "a x b", Fail),
            (split, "x a b x", Pass),
            ("CHECK-DAG: a\nCHECK-DAG: b\nCHECK: c", "a c b", Fail),
        ],
    );
    expect(
        &options(|o| o.allow_dag_overlap = true),
        &[(twice, "abc", Pass)],
    );
}

#[test]
fn a_label_bounds_the_checks_before_it() {
    let checks = "CHECK-LABEL: f\nCHECK: x\nCHECK-LABEL: g";
    expect(
        &Options::default(),
        &[(checks, "f x g", Pass), (checks, "f g x g", Fail)],
    );
}

#[test]
fn variables_hold_text() {
    expect(
        &Options::default(),
        &[
            ("CHECK: [[v:.+]]!\nCHECK: [[v]]", "a.c!\na.c", Pass),
            ("CHECK: [[v:.+]]!\nCHECK: [[v]]", "a.c!\nabc", Fail),
            (
                "CHECK: [[v:a]]\nCHECK: [[v]] [[v:b]]\nCHECK: [[v]]",
                "a a b b",
                Pass,
            ),
            ("CHECK: [[v:]]a\nCHECK: b[[v]]c", "a bc", Pass),
            ("CHECK: [[[v:[0-9]]]]", "[4]", Pass),
            ("CHECK{LITERAL}: [[v]] {{x}}", "[[v]] {{x}}", Pass),
        ],
    );
}

#[test]
fn a_directive_is_a_whole_word_outside_comments() {
    expect(
        &Options::default(),
        &[
            (
                "CHECK: a\nMY-CHECK: x\nCHECKS: x\nCHECK-OTHER: x\nCHECK : x",
                "a",
                Pass,
            ),
            ("CHECK: a\nCOM: CHECK: x\nRUN: CHECK: x", "a", Pass),
            ("// prose, then CHECK: x", "a", Fail),
        ],
    );
    expect(
        &options(|o| o.comment_prefixes = vec!["NB".into()]),
        &[
            ("CHECK: a\nNB: CHECK: x", "a", Pass),
            ("CHECK: a\nCOM: CHECK: x", "a", Fail),
        ],
    );
}

#[test]
fn malformed_directives_are_refused() {
    expect_refused(
        &Options::default(),
        &[
            "no directive",
            "CHECK:",
            "CHECK-NEXT: a",
            "CHECK-DAG: a\nCHECK-SAME: b",
            "CHECK: a\nCHECK-EMPTY: b",
            "CHECK: a\nCHECK_NEXT: b",
            "CHECK-DAG-NOT: a",
            "CHECK-COUNT-0: a",
            "CHECK-COUNT-99999999999: a",
            "CHECK-LABEL: [[v:a]]",
            "CHECK: {{a",
            "CHECK: [[v",
            "CHECK: [[ v]]",
            "CHECK: [[1v:a]]",
            "CHECK: [[v:a]b]]",
        ],
    );
}

#[test]
fn prefixes_must_be_valid_and_used() {
    let with =
        |prefixes: &[&str]| options(|o| o.prefixes = prefixes.iter().map(|&p| p.into()).collect());
    expect(
        &with(&["A", "A-B"]),
        &[
            ("A: a\nA-B-NEXT: b\nCHECK: x", "a\nb", Pass),
            ("A: a", "a", Refused),
        ],
    );
    for prefixes in [&["A", "A"][..], &["A", "RUN"], &["A", ""], &["A", "a.b"]] {
        let mut lenient = with(prefixes);
        lenient.allow_unused_prefixes = true;
        expect_refused(&lenient, &["A: text"]);
    }
    let mut lenient = with(&["A", "B"]);
    lenient.allow_unused_prefixes = true;
    expect(&lenient, &[("A: a", "a", Pass), ("C: a", "a", Refused)]);
}

#[test]
fn blanks_and_case_count_as_the_options_say() {
    expect(
        &Options::default(),
        &[
            ("CHECK: a \t b{{$}}", "a\tb\r\n", Pass),
            ("CHECK: a b", "ab", Fail),
        ],
    );
    expect(
        &options(|o| o.strict_whitespace = true),
        &[("CHECK: a b", "a  b", Fail)],
    );
    expect(
        &options(|o| o.ignore_case = true),
        &[
            ("CHECK: Op{{[a-z]+}}!", "oPNOP!", Pass),
            ("CHECK: {{[^a]}}", "A", Fail),
            ("CHECK: [[v:a]][[v]]", "aA", Fail),
        ],
    );
}

#[test]
fn full_lines_bind_positive_checks_only() {
    let mut full = options(|o| o.match_full_lines = true);
    expect(
        &full,
        &[
            ("CHECK: a", " a \n", Pass),
            ("CHECK: a", "a b", Fail),
            ("CHECK-NOT: a", "a b", Fail),
        ],
    );
    full.strict_whitespace = true;
    expect(&full, &[("CHECK: a", " a", Pass), ("CHECK: a", "a", Fail)]);
}

#[test]
fn an_implicit_not_fills_every_gap() {
    expect(
        &options(|o| o.implicit_check_not = vec![b"x".into()]),
        &[
            ("CHECK: a\nCHECK: x", "a x", Pass),
            ("CHECK: a", "x a", Fail),
            ("CHECK: a", "a x", Fail),
            ("CHECK-DAG: a\nCHECK-DAG: b", "a x b", Pass),
            ("no directive", "a", Pass),
        ],
    );
    expect_refused(
        &options(|o| o.implicit_check_not = vec![b"{{x".into()]),
        &["CHECK: text"],
    );
}

#[test]
fn a_label_forgets_local_variables_when_asked() {
    let scoped = options(|o| {
        o.enable_var_scope = true;
        o.defines = vec![b"given=a".into(), b"$kept=a".into()];
    });
    expect(
        &scoped,
        &[
            (
                "CHECK: [[given]]\nCHECK-LABEL: f\nCHECK: [[$kept]]",
                "a f a",
                Pass,
            ),
            ("CHECK-LABEL: f\nCHECK: [[given]]", "f a", Fail),
            (
                "CHECK: [[#n:]]\nCHECK-LABEL: f\nCHECK: [[#n]]",
                "1 f 1",
                Fail,
            ),
        ],
    );
}

#[test]
fn an_empty_input_is_no_pass_unless_allowed() {
    expect(&Options::default(), &[("CHECK-NOT: a", "", Unchecked)]);
    expect(
        &options(|o| o.allow_empty_input = true),
        &[("CHECK-NOT: a", "", Pass), ("CHECK: a", "", Fail)],
    );
}
