//! The pass of the tutorial, and the test binary that runs its corpus.
//!
//! Run it with `cargo test -p spvcheck --example index_clamp`.

mod pass;

fn main() -> std::process::ExitCode {
    spvcheck::Runner::new()
        .pass(pass::CLAMP_INDICES)
        .test("examples/index_clamp/corpus")
}
