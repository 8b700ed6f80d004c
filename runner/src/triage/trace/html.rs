//! A trace as one page that needs no other file and runs no script.

use std::fmt::Write;

use similar::{DiffTag, TextDiff};
use spvcheck_engine::ir::{Id, Module};

use super::escape::Escaped;
use super::graph::Graph;
use super::{Trace, TracedPass};
use crate::input::Spellings;
use crate::report::diagnostic::Result;
use crate::report::diff::PATIENCE;

const CONTEXT_LINES: usize = 3;

const HEAD: &str = r#"<!DOCTYPE html>
<html lang="en"><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"#;

const ARROW_HEAD: &str = r#"<svg width="0" height="0"><marker id="head" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="7" markerHeight="7" orient="auto-start-reverse"><path d="M0 0L8 4L0 8z"/></marker></svg>"#;

const LEGEND: &str = r#"<p class="summary">Solid edges are branches; <b class="merge">dashed</b> ones lead to merge blocks and <b class="continue">dotted</b> ones to continue targets.</p>"#;

#[derive(Default)]
struct Page {
    nav: String,
    main: String,
    sections: usize,
}

pub(crate) fn render(title: &str, traces: &[Trace<'_>]) -> Result<String> {
    let mut page = Page::default();
    for trace in traces {
        page.add_trace(trace)?;
    }
    let (title, style, Page { nav, main, .. }) = (Escaped(title), include_str!("page.css"), page);
    Ok(format!(
        "{HEAD}\n<title>{title}</title>\n<style>\n{style}</style>\n{ARROW_HEAD}\n<nav><h1>{title}</h1>\n{nav}</nav>\n<main>{main}</main>\n</html>\n"
    ))
}

impl Page {
    fn add_trace(&mut self, trace: &Trace<'_>) -> Result<()> {
        if let Some(label) = &trace.job.label {
            let _ = writeln!(self.nav, "<h2>{}</h2>", Escaped(label));
        }
        let input = trace.job.input.words();
        let body = format!(
            "{}<pre>{}</pre>",
            graphs(trace, None, input),
            Escaped(&trace.job.listing(input)?)
        );
        self.add_section("input", "", &body);
        for (before, stage) in trace.steps() {
            self.add_stage(trace, before, stage)?;
        }
        if let Some(failure) = &trace.failure {
            self.add_section(
                "failure",
                "",
                &format!(
                    r#"<pre class="failure">{}</pre>"#,
                    Escaped(&failure.to_string())
                ),
            );
        }
        Ok(())
    }

    fn add_stage(&mut self, trace: &Trace<'_>, before: &[u32], stage: &TracedPass) -> Result<()> {
        let Some(after) = &stage.words else {
            let _ = writeln!(
                self.nav,
                r#"<span title="no change, {}">{}</span>"#,
                Escaped(&stage.summary()),
                Escaped(&stage.flag)
            );
            return Ok(());
        };
        let diff = side_by_side(&trace.job.listing(before)?, &trace.job.listing(after)?);
        let body = format!(
            r#"<p class="summary">{}</p>{diff}{}"#,
            Escaped(&stage.summary()),
            graphs(trace, Some(before), after)
        );
        let total: u64 = stage.rewrites.iter().map(|(_, count)| count).sum();
        self.add_section(
            &stage.flag,
            &if total > 0 {
                total.to_string()
            } else {
                String::new()
            },
            &body,
        );
        Ok(())
    }

    fn add_section(&mut self, title: &str, badge: &str, body: &str) {
        let (number, title) = (self.sections, Escaped(title));
        self.sections += 1;
        let _ = writeln!(
            self.nav,
            r##"<a href="#step-{number}">{title}<small>{badge}</small></a>"##
        );
        let _ = writeln!(
            self.main,
            r#"<section id="step-{number}"><h2>{title}</h2>{body}</section>"#
        );
    }
}

fn side_by_side(old: &str, new: &str) -> String {
    let (old, new): (Vec<&str>, Vec<&str>) = (old.lines().collect(), new.lines().collect());
    let diff = TextDiff::configure()
        .timeout(PATIENCE)
        .diff_slices(&old, &new);
    let cell = |line: Option<&&str>, class: &str| match line {
        Some(line) => format!(r#"<td class="{class}">{}</td>"#, Escaped(line)),
        None => "<td></td>".to_owned(),
    };
    let mut table = String::from("<table><tr><th>before</th><th>after</th></tr>\n");
    for hunk in diff.grouped_ops(CONTEXT_LINES) {
        table += "<tr class=\"gap\"><td>&#8943;</td><td>&#8943;</td></tr>\n";
        for (tag, left, right) in hunk.iter().map(|op| op.as_tag_tuple()) {
            let (left, right) = (&old[left], &new[right]);
            let classes = if tag == DiffTag::Equal {
                ["same"; 2]
            } else {
                ["removed", "added"]
            };
            for row in 0..left.len().max(right.len()) {
                let _ = writeln!(
                    table,
                    "<tr>{}{}</tr>",
                    cell(left.get(row), classes[0]),
                    cell(right.get(row), classes[1])
                );
            }
        }
    }
    table + "</table>"
}

/// The graph of each function of `after`, beside the one that it had `before` where that differs.
fn graphs(trace: &Trace<'_>, before: Option<&[u32]>, after: &[u32]) -> String {
    let earlier = before
        .map(|words| functions(trace, words))
        .unwrap_or_default();
    let figure = |caption, graph: &Graph| {
        format!(
            "<figure><figcaption>{caption}</figcaption>{}</figure>",
            graph.to_html()
        )
    };
    let mut html = LEGEND.to_owned();
    for (name, graph) in functions(trace, after) {
        let figures = match earlier.iter().find(|(known, _)| *known == name) {
            Some((_, old)) if *old != graph => figure("before", old) + &figure("after", &graph),
            _ => figure("", &graph),
        };
        let _ = writeln!(
            html,
            r#"<h3>{}</h3><div class="graphs">{figures}</div>"#,
            Escaped(&name)
        );
    }
    html
}

/// The name and graph of each function. A module that cannot be loaded has none.
fn functions(trace: &Trace<'_>, words: &[u32]) -> Vec<(String, Graph)> {
    let Ok(module) = Module::from_words(words) else {
        return Vec::new();
    };
    let spellings = Spellings::from(trace.job.names(words));
    let spell = |id: Id| spellings.id(module.number(id));
    module
        .functions()
        .map(|function| (spell(function), Graph::of(&module, function, spell)))
        .collect()
}
