//! The vectorised evaluator against the reference, on random theories and tables.

use kbann::model::symbolic::{Decider, Evaluator};
use kbann::table::{Column, Table};
use kbann::theory::Theory;
use kbann::theory::schema::MISSING;
use rand::RngExt;

use crate::generate::{self, Shape};
use crate::reference::{self, Row};

#[test]
fn every_condition_has_the_value_that_the_reference_gives() {
    for seed in 0..600 {
        let theory = generate::theory(seed, &Shape::varied(seed));
        let table = generate::table(seed, theory.schema(), 100, [0.0, 0.1, 0.4][seed as usize % 3]);
        let truths = Evaluator::of_every_condition(&theory).evaluate(&table).truths;
        for row in 0..table.rows() {
            let expected = Row::evaluate(&theory, &table, row);
            for (id, condition) in theory.conditions() {
                let text = theory.source().text();
                assert_eq!(truths[id.index()].get(row), expected.truth(id), "seed {seed}: {condition:?} in\n{text}");
            }
        }
    }
}

#[test]
fn answers_agree_with_the_reference_around_the_borders_of_words_and_blocks() {
    let (mut answered, mut unanswered) = (0, 0);
    for seed in 0..500 {
        let rows = [0, 1, 63, 64, 65, 128, 511, 512, 513, 577, 1025][seed as usize % 11];
        let theory = generate::theory(seed, &Shape::varied(seed));
        let table = generate::table(seed, theory.schema(), rows, [0.0, 0.1, 0.4][seed as usize % 3]);
        let answers = Decider::new(&theory).answers(&table);
        assert_eq!(answers, reference::answers(&theory, &table), "seed {seed}:\n{}", theory.source().text());
        answered += answers.iter().filter(|&&answer| answer != MISSING).count();
        unanswered += answers.iter().filter(|&&answer| answer == MISSING).count();
    }
    assert!(answered > unanswered && unanswered > 10_000, "{answered} answered, {unanswered} not");
}

#[test]
fn tables_shared_between_threads_agree_with_the_reference() {
    for (seed, rows) in (0..).zip([16_383, 16_384, 16_385, 16_448, 32_768, 40_001]) {
        let theory = generate::theory(seed, &Shape::default());
        let table = generate::table(seed, theory.schema(), rows, 0.1);
        assert!(Decider::new(&theory).answers(&table) == reference::answers(&theory, &table), "seed {seed}");
        let truths = Evaluator::of_every_condition(&theory).evaluate(&table).truths;
        for row in (0..rows).rev().step_by(61) {
            let expected = Row::evaluate(&theory, &table, row);
            assert!(
                theory.conditions().all(|(id, _)| truths[id.index()].get(row) == expected.truth(id)),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn an_input_with_many_thresholds_agrees_with_the_reference_on_and_beside_each() {
    let extremes = [0.0, -0.0, 5e-324, -5e-324, 1e-300, 1.0, 1e300, f64::MAX, f64::MIN];
    for seed in 0..60 {
        let mut random = kbann::learn::random(seed, 0);
        let mut threshold = || match seed % 5 {
            0 => 7.0,
            1 => f64::from(random.random_range(-20..20)),
            2 => random.random_range(0.0..1.0),
            3 => random.random_range(-30.0..30.0f64).exp(),
            _ => extremes[random.random_range(0..extremes.len())],
        };
        let thresholds: Vec<f64> = (0..8 + 3 * seed).map(|_| threshold()).collect();
        let mut text = "input x: number.\noutput y: bool.\n".to_owned();
        for (bound, sign) in thresholds.iter().zip(["<", "<=", "=", "!=", ">=", ">"].iter().cycle()) {
            text += &format!("y if x {sign} {bound:e}.\ny if {bound:e} {sign} x.\ny if x {sign} {bound:e} * 1e30.\n");
        }
        let theory = Theory::parse("many.rules", text).unwrap();
        let near = thresholds.iter().chain(&extremes).flat_map(|&own| [own.next_down(), own, own.next_up(), f64::NAN]);
        let numbers: Vec<f64> = near.filter(|number| !number.is_infinite()).collect();
        let table = Table::new(theory.schema(), numbers.len(), [Column::Numbers(numbers.into())]).unwrap();
        let truths = Evaluator::of_every_condition(&theory).evaluate(&table).truths;
        for row in 0..table.rows() {
            let expected = Row::evaluate(&theory, &table, row);
            for (id, condition) in theory.conditions() {
                assert_eq!(truths[id.index()].get(row), expected.truth(id), "seed {seed}, row {row}: {condition:?}");
            }
        }
    }
}
