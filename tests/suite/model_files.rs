//! Files of format 1, which every later version must open with the same answers, and files that are damaged.

use std::collections::BTreeSet;
use std::fs;

use kbann::model::Expert;
use kbann::present::Outline;
use kbann::table::read_examples;
use serde_json::Value;

use crate::data::{examples_from, repository};
use crate::tamper;

fn fixture(name: &str) -> Vec<u8> {
    fs::read(repository().join("tests/fixtures").join(name)).unwrap()
}

fn expected() -> serde_json::Map<String, Value> {
    serde_json::from_slice(&fixture("answers.json")).unwrap()
}

fn body(name: &str) -> Value {
    serde_json::from_slice(fixture(name).splitn(2, |&byte| byte == b'\n').last().unwrap()).unwrap()
}

fn seal(body: &Value) -> Vec<u8> {
    tamper::seal(body.to_string().as_bytes())
}

#[test]
fn every_kind_of_model_gives_the_answers_that_it_gave_when_it_was_written() {
    let rows = String::from_utf8(fixture("rows.csv")).unwrap();
    assert_eq!(expected().len(), 10);
    for (name, expected) in expected() {
        let expert = Expert::from_bytes(&fixture(&name)).unwrap();
        let found = expert.probabilities(&examples_from(&rows, expert.schema()).table);
        let expected: Vec<Vec<f32>> = serde_json::from_value(expected).unwrap();
        assert_eq!(found.len(), expected.concat().len(), "{name}");
        // Processors round differently.
        assert!(found.iter().zip(expected.concat()).all(|(found, expected)| (found - expected).abs() < 1e-3), "{name}");
    }
}

#[test]
fn an_old_model_still_knows_its_training_rows() {
    let (expert, rows) = (&Expert::from_bytes(&fixture("blend.kbann")).unwrap(), fixture("training.csv"));
    let examples = &examples_from(&String::from_utf8(rows).unwrap(), expert.schema());
    assert!(
        kbann::report::Report { expert, expert_name: "", examples, data_name: "" }.to_html().contains("the very rows")
    );
}

#[test]
fn the_manual_names_every_key() {
    let (mut pending, mut keys): (Vec<Value>, _) =
        (expected().keys().map(|name| body(name)).collect(), BTreeSet::new());
    while let Some(value) = pending.pop() {
        match value {
            Value::Object(fields) => fields.into_iter().for_each(|(key, value)| {
                keys.insert(key);
                pending.push(value);
            }),
            Value::Array(items) => pending.extend(items),
            _ => {}
        }
    }
    let manual = fs::read_to_string(repository().join("docs/model-file.md")).unwrap();
    keys.retain(|key| !manual.contains(&format!("`{key}`")));
    assert!(keys.is_empty(), "{keys:?}");
}

#[test]
fn any_cut_and_any_changed_byte_is_detected() {
    let whole = fixture("compiled.kbann");
    for place in 0..whole.len() - 1 {
        let mut changed = whole.clone();
        changed[place] ^= 1;
        assert!(Expert::from_bytes(&whole[..place]).is_err() && Expert::from_bytes(&changed).is_err(), "{place}");
    }
}

/// Each is a file, a place in it and a value that a faulty writer might put there.
#[test]
fn a_right_checksum_does_not_excuse_wrong_contents() {
    let cases = [
        ("compiled.kbann", "/network/graph/outputs/0", "999"),
        ("compiled.kbann", "/network/graph/units/0/bias", "1e39"),
        ("compiled.kbann", "/network/graph/units/0/links/0/0", "999"),
        ("compiled.kbann", "/network/theory/source", "\"output y: bool.\""),
        ("classic.kbann", "/network/seen/0", "[1]"),
        ("blend.kbann", "/mixture/members", "[]"),
        ("hierarchy.kbann", "/mixture/combiner/gates/0/weight", "0.5"),
        ("tree.kbann", "/mixture/combiner/tree/0/split/otherwise", "0"),
    ];
    for (name, place, value) in cases {
        let mut body = body(name);
        assert!(Expert::from_bytes(&seal(&body)).is_ok());
        *body.pointer_mut(place).unwrap_or_else(|| panic!("{name} has no {place}")) =
            serde_json::from_str(value).unwrap();
        let refusal =
            Expert::from_bytes(&seal(&body)).err().unwrap_or_else(|| panic!("{name} opens with {value} at {place}"));
        assert!(refusal.to_string().contains("damaged"), "{refusal}");
    }
}

#[test]
fn a_file_that_was_tampered_with_is_refused_or_gives_true_probabilities() {
    let (rows, mut opened) = (fixture("rows.csv"), 0);
    for (name, seed) in expected().keys().flat_map(|name| (0..300).map(move |seed| (name, seed))) {
        let mut body = body(name);
        tamper::tamper(&mut body, &mut kbann::learn::random(seed, 0));
        let Ok(expert) = &Expert::from_bytes(&seal(&body)) else { continue };
        let Ok((examples, _)) = &read_examples(&rows[..], expert.schema(), &Default::default()) else { continue };
        let probabilities = expert.probabilities(&examples.table);
        assert!(probabilities.iter().all(|own| (0.0..=1.001).contains(own)), "{name}, seed {seed}: {probabilities}");
        Outline { expert, top: 3 }.to_string();
        kbann::explain::explain(expert, &examples.table, 0);
        opened += 1;
    }
    assert!(opened > 500, "{opened}");
}
