//! Verdicts, and the words for the places and values in them.

use std::fmt;

use super::contents::Contents;
use super::invocations::NEIGHBOUR_STRIDE;
use super::trial::Mismatch;
use crate::interp::error::Error;
use crate::interp::legacy::cell::{Cell, Number, Status};
use crate::interp::legacy::place::{Address, ImagePart, Place, Places};
use crate::interp::legacy::program::Port;

/// The most input values that a difference prints.
const SHOWN_INPUTS: usize = 32;

/// The answer to whether a second module behaves as a first one may.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// No input showed a difference, and defined results were seen to be equal.
    #[non_exhaustive]
    Same {
        /// The inputs on which they were.
        inputs: u32,
    },
    /// An input tells the modules apart.
    Different(Difference),
    /// The modules could not be compared.
    Inconclusive(Reason),
}

/// One of the two modules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The one whose behaviour is to be kept.
    First,
    /// The one that is held to it.
    Second,
}

/// Why two modules could not be compared.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Reason {
    /// The first module has nothing to run.
    #[error("there is no entry point")]
    NoEntryPoint,
    /// A module could not be run.
    #[error("{}{}", if *.0 == Side::Second { "in the second module, " } else { "" }, .1)]
    CannotRun(Side, Error),
    /// The first module's path depends on an undefined value, which allows the second anything.
    #[error("it branches on an undefined value")]
    BranchesOnUndefined,
    /// The results differ, in ways that the precision of floats may explain.
    #[error("its path depends on the precision of floats")]
    DependsOnPrecision,
    /// Both modules ended on the inputs tried, and neither has an output, a store or a discard.
    /// So they are alike, though no result was compared.
    #[error("it has no output, store or discard")]
    NoEffects,
    /// The first module gave no defined result on any input.
    #[error("it writes no defined value to an output, a buffer or an image")]
    NothingObserved,
    /// Variables without a location or a binding could not be matched by name, id or order.
    #[error("variables without a location or a binding cannot be matched")]
    UnmatchedInterface,
}

/// A way in which two modules behave differently. `Display` gives all of it, on several lines.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// The name of the entry point.
    pub entry_point: String,
    /// Each place with its value. Every other input is zero.
    pub input: Vec<(String, String)>,
    /// What differs, such as `output location 0, component 1`.
    pub subject: String,
    /// What it is in the first module.
    pub first: String,
    /// What it is in the second module.
    pub second: String,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            entry_point,
            input,
            subject,
            first,
            second,
        } = self;
        writeln!(f, "entry point {entry_point:?}, {subject}:")?;
        write!(f, "  before: {first}\n  after:  {second}\n")?;
        if input.is_empty() {
            return write!(f, "with every input zero");
        }
        write!(f, "with this input, and zero elsewhere:")?;
        for (place, value) in input.iter().take(SHOWN_INPUTS) {
            write!(f, "\n  {place} = {value}")?;
        }
        match input.len().saturating_sub(SHOWN_INPUTS) {
            0 => Ok(()),
            rest => write!(f, "\n  ... and {rest} more values"),
        }
    }
}

impl Difference {
    /// A difference that shows without running anything.
    pub(super) fn of_interface(
        entry_point: &str,
        subject: &str,
        [first, second]: [String; 2],
    ) -> Self {
        Self {
            entry_point: entry_point.to_owned(),
            input: Vec::new(),
            subject: subject.to_owned(),
            first,
            second,
        }
    }
}

/// Puts addresses into words.
pub(super) struct Describer<'a> {
    pub places: &'a Places,
    /// What to call each variable that has no location or binding.
    pub undecorated: &'a dyn Fn(u32) -> String,
}

