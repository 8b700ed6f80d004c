//! Fills in the results of `EXECUTE` lines that end at their arrow.

use std::collections::BTreeMap;

use crate::case::{Case, Execute, transform_failure};
use crate::oracle::{Engine, Failure};
use crate::report::diagnostic::Diagnostic;

/// The test's text with those results, if it has such lines. Stated results are never replaced.
pub(super) fn fill(case: &Case, engine: &Engine) -> Result<Option<String>, Failure> {
    let mut additions = BTreeMap::new();
    for variant in case.variants() {
        let mut lines = Execute::all(case, variant)?;
        lines.retain(|it| it.is_open() && !additions.contains_key(&it.line.span.end));
        if lines.is_empty() {
            continue;
        }
        let input = case.input(variant)?;
        let output = case.oracle(variant, engine)?.transform.apply(&input);
        let output = output.map_err(|fault| transform_failure(&fault))?;
        for line in lines {
            let items = line.run(&input, output.words())?.items;
            if items.is_empty() {
                let error =
                    Diagnostic::error("this run neither discards nor writes a defined value");
                return Err(line.locate(error).into());
            }
            additions.insert(line.line.span.end, format!(" {}", items.join(", ")));
        }
    }
    let mut text = case.source().text().to_owned();
    for (&at, results) in additions.iter().rev() {
        text.insert_str(at, results);
    }
    Ok((!additions.is_empty()).then_some(text))
}
