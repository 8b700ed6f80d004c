//! The `spvcheck` command.

fn main() {}
