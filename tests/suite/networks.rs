//! Properties of compiled and trained networks, on random theories and rows.

use std::sync::Arc;

use kbann::learn::{compile_with_daid, random};
use kbann::model::Expert;
use kbann::model::network::{Network, Role};
use kbann::table::Examples;
use kbann::theory::Theory;
use kbann::theory::schema::{Code, MISSING};
use kbann::train::{Recipe, Splits, TrainOptions, cross_validate, train};
use rand::RngExt;
use rand::seq::SliceRandom;

use crate::generate::{self, Shape};
use crate::{clients, data, reference};

/// Checks that the network gives each answer that the reference has, and says how many those were.
fn agreeing_rows(theory: Theory, seed: u64, rows: usize) -> usize {
    let table = generate::table(seed, theory.schema(), rows, [0.0, 0.0, 0.2][seed as usize % 3]);
    let (expected, theory) = (reference::answers(&theory, &table), Arc::new(theory));
    let answers = Expert::from(Network::compile(theory.clone()).unwrap()).answers(&table);
    let answered: Vec<usize> = (0..rows).filter(|&row| expected[row] != MISSING).collect();
    let wrong = answered.iter().find(|&&row| answers[row] != expected[row]);
    assert_eq!(wrong, None, "seed {seed}:\n{}", theory.source().text());
    answered.len()
}

#[test]
fn a_compiled_network_gives_every_answer_that_its_theory_has() {
    let rows: usize = (0..1500).map(|seed| agreeing_rows(generate::theory(seed, &Shape::varied(seed)), seed, 80)).sum();
    assert!(rows > 70_000, "{rows}");
}

#[test]
fn a_compiled_network_is_exact_at_any_depth_and_fan_in() {
    let declarations = "input a, b: bool. input x: number. output y: bool.\n";
    let chain: String = (1..3000).map(|link| format!("p{link} if not p{} and (a or x > 0).\n", link - 1)).collect();
    agreeing_rows(generate::parse(&format!("{declarations} p0 if b. {chain} y if p2999.")), 0, 64);

    // All but one of the members agree, so the answer hangs on the last.
    let members: String = (0..20_000).map(|member| format!("p{member} if a and b.\n")).collect();
    let all = |joint: &str| (0..20_000).map(|member| format!("p{member}{joint}")).collect::<String>() + "last";
    for body in [all(" and "), all(" or "), format!("count({}) = 20001", all(", "))] {
        let text = format!("{declarations} {members} last if x <= 0.3 and a. y if {body}.");
        assert_eq!(agreeing_rows(generate::parse(&text), 0, 64), 64);
    }
}

/// Random rows whose labels have nothing to do with the theory.
pub fn senseless_examples(seed: u64, theory: &Theory, rows: usize) -> Examples {
    let (mut random, classes) = (random(seed, 1), theory.schema().class_count() as Code);
    let labels = (0..rows).map(|_| random.random_range(0..classes)).collect();
    Examples { table: generate::table(seed, theory.schema(), rows, 0.15), labels, groups: None, weights: None }
}

#[test]
fn trained_models_always_answer_keep_guarantees_and_survive_saving() {
    let mut guaranteed = 0;
    for seed in 0..90 {
        let theory = Arc::new(generate::theory(seed, &Shape::default()));
        let examples = senseless_examples(seed, &theory, [1, 7, 60][seed as usize / 3 % 3]);
        let recipe = [Recipe::Auto, Recipe::Network, Recipe::Classic][seed as usize % 3];
        let options = TrainOptions { recipe, daid: seed % 2 == 0, seed, ..TrainOptions::default() };
        let trained = train(&theory.clone().into(), &examples, &options, &|_| {}).unwrap().expert;
        let guided = compile_with_daid(theory.clone(), &examples).unwrap();

        let table = generate::table(seed + 1, theory.schema(), 100, 0.2);
        let promised = Expert::from(theory.clone()).guaranteed(&table).unwrap_or_default();
        for expert in [trained, guided] {
            let (probabilities, answers) = (expert.probabilities(&table), expert.answers(&table));
            assert!(probabilities.rows().into_iter().all(|row| (row.sum() - 1.0).abs() < 1e-4), "seed {seed}");
            assert!(promised.iter().zip(answers).all(|(&own, answer)| own == MISSING || own == answer), "seed {seed}");
            let loaded = Expert::from_bytes(&expert.to_bytes()).unwrap();
            assert!(loaded.probabilities(&table) == probabilities, "seed {seed}:\n{}", theory.source().text());
        }
        guaranteed += promised.iter().filter(|&&answer| answer != MISSING).count();
    }
    assert!(guaranteed > 500, "{guaranteed}");
}

