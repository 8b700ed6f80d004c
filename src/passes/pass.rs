//! The description of a pass.

use super::{Context, PassResult, Rewrite};
use crate::ir::Id;

#[derive(Clone, Copy, Debug)]
pub(super) enum Body {
    Module(fn(&mut Context<'_>) -> PassResult),
    Function(fn(&mut Context<'_>, Id) -> PassResult),
}

/// Says what is wrong with the text after a flag, if anything is.
type CheckText = fn(&str) -> Result<(), &'static str>;

/// What a flag takes after its `=`.
#[derive(Clone, Copy, Debug)]
pub(super) enum Parameter {
    None,
    Number {
        meaning: &'static str,
        is_whole: bool,
    },
    Text {
        meaning: &'static str,
        check: CheckText,
    },
}

/// A transform, known by its flag.
#[derive(Clone, Copy, Debug)]
pub struct Pass {
    name: &'static str,
    summary: &'static str,
    rewrites: &'static [Rewrite],
    alias: Option<&'static str>,
    adapts: bool,
    pub(super) parameter: Parameter,
    pub(super) body: Body,
}

impl Pass {
    /// A pass that runs once on the module. `name` is its flag without the dashes.
    pub const fn new(
        name: &'static str,
        summary: &'static str,
        rewrites: &'static [Rewrite],
        run: fn(&mut Context<'_>) -> PassResult,
    ) -> Pass {
        Pass {
            name,
            summary,
            rewrites,
            alias: None,
            adapts: false,
            parameter: Parameter::None,
            body: Body::Module(run),
        }
    }

    /// A pass that runs on each function that has a body.
    pub const fn per_function(
        name: &'static str,
        summary: &'static str,
        rewrites: &'static [Rewrite],
        run: fn(&mut Context<'_>, Id) -> PassResult,
    ) -> Pass {
        Pass {
            name,
            summary,
            rewrites,
            alias: None,
            adapts: false,
            parameter: Parameter::None,
            body: Body::Function(run),
        }
    }

    /// Lets a second flag name the pass.
    pub(crate) const fn with_alias(self, alias: &'static str) -> Pass {
        Pass {
            alias: Some(alias),
            ..self
        }
    }

    /// Lets the pass change the module's interface on purpose, as long as it
    /// [announces](Context::announce) each change.
    pub const fn adapting(self) -> Pass {
        Pass {
            adapts: true,
            ..self
        }
    }

    /// Lets the flag take `=NUMBER`, which [`Context::argument`] returns. `meaning` describes it.
    pub const fn with_argument(self, meaning: &'static str) -> Pass {
        Pass {
            parameter: Parameter::Number {
                meaning,
                is_whole: false,
            },
            ..self
        }
    }

    /// Like [`with_argument`](Self::with_argument), for a whole number.
    pub(crate) const fn with_count(self, meaning: &'static str) -> Pass {
        Pass {
            parameter: Parameter::Number {
                meaning,
                is_whole: true,
            },
            ..self
        }
    }

    /// Lets the flag take `=TEXT`, which [`Context::text_argument`] returns. `meaning` describes it.
    ///
    /// `check` is called when the flag is read, with `""` if it has no text. Its error refuses the
    /// flag, and follows it in the message: "`--move-set=x` needs two numbers, as in 0:1".
    pub const fn with_text_argument(
        self,
        meaning: &'static str,
        check: fn(&str) -> Result<(), &'static str>,
    ) -> Pass {
        Pass {
            parameter: Parameter::Text { meaning, check },
            ..self
        }
    }

    /// The flag, without dashes.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What it does, in a line.
    pub fn summary(&self) -> &'static str {
        self.summary
    }

    /// The rewrites that it can make.
    pub fn rewrites(&self) -> &'static [Rewrite] {
        self.rewrites
    }

    /// Whether it is [`adapting`](Self::adapting).
    pub fn adapts(&self) -> bool {
        self.adapts
    }

    /// Its second flag, without dashes.
    #[doc(hidden)]
    pub fn alias(&self) -> Option<&'static str> {
        self.alias
    }

    /// What the number after its flag means, if it takes one.
    pub fn argument(&self) -> Option<&'static str> {
        match self.parameter {
            Parameter::Number { meaning, .. } => Some(meaning),
            _ => None,
        }
    }

    /// What the text after its flag means, if it takes one.
    pub fn text_argument(&self) -> Option<&'static str> {
        match self.parameter {
            Parameter::Text { meaning, .. } => Some(meaning),
            _ => None,
        }
    }
}
