//! Child processes that have a time limit and do not outlive us.
//!
//! On Unix each child leads a process group of its own, and the whole group
//! is killed when the child ends, when its time is up, and when we are interrupted or terminated.

use std::io::{self, Read};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, Once, PoisonError, mpsc};
use std::time::{Duration, Instant};
use std::{fmt, thread};

use super::error::{Error, Result};

/// The most that is kept of one output stream of a child.
const MAX_OUTPUT_BYTES: u64 = 16 << 20;

/// The shortest and the longest pause between two looks at a running child.
const POLL: (Duration, Duration) = (Duration::from_micros(100), Duration::from_millis(20));

/// How long to wait for the output of an ended child. Only a daemon that it started holds it up.
const OUTPUT_GRACE: Duration = Duration::from_secs(2);

static LIVE_CHILDREN: Mutex<Vec<u32>> = Mutex::new(Vec::new());
static INTERRUPTED: AtomicBool = AtomicBool::new(false);
static DEFERRALS: AtomicUsize = AtomicUsize::new(0);

/// How a child ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    /// By itself, or by a signal.
    Status(ExitStatus),
    /// We killed it when this time limit ran out.
    TimedOut(Duration),
}

impl Exit {
    pub(crate) fn success(self) -> bool {
        self.code() == Some(0)
    }

    /// The exit status, unless the child was killed.
    pub(crate) fn code(self) -> Option<i32> {
        match self {
            Self::Status(status) => status.code(),
            Self::TimedOut(_) => None,
        }
    }
}

/// Reads on from the program's name: "spirv-opt exited with status 1".
impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Status(status) => match status.code() {
                Some(code) => write!(f, "exited with status {code}"),
                None => write!(f, "was ended by {status}"),
            },
            Self::TimedOut(limit) => write!(f, "was still running after {} s", limit.as_secs_f64()),
        }
    }
}

/// A child that has ended, and what it printed.
#[derive(Debug)]
pub(crate) struct Finished {
    pub(crate) exit: Exit,
    pub(crate) stdout: Vec<u8>,
    pub(crate) stderr: Vec<u8>,
}

impl Finished {
    /// All that it printed, its complaints first.
    pub(crate) fn said(&self) -> String {
        String::from_utf8_lossy(&[&self.stderr[..], &self.stdout].concat()).into_owned()
    }
}

/// Runs `command` with no input, for at most `limit`. The error is that it could not be started.
pub(crate) fn run(command: &mut Command, limit: Duration) -> Result<Finished> {
    command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let finish = |mut child: Child| {
        let stdout = child.process.stdout.take().map(Capture::start);
        let stderr = child.process.stderr.take().map(Capture::start);
        Ok(Finished {
            exit: child.wait(limit)?,
            stdout: stdout.map(Capture::finish).unwrap_or_default(),
            stderr: stderr.map(Capture::finish).unwrap_or_default(),
        })
    };
    let finished = Child::spawn(command).and_then(finish);
    finished.map_err(|error| Error::io("run", command.get_program(), &error))
}

/// A command line of the user's, for the system's shell.
pub(crate) fn shell(line: &str) -> Command {
    let mut command = Command::new(if cfg!(windows) { "cmd" } else { "sh" });
    // `cmd` does not read the escapes that an ordinary argument would get.
    #[cfg(windows)]
    std::os::windows::process::CommandExt::raw_arg(&mut command, format!("/S /C \"{line}\""));
    #[cfg(not(windows))]
    command.args(["-c", line]);
    command
}

/// Parses a positive number of seconds, for a flag.
pub(crate) fn parse_seconds(text: &str) -> Result<Duration, String> {
    let seconds = text
        .parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds
        .filter(|limit| !limit.is_zero())
        .ok_or_else(|| "expected a positive number of seconds".to_owned())
}

/// A stream that another thread reads to its end, so that the writer never blocks.
pub(crate) struct Capture(mpsc::Receiver<Vec<u8>>);

impl Capture {
    pub(crate) fn start(mut stream: impl Read + Send + 'static) -> Self {
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || {
            // What was read before an error is still worth showing.
            let mut bytes = Vec::new();
            let _ = stream
                .by_ref()
                .take(MAX_OUTPUT_BYTES)
                .read_to_end(&mut bytes);
            let _ = sender.send(bytes);
            let _ = io::copy(&mut stream, &mut io::sink());
        });
        Self(receiver)
    }

    /// What was read. Call it once every writer has ended.
    pub(crate) fn finish(self) -> Vec<u8> {
        self.0.recv_timeout(OUTPUT_GRACE).unwrap_or_default()
    }
}

