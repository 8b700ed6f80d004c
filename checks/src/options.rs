//! What a caller can choose about parsing and matching.

/// Whose rules the directives follow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// LLVM's FileCheck, version 19.
    #[default]
    Llvm,
    /// Effcee, which SPIRV-Tools' tests use.
    Effcee,
}

/// How to read and match a check file. Most fields are FileCheck's flags of the same name.
///
/// The Effcee dialect reads only `prefixes`, `allow_unused_prefixes` and `max_steps`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Whose rules the directives follow.
    pub dialect: Dialect,
    /// The words that begin a directive. None means `CHECK`.
    pub prefixes: Vec<String>,
    /// The words that hide the rest of their line. None means `COM` and `RUN`.
    pub comment_prefixes: Vec<String>,
    /// Variables set before matching: `NAME=text` or `#NAME=expression`.
    pub defines: Vec<Vec<u8>>,
    /// Patterns that must not occur between any two matches.
    pub implicit_check_not: Vec<Vec<u8>>,
    /// A positive match must cover its whole line.
    pub match_full_lines: bool,
    /// Runs of spaces and tabs are not collapsed.
    pub strict_whitespace: bool,
    /// ASCII letters match in either case.
    pub ignore_case: bool,
    /// Each label forgets the variables whose names do not begin with `$`.
    pub enable_var_scope: bool,
    /// An empty input is matched like any other.
    pub allow_empty_input: bool,
    /// One prefix in use is enough.
    pub allow_unused_prefixes: bool,
    /// The matches of a `-DAG` group may overlap.
    pub allow_dag_overlap: bool,
    /// In a positive check, an id matches only a whole id: `%1` does not match `%12`.
    pub whole_ids: bool,
    /// The work allowed on one input. Each byte of input adds 32 steps.
    pub max_steps: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            dialect: Dialect::default(),
            prefixes: Vec::new(),
            comment_prefixes: Vec::new(),
            defines: Vec::new(),
            implicit_check_not: Vec::new(),
            match_full_lines: false,
            strict_whitespace: false,
            ignore_case: false,
            enable_var_scope: false,
            allow_empty_input: false,
            allow_unused_prefixes: false,
            allow_dag_overlap: false,
            whole_ids: false,
            max_steps: 300_000_000,
        }
    }
}

impl Options {
    pub(crate) fn check_prefixes(&self) -> Vec<&str> {
        or_default(&self.prefixes, &["CHECK"])
    }

    pub(crate) fn hiding_prefixes(&self) -> Vec<&str> {
        or_default(&self.comment_prefixes, &["COM", "RUN"])
    }
}

fn or_default<'a>(given: &'a [String], default: &[&'a str]) -> Vec<&'a str> {
    if given.is_empty() {
        default.to_vec()
    } else {
        given.iter().map(String::as_str).collect()
    }
}
