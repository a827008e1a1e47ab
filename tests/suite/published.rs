//! The shipped theories give the known counts on the public tables, and training reaches the known scores.

use std::sync::Arc;

use kbann::evaluate::Confusion;
use kbann::model::Expert;
use kbann::model::network::Network;
use kbann::model::symbolic::{Evaluator, RowSet, Truths};
use kbann::table::{Examples, ReadOptions, read_examples};
use kbann::theory::schema::MISSING;
use kbann::theory::{ConditionId, Theory};
use kbann::train::{CrossValidation, Recipe, Splits, TrainOptions, cross_validate};

use crate::{clients, data};

/// The theory's score, having checked that its network gives the same answers.
fn score(theory: &Arc<Theory>, examples: &Examples) -> Confusion {
    let answers = Expert::from(theory.clone()).answers(&examples.table);
    let compiled = Expert::from(Network::compile(theory.clone()).unwrap()).answers(&examples.table);
    assert!(answers.iter().zip(compiled).all(|(&own, compiled)| own == MISSING || own == compiled));
    Confusion::new(&examples.labels, &answers)
}

fn truths(theory: &Theory, condition: ConditionId, examples: &Examples) -> Truths {
    Evaluator::new(theory, &[condition], &[]).evaluate(&examples.table).truths.remove(0)
}

fn predicate(theory: &Theory, name: &str) -> ConditionId {
    theory.predicates().find(|(_, predicate)| predicate.name == name).unwrap().1.definition
}

#[test]
#[ignore = "needs the public tables"]
fn promoter_counts() {
    let theory = data::theory("promoters");
    let examples = data::examples("promoters.csv", theory.schema());
    let promoters = RowSet::from_fn(examples.rows(), |row| examples.labels[row] == 0);
    let counts = ["minus_35", "minus_10", "conformation", "contact", "promoter"].map(|name| {
        let holds = truths(&theory, predicate(&theory, name), &examples).holds;
        (holds.count_shared(&promoters), holds.without(&promoters).count())
    });
    assert_eq!(counts, [(13, 1), (27, 1), (12, 0), (4, 0), (0, 0)]);
    let confusion = score(&theory, &examples);
    assert_eq!((confusion.correct(), confusion.rows()), (53, 106));

    let columns = Some(["class", "name", "sequence"].map(String::from).to_vec());
    let published = std::fs::File::open(data::table("promoters.data")).unwrap();
    let options = ReadOptions { columns, ..ReadOptions::default() };
    assert_eq!(read_examples(published, theory.schema(), &options).unwrap().0, examples);
}

#[test]
#[ignore = "needs the public tables"]
fn splice_counts() {
    let theory = data::theory("splice");
    let examples = data::examples("splice.csv", theory.schema());
    let named = ["ei_stop", "ie_stop", "pyrimidine_rich"].map(|name| predicate(&theory, name));
    let classes = theory.decision().choices[..2].iter().map(|choice| choice.condition);
    let counts = named.into_iter().chain(classes).map(|condition| {
        let truths = truths(&theory, condition, &examples);
        (truths.holds.count(), truths.unknown().count())
    });
    assert_eq!(counts.collect::<Vec<_>>(), [(412, 1), (865, 3), (1661, 1), (31, 1), (331, 3)]);
    let confusion = score(&theory, &examples);
    assert_eq!((confusion.correct(), confusion.unknown(), confusion.rows()), (1986, 3, 3190));
    assert_eq!(confusion.by_class(3).iter().map(|class| class.rows).collect::<Vec<_>>(), [767, 768, 1655]);
    let (length, bases) = examples.table.sequences(kbann::theory::schema::InputId(0));
    assert_eq!(bases.chunks(length).filter(|row| row.iter().any(|bases| !bases.is_power_of_two())).count(), 15);
}

#[test]
#[ignore = "needs the public tables"]
fn mushroom_errors_after_each_rule() {
    let whole = data::theory("mushrooms");
    let examples = data::examples("mushroom.csv", whole.schema());
    let errors = whole.rules().map(|(_, rule)| {
        let so_far = Theory::parse("mushrooms", &whole.source().text()[..rule.span.end as usize]).unwrap();
        8124 - score(&Arc::new(so_far), &examples).correct()
    });
    assert_eq!(errors.collect::<Vec<_>>(), [120, 48, 8, 0]);
}

