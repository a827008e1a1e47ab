//! Makes model files that are wrong although their checksum is right. The fuzzer shares this.

use kbann::learn::Random;
use rand::RngExt;
use serde_json::Value;

pub fn seal(version: u32, body: &[u8]) -> Vec<u8> {
    [format!("kbann-model {version} {:08x}\n", crc32fast::hash(body)).as_bytes(), body].concat()
}

/// Changes one value, which a random walk from the root finds.
pub fn tamper(value: &mut Value, random: &mut Random) {
    const NUMBERS: [f64; 10] = [0.0, -1.0, 0.5, 1e-45, 5e-324, 27.0, 9e11, -9e11, 1.7e308, -1.7e308];
    const PLACES: [u64; 4] = [0, 65_535, u32::MAX as u64, u64::MAX];
    const WORDS: [&str; 6] = ["", "x", "free", "fixed", "train", "output y: {low}."];
    let mut pick = |count: usize| random.random_range(0..count);
    match value {
        Value::Object(fields) if !fields.is_empty() && pick(20) > 0 => {
            let field = pick(fields.len());
            fields.values_mut().skip(field).take(1).for_each(|inner| tamper(inner, random));
        }
        Value::Array(items) if !items.is_empty() => match (pick(16), pick(items.len()), pick(items.len())) {
            (0, place, _) => items.truncate(place),
            (1, place, _) => drop(items.remove(place)),
            (2, place, other) => items.insert(place, items[other].clone()),
            (3, place, other) => items.swap(place, other),
            (_, place, _) => tamper(&mut items[place], random),
        },
        Value::Number(number) => {
            *value = match number.as_u64() {
                Some(place) if pick(3) > 0 => place.saturating_add(pick(5) as u64).saturating_sub(2).into(),
                Some(_) => PLACES[pick(PLACES.len())].into(),
                None => NUMBERS[pick(NUMBERS.len())].into(),
            }
        }
        Value::String(text) => *text = WORDS[pick(WORDS.len())].into(),
        Value::Bool(flag) => *flag = !*flag,
        _ => *value = Value::Null,
    }
}