#[test]
fn training_leaves_a_fixed_rule_s_unit_as_it_was() {
    let text = "input x, z: number. output y: bool. near if z < 1. fixed both if near and x > 0. y if both.";
    let theory = Arc::new(generate::parse(text));
    for recipe in [Recipe::Network, Recipe::Classic] {
        let options = TrainOptions { recipe, ..TrainOptions::default() };
        let trained = train(&theory.clone().into(), &senseless_examples(1, &theory, 80), &options, &|_| {}).unwrap();
        let network = trained.expert.network().unwrap();
        let unit = network.graph().units.iter().find(|unit| unit.role == Role::Fixed).unwrap();
        let weights: Vec<f32> = unit.links.iter().map(|link| link.weight).collect();
        assert_eq!((&*unit.name, unit.bias, unit.log_gain, weights), ("both", -6.0, 0.0, vec![4.0, 4.0]));
    }
}

#[test]
fn a_row_s_answer_does_not_depend_on_its_neighbours() {
    let theory = Expert::from(data::theory("financial-expert-1"));
    let examples = clients::examples(theory.schema(), 5000, 1, 0.0);
    let options = TrainOptions { recipe: Recipe::Network, ..TrainOptions::default() };
    let trained = train(&theory, &examples.select(&(0..200).collect::<Vec<_>>()), &options, &|_| {}).unwrap().expert;
    let together = trained.probabilities(&examples.table);
    for row in (0..5000).step_by(97) {
        assert_eq!(trained.probabilities(&examples.table.select(&[row])).row(0), together.row(row));
    }
}

#[test]
fn shuffled_labels_score_at_chance() {
    let theory = Expert::from(data::theory("financial"));
    let mut examples = clients::examples(theory.schema(), 400, 1, 0.0);
    examples.labels = (0..400).map(|row| row % 2).collect();
    examples.labels.shuffle(&mut random(1, 0));
    for (recipe, daid) in [(Recipe::Auto, false), (Recipe::Network, true), (Recipe::Classic, true)] {
        let options = TrainOptions { recipe, daid, ..TrainOptions::default() };
        let accuracy =
            cross_validate(&theory, &examples, &options, Splits { folds: 4, repeats: 1, train_rows: None }, &|_| {})
                .unwrap()
                .accuracy();
        // Three standard deviations of 400 tosses.
        assert!((accuracy.value - 0.5).abs() < 0.075, "{recipe:?}: {accuracy:?}");
    }
}

#[test]
fn missingness_and_extreme_scales_are_learnt() {
    let theory =
        Expert::from(generate::parse("input huge, tiny, flat, void, gap: number. output y: bool. y if huge > 0."));
    let mut random = random(1, 0);
    let mut csv = String::from("huge,tiny,flat,void,gap,y\n");
    for _ in 0..600 {
        let (huge, tiny): (f64, f64) = (random.random_range(-1.0..1.0), random.random_range(-1.0..1.0));
        let gap = if random.random_bool(0.3) { "" } else { "5" };
        csv += &format!("{:e},{:e},7,,{gap},{}\n", huge * 1e300, tiny * 1e-300, !gap.is_empty() && huge + tiny > 0.0);
    }
    let examples = data::examples_from(&csv, theory.schema());
    for recipe in [Recipe::Auto, Recipe::Classic] {
        let options = TrainOptions { recipe, ..TrainOptions::default() };
        let validation =
            cross_validate(&theory, &examples, &options, Splits { folds: 3, repeats: 1, train_rows: None }, &|_| {})
                .unwrap();
        assert!(validation.accuracy().value > 0.85, "{recipe:?}: {:?}", validation.accuracy());
    }
}
