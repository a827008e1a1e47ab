//! Any bytes as a model file, and then as the body of one whose checksum is right. What opens must answer.

#![no_main]

#[path = "../../../tests/suite/tamper.rs"]
mod tamper;

use kbann::model::Expert;

fn body(bytes: &[u8]) -> &[u8] {
    bytes.splitn(2, |&byte| byte == b'\n').last().unwrap_or_default().trim_ascii()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = Expert::from_bytes(bytes);
    if let Ok(expert) = Expert::from_bytes(&tamper::seal(1 + u32::from(bytes.starts_with(b"kbann-model 2")), body(bytes))) {
        kbann_fuzz::exercise(&expert);
    }
});

// Changing bytes at random nearly always breaks the JSON, so most changes are made to its values.
libfuzzer_sys::fuzz_mutator!(|bytes: &mut [u8], size: usize, room: usize, seed: u32| {
    if let Some(mut json) = serde_json::from_slice(body(&bytes[..size])).ok().filter(|_| seed % 4 != 0) {
        tamper::tamper(&mut json, &mut kbann::learn::random(seed.into(), 0));
        if let Some(text) = Some(json.to_string()).filter(|text| text.len() <= room) {
            bytes[..text.len()].copy_from_slice(text.as_bytes());
            return text.len();
        }
    }
    libfuzzer_sys::fuzzer_mutate(bytes, size, room)
});
