//! What a pass in another crate needs: editor helpers, arguments, debug text, and one call to run it.

use std::sync::{Arc, Mutex};

use spvcheck_engine::grammar::{Capability, Decoration, Dim, Glsl, Op, StorageClass};
use spvcheck_engine::ir::{At, Editor, Id, ImageType, Inst, Module, Section};
use spvcheck_engine::passes::{Pass, PassError, Pipeline, Rewrite};
use spvcheck_engine::text::{Assembler, disassemble};
use spvcheck_engine::verify::verify;
use spvcheck_engine::{OptimizeError, OptimizeOptions, optimize};

const SHADER: &str = r#"OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Vertex %main "main"
OpName %sum "two
lines"
%void = OpTypeVoid
%signature = OpTypeFunction %void
%number = OpTypeFloat 32
%half = OpConstant %number 0.5
%main = OpFunction %void None %signature
%7 = OpLabel
%sum = OpFAdd %number %half %half
OpReturn
OpFunctionEnd"#;

fn shader(environment: &str) -> Module {
    let assembler = Assembler::new().target_env(environment.parse().unwrap());
    let assembly = assembler.assemble(SHADER).unwrap();
    let mut module = Module::from_words(&assembly.words).unwrap();
    module.set_id_spellings(assembly.names);
    module
}

fn first(module: &Module, op: Op) -> Inst {
    module
        .instructions()
        .find(|&inst| module.op(inst) == op)
        .unwrap()
}

/// The listing of the shader after `changes`, which must leave it valid.
fn edited(environment: &str, changes: impl FnOnce(&mut Editor<'_>)) -> String {
    let mut module = shader(environment);
    module.edit(changes);
    let words = module.to_words();
    assert_eq!(verify(&Module::from_words(&words).unwrap()), []);
    disassemble(&words).unwrap()
}

#[track_caller]
fn assert_once(listing: &str, lines: &[&str]) {
    for line in lines {
        assert_eq!(listing.matches(line).count(), 1, "{line}\n{listing}");
    }
}

#[test]
fn types_constants_and_declarations_are_added_once() {
    let declare = |edit: &mut Editor<'_>| {
        edit.add_capability(Capability::Shader);
        edit.add_capability(Capability::Float64);
        edit.add_extension("SPV_KHR_16bit_storage");
        edit.import("NonSemantic.DebugPrintf");
        edit.float_type(64);
        let (float, one, three) = (
            edit.float_type(32),
            edit.float_constant(1.0),
            edit.uint_constant(3),
        );
        let vector = edit.vector_type(float, 2);
        edit.composite_constant(vector, [one, one]);
        let matrix = edit.matrix_type(vector, 4);
        let array = edit.array_type(matrix, three);
        edit.struct_type([array, float]);
        edit.function_type(float, [vector]);
        let mut image = ImageType::new(float, Dim::Cube);
        image.depth = None;
        let image = edit.image_type(image);
        edit.sampled_image_type(image);
        let sampler = edit.sampler_type();
        edit.runtime_array_type(sampler);
    };
    let listing = edited("spv1.3", |edit| {
        declare(edit);
        declare(edit);
    });
    assert_once(
        &listing,
        &[
            "OpCapability Shader",
            "OpCapability Float64",
            r#"OpExtension "SPV_KHR_16bit_storage""#,
            r#"OpExtension "SPV_KHR_non_semantic_info""#,
            r#"OpExtInstImport "NonSemantic.DebugPrintf""#,
            "OpTypeFloat 32",
            "OpTypeFloat 64",
            "OpConstantComposite %v2float %float_1 %float_1",
            "OpTypeStruct %_arr_mat4v2float_uint_3 %float",
            "OpTypeFunction %float %v2float",
            "OpTypeImage %float Cube 2 0 0 1 Unknown",
            "OpTypeSampledImage",
            "OpTypeRuntimeArray",
        ],
    );
}

#[test]
fn an_interface_lists_what_its_version_allows() {
    let add_variables = |edit: &mut Editor<'_>| {
        let float = edit.float_type(32);
        let values = edit.add_strided_array(float, None, 4);
        let block = edit.add_struct([values]);
        assert_ne!(edit.add_struct([values]), block);
        edit.decorate(block, Decoration::Block, &[]);
        edit.decorate_member(block, 0, Decoration::Offset, &[0]);
        let log = edit.add_global_variable(StorageClass::StorageBuffer, block);
        let level = edit.add_global_variable(StorageClass::Output, float);
        edit.set_name(log, "draft");
        edit.set_name(log, "log");
        edit.set_name(level, "level");
        let entry = first(edit, Op::EntryPoint);
        for variable in [log, level, log, level] {
            edit.add_to_interface(entry, variable);
        }
    };
    assert_once(
        &edited("spv1.3", add_variables),
        &[
            "\"main\" %level\n",
            "OpName %log \"log\"",
            "ArrayStride 4",
            "0 Offset 0",
        ],
    );
    assert_once(
        &edited("spv1.4", add_variables),
        &["\"main\" %log %level\n"],
    );
}

