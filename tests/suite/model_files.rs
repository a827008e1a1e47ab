//! Files of each format, which every later version must open with the same answers, and files that are damaged.

use std::collections::BTreeSet;
use std::fs;

use kbann::model::{Expert, most_probable};
use kbann::present::Outline;
use kbann::table::read_examples;
use rand::RngExt;
use serde_json::Value;

use crate::data::{examples_from, repository};
use crate::scratch::Scratch;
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

/// The same model in the newest format.
fn migrated(name: &str) -> Value {
    let bytes = Expert::from_bytes(&fixture(name)).unwrap().to_bytes();
    serde_json::from_slice(bytes.splitn(2, |&byte| byte == b'\n').last().unwrap()).unwrap()
}

fn seal(body: &Value) -> Vec<u8> {
    tamper::seal(if body.get("scorer").is_some() { 2 } else { 1 }, body.to_string().as_bytes())
}

#[test]
fn every_kind_of_model_gives_the_answers_that_it_gave_when_it_was_written() {
    let rows = String::from_utf8(fixture("rows.csv")).unwrap();
    assert_eq!(expected().len(), 10);
    for (name, expected) in expected() {
        let expert = Expert::from_bytes(&fixture(&name)).unwrap();
        let table = &examples_from(&rows, expert.schema()).table;
        let found = expert.probabilities(table);
        assert_eq!(expert.answers(table), most_probable(&found), "{name}");
        assert_eq!(Expert::from_bytes(&expert.to_bytes()).unwrap().probabilities(table), found, "{name}");
        let expected: Vec<Vec<f32>> = serde_json::from_value(expected).unwrap();
        assert_eq!(found.len(), expected.concat().len(), "{name}");
        // Processors round differently.
        assert!(found.iter().zip(expected.concat()).all(|(found, expected)| (found - expected).abs() < 1e-3), "{name}");
    }
}

#[test]
fn files_of_format_2_give_the_answers_that_they_gave_when_they_were_written() {
    let text = |name: String| String::from_utf8(fixture(&name)).unwrap();
    for name in ["auto", "blend", "cooperative", "network", "tree"] {
        let expert = Expert::from_bytes(&fixture(&format!("format2/{name}.kbann"))).unwrap();
        let found = expert.predict(&examples_from(&text("rows.csv".into()), expert.schema()).table);
        let expected = text(format!("format2/{name}.csv"));
        assert_eq!(expected.lines().count(), 1 + found.answers.len(), "{name}");
        for (row, line) in expected.lines().skip(1).enumerate() {
            let (answer, probabilities) = line.split_once(',').unwrap();
            assert_eq!(expert.schema().classes()[usize::from(found.answers[row])], answer, "{name}, row {row}");
            let mut pairs = probabilities.split(',').zip(found.probabilities.row(row));
            assert!(pairs.all(|(expected, found)| (expected.parse::<f32>().unwrap() - found).abs() < 1e-3), "{name}");
        }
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
        (expected().keys().map(|name| migrated(name)).collect(), BTreeSet::new());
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
fn a_model_does_not_depend_on_the_layout_of_its_theory_or_the_names_of_its_members() {
    fn disturb(value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(disturb),
            Value::Object(fields) => {
                for (key, value) in fields {
                    match (&**key, value) {
                        ("source" | "expression", Value::String(text)) => *text = format!("# A remark.\n  {text}"),
                        ("members", Value::Array(members)) => members.iter_mut().for_each(|member| {
                            member["name"] = "anonymous".into();
                            disturb(member);
                        }),
                        (_, inner) => disturb(inner),
                    }
                }
            }
            _ => {}
        }
    }
    let rows = String::from_utf8(fixture("rows.csv")).unwrap();
    for name in expected().keys() {
        let (original, mut body) = (Expert::from_bytes(&fixture(name)).unwrap(), migrated(name));
        disturb(&mut body);
        let (disturbed, table) =
            (Expert::from_bytes(&seal(&body)).unwrap(), examples_from(&rows, original.schema()).table);
        assert_eq!(disturbed.probabilities(&table), original.probabilities(&table), "{name}");
    }
}

#[test]
fn a_model_file_holds_no_value_of_any_row() {
    let (scratch, random) = (Scratch::new(), &mut kbann::learn::random(0, 0));
    let salaries: Vec<String> = (0..40).map(|_| format!("{:.2}", random.random_range(2e4..9e4))).collect();
    let rows = salaries.iter().enumerate().map(|(row, salary)| format!("{salary},{},{}\n", 20 + row, row % 3 == 0));
    scratch.write("d.csv", "salary,age,y\n".to_owned() + &rows.collect::<String>());
    scratch.write("t.rules", "input salary, age: number. output y: bool. y if salary > 50000.");
    scratch.ok("train t.rules d.csv --daid -o m.kbann");
    let text = scratch.read("m.kbann");
    let model: Value = serde_json::from_str(text.lines().nth(1).unwrap()).unwrap();
    assert!(
        text.contains("\"points\":[") && salaries.iter().all(|salary| !text.contains(salary.trim_end_matches('0')))
    );
    assert_eq!(model["provenance"]["tables"].to_string().len(), "[\"\"]".len() + 16);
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
        ("classic.kbann", "/network/seen/0", "[0.5]"),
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
        let mut body = if seed % 2 == 0 { body(name) } else { migrated(name) };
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
