//! Reads M-of-N rules off a network's weights, after Towell and Shavlik.
//!
//! Each unit becomes a rule: its weak links are dropped, and the rest are rounded into a few groups that are counted.
//! The rules' thresholds are then refitted to the network's own answers, since its units were never quite on or off.

use rand::RngExt;

use super::descent::Search;
use super::draft::Draft;
use super::outline::Outline;
use super::pruning::{crisp_sums, pruned};
use super::quorums::{Writer, antecedents};
use crate::learn::{Random, random};
use crate::model::most_probable;
use crate::network::Network;
use crate::symbolic::Decider;
use crate::table::{Column, Examples, Table};
use crate::theory::{Rejected, Theory};

/// The rows on which the network is questioned: some as they are, and the others mixed from two.
const QUESTIONS: usize = 6000;
/// The chance that a mixed row takes a cell, or a base, from its second row.
const MIXED_SHARE: f64 = 0.25;
/// The length that the rules may have even if the theory was shorter than half of it.
const LEAST_LENGTH: usize = 24;
/// A link that moves the outputs by less than this share of the most important one is never kept.
const FAINTEST: f64 = 0.01;

#[derive(Clone, Debug)]
pub struct Extraction {
    pub theory: Theory,
    /// The share of the table's rows on which the rules answer as the network does.
    pub fidelity: f64,
    /// How many antecedents the rules have, with each letter of a motif as one.
    pub length: usize,
    /// The same for the theory that the network was made from.
    pub original_length: usize,
}

/// Rules that imitate a network on rows like these, and are at most twice as long as its theory.
///
/// # Errors
/// If the rules would pass one of the language's limits.
pub fn extract(network: &Network, table: &Table, seed: u64) -> Result<Extraction, Rejected> {
    let answers = |table: &Table| most_probable(&network.probabilities(table));
    let questions = questions(network, table, &mut random(seed, 0));
    let examples = Examples { labels: answers(&questions), table: questions, groups: None };
    let original_length = antecedents(network.theory());

    let rough = rough_rules(network, &examples.table, (2 * original_length).max(LEAST_LENGTH))?;
    let outline = Outline::new(&rough, &examples);
    let theory = Search::tuned(Draft::new(&outline)).theory(&[]).unwrap_or_else(|| rough.clone());
    let (own, theirs) = (Decider::new(&theory).answers(table), answers(table));
    let agreed = own.iter().zip(&theirs).filter(|(own, theirs)| own == theirs).count();
    Ok(Extraction {
        fidelity: agreed as f64 / table.rows().max(1) as f64,
        length: antecedents(&theory),
        original_length,
        theory,
    })
}

/// The rules for as many of the network's most important links as fit in `length` antecedents.
fn rough_rules(network: &Network, table: &Table, length: usize) -> Result<Theory, Rejected> {
    let theory = network.theory();
    let reference = theory.decision().default.map_or(0, usize::from);
    let (sums, writer) = (crisp_sums(network, table, reference), Writer::new(network, table));
    let most = sums.iter().flat_map(|sum| &sum.terms).fold(f64::MIN_POSITIVE, |most, term| term.importance.max(most));
    let mut least = most * FAINTEST;
    loop {
        let text = writer.text(&pruned(&sums, &network.graph().outputs, least), reference);
        let rules = Theory::parse(theory.source().name(), text)?;
        if antecedents(&rules) <= length || least > most || !least.is_finite() {
            return Ok(rules);
        }
        least *= 1.1;
    }
}

/// A small table says little of where a network's boundary lies, but the network can label as many rows as are wanted.
fn questions(network: &Network, table: &Table, random: &mut Random) -> Table {
    let rows = table.rows();
    if rows == 0 || rows >= QUESTIONS {
        return table.select(&(0..rows.min(QUESTIONS)).map(|row| row * rows / QUESTIONS).collect::<Vec<_>>());
    }
    let seconds: Vec<usize> = (0..QUESTIONS).map(|_| random.random_range(0..rows)).collect();
    let mut source =
        |row: usize| if row >= rows && random.random_bool(MIXED_SHARE) { seconds[row] } else { row % rows };
    let columns = network.theory().schema().inputs_by_id().map(|(input, _)| match &**table.column(input) {
        Column::Numbers(numbers) => Column::Numbers((0..QUESTIONS).map(|row| numbers[source(row)]).collect()),
        Column::Codes(codes) => Column::Codes((0..QUESTIONS).map(|row| codes[source(row)]).collect()),
        &Column::Sequences { length, ref bases } => {
            let mixed = (0..QUESTIONS * length).map(|at| bases[source(at / length) * length + at % length]);
            Column::Sequences { length, bases: mixed.collect() }
        }
    });
    Table::new(QUESTIONS, columns.collect::<Vec<_>>())
}
