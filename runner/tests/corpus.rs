//! Runs the specification of the built-in passes under `cargo test`. A test that gets no verdict
//! fails, unless it says why.

fn main() -> std::process::ExitCode {
    let mut config = spvcheck::Config::default();
    config.require_execution = true;
    spvcheck::Runner::new().config(config).test("../corpus")
}
