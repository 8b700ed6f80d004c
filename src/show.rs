//! Ids and instructions as text, for the author of a pass to print.

use std::sync::Arc;

use crate::binary::BinaryError;
use crate::ir::{Id, Inst, Module};
use crate::text::{Disassembler, IdNames, IdStyle};

impl Module {
    /// Says how the module's source spells its ids, as [`Assembly::names`](crate::text::Assembly)
    /// gives them. The runner does this for a test file. They serve only the `show` methods.
    pub fn set_id_spellings(&mut self, names: impl Into<Arc<IdNames>>) {
        self.spellings = Some(names.into());
    }

    /// `id` as the source spells it, such as `%sum`.
    ///
    /// An id that a pass made is spelled as the test's checks would see it now. A module with no
    /// [spellings](Self::set_id_spellings) has the friendly names of `spirv-dis`.
    ///
    /// The `show` methods are for debugging. They work in the middle of a rewrite, and each call
    /// takes time in proportion to the whole module.
    pub fn show_id(&self, id: Id) -> String {
        let (names, number) = (self.current_spellings(), self.number(id));
        match names.get(number) {
            Some(name) => format!("%{name}"),
            None => format!("%{number}"),
        }
    }

    /// `inst` as a line of assembly, such as `%sum = OpIAdd %int %a %b`.
    pub fn show_instruction(&self, inst: Inst) -> String {
        self.show(inst, [inst])
    }

    /// `function` as assembly, without its lines and scopes and with no newline at the end.
    pub fn show_function(&self, function: Id) -> String {
        let first = self.def(function).unwrap_or_default();
        self.show(first, self.subtree(first))
    }

    fn current_spellings(&self) -> IdNames {
        let words = self.excerpt(self.instructions());
        match &self.spellings {
            Some(given) => given
                .completed(&words)
                .unwrap_or_else(|_| (**given).clone()),
            None => IdNames::friendly(&words).unwrap_or_default(),
        }
    }

    /// Disassembles `insts`, which begin with `first`.
    fn show(&self, first: Inst, insts: impl IntoIterator<Item = Inst>) -> String {
        let names = self.current_spellings();
        let plain = Disassembler::new()
            .header(false)
            .indent(false)
            .ids(IdStyle::Named(&names));
        // How a literal or an extended instruction reads depends on the declarations before it.
        let before = || self.instructions().take_while(|&inst| inst != first);
        let text = || -> Result<String, BinaryError> {
            let skipped = plain.to_string(&self.excerpt(before()))?.len();
            let all = plain.to_string(&self.excerpt(before().chain(insts)))?;
            Ok(all.get(skipped..).unwrap_or_default().trim_end().to_owned())
        };
        text().unwrap_or_else(|error| format!("{} (not shown: {})", self.op(first), error.kind))
    }
}
