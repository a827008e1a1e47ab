//! The moves on crisp truths that compare columns, change counts, or edit several copies at once.

use kbann::learn::random;
use kbann::model::symbolic::Decider;
use kbann::refine::{diagnose, refine, rule_scores, search};
use kbann::table::Examples;
use kbann::theory::Theory;

use crate::data;
use crate::generate::parse;
use crate::refine::labelled_by;

/// The robots of the MONK's problems (Thrun and others, 1991), before some rules.
fn robots(rules: &str) -> Theory {
    parse(&format!(
        "input head, body, holding: {{1, 2, 3}}.\ninput smile, tie: {{1, 2}}.\ninput jacket: {{1, 2, 3, 4}}.\n\
         output y: bool.\n{rules}\n"
    ))
}

/// So many of the 432 robots, labelled by a theory.
fn sample(truth: &Theory, rows: usize, seed: u64) -> Examples {
    let row = |row: usize| {
        let [head, body, holding] = [row % 3, row / 3 % 3, row / 9 % 3].map(|value| value + 1);
        let [smile, tie, jacket] = [row / 27 % 2, row / 54 % 2, row / 108].map(|value| value + 1);
        format!("{head},{body},{holding},{smile},{tie},{jacket},true\n")
    };
    let rows = rand::seq::index::sample(&mut random(seed, 0), 432, rows).into_iter().map(row);
    let csv = format!("head,body,holding,smile,tie,jacket,y\n{}", String::from_iter(rows));
    labelled_by(truth, data::examples_from(&csv, truth.schema()).table)
}

/// Asserts that, on five samples, one change brings the truth back and is the first finding.
fn comes_back(truth: &str, written: &str, rows: usize) {
    let (expected, truth, written) = (truth, robots(truth), robots(written));
    for seed in 0..5 {
        let examples = sample(&truth, rows, seed);
        let refined = refine(&written, &examples, seed, &|_| {});
        let text = refined.refinement.theory.source().text();
        let rules = Vec::from_iter(text.lines().skip(4).filter(|line| !line.starts_with('#'))).join("\n");
        assert_eq!((&*rules, refined.refinement.changes.len()), (expected, 1), "seed {seed}");
        assert_eq!(refined.out_of_fold.accuracy(), 1.0, "seed {seed}");
        let finding = &diagnose(&written, &examples).findings[0];
        assert_eq!(finding.apply(&written).unwrap().source().text(), truth.source().text(), "seed {seed}");
        assert_eq!(finding.evidence.folds.map(|it| it.found), Some(5), "seed {seed}");
    }
}

const FIRSTS: &str = "y if count(head = 1, body = 1, holding = 1, smile = 1, tie = 1, jacket = 1) = 2.";

#[test]
fn two_categories_are_compared() {
    comes_back("y if jacket = 1.\ny if head = body.", "y if jacket = 1.", 124);
}

#[test]
fn a_count_gets_its_number_its_operator_or_a_member() {
    for (old, new) in [("= 2.", "= 3."), (") = 2", ") >= 2"), (") = 2", ") >= 3"), (", jacket = 1", "")] {
        comes_back(FIRSTS, &FIRSTS.replace(old, new), 169);
    }
}

#[test]
fn a_count_in_a_let_gains_two_comparisons() {
    let rules = |members: &str| format!("let pairs = count(head = body{members}).\ny if pairs = 1.");
    let truth = robots(&rules(", head = holding, body = holding"));
    let examples = sample(&truth, 300, 0);
    let refined = search(&robots(&rules("")), &examples);
    assert_eq!(Decider::new(&refined.theory).answers(&examples.table), examples.labels);
    assert_eq!(Vec::from_iter(refined.changes.iter().map(|it| it.kind.name())), ["added-member"]);
}

#[test]
fn one_edit_is_made_in_all_the_copies() {
    let rules = |value: u8| format!("y if count(head = {value}, body = {value}, holding = {value}) = 1.");
    let (truth, written) = (robots(&rules(1)), robots(&rules(2)));
    let finding = &diagnose(&written, &sample(&truth, 200, 0)).findings[0];
    assert_eq!(finding.apply(&written).unwrap().source().text(), truth.source().text());

    let numbers = |rules: String| parse(&format!("input a, b: number.\noutput y: bool.\n{rules}"));
    let rules = |cut: u8| String::from_iter((0..4).map(|band| format!("y if a > {cut} and b = {band}.\n")));
    let (truth, written) = (numbers(rules(60)), numbers(rules(40)));
    let csv = format!("a,b,y\n{}", String::from_iter((0..500).map(|row| format!("{},{},true\n", row / 5, row % 5))));
    let refined = search(&written, &labelled_by(&truth, data::examples_from(&csv, truth.schema()).table));
    assert_eq!(Vec::from_iter(refined.changes.iter().map(|it| &it.description)), ["changed `40` to `60` in 4 places"]);
}

#[test]
fn a_rule_s_precision_leaves_out_the_rows_that_an_earlier_class_takes() {
    let ladder =
        parse("input x: number.\noutput y: {high, mid, low} default low.\ny = high if x >= 5.\ny = mid if x >= 3.");
    let csv = format!("x,y\n{}", String::from_iter((0..8).map(|x| format!("{x},low\n"))));
    let scores = rule_scores(&ladder, &labelled_by(&ladder, data::examples_from(&csv, ladder.schema()).table));
    assert_eq!(Vec::from_iter(scores.iter().map(|score| score.precision)), [Some(1.0); 2]);
}
