//! The `spvcheck` command.

fn main() -> std::process::ExitCode {
    spvcheck::Runner::new().main()
}
