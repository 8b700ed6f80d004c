//! What lies outside an invocation, named as an application names it and never by id.

use rustc_hash::FxHashMap;

use crate::grammar::BuiltIn;

/// A stretch of bytes that a shader reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Place {
    /// The workgroup's variables, those with an initializer apart from those without.
    Workgroup {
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
    /// The nth variable whose decorations do not say where it is.
    Undecorated(u32),
    Location {
        output: bool,
        location: u32,
        index: u32,
    },
    BuiltIn {
        output: bool,
        built_in: BuiltIn,
    },
    /// The length of the runtime array in the block at this address.
    Length(Address),
    Image {
        image: Address,
        part: ImagePart,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum ImagePart {
    Texel {
        coordinates: [i32; 4],
        level: i32,
        sample: i32,
    },
    /// What one way of sampling gives, before its float operands are added in.
    Sample {
        sampler: Address,
        way: u64,
    },
    Size {
        level: i32,
    },
    Levels,
    Samples,
}

/// A byte of a [`Place`]: the place's number, the element of a descriptor array, and an offset.
/// Pointers to registers use the same form, with the register as offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Address(pub u64);

impl Address {
    /// Where a null pointer, or an index out of bounds, leads.
    pub const DANGLING: Self = Self(u64::MAX);
    /// The distance between the elements of an array of blocks.
    pub const ELEMENT: u64 = 1 << u32::BITS;
    /// The bytes that one scalar takes where no decoration gives a layout.
    pub const NATURAL_STRIDE: u64 = 8;
    /// The bytes that an image or a sampler takes in an array of them.
    pub const HANDLE_STRIDE: u64 = 2 * Self::NATURAL_STRIDE;

    const PLACE_SHIFT: u32 = 44;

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
        (self.0 % (1 << Self::PLACE_SHIFT) / Self::ELEMENT) as u32
    }

    pub fn offset(self) -> u32 {
        self.0 as u32
    }

    /// The start of the block that holds this byte.
    pub fn block(self) -> Self {
        Self(self.0 - u64::from(self.offset()))
    }

    /// The address `bytes` further on, which dangles if that leaves the place.
    #[inline]
    pub fn advance(self, bytes: i64) -> Self {
        let moved = Self(self.0.wrapping_add_signed(bytes));
        if moved.place() == self.place() && self != Self::DANGLING {
            moved
        } else {
            Self::DANGLING
        }
    }
}

/// Numbers places. Programs that share a table use equal addresses for equal things.
#[derive(Default)]
pub(super) struct Places {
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

    /// Forgets all but the first `len` places.
    pub fn truncate(&mut self, len: usize) {
        for place in self.list.drain(len..) {
            self.numbers.remove(&place);
        }
    }
}
