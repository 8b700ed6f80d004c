//! A time limit on code that runs in this process.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{panic, thread};

/// Runs `work` on a thread of its own. It is given a function to call after each of its steps.
///
/// If `limit` passes first, the error is the number of steps done. The thread is then left to run,
/// since it cannot be stopped.
pub(super) fn run<T: Send + 'static>(
    limit: Duration,
    work: impl FnOnce(&dyn Fn()) -> T + Send + 'static,
) -> Result<T, usize> {
    let (steps, (running, ended)) = (Arc::new(AtomicUsize::new(0)), mpsc::channel::<()>());
    let counter = Arc::clone(&steps);
    let worker = thread::spawn(move || {
        let _until_it_ends = running;
        work(&|| _ = counter.fetch_add(1, Ordering::Relaxed))
    });
    match ended.recv_timeout(limit) {
        Err(RecvTimeoutError::Timeout) => Err(steps.load(Ordering::Relaxed)),
        _ => Ok(worker.join().unwrap_or_else(|it| panic::resume_unwind(it))),
    }
}
