//! Tests of the engine through its public API.

mod assembly;
mod binary;
mod calls;
mod compare;
mod disassembly;
mod dumps;
mod generator;
mod ir;
mod properties;
mod round_trip;
