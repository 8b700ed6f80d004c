//! What a message is made of, and the macro that ties each rule to its message.

use std::fmt;

use super::want::TypePattern;
use crate::grammar::{Decoration, Op, StorageClass};
use crate::ir::Id;

/// What stands between a pair of braces in a message.
pub(super) enum Argument {
    Id(Id),
    Text(String),
}

impl From<Id> for Argument {
    fn from(id: Id) -> Argument {
        Argument::Id(id)
    }
}

/// What a message shows through `Display`.
pub(super) trait Shown: fmt::Display {}

impl Shown for &str {}
impl Shown for String {}
impl Shown for u8 {}
impl Shown for u32 {}
impl Shown for u64 {}
impl Shown for usize {}
impl Shown for Op {}
impl Shown for Decoration {}
impl Shown for StorageClass {}
impl Shown for TypePattern {}

impl<T: Shown> From<T> for Argument {
    fn from(value: T) -> Argument {
        Argument::Text(value.to_string())
    }
}

/// Declares `Violation`. A message names its variant's fields in their order, and the first id
/// among them gives the related instruction.
macro_rules! violations {
    ($($code:literal $name:ident $({ $($field:ident: $ty:ty),* })? => $message:literal,)*) => {
        /// A rule of the verifier, with the ids and values that break it.
        #[derive(Clone, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        #[expect(missing_docs, reason = "the message shows each field")]
        pub enum Violation {$(
            #[doc = concat!("`", $code, "`: ", $message)]
            #[non_exhaustive]
            $name $({ $($field: $ty),* })?,
        )*}

        impl Violation {
            /// Each rule's code, fields and message.
            #[cfg(test)]
            pub(super) const ALL: &[(&str, &[&str], &str)] =
                &[$(($code, &[$($(stringify!($field)),*)?], $message)),*];

            /// The rule's name, such as `use-not-dominated`. It stays the same from release to
            /// release, while the message may not.
            pub fn code(&self) -> &'static str {
                match self {
                    $(Self::$name { .. } => $code,)*
                }
            }

            pub(super) fn template(&self) -> (&'static str, Vec<Argument>) {
                match self.clone() {
                    $(Self::$name $({ $($field),* })? => ($message, vec![$($($field.into()),*)?]),)*
                }
            }
        }
    };
}

pub(super) use violations;
