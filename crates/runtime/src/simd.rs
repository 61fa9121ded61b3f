//! The instruction set that vector code dispatches on.

use std::sync::OnceLock;

use fearless_simd::Level;

/// The environment variable that caps the instruction set.
pub const VARIABLE: &str = "EPISTREAM_SIMD";

/// The values that [`VARIABLE`] takes.
pub const CAPS: [&str; 4] = ["scalar", "neon", "avx2", "avx512"];

/// The best instruction set of this machine that is no higher than `cap`; `None` for a name not in [`CAPS`].
pub fn capped(cap: &str) -> Option<Level> {
    let best = Level::new();
    match cap.to_ascii_lowercase().as_str() {
        "scalar" => Some(Level::fallback()),
        #[cfg(target_arch = "x86_64")]
        "neon" => Some(Level::baseline()),
        #[cfg(target_arch = "x86_64")]
        "avx2" => Some(best.as_avx2().map_or(best, Level::Avx2)),
        name => CAPS.contains(&name).then_some(best),
    }
}

/// The instruction set in use: the machine's best, capped by [`VARIABLE`].
pub fn level() -> Level {
    static LEVEL: OnceLock<Level> = OnceLock::new();
    *LEVEL.get_or_init(|| std::env::var(VARIABLE).ok().and_then(|cap| capped(&cap)).unwrap_or_else(Level::new))
}
