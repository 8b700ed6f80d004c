//! `spvcheck match`, which is also what the binary does when it is called as `FileCheck`.

mod dump;
mod spelling;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use encoding_rs::Encoding;
use spvcheck_checks::{CheckFile, Dialect, Options, ParseErrorKind, Reason, Report, Verdict};

use crate::os::files;
use crate::report::diagnostic::{Diagnostic, Result};
use crate::report::source::Source;
use crate::report::status::Status;
use crate::report::{mismatch, terminal};

pub(super) const ABOUT: &str = "Match CHECK lines against any text, as FileCheck does";

#[derive(clap::Args)]
#[command(about = ABOUT)]
#[command(after_help = "\
Options take one dash or two, and are also read from FILECHECK_OPTS. Called through a link named \
FileCheck, spvcheck runs this command.

Exit status: 0 a match, 1 a mismatch or an unknown option, 2 a bad check file or no answer.

Example:
  spvcheck dis shader.spv | spvcheck match shader.checks --check-prefix=OPT")]
pub(super) struct Args {
    /// The file that holds the directives
    checks: Option<PathBuf>,

    /// The text to check
    #[arg(long, value_name = "FILE", default_value = "-")]
    input_file: PathBuf,
    /// Whose rules the directives follow
    #[arg(long, value_enum, default_value = "llvm")]
    dialect: DialectName,
    /// A word that begins directives [default: CHECK]
    #[arg(long, value_name = "PREFIX")]
    check_prefix: Vec<String>,
    /// Several such words, with commas between
    #[arg(long, value_name = "PREFIXES", value_delimiter = ',')]
    check_prefixes: Vec<String>,
    /// Words that hide the rest of their line [default: COM,RUN]
    #[arg(long, value_name = "PREFIXES", value_delimiter = ',')]
    comment_prefixes: Vec<String>,
    /// Set a variable: -DNAME=text or -D#NAME=expression
    #[arg(short = 'D', value_name = "NAME=VALUE")]
    defines: Vec<OsString>,
    /// A pattern that must not occur between any two matches
    #[arg(long, value_name = "PATTERN")]
    implicit_check_not: Vec<OsString>,
    /// A positive match must cover its whole line
    #[arg(long)]
    match_full_lines: bool,
    /// Do not collapse runs of spaces and tabs
    #[arg(long)]
    strict_whitespace: bool,
    /// Match ASCII letters in either case
    #[arg(long)]
    ignore_case: bool,
    /// Forget variables at each label, unless their names begin with $
    #[arg(long)]
    enable_var_scope: bool,
    /// Accept an empty input
    #[arg(long)]
    allow_empty: bool,
    /// Accept prefixes that no directive uses
    #[arg(long)]
    allow_unused_prefixes: bool,
    /// Let the matches of a -DAG group overlap
    #[arg(long)]
    allow_deprecated_dag_overlap: bool,
    /// Match an id only as a whole, as `test` does: %1 does not match %12
    #[arg(long)]
    whole_ids: bool,
    /// Give up, with status 2, after this much work
    #[arg(long, value_name = "N", default_value_t = Options::default().max_steps)]
    max_match_steps: u64,

    #[command(flatten)]
    dump: dump::Args,
    /// Show the matches too
    #[arg(short, long)]
    verbose: bool,
    /// The same as -v
    #[arg(long)]
    vv: bool,
    /// Use colours even if standard error is not a terminal
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    color: Option<bool>,
}

#[derive(Clone, Copy, ValueEnum)]
enum DialectName {
    /// FileCheck 19
    Llvm,
    /// Effcee, as in SPIRV-Tools' tests
    Effcee,
}

impl Args {
    fn options(&self) -> Options {
        let bytes = |words: &[OsString]| {
            words
                .iter()
                .map(|word| word.as_encoded_bytes().to_vec())
                .collect()
        };
        let mut options = Options::default();
        options.dialect = match self.dialect {
            DialectName::Llvm => Dialect::Llvm,
            DialectName::Effcee => Dialect::Effcee,
        };
        options.prefixes = [self.check_prefix.as_slice(), &self.check_prefixes].concat();
        options.comment_prefixes.clone_from(&self.comment_prefixes);
        options.defines = bytes(&self.defines);
        options.implicit_check_not = bytes(&self.implicit_check_not);
        options.match_full_lines = self.match_full_lines;
        options.strict_whitespace = self.strict_whitespace;
        options.ignore_case = self.ignore_case;
        options.enable_var_scope = self.enable_var_scope;
        options.allow_empty_input = self.allow_empty;
        options.allow_unused_prefixes = self.allow_unused_prefixes;
        options.allow_dag_overlap = self.allow_deprecated_dag_overlap;
        options.whole_ids = self.whole_ids;
        options.max_steps = self.max_match_steps;
        options
    }

