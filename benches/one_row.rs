//! Times one row by name, as a service scores it: `cargo bench --bench one_row`.

use divan::Bencher;
use kbann::model::Expert;
use kbann::table::{ReadOptions, read_examples};
use kbann::theory::Theory;
use kbann::train::{Recipe, TrainOptions, train};

fn main() {
    divan::main();
}

#[divan::bench(args = [None, Some(Recipe::Network), Some(Recipe::Auto)])]
fn predict_row(bencher: Bencher, recipe: Option<Recipe>) {
    let rules = Expert::from(Theory::parse("financial.rules", include_str!("../theories/financial.rules")).unwrap());
    let data = include_bytes!("../examples/data/financial-train.csv");
    let (examples, _) = read_examples(&data[..], rules.schema(), &ReadOptions::default()).unwrap();
    let trained = |recipe| train(&rules, &examples, &TrainOptions { recipe, ..TrainOptions::default() }, &|_| {});
    let model = recipe.map_or(rules.clone(), |recipe| trained(recipe).unwrap().expert);
    let row = [
        ("savings", 121_742.0.into()),
        ("dependents", 8.0.into()),
        ("income", 33_004.0.into()),
        ("assets", 596_974.0.into()),
        ("annual_debt", 4617.0.into()),
        ("earnings_steady", true.into()),
    ];
    bencher.bench(|| model.predict_row(row.clone()).unwrap());
}
