//! Compute shaders on a device, against values worked out from the specification.

use spvcheck_engine::interp::device::command::{Bindings, Descriptor, Entry, Specialization};
use spvcheck_engine::interp::device::{Device, Shader};
use spvcheck_engine::interp::{Error, Limits, Stage};
use spvcheck_engine::ir::Module;

use crate::shader::compute;

/// Bindings 0 and 2 are the first of `buffers`, and binding 1 is the second.
pub fn bindings(buffers: &[Vec<u8>]) -> Bindings {
    let bind = |(binding, buffer): (u32, usize)| {
        let (bytes, is_storage) = (0..buffers[buffer].len(), true);
        (
            (0, binding),
            vec![Descriptor::Buffer {
                buffer,
                bytes,
                is_storage,
            }],
        )
    };
    Bindings {
        descriptors: [(0, 0), (1, 1), (2, 0)].map(bind).into(),
        push_constants: None,
    }
}

pub fn to_bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

pub fn to_words(bytes: &[u8]) -> Vec<u32> {
    bytes
        .as_chunks()
        .0
        .iter()
        .copied()
        .map(u32::from_le_bytes)
        .collect()
}

fn try_run(
    module: &Module,
    workgroups: u32,
    words: &[u32],
    specialization: &[(u32, u64)],
) -> Result<[Vec<u32>; 2], Error> {
    let mut limits = Limits::default();
    limits.steps = 100_000;
    let mut entry = Entry::named("main");
    let values = specialization.iter();
    entry
        .specialization
        .extend(values.map(|&(id, bits)| Specialization { id, bits, size: 4 }));
    let shader = Shader::new(module, Stage::Compute, &entry, limits)?;
    let mut buffers = [to_bytes(words), vec![0; 32]];
    let bindings = bindings(&buffers);
    Device::new(&mut buffers, &bindings, limits).dispatch(&shader, [workgroups, 1, 1])?;
    Ok(buffers.map(|bytes| to_words(&bytes)))
}

fn run(declarations: &str, body: &str, words: &[u32]) -> Vec<u32> {
    let [words, _] = try_run(&compute(declarations, body), 1, words, &[]).unwrap();
    words
}

fn floats(declarations: &str, body: &str, input: &[f32]) -> Vec<f32> {
    let input: Vec<_> = input.iter().map(|value| value.to_bits()).collect();
    let [_, reals] = try_run(&compute(declarations, body), 1, &input, &[]).unwrap();
    reals.into_iter().map(f32::from_bits).collect()
}

fn error(declarations: &str, body: &str) -> Error {
    try_run(&compute(declarations, body), 1, &[0; 4], &[]).unwrap_err()
}

#[test]
fn phis_that_read_each_other_swap() {
    let body = "
        %n = GET %u0
        OpBranch %head
        %head = OpLabel
        %a = OpPhi %uint %u1 %entry %b %head
        %b = OpPhi %uint %u2 %entry %a %head
        %k = OpPhi %uint %u0 %entry %next %head
        %next = OpIAdd %uint %k %u1
        %more = OpULessThan %bool %next %n
        OpBranchConditional %more %head %done
        %done = OpLabel
        PUT %u0 %a
        PUT %u1 %b";
    assert_eq!(run("", body, &[2, 0]), [2, 1]);
    assert_eq!(run("", body, &[3, 0]), [1, 2]);
}

#[test]
fn a_callee_starts_afresh_and_writes_through_its_pointer() {
    let body = "
        %sum = OpVariable %local_uint Function %u0
        %first = OpFunctionCall %uint %bump %sum
        %second = OpFunctionCall %uint %bump %sum
        %total = OpLoad %uint %sum
        PUT %u0 %first
        PUT %u1 %second
        PUT %u2 %total
        OpReturn
        OpFunctionEnd
        %bump = OpFunction %uint None %bump_type
        %target = OpFunctionParameter %local_uint
        %start = OpLabel
        %own = OpVariable %local_uint Function %u5
        %step = OpLoad %uint %own
        OpStore %own %u100
        %old = OpLoad %uint %target
        %new = OpIAdd %uint %old %step
        OpStore %target %new
        OpReturnValue %old
        OpFunctionEnd";
    assert_eq!(
        run(
            "%bump_type = OpTypeFunction %uint %local_uint",
            body,
            &[9; 3]
        ),
        [0, 5, 10]
    );
}

