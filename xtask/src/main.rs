//! Maintenance tasks.

mod grammar;

use std::path::Path;
use std::process::ExitCode;

const USAGE: &str = "usage: cargo xtask grammar <SPIRV-Headers>/include/spirv";

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let args: Vec<&str> = args.iter().map(String::as_str).collect();
    let result = match args[..] {
        ["grammar", include] => grammar::generate(Path::new(include)),
        _ => Err(USAGE.into()),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
