//! Runs two programs on one input, and compares what an application could see of them.

use super::contents::Contents;
use super::inputs::Inputs;
use super::invocations::{SAMPLED_INVOCATIONS, start};
use super::tracking::Tracking;
use super::world::World;
use crate::interp::Stage;
use crate::interp::error::{Error, Limits};
use crate::interp::legacy::cell::{Cell, Number, Status};
use crate::interp::legacy::machine::{CELLS_PER_STEP, Exit, Machine};
use crate::interp::legacy::place::{Address, Places};
use crate::interp::legacy::program::{IS_HELPER, Instr, Port, Program, Reg};
use crate::interp::legacy::schedule::Invocation;

/// The invocations that may each take the whole allowance of steps. More must share.
const FULL_ALLOWANCES: u64 = 8;
/// The second program is taken not to end once it needs this many times the steps of the first,
/// and more than the floor.
const SLOWDOWN: u64 = 100;
const SLOWDOWN_FLOOR: u64 = 1_000_000;

/// What one trial shows.
pub(super) enum Finding {
    /// Nothing differs. `saw_value` is whether there was a defined value to compare.
    Agree {
        saw_value: bool,
        discarded: bool,
    },
    Differ(Mismatch),
    /// The first program branched on an undefined value.
    Undefined,
    /// The results differ, but by a choice that rests on precision.
    Shaky,
    /// One of the programs could not be run to its end.
    Stopped {
        in_second: bool,
        error: Error,
    },
}

pub(super) enum Mismatch {
    Value {
        address: Address,
        ty: Number,
        first: Cell,
        second: Cell,
    },
    Discard {
        in_first: bool,
    },
    /// The first program ends and the second does not.
    Stop(Error),
}

/// What a run leaves behind, besides the registers.
struct Effects {
    written: Contents,
    discarded: bool,
    is_shaky: bool,
    branched_on_undefined: bool,
    /// The most steps of any invocation.
    steps: u64,
}

/// One entry point of both modules.
pub(super) struct Pair {
    pub programs: [Program; 2],
    pub places: Places,
    /// Each output of the first program, with its register in the second.
    outputs: Vec<(Port, Option<Reg>)>,
    invocations: [Vec<Invocation>; 2],
    reached: [Vec<bool>; 2],
    limits: Limits,
    /// The steps of all trials so far.
    pub steps: u64,
}

impl Pair {
    pub fn new(programs: [Program; 2], places: Places, limits: Limits) -> Self {
        let [ours, theirs] = programs.each_ref().map(|program| {
            let mut ports = program.outputs.clone();
            ports.sort_by_key(|port| port.address);
            ports
        });
        let mut theirs = theirs.into_iter().peekable();
        let pair = |port: Port| {
            while theirs
                .next_if(|other| other.address < port.address)
                .is_some()
            {}
            let other = theirs.next_if(|other| other.address == port.address);
            (
                port,
                other
                    .filter(|other| other.ty.scalar == port.ty.scalar)
                    .map(|other| other.reg),
            )
        };
        Self {
            outputs: ours.into_iter().map(pair).collect(),
            reached: programs
                .each_ref()
                .map(|program| vec![false; program.code.len()]),
            invocations: Default::default(),
            programs,
            places,
            limits,
            steps: 0,
        }
    }

    /// Whether every way out of every branch has been taken.
    pub fn is_covered(&self) -> bool {
        self.programs
            .iter()
            .zip(&self.reached)
            .all(|(program, reached)| {
                let was_taken = |target: u32| reached[target as usize];
                program
                    .switches
                    .iter()
                    .flatten()
                    .all(|&(_, target)| was_taken(target))
                    && program.code.iter().all(|instr| match *instr {
                        Instr::Branch { yes, no, .. } => was_taken(yes) && was_taken(no),
                        Instr::Switch { default, .. } => was_taken(default),
                        _ => true,
                    })
            })
    }

    /// Lets each invocation of the first program take `allowance` steps.
    pub fn trial(&mut self, inputs: &mut Inputs<'_>, allowance: u64) -> Finding {
        let first = match self.run(0, inputs, allowance) {
            Ok(first) if first.branched_on_undefined => return Finding::Undefined,
            Ok(first) => first,
            Err((error, _)) => {
                return Finding::Stopped {
                    in_second: false,
                    error,
                };
            }
        };
        let patience = first.steps.saturating_mul(SLOWDOWN).max(if first.is_shaky {
            allowance
        } else {
            SLOWDOWN_FLOOR
        });
        match self.run(1, inputs, patience) {
            Ok(second) => match self.examine(&first, &second, inputs) {
                Ok(saw_value) => Finding::Agree {
                    saw_value,
                    discarded: first.discarded,
                },
                Err(_) if first.is_shaky || second.is_shaky => Finding::Shaky,
                Err(mismatch) => Finding::Differ(mismatch),
            },
            Err((Error::UndefinedBehaviour(_) | Error::StepLimit(_), is_shaky))
                if is_shaky || first.is_shaky =>
            {
                Finding::Shaky
            }
            Err((error @ Error::UndefinedBehaviour(_), _)) => {
                Finding::Differ(Mismatch::Stop(error))
            }
            Err((Error::StepLimit(steps), _)) if steps == patience => {
                Finding::Differ(Mismatch::Stop(Error::StepLimit(steps)))
            }
            Err((error, _)) => Finding::Stopped {
                in_second: true,
                error,
            },
        }
    }

