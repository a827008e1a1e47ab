//! Regenerates Tables 2 to 5 of Romero and Obradović's "Comparison of Symbolic and Connectionist Approaches to Local
//! Experts Integration". Each figure is the mean accuracy over 10 seeds, with the paper's in brackets.
//!
//! As in the paper, networks learn from 1,000 rows, trees from 120, 200, 300 and 500, and all are tested on 10,000.
//!
//! `cargo run --release --example integration_paper`

mod clients;
#[allow(dead_code, reason = "no public table is needed here")]
mod public;

use kbann::evaluate::{Confusion, Mean, Scorecard, Temperament};
use kbann::integrate::{Candidate, IntegrateOptions, Method, Roster, integrate};
use kbann::present::Grid;
use kbann::table::Examples;
use kbann::theory::{Theory, print};
use public::Outcome;
use rayon::prelude::*;

const SEEDS: u64 = 10;
const TREE_ROWS: [usize; 4] = [120, 200, 300, 500];

#[derive(Clone, Copy, PartialEq)]
enum Column {
    Bound,
    Tree,
    Cooperative,
    Fixed,
    Dynamic,
    HiddenGate,
    Hierarchy,
    Auto,
}

/// One seed's rows.
struct Trial {
    seed: u64,
    train: Examples,
    test: Examples,
}

/// `1` to `4` are the pruned experts, `NN` is a new network, and `yes` and `no` always say so.
fn candidate(name: &str) -> Outcome<(String, Candidate)> {
    let constant = |rule: &str| Theory::parse(name, print::declarations(clients::advisor().schema()) + rule);
    let candidate = match name {
        "NN" => Candidate::NewNetwork(4),
        "yes" => Candidate::Given(constant("invest_stocks if true.")?.into()),
        "no" => Candidate::Given(constant("")?.into()),
        number => Candidate::Given(public::theory(&format!("financial-expert-{number}"))?),
    };
    Ok((name.to_string(), candidate))
}

fn roster(experts: &str) -> Outcome<Roster> {
    Ok(Roster::new(experts.split('+').map(candidate).collect::<Outcome<_>>()?, None)?)
}

impl Trial {
    fn scorecard(&self, roster: &Roster, column: Column, rows: usize) -> Outcome<Scorecard> {
        let options = IntegrateOptions {
            goal: Default::default(),
            method: match column {
                Column::Bound | Column::Tree => Method::Tree,
                Column::Cooperative => Method::Cooperative,
                Column::Auto => Method::Auto,
                _ => Method::Competitive,
            },
            freeze: column == Column::Fixed,
            gate_hidden: if column == Column::HiddenGate { 8 } else { 0 },
            hierarchy: if column == Column::Hierarchy { 3 } else { 0 },
            seed: self.seed,
            learn: false,
        };
        let mixture = integrate(roster, &self.train.select(&(0..rows).collect::<Vec<_>>()), &options, &|_| {})?;
        Ok(Scorecard::new(&mixture.expert, &self.test))
    }

    fn percent(&self, roster: &Roster, column: Column) -> Outcome<f64> {
        let sizes = if column == Column::Tree { &TREE_ROWS[..] } else { &[self.train.rows()] };
        let mut total = 0.0;
        for &rows in sizes {
            let card = self.scorecard(roster, column, rows)?;
            total += if column == Column::Bound { card.reachable } else { card.confusion.correct() } as f64;
        }
        Ok(100.0 * total / (sizes.len() * self.test.rows()) as f64)
    }
}

fn table(trials: &[Trial], title: &str, columns: &[(Column, &str)], rows: &[(&str, &[f64])]) -> Outcome {
    let mut grid = Grid::new(1);
    grid.row(["experts"].into_iter().chain(columns.iter().map(|column| column.1)));
    for (experts, paper) in rows {
        let roster = roster(experts)?;
        let cell = |(place, (column, _)): (usize, &(Column, &str))| {
            let scores: Outcome<Vec<f64>> = trials.par_iter().map(|trial| trial.percent(&roster, *column)).collect();
            let theirs = paper.get(place).map(|figure| format!(" ({figure:.2})")).unwrap_or_default();
            Ok(format!("{:.2}{theirs}", Mean::of(scores?).value))
        };
        let cells: Outcome<Vec<String>> = columns.par_iter().enumerate().map(cell).collect();
        grid.row([experts.to_string()].into_iter().chain(cells?));
    }
    println!("{title}\n\n{grid}");
    Ok(())
}

