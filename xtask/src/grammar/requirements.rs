//! The table of what opcodes, enumerants and extended instructions need, with each row once.

use std::collections::BTreeMap;
use std::fmt::Write as _;

use serde_json::Value;

use super::{enum_kinds, list, number, strings, text, wrap};
use crate::Result;

#[derive(Default)]
pub struct Requirements {
    capabilities: BTreeMap<String, u64>,
    extensions: Vec<String>,
    rows: Vec<String>,
}

impl Requirements {
    pub fn new(core: &Value) -> Result<Requirements> {
        let mut table = Requirements::default();
        let kinds = enum_kinds(core).filter(|kind| text(kind, "kind") == "Capability");
        for entry in kinds.flat_map(|kind| list(kind, "enumerants")) {
            for name in strings(entry, "aliases").chain([text(entry, "enumerant")]) {
                table
                    .capabilities
                    .insert(name.to_owned(), number(&entry["value"])?);
            }
        }
        Ok(table)
    }

    /// The row that says what `entry` needs.
    pub fn row(&mut self, entry: &Value) -> Result<usize> {
        let names = strings(entry, "capabilities").chain(entry["capability"].as_str());
        let mut capabilities = Vec::new();
        for name in names {
            let value = self.capabilities.get(name);
            intern(
                &mut capabilities,
                *value.ok_or_else(|| format!("unknown capability {name}"))?,
            );
        }
        let extensions: Vec<_> = strings(entry, "extensions")
            .map(|name| intern(&mut self.extensions, format!("{name:?}")))
            .collect();
        // Extended sets give no version, and need none beside their extension.
        let unstated = if extensions.is_empty() { "1.0" } else { "None" };
        let first = version(entry["version"].as_str().unwrap_or(unstated));
        let last = version(text(entry, "lastVersion"));
        let row = format!("needs(&{capabilities:?}, &{extensions:?}, {first}, {last})");
        Ok(intern(&mut self.rows, row))
    }

    pub fn write(&self, out: &mut String) -> Result<()> {
        writeln!(
            out,
            "\npub static EXTENSIONS: &[&str] = &[\n{}];",
            wrap(&self.extensions)
        )?;
        writeln!(
            out,
            "\npub static REQUIREMENTS: &[Requirements] = &[\n{}];",
            wrap(&self.rows)
        )?;
        Ok(())
    }
}

/// "1.3" becomes `Some((1, 3))`, and anything that is no version `None`.
fn version(text: &str) -> String {
    let parts = text.split_once('.');
    parts.map_or("None".to_owned(), |(major, minor)| {
        format!("Some(({major}, {minor}))")
    })
}

/// The place of `item` in `items`, to which it is added if it is new.
fn intern<T: PartialEq>(items: &mut Vec<T>, item: T) -> usize {
    items
        .iter()
        .position(|known| *known == item)
        .unwrap_or_else(|| {
            items.push(item);
            items.len() - 1
        })
}
