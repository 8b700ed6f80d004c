//! A file of registers with a value for each lane.
//!
//! Shaders mostly copy, and mostly compute what all lanes agree on, so both take constant time. A
//! register holds one value for all lanes, or shares a column of them with other registers. An
//! assignment in some lanes only lays the new column over the old. The two are blended when a lane
//! outside the assignment comes to read the register, which often never happens.

use std::mem::replace;
use std::rc::Rc;

use super::mask::{Active, Lane, Mask};
use crate::interp::program::Reg;

#[derive(Clone, Debug)]
pub(crate) enum Column<T> {
    Same(T),
    /// Lanes that were not active when it was made hold anything.
    Each(Rc<[T]>),
}

impl<T: Copy> Column<T> {
    #[inline]
    pub fn at(&self, lane: Lane) -> T {
        match self {
            Self::Same(value) => *value,
            Self::Each(values) => values[lane],
        }
    }

    #[inline]
    pub fn same(&self) -> Option<T> {
        match self {
            Self::Same(value) => Some(*value),
            Self::Each(_) => None,
        }
    }
}

struct Slot<T> {
    top: Column<T>,
    /// The lanes in which `top` counts, and the column for the others.
    under: Option<(Rc<Mask>, Column<T>)>,
}

#[derive(Default)]
pub(super) struct Bank<T> {
    slots: Vec<Slot<T>>,
    width: usize,
    /// Columns that nothing refers to. The last to be freed is the first to be used, while it is in the cache.
    spare: Vec<Rc<[T]>>,
    /// No fewer than the columns that exist.
    made: usize,
}

impl<T: Copy + Default + PartialEq> Bank<T> {
    pub const REGISTER_BYTES: usize = size_of::<Slot<T>>();

    pub fn reset(&mut self, width: usize, initial: impl ExactSizeIterator<Item = T>) {
        // One lane never needs a column, so it can leave those of a wider run for the next.
        let is_new = self.slots.len() != initial.len() || width > 1 && width != self.width;
        if is_new {
            let slot = |value| Slot {
                top: Column::Same(value),
                under: None,
            };
            *self = Self {
                slots: initial.map(slot).collect(),
                width,
                spare: Vec::new(),
                made: 0,
            };
        } else {
            (0..)
                .zip(initial)
                .for_each(|(reg, value)| self.set(reg, Column::Same(value)));
        }
    }

    /// The bytes in its columns, or more if that is still at most `limit`.
    pub fn column_bytes(&mut self, limit: u64) -> u64 {
        let each = (self.width * size_of::<T>()) as u64;
        if self.made as u64 * each > limit {
            self.spare.clear();
            let share = |column: &Column<T>| match column {
                Column::Same(_) => 0.0,
                Column::Each(values) => 1.0 / Rc::strong_count(values) as f64,
            };
            let both = |slot: &Slot<T>| {
                share(&slot.top) + slot.under.as_ref().map_or(0.0, |under| share(&under.1))
            };
            self.made = self.slots.iter().map(both).sum::<f64>() as usize;
        }
        self.made as u64 * each
    }

    #[inline]
    pub fn get(&self, reg: Reg, lane: Lane) -> T {
        match &self.slots[reg as usize] {
            Slot {
                under: Some((lanes, under)),
                ..
            } if !lanes.contains(lane) => under.at(lane),
            slot => slot.top.at(lane),
        }
    }

    /// Makes [`Self::top`] right for the active lanes.
    #[inline(always)]
    pub fn expose(&mut self, reg: Reg, active: &Active) {
        if let Some((lanes, _)) = &self.slots[reg as usize].under
            && !Rc::ptr_eq(lanes, &active.mask)
            && !active.mask.is_subset(lanes)
        {
            self.blend(reg);
        }
    }

    #[inline]
    pub fn top(&self, reg: Reg) -> &Column<T> {
        &self.slots[reg as usize].top
    }

    #[inline]
    pub fn is_same(&self, reg: Reg) -> bool {
        matches!(self.top(reg), Column::Same(_))
    }

    #[inline(always)]
    pub fn read(&mut self, reg: Reg, active: &Active) -> Column<T> {
        self.expose(reg, active);
        self.top(reg).clone()
    }

