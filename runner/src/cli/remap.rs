//! `spvcheck remap`.

use std::path::PathBuf;

use spvcheck_engine::passes::Registry;

use crate::cli::batch;
use crate::input::{AssemblyOptions, Input};
use crate::oracle::{Engine, Flags};
use crate::report::diagnostic::Result;
use crate::report::status::Status;

/// Names feed the numbering, so they are stripped last. The interface stays, because the stages of a
/// pipeline must still match.
const FLAGS: &str = "--preserve-interface --preserve-spec-constants --eliminate-dead-functions \
    --eliminate-local-single-block --eliminate-local-single-store \
    --eliminate-dead-code-aggressive --canonicalize-ids --strip-debug";

pub(super) const ABOUT: &str =
    "Prepare shaders for a pack: canonical ids, no debug names, no dead declarations";

#[derive(clap::Args)]
#[command(about = ABOUT)]
#[command(after_help = format!(
    "It runs `spvcheck opt {FLAGS}`.\n\nExample:\n  spvcheck remap --out-dir pack shaders/*.spv"
))]
pub(super) struct Args {
    /// Binaries, assembly or glslang dumps
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,

    /// Write each result to this folder, under its input's name
    #[arg(long, value_name = "DIR")]
    out_dir: PathBuf,

    /// Do not verify the modules
    #[arg(long)]
    skip_validation: bool,

    #[command(flatten)]
    assembly: AssemblyOptions,
}

pub(super) fn run(args: Args, registry: &Registry) -> Result<Status> {
    let flags = Flags {
        assembly: args.assembly,
        skip_validation: args.skip_validation,
        ..Flags::parse_line(FLAGS)?
    };
    let transform = Engine::builtin(registry).transform(flags)?;
    batch::convert_all(&args.inputs, &args.out_dir, |input, output| {
        let input = Input::read(input, args.assembly)?;
        let result = transform.optimize(&input)?;
        input.save(result.words(), output, transform.flags().output_spelling())
    })?;
    Ok(Status::Success)
}
