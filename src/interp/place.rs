//! What lies outside an invocation, named as an application names it and never by id.

use rustc_hash::FxHashMap;

use crate::grammar::{BuiltIn, StorageClass};

/// A stretch of bytes that a shader reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Place {
    /// What the invocations of a workgroup or a patch share. Variables with an initializer lie apart.
    Workgroup {
        zeroed: bool,
    },
    /// The workgroup's blocks with an explicit layout, which all start at the same byte.
    WorkgroupBlocks {
        zeroed: bool,
    },
    Descriptor {
        set: u32,
        binding: u32,
    },
    PushConstant,
    /// An OpenGL uniform, which has a location where Vulkan's have a binding.
    Uniform {
        location: u32,
    },
    /// The buffers that the descriptors in a heap describe.
    HeapBuffers,
    /// The nth variable whose decorations do not say where it is.
    Undecorated(u32),
    /// The one variable of its storage class, such as an incoming ray payload.
    Only(StorageClass),
    Location {
        output: bool,
        location: u32,
        index: u32,
    },
    BuiltIn {
        output: bool,
        built_in: BuiltIn,
    },
}

impl Place {
    pub fn is_workgroup(self) -> bool {
        matches!(self, Self::Workgroup { .. } | Self::WorkgroupBlocks { .. })
    }
}

/// A byte of a [`Place`]: the place's number, an element and an offset. The element is that of a
/// descriptor array, a vertex of an arrayed input or output, or a workgroup among those that run together.
///
/// A pointer to a register has the same form, with the register as its offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Address(pub u64);

impl Address {
    /// Where a null pointer, or an index out of bounds, leads.
    pub const DANGLING: Self = Self(u64::MAX);
    /// The distance between elements, and how many there can be.
    pub const ELEMENT: u64 = 1 << u32::BITS;
    pub const ELEMENTS: u32 = 1 << 16;

    const PLACE_SHIFT: u32 = 48;

    fn of_place(number: usize) -> Self {
        if number < Self::DANGLING.place() {
            Self((number as u64) << Self::PLACE_SHIFT)
        } else {
            Self::DANGLING
        }
    }

    pub fn place(self) -> usize {
        (self.0 >> Self::PLACE_SHIFT) as usize
    }

    pub fn element(self) -> u32 {
        (self.0 / Self::ELEMENT) as u32 % Self::ELEMENTS
    }

    pub fn offset(self) -> u32 {
        self.0 as u32
    }

    /// The start of the element that holds this byte.
    pub fn block(self) -> Self {
        Self(self.0 - u64::from(self.offset()))
    }

    /// The same byte of the first element.
    pub fn in_first_element(self) -> Self {
        Self(self.0 - u64::from(self.element()) * Self::ELEMENT)
    }

    /// The same byte of the place with this number.
    pub fn in_place(self, number: usize) -> Self {
        Self(Self::of_place(number).0 | (self.0 % (1 << Self::PLACE_SHIFT)))
    }

    /// The same byte, `count` elements further on.
    #[inline]
    pub fn skip_elements(self, count: u32) -> Self {
        self.advance(i64::from(count % Self::ELEMENTS) * Self::ELEMENT as i64)
    }

    /// The address `bytes` further on. It dangles if that leaves the place, or if a step within an
    /// element leaves the element.
    #[inline]
    pub fn advance(self, bytes: i64) -> Self {
        let moved = Self(self.0.wrapping_add_signed(bytes));
        let kept = match bytes.unsigned_abs() < Self::ELEMENT {
            true => u32::BITS,
            false => Self::PLACE_SHIFT,
        };
        if (moved.0 ^ self.0) >> kept == 0 && self != Self::DANGLING {
            moved
        } else {
            Self::DANGLING
        }
    }
}

/// Numbers places. Programs that share a table use equal addresses for equal things.
#[derive(Clone, Debug, Default)]
pub(crate) struct Places {
    list: Vec<Place>,
    numbers: FxHashMap<Place, usize>,
}

impl Places {
    /// The first byte of `place`.
    pub fn address(&mut self, place: Place) -> Address {
        Address::of_place(*self.numbers.entry(place).or_insert_with(|| {
            self.list.push(place);
            self.list.len() - 1
        }))
    }

    pub fn get(&self, address: Address) -> Option<Place> {
        self.list.get(address.place()).copied()
    }

    pub fn all(&self) -> &[Place] {
        &self.list
    }
}
