//! Features, shapes, constants, effects and pointers.

use super::load;
use crate::analysis::*;
use crate::grammar::{Capability, MemoryModel, StorageClass};
use crate::ir::Id;

const SHADER: &str = r#"
    OpCapability Geometry
    OpCapability StorageBuffer16BitAccess
    OpExtension "SPV_KHR_16bit_storage"
    OpMemoryModel Logical Vulkan
    OpDecorate %tunable SpecId 7
    %void = OpTypeVoid
    %int = OpTypeInt 32 1
    %short = OpTypeInt 16 1
    %ivec2 = OpTypeVector %int 2
    %minus = OpConstant %int -3
    %zero = OpConstantNull %int
    %one = OpConstant %int 1
    %tunable = OpSpecConstant %int 5
    %fixed = OpConstantComposite %ivec2 %minus %zero
    %open = OpSpecConstantComposite %ivec2 %one %tunable
    %array = OpTypeArray %ivec2 %tunable
    %pair = OpTypeStruct %int %array
    %to_pair = OpTypePointer Private %pair
    %to_int = OpTypePointer Private %int
    %global = OpVariable %to_pair Private
    %signature = OpTypeFunction %void %int
    %main = OpFunction %void None %signature
    %i = OpFunctionParameter %int
    %entry = OpLabel
    %chain = OpAccessChain %to_int %global %one %i %zero
    %alias = OpCopyObject %to_int %chain
    %load = OpLoad %int %alias
    %volatile = OpLoad %int %alias Volatile
    %sum = OpIAdd %int %load %i
    %by_one = OpSDiv %int %sum %one
    %by_i = OpSDiv %int %sum %i
    %slope = OpDPdx %int %sum
    %call = OpFunctionCall %void %main %i
    OpBranch %loop
    %loop = OpLabel
    %phi = OpPhi %int %i %entry %phi %loop
    OpLoopMerge %loop %loop None
    OpBranch %loop
    OpFunctionEnd"#;

#[test]
fn features_include_what_capabilities_imply_and_follow_edits() {
    let (mut module, _) = load(SHADER);
    let analyses = Analyses::default();
    let features = analyses.features(&module);
    assert!(features.has(Capability::Matrix) && !features.declares(Capability::Shader));
    assert!(features.is_shader() && !features.has(Capability::Kernel));
    assert!(features.has_extension("SPV_KHR_16bit_storage") && !features.has_extension("SPV_KHR"));
    assert_eq!(features.memory_model(), Some(MemoryModel::Vulkan));
    assert!(!features.computes_with(ScalarKind::Int, 16));

    module.edit(|edit| edit.add_capability(Capability::Int16));
    assert!(
        analyses
            .features(&module)
            .computes_with(ScalarKind::Int, 16)
    );
}

#[test]
fn shapes_and_constants_are_read_through_their_types() {
    let (module, ids) = load(SHADER);
    let shape = TypeShape::of_value(&module, ids["fixed"]);
    let found = (shape.kind, shape.width, shape.signed, shape.components);
    assert_eq!(found, (ScalarKind::Int, 32, true, Components::Vector(2)));
    let pointer = TypeShape::of(&module, ids["to_int"]);
    assert_eq!(
        (pointer.kind, pointer.storage),
        (ScalarKind::Other, Some(StorageClass::Private))
    );

    let signed = ["minus", "zero", "tunable"].map(|name| signed_constant(&module, ids[name]));
    assert_eq!(signed, [Some(-3), Some(0), None]);
    let lanes = ["fixed", "open"].map(|name| constant_components(&module, ids[name]));
    assert_eq!(lanes, [Some(vec![0xffff_fffd, 0]), None]);
    let tunable = Constant::of(&module, ids["tunable"]).unwrap();
    assert_eq!(
        (tunable.value, tunable.is_specializable),
        (ConstantValue::Scalar(5), true)
    );
    assert_eq!(spec_id(&module, ids["tunable"]), Some(7));
}

#[test]
fn each_effect_holds_for_the_instructions_that_have_it() {
    let (module, ids) = load(SHADER);
    let names = [
        "load", "volatile", "sum", "by_one", "by_i", "slope", "call", "phi",
    ];
    let those = |query: fn(&_, _) -> bool| {
        let holds = |name: &&str| query(&module, module.def(ids[*name]).unwrap());
        names
            .into_iter()
            .filter(holds)
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(those(effects::is_pure), "sum by_one by_i");
    assert_eq!(those(effects::is_sinkable), "sum by_one by_i");
    assert_eq!(those(effects::is_speculatable), "sum by_one");
    assert_eq!(
        those(effects::is_removable),
        "load sum by_one by_i slope phi"
    );
    assert_eq!(those(effects::may_read), "load volatile call");
    assert_eq!(those(effects::may_write), "volatile call");
}

#[test]
fn a_chain_gives_its_base_and_the_type_behind_each_index() {
    let (module, ids) = load(SHADER);
    assert_eq!(base_pointer(&module, ids["alias"]), ids["global"]);
    let steps = chain_steps(&module, module.def(ids["chain"]).unwrap());
    let steps: Vec<_> = steps
        .iter()
        .map(|it| (it.operand, it.index, it.composite))
        .collect();
    let expected = [(1, "one", "pair"), (2, "i", "array"), (3, "zero", "ivec2")];
    assert_eq!(
        steps,
        expected.map(|(at, index, ty)| (at, ids[index], ids[ty]))
    );
}

#[test]
fn an_id_of_the_wrong_kind_gets_an_empty_answer() {
    let (module, ids) = load(SHADER);
    let many: String = (0..100).map(|n| format!("%t{n} = OpTypeVoid\n")).collect();
    let foreign = load(&many).1["t99"];
    let all: Vec<Id> = module.defined_ids().chain([Id::NONE, foreign]).collect();
    let analyses = Analyses::default();
    for &function in &all {
        let (dominators, loops) = (
            analyses.dominators(&module, function),
            analyses.loops(&module, function),
        );
        let (cfg, constructs) = (dominators.cfg(), analyses.constructs(&module, function));
        for &id in &all {
            let is_block = function == ids["main"] && [ids["entry"], ids["loop"]].contains(&id);
            let answers = [
                cfg.is_reachable(id),
                cfg.successors(id)
                    .chain(cfg.predecessors(id))
                    .next()
                    .is_some(),
                dominators
                    .parent(id)
                    .or(dominators.children(id).next())
                    .is_some(),
                dominators.common_dominator(id, id).is_some(),
            ];
            assert_eq!(answers, [is_block; 4], "{id:?} in {function:?}");
            assert!(is_block || loops.innermost(id).is_none() && constructs.of(id).depth == 0);
            assert!(is_block || constructs.blocks_in(&module, id).next().is_none());
            for found in loops.iter() {
                assert_eq!(found.induction_variable(&module, id), None);
                assert_eq!(found.trip_count(&module), None);
            }
        }
    }
    for id in [ids["entry"], ids["main"], Id::NONE, foreign] {
        assert_eq!(TypeShape::of(&module, id).kind, ScalarKind::Other);
        assert_eq!(
            (Constant::of(&module, id), signed_constant(&module, id)),
            (None, None)
        );
        assert_eq!(base_pointer(&module, id), id);
    }
}
