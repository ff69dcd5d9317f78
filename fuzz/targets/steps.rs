//! Fuzzes the step parser.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| firedrill_fuzz::steps(bytes));
