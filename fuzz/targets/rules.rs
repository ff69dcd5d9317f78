//! Fuzzes the rule parser, the checks on expressions, and the formatter.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| firedrill_fuzz::rules(bytes));
