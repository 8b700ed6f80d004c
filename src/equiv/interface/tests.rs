use super::change;
use crate::ir::{Module, Section};
use crate::text::assemble;

const SHADER: &str = r#"
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %color %tint %spare
OpExecutionMode %main OriginUpperLeft
OpExecutionMode %main EarlyFragmentTests
OpDecorate %color Location 0
OpDecorate %color Invariant
OpDecorate %tint Location 1
OpDecorate %tint Flat
OpDecorate %spare Location 2
OpDecorate %gain SpecId 3
OpDecorate %Block BufferBlock
OpMemberDecorate %Block 0 Offset 0
OpMemberDecorate %Block 1 Offset 16
OpMemberDecorate %Block 1 Coherent
OpDecorate %buffer DescriptorSet 0
OpDecorate %buffer Binding 4
OpDecorate %images DescriptorSet 1
OpDecorate %images Binding 0
%void = OpTypeVoid
%action = OpTypeFunction %void
%float = OpTypeFloat 32
%int = OpTypeInt 32 1
%vec4 = OpTypeVector %float 4
%vec2 = OpTypeVector %float 2
%zero = OpConstant %int 0
%one = OpConstant %int 1
%two = OpConstant %int 2
%three = OpConstant %int 3
%gain = OpSpecConstant %float 2
%Block = OpTypeStruct %float %float
%image = OpTypeImage %float 2D 0 0 0 2 Rgba8
%Images = OpTypeArray %image %two
%to_input = OpTypePointer Input %vec4
%to_input_float = OpTypePointer Input %float
%to_output = OpTypePointer Output %float
%to_block = OpTypePointer Uniform %Block
%to_member = OpTypePointer Uniform %float
%to_images = OpTypePointer UniformConstant %Images
%to_image = OpTypePointer UniformConstant %image
%color = OpVariable %to_output Output
%tint = OpVariable %to_input Input
%spare = OpVariable %to_input Input
%buffer = OpVariable %to_block Uniform
%images = OpVariable %to_images UniformConstant
%main = OpFunction %void None %action
%entry = OpLabel
%red_at = OpAccessChain %to_input_float %tint %zero
%red = OpLoad %float %red_at
%read_at = OpAccessChain %to_member %buffer %zero
%read = OpLoad %float %read_at
%scaled = OpFMul %float %red %gain
%written_at = OpAccessChain %to_member %buffer %one
OpStore %written_at %read
%image_at = OpAccessChain %to_image %images %zero
OpStore %color %scaled
OpReturn
OpFunctionEnd
"#;

type Edits<'a> = &'a [(&'a str, &'a str)];

fn edited(edits: Edits<'_>) -> Module {
    let text = edits.iter().fold(SHADER.to_owned(), |text, (old, new)| {
        assert!(text.contains(old), "{old}");
        text.replace(old, new)
    });
    Module::from_words(&assemble(&text).unwrap().words).unwrap()
}

fn describe(modules: [&Module; 2], may_freeze: bool) -> Option<String> {
    let [first, second] = modules.map(|it| it.section(Section::EntryPoints).next());
    let found = change(modules, [first?, second?], &Default::default(), may_freeze)?;
    Some(format!(
        "{}: {} -> {}",
        found.subject, found.first, found.second
    ))
}

fn after(edits: Edits<'_>) -> Option<String> {
    describe([&edited(&[]), &edited(edits)], false)
}

/// The edit that adds the annotation `line`.
macro_rules! add {
    ($line:literal) => {
        ("%void = ", concat!($line, "\n%void = "))
    };
}

const FREEZE: Edits<'_> = &[
    ("OpDecorate %gain SpecId 3", ""),
    ("OpSpecConstant", "OpConstant"),
];

