//! What Amber scripts are refused for, and their expectations. `corpus/amber` has those that run.

use crate::support::{Run, Sandbox};

/// Shaders that do nothing, and some buffers.
const PRELUDE: &str = r#"#!amber
SHADER vertex v PASSTHROUGH
SHADER fragment f SPIRV-ASM
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main"
OpExecutionMode %main OriginUpperLeft
%void = OpTypeVoid
%signature = OpTypeFunction %void
%main = OpFunction %void None %signature
%start = OpLabel
OpReturn
OpFunctionEnd
END
BUFFER corners DATA_TYPE vec2<float> DATA -1 -1  3 -1  -1 3 END
BUFFER frame FORMAT R8G8B8A8_UNORM
"#;

const GLSL: &str = "#!amber
BUFFER b DATA_TYPE int8 DATA 1 END
SHADER compute c GLSL
#version 450
void main() { missing = 1; }
END
EXPECT b IDX 0 EQ 1
";

fn run(lines: &str) -> Run {
    Sandbox::new()
        .write("a.amber", format!("{PRELUDE}{lines}\n"))
        .run(&["run", "a.amber"])
}

/// A pipeline `p` that also has `lines`, the first of which is line 20.
fn pipeline(lines: &str) -> String {
    format!("PIPELINE graphics p\nATTACH v\nATTACH f\n{lines}\nEND\n")
}

#[test]
fn a_pipeline_that_cannot_be_run_is_refused_at_its_line() {
    let at = "DESCRIPTOR_SET 0 BINDING 0";
    for (lines, message) in [
        ("DEPTH".to_owned(), "`DEPTH` is not supported"),
        ("STENCIL front".to_owned(), "`STENCIL` is not supported"),
        ("BLEND".to_owned(), "`BLEND` is not supported"),
        (
            "BIND BUFFER frame AS depth_stencil".to_owned(),
            "`depth_stencil` is not supported",
        ),
        (
            "BIND BUFFER frame AS color LOCATION 0 BASE_MIP_LEVEL 1".to_owned(),
            "no such mip level",
        ),
        (
            "VERTEX_DATA corners LOCATION 0 OFFSET 24".to_owned(),
            "has only 24 bytes",
        ),
        ("INDEX_DATA corners".to_owned(), "indices are integers"),
        (
            format!("BIND BUFFER frame AS sampled_image {at}"),
            "`frame` has no size",
        ),
        (
            format!("BIND BUFFER corners AS uniform {at} DESCRIPTOR_RANGE 28"),
            "has only 24 bytes",
        ),
        (
            format!(
                "BIND BUFFER frame AS storage_image {at}\nBIND BUFFER frame AS color LOCATION 0"
            ),
            "is also a colour target",
        ),
    ] {
        run(&pipeline(&lines))
            .exits(2)
            .shows(message)
            .shows("a.amber:20");
    }
}

#[test]
fn a_command_that_cannot_be_run_is_refused_at_its_line() {
    let pipeline = pipeline("VERTEX_DATA corners LOCATION 0");
    let image = "IMAGE i FORMAT R8_UNORM";
    for (lines, message) in [
        (
            "RUN p DRAW_ARRAY AS LINE_LIST",
            "`LINE_LIST` is not supported",
        ),
        ("RUN p DRAW_ARRAY AS TRIANGLE_LIST INDEXED", "no INDEX_DATA"),
        (
            "RUN p DRAW_ARRAY AS TRIANGLE_FAN START_IDX 1 COUNT 3",
            "beyond the 3",
        ),
        (
            "BUFFER m FORMAT R8_UNORM SAMPLES 4",
            "`SAMPLES` is not supported",
        ),
        (
            "BUFFER d FORMAT D24_UNORM_S8_UINT",
            "`D24_UNORM_S8_UINT` is not supported",
        ),
        (
            &format!("{image} DIM_1D WIDTH 2 DATA 1 2 3 END"),
            "3 texels are given",
        ),
        (
            &format!("{image} MIP_LEVELS 3 DIM_1D WIDTH 2"),
            "too small for 3 mip levels",
        ),
        ("COPY corners TO frame", "differ in type"),
        ("DERIVE_PIPELINE q FROM q", "derive from itself"),
        ("STRUCT s\nEND", "has no members"),
        ("REPEAT 2", "this REPEAT has no END"),
        ("SAMPLER s MIN_LOD 2", "at least MIN_LOD"),
    ] {
        run(&format!("{pipeline}{lines}"))
            .exits(2)
            .shows(message)
            .shows("a.amber:22");
    }
}

