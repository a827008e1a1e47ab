//! The soft rules, which need no labels, and the default model's use of them on few rows.

use std::sync::Arc;

use kbann::evaluate::Scorecard;
use kbann::learn::{compile_softly, random};
use kbann::model::Expert;
use kbann::table::{Examples, ReadOptions, read_examples};
use kbann::theory::schema::MISSING;
use kbann::train::{TrainOptions, train};
use rand::RngExt;

use crate::generate::{self, Output, Shape, parse};
use crate::scratch::Scratch;

/// Each cut-off is wrong, and each direction right.
const ROUGH: &str =
    "input a, b, c, d, e, f, g, h: number. output sick: bool. sick if a > 0.6 and b > 0.3. sick if c < 0.2.";

/// The log-odds rise with a and b, and fall with c. The other five columns are noise.
fn patients(rows: usize, seed: u64) -> String {
    let mut random = random(seed, 0);
    let row = |_| {
        let values: [f64; 8] = std::array::from_fn(|_| f64::from(random.random_range(0..1000)) / 1000.0);
        let risk = 1.0 / (1.0 + (-3.0 * (values[0] + values[1] - values[2] - 0.5)).exp());
        format!("{},{}\n", values.map(|value| value.to_string()).join(","), random.random_bool(risk))
    };
    format!("a,b,c,d,e,f,g,h,sick\n{}", (0..rows).map(row).collect::<String>())
}

fn examples(rules: &Expert, rows: usize, seed: u64) -> Examples {
    read_examples(patients(rows, seed).as_bytes(), rules.schema(), &ReadOptions::default()).unwrap().0
}

fn auc(expert: &Expert, examples: &Examples) -> f64 {
    let probabilities = expert.probabilities(&examples.table);
    Scorecard::of_probabilities(&examples.labels, &probabilities, &expert.answers(&examples.table)).auc().unwrap()
}

#[test]
fn soft_rules_answer_as_the_rules_do() {
    for seed in 0..60 {
        let output = if seed % 2 == 0 { Output::Classes } else { Output::Bool };
        let theory = Arc::new(generate::theory(seed, &Shape { output, ..Shape::default() }));
        let [seen, unseen] = [seed, seed + 100].map(|seed| generate::table(seed, theory.schema(), 80, 0.1));
        let soft = Expert::from_bytes(&compile_softly(theory.clone(), &seen).unwrap().to_bytes()).unwrap();
        let pairs = Expert::from(theory).answers(&unseen).into_iter().zip(soft.answers(&unseen));
        assert!(pairs.into_iter().all(|(written, own)| written == MISSING || written == own), "{seed}");
        assert!(soft.probabilities(&unseen).rows().into_iter().all(|row| (row.sum() - 1.0).abs() < 1e-4), "{seed}");
    }
}

#[test]
fn soft_rules_rank_better_than_the_written_ones_and_few_labels_do_not_spoil_that() {
    let rules = Expert::from(parse(ROUGH));
    let (unseen, mut gain) = (examples(&rules, 3000, 100), 0.0);
    for seed in 0..8 {
        let seen = examples(&rules, 40, seed);
        let soft = auc(&compile_softly(rules.theory().clone(), &seen.table).unwrap(), &unseen);
        assert!(soft > auc(&rules, &unseen) + 0.08, "{soft}");
        gain += (auc(&train(&rules, &seen, &TrainOptions::default(), &|_| {}).unwrap().expert, &unseen) - soft) / 8.0;
    }
    assert!(gain > -0.02, "{gain}");
}

#[test]
fn a_soft_model_needs_no_label_and_trains_as_its_theory_does() {
    let (scratch, labelled) = (Scratch::new(), patients(60, 1));
    let inputs = labelled.lines().map(|line| line.rsplit_once(',').unwrap().0.to_owned() + "\n");
    scratch.write("t.rules", ROUGH).write("d.csv", &labelled).write("inputs.csv", inputs.collect::<String>());
    scratch.ok("compile t.rules --soft inputs.csv -o soft.kbann");
    assert_eq!(scratch.ok("predict soft.kbann d.csv"), scratch.ok("predict t.rules d.csv"));
    let trained = |start: &str| {
        scratch.ok(&format!("train {start} d.csv -o m.kbann"));
        scratch.ok("predict m.kbann d.csv --proba")
    };
    assert_eq!(trained("soft.kbann"), trained("t.rules"));
    scratch.write("empty.csv", "a,b,c,d,e,f,g,h\n");
    assert!(scratch.fails("compile t.rules --soft empty.csv -o m.kbann").contains("there are no rows"));
}

#[test]
fn rows_without_a_label_do_no_harm() {
    let scratch = Scratch::new();
    let (labelled, more) = (patients(50, 1), patients(500, 2));
    let unlabelled = more.lines().skip(1).map(|line| line.rsplit_once(',').unwrap().0.to_owned() + ",\n");
    scratch.write("t.rules", ROUGH).write("few.csv", &labelled);
    scratch.write("all.csv", labelled.clone() + &unlabelled.collect::<String>());
    let trained = |table: &str| {
        scratch.ok(&format!("train t.rules {table} -o m.kbann"));
        scratch.ok("predict m.kbann all.csv --proba")
    };
    assert_eq!(trained("all.csv"), trained("few.csv"));
}