#[test]
#[ignore = "needs the public tables"]
fn census_and_car_counts() {
    let cases = [
        ("census", "adult-train.csv", 27_425, 32_561),
        ("census", "adult-test.csv", 13_736, 16_281),
        ("cars", "car.csv", 1344, 1728),
    ];
    for (name, table, correct, rows) in cases {
        let theory = data::theory(name);
        let examples = data::examples(table, theory.schema());
        let confusion = score(&theory, &examples);
        assert_eq!((confusion.correct(), confusion.rows()), (correct, rows), "{table}");
    }
}

#[test]
fn financial_experts_have_their_known_scores() {
    let examples = clients::examples(clients::advisor().schema(), 200_000, 7, 0.0);
    let near = |rows: usize, percent: f64| assert!((rows as f64 / 2000.0 - percent).abs() < 0.35, "{rows}, {percent}");
    near(examples.labels.iter().filter(|&&label| label == 1).count(), 62.6);
    let right = ["expert-1", "expert-2", "expert-3", "expert-4", "wrong-constants"].map(|name| {
        let answers = Expert::from(data::theory(&format!("financial-{name}"))).answers(&examples.table);
        RowSet::from_fn(examples.rows(), |row| answers[row] == examples.labels[row])
    });
    right.iter().zip([66.0, 70.4, 82.4, 72.0, 85.1]).for_each(|(rows, percent)| near(rows.count(), percent));
    for (first, second, percent) in [(0, 1, 85.2), (0, 2, 92.3), (1, 2, 96.9)] {
        near(right[first].or(&right[second]).count(), percent);
    }
    assert_eq!(right[0].or(&right[3]).count(), examples.rows());
}

#[test]
fn the_shipped_financial_files_are_the_generator_s() {
    for (name, rows, seed) in [("train", 300, 1), ("test", 1000, 2)] {
        let shipped = std::fs::read_to_string(data::repository().join(format!("examples/data/financial-{name}.csv")));
        assert_eq!(shipped.unwrap().replace('\r', ""), clients::csv(rows, seed, 0.0));
    }
}

fn validate(name: &str, recipe: Recipe, daid: bool, folds: usize, repeats: usize) -> CrossValidation {
    let theory = Expert::from(data::theory(name));
    let examples = data::examples(&format!("{name}.csv"), theory.schema());
    let options = TrainOptions { recipe, daid, ..TrainOptions::default() };
    cross_validate(&theory, &examples, &options, Splits { folds, repeats, train_rows: None }, &|_| {}).unwrap()
}

#[test]
#[ignore = "needs the public tables"]
fn daid_lowers_error_and_effort_on_promoters() {
    let plain = validate("promoters", Recipe::Classic, false, 10, 11);
    let guided = validate("promoters", Recipe::Classic, true, 10, 11);
    assert!(
        guided.accuracy().value >= plain.accuracy().value + 0.02,
        "{:?}, {:?}",
        guided.accuracy(),
        plain.accuracy()
    );
    assert!(3.0 * guided.epochs() <= plain.epochs(), "{}, {}", guided.epochs(), plain.epochs());
}

#[test]
#[ignore = "needs the public tables"]
fn one_motif_with_a_variable_spacer_finds_most_promoters() {
    let theory = data::theory("promoters-spacer");
    let examples = data::examples("promoters.csv", theory.schema());
    assert!(score(&theory, &examples).accuracy() > 0.8);
    let options = TrainOptions { recipe: Recipe::Network, ..TrainOptions::default() };
    let splits = Splits { folds: 10, repeats: 3, train_rows: None };
    let validation = cross_validate(&theory.into(), &examples, &options, splits, &|_| {}).unwrap();
    assert!(validation.accuracy().value > 0.9, "{:?}", validation.accuracy());
}

#[test]
#[ignore = "needs the public tables"]
fn the_network_recipe_reaches_the_published_best() {
    let cases = [("promoters", 10, 11, 0.03), ("promoters", 106, 1, 4.01 / 106.0), ("splice", 10, 1, 0.038)];
    for (name, folds, repeats, most_error) in cases {
        let validation = validate(name, Recipe::Network, false, folds, repeats);
        assert!(1.0 - validation.accuracy().value <= most_error, "{name}, {folds} folds: {:?}", validation.accuracy());
    }
}
