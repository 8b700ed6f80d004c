//! The name and the Rust type that a view gives to each operand in the grammar.

use serde_json::Value;

use super::{enum_kinds, list, text};

/// What the grammar calls an operand, in snake case, where a view calls it something else.
#[rustfmt::skip]
const RENAMED: &[(&str, &str)] = &[
    ("operand_1", "left"), ("operand_2", "right"), ("object_1", "if_true"), ("object_2", "if_false"),
    ("indexes", "indices"), ("d_ref", "dref"), ("the_name_of_the_opaque_type", "name"),
    ("memory_operand", "memory_access"),
    // Keywords.
    ("type", "ty"), ("use", "usage"), ("macro", "definition"),
    // Lists that the grammar spells out.
    ("argument_0_argument_1", "arguments"), ("operand_1_operand_2", "arguments"),
    ("member_0_type_member_1_type", "member_types"),
    ("parameter_0_type_parameter_1_type", "parameter_types"),
    ("variable_parent", "inputs"), ("value_name_value_name", "enumerators"),
    ("condition_0_operand_0_condition_1_operand_1", "cases"),
    ("alias_scope_1_alias_scope_2", "alias_scopes"),
];

/// One operand of a view.
#[derive(Clone, PartialEq)]
pub struct Field {
    pub name: String,
    pub ty: String,
}

impl Field {
    /// Its type without any `Option`.
    pub fn bare_type(&self) -> &str {
        let inner = self.ty.strip_prefix("Option<");
        inner.map_or(&self.ty, |inner| &inner[..inner.len() - 1])
    }
}

/// `ty`, for an operand that may be missing. Lists and masks with arguments are then just empty.
pub fn optional(ty: &str) -> String {
    if ty.contains("'a") && ty != "Text<'a>" {
        ty.to_owned()
    } else {
        format!("Option<{ty}>")
    }
}

/// "Sampled Image" and "SampledImage" become "sampled_image".
pub fn snake_case(name: &str) -> String {
    let letters: Vec<char> = name.chars().collect();
    let mut spaced = String::new();
    for (at, &letter) in letters.iter().enumerate() {
        let ends_word = at > 0 && letters[at - 1].is_lowercase();
        let ends_acronym = letters.get(at + 1).is_some_and(|next| next.is_lowercase());
        if letter.is_uppercase() && (ends_word || ends_acronym) {
            spaced.push(' ');
        }
        spaced.push(letter.to_ascii_lowercase());
    }
    let words = spaced.split(|letter: char| !letter.is_alphanumeric());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    words.join("_")
}

/// The operands of `instruction` after its result type and its result.
pub fn fields(instruction: &Value, core: &Value) -> Vec<Field> {
    let mut fields: Vec<Field> = Vec::new();
    for operand in list(instruction, "operands") {
        let kind = text(operand, "kind");
        if kind.starts_with("IdResult") {
            continue;
        }
        let enumeration = enum_kinds(core).find(|known| text(known, "kind") == kind);
        let ty = field_type(kind, text(operand, "quantifier"), enumeration.is_some());
        let name = snake_case(operand["name"].as_str().unwrap_or(kind));
        let renamed = RENAMED.iter().find(|entry| entry.0 == name);
        let name = match renamed {
            Some(entry) => entry.1.to_owned(),
            None if kind == "PairLiteralIntegerIdRef" => "cases".to_owned(),
            // The second memory operand of a copy applies to its source.
            None if fields.iter().any(|field| field.name == name) => format!("source_{name}"),
            None => name,
        };
        let enumerants = enumeration.map_or(&[][..], |known| list(known, "enumerants"));
        let has_parameters = enumerants.iter().any(|it| it["parameters"].is_array());
        let has_arguments =
            kind == "LiteralSpecConstantOpInteger" || has_parameters && !ty.starts_with("Masked");
        fields.push(Field { name, ty });
        if has_arguments {
            let (name, ty) = ("arguments".to_owned(), "Arguments<'a>".to_owned());
            fields.push(Field { name, ty });
        }
    }
    fields
}

fn field_type(kind: &str, quantifier: &str, is_core_enum: bool) -> String {
    let is_id = kind.starts_with("Id");
    let ty = match (kind, quantifier) {
        (_, "*") if is_id || kind == "PairIdRefIdRef" => "Ids<'a>".to_owned(),
        (_, "*") if kind.starts_with("Pair") => "Arguments<'a>".to_owned(),
        (_, "*") | ("LiteralContextDependentNumber", _) => "&'a [u32]".to_owned(),
        ("LiteralString", _) => "Text<'a>".to_owned(),
        ("LiteralSpecConstantOpInteger", _) => "g::Op".to_owned(),
        ("ImageOperands" | "MemoryAccess", _) => format!("Masked<'a, g::{kind}>"),
        _ if is_id => "Id".to_owned(),
        _ if is_core_enum => format!("g::{kind}"),
        _ => "u32".to_owned(),
    };
    if quantifier == "?" { optional(&ty) } else { ty }
}
