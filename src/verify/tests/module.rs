//! Layout, ids, declarations, functions, entry points and annotations.

use super::{VALID, expect, expect_in, message};

#[test]
#[rustfmt::skip]
fn layout() {
    expect(&[
        ("", VALID),
        ("<globals> OpName %main \"late\"", "OpName: it comes after instructions of a later section"),
        ("<imports> OpMemoryModel Logical GLSL450", "already has a memory model"),
        ("<globals> %s = OpIAdd %int %i0 %i0", "outside any function"),
        ("%c = OpConstant %int 9", "it must come before the functions"),
        ("OpStore %x %i0; %y = OpVariable %int_ptr Function", "variables must begin the function's first block"),
        ("%a = OpFunctionParameter %int", "parameters must come before the first block"),
        ("<functions> %f = OpFunction %void None %action; OpFunctionEnd", "must come before those with one"),
    ]);
    assert_eq!(message("OpCapability Linkage", "spv1.0"), "the module has no OpMemoryModel");
    assert!(message("OpCapability Shader OpMemoryModel Logical Simple", "spv1.0").contains("no OpEntryPoint"));
}

#[test]
#[rustfmt::skip]
fn ids() {
    let other = |body| format!("<functions> %f = OpFunction %void None %action; %l = OpLabel; {body}; OpFunctionEnd");
    expect(&[
        ("OpStore %x %nowhere", "OpStore in block %entry: %nowhere is not defined"),
        ("<annotations> OpName %gone \"gone\"", "%gone is not defined"),
        ("%s = OpNot %int %s", "%s is used before its definition"),
        ("%s = OpNot %i0 %i0", "the result type %i0 is not a type"),
        ("%s = OpNot %int %int", "%int is a type, where a value is needed"),
        ("%s = OpNot %int %entry", "%entry is not a value"),
        ("%s = OpNot %int %main", "%main is a function"),
        (&other("OpStore %x %i0; OpReturn"), "%x belongs to another function"),
        (&other("OpBranch %entry"), "%entry belongs to another function"),
        ("OpLine %i0 1 1; OpStore %x %i0", "%i0 must be an OpString"),
    ]);
}

#[test]
#[rustfmt::skip]
fn types_and_constants() {
    expect(&[
        ("<globals> %t = OpTypeStruct %int %float; %u = OpTypePointer Function %int", VALID),
        ("<globals> %t = OpTypeInt 32 1", "it repeats the type %int"),
        ("<globals> %t = OpTypeInt 64 1", "no capability for numbers of 64 bits"),
        ("<globals> %t = OpTypeVector %int 5", "cannot have 5 components"),
        ("<globals> %t = OpTypeVector %vec2 2", "%vec2 must be an integer, float or boolean scalar"),
        ("<globals> %t = OpTypeMatrix %ivec2 2", "%ivec2 must be a float vector"),
        ("<globals> %t = OpTypeArray %int %i0", "the length %i0 must be at least 1"),
        ("<globals> %t = OpTypeArray %int %f1", "is not an integer scalar"),
        ("<globals> %t = OpTypeStruct %void", "%void is void"),
        ("<globals> %t = OpTypePointer Private %i0", "%i0 is not a type"),
        ("<globals> %t = OpTypeSampledImage %int", "%int must be an OpTypeImage"),
        ("<globals> %c = OpConstantFalse %int", "must be a boolean scalar"),
        ("<globals> %c = OpConstantNull %void", "has no null value"),
        ("<globals> %c = OpConstantComposite %vec2 %f1", "has 2 parts, but 1 are given"),
        ("<globals> %c = OpConstantComposite %pair %f1 %f1", "%f1 has type %float, but must have type %int"),
        ("<globals> %u = OpUndef %int; %c = OpConstantComposite %pair %u %f1", VALID),
        ("<globals> %c = OpSpecConstantOp %int IAdd %i1 %u3", VALID),
        ("<globals> %c = OpSpecConstantOp %int IAdd %i1 %f1", "%f1 has type %float"),
        ("<globals> %c = OpSpecConstantOp %int CompositeExtract %iv2 2", "has no part 2"),
        ("<globals> %u = OpUndef %void", "cannot be void"),
        ("<capabilities> OpCapability Int16 <globals> %t = OpTypeInt 16 1; %c = OpConstant %t !65535", "copies of the sign"),
        ("<capabilities> OpCapability StorageBuffer16BitAccess <globals> %t = OpTypeInt 16 1; %c = OpConstantNull %t", "may only store and convert"),
    ]);
}

