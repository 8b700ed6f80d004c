//! Turns a panic into an error, so that a broken pass fails one test or one file and no other.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    static IS_ISOLATED: Cell<bool> = const { Cell::new(false) };
    static LOCATION: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Runs `work`. If it panics, nothing is printed, and the error reads "panicked at PLACE: MESSAGE".
/// Under `RUST_BACKTRACE` the usual report is printed too.
pub(crate) fn isolate<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    static INSTALL_HOOK: Once = Once::new();
    INSTALL_HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            LOCATION.set(info.location().map(|location| format!(" at {location}")));
            let wants_backtrace =
                std::env::var_os("RUST_BACKTRACE").is_some_and(|value| value != "0");
            if !IS_ISOLATED.get() || wants_backtrace {
                usual(info);
            }
        }));
    });

    let was_isolated = IS_ISOLATED.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    IS_ISOLATED.set(was_isolated);
    result.map_err(|payload| {
        let message = payload.downcast_ref::<String>().map(String::as_str);
        let message = message
            .or_else(|| payload.downcast_ref::<&str>().copied())
            .unwrap_or("no message");
        format!("panicked{}: {message}", LOCATION.take().unwrap_or_default())
    })
}
