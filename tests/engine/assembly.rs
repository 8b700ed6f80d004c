//! The assembler.

use spvcheck_engine::binary::Header;
use spvcheck_engine::text::{Assembler, TargetEnv, assemble, begins_opcode, nearest_opcode};

fn body(source: impl AsRef<[u8]>) -> Vec<u32> {
    assemble(source).unwrap().words.split_off(Header::WORDS)
}

/// The words of `literal` as a constant of the type `ty`.
fn literal(ty: &str, literal: &str) -> Option<Vec<u32>> {
    let assembly = assemble(format!("%t = OpType{ty}  %c = OpConstant %t {literal}")).ok()?;
    Some(assembly.words[assembly.origins[1].offset + 3..].to_vec())
}

#[test]
fn ids_are_numbered_as_their_words_appear() {
    assert_eq!(body("%7 = OpUndef %type"), [0x3_0001, 1, 2]);
}

#[test]
fn named_ids_fill_the_gaps_between_preserved_ones() {
    let assembler = Assembler::new().preserve_numeric_ids(true);
    let words = assembler
        .assemble("%a = OpTypeStruct %2 %b %0x10 %c %1")
        .unwrap()
        .words;
    assert_eq!(words[Header::WORDS + 1..], [3, 2, 4, 16, 5, 1]);
    assert_eq!(Header::from_words(&words).unwrap().bound, 17);
    let error = assembler.assemble("%4294967295 = OpTypeVoid").unwrap_err();
    assert_eq!(
        error.to_string(),
        "1:1: the id is too large: the bound must fit in 32 bits"
    );
}

#[test]
fn integers_fit_their_type() {
    for (ty, text, words) in [
        ("Int 32 0", "4294967295", Some(&[u32::MAX][..])),
        ("Int 32 0", "010", Some(&[8])),
        ("Int 32 0", "4294967296", None),
        ("Int 32 0", "-1", None),
        ("Int 32 0", "08", None),
        ("Int 32 1", "-2147483648", Some(&[0x8000_0000])),
        ("Int 32 1", "2147483648", None),
        ("Int 16 1", "0x8000", Some(&[0xffff_8000])),
        ("Int 16 0", "0x8000", Some(&[0x8000])),
        ("Int 8 1", "-129", None),
        ("Int 64 1", "-2", Some(&[u32::MAX - 1, u32::MAX])),
        ("Int 64 0", "18446744073709551616", None),
        ("Int 0 0", "0", None),
        ("Int 128 0", "1", None),
    ] {
        assert_eq!(literal(ty, text).as_deref(), words, "{text} as {ty}");
    }
}

#[test]
fn floats_round_as_spirv_as_rounds_them() {
    for (ty, text, words) in [
        ("Float 32", "0.1", Some(&[0x3dcc_cccd][..])),
        ("Float 32", "-0", Some(&[0x8000_0000])),
        ("Float 32", "1e-40", Some(&[0x1_16c2])),
        ("Float 32", "0x1.8p128", Some(&[0x7fc0_0000])),
        ("Float 32", "0x1.ffffffffp0", Some(&[0x3fff_ffff])),
        ("Float 32", "0x1p99999999999999999999", Some(&[0x7f80_0000])),
        ("Float 32", "1e39", None),
        ("Float 32", "inf", None),
        ("Float 32", "0x10", None),
        ("Float 64", "0.1", Some(&[0x9999_999a, 0x3fb9_9999])),
        ("Float 16", "65535", Some(&[0x7bff])),
        ("Float 16", "65536", None),
        ("Float 16 BFloat16KHR", "0.1", Some(&[0x3dcc])),
        ("Float 8 Float8E4M3EXT", "448", Some(&[0x7e])),
        ("Float 8 Float8E4M3EXT", "449", None),
        ("Float 8 Float8E5M2EXT", "0.1", Some(&[0x2e])),
    ] {
        assert_eq!(literal(ty, text).as_deref(), words, "{text} as {ty}");
    }
}

#[test]
fn an_immediate_word_switches_the_grammar_off() {
    assert_eq!(
        body("%x = OpIAdd !7 -1 1.5 \"a\" %x"),
        [0x7_0080, 7, 1, u32::MAX, 0x3fc0_0000, 0x61, 1]
    );
    assert_eq!(body("!0x20013 %v OpNop"), [0x2_0013, 1, 0x1_0000]);
    assert_eq!(body("OpUnknown(9, 3) 5 %a"), [0x3_0009, 5, 1]);
}

#[test]
fn strings_and_comments_hold_any_bytes() {
    assert_eq!(
        body(b"; caf\xe9\nOpExtension \"\xe9;\\\"\n\""),
        [0x3_000a, 0x0a22_3be9, 0]
    );
}

