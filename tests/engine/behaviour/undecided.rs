//! Modules that do not end, cannot be run or are corrupt.

use super::images::images;
use super::*;

const ENDLESS: &str = "OpBranch %again\n%again = OpLabel\nOpBranch %again\nOpFunctionEnd";

#[test]
fn a_second_module_that_does_not_end_differs() {
    let ends = compute("", "PUT %u0 %u1");
    assert!(
        difference(&ends, &compute("", ENDLESS))
            .second
            .contains("still running")
    );
    assert!(
        difference(&ends, &compute("", "OpUnreachable\nOpFunctionEnd"))
            .second
            .contains("OpUnreachable")
    );
}

#[test]
fn what_could_not_be_checked_is_never_the_same() {
    let alone = |module: Module| reason(&module, &module);
    assert_eq!(alone(compute("", "%a = GET %u0")), Reason::NoEffects);
    assert_eq!(
        alone(compute("%any = OpUndef %uint", "PUT %u0 %any")),
        Reason::NothingObserved
    );
    assert_eq!(
        alone(compute("", &format!("PUT %u0 %u1\n{ENDLESS}"))),
        Reason::CannotRun(Side::First, Error::StepLimit(100_000))
    );
    let guess = "OpBranchConditional %any %way %next\n%way = OpLabel\nOpBranch %next\n%next = OpLabel\nPUT %u0 %u1";
    assert_eq!(
        alone(compute("%any = OpUndef %bool", guess)),
        Reason::BranchesOnUndefined
    );
    assert_eq!(
        alone(shader::module("Kernel", "", "PUT %u0 %u1")).to_string(),
        "the Kernel stage is not supported"
    );

    let rarely = "
        OpSwitch %a %done 77 %exotic
        %exotic = OpLabel
        %one = OpSizeOf %uint %u3
        OpBranch %done
        %done = OpLabel
        %r = OpCopyObject %uint %b";
    assert_eq!(
        alone(integers("", rarely)).to_string(),
        "OpSizeOf is not supported"
    );
}

#[test]
fn discards_alone_do_not_vouch_for_fragments_that_could_not_be_judged() {
    let body = "
        %a = GET %u0
        OpSwitch %a %kept 0 %dropped
        %dropped = OpLabel
        OpKill
        %kept = OpLabel
        OpBranchConditional %any %way %next
        %way = OpLabel
        OpBranch %next
        %next = OpLabel
        PUT %u1 %a";
    let module = fragment("%any = OpUndef %bool", body);
    assert_eq!(reason(&module, &module), Reason::BranchesOnUndefined);
}

#[test]
fn the_whole_step_limit_is_tried_even_when_starting_is_costly() {
    let declarations = "%big = OpTypeArray %uint %u300000\n%zeros = OpConstantNull %big";
    let module = compute(declarations, &format!("PUT %u0 %u1\n{ENDLESS}"));
    assert_eq!(
        reason(&module, &module),
        Reason::CannotRun(Side::First, Error::StepLimit(100_000))
    );
}

#[test]
fn a_corrupt_module_is_never_different_from_itself() {
    let original = images(
        "%s = OpImageSampleExplicitLod %vec4 %one %uv Grad %uv %vu; %n = OpExtInst %vec4 %glsl Normalize %s; %r = OpDPdx %vec4 %n",
    );
    let (original, mut rng, mut executed) = (original.to_words(), fastrand::Rng::with_seed(1), 0);
    let mut options = Options::default();
    options.inputs = 2;
    for _ in 0..1500 {
        let mut words = original.clone();
        words[rng.usize(5..original.len())] = rng.u32(..80);
        if let Ok(module) = Module::from_words(&words) {
            let verdict = compare(&module, &module, &options);
            assert!(!matches!(verdict, Verdict::Different(_)), "{verdict:?}");
            executed += u32::from(matches!(verdict, Verdict::Same { .. }));
        }
    }
    assert!(executed > 100, "only {executed} were executed");
}
