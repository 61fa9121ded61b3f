//! What goes wrong inside the libraries that decode a file.

use std::{
    cell::Cell,
    panic::{self, AssertUnwindSafe},
    sync::Once,
};

pub type Fault = Box<dyn std::error::Error + Send + Sync>;

thread_local!(static IS_DECODING: Cell<bool> = const { Cell::new(false) });

/// Runs a decoder. Some trust a length in a damaged page and panic, which becomes a fault and prints nothing.
pub fn guarded<T>(decode: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    static QUIETEN: Once = Once::new();
    QUIETEN.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_DECODING.get() {
                report(panic)
            }
        }));
    });
    let was_decoding = IS_DECODING.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(decode));
    IS_DECODING.set(was_decoding);
    outcome.unwrap_or_else(|_| Err("its parts do not fit together".into()))
}
