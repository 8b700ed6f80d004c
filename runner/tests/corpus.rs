//! Runs the specification of the built-in passes under `cargo test`.

fn main() -> std::process::ExitCode {
    spvcheck::Runner::new().test("../corpus")
}