impl Describer<'_> {
    pub fn difference(
        &self,
        entry_point: &str,
        given: &Contents,
        mismatch: Mismatch,
    ) -> Difference {
        let (subject, results) = match mismatch {
            Mismatch::Value {
                address,
                ty,
                first,
                second,
            } => (
                self.address(address),
                [first, second].map(|cell| spell(ty, cell)),
            ),
            Mismatch::Discard { in_first } => {
                let fate = |discarded| if discarded { "discarded" } else { "kept" }.to_owned();
                ("the fragment".to_owned(), [in_first, !in_first].map(fate))
            }
            Mismatch::Stop(error) => (
                "the run".to_owned(),
                ["it ends".to_owned(), error.to_string()],
            ),
        };
        let shown = given.iter().filter(|(_, stored)| stored.cell.bits != 0);
        let input = shown
            .map(|(address, stored)| (self.address(address), stored.ty.spell(stored.cell.bits)));
        Difference {
            input: input.collect(),
            ..Difference::of_interface(entry_point, &subject, results)
        }
    }

    fn address(&self, address: Address) -> String {
        let offset = address.offset();
        let component = offset % NEIGHBOUR_STRIDE / Port::COMPONENT_BYTES;
        match self.places.get(address) {
            Some(Place::Location {
                output,
                location,
                index,
            }) => {
                let direction = if output { "output" } else { "input" };
                let index = if index == 0 {
                    String::new()
                } else {
                    format!(", index {index}")
                };
                let pixel = [
                    "",
                    " one pixel right",
                    " one pixel down",
                    " one pixel right and down",
                ][(offset / NEIGHBOUR_STRIDE) as usize];
                format!("{direction} location {location}{index}, component {component}{pixel}")
            }
            Some(Place::BuiltIn { built_in, .. }) => {
                format!("built-in {built_in}, component {component}")
            }
            Some(Place::Length(block)) => {
                format!("the array length in {}", self.resource(block, 0))
            }
            Some(Place::Image { image, part }) => {
                let component = u64::from(offset) / Address::NATURAL_STRIDE;
                format!(
                    "{}, {}, component {component}",
                    self.handle(image),
                    self.image_part(image, part)
                )
            }
            _ => format!("{}, offset {offset}", self.resource(address, 0)),
        }
    }

    fn handle(&self, handle: Address) -> String {
        self.resource(
            handle,
            (u64::from(handle.offset()) / Address::HANDLE_STRIDE) as u32,
        )
    }

    fn resource(&self, address: Address, handle: u32) -> String {
        let name = match self.places.get(address) {
            Some(Place::Descriptor { set, binding }) => format!("set {set}, binding {binding}"),
            Some(Place::PushConstant) => "push constants".to_owned(),
            Some(Place::Uniform { location }) => format!("uniform location {location}"),
            Some(Place::Undecorated(number)) => (self.undecorated)(number),
            _ => "an unknown resource".to_owned(),
        };
        match address.element() + handle {
            0 => name,
            element => format!("{name}, element {element}"),
        }
    }

    fn image_part(&self, image: Address, part: ImagePart) -> String {
        match part {
            ImagePart::Texel {
                coordinates: [x, y, z, _],
                level,
                sample,
            } => {
                let extras = [("level", level), ("sample", sample)]
                    .into_iter()
                    .filter(|&(_, value)| value != 0);
                let extras: String = extras
                    .map(|(name, value)| format!(" of {name} {value}"))
                    .collect();
                format!("texel ({x}, {y}, {z}){extras}")
            }
            ImagePart::Sample { sampler, way } if sampler == image => {
                format!("sampling {:04x}", way as u16)
            }
            ImagePart::Sample { sampler, way } => {
                format!("sampling {:04x} with {}", way as u16, self.handle(sampler))
            }
            ImagePart::Size { level } => format!("size of level {level}"),
            ImagePart::Levels => "levels".to_owned(),
            ImagePart::Samples => "samples".to_owned(),
        }
    }
}

fn spell(ty: Number, cell: Cell) -> String {
    match cell.status {
        Status::Undefined => "undefined, or not written".to_owned(),
        _ => ty.spell(cell.bits),
    }
}
