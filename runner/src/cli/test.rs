//! `spvcheck test`.

use std::path::PathBuf;

use spvcheck_engine::passes::Registry;

use crate::harness::{self, Config, Launcher, Options};
use crate::report::diagnostic::Result;
use crate::report::status::Status;

pub(super) const ABOUT: &str = "Run test files, in parallel";

/// clap's own layout, which libtest-mimic's flags would replace when they are flattened in.
const HELP_TEMPLATE: &str =
    "{about-with-newline}\n{usage-heading} {usage}\n\n{all-args}{after-help}";

#[derive(clap::Args)]
#[command(about = ABOUT, long_about = None, help_template = HELP_TEMPLATE)]
#[command(mut_arg("filter", |filter| filter.long("filter").value_name("TEXT").help("Run only the tests whose name holds this text")))]
#[command(
    after_help = "Examples:\n  spvcheck test corpus --filter inline\n  spvcheck test corpus --tool spirv-opt --junit report.xml"
)]
pub(super) struct Args {
    /// Test files, and folders to search for them
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    options: Options,
}

pub(super) fn run(args: Args, registry: &Registry, config: &Config) -> Result<Status> {
    harness::run(
        &args.paths,
        args.options,
        registry,
        config,
        Launcher::CommandLine,
    )
}