#[test]
fn a_barrier_shows_each_invocation_what_the_others_wrote() {
    let declarations = "
        OpExecutionMode %main LocalSize 4 1 1
        %four = OpTypeArray %uint %u4
        %four_ptr = OpTypePointer Workgroup %four
        %shared_uint = OpTypePointer Workgroup %uint
        %shared = OpVariable %four_ptr Workgroup";
    let body = "
        %me = OpLoad %uint %index
        %mine = GET %me
        %slot = OpAccessChain %shared_uint %shared %me
        OpStore %slot %mine
        OpControlBarrier %u2 %u2 %u264
        %mirror = OpISub %uint %u3 %me
        %other = OpAccessChain %shared_uint %shared %mirror
        %theirs = OpLoad %uint %other
        PUT %me %theirs";
    assert_eq!(run(declarations, body, &[10, 20, 30, 40]), [40, 30, 20, 10]);
}

#[test]
fn each_atomic_returns_the_old_value_and_stores_the_new() {
    let minus_two = -2i32 as u32;
    for (operation, stored) in [
        ("OpAtomicLoad %uint %p %u1 %u0", 6),
        ("OpAtomicExchange %uint %p %u1 %u0 %u3", 3),
        ("OpAtomicIIncrement %uint %p %u1 %u0", 7),
        ("OpAtomicIDecrement %uint %p %u1 %u0", 5),
        ("OpAtomicIAdd %uint %p %u1 %u0 %u3", 9),
        ("OpAtomicISub %uint %p %u1 %u0 %u8", minus_two),
        ("OpAtomicAnd %uint %p %u1 %u0 %u3", 2),
        ("OpAtomicOr %uint %p %u1 %u0 %u3", 7),
        ("OpAtomicXor %uint %p %u1 %u0 %u3", 5),
        ("OpAtomicSMin %uint %p %u1 %u0 %u4294967294", minus_two),
        ("OpAtomicUMin %uint %p %u1 %u0 %u4294967294", 6),
        ("OpAtomicSMax %uint %p %u1 %u0 %u4294967294", 6),
        ("OpAtomicUMax %uint %p %u1 %u0 %u4294967294", minus_two),
        ("OpAtomicCompareExchange %uint %p %u1 %u0 %u0 %u3 %u6", 3),
        ("OpAtomicCompareExchange %uint %p %u1 %u0 %u0 %u6 %u3", 6),
    ] {
        let body = format!(
            "%p = OpAccessChain %buffer_uint %words %u0 %u0\n%old = {operation}\nPUT %u1 %old"
        );
        assert_eq!(run("", &body, &[6, 0]), [stored, 6], "{operation}");
    }
}

#[test]
fn narrow_and_wide_numbers_keep_their_widths_in_memory() {
    let declarations = "
        OpDecorate %mixed Binding 2
        OpDecorate %Mixed Block
        OpMemberDecorate %Mixed 0 Offset 1
        OpMemberDecorate %Mixed 1 Offset 2
        OpMemberDecorate %Mixed 2 Offset 8
        OpMemberDecorate %Mixed 3 Offset 16
        %byte = OpTypeInt 8 1
        %half = OpTypeFloat 16
        %long = OpTypeInt 64 1
        %double = OpTypeFloat 64
        %Mixed = OpTypeStruct %byte %half %long %double
        %Mixed_ptr = OpTypePointer StorageBuffer %Mixed
        %mixed = OpVariable %Mixed_ptr StorageBuffer";
    let body = "
        %all = OpLoad %Mixed %mixed
        %b = OpCompositeExtract %byte %all 0
        %h = OpCompositeExtract %half %all 1
        %wrapped = OpIAdd %byte %b %b
        %squared = OpFMul %half %h %h
        %widened = OpSConvert %long %wrapped
        %precise = OpFConvert %double %squared
        %new = OpCompositeConstruct %Mixed %wrapped %squared %widened %precise
        OpStore %mixed %new";
    // 100 + 100 wraps to -56. The half 0x3e00 is 1.5, and 0x4080 is 2.25.
    let result = run(declarations, body, &[0x3e00_6477, 7, 0, 0, 0, 0]);
    assert_eq!(
        result,
        [0x4080_c877, 7, 0xffff_ffc8, 0xffff_ffff, 0, 0x4002_0000]
    );
}

