//! The rules as a network that ranks rows by how firmly they hold. It needs a table, for each number's scale, but no labels.

use std::sync::Arc;

use ndarray::{ArrayView1, Axis};

use super::activity::{Activity, Sum, add_links, logit, scaled};
use crate::learn::motifs::fit_motifs;
use crate::learn::spline::add_knots;
use crate::model::network::{
    DenseFeature, Encoding, Graph, Link, Network, Role, Signal, Slope, TooLarge, Translation, Unit, translate_softly,
};
use crate::model::{Expert, Policy, Provenance, Scorer};
use crate::table::{Examples, Table};
use crate::theory::Theory;

/// The weight of each antecedent.
const OMEGA: f32 = 5.0;

/// Of each number's spline.
const INTERVALS: usize = 8;

/// What one deviation of a class's own unit's logit, and one of its tally, add to the class's logit.
const BY_LOGIT: f32 = 0.18;
const BY_TALLY: f32 = 0.27;

/// More rows would not change a scale.
const MAX_ROWS: usize = 20_000;

/// A model that answers as the rules do, and whose probabilities rank the rows by how firmly they hold.
///
/// The table gives only the scale of each number, and needs no labels. So the probabilities are not frequencies.
pub fn compile_softly(theory: Arc<Theory>, table: &Table) -> Result<Expert, TooLarge> {
    let table = table.bind(theory.schema()).map_or_else(|_| Table::empty(theory.schema()), |table| table.into_owned());
    let sample = table.select(&Vec::from_iter((0..table.rows()).step_by(table.rows().div_ceil(MAX_ROWS).max(1))));
    let scorer = Scorer::Network(SoftRules::new(&theory, &sample, None)?.network.into());
    let policy = Policy { keeps_rules: true, ..Policy::default() };
    Ok(Expert::new(theory, scorer, policy, Provenance::default()).with_background(&table))
}

pub(super) struct SoftRules {
    /// The rules' units, and then an output layer whose logits have a mean of zero on the table.
    pub network: Network,
    /// For each of those logits, standardised.
    pub tallies: Vec<Sum>,
}

impl SoftRules {
    pub fn new(theory: &Arc<Theory>, table: &Table, labelled: Option<&Examples>) -> Result<SoftRules, TooLarge> {
        let mut encoding = Encoding::new(theory.schema());
        add_knots(&mut encoding, theory.schema(), table, INTERVALS);
        let Translation { mut encoding, mut graph, .. } =
            translate_softly(theory, encoding, table, OMEGA, Slope::Gentle)?;
        labelled.into_iter().for_each(|examples| fit_motifs(&mut encoding, &mut graph, theory, examples));
        for choice in theory.decision().choices.iter().filter(|&&choice| !theory.bodies(choice).is_empty()) {
            encoding.add_dense(DenseFeature::Step(choice.condition));
        }
        let rules = Network::new(theory.clone(), encoding, graph)?;
        let (mut graph, activity) = (rules.graph().clone(), Activity::of(&rules, table));

        // Two classes need only the difference between their logits.
        let per_logit = |of_class: &dyn Fn(usize) -> Sum| match graph.outputs[..] {
            [first, second] => vec![scaled(&of_class(first), -1.0).chain(of_class(second)).collect()],
            _ => graph.outputs.iter().map(|&output| of_class(output)).collect::<Vec<Sum>>(),
        };
        let logits = standardised(per_logit(&|output| logit(&graph.units[output])), &activity);
        let tallies = standardised(per_logit(&|output| tally(&rules, output)), &activity);
        let size = if logits.len() == 1 { 2.0 } else { 1.0 };
        let sum = |(logit, tally): (&Sum, &Sum)| {
            scaled(logit, size * BY_LOGIT).chain(scaled(tally, size * BY_TALLY)).collect()
        };
        let sums: Vec<Sum> = logits.iter().zip(&tallies).map(sum).collect();

        let (classes, values) = (std::mem::take(&mut graph.outputs), activity.sums(&sums));
        for ((&class, sum), values) in classes[classes.len() - sums.len()..].iter().zip(sums).zip(values.columns()) {
            let name = format!("logit of {}", graph.units[class].name.trim_end_matches(" by default"));
            let mut unit = Unit { bias: -values.mean().unwrap_or(0.0), ..Unit::new(name, None, Role::Open) };
            add_links(&mut unit, sum);
            let output = graph.push(unit);
            graph.outputs.push(output);
        }
        Ok(SoftRules { network: Network::new(theory.clone(), rules.encoding().clone(), graph)?, tallies })
    }
}

/// Each sum in units of its deviation on the rows. One that hardly varies there may do so on others, and is not blown up.
fn standardised(sums: Vec<Sum>, activity: &Activity) -> Vec<Sum> {
    let values = activity.sums(&sums);
    let of_sum = |(sum, values): (&Sum, ArrayView1<f32>)| {
        let largest = sum.iter().fold(1e-6f32, |most, term| most.max(term.1.abs()));
        let deviation = if values.is_empty() { 0.0 } else { values.std(0.0) };
        scaled(sum, 1.0 / deviation.max(0.2 * largest)).collect()
    };
    sums.iter().zip(values.axis_iter(Axis(1))).map(of_sum).collect()
}

/// The antecedents that speak for an output, less those that speak against it, however deep they lie.
///
/// A rule's antecedents share its part equally. The default class has the others' antecedents against it.
fn tally(rules: &Network, output: usize) -> Sum {
    let (Graph { units, outputs }, indicators) = (rules.graph(), rules.encoding().indicators());
    let (mut tally, mut parts) = (Sum::new(), vec![0.0f32; output + 1]);
    parts[output] = 1.0;
    for (index, unit) in units[..=output].iter().enumerate().rev() {
        let part = parts[index];
        if part == 0.0 || unit.role == Role::Threshold {
            tally.extend((part != 0.0).then_some((Signal::Unit(index), part)));
            continue;
        }
        let is_class = |signal| matches!(signal, Signal::Unit(from) if outputs.contains(&from));
        let (classes, antecedents): (Vec<&Link>, Vec<&Link>) = unit.links.iter().partition(|link| is_class(link.from));
        let tests = antecedents.chunk_by(|left, right| match (left.from, right.from) {
            (Signal::Sparse(left), Signal::Sparse(right)) => {
                indicators[left].attribute() == indicators[right].attribute()
            }
            // The four bases under one letter of a moving motif.
            (_, Signal::Dense(right)) => {
                matches!(rules.encoding().dense()[right], DenseFeature::MotifBase { base, .. }
                    if (1..=base).any(|back| left.from == Signal::Dense(right - back)))
            }
            _ => false,
        });
        let share = part / OMEGA / tests.count().max(1) as f32;
        for link in if antecedents.is_empty() { classes } else { antecedents } {
            match link.from {
                Signal::Unit(from) => parts[from] += share * link.weight,
                input => tally.push((input, share * link.weight)),
            }
        }
    }
    tally
}
