//! Matches `CHECK:` directives against plain text, as FileCheck 19 or Effcee would.
//!
//! ```
//! use spvcheck_checks::{CheckFile, Options, Verdict};
//!
//! let checks = b"CHECK: [[x:%[0-9]+]] = OpLoad\nCHECK-NEXT: OpReturnValue [[x]]\n";
//! let file = CheckFile::parse(checks, &Options::default())?;
//! assert_eq!(file.check(b"%7 = OpLoad\nOpReturnValue %7\n").verdict(), Verdict::Passed);
//!
//! let input = b"%7 = OpLoad\nOpReturnValue %8\n";
//! let failure = &file.check(input).failures[0];
//! assert_eq!(failure.directive.line, 2);
//! assert_eq!(&input[failure.nearest_line(input).unwrap()], b"OpReturnValue %8");
//! # Ok::<(), spvcheck_checks::ParseError>(())
//! ```
//!
//! Texts are bytes. Every span is a range of bytes in the text as it was passed in, whatever a
//! dialect does to spaces and line ends. Nothing here prints: errors and failures are data.
//!
//! Items that are hidden from this documentation serve the `spvcheck` crate. Do not rely on them:
//! they may change in any release.

mod directive;
mod effcee;
mod error;
mod limits;
mod llvm;
mod nearest;
mod options;
mod posix;
mod report;

#[doc(hidden)]
pub use directive::Literal;
pub use directive::{Directive, Kind};
pub use error::{ParseError, ParseErrorKind};
pub use options::{Dialect, Options};
#[doc(hidden)]
pub use report::Match;
pub use report::{Failure, Reason, Report, Variable, Verdict};

/// The parsed directives of a check file, ready to be matched against any number of inputs.
#[derive(Debug)]
pub struct CheckFile(Checks);

#[derive(Debug)]
enum Checks {
    Llvm(Box<llvm::Checks>),
    Effcee(effcee::Checks),
}

impl CheckFile {
    /// Finds and parses the directives in `text`.
    ///
    /// # Errors
    ///
    /// When a directive or an option is malformed, or a prefix has no directive.
    pub fn parse(text: &[u8], options: &Options) -> Result<Self, ParseError> {
        Ok(Self(match options.dialect {
            Dialect::Llvm => Checks::Llvm(Box::new(llvm::Checks::parse(text, options)?)),
            Dialect::Effcee => Checks::Effcee(effcee::Checks::parse(text, options)?),
        }))
    }

    /// The file's directives, in order.
    pub fn directives(&self) -> impl Iterator<Item = &Directive> {
        let directives: Box<dyn Iterator<Item = &Directive>> = match &self.0 {
            Checks::Llvm(checks) => Box::new(checks.directives()),
            Checks::Effcee(checks) => Box::new(checks.directives()),
        };
        directives
    }

    /// Matches the directives against `input`.
    pub fn check(&self, input: &[u8]) -> Report {
        match &self.0 {
            Checks::Llvm(checks) => checks.check(input),
            Checks::Effcee(checks) => checks.check(input),
        }
    }
}

fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
