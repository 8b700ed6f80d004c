//! Arithmetic that keeps track of what the specification leaves open.

use smallvec::SmallVec;

use super::precision::{self, Operands};
use crate::eval::Outcome;
use crate::interp::legacy::cell::{Cell, Status};
use crate::interp::legacy::machine::{Arithmetic, Purpose};
use crate::interp::legacy::place::Address;
use crate::interp::legacy::program::{Pc, Whole};
use crate::interp::legacy::rule::{Kind, Rule};

pub(super) struct Tracking<'a> {
    /// Whether a path or an address was chosen by a value that another device may compute otherwise.
    pub is_shaky: bool,
    pub branched_on_undefined: bool,
    /// By position, whether a branch has led there.
    pub reached: &'a mut [bool],
}

impl Arithmetic for Tracking<'_> {
    #[inline]
    fn compute<const N: usize>(
        &mut self,
        _: &[Cell],
        rule: Rule,
        args: [Cell; N],
        f: impl Fn([u64; N]) -> Outcome,
    ) -> Cell {
        let outcome = f(args.map(|arg| arg.bits));
        if rule.kind.is_on_bits() {
            if outcome.defined && args.iter().all(|arg| arg.status == Status::Exact) {
                return Cell::exact(outcome.bits);
            }
            return Cell::new(outcome.bits, status_on_bits(rule, &args, outcome.defined));
        }
        let mut result = [Cell::exact(outcome.bits)];
        let operands = Operands {
            rule,
            cells: &args,
            float_args: if rule.operand.is_float() { N } else { 0 },
            float_results: rule.result.is_float().into(),
        };
        precision::assess(&operands, outcome.defined, &mut result, &|bits, out| {
            let outcome = f(std::array::from_fn(|index| bits[index]));
            out[0] = outcome.bits;
            outcome.defined
        });
        result[0]
    }

    fn compute_whole(&mut self, cells: &mut [Cell], whole: &Whole) {
        let (args, results) = (whole.arg_cells(cells), &mut cells[whole.dst.range()]);
        let bits: SmallVec<[u64; Whole::MAX_SCALARS]> = args.iter().map(|arg| arg.bits).collect();
        let out = &mut [0; Whole::MAX_SCALARS][..results.len()];
        let defined = whole.apply(&bits, out);
        let Whole {
            rule,
            float_args,
            float_results,
            ..
        } = *whole;
        let status = if rule.kind.is_on_bits() {
            status_on_bits(rule, &args, defined)
        } else {
            Status::Exact
        };
        for (result, &bits) in results.iter_mut().zip(&*out) {
            *result = Cell::new(bits, status);
        }
        if !rule.kind.is_on_bits() {
            let operands = Operands {
                rule,
                cells: &args,
                float_args,
                float_results,
            };
            precision::assess(&operands, defined, results, &|bits, out| {
                whole.apply(bits, out)
            });
        }
    }

    fn select(&mut self, _: &[Cell], [test, yes, no]: [Cell; 3]) -> Cell {
        let chosen = if test.bits != 0 { yes } else { no };
        if yes == no {
            return chosen;
        }
        // An undefined value that is not chosen here may be chosen elsewhere, which is only unsure.
        Cell::new(chosen.bits, test.status_of_bits().max(chosen.status))
    }

    fn decide(&mut self, cell: Cell, purpose: Purpose) -> Option<u64> {
        match (cell.status, purpose) {
            // As an index this is -1, which is out of bounds.
            (Status::Undefined, Purpose::Address) => return Some(Address::DANGLING.0),
            (Status::Undefined, Purpose::Branch) => self.branched_on_undefined = true,
            _ => self.is_shaky = true,
        }
        Some(cell.bits)
    }

    #[inline]
    fn branched(&mut self, target: Pc) {
        self.reached[target as usize] = true;
    }
}

fn status_on_bits(rule: Rule, args: &[Cell], defined: bool) -> Status {
    let absorbing = match rule.kind {
        Kind::ZeroAbsorbs => Some(0),
        Kind::OnesAbsorb => Some(rule.operand.mask()),
        _ => None,
    };
    if absorbing.is_some_and(|bits| args.contains(&Cell::exact(bits))) {
        return Status::Exact;
    }
    match args.iter().map(|arg| arg.status_of_bits()).max() {
        Some(Status::Exact) | None if !defined => Status::Undefined,
        status => status.unwrap_or(Status::Exact),
    }
}
