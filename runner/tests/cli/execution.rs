//! `spvcheck run`.

use crate::support::Sandbox;

/// Doubles the first word of a buffer. Commands that are added start on line 36.
const COMPUTE: &str = r#"#!amber
SHADER compute twice SPIRV-ASM
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %Block BufferBlock
OpMemberDecorate %Block 0 Offset 0
OpDecorate %block DescriptorSet 0
OpDecorate %block Binding 0
%void = OpTypeVoid
%action = OpTypeFunction %void
%int = OpTypeInt 32 1
%zero = OpConstant %int 0
%Block = OpTypeStruct %int
%Block_ptr = OpTypePointer Uniform %Block
%int_ptr = OpTypePointer Uniform %int
%block = OpVariable %Block_ptr Uniform
%main = OpFunction %void None %action
%entry = OpLabel
%at = OpAccessChain %int_ptr %block %zero
%old = OpLoad %int %at
%new = OpIAdd %int %old %old
OpStore %at %new
OpReturn
OpFunctionEnd
END
BUFFER data DATA_TYPE int32 DATA
  21 7 # a comment
END
PIPELINE compute p
  ATTACH twice
  BIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 0
END
RUN p 1 1 1
"#;

/// Paints the right half of a 4x1 image, which was blue, with red.
const GRAPHICS: &str = r#"#!amber
SHADER vertex corners PASSTHROUGH
SHADER fragment paint SPIRV-ASM
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %colour
OpExecutionMode %main OriginUpperLeft
OpDecorate %colour Location 0
%void = OpTypeVoid
%action = OpTypeFunction %void
%float = OpTypeFloat 32
%vec4 = OpTypeVector %float 4
%zero = OpConstant %float 0
%one = OpConstant %float 1
%red = OpConstantComposite %vec4 %one %zero %zero %one
%out = OpTypePointer Output %vec4
%colour = OpVariable %out Output
%main = OpFunction %void None %action
%entry = OpLabel
OpStore %colour %red
OpReturn
OpFunctionEnd
END
BUFFER image FORMAT B8G8R8A8_UNORM
BUFFER other FORMAT B8G8R8A8_UNORM
PIPELINE graphics p
  ATTACH corners
  ATTACH paint
  FRAMEBUFFER_SIZE 4 1
  BIND BUFFER image AS color LOCATION 0
END
PIPELINE graphics q
  ATTACH corners
  ATTACH paint
  FRAMEBUFFER_SIZE 4 1
  BIND BUFFER other AS color LOCATION 0
END
CLEAR_COLOR p 0 0 255 255
CLEAR p
RUN p DRAW_RECT POS 2 0 SIZE 2 1
"#;

fn run(script: &str, more: &str) -> crate::support::Run {
    Sandbox::new()
        .write("a.amber", format!("{script}{more}"))
        .run(&["run", "a.amber"])
}

#[test]
fn a_failed_expectation_gives_its_line_the_place_and_both_values() {
    run(COMPUTE, "EXPECT data IDX 0 EQ 42 7")
        .exits(0)
        .shows("1 of 1 expectations met");
    run(
        COMPUTE,
        "EXPECT data IDX 0 EQ 42 8\nEXPECT data IDX 0 TOLERANCE 5% EQ 44",
    )
    .exits(1)
    .shows("`data` holds 7 at offset 4, expected 8")
    .shows("a.amber:36")
    .shows("1 of 2 expectations failed");
    run(COMPUTE, "EXPECT data IDX 4 EQ 7 0")
        .exits(1)
        .shows("no value at offset 8");
    run(
        COMPUTE,
        "BUFFER want DATA_TYPE int32 SIZE 2 FILL 42\nEXPECT data EQ_BUFFER want",
    )
    .exits(1)
    .shows("at offset 4, `data` holds 7 and `want` holds 42");
    run(
        GRAPHICS,
        "EXPECT image IDX 1 0 SIZE 3 1 EQ_RGBA 255 0 0 255",
    )
    .exits(1)
    .shows("pixel (1, 0) of `image` is 0 0 255 255, expected 255 0 0 255 (1 of 3 pixels differ)");
    run(GRAPHICS, "EXPECT image IDX 2 0 SIZE 3 1 EQ_RGB 255 0 0")
        .exits(1)
        .shows("does not fit");
}

#[test]
fn histograms_ignore_where_pixels_are() {
    let other = |width| {
        format!("CLEAR_COLOR q 0 0 255 255\nCLEAR q\nRUN q DRAW_RECT POS 0 0 SIZE {width} 1\n")
    };
    let near = "EXPECT image EQ_HISTOGRAM_EMD_BUFFER other TOLERANCE 0.005";
    run(GRAPHICS, &(other(2) + near)).exits(0);
    run(GRAPHICS, &(other(2) + "EXPECT image EQ_BUFFER other"))
        .exits(1)
        .shows("at pixel (0, 0)");
    // A quarter of the pixels move by 255 of 256 bins.
    run(GRAPHICS, &(other(3) + near))
        .exits(1)
        .shows("the red histograms")
        .shows("0.24902 apart");
}

