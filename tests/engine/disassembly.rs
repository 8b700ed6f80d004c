//! The disassembler and its names for ids.

use spvcheck_engine::text::{Assembler, Disassembler, IdNames, IdStyle, assemble, disassemble};

fn plain() -> Disassembler<'static> {
    Disassembler::new().header(false).indent(false)
}

fn list(disassembler: Disassembler<'_>, source: &str) -> String {
    let assembly = Assembler::new()
        .preserve_numeric_ids(true)
        .assemble(source)
        .unwrap();
    disassembler.to_string(&assembly.words).unwrap()
}

fn results(listing: &str) -> Vec<&str> {
    listing
        .lines()
        .filter_map(|line| Some(line.split_once(" = ")?.0))
        .collect()
}

#[test]
fn the_default_has_a_header_and_a_column_of_opcodes() {
    let words = assemble("OpCapability Shader  %v = OpTypeVoid")
        .unwrap()
        .words;
    assert_eq!(
        disassemble(&words).unwrap(),
        "; SPIR-V\n; Version: 1.6\n; Generator: Khronos SPIR-V Tools Assembler; 0\n; Bound: 2\n\
         ; Schema: 0\n               OpCapability Shader\n       %void = OpTypeVoid\n"
    );
}

#[test]
fn types_constants_and_built_ins_describe_themselves() {
    let source = "OpDecorate %9 BuiltIn WorkgroupId
        %1 = OpTypeInt 32 1  %2 = OpTypeFloat 32  %3 = OpTypeVector %2 3  %4 = OpConstant %1 -2
        %5 = OpTypeArray %3 %4  %6 = OpTypeStruct %5  %7 = OpTypePointer Input %6
        %8 = OpConstant %2 0.25  %9 = OpVariable %7 Input  %10 = OpUndef %1";
    assert_eq!(
        results(&list(plain(), source)).join(" "),
        "%int %float %v3float %int_n2 %_arr_v3float_int_n2 %_struct_6 %_ptr_Input__struct_6 \
         %float_0_25 %gl_WorkGroupID %10"
    );
}

#[test]
fn names_that_collide_get_suffixes() {
    let source = r#"OpName %1 "a.b"  OpName %2 "a_b_0"  OpName %3 "a b"  OpName %4 "5"  OpName %6 ""
        %1 = OpLabel  %2 = OpLabel  %3 = OpLabel  %4 = OpLabel  %5 = OpLabel  %6 = OpLabel"#;
    assert_eq!(
        results(&list(plain(), source)),
        ["%a_b", "%a_b_0", "%a_b_1", "%5", "%5_0", "%_"]
    );
}

#[test]
fn names_that_double_at_each_step_stop_growing() {
    let arrays = (2..200).map(|id| format!("%{id} = OpTypeArray %{0} %{0}\n", id - 1));
    let listing = list(plain(), &arrays.collect::<String>());
    let longest = results(&listing)
        .iter()
        .map(|name| name.len())
        .max()
        .unwrap();
    assert!((2048..=4097).contains(&longest), "{longest}");
}

#[test]
fn new_ids_get_spellings_that_the_text_did_not_use() {
    let source = "%1 = OpTypeInt 32 1  %2 = OpConstant %1 1  %3 = OpConstant %1 2
        %4 = OpTypePointer Function %1  %5 = OpUndef %1  %6 = OpUndef %1";
    // Ids 20 and 21 are gone from the module, but their spellings stay taken.
    let names = IdNames::from_iter([(1, "5"), (20, "int_2"), (21, "40")]);
    assert_eq!(
        results(&list(plain().ids(IdStyle::Named(&names)), source)),
        ["%5", "%int_1", "%3", "%_ptr_Function_int", "%41", "%6"]
    );
}

