//! Image instructions, which are compared by their operands.

use super::*;

/// Shows `%r`, given a storage image, two textures, a coordinate `%uv` and a texel's position `%at`.
pub(super) fn images(code: &str) -> Module {
    let declarations = "
        OpDecorate %canvas_var Binding 4
        OpDecorate %textures Binding 5
        %Canvas = OpTypeImage %float 2D 0 0 0 2 Rgba32f
        %Image = OpTypeImage %float 2D 0 0 0 1 Unknown
        %Texture = OpTypeSampledImage %Image
        %Textures = OpTypeArray %Texture %u2
        %Canvas_ptr = OpTypePointer UniformConstant %Canvas
        %Textures_ptr = OpTypePointer UniformConstant %Textures
        %canvas_var = OpVariable %Canvas_ptr UniformConstant
        %textures = OpVariable %Textures_ptr UniformConstant
        %origin = OpConstantNull %ivec2
        %right = OpConstantComposite %ivec2 %i1 %i0";
    let given = "
        %canvas = OpLoad %Canvas %canvas_var
        %both = OpLoad %Textures %textures
        %one = OpCompositeExtract %Texture %both 0
        %two = OpCompositeExtract %Texture %both 1
        %image = OpImage %Image %one
        %p = OpLoad %vec4 %coord
        %uv = OpVectorShuffle %vec2 %p %p 0 1
        %vu = OpVectorShuffle %vec2 %p %p 1 0
        %at = OpConvertFToS %ivec2 %uv";
    fragment(
        declarations,
        &format!("{given}\n{}\nOpStore %colour %r", code.replace("; ", "\n")),
    )
}

#[test]
fn every_operand_of_an_image_instruction_counts() {
    let all = [
        "%r = OpImageSampleImplicitLod %vec4 %one %uv",
        "%r = OpImageSampleImplicitLod %vec4 %two %uv",
        "%r = OpImageSampleImplicitLod %vec4 %one %vu",
        "%r = OpImageSampleImplicitLod %vec4 %one %uv Bias %f1",
        "%r = OpImageSampleImplicitLod %vec4 %one %uv ConstOffset %right",
        "%r = OpImageSampleExplicitLod %vec4 %one %uv Lod %f1",
        "%r = OpImageSampleExplicitLod %vec4 %one %uv Grad %uv %vu",
        "%r = OpImageSampleExplicitLod %vec4 %one %uv Grad %vu %uv",
        "%r = OpImageGather %vec4 %one %uv %i0",
        "%r = OpImageGather %vec4 %one %uv %i1",
        "%r = OpImageFetch %vec4 %image %at",
        "%r = OpImageFetch %vec4 %image %at Lod %i1",
        "%r = OpImageRead %vec4 %canvas %at",
        "%s = OpImageQuerySize %ivec2 %canvas; %r = OpImageRead %vec4 %canvas %s",
        "%s = OpImageQuerySizeLod %ivec2 %image %i0; %r = OpImageRead %vec4 %canvas %s",
        "%r = OpImageRead %vec4 %canvas %at; OpImageWrite %canvas %right %p",
    ];
    let modules = all.map(images);
    for (first, second) in
        (0..all.len()).flat_map(|first| (first..all.len()).map(move |second| (first, second)))
    {
        match verdict(&modules[first], &modules[second]) {
            Verdict::Same { .. } if first == second => {}
            Verdict::Different(_) if first != second => {}
            verdict => panic!("{} / {}: {verdict:?}", all[first], all[second]),
        }
    }
}

#[test]
fn image_instructions_that_mean_the_same_are_the_same() {
    for (before, after) in [
        (
            "%r = OpImageSampleImplicitLod %vec4 %one %uv Offset %origin",
            "%r = OpImageSampleImplicitLod %vec4 %one %p",
        ),
        (
            "%r = OpImageFetch %vec4 %image %at ConstOffset %right",
            "%s = OpIAdd %ivec2 %at %right; %r = OpImageFetch %vec4 %image %s",
        ),
        (
            "OpImageWrite %canvas %at %p; %r = OpImageRead %vec4 %canvas %at",
            "OpImageWrite %canvas %at %p; %r = OpCopyObject %vec4 %p",
        ),
    ] {
        assert_same(&images(before), &images(after));
    }
}

#[test]
fn two_volatile_reads_of_a_texel_stay_two() {
    let reads = |operand: &str, second: &str| {
        images(&format!(
            "%s = OpImageRead %vec4 %canvas %at {operand}; %t = {second}; %r = OpFAdd %vec4 %s %t"
        ))
    };
    let (again, reused) = ("OpImageRead %vec4 %canvas %at", "OpCopyObject %vec4 %s");
    assert_same(&reads("", again), &reads("", reused));
    let found = difference(
        &reads("VolatileTexel", &format!("{again} VolatileTexel")),
        &reads("VolatileTexel", reused),
    );
    assert_eq!([found.first, found.second], ["2", "1"]);
}

#[test]
fn a_tile_attachment_is_read_like_any_image() {
    let read = |at: &str| {
        let declarations = "OpDecorate %tile Binding 4\n%Tile = OpTypeImage %float 2D 0 0 0 2 Rgba32f
            %Tile_ptr = OpTypePointer TileAttachmentQCOM %Tile\n%tile = OpVariable %Tile_ptr TileAttachmentQCOM";
        let code = format!(
            "%image = OpLoad %Tile %tile\n%at = OpCompositeConstruct %ivec2 {at}
            %r = OpImageRead %vec4 %image %at\nOpStore %colour %r"
        );
        fragment(declarations, &code)
    };
    assert_same(&read("%i0 %i1"), &read("%i0 %i1"));
    difference(&read("%i0 %i1"), &read("%i1 %i0"));
}

#[test]
fn a_helper_that_reads_what_is_then_written_races_in_both_or_in_neither() {
    let racing = || {
        images(
            "%level = OpImageQueryLod %vec2 %one %uv; %r = OpImageRead %vec4 %canvas %right; \
             OpImageWrite %canvas %right %p",
        )
    };
    let verdict = verdict(&racing(), &racing());
    assert!(!matches!(verdict, Verdict::Different(_)), "{verdict:?}");
}
