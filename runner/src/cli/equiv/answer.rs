//! What `equiv` says, as text and as JSON.

use serde_json::{Value, json};
use spvcheck_engine::equiv::Report;

use crate::input::Input;
use crate::oracle::{Behaviour, Coverage, CoverageArgs, Difference, Reach};
use crate::report::diagnostic::Result;
use crate::report::status::Status;

pub(super) struct Answer {
    pub(super) verdict: Verdict,
    coverage: Coverage,
    unjudged: Vec<String>,
}

pub(super) enum Verdict {
    /// With a reason, if it is not that results were seen to agree.
    Same(Option<&'static str>),
    Different(Box<Difference>),
    Inconclusive(String),
}

impl Answer {
    pub(super) fn new(report: Report, before: &Input, args: CoverageArgs) -> Result<Self> {
        let module = before.module()?;
        let (coverage, unjudged) = (
            Reach::of(&report, module).within(before),
            report.unjudged.clone(),
        );
        let shortfall = args.min_coverage.and_then(|it| coverage.shortfall(it));
        let verdict = match (Behaviour::of(report, module), shortfall) {
            (Behaviour::Different(difference), _) => Verdict::Different(difference),
            (Behaviour::Inconclusive(doubt), _) if !doubt.is_lack_of_effects() => {
                Verdict::Inconclusive(doubt.describe())
            }
            (_, Some(shortfall)) => Verdict::Inconclusive(shortfall),
            (Behaviour::Same(_), None) => Verdict::Same(None),
            (Behaviour::Inconclusive(_), None) => Verdict::Same(Some(
                "both end, and neither has an output, a store or a discard",
            )),
        };
        Ok(Self {
            verdict,
            coverage,
            unjudged,
        })
    }

    pub(super) fn status(&self) -> Status {
        match self.verdict {
            Verdict::Same(_) => Status::Success,
            Verdict::Different(_) => Status::Negative,
            Verdict::Inconclusive(_) => Status::Inconclusive,
        }
    }

    /// With the name of BEFORE, it lists the blocks that never ran.
    pub(super) fn text(&self, listed_file: Option<&str>) -> String {
        let Coverage {
            inputs,
            blocks,
            blocks_run,
            ..
        } = self.coverage;
        let on_inputs = format!("on {inputs} input{}", if inputs == 1 { "" } else { "s" });
        let ran = format!(
            "{blocks_run} of {blocks} block{} ran",
            if blocks == 1 { "" } else { "s" }
        );
        let mut text = match &self.verdict {
            Verdict::Different(difference) => return format!("different: {}\n", difference.found),
            Verdict::Same(None) => {
                format!("same {on_inputs}; {ran}, and every output was judged\n")
            }
            Verdict::Same(Some(reason)) => format!("same: {reason}\n"),
            Verdict::Inconclusive(reason) if inputs == 0 => format!("inconclusive: {reason}\n"),
            Verdict::Inconclusive(reason) => {
                format!("inconclusive: {reason}\nno difference showed {on_inputs}; {ran}\n")
            }
        };
        text.extend(
            self.unjudged
                .iter()
                .map(|output| format!("not judged: {output}\n")),
        );
        text.extend(listed_file.map(|name| self.coverage.list_uncovered(name)));
        text
    }

    pub(super) fn json(&self) -> Value {
        let (verdict, reason, difference) = match &self.verdict {
            Verdict::Same(reason) => ("same", json!(reason), None),
            Verdict::Inconclusive(reason) => ("inconclusive", json!(reason), None),
            Verdict::Different(it) => ("different", json!(it.found.to_string()), Some(&it.found)),
        };
        let difference = difference.map(|found| {
            let input = found
                .input
                .iter()
                .map(|(place, value)| json!({ "place": place, "value": value }));
            json!({
                "entry_point": found.entry_point,
                "subject": found.subject,
                "before": found.first,
                "after": found.second,
                "input": input.collect::<Vec<_>>(),
            })
        });
        // The search stops at a difference, so how far it had got says nothing.
        let coverage = difference.is_none().then_some(&self.coverage);
        let uncovered = coverage
            .into_iter()
            .flat_map(|it| &it.uncovered)
            .map(|block| {
                let lines = block
                    .lines
                    .as_ref()
                    .map(|lines| [lines.start(), lines.end()]);
                json!({ "label": block.label, "lines": lines })
            });
        json!({
            "verdict": verdict,
            "reason": reason,
            "inputs": coverage.map(|it| it.inputs),
            "blocks": self.coverage.blocks,
            "blocks_run": coverage.map(|it| it.blocks_run),
            "uncovered": uncovered.collect::<Vec<_>>(),
            "unjudged": self.unjudged,
            "difference": difference,
        })
    }
}
