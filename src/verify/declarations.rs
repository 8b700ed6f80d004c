//! Whether the capabilities, the extensions and the version of a module allow all that it uses.

use std::fmt;

use super::Violation;
use super::error::{Blame, Checked, VerifyError, ensure};
use crate::analysis::{Features, Item, STORING_8, STORING_16, visit_items};
use crate::binary::Instruction;
use crate::grammar::{
    BuiltIn, Capability, Decoration, EnumKind, ExtSet, Glsl, GroupOperation, Op, Requirements,
};
use crate::ir::{Inst, Module, Operand, Section, Type, ops};

pub(super) fn check(module: &Module) -> Vec<VerifyError> {
    let mut found = Declarations {
        module,
        features: Features::of(module),
        errors: Vec::new(),
    };
    visit_items(module, |instruction, item| {
        found.report_at(instruction, found.item(item));
    });
    for inst in module.section(Section::Globals) {
        found.report(found.number_type(inst).at(inst));
    }
    for inst in module.section(Section::Imports) {
        found.report(found.import(inst).at(inst));
    }
    found.errors
}

struct Declarations<'a> {
    module: &'a Module,
    features: Features,
    errors: Vec<VerifyError>,
}

impl Declarations<'_> {
    fn is_new(&self, violation: &Violation) -> bool {
        self.errors
            .iter()
            .all(|known| known.violation() != violation)
    }

    fn report(&mut self, checked: Checked) {
        if let Err(breach) = checked
            && self.is_new(breach.violation())
        {
            self.errors.push(VerifyError::new(self.module, *breach));
        }
    }

    /// Blames `instruction`. Finding it takes a search, which is made once for each thing that is missing.
    fn report_at(&mut self, instruction: &Instruction<'_>, checked: Checked) {
        if checked
            .as_ref()
            .is_err_and(|it| self.is_new(it.violation()))
        {
            let place = self.place(instruction);
            self.report(place.into_iter().fold(checked, Blame::at));
        }
    }

    fn place(&self, instruction: &Instruction<'_>) -> Option<Inst> {
        let module = self.module;
        let head = 1
            + usize::from(instruction.result_type.is_some())
            + usize::from(instruction.result.is_some());
        let is_it = |&inst: &Inst| {
            let number = |operand: Operand| match operand {
                Operand::Id(id) => module.number(id),
                Operand::Literal(word) => word,
            };
            module.op(inst) == instruction.op
                && module.result(inst).some().map(|id| module.number(id)) == instruction.result
                && module
                    .operands(inst)
                    .map(number)
                    .eq(instruction.words[head..].iter().copied())
        };
        module.instructions().find(is_it)
    }

    fn item(&self, item: Item) -> Checked {
        let Some(needs) = item.requirements() else {
            return Ok(());
        };
        match item {
            Item::Opcode(op) => self.opcode(op, needs),
            Item::Enumerant(kind, value) => self.enumerant(kind, value, needs),
            Item::Extended(ExtSet::Glsl, number) => {
                self.any_capability(Glsl(number), needs.capabilities())
            }
            Item::Extended(..) => Ok(()),
        }
    }

    fn opcode(&self, op: Op, needs: &Requirements) -> Checked {
        let capabilities = needs.capabilities();
        let is_amd_group = capabilities == [Capability::Groups] && self.has_amd_ballot();
        if !is_amd_group {
            self.any_capability(op, capabilities)?;
        }
        // An instruction's capability has the version and the extensions in its stead, but `Shader` has none.
        match capabilities.is_empty() || op == Op::TerminateInvocation {
            true => self.in_version(op, needs),
            false => self.not_dropped(op, needs),
        }
    }

    fn enumerant(&self, kind: EnumKind, value: u32, needs: &Requirements) -> Checked {
        let info = kind.info();
        let Some(enumerant) = info.by_value(value) else {
            return Ok(());
        };
        let what = format_args!("{} {}", info.name, enumerant.name);
        match (kind, value) {
            // Compilers declare these whether or not they are used.
            (EnumKind::BuiltIn, _)
                if matches!(
                    BuiltIn(value),
                    BuiltIn::PointSize | BuiltIn::ClipDistance | BuiltIn::CullDistance
                ) =>
            {
                return Ok(());
            }
            (EnumKind::GroupOperation, _)
                if value <= GroupOperation::ExclusiveScan.0 && self.has_amd_ballot() =>
            {
                return Ok(());
            }
            (EnumKind::FPRoundingMode, _) => return Ok(()),
            (EnumKind::Decoration, _) if Decoration(value) == Decoration::FPRoundingMode => {
                return Ok(());
            }
            // Those of a capability are the ones that it implies.
            (EnumKind::Capability, _) => {}
            _ => self.any_capability(what, needs.capabilities())?,
        }
        self.in_version(what, needs)
    }

    fn has_amd_ballot(&self) -> bool {
        self.features.has_extension("SPV_AMD_shader_ballot")
    }

    fn any_capability(&self, what: impl fmt::Display, capabilities: &[Capability]) -> Checked {
        ensure!(
            capabilities.is_empty() || capabilities.iter().any(|&it| self.features.has(it)),
            MissingCapability {
                what: what.to_string(),
                capability: alternatives(capabilities.iter())
            }
        );
        Ok(())
    }

    fn not_dropped(&self, what: impl fmt::Display, needs: &Requirements) -> Checked {
        let (major, minor) = needs.last_version().unwrap_or((u8::MAX, 0));
        ensure!(
            self.features.version() <= (major, minor),
            DroppedFromVersion {
                what: what.to_string(),
                major,
                minor
            }
        );
        Ok(())
    }

    fn in_version(&self, what: impl fmt::Display, needs: &Requirements) -> Checked {
        if needs.is_in_version(self.features.version()) {
            return Ok(());
        }
        self.not_dropped(&what, needs)?;
        self.version_or_extension(what, needs.first_version(), needs.extensions())
    }

    /// With neither to choose from, a capability stands for them.
    fn version_or_extension(
        &self,
        what: impl fmt::Display,
        version: Option<(u8, u8)>,
        extensions: impl Iterator<Item = &'static str> + Clone,
    ) -> Checked {
        let is_there = version.is_some_and(|it| it <= self.features.version())
            || extensions.clone().any(|it| self.features.has_extension(it))
            || version.is_none() && extensions.clone().next().is_none();
        let version = version.map(|(major, minor)| format!("SPIR-V {major}.{minor}"));
        ensure!(
            is_there,
            MissingExtension {
                what: what.to_string(),
                provider: alternatives(version.into_iter().chain(extensions.map(str::to_owned)))
            }
        );
        Ok(())
    }

    /// The grammar does not say what these need, since that depends on a literal.
    fn number_type(&self, inst: Inst) -> Checked {
        let has = |all: &[Capability]| all.iter().any(|&it| self.features.has(it));
        let has_amd = |name| self.features.has_extension(name);
        let (what, capability) = match self.module.ty(self.module.result(inst)) {
            Type::Int { width: 8, .. } if !has(&STORING_8) => {
                ("an 8-bit integer", Capability::Int8)
            }
            Type::Int { width: 16, .. }
                if !has(&STORING_16) && !has_amd("SPV_AMD_gpu_shader_int16") =>
            {
                ("a 16-bit integer", Capability::Int16)
            }
            Type::Float { width: 16 }
                if !has(&STORING_16)
                    && !has(&[Capability::Float16Buffer])
                    && !has_amd("SPV_AMD_gpu_shader_half_float")
                    && !has_amd("SPV_AMD_gpu_shader_half_float_fetch") =>
            {
                ("a 16-bit float", Capability::Float16)
            }
            _ => return Ok(()),
        };
        self.any_capability(what, &[capability])
    }

    fn import(&self, inst: Inst) -> Checked {
        match self.module.get(inst) {
            Some(ops::ExtInstImport { name }) if name.to_bytes().starts_with(b"NonSemantic.") => {
                let extension = std::iter::once("SPV_KHR_non_semantic_info");
                self.version_or_extension("a non-semantic instruction set", Some((1, 6)), extension)
            }
            _ => Ok(()),
        }
    }
}

fn alternatives(items: impl Iterator<Item: ToString>) -> String {
    let items: Vec<String> = items.map(|item| item.to_string()).collect();
    items.join(" or ")
}
