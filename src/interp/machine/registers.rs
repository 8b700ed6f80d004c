//! The registers of a group of invocations: their bits and, if those are tracked, their doubts.

use std::rc::Rc;

use super::bank::{Bank, Column};
use super::mask::{Active, Lane};
use crate::interp::program::Reg;
use crate::interp::value::{Doubt, Value};

/// One register's value in each active lane.
#[derive(Clone, Debug)]
pub(crate) struct Values {
    pub bits: Column<u64>,
    pub doubts: Column<Doubt>,
}

impl Values {
    #[inline]
    pub fn at(&self, lane: Lane) -> Value {
        Value {
            bits: self.bits.at(lane),
            doubt: self.doubts.at(lane),
        }
    }

    /// The value, if it is known that the lanes agree.
    #[inline]
    pub fn same(&self) -> Option<Value> {
        Some(Value {
            bits: self.bits.same()?,
            doubt: self.doubts.same()?,
        })
    }
}

impl From<Value> for Values {
    #[inline]
    fn from(value: Value) -> Self {
        Self {
            bits: Column::Same(value.bits),
            doubts: Column::Same(value.doubt),
        }
    }
}

#[derive(Default)]
pub(super) struct Registers {
    pub bits: Bank<u64>,
    pub doubts: Option<Bank<Doubt>>,
    pub active: Active,
    /// The share of [`Machine::work`](super::Machine::work) that depends on the lanes.
    pub work: u64,
}

impl Registers {
    pub fn reset(&mut self, width: usize, initial: &[Value], tracks_doubts: bool) {
        self.work = 0;
        self.bits
            .reset(width, initial.iter().map(|value| value.bits));
        if tracks_doubts {
            let doubts = initial.iter().map(|value| value.doubt);
            self.doubts.get_or_insert_default().reset(width, doubts);
        } else {
            self.doubts = None;
        }
    }

    /// Whether they take more than `limit` bytes.
    pub fn exceed(&mut self, limit: u64) -> bool {
        let doubts = self
            .doubts
            .as_mut()
            .map_or(0, |bank| bank.column_bytes(limit / 2));
        self.bits.column_bytes(limit / 2) + doubts > limit
    }

    #[inline]
    pub fn get(&self, reg: Reg, lane: Lane) -> Value {
        Value {
            bits: self.bits.get(reg, lane),
            doubt: (self.doubts.as_ref()).map_or(Doubt::None, |bank| bank.get(reg, lane)),
        }
    }

    /// Makes the top columns of a register right for the active lanes, and tells whether none of them has a doubt.
    #[inline(always)]
    pub fn expose(&mut self, reg: Reg) -> bool {
        self.bits.expose(reg, &self.active);
        self.doubts.as_mut().is_none_or(|bank| {
            bank.expose(reg, &self.active);
            matches!(bank.top(reg), Column::Same(Doubt::None))
        })
    }

    /// [`Self::set`] for bits without doubt.
    #[inline(always)]
    pub fn set_exact(&mut self, reg: Reg, bits: Column<u64>) {
        self.bits.set(reg, bits);
        if let Some(bank) = &mut self.doubts {
            bank.set(reg, Column::Same(Doubt::None));
        }
    }

    #[inline]
    pub fn read(&mut self, reg: Reg) -> Values {
        Values {
            bits: self.bits.read(reg, &self.active),
            doubts: match &mut self.doubts {
                Some(bank) => bank.read(reg, &self.active),
                None => Column::Same(Doubt::None),
            },
        }
    }

    /// Writes the active lanes, and spoils the others.
    #[inline]
    pub fn set(&mut self, reg: Reg, values: impl Into<Values>) {
        let values = values.into();
        self.bits.set(reg, values.bits);
        if let Some(bank) = &mut self.doubts {
            bank.set(reg, values.doubts);
        }
    }

    /// Writes the active lanes alone.
    #[inline]
    pub fn assign(&mut self, reg: Reg, values: impl Into<Values>) {
        let values = values.into();
        self.bits.assign(reg, values.bits, &self.active);
        if let Some(bank) = &mut self.doubts {
            bank.assign(reg, values.doubts, &self.active);
        }
    }

