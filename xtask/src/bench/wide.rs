//! Modules whose global declarations grow, where those of `shaders` grow their code.

/// A way to grow a module's declarations, and the commands that must keep pace with it.
pub struct WideFamily {
    pub name: &'static str,
    pub size: usize,
    /// Each is `val`, or the flags of `opt`.
    pub jobs: &'static [&'static str],
    pub assembly: fn(usize) -> String,
}

pub const WIDE_FAMILIES: [WideFamily; 4] = [
    WideFamily {
        name: "entry points",
        size: 2000,
        jobs: &[
            "val",
            "--redundancy-elimination",
            "--forward-memory",
            "--remove-unused-interface-variables",
            "-Os",
        ],
        assembly: entry_points,
    },
    WideFamily {
        name: "members of a decoration group",
        size: 5000,
        jobs: &["-O"],
        assembly: decoration_group,
    },
    WideFamily {
        name: "`Private` variables",
        size: 5000,
        jobs: &["-O"],
        assembly: private_variables,
    },
    WideFamily {
        name: "descriptors",
        size: 2000,
        jobs: &[
            "--descriptor-scalar-replacement",
            "--replace-desc-array-access-using-var-index",
            "--graphics-robust-access",
            "--upgrade-memory-model",
            "--legalize-hlsl",
        ],
        assembly: descriptors,
    },
];

const START: &str = "OpCapability Shader\nOpMemoryModel Logical GLSL450\n";
const TYPES: &str = "OpDecorate %Data Block
OpMemberDecorate %Data 0 Offset 0
%void = OpTypeVoid
%int = OpTypeInt 32 1
%action = OpTypeFunction %void
%Data = OpTypeStruct %int
%data_ptr = OpTypePointer StorageBuffer %Data
%word_ptr = OpTypePointer StorageBuffer %int
%private_ptr = OpTypePointer Private %int
%zero = OpConstant %int 0
";

fn each(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

/// Each has a buffer of its own, and lists its neighbour's too.
fn entry_points(count: usize) -> String {
    let declare = |n| {
        let next = (n + 1) % count;
        format!("OpEntryPoint GLCompute %main{n} \"main{n}\" %data{n} %data{next}\n")
    };
    let bind =
        |n| format!("OpDecorate %data{n} DescriptorSet 0\nOpDecorate %data{n} Binding {n}\n");
    let define = |n| {
        format!(
            "%main{n} = OpFunction %void None %action
%entry{n} = OpLabel
%word{n} = OpAccessChain %word_ptr %data{n} %zero
%first{n} = OpLoad %int %word{n}
%second{n} = OpLoad %int %word{n}
%product{n} = OpIMul %int %first{n} %second{n}
OpStore %word{n} %product{n}
OpReturn
OpFunctionEnd
"
        )
    };
    [
        START,
        &each(count, declare),
        &each(count, |n| {
            format!("OpExecutionMode %main{n} LocalSize 1 1 1\n")
        }),
        &each(count, bind),
        TYPES,
        &each(count, |n| {
            format!("%data{n} = OpVariable %data_ptr StorageBuffer\n")
        }),
        &each(count, define),
    ]
    .concat()
}

/// A shader that loads `%v0` from its buffer, runs `code`, and stores `%v<count>`.
fn one_entry_point(count: usize, [listed, annotations, globals, code]: [&str; 4]) -> String {
    format!(
        "{START}OpEntryPoint GLCompute %main \"main\" %data{listed}
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %data DescriptorSet 0
OpDecorate %data Binding 0
{annotations}{TYPES}%data = OpVariable %data_ptr StorageBuffer
{globals}%main = OpFunction %void None %action
%entry = OpLabel
%word = OpAccessChain %word_ptr %data %zero
%v0 = OpLoad %int %word
{code}OpStore %word %v{count}
OpReturn
OpFunctionEnd
"
    )
}

/// Optimizing takes the members out of the group one by one.
fn decoration_group(count: usize) -> String {
    let members = each(count, |n| format!(" %v{}", n + 1));
    let group = format!(
        "OpDecorate %group RelaxedPrecision\n%group = OpDecorationGroup\nOpGroupDecorate %group{members}\n"
    );
    let code = each(count, |n| {
        format!("%v{} = OpIAdd %int %v{n} %zero\n", n + 1)
    });
    one_entry_point(count, ["", &group, "", &code])
}

fn private_variables(count: usize) -> String {
    let listed = each(count, |n| format!(" %p{n}"));
    let globals = each(count, |n| {
        format!("%p{n} = OpVariable %private_ptr Private\n")
    });
    let code = each(count, |n| {
        let next = n + 1;
        format!(
            "OpStore %p{n} %v{n}\n%w{n} = OpLoad %int %p{n}\n%v{next} = OpIMul %int %w{n} %v0\n"
        )
    });
    one_entry_point(count, [&listed, "", &globals, &code])
}

/// Each element of a long array is read under a constant index, which then chooses one of two others.
fn descriptors(count: usize) -> String {
    let annotations =
        "OpDecorate %all DescriptorSet 1\nOpDecorate %all Binding 0\nOpDecorate %all Coherent
OpDecorate %pair DescriptorSet 2\nOpDecorate %pair Binding 0\n";
    let globals = each(count + 1, |n| format!("%c{n} = OpConstant %int {n}\n"))
        + &format!(
            "%All = OpTypeArray %Data %c{count}
%Pair = OpTypeArray %Data %c2
%all_ptr = OpTypePointer StorageBuffer %All
%pair_ptr = OpTypePointer StorageBuffer %Pair
%all = OpVariable %all_ptr StorageBuffer
%pair = OpVariable %pair_ptr StorageBuffer
"
        );
    let code = each(count, |n| {
        format!(
            "%fixed{n} = OpAccessChain %word_ptr %all %c{n} %zero
%index{n} = OpLoad %int %fixed{n}
%chosen{n} = OpAccessChain %word_ptr %pair %index{n} %zero
%w{n} = OpLoad %int %chosen{n}
%v{} = OpIAdd %int %v{n} %w{n}
",
            n + 1
        )
    });
    one_entry_point(count, [" %all %pair", annotations, &globals, &code])
}
