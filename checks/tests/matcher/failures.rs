//! What errors and failures say, and where they point.

use spvcheck_checks::{CheckFile, Dialect, Failure, Options, Reason};

use crate::options;

fn failures(options: &Options, checks: &str, input: &str) -> Vec<Failure> {
    CheckFile::parse(checks.as_bytes(), options)
        .unwrap()
        .check(input.as_bytes())
        .failures
}

#[test]
fn a_failure_gives_the_directive_the_start_the_variables_and_the_nearest_line() {
    let checks = "; CHECK: [[x:%[0-9]+]] = OpLoad\r\n;   CHECK-NEXT:  OpIMul %int [[x]]\r\n";
    let input = "  \t%7 = OpLoad %int\r\n%8 = OpIAdd %int %7\r\nOpReturn\r\n";
    for dialect in [Dialect::Llvm, Dialect::Effcee] {
        let [failure] = &failures(&options(|o| o.dialect = dialect), checks, input)[..] else {
            panic!("expected one failure in {dialect:?}");
        };
        assert_eq!(
            (&failure.reason, failure.directive.line),
            (&Reason::NotFound, 2)
        );
        assert_eq!(
            &checks[failure.directive.span.clone().unwrap()],
            "CHECK-NEXT:  OpIMul %int [[x]]"
        );
        assert!(input[failure.searched.clone()].starts_with(" %int\r\n%8"));
        assert_eq!(
            (
                &*failure.variables[0].name,
                failure.variables[0].value.as_deref()
            ),
            ("x", Some("%7"))
        );
        assert_eq!(
            &input[failure.nearest_line(input.as_bytes()).unwrap()],
            "%8 = OpIAdd %int %7"
        );
    }
}

#[test]
fn the_nearest_line_may_be_one_that_came_too_early_and_is_never_a_distant_one() {
    let input = "OpStore %a %b\nOpReturn\nOpFunctionEnd\n";
    let nearest =
        |checks| failures(&Options::default(), checks, input)[0].nearest_line(input.as_bytes());
    assert_eq!(
        nearest("CHECK: OpReturn\nCHECK: OpStore {{.*}} %b"),
        Some(0..13)
    );
    assert_eq!(nearest("CHECK: something else altogether"), None);
}

#[test]
fn each_labelled_section_reports_its_own_failure() {
    let checks = "CHECK-LABEL: f\nCHECK-NOT: x\nCHECK-LABEL: g\nCHECK-COUNT-3: y\nCHECK-LABEL: h\nCHECK: [[v]]";
    let found = failures(&Options::default(), checks, "f  x g y y h");
    let reasons: Vec<_> = found
        .iter()
        .map(|failure| failure.reason.to_string())
        .collect();
    assert_eq!(
        reasons,
        [
            "excluded text found",
            "expected text found 2 of 3 times",
            "the variable `v` is not defined"
        ]
    );
    assert_eq!(found[0].found, Some(3..4));
}

#[test]
fn errors_and_literals_point_into_the_text_as_given() {
    let text = "a  \t b\r\nCHECK:   Op{{.}}  x  {{(}}";
    let error = CheckFile::parse(text.as_bytes(), &Options::default()).unwrap_err();
    assert_eq!(&text[error.span.unwrap()], "{{(}}");

    let text = text.strip_suffix("{{(}}").unwrap();
    let file = CheckFile::parse(text.as_bytes(), &Options::default()).unwrap();
    let literals = file.directives().flat_map(|directive| &directive.literals);
    let literals: Vec<_> = literals
        .map(|part| (&text[part.span.clone()], part.open_start, part.open_end))
        .collect();
    assert_eq!(literals, [("Op", false, true), ("  x", true, false)]);
}
