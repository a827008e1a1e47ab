//! Measures `refine`: its test error and its time, on made-up clients and on the public tables in `KBANN_DATA`.
//!
//! `cargo run --release --example refinement [NAME]` runs all cases, or prints the rules found in those that match.

mod clients;

use std::error::Error;
use std::path::Path;
use std::time::Instant;

use kbann::evaluate::Mean;
use kbann::learn::{random, stratified_folds};
use kbann::model::symbolic::Decider;
use kbann::refine::{extract, search};
use kbann::table::{Examples, ReadOptions, read_examples};
use kbann::theory::{Number, Theory};
use kbann::train::{Recipe, TrainOptions, train};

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
    uneven_constants()?;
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
    let (known, test) = (table(&census, "adult-train.csv")?, table(&census, "adult-test.csv")?);
    for rows in [50, 200, 1000, 4000] {
        measure(&format!("census, {rows} rows"), &census, samples(&known, &test, rows));
    }
    measure("census without rules, 4000 rows", &keeping(&census, 0)?, samples(&known, &test, 4000));
    measure("census, all rows", &census, [(known.clone(), test.clone())].into_iter());

    println!("\n{:48} {:>8} {:>8} {:>8} {:>8}", "rules that imitate a network", "agree %", "error %", "length", "ms");
    for (name, file) in [("promoters", "promoters.csv"), ("splice", "splice.csv"), ("cars", "car.csv")] {
        let theory = shipped(name)?;
        read_off(&format!("{name} network, 10-fold"), &theory, folds(&table(&theory, file)?).into_iter())?;
    }
    read_off("census network, 4000 rows", &census, samples(&known, &test, 4000))?;
    let theory = shipped("financial-wrong-constants")?;
    let clients = |rows, seed| clients::examples(theory.schema(), rows, seed, 0.0);
    read_off("financial network", &theory, (0..SEEDS).map(|seed| (clients(1000, seed), clients(20_000, SEEDS))))?;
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

/// True constants that are not round, so that a taste for round numbers is no help. One is written rightly.
fn uneven_constants() -> Outcome<()> {
    const TRUE: [f64; 4] = [5130.0, 24300.0, 9.6, 0.317];
    const RIGHT: &str = "4170 * dependents";
    let text = shipped("financial-wrong-constants")?.source().text().replace("4000 * dependents", RIGHT);
    let pairs = ["7000", "20000", "8", "0.40"].into_iter().zip(TRUE);
    let truth = pairs.fold(text.clone(), |text, (old, new)| text.replace(&format!("= {old}."), &format!("= {new}.")));
    let (theory, truth) = (Theory::parse("written", text)?, Decider::new(&Theory::parse("true", truth)?));
    let clients = |rows, seed, noise| {
        let [clean, noisy] = [0.0, noise].map(|noise| clients::examples(theory.schema(), rows, seed, noise));
        let flips = clean.labels.iter().zip(&noisy.labels).map(|(clean, noisy)| clean ^ noisy);
        let labels = truth.answers(&clean.table).into_iter().zip(flips).map(|(answer, flip)| answer ^ flip).collect();
        Examples { labels, ..clean }
    };
    for noise in [0.0, 0.1] {
        let name = format!("financial, uneven constants, {}% noise", noise * 100.0);
        if !is_chosen(&name) {
            continue;
        }
        let test = clients(20_000, SEEDS, 0.0);
        measure(&name, &theory, (0..SEEDS).map(|seed| (clients(1000, seed, noise), test.clone())));
        let (mut misses, mut kept) = (Vec::new(), 0);
        for seed in 0..SEEDS {
            let refined = search(&theory, &clients(1000, seed, noise)).theory;
            for ((_, formula), wanted) in refined.formulas().zip(TRUE) {
                let Number::Constant(value) = refined[formula.definition] else { return Err("a constant".into()) };
                misses.push(100.0 * (value / wanted - 1.0).abs());
            }
            kept += usize::from(refined.source().text().contains(RIGHT));
        }
        let miss = Mean::of(misses).value;
        println!("    the wrong constants end {miss:.2}% off; the right one stays in {kept} of {SEEDS} runs");
    }
    Ok(())
}

fn folds(examples: &Examples) -> Vec<Split> {
    let folds = stratified_folds(examples, 10, &mut random(0, 0));
    folds.iter().map(|fold| (examples.select(&fold.train()), examples.select(&fold.test))).collect()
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
    if !is_chosen(name) {
        return;
    }
    let runs = splits.map(|(train, test)| {
        let start = Instant::now();
        let refined = search(theory, &train);
        let milliseconds = start.elapsed().as_secs_f64() * 1e3;
        show(&refined.theory, &test);
        [error(theory, &test), error(&refined.theory, &test), refined.changes.len() as f64, milliseconds]
    });
    print_means(name, &runs.collect::<Vec<_>>());
}

/// On the test rows: how often the rules agree with the network, and their error. Length is a multiple of the theory's.
fn read_off(name: &str, theory: &Theory, splits: impl Iterator<Item = Split>) -> Outcome<()> {
    if !is_chosen(name) {
        return Ok(());
    }
    let mut runs = Vec::new();
    for (known, test) in splits {
        let options = TrainOptions {
            recipe: Recipe::Network,
            goal: kbann::evaluate::GoalOptions::plain_accuracy(),
            ..TrainOptions::default()
        };
        let expert = train(&theory.clone().into(), &known, &options, &|_| {})?.expert;
        let start = Instant::now();
        let rules = extract(&expert, &known, 0)?.ok_or("the rows have the model's columns")?;
        let milliseconds = start.elapsed().as_secs_f64() * 1e3;
        show(&rules.theory, &test);
        let imitated = Examples { labels: expert.answers(&test.table), ..test.clone() };
        let length = rules.length as f64 / rules.original_length as f64;
        runs.push([100.0 - error(&rules.theory, &imitated), error(&rules.theory, &test), length, milliseconds]);
    }
    print_means(name, &runs);
    Ok(())
}

fn is_chosen(name: &str) -> bool {
    std::env::args().nth(1).is_none_or(|chosen| name.contains(&chosen))
}

fn show(theory: &Theory, test: &Examples) {
    if std::env::args().len() > 1 {
        println!("{}test error {:.2}%\n", theory.source().text(), error(theory, test));
    }
}

fn print_means(name: &str, runs: &[[f64; 4]]) {
    let means = [0, 1, 2, 3].map(|figure| format!(" {:8.2}", Mean::of(runs.iter().map(|run| run[figure])).value));
    println!("{name:48}{}", means.concat());
}

fn error(theory: &Theory, examples: &Examples) -> f64 {
    let answers = Decider::new(theory).answers(&examples.table);
    100.0 * answers.iter().zip(&examples.labels).filter(|(answer, label)| answer != label).count() as f64
        / examples.rows() as f64
}
