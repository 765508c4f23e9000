//! Sequences of C calls: see `src/calls.c`.
#![no_main]

use facerec_fuzz::PORTRAIT;

#[link(name = "calls", kind = "static")]
unsafe extern "C" {
    fn run_calls(script: *const u8, length: usize, portrait: *const u8);
}

libfuzzer_sys::fuzz_target!(|script: &[u8]| {
    // SAFETY: it reads only the script, and the portrait's 128x128 pixels.
    unsafe { run_calls(script.as_ptr(), script.len(), PORTRAIT.as_ptr()) }
});
