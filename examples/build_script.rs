//! A `build.rs` that optimizes each `shaders/*.spv` of its package into `OUT_DIR`.
//!
//! The package then embeds a shader with `include_bytes!(concat!(env!("OUT_DIR"), "/blur.spv"))`.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use spvcheck_engine::binary::{words_from_bytes, words_to_bytes};
use spvcheck_engine::{OptimizeOptions, optimize};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result {
    println!("cargo::rerun-if-changed=shaders");
    optimize_folder("shaders".as_ref(), env::var("OUT_DIR")?.as_ref())
}

fn optimize_folder(folder: &Path, out_dir: &Path) -> Result {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let path = entry.path();
        if path.extension().is_some_and(|extension| extension == "spv") {
            let shader =
                optimize_file(&path).map_err(|error| format!("{}: {error}", path.display()))?;
            fs::write(out_dir.join(entry.file_name()), shader)?;
        }
    }
    Ok(())
}

fn optimize_file(path: &Path) -> Result<Vec<u8>> {
    let mut options = OptimizeOptions::default();
    options.passes.push("--strip-debug".to_owned());
    // The application binds every resource that the source declares.
    options.pass_options.preserve_bindings = true;
    let words = words_from_bytes(&fs::read(path)?)?;
    Ok(words_to_bytes(&optimize(&words, &options)?))
}

#[test]
fn shaders_are_optimized_and_a_bad_one_is_named() -> Result {
    use spvcheck_engine::text::{assemble, disassemble};

    let shader = assemble(
        r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %spare
        OpExecutionMode %main LocalSize 1 1 1
        OpName %main "main"
        OpDecorate %spare DescriptorSet 0
        OpDecorate %spare Binding 3
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %sampler = OpTypeSampler
        %pointer = OpTypePointer UniformConstant %sampler
        %spare = OpVariable %pointer UniformConstant
        %main = OpFunction %void None %signature
        %start = OpLabel
        %unused = OpLoad %sampler %spare
        OpReturn
        OpFunctionEnd"#,
    )?;
    let (folder, out_dir) = (tempfile::tempdir()?, tempfile::tempdir()?);
    fs::write(
        folder.path().join("blur.spv"),
        words_to_bytes(&shader.words),
    )?;
    fs::write(folder.path().join("notes.txt"), "not a shader")?;
    optimize_folder(folder.path(), out_dir.path())?;
    let text = disassemble(&words_from_bytes(&fs::read(
        out_dir.path().join("blur.spv"),
    )?)?)?;
    assert!(text.contains("Binding 3"), "{text}");
    assert!(
        !text.contains("OpLoad") && !text.contains("OpName"),
        "{text}"
    );

    fs::write(folder.path().join("broken.spv"), "not a shader")?;
    let error = optimize_folder(folder.path(), out_dir.path()).unwrap_err();
    assert!(error.to_string().contains("broken.spv"), "{error}");
    Ok(())
}
