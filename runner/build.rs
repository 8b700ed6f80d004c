//! Links the command at a fixed address on Linux.
//!
//! A position-independent one relocates half a megabyte of tables at every start, which takes about as
//! long as optimizing a typical shader. Libraries, the stack and the heap are still placed at random.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target = |key: &str| env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    if target("OS") == "linux"
        && target("ENV") == "gnu"
        && !target("FEATURE").contains("crt-static")
    {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
