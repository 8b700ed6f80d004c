//! POSIX regexes, where they differ from Perl's.

use spvcheck_checks::Options;

use crate::Outcome::{Fail, Pass};
use crate::{expect, expect_refused};

#[test]
fn the_longest_match_wins_and_captures_go_left_to_right() {
    expect(
        &Options::default(),
        &[
            ("CHECK: {{Op|OpLoad}}\nCHECK: Load", "OpLoad", Fail),
            (
                "CHECK: [[v:x|xy]][[w:z|yzq]]{{q*}}\nCHECK: <[[v]]/[[w]]>",
                "xyzq <xy/z>",
                Pass,
            ),
            (
                "CHECK: [[v:(x|xy)*]]{{.*}}\nCHECK: <[[v]]>",
                "xxyx\n<xxyx>",
                Pass,
            ),
            ("CHECK: x{{a|b}}y", "xa", Fail),
        ],
    );
}

#[test]
fn a_use_on_the_defining_line_is_a_back_reference() {
    expect(
        &Options::default(),
        &[
            ("CHECK: [[v:x+]] [[v]]y", "xxx xxy", Pass),
            ("CHECK: <[[v:%[0-9]+]] [[v]]>", "<%1 %2>", Fail),
            ("CHECK: [[v:.*]]{{.*}}-[[v]]!", "abc-ab!", Pass),
            (r"CHECK: <{{(x*)*\1}}>", "<xx>", Pass),
        ],
    );
    expect_refused(
        &Options::default(),
        &[
            r"CHECK: {{\1}}",
            "CHECK: {{(((((((((a)))))))))}}[[v:b]][[v]]",
        ],
    );
}

#[test]
fn brackets_escapes_and_anchors_follow_posix() {
    expect(
        &Options::default(),
        &[
            (r"CHECK: {{\d}}", "7", Fail),
            (r"CHECK: {{\d[\]}}", r"d\", Pass),
            ("CHECK: {{[]a-][[.tilde.]][[=e=]]}}", "-~e", Pass),
            ("CHECK: a{{[^x]}}b", "a\nb", Fail),
            ("CHECK: a{{[[:space:]]+}}b", "a\n\nb", Pass),
            ("CHECK: {{[[:<:]]}}Load", "OpLoad", Fail),
            ("CHECK: Op\nCHECK: {{^}}Load", "OpLoad", Pass),
            ("CHECK: <{{(x{2,3})}}>", "<x> <xxxx>", Fail),
            ("CHECK: {{x{,2}()}}", "x{,2}", Pass),
        ],
    );
}

#[test]
fn what_posix_leaves_undefined_is_refused() {
    for regex in [
        "",
        "x**",
        ".*?",
        "^*",
        "x|",
        "x)",
        "(x",
        "(?:x)",
        "[z-a]",
        "[[:word:]]",
        "[x",
        "(x{256})",
        "(x{2,1})",
        "x\\",
    ] {
        expect_refused(&Options::default(), &[&["CHECK: {{", regex, "}}"].concat()]);
    }
}
