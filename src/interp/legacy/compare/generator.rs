//! Chooses the values of inputs.

use fastrand::Rng;

use crate::eval::Scalar;
use crate::grammar::Op;
use crate::ir::{Module, Section, Type};

const TINY_INTEGERS: i64 = 4;
/// The side of the square of pixels that trials sweep.
const SWEPT_PIXELS: usize = 16;
const TINY_FLOATS: [f64; 4] = [0.0, 0.5, 1.0, 2.0];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Style {
    /// Positive and seldom equal, so that every term shows in a result.
    Ordinary,
    /// Close to zero and often equal.
    Tiny,
    Signed,
    /// The modules' constants and their neighbours.
    Constant,
    Boundary,
    /// Any bits for an integer, and all its digits for a float.
    Arbitrary,
}

/// For each trial in turn, two styles that its values are drawn from with equal chance. A few wild
/// values among tame ones get further into a shader than wild ones alone.
#[rustfmt::skip]
const SCHEDULE: [[Style; 2]; 12] = {
    use Style::*;
    [
        [Ordinary, Ordinary], [Tiny, Tiny], [Signed, Signed], [Constant, Constant],
        [Boundary, Boundary], [Arbitrary, Arbitrary], [Tiny, Constant], [Tiny, Signed],
        [Boundary, Boundary], [Constant, Constant], [Tiny, Boundary], [Signed, Constant],
    ]
};

/// The scalar constants of the modules, without the tiny ones that other styles draw all the time.
#[derive(Debug, Default)]
pub(super) struct Constants {
    integers: Vec<i64>,
    floats: Vec<f64>,
}

impl Constants {
    pub fn of(modules: [&Module; 2]) -> Self {
        let mut all = Self::default();
        for module in modules {
            let constants = module
                .section(Section::Globals)
                .filter(|&inst| module.op(inst) == Op::Constant);
            for inst in constants {
                all.add(
                    module.ty(module.result_type(inst)),
                    module.constant_bits(module.result(inst)),
                );
            }
            let terminators = module
                .functions()
                .flat_map(|f| module.blocks(f))
                .map(|block| module.terminator(block));
            for switch in terminators.filter(|&inst| module.op(inst) == Op::Switch) {
                let ty = module.ty(module.type_of(module.id(switch, 0)));
                module
                    .switch_cases(switch)
                    .for_each(|(value, _)| all.add(ty, Some(value)));
            }
        }
        all.integers
            .retain(|value| !(0..TINY_INTEGERS).contains(value));
        all.floats.retain(|value| !TINY_FLOATS.contains(value));
        all.integers.sort_unstable();
        all.integers.dedup();
        all.floats.sort_unstable_by(f64::total_cmp);
        all.floats.dedup();
        all
    }

    fn add(&mut self, ty: Type<'_>, bits: Option<u64>) {
        match ty {
            Type::Int { width, .. } => self.integers.extend(
                Scalar::int(width)
                    .zip(bits)
                    .map(|(ty, bits)| ty.signed(bits)),
            ),
            Type::Float { width } => self.floats.extend(
                Scalar::float(width)
                    .zip(bits)
                    .map(|(ty, bits)| ty.decode(bits)),
            ),
            _ => {}
        }
    }
}

pub(super) struct Generator<'a> {
    pub rng: Rng,
    constants: &'a Constants,
    trial: u32,
    styles: [Style; 2],
    /// The trials so far that drew constants alone, and boundaries alone.
    constant_trials: usize,
    boundary_trials: usize,
    /// The values drawn in this trial.
    drawn: usize,
}

impl<'a> Generator<'a> {
    pub fn new(seed: u64, constants: &'a Constants) -> Self {
        Self {
            rng: Rng::with_seed(seed),
            constants,
            trial: 0,
            styles: SCHEDULE[0],
            constant_trials: 0,
            boundary_trials: 0,
            drawn: 0,
        }
    }

    pub fn start_trial(&mut self, trial: u32) {
        self.constant_trials += usize::from(self.styles == [Style::Constant; 2]);
        self.boundary_trials += usize::from(self.styles == [Style::Boundary; 2]);
        self.styles = SCHEDULE[trial as usize % SCHEDULE.len()];
        (self.trial, self.drawn) = (trial, 0);
    }

    /// Whether each input has had each constant, and both of its neighbours.
    pub fn has_dealt_constants(&self) -> bool {
        self.constant_trials
            >= 3 * self
                .constants
                .integers
                .len()
                .max(self.constants.floats.len())
    }

    pub fn draw(&mut self, scalar: Scalar) -> u64 {
        let style = self.styles[usize::from(self.rng.bool())];
        let bits = match scalar {
            Scalar::Bool => self.rng.bool().into(),
            _ if scalar.is_float() => self.float(scalar, style),
            _ => self.integer(scalar, style) as u64,
        };
        self.drawn += 1;
        bits & scalar.mask()
    }

