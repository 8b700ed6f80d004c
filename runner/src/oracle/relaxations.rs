//! The flags of `spirv-val` that relax its rules, which `val`, `opt` and `PASSES` lines take too.

use clap::{Arg, ArgAction, ArgMatches, Command};
use spvcheck_engine::text::TargetEnv;
use spvcheck_engine::verify::{Relaxation, Target};

const NO_LAYOUTS: &str = "Accepted, as by spirv-val; the verifier does not check layouts";

/// Each flag without its dashes, what it means to our verifier, and its help.
#[rustfmt::skip]
pub(crate) const FLAGS: [(&str, Option<Relaxation>, &str); 9] = [
    ("relax-logical-pointer", Some(Relaxation::LogicalPointers), "Let pointers be stored, chosen, passed and returned"),
    ("relax-struct-store", Some(Relaxation::StructStores), "Let a struct be stored as another with the same members"),
    ("before-hlsl-legalization", Some(Relaxation::BeforeHlslLegalization), "Accept what an HLSL compiler writes before legalization"),
    ("relax-block-layout", None, NO_LAYOUTS),
    ("scalar-block-layout", None, NO_LAYOUTS),
    ("workgroup-scalar-block-layout", None, NO_LAYOUTS),
    ("uniform-buffer-standard-layout", None, NO_LAYOUTS),
    ("skip-block-layout", None, NO_LAYOUTS),
    ("allow-localsizeid", None, "Accepted, as by spirv-val; the verifier always allows it"),
];

/// Those that were given, by their places in [`FLAGS`].
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Relaxations([bool; FLAGS.len()]);

impl Relaxations {
    /// Says whether `flag` is one of them.
    pub(crate) fn add(&mut self, flag: &str) -> bool {
        let place = FLAGS
            .iter()
            .position(|it| Some(it.0) == flag.strip_prefix("--"));
        place.map(|at| self.0[at] = true).is_some()
    }

    fn given(self) -> impl Iterator<Item = (&'static str, Option<Relaxation>)> {
        let given = FLAGS
            .into_iter()
            .zip(self.0)
            .filter(|&(_, is_given)| is_given);
        given.map(|((name, relaxation, _), _)| (name, relaxation))
    }

    pub(crate) fn flags(self) -> impl Iterator<Item = String> {
        self.given().map(|(name, _)| format!("--{name}"))
    }

    /// What the verifier holds a module to in the environment `env`.
    pub(crate) fn target(self, env: Option<TargetEnv>) -> Target {
        let strict = env.map_or_else(Target::default, |env| {
            Target::new(env.version(), env.is_vulkan())
        });
        self.given()
            .filter_map(|it| it.1)
            .fold(strict, Target::relaxed)
    }
}

impl clap::FromArgMatches for Relaxations {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(FLAGS.map(|(name, ..)| matches.get_flag(name))))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|read| *self = read)
    }
}

impl clap::Args for Relaxations {
    fn augment_args(command: Command) -> Command {
        let switch = |name| Arg::new(name).long(name).action(ArgAction::SetTrue);
        command.args(FLAGS.map(|(name, _, help)| switch(name).help(help)))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}
