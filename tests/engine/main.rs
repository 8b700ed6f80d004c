//! Tests of the engine through its public API.

mod assembly;
mod binary;
mod compare;
mod disassembly;
mod dumps;
mod generator;
mod properties;
mod ir;
mod round_trip;
