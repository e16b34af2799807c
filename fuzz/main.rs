#![no_main]

libfuzzer_sys::fuzz_target!(|body: &[u8]| searxng_bootstrap::fuzz::html(body));