#[test]
fn code_is_shown_in_the_ids_of_its_source_in_the_middle_of_an_edit() {
    let listing = edited("spv1.3", |edit| {
        let add = first(edit, Op::FAdd);
        let (sum, ty) = (edit.result(add), edit.result_type(add));
        let two = edit.float_constant(2.0);
        let root = edit.add_glsl(At::After(add), Glsl::Pow, ty, [sum, two]);
        assert_eq!(
            [sum, two, root].map(|id| edit.show_id(id)),
            ["%sum", "%number_2", "%10"]
        );
        assert_eq!(
            edit.show_instruction(first(edit, Op::Constant)),
            "%half = OpConstant %number 0.5"
        );
        assert_eq!(
            edit.show_function(edit.functions().next().unwrap()),
            "%main = OpFunction %void None %signature\n%7 = OpLabel\n%sum = OpFAdd %number %half %half\n\
             %10 = OpExtInst %number %9 Pow %sum %number_2\nOpReturn\nOpFunctionEnd"
        );
    });
    assert_once(&listing, &["GLSL.std.450"]);

    let binary = Module::from_words(&shader("spv1.3").to_words()).unwrap();
    assert_eq!(
        binary.show_instruction(first(&binary, Op::Constant)),
        "%float_0_5 = OpConstant %float 0.5"
    );
}

type Log = Arc<Mutex<Vec<String>>>;

const ECHO: Pass = Pass::new("echo", "logs its argument", &[], |cx| {
    let log: &Log = cx.config().ok_or(PassError::Refused("no log".to_owned()))?;
    log.lock().unwrap().push(cx.text_argument().to_owned());
    Ok(())
})
.with_text_argument("what to log", |text| {
    if text.is_empty() {
        Err("needs some text")
    } else {
        Ok(())
    }
});

#[test]
fn a_pass_gets_its_text_and_its_configuration() {
    let (words, log) = (shader("spv1.3").to_words(), Log::default());
    let mut options = OptimizeOptions::default();
    options.registry.add_configured(ECHO, Arc::clone(&log));
    options.passes = vec!["--echo=0:1 a=b".to_owned(), "--echo=7".to_owned()];
    assert_eq!(optimize(&words, &options).unwrap(), words);
    assert_eq!(*log.lock().unwrap(), ["0:1 a=b", "7"]);

    let parse = |flag| Pipeline::parse(&options.registry, [flag]);
    assert_eq!(parse("--echo=0:1").unwrap().steps()[0].flag(), "--echo=0:1");
    assert_eq!(
        parse("--echo").unwrap_err().to_string(),
        "`--echo` needs some text"
    );

    options.registry.add(ECHO);
    assert_eq!(
        optimize(&words, &options).unwrap_err().to_string(),
        "--echo: no log"
    );
}

#[test]
fn optimize_says_whether_the_input_or_the_output_is_at_fault() {
    const BREAK: Rewrite = Rewrite::new("break", "adds an invalid type");
    const FAULTY: Pass = Pass::new("faulty", "breaks the module", &[BREAK], |cx| {
        let place = first(cx, Op::TypeVoid);
        cx.rewrite(BREAK, place, |edit| {
            edit.add_value(At::EndOf(Section::Globals), Op::TypeFloat, Id::NONE, [32])
        })?;
        Ok(())
    });
    let mut options = OptimizeOptions::default();
    options.passes = vec!["--faulty".to_owned()];
    let words = shader("spv1.3").to_words();
    assert!(matches!(
        optimize(&words, &options),
        Err(OptimizeError::Flag(_))
    ));
    options.registry.add(FAULTY);
    assert!(matches!(
        optimize(&words, &options),
        Err(OptimizeError::InvalidOutput(_))
    ));
    assert!(matches!(
        optimize(&words[..3], &options),
        Err(OptimizeError::UnreadableInput(_))
    ));

    options.verify = None;
    let broken = optimize(&words, &options).unwrap();
    let error = optimize(&broken, &OptimizeOptions::default()).unwrap_err();
    assert!(
        error.to_string().starts_with("the input is invalid:\n  %"),
        "{error}"
    );
}
