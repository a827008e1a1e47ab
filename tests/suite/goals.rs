//! Goals are met on rows that a model has not seen, and with none a rare class is still caught.

use kbann::evaluate::{ClassWeights, GoalOptions};
use kbann::integrate::{IntegrateOptions, Request, Roster, integrate};
use kbann::learn::random;
use kbann::model::Expert;
use kbann::table::{Examples, ReadOptions, read_examples};
use kbann::theory::schema::InputId;
use kbann::train::{Recipe, TrainOptions, train};
use rand::RngExt;
use rayon::prelude::*;

use crate::data::examples_from;
use crate::generate::parse;

const THEORY: &str = "input a, b: number. output bad: bool. bad if a > 0.8.";

/// About one row in nine is bad, and `risk` is its true chance.
fn loans(rows: usize, seed: u64) -> String {
    let random = &mut random(seed, 0);
    let mut row = |_| {
        let [a, b]: [f64; 2] = random.random();
        let risk = 1.0 / (1.0 + (5.6 - 3.0 * a - 3.0 * b).exp());
        format!("{a},{b},{risk},{}\n", random.random_bool(risk))
    };
    "a,b,risk,bad\n".to_owned() + &(0..rows).map(&mut row).collect::<String>()
}

fn examples(rows: usize, seed: u64) -> Examples {
    examples_from(&loans(rows, seed), parse(THEORY).schema())
}

fn trained(theory: &str, examples: &Examples, recipe: Recipe, goal: GoalOptions) -> Result<Expert, String> {
    let options = TrainOptions { recipe, goal, ..TrainOptions::default() };
    train(&parse(theory).into(), examples, &options, &|_| {}).map(|it| it.expert).map_err(|error| error.to_string())
}

/// The recall of bad rows, the share of rows that are called bad, and the share of errors.
fn figures(expert: &Expert, examples: &Examples) -> [f64; 3] {
    let answers = expert.answers(&examples.table);
    let count = |wanted: fn(u16, u16) -> bool| {
        examples.labels.iter().zip(&answers).filter(|&(&label, &answer)| wanted(label, answer)).count() as f64
    };
    let recall = count(|label, answer| label & answer == 1) / count(|label, _| label == 1);
    [recall, count(|_, answer| answer == 1), count(|label, answer| label != answer)]
        .map(|figure| if figure > 1.0 { figure / examples.rows() as f64 } else { figure })
}

fn bounds(min_recall: &[f64], max_rate: &[f64]) -> GoalOptions {
    let named = |shares: &[f64]| shares.iter().map(|&share| ("true".to_owned(), share)).collect();
    GoalOptions { class_weights: None, min_recall: named(min_recall), max_rate: named(max_rate) }
}

#[test]
fn a_recall_and_a_rate_are_met_on_unseen_rows_within_a_point_over_twenty_tables() {
    let unseen = examples(20_000, 99);
    for (goal, figure, wanted) in [(bounds(&[0.95], &[]), 0, 0.95), (bounds(&[], &[0.1]), 1, 0.1)] {
        let of_seed =
            |seed| figures(&trained(THEORY, &examples(1500, seed), Recipe::Network, goal.clone()).unwrap(), &unseen);
        let mean = (0..20u64).into_par_iter().map(|seed| of_seed(seed)[figure]).sum::<f64>() / 20.0;
        assert!((mean - wanted).abs() < 0.01, "{mean} for {wanted}");
    }
}

#[test]
fn with_no_goal_a_model_catches_what_the_rules_do_with_fewer_errors() {
    let (seen, unseen) = (examples(3000, 1), examples(20_000, 99));
    let [recall, _, errors] = figures(&parse(THEORY).into(), &unseen);
    for recipe in [Recipe::Auto, Recipe::Network] {
        let safe = trained(THEORY, &seen, recipe, GoalOptions::default()).unwrap();
        let plain = trained(THEORY, &seen, recipe, GoalOptions::plain_accuracy()).unwrap();
        let ([safe_recall, _, safe_errors], [plain_recall, ..]) = (figures(&safe, &unseen), figures(&plain, &unseen));
        assert!(safe_recall > recall - 0.01 && safe_errors < errors && plain_recall < recall - 0.1, "{recipe:?}");
        assert_eq!(safe.probabilities(&unseen.table), plain.probabilities(&unseen.table));
        assert_eq!(Expert::from_bytes(&safe.to_bytes()).unwrap().answers(&unseen.table), safe.answers(&unseen.table));
    }
}

