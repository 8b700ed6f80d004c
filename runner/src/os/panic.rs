//! Turns a panic into an error, so that a broken pass fails one test or one file and no other.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::{LazyLock, Once};

thread_local! {
    static IS_QUIET: Cell<bool> = const { Cell::new(false) };
    static LOCATION: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Runs `work`. If it panics, the error reads "panicked at PLACE: MESSAGE", and the usual report is
/// printed only under `RUST_BACKTRACE`.
pub(crate) fn isolate<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    static WANTS_BACKTRACE: LazyLock<bool> =
        LazyLock::new(|| std::env::var_os("RUST_BACKTRACE").is_some_and(|value| value != "0"));
    catch(!*WANTS_BACKTRACE, work)
}

/// Like [`isolate`], for a panic that is no bug: nothing is ever printed.
pub(crate) fn isolate_quietly<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch(true, work)
}

fn catch<T>(quiet: bool, work: impl FnOnce() -> T) -> Result<T, String> {
    static INSTALL_HOOK: Once = Once::new();
    INSTALL_HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            LOCATION.set(info.location().map(|location| format!(" at {location}")));
            if !IS_QUIET.get() {
                usual(info);
            }
        }));
    });

    let was_quiet = IS_QUIET.replace(quiet);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    IS_QUIET.set(was_quiet);
    result.map_err(|payload| {
        let message = payload.downcast_ref::<String>().map(String::as_str);
        let message = message.or_else(|| payload.downcast_ref::<&str>().copied());
        format!(
            "panicked{}: {}",
            LOCATION.take().unwrap_or_default(),
            message.unwrap_or("no message")
        )
    })
}
