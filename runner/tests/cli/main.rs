//! Tests of the `spvcheck` command, run as a user runs it.

mod audit;
mod bless;
mod corpora;
mod coverage;
mod diff;
mod difference_scripts;
mod dumps;
mod equiv;
mod execution;
mod library;
mod matching;
mod modules;
mod new;
#[cfg(unix)]
mod nothing_lost;
#[cfg(unix)]
mod probed;
mod remap;
mod run_lines;
mod saved_forms;
mod scripts;
mod support;
mod test_files;
mod tools;
mod usage;
