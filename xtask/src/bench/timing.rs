//! Timing whole processes.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::Result;

const RUNS: usize = 5;

/// Slow commands are run fewer times.
const PATIENCE: Duration = Duration::from_secs(5);

/// Runs `words` as a command, which must succeed.
pub fn run(words: &[&str]) -> Result<Duration> {
    let (program, arguments) = words.split_first().ok_or("no command")?;
    let started = Instant::now();
    let output = Command::new(program)
        .args(arguments)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .output()?;
    let time = started.elapsed();
    if !output.status.success() {
        return Err(format!(
            "{program} failed: {}",
            String::from_utf8_lossy(&output.stderr)
        )
        .into());
    }
    Ok(time)
}

/// The quickest of a few runs.
pub fn fastest(words: &[&str]) -> Result<Duration> {
    let started = Instant::now();
    let mut best = run(words)?;
    for _ in (1..RUNS).take_while(|_| started.elapsed() < PATIENCE) {
        best = best.min(run(words)?);
    }
    Ok(best)
}

/// Whether every one of `programs` is on `PATH`.
pub fn available(programs: &[&str]) -> bool {
    programs
        .iter()
        .all(|program| run(&[program, "--version"]).is_ok())
}

pub fn milliseconds(time: Duration) -> String {
    format!("{:.1} ms", time.as_secs_f64() * 1e3)
}

pub fn ratio(slow: Duration, quick: Duration) -> String {
    format!("{:.1}x", slow.as_secs_f64() / quick.as_secs_f64())
}
