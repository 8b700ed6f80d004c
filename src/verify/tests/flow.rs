//! Dominance, phis and structured control flow.

use super::{VALID, expect, expect_in};

/// Expands a short form of blocks. `a:` is a label; `if m`, `loop m c` are merge instructions; and
/// `go a`, `fork a b` and `switch default a b` are branches. Anything else is assembly.
fn blocks(text: &str) -> String {
    let statement = |text: &str| match *text.split_whitespace().collect::<Vec<_>>() {
        ["go", to] => format!("OpBranch %{to}"),
        ["fork", yes, no] => format!("OpBranchConditional %yes %{yes} %{no}"),
        ["if", merge] => format!("OpSelectionMerge %{merge} None"),
        ["loop", merge, target] => format!("OpLoopMerge %{merge} %{target} None"),
        ["switch", default, ref cases @ ..] => {
            let cases = cases
                .iter()
                .zip(0..)
                .map(|(to, value)| format!(" {value} %{to}"));
            format!("OpSwitch %i0 %{default}{}", cases.collect::<String>())
        }
        _ => text.to_owned(),
    };
    let parts = text
        .split_inclusive([';', ':'])
        .map(|part| match part.strip_suffix(':') {
            Some(label) => format!("%{} = OpLabel;", label.trim()),
            None => statement(part.trim_end_matches(';')) + ";",
        });
    parts.collect()
}

#[track_caller]
fn expect_blocks(cases: &[(&str, &str)]) {
    for (case, message) in cases {
        expect(&[(&blocks(case), message)]);
    }
}

#[test]
#[rustfmt::skip]
fn blocks_and_dominance() {
    expect_blocks(&[
        ("if m; fork a m; a: %s = OpNot %int %i0; go m; m: OpStore %x %s", "%s is used in block %m, which its definition does not dominate"),
        ("if m; fork a m; a: %s = OpNot %int %i0; go m; dead: OpStore %x %s; go m; m:", VALID),
        ("go a; b: go c; a: go b; c:", "%b = OpLabel: the block comes before %a"),
        ("go a; a: go entry; b:", "the function's first block"),
        ("go i0; a:", "%i0 must be an OpLabel"),
        ("if m; OpBranchConditional %i0 %m %m; m:", "is not a boolean scalar"),
        ("if m; OpBranchConditional %yes %m %m 1; m:", "two weights or none"),
        ("if m; go m; m:", "directly before an OpBranchConditional or an OpSwitch"),
        ("if m; OpNoLine; fork m m; m:", "directly before"),
        ("if m; fork a m; a: if m; fork b m; b: go m; m:", "%m is already the merge block of %entry"),
    ]);
    expect_in("spv1.6", &[(&blocks("if m; fork m m; m:"), "its two targets must differ")]);
}

#[test]
#[rustfmt::skip]
fn phis() {
    let diamond = |phi: &str| blocks("if m; fork a m; a: %s = OpNot %int %i0; go m; m:") + phi;
    expect(&[
        (&diamond("%v = OpPhi %int %s %a %i0 %entry"), VALID),
        (&diamond("%v = OpPhi %int %s %a"), "no value for the predecessor %entry"),
        (&diamond("%v = OpPhi %int %s %a %s %a"), "two values for %a"),
        (&diamond("%v = OpPhi %int %s %a %i0 %m"), "%m does not branch to this block"),
        (&diamond("%v = OpPhi %int %s %a %s %entry"), "%s is used in block %entry"),
        (&diamond("%v = OpPhi %int %s %a %f1 %entry"), "%f1 has type %float, but must have type %int"),
        (&diamond("OpStore %x %i0; %v = OpPhi %int %s %a %i0 %entry"), "phis must begin a block"),
        ("%v = OpPhi %int", "not the function's first"),
    ]);
}

