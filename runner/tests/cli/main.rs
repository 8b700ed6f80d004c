//! Tests of the `spvcheck` command, run as a user runs it.

// Until every command has landed.
#![allow(dead_code)]

mod corpora;
mod diff;
mod dumps;
mod modules;
mod support;
mod test_files;
mod tools;
mod usage;