#[test]
fn floats_are_decimal_only_where_that_is_exact() {
    for (ty, written, printed) in [
        ("32", "0.1", "0.100000001"),
        ("32", "0.0001", "9.99999975e-05"),
        ("32", "0.001953125", "0.001953125"),
        ("32", "1e9", "1e+09"),
        ("32", "-0", "-0"),
        ("32", "1e-40", "0x1.16c2p-133"),
        ("32", "-0x1.8p128", "-0x1.8p+128"),
        ("64", "1e16", "10000000000000000"),
        ("64", "0.1", "0.10000000000000001"),
        ("16", "1.5", "0x1.8p+0"),
        ("16", "0", "0x0p+0"),
        ("128", "!1 2 3 4", "!1 !2 !3 !4"),
    ] {
        let listing = list(
            plain().ids(IdStyle::Raw),
            &format!("%1 = OpTypeFloat {ty} %2 = OpConstant %1 {written}"),
        );
        assert_eq!(
            listing.lines().last(),
            Some(format!("%2 = OpConstant %1 {printed}").as_str())
        );
    }
}

#[test]
fn a_float_parameter_is_printed() {
    let source = "OpDecorate %1 FPMaxErrorDecorationINTEL 1.5\n";
    assert_eq!(list(plain(), source), source);
}

#[test]
fn bytes_that_are_not_utf8_survive_as_bytes() {
    let source = b"OpExtension \"\xe9\\\"\"\n";
    let words = assemble(source).unwrap().words;
    assert_eq!(plain().to_bytes(&words).unwrap(), source);
    assert_eq!(
        plain().to_string(&words).unwrap(),
        "OpExtension \"\u{fffd}\\\"\"\n"
    );
}

#[test]
fn comments_head_sections_and_repeat_decorations() {
    let source =
        r#"OpName %1 "t"  OpDecorate %1 Block  OpDecorate %1 Location 2  %1 = OpTypeStruct"#;
    let expected = [
        "\n; Debug Information\n".to_owned(),
        format!(
            "{:52}; 0x00000014, id %1\n\n; Annotations\n",
            "OpName %t \"t\""
        ),
        format!("{:52}; 0x00000020\n", "OpDecorate %t Block"),
        format!(
            "{:52}; 0x0000002c\n\n; Types, variables and constants\n",
            "OpDecorate %t Location 2"
        ),
        format!(
            "{:52}; 0x0000003c, Block, Location 2\n",
            "%t = OpTypeStruct"
        ),
    ];
    assert_eq!(
        list(plain().comments(true).offsets(true), source),
        expected.concat()
    );
}

#[test]
fn blocks_are_nested_and_put_in_structured_order() {
    let source = "%1 = OpLabel  OpSelectionMerge %2 None  OpBranchConditional %9 %3 %2
        %4 = OpLabel  OpBranch %77  %2 = OpLabel  OpReturn  %3 = OpLabel  OpBranch %2  OpFunctionEnd";
    assert_eq!(
        results(&list(plain().nested_indent(true), source)),
        ["%1", "%4", "%2", "%3"]
    );
    assert_eq!(
        list(plain().nested_indent(true).reorder_blocks(true), source),
        "\n%1 = OpLabel\n  OpSelectionMerge %2 None\n  OpBranchConditional %9 %3 %2\n\
         \n%3 =     OpLabel\n      OpBranch %2\n\
         \n%2 = OpLabel\n  OpReturn\n\
         \n%4 = OpLabel\n  OpBranch %77\nOpFunctionEnd\n"
    );
}

#[test]
fn colour_marks_results_ids_and_numbers() {
    assert_eq!(
        list(plain().color(true), "%2 = OpTypeVector %1 3"),
        "\x1b[34m%v31\x1b[0m = OpTypeVector \x1b[33m%1\x1b[0m \x1b[31m3\x1b[0m\x1b[0m\n"
    );
}

#[test]
fn unknown_instructions_can_be_printed_so_that_they_reassemble() {
    let words = assemble("OpUnknown(9, 3) 5 6  %v = OpTypeVoid")
        .unwrap()
        .words;
    assert!(plain().to_string(&words).is_err());
    let listing = plain().unknown_opcodes(true).to_string(&words).unwrap();
    assert_eq!(assemble(listing).unwrap().words, words);
}