#[test]
#[rustfmt::skip]
fn selections() {
    expect_blocks(&[
        ("if m; fork a b; a: go m; b: OpKill; m:", VALID),
        ("fork a b; a: go b; b:", "a selection needs an OpSelectionMerge"),
        ("switch a; a:", "a selection needs an OpSelectionMerge"),
        ("if m; fork a b; a: if b; fork b b; b: go m; m:", "does not strictly dominate its merge block %b"),
        ("if m; fork a m; a: if n; fork b n; b: go m; n: go m; m:", "the branch to %m leaves the construct at %a"),
        ("if m; fork a m; m: go a; a:", "the branch to %a enters the construct at %entry"),
    ]);
}

#[test]
#[rustfmt::skip]
fn loops() {
    expect_blocks(&[
        ("go h; h: loop m h; fork h m; m:", VALID),
        ("go h; h: loop m c; go a; a: fork m b; b: if n; fork c n; n: go c; c: fork h m; m:", VALID),
        ("go h; h: loop m c; go m; c: go h; m:", VALID),
        ("go a; a: if m; fork a m; m:", "branches back to %a, which is no loop header"),
        ("go m; a: go b; b: go a; m:", "branches back to %a"),
        ("go h; h: loop m c; go c; c: go m; m:", "the loop has no back edge"),
        ("go h; h: loop m c; go a; a: fork h c; c: go h; m:", "already has a back edge"),
        ("go h; h: loop m m; go m; m:", "cannot be the header or the continue target"),
        ("go h; h: loop m h; go a; a: go h; m:", "it must be the back-edge block, not %a"),
        ("go h; h: loop m c; go a; a: go h; c: go a; m:", "%c does not dominate the back-edge block %a"),
        ("go h; h: loop m c; go c; c: fork m d; d: go h; m:", "leaves the continue construct at %c"),
        ("go h; h: loop m c; go c; c: if d; fork k d; k: OpKill; d: go h; m:", "must reach its back-edge block %d"),
        ("go h; h: loop m c; go c; c: go h; m: go c; n:", "continue target %c from outside the loop"),
        ("go c; h: loop m c; go m; m: go c; c:", "the loop is unreachable"),
        ("go g; g: loop n d; go h; h: loop m c; go a; a: fork n c; c: go h; m: go d; d: go g; n:", "the branch to %n leaves the construct at %h"),
        ("go h; h: OpLoopMerge %m %h Unroll|DontUnroll; fork h m; m:", "DontUnroll contradicts"),
    ]);
}

#[test]
#[rustfmt::skip]
fn switches() {
    expect_blocks(&[
        ("if m; switch m a a b; a: go b; b: go m; m:", VALID),
        ("if m; switch d a b; a: go d; d: go b; b: go m; m:", VALID),
        ("go h; h: loop m c; go s; s: if n; switch n a; a: if b; fork c b; b: fork m n; n: go c; c: go h; m:", VALID),
        ("if m; switch m b a; a: go b; b: go m; m:", "%a falls through to %b, which must be listed directly after it"),
        ("if m; switch m a b c; a: fork b c; b: go m; c: go m; m:", "falls through to both %b and %c"),
        ("if m; switch d a b; a: go d; b: go d; d: go m; m:", "two cases fall through to %d"),
        ("if m; switch a b; a: go j; b: go j; j: go m; m:", "neither its own block nor another case"),
        ("if m; switch m b a; a: if n; fork k k; k: OpKill; n: go b; b: go m; m:", VALID),
        ("go h; h: loop m c; go s; s: if n; switch n c; n: go c; c: go h; m:", "does not dominate its case %c"),
        ("if m; switch s; s: if n; switch a; a: go m; n: go m; m:", "the branch to %m leaves the construct at %s"),
    ]);
}

#[test]
fn maximal_reconvergence() {
    let joins = blocks("if m; fork a b; a: go j; b: go j; j: go m; m:");
    let mode = r#"<capabilities> OpExtension "SPV_KHR_maximal_reconvergence"
        <annotations> OpExecutionMode %main MaximallyReconvergesKHR"#;
    expect(&[
        (&joins, VALID),
        (&(joins.clone() + mode), "cannot have two predecessors"),
        (&(blocks("if m; fork m m; m:") + mode), "must differ"),
    ]);
}
