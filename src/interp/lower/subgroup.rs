//! Subgroup operations. All of them come down to two: reading a value in another lane, and combining
//! the values of the active lanes.

use smallvec::SmallVec;

use super::arithmetic::Terms;
use super::emit::Term;
use super::{Lowering, Result};
use crate::eval::Scalar;
use crate::grammar::{Glsl, GroupOperation, Op};
use crate::interp::error::Error;
use crate::interp::precision::Function;
use crate::interp::program::{Instr, SUBGROUP_LANE, Scan, ScanExtent, Span, ZERO};
use crate::interp::world::Reach;
use crate::ir::{Id, ops};

const LANE: Term = (SUBGROUP_LANE, Scalar::I32);
/// The partition that holds every lane.
const WHOLE: Term = (ZERO, Scalar::I32);
/// The words of a ballot.
const WORDS: u32 = 4;

type Components = SmallVec<[Term; 4]>;

impl Lowering<'_> {
    /// The operands of any subgroup instruction, in the form that the newest ones have.
    fn group(&mut self) -> Result<ops::Group> {
        if let Ok(group @ ops::Group { execution, .. }) = self.view() {
            return match self.reach(execution)? {
                Reach::Subgroup => Ok(group),
                _ => Err(Error::Unsupported(format!(
                    "{} outside a subgroup",
                    self.site.op
                ))),
            };
        }
        let (value, selector) = match self.site.op {
            Op::SubgroupReadInvocationKHR => self
                .view()
                .map(|ops::SubgroupReadInvocationKHR { value, index }| (value, Some(index)))?,
            Op::SubgroupBallotKHR
            | Op::SubgroupFirstInvocationKHR
            | Op::SubgroupAllKHR
            | Op::SubgroupAnyKHR
            | Op::SubgroupAllEqualKHR
            | Op::GroupNonUniformQuadAllKHR
            | Op::GroupNonUniformQuadAnyKHR
            | Op::GroupNonUniformPartitionEXT => (
                self.expect(self.module.id_operands(self.site.inst).next())?,
                None,
            ),
            _ => return Err(self.unsupported()),
        };
        Ok(ops::Group {
            execution: Id::NONE,
            value: Some(value),
            selector,
            operation: None,
            cluster_size: None,
        })
    }

    #[rustfmt::skip]
    pub(super) fn subgroup(&mut self) -> Result {
        let (group, op) = (self.group()?, self.site.op);
        self.program.uses.subgroups = true;
        let Some(value) = group.value else {
            let first = self.first_lane()?;
            let is_first = self.test(Op::IEqual, LANE, first)?;
            return self.define_terms(&[is_first]);
        };
        let value = self.terms(value)?;
        let selector = group.selector.map(|id| self.term(id).and_then(|term| self.convert(Op::UConvert, term, Scalar::I32))).transpose()?;
        let one = |term| Components::from_slice(&[term]);
        let results = match (op, selector) {
            (Op::GroupNonUniformAll | Op::SubgroupAllKHR | Op::GroupAll, _) => one(self.total(Op::LogicalAnd, value.at(0), WHOLE)?),
            (Op::GroupNonUniformAny | Op::SubgroupAnyKHR | Op::GroupAny, _) => one(self.total(Op::LogicalOr, value.at(0), WHOLE)?),
            (Op::GroupNonUniformQuadAllKHR | Op::GroupNonUniformQuadAnyKHR, _) => {
                let quad = self.compute_with(Op::UDiv, LANE, 4)?;
                one(self.total(if op == Op::GroupNonUniformQuadAllKHR { Op::LogicalAnd } else { Op::LogicalOr }, value.at(0), quad)?)
            }
            (Op::GroupNonUniformAllEqual | Op::SubgroupAllEqualKHR, _) => one(self.all_equal(value)?),
            (Op::GroupNonUniformBroadcastFirst | Op::SubgroupFirstInvocationKHR, _) => {
                let first = self.first_lane()?;
                self.shuffled(value, first, false)
            }
            (Op::GroupNonUniformBallot | Op::SubgroupBallotKHR, _) => self.ballot(Some(value.at(0)), WHOLE)?,
            (Op::GroupNonUniformPartitionEXT, _) => self.partition(value)?,
            (Op::GroupNonUniformInverseBallot, _) => one(self.ballot_bit(value, LANE)?),
            (Op::GroupNonUniformBallotBitExtract, Some(index)) => one(self.ballot_bit(value, index)?),
            (Op::GroupNonUniformBallotBitCount | Op::GroupNonUniformBallotFindLSB | Op::GroupNonUniformBallotFindMSB, _) => {
                let count = match op {
                    Op::GroupNonUniformBallotBitCount => self.bit_count(value, group.operation)?,
                    _ => self.find_bit(value, op == Op::GroupNonUniformBallotFindLSB)?,
                };
                let ty = self.expect(self.result_type()?.number())?.scalar;
                one(self.convert(Op::UConvert, count, ty)?)
            }
            (_, Some(selector)) => {
                let from = self.source_lane(selector, group.cluster_size)?;
                self.shuffled(value, from, matches!(op, Op::GroupNonUniformQuadBroadcast | Op::GroupNonUniformQuadSwap))
            }
            _ => self.group_arithmetic(value, group)?,
        };
        self.define_terms(&results)
    }

    /// The lane that a shuffle reads from.
    fn source_lane(&mut self, selector: Term, cluster_size: Option<Id>) -> Result<Term> {
        let within = |this: &mut Self, size: u32, position: Term| {
            let start = this.compute_with(Op::BitwiseAnd, LANE, !u64::from(size - 1))?;
            let position = this.compute_with(Op::BitwiseAnd, position, (size - 1).into())?;
            this.compute(Op::BitwiseOr, &[start, position])
        };
        match self.site.op {
            Op::GroupNonUniformShuffleXor => self.compute(Op::BitwiseXor, &[LANE, selector]),
            Op::GroupNonUniformShuffleUp => self.compute(Op::ISub, &[LANE, selector]),
            Op::GroupNonUniformShuffleDown => self.compute(Op::IAdd, &[LANE, selector]),
            Op::GroupNonUniformQuadBroadcast => within(self, 4, selector),
            Op::GroupNonUniformQuadSwap => {
                let flipped = self.compute_with(Op::IAdd, selector, 1)?;
                self.compute(Op::BitwiseXor, &[LANE, flipped])
            }
            Op::GroupNonUniformRotateKHR => {
                let (size, position) = (
                    self.cluster_size(cluster_size)?,
                    self.compute(Op::IAdd, &[LANE, selector])?,
                );
                within(self, size, position)
            }
            _ => Ok(selector),
        }
    }

    fn cluster_size(&mut self, id: Option<Id>) -> Result<u32> {
        let size = id.map_or(Ok(self.program.subgroup_size), |id| self.known_word(id))?;
        self.require(size.is_power_of_two())?;
        match size <= self.program.subgroup_size {
            true => Ok(size),
            false => Err(Error::UndefinedBehaviour(
                "a cluster is larger than the subgroup",
            )),
        }
    }

    fn shuffled(&mut self, value: Terms, (from, _): Term, within_quad: bool) -> Components {
        let each = |(src, ty)| {
            let dst = self.temporary();
            self.emit(Instr::Shuffle {
                dst,
                src: Span::one(src),
                from,
                within_quad,
            });
            (dst, ty)
        };
        value.iter().map(each).collect()
    }

    fn scan(
        &mut self,
        function: impl Into<Function>,
        (src, ty): Term,
        partition: Term,
        extent: ScanExtent,
    ) -> Result<Term> {
        let operation =
            self.without_precision(ty, |this| this.operation(function, ty, &[ty; 2]))?;
        let dst = self.temporary();
        self.emit(Instr::Scan(self.program.scans.len() as u32));
        self.program.scans.push(Scan {
            dst,
            src,
            partition: partition.0,
            operation,
            extent,
        });
        Ok((dst, ty))
    }

    fn total(
        &mut self,
        function: impl Into<Function>,
        value: Term,
        partition: Term,
    ) -> Result<Term> {
        self.scan(function, value, partition, ScanExtent::All)
    }

    fn first_lane(&mut self) -> Result<Term> {
        self.total(Glsl::UMin, LANE, WHOLE)
    }

    fn all_equal(&mut self, value: Terms) -> Result<Term> {
        let equal = match value.ty {
            Scalar::Bool => Op::LogicalEqual,
            ty if ty.is_float() => Op::FOrdEqual,
            _ => Op::IEqual,
        };
        let first = self.first_lane()?;
        let pairs = value.iter().zip(self.shuffled(value, first, false));
        let tests = pairs
            .map(|(own, first)| self.test(equal, own, first))
            .collect::<Result<Components>>()?;
        let is_equal = self.reduce(Op::LogicalAnd, tests)?;
        self.total(Op::LogicalAnd, is_equal, WHOLE)
    }

    /// The bits of a ballot's word that stand for lanes of the subgroup.
    fn word_mask(&self, word: u32) -> u64 {
        (1 << self
            .program
            .subgroup_size
            .saturating_sub(word * u32::BITS)
            .min(u32::BITS))
            - 1
    }

    /// The lane's own bit in a word of a ballot, and whether it lies in a later word.
    fn own_bit(&mut self, word: u32) -> Result<(Term, Term)> {
        let [zero, one, word] = [0, 1, word].map(|value| self.word(value));
        let (own_word, position) = (
            self.compute_with(Op::UDiv, LANE, 32)?,
            self.compute_with(Op::UMod, LANE, 32)?,
        );
        let (bit, is_here) = (
            self.compute(Op::ShiftLeftLogical, &[one, position])?,
            self.test(Op::IEqual, own_word, word)?,
        );
        Ok((
            self.choose(is_here, bit, zero),
            self.test(Op::UGreaterThan, own_word, word)?,
        ))
    }

    /// The active lanes in the lane's own partition, or those of them in which `predicate` holds.
    fn ballot(&mut self, predicate: Option<Term>, partition: Term) -> Result<Components> {
        let zero = self.word(0);
        let word = |word| {
            if self.word_mask(word) == 0 {
                return Ok(zero);
            }
            let (own, _) = self.own_bit(word)?;
            let vote = predicate.map_or(own, |predicate| self.choose(predicate, own, zero));
            self.total(Op::BitwiseOr, vote, partition)
        };
        (0..WORDS).map(word).collect()
    }

    fn partition(&mut self, value: Terms) -> Result<Components> {
        let mut words = self.ballot(None, WHOLE)?;
        for component in value.iter() {
            for (word, alike) in words.iter_mut().zip(self.ballot(None, component)?) {
                *word = self.compute(Op::BitwiseAnd, &[*word, alike])?;
            }
        }
        Ok(words)
    }

    fn ballot_bit(&mut self, ballot: Terms, lane: Term) -> Result<Term> {
        let (word, position) = (
            self.compute_with(Op::UDiv, lane, 32)?,
            self.compute_with(Op::UMod, lane, 32)?,
        );
        let word = (self.component(ballot.span(), word)?, Scalar::I32);
        let shifted = self.compute(Op::ShiftRightLogical, &[word, position])?;
        let (bit, zero) = (self.compute_with(Op::BitwiseAnd, shifted, 1)?, self.word(0));
        self.test(Op::INotEqual, bit, zero)
    }

    /// The words of `ballot` that stand for any lane, with their other bits clear.
    fn lane_words(&mut self, ballot: Terms) -> Result<Components> {
        let words = 0..self.program.subgroup_size.div_ceil(u32::BITS);
        words
            .map(|word| self.compute_with(Op::BitwiseAnd, ballot.at(word), self.word_mask(word)))
            .collect()
    }

    fn bit_count(&mut self, ballot: Terms, operation: Option<GroupOperation>) -> Result<Term> {
        let mut counts = Components::new();
        for (word, mut bits) in (0..).zip(self.lane_words(ballot)?) {
            if operation != Some(GroupOperation::Reduce) {
                let ((own, is_later), [zero, all]) = (
                    self.own_bit(word)?,
                    [0, u32::MAX].map(|value| self.word(value)),
                );
                let (below, is_here) = (
                    self.compute_with(Op::ISub, own, 1)?,
                    self.test(Op::INotEqual, own, zero)?,
                );
                let mut mask = self.choose(is_here, below, zero);
                if operation == Some(GroupOperation::InclusiveScan) {
                    mask = self.compute(Op::BitwiseOr, &[mask, own])?;
                }
                let mask = self.choose(is_later, all, mask);
                bits = self.compute(Op::BitwiseAnd, &[bits, mask])?;
            }
            counts.push(self.compute(Op::BitCount, &[bits])?);
        }
        self.reduce(Op::IAdd, counts)
    }

    /// The first lane in `ballot`, or the last. It is undefined if there is none.
    fn find_bit(&mut self, ballot: Terms, is_first: bool) -> Result<Term> {
        let mut words: SmallVec<[(u32, Term); 4]> = (0..).zip(self.lane_words(ballot)?).collect();
        if is_first {
            words.reverse();
        }
        let (mut found, zero) = ((self.temporary(), Scalar::I32), self.word(0));
        for (word, bits) in words {
            let position = self.compute(
                if is_first {
                    Glsl::FindILsb
                } else {
                    Glsl::FindUMsb
                },
                &[bits],
            )?;
            let lane = self.compute_with(Op::IAdd, position, (word * u32::BITS).into())?;
            let has_any = self.test(Op::INotEqual, bits, zero)?;
            found = self.choose(has_any, lane, found);
        }
        Ok(found)
    }

    fn group_arithmetic(&mut self, value: Terms, group: ops::Group) -> Result<Components> {
        use GroupOperation as How;
        let (function, identity) =
            combination(self.site.op, value.ty).ok_or_else(|| self.unsupported())?;
        let how = self.expect(group.operation)?;
        let partition = match how {
            How::Reduce | How::InclusiveScan | How::ExclusiveScan => WHOLE,
            How::ClusteredReduce => {
                let size = self.cluster_size(group.cluster_size)?;
                self.compute_with(Op::UDiv, LANE, size.into())?
            }
            // The operand that would give the cluster's size is then a ballot of the lane's partition.
            _ => {
                let ballot = self
                    .expect(group.cluster_size)
                    .and_then(|id| self.terms(id))?;
                self.find_bit(ballot, true)?
            }
        };
        let extent = match how {
            How::InclusiveScan | How::PartitionedInclusiveScanEXT => ScanExtent::Inclusive,
            How::ExclusiveScan | How::PartitionedExclusiveScanEXT => {
                ScanExtent::Exclusive(identity)
            }
            _ => ScanExtent::All,
        };
        value
            .iter()
            .map(|component| self.scan(function, component, partition, extent))
            .collect()
    }
}

