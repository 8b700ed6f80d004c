//! How a view is read, and the macros that the generated views are written in.
//!
//! A view takes its fields in order from a [`Cursor`], and each field's type knows how many words
//! it takes. The same code finds a field's position: the cursor is given the field's key, and notes
//! where it was when that field was taken. Once inlined, both come down to indexing.

use std::ops::Range;

use crate::grammar::{Enumeration, ExtSet, Op};
use crate::ir::{Id, Ids, Inst, Module, Operand};

/// A view's struct, and a constant for each field. The number before a field is its key.
macro_rules! declare {
    ($(#[$attribute:meta])* $name:ident $(<$a:lifetime>)? { $($key:literal $field:ident: $ty:ty),* }) => {
        $(#[$attribute])*
        #[non_exhaustive]
        pub struct $name $(<$a>)? {
            $(pub $field: $ty,)*
        }

        impl $(<$a>)? $name $(<$a>)? {
            $(pub const $field: Field<$ty> = Field::new(Self::skim, $key);)*

            #[inline]
            fn skim(cursor: &mut Cursor<'_>) {
                $name::read(cursor);
            }
        }
    };
}

/// Views of one instruction each, with its number in `$set`. They derive nothing, as that would
/// double the time that they take to compile.
macro_rules! views {
    ($set:expr; $($name:ident $(<$a:lifetime>)? { $($key:literal $field:ident: $ty:ty),* } = $number:literal)*) => {$(
        declare! { $name $(<$a>)? { $($key $field: $ty),* } }

        impl<'a> NamedOperands<'a> for $name $(<$a>)? {
            #[inline]
            fn read(cursor: &mut Cursor<'a>) -> Option<Self> {
                match cursor.enter($set) {
                    Some($number) => Some(Self { $($field: cursor.take($key)),* }),
                    _ => None,
                }
            }
        }
    )*};
}

/// A view of several instructions. Each layout lists the fields that its instructions have, in
/// their order, and then those that they lack.
macro_rules! family {
    ($doc:literal $name:ident $(<$a:lifetime>)? { $($fields:tt)* }
     $([$($key:literal $field:ident)*] [$($absent:ident)*] in $set:expr, $($number:literal)|+;)*) => {
        declare! { #[doc = $doc] #[derive(Clone, Copy)] $name $(<$a>)? { $($fields)* } }

        impl<'a> NamedOperands<'a> for $name $(<$a>)? {
            #[inline]
            #[allow(clippy::manual_range_patterns, reason = "the numbers are generated")]
            fn read(cursor: &mut Cursor<'a>) -> Option<Self> {
                $(if let Some($($number)|+) = cursor.enter($set) {
                    return Some(Self { $($field: cursor.take($key),)* $($absent: Default::default(),)* });
                })*
                None
            }
        }
    };
}

/// A view: one of the structs in [`ops`](super) that [`Module::get`] can fill in.
pub trait NamedOperands<'a>: Sized {
    #[doc(hidden)]
    fn read(cursor: &mut Cursor<'a>) -> Option<Self>;
}

/// A place among the operands of an instruction.
pub struct Cursor<'a> {
    module: &'a Module,
    inst: Inst,
    op: Op,
    words: &'a [u32],
    /// Each optional operand that is left out moves this one further past the end.
    pub(super) at: usize,
    /// Whether every required operand so far was there.
    complete: bool,
    wanted: Option<u8>,
    found: Option<Range<usize>>,
}

impl<'a> Cursor<'a> {
    #[inline]
    pub(super) fn new(module: &'a Module, inst: Inst) -> Self {
        Cursor {
            module,
            inst,
            op: module.op(inst),
            words: module.words(inst),
            at: 0,
            complete: true,
            wanted: None,
            found: None,
        }
    }

    /// At the operation inside `inst`, if that is an `OpSpecConstantOp`.
    #[inline]
    pub(super) fn inside(module: &'a Module, inst: Inst) -> Option<Self> {
        let mut cursor = Cursor::new(module, inst);
        if cursor.op != Op::SpecConstantOp {
            return None;
        }
        cursor.op = Op::read(&mut cursor);
        cursor.complete.then_some(cursor)
    }

    #[inline]
    pub(super) fn operation(module: &'a Module, inst: Inst) -> Self {
        Cursor::inside(module, inst).unwrap_or_else(|| Cursor::new(module, inst))
    }

    pub(super) fn op(&self) -> Op {
        self.op
    }

    #[inline]
    pub(super) fn view<V: NamedOperands<'a>>(mut self) -> Option<V> {
        let view = V::read(&mut self);
        if self.complete { view } else { None }
    }

    /// The words that `read_view` takes for the field `key`.
    #[inline]
    pub(super) fn find(mut self, read_view: fn(&mut Cursor<'_>), key: u8) -> Option<Range<usize>> {
        self.wanted = Some(key);
        read_view(&mut self);
        let (found, len) = (self.found?, self.words.len());
        (self.complete && found.start <= len).then_some(found.start..found.end.min(len))
    }

    /// Goes to the first operand and gives the instruction's number in `set`, where `None` is core.
    #[inline]
    pub(super) fn enter(&mut self, set: Option<ExtSet>) -> Option<u32> {
        let Some(set) = set else {
            return Some(u32::from(self.op.0));
        };
        let (found, number) = self.module.ext_inst(self.inst)?;
        self.at = 2;
        if found == set { Some(number) } else { None }
    }

    #[inline]
    pub(super) fn take<T: Read<'a>>(&mut self, key: u8) -> T {
        let start = self.at;
        let value = T::read(self);
        if matches!(self.wanted, Some(wanted) if wanted == key) {
            self.found = Some(start..self.at);
        }
        value
    }

    /// The words that have not been taken.
    #[inline]
    pub(super) fn rest(&self) -> &'a [u32] {
        self.words.get(self.at..).unwrap_or_default()
    }
}

