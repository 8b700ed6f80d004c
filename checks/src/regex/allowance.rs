//! Limits on the size of patterns. Counted repetitions and Unicode classes are written out, so a
//! short pattern can ask for a vast program.

use super::Program;

const MAX_PATTERN_BYTES: usize = 1 << 20;
const MAX_PATTERN_PARTS: usize = 100_000;
const MAX_FILE_PARTS: usize = 4_000_000;
/// So that size alone never exhausts a file's allowance.
const PARTS_PER_BYTE: usize = 4;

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

    pub(crate) fn charge(&mut self, program: &Program) -> Result<(), &'static str> {
        let left = self.0.checked_sub(program.parts);
        self.0 = left.ok_or(
            "the file's patterns have more than 4 million parts once they are written out",
        )?;
        Ok(())
    }
}
