//! Tests of the `spvcheck` command, run as a user runs it.

// Until every command has landed.
#![allow(dead_code)]

mod diff;
mod dumps;
mod support;
mod usage;