    /// Effcee would ignore such a flag, and so check less than was asked.
    fn flag_that_effcee_lacks(&self) -> Option<&'static str> {
        let flags = [
            ("--comment-prefixes", !self.comment_prefixes.is_empty()),
            ("-D", !self.defines.is_empty()),
            ("--implicit-check-not", !self.implicit_check_not.is_empty()),
            ("--match-full-lines", self.match_full_lines),
            ("--ignore-case", self.ignore_case),
            ("--enable-var-scope", self.enable_var_scope),
            ("--whole-ids", self.whole_ids),
        ];
        let given = flags
            .into_iter()
            .find(|&(_, given)| given && matches!(self.dialect, DialectName::Effcee));
        given.map(|(flag, _)| flag)
    }
}

fn command() -> clap::Command {
    <Args as clap::Args>::augment_args(clap::Command::new("match"))
}

/// The whole command line as our parser wants it, if `args` call for `match`.
pub(super) fn respell(args: &[OsString]) -> Option<Vec<OsString>> {
    spelling::respell(args, command)
}

pub(super) fn run(args: Args) -> Result<Status> {
    match args.color {
        Some(true) => anstream::ColorChoice::Always.write_global(),
        Some(false) => anstream::ColorChoice::Never.write_global(),
        None => {}
    }
    if args.dump.wants_help() {
        terminal::print(dump::HELP)?;
        return Ok(Status::Success);
    }
    if let Some(flag) = args.flag_that_effcee_lacks() {
        return Err(Diagnostic::error(format!(
            "the Effcee dialect has no {flag}"
        )));
    }
    let path = args
        .checks
        .as_deref()
        .ok_or_else(|| Diagnostic::error("no check file was given"))?;
    let checks = Text::read(path)?;
    let file = match CheckFile::parse(&checks.bytes, &args.options()) {
        Ok(file) => file,
        Err(error) => {
            terminal::report(&mismatch::parse_error(&error, &checks.source()));
            return Ok(if error.kind == ParseErrorKind::StrayBracket {
                Status::Negative
            } else {
                Status::Unusable
            });
        }
    };
    let input = Text::read(&args.input_file)?;
    let report = file.check(&input.bytes);
    explain(&args, &file, &report, &checks, &input)?;
    Ok(match report.verdict() {
        Verdict::Passed => Status::Success,
        Verdict::Failed => Status::Negative,
        Verdict::Unchecked => Status::Unusable,
    })
}

fn explain(
    args: &Args,
    file: &CheckFile,
    report: &Report,
    checks: &Text,
    input: &Text,
) -> Result<()> {
    /// Each failure costs a search for its nearest line, and the first few say the most.
    const MAX_FAILURES: usize = 20;

    let verbose = args.verbose || args.vv;
    let dumps = args.dump.applies(report.verdict(), verbose);
    if report.failures.is_empty() && !dumps && !verbose {
        return Ok(());
    }
    if report
        .failures
        .iter()
        .any(|failure| failure.reason == Reason::EmptyInput)
    {
        return Err(Diagnostic::error(format!("{} is empty", input.name))
            .help("if it may be, pass --allow-empty"));
    }
    let (checks, input) = (checks.source(), input.source());
    let failures = &report.failures[..report.failures.len().min(MAX_FAILURES)];
    for failure in failures {
        terminal::report(&mismatch::failure(failure, &checks, &input));
    }
    if let more @ 1.. = report.failures.len() - failures.len() {
        terminal::eprintln(&format!("... and {more} more failures"));
    }
    let matches = if verbose {
        report.matches.as_slice()
    } else {
        &[]
    };
    let marked = dump::Marked::new(file, matches, failures, input.text());
    if dumps {
        terminal::eprintln(&marked.dump(&args.dump));
    } else if !matches.is_empty() && args.dump.is_never() {
        terminal::eprintln(&marked.remarks(checks.name(), input.name()));
    }
    Ok(())
}

/// A file's bytes. They are matched as they are, unless a byte-order mark names an encoding.
struct Text {
    name: String,
    bytes: Vec<u8>,
}

impl Text {
    fn read(path: &Path) -> Result<Self> {
        let (name, mut bytes) = (files::input_name(path), files::read(path)?);
        if Encoding::for_bom(&bytes).is_some() {
            bytes = Source::decode(&name, &bytes).text().into();
        }
        Ok(Self { name, bytes })
    }

    /// The text for messages, with each byte at the offset that the matcher knows it by.
    fn source(&self) -> Source {
        let mut text = String::with_capacity(self.bytes.len());
        for chunk in self.bytes.utf8_chunks() {
            text.push_str(&chunk.valid().replace('\r', " "));
            text.extend(chunk.invalid().iter().map(|_| '?'));
        }
        Source::new(&self.name, text)
    }
}
