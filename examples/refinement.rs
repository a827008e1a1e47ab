//! Measures `refine`: its test error and its time, on made-up clients and on the public tables in `KBANN_DATA`.
//!
//! `cargo run --release --example refinement [NAME]` runs all cases, or prints the rules found in those that match.

mod clients;

use std::error::Error;
use std::path::Path;
use std::time::Instant;

use kbann::evaluate::Mean;
use kbann::learn::{random, stratified_folds};
use kbann::refine::search;
use kbann::symbolic::Decider;
use kbann::table::{Examples, ReadOptions, read_examples};
use kbann::theory::Theory;

type Outcome<T> = Result<T, Box<dyn Error>>;

/// Rows to refine on, and rows to test on.
type Split = (Examples, Examples);

const SEEDS: u64 = 10;

fn main() -> Outcome<()> {
    println!("{:48} {:>8} {:>8} {:>8} {:>8}", "", "before %", "after %", "changes", "ms");
    for name in ["", "-expert-1", "-expert-2", "-expert-3", "-expert-4", "-wrong-constants"] {
        let theory = shipped(&format!("financial{name}"))?;
        financial(&format!("financial{name}"), &theory);
    }
    financial("financial without rules", &keeping(&shipped("financial")?, 0)?);
    let Some(folder) = std::env::var_os("KBANN_DATA") else { return Ok(()) };
    let table = |theory: &Theory, name: &str| -> Outcome<Examples> {
        let file = std::fs::File::open(Path::new(&folder).join(name))?;
        Ok(read_examples(file, theory.schema(), &ReadOptions::default())?.0)
    };
    for (name, file) in [("promoters", "promoters.csv"), ("splice", "splice.csv"), ("cars", "car.csv")] {
        let theory = shipped(name)?;
        let examples = table(&theory, file)?;
        measure(&format!("{name}, 10-fold"), &theory, folds(&examples).into_iter());
        measure(&format!("{name} without rules, 10-fold"), &keeping(&theory, 0)?, folds(&examples).into_iter());
        measure(&format!("{name}, 50 rows"), &theory, samples(&examples, &examples, 50));
    }
    let odor = keeping(&shipped("mushrooms")?, 1)?;
    let mushrooms = table(&odor, "mushroom.csv")?;
    measure("mushrooms from odor, all rows", &odor, [(mushrooms.clone(), mushrooms)].into_iter());
    let census = shipped("census")?;
    let (train, test) = (table(&census, "adult-train.csv")?, table(&census, "adult-test.csv")?);
    for rows in [50, 200, 1000, 4000] {
        measure(&format!("census, {rows} rows"), &census, samples(&train, &test, rows));
    }
    measure("census without rules, 4000 rows", &keeping(&census, 0)?, samples(&train, &test, 4000));
    measure("census, all rows", &census, [(train, test)].into_iter());
    Ok(())
}

fn shipped(name: &str) -> Outcome<Theory> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("theories/{name}.rules"));
    Ok(Theory::parse(name, std::fs::read_to_string(path)?)?)
}

/// A theory with only its first few rules.
fn keeping(theory: &Theory, rules: usize) -> Outcome<Theory> {
    let end = theory.rules().nth(rules).map_or(usize::MAX, |(_, rule)| rule.span.start as usize);
    Ok(Theory::parse(theory.source().name(), theory.source().text().get(..end).unwrap_or(theory.source().text()))?)
}

fn financial(name: &str, theory: &Theory) {
    let test = clients::examples(theory.schema(), 20_000, SEEDS, 0.0);
    for noise in [0.0, 0.1] {
        let splits = (0..SEEDS).map(|seed| (clients::examples(theory.schema(), 1000, seed, noise), test.clone()));
        measure(&format!("{name}, {}% noise", noise * 100.0), theory, splits);
    }
}

fn folds(examples: &Examples) -> Vec<Split> {
    let folds = stratified_folds(&examples, 10, &mut random(0, 0));
    folds.iter().map(|fold| (examples.select(&fold.train), examples.select(&fold.test))).collect()
}

/// Random samples of `train`. If `test` is the same table, each is tested on the rows that it leaves.
fn samples<'a>(train: &'a Examples, test: &'a Examples, rows: usize) -> impl Iterator<Item = Split> + 'a {
    (0..SEEDS).map(move |seed| {
        let mut order: Vec<usize> = (0..train.rows()).collect();
        rand::seq::SliceRandom::shuffle(&mut order[..], &mut random(seed, 0));
        (
            train.select(&order[..rows]),
            if std::ptr::eq(train, test) { test.select(&order[rows..]) } else { test.clone() },
        )
    })
}

fn measure(name: &str, theory: &Theory, splits: impl Iterator<Item = Split>) {
    let filter = std::env::args().nth(1);
    if filter.as_ref().is_some_and(|filter| !name.contains(filter)) {
        return;
    }
    let runs = splits.map(|(train, test)| {
        let start = Instant::now();
        let refined = search(theory, &train);
        let milliseconds = start.elapsed().as_secs_f64() * 1e3;
        if filter.is_some() {
            println!("{}test error {:.2}%\n", refined.theory.source().text(), error(&refined.theory, &test));
        }
        [error(theory, &test), error(&refined.theory, &test), refined.changes.len() as f64, milliseconds]
    });
    let runs: Vec<_> = runs.collect();
    let [before, after, changes, time] = [0, 1, 2, 3].map(|figure| Mean::of(runs.iter().map(|run| run[figure])).value);
    println!("{name:48} {before:8.2} {after:8.2} {changes:8.1} {time:8.1}");
}

fn error(theory: &Theory, examples: &Examples) -> f64 {
    let answers = Decider::new(theory).answers(&examples.table);
    100.0 * answers.iter().zip(&examples.labels).filter(|(answer, label)| answer != label).count() as f64
        / examples.rows() as f64
}
