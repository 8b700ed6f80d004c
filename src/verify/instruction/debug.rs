//! The operands of debug records that passes rewrite. They are counted from the first argument.

use crate::grammar::{DebugOp, ExtSet, Op};
use crate::ir::Type;
use crate::verify::check::Check;
use crate::verify::error::{Checked, ensure};
use crate::verify::want::INT32;

/// What an operand must name.
#[derive(Clone, Copy)]
enum Slot {
    Unchecked,
    String,
    /// A literal in OpenCL.DebugInfo.100, and a constant in NonSemantic.Shader.DebugInfo.
    Number,
    Record(DebugOp),
    Scope,
    /// What a `DebugDeclare` describes.
    Memory,
    Function,
}

const SOURCE: Slot = Slot::Record(DebugOp::DebugSource);
const INLINED_AT: Slot = Slot::Record(DebugOp::DebugInlinedAt);
const LOCAL: Slot = Slot::Record(DebugOp::DebugLocalVariable);
const EXPRESSION: Slot = Slot::Record(DebugOp::DebugExpression);

fn slots(op: DebugOp) -> &'static [Slot] {
    use Slot::{Function, Memory, Number, Record, Scope, String, Unchecked};
    match op {
        DebugOp::DebugScope => &[Scope, INLINED_AT],
        DebugOp::DebugInlinedAt => &[Number, Scope, INLINED_AT],
        DebugOp::DebugLine => &[SOURCE, Number, Number, Number, Number],
        DebugOp::DebugDeclare => &[LOCAL, Memory, EXPRESSION],
        DebugOp::DebugValue => &[LOCAL, Unchecked, EXPRESSION],
        DebugOp::DebugFunctionDefinition => &[Record(DebugOp::DebugFunction), Function],
        DebugOp::DebugLexicalBlock => &[SOURCE, Number, Number, Scope],
        DebugOp::DebugLocalVariable | DebugOp::DebugGlobalVariable | DebugOp::DebugFunction => {
            &[String, Unchecked, SOURCE, Number, Number, Scope]
        }
        DebugOp::DebugSource => &[String, String],
        _ => &[],
    }
}

pub(super) fn check(c: &Check<'_>) -> Checked {
    ensure!(
        c.module.ty(c.ty) == Type::Void,
        "a debug record must have type void"
    );
    let slots = c.module.debug_op(c.inst).map_or(&[][..], slots);
    let mut present = slots.iter().take(c.count()).enumerate();
    present.try_for_each(|(index, &slot)| operand(c, index, slot))
}

fn operand(c: &Check<'_>, index: usize, slot: Slot) -> Checked {
    let module = c.module;
    let id = c.id(index);
    let record = || module.def(id).and_then(|def| module.debug_op(def));
    match slot {
        Slot::Unchecked => {}
        Slot::String => c.defined_by(id, Op::String)?,
        Slot::Function => c.defined_by(id, Op::Function)?,
        Slot::Number => {
            if let Some((ExtSet::ShaderDebugInfo, _)) = module.ext_inst(c.inst) {
                c.constant(id)?;
                c.value(id, INT32)?;
            }
        }
        Slot::Record(op) => ensure!(record() == Some(op), "{} must be a {}", id, op),
        Slot::Scope => ensure!(
            matches!(
                record(),
                Some(
                    DebugOp::DebugCompilationUnit
                        | DebugOp::DebugFunction
                        | DebugOp::DebugLexicalBlock
                        | DebugOp::DebugTypeComposite
                )
            ),
            "{} must be a lexical scope",
            id
        ),
        Slot::Memory => ensure!(
            matches!(
                module.op_of(id),
                Op::Variable | Op::UntypedVariableKHR | Op::FunctionParameter
            ),
            "{} must be a variable or a parameter",
            id
        ),
    }
    Ok(())
}
