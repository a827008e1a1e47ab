//! The vectorised evaluator against the reference, on random theories and tables.

use kbann::schema::MISSING;
use kbann::symbolic::{Decider, Evaluator};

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
