//! Every kind of long work looks at the flag that stops it.

use std::fs::{self, File};

use kbann::integrate::{Candidate, IntegrateOptions, Roster, integrate};
use kbann::interrupt::{Interrupted, Interruptible};
use kbann::model::Expert;
use kbann::refine::refine;
use kbann::table::{ReadOptions, read_examples};
use kbann::theory::Theory;
use kbann::train::{Recipe, TrainOptions, train};

use crate::data::repository;

#[test]
fn stopped_threads_finish_no_training_and_no_search() {
    let text = fs::read_to_string(repository().join("theories/financial-expert-1.rules")).unwrap();
    let expert = Expert::from(Theory::parse("advisor", text).unwrap());
    let data = File::open(repository().join("examples/data/financial-train.csv")).unwrap();
    let (examples, _) = read_examples(data, expert.schema(), &ReadOptions::default()).unwrap();
    let threads = Interruptible::new(2).unwrap();
    let fit = |recipe| {
        threads.run(|| train(&expert, &examples, &TrainOptions { recipe, ..Default::default() }, &|_| {}).is_ok())
    };
    assert_eq!(fit(Recipe::Network), Ok(true));

    threads.stop();
    for recipe in [Recipe::Auto, Recipe::Network, Recipe::Classic, Recipe::Plain] {
        assert_eq!(fit(recipe), Err(Interrupted), "{recipe:?}");
    }
    assert_eq!(threads.run(|| refine(expert.theory(), &examples, 0, &|_| {}).folds), Err(Interrupted));
    let roster = Roster::new(vec![("advisor".into(), Candidate::Given(expert.clone())); 2], None).unwrap();
    let integrated = threads.run(|| integrate(&roster, &examples, &IntegrateOptions::default(), &|_| {}).is_ok());
    assert_eq!(integrated, Err(Interrupted));
}