#[test]
fn a_matrix_follows_its_stride_and_order() {
    let body = "
        %m_ptr = OpAccessChain %mat_ptr %block %u0
        %m = OpLoad %mat %m_ptr
        %v = OpCompositeConstruct %vec2 %f1 %f10
        %mv = OpMatrixTimesVector %vec2 %m %v
        %vm = OpVectorTimesMatrix %vec2 %v %m
        %t = OpTranspose %mat %m
        %mt = OpMatrixTimesMatrix %mat %m %t
        %a = OpCompositeExtract %float %mv 0
        %b = OpCompositeExtract %float %vm 0
        %c = OpCompositeExtract %float %mt 1 0
        %one = OpIAdd %uint %u0 %u1
        %d_ptr = OpAccessChain %buffer_float %block %u0 %u0 %one
        %d = OpLoad %float %d_ptr
        PUTF %u0 %a
        PUTF %u1 %b
        PUTF %u2 %c
        PUTF %u3 %d";
    for (order, expected) in [
        ("ColMajor", [31.0, 21.0, 14.0, 2.0]),
        ("RowMajor", [21.0, 31.0, 11.0, 3.0]),
    ] {
        let declarations = format!(
            "OpDecorate %block Binding 2
            OpDecorate %Block Block
            OpMemberDecorate %Block 0 Offset 0
            OpMemberDecorate %Block 0 MatrixStride 16
            OpMemberDecorate %Block 0 {order}
            %mat = OpTypeMatrix %vec2 2
            %Block = OpTypeStruct %mat
            %Block_ptr = OpTypePointer StorageBuffer %Block
            %mat_ptr = OpTypePointer StorageBuffer %mat
            %block = OpVariable %Block_ptr StorageBuffer"
        );
        assert_eq!(
            floats(&declarations, body, &[1.0, 2.0, 0.0, 0.0, 3.0, 4.0])[..4],
            expected,
            "{order}"
        );
    }
}

#[test]
fn functions_with_two_results_give_both() {
    let declarations = "
        %local_float = OpTypePointer Function %float
        %Parts = OpTypeStruct %float %int
        %Wide = OpTypeStruct %uint %uint";
    let body = "
        %whole_ptr = OpVariable %local_float Function
        %fraction = OpExtInst %float %glsl Modf %fm2_75 %whole_ptr
        %whole = OpLoad %float %whole_ptr
        %parts = OpExtInst %Parts %glsl FrexpStruct %f0_1875
        %significand = OpCompositeExtract %float %parts 0
        %exponent = OpCompositeExtract %int %parts 1
        %power = OpConvertSToF %float %exponent
        %wide = OpUMulExtended %Wide %u2147483648 %u6
        %high = OpCompositeExtract %uint %wide 1
        %carried = OpConvertUToF %float %high
        PUTF %u0 %fraction
        PUTF %u1 %whole
        PUTF %u2 %significand
        PUTF %u3 %power
        PUTF %u4 %carried";
    assert_eq!(
        floats(declarations, body, &[])[..5],
        [-0.75, -2.0, 0.75, -2.0, 3.0]
    );
}

#[test]
fn specialization_reaches_derived_constants_and_the_workgroup_size() {
    let declarations = "
        OpExecutionModeId %main LocalSizeId %size %u1 %u1
        OpDecorate %size SpecId 7
        %size = OpSpecConstant %uint 1
        %triple = OpSpecConstantOp %uint IMul %size %u3";
    let module = compute(declarations, "%me = OpLoad %uint %index\nPUT %me %triple");
    assert_eq!(try_run(&module, 1, &[0; 3], &[]).unwrap()[0], [3, 0, 0]);
    assert_eq!(
        try_run(&module, 1, &[0; 3], &[(7, 2)]).unwrap()[0],
        [6, 6, 0]
    );
}

