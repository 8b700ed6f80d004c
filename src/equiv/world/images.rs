//! Images. Texels are memory, so a read sees an earlier write. A sample is a fixed function of everything
//! that the instruction is given.

use super::Invented;
use super::wave::{Wave, scaled};
use crate::equiv::input::{Domain, ImageFact, Spot, Texel, Wanted};
use crate::eval::Scalar;
use crate::grammar::Dim;
use crate::interp::error::Error;
use crate::interp::machine::Lane;
use crate::interp::place::Address;
use crate::interp::value::{Cause, Doubt, Number, Value, mix};
use crate::interp::world::{Access, Hazard, ImageTopic, Observer, Question, Region, Role, Topic};

/// What a height of 1 is in a sample of integers.
const INTEGER_HEIGHT: f64 = 15.9;

impl Invented<'_, '_> {
    pub(super) fn image(
        &mut self,
        lane: Lane,
        question: &Question,
        topic: ImageTopic,
        operands: &[Value],
        results: &mut [Value],
    ) -> Result<(), Error> {
        let handles = question
            .operands
            .iter()
            .zip(operands)
            .filter(|(operand, _)| matches!(operand.role, Role::Image | Role::Sampler));
        if handles
            .clone()
            .any(|(_, handle)| handle.bits == Address::DANGLING.0 || handle.doubt.is_undefined())
        {
            self.hazard(
                question.pc,
                lane,
                if topic == ImageTopic::Write {
                    Hazard::StoreOutOfBounds
                } else {
                    Hazard::LoadOutOfBounds
                },
            );
            results.fill(Value::undefined(Cause::OutOfBounds));
            return Ok(());
        }
        let image = self.unaliased(Address(operands[0].bits));
        let fact = match topic {
            ImageTopic::Sample { .. } | ImageTopic::Gather | ImageTopic::Level => {
                self.sample(image, question, topic, operands, results);
                return Ok(());
            }
            ImageTopic::Fetch | ImageTopic::Read | ImageTopic::Write | ImageTopic::Pointer => {
                if topic == ImageTopic::Pointer
                    && self.setting.bounds_texels
                    && self.is_outside(image, question, operands)
                {
                    self.hazard(question.pc, lane, Hazard::StoreOutOfBounds);
                }
                return self.texel(lane, image, question, topic, operands, results);
            }
            ImageTopic::Size => {
                let level = question.find(operands, Role::Level);
                ImageFact::Size {
                    level: level.map_or(0, |(value, ty)| ty.scalar.signed(value.bits) as i32),
                }
            }
            ImageTopic::Levels => ImageFact::Levels,
            ImageTopic::Samples => ImageFact::Samples,
        };
        for ((component, result), &ty) in (0..).zip(results).zip(&question.result_types) {
            *result = Value {
                bits: self.fact(image, fact, component, ty, Domain::Extent),
                doubt: Doubt::of_choice(operands),
            };
        }
        Ok(())
    }

    /// Whether a texel's coordinates or its sample lie outside what `image` says of its size.
    fn is_outside(&mut self, image: Address, question: &Question, operands: &[Value]) -> bool {
        const FACES: u64 = 6;
        let Topic::Image(_, shape) = question.topic else {
            return false;
        };
        question
            .operands
            .iter()
            .zip(operands)
            .any(|(operand, value)| {
                let mut extent =
                    |fact, axis| self.fact(image, fact, axis, operand.ty, Domain::Extent);
                let size = ImageFact::Size { level: 0 };
                let end = match operand.role {
                    Role::Coordinate(2) if shape.dim == Dim::Cube && !shape.arrayed => FACES,
                    Role::Coordinate(2) if shape.dim == Dim::Cube => FACES * extent(size, 2),
                    Role::Coordinate(axis) => extent(size, axis),
                    Role::Sample if value.bits != 0 => extent(ImageFact::Samples, 0),
                    _ => return false,
                };
                value.bits >= end
            })
    }

    fn fact(
        &mut self,
        image: Address,
        fact: ImageFact,
        component: u8,
        ty: Number,
        domain: Domain,
    ) -> u64 {
        let spot = Spot::Image {
            image,
            fact,
            component,
        };
        self.inputs.read(Wanted {
            spot,
            ty,
            domain,
            site: mix((spot.owner(), std::mem::discriminant(&fact), component)),
        })
    }

