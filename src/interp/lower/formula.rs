//! Operations that Vulkan defines by a formula, spelled out in scalar steps. That gives each the
//! precision that it inherits, and lets it run over all lanes. The steps are those of [`crate::eval`].

use smallvec::SmallVec;

use super::arithmetic::Terms;
use super::emit::Term;
use super::{Lowering, Result};
use crate::eval::Scalar;
use crate::grammar::{Glsl, Op};

type Components = SmallVec<[Term; 4]>;

impl Lowering<'_> {
    /// Any product of vectors and matrices.
    pub(super) fn product(&mut self, left: Terms, right: Terms) -> Result {
        let len = self.result_type()?.scalars;
        self.reserve(len.saturating_mul(left.len.into()))?;
        let rows = if matches!(self.site.op, Op::Dot | Op::VectorTimesMatrix) {
            1
        } else {
            left.rows
        };
        let inner = left.len / rows;
        self.require(u64::from(right.len) * u64::from(rows) == len * u64::from(inner))?;
        let results = self.each(len as u32, |this, index| {
            let (column, row) = (index / rows, index % rows);
            this.dot(
                (0..inner).map(|k| left.at(k * rows + row)),
                (0..inner).map(|k| right.at(column * inner + k)),
            )
        })?;
        self.define_terms(&results)
    }

    /// Sums run from the first term to the last.
    pub(super) fn dot(
        &mut self,
        a: impl Iterator<Item = Term>,
        b: impl Iterator<Item = Term>,
    ) -> Result<Term> {
        let products = a
            .zip(b)
            .map(|(a, b)| self.compute(Op::FMul, &[a, b]))
            .collect::<Result<Components>>()?;
        self.reduce(Op::FAdd, products)
    }

    fn each(
        &mut self,
        len: u32,
        mut component: impl FnMut(&mut Self, u32) -> Result<Term>,
    ) -> Result<Components> {
        (0..len).map(|at| component(self, at)).collect()
    }

    fn length_of(&mut self, components: &[Term]) -> Result<Term> {
        let squared = self.dot(components.iter().copied(), components.iter().copied())?;
        self.compute(Glsl::Sqrt, &[squared])
    }

    pub(super) fn formula(&mut self, op: Glsl, args: &[Terms]) -> Result {
        let (len, ty) = (
            args.iter().map(|arg| arg.len).max().unwrap_or(0),
            args[0].ty,
        );
        let results = match (op, args) {
            (Glsl::Fma, &[a, b, c]) => {
                self.each(len, |this, at| this.fused(a.at(at), b.at(at), c.at(at)))?
            }
            (Glsl::FMix, &[x, y, a]) => self.each(len, |this, at| {
                let one = this.number(1.0, ty);
                let rest = this.compute(Op::FSub, &[one, a.at(at)])?;
                this.dot(
                    [x.at(at), y.at(at)].into_iter(),
                    [rest, a.at(at)].into_iter(),
                )
            })?,
            (Glsl::SmoothStep, &[low, high, x]) => self.each(len, |this, at| {
                this.smooth_step(low.at(at), high.at(at), x.at(at))
            })?,
            (Glsl::Length, &[x]) => [self.length_of(&x.iter().collect::<Components>())?][..].into(),
            (Glsl::Distance, &[a, b]) => {
                let differences = self.each(len, |this, at| {
                    this.compute(Op::FSub, &[a.at(at), b.at(at)])
                })?;
                [self.length_of(&differences)?][..].into()
            }
            (Glsl::Normalize, &[x]) => {
                let length = self.length_of(&x.iter().collect::<Components>())?;
                self.each(len, |this, at| this.compute(Op::FDiv, &[x.at(at), length]))?
            }
            (Glsl::Cross, &[a, b]) => self.each(3, |this, at| {
                let plus = this.compute(Op::FMul, &[a.at(at + 1), b.at(at + 2)])?;
                let minus = this.compute(Op::FMul, &[a.at(at + 2), b.at(at + 1)])?;
                this.compute(Op::FSub, &[plus, minus])
            })?,
            (Glsl::FaceForward, &[normal, ray, reference]) => {
                let (facing, zero) = (
                    self.dot(reference.iter(), ray.iter())?,
                    self.number(0.0, ty),
                );
                let is_forward = self.test(Op::FOrdLessThan, facing, zero)?;
                self.each(len, |this, at| {
                    let flipped = this.compute(Op::FNegate, &[normal.at(at)])?;
                    Ok(this.choose(is_forward, normal.at(at), flipped))
                })?
            }
            (Glsl::Reflect, &[ray, normal]) => {
                let (cosine, two) = (self.dot(normal.iter(), ray.iter())?, self.number(2.0, ty));
                let twice = self.compute(Op::FMul, &[two, cosine])?;
                self.each(len, |this, at| {
                    let along = this.compute(Op::FMul, &[twice, normal.at(at)])?;
                    this.compute(Op::FSub, &[ray.at(at), along])
                })?
            }
            (Glsl::PackUnorm4x8 | Glsl::PackUnorm2x16, &[x]) => [self.pack(x, false)?][..].into(),
            (Glsl::PackSnorm4x8 | Glsl::PackSnorm2x16, &[x]) => [self.pack(x, true)?][..].into(),
            (Glsl::UnpackUnorm4x8, &[x]) => self.unpack(x.at(0), Scalar::I8, false)?,
            (Glsl::UnpackSnorm4x8, &[x]) => self.unpack(x.at(0), Scalar::I8, true)?,
            (Glsl::UnpackUnorm2x16, &[x]) => self.unpack(x.at(0), Scalar::I16, false)?,
            (Glsl::UnpackSnorm2x16, &[x]) => self.unpack(x.at(0), Scalar::I16, true)?,
            (Glsl::UnpackHalf2x16, &[x]) => self.each(2, |this, at| {
                let field = this.field(x.at(0), at, Scalar::I16)?;
                let half = this.compute_as(Op::Bitcast, Scalar::F16, &[field])?;
                this.convert(Op::FConvert, half, Scalar::F32)
            })?,
            _ => return Err(self.malformed()),
        };
        self.define_terms(&results)
    }

    /// A device may round the product or not, whatever the instruction's decorations.
    fn fused(&mut self, a: Term, b: Term, c: Term) -> Result<Term> {
        self.without_precision(a.1, |this| {
            let product = this.compute(Op::FMul, &[a, b])?;
            this.compute(Op::FAdd, &[product, c])
        })
    }

    fn smooth_step(&mut self, low: Term, high: Term, x: Term) -> Result<Term> {
        let [zero, one, two, three] = [0.0, 1.0, 2.0, 3.0].map(|value| self.number(value, x.1));
        let (along, width) = (
            self.compute(Op::FSub, &[x, low])?,
            self.compute(Op::FSub, &[high, low])?,
        );
        let ratio = self.compute(Op::FDiv, &[along, width])?;
        let t = self.compute(Glsl::FClamp, &[ratio, zero, one])?;
        let (squared, twice) = (
            self.compute(Op::FMul, &[t, t])?,
            self.compute(Op::FMul, &[two, t])?,
        );
        let rest = self.compute(Op::FSub, &[three, twice])?;
        self.compute(Op::FMul, &[squared, rest])
    }

    fn pack(&mut self, x: Terms, is_signed: bool) -> Result<Term> {
        let field = self.expect(Scalar::int(u32::BITS / x.len))?;
        let scale = (field.mask() >> u32::from(is_signed)) as f64;
        let [low, high, scale] =
            [if is_signed { -1.0 } else { 0.0 }, 1.0, scale].map(|value| self.number(value, x.ty));
        let fields = self.each(x.len, |this, at| {
            let clamped = this.compute(Glsl::FClamp, &[x.at(at), low, high])?;
            let scaled = this.compute(Op::FMul, &[clamped, scale])?;
            let rounded = this.compute(Glsl::Round, &[scaled])?;
            let whole = this.compute_as(Op::ConvertFToS, Scalar::I32, &[rounded])?;
            let bits = this.compute_with(Op::BitwiseAnd, whole, field.mask())?;
            this.compute_with(Op::ShiftLeftLogical, bits, (at * field.width()).into())
        })?;
        self.reduce(Op::BitwiseOr, fields)
    }

    fn field(&mut self, word: Term, index: u32, ty: Scalar) -> Result<Term> {
        let shifted =
            self.compute_with(Op::ShiftRightLogical, word, (index * ty.width()).into())?;
        self.convert(Op::UConvert, shifted, ty)
    }

    fn unpack(&mut self, word: Term, ty: Scalar, is_signed: bool) -> Result<Components> {
        let [least, scale] = [-1.0, (ty.mask() >> u32::from(is_signed)) as f64]
            .map(|value| self.number(value, Scalar::F32));
        self.each(u32::BITS / ty.width(), |this, at| {
            let field = this.field(word, at, ty)?;
            let whole = this.convert(
                if is_signed {
                    Op::ConvertSToF
                } else {
                    Op::ConvertUToF
                },
                field,
                Scalar::F32,
            )?;
            let fraction = this.compute(Op::FDiv, &[whole, scale])?;
            if is_signed {
                this.compute(Glsl::FMax, &[fraction, least])
            } else {
                Ok(fraction)
            }
        })
    }
}
