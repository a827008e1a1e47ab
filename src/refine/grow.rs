//! Grows a new rule or exception for one gate, by a beam search over conjunctions.

use fearless_simd::{Level, dispatch};

use super::draft::Draft;
use super::moves::{Move, Proposal};
use super::node::{Node, NodeId};
use super::stakes::Stakes;
use super::vocabulary::{Antecedent, Variable};
use crate::symbolic::RowSet;

const BEAM: usize = 4;
const MOST_ANTECEDENTS: usize = 5;
/// How deep exceptions to exceptions may go.
const DEEPEST: usize = 3;
/// The variables that the best conjunction in the beam passes on to the others, which try no more.
const SHORTLIST: usize = 16;

/// A conjunction, with the rows that it would correct and those that it would spoil.
#[derive(Clone)]
struct Conjunction<'v> {
    antecedents: Vec<(&'v Antecedent, bool)>,
    fixes: RowSet,
    breaks: RowSet,
    cost: f64,
}

/// A conjunction of the beam with one more antecedent.
#[derive(Clone, Copy)]
struct Extension<'v> {
    of: usize,
    variable: &'v Variable,
    antecedent: &'v Antecedent,
    negated: bool,
    counts: [usize; 2],
    score: f32,
}

impl<'v> Conjunction<'v> {
    fn with(&self, extension: &Extension<'v>) -> Conjunction<'v> {
        let Extension { variable, antecedent, negated, .. } = *extension;
        let holds = if negated { variable.known.without(&antecedent.holds) } else { antecedent.holds.clone() };
        Conjunction {
            antecedents: [&self.antecedents[..], &[(antecedent, negated)]].concat(),
            fixes: self.fixes.and(&holds),
            breaks: self.breaks.and(&holds),
            cost: self.cost + antecedent.cost,
        }
    }

    /// Of one variable's antecedents, the one that gains most information, and the one that corrects most on balance.
    #[inline(always)]
    fn extend(&self, of: usize, variable: &'v Variable, precisions: [f32; 2]) -> [Option<Extension<'v>>; 2] {
        let known = self.count(&variable.known);
        let mut best: [Option<Extension>; 2] = [None; 2];
        for antecedent in &variable.antecedents {
            let inside = self.count(&antecedent.holds);
            for (negated, counts) in [(false, inside), (true, [known[0] - inside[0], known[1] - inside[1]])] {
                let [at_start, so_far] = precisions;
                if counts[0] == 0 || (counts[0] as f32) <= so_far * (counts[0] + counts[1]) as f32 {
                    continue;
                }
                let information = counts[0] as f32 * (precision(counts, at_start) / at_start).ln();
                for (best, score) in best.iter_mut().zip([information, counts[0] as f32 - counts[1] as f32]) {
                    if best.is_none_or(|best| score > best.score) {
                        *best = Some(Extension { of, variable, antecedent, negated, counts, score });
                    }
                }
            }
        }
        best
    }

    #[inline(always)]
    fn count(&self, rows: &RowSet) -> [usize; 2] {
        let mut counts = [0; 2];
        for ((word, fixes), breaks) in rows.words().iter().zip(self.fixes.words()).zip(self.breaks.words()) {
            counts[0] += (word & fixes).count_ones() as usize;
            counts[1] += (word & breaks).count_ones() as usize;
        }
        counts
    }
}

/// The share of rows that are corrected, drawn a little towards a prior.
#[inline(always)]
fn precision([fixes, breaks]: [usize; 2], prior: f32) -> f32 {
    (fixes as f32 + prior) / (fixes + breaks + 1) as f32
}

impl Draft<'_> {
    /// The addition to a gate that saves most, even if it saves nothing: refitting may yet make it pay.
    pub fn grow(&self, gate: NodeId, stakes: &Stakes, vocabulary: &[Variable]) -> Option<Proposal> {
        let mut beam = vec![self.empty_conjunction(gate, stakes)?];
        let everything: Vec<&Variable> = vocabulary.iter().chain(self.reusable_in(gate)).collect();
        let share = |conjunction: &Conjunction| {
            conjunction.fixes.count() as f32 / (conjunction.fixes.count() + conjunction.breaks.count()) as f32
        };
        let (at_start, errors) = (share(&beam[0]), self.errors as f64);
        let now = self.errors_cost;
        let worth = |[fixes, breaks]: [usize; 2]| now - self.outline.errors_cost(errors - fixes as f64 + breaks as f64);
        let mut best: Option<(f64, Conjunction)> = None;
        for _ in 0..MOST_ANTECEDENTS {
            if beam.is_empty() {
                break;
            }
            let (mut variables, mut extensions) = (everything.clone(), Vec::new());
            for (index, conjunction) in beam.iter().enumerate() {
                let precisions = [at_start, share(conjunction)];
                let mut found = Vec::with_capacity(variables.len());
                dispatch!(Level::new(), _simd => for variable in &variables {
                    found.push(conjunction.extend(index, variable, precisions));
                });
                for extension in found.iter().filter_map(|found| found[1].as_ref()).filter(|it| it.score > 0.0) {
                    let saving = worth(extension.counts) - conjunction.cost - extension.antecedent.cost;
                    if best.as_ref().is_none_or(|best| saving > best.0) {
                        best = Some((saving, conjunction.with(extension)));
                    }
                }
                extensions.extend(found.iter().filter_map(|found| found[0]));
                extensions.sort_by(|one, other| other.score.total_cmp(&one.score));
                if index == 0 && variables.len() > 2 * SHORTLIST {
                    variables = extensions.iter().take(SHORTLIST).map(|extension| extension.variable).collect();
                }
            }
            extensions.dedup_by_key(|extension| extension.counts);
            // One that would not beat the best, even if another antecedent spared every row that it spoils, is given up.
            let least = best.as_ref().map_or(f64::MIN, |best| best.0) + self.outline.variable_cost;
            let has_hope = |extension: &&Extension| {
                let cost = beam[extension.of].cost + extension.antecedent.cost;
                extension.counts[1] > 0 && worth([extension.counts[0], 0]) - cost > least
            };
            beam = extensions.iter().filter(has_hope).take(BEAM).map(|it| beam[it.of].with(it)).collect();
        }
        let (saving, conjunction) = best?;
        let antecedents = conjunction.antecedents.iter().map(|&(it, negated)| Node { negated, ..it.node.clone() });
        Some(Proposal { saving, step: Move::Add { gate, antecedents: antecedents.collect() } })
    }

    fn empty_conjunction<'v>(&self, gate: NodeId, stakes: &Stakes) -> Option<Conjunction<'v>> {
        if !self.nodes[gate].is_open()
            || self.ancestors(gate).take_while(|&node| !self.outline.is_written(node)).count() >= DEEPEST
        {
            return None;
        }
        let (truths, any) = (&self.truths[gate], self.nodes[gate].gate()?.any);
        let (wanted, unwanted) = stakes.under(!any);
        let (given, withheld) = if any { (&truths.holds, &truths.fails) } else { (&truths.fails, &truths.holds) };
        let (fixes, breaks) = (wanted.without(given), unwanted.and(withheld));
        let cost = self.addition_cost(gate);
        let can_pay = self.worth(fixes.count() as f64) > cost + self.outline.variable_cost;
        can_pay.then_some(Conjunction { antecedents: Vec::new(), fixes, breaks, cost })
    }
}
