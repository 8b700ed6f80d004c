//! The verifier: it finds what a faulty pass breaks, and never rejects what `spirv-val` accepts.
//!
//! [`Module::from_words`] has already refused unknown instructions, ids defined twice, and blocks
//! and functions that do not nest. These are the other invariants.
//!
//! Layout
//! - Sections come in order, with one memory model, and declared functions before defined ones.
//! - Parameters begin a function, variables its first block, and phis any other block.
//! - A merge instruction comes directly before a branch that suits it.
//!
//! Ids
//! - Each id is defined, and before its use unless the operand may refer forward.
//! - Types, values, labels and non-semantic results stand only where their kind may.
//! - A definition dominates each reachable use; for a phi, the parent block that it is paired with.
//!
//! Control flow
//! - Branches and merges name blocks of their own function, and no branch names the first.
//! - A block comes after its dominators, and a phi has one value for each predecessor.
//! - In a shader, constructs nest, are entered at their header and are left by a structured exit.
//!   A loop has one back edge, which ends its continue construct. Cases fall through in order.
//!
//! Instructions
//! - Types and constants are well formed, and only aggregates and pointers are declared twice.
//! - Operands and results have the types that their instruction requires.
//! - Calls, parameters and returns agree with the function's type.
//! - Variables and pointers keep to their storage class and to the rules of logical addressing.
//!
//! Annotations
//! - An entry point lists each variable that it uses, and has the execution modes it needs.
//! - Decorations suit their target, and buffers keep their explicit layout.
//! - Debug records name scopes, variables and expressions of the right kind.
//!
//! One walk checks all this. It summarizes each type at its declaration, so nothing recurses.
//! [`verify_declarations`] is a second one, for capabilities, extensions and the version.
//! Each way to break a rule is a variant of [`Violation`], with a stable code.

mod check;
mod declarations;
mod entry;
mod error;
mod flow;
mod ids;
mod instruction;
mod layout;
mod message;
#[cfg(test)]
mod tests;
mod violation;
mod walk;
mod want;

pub use error::VerifyError;
pub use violation::Violation;
pub use want::TypePattern;

use crate::ir::Module;

/// The environment that a module is meant for. The default takes any version of SPIR-V.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    newest: (u8, u8),
    is_vulkan: bool,
    /// One bit for each [`Relaxation`].
    relaxations: u8,
}

/// Rules that a compiler's output may break before it is legalized. Each is a flag of `spirv-val`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Relaxation {
    /// `--relax-logical-pointer`: pointers may be held in variables, chosen at run time and returned.
    LogicalPointers,
    /// `--relax-struct-store`: a struct may be stored as another that has the same members.
    StructStores,
    /// `--before-hlsl-legalization`: that of logical pointers, and also any pointer may be an argument,
    /// an interpolant may be a loaded value, and what `--fix-storage-class` repairs is accepted.
    BeforeHlslLegalization,
}

impl Target {
    /// An environment that takes SPIR-V up to `version`, given as a header's version word.
    pub fn new(version: u32, is_vulkan: bool) -> Target {
        let [_, major, minor, _] = version.to_be_bytes();
        Target {
            newest: (major, minor),
            is_vulkan,
            relaxations: 0,
        }
    }

    /// The same environment, which also allows what `relaxation` names.
    #[must_use]
    pub fn relaxed(mut self, relaxation: Relaxation) -> Target {
        self.relaxations |= 1 << relaxation as u8;
        match relaxation {
            Relaxation::BeforeHlslLegalization => self.relaxed(Relaxation::LogicalPointers),
            _ => self,
        }
    }

    fn allows(self, relaxation: Relaxation) -> bool {
        self.relaxations & 1 << relaxation as u8 != 0
    }
}

impl Default for Target {
    fn default() -> Target {
        Target {
            newest: (1, 6),
            is_vulkan: false,
            relaxations: 0,
        }
    }
}

/// The first faults of `module`, 20 at most. A valid module has none.
///
/// ```
/// use spvcheck_engine::{ir::Module, text, verify::verify};
///
/// let source = "OpCapability Shader
///               OpCapability Linkage
///               OpMemoryModel Logical GLSL450
///          %1 = OpTypeFloat 32
///          %2 = OpConstantTrue %1";
/// let module = Module::from_words(&text::assemble(source)?.words)?;
/// assert_eq!(
///     verify(&module)[0].to_string(),
///     "%2 = OpConstantTrue: the result type %1 must be a boolean scalar"
/// );
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn verify(module: &Module) -> Vec<VerifyError> {
    verify_for(module, Target::default())
}

/// Like [`verify`], with the rules that `target` adds.
pub fn verify_for(module: &Module, target: Target) -> Vec<VerifyError> {
    walk::walk(module, target)
}

/// What `module` uses without the capability, the extension or the version that it needs. Each such
/// thing is reported once, at its first use.
///
/// This is apart from [`verify`] because passes work just as well on such a module. Its
/// [violations](VerifyError::violation) name no ids, so those of a pass's output can be compared with
/// those of its input.
pub fn verify_declarations(module: &Module) -> Vec<VerifyError> {
    declarations::check(module)
}
