//! Equality up to id numbering, and alignment for diffs.

use spvcheck_engine::compare::{Verdict, align, equivalent, identical};
use spvcheck_engine::text::{Disassembler, IdStyle};

use crate::support::words;

fn verdict(left: &str, right: &str) -> Verdict {
    equivalent(&words(left), &words(right)).unwrap()
}

/// The lines that only the left module has, and those that only the right has, once aligned.
fn changes(left: &str, right: &str) -> [Vec<String>; 2] {
    let alignment = align(&words(left), &words(right)).unwrap();
    assert_eq!(
        equivalent(&alignment.right, &words(right)).unwrap(),
        Verdict::Same
    );
    let plain = Disassembler::new()
        .header(false)
        .indent(false)
        .ids(IdStyle::Raw);
    let [left, right] =
        [alignment.left, alignment.right].map(|words| plain.to_string(&words).unwrap());
    let diff = similar::TextDiff::from_lines(&left, &right);
    [similar::ChangeTag::Delete, similar::ChangeTag::Insert].map(|tag| {
        let changed = diff.iter_all_changes().filter(|change| change.tag() == tag);
        changed
            .map(|change| change.value().trim_end().to_owned())
            .collect()
    })
}

/// Unused structs that form rings of the given sizes, each holding the next.
fn rings(sizes: &[usize]) -> String {
    let member = |ring: usize, size: usize, at: usize| {
        format!(
            "%r{ring}_{at} = OpTypeStruct %r{ring}_{}\n",
            (at + 1) % size
        )
    };
    let rings = sizes.iter().enumerate();
    rings
        .flat_map(|(ring, &size)| (0..size).map(move |at| member(ring, size, at)))
        .collect()
}

#[test]
fn numbers_and_the_order_of_declarations_do_not_count() {
    let left = r#"OpName %1 "a"  OpName %2 "b"  %1 = OpTypeBool  %2 = OpTypeVoid"#;
    let right = r#"OpName %7 "b"  OpName %3 "a"  %7 = OpTypeVoid  %3 = OpTypeBool"#;
    assert_eq!(verdict(left, right), Verdict::Same);
    assert_eq!(
        verdict(left, &right.replace("%7 \"b\"", "%3 \"b\"")),
        Verdict::Different
    );
}

#[test]
fn exact_equality_counts_numbers_but_not_order() {
    let same = |left, right| identical(&words(left), &words(right)).unwrap();
    assert!(same(
        "%1 = OpTypeBool  %2 = OpTypeVoid",
        "%2 = OpTypeVoid  %1 = OpTypeBool"
    ));
    assert!(!same(
        "%1 = OpTypeBool  %2 = OpTypeVoid",
        "%1 = OpTypeVoid  %2 = OpTypeBool"
    ));
}

#[test]
fn order_counts_in_a_function_except_among_a_phis_pairs() {
    let function = |body: &str| {
        format!(
            "%t = OpTypeBool  %x = OpConstantTrue %t  %y = OpConstantFalse %t
            %f = OpFunction %t None %t  %a = OpLabel  %b = OpLabel  {body}"
        )
    };
    let phi = function("%p = OpPhi %t %x %a %y %b");
    assert_eq!(
        verdict(&phi, &function("%p = OpPhi %t %y %b %x %a")),
        Verdict::Same
    );
    assert_eq!(
        verdict(&phi, &function("%p = OpPhi %t %y %a %x %b")),
        Verdict::Different
    );
    let stores = [
        "OpStore %p %x  OpStore %p %y",
        "OpStore %p %y  OpStore %p %x",
    ]
    .map(function);
    assert_eq!(verdict(&stores[0], &stores[1]), Verdict::Different);
}

#[test]
fn two_ids_are_never_taken_for_one() {
    let twins = "%a = OpTypeStruct  %b = OpTypeStruct";
    let [left, right] =
        ["%a %b", "%a %a"].map(|members| format!("{twins}  %c = OpTypeStruct {members}"));
    assert_eq!(verdict(&left, &right), Verdict::Different);
}

#[test]
fn a_line_moves_with_its_declaration() {
    let left = "OpLine %f 1 1  %a = OpTypeBool  OpLine %f 2 1  %b = OpTypeVoid";
    assert_eq!(
        verdict(
            left,
            "OpLine %f 2 1  %b = OpTypeVoid  OpLine %f 1 1  %a = OpTypeBool"
        ),
        Verdict::Same
    );
    assert_eq!(
        verdict(
            left,
            "OpLine %f 1 1  %b = OpTypeVoid  OpLine %f 2 1  %a = OpTypeBool"
        ),
        Verdict::Different
    );
}

#[test]
fn declarations_that_look_alike_are_paired_by_trial() {
    assert_eq!(
        verdict(&rings(&[3, 6, 3]), &rings(&[6, 3, 3])),
        Verdict::Same
    );
    assert_eq!(
        verdict(&rings(&[3, 3, 6]), &rings(&[6, 6])),
        Verdict::Different
    );
    let duplicates = |first: usize| {
        (first..first + 3000)
            .map(|id| format!("%{id} = OpTypeStruct\n"))
            .collect::<String>()
    };
    assert_eq!(verdict(&duplicates(1), &duplicates(2)), Verdict::Same);
}

#[test]
fn alignment_leaves_only_the_real_changes() {
    let left = "%1 = OpTypeInt 32 1  %2 = OpConstant %1 1  %3 = OpConstant %1 2
        %4 = OpFunction %1 None %1  %5 = OpLabel
        %6 = OpIAdd %1 %2 %3  %7 = OpIMul %1 %6 %2  %8 = OpIAdd %1 %7 %7  OpReturnValue %8";
    let right =
        "%9 = OpTypeInt 32 1  %8 = OpConstant %9 2  %20 = OpConstant %9 5  %7 = OpConstant %9 1
        %6 = OpFunction %9 None %9  %5 = OpLabel
        %4 = OpIAdd %9 %7 %8  %3 = OpIMul %9 %4 %20  %2 = OpIAdd %9 %3 %3  OpReturnValue %2";
    let [removed, added] = changes(left, right);
    assert_eq!(removed, ["%7 = OpIMul %1 %6 %2"]);
    assert_eq!(added, ["%9 = OpConstant %1 5", "%7 = OpIMul %1 %6 %9"]);
}

#[test]
fn a_changed_struct_does_not_change_what_refers_to_it() {
    let module = |members: &str| {
        format!(
            "%1 = OpTypeBool  %2 = OpTypeStruct {members}  %3 = OpTypePointer Private %2  %4 = OpVariable %3 Private"
        )
    };
    assert_eq!(
        changes(&module("%1"), &module("%1 %1")),
        [["%2 = OpTypeStruct %1"], ["%2 = OpTypeStruct %1 %1"]]
    );
}

#[test]
fn an_aligned_constant_stays_below_its_type() {
    let left = r#"OpName %2 "c"  %1 = OpTypeInt 32 1  %2 = OpConstant %1 1  %3 = OpTypeBool"#;
    let right = r#"OpName %2 "c"  %3 = OpTypeBool  %1 = OpTypeInt 64 1  %2 = OpConstant %1 1"#;
    assert_eq!(
        changes(left, right)[1],
        ["%4 = OpTypeInt 64 1", "%2 = OpConstant %4 1"]
    );
}