/// A running child. Dropping it kills it and whatever it started.
pub(crate) struct Child {
    process: std::process::Child,
    started: Instant,
}

impl Child {
    /// Starts `command` with the streams that it was given.
    pub(crate) fn spawn(command: &mut Command) -> io::Result<Self> {
        watch_signals();
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        // The lock is held over the start, so that a signal cannot miss this child.
        let mut live = live_children();
        let process = command.spawn()?;
        live.push(process.id());
        Ok(Self {
            process,
            started: Instant::now(),
        })
    }

    /// Waits until the child ends, or until `limit` after its start.
    pub(crate) fn wait(mut self, limit: Duration) -> io::Result<Exit> {
        loop {
            if let Some(status) = self.process.try_wait()? {
                return Ok(Exit::Status(status));
            }
            let elapsed = self.started.elapsed();
            if elapsed >= limit {
                return Ok(Exit::TimedOut(limit));
            }
            // The delay in noticing the end stays a small share of the child's own time.
            thread::sleep((elapsed / 32).clamp(POLL.0, POLL.1));
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let id = self.process.id();
        kill_group(id);
        live_children().retain(|&live| live != id);
        // Both fail only if the child is already gone.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// While this lives, Ctrl-C kills the running children and sets [`interrupted`] instead of ending
/// the process, so that a command can save its work and clean up. A second Ctrl-C ends it.
pub(crate) struct DeferInterrupt(());

impl DeferInterrupt {
    pub(crate) fn new() -> Self {
        DEFERRALS.fetch_add(1, Ordering::SeqCst);
        watch_signals();
        Self(())
    }
}

impl Drop for DeferInterrupt {
    fn drop(&mut self) {
        DEFERRALS.fetch_sub(1, Ordering::SeqCst);
    }
}

/// Whether the user has asked us to stop. If so, the result of a child says nothing about its input.
pub(crate) fn interrupted() -> bool {
    INTERRUPTED.load(Ordering::SeqCst)
}

fn live_children() -> MutexGuard<'static, Vec<u32>> {
    LIVE_CHILDREN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Installs the signal handlers, which also let each file that is being replaced be finished. Commands
/// that start no child and write one file never pay for the thread.
pub(crate) fn watch_signals() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(install_signal_handlers);
}

#[cfg(unix)]
fn install_signal_handlers() {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

    let ignored = ignored_signals();
    let handled = [SIGINT, SIGTERM, SIGHUP, SIGQUIT]
        .into_iter()
        .filter(|signal| ignored & (1 << (signal - 1)) == 0);
    let Ok(mut signals) = signal_hook::iterator::Signals::new(handled) else {
        return;
    };
    thread::spawn(move || {
        for signal in signals.forever() {
            let repeated = INTERRUPTED.swap(true, Ordering::SeqCst);
            let live = live_children();
            live.iter().copied().for_each(kill_group);
            if repeated || DEFERRALS.load(Ordering::SeqCst) == 0 {
                let _no_drafts = super::files::hold_writes();
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        }
    });
}

/// The signals that we were started to ignore, as by `nohup`: bit 0 is signal 1. A handler would
/// undo that. Only Linux tells without `unsafe`.
#[cfg(unix)]
fn ignored_signals() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok())
        .unwrap_or(0)
}

#[cfg(unix)]
fn kill_group(leader: u32) {
    use rustix::process::{Pid, Signal, kill_process_group};

    if let Some(group) = i32::try_from(leader).ok().and_then(Pid::from_raw) {
        // An empty group is the usual case.
        let _ = kill_process_group(group, Signal::KILL);
    }
}

/// Elsewhere the console sends Ctrl-C to the children itself.
#[cfg(not(unix))]
fn install_signal_handlers() {}

#[cfg(not(unix))]
fn kill_group(_leader: u32) {}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn shell(script: &str, limit: Duration) -> Finished {
        run(Command::new("sh").args(["-c", script]), limit).unwrap()
    }

    #[test]
    fn gives_the_status_and_both_streams() {
        let done = shell("echo out; echo err >&2; exit 3", Duration::MAX);
        assert_eq!(
            (done.exit.code(), &*done.stdout, &*done.stderr),
            (Some(3), &b"out\n"[..], &b"err\n"[..])
        );
    }

    #[test]
    fn a_child_is_killed_at_its_limit() {
        let limit = Duration::from_millis(20);
        assert_eq!(shell("sleep 600", limit).exit, Exit::TimedOut(limit));
    }

    #[test]
    fn what_a_child_leaves_running_is_killed() {
        // The output ends, and so is returned, only once `sleep` no longer holds the pipe.
        assert_eq!(
            shell("sleep 600 & echo started", Duration::MAX).stdout,
            b"started\n"
        );
    }
}
