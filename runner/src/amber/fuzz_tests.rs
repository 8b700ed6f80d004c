//! Mutated scripts get a result or an error, and never a panic.
//!
//! `SPVCHECK_FUZZ_ROUNDS` lengthens the run.

use std::path::Path;
use std::sync::Arc;

use fastrand::Rng;
use spvcheck_engine::interp::Limits;

use super::Amber;
use crate::os::panic;
use crate::report::diagnostic::Result;
use crate::report::source::Source;

const SAMPLE: &str = r#"#!amber
# PASSES: -O
DEVICE_FEATURE shaderInt16
SHADER vertex v PASSTHROUGH
SHADER fragment f SPIRV-ASM TARGET_ENV spv1.3
OpEntryPoint Fragment %1 "main"
OpDecorate %in BuiltIn FragCoord
OpDecorate %out Location 0
%void = OpTypeVoid
%2 = OpTypeFloat 32
%3 = OpTypeVector %2 4
%4 = OpTypePointer Input %3
%5 = OpTypePointer Output %3
%in = OpVariable %4 Input
%out = OpVariable %5 Output
%1 = OpFunction %void None %void
%6 = OpLabel
%7 = OpLoad %3 %in
%8 = OpFwidth %3 %7
OpStore %out %8
OpReturn
OpFunctionEnd
END
BUFFER a DATA_TYPE mat2x3<float16>[] STD140 DATA 1 2 3 # größe
  4 0x5 -6e1 END
BUFFER b DATA_TYPE int8 SIZE 3 SERIES_FROM 1 INC_BY -1
BUFFER c DATA_TYPE vec2<double> SIZE 2 FILL 0.5
BUFFER i FORMAT B8G8R8A8_UNORM
STRUCT t STRIDE 32
  int16 m
  vec3<float> n OFFSET 4
END
BUFFER d DATA_TYPE t STD140 SIZE 2 FILL 1
BUFFER e DATA_TYPE R8G8_SNORM DATA -128 -128 127 -128 0 127 END
BUFFER k DATA_TYPE uint8 DATA 0 1 2 1 END
IMAGE j FORMAT R16G16_SFLOAT MIP_LEVELS 2 DIM_2D WIDTH 4 HEIGHT 2 FILL 1
SAMPLER s MAG_FILTER linear ADDRESS_MODE_U clamp_to_border MAX_LOD 2
PIPELINE graphics p
  ATTACH v
  ATTACH f ENTRY_POINT main SPECIALIZE 0 AS int32 1
  FRAMEBUFFER_SIZE 5 3
  BIND BUFFER i AS color LOCATION 0
  BIND BUFFER a AS uniform DESCRIPTOR_SET 0 BINDING 1
  BIND BUFFER b AS push_constant
END
DERIVE_PIPELINE q FROM p
  FRAMEBUFFER_SIZE 2 1
  BIND BUFFER j AS color LOCATION 0 BASE_MIP_LEVEL 1
  BIND BUFFER i AS combined_image_sampler SAMPLER s DESCRIPTOR_SET 1 BINDING 0
  BIND BUFFER_ARRAY d c AS storage_dynamic DESCRIPTOR_SET 0 BINDING 1 OFFSET 0 8 DESCRIPTOR_RANGE -1 4
  VERTEX_DATA e LOCATION 0 STRIDE 2
  VERTEX_DATA k LOCATION 1 RATE instance OFFSET 1
  INDEX_DATA k
  SUBGROUP f
    REQUIRED_SIZE 8
  END
END
REPEAT 2
  RUN q DRAW_ARRAY AS TRIANGLE_FAN INDEXED START_IDX 0 COUNT 4 INSTANCE_COUNT 2
  COPY d TO d
END
EXPECT j RMSE_BUFFER j TOLERANCE 0
CLEAR_COLOR p 0 0 0 255
CLEAR p
RUN p DRAW_GRID POS 0 0 SIZE 5 3 CELLS 2 1
EXPECT i IDX 1 1 SIZE 2 2 EQ_RGB 255 255 0
EXPECT a IDX 0 TOLERANCE 1% EQ 1 2 \
  3 4
EXPECT c EQ_BUFFER c
EXPECT i EQ_HISTOGRAM_EMD_BUFFER i TOLERANCE 0
"#;

#[rustfmt::skip]
const WORDS: [&str; 22] = [
    "", "\n", "\\", "#", "é", "\u{a0}", "0", "1", "-1", "7", "300", "4294967295", "18446744073709551615", "nan",
    "1e999", "a", "i", "END", "compute", "DRAW_RECT", "FILE TEXT", "\nBUFFER z FORMAT B8G8R8A8_UNORM\nEXPECT z",
];

/// Whole words are changed, which gets much further than changed bytes would.
fn mutate(rng: &mut Rng) -> String {
    let sample: Vec<_> = SAMPLE.split_inclusive([' ', '\n']).collect();
    let mut words: Vec<_> = sample.iter().map(|&word| word.to_owned()).collect();
    for _ in 0..rng.usize(1..4) {
        let word = &mut words[rng.usize(..sample.len())];
        let end = word.pop().unwrap_or(' ');
        match rng.u8(..4) {
            0 => *word = sample[rng.usize(..sample.len())].trim().to_owned(),
            1 => word.insert(
                word.floor_char_boundary(rng.usize(..=word.len())),
                rng.char(..'ÿ'),
            ),
            _ => *word = WORDS[rng.usize(..WORDS.len())].to_owned(),
        }
        word.push(end);
    }
    words.concat()
}

/// The number of failed expectations.
fn run(text: &str) -> Result<usize> {
    let mut limits = Limits::default();
    (limits.steps, limits.memory, limits.invocations) = (1000, 1 << 16, 1000);
    let amber = Amber::parse(
        Arc::new(Source::new("a.amber", text)),
        Path::new("absent/a.amber"),
        limits,
    )?;
    amber.passes()?;
    let modules: Vec<_> = amber
        .shaders()
        .iter()
        .map(|shader| shader.words().to_vec())
        .collect();
    Ok(amber.run(&modules, false)?.failed)
}

#[test]
fn mutated_scripts_never_panic() {
    assert_eq!(run(SAMPLE).unwrap(), 0);
    let rounds =
        std::env::var("SPVCHECK_FUZZ_ROUNDS").map_or(1000, |rounds| rounds.parse().unwrap());
    let mut carried_out = 0;
    for seed in 0..rounds {
        let text = mutate(&mut Rng::with_seed(seed));
        match panic::isolate(|| run(&text).map_err(|error| error.to_string())) {
            Ok(answer) => carried_out += u64::from(answer.is_ok()),
            Err(panic) => panic!("seed {seed} {panic}\n{text}"),
        }
    }
    assert!(
        0 < carried_out && carried_out < rounds,
        "{carried_out} of {rounds} ran, so one side went untried"
    );
}
