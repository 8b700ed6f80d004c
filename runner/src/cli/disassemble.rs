//! `spvcheck dis`.

use std::io;
use std::path::PathBuf;

use anstream::{AutoStream, ColorChoice};
use spvcheck_engine::text::dump;

use crate::input::{AssemblyOptions, Input, Spelling, spare};
use crate::os::files;
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::status::Status;
use crate::report::terminal;

pub(super) const ABOUT: &str = "Disassemble a module, to the same text as spirv-dis";

#[derive(clap::Args)]
#[command(about = ABOUT)]
#[command(after_help = "Example:\n  spvcheck dis shader.spv --no-header -o shader.spvasm")]
pub(super) struct Args {
    /// A binary, assembly or a glslang dump; `-` is standard input
    #[arg(default_value = "-")]
    input: PathBuf,

    /// The file to write; `-` is standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,

    /// The notation to print
    #[arg(long, value_enum, default_value_t)]
    format: ListingFormat,

    /// Print ids as numbers rather than friendly names
    #[arg(long)]
    raw_id: bool,

    /// Leave out the header comments
    #[arg(long)]
    no_header: bool,

    /// Do not line opcodes up in a column
    #[arg(long)]
    no_indent: bool,

    /// Indent blocks by their depth in structured control flow
    #[arg(long)]
    nested_indent: bool,

    /// Print blocks in structured order rather than the module's
    #[arg(long)]
    reorder_blocks: bool,

    /// Show the byte offset of each instruction
    #[arg(long)]
    offsets: bool,

    /// Add comments that head sections and repeat decorations
    #[arg(long)]
    comment: bool,

    /// Print instructions that the grammar lacks as OpUnknown
    #[arg(long)]
    handle_unknown_opcodes: bool,

    /// Colour the text; the default on a terminal
    #[arg(long, overrides_with = "no_color")]
    color: bool,

    /// Do not colour the text
    #[arg(long)]
    no_color: bool,

    #[command(flatten)]
    assembly: AssemblyOptions,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum ListingFormat {
    /// Assembly, as spirv-dis prints it
    #[default]
    Spvasm,
    /// A dump, as `glslang -H` prints it
    Glslang,
}

impl Args {
    fn shapes_assembly(&self) -> bool {
        let layout = self.no_header || self.no_indent || self.nested_indent || self.reorder_blocks;
        layout || self.offsets || self.comment || self.handle_unknown_opcodes || self.color
    }

    fn wants_color(&self) -> bool {
        let is_terminal = || AutoStream::choice(&io::stdout()) != ColorChoice::Never;
        self.color || (!self.no_color && files::is_standard_stream(&self.output) && is_terminal())
    }
}

pub(super) fn run(args: Args) -> Result<Status> {
    spare::input(&args.output, &args.input)?;
    spare::test(&args.output)?;
    if args.format == ListingFormat::Glslang {
        return write_dump(&args);
    }
    let input = Input::read(&args.input, args.assembly)?;
    let text = input
        .disassembler(if args.raw_id {
            Spelling::Raw
        } else {
            Spelling::Friendly
        })
        .header(!args.no_header)
        .indent(!args.no_indent)
        .nested_indent(args.nested_indent)
        .reorder_blocks(args.reorder_blocks)
        .offsets(args.offsets)
        .comments(args.comment)
        .unknown_opcodes(args.handle_unknown_opcodes)
        .color(args.wants_color())
        .to_bytes(input.words());
    files::write(
        &args.output,
        &text.map_err(|error| input.binary_error(&error))?,
    )?;
    Ok(Status::Success)
}

fn write_dump(args: &Args) -> Result<Status> {
    if args.shapes_assembly() {
        return Err(Diagnostic::error(
            "a glslang dump has one layout, so it takes none of spirv-dis's flags",
        ));
    }
    let input = Input::read(&args.input, args.assembly)?;
    let text = dump::write(input.words()).map_err(|error| input.binary_error(&error))?;
    if !dump::read(&text).is_ok_and(|read| read.words == input.words()) {
        terminal::report(&Diagnostic::warning(format!(
            "a dump cannot hold all of {}, so this one does not read back",
            input.name()
        )));
    }
    files::write(&args.output, &text)?;
    Ok(Status::Success)
}
