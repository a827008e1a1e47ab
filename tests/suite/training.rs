//! The default recipe, and the options that serve costs, groups and learning curves.

use std::collections::HashSet;

use kbann::evaluate::Scorecard;
use kbann::learn::{random, stratified_folds, stratified_sample};
use kbann::model::Expert;
use kbann::table::{Examples, ReadOptions, read_examples};
use kbann::theory::print;
use kbann::train::{TrainOptions, Trained, train};
use ndarray::array;
use rand::RngExt;

use crate::scratch::Scratch;
use crate::{clients, data, generate};

fn fit(theory: &Expert, examples: &Examples) -> Trained {
    train(theory, examples, &TrainOptions::default(), &|_| {}).unwrap()
}

fn financial_error(theory: &Expert, rows: usize, noise: f64) -> f64 {
    let trained = fit(theory, &clients::examples(theory.schema(), rows, 21, noise)).expert;
    1.0 - Scorecard::new(&trained, &clients::examples(theory.schema(), 5000, 22, 0.0)).confusion.accuracy()
}

#[test]
fn good_partial_useless_and_no_rules_all_train_well() {
    let with_rules =
        |rules: &str| Expert::from(generate::parse(&(print::declarations(clients::advisor().schema()) + rules)));
    let cases = [
        (Expert::from(data::theory("financial-wrong-constants")), 0.01),
        (Expert::from(data::theory("financial-expert-1")), 0.01),
        (with_rules("invest_stocks if income < 40000 and not earnings_steady."), 0.05),
        (with_rules(""), 0.05),
    ];
    for (theory, most) in cases {
        let error = financial_error(&theory, 1000, 0.0);
        assert!(error <= most, "{error} for\n{}", theory.theory());
    }
}

#[test]
fn right_rules_keep_their_answers_through_noise() {
    assert_eq!(financial_error(&clients::advisor(), 300, 0.15), 0.0);
}

#[test]
fn the_out_of_fold_score_foretells_the_score_on_new_rows() {
    let theory = Expert::from(data::theory("financial-expert-2"));
    let trained = fit(&theory, &clients::examples(theory.schema(), 1500, 1, 0.1));
    let (foretold, found) = (
        trained.out_of_fold.unwrap(),
        Scorecard::new(&trained.expert, &clients::examples(theory.schema(), 5000, 2, 0.1)),
    );
    assert!((foretold.confusion.accuracy() - found.confusion.accuracy()).abs() < 0.025);
    // With a tenth of the labels flipped, no model can have a log loss much below 0.325.
    assert!((0.3..0.38).contains(&found.log_loss().unwrap()), "{:?}", found.log_loss());
}

#[test]
#[ignore = "needs the public tables"]
fn classes_without_rules_are_learnt() {
    let theory = Expert::from(data::theory("cars"));
    let examples = data::examples("car.csv", theory.schema());
    let card = fit(&theory, &examples).out_of_fold.unwrap();
    assert!(card.confusion.by_class(4).iter().all(|class| class.recall().unwrap() > 0.9), "{:?}", card.confusion);
}

#[test]
fn log_loss_and_auc_are_as_defined() {
    let probabilities = array![[0.9, 0.1], [0.5, 0.5], [0.5, 0.5], [0.2, 0.8]];
    let card = Scorecard::of_probabilities(&[0, 0, 1, 1], &probabilities, &[0, 0, 0, 1]);
    assert_eq!(card.auc(), Some(3.5 / 4.0));
    assert!((card.log_loss().unwrap() + (0.9f64 * 0.5 * 0.5 * 0.8).ln() / 4.0).abs() < 1e-6);
}

/// Each patient has a mark and a class at random, and five visits.
fn patients() -> String {
    let mut random = random(1, 0);
    let rows = (0..60).flat_map(|patient| {
        let sick = random.random_bool(0.5);
        (0..5).map(move |visit| format!("p{patient},m{patient},{visit},{sick}\n"))
    });
    format!("patient,mark,visit,sick\n{}", rows.collect::<String>())
}

fn patient_theory() -> String {
    let marks: Vec<String> = (0..60).map(|patient| format!("m{patient}")).collect();
    format!("input mark: {{{}}}. input visit: number. output sick: bool.", marks.join(", "))
}

#[test]
fn folds_are_stratified_and_keep_groups_whole() {
    let theory = generate::parse(&patient_theory());
    let options = ReadOptions { group: Some("patient".into()), ..ReadOptions::default() };
    let (examples, _) = read_examples(patients().as_bytes(), theory.schema(), &options).unwrap();
    let sick = |examples: &Examples| examples.labels.iter().filter(|&&label| label == 1).count();
    for fold in stratified_folds(&examples, 4, &mut random(0, 0)) {
        let tested: HashSet<usize> = fold.test.iter().map(|row| row / 5).collect();
        assert!(fold.train().iter().all(|row| !tested.contains(&(row / 5))));
        assert!(sick(&examples.select(&fold.test)).abs_diff(sick(&examples) / 4) <= 5);
    }
    assert!(sick(&stratified_sample(&examples, 30, &mut random(0, 0))).abs_diff(sick(&examples) / 10) <= 1);
}