#[test]
fn the_result_tells_how_the_text_wrote_it() {
    let source =
        "\u{feff}; a\n%file = OpString \"x\ny\" ; b\n\n  OpLine %file\n 1 2\n%03 = OpLabel";
    let assembly = assemble(source).unwrap();
    let origins = assembly
        .origins
        .iter()
        .map(|origin| (origin.line, &source[origin.span.clone()]));
    assert_eq!(
        origins.collect::<Vec<_>>(),
        [
            (2, "%file = OpString \"x\ny\""),
            (5, "OpLine %file\n 1 2"),
            (7, "%03 = OpLabel")
        ]
    );
    assert_eq!(assembly.origin_of(9).map(|origin| origin.line), Some(5));
    assert_eq!(
        assembly.names.iter().collect::<Vec<_>>(),
        [(1, "file"), (2, "03")]
    );
}

#[test]
fn the_words_can_be_had_alone() {
    let source = "%a = OpTypeBool  %7 = OpUndef %a";
    let bare = Assembler::new().words_only(true).assemble(source).unwrap();
    assert_eq!(bare.words, assemble(source).unwrap().words);
    assert_eq!((bare.names.iter().count(), bare.origins.len()), (0, 0));
}

#[test]
fn errors_give_the_place_and_the_nearest_name() {
    for (source, message) in [
        (
            "OpNop\n  OpRetrun",
            "2:3: unknown opcode `OpRetrun`; did you mean `OpReturn`?",
        ),
        (
            "%a = IAdd",
            "1:6: expected an opcode, found `IAdd`; did you mean `OpIAdd`?",
        ),
        (
            "OpCapability shader",
            "1:14: unknown Capability `shader`; did you mean `Shader`?",
        ),
        (
            "OpStore %a %b Volatile|Alined 4",
            "1:24: unknown MemoryAccess `Alined`; did you mean `Aligned`?",
        ),
        (
            "%s = OpExtInstImport \"GLSL.std.450\"\n%a = OpExtInst %t %s Sqr %b",
            "2:22: unknown extended instruction `Sqr`; did you mean `Sqrt`?",
        ),
        (
            "%s = OpExtInstImport \"GLSL\"",
            "1:1: unknown extended instruction set `GLSL`",
        ),
        (
            "OpStore %a\nOpReturn",
            "1:1: OpStore lacks an operand: an id",
        ),
        (
            "OpReturn %a",
            "1:10: OpReturn takes no more operands, but `%a` follows",
        ),
        (
            "OpLabel",
            "1:1: OpLabel needs a result id, as in `%name = OpLabel`",
        ),
        ("%a = OpReturn", "1:1: OpReturn has no result id"),
        (
            "%a OpLabel",
            "1:4: expected `=` after a result id, found `OpLabel`",
        ),
        (
            "OpBranch %a.b",
            "1:10: `%a.b` is not an id: after `%` come letters, digits and underscores",
        ),
        (
            "%a = OpTypeVoid\n%a = OpTypeBool",
            "2:1: `%a` is already defined",
        ),
        (
            "OpExtension \"a\nOpNop",
            "1:13: the string has no closing quote",
        ),
        (
            "OpExtension \"a\0\"",
            "1:13: a string cannot hold a zero byte",
        ),
        (
            "%t = OpTypeInt 8 0 %c = OpConstant %t 256",
            "1:39: `256` is not an unsigned 8-bit integer",
        ),
    ] {
        assert_eq!(assemble(source).unwrap_err().to_string(), message);
    }
}

#[test]
fn an_instruction_has_at_most_65535_words() {
    let structure =
        |members: usize| assemble(format!("%s = OpTypeStruct{}", " %m".repeat(members)));
    assert_eq!(structure(65533).unwrap().words[Header::WORDS], 0xffff_001e);
    assert!(
        structure(65534)
            .unwrap_err()
            .to_string()
            .contains("65536 words")
    );
}

#[test]
fn the_version_comes_from_the_environment_or_a_comment() {
    let env: TargetEnv = "vulkan1.1spv1.4".parse().unwrap();
    assert_eq!(
        Assembler::new().target_env(env).assemble("").unwrap().words[1],
        0x0001_0400
    );
    assert!(
        "vulkan2"
            .parse::<TargetEnv>()
            .unwrap_err()
            .to_string()
            .contains("vulkan1.4")
    );

    let commented = |source: &str| TargetEnv::from_version_comment(source).map(TargetEnv::name);
    assert_eq!(commented("; SPIR-V\r\n ; Version: 1.3\r\n"), Some("spv1.3"));
    assert_eq!(commented("OpNop ; Version: 1.3"), None);
    assert_eq!(commented("; Version: 1.30"), None);
}

#[test]
fn opcodes_are_known_by_their_beginnings() {
    assert!(begins_opcode("OpFunctionC") && begins_opcode("OpDecorateStringGOOGLE"));
    assert!(!begins_opcode("OpFunctoinCall"));
    assert_eq!(nearest_opcode("OpFunctoinCall"), Some("OpFunctionCall"));
    assert_eq!(nearest_opcode("OpZzzzzzzz"), None);
}
