//! Turns the shaders of a script into modules.

use std::sync::{Arc, LazyLock};

use spvcheck_engine::interp::Stage;
use spvcheck_engine::text::{Assembler, TargetEnv};
use spvcheck_engine::verify::verify;

use super::script::{Code, Language, Script, Shader};
use crate::input::{AssemblyOptions, Compiler, Input, ShaderText};
use crate::oracle::Failure;
use crate::report::diagnostic::Diagnostic;
use crate::report::source::Source;

/// A script is for SPIR-V 1.0 unless it says otherwise.
pub(super) const COMPILER: Compiler = Compiler::Glslang { minor: 0 };

const PASSTHROUGH: &str = r#"
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint Vertex %main "main" %given %position
    OpDecorate %given Location 0
    OpDecorate %position BuiltIn Position
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %float = OpTypeFloat 32
    %vec4 = OpTypeVector %float 4
    %input = OpTypePointer Input %vec4
    %output = OpTypePointer Output %vec4
    %given = OpVariable %input Input
    %position = OpVariable %output Output
    %main = OpFunction %void None %signature
    %start = OpLabel
    %value = OpLoad %vec4 %given
    OpStore %position %value
    OpReturn
    OpFunctionEnd
"#;

/// The module of each shader that is not `PASSTHROUGH`.
pub(super) fn compile(source: &Source, script: &Script) -> Result<Vec<Input>, Failure> {
    let mut modules = Vec::new();
    for shader in &script.shaders {
        let Some(code) = &shader.code else { continue };
        modules.push(match code.language {
            Language::Assembly => assemble(source, script, code)?,
            Language::Glsl => compile_glsl(source, shader, code)?,
        });
    }
    Ok(modules)
}

/// The words of every shader, given those of the ones that are not `PASSTHROUGH`.
pub(super) fn with_passthroughs<'a>(script: &Script, modules: &'a [Vec<u32>]) -> Vec<&'a [u32]> {
    static WORDS: LazyLock<Vec<u32>> = LazyLock::new(|| {
        let assembly = Assembler::new().target_env(spirv(0)).assemble(PASSTHROUGH);
        assembly.expect("the text above is well formed").words
    });
    let mut given = modules.iter();
    let words = |shader: &Shader| match shader.code {
        Some(_) => given.next().map_or(&[][..], Vec::as_slice),
        None => &WORDS,
    };
    script.shaders.iter().map(words).collect()
}

fn spirv(minor: u8) -> TargetEnv {
    TargetEnv::from_version(u32::from_be_bytes([0, 1, minor, 0])).unwrap_or_default()
}

fn assemble(source: &Source, script: &Script, code: &Code) -> Result<Input, Diagnostic> {
    // Empty lines stand for the script above, so that messages give the script's line numbers.
    let text = "\n".repeat(code.first_line - 1) + &source.text()[code.span.clone()];
    let text = Arc::new(Source::new(source.name(), text));
    let assemble = |default| {
        let options = AssemblyOptions {
            target_env: code.target_env.or(Some(default)),
            ..AssemblyOptions::default()
        };
        Input::from_source(&text, options)
    };
    let first = assemble(spirv(0))?;
    // The conformance suite sets the version outside some scripts, which then only ask for it.
    let asks_for_1_4 = script.needs.iter().any(|name| name == "VK_KHR_spirv_1_4");
    if asks_for_1_4 && !verify(first.module()?).is_empty() {
        return assemble(spirv(4));
    }
    Ok(first)
}

fn compile_glsl(source: &Source, shader: &Shader, code: &Code) -> Result<Input, Failure> {
    let name = match shader.stage {
        Stage::Vertex => "shader.vert",
        Stage::Fragment => "shader.frag",
        _ => "shader.comp",
    };
    let bytes = COMPILER.compile(&ShaderText {
        source,
        span: code.span.clone(),
        path: name.as_ref(),
        target_env: code.target_env,
        with_lines: false,
    })?;
    let name = format!("{}:{}", source.name(), shader.line);
    Ok(Input::from_bytes(name, bytes, AssemblyOptions::default())?)
}
