//! Loading, editing and saving modules, and the fuel that passes spend.

use spvcheck_engine::grammar::{Decoration, Op};
use spvcheck_engine::interop::{self, InteropError};
use spvcheck_engine::ir::{At, Id, Inst, Module, Section};
use spvcheck_engine::passes::{Fuel, Pipeline, Registry};
use spvcheck_engine::text::{Disassembler, IdStyle};

use crate::support::words;

/// `%10` and `%11` add, under two lines; `%11` is decorated and named.
const MODULE: &str = r#"OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %1 "main"
%2 = OpString "a.comp"
OpName %11 "second"
OpDecorate %11 RelaxedPrecision
%3 = OpTypeVoid
%4 = OpTypeFunction %3
%5 = OpTypeInt 32 1
%6 = OpConstant %5 1
%1 = OpFunction %3 None %4
%9 = OpLabel
OpLine %2 1 0
OpLine %2 2 0
%10 = OpIAdd %5 %6 %6
%11 = OpIAdd %5 %10 %10
OpNoLine
OpNoLine
%12 = OpISub %5 %11 %6
OpReturn
OpFunctionEnd
"#;

fn load(source: &str) -> Module {
    Module::from_words(&words(source)).unwrap()
}

fn listing(module: &Module) -> String {
    let plain = Disassembler::new()
        .header(false)
        .indent(false)
        .ids(IdStyle::Raw);
    plain.to_string(&module.to_words()).unwrap()
}

fn body(module: &Module) -> String {
    listing(module)
        .split_once("%9 = OpLabel\n")
        .unwrap()
        .1
        .replace('\n', "; ")
}

fn id(module: &Module, number: u32) -> Id {
    module
        .defined_ids()
        .find(|&id| module.number(id) == number)
        .unwrap()
}

fn def(module: &Module, number: u32) -> Inst {
    module.def(id(module, number)).unwrap()
}

#[test]
fn saving_keeps_every_word_even_of_redundant_lines() {
    assert_eq!(load(MODULE).to_words(), words(MODULE));
}

#[test]
fn sparse_ids_keep_their_numbers() {
    let sparse = MODULE.replace("%10", "%4000000000");
    assert_eq!(load(&sparse).to_words(), words(&sparse));
}

#[test]
fn a_line_outlives_the_first_instruction_that_it_covers() {
    let mut module = load(MODULE);
    let (first, one) = (def(&module, 10), id(&module, 6));
    module.edit(|edit| edit.replace_with(first, one));
    assert!(
        body(&module).starts_with("OpLine %2 2 0; %11 = OpIAdd %5 %6 %6; OpNoLine"),
        "{}",
        body(&module)
    );
}

#[test]
fn a_moved_instruction_takes_its_line_along() {
    let mut module = load(MODULE);
    let (second, last, one) = (def(&module, 11), def(&module, 12), id(&module, 6));
    module.edit(|edit| {
        edit.set_id(last, 0, one);
        edit.move_to(second, At::After(last));
    });
    let tail = "OpLine %2 2 0; %11 = OpIAdd %5 %10 %10; OpNoLine; OpReturn; OpFunctionEnd; ";
    assert!(body(&module).ends_with(tail), "{}", body(&module));
}

#[test]
fn names_and_decorations_go_with_their_target_and_do_not_count_as_uses() {
    let mut module = load(MODULE);
    let (second, last) = (id(&module, 11), def(&module, 12));
    assert_eq!(module.users(second).collect::<Vec<_>>(), [last]);
    assert!(module.has_decoration(second, Decoration::RelaxedPrecision));
    module.edit(|edit| {
        edit.remove(last);
        edit.remove_if_unused(second);
    });
    assert_eq!(body(&module), "OpReturn; OpFunctionEnd; ");
    assert_eq!(
        module
            .section(Section::Names)
            .chain(module.section(Section::Annotations))
            .count(),
        0
    );
}

