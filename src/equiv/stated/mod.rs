//! One run of a module, on values that a person has stated.
//!
//! Variables are named by their ids in a first module, and the second one is run. Each name is turned
//! into the places that an application sees, so the second module may have other ids, or may have
//! dropped what it does not need. What is not named is zero.

mod call;
mod setup;
mod world;

use self::setup::Setup;
use crate::analysis::{ScalarKind, TypeShape};
use crate::eval::Scalar;
use crate::interp::error::{Error, Limits};
use crate::interp::precision;
use crate::interp::value::{Number, Value};
use crate::ir::{Inst, Module};

/// In the place of a result, it stands for any value. An undefined one is shown so.
pub const ANY: &str = "_";

/// The scalars of one value, as text.
pub type Words = Vec<String>;

/// What to run, on what, and with which results. Ids are the numbers in the first module.
#[derive(Clone, Debug, Default)]
pub struct Statement {
    /// A function and its arguments. Without one, an entry point runs.
    pub call: Option<(u32, Vec<Words>)>,
    /// Variables and specialization constants.
    pub inputs: Vec<(u32, Words)>,
    /// With none, all that the run writes is reported.
    pub results: Vec<(Subject, Words)>,
}

/// What a result is the value of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    /// The function's result.
    Returned,
    /// A variable, or what a parameter points to.
    Id(u32),
}

/// What a run came to.
#[derive(Debug)]
pub struct Outcome {
    /// Whether the fragment was discarded.
    pub is_discarded: bool,
    /// In the order of the statement's results.
    pub readings: Vec<Reading>,
}

/// One result.
#[derive(Debug)]
pub struct Reading {
    /// Whose it is.
    pub subject: Subject,
    /// What the run gave.
    pub words: Words,
    /// Whether that is what was stated, within Vulkan's precision.
    pub agrees: bool,
}

/// Why there is no outcome.
#[derive(Debug, thiserror::Error)]
pub enum Problem {
    /// The statement does not fit the first module.
    #[error("{0}")]
    Misstated(String),
    /// The second module lacks this function or variable.
    #[error("{0} is not in the output")]
    Missing(String),
    /// The run did something that has no meaning.
    #[error("the run has {0}")]
    Hazard(String),
    /// The machine stopped.
    #[error(transparent)]
    Stopped(#[from] Error),
}

/// Hears each value that one invocation computes.
pub struct Tracer<'a> {
    /// The invocation's index in its workgroup.
    pub invocation: u32,
    /// It is given an instruction of the module that runs, and its result.
    pub hear: &'a mut dyn FnMut(Inst, Words),
}

/// The scalars of a result, each with its type.
type Scalars = Vec<(Value, Number)>;

/// Runs the second of `modules`, which was made from the first.
pub fn run(
    modules: [&Module; 2],
    statement: &Statement,
    limits: Limits,
    tracer: Option<Tracer<'_>>,
) -> Result<Outcome, Problem> {
    let ended = Setup::run(modules, statement, limits, tracer)?;
    // Folding leaves an exact constant where the first module was allowed a range.
    let original = std::cell::LazyCell::new(|| {
        Setup::run([modules[0]; 2], statement, limits, None).map(|ended| ended.results)
    });
    let mut readings = Vec::new();
    for (index, (subject, scalars)) in ended.results.iter().enumerate() {
        let stated = statement.results.get(index).map(|(_, words)| words);
        let mut agrees = stated.is_none_or(|words| words.len() == scalars.len());
        for (at, (word, &(value, ty))) in stated.into_iter().flatten().zip(scalars).enumerate() {
            if word == ANY {
                continue;
            }
            let bits = ty.parse(word).map_err(|wanted| {
                Problem::Misstated(format!("the result `{word}` should be {wanted}"))
            })?;
            let both_fit_original = || {
                let found = original.as_ref().ok().and_then(|it| it[index].1.get(at));
                found.is_some_and(|&(allowed, _)| {
                    [bits, value.bits].map(|bits| allows(allowed, bits, ty, ended.keeps_zero_signs))
                        == [true; 2]
                })
            };
            agrees &= !value.doubt.is_undefined()
                && (allows(value, bits, ty, ended.keeps_zero_signs) || both_fit_original());
        }
        readings.push(Reading {
            subject: *subject,
            words: spell(scalars.iter().copied()),
            agrees,
        });
    }
    Ok(Outcome {
        is_discarded: ended.is_discarded,
        readings,
    })
}

/// Where no range describes `value`, only the machine's own result will do.
fn allows(value: Value, bits: u64, ty: Number, keeps_zero_signs: bool) -> bool {
    let allows = |value| precision::allows(value, bits, ty.scalar, keeps_zero_signs);
    !value.doubt.is_undefined()
        && allows(value).or_else(|| allows(Value::exact(value.bits))) == Some(true)
}

fn spell(scalars: impl Iterator<Item = (Value, Number)>) -> Words {
    let word = |(value, ty): (Value, Number)| match value.doubt.is_undefined() {
        true => ANY.to_owned(),
        false => ty.spell(value.bits),
    };
    scalars.map(word).collect()
}

/// The bits of `text` as a scalar of type `ty`, or else what it should have been.
pub fn parse_scalar(text: &str, ty: TypeShape) -> Result<u64, String> {
    let scalar = match ty.kind {
        ScalarKind::Bool => Some(Scalar::Bool),
        ScalarKind::Int => Scalar::int(ty.width),
        ScalarKind::Float if !ty.has_encoding => Scalar::float(ty.width),
        _ => None,
    };
    let scalar = scalar.ok_or("a type that cannot be run")?;
    let signed = ty.signed;
    Number { scalar, signed }.parse(text)
}
