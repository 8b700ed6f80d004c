//! The machine spells some functions out in steps, and folding computes them whole. Both must give the same bits.

use spvcheck_engine::passes::{Fuel, Pipeline, Registry};

use super::*;

#[test]
fn a_function_that_is_spelled_out_gives_what_folding_does() {
    let declarations = "%vec3 = OpTypeVector %float 3
        %p = OpConstantComposite %vec3 %f0_3 %fm1_7 %f2_9\n%q = OpConstantComposite %vec3 %f0_6 %f0_1 %fm0_8
        %w = OpConstantComposite %vec4 %f0_3 %fm0_7 %f2_9 %f0_55";
    let registry = Registry::builtin();
    let fold = Pipeline::parse(&registry, ["--simplify-instructions"]).unwrap();
    let mut folded_count = 0;
    for (ty, call) in [
        ("%vec3", "Normalize %p"),
        ("%vec3", "Cross %p %q"),
        ("%vec3", "Reflect %p %q"),
        ("%vec3", "FaceForward %p %q %p"),
        ("%vec3", "FMix %p %q %q"),
        ("%vec3", "Fma %p %q %p"),
        ("%float", "Distance %p %q"),
        ("%float", "SmoothStep %f0_1 %f0_6 %f0_3"),
        ("%vec4", "UnpackSnorm4x8 %u2864434397"),
        ("%uint", "PackSnorm4x8 %w"),
        ("%uint", "PackUnorm4x8 %w"),
    ] {
        let store = match ty {
            "%uint" => "PUT %u0 %v",
            "%float" => "PUTF %u0 %v",
            _ => "%y = OpCompositeExtract %float %v 1\nPUTF %u0 %y",
        };
        let module = compute(
            declarations,
            &format!("%v = OpExtInst {ty} %glsl {call}\n{store}"),
        );
        let mut folded = module.clone();
        fold.run(&mut folded, Fuel::UNLIMITED).unwrap();
        folded_count += usize::from(folded.to_words() != module.to_words());
        // A constant has no range, so the machine must hit it exactly.
        assert_same(&folded, &module);
    }
    assert!(folded_count >= 6, "only {folded_count} were folded");
}