#[test]
#[rustfmt::skip]
fn a_change_is_named() {
    let cases: &[(Edits<'_>, &str)] = &[
        (&[("OpDecorate %tint Flat", "")], "the interpolation of input location 1: Flat -> none"),
        (&[add!("OpDecorate %tint Centroid")], "the sampling of input location 1: none -> Centroid"),
        (&[add!("OpDecorate %spare Sample")], "sample shading: not forced -> forced"),
        (&[("%color Location 0", "%color Location 5")], "output location 5: not used -> used"),
        (&[add!("OpDecorate %color Component 1")], "output location 0, component 1: not used -> used"),
        (&[add!("OpDecorate %color Index 1")], "output location 0, index 1: not used -> used"),
        (&[("%color Location 0", "%color BuiltIn FragDepth")], "built-in output FragDepth: not used -> used"),
        (&[("Output %float", "Output %int")], "the type of output location 0: 32-bit float -> 32-bit signed integer"),
        (&[add!("OpDecorate %color Offset 8")], "the transform feedback offset of output location 0: none -> 8"),
        (&[("OpDecorate %color Invariant", "")], "the invariance of output location 0: Invariant -> none"),
        (&[add!("OpDecorate %color RelaxedPrecision")], "the precision of output location 0: full -> RelaxedPrecision"),
        (&[("Binding 4", "Binding 5")], "set 0, binding 5: not used -> used"),
        (&[("BufferBlock", "Block")], "the descriptor type of set 0, binding 4: storage buffer -> uniform buffer"),
        (&[("%image %two", "%image %three")], "the descriptor count of set 1, binding 0: 2 -> 3"),
        (&[("Rgba8", "R32f")], "the format of set 1, binding 0: Rgba8 -> R32f"),
        (&[("2D", "3D")], "the dimensions of set 1, binding 0: 2D -> 3D"),
        (&[("OpMemberDecorate %Block 1 Coherent", "")], "the coherence of set 0, binding 4, offset 16: Coherent -> none"),
        (&[add!("OpDecorate %buffer NonWritable")], "the access to set 0, binding 4, offset 16: not restricted -> NonWritable, though it is written"),
        (&[add!("OpMemberDecorate %Block 0 NonReadable")], "the access to set 0, binding 4, offset 0: not restricted -> NonReadable, though it is read"),
        (&[("OpExecutionMode %main EarlyFragmentTests", "")], "the execution mode: EarlyFragmentTests -> none"),
        (&[("SpecId 3", "SpecId 4")], "SpecId 4: not used -> used"),
        (&[("%float 2\n%Block", "%float 2.5\n%Block")], "the default of SpecId 3: 2 -> 2.5"),
        (FREEZE, "SpecId 3: set by the application -> fixed at 2"),
    ];
    for (edits, expected) in cases {
        assert_eq!(after(edits).as_deref(), Some(*expected));
    }
}

#[test]
#[rustfmt::skip]
fn asking_for_less_is_no_change() {
    let cases: &[Edits<'_>] = &[
        &[],
        &[(" %tint %spare", " %tint")],
        &[("Input %vec4", "Input %vec2")],
        &[("%tint Location 1", "%tint BuiltIn SubgroupLtMask")],
        &[("%image %two", "%image %one")],
        &[("%image_at = OpAccessChain %to_image %images %zero", ""), ("Rgba8", "R32f")],
        &[add!("OpDecorate %buffer Volatile"), add!("OpDecorate %buffer Aliased")],
        &[add!("OpMemberDecorate %Block 0 NonWritable"), add!("OpMemberDecorate %Block 1 NonReadable")],
        &[("OpMemberDecorate %Block 1 Coherent", "OpDecorate %buffer Coherent")],
        &[("BufferBlock", "Block"), ("Uniform %", "StorageBuffer %"), ("to_block Uniform", "to_block StorageBuffer")],
        &[("OriginUpperLeft", "OriginUpperLeft\nOpExecutionMode %main DenormPreserve 32")],
        &[FREEZE[0], FREEZE[1], ("%scaled = OpFMul %float %red %gain", ""), ("%scaled", "%red")],
    ];
    for edits in cases {
        assert_eq!(after(edits), None, "{edits:?}");
    }
}

#[test]
fn an_unused_input_still_forces_sample_shading() {
    let before = edited(&[("%spare Location 2", "%spare BuiltIn SamplePosition")]);
    let after = edited(&[(" %tint %spare", " %tint")]);
    let found = describe([&before, &after], false);
    assert_eq!(
        found.as_deref(),
        Some("sample shading: forced -> not forced")
    );
}

#[test]
fn an_operation_may_be_folded_whatever_its_constant_is() {
    let absorbed =
        "%bits = OpSpecConstant %int 0\n%none = OpSpecConstantOp %int IMul %bits %zero\n%Block = ";
    let used = ("%images %zero", "%images %none");
    let before = edited(&[
        ("%Block = ", absorbed),
        add!("OpDecorate %bits SpecId 9"),
        used,
    ]);
    assert_eq!(describe([&before, &edited(&[])], false), None);
}

#[test]
fn a_constant_may_go_with_its_code_while_other_code_comes() {
    let unused = ("%color %scaled", "%color %red");
    let other_code = ("OpFMul %float %red", "OpFAdd %float %read");
    let modules = [
        edited(&[unused]),
        edited(&[unused, FREEZE[0], FREEZE[1], other_code]),
    ];
    assert_eq!(describe(modules.each_ref(), false), None);
}

#[test]
#[rustfmt::skip]
fn coherence_is_kept_by_each_access_under_the_vulkan_memory_model() {
    let with_store = |store| edited(&[
        ("GLSL450", "Vulkan"), ("OpMemberDecorate %Block 1 Coherent", ""), ("OpStore %written_at %read", store),
        ("%read = OpLoad %float %read_at", "%read = OpLoad %float %read_at NonPrivatePointer"),
    ]);
    let published = with_store("OpStore %written_at %read MakePointerAvailable|NonPrivatePointer %one");
    let private = with_store("OpStore %written_at %read");
    let lost = |had| Some(format!("the coherence of set 0, binding 4: {had} -> private"));
    assert_eq!(describe([&edited(&[]), &published], false), None);
    assert_eq!(describe([&edited(&[]), &private], false), lost("made available or visible"));
    assert_eq!(describe([&published, &private], false), lost("non-private"));
    assert_eq!(describe([&private, &published], false), None);
}

#[test]
fn freezing_can_be_allowed() {
    let other_default = [("%float 2\n%Block", "%float 7\n%Block")];
    for edits in [FREEZE, &other_default] {
        assert_eq!(describe([&edited(&[]), &edited(edits)], true), None);
    }
}

#[test]
fn a_module_with_scrambled_words_keeps_its_own_interface() {
    let (original, mut random) = (edited(&[]), fastrand::Rng::with_seed(1));
    let mut loaded = 0;
    for _ in 0..2000 {
        let mut words = original.to_words();
        for _ in 0..3 {
            let at = random.usize(5..words.len());
            if words[at] >> 16 == 0 {
                words[at] = [random.u32(..48), u32::MAX][usize::from(random.u8(..8) == 0)];
            }
        }
        if let Ok(module) = Module::from_words(&words) {
            loaded += 1;
            describe([&original, &module], false);
            assert_eq!(describe([&module, &module], false), None);
        }
    }
    assert!(loaded > 200, "{loaded}");
}
