//! The source line and the scope that cover an instruction.

use super::Inst;

/// The source line and lexical scope of an instruction.
///
/// Each is a *marker*: an instruction outside the module's order that any number of others share.
/// Saving writes a marker wherever the location changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Location {
    pub(super) line: Inst,
    pub(super) scope: Inst,
}

impl Location {
    /// The `OpLine` or `DebugLine`.
    pub fn line(self) -> Option<Inst> {
        self.line.some()
    }

    /// The `DebugScope`.
    pub fn scope(self) -> Option<Inst> {
        self.scope.some()
    }

    /// This location with another line.
    pub(crate) fn with_line(self, line: Option<Inst>) -> Location {
        Location {
            line: line.unwrap_or(Inst::NONE),
            ..self
        }
    }

    /// This location with another scope.
    pub(crate) fn with_scope(self, scope: Option<Inst>) -> Location {
        Location {
            scope: scope.unwrap_or(Inst::NONE),
            ..self
        }
    }

    /// The location that holds once `marker` has been read.
    pub(super) fn after(self, marker: Inst, kind: Marker) -> Location {
        match kind {
            Marker::Line => self.with_line(Some(marker)),
            Marker::NoLine => self.with_line(None),
            Marker::Scope => self.with_scope(Some(marker)),
            Marker::NoScope => self.with_scope(None),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Marker {
    Line,
    NoLine,
    Scope,
    NoScope,
}