    /// [`Self::set`] from another register.
    #[inline]
    pub fn copy(&mut self, dst: Reg, src: Reg) {
        let bits = self.bits.read(src, &self.active);
        self.bits.set(dst, bits);
        if let Some(bank) = &mut self.doubts {
            let doubts = bank.read(src, &self.active);
            bank.set(dst, doubts);
        }
    }

    /// [`Self::assign`] from another register.
    #[inline]
    pub fn copy_active(&mut self, dst: Reg, src: Reg) {
        let bits = self.bits.read(src, &self.active);
        self.bits.assign(dst, bits, &self.active);
        if let Some(bank) = &mut self.doubts {
            let doubts = bank.read(src, &self.active);
            bank.assign(dst, doubts, &self.active);
        }
    }

    /// Writes one lane.
    pub fn put(&mut self, reg: Reg, lane: Lane, value: Value) {
        if self.active.count == 1 {
            return self.assign(reg, value);
        }
        self.bits.put(reg, lane, value.bits);
        if let Some(bank) = &mut self.doubts {
            bank.put(reg, lane, value.doubt);
        }
    }

    /// Calls `value` for each active lane in order.
    #[inline]
    pub fn try_gather<E>(
        &mut self,
        mut value: impl FnMut(&Self, Lane) -> Result<Value, E>,
    ) -> Result<Values, E> {
        if self.active.count == 1 {
            return value(self, self.active.span.start).map(Values::from);
        }
        self.work += 2 * self.active.count as u64;
        let mut bits = self.bits.fresh();
        let mut doubts = self.doubts.as_mut().map(Bank::fresh);
        let (new_bits, mut new_doubts) =
            (Rc::make_mut(&mut bits), doubts.as_mut().map(Rc::make_mut));
        for lane in self.active.mask.iter() {
            let value = value(self, lane)?;
            new_bits[lane] = value.bits;
            if let Some(doubts) = &mut new_doubts {
                doubts[lane] = value.doubt;
            }
        }
        Ok(Values {
            bits: self.bits.settle(bits, &self.active),
            doubts: match self.doubts.as_mut().zip(doubts) {
                Some((bank, doubts)) => bank.settle(doubts, &self.active),
                None => Column::Same(Doubt::None),
            },
        })
    }

    #[inline]
    pub fn gather(&mut self, mut value: impl FnMut(&Self, Lane) -> Value) -> Values {
        let Ok(values) =
            self.try_gather(|this, lane| Ok::<_, std::convert::Infallible>(value(this, lane)));
        values
    }

    /// `f` of three registers in each active lane, or once if the lanes agree on them.
    #[inline]
    pub fn map(&mut self, [a, b, c]: [Reg; 3], f: impl Fn([Value; 3]) -> Value) -> Values {
        if self.active.count == 1 {
            let lane = self.active.span.start;
            return f([self.get(a, lane), self.get(b, lane), self.get(c, lane)]).into();
        }
        let (a, b, c) = (self.read(a), self.read(b), self.read(c));
        let at = |lane| f([a.at(lane), b.at(lane), c.at(lane)]);
        if a.same().is_some() && b.same().is_some() && c.same().is_some() {
            return at(0).into();
        }
        self.gather(|_, lane| at(lane))
    }

    /// The same for the bits of registers that have been [exposed](Self::expose).
    #[inline(always)]
    pub fn map_bits(
        &mut self,
        [a, b, c]: [Reg; 3],
        mut f: impl FnMut([u64; 3]) -> u64,
    ) -> Column<u64> {
        let (bank, active) = (&mut self.bits, &self.active);
        if active.count == 1 || bank.is_same(a) && bank.is_same(b) && bank.is_same(c) {
            let lane = active.span.start;
            return Column::Same(f([
                bank.top(a).at(lane),
                bank.top(b).at(lane),
                bank.top(c).at(lane),
            ]));
        }
        self.work += active.count as u64 / 2;
        bank.make(|bank, out| {
            let (a, b, c) = (bank.top(a), bank.top(b), bank.top(c));
            active
                .mask
                .iter()
                .for_each(|lane| out[lane] = f([a.at(lane), b.at(lane), c.at(lane)]));
        })
    }
}
