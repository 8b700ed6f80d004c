//! The operands of debug records that passes rewrite.

use crate::grammar::{DebugOp, Op};
use crate::ir::ops::debug;
use crate::ir::{Id, Operand, Type};
use crate::verify::check::Check;
use crate::verify::error::{Checked, ensure};
use crate::verify::want::INT32;

pub(super) fn check(c: &Check<'_>) -> Checked {
    ensure!(c.module.ty(c.ty) == Type::Void, DebugResultType);
    let Some(op) = c.module.debug_op(c.inst) else {
        return Ok(());
    };
    match op {
        DebugOp::DebugScope => {
            let it: debug::DebugScope = c.view()?;
            inlined_scope(c, it.scope, it.inlined_at)
        }
        DebugOp::DebugInlinedAt => {
            let it: debug::DebugInlinedAt = c.view()?;
            number(c, it.line)?;
            inlined_scope(c, it.scope, it.inlined)
        }
        DebugOp::DebugLine => {
            let it: debug::DebugLine = c.view()?;
            record(c, it.source, DebugOp::DebugSource)?;
            let numbers = [it.line_start, it.line_end, it.column_start, it.column_end];
            numbers.into_iter().try_for_each(|id| number(c, id.into()))
        }
        DebugOp::DebugDeclare => {
            let it: debug::DebugDeclare = c.view()?;
            record(c, it.local_variable, DebugOp::DebugLocalVariable)?;
            ensure!(
                matches!(
                    c.module.op_of(it.variable),
                    Op::Variable | Op::UntypedVariableKHR | Op::FunctionParameter
                ),
                DebugVariable { id: it.variable }
            );
            record(c, it.expression, DebugOp::DebugExpression)
        }
        DebugOp::DebugValue => {
            let it: debug::DebugValue = c.view()?;
            record(c, it.local_variable, DebugOp::DebugLocalVariable)?;
            record(c, it.expression, DebugOp::DebugExpression)
        }
        DebugOp::DebugFunctionDefinition => {
            let it: debug::DebugFunctionDefinition = c.view()?;
            record(c, it.function, DebugOp::DebugFunction)?;
            c.defined_by(it.definition, Op::Function)
        }
        DebugOp::DebugLocalVariable
        | DebugOp::DebugGlobalVariable
        | DebugOp::DebugFunction
        | DebugOp::DebugLexicalBlock => {
            let it: debug::Scoped = c.view()?;
            if let Some(name) = it.name.filter(|_| op != DebugOp::DebugLexicalBlock) {
                c.defined_by(name, Op::String)?;
            }
            record(c, it.source, DebugOp::DebugSource)?;
            number(c, it.line)?;
            number(c, it.column)?;
            scope(c, it.parent)
        }
        DebugOp::DebugSource => {
            let debug::DebugSource { file, text } = c.view()?;
            c.defined_by(file, Op::String)?;
            text.map_or(Ok(()), |text| c.defined_by(text, Op::String))
        }
        _ => Ok(()),
    }
}

fn kind_of(c: &Check<'_>, id: Id) -> Option<DebugOp> {
    c.module.debug_op(c.module.def(id)?)
}

fn record(c: &Check<'_>, id: Id, op: DebugOp) -> Checked {
    ensure!(
        kind_of(c, id) == Some(op),
        DebugRecord {
            id,
            expected: op.to_string()
        }
    );
    Ok(())
}

/// A literal in OpenCL.DebugInfo.100, and a constant in NonSemantic.Shader.DebugInfo.
fn number(c: &Check<'_>, operand: Operand) -> Checked {
    match operand {
        Operand::Id(id) => c.constant(id).and_then(|()| c.value(id, INT32)),
        Operand::Literal(_) => Ok(()),
    }
}

fn scope(c: &Check<'_>, id: Id) -> Checked {
    ensure!(
        matches!(
            kind_of(c, id),
            Some(
                DebugOp::DebugCompilationUnit
                    | DebugOp::DebugFunction
                    | DebugOp::DebugLexicalBlock
                    | DebugOp::DebugTypeComposite
            )
        ),
        DebugScope { id }
    );
    Ok(())
}

fn inlined_scope(c: &Check<'_>, id: Id, inlined_at: Option<Id>) -> Checked {
    scope(c, id)?;
    inlined_at.map_or(Ok(()), |at| record(c, at, DebugOp::DebugInlinedAt))
}