#[test]
fn a_buffer_has_its_length_and_stores_past_an_end_are_dropped() {
    let declarations = "%pair = OpTypeArray %uint %u2\n%local_pair = OpTypePointer Function %pair";
    let body = "
        %array = OpVariable %local_pair Function
        %next = OpVariable %local_uint Function %u8
        %length = OpArrayLength %uint %words 0
        PUT %length %u1
        %beyond = OpAccessChain %local_uint %array %length
        OpStore %beyond %u1
        %kept = OpLoad %uint %next
        PUT %u0 %length
        PUT %u1 %kept";
    assert_eq!(run(declarations, body, &[0, 0]), [2, 8]);
}

/// Each workgroup counts to 2,000, which makes the dispatch long enough to use every core.
fn long_dispatch(result: &str) -> Module {
    let declarations = "
        OpDecorate %group BuiltIn WorkgroupId
        %uvec3 = OpTypeVector %uint 3
        %in_uvec3 = OpTypePointer Input %uvec3
        %group = OpVariable %in_uvec3 Input";
    let body = "
        %id = OpLoad %uvec3 %group
        %me = OpCompositeExtract %uint %id 0
        OpBranch %head
        %head = OpLabel
        %k = OpPhi %uint %u0 %entry %count %head
        %count = OpIAdd %uint %k %u1
        %more = OpULessThan %bool %count %u2000
        OpBranchConditional %more %head %done
        %done = OpLabel";
    compute(declarations, &format!("{body}\n{result}"))
}

#[test]
fn a_long_dispatch_gives_the_result_of_running_workgroups_in_order() {
    let independent = long_dispatch("%sum = OpIAdd %uint %count %me\nPUT %me %sum");
    assert_eq!(
        try_run(&independent, 200, &[0; 200], &[]).unwrap()[0],
        Vec::from_iter(2000..2200)
    );

    let ticketed = long_dispatch(
        "%counter = OpAccessChain %buffer_uint %words %u0 %u200
        %ticket = OpAtomicIIncrement %uint %counter %u1 %u0
        PUT %me %ticket",
    );
    assert_eq!(
        try_run(&ticketed, 200, &[0; 201], &[]).unwrap()[0],
        Vec::from_iter(0..=200)
    );
}

#[test]
fn what_cannot_be_run_is_an_error_that_says_why() {
    assert_eq!(
        error(
            "",
            "OpBranch %again\n%again = OpLabel\nOpBranch %again\nOpFunctionEnd"
        ),
        Error::StepLimit(100_000)
    );
    assert_eq!(
        error("", "%none = OpFunctionCall %void %main"),
        Error::Recursion
    );
    assert_eq!(
        error("", "%one = OpSizeOf %uint %u3").to_string(),
        "OpSizeOf is not supported"
    );
    assert_eq!(
        error("", "%sum = OpIAdd %uint %u1 %nothing").to_string(),
        "an OpIAdd is malformed"
    );
    let unbound = "OpDecorate %more Binding 9\n%more = OpVariable %Words_ptr StorageBuffer";
    assert_eq!(
        error(unbound, "%n = OpArrayLength %uint %more 0").to_string(),
        "nothing is bound to set 0, binding 9"
    );
    let huge = "%huge = OpTypeArray %vec4 %u2000000000\n%local_huge = OpTypePointer Function %huge";
    assert!(matches!(
        error(huge, "%big = OpVariable %local_huge Function"),
        Error::MemoryLimit(_)
    ));
    let many = try_run(&compute("", ""), u32::MAX, &[], &[]);
    assert!(matches!(many, Err(Error::InvocationLimit(_))));
}

#[test]
fn an_unsupported_instruction_does_no_harm_where_execution_does_not_go() {
    let body = "
        %given = GET %u0
        OpSwitch %given %done 5 %exotic
        %exotic = OpLabel
        %one = OpSizeOf %uint %u3
        OpBranch %done
        %done = OpLabel
        PUT %u0 %u9";
    assert_eq!(run("", body, &[4]), [9]);
}
