//! Passes written as another crate would write them, on the public API alone. Every fact about
//! control flow or about an opcode comes from the engine.

mod loop_guard;
mod sink;

fn main() -> std::process::ExitCode {
    spvcheck::Runner::new()
        .configured_pass(loop_guard::GUARD_LOOPS, loop_guard::Limit { trips: 100 })
        .pass(sink::SINK_VALUES)
        .test("tests/own_passes/corpus")
}