#[test]
fn images_draws_and_repeats_keep_to_the_limits() {
    let pipeline = pipeline("VERTEX_DATA corners LOCATION 0");
    let draw = "RUN p DRAW_ARRAY AS TRIANGLE_LIST";
    // Each structure is twice the size of the one before.
    let doubling = (1..40).map(|n| format!("STRUCT s{n}\ns{m} a\ns{m} b\nEND\n", m = n - 1));
    let structures = format!("STRUCT s0\nfloat a\nEND\n{}", String::from_iter(doubling));
    for (lines, flag) in [
        (
            "IMAGE i FORMAT R8_UNORM DIM_3D WIDTH 4000000000 HEIGHT 4000000000 DEPTH 9",
            "--max-memory",
        ),
        (
            "RUN p DRAW_GRID POS 0 0 SIZE 1 1 CELLS 4000000000 4000000000",
            "--max-memory",
        ),
        (&structures, "--max-memory"),
        (
            &format!("{draw} INSTANCE_COUNT 4000000000"),
            "--max-invocations",
        ),
        (&format!("{draw} INSTANCE_COUNT 1000"), "--max-invocations"),
        (&format!("REPEAT 1000\n{draw}\nEND"), "--max-invocations"),
        ("REPEAT 4000000000\nEND", "--max-invocations"),
    ] {
        Sandbox::new()
            .write("a.amber", format!("{PRELUDE}{pipeline}{lines}\n"))
            .run(&["run", "a.amber", "--max-memory=4M"])
            .exits(2)
            .shows(flag);
    }
}

#[test]
fn each_kind_of_expectation_can_hold_and_fail() {
    let buffers = "IMAGE bgra FORMAT B8G8R8A8_UNORM DIM_2D WIDTH 1 HEIGHT 1 DATA 30 20 10 40 END
        IMAGE rgba FORMAT R8G8B8A8_UNORM DIM_2D WIDTH 1 HEIGHT 1 DATA 10 20 30 40 END
        IMAGE other FORMAT R8G8B8A8_UNORM DIM_2D WIDTH 1 HEIGHT 1 DATA 30 20 10 40 END
        IMAGE real FORMAT R32G32_SFLOAT DIM_2D WIDTH 1 HEIGHT 1 DATA 0.2 1 END";
    let pixel = "bgra IDX 0 0 SIZE 1 1 EQ_RGB 12 20 29 TOLERANCE";
    for (right, wrong, message) in [
        (
            &*format!("{pixel} 2 0 1"),
            &*format!("{pixel} 1 0 2"),
            "is 10 20 30, expected 12 20 29",
        ),
        (
            "real IDX 0 0 SIZE 1 1 EQ_RGB 51 255 9",
            "real IDX 0 0 SIZE 1 1 EQ_RGB 52 255 9",
            "is 51 255,",
        ),
        (
            "bgra EQ_BUFFER rgba",
            "bgra EQ_BUFFER other",
            "holds 10 20 30 40 and `other` holds 30 20",
        ),
        (
            "rgba IDX 0 LT 11 21",
            "rgba IDX 0 LT 11 20",
            "expected less than 20",
        ),
        (
            "real IDX 0 NE 0 0",
            "real IDX 0 NE 0 1",
            "expected anything but 1",
        ),
        (
            "rgba RMSE_BUFFER other TOLERANCE 14.2",
            "rgba RMSE_BUFFER other TOLERANCE 14.1",
            "is 14.14",
        ),
    ] {
        run(&format!("{buffers}\nEXPECT {right}")).exits(0);
        run(&format!("{buffers}\nREPEAT 3\nEXPECT {wrong}\nEND"))
            .exits(1)
            .shows(message)
            .shows("3 of 3 expectations failed");
    }
}

