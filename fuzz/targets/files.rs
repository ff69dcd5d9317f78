//! Fuzzes the decoding and tidying of files.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| firedrill_fuzz::files(bytes));