#[test]
fn a_few_rows_of_a_rare_class_do_not_make_a_model_flag_everything() {
    let unseen = examples(2000, 99);
    for (seed, recipe) in (0..12).zip([Recipe::Auto, Recipe::Network, Recipe::Plain].into_iter().cycle()) {
        let model = trained(THEORY, &examples(40, seed), recipe, GoalOptions::default()).unwrap();
        assert!(figures(&model, &unseen)[1] < 0.4, "{recipe:?}, seed {seed}");
    }
}

#[test]
fn a_cost_puts_the_threshold_where_the_two_errors_cost_the_same() {
    let class_weights = Some(ClassWeights::Named(vec![("true".into(), 4.0)]));
    let rows = examples(1000, 2);
    let model =
        trained(THEORY, &rows, Recipe::Network, GoalOptions { class_weights, ..GoalOptions::default() }).unwrap();
    let prediction = model.predict(&rows.table);
    let mut pairs = prediction.answers.iter().zip(prediction.probabilities.column(1));
    assert!(pairs.all(|(&answer, &probability)| (answer == 1) == (probability > 0.2)));
}

#[test]
fn an_impossible_goal_gives_the_nearest_that_can_be_met() {
    let rows = examples(1000, 3);
    let nearest = |rules: &str, goal| -> f64 {
        let error = trained(&format!("{THEORY} {rules}"), &rows, Recipe::Network, goal).unwrap_err();
        assert!(error.contains("cannot be met"), "{error}");
        error.rsplit(' ').next().unwrap().parse().unwrap()
    };
    let meets = |rules: &str, goal| trained(&format!("{THEORY} {rules}"), &rows, Recipe::Network, goal).is_ok();
    let (veto, fixed) = ("fixed not bad if b > 0.9.", "fixed bad if b > 0.7.");
    let [recall, rate, both] =
        [nearest(veto, bounds(&[0.99], &[])), nearest(fixed, bounds(&[], &[0.1])), nearest("", bounds(&[0.9], &[0.1]))];
    assert!(meets(veto, bounds(&[recall], &[])) && !meets(veto, bounds(&[recall + 0.002], &[])));
    assert!(meets(fixed, bounds(&[], &[rate])) && !meets(fixed, bounds(&[], &[rate - 0.002])));
    assert!(meets("", bounds(&[both], &[0.1])));
}

#[test]
fn row_weights_undo_a_sample_that_favours_the_rare_class() {
    let all = examples(8000, 4);
    let mut sample = all.select(&Vec::from_iter((0..all.rows()).filter(|&row| all.labels[row] == 1 || row % 8 == 0)));
    sample.weights = Some(sample.labels.iter().map(|&label| if label == 1 { 1.0 } else { 8.0 }).collect());
    let share = all.class_rows(2)[1] / all.rows() as f64;
    for recipe in [Recipe::Auto, Recipe::Network, Recipe::Plain] {
        let model = trained(THEORY, &sample, recipe, GoalOptions::plain_accuracy()).unwrap();
        let mean = f64::from(model.probabilities(&all.table).column(1).mean().unwrap());
        assert!((mean - share).abs() < 0.02, "{recipe:?}: {mean} for {share}");
    }
}

#[test]
fn integration_keeps_another_system_s_true_probabilities() {
    let csv = loans(2000, 5);
    let read = |schema: &_| read_examples(csv.as_bytes(), schema, &ReadOptions::default()).map(|read| read.0);
    let requests = [Request::Given(parse(THEORY).into()), Request::Columns(vec!["risk".into()])];
    let roster = Roster::gather(requests.map(|request| (String::new(), request)).into(), None, read).unwrap();
    let rows = read(roster.schema()).unwrap();
    let mixture = integrate(&roster, &rows, &IntegrateOptions::default(), &|_| {}).unwrap().expert;
    let probabilities = mixture.probabilities(&rows.table);
    let gaps = rows
        .table
        .numbers(InputId(2))
        .iter()
        .zip(probabilities.column(1))
        .map(|(risk, &it)| (risk - f64::from(it)).abs());
    assert!(gaps.sum::<f64>() / 2000.0 < 0.01);
    assert!(figures(&mixture, &rows)[0] >= figures(&parse(THEORY).into(), &examples(2000, 5))[0]);
}
