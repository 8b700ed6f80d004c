//! Limits on the size of patterns, and on the work of matching them. Counted repetitions and Unicode
//! classes are written out, so a short pattern can ask for a vast program.

const MAX_PATTERN_BYTES: usize = 1 << 20;
const MAX_PATTERN_PARTS: usize = 100_000;
const MAX_FILE_PARTS: usize = 4_000_000;
/// So that size alone never exhausts a file's allowance.
const PARTS_PER_BYTE: usize = 4;

/// What each byte of input adds to the budget, so that size alone never exhausts it.
const STEPS_PER_BYTE: u64 = 32;
/// How many bytes a vectorised scan or comparison covers in the time of one step.
pub(crate) const BYTES_PER_STEP: usize = 32;
/// The cost of setting a search up.
pub(crate) const SETUP_STEPS: usize = 16;

pub(crate) fn limit_pattern_text(text: &[u8]) -> Result<(), &'static str> {
    if text.len() > MAX_PATTERN_BYTES {
        return Err("the pattern is longer than 1 MiB");
    }
    Ok(())
}

pub(crate) fn limit_pattern_parts(parts: usize) -> Result<(), &'static str> {
    if parts > MAX_PATTERN_PARTS {
        return Err("the pattern has more than 100,000 parts once it is written out");
    }
    Ok(())
}

/// How many more parts the patterns of one check file may have.
pub(crate) struct Allowance(usize);

impl Allowance {
    pub(crate) fn for_file(text: &[u8]) -> Self {
        Self(MAX_FILE_PARTS.saturating_add(text.len().saturating_mul(PARTS_PER_BYTE)))
    }

    pub(crate) fn charge(&mut self, parts: usize) -> Result<(), &'static str> {
        let left = self.0.checked_sub(parts);
        self.0 = left.ok_or(
            "the file's patterns have more than 4 million parts once they are written out",
        )?;
        Ok(())
    }
}

/// The search gave up, which says nothing about whether there is a match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct OutOfSteps;

/// How many more steps the searches in one input may take.
#[derive(Default)]
pub(crate) struct Budget(u64);

impl Budget {
    pub(crate) fn new(max_steps: u64, input_length: usize) -> Self {
        Self(max_steps.saturating_add((input_length as u64).saturating_mul(STEPS_PER_BYTE)))
    }

    #[inline]
    pub(crate) fn spend(&mut self, steps: usize) -> Result<(), OutOfSteps> {
        self.0 = self.0.saturating_sub(steps as u64);
        if self.0 == 0 { Err(OutOfSteps) } else { Ok(()) }
    }
}
