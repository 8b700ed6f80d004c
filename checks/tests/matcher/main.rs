//! The matcher, through its public API.

mod effcee;
mod failures;
mod filecheck;
mod limits;
mod numeric;
mod properties;
mod regexes;
mod whole_ids;

use spvcheck_checks::{CheckFile, Options, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Outcome {
    Pass,
    Fail,
    Unchecked,
    Refused,
}

fn options(change: impl FnOnce(&mut Options)) -> Options {
    let mut options = Options::default();
    change(&mut options);
    options
}

fn outcome(options: &Options, checks: &str, input: &str) -> Outcome {
    match CheckFile::parse(format!("{checks}\n").as_bytes(), options)
        .map(|file| file.check(input.as_bytes()).verdict())
    {
        Ok(Verdict::Passed) => Outcome::Pass,
        Ok(Verdict::Failed) => Outcome::Fail,
        Ok(Verdict::Unchecked) => Outcome::Unchecked,
        Err(_) => Outcome::Refused,
    }
}

/// Asserts the outcome of each check file on its input.
#[track_caller]
fn expect(options: &Options, cases: &[(&str, &str, Outcome)]) {
    for &(checks, input, expected) in cases {
        assert_eq!(
            outcome(options, checks, input),
            expected,
            "{checks:?} on {input:?}"
        );
    }
}

/// Asserts that each check file is refused.
#[track_caller]
fn expect_refused(options: &Options, files: &[&str]) {
    for checks in files {
        assert_eq!(
            outcome(options, checks, "text"),
            Outcome::Refused,
            "{checks:?}"
        );
    }
}
