//! Writes a difference between two modules as a script that runs both and fails.
//!
//! The script gives each module the input that told them apart, and its own copy of whatever it can
//! write. It then expects the same of the disputed value in both copies: at best, that it lies in the
//! range that the comparison allowed. A script cannot always recreate the comparison's world, since
//! its textures are real and its workgroups run whole. Then it expects what the first module gives in
//! the script itself. A script is handed out only once the interpreter has run it, and has found the
//! first module right and the second wrong.

mod buffers;
mod fragment;
mod images;
mod literal;
mod writer;

use std::path::Path;
use std::sync::Arc;

use spvcheck_engine::interp::Limits;

use self::literal::number;
use self::writer::{SIDES, Watched, Writer};
use super::execute::Findings;
use super::number::{Kind, Number};
use super::{Amber, Script};
use crate::input::Input;
use crate::oracle::{Difference, Failure};
use crate::report::source::Source;

/// How such a script begins.
pub(crate) const HEADER: &str = "#!amber\n# `spvcheck equiv` found this difference:\n";

/// Inputs are mostly whole numbers. Under the first, 1 is the same place as 0, and under the second, -1 is.
const ADDRESS_MODES: [&str; 2] = ["repeat", "clamp_to_edge"];

/// Why a difference cannot be put in a script.
type Obstacle = String;

/// A script that shows `difference`, which was found between `modules`.
pub(crate) fn script_of(
    difference: &Difference,
    modules: [&Input; 2],
    limits: Limits,
) -> Result<String, Obstacle> {
    let (found, witness) = (&difference.found, difference.witness.as_ref());
    let witness = witness.ok_or("it is a change to the interface, which no run shows")?;
    let disputed = (witness.disputed.as_ref()).ok_or(
        "it is a hazard, an effect or a lost guarantee, and a script can check only values",
    )?;
    let comment: String = (found.to_string().lines())
        .map(|line| format!("# {line}\n"))
        .collect();
    let allowed = disputed.allowed.map(|ends| ends.map(number));
    let width = allowed.map_or(0.0, |[low, high]| high.to_f64() - low.to_f64());
    for mode in ADDRESS_MODES {
        let (commands, watched) =
            Writer::commands(witness, disputed, &found.entry_point, modules, mode)?;
        let draft = Draft {
            text: format!("{HEADER}{comment}{commands}"),
            watched,
            limits,
        };
        if let Some(allowed) = allowed
            && let Some(script) = draft.expecting_allowed(allowed)?
        {
            return Ok(script);
        } else if let Some(script) = draft.expecting_measured(width)? {
            return Ok(script);
        }
    }
    Err("the scripts that were tried do not show it; it may need an undefined value, a certain sample or other invocations".into())
}

/// A script that lacks only its expectations.
struct Draft {
    text: String,
    watched: Watched,
    limits: Limits,
}

impl Draft {
    fn expecting_allowed(&self, [low, high]: [Number; 2]) -> Result<Option<String>, Obstacle> {
        let reason = "Vulkan allows the first module no other result.";
        match low < high {
            true => self.expecting(reason, &[format!("GE {low}"), format!("LE {high}")]),
            false => self.expecting(reason, &[format!("EQ {low}")]),
        }
    }

    /// Results that are at most `width` apart may both be right.
    fn expecting_measured(&self, width: f64) -> Result<Option<String>, Obstacle> {
        let Watched {
            name,
            offset,
            component,
        } = &self.watched;
        let (script, findings) = self.run(&self.text)?;
        let [Some(before), Some(after)] = SIDES.map(|side| {
            let name = format!("{side}_{name}");
            let buffer = script.buffers.iter().position(|it| it.name == name)?;
            component.read(findings.contents.get(buffer)?, *offset)
        }) else {
            return Ok(None);
        };
        let distance = (before.to_f64() - after.to_f64()).abs();
        let is_exact = component.kind != Kind::Float && width == 0.0;
        let comparison = match (is_exact || !distance.is_finite(), distance > width) {
            (true, _) => format!("EQ {before}"),
            (false, true) => format!("TOLERANCE {} EQ {before}", Number::Float(distance / 2.0)),
            (false, false) => return Ok(None),
        };
        let reason = "The first module gives this on the interpreter, with this script's textures and invocations.";
        self.expecting(reason, &[comparison])
    }

    /// The whole script, if the first module meets these `comparisons` and the second does not.
    fn expecting(&self, reason: &str, comparisons: &[String]) -> Result<Option<String>, Obstacle> {
        let Watched { name, offset, .. } = &self.watched;
        let [before, after] = SIDES.map(|side| {
            let line = |comparison| format!("EXPECT {side}_{name} IDX {offset} {comparison}\n");
            comparisons.iter().map(line).collect::<String>()
        });
        let holding = format!("{}\n# {reason}\n{before}", self.text);
        let (last_holding, text) = (holding.lines().count(), holding + &after);
        let (_, findings) = self.run(&text)?;
        let first_failure = findings.failures.first();
        Ok(first_failure
            .is_some_and(|&(line, _)| line > last_holding)
            .then_some(text))
    }

    fn run(&self, text: &str) -> Result<(Script, Findings), Obstacle> {
        let run = || -> Result<_, Failure> {
            let source = Arc::new(Source::new("the script", text));
            let amber = Amber::parse(source, Path::new(""), self.limits)?;
            let shaders = amber.shaders().iter().map(|it| it.words().to_vec());
            let findings = amber.findings(&shaders.collect::<Vec<_>>(), false)?;
            Ok((amber.script, findings))
        };
        run().map_err(|failure| format!("its script cannot be run: {}", failure.message()))
    }
}