#[test]
#[rustfmt::skip]
fn functions_and_calls() {
    let with = |call: &str, parameter: &str, end: &str| format!(
        "{call} <globals> %takes = OpTypeFunction %int %int_ptr <functions> %f = OpFunction %int None %takes
        {parameter}; %l = OpLabel; {end}; OpFunctionEnd"
    );
    let (parameter, end) = ("%a = OpFunctionParameter %int_ptr", "OpReturnValue %i0");
    let call = |call| with(call, parameter, end);
    expect(&[
        (&call("%r = OpFunctionCall %int %f %x"), VALID),
        (&call("%r = OpFunctionCall %int %f"), "%f takes 1 arguments, not 0"),
        (&call("%r = OpFunctionCall %int %f %p"), "%p has type %pair_ptr"),
        (&call("%r = OpFunctionCall %uint %f %x"), "the result type is %uint, but must be %int"),
        (&call("%r = OpFunctionCall %int %x"), "%x must be an OpFunction"),
        (&call("%e = OpAccessChain %int_ptr %p %i0; %r = OpFunctionCall %int %f %e"), "must be a variable or a parameter"),
        (&with("", "%a = OpFunctionParameter %int", end), "%a has type %int, but must have type %int_ptr"),
        (&with("", parameter, "OpReturn"), "%f must return a value"),
        (&with("", parameter, "OpReturnValue %f1"), "%f1 has type %float"),
        ("OpReturnValue %i0; %l = OpLabel", "%main returns no value"),
        ("%r = OpFunctionCall %void %main", "an entry point, so it cannot be called"),
    ]);
}

#[test]
#[rustfmt::skip]
fn entry_points() {
    let using = |storage: &str, listed: &str| format!(
        "OpStore %g %i0 <interface> {listed} <globals> %t = OpTypePointer {storage} %int; %g = OpVariable %t {storage}"
    );
    expect(&[
        (&using("Output", "%g"), VALID),
        (&using("Output", ""), "the interface lacks %g, which %main uses"),
        (&using("Private", ""), VALID),
        (&using("Private", "%g"), "not a variable that an interface can list"),
        ("<interface>; OpEntryPoint Vertex %i0 \"other\"", "%i0 is not a function"),
        ("<interface>; OpEntryPoint Geometry %main \"other\"", "execution mode for its input primitive"),
        ("<annotations> OpExecutionMode %i0 DepthReplacing", "%i0 is not an entry point"),
    ]);
    expect_in("spv1.4", &[
        (&using("Private", "%g"), VALID),
        (&using("Private", ""), "the interface lacks %g"),
        (&using("Private", "%g %g"), "lists %g twice"),
    ]);
}

#[test]
#[rustfmt::skip]
fn decorations() {
    let buffer = |offsets: &str| format!(
        "<annotations> OpDecorate %pair Block; OpMemberDecorate %pair 0 Offset 0; {offsets}
        <globals> %t = OpTypePointer Uniform %pair; %g = OpVariable %t Uniform"
    );
    expect(&[
        ("<annotations> OpMemberName %pair 2 \"third\"", "%pair has no member 2"),
        ("<annotations> OpMemberDecorate %int 0 Offset 0", "%int must be an OpTypeStruct"),
        ("<annotations> OpDecorate %i0 SpecId 1", "%i0 is an OpConstant, which cannot be decorated SpecId"),
        ("%v = OpLoad %int %x <annotations> OpDecorate %v Restrict", "cannot be decorated Restrict"),
        ("%v = OpLoad %int %x <annotations> OpDecorate %v NoSignedWrap", "cannot be decorated NoSignedWrap"),
        ("<annotations> OpGroupDecorate %glsl %x", "must be an OpDecorationGroup"),
        (&buffer("OpMemberDecorate %pair 1 Offset 4"), VALID),
        (&buffer(""), "each member of %pair needs an Offset"),
    ]);
}

#[test]
#[rustfmt::skip]
fn debug_records() {
    let debug = |body: &str| format!(r#"{body}
        <imports> %d = OpExtInstImport "NonSemantic.Shader.DebugInfo.100" <annotations> %name = OpString "x"
        <globals> %source = OpExtInst %void %d DebugSource %name; %none = OpExtInst %void %d DebugInfoNone
        %unit = OpExtInst %void %d DebugCompilationUnit %u3 %u3 %source %u3; %plain = OpExtInst %void %d DebugExpression
        %local = OpExtInst %void %d DebugLocalVariable %name %none %source %u3 %u3 %unit %u3"#
    );
    expect_in("spv1.6", &[
        (&debug("%s = OpExtInst %void %d DebugScope %unit; %r = OpExtInst %void %d DebugDeclare %local %x %plain"), VALID),
        (&debug("%s = OpExtInst %void %d DebugScope %local"), "%local must be a lexical scope"),
        (&debug("%s = OpExtInst %void %d DebugScope %unit %unit"), "%unit must be a DebugInlinedAt"),
        (&debug("%s = OpExtInst %void %d DebugScope %gone"), "%gone is not defined"),
        (&debug("%r = OpExtInst %void %d DebugDeclare %local %i0 %plain"), "%i0 must be a variable or a parameter"),
        (&debug("%r = OpExtInst %void %d DebugValue %plain %i0 %plain"), "%plain must be a DebugLocalVariable"),
        (&debug("%r = OpExtInst %void %d DebugExpression"), "it must come before the functions"),
        (&debug("%s = OpExtInst %void %d DebugNoLine; %y = OpVariable %int_ptr Function"), "variables must begin"),
        (&debug("OpStore %x %none"), "%none is non-semantic"),
    ]);
}
