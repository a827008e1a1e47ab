//! Integrates the splice-junction theory, its trained network and a plain network, and scores them on held-out rows.
//!
//! `KBANN_DATA=... cargo run --release --example splice_experts`

mod public;

use kbann::evaluate::Scorecard;
use kbann::integrate::{Candidate, IntegrateOptions, Method, Roster, integrate};
use kbann::learn::{random, stratified_folds};
use kbann::model::network::Network;
use kbann::present::{Grid, percent};
use public::Outcome;

fn main() -> Outcome {
    let (theory, examples) = public::load("splice", "splice.csv")?;
    let network = Network::compile(theory.theory().clone())?;
    let candidates = [
        ("theory", Candidate::Given(theory)),
        ("its network", Candidate::Given(network.into())),
        ("mlp:8", Candidate::NewNetwork(8)),
    ];
    let mut grid = Grid::new(1);
    grid.row(["method"].into_iter().chain(candidates.iter().map(|own| own.0)).chain(["upper bound", "mixture"]));
    let roster = Roster::new(candidates.map(|(name, candidate)| (name.to_string(), candidate)).to_vec(), None)?;
    for method in [Method::Auto, Method::Competitive, Method::Cooperative, Method::Tree] {
        // The network is trained inside each fold, so that no expert has seen a test row.
        let options = IntegrateOptions { method, learn: true, ..IntegrateOptions::default() };
        let mut card = Scorecard::default();
        for fold in stratified_folds(&examples, 5, &mut random(0, 0)) {
            let mixture = integrate(&roster, &examples.select(&fold.train()), &options, &|_| {})?;
            card += &Scorecard::new(&mixture.expert, &examples.select(&fold.test));
        }
        let alone = card.members.iter().map(|member| member.confusion.accuracy());
        let scores = alone.chain([card.reachable as f64 / examples.rows() as f64, card.confusion.accuracy()]);
        grid.row([method.name().to_string()].into_iter().chain(scores.map(percent)));
    }
    print!("Accuracy by five-fold cross-validation\n\n{grid}");
    Ok(())
}