/// The type of a field.
pub(super) trait Read<'a> {
    fn read(cursor: &mut Cursor<'a>) -> Self;
}

impl Read<'_> for u32 {
    #[inline]
    fn read(cursor: &mut Cursor<'_>) -> u32 {
        let at = cursor.at;
        cursor.at += 1;
        if at < cursor.words.len() {
            return cursor.words[at];
        }
        cursor.complete = false;
        0
    }
}

impl Read<'_> for Id {
    #[inline]
    fn read(cursor: &mut Cursor<'_>) -> Id {
        Id(u32::read(cursor))
    }
}

impl Read<'_> for Op {
    #[inline]
    fn read(cursor: &mut Cursor<'_>) -> Op {
        Op(u32::read(cursor).try_into().unwrap_or(u16::MAX))
    }
}

impl<E: Enumeration> Read<'_> for E {
    #[inline]
    fn read(cursor: &mut Cursor<'_>) -> E {
        E::from_word(u32::read(cursor))
    }
}

impl Read<'_> for Operand {
    #[inline]
    fn read(cursor: &mut Cursor<'_>) -> Operand {
        let slot = cursor.module.data(cursor.inst).operands().nth(cursor.at);
        match u32::read(cursor) {
            word if slot.is_some_and(|slot| cursor.module.links[slot].is_id()) => Id(word).into(),
            word => word.into(),
        }
    }
}

impl<'a, T: Read<'a>> Read<'a> for Option<T> {
    #[inline]
    fn read(cursor: &mut Cursor<'a>) -> Option<T> {
        if cursor.at < cursor.words.len() {
            return Some(T::read(cursor));
        }
        cursor.at += 1;
        None
    }
}

impl<'a> Read<'a> for &'a [u32] {
    #[inline]
    fn read(cursor: &mut Cursor<'a>) -> &'a [u32] {
        let rest = cursor.rest();
        cursor.at += rest.len();
        rest
    }
}

impl<'a> Read<'a> for Ids<'a> {
    #[inline]
    fn read(cursor: &mut Cursor<'a>) -> Ids<'a> {
        Ids(Read::read(cursor))
    }
}

/// The type of a field of one word, which [`Editor::set`](crate::ir::Editor::set) can change.
pub trait Settable {
    /// What it is set to: the type itself, without any `Option`.
    type Value;

    #[doc(hidden)]
    fn operand(value: Self::Value) -> Operand;
}

macro_rules! settable {
    ($($ty:ty),*) => {$(
        impl Settable for $ty {
            type Value = Self;

            fn operand(value: Self) -> Operand {
                value.into()
            }
        }
    )*};
}

settable!(Id, u32, Operand);

impl<E: Enumeration> Settable for E {
    type Value = E;

    fn operand(value: E) -> Operand {
        Operand::Literal(value.word())
    }
}

impl<T: Settable> Settable for Option<T> {
    type Value = T::Value;

    fn operand(value: T::Value) -> Operand {
        T::operand(value)
    }
}
