//! The flags of `opt`, which are also those of a `PASSES` line and of `--passes`.

use spvcheck_engine::verify::Target;

use super::relaxations::Relaxations;
use crate::input::{AssemblyOptions, Spelling};
use crate::report::diagnostic::Diagnostic;
use crate::report::source::Source;

/// A flag that is no pass: its spelling, the name of its value if it takes one, and its help.
pub(crate) type OptionHelp = (&'static str, Option<&'static str>, &'static str);

#[rustfmt::skip]
pub(crate) const OPTIONS: [OptionHelp; 13] = [
    ("--target-env", Some("ENV"), "Set the SPIR-V version of assembly, as vulkan1.1 or spv1.3 do"),
    ("--skip-validation", None, "Do not verify the module"),
    ("--validate-after-all", None, "Verify the output of every pass too"),
    ("--preserve-numeric-ids", None, "Give `%12` in assembly the number 12"),
    ("--preserve-bindings", None, "Keep unused resources"),
    ("--preserve-interface", None, "Keep every variable that an entry point lists"),
    ("--preserve-spec-constants", None, "Keep unused specialization constants"),
    ("--fuel", Some("N"), "Stop after N rewrites"),
    ("--max-instructions", Some("N"), "Refuse to grow a module past N instructions"),
    ("--max-id-bound", Some("N"), "Refuse to take the id bound past N"),
    ("-Oconfig", Some("FILE"), "Read flags from a file, in which # starts a comment line"),
    ("--friendly-names", None, "Name ids in text output as spirv-dis does"),
    ("--raw-id", None, "Number ids in text output"),
];

const CONFIG: &str = "-Oconfig=";

/// Whether after `pass` the spellings of the input belong to other ids.
pub(crate) fn renumbers(pass: &str) -> bool {
    matches!(pass, "--canonicalize-ids" | "--compact-ids")
}

/// A pass's flag without its dashes and its argument.
pub(crate) fn pass_name(flag: &str) -> &str {
    let name = flag.trim_start_matches('-');
    name.split('=').next().unwrap_or(name)
}

/// Passes that fix specialization constants, or give them other defaults.
const FREEZING: [&str; 2] = ["--freeze-spec-const", "--set-spec-const-default-value"];

/// Passes whose argument spirv-opt also reads from the next word.
const WITH_NEXT_WORD: [&str; 3] = [
    "--set-spec-const-default-value",
    "--convert-to-sampled-image",
    "--loop-unroll-partial",
];

/// The flags that stand for lists of passes.
pub(crate) const PRESETS: [&str; 3] = ["-O", "-Os", LEGALIZE];
const LEGALIZE: &str = "--legalize-hlsl";

/// Whether `flag`, given without `=`, takes the next word as its value.
pub(crate) fn takes_value(flag: &str) -> bool {
    let is_option = |&(known, value, _): &OptionHelp| known == flag && value.is_some();
    OPTIONS.iter().any(is_option) || WITH_NEXT_WORD.contains(&flag)
}

/// A flag that cannot be used.
#[derive(Debug)]
pub(crate) struct FlagError {
    /// The part of the flags at fault, for pointing at it.
    pub(crate) flag: String,
    pub(crate) message: String,
}

impl From<FlagError> for Diagnostic {
    fn from(error: FlagError) -> Self {
        Diagnostic::error(error.message)
    }
}

/// Flags, sorted by whom they concern. Passes are not yet looked up.
#[derive(Clone, Debug, Default)]
pub(crate) struct Flags {
    /// The passes in order, `-O` and `-Os` among them, and whatever else is not an option.
    pub(crate) passes: Vec<String>,
    /// The options that change what passes do: `--preserve-bindings` and the like.
    pub(crate) pass_options: Vec<String>,
    pub(crate) assembly: AssemblyOptions,
    pub(crate) relaxations: Relaxations,
    pub(crate) skip_validation: bool,
    pub(crate) validate_after_all: bool,
    pub(crate) fuel: Option<u64>,
    /// What `--friendly-names` or `--raw-id` asks for.
    pub(crate) spelling: Option<Spelling>,
}

impl Flags {
    /// Reads flags that are written as one string, with a shell's quoting.
    pub(crate) fn parse_line(line: &str) -> Result<Self, FlagError> {
        let unclosed = || FlagError {
            flag: line.to_owned(),
            message: "the flags have an unclosed quote".to_owned(),
        };
        Self::parse(shlex::split(line).ok_or_else(unclosed)?)
    }

    pub(crate) fn parse(words: impl IntoIterator<Item = String>) -> Result<Self, FlagError> {
        let mut flags = Self::default();
        for word in Self::joined(words) {
            match word.strip_prefix(CONFIG) {
                Some(path) => flags.add_file(path)?,
                None => flags.add(word)?,
            }
        }
        Ok(flags)
    }

    /// `words`, with each value joined to its flag by `=`.
    fn joined(words: impl IntoIterator<Item = String>) -> Vec<String> {
        let (mut words, mut joined) = (words.into_iter(), Vec::new());
        while let Some(mut word) = words.next() {
            if takes_value(&word) {
                word = format!("{word}={}", words.next().unwrap_or_default());
            }
            joined.push(word);
        }
        joined
    }

    fn add_file(&mut self, path: &str) -> Result<(), FlagError> {
        let refuse = |message: String| FlagError {
            flag: format!("{CONFIG}{path}"),
            message,
        };
        let source = Source::read(path.as_ref()).map_err(|error| refuse(error.to_string()))?;
        for (number, line) in (1..).zip(source.text().lines()) {
            let words = line
                .split_whitespace()
                .take_while(|word| !word.starts_with('#'));
            for word in Self::joined(words.map(str::to_owned)) {
                let added = match word.starts_with(CONFIG) {
                    true => Err("a file of flags cannot name another".to_owned()),
                    false => self.add(word).map_err(|error| error.message),
                };
                added.map_err(|message| refuse(format!("{path}:{number}: {message}")))?;
            }
        }
        Ok(())
    }

    /// What the verifier holds the input and the output to.
    pub(crate) fn target(&self) -> Target {
        self.relaxations.target(self.assembly.target_env)
    }

    fn add(&mut self, word: String) -> Result<(), FlagError> {
        let (flag, value) = word.split_once('=').unwrap_or((&word, ""));
        let refuse = |message: String| FlagError {
            flag: flag.to_owned(),
            message,
        };
        match (flag, value) {
            ("--target-env", name) => {
                self.assembly.target_env =
                    Some(name.parse().map_err(|error| refuse(format!("{error}")))?);
            }
            ("--fuel", count) => {
                self.fuel = Some(
                    count
                        .parse()
                        .map_err(|_| refuse("`--fuel` needs a whole number".to_owned()))?,
                );
            }
            ("--preserve-numeric-ids", "") => self.assembly.preserve_numeric_ids = true,
            ("--skip-validation", "") => self.skip_validation = true,
            ("--validate-after-all", "") => self.validate_after_all = true,
            ("--friendly-names", "") => self.spelling = Some(Spelling::Friendly),
            ("--raw-id", "") => self.spelling = Some(Spelling::Raw),
            (LEGALIZE, "") => {
                self.relaxations.add("--before-hlsl-legalization");
                self.passes.push(word);
            }
            _ if self.relaxations.add(&word) => {}
            _ if OPTIONS.iter().any(|&(known, ..)| known == flag) => self.pass_options.push(word),
            _ => self.passes.push(word),
        }
        Ok(())
    }

    /// Whether the passes are meant to take specialization constants out of the application's hands.
    pub(crate) fn freezes_constants(&self) -> bool {
        let mut names = self.passes.iter().filter_map(|pass| pass.split('=').next());
        names.any(|name| FREEZING.contains(&name))
    }

    /// How to spell the ids of the output.
    pub(crate) fn output_spelling(&self) -> Spelling {
        self.spelling
            .unwrap_or(if self.passes.iter().any(|pass| renumbers(pass)) {
                Spelling::Raw
            } else {
                Spelling::Original
            })
    }

    /// The flags that an optimizer needs: all but those about text.
    pub(crate) fn for_optimizer(&self) -> Vec<String> {
        let mut words = [self.passes.as_slice(), &self.pass_options].concat();
        words.extend(
            self.assembly
                .target_env
                .map(|env| format!("--target-env={env}")),
        );
        words.extend(self.relaxations.flags());
        words.extend(self.skip_validation.then(|| "--skip-validation".to_owned()));
        words.extend(
            self.validate_after_all
                .then(|| "--validate-after-all".to_owned()),
        );
        words.extend(self.fuel.map(|fuel| format!("--fuel={fuel}")));
        words
    }
}

/// The option that `flag` is a slip or two away from.
pub(super) fn nearest_option(flag: &str) -> Option<&'static str> {
    const MAX_SLIPS: usize = 2;
    let name = flag.split('=').next().unwrap_or(flag);
    let is_near = |known: &&str| {
        known.len().abs_diff(name.len()) <= MAX_SLIPS
            && strsim::osa_distance(known, name) <= MAX_SLIPS
    };
    OPTIONS
        .iter()
        .map(|&(known, ..)| known)
        .find(is_near)
        .filter(|&known| known != name)
}
