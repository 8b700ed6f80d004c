//! Where the Effcee dialect differs from FileCheck's.

use spvcheck_checks::{CheckFile, Dialect, Options, Verdict};

use crate::Outcome::{Fail, Pass};
use crate::{expect, expect_refused, options};

fn effcee() -> Options {
    options(|o| o.dialect = Dialect::Effcee)
}

#[test]
fn any_line_with_a_prefix_is_a_directive() {
    expect(
        &effcee(),
        &[
            ("COM: MY-CHECK: x", "a", Fail),
            (
                "CHECK: a\nCHECK-EMPTY:\nCHECK-COUNT-2: x\nCHECK_NEXT: x",
                "a\nb",
                Pass,
            ),
            ("CHECK:", "a", Fail),
            ("CHECK: a b", "a  b", Fail),
            ("CHECK-NOT: a", "", Pass),
            ("CHECK-NEXT: a", "a", Pass),
            ("CHECK-NEXT: a", "\na", Fail),
        ],
    );
    expect_refused(&effcee(), &["nothing", "CHECK-SAME: a"]);
}

#[test]
fn the_input_is_walked_once() {
    expect(
        &effcee(),
        &[
            ("CHECK-DAG: ab\nCHECK-DAG: bc", "abc", Pass),
            ("CHECK-DAG: a\nCHECK-DAG: b\nCHECK: c", "a\nc\nb\nc", Fail),
            ("CHECK-DAG: =[[v]]\nCHECK-DAG: [[v:\\d]]!", "7!\n=7", Pass),
            ("CHECK-NOT: x\nCHECK: a", "a x", Fail),
            ("CHECK-NOT: x\nCHECK: a", "a\nx", Pass),
            ("CHECK-DAG: a\nCHECK-NOT: x\nCHECK: b", "x\na\nb", Fail),
            ("CHECK: x\nCHECK-LABEL: g", "g\nx\ng", Pass),
            ("CHECK-NOT: [[undefined]]", "a", Pass),
        ],
    );
}

#[test]
fn regexes_are_those_of_re2() {
    expect(
        &effcee(),
        &[
            (r"CHECK: {{%\w+\s\d}}", "%a_1 2", Pass),
            (r"CHECK: {{\w}}", "é", Fail),
            (r"CHECK: <{{[\w+&&[]+}}>", "<a+&[>", Pass),
            ("CHECK: <{{.}}>", "<é>", Pass),
            ("CHECK: {{Op|OpLoad}}\nCHECK: Load", "OpLoad", Pass),
            ("CHECK: <[[v:.*?]]>\nCHECK: =[[v]]=", "<a><b> =a=", Pass),
            ("CHECK: x{{a|b}}y", "xa", Pass),
            ("CHECK: {{(?i)}}load", "OpLoad", Pass),
            (
                "CHECK: {{(a)(?P<n>b)}}[[v:(?P<n>c)d]]\nCHECK: =[[v]]=",
                "abcd =cd=",
                Pass,
            ),
            ("CHECK: a{{$}}", "a\n", Fail),
            (r"CHECK: a{{\s*$}}", "a\n", Pass),
            (r"CHECK: {{x{,2}\Q.*\E}}", "x{,2}.*", Pass),
        ],
    );
    expect_refused(
        &effcee(),
        &[
            r"CHECK: {{(a)\1}}",
            "CHECK: {{a**}}",
            "CHECK: [[v:[0-9]]]",
            "CHECK: {{(a{1001})}}",
        ],
    );
}

#[test]
fn blocks_end_at_the_first_closer() {
    expect(
        &effcee(),
        &[
            ("CHECK: a{{b", "a{{b", Pass),
            ("CHECK: }}{{b}}", "}}{{b}}", Pass),
            ("CHECK: a{{}}[[]]b", "ab", Pass),
            ("CHECK: [[# any name:a]]\nCHECK: [[# any name]]", "aa", Pass),
            ("CHECK: [[v:a]][[v]]", "aa", Fail),
        ],
    );
}

#[test]
fn threads_can_share_a_check_file() {
    let file = std::sync::Arc::new(CheckFile::parse(b"CHECK: {{a+}}b\n", &effcee()).unwrap());
    let report = std::thread::spawn(move || file.check(b"aab").verdict());
    assert_eq!(report.join().unwrap(), Verdict::Passed);
}
