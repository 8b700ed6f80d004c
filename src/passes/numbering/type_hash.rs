//! The hashes by which `--canonicalize-ids` numbers types and constants. The bases and factors have
//! no meaning beyond being those of `spirv-opt`.

use std::num::Wrapping;

use crate::grammar::Op;
use crate::ir::{Id, IdMap, IdSet, Inst, Module, Type, ops};

/// The hash of what waits for a later stage. Inside other hashes it is an ordinary number.
pub(super) const DEFERRED: u32 = 10_000u32.wrapping_neg();

/// Whether the first stage numbers the results of `op`.
pub(super) fn is_hashed(op: Op) -> bool {
    base(op).is_some()
}

/// The part of a hash that depends on the opcode alone.
#[rustfmt::skip]
fn base(op: Op) -> Option<u32> {
    Some(match op {
        Op::TypeVoid => 0,
        Op::TypeBool => 1,
        Op::TypeInt => 3,
        Op::TypeFloat => 5,
        Op::TypeVector => 6,
        Op::TypeMatrix => 30,
        Op::TypeImage => 120,
        Op::TypeSampler => 500,
        Op::TypeArray => 501,
        Op::TypeSampledImage => 502,
        Op::TypeRuntimeArray => 5_000,
        Op::TypeOpaque => 6_000,
        Op::TypeStruct => 10_000,
        Op::TypePointer => 100_000,
        Op::TypeFunction => 200_000,
        Op::TypeEvent => 300_000,
        Op::TypeDeviceEvent => 300_001,
        Op::TypeReserveId => 300_002,
        Op::TypeQueue => 300_003,
        Op::TypePipe => 300_004,
        Op::TypePipeStorage => 300_005,
        Op::TypeNamedBarrier => 300_006,
        Op::ConstantTrue => 300_007,
        Op::ConstantFalse => 300_008,
        Op::TypeRayQueryKHR => 300_009,
        Op::TypeAccelerationStructureKHR => 300_010,
        Op::ConstantComposite => 300_011,
        Op::Constant => 400_011,
        Op::ConstantNull => 500_009,
        Op::ConstantSampler => 600_011,

        Op::SpecConstantTrue | Op::SpecConstantFalse | Op::SpecConstant | Op::SpecConstantComposite
        | Op::SpecConstantOp | Op::SpecConstantCompositeReplicateEXT | Op::SpecConstantStringAMDX
        | Op::SpecConstantDataKHR | Op::ConstantCompositeReplicateEXT
        | Op::ConstantFunctionPointerINTEL | Op::ConstantStringAMDX | Op::TypeCooperativeMatrixNV
        | Op::TypeCooperativeMatrixKHR | Op::TypeVectorIdEXT | Op::TypeHitObjectNV
        | Op::TypeUntypedPointerKHR | Op::TypeNodePayloadArrayAMDX | Op::TypeTensorLayoutNV
        | Op::TypeTensorViewNV | Op::TypeTensorARM | Op::TypeTaskSequenceALTERA => DEFERRED,

        Op::TypeHitObjectEXT | Op::TypeBufferEXT | Op::TypeGraphARM | Op::GraphConstantARM
        | Op::ConstantSizeOfEXT | Op::ConstantDataKHR | Op::AsmTargetINTEL | Op::AsmINTEL
        | Op::SpecConstantArchitectureINTEL | Op::SpecConstantTargetINTEL
        | Op::SpecConstantCapabilitiesINTEL => 0,

        _ => return None,
    })
}

/// The hashes found so far.
pub(super) struct TypeHashes<'a> {
    module: &'a Module,
    /// Zero while a hash is being found, which is what a type that contains itself sees of itself.
    hashes: IdMap<u32>,
    is_started: IdSet,
}

impl<'a> TypeHashes<'a> {
    pub(super) fn new(module: &'a Module) -> Self {
        Self {
            module,
            hashes: IdMap::default(),
            is_started: IdSet::default(),
        }
    }

    pub(super) fn of(&mut self, root: Id) -> u32 {
        let mut stack = vec![(root, false)];
        while let Some((id, has_parts)) = stack.pop() {
            let Some(inst) = self.module.def(id) else {
                continue;
            };
            if has_parts {
                self.hashes[id] = self.hash(inst, |part| self.hashes[part]);
            } else if self.is_started.insert(id) {
                stack.push((id, true));
                // A trial run tells which other hashes this one needs.
                self.hash(inst, |part| {
                    stack.push((part, false));
                    0
                });
            }
        }
        self.hashes[root]
    }

    fn hash(&self, inst: Inst, hash_of: impl FnMut(Id) -> u32) -> u32 {
        let base = base(self.module.op(inst)).unwrap_or(0);
        base.wrapping_add(self.operand_hash(inst, hash_of).unwrap_or_default().0)
    }

    /// What the operands of `inst` add to its hash, if anything.
    fn operand_hash(
        &self,
        inst: Inst,
        mut hash_of: impl FnMut(Id) -> u32,
    ) -> Option<Wrapping<u32>> {
        /// The word positions of a type's first operand and of a constant's.
        const IN_TYPE: u32 = 2;
        const IN_CONSTANT: u32 = 3;
        let module = self.module;
        let mut part = |id| Wrapping(hash_of(id));
        let ty = module.result_type(inst);
        let words = module.words(inst).iter().copied().map(Wrapping);
        Some(match (module.op(inst), module.ty(module.result(inst))) {
            (Op::TypeInt, _) => Wrapping(module.get::<ops::TypeInt>(inst)?.signedness),
            (
                _,
                Type::Vector {
                    component: each,
                    count,
                }
                | Type::Matrix {
                    column: each,
                    count,
                },
            ) => part(each) * (Wrapping(count) - Wrapping(1)),
            (Op::TypeImage, _) => {
                let image: ops::TypeImage = module.get(inst)?;
                let weighted = [
                    (image.dim.0, 1),
                    (image.depth, 128),
                    (image.arrayed, 64),
                    (image.ms, 32),
                    (image.sampled, 16),
                ];
                let weighted = weighted.map(|(word, weight)| Wrapping(word) * Wrapping(weight));
                part(image.sampled_type) + weighted.iter().sum::<Wrapping<u32>>()
            }
            (_, Type::Array { element, length }) => part(element) * Wrapping(module.number(length)),
            (_, Type::RuntimeArray { element }) => part(element),
            // The first four bytes of its name.
            (Op::TypeOpaque, _) => { words }.next()?,
            (_, Type::Pointer { pointee, .. }) => part(pointee),
            (Op::TypeStruct | Op::TypeFunction, _) => {
                by_position(IN_TYPE, module.id_operands(inst).map(part))
            }
            (Op::ConstantComposite, _) => {
                part(ty) + by_position(IN_CONSTANT, module.id_operands(inst).map(part))
            }
            (Op::Constant | Op::ConstantSampler, _) => part(ty) + by_position(IN_CONSTANT, words),
            (Op::ConstantNull, _) => part(ty),
            _ => return None,
        })
    }
}

/// The sum of each value times its word's position.
fn by_position(first: u32, values: impl Iterator<Item = Wrapping<u32>>) -> Wrapping<u32> {
    (first..)
        .zip(values)
        .map(|(position, value)| Wrapping(position) * value)
        .sum()
}
