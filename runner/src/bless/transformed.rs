//! One variant's passes, run.

use crate::case::Variant;
use crate::input::Input;

pub(super) struct Transformed<'a> {
    pub(super) variant: &'a Variant,
    pub(super) input: Input,
    pub(super) output: Vec<u32>,
}
