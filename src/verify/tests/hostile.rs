//! Modules made to exhaust the stack, the clock or an index.

use std::fmt::Write;

use super::{VALID, expect, load, source};
use crate::ir::Module;
use crate::verify::verify;

/// Types `%{name}0` to `%{name}{depth}`, each made by `wrap` from the one before.
fn nest(name: &str, depth: usize, wrap: impl Fn(&str) -> String) -> String {
    let mut text = format!("%{name}0 = {};", wrap("%int"));
    for level in 1..=depth {
        let inner = format!("%{name}{}", level - 1);
        write!(text, "%{name}{level} = {};", wrap(&inner)).unwrap();
    }
    text
}

#[test]
fn types_may_be_deep_and_huge() {
    let arrays = |name| nest(name, 20_000, |inner| format!("OpTypeArray {inner} %u3"));
    let doubling = |name| nest(name, 60, |inner| format!("OpTypeStruct {inner} {inner}"));
    let copy = |depth, types: [String; 2]| {
        let types = types.concat();
        format!("%r = OpCopyLogical %a{depth} %c <globals> {types} %c = OpConstantNull %b{depth}")
    };
    let structs = nest("s", 255, |inner| format!("OpTypeStruct {inner}"));
    expect(&[
        (&copy(20_000, ["a", "b"].map(arrays)), VALID),
        (&copy(60, ["a", "b"].map(doubling)), VALID),
        (&format!("<globals> {structs}"), "256 levels of structs"),
        ("<globals> %t = OpTypeStruct %t", "before its definition"),
    ]);
}

#[test]
fn selections_may_nest_deeply() {
    const DEPTH: usize = 10_000;
    let open = (0..DEPTH).map(|level| {
        format!("OpSelectionMerge %end{level} None; OpBranchConditional %yes %in{level} %end{level}; %in{level} = OpLabel;")
    });
    let close = (0..DEPTH)
        .rev()
        .map(|level| format!("OpBranch %end{level}; %end{level} = OpLabel;"));
    expect(&[(&open.chain(close).collect::<String>(), VALID)]);
}

#[test]
fn corrupt_words_never_panic() {
    let case = "OpBranch %h; %h = OpLabel; %n = OpPhi %int %i0 %entry %s %c; OpLoopMerge %m %c None
        OpBranch %b; %b = OpLabel; OpSelectionMerge %j None; OpSwitch %n %j 1 %k; %k = OpLabel
        %e = OpAccessChain %int_ptr %p %i0; OpStore %e %n; OpBranch %j; %j = OpLabel; OpBranch %c
        %c = OpLabel; %s = OpExtInst %int %glsl SAbs %n; %w = OpVectorShuffle %vec2 %v2 %v4 0 3
        OpBranchConditional %yes %h %m; %m = OpLabel";
    let (module, assembly) = load(&source(case), "spv1.3");
    assert_eq!(verify(&module), []);
    let mut rng = fastrand::Rng::with_seed(1);
    let mut rejected = 0;
    for _ in 0..3_000 {
        let mut words = assembly.words.clone();
        for _ in 0..rng.u32(1..=3) {
            let (at, from) = (rng.usize(5..words.len()), rng.usize(5..words.len()));
            words[at] =
                [words[from], rng.u32(..48), words[at] ^ 1 << rng.u32(..32)][rng.usize(..3)];
        }
        rejected += Module::from_words(&words).map_or(0, |module| verify(&module).len().min(1));
    }
    assert!(rejected > 100, "only {rejected} modules reached a rule");
}
