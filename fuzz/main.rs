#![no_main]

use std::sync::LazyLock;

/// One build serves every target.
static TARGET: LazyLock<String> = LazyLock::new(|| std::env::var("FUZZ_TARGET").expect("fuzz/run sets it"));

libfuzzer_sys::fuzz_target!(|input: &[u8]| searxng_bootstrap::fuzz::run(&TARGET, input));
