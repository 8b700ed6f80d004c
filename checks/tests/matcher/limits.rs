//! No check file runs without bound. Work is counted in steps, so these do not depend on time.

use spvcheck_checks::{CheckFile, Dialect, Options};

use crate::Outcome::{Fail, Pass, Unchecked};
use crate::{expect, expect_refused, options};

const FEW_STEPS: u64 = 100_000;

#[test]
fn nested_repetition_takes_steps_in_proportion_to_the_input() {
    let input = "a".repeat(20_000);
    for dialect in [Dialect::Llvm, Dialect::Effcee] {
        let options = options(|o| (o.dialect, o.max_steps) = (dialect, FEW_STEPS));
        for checks in [
            "CHECK: {{(a*)*[bc]$}}",
            "CHECK: {{(a|aa)+[bc]$}}",
            "CHECK: {{.*.*.*[bc]$}}",
        ] {
            expect(&options, &[(checks, &input, Fail)]);
        }
    }
}

#[test]
fn many_directives_take_steps_in_proportion_to_their_number() {
    let input: String = (0..5000)
        .map(|n| format!("%{n} = OpCopyObject %int %{}\n", n + 1))
        .collect();
    let checks = "CHECK: [[x:%[0-9]+]] = OpCopyObject {{.*}}\n".repeat(5000);
    for dialect in [Dialect::Llvm, Dialect::Effcee] {
        expect(
            &options(|o| (o.dialect, o.max_steps) = (dialect, 0)),
            &[(&checks, &input, Pass)],
        );
    }
}

#[test]
fn running_out_of_steps_is_never_a_pass() {
    let input = "a".repeat(300);
    expect(
        &options(|o| o.max_steps = FEW_STEPS),
        &[
            (
                "CHECK-NOT: [[a:a*]][[b:a*]][[c:a*]][[a]][[b]][[c]]{{[xy]}}",
                &input,
                Unchecked,
            ),
            ("CHECK-COUNT-2000000000: {{x*}}", &input, Unchecked),
        ],
    );
}

#[test]
fn numbers_cannot_grow_without_bound() {
    let squaring = "CHECK: [[#n:]]\nCHECK-NOT: [[#mul(n,n)]]";
    expect(
        &Options::default(),
        &[
            (squaring, &"9".repeat(2000), Pass),
            (squaring, &"9".repeat(3000), Fail),
        ],
    );
}

#[test]
fn deep_and_vast_patterns_are_refused() {
    let deep = [
        "CHECK: {{",
        &"(".repeat(50_000),
        "a",
        &")".repeat(50_000),
        "}}",
    ]
    .concat();
    let vast = "CHECK: {{((((){255}){255}){255}){255}a}}";
    let wide = "CHECK: {{((a{255}){255}){255}a}}";
    expect_refused(
        &Options::default(),
        &[
            &deep,
            vast,
            wide,
            &format!("CHECK: [[#{}]]", "(".repeat(50_000)),
        ],
    );
    expect_refused(&options(|o| o.dialect = Dialect::Effcee), &[&deep, wide]);
}

#[test]
fn many_large_patterns_are_refused_together() {
    let line = "CHECK-NOT: {{((a{250}){250})}}\n";
    expect(&Options::default(), &[(line, "text", Pass)]);
    expect_refused(&Options::default(), &[&line.repeat(100)]);
    let classes = ["CHECK: ", &r"{{\pL}}".repeat(50_000)].concat();
    expect_refused(&options(|o| o.dialect = Dialect::Effcee), &[&classes]);
}

#[test]
fn a_report_stays_small() {
    let checks = [
        "CHECK: [[v:x+]]\n",
        &"CHECK-LABEL: f\nCHECK: [[v]] [[v]]\n".repeat(1000),
    ]
    .concat();
    let input = "x".repeat(10_000) + &" f".repeat(1000);
    let report = CheckFile::parse(checks.as_bytes(), &Options::default())
        .unwrap()
        .check(input.as_bytes());
    assert_eq!(report.failures.len(), 100);
    let [variable] = &report.failures[0].variables[..] else {
        panic!("the variable should be listed once");
    };
    assert_eq!(variable.value, Some("x".repeat(256) + "..."));
}
