//! Fragment and vertex shaders on a device, against values worked out from the specification.

use spvcheck_engine::interp::device::command::{Attribute, Draw, Entry, Image, Topology, View};
use spvcheck_engine::interp::device::format::Format;
use spvcheck_engine::interp::device::{Device, Shader};
use spvcheck_engine::interp::{Error, Limits, Stage};
use spvcheck_engine::ir::Module;

use crate::dispatch::{bindings, to_bytes, to_words};
use crate::shader::{fragment, module};

/// What a pixel holds if nothing is written to it.
const CLEAR: u8 = 99;

const WHOLE_SCREEN: [[f32; 2]; 6] = [
    [-1.0, -1.0],
    [1.0, -1.0],
    [1.0, 1.0],
    [1.0, 1.0],
    [-1.0, 1.0],
    [-1.0, -1.0],
];

/// Gives `%x` and `%y`, the pixel's column and row, as floats.
const PIXEL: &str = "
    %centre = OpLoad %vec4 %coord
    %corner = OpExtInst %vec4 %glsl Floor %centre
    %x = OpCompositeExtract %float %corner 0
    %y = OpCompositeExtract %float %corner 1
";

/// Makes `%result`, from 0 to 255, the byte of every channel.
const SHOW: &str = "
    %shade = OpFDiv %float %result %f255
    %grey = OpCompositeConstruct %vec4 %shade %shade %shade %shade
    OpStore %colour %grey
";

/// Makes its input both the position and its output.
fn vertex_shader() -> Module {
    let declarations = "
        OpDecorate %vertex Location 0
        OpDecorate %position BuiltIn Position
        %vertex = OpVariable %in_vec4 Input
        %position = OpVariable %out_vec4 Output";
    let body = "%p = OpLoad %vec4 %vertex\nOpStore %position %p\nOpStore %colour %p";
    module("Vertex", declarations, body)
}

/// The red channel of each pixel, and the word in the buffer.
fn try_draw(
    fragment: &Module,
    [width, height]: [u32; 2],
    corners: &[[f32; 2]],
) -> Result<(Vec<u8>, u32), Error> {
    let mut limits = Limits::default();
    limits.steps = 300_000;
    let main = Entry::named("main");
    let vertex = Shader::new(&vertex_shader(), Stage::Vertex, &main, limits)?;
    let fragment = Shader::new(fragment, Stage::Fragment, &main, limits)?;
    let format = |name| Format::named(name).unwrap();
    let image = Image {
        format: format("R8_UNORM"),
        dimensions: 2,
        size: [width, height, 1],
        levels: 1,
    };
    let data = Vec::from_iter(corners.as_flattened().iter().map(|at| at.to_bits()));
    let mut buffers = [vec![0; 4], to_bytes(&data), vec![CLEAR; image.byte_count()]];
    let draw = Draw {
        topology: Topology::List,
        attributes: vec![Attribute {
            location: 0,
            buffer: 1,
            format: format("R32G32_SFLOAT"),
            offset: 0,
            stride: 8,
            per_instance: false,
        }],
        indices: None,
        vertices: 0..corners.len() as u32,
        instances: 0..1,
        targets: [(
            0,
            View {
                buffer: 2,
                image,
                level: 0,
            },
        )]
        .into(),
        size: [width, height],
    };
    let bindings = bindings(&buffers);
    Device::new(&mut buffers, &bindings, limits).draw(&vertex, &fragment, &draw)?;
    let [word, _, pixels] = buffers;
    Ok((pixels, to_words(&word)[0]))
}

fn shade(size: [u32; 2], body: &str) -> (Vec<u8>, u32) {
    try_draw(
        &fragment("", &format!("{PIXEL}{body}{SHOW}")),
        size,
        &WHOLE_SCREEN,
    )
    .unwrap()
}

#[test]
fn every_pixel_takes_its_own_path() {
    // The steps of the Collatz sequence, up to 40: neighbours part at every turn of the loop.
    let body = "
        %offset = OpFMul %float %y %f70
        %position = OpFAdd %float %offset %x
        %seed = OpConvertFToU %uint %position
        OpBranch %head
        %head = OpLabel
        %n = OpPhi %uint %seed %entry %halved %even %tripled %odd
        %steps = OpPhi %float %f0 %entry %result %even %result %odd
        %result = OpFAdd %float %steps %f1
        %above_one = OpUGreaterThan %bool %n %u1
        %has_time = OpFOrdLessThan %bool %result %f40
        %more = OpLogicalAnd %bool %above_one %has_time
        OpBranchConditional %more %turn %done
        %turn = OpLabel
        %parity = OpBitwiseAnd %uint %n %u1
        OpSwitch %parity %odd 0 %even
        %even = OpLabel
        %halved = OpUDiv %uint %n %u2
        OpBranch %head
        %odd = OpLabel
        %thrice = OpIMul %uint %n %u3
        %tripled = OpIAdd %uint %thrice %u1
        OpBranch %head
        %done = OpLabel";
    let steps = |seed: u32| {
        let next = |&n: &u32| (n > 1).then(|| if n % 2 == 0 { n / 2 } else { 3 * n + 1 });
        std::iter::successors(Some(seed), next).take(40).count() as u8
    };
    assert_eq!(
        shade([70, 101], body).0,
        Vec::from_iter((0..70 * 101).map(steps))
    );
}