#[test]
fn an_image_that_the_interpreter_cannot_give_is_named() {
    let script = |ty: &str, role: &str| {
        format!(
            r#"SHADER compute c SPIRV-ASM
            OpCapability Shader
            OpCapability ImageQuery
            OpMemoryModel Logical GLSL450
            OpEntryPoint GLCompute %main "main"
            OpExecutionMode %main LocalSize 1 1 1
            OpDecorate %bound DescriptorSet 0
            OpDecorate %bound Binding 0
            %void = OpTypeVoid
            %signature = OpTypeFunction %void
            %int = OpTypeInt 32 1
            %image = OpTypeImage %int {ty} 0 1 Unknown
            %pointer = OpTypePointer UniformConstant %image
            %bound = OpVariable %pointer UniformConstant
            %main = OpFunction %void None %signature
            %start = OpLabel
            %loaded = OpLoad %image %bound
            %levels = OpImageQueryLevels %int %loaded
            OpReturn
            OpFunctionEnd
            END
            IMAGE flat FORMAT R8_SINT DIM_2D WIDTH 1 HEIGHT 1
            IMAGE wide FORMAT R64_SINT DIM_2D WIDTH 1 HEIGHT 1
            PIPELINE compute p
            ATTACH c
            BIND BUFFER {role} DESCRIPTOR_SET 0 BINDING 0
            END
            RUN p 1 1 1
            EXPECT flat IDX 0 EQ 0"#
        )
    };
    run(&script("2D 0 0", "flat AS sampled_image")).exits(0);
    for (ty, role, message) in [
        ("Cube 0 0", "flat AS sampled_image", "a Cube image"),
        ("2D 0 1", "flat AS sampled_image", "an array image"),
        ("3D 0 0", "flat AS sampled_image", "binding 0 as a 3D image"),
        ("2D 0 0", "flat AS storage", "binding 0 as a 2D image"),
        ("2D 0 0", "wide AS sampled_image", "the format R64_SINT"),
    ] {
        run(&script(ty, role)).exits(2).shows(message);
    }
}

/// Runs `command` on [`GLSL`] with only the sandbox on `PATH`.
fn run_glsl(sandbox: &Sandbox, command: &str) -> Run {
    let mut command = sandbox
        .write("a.amber", GLSL)
        .command(&[command, "a.amber"]);
    command
        .env("PATH", sandbox.path(""))
        .output()
        .unwrap()
        .into()
}

#[test]
fn without_glslang_a_script_is_refused_and_a_test_is_skipped() {
    run_glsl(&Sandbox::new(), "run")
        .exits(2)
        .shows("needs `glslang` on PATH")
        .shows("a.amber:4");
    run_glsl(&Sandbox::new(), "test")
        .exits(0)
        .shows("ignored (cannot run glslang")
        .shows("0 passed");
    let sandbox = Sandbox::new();
    let mut list = sandbox
        .write("a.amber", GLSL)
        .command(&["test", ".", "--list", "--ignored"]);
    Run::from(list.env("PATH", sandbox.path("")).output().unwrap()).shows("a.amber: test");
}

#[cfg(unix)]
#[test]
fn an_error_in_glsl_is_shown_at_the_line_of_the_script() {
    let sandbox = Sandbox::new();
    sandbox.script(
        "glslang",
        r#"echo "ERROR: $8:2: 'missing' : undeclared identifier"; exit 2"#,
    );
    run_glsl(&sandbox, "run")
        .exits(2)
        .shows("glslang: 'missing' : undeclared identifier")
        .shows("a.amber:5");
    run_glsl(&sandbox, "test").exits(1);
}