#[test]
fn grouping_stops_a_model_from_being_scored_on_patients_that_it_knows() {
    let scratch = Scratch::new();
    scratch.write("p.rules", patient_theory()).write("p.csv", patients());
    let inner = |flags: &str| {
        scratch.json(&format!("train p.rules p.csv -o m.kbann {flags}"))["out_of_fold"]["accuracy"].as_f64()
    };
    assert!(inner("").unwrap() > 0.9 && inner("--group patient").unwrap() < 0.7);
    let outer =
        |flags: &str| scratch.json(&format!("cv p.rules p.csv --folds 3 {flags}"))["accuracy"].as_f64().unwrap();
    assert!(outer("") > 0.85 && outer("--group patient") < 0.7);
    assert!(
        scratch.fails("cv p.rules p.csv --group sick").contains("10 folds need at least 10 groups, and there are 2")
    );
}

#[test]
fn class_weights_and_thresholds_trade_precision_for_recall() {
    let mut random = random(1, 0);
    let mut row = |_| {
        let risk: f64 = random.random_range(0.0..1.0);
        format!("{risk},{}\n", random.random_bool(0.6 * risk * risk))
    };
    let scratch = Scratch::new();
    scratch.write("d.csv", format!("risk,sick\n{}", (0..800).map(&mut row).collect::<String>()));
    scratch
        .write("t.rules", "input risk: number. output sick: bool. sick if risk > 0.9. fixed not sick if risk < 0.05.");
    let recall =
        |flags: &str| scratch.json(&format!("eval m.kbann d.csv {flags}"))["classes"][1]["recall"].as_f64().unwrap();
    for flags in ["--class-weight balanced", "--class-weight true=5 --recipe network"] {
        scratch.ok(&format!("train t.rules d.csv -o m.kbann {flags}"));
        assert!(recall("") > 0.65, "{flags}");
    }
    scratch.ok("train t.rules d.csv -o m.kbann");
    assert!(recall("") < 0.45 && recall("--threshold 0.15") > 0.7 && recall("--threshold false=0.85") > 0.7);
    let answers = scratch.run_with_input("predict m.kbann - --threshold 0.000001", "risk\n0.01\n0.3\n").stdout;
    assert_eq!(answers, "sick\nfalse\ntrue\n");
    assert!(scratch.fails("train t.rules d.csv -o m.kbann --class-weight ill=2").contains("no class `ill`"));
    assert_eq!(scratch.run("eval m.kbann d.csv --threshold 0").code, 2);
}

#[test]
fn a_learning_curve_sets_the_recipe_beside_the_rules_and_a_plain_network() {
    let command = "cv theories/financial-wrong-constants.rules examples/data/financial-test.csv --folds 3";
    let scratch = Scratch::new();
    let curve = &scratch.json(&format!("{command} --train-rows 20,300"))["curve"];
    let accuracy = |figures: &serde_json::Value| figures["accuracy"].as_f64().unwrap();
    assert!(accuracy(&curve[1]) > accuracy(&curve[0]) + 0.05, "{curve}");
    assert!(accuracy(&curve[1]) > accuracy(&curve[1]["plain"]) && accuracy(&curve[1]) > accuracy(&curve[1]["theory"]));
    assert!(scratch.fails(&format!("{command} --train-rows 900")).contains("cannot train on 900 rows"));
}

#[test]
fn the_summary_judges_each_rule_and_a_blend_can_be_trained_again() {
    let scratch = Scratch::new();
    let text = data::theory_text("financial") + "invest_stocks if annual_debt > 22000.\ninvest_stocks if income < 0.\n";
    scratch.write("t.rules", &text);
    let summary = scratch.json("train t.rules examples/data/financial-test.csv -o m.kbann");
    let verdict = |line: usize| {
        summary["rules"].as_array().unwrap().iter().find(|rule| rule["line"] == line).unwrap()["verdict"].clone()
    };
    let last = text.lines().count();
    assert_eq!([verdict(12), verdict(last - 1), verdict(last)], ["helps", "hurts", "never holds"]);
    assert!(scratch.ok("show m.kbann").contains("expert refined rules"));
    let again = scratch.json("train m.kbann examples/data/financial-train.csv -o again.kbann");
    assert!(again["out_of_fold"].is_null() && again["training_accuracy"].as_f64().unwrap() > 0.98, "{again}");
}
