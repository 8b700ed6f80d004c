//! Short shaders for the tests of execution.
//!
//! A test gives only its own declarations and the body of `main`. Common types are declared for it,
//! and so is each constant that it names: `%u7` is a uint, `%i7` an int, `%f1_5` the float 1.5, and
//! `%im7` and `%fm7` are negative. `%x = GET %u3` loads, and `PUT %u3 %x` stores, word 3 of the
//! storage buffer at binding 0; `GETF` and `PUTF` do the same with the floats at binding 1.

use std::collections::BTreeSet;
use std::fmt::Write;

use spvcheck_engine::ir::Module;
use spvcheck_engine::text::assemble;

const TYPES: &str = "
%void = OpTypeVoid
%action = OpTypeFunction %void
%bool = OpTypeBool
%true = OpConstantTrue %bool
%false = OpConstantFalse %bool
%uint = OpTypeInt 32 0
%int = OpTypeInt 32 1
%float = OpTypeFloat 32
%vec2 = OpTypeVector %float 2
%vec4 = OpTypeVector %float 4
%ivec2 = OpTypeVector %int 2
%local_uint = OpTypePointer Function %uint
%buffer_uint = OpTypePointer StorageBuffer %uint
%buffer_float = OpTypePointer StorageBuffer %float
%uints = OpTypeRuntimeArray %uint
%floats = OpTypeRuntimeArray %float
%Words = OpTypeStruct %uints
%Reals = OpTypeStruct %floats
%Words_ptr = OpTypePointer StorageBuffer %Words
%Reals_ptr = OpTypePointer StorageBuffer %Reals
%words = OpVariable %Words_ptr StorageBuffer
%reals = OpVariable %Reals_ptr StorageBuffer
%in_uint = OpTypePointer Input %uint
%in_vec4 = OpTypePointer Input %vec4
%out_vec4 = OpTypePointer Output %vec4
%index = OpVariable %in_uint Input
%coord = OpVariable %in_vec4 Input
%colour = OpVariable %out_vec4 Output
";

const DECORATIONS: &str = "
OpDecorate %uints ArrayStride 4
OpDecorate %floats ArrayStride 4
OpDecorate %Words Block
OpDecorate %Reals Block
OpMemberDecorate %Words 0 Offset 0
OpMemberDecorate %Reals 0 Offset 0
OpDecorate %words Binding 0
OpDecorate %reals Binding 1
OpDecorate %index BuiltIn LocalInvocationIndex
OpDecorate %coord BuiltIn FragCoord
OpDecorate %colour Location 0
";

/// A compute shader. `declarations` may hold execution modes and decorations too.
pub fn compute(declarations: &str, body: &str) -> Module {
    module("GLCompute", declarations, body)
}

pub fn fragment(declarations: &str, body: &str) -> Module {
    module("Fragment", declarations, body)
}

pub fn module(model: &str, declarations: &str, body: &str) -> Module {
    Module::from_words(&words(model, declarations, body)).unwrap()
}

/// Loading puts each instruction in its section, so the declarations need not be in order.
pub fn words(model: &str, declarations: &str, body: &str) -> Vec<u32> {
    let end = if body.trim_end().ends_with("OpFunctionEnd") {
        ""
    } else {
        "OpReturn\nOpFunctionEnd"
    };
    let text = format!(
        "OpCapability Shader\n%glsl = OpExtInstImport \"GLSL.std.450\"\nOpMemoryModel Logical GLSL450\n\
         OpEntryPoint {model} %main \"main\"\n{DECORATIONS}{TYPES}{}{declarations}\n\
         %main = OpFunction %void None %action\n%entry = OpLabel\n{}{end}",
        constants(&format!("{declarations} {body} %u0")),
        expand(body),
    );
    assemble(&text)
        .unwrap_or_else(|error| panic!("{error}\n{text}"))
        .words
}

fn constants(text: &str) -> String {
    let declare = |name: &str| {
        let (ty, value) = name.strip_prefix('%')?.split_at_checked(1)?;
        let (_, ty) = [("u", "uint"), ("i", "int"), ("f", "float")]
            .into_iter()
            .find(|known| known.0 == ty)?;
        let value = value.replace('m', "-").replace('_', ".");
        value
            .parse::<f64>()
            .ok()
            .map(|_| format!("{name} = OpConstant %{ty} {value}\n"))
    };
    let names: BTreeSet<_> = text.split_whitespace().collect();
    names.into_iter().filter_map(declare).collect()
}

fn expand(body: &str) -> String {
    let mut text = String::new();
    for (n, line) in body.lines().enumerate() {
        let chain = |op: &str, index| match op.ends_with('F') {
            true => (
                format!("%at{n} = OpAccessChain %buffer_float %reals %u0 {index}"),
                "float",
            ),
            false => (
                format!("%at{n} = OpAccessChain %buffer_uint %words %u0 {index}"),
                "uint",
            ),
        };
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [result, "=", op @ ("GET" | "GETF"), index] => {
                let (chain, ty) = chain(op, index);
                writeln!(text, "{chain}\n{result} = OpLoad %{ty} %at{n}")
            }
            [op @ ("PUT" | "PUTF"), index, value] => {
                writeln!(text, "{}\nOpStore %at{n} {value}", chain(op, index).0)
            }
            _ => writeln!(text, "{line}"),
        }
        .unwrap();
    }
    text
}
