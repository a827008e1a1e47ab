//! Measures `diagnose`: plants one mistake in a true theory, and counts how often the first finding is on its line.
//!
//! `cargo run --release --example planted_mistakes [misses]`. With `KBANN_DATA` set it also uses the mushrooms.

mod planting;

use std::error::Error;

use kbann::learn::random;
use kbann::refine::diagnose;
use kbann::table::{ReadOptions, read_table};
use kbann::theory::Theory;
use planting::{Mistake, Trial};

const TRIALS: u64 = 100;

fn main() -> Result<(), Box<dyn Error>> {
    let mut cases = planting::cases();
    if let Some(folder) = std::env::var_os("KBANN_DATA") {
        let theory = Theory::parse("mushrooms", include_str!("../theories/mushrooms.rules"))?;
        let file = std::fs::File::open(std::path::Path::new(&folder).join("mushroom.csv"))?;
        let table = read_table(file, theory.schema(), &ReadOptions::default())?.0;
        cases.push((theory, table));
    }
    println!(
        "{:18}{} {:>9}",
        "% of trials",
        Mistake::ALL.map(|kind| format!("{:>10}", format!("{kind:?}"))).concat(),
        "Quiet"
    );
    for (theory, table) in &cases {
        print!("{:18}", theory.source().name());
        for mistake in Mistake::ALL {
            let trials: Vec<_> = (0..TRIALS).filter_map(|seed| Trial::new(theory, table, mistake, seed)).collect();
            match trials.iter().filter(|trial| is_found(trial)).count() {
                _ if trials.is_empty() => print!("{:>10}", "-"),
                found => print!("{:10.0}", 100.0 * found as f64 / trials.len() as f64),
            }
        }
        let is_quiet =
            |&seed: &u64| diagnose(theory, &planting::sample(theory, table, &mut random(seed, 1))).findings.is_empty();
        println!("{:10.0}", 100.0 * (0..TRIALS).filter(is_quiet).count() as f64 / TRIALS as f64);
    }
    Ok(())
}

fn is_found(trial: &Trial) -> bool {
    let (source, findings) = (trial.theory.source(), diagnose(&trial.theory, &trial.examples).findings);
    let is_found = findings.first().is_some_and(|first| source.line(first.diagnostic.span()) == trial.line);
    if !is_found && std::env::args().len() > 1 {
        let first = findings.first().map(|it| (source.line(it.diagnostic.span()), &it.diagnostic.message));
        eprintln!(
            "line {}: {}\n    {first:?}",
            trial.line,
            source.text().lines().nth(trial.line - 1).unwrap_or_default()
        );
    }
    is_found
}
