//! The whole `spvcheck` command with one more pass, which miscompiles `stripes.amber`.
//!
//! `docs/triage.md` follows the fault from the wrong pixel to a test.

mod pass;

fn main() -> std::process::ExitCode {
    spvcheck::Runner::new().pass(pass::MASK_REMAINDERS).main()
}
