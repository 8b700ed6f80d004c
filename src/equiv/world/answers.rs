//! The rest of the pipeline. What a shader sends there is logged, and what comes back is invented.

use smallvec::SmallVec;

use super::Invented;

use super::wave::{Wave, scaled};
use crate::equiv::input::{Domain, Spot, Wanted};
use crate::grammar::Op;
use crate::interp::machine::Lane;
use crate::interp::place::Address;
use crate::interp::value::{Doubt, Number, Value, mix};
use crate::interp::world::{Question, Role};

/// The ticks between two reads of the clock.
const CLOCK_STEP: u64 = 37;

/// An emitted vertex, a traced ray or the like.
#[derive(Debug)]
pub(in crate::equiv) struct Event {
    pub lane: Lane,
    pub op: Op,
    pub values: SmallVec<[(Role, Number, Value); 4]>,
}

impl Invented<'_, '_> {
    pub(super) fn length(&mut self, pointer: Value) -> Value {
        let spot = Spot::Length(self.unaliased(Address(pointer.bits).block()));
        let bits = self.inputs.read(Wanted {
            spot,
            ty: Number::UINT,
            domain: Domain::Length,
            site: mix((spot.owner(), "length")),
        });
        Value {
            bits,
            doubt: Doubt::of_choice(&[pointer]),
        }
    }

    fn answer(&mut self, question: &Question, key: u64, results: &mut [Value]) {
        let op = question.op;
        for ((index, result), &ty) in (0..).zip(results).zip(&question.result_types) {
            let wanted = Wanted {
                spot: Spot::Answer { op, key, index },
                ty,
                domain: Domain::Any,
                site: mix((op, index)),
            };
            *result = match ty {
                // The state of an opaque object, which stands for all that has been done to it.
                Number::ADDRESS => Value::exact(mix(wanted.spot)),
                _ if op == Op::RayQueryGetIntersectionTypeKHR => {
                    Value::exact(self.inputs.read_or(wanted, |_, bits| bits % 2))
                }
                _ => self.setting.given(
                    wanted.spot,
                    self.inputs.read(wanted),
                    ty.scalar,
                    self.tracking,
                ),
            };
        }
    }

    pub(super) fn function(
        &mut self,
        question: &Question,
        operands: &[Value],
        results: &mut [Value],
    ) {
        let wave = Wave::new(
            question.op.0.into(),
            question
                .operands
                .iter()
                .copied()
                .zip(operands.iter().copied()),
        );
        if wave.has_floats() {
            for (component, (result, ty)) in
                results.iter_mut().zip(&question.result_types).enumerate()
            {
                *result = scaled(wave.at(component), -0.5, 1.0, ty.scalar);
            }
        } else {
            self.answer(question, wave.key, results);
        }
        if let Some(doubt) = wave.doubt {
            results.iter_mut().for_each(|result| result.doubt = doubt);
        }
    }

    /// Counts one more of the lane's events, or of its reads of the clock, and gives how many came before.
    fn count(&mut self, lane: Lane, which: usize) -> u64 {
        let counts = &mut self.effects.counts;
        counts.resize(counts.len().max(lane + 1), [0; 2]);
        counts[lane][which] += 1;
        counts[lane][which] - 1
    }

    pub(super) fn effect(
        &mut self,
        lane: Lane,
        question: &Question,
        operands: &[Value],
        results: &mut [Value],
    ) {
        let values = question
            .operands
            .iter()
            .zip(operands)
            .map(|(operand, &value)| (operand.role, operand.ty, value));
        self.effects.events.push(Event {
            lane,
            op: question.op,
            values: values.collect(),
        });
        let key = mix((lane, self.count(lane, 0)));
        self.answer(question, key, results);
    }

    pub(super) fn clock(&mut self, lane: Lane, question: &Question, results: &mut [Value]) {
        self.effects.clock_reads += 1;
        let ticks = if self.inputs.recipe.stops_clock {
            0
        } else {
            self.count(lane, 1) * CLOCK_STEP
        };
        let spot = Spot::Answer {
            op: question.op,
            key: 0,
            index: 0,
        };
        let start = self.inputs.read(Wanted {
            spot,
            ty: Number::UINT,
            domain: Domain::Index,
            site: mix(spot),
        });
        let now = start + ticks;
        for ((word, result), ty) in (0..).zip(results).zip(&question.result_types) {
            *result = Value::exact(now.unbounded_shr(word * u32::BITS) & ty.scalar.mask());
        }
    }
}
