//! Local variables, loads and stores.

use std::rc::Rc;

use super::chain::{Pointer, Provenance};
use super::layout::{Form, Layout, Space, Ty};
use super::{Lowered, Lowering, Result};
use crate::eval::Scalar;
use crate::grammar::{MemoryAccess, Op, StorageClass};
use crate::interp::error::Error;
use crate::interp::program::{Instr, Reg, Span};
use crate::interp::value::Number;
use crate::interp::world::{Access, Region};
use crate::ir::Id;
use crate::ir::ops::{self, Masked};

/// A scalar in memory, or a handle, which is its own address.
enum Leaf {
    Scalar(Access),
    Handle { offset: u64 },
}

impl Lowering<'_> {
    pub(super) fn memory(&mut self) -> Result {
        match self.site.op {
            Op::Variable | Op::UntypedVariableKHR => self.local_variable(),
            Op::Load => {
                let ops::Load {
                    pointer,
                    memory_access,
                } = self.view()?;
                let pointer = self.accessed(pointer, memory_access)?;
                let value = self.load(&pointer, self.result_type()?)?;
                self.alias(value)
            }
            Op::Store => {
                let ops::Store {
                    pointer,
                    object,
                    memory_access,
                } = self.view()?;
                let (pointer, value) =
                    (self.accessed(pointer, memory_access)?, self.value(object)?);
                self.store(&pointer, &value)
            }
            Op::CopyMemory | Op::CopyMemorySized => self.copy_memory(),
            Op::ArrayLength | Op::UntypedArrayLengthKHR => self.array_length(),
            Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => self.compare_pointers(),
            _ if self.view::<ops::AnyAccessChain<'_>>().is_ok() => self.access_chain(),
            _ => Err(self.unsupported()),
        }
    }

    pub(super) fn accessed(
        &mut self,
        id: Id,
        operands: Masked<'_, MemoryAccess>,
    ) -> Result<Pointer> {
        let mut pointer = self.pointer(id)?;
        if operands.mask.contains(MemoryAccess::Volatile) {
            pointer.provenance.is_volatile = Some(true);
        }
        Ok(pointer)
    }

    /// The type that a variable holds.
    pub(super) fn data_type(
        &self,
        variable: ops::AnyVariable,
        pointer_type: &Layout,
    ) -> Result<Option<Ty>> {
        let Form::Pointer { pointee, .. } = pointer_type.form else {
            return Err(self.malformed());
        };
        pointee
            .or(variable.data_type)
            .map(|id| self.ty(id))
            .transpose()
    }

    fn local_variable(&mut self) -> Result {
        let (variable, ty) = (self.view()?, self.result_type()?);
        let data = self.data_type(variable, &ty)?;
        let span = self.allocate(self.expect(data)?.scalars)?;
        match variable.initializer {
            Some(id) => {
                let initializer = self.value(id)?;
                self.emit_copy(span, self.movable(&initializer)?)?;
            }
            None => self.emit(Instr::Undefine(span)),
        }
        let address = Span::one(self.literal(span.start.into()));
        let provenance = Some(Provenance {
            is_volatile: Some(false),
            ..Provenance::default()
        });
        self.define(Lowered {
            provenance,
            ..Lowered::constant(address, ty)
        });
        Ok(())
    }

    fn copy_memory(&mut self) -> Result {
        let ops::AnyCopyMemory {
            target,
            source,
            memory_access,
            source_memory_access,
            size,
        } = self.view()?;
        let source_access = if source_memory_access.is_present() {
            source_memory_access
        } else {
            memory_access
        };
        let (mut target, mut source) = (
            self.accessed(target, memory_access)?,
            self.accessed(source, source_access)?,
        );
        let Some(size) = size else {
            let ty = self.expect(source.pointee.clone().or(target.pointee.clone()))?;
            let value = self.load(&source, ty)?;
            return self.store(&target, &value);
        };
        let is_in_bytes = [&target, &source]
            .iter()
            .all(|pointer| pointer.space == Space::Explicit);
        let size = self
            .known_word(size)
            .ok()
            .filter(|_| is_in_bytes)
            .ok_or_else(|| self.unsupported())?;
        let unit = Number::of(if size.is_multiple_of(4) {
            Scalar::I32
        } else {
            Scalar::I8
        });
        let ty = Rc::new(Layout::new(Form::Number(unit)));
        (target.pointee, source.pointee) = (None, None);
        for _ in 0..size / unit.bytes() {
            let value = self.load(&source, ty.clone())?;
            self.store(&target, &value)?;
            self.advance(&mut source, unit.bytes().into());
            self.advance(&mut target, unit.bytes().into());
        }
        Ok(())
    }

    /// The registers that `pointer` always points to.
    fn fixed_registers(&self, pointer: &Pointer, len: u32) -> Option<Span> {
        let start = pointer
            .known
            .filter(|_| pointer.space == Space::Registers)?
            .0;
        let fits = start.checked_add(len.into())? <= self.program.initial.len() as u64;
        fits.then_some(Span {
            start: start as Reg,
            len,
        })
    }

    /// Loads a `ty` into fresh registers.
    pub(super) fn load(&mut self, from: &Pointer, ty: Ty) -> Result<Lowered> {
        self.require(
            from.pointee
                .as_ref()
                .is_none_or(|pointee| pointee.scalars == ty.scalars),
        )?;
        let (dst, pointer) = (self.allocate(ty.scalars)?, from.reg);
        let mut value = Lowered::new(dst, ty);
        if let Some(src) = self.fixed_registers(from, dst.len) {
            self.emit_copy(dst, src)?;
        } else if from.space == Space::Registers {
            self.emit(Instr::Read {
                dst,
                pointer,
                is_memory: true,
            });
        } else {
            let leaves = self.leaves(from, &value.ty)?;
            if leaves
                .iter()
                .all(|leaf| matches!(leaf, Leaf::Handle { .. }))
            {
                value.provenance = Some(from.provenance);
            } else {
                self.expect_one_descriptor(from);
            }
            for (dst, leaf) in dst.regs().zip(leaves) {
                let instr = match leaf {
                    Leaf::Scalar(access) => Instr::Load {
                        dst,
                        pointer,
                        access: Access {
                            pc: self.here(),
                            ..access
                        },
                    },
                    Leaf::Handle { offset } => {
                        let mut handle = from.clone();
                        self.advance(&mut handle, offset);
                        Instr::Copy {
                            dst,
                            src: Span::one(handle.reg),
                        }
                    }
                };
                self.emit(instr);
            }
        }
        match from.provenance.is_relaxed && self.is_observed() {
            true => self.relaxed(&value, false),
            false => Ok(value),
        }
    }

    pub(super) fn store(&mut self, to: &Pointer, value: &Lowered) -> Result {
        self.require(
            to.pointee
                .as_ref()
                .is_none_or(|pointee| pointee.scalars == value.ty.scalars),
        )?;
        let src = match to.provenance.is_relaxed && self.is_observed() {
            true => self.relaxed(value, false)?.span,
            false => self.movable(value)?,
        };
        let pointer = to.reg;
        if let Some(dst) = self.fixed_registers(to, src.len) {
            return self.emit_assign(dst, src);
        } else if to.space == Space::Registers {
            self.emit(Instr::Write {
                pointer,
                src,
                is_memory: true,
            });
            return Ok(());
        }
        self.program.uses.stores |= to.region != Some(Region::Workgroup);
        self.expect_one_descriptor(to);
        for (src, leaf) in src.regs().zip(self.leaves(to, &value.ty)?) {
            let Leaf::Scalar(access) = leaf else {
                return Err(Error::unsupported("an image stored in memory"));
            };
            self.emit(Instr::Store {
                pointer,
                src,
                access: Access {
                    pc: self.here(),
                    ..access
                },
            });
        }
        Ok(())
    }

    pub(super) fn expect_one_descriptor(&mut self, pointer: &Pointer) {
        if self.is_observed()
            && pointer.region == Some(Region::Buffer)
            && pointer.provenance.is_chosen
            && !pointer.is_non_uniform
        {
            self.emit(Instr::ExpectOneDescriptor(pointer.reg));
        }
    }

    /// An access to a scalar of type `ty`, that far past `pointer`.
    pub(super) fn access(&self, pointer: &Pointer, ty: Number, offset: u32) -> Result<Access> {
        Ok(Access {
            ty,
            is_pointer: false,
            region: self.expect(pointer.region)?,
            offset,
            field: pointer.provenance.field.wrapping_add(offset),
            is_volatile: pointer.provenance.is_volatile,
            atomicity: pointer.atomicity,
            pc: self.here(),
        })
    }

    /// Where each register of a `ty` lies in memory.
    fn leaves(&self, pointer: &Pointer, ty: &Layout) -> Result<Vec<Leaf>> {
        self.reserve(ty.nodes)?;
        // What the pointer's own type says of offsets counts, where the two differ.
        let layout = pointer.pointee.as_deref().unwrap_or(ty);
        let mut leaves = Vec::with_capacity(ty.scalars as usize);
        let marks = (pointer.provenance.matrix, false);
        pointer
            .space
            .visit_marked_leaves(layout, marks, 0, &mut |form, offset, is_volatile| {
                let scalar = |ty, is_pointer| {
                    let access = self.access(pointer, ty, offset.try_into().ok()?).ok()?;
                    let is_volatile = if is_volatile {
                        Some(true)
                    } else {
                        access.is_volatile
                    };
                    Some(Leaf::Scalar(Access {
                        is_pointer,
                        is_volatile,
                        ..access
                    }))
                };
                match *form {
                    Form::Number(ty) => leaves.extend(scalar(ty, false)),
                    Form::Pointer {
                        storage: StorageClass::PhysicalStorageBuffer,
                        ..
                    } => leaves.extend(scalar(Number::ADDRESS, true)),
                    Form::Handle(_) => {
                        leaves.extend([Leaf::Handle { offset }, Leaf::Handle { offset }])
                    }
                    Form::Token => leaves.push(Leaf::Handle { offset }),
                    _ => {}
                }
            });
        if leaves.len() as u64 != ty.scalars {
            return Err(Error::Unsupported(format!(
                "{} of a logical pointer, or of several blocks, in memory",
                self.site.op
            )));
        }
        Ok(leaves)
    }
}
