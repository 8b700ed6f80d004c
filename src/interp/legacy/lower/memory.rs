//! Local variables, access chains, loads and stores.

use super::layout::{Form, MatrixLayout, Sequence, Space, Ty};
use super::{Lowering, Result, Value};
use crate::eval::Scalar;
use crate::grammar::Op;
use crate::interp::error::Error;
use crate::interp::legacy::cell::Number;
use crate::interp::legacy::place::Address;
use crate::interp::legacy::program::{Instr, Reg, Span};

/// The most elements in an array of blocks, and the most bytes that an index may reach into one.
const MAX_ELEMENTS: u64 = 1 << 12;
const MAX_REACH: u64 = 1 << 31;

/// A pointer, as far as it is known while lowering.
#[derive(Clone)]
pub(super) struct Pointer {
    reg: Reg,
    /// What `reg` holds, if that is constant.
    known: Option<Address>,
    /// A distance that is yet to be added to `reg`.
    offset: u64,
    space: Space,
    pub pointee: Ty,
    matrix: MatrixLayout,
}

/// A scalar in memory, or half of a handle, which is its own address.
enum Leaf {
    Number(Number),
    Handle,
}

impl Lowering<'_> {
    pub(super) fn memory(&mut self) -> Result {
        match self.site.op {
            Op::Variable => self.local_variable(),
            Op::Load => {
                let (pointer, result) = (self.pointer(0)?, self.new_result()?);
                self.emit_load(result.span, &pointer)
            }
            Op::Store => {
                let (pointer, value) = (self.pointer(0)?, self.operand(1)?);
                if value.matrix != MatrixLayout::default() {
                    return Err(Error::unsupported(
                        "a variable pointer into a buffer's matrix",
                    ));
                }
                self.emit_store(&pointer, value.span)
            }
            Op::CopyMemory => {
                let (target, source) = (self.pointer(0)?, self.pointer(1)?);
                let value = self.load(&source)?;
                self.emit_store(&target, value)
            }
            Op::AccessChain | Op::InBoundsAccessChain => {
                let base = self.pointer(0)?;
                self.access_chain(base, 1)
            }
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => self.pointer_access_chain(),
            Op::ArrayLength => self.array_length(),
            Op::PtrEqual | Op::PtrNotEqual => {
                let op = if self.site.op == Op::PtrEqual {
                    Op::IEqual
                } else {
                    Op::INotEqual
                };
                let args =
                    [self.pointer(0)?, self.pointer(1)?].map(|pointer| (pointer.reg, Scalar::I64));
                let dst = self.scalar_result()?.0;
                self.emit_operation(op, (dst, Scalar::Bool), &args)
            }
            Op::PtrDiff => self.pointer_difference(),
            Op::ImageTexelPointer => self.texel_pointer(),
            _ => Err(self.unsupported()),
        }
    }

    pub(super) fn pointer(&mut self, index: usize) -> Result<Pointer> {
        let value = self.operand(index)?;
        let Form::Pointer {
            storage, pointee, ..
        } = &value.ty.form
        else {
            return Err(self.malformed());
        };
        Ok(Pointer {
            reg: value.span.start,
            known: self.known(&value).map(Address),
            offset: 0,
            space: Space::of(*storage)?,
            pointee: pointee.clone(),
            matrix: value.matrix,
        })
    }

    fn local_variable(&mut self) -> Result {
        let ty = self.result_type()?;
        let Form::Pointer { pointee, .. } = &ty.form else {
            return Err(self.malformed());
        };
        let span = self.allocate(pointee.cells)?;
        if self.operand_count() > 1 {
            let initializer = self.operand(1)?;
            self.emit_transfer(span, &initializer)?;
        } else {
            self.emit(Instr::Undefine(span));
        }
        let address = self.literal(span.start.into());
        self.define(Value::constant(Span::one(address), ty));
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

    /// Loads into fresh registers.
    pub(super) fn load(&mut self, pointer: &Pointer) -> Result<Span> {
        let span = self.allocate(pointer.pointee.cells)?;
        self.emit_load(span, pointer)?;
        Ok(span)
    }

    pub(super) fn emit_load(&mut self, dst: Span, from: &Pointer) -> Result {
        self.require(u64::from(dst.len) == from.pointee.cells)?;
        let pointer = from.reg;
        if let Some(src) = self.fixed_registers(from, dst.len) {
            return self.emit_copy(dst, src);
        } else if from.space == Space::Registers {
            self.emit(Instr::Read { dst, pointer });
            return Ok(());
        }
        for (dst, (offset, leaf)) in dst.regs().zip(self.leaves(from)?) {
            self.emit(match leaf {
                Leaf::Number(ty) => Instr::Load {
                    dst,
                    pointer,
                    offset,
                    ty,
                },
                Leaf::Handle => Instr::Offset {
                    dst,
                    base: pointer,
                    by: offset.into(),
                },
            });
        }
        Ok(())
    }

    pub(super) fn emit_store(&mut self, to: &Pointer, src: Span) -> Result {
        self.require(u64::from(src.len) == to.pointee.cells)?;
        let pointer = to.reg;
        if let Some(dst) = self.fixed_registers(to, src.len) {
            return self.emit_copy(dst, src);
        } else if to.space == Space::Registers {
            self.emit(Instr::Write { pointer, src });
            return Ok(());
        }
        self.program.uses.stores = true;
        for (src, (offset, leaf)) in src.regs().zip(self.leaves(to)?) {
            let Leaf::Number(ty) = leaf else {
                return Err(Error::unsupported("an image stored in memory"));
            };
            self.emit(Instr::Store {
                pointer,
                offset,
                src,
                ty,
            });
        }
        Ok(())
    }

    /// Where each register of the pointee lies in memory.
    fn leaves(&self, pointer: &Pointer) -> Result<Vec<(u32, Leaf)>> {
        self.reserve(pointer.pointee.nodes)?;
        let mut leaves = Vec::new();
        pointer.space.visit_leaves(
            &pointer.pointee,
            pointer.matrix,
            0,
            &mut |form, offset| match (form, u32::try_from(offset), pointer.space) {
                (&Form::Number(ty), Ok(offset), _) => leaves.push((offset, Leaf::Number(ty))),
                (Form::Handle { .. }, Ok(offset), Space::Opaque) => {
                    leaves.extend([(offset, Leaf::Handle), (offset, Leaf::Handle)]);
                }
                _ => {}
            },
        );
        if leaves.len() as u64 != pointer.pointee.cells {
            return Err(Error::Unsupported(format!(
                "{} of a pointer, or of several blocks, in memory",
                self.site.op
            )));
        }
        Ok(leaves)
    }

    /// Follows the indices from operand `first` on.
    fn access_chain(&mut self, mut pointer: Pointer, first: usize) -> Result {
        for position in first..self.operand_count() {
            let (index, ty) = (self.operand(position)?, pointer.pointee.clone());
            (pointer.pointee, pointer.matrix) = match &ty.form {
                Form::Struct(members) => {
                    let member = self
                        .known(&index)
                        .and_then(|index| members.get(usize::try_from(index).ok()?));
                    let member = member.ok_or_else(|| self.malformed())?;
                    let (offset, matrix) = pointer.space.offset(member);
                    pointer.offset = pointer.offset.saturating_add(offset);
                    (member.ty.clone(), matrix)
                }
                Form::Sequence(sequence) => {
                    let (stride, matrix) = pointer.space.stride(sequence, pointer.matrix);
                    let count = self.bound(pointer.space, sequence, stride);
                    self.index(&mut pointer, &index, stride, count)?;
                    (sequence.element.clone(), matrix)
                }
                _ => return Err(self.malformed()),
            };
        }
        self.settle(&mut pointer);
        let ty = self.result_type()?;
        self.require(matches!(&ty.form, Form::Pointer { storage, pointee, .. }
            if pointee.cells == pointer.pointee.cells && Space::of(*storage) == Ok(pointer.space)))?;
        let is_constant = pointer.known.is_some();
        self.define(Value {
            span: Span::one(pointer.reg),
            ty,
            is_constant,
            matrix: pointer.matrix,
        });
        Ok(())
    }

    /// What an index into `sequence` must be below, or zero for no bound.
    fn bound(&self, space: Space, sequence: &Sequence, stride: u64) -> u32 {
        if space == Space::Buffer && !self.request.bounded_buffers {
            return 0;
        }
        let reachable = if stride >= Address::ELEMENT {
            MAX_ELEMENTS
        } else {
            MAX_REACH / stride.max(1)
        };
        let reachable = reachable.max(1) as u32;
        if sequence.count == 0 {
            reachable
        } else {
            sequence.count.min(reachable)
        }
    }

    fn index(&mut self, pointer: &mut Pointer, index: &Value, stride: u64, count: u32) -> Result {
        let ty = index.ty.number().ok_or_else(|| self.malformed())?.scalar;
        let known = self
            .known(index)
            .and_then(|bits| u64::try_from(ty.signed(bits)).ok());
        if let Some(index) = known.filter(|&index| count == 0 || index < count.into()) {
            pointer.offset = pointer.offset.saturating_add(index.saturating_mul(stride));
            return Ok(());
        }
        if pointer.known.is_some() {
            self.settle(pointer);
        }
        let (dst, stride) = (self.temporary(), stride.try_into().unwrap_or(i64::MAX));
        self.emit(Instr::Index {
            dst,
            base: pointer.reg,
            index: index.span.start,
            ty,
            count,
            stride,
        });
        (pointer.reg, pointer.known) = (dst, None);
        Ok(())
    }

    /// Adds the pending offset to the pointer's register.
    fn settle(&mut self, pointer: &mut Pointer) {
        let by = std::mem::take(&mut pointer.offset)
            .try_into()
            .unwrap_or(i64::MAX);
        match &mut pointer.known {
            _ if by == 0 => {}
            Some(address) => {
                *address = address.advance(by);
                pointer.reg = self.literal(address.0);
            }
            None => {
                let dst = self.temporary();
                self.emit(Instr::Offset {
                    dst,
                    base: pointer.reg,
                    by,
                });
                pointer.reg = dst;
            }
        }
    }

    /// The distance between the things that operand 0 can step over.
    fn pointer_stride(&mut self, pointer: &Pointer) -> Result<u64> {
        match (&self.operand(0)?.ty.form, pointer.space) {
            (
                &Form::Pointer {
                    stride: Some(stride),
                    ..
                },
                Space::Buffer,
            ) => Ok(stride.into()),
            (_, Space::Opaque) => Ok(Space::Opaque.natural(pointer.pointee.cells)),
            _ => Err(Error::Unsupported(format!(
                "{} without a stride",
                self.site.op
            ))),
        }
    }

    fn pointer_access_chain(&mut self) -> Result {
        let (mut pointer, element) = (self.pointer(0)?, self.operand(1)?);
        if self.known(&element) != Some(0) {
            let stride = self.pointer_stride(&pointer)?;
            self.index(&mut pointer, &element, stride, 0)?;
        }
        self.access_chain(pointer, 2)
    }

    fn pointer_difference(&mut self) -> Result {
        let (first, second) = (self.pointer(0)?, self.pointer(1)?);
        let stride = self.pointer_stride(&first)?;
        let [first, second, stride] =
            [first.reg, second.reg, self.literal(stride)].map(|reg| (reg, Scalar::I64));
        let bytes = self.operation(Op::ISub, Scalar::I64, &[first, second])?;
        let elements = self.operation(Op::SDiv, Scalar::I64, &[bytes, stride])?;
        let result = self.scalar_result()?;
        self.emit_operation(Op::SConvert, result, &[elements])
    }

    fn array_length(&mut self) -> Result {
        let mut pointer = self.pointer(0)?;
        let block = pointer.pointee.clone();
        let member = match (&block.form, self.literals(1)) {
            (Form::Struct(members), &[index]) => members.get(index as usize),
            _ => None,
        };
        let Some((member, Form::Sequence(array))) = member.map(|member| (member, &member.ty.form))
        else {
            return Err(self.malformed());
        };
        pointer.offset = pointer.space.offset(member).0;
        self.settle(&mut pointer);
        let stride = pointer
            .space
            .stride(array, MatrixLayout::default())
            .0
            .try_into()
            .unwrap_or(u32::MAX);
        let dst = self.scalar_result()?.0;
        self.emit(Instr::ArrayLength {
            dst,
            pointer: pointer.reg,
            stride,
        });
        Ok(())
    }
}