/// How an instruction combines two values of type `ty`, and the bits that leave the other as it is.
#[rustfmt::skip]
fn combination(op: Op, ty: Scalar) -> Option<(Function, u64)> {
    Some(match op {
        Op::GroupNonUniformIAdd | Op::GroupIAdd | Op::GroupIAddNonUniformAMD => (Op::IAdd.into(), 0),
        Op::GroupNonUniformFAdd | Op::GroupFAdd | Op::GroupFAddNonUniformAMD => (Op::FAdd.into(), 0),
        Op::GroupNonUniformIMul => (Op::IMul.into(), 1),
        Op::GroupNonUniformFMul => (Op::FMul.into(), ty.encode(1.0)),
        Op::GroupNonUniformSMin | Op::GroupSMin | Op::GroupSMinNonUniformAMD => (Glsl::SMin.into(), ty.sign_bit() - 1),
        Op::GroupNonUniformUMin | Op::GroupUMin | Op::GroupUMinNonUniformAMD => (Glsl::UMin.into(), ty.mask()),
        Op::GroupNonUniformFMin | Op::GroupFMin | Op::GroupFMinNonUniformAMD => (Glsl::NMin.into(), ty.encode(f64::INFINITY)),
        Op::GroupNonUniformSMax | Op::GroupSMax | Op::GroupSMaxNonUniformAMD => (Glsl::SMax.into(), ty.sign_bit()),
        Op::GroupNonUniformUMax | Op::GroupUMax | Op::GroupUMaxNonUniformAMD => (Glsl::UMax.into(), 0),
        Op::GroupNonUniformFMax | Op::GroupFMax | Op::GroupFMaxNonUniformAMD => (Glsl::NMax.into(), ty.encode(f64::NEG_INFINITY)),
        Op::GroupNonUniformBitwiseAnd => (Op::BitwiseAnd.into(), ty.mask()),
        Op::GroupNonUniformBitwiseOr => (Op::BitwiseOr.into(), 0),
        Op::GroupNonUniformBitwiseXor => (Op::BitwiseXor.into(), 0),
        Op::GroupNonUniformLogicalAnd => (Op::LogicalAnd.into(), 1),
        Op::GroupNonUniformLogicalOr => (Op::LogicalOr.into(), 0),
        Op::GroupNonUniformLogicalXor => (Op::LogicalNotEqual.into(), 0),
        _ => return None,
    })
}