#[test]
fn derivatives_are_differences_within_a_quad() {
    // Over a 4x2 image, x * x * (y + 1) is 0 1 4 9 and then 0 2 8 18.
    for (op, expected) in [
        ("OpDPdxFine", [1, 1, 5, 5, 2, 2, 10, 10]),
        ("OpDPdxCoarse", [1, 1, 5, 5, 1, 1, 5, 5]),
        ("OpDPdyFine", [0, 1, 4, 9, 0, 1, 4, 9]),
        ("OpDPdyCoarse", [0, 0, 4, 4, 0, 0, 4, 4]),
        ("OpFwidth", [1, 2, 9, 14, 2, 3, 14, 19]),
    ] {
        let body = format!(
            "%square = OpFMul %float %x %x
            %row = OpFAdd %float %y %f1
            %value = OpFMul %float %square %row
            %result = {op} %float %value"
        );
        assert_eq!(shade([4, 2], &body).0, expected, "{op}");
    }
}

/// In the left column `leave` happens and the value is 10. In the right one the value is 17.
fn after_parting(leave: &str, rest: &str) -> (Vec<u8>, u32) {
    let body = format!(
        "%is_left = OpFOrdEqual %bool %x %f0
        OpBranchConditional %is_left %left %join
        %left = OpLabel
        {leave}
        %join = OpLabel
        %value = OpSelect %float %is_left %f10 %f17
        {rest}"
    );
    shade([2, 1], &body)
}

#[test]
fn a_demoted_invocation_helps_with_derivatives_and_writes_nothing() {
    let rest = "
        %counter = OpAccessChain %buffer_uint %words %u0 %u0
        %old = OpAtomicIIncrement %uint %counter %u1 %u0
        %result = OpDPdx %float %value";
    assert_eq!(after_parting("OpBranch %join", rest), (vec![7, 7], 2));
    assert_eq!(
        after_parting("OpDemoteToHelperInvocation\nOpBranch %join", rest),
        (vec![CLEAR, 7], 1)
    );
}

#[test]
fn an_invocation_knows_that_it_was_demoted() {
    let rest = "
        %helps = OpIsHelperInvocationEXT %bool
        %mark = OpSelect %float %helps %f1 %f4
        %result = OpDPdx %float %mark";
    assert_eq!(
        after_parting("OpDemoteToHelperInvocation\nOpBranch %join", rest).0,
        [CLEAR, 3]
    );
}

#[test]
fn a_killed_invocation_keeps_its_earlier_stores_and_leaves_its_pixel() {
    for kill in ["OpKill", "OpTerminateInvocation"] {
        let leave = format!("PUT %u0 %u5\n{kill}");
        assert_eq!(
            after_parting(&leave, "%result = OpCopyObject %float %value"),
            (vec![CLEAR, 17], 5)
        );
    }
}

#[test]
fn two_triangles_that_share_an_edge_shade_each_pixel_once() {
    let body = "
        %counter = OpAccessChain %buffer_uint %words %u0 %u0
        %old = OpAtomicIIncrement %uint %counter %u1 %u0
        %result = OpCopyObject %float %f1";
    assert_eq!(shade([9, 9], body), (vec![1; 81], 81));
}

#[test]
fn a_vertex_output_is_interpolated_unless_it_is_flat() {
    let body = format!(
        "%p = OpLoad %vec4 %varying
        %x = OpCompositeExtract %float %p 0
        %result = OpExtInst %float %glsl Fma %x %f40 %f40{SHOW}"
    );
    let draw = |decoration: &str| {
        let declarations = format!(
            "{decoration}\nOpDecorate %varying Location 0\n%varying = OpVariable %in_vec4 Input"
        );
        let upper_left = [[1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]];
        try_draw(&fragment(&declarations, &body), [4, 2], &upper_left)
            .unwrap()
            .0
    };
    assert_eq!(draw(""), [10, 30, 50, CLEAR, 10, CLEAR, CLEAR, CLEAR]);
    assert_eq!(
        draw("OpDecorate %varying Flat"),
        [80, 80, 80, CLEAR, 80, CLEAR, CLEAR, CLEAR]
    );
}

#[test]
fn one_endless_pixel_stops_the_draw() {
    let body = format!(
        "{PIXEL}%is_last = OpFOrdEqual %bool %x %f7
        OpBranch %head
        %head = OpLabel
        OpBranchConditional %is_last %head %done
        %done = OpLabel"
    );
    assert_eq!(
        try_draw(&fragment("", &body), [8, 8], &WHOLE_SCREEN),
        Err(Error::StepLimit(300_000))
    );
}
