//! Names a test that runs for too long. A pass that loops in this process cannot be killed, and
//! the run would otherwise hang without a word on which test is at fault.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use crate::report::diagnostic::Diagnostic;
use crate::report::terminal;

const LOOK_EVERY: Duration = Duration::from_secs(1);

/// The tests that have started, and have neither ended nor been reported.
#[derive(Default)]
pub(super) struct Running(Mutex<Vec<(String, Instant)>>);

impl Running {
    /// Runs `test`, counting it as running meanwhile.
    pub(super) fn track<T>(&self, name: &str, test: impl FnOnce() -> T) -> T {
        self.tests().push((name.to_owned(), Instant::now()));
        let result = test();
        self.tests().retain(|(running, _)| running != name);
        result
    }

    /// Runs `suite`, and warns once of each test of it that takes longer than `limit`.
    pub(super) fn supervise<T>(&self, limit: Duration, suite: impl FnOnce() -> T) -> T {
        thread::scope(|scope| {
            let (_until_the_suite_ends, ended) = mpsc::channel::<()>();
            scope.spawn(move || {
                while ended.recv_timeout(LOOK_EVERY) == Err(RecvTimeoutError::Timeout) {
                    // The margin lets a tool's own time limit come first.
                    let is_overdue = |(_, started): &mut (String, Instant)| {
                        started.elapsed().saturating_sub(LOOK_EVERY) > limit
                    };
                    for (name, _) in self.tests().extract_if(.., is_overdue) {
                        let seconds = limit.as_secs_f64();
                        terminal::report(&Diagnostic::warning(format!(
                            "{name} has been running for over {seconds} s"
                        )));
                    }
                }
            });
            suite()
        })
    }

    fn tests(&self) -> MutexGuard<'_, Vec<(String, Instant)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