    /// Writes every lane.
    #[inline(always)]
    pub fn set(&mut self, reg: Reg, column: Column<T>) {
        let slot = &mut self.slots[reg as usize];
        let old = replace(&mut slot.top, column);
        if slot.under.is_some() {
            self.drop_under(reg);
        }
        self.recycle(old);
    }

    #[inline(never)]
    fn drop_under(&mut self, reg: Reg) {
        if let Some((_, under)) = self.slots[reg as usize].under.take() {
            self.recycle(under);
        }
    }

    /// Writes the active lanes.
    #[inline]
    pub fn assign(&mut self, reg: Reg, column: Column<T>, active: &Active) {
        if active.is_all {
            self.set(reg, column);
        } else {
            self.lay_over(reg, column, &active.mask);
        }
    }

    fn lay_over(&mut self, reg: Reg, column: Column<T>, mask: &Rc<Mask>) {
        let slot = &mut self.slots[reg as usize];
        match &mut slot.under {
            Some((lanes, _)) if Rc::ptr_eq(lanes, mask) || lanes.is_subset(mask) => {
                lanes.clone_from(mask);
                let old = replace(&mut slot.top, column);
                return self.recycle(old);
            }
            _ if column.same().is_some() && column.same() == slot.top.same() => match &mut slot
                .under
            {
                Some((lanes, _)) if !mask.is_subset(lanes) => return Rc::make_mut(lanes).add(mask),
                _ => return,
            },
            _ => self.blend(reg),
        }
        let slot = &mut self.slots[reg as usize];
        slot.under = Some((mask.clone(), replace(&mut slot.top, column)));
    }

    /// Writes one lane.
    pub fn put(&mut self, reg: Reg, lane: Lane, value: T) {
        if self.get(reg, lane) != value {
            self.blend(reg);
            let old = replace(&mut self.slots[reg as usize].top, Column::Same(value));
            self.slots[reg as usize].top = self.edited(old, |values| values[lane] = value);
        }
    }

    #[inline(never)]
    fn blend(&mut self, reg: Reg) {
        let slot = &mut self.slots[reg as usize];
        let Some((lanes, under)) = slot.under.take() else {
            return;
        };
        let top = replace(&mut slot.top, Column::Same(T::default()));
        self.slots[reg as usize].top = self.edited(under, |values| match &top {
            Column::Same(value) => lanes.iter().for_each(|lane| values[lane] = *value),
            Column::Each(new) => lanes.iter().for_each(|lane| values[lane] = new[lane]),
        });
        self.recycle(top);
    }

    /// `column` after `edit`, which works on a copy if the column is shared.
    fn edited(&mut self, mut column: Column<T>, edit: impl FnOnce(&mut [T])) -> Column<T> {
        if let Column::Each(values) = &mut column
            && let Some(values) = Rc::get_mut(values)
        {
            edit(values);
            return column;
        }
        self.make(|_, values| {
            match &column {
                Column::Same(value) => values.fill(*value),
                Column::Each(old) => values.copy_from_slice(old),
            }
            edit(values);
        })
    }

    /// A new column, which holds anything until `fill` writes it.
    #[inline]
    pub fn make(&mut self, fill: impl FnOnce(&Self, &mut [T])) -> Column<T> {
        let mut values = self.fresh();
        fill(self, Rc::make_mut(&mut values));
        Column::Each(values)
    }

    #[inline]
    pub fn fresh(&mut self) -> Rc<[T]> {
        self.spare.pop().unwrap_or_else(|| {
            self.made += 1;
            std::iter::repeat_n(T::default(), self.width).collect()
        })
    }

    /// The column of `values`, which is one value if the active lanes agree.
    pub fn settle(&mut self, values: Rc<[T]>, active: &Active) -> Column<T> {
        let first = values[active.span.start];
        if active.mask.iter().any(|lane| values[lane] != first) {
            return Column::Each(values);
        }
        self.spare.push(values);
        Column::Same(first)
    }

    #[inline]
    fn recycle(&mut self, column: Column<T>) {
        if let Column::Each(values) = column
            && Rc::strong_count(&values) == 1
        {
            self.spare.push(values);
        }
    }
}
