//! `spvcheck new`.

use std::path::{Path, PathBuf};

use spvcheck_engine::passes::Registry;

use crate::bless::{self, Change, Mode, Plan};
use crate::case::TestLimits;
use crate::input::{Compiler, Input, Spelling};
use crate::oracle::{EngineArgs, Flags};
use crate::os::files;
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::source::Source;
use crate::report::status::Status;
use crate::report::terminal;

pub(super) const ABOUT: &str = "Make a test from a module and some passes";

#[derive(clap::Args)]
#[command(about = ABOUT)]
#[command(
    after_help = "Example:\n  spvcheck new corpus/ccp/switch.spvasm --from shader.spv --passes '--ssa-rewrite --ccp'"
)]
pub(super) struct Args {
    /// The test to write; its name ends in .spvasm, or as that of the shader does
    file: PathBuf,

    /// A binary, assembly, a glslang dump or a shader's source; `-` is standard input
    #[arg(long, value_name = "MODULE")]
    from: PathBuf,

    /// The flags for the test's PASSES line
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    passes: String,

    /// Check only what the passes change
    #[arg(long, conflicts_with = "golden")]
    narrow: bool,

    /// Expect a golden file beside the test, instead of checks
    #[arg(long)]
    golden: bool,

    /// The passes are meant to change results, so do not compare them
    #[arg(long)]
    behaviour_changes: bool,

    /// Replace the test if it exists
    #[arg(long)]
    force: bool,

    #[command(flatten)]
    engine: EngineArgs,
}

pub(super) fn run(args: Args, registry: &Registry) -> Result<Status> {
    let path = &args.file;
    let keeps_source = !files::has_extension(path, "spvasm");
    let is_shader = || {
        let source = Source::read(&args.from).ok()?;
        Compiler::for_file(path, &source).ok()?
    };
    if keeps_source && (path.extension() != args.from.extension() || is_shader().is_none()) {
        return Err(
            Diagnostic::error(format!("{} would not be found as a test", path.display()))
                .help("end its name in .spvasm, or as that of the shader's source does"),
        );
    }
    let golden = args.golden.then(|| path.with_extension("golden"));
    if let Some(taken) = [path]
        .into_iter()
        .chain(&golden)
        .find(|path| path.exists() && !args.force)
    {
        return Err(
            Diagnostic::error(format!("{} already exists", taken.display()))
                .help("--force replaces it"),
        );
    }

    let engine = args.engine.engine(registry)?;
    let flags = Flags::parse_line(&args.passes)?;
    let input = Input::read(&args.from, flags.assembly)?;
    let keeps_numbers = flags.assembly.preserve_numeric_ids && input.names().is_none();
    // Run on the module as given, so that a fault is shown at its own lines.
    let is_unchanged = engine.transform(flags)?.apply(&input)?.words() == input.words();

    let header = |mark| header(&args, golden.as_deref(), is_unchanged, mark);
    let text = match (keeps_source, keeps_numbers) {
        (true, _) => with_header(&header("// "), Source::read(&args.from)?.text()),
        (_, true) => header("; ") + &bless::test_body(&input, Spelling::Raw)?,
        _ => header("; ") + &bless::test_body(&input, Spelling::Original)?,
    };
    let source = || Source::new(path.display().to_string(), text.clone());
    let mode = Mode {
        narrow: args.narrow,
        force: false,
    };
    let mut plan = match Plan::for_source(path, source(), &engine, mode, TestLimits::default()) {
        Ok(plan) => plan.unwrap_or_default(),
        Err(error) => {
            terminal::report(&error.note("no test was written"));
            return Ok(Status::Negative);
        }
    };
    if plan.changes.iter().all(|change| change.path != *path) {
        plan.changes.push(Change::of(path, &source(), text.clone()));
    }
    super::bless::carry_out(&plan, false)?;
    if is_unchanged {
        terminal::report(&Diagnostic::warning(
            "the passes change nothing, so the test expects UNCHANGED",
        ));
    }
    Ok(Status::Success)
}

/// GLSL for OpenGL ES takes nothing before its `#version`, not even a comment.
fn with_header(header: &str, shader: &str) -> String {
    match shader.split_once('\n') {
        Some((first, rest)) if first.starts_with("#version") => format!("{first}\n{header}{rest}"),
        _ => format!("{header}{shader}"),
    }
}

fn header(args: &Args, golden: Option<&Path>, is_unchanged: bool, mark: &str) -> String {
    let mut lines = vec![format!(
        "PASSES: {}",
        args.passes.trim().replace(['\n', '\r'], " ")
    )];
    lines.extend(
        args.behaviour_changes
            .then(|| "BEHAVIOUR: changes".to_owned()),
    );
    match golden.and_then(Path::file_name) {
        _ if is_unchanged => lines.push("UNCHANGED".to_owned()),
        Some(name) => lines.push(format!("GOLDEN: {}", name.display())),
        None => {}
    }
    lines
        .iter()
        .flat_map(|line| [mark, line, "\n"])
        .chain(["\n"])
        .collect()
}
