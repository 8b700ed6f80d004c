//! Tests of the `spvcheck` command, run as a user runs it.

mod adapting;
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
mod lit_suites;
mod matching;
mod modules;
mod new;
#[cfg(unix)]
mod nothing_lost;
mod options;
mod packs;
#[cfg(unix)]
mod probed;
mod remap;
mod reports;
mod run_lines;
mod saved_forms;
mod scripts;
#[cfg(unix)]
mod sources;
mod stated;
mod suggestions;
mod support;
mod test_files;
mod tools;
mod usage;