    fn sample(
        &mut self,
        image: Address,
        question: &Question,
        topic: ImageTopic,
        operands: &[Value],
        results: &mut [Value],
    ) {
        // Gradients that the shader did not give only have to be there, so that the sample is not at the mercy of their precision.
        let is_implicit = matches!(
            topic,
            ImageTopic::Sample { implicit: true } | ImageTopic::Level
        );
        let is_implied =
            |role| is_implicit && matches!(role, Role::GradientX(_) | Role::GradientY(_));
        let all = question
            .operands
            .iter()
            .copied()
            .zip(operands.iter().copied());
        // A neighbour that leaves an operation's domain shows that in its own result.
        let is_missing = |doubt| matches!(doubt, Doubt::Undefined(cause) if cause != Cause::Domain);
        let counted =
            all.filter(|(operand, value)| !is_implied(operand.role) || is_missing(value.doubt));
        let compares = question.find(operands, Role::Reference).is_some();
        let wave = Wave::new(mix((topic, compares)), counted);
        for ((component, result), &Number { scalar: ty, .. }) in
            (0..).zip(results).zip(&question.result_types)
        {
            let [floor, height] =
                [(ImageFact::Floor, 0), (ImageFact::Height, 1)].map(|(fact, usual)| {
                    let value = Scalar::F32.decode(self.fact(
                        image,
                        fact,
                        component,
                        Number::of(Scalar::F32),
                        Domain::Usually(usual),
                    ));
                    if value.abs() < 4096.0 && !compares {
                        value
                    } else {
                        usual.into()
                    }
                });
            let unit = if ty.is_float() { 1.0 } else { INTEGER_HEIGHT };
            *result = scaled(wave.at(component.into()), floor * unit, height * unit, ty);
            result.doubt = wave.doubt.unwrap_or(result.doubt);
        }
    }

    fn texel(
        &mut self,
        lane: Lane,
        image: Address,
        question: &Question,
        topic: ImageTopic,
        operands: &[Value],
        results: &mut [Value],
    ) -> Result<(), Error> {
        let mut texel = Texel {
            image,
            coordinates: [0; 3],
            level_or_sample: 0,
            component: 0,
        };
        let written = question
            .operands
            .iter()
            .position(|operand| matches!(operand.role, Role::Texel(_)))
            .unwrap_or(operands.len());
        for (operand, value) in question.operands.iter().zip(operands) {
            let slot = match operand.role {
                Role::Coordinate(axis) | Role::Offset(axis) => {
                    texel.coordinates.get_mut(usize::from(axis))
                }
                Role::Level | Role::Sample => Some(&mut texel.level_or_sample),
                _ => None,
            };
            if let Some(slot) = slot {
                *slot = slot.wrapping_add(operand.ty.scalar.signed(value.bits) as i32);
            }
        }
        let doubt = Doubt::of_choice(&operands[..written]);
        let access = |ty, component: u8| Access {
            ty,
            is_pointer: false,
            region: Region::Image,
            offset: 0,
            field: component.into(),
            is_volatile: question
                .find(operands, Role::Volatile)
                .map_or(Some(false), |(is_sure, _)| {
                    (is_sure.bits != 0).then_some(true)
                }),
            atomicity: None,
            pc: question.pc,
        };
        match (topic, doubt) {
            (ImageTopic::Pointer, _) => {
                results[0] = Value {
                    bits: self.effects.texels.len() as u64 * Address::ELEMENT,
                    doubt,
                };
                self.effects.texels.push(texel);
            }
            (ImageTopic::Write, Doubt::Undefined(_)) => {
                self.hazard(question.pc, lane, Hazard::StoreOutOfBounds)
            }
            (ImageTopic::Write, _) => {
                if doubt != Doubt::None {
                    self.effects.paths.shake(lane);
                }
                for (component, (operand, &value)) in
                    (0..).zip(question.operands.iter().zip(operands).skip(written))
                {
                    self.store_spot(
                        lane,
                        Spot::Texel(Texel { component, ..texel }),
                        &access(operand.ty, component),
                        value,
                    )?;
                }
            }
            _ => {
                for ((component, result), &ty) in (0..).zip(results).zip(&question.result_types) {
                    let value = self.load_spot(
                        lane,
                        Spot::Texel(Texel { component, ..texel }),
                        &access(ty, component),
                    )?;
                    *result = if doubt == Doubt::None {
                        value
                    } else {
                        value.with(doubt)
                    };
                }
            }
        }
        Ok(())
    }
}
