//! Numeric variables and expressions.

use spvcheck_checks::Options;

use crate::Outcome::{Fail, Pass};
use crate::{expect, expect_refused, options};

#[test]
fn expressions_are_evaluated_exactly() {
    expect(
        &Options::default(),
        &[
            ("CHECK: [[#n:]]\nCHECK: <[[#n + 1]]>", "9 <10>", Pass),
            ("CHECK: [[#n:]]\nCHECK: <[[#n + 1]]>", "9 <11>", Fail),
            ("CHECK: <[[#10 - 3 - (2 - 1)]]>", "<6>", Pass),
            (
                "CHECK: <[[#max(mul(2, 0x10), min(010, 0b11))]]>",
                "<32>",
                Pass,
            ),
            ("CHECK: <[[#%d,div(-7, 2)]]>", "<-3>", Pass),
            (
                "CHECK: <[[#mul(0x100000000, 0x100000000)]]>",
                "<18446744073709551616>",
                Pass,
            ),
            ("CHECK: [[#m: == 2 + 2]]\nCHECK: [[#m]]", "4 4", Pass),
            (
                "\nCHECK: [[@LINE]] [[@LINE+3]] [[#@LINE - 1]]",
                "2 5 1",
                Pass,
            ),
        ],
    );
}

#[test]
fn a_variable_passes_its_format_on() {
    expect(
        &Options::default(),
        &[
            (
                "CHECK: [[#%#.4x,n:]]\nCHECK: [[#n+1]] [[#%u,n]]",
                "0x00ff 0x0100 255",
                Pass,
            ),
            ("CHECK: <[[#%X,]]>", "<ff>", Fail),
            ("CHECK: <[[#%.3u,]]>", "<12> <0123>", Fail),
            ("CHECK: <[[#%d,n:]]>\nCHECK: [[#n+1]]", "<-8> -7", Pass),
        ],
    );
}

#[test]
fn an_expression_without_a_value_fails_even_in_a_not() {
    for checks in [
        "CHECK-NOT: [[#n]]",
        "CHECK-NOT: [[#1-2]]",
        "CHECK-NOT: [[#div(1,0)]]",
    ] {
        expect(&Options::default(), &[(checks, "text", Fail)]);
    }
}

#[test]
fn malformed_blocks_are_refused() {
    expect_refused(
        &Options::default(),
        &[
            "CHECK: [[#n:]] [[#n]]",
            "CHECK: [[#2*3]]",
            "CHECK: [[#==]]",
            "CHECK: [[#%#u,]]",
            "CHECK: [[#pow(1,2)]]",
            "CHECK: [[#add(1,2,3)]]",
            "CHECK: [[#@FILE]]",
            "CHECK: [[@LINE+1+1]]",
            "CHECK: [[n:a]]\nCHECK: [[#n:]]",
            "CHECK: [[#%x,n:]]\nCHECK: [[#%u,n:]]",
            "CHECK: [[#%x,a:]] [[#b:]]\nCHECK: [[#a+b]]",
        ],
    );
}

#[test]
fn the_options_can_define_numbers() {
    let with = |defines: &[&str]| {
        options(|o| o.defines = defines.iter().map(|&text| text.into()).collect())
    };
    expect(
        &with(&["#%x,a=0xf", "#b=a+1"]),
        &[("CHECK: <[[#b]]>", "<10>", Pass)],
    );
    for bad in ["a", "=1", "1a=1", "#a=", "#a=b"] {
        expect_refused(&with(&[bad]), &["CHECK: text"]);
    }
}
