//! Any bytes as a model file, and then as the body of one whose checksum is right. What opens must answer.

#![no_main]

use kbann::model::Expert;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = Expert::from_bytes(bytes);
    let body = bytes.splitn(2, |&byte| byte == b'\n').last().unwrap_or_default().trim_ascii();
    let header = format!("kbann-model 1 {:08x}\n", crc32fast::hash(body));
    if let Ok(expert) = Expert::from_bytes(&[header.as_bytes(), body].concat()) {
        kbann_fuzz::exercise(&expert);
    }
});
