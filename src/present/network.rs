//! A network's size, and what `show` prints of it: its units and their strongest links, by rule name.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::{Value, json};

use super::{Figures, Grid, count};
use crate::model::Expert;
use crate::model::network::{DenseFeature, Link, Network, Role, Signal, Unit};
use crate::theory::{NumberId, Theory};

/// The size of a network.
pub struct Shape<'a>(pub &'a Network);

impl Shape<'_> {
    fn added_links(&self) -> usize {
        self.0.graph().units.iter().flat_map(|unit| &unit.links).filter(|link| link.added).count()
    }

    fn inputs(&self) -> usize {
        self.0.encoding().indicators().len() + self.0.encoding().dense().len()
    }
}

impl fmt::Display for Shape<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (graph, added) = (self.0.graph(), self.added_links());
        let (inputs, units) = (count(self.inputs(), "input"), count(graph.units.len(), "unit"));
        let (layers, links) = (count(graph.depth(), "layer"), count(graph.link_count() - added, "link"));
        write!(out, "{inputs}, {units} in {layers}, {links} from the rules")?;
        if added > 0 { writeln!(out, " and {}", count(added, "added link")) } else { writeln!(out) }
    }
}

impl Figures for Shape<'_> {
    fn json(&self) -> Value {
        let graph = self.0.graph();
        json!({
            "inputs": self.inputs(),
            "units": graph.units.len(),
            "layers": graph.depth(),
            "links": graph.link_count(),
            "added_links": self.added_links(),
        })
    }
}

pub(super) struct NetworkOutline<'a> {
    pub expert: &'a Expert,
    pub network: &'a Network,
    pub top: usize,
}

impl fmt::Display for NetworkOutline<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let network = self.network;
        let theory = network.theory();
        write!(out, "network of {}", theory.source().name())?;
        match self.expert.training() {
            Some(training) => writeln!(
                out,
                ", trained by `{}` on {}, seed {}",
                training.procedure.name(),
                count(training.rows, "row"),
                training.seed
            )?,
            None => writeln!(out, ", untrained")?,
        }
        write!(out, "{}", Shape(network))?;
        let guarantees = guarantees(theory);
        if !guarantees.is_empty() {
            writeln!(out, "\nthese rules overrule the network:")?;
            guarantees.iter().try_for_each(|rule| writeln!(out, "  {rule}"))?;
        }
        let (hidden, named): (Vec<&Unit>, _) = network.graph().units.iter().partition(|unit| unit.role == Role::Relu);
        for unit in named {
            let (gain, kind) = (unit.log_gain.exp(), role_name(unit.role));
            writeln!(out, "\n{}  [{kind}, bias {:+.2}]", unit.name, gain * unit.bias)?;
            let mut motifs = BTreeMap::<NumberId, BTreeMap<usize, [f32; 4]>>::new();
            for link in self.shown_links(unit) {
                if let Signal::Dense(index) = link.from
                    && let DenseFeature::MotifBase { motif, letter, base, .. } = network.encoding().dense()[index]
                {
                    motifs.entry(motif).or_default().entry(letter).or_default()[base] = gain * link.weight;
                    continue;
                }
                let note = if link.added { "  (added)" } else { "" };
                writeln!(out, "  {:+7.2}  {}{note}", gain * link.weight, source_name(network, link.from))?;
            }
            for (motif, letters) in motifs {
                let Some(motif) = theory.moving_motif(motif) else { continue };
                let [range, text] = theory.print_motif(motif);
                writeln!(out, "  {text} at its best placement in {range}:\n{:>16}{:>7}{:>7}{:>7}", 'A', 'C', 'G', 'T')?;
                for (index, letter) in motif.tested().enumerate() {
                    let weights =
                        letters.get(&index).copied().unwrap_or_default().map(|weight| format!("{weight:+7.2}"));
                    writeln!(out, "{:>9}{}", letter.allowed.letter(), weights.concat())?;
                }
            }
        }
        if !hidden.is_empty() {
            writeln!(
                out,
                "\n{} come from no rule; `--format json` lists their links",
                count(hidden.len(), "hidden unit")
            )?;
        }
        if !network.suggestions().is_empty() {
            let mut grid = Grid::new(2);
            grid.row(["rule", "antecedent", "weight / ω"]);
            for (rule, antecedent, strength) in self.suggestions(network) {
                grid.row([rule.to_string(), antecedent, format!("{strength:+.2}")]);
            }
            write!(out, "\nDAID's strongest suggestions\n{grid}")?;
        }
        Ok(())
    }
}

impl Figures for NetworkOutline<'_> {
    fn json(&self) -> Value {
        let network = self.network;
        let units = network.graph().units.iter().map(|unit| {
            let gain = unit.log_gain.exp();
            let link = |link: &Link| {
                json!({"from": network.describe(link.from), "weight": gain * link.weight, "added": link.added})
            };
            json!({
                "name": unit.name,
                "line": unit.line,
                "kind": role_name(unit.role),
                "bias": gain * unit.bias,
                "links": self.shown_links(unit).map(link).collect::<Vec<_>>(),
            })
        });
        let suggestions = self.suggestions(network);
        let suggestions = suggestions.map(|it| json!({"rule": it.0, "antecedent": it.1, "strength": it.2}));
        json!({
            "kind": "network",
            "shape": Shape(network).json(),
            "training": self.expert.training().map(|training| {
                json!({"recipe": training.procedure.name(), "seed": training.seed, "rows": training.rows, "epochs": training.epochs})
            }),
            "guarantees": guarantees(network.theory()),
            "units": units.collect::<Vec<_>>(),
            "suggestions": suggestions.collect::<Vec<_>>(),
        })
    }
}

impl NetworkOutline<'_> {
    /// The rule's own links, then the strongest added ones.
    fn shown_links<'u>(&self, unit: &'u Unit) -> impl Iterator<Item = &'u Link> {
        let (added, written): (Vec<&Link>, Vec<&Link>) = unit.links.iter().partition(|link| link.added);
        written.into_iter().chain(strongest(added, self.top))
    }

    fn suggestions<'n>(&self, network: &'n Network) -> impl Iterator<Item = (&'n str, String, f32)> {
        network.suggestions().iter().take(self.top.saturating_mul(2)).map(|it| {
            (&*network.graph().units[it.unit].name, network.describe(Signal::Sparse(it.indicator)), it.strength)
        })
    }
}

/// The heaviest few of the links that would not print as zero.
pub(super) fn strongest(mut links: Vec<&Link>, count: usize) -> Vec<&Link> {
    links.retain(|link| link.weight.abs() >= 0.005);
    links.sort_by(|left, right| right.weight.abs().total_cmp(&left.weight.abs()));
    links.truncate(count);
    links
}

fn source_name(network: &Network, signal: Signal) -> String {
    let is_score = |index: usize| matches!(network.encoding().dense()[index], DenseFeature::ZScore(..));
    match signal {
        Signal::Dense(index) if is_score(index) => format!("{} (per standard deviation)", network.describe(signal)),
        _ => network.describe(signal),
    }
}

fn role_name(role: Role) -> &'static str {
    match role {
        Role::Open | Role::Inner => "rule",
        Role::Fixed => "fixed rule",
        Role::Threshold => "threshold",
        Role::Hidden | Role::Relu => "no rule",
    }
}

/// The vetoes and the output's fixed rules.
fn guarantees(theory: &Theory) -> Vec<String> {
    theory
        .rules()
        .filter(|(_, rule)| rule.fixed && theory.is_output(rule.head))
        .map(|(id, _)| theory.print_rule(id))
        .collect()
}
