//! Scores must not flatter, and one wild cell must not spoil a model.

use std::collections::HashMap;

use kbann::evaluate::Scorecard;
use kbann::integrate::{Candidate, IntegrateOptions, Method, Roster, integrate};
use kbann::learn::{duplicates, random, stratified_folds};
use kbann::model::Expert;
use kbann::table::{Examples, ReadOptions, read_examples};
use kbann::train::{Recipe, Splits, TrainOptions, cross_validate, train};
use rand::RngExt;

use crate::data::examples_from;
use crate::generate::parse;
use crate::scratch::Scratch;

const THEORY: &str = "input a, b, c: number. output y: bool. y if a + b > 110.";

fn table(rows: &[String]) -> Examples {
    examples_from(&format!("a,b,c,y\n{}\n", rows.join("\n")), parse(THEORY).schema())
}

/// Rows whose inputs are whole numbers below `values`, and whose label is a coin flip.
fn noise(rows: usize, values: u32, seed: u64) -> Vec<String> {
    let random = &mut random(seed, 0);
    let mut row = |_| {
        let [a, b, c] = [0; 3].map(|_| random.random_range(0..values));
        format!("{a},{b},{c},{}", random.random_bool(0.5))
    };
    (0..rows).map(&mut row).collect()
}

/// How many of the distinct rows have copies in several folds.
fn straddling(rows: &[String]) -> usize {
    let mut folds = HashMap::<&String, Vec<usize>>::new();
    for (index, fold) in stratified_folds(&table(rows), 5, &mut random(0, 0)).iter().enumerate() {
        fold.test.iter().for_each(|&row| folds.entry(&rows[row]).or_default().push(index));
    }
    folds.values().filter(|folds| folds.iter().any(|&fold| fold != folds[0])).count()
}

#[test]
fn copies_share_a_fold() {
    let (rows, random) = (noise(100, 100, 1), &mut random(2, 0));
    let rare: Vec<&String> = rows.iter().filter(|row| row.ends_with("true")).take(8).collect();
    let oversampled = rows.iter().chain((0..70).map(|_| rare[random.random_range(0..8)])).cloned().collect();
    let bootstrapped = (0..100).map(|_| rows[random.random_range(0..100)].clone()).collect();
    for copied in [[&rows[..], &rows].concat(), [&rows[..], &rows[..30]].concat(), oversampled, bootstrapped] {
        assert_eq!(straddling(&copied), 0);
    }
}

#[test]
fn rows_that_are_equal_by_chance_do_not() {
    for (rows, values, seed) in [(1000, 2, 0), (1000, 4, 1), (300, 8, 2), (2000, 16, 3)] {
        let rows = noise(rows, values, seed);
        assert!(duplicates(&table(&rows)).is_empty(), "{values} values");
        // Appending such a table to itself makes pairs, and no larger sets unless chance is unlikely to.
        let sets = duplicates(&table(&[&rows[..], &rows].concat()));
        assert_eq!(sets.concat().len(), 2 * rows.len(), "{values} values");
        assert!(10 * sets.len() > 8 * rows.len(), "{values} values: {}", sets.len());
    }
}

#[test]
fn coin_flips_score_as_coin_flips_however_often_they_are_repeated() {
    let (rows, rules) = (noise(60, 100, 3), Expert::from(parse(THEORY)));
    let repeated = table(&[&rows[..]; 5].concat());
    let options = TrainOptions { recipe: Recipe::Plain, ..TrainOptions::default() };
    let splits = Splits { folds: 5, ..Splits::default() };
    assert!(cross_validate(&rules, &repeated, &options, splits, &|_| {}).unwrap().accuracy().value < 0.65);
    let trained = train(&rules, &repeated, &TrainOptions::default(), &|_| {}).unwrap();
    assert!(trained.out_of_fold.unwrap().confusion.accuracy() < 0.7);
}

/// Rows whose label the theory gets roughly right.
fn signal(rows: usize, seed: u64) -> Vec<String> {
    let random = &mut random(seed, 0);
    let mut row = |_| {
        let [a, b, c] = [0; 3].map(|_| random.random_range(0.0..100.0f64));
        format!("{a},{b},{c},{}", a + 0.6 * b + 0.5 * c + random.random_range(-8.0..8.0) > 105.0)
    };
    (0..rows).map(&mut row).collect()
}

#[test]
fn one_wild_cell_costs_at_most_a_point() {
    let (rules, unseen) = (Expert::from(parse(THEORY)), table(&signal(4000, 5)));
    let accuracy = |rows: &[String], recipe| {
        let model = train(&rules, &table(rows), &TrainOptions { recipe, ..TrainOptions::default() }, &|_| {});
        Scorecard::new(&model.unwrap().expert, &unseen).confusion.accuracy()
    };
    for recipe in [Recipe::Auto, Recipe::Network, Recipe::Plain] {
        let clean = accuracy(&signal(300, 4), recipe);
        for wild in ["99999999,50,50,false", "50,50,-9999,true"] {
            let spoilt = accuracy(&[signal(300, 4), vec![wild.into()]].concat(), recipe);
            assert!(spoilt > clean - 0.01, "{recipe:?} with {wild}: {spoilt} against {clean}");
        }
    }
}

#[test]
fn integration_does_not_trust_a_model_on_its_own_training_table() {
    let (rules, examples) = (Expert::from(parse(THEORY)), table(&noise(60, 100, 6)));
    let options =
        TrainOptions { recipe: Recipe::Plain, hidden: Some(32), epochs: Some(1500), ..TrainOptions::default() };
    let memorised = train(&rules, &examples, &options, &|_| {}).unwrap().expert;
    let mix = |expert: &Expert| {
        let candidates = [&rules, expert].map(|own| (String::new(), Candidate::Given(own.clone())));
        let options = IntegrateOptions { method: Method::Cooperative, ..IntegrateOptions::default() };
        integrate(&Roster::new(candidates.into(), None).unwrap(), &examples, &options, &|_| {}).unwrap().expert
    };
    let log_loss = |expert: &Expert| Scorecard::new(expert, &table(&noise(2000, 100, 7))).log_loss().unwrap();
    assert!(Scorecard::new(&memorised, &examples).confusion.accuracy() > 0.85 && log_loss(&memorised) > 1.0);
    let mixture = mix(&Expert::from_bytes(&memorised.to_bytes()).unwrap());
    assert!(log_loss(&mixture) < 0.85, "{}", log_loss(&mixture));
    assert!(log_loss(&mix(&mixture)) < 0.85, "{}", log_loss(&mix(&mixture)));
}

#[test]
fn predictions_are_not_written_under_another_format_s_name() {
    assert!(Scratch::new().fails("cv t.rules d.csv --predictions o.jsonl").contains("only CSV"));
}

#[test]
fn a_group_ignores_the_case_of_any_letter() {
    let theory = parse("input x: number. output y: bool.");
    let options = ReadOptions { group: Some("g".into()), ..ReadOptions::default() };
    let (examples, _) = read_examples("x,g,y\n1,Émile,1\n2,éMILE,0\n".as_bytes(), theory.schema(), &options).unwrap();
    let groups = examples.groups.unwrap();
    assert!(groups[0].is_some() && groups[0] == groups[1]);
}
