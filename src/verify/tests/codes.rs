//! Errors as data: their variants, their codes and the page that lists them.

use rustc_hash::FxHashSet;

use super::{load, source};
use crate::grammar::Op;
use crate::ir::Operand;
use crate::verify::{Violation, verify};

#[test]
fn an_error_holds_its_rule_and_its_ids() {
    let (module, assembly) = load(&source("OpStore %x %f1"), "spv1.3");
    let [error] = &verify(&module)[..] else {
        panic!("there must be one error");
    };
    let &Violation::OperandType {
        value,
        found,
        expected,
    } = error.violation()
    else {
        panic!("{error}");
    };
    let name = |number| assembly.names.get(number).unwrap();
    let fields = [value, found, expected].map(|id| name(module.number(id)));
    assert_eq!(fields, ["f1", "float", "int"]);
    assert!(error.ids().map(name).eq(["entry", "f1", "float", "int"]));
    assert_eq!(error.code(), "operand-type");
}

#[test]
fn an_instruction_that_a_pass_cut_short_is_an_error() {
    let (mut module, _) = load(&source("%a = OpLoad %int %x"), "spv1.3");
    let load = module
        .defined_ids()
        .find(|&id| module.op_of(id) == Op::Load);
    let load = module.def(load.unwrap()).unwrap();
    module.edit(|edit| edit.replace(load, Op::Load, [] as [Operand; 0]));
    assert_eq!(verify(&module)[0].code(), "missing-operand");
}

#[test]
fn each_message_shows_its_fields_in_order() {
    for &(code, fields, message) in Violation::ALL {
        let shown: Vec<_> = message.split(['{', '}']).skip(1).step_by(2).collect();
        assert_eq!(shown, fields, "{code}");
    }
}

#[test]
fn each_code_is_unique_and_in_the_manual() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/verifier.md");
    let manual = std::fs::read_to_string(path).unwrap();
    let mut seen = FxHashSet::default();
    for &(code, _, message) in Violation::ALL {
        assert!(seen.insert(code), "{code} is used twice");
        let message = message.replace(['{', '}'], "*").replace('_', " ");
        let row = format!("| `{code}` | {message} |");
        assert!(manual.contains(&row), "the manual lacks the row\n{row}");
    }
}
