//! Reading words.

use crate::binary::{
    BinaryErrorKind, Header, MAGIC, Reader, decode_string, encode_string, words_from_bytes,
    words_to_bytes,
};
use crate::grammar::{EnumKind, Op, OperandKind};
use crate::text::{assemble, disassemble};

fn words(source: &str) -> Vec<u32> {
    assemble(source).unwrap().words
}

/// The kind and the length of each operand of the last instruction.
fn last_operands(source: &str) -> Vec<(OperandKind, u16)> {
    let words = words(source);
    let mut reader = Reader::new(&words).unwrap();
    let mut last = Vec::new();
    while let Some(inst) = reader.read().unwrap() {
        last = inst
            .operands
            .iter()
            .map(|operand| (operand.kind, operand.len))
            .collect();
    }
    last
}

#[test]
fn either_byte_order_gives_the_same_words() {
    let words = words("OpName %a \"abc\"");
    let big_endian: Vec<u8> = words.iter().flat_map(|word| word.to_be_bytes()).collect();
    assert_eq!(words_from_bytes(&big_endian).unwrap(), words);
    assert_eq!(words_from_bytes(&words_to_bytes(&words)).unwrap(), words);
}

#[test]
fn bytes_that_are_no_module_are_refused() {
    let bytes = words_to_bytes(&words("OpNop"));
    let fault = |bytes: &[u8]| words_from_bytes(bytes).unwrap_err().kind;
    assert_eq!(fault(&[]), BinaryErrorKind::IncompleteHeader);
    assert_eq!(fault(&bytes[..16]), BinaryErrorKind::IncompleteHeader);
    assert_eq!(fault(&bytes[..23]), BinaryErrorKind::PartialWord);
    assert_eq!(fault(&bytes[4..]), BinaryErrorKind::BadMagic(0x0001_0600));
}

#[test]
fn a_string_that_fills_its_words_gets_another_for_its_terminator() {
    let mut words = Vec::new();
    encode_string(b"main", &mut words);
    assert_eq!(words, [0x6e69_616d, 0]);
    assert_eq!(decode_string(&words), b"main");
}

#[test]
fn a_masks_parameters_follow_lowest_bit_first() {
    use OperandKind::{Enum, Id, Integer};
    assert_eq!(
        last_operands("OpStore %p %v MakePointerAvailable|Aligned 4 %scope"),
        [
            (Id, 1),
            (Id, 1),
            (Enum(EnumKind::MemoryAccess), 1),
            (Integer, 1),
            (Id, 1)
        ]
    );
}

#[test]
fn a_case_is_as_wide_as_its_selector() {
    use OperandKind::{Id, Number};
    assert_eq!(
        last_operands("%long = OpTypeInt 64 1  %s = OpUndef %long  OpSwitch %s %d -1 %a"),
        [(Id, 1), (Id, 1), (Number, 2), (Id, 1)]
    );
}

#[test]
fn each_fault_names_its_instruction() {
    for (source, message) in [
        ("!0", "OpNop has a word count of zero"),
        (
            "!0x30001 1",
            "OpUndef has 3 words, but the module has only 2 left",
        ),
        ("OpUnknown(9, 1)", "opcode 9 is not in the SPIR-V grammar"),
        ("OpUnknown(1, 2) 1", "OpUndef lacks an operand"),
        (
            "OpUnknown(0, 2) 1",
            "OpNop has 2 words, but its operands end after 1",
        ),
        ("OpUnknown(1, 3) 0 1", "OpUndef has an id of zero"),
        (
            "OpExtension !0x61616161",
            "OpExtension has a string with no terminator",
        ),
        ("OpCapability !16", "16 is not a known Capability"),
        (
            "OpStore %a %b !0x80000001",
            "2147483648 is not a known MemoryAccess",
        ),
        (
            "%x = OpExtInst %t %s !1",
            "%3 is not the result of an OpExtInstImport",
        ),
        (
            "%x = OpSpecConstantOp %t !61 1",
            "61 is not an operation that OpSpecConstantOp can hold",
        ),
        (
            "%x = OpConstant %t !1",
            "the type of a constant, %1, is not a scalar integer or float type",
        ),
        (
            "OpSwitch %s %d !1 %a",
            "the selector of an OpSwitch, %1, is not a scalar integer value",
        ),
    ] {
        let error = disassemble(&words(&format!("OpNop {source}"))).unwrap_err();
        assert_eq!(
            (error.offset, error.kind.to_string().as_str()),
            (Header::WORDS + 1, message)
        );
    }
}

#[test]
fn huge_ids_and_bounds_cost_nothing() {
    let (ty, value) = (u32::MAX - 1, u32::MAX - 2);
    let first = |op: Op, count: u32| count << 16 | u32::from(op.0);
    let words = [
        [MAGIC, 0x0001_0000, 0, u32::MAX, 0].as_slice(),
        &[first(Op::TypeInt, 4), ty, 32, 1],
        &[first(Op::Undef, 3), ty, value],
        &[first(Op::Switch, 5), value, 1, u32::MAX, 2],
    ];
    let listing = disassemble(&words.concat()).unwrap();
    assert!(
        listing.ends_with("OpSwitch %4294967293 %1 -1 %2\n"),
        "{listing}"
    );
}
