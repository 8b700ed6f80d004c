//! Maintenance tasks.

mod bench;
mod grammar;

use std::path::Path;
use std::process::ExitCode;

const USAGE: &str = "usage: cargo xtask bench | cargo xtask grammar <SPIRV-Headers>/include/spirv";

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let args: Vec<&str> = args.iter().map(String::as_str).collect();
    let result = match args[..] {
        ["bench"] => bench::run_all(),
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
