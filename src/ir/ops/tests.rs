use crate::grammar::{
    Capability, Decoration, ImageOperands, MemoryAccess, Op, OpInfo, StorageClass,
};
use crate::ir::{Id, Inst, Module, Operand, Section, ops};
use crate::text::Assembler;

/// Loads `text`, which need not be valid. Returns the module and its last instruction.
fn load(text: &str) -> (Module, Inst) {
    let assembly = Assembler::new().preserve_numeric_ids(true).assemble(text);
    let module = Module::from_words(&assembly.unwrap().words).unwrap();
    let sections = [Section::EntryPoints, Section::Annotations, Section::Globals];
    let all = sections.into_iter().flat_map(|it| module.section(it));
    let last = all.last().unwrap();
    (module, last)
}

fn numbers<const N: usize>(module: &Module, ids: [Id; N]) -> [u32; N] {
    ids.map(|id| module.number(id))
}

#[test]
fn a_view_reads_only_its_own_instruction() {
    let (module, inst) = load("%1 = OpISub %2 %3 %4");
    let ops::ISub { left, right } = module.get(inst).unwrap();
    assert_eq!(numbers(&module, [left, right]), [3, 4]);
    assert!(module.get::<ops::IAdd>(inst).is_none());
    assert!(module.get_def::<ops::ISub>(left).is_none());
    assert_eq!(module.position(inst, ops::Binary::right), Some(1));
    assert_eq!(module.position(inst, ops::IAdd::right), None);
}

#[test]
fn a_family_finds_an_operand_wherever_its_member_has_it() {
    for (text, base, element) in [
        ("%1 = OpAccessChain %2 %5 %7", 0, false),
        ("%1 = OpPtrAccessChain %2 %5 %6 %7", 0, true),
        ("%1 = OpUntypedPtrAccessChainKHR %2 %4 %5 %6 %7", 1, true),
    ] {
        let (module, inst) = load(text);
        let chain: ops::AnyAccessChain = module.get(inst).unwrap();
        let index = chain.indices.get(0).unwrap();
        assert_eq!(numbers(&module, [chain.base, index]), [5, 7], "{text}");
        assert_eq!(chain.element.is_some(), element, "{text}");
        assert_eq!(module.position(inst, ops::AnyAccessChain::base), Some(base));
        let used = module.uses(index).next().unwrap();
        assert!(module.is_operand(used, ops::AnyAccessChain::indices));
        assert!(!module.is_operand(used, ops::AnyAccessChain::element));
    }
}

#[test]
fn a_debug_view_reads_both_sets() {
    let function = |set, rest| {
        load(&format!(
            "%1 = OpExtInstImport \"{set}\"\n%2 = OpExtInst %3 %1 DebugFunction %4 %5 %6 {rest}"
        ))
    };
    let (module, inst) = function("OpenCL.DebugInfo.100", "7 8 %9 %10 None 11 %12 %13");
    let view: ops::debug::DebugFunction = module.get(inst).unwrap();
    assert_eq!(view.line, Operand::Literal(7));
    let ids = [view.function.unwrap(), view.declaration.unwrap()];
    assert_eq!(numbers(&module, ids), [12, 13]);

    let set = "NonSemantic.Shader.DebugInfo.100";
    let (module, inst) = function(set, "%7 %8 %9 %10 %14 %11 %13");
    let view: ops::debug::DebugFunction = module.get(inst).unwrap();
    let ids = [view.line.id().unwrap(), view.declaration.unwrap()];
    assert_eq!((numbers(&module, ids), view.function), ([7, 13], None));
    // `Cosh` has the same number in its own set.
    assert!(module.get::<ops::glsl::Cosh>(inst).is_none());
}