fn experts_alone(trials: &[Trial]) -> Outcome {
    let (roster, mut card) = (roster("1+2+3+4+NN")?, Scorecard::default());
    let cards = trials.par_iter().map(|trial| trial.scorecard(&roster, Column::Tree, trial.train.rows()));
    cards.collect::<Outcome<Vec<_>>>()?.iter().for_each(|own| card += own);
    let papers = [("1", 65, 100), ("2", 69, 100), ("3", 82, 100), ("4", 73, 0), ("NN", 87, 57)];
    let mut grid = Grid::new(2);
    grid.row(["expert", "type", "accuracy", "false negatives, % of errors"]);
    for ((name, accuracy, negatives), score) in papers.into_iter().zip(&card.members) {
        let own: &Confusion = &score.confusion;
        let own_negatives = 100.0 * own.count(1, 0) as f64 / (own.rows() - own.correct()) as f64;
        let figures =
            [format!("{:.1} ({accuracy})", 100.0 * own.accuracy()), format!("{own_negatives:.0} ({negatives})")];
        grid.row([name, Temperament::of(own, Some(0)).name()].map(String::from).into_iter().chain(figures));
    }
    println!("Table 2: the experts alone\n\n{grid}");
    Ok(())
}

fn main() -> Outcome {
    let advisor = clients::advisor();
    let rows = |rows, seed| clients::examples(advisor.schema(), rows, seed, 0.0);
    let trial = |seed| Trial { seed, train: rows(1000, 100 + seed), test: rows(10_000, 200 + seed) };
    let trials: Vec<Trial> = (0..SEEDS).map(trial).collect();
    let (bound, tree) = ((Column::Bound, "upper bound"), (Column::Tree, "tree"));
    let (cooperative, competitive) = ((Column::Cooperative, "cooperative"), (Column::Fixed, "competitive"));
    let (fixed, dynamic) = ((Column::Fixed, "competitive, fixed"), (Column::Dynamic, "competitive, dynamic"));

    experts_alone(&trials)?;
    let pairs: [(&str, &[f64]); 4] = [
        ("1+2", &[86.05, 67.75, 86.05, 85.78]),
        ("1+3", &[90.37, 68.60, 90.37, 90.02]),
        ("2+3", &[95.56, 70.00, 95.56, 94.53]),
        ("1+4", &[100.0, 68.60, 58.62, 90.60]),
    ];
    table(&trials, "Table 3: two experts", &[bound, tree, cooperative, competitive], &pairs)?;
    let with_network: [(&str, &[f64]); 2] =
        [("3+NN", &[94.11, 74.05, 72.10, 89.00, 93.24]), ("4+NN", &[96.62, 66.10, 78.21, 91.45, 95.33])];
    table(&trials, "Table 4: an expert and a network", &[bound, tree, cooperative, fixed, dynamic], &with_network)?;
    let triples: [(&str, &[f64]); 4] = [
        ("1+2+NN", &[99.60, 76.20, 93.79, 96.47]),
        ("1+3+NN", &[97.71, 83.11, 88.40, 94.70]),
        ("2+3+NN", &[98.73, 76.13, 88.51, 96.98]),
        ("1+4+NN", &[100.0, 74.52, 91.63, 94.52]),
    ];
    table(&trials, "Table 5: two experts and a network", &[bound, cooperative, fixed, dynamic], &triples)?;
    // A tree that chooses between the two constant experts is a plain decision tree for the problem.
    let baselines = [(Column::Tree, "plain tree"), (Column::Fixed, "gate")];
    table(&trials, "The paper's baselines, which have no knowledge", &baselines, &[("yes+no", &[74.75, 72.0])])?;
    let beyond =
        [(Column::HiddenGate, "--gate-hidden 8"), (Column::Hierarchy, "--hierarchy 3"), (Column::Auto, "auto")];
    table(
        &trials,
        "Beyond the paper",
        &beyond,
        &["1+2", "1+4", "1+NN", "2+NN", "3+NN", "4+NN"].map(|own| (own, &[][..])),
    )
}
