//! Where a pointer or a handle may come from, and so what the decorations there promise of it.

use smallvec::{SmallVec, smallvec};

use super::{Id, Inst, Module, Type, View, ops};
use crate::grammar::{Decoration, Op, StorageClass};

/// A search looks at no more ids or types than this. Past it, the worst is assumed.
const MAX_VISITS: usize = 128;

/// Every id that a pointer or a handle may be made from, itself first.
pub(crate) struct Lineage {
    pub ids: SmallVec<[Id; 8]>,
    /// Whether nothing is missing.
    pub is_exhaustive: bool,
    /// Whether it may also come from a resource that is not among them. A local or an address is none.
    pub may_hide_resource: bool,
}

impl Lineage {
    /// Returns `None` once there are too many.
    fn add(&mut self, ids: impl IntoIterator<Item = Id>) -> Option<()> {
        for (seen, id) in ids.into_iter().enumerate() {
            (seen.max(self.ids.len()) < MAX_VISITS).then_some(())?;
            if !self.ids.contains(&id) {
                self.ids.push(id);
            }
        }
        Some(())
    }
}

impl Module {
    /// Follows `value` back through access chains, copies, selects, phis, parameters and the loads of
    /// descriptors.
    pub(crate) fn lineage(&self, value: Id) -> Lineage {
        let mut lineage = Lineage {
            ids: smallvec![value],
            is_exhaustive: true,
            may_hide_resource: false,
        };
        let mut next = 0;
        while let Some(&id) = lineage.ids.get(next) {
            next += 1;
            if self.add_sources(id, &mut lineage).is_none() {
                lineage.is_exhaustive = false;
                lineage.may_hide_resource |= !matches!(
                    self.storage_class(id),
                    Some(StorageClass::Function | StorageClass::PhysicalStorageBuffer)
                );
            }
        }
        lineage
    }

    /// Returns `None` if they are not all known.
    fn add_sources(&self, id: Id, lineage: &mut Lineage) -> Option<()> {
        let inst = self.def(id)?;
        match self.view(inst) {
            View::Phi { inputs } => lineage.add(inputs.pairs().map(|(value, _)| value)),
            View::CompositeExtract { composite, .. } => lineage.add([composite]),
            View::Load { pointer } => {
                (self.storage_class(pointer)? == StorageClass::UniformConstant).then_some(())?;
                lineage.add([pointer])
            }
            _ => match self.op(inst) {
                Op::Variable | Op::UntypedVariableKHR | Op::Undef | Op::ConstantNull => Some(()),
                Op::SampledImage | Op::Image => lineage.add(self.id_operands(inst)),
                Op::FunctionParameter => lineage.add(self.arguments_for(inst)?),
                Op::Select => {
                    let select: ops::Select = self.get(inst)?;
                    lineage.add([select.if_true, select.if_false])
                }
                _ => lineage.add([self.pointer_source(inst)?]),
            },
        }
    }

    /// What each call passes for `parameter`.
    fn arguments_for(&self, parameter: Inst) -> Option<impl Iterator<Item = Id> + '_> {
        let function = self.function_of(parameter)?;
        let mut parameters = self.parameters(function);
        let position = parameters.position(|id| id == self.result(parameter))?;
        let calls = self.users(function).filter_map(|user| self.get(user));
        Some(calls.filter_map(move |call: ops::FunctionCall| call.arguments.get(position)))
    }

    /// Whether any memory that the pointer or the image `value` reaches may be decorated with `mark`.
    ///
    /// The mark can stand on a variable, a parameter or a member at any depth. One on a member of the
    /// outermost block counts for the whole block.
    #[inline]
    pub(crate) fn reaches_marked(&self, value: Id, mark: Decoration) -> bool {
        self.may_mention(mark) && self.search_for_mark(value, mark, true)
    }

    /// Like [`reaches_marked`](Self::reaches_marked), but a mark on a member counts for that member alone.
    pub(crate) fn reaches_marked_part(&self, value: Id, mark: Decoration) -> bool {
        self.may_mention(mark) && self.search_for_mark(value, mark, false)
    }

    fn search_for_mark(&self, value: Id, mark: Decoration, by_block: bool) -> bool {
        let lineage = self.lineage(value);
        let is_marked = |&id: &Id| {
            self.has_decoration(id, mark)
                || match self.get_def(id) {
                    Some(chain) => self.selects_marked(&chain, mark),
                    None => by_block && self.has_marked_member(self.block_type(id), mark),
                }
        };
        lineage.may_hide_resource
            || lineage.ids.iter().any(is_marked)
            || self
                .pointee(value)
                .is_some_and(|ty| self.holds_marked(ty, mark))
    }

    fn has_marked_member(&self, ty: Id, mark: Decoration) -> bool {
        self.decorations(ty).any(|found| found.decoration == mark)
    }

    fn selects_marked(&self, chain: &ops::AnyAccessChain<'_>, mark: Decoration) -> bool {
        let mut ty = chain.base_type.or(self.pointee(chain.base));
        chain.indices.iter().any(|index| {
            let (whole, member) = (ty.unwrap_or(Id::NONE), self.constant_index(index));
            ty = self.member_type(whole, member.unwrap_or(0));
            member.is_some_and(|member| self.member_decoration(whole, member, mark).is_some())
        })
    }

    /// Whether a member of `ty`, at any depth, may be decorated with `mark`.
    pub(crate) fn holds_marked(&self, ty: Id, mark: Decoration) -> bool {
        let mut structs: SmallVec<[Id; 8]> = smallvec![self.without_arrays(ty)];
        let mut next = 0;
        while let Some(&ty) = structs.get(next) {
            next += 1;
            let Type::Struct { members } = self.ty(ty) else {
                continue;
            };
            if structs.len() > MAX_VISITS || self.has_marked_member(ty, mark) {
                return true;
            }
            for member in members.iter().map(|member| self.without_arrays(member)) {
                if self.op_of(member) == Op::TypeStruct && !structs.contains(&member) {
                    structs.push(member);
                }
            }
        }
        false
    }

    /// The type that `pointer` points to, or that of each element if it is an array, as of descriptors or vertices.
    pub(crate) fn block_type(&self, pointer: Id) -> Id {
        self.without_arrays(self.pointee(pointer).unwrap_or(Id::NONE))
    }

    /// `ty`, or the innermost element if it is an array.
    pub(crate) fn without_arrays(&self, ty: Id) -> Id {
        let elements = std::iter::successors(Some(ty), |&ty| match self.ty(ty) {
            Type::Array { element, .. } | Type::RuntimeArray { element } => Some(element),
            _ => None,
        });
        elements.take(MAX_VISITS).last().unwrap_or(ty)
    }
}
