//! Times training on the public tables: `KBANN_DATA=... cargo bench --bench training`.

#[path = "../examples/public/mod.rs"]
mod public;

use divan::Bencher;
use kbann::train::{Recipe, Splits, TrainOptions, cross_validate, train};

fn main() {
    divan::main();
}

fn options(recipe: Recipe) -> TrainOptions {
    TrainOptions { recipe, ..TrainOptions::default() }
}

#[divan::bench(sample_count = 3)]
fn promoters_110_network_fits(bencher: Bencher) {
    let (theory, examples) = public::load("promoters", "promoters.csv").unwrap();
    let splits = Splits { folds: 10, repeats: 11, train_rows: None };
    bencher.bench(|| cross_validate(&theory, &examples, &options(Recipe::Network), splits, &|_| {}).unwrap());
}

#[divan::bench(args = [Recipe::Network, Recipe::Classic], sample_count = 10)]
fn splice_fit(bencher: Bencher, recipe: Recipe) {
    let (theory, examples) = public::load("splice", "splice.csv").unwrap();
    bencher.bench(|| train(&theory, &examples, &options(recipe), &|_| {}).unwrap());
}
