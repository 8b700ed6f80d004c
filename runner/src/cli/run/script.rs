//! Running an Amber script.

use std::path::PathBuf;
use std::sync::Arc;

use spvcheck_engine::interp::Limits;
use spvcheck_engine::passes::Registry;

use super::Args;
use crate::amber::Amber;
use crate::input::spare;
use crate::oracle::{Failure, Flags};
use crate::os::files;
use crate::report::diagnostic::Diagnostic;
use crate::report::source::Source;
use crate::report::status::Status;
use crate::report::terminal;

#[derive(clap::Args)]
pub(super) struct ScriptArgs {
    /// Save the framebuffer that was drawn last, as a PNG file
    #[arg(long, value_name = "FILE")]
    image: Option<PathBuf>,

    /// Print what the buffers hold in the end: all of them, or those of these names
    #[arg(long, value_name = "BUFFER", num_args = 0.., require_equals = true, value_delimiter = ',')]
    print: Option<Vec<String>>,
}

impl ScriptArgs {
    pub(super) fn first_given(&self) -> Option<&'static str> {
        (self.image.as_ref().map(|_| "--image")).or(self.print.as_ref().map(|_| "--print"))
    }
}

pub(super) fn run(
    args: &Args,
    source: Arc<Source>,
    registry: &Registry,
) -> Result<Status, Failure> {
    let ScriptArgs { image, print } = &args.script;
    if let Some(path) = image {
        spare::input(path, &args.file)?;
        spare::test_parts(path)?;
    }
    let amber = Amber::parse(source, &args.file, args.limits.over(Limits::default()))?
        .in_child(args.device.child(args.engine.timeout()));
    let flags = match &args.passes {
        Some(flags) => Flags::parse_line(flags)?,
        None => amber.passes()?.unwrap_or_default(),
    };
    let transform = args.engine.engine(registry)?.transform(flags)?;
    let modules = amber.transformed(&transform).map_err(|it| it.failure())?;
    let outcome = amber.run(&modules, true)?;
    outcome.failures.iter().for_each(terminal::report);
    if let Some(path) = image {
        files::write(path, &outcome.png()?)?;
    }
    let summary = match (outcome.failed, amber.expectation_count()) {
        (_, 0) if args.script.first_given().is_none() => {
            let error = Diagnostic::error("the script has no EXPECT, so it checks nothing")
                .context(files::input_name(&args.file))
                .help(
                    "add one, see its buffers with --print, or save its framebuffer with --image",
                );
            return Err(error.into());
        }
        (_, 0) => "the script has no EXPECT, so nothing was checked".to_owned(),
        (0, count) => format!("{count} of {count} expectations met"),
        (failed, count) => format!("{failed} of {count} expectations failed"),
    };
    let buffers = print
        .as_ref()
        .map(|names| amber.show_buffers(&outcome, names));
    let text = buffers.transpose()?.unwrap_or_default() + &summary;
    match image.as_deref().is_some_and(files::is_standard_stream) {
        true => terminal::eprintln(&text),
        false => terminal::println(&text)?,
    }
    Ok(Status::success_if(outcome.failed == 0))
}
