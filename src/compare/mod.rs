//! Whether two modules are the same.
//!
//! The header, the order of the instructions before the first function, and the order of a phi's
//! pairs never count. Modules are given as words, and need not be valid.
//!
//! ```
//! use spvcheck_engine::compare::{Verdict, equivalent, identical};
//! use spvcheck_engine::text::assemble;
//!
//! let left = assemble("%a = OpTypeBool  %b = OpTypeVoid")?.words;
//! let right = assemble("%a = OpTypeVoid  %b = OpTypeBool")?.words;
//! assert_eq!(equivalent(&left, &right)?, Verdict::Same);
//! assert!(!identical(&left, &right)?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod align;
mod items;
mod pairing;
mod partition;
mod search;

#[doc(hidden)]
pub use align::{Alignment, align};

use crate::binary::BinaryError;
use items::Items;

/// Whether two modules are the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Some renumbering turns one into the other.
    Same,
    /// None does.
    Different,
    /// The search for one gave up. That takes many unused declarations that refer to each other in
    /// highly symmetric ways.
    Undecided,
}

/// Compares two modules up to the numbering of their ids.
pub fn equivalent(left: &[u32], right: &[u32]) -> Result<Verdict, BinaryError> {
    let (left, right) = (Items::read(left)?, Items::read(right)?);
    if left.body() == right.body() {
        return Ok(Verdict::Same);
    }
    Ok(search::find_renumbering(&left, &right))
}

/// Whether two modules are the same, id for id.
pub fn identical(left: &[u32], right: &[u32]) -> Result<bool, BinaryError> {
    let (left, right) = (Items::read(left)?, Items::read(right)?);
    Ok(left.in_canonical_order() == right.in_canonical_order())
}
