//! A module in memory, and its one editor.
//!
//! [`Module`] answers questions; every change goes through an [`Editor`], which keeps definitions,
//! uses and revisions current.
//!
//! - Instructions ([`Inst`]) live in one arena and form a tree: sections hold global instructions
//!   and functions, an `OpFunction` holds parameters and labels, and an `OpLabel` holds its block.
//!   Functions and blocks are named by their result [`Id`].
//! - Operands are words, counted from the first one after the result type and the result. Each is
//!   marked id or literal. The views in [`ops`] read and set them by name.
//! - Names, decorations, interface lists and debug records are *weak* uses. They keep nothing
//!   alive, and go when their target does.
//! - `OpLine`, `DebugLine`, `DebugScope` and their `No` forms are not in the tree. They are the
//!   [`Location`] of the instructions that they cover, and move with them.
//! - No question panics on a malformed module: what is missing reads as [`Id::NONE`] or `None`.

mod adaptation;
mod annotations;
mod debug;
mod editor;
mod effects;
mod entity;
mod entries;
mod flow;
mod layout;
mod lineage;
mod load;
mod location;
mod module;
mod operand;
pub mod ops;
mod save;
mod section;
mod types;
mod uses;
mod view;

pub use adaptation::Adaptation;
pub use annotations::Decorated;
pub use editor::{At, Editor, ImageType};
pub(crate) use effects::Effect;
pub use entity::{Id, Ids, Inst};
pub(crate) use entity::{IdMap, IdSet, InstMap, InstSet};
pub use load::LoadError;
pub use location::Location;
pub use module::Module;
pub use operand::{NO_OPERANDS, Operand, Use};
pub use section::Section;
pub use types::Type;
pub use view::View;
