//! Writes the typed views, as calls of the two macros in `src/ir/ops/read.rs`.

use std::collections::BTreeMap;
use std::fmt::Write as _;

use serde_json::Value;

use super::families::{FAMILIES, Family};
use super::fields::{Field, fields, optional};
use super::{EXTENDED_SETS, HEADER, camel_case, list, sorted, text};
use crate::Result;

/// An instruction that has operands.
#[derive(Clone)]
pub struct Instruction {
    /// Its `Option<ExtSet>`, as code.
    set: String,
    number: u64,
    pub name: String,
    pub class: String,
    pub fields: Vec<Field>,
}

impl Instruction {
    pub fn has(&self, operand: &str) -> bool {
        self.fields.iter().any(|field| field.name == operand)
    }

    pub fn is(&self, names: &[&str]) -> bool {
        names.contains(&self.name.as_str())
    }
}

/// The text of `src/ir/ops/generated.rs`.
pub fn write(core: &Value, sets: &BTreeMap<&str, Value>) -> Result<String> {
    let mut out = format!("{HEADER}\nuse super::prelude::*;\n");
    write_module(&mut out, "", &instructions(core, "None", core)?)?;
    for group in EXTENDED_SETS.chunk_by(|one, next| one.2 == next.2) {
        let (mut all, mut files) = (Vec::new(), Vec::new());
        for (set, file, _) in group {
            all.extend(instructions(
                &sets[set],
                &format!("Some(ExtSet::{set})"),
                core,
            )?);
            files.push(format!("`{file}`"));
        }
        let (module, files) = (group[0].2, files.join(", "));
        writeln!(out, "\n/// The extended instructions of {files}.")?;
        writeln!(out, "pub mod {module} {{\nuse super::super::prelude::*;")?;
        write_module(&mut out, module, &all)?;
        writeln!(out, "}}")?;
    }
    Ok(out)
}

fn instructions(grammar: &Value, set: &str, core: &Value) -> Result<Vec<Instruction>> {
    let mut all = Vec::new();
    for (number, entry) in sorted(list(grammar, "instructions"), "opcode")? {
        let name = text(entry, "opname");
        let name = match name.strip_prefix("Op") {
            Some(bare) if set == "None" => bare.to_owned(),
            _ if name == name.to_uppercase() => camel_case(&name.to_lowercase()),
            _ => camel_case(name),
        };
        all.push(Instruction {
            set: set.to_owned(),
            number,
            name,
            class: text(entry, "class").to_owned(),
            fields: fields(entry, core),
        });
    }
    all.retain(|instruction| !instruction.fields.is_empty());
    Ok(all)
}

fn write_module(out: &mut String, module: &str, all: &[Instruction]) -> Result<()> {
    let named =
        |name: &str| -> Vec<_> { all.iter().filter(|it| it.name == name).cloned().collect() };
    let (alone, shared): (Vec<_>, Vec<_>) = all.iter().partition(|it| named(&it.name).len() == 1);
    for set in alone.chunk_by(|one, next| one.set == next.set) {
        writeln!(out, "\nviews! {{ {};", set[0].set)?;
        for it in set {
            writeln!(
                out,
                "    {} = {}",
                declaration(&it.name, &it.fields),
                it.number
            )?;
        }
        writeln!(out, "}}")?;
    }
    for it in shared.iter().filter(|it| it.set == shared[0].set) {
        let doc = format!("`{}`, in either set.", it.name);
        write_family(out, &it.name, &doc, &named(&it.name))?;
    }
    for family in FAMILIES.iter().filter(|family| family.module == module) {
        let members = all.iter().filter(|it| (family.includes)(it));
        let members: Vec<_> = members.map(|it| as_member(family, it)).collect();
        write_family(out, family.name, family.doc, &members)?;
    }
    Ok(())
}

/// `instruction`, with the family's names for its operands.
fn as_member(family: &Family, instruction: &Instruction) -> Instruction {
    let mut member = instruction.clone();
    for (merged, names) in family.merged {
        let mut fields = member.fields.iter_mut();
        if let Some(field) = fields.find(|field| names.contains(&field.name.as_str())) {
            field.name = (*merged).to_owned();
        }
    }
    member
}

/// `Name<'a> { 0 pointer: Id, 1 indices: Ids<'a> }`
fn declaration(name: &str, fields: &[Field]) -> String {
    let borrows = fields.iter().any(|field| field.ty.contains("'a"));
    let fields = fields.iter().enumerate();
    let fields = fields.map(|(key, Field { name, ty })| format!("{key} {name}: {ty}"));
    let fields = fields.collect::<Vec<_>>().join(", ");
    format!("{name}{} {{ {fields} }}", if borrows { "<'a>" } else { "" })
}

/// Every operand of any member, with a type that can hold it in all of them.
fn union(members: &[Instruction]) -> Vec<Field> {
    let all = || members.iter().flat_map(|member| &member.fields);
    let mut union: Vec<Field> = Vec::new();
    for first in all() {
        if union.iter().any(|field| field.name == first.name) {
            continue;
        }
        let same: Vec<_> = all().filter(|field| field.name == first.name).collect();
        let agree = same.iter().all(|it| it.bare_type() == first.bare_type());
        // What is a literal in one debug set is the id of a constant in the other.
        let ty = match first.bare_type() {
            ty if agree => ty,
            ty if ty.contains("'a") => "Arguments<'a>",
            _ => "Operand",
        };
        let always = same.len() == members.len() && same.iter().all(|it| it.ty == it.bare_type());
        union.push(Field {
            name: first.name.clone(),
            ty: if always { ty.to_owned() } else { optional(ty) },
        });
    }
    union
}

fn write_family(out: &mut String, name: &str, doc: &str, members: &[Instruction]) -> Result<()> {
    let union = union(members);
    let mut layouts: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for member in members {
        let key = |field: &Field| union.iter().take_while(|it| it.name != field.name).count();
        let present = member.fields.iter();
        let present: Vec<_> = present
            .map(|it| format!("{} {}", key(it), it.name))
            .collect();
        let absent = union.iter().filter(|field| !member.has(&field.name));
        let absent: Vec<_> = absent.map(|field| field.name.as_str()).collect();
        let layout = format!(
            "[{}] [{}] in {},",
            present.join(" "),
            absent.join(" "),
            member.set
        );
        layouts
            .entry(layout)
            .or_default()
            .push(member.number.to_string());
    }
    writeln!(
        out,
        "\nfamily! {{ {doc:?}\n    {}",
        declaration(name, &union)
    )?;
    for (layout, numbers) in layouts {
        writeln!(out, "    {layout} {};", numbers.join(" | "))?;
    }
    Ok(writeln!(out, "}}")?)
}
