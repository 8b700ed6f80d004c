//! Debug information, in the form that compilers write for `-g`.

use super::types::Scalar::{Int, Uint};
use super::{Generator, Id, Item, Place, list};
use crate::generate::features::Feature;

/// What the descriptions of one shader share.
#[derive(Clone, Copy, Default)]
pub struct DebugInfo {
    set: Id,
    name: Id,
    source: Id,
    unit: Id,
    /// Every variable is described as an integer. Passes do not hold it against its real type.
    int: Id,
    signature: Id,
    expression: Id,
}

impl DebugInfo {
    pub fn import(self) -> String {
        let set = self.set;
        format!("{set} = OpExtInstImport \"NonSemantic.Shader.DebugInfo.100\"")
    }
}

impl Generator {
    fn numbers<const N: usize>(&mut self, numbers: [i64; N]) -> [Id; N] {
        numbers.map(|number| self.integer(Uint, number))
    }

    /// The text that follows the result of a debug instruction.
    fn debug_text(&mut self, info: DebugInfo, name: &str, operands: &[Id]) -> String {
        let void = self.intern("OpTypeVoid".to_owned());
        format!(
            "OpExtInst {void} {} Debug{name}{}",
            info.set,
            list(operands)
        )
    }

    fn describe(&mut self, info: DebugInfo, name: &str, operands: &[Id]) -> Id {
        let text = self.debug_text(info, name, operands);
        self.global(&text)
    }

    fn mark(&mut self, info: DebugInfo, name: &str, operands: &[Id]) {
        let (id, text) = (self.fresh(), self.debug_text(info, name, operands));
        self.emit(format!("{id} = {text}"));
    }

    pub(super) fn declare_debug_info(&mut self) {
        if !self.has(Feature::DebugInfo) {
            return;
        }
        let mut info = DebugInfo {
            set: self.fresh(),
            name: self.string("name"),
            ..DebugInfo::default()
        };
        let [zero, one, glsl, four, bits] = self.numbers([0, 1, 2, 4, 32]);
        let void = self.intern("OpTypeVoid".to_owned());
        info.source = self.describe(info, "Source", &[info.name]);
        info.unit = self.describe(info, "CompilationUnit", &[one, four, info.source, glsl]);
        info.int = self.describe(info, "TypeBasic", &[info.name, bits, four, zero]);
        info.signature = self.describe(info, "TypeFunction", &[zero, void]);
        info.expression = self.describe(info, "Expression", &[]);
        self.debug = Some(info);
    }

    /// At the start of `function`.
    pub(super) fn describe_function(&mut self, function: Id) {
        let Some(info) = self.debug else { return };
        let ([zero, line], name) = (self.numbers([0, 1]), info.name);
        let place = [info.source, line, zero, info.unit];
        let operands = [&[name, info.signature], &place[..], &[name, zero, line]].concat();
        let described = self.describe(info, "Function", &operands);
        self.body.debug_function = described;
        self.mark(info, "Scope", &[described]);
        self.mark(info, "FunctionDefinition", &[described, function]);
    }

    fn source_variable(&mut self, info: DebugInfo) -> Id {
        let ([zero, line], scope) = (self.numbers([0, 1]), self.body.debug_function);
        let operands = [info.name, info.int, info.source, line, zero, scope, zero];
        self.describe(info, "LocalVariable", &operands)
    }

    pub(super) fn describe_variable(&mut self, local: Place) {
        if let Some(info) = self.debug {
            let variable = self.source_variable(info);
            self.mark(info, "Declare", &[variable, local.pointer, info.expression]);
        }
    }

    /// Before a statement.
    pub(super) fn describe_statement(&mut self) {
        let Some(info) = self.debug else { return };
        let (int, line) = (self.scalar(Int), self.rng.i64(1..6));
        let [zero, line] = self.numbers([0, line]);
        match (self.rng.u32(0..6), self.body.scope.last().copied()) {
            (0, _) => self.mark(info, "NoScope", &[]),
            (1 | 2, Some(Item::Value { id, ty })) if ty == int => {
                let variable = self.source_variable(info);
                self.mark(info, "Value", &[variable, id, info.expression]);
            }
            _ => {
                self.mark(info, "Scope", &[self.body.debug_function]);
                self.mark(info, "Line", &[info.source, line, line, zero, zero]);
            }
        }
    }
}