#[test]
fn a_spec_constant_operation_is_read_only_on_request() {
    let (mut module, inst) = load("%1 = OpSpecConstantOp %2 CompositeExtract %3 4 5");
    assert!(module.get::<ops::CompositeExtract>(inst).is_none());
    assert_eq!(module.operation(inst), Op::CompositeExtract);
    assert_eq!(module.operation_operands(inst).literals().len(), 3);
    module.edit(|edit| edit.set_all(inst, ops::CompositeExtract::indices, [6]));
    let ops::CompositeExtract { composite, indices } = module.get_operation(inst).unwrap();
    assert_eq!((module.number(composite), indices), (3, &[6][..]));
    assert_eq!(module.op(inst), Op::SpecConstantOp);
}

#[test]
fn masks_give_their_arguments_by_name() {
    let (module, inst) =
        load("%1 = OpImageSampleDrefExplicitLod %2 %3 %4 %5 Grad|ConstOffset|MinLod %6 %7 %8 %9");
    let tail = module.get::<ops::ImageAccess>(inst).unwrap().image_operands;
    let (x, y) = tail.grad().unwrap();
    let ids = [x, y, tail.const_offset().unwrap(), tail.min_lod().unwrap()];
    assert_eq!((numbers(&module, ids), tail.lod()), ([6, 7, 8, 9], None));
    assert_eq!(tail.position(ImageOperands::MinLod), Some(7));

    let (module, inst) = load("OpCopyMemory %1 %2 Aligned|MakePointerAvailable 16 %3 Volatile");
    let copy: ops::CopyMemory = module.get(inst).unwrap();
    assert_eq!(copy.memory_access.alignment(), Some(16));
    let scope = copy.memory_access.available_scope().unwrap();
    assert_eq!(module.number(scope), 3);
    assert_eq!(copy.source_memory_access.mask, MemoryAccess::Volatile);
}

#[test]
fn operands_after_a_string_or_an_enumerant_are_found() {
    let (module, inst) = load("OpEntryPoint Vertex %1 \"main\" %2 %3");
    let entry: ops::EntryPoint = module.get(inst).unwrap();
    assert!(entry.name == "main" && entry.interface.len() == 2);
    assert_eq!(module.positions(inst, ops::EntryPoint::interface), 4..6);

    let (module, inst) = load("OpMemberDecorate %1 2 Offset 16");
    let it: ops::AnyDecorate = module.get(inst).unwrap();
    assert_eq!((it.member, it.decoration), (Some(2), Decoration::Offset));
    assert_eq!(it.arguments.literals(), [16]);
}

#[test]
fn a_setter_adds_an_optional_operand_only_where_it_comes_next() {
    let (mut module, inst) = load("%1 = OpUntypedVariableKHR %2 Function");
    let id = module.result_type(inst);
    module.edit(|edit| {
        edit.set(inst, ops::AnyVariable::initializer, id);
        edit.set(inst, ops::Capability::capability, Capability::Shader);
        assert_eq!(edit.operand_count(inst), 1);
        edit.set(inst, ops::AnyVariable::data_type, id);
        edit.set(inst, ops::AnyVariable::storage_class, StorageClass::Private);
    });
    let view: ops::AnyVariable = module.get(inst).unwrap();
    let found = (view.storage_class, view.data_type, view.initializer);
    assert_eq!(found, (StorageClass::Private, Some(id), None));
    assert_eq!(module.uses(id).count(), 2);
}

#[test]
fn malformed_instructions_are_refused_without_a_panic() {
    let (mut module, inst) = load("%1 = OpUndef %2");
    let mut read = 0;
    for info in OpInfo::all() {
        for count in 0..6 {
            module.edit(|edit| edit.replace(inst, info.op, vec![u32::MAX; count]));
            assert!(module.get::<ops::Binary>(inst).is_none() || count >= 2);
            assert!(module.get::<ops::EntryPoint>(inst).is_none() || count >= 3);
            let mask = module.positions(inst, ops::AnyCopyMemory::source_memory_access);
            assert!(mask.end <= count);
            if let Some(access) = module.get_operation::<ops::ImageAccess>(inst) {
                assert_eq!(access.image_operands.offsets(), None);
                read += 1;
            }
        }
    }
    assert!(read > 50);
}