#[test]
fn what_is_not_supported_is_refused_by_name_at_its_line() {
    for (command, message) in [
        (
            "VIRTUAL_FILE a",
            "the command `VIRTUAL_FILE` is not supported",
        ),
        (
            "SHADER compute c HLSL",
            "the shader format `HLSL` is not supported",
        ),
        (
            "EXPECT data IDX 0 TOLERANCE 1 LT 50",
            "the comparison `LT` is not supported",
        ),
        ("RUN p 1 1 1 TIMED", "`TIMED` is not supported here"),
        ("EXPECT date IDX 0 EQ 42", "no buffer above is named `date`"),
        (
            "EXPECT data IDX 0 EQ 4.2",
            "`4.2` is not a number of this type",
        ),
        (
            "BUFFER v DATA_TYPE vec2<float> DATA 1 2 3 END",
            "3 numbers do not make whole elements of 2",
        ),
        ("BUFFER v DATA_TYPE float DATA 1", "this DATA has no END"),
        (
            "BUFFER v DATA_TYPE float SIZE 9999999999 FILL 0",
            "--max-memory",
        ),
        (
            "RUN p 65535 65535 65535\nEXPECT data IDX 0 EQ 0",
            "--max-invocations",
        ),
    ] {
        run(COMPUTE, command)
            .exits(2)
            .shows(message)
            .shows("a.amber:36");
    }
    run(&COMPUTE.replace("OpIAdd", "OpIAd"), "")
        .exits(2)
        .shows("a.amber:23")
        .shows("OpIAdd");
    run(COMPUTE, "").exits(2).shows("checks nothing");
}

#[test]
fn a_data_file_lies_beside_the_script() {
    let script = format!(
        "{COMPUTE}BUFFER want DATA_TYPE int32 SIZE 2 FILE TEXT want.txt\nEXPECT data EQ_BUFFER want"
    );
    let sandbox = Sandbox::new();
    sandbox
        .write("sub/a.amber", script)
        .run(&["run", "sub/a.amber"])
        .exits(2)
        .shows("want.txt");
    sandbox
        .write("sub/want.txt", "42")
        .run(&["run", "sub/a.amber"])
        .exits(2)
        .shows("only 1 of 2");
    sandbox
        .write("sub/want.txt", "# doubled\n0x2a\n7\n")
        .run(&["run", "sub/a.amber"])
        .exits(0);
}

#[test]
fn the_image_is_the_framebuffer_as_a_png() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a.amber", GRAPHICS)
        .run(&["run", "a.amber", "--image", "a.png"])
        .exits(0);
    let mut reader = png::Decoder::new(std::io::Cursor::new(sandbox.bytes("a.png")))
        .read_info()
        .unwrap();
    let mut pixels = [0; 16];
    reader.next_frame(&mut pixels).unwrap();
    let (blue, red) = ([0, 0, 255, 255], [255, 0, 0, 255]);
    assert_eq!(pixels, [blue, blue, red, red].concat()[..]);
}

#[test]
fn the_step_limit_can_be_set() {
    let sandbox = Sandbox::new();
    sandbox.write("a.amber", format!("{COMPUTE}EXPECT data IDX 0 EQ 42"));
    sandbox
        .run(&["run", "a.amber", "--max-steps", "3"])
        .exits(2)
        .shows("after 3 steps")
        .shows("a.amber:35");
}

#[cfg(unix)]
#[test]
fn the_shaders_that_run_are_the_transformed_ones() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.amber",
        format!("{COMPUTE}# PASSES: --merge-return\nEXPECT data IDX 0 EQ 42"),
    );
    let shader = COMPUTE
        .split_once("SPIRV-ASM")
        .unwrap()
        .1
        .split_once("END")
        .unwrap()
        .0;
    sandbox.write("wrong.spvasm", shader.replace("OpIAdd", "OpISub"));
    sandbox
        .run(&[
            "as",
            "--target-env=spv1.0",
            "wrong.spvasm",
            "-o",
            "wrong.spv",
        ])
        .exits(0);
    sandbox.script("tool", r#"[ "$4" = --merge-return ] && cp wrong.spv "$3""#);
    sandbox.run(&["run", "a.amber"]).exits(0);
    sandbox
        .run(&["run", "a.amber", "--tool", "./tool"])
        .exits(1)
        .shows("holds 0 at offset 0, expected 42");
    sandbox
        .run(&["run", "a.amber", "--passes", "--no-such-pass"])
        .exits(2)
        .shows("--no-such-pass");
}

#[test]
fn a_misspelt_passes_line_is_an_error() {
    for line in ["# PASSES -O", "# PASS: -O", "#passes: --merge-return"] {
        run(COMPUTE, &format!("{line}\nEXPECT data IDX 0 EQ 42"))
            .exits(2)
            .shows("looks like a PASSES line");
    }
    run(
        COMPUTE,
        "# Passes when it doubles.\nEXPECT data IDX 0 EQ 42",
    )
    .exits(0);
}
