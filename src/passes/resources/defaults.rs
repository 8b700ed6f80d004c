//! Giving specialization constants other default values.

use rustc_hash::FxHashMap;

use crate::analysis::spec_id;
use crate::binary::NumberType;
use crate::grammar::Op;
use crate::ir::{Inst, Module, Section, Type};
use crate::passes::{Context, Pass, PassError, PassResult, Rewrite};
use crate::text::literal;

pub(super) const PASS: Pass = Pass::new(
    "set-spec-const-default-value",
    "gives specialization constants other default values",
    &[SET_DEFAULT],
    set_defaults,
)
.with_text_argument("ID:VALUE pairs, with spaces between them", |text| {
    values(text)
        .map(drop)
        .ok_or("needs ID:VALUE pairs with different ids, as in \"1:100 2:true\"")
});

const SET_DEFAULT: Rewrite = Rewrite::new(
    "set-default",
    "gives a specialization constant another default value",
);

fn values(text: &str) -> Option<FxHashMap<u32, &str>> {
    let mut values = FxHashMap::default();
    for pair in text.split_whitespace() {
        let (id, value) = pair.split_once(':').filter(|it| !it.1.is_empty())?;
        values
            .insert(id.parse().ok()?, value)
            .is_none()
            .then_some(())?;
    }
    (!values.is_empty()).then_some(values)
}

fn set_defaults(cx: &mut Context<'_>) -> PassResult {
    let values = values(cx.text_argument()).unwrap_or_default();
    for inst in cx.section(Section::Globals).collect::<Vec<_>>() {
        if matches!(
            cx.op(inst),
            Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse
        ) && let Some(id) = spec_id(cx, cx.result(inst))
            && let Some(&text) = values.get(&id)
        {
            let (op, words) = spell(cx, inst, text).map_err(|wanted| {
                PassError::Refused(format!("SpecId {id} needs {wanted}, and `{text}` is none"))
            })?;
            if (op, &words[..]) != (cx.op(inst), cx.words(inst)) {
                cx.rewrite(SET_DEFAULT, inst, |edit| edit.replace(inst, op, words))?;
            }
        }
    }
    Ok(())
}

/// The constant `inst` with the value `text`. An error says what values it can have.
fn spell(module: &Module, inst: Inst, text: &str) -> Result<(Op, Vec<u32>), String> {
    let ty = match (module.ty(module.result_type(inst)), text) {
        (Type::Bool, "true" | "1") => return Ok((Op::SpecConstantTrue, Vec::new())),
        (Type::Bool, "false" | "0") => return Ok((Op::SpecConstantFalse, Vec::new())),
        (Type::Bool, _) => return Err("true or false".to_owned()),
        (Type::Int { width, signed }, _) => NumberType::Int { width, signed },
        (Type::Float { width }, _) => NumberType::Float {
            width,
            encoding: None,
        },
        _ => return Err("a float of an encoding that this pass cannot read".to_owned()),
    };
    let mut words = Vec::new();
    literal::parse_number(text.as_bytes(), ty, &mut words).ok_or_else(|| literal::describe(ty))?;
    Ok((Op::SpecConstant, words))
}
