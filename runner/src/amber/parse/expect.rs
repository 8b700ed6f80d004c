//! `EXPECT`.

use spvcheck_engine::interp::device::command::Comparison;

use super::Parser;
use crate::amber::script::{Action, Expectation, Tolerance, Tolerances};
use crate::report::diagnostic::Result;

const FORMS: &[&str] = &["IDX", "EQ_BUFFER", "RMSE_BUFFER", "EQ_HISTOGRAM_EMD_BUFFER"];

const COMPARISONS: &[(&str, Comparison)] = &[
    ("EQ", Comparison::Equal),
    ("NE", Comparison::NotEqual),
    ("LT", Comparison::Less),
    ("LE", Comparison::LessOrEqual),
    ("GT", Comparison::Greater),
    ("GE", Comparison::GreaterOrEqual),
];

impl Parser<'_> {
    pub(super) fn expect(&mut self) -> Result<Action> {
        let buffer = self.reference("buffer")?;
        let expectation = match self.tokens.word("IDX or a comparison")? {
            "IDX" => {
                let first: usize = self.tokens.parse("a column, or an offset in bytes")?;
                match self.tokens.at_number() {
                    true => self.pixels(buffer, first.try_into().unwrap_or(u32::MAX))?,
                    false => self.values(buffer, first)?,
                }
            }
            "EQ_BUFFER" => Expectation::EqualTo {
                other: self.reference("buffer")?,
            },
            "RMSE_BUFFER" => Expectation::RootMeanSquareNear {
                other: self.reference("buffer")?,
                tolerance: self.distance()?,
            },
            "EQ_HISTOGRAM_EMD_BUFFER" => {
                let other = self.reference("buffer")?;
                for buffer in [buffer, other] {
                    if self.texel_format(buffer)?.widths() != [8; 4] {
                        return Err(self
                            .tokens
                            .error("a histogram takes four channels of 8 bits"));
                    }
                }
                let tolerance = self.distance()?;
                Expectation::HistogramNear { other, tolerance }
            }
            other => return Err(self.tokens.refuse("expectation", other, FORMS)),
        };
        Ok(Action::Expect {
            buffer,
            expectation,
        })
    }

    fn pixels(&mut self, buffer: usize, x: u32) -> Result<Expectation> {
        self.texel_format(buffer)?;
        let area = self.rect(x)?;
        let forms = [("EQ_RGBA", true), ("EQ_RGB", false)];
        let channels = match self.tokens.choose("comparison", &forms)? {
            true => self.channels::<4>()?.to_vec(),
            false => self.channels::<3>()?.to_vec(),
        };
        Ok(Expectation::Pixels {
            area,
            channels,
            tolerances: self.tolerances()?,
        })
    }

    fn values(&mut self, buffer: usize, offset: usize) -> Result<Expectation> {
        let tolerances = self.tolerances()?;
        let allowed = if tolerances.0.is_empty() {
            COMPARISONS
        } else {
            &COMPARISONS[..1]
        };
        let comparison = self.tokens.choose("comparison", allowed)?;
        let (ty, mut values) = (&self.script.buffers[buffer].ty, Vec::new());
        while values.is_empty() || self.tokens.peek().is_some() {
            values.push(self.tokens.number(ty.field(values.len()).component)?);
        }
        Ok(Expectation::Values {
            offset,
            comparison,
            tolerances,
            values,
        })
    }

    fn distance(&mut self) -> Result<f64> {
        self.tokens.expect("TOLERANCE")?;
        self.tokens.parse("a tolerance")
    }

    fn tolerances(&mut self) -> Result<Tolerances> {
        let mut tolerances = Tolerances::default();
        if self.tokens.accept("TOLERANCE") {
            while tolerances.0.is_empty() || self.tokens.at_number() {
                tolerances.0.push(self.tolerance()?);
            }
        }
        Ok(tolerances)
    }

    fn tolerance(&mut self) -> Result<Tolerance> {
        let word = self.tokens.word("a tolerance")?;
        let tolerance = match word.strip_suffix('%') {
            Some(percent) => percent
                .parse()
                .map(|percent: f64| Tolerance::Relative(percent / 100.0)),
            None => word.parse().map(Tolerance::Absolute),
        };
        tolerance.map_err(|_| {
            self.tokens
                .error(format!("expected a tolerance, found `{word}`"))
        })
    }
}