    /// A failure comes with whether the path to it was shaky.
    fn run(
        &mut self,
        side: usize,
        inputs: &mut Inputs<'_>,
        allowance: u64,
    ) -> Result<Effects, (Error, bool)> {
        let [a, b] = self.programs.each_ref().map(|program| program.uses);
        let (program, max_memory) = (&self.programs[side], self.limits.memory);
        let (count, together) = match program.stage {
            Stage::Compute if a.barriers || b.barriers => (program.workgroup_len(), true),
            Stage::Compute => (program.workgroup_len().min(SAMPLED_INVOCATIONS), false),
            Stage::Fragment if a.derivatives || b.derivatives => (4, true),
            _ => (1, true),
        };
        if u64::from(count) * (program.invocation_bytes() + size_of::<Invocation>() as u64)
            > max_memory / 2
        {
            return Err((Error::MemoryLimit(max_memory), false));
        }
        let shared = self
            .limits
            .steps
            .max(allowance)
            .saturating_mul(FULL_ALLOWANCES)
            / u64::from(count);
        let mut machine = Machine {
            program,
            arithmetic: Tracking {
                is_shaky: false,
                branched_on_undefined: false,
                reached: &mut self.reached[side],
            },
            memory: World {
                places: &mut self.places,
                inputs,
                written: Contents::default(),
                workgroup: Contents::default(),
                max_memory,
            },
        };
        let invocations = &mut self.invocations[side];
        invocations.resize_with(count as usize, Invocation::default);
        for (index, invocation) in (0..).zip(invocations.iter_mut()) {
            invocation.restart(program);
            start(program, &mut machine.memory, invocation, index, together);
        }
        let outcome = machine.run_together(invocations, allowance.min(shared));

        let steps = invocations.iter().map(|invocation| invocation.thread.steps);
        let setup = program.initial.len() as u64 / CELLS_PER_STEP + program.inputs.len() as u64;
        self.steps += steps.clone().sum::<u64>() + u64::from(count) * setup;
        let Tracking {
            is_shaky,
            branched_on_undefined,
            ..
        } = machine.arithmetic;
        outcome.map_err(|error| (error, is_shaky))?;
        Ok(Effects {
            written: machine.memory.written,
            discarded: invocations[0].exit == Some(Exit::Discarded)
                || invocations[0].thread.get(IS_HELPER).bits != 0,
            is_shaky,
            branched_on_undefined,
            steps: steps.max().unwrap_or(0),
        })
    }

    /// Gives whether any defined value was compared.
    fn examine(
        &self,
        first: &Effects,
        second: &Effects,
        inputs: &mut Inputs<'_>,
    ) -> Result<bool, Mismatch> {
        if first.discarded != second.discarded {
            return Err(Mismatch::Discard {
                in_first: first.discarded,
            });
        }
        let mut saw_value = false;
        let keeps_zero_signs = self.programs[0].uses.signed_zeros;
        let check = |address, ty, first, second| {
            agree(ty, first, second, keeps_zero_signs).ok_or(Mismatch::Value {
                address,
                ty,
                first,
                second,
            })
        };
        let [ours, theirs] = self
            .invocations
            .each_ref()
            .map(|invocations| &invocations[0].thread);
        for &(port, other) in self.outputs.iter().filter(|_| !first.discarded) {
            let other = other.map_or(Cell::UNDEFINED, |reg| theirs.get(reg));
            saw_value |= check(port.address, port.ty, ours.get(port.reg), other)?;
        }
        for (address, stored) in first.written.iter().chain(second.written.iter()) {
            let Some(place) = self.places.get(address) else {
                continue;
            };
            let [ours, theirs] = [first, second].map(|effects| {
                effects.written.load(address, stored.ty, || {
                    inputs.read(place, address, stored.ty)
                })
            });
            saw_value |= check(address, stored.ty, ours, theirs)?;
        }
        Ok(saw_value)
    }
}

/// `None` if the values differ. Otherwise, whether that says anything.
fn agree(ty: Number, first: Cell, second: Cell, keeps_zero_signs: bool) -> Option<bool> {
    match (first.status, second.status) {
        (Status::Undefined, _) | (Status::Unsure, Status::Undefined) => Some(false),
        (_, Status::Undefined) => None,
        _ if first.bits == second.bits => Some(true),
        (Status::Unsure, _) | (_, Status::Unsure) => Some(false),
        _ if !ty.scalar.is_float() => None,
        statuses => {
            let [a, b] = [first, second].map(|cell| ty.scalar.decode(cell.bits));
            let is_near = match a == b {
                true => !keeps_zero_signs || statuses != (Status::Exact, Status::Exact),
                false => (a - b).abs() <= f64::from(first.error) + f64::from(second.error),
            };
            (is_near || a.is_nan() && b.is_nan()).then_some(true)
        }
    }
}