#[test]
fn a_declaration_reuses_an_equal_unless_that_is_decorated() {
    let mut module = load(MODULE);
    let (int, one) = (id(&module, 5), id(&module, 6));
    module.edit(|edit| {
        assert_eq!(edit.int_type(32, true), int);
        assert_eq!(edit.constant(int, 1), one);
        edit.decorate(one, Decoration::RelaxedPrecision, &[]);
        assert_ne!(edit.constant(int, 1), one);
    });
}

#[test]
fn a_new_global_moves_before_an_old_one_that_comes_to_use_it() {
    let mut module = load(MODULE);
    let one = def(&module, 6);
    module.edit(|edit| {
        let unsigned = edit.int_type(32, false);
        edit.set_type(one, unsigned);
    });
    assert!(listing(&module).contains("%13 = OpTypeInt 32 0\n%6 = OpConstant %13 1\n"));
}

#[test]
fn splitting_and_joining_at_any_place_restores_the_block() {
    for number in [10, 11, 12] {
        let mut module = load(MODULE);
        let (head, first) = (id(&module, 9), def(&module, number));
        module.edit(|edit| {
            let tail = edit.split_block(first);
            assert_eq!(edit.block(tail).next(), Some(first));
            assert!(edit.blocks(id(edit, 1)).eq([head, tail]));
            edit.join_blocks(head, tail);
        });
        assert_eq!(listing(&module), MODULE);
    }
}

#[test]
fn ids_are_numbered_afresh_when_a_new_one_would_pass_the_portable_bound() {
    let mut module = load(&MODULE.replace("%12", "%4194302"));
    module.edit(|edit| edit.bool_constant(true));
    let bound = module.to_words()[3];
    assert_eq!(bound as usize, module.defined_ids().count() + 1);
}

#[test]
fn instructions_that_do_not_nest_are_refused_with_their_place() {
    let error = Module::from_words(&words(&MODULE.replace("OpReturn\n", ""))).unwrap_err();
    assert_eq!(
        error.to_string(),
        "OpFunctionEnd follows a block that has no terminator"
    );
    assert_eq!(error.position(), Some(19));
}

#[test]
fn fuel_stops_a_pass_after_that_many_rewrites_and_names_the_last() {
    let pipeline =
        Pipeline::parse(&Registry::builtin(), ["--eliminate-dead-code-aggressive"]).unwrap();
    let mut module = load(MODULE);
    let report = pipeline.run(&mut module, Fuel::new(2)).unwrap();
    let last = report.last.unwrap();
    assert_eq!(
        (report.rewrites, last.op, last.result),
        (2, Op::IAdd, Some(11))
    );
    assert_eq!(
        module
            .body(id(&module, 1))
            .map(|inst| module.op(inst))
            .collect::<Vec<_>>(),
        [Op::IAdd, Op::Return]
    );
}

#[test]
fn a_misspelled_pass_is_refused_with_the_nearest() {
    let error = Pipeline::parse(&Registry::builtin(), ["--merge-blokcs"]).unwrap_err();
    assert!(
        error
            .to_string()
            .ends_with("did you mean `--merge-blocks`?"),
        "{error}"
    );
}

#[test]
fn rspirv_gives_back_what_it_can_hold_and_refuses_the_rest() {
    let converted = interop::to_rspirv(&load(MODULE)).unwrap();
    assert_eq!(
        interop::from_rspirv(&converted).unwrap().to_words(),
        words(MODULE)
    );

    let global_record = MODULE
        .replace(
            "OpMemoryModel",
            "%20 = OpExtInstImport \"NonSemantic.Notes\"\nOpMemoryModel",
        )
        .replace("%4 = ", "%21 = OpExtInst %3 %20 1\n%4 = ");
    let refusal = interop::to_rspirv(&load(&global_record));
    assert!(matches!(
        refusal,
        Err(InteropError::Unsupported(_) | InteropError::Lossy)
    ));
}
