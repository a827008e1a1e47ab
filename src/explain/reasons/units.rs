//! Traces a network's answers down its rules' links, taking each unit as on or off.
//!
//! A source is a reason where its state pushes a unit towards the state that the unit is in.

use std::collections::BTreeMap;

use super::Reasons;
use crate::explain::activity::comes_from_rule;
use crate::explain::wording::shortened;
use crate::model::network::{DenseFeature, Network, Signal};
use crate::model::symbolic::RowSet;
use crate::table::Table;

pub(super) fn reasons(network: &Network, table: &Table) -> Reasons {
    let (graph, rows, features) = (network.graph(), table.rows(), network.encoder.encode(table));
    let mut on = vec![RowSet::empty(rows); graph.units.len()];
    let mut chosen = vec![RowSet::empty(rows); graph.outputs.len()];
    network.net.packed.forward_all(&features, |batch, pass| {
        for (unit, on) in on.iter_mut().enumerate() {
            batch.iter().zip(pass.activations(unit)).filter(|pair| *pair.1 > 0.5).for_each(|(&row, _)| on.insert(row));
        }
        for (lane, &row) in batch.iter().enumerate() {
            let chance = |output: &usize| pass.probabilities(*output)[lane];
            let best = (0..chosen.len()).rev().max_by(|left, right| chance(left).total_cmp(&chance(right)));
            chosen[best.unwrap_or_default()].insert(row);
        }
    });

    // Signals are ordered so that each unit comes after all its sources.
    let mut wanted: BTreeMap<Signal, RowSet> = graph.outputs.iter().map(|&it| Signal::Unit(it)).zip(chosen).collect();
    let states = |signal| match signal {
        Signal::Unit(unit) if comes_from_rule(&graph.units[unit]) => Some((on[unit].clone(), on[unit].complement())),
        Signal::Dense(index) if matches!(network.encoding().dense()[index], DenseFeature::Step(_)) => {
            let having = |value| RowSet::from_fn(rows, |row| features.dense()[[row, index]] == value);
            Some((having(1.0), having(0.0)))
        }
        _ => None,
    };
    let mut found = Vec::new();
    while let Some((signal, rows)) = wanted.pop_last() {
        let Some((is_on, is_off)) = states(signal).map(|(on, off)| (rows.and(&on), rows.and(&off))) else { continue };
        let links = if let Signal::Unit(unit) = signal { &graph.units[unit].links[..] } else { &[] };
        for link in links.iter().filter(|link| !link.added) {
            let Some((on, off)) = states(link.from) else { continue };
            let (raising, lowering) = if link.weight > 0.0 { (on, off) } else { (off, on) };
            let rows = is_on.and(&raising).or(&is_off.and(&lowering));
            if !rows.is_empty() {
                wanted.entry(link.from).and_modify(|earlier| *earlier = earlier.or(&rows)).or_insert(rows);
            }
        }
        found.extend([((signal, "holds"), is_on), ((signal, "fails"), is_off)]);
    }
    let describe = |&(signal, state): &(Signal, &str)| {
        // A cell that starts with a sign would be a formula to a spreadsheet.
        let name = shortened(&network.describe(signal));
        if name.starts_with(char::is_alphanumeric) { format!("{name} {state}") } else { format!("({name}) {state}") }
    };
    Reasons::gather(rows, &found, describe, "the network's weights")
}
