//! Tests of the engine through its public API.

mod assembly;
mod authoring;
mod behaviour;
mod calls;
mod compare;
mod disassembly;
mod dispatch;
mod draw;
mod dumps;
mod generate;
mod ir;
mod limits;
mod shader;
mod support;
