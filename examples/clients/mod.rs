//! Made-up clients for the financial advisor, labelled by its whole theory.
//!
//! Romero and Obradović give the rules but not the inputs' distribution. These independent, uniform ranges bring the
//! four pruned experts within 1.5 points of the scores in their Table 2.

use std::fmt::Write;

use kbann::model::Expert;
use kbann::table::{Examples, ReadOptions, read_examples, read_table};
use kbann::theory::Theory;
use kbann::theory::schema::Schema;
use rand::RngExt;

const INPUTS: &str = "savings,dependents,income,assets,annual_debt,earnings_steady";

pub fn advisor() -> Expert {
    Theory::parse("financial.rules", include_str!("../../theories/financial.rules")).expect("the theory checks").into()
}

/// A table of `rows` clients, in which each label is flipped with probability `noise`.
pub fn csv(rows: usize, seed: u64, noise: f64) -> String {
    let mut random = kbann::learn::random(seed, 0);
    let mut inputs = format!("{INPUTS}\n");
    for _ in 0..rows {
        let ranges = [0..=150_000, 0..=10, 30_000..=60_000, 0..=800_000, 0..=25_000];
        let [savings, dependents, income, assets, debt] = ranges.map(|range| random.random_range::<u32, _>(range));
        let steady = random.random_bool(0.7);
        writeln!(inputs, "{savings},{dependents},{income},{assets},{debt},{steady}").expect("a string takes any text");
    }
    let advisor = advisor();
    let (table, _) = read_table(inputs.as_bytes(), advisor.schema(), &ReadOptions::default()).expect("the rows read");
    let mut labelled = format!("{INPUTS},invest_stocks\n");
    for (line, answer) in inputs.lines().skip(1).zip(advisor.answers(&table)) {
        writeln!(labelled, "{line},{}", (answer == 1) != random.random_bool(noise)).expect("a string takes any text");
    }
    labelled
}

/// The same clients, read for an expert with this schema.
#[allow(dead_code, reason = "not every program that shares this module needs it")]
pub fn examples(schema: &Schema, rows: usize, seed: u64, noise: f64) -> Examples {
    read_examples(csv(rows, seed, noise).as_bytes(), schema, &ReadOptions::default()).expect("the rows read").0
}