    /// A count from zero.
    pub fn count(&mut self) -> u16 {
        u16::try_from(self.draw(Scalar::I32)).unwrap_or_else(|_| self.rng.u8(..).into())
    }

    /// A column or a row. Two trials in three sweep the first few, and the rest look near the constants.
    pub fn pixel(&mut self) -> u16 {
        self.drawn += 1;
        if self.trial % 3 != 2 {
            let turn = (self.trial - self.trial / 3) as usize;
            // An odd stride visits every pixel. The second term changes the pairing on each sweep.
            let position = turn
                .wrapping_mul(2 * self.drawn + 1)
                .wrapping_add(turn / SWEPT_PIXELS * self.drawn);
            return (position % SWEPT_PIXELS) as u16;
        }
        let Constants { integers, floats } = self.constants;
        let constant = match self.rng.u8(..3) {
            0 => self.rng.choice(integers).copied(),
            1 => self.rng.choice(floats).map(|&value| value as i64),
            _ => None,
        };
        let near = constant.map(|value| value.saturating_add(self.rng.i64(-1..=1)));
        near.and_then(|pixel| pixel.try_into().ok())
            .unwrap_or_else(|| self.rng.u8(..).into())
    }

    /// One of `values`, and how many times the trials have been through all of them.
    ///
    /// Trials of a single style rotate the values among the inputs, so that each input meets each
    /// value and none is missed by chance. Every pass pairs them up differently.
    fn deal<T: Copy>(&mut self, values: &[T]) -> Option<(T, usize)> {
        let turn = match self.styles {
            [Style::Constant, Style::Constant] => self.constant_trials,
            [Style::Boundary, Style::Boundary] => self.boundary_trials,
            _ => self.rng.u16(..).into(),
        };
        let pass = turn.checked_div(values.len())?;
        Some((
            values[turn.wrapping_add(self.drawn.wrapping_mul(pass + 1)) % values.len()],
            pass,
        ))
    }

    /// A constant, and 0 or the way to one of its neighbours.
    fn constant<T: Copy>(&mut self, constants: &[T]) -> Option<(T, i64)> {
        const STEPS: [i64; 5] = [0, 1, -1, 0, 0];
        self.deal(constants)
            .map(|(constant, pass)| (constant, STEPS[pass % STEPS.len()]))
    }

    fn integer(&mut self, scalar: Scalar, style: Style) -> i64 {
        let (least, width) = (scalar.signed(scalar.sign_bit()), i64::from(scalar.width()));
        let special = match style {
            Style::Ordinary => return self.rng.i64(1..=12),
            Style::Tiny => return self.rng.i64(0..TINY_INTEGERS),
            Style::Signed => return self.rng.i64(-20..=20),
            Style::Arbitrary => return self.rng.i64(..),
            Style::Constant => self
                .constant(&self.constants.integers)
                .map(|(value, step)| value.wrapping_add(step)),
            Style::Boundary => self
                .deal(&[
                    least,
                    -1,
                    !least,
                    0,
                    least + 1,
                    1,
                    width - 1,
                    1 << (width / 2),
                ])
                .map(|dealt| dealt.0),
        };
        special.unwrap_or_else(|| self.rng.i64(0..=width))
    }

    /// Most styles give multiples of an eighth, which stay exact through sums and products.
    fn float(&mut self, scalar: Scalar, style: Style) -> u64 {
        let eighths = |this: &mut Self, range| scalar.encode(f64::from(this.rng.i32(range)) / 8.0);
        let special = match style {
            Style::Ordinary => return eighths(self, 1..25),
            Style::Tiny => return scalar.encode(TINY_FLOATS[self.rng.usize(..TINY_FLOATS.len())]),
            Style::Signed => return eighths(self, -64..65),
            Style::Arbitrary => {
                return scalar
                    .encode((self.rng.f64() * 2.0 - 1.0) * f64::from(1 << self.rng.u8(..12)));
            }
            Style::Constant => {
                self.constant(&self.constants.floats)
                    .map(|(value, step)| match self.rng.bool() {
                        true => scalar.encode(value + step as f64),
                        false => scalar.encode(value).saturating_add_signed(step),
                    })
            }
            Style::Boundary => {
                let [nan, infinity, one] =
                    [f64::NAN, f64::INFINITY, 1.0].map(|value| scalar.encode(value));
                let (minus, greatest, least_denormal) = (scalar.sign_bit(), infinity - 1, 1);
                let values = [
                    nan,
                    infinity,
                    minus,
                    greatest,
                    minus | infinity,
                    0,
                    one - 1,
                    least_denormal,
                ];
                self.deal(&values).map(|dealt| dealt.0)
            }
        };
        special.unwrap_or_else(|| eighths(self, -8..9))
    }
}
