//! What a module asks of its environment: capabilities, extensions, extended sets and interfaces.

use super::{At, Editor, Operand};
use crate::grammar::{Capability, ExecutionModel, ExtSet, Glsl, Op, StorageClass};
use crate::ir::{Id, Inst, Section};

/// The version whose core has `SPV_KHR_non_semantic_info`.
const FIRST_WITH_NON_SEMANTIC: (u8, u8) = (1, 6);

impl Editor<'_> {
    /// Declares `capability`, unless the module does already. It adds no extension.
    pub fn add_capability(&mut self, capability: Capability) {
        if !self.declares(capability) {
            self.add(
                At::EndOf(Section::Capabilities),
                Op::Capability,
                [capability.0],
            );
        }
    }

    /// Takes away each `OpCapability` of `capability`.
    pub(crate) fn remove_capability(&mut self, capability: Capability) {
        for inst in self.capability_declarations(capability) {
            self.remove(inst);
        }
    }

    /// Declares the extension `name`, such as `SPV_KHR_16bit_storage`, unless the module does already.
    pub fn add_extension(&mut self, name: &str) {
        self.find_or_add_named(Op::Extension, name, |_| Id::NONE);
    }

    /// Takes away the declaration of the extension `name`.
    pub(crate) fn remove_extension(&mut self, name: &str) {
        for inst in self.extension_declarations(name) {
            self.remove(inst);
        }
    }

    /// Makes the module one of SPIR-V 1.`minor`, unless it is newer.
    pub(crate) fn raise_version(&mut self, minor: u8) {
        let version = &mut self.module.header.version;
        *version = u32::from_be_bytes([0, 1, minor, 0]).max(*version);
        self.module.clock += 1;
    }

    /// The import of the extended instruction set `name`, which is added if the module lacks it.
    /// A `NonSemantic` set brings the extension that it needs.
    pub fn import(&mut self, name: &str) -> Id {
        if ExtSet::from_name(name).is_some_and(ExtSet::is_non_semantic)
            && self.version() < FIRST_WITH_NON_SEMANTIC
        {
            self.add_extension("SPV_KHR_non_semantic_info");
        }
        let import = self.find_or_add_named(Op::ExtInstImport, name, Self::fresh_id);
        self.result(import)
    }

    /// The `op` whose one operand is the string `name`. A new one defines what `result` gives.
    fn find_or_add_named(&mut self, op: Op, name: &str, result: fn(&mut Self) -> Id) -> Inst {
        let (section, operands) = (Section::of(op), Operand::string(name));
        let is_equal =
            |&inst: &Inst| self.op(inst) == op && self.operands(inst).eq(operands.iter().copied());
        let known = self.section(section).find(is_equal);
        known.unwrap_or_else(|| {
            let result = result(self);
            self.insert(At::EndOf(section), op, Id::NONE, result, operands)
        })
    }

    /// Adds instruction `number` of the [imported](Self::import) `set`, with a result of type `ty`.
    pub fn add_extended(
        &mut self,
        at: At,
        set: Id,
        number: u32,
        ty: Id,
        arguments: impl IntoIterator<Item: Into<Operand>>,
    ) -> Id {
        let head = [Operand::Id(set), Operand::Literal(number)];
        let operands = head
            .into_iter()
            .chain(arguments.into_iter().map(Into::into));
        self.add_value(at, Op::ExtInst, ty, operands)
    }

    /// Adds an instruction of `GLSL.std.450`, and the import of that set if the module lacks it.
    pub fn add_glsl(
        &mut self,
        at: At,
        instruction: Glsl,
        ty: Id,
        arguments: impl IntoIterator<Item = Id>,
    ) -> Id {
        let set = self.import("GLSL.std.450");
        self.add_extended(at, set, instruction.0, ty, arguments)
    }

    /// Adds a global variable that holds a `pointee`. An entry point that comes to use it needs
    /// [`add_to_interface`](Self::add_to_interface).
    pub fn add_global_variable(&mut self, storage: StorageClass, pointee: Id) -> Id {
        let pointer = self.pointer_type(storage, pointee);
        self.add_value(
            At::EndOf(Section::Globals),
            Op::Variable,
            pointer,
            [storage.0],
        )
    }

    /// Makes `function` an entry point, with no interface and no execution mode.
    pub(crate) fn add_entry_point(
        &mut self,
        model: ExecutionModel,
        function: Id,
        name: &str,
    ) -> Inst {
        let head = [Operand::Literal(model.0), function.into()];
        let operands = head.into_iter().chain(Operand::string(name));
        self.add(At::EndOf(Section::EntryPoints), Op::EntryPoint, operands)
    }

    /// Makes the `OpEntryPoint` `entry` list `variable`, unless it does already or may not: before
    /// SPIR-V 1.4, an interface holds only inputs and outputs.
    pub fn add_to_interface(&mut self, entry: Inst, variable: Id) {
        if self.is_interface_variable(variable)
            && !self.weak_uses(variable).any(|used| used.user == entry)
        {
            self.push_operands(entry, [variable]);
        }
    }

    /// Adds the new variable `part` to each interface that lists `whole`.
    pub(crate) fn list_beside(&mut self, whole: Id, part: Id) {
        for entry in self.listing_entries(whole) {
            self.push_operands(entry, [part]);
        }
    }
}
