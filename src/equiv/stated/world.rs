//! The world of a stated run. It is the invented one, whose plainest values are zeros, but with the
//! lengths and the colours that were given.

use rustc_hash::FxHashMap;

use super::{Tracer, spell};
use crate::equiv::world::Invented;
use crate::grammar::Op;
use crate::interp::error::Error;
use crate::interp::lower::Contents;
use crate::interp::machine::{Lane, Mask};
use crate::interp::place::Address;
use crate::interp::program::{Pc, Program};
use crate::interp::value::{Doubt, Value};
use crate::interp::world::{
    Access, Barrier, Hazard, ImageTopic, Observer, Purpose, Question, Role, Topic, World,
};

/// The bound on an index into a runtime array that was given no values.
const ENDLESS: u64 = 1 << 24;

#[derive(Default)]
pub(super) struct Given {
    /// By block, the length of its runtime array, and whether an index is held to it.
    lengths: FxHashMap<Address, (u64, bool)>,
    /// By place and component.
    colours: FxHashMap<(usize, usize), Value>,
}

impl Given {
    pub fn set_length(&mut self, contents: &Contents, scalars: usize) {
        self.add_length(contents, scalars, true);
    }

    /// For an array that is named only among the results.
    pub fn expect_length(&mut self, contents: &Contents, scalars: usize) {
        self.add_length(contents, scalars, false);
    }

    fn add_length(&mut self, contents: &Contents, scalars: usize, is_bound: bool) {
        if let Some(leaf) = contents.element.first() {
            let length = contents.length_for(scalars) as u64;
            self.lengths
                .insert(leaf.address.block(), (length, is_bound));
        }
    }

    pub fn set_colour(&mut self, image: Address, component: usize, value: Value) {
        self.colours.insert((image.place(), component), value);
    }
}

pub(super) struct Stated<'a, 'c, 't> {
    pub invented: Invented<'a, 'c>,
    pub given: Given,
    pub program: &'a Program,
    pub tracer: Option<Tracer<'t>>,
}

impl World for Stated<'_, '_, '_> {
    fn load(&mut self, lane: Lane, address: Address, access: &Access) -> Result<Value, Error> {
        self.invented.load(lane, address, access)
    }

    fn store(
        &mut self,
        lane: Lane,
        address: Address,
        access: &Access,
        value: Value,
    ) -> Result<(), Error> {
        self.invented.store(lane, address, access, value)
    }

    fn ask(
        &mut self,
        lane: Lane,
        question: &Question,
        operands: &[Value],
        results: &mut [Value],
    ) -> Result<(), Error> {
        let address = Address(operands.first().map_or(0, |first| first.bits));
        let has_colour = self.given.colours.contains_key(&(address.place(), 0));
        match question.topic {
            Topic::Trace => {
                if let Some(tracer) = &mut self.tracer
                    && tracer.invocation as Lane == lane
                {
                    let types = question.operands.iter().map(|operand| operand.ty);
                    let words = spell(operands.iter().copied().zip(types));
                    (tracer.hear)(self.program.origins[question.pc as usize], words);
                }
            }
            Topic::ArrayLength { .. } => {
                let found = self.given.lengths.get(&address.block());
                let (length, is_bound) = found.copied().unwrap_or_default();
                let is_asked = matches!(question.op, Op::ArrayLength | Op::UntypedArrayLengthKHR);
                results[0] = Value::exact(if is_bound || is_asked {
                    length
                } else {
                    ENDLESS
                });
            }
            Topic::Image(ImageTopic::Sample { .. } | ImageTopic::Gather | ImageTopic::Level, _) => {
                self.colour(address, question, operands, results)
            }
            Topic::Image(ImageTopic::Fetch | ImageTopic::Read, _) if has_colour => {
                self.colour(address, question, operands, results)
            }
            Topic::Function => results.fill(Value::exact(0)),
            _ => self.invented.ask(lane, question, operands, results)?,
        }
        Ok(())
    }
}

impl Stated<'_, '_, '_> {
    fn colour(&self, image: Address, question: &Question, operands: &[Value], out: &mut [Value]) {
        let gathered = question.find(operands, Role::Component);
        let is_level = matches!(question.topic, Topic::Image(ImageTopic::Level, _));
        let doubt = Doubt::unbounded(operands).filter(|doubt| doubt.is_undefined());
        for (index, result) in out.iter_mut().enumerate() {
            let component = gathered.map_or(index, |(value, _)| value.bits as usize);
            let found = self.given.colours.get(&(image.place(), component));
            let value = found.filter(|_| !is_level).copied().unwrap_or_default();
            *result = value.with(doubt.unwrap_or_default());
        }
    }
}

impl Observer for Stated<'_, '_, '_> {
    fn decide(&mut self, pc: Pc, lane: Lane, value: Value, purpose: Purpose) -> u64 {
        self.invented.decide(pc, lane, value, purpose)
    }

    fn synchronized(&mut self, barrier: &Barrier, lanes: &Mask) {
        self.invented.synchronized(barrier, lanes);
    }

    fn hazard(&mut self, pc: Pc, lane: Lane, hazard: Hazard) {
        self.invented.hazard(pc, lane, hazard);
    }
}
