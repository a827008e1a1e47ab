//! Grows a new rule or exception for one gate, by a beam search over conjunctions.

use fearless_simd::{Level, dispatch};

use super::site::{Proposal, Site};
use super::vocabulary::{Antecedent, AntecedentGroup, Reusable};
use crate::model::symbolic::RowSet;
use crate::refine::graph::{DraftNode, Move, Syntax};
use crate::theory::Head;

const BEAM: usize = 4;
/// How deep exceptions to exceptions may go.
const DEEPEST: usize = 3;
/// The variables that the best conjunction in the beam passes on to the others, which try no more.
const SHORTLIST: usize = 16;

/// A conjunction, with the rows that it would fix and those that it would break.
#[derive(Clone)]
struct BeamEntry<'v> {
    antecedents: Vec<(&'v Antecedent, bool)>,
    /// Each in sets of one weight.
    fixes: Vec<(f64, RowSet)>,
    breaks: Vec<(f64, RowSet)>,
    cost: f64,
}

/// A conjunction of the beam with one more antecedent.
#[derive(Clone, Copy)]
struct Extension<'v> {
    of: usize,
    variable: &'v AntecedentGroup,
    antecedent: &'v Antecedent,
    negated: bool,
    counts: [f64; 2],
    score: f32,
}

impl<'v> BeamEntry<'v> {
    fn precision(&self) -> f32 {
        let total = |sets: &[(f64, RowSet)]| sets.iter().map(|(weight, set)| weight * set.count() as f64).sum::<f64>();
        total(&self.fixes) as f32 / (total(&self.fixes) + total(&self.breaks)) as f32
    }

    fn with(&self, extension: &Extension<'v>) -> BeamEntry<'v> {
        let Extension { variable, antecedent, negated, .. } = *extension;
        let holds = if negated { variable.known.without(&antecedent.holds) } else { antecedent.holds.clone() };
        let within = |sets: &[(f64, RowSet)]| sets.iter().map(|(weight, set)| (*weight, set.and(&holds))).collect();
        BeamEntry {
            antecedents: [&self.antecedents[..], &[(antecedent, negated)]].concat(),
            fixes: within(&self.fixes),
            breaks: within(&self.breaks),
            cost: self.cost + antecedent.cost,
        }
    }

    /// Of one variable's antecedents, the one that gains most information, and the one that fixes most on balance.
    #[inline(always)]
    fn extend(
        &self,
        of: usize,
        variable: &'v AntecedentGroup,
        [at_start, so_far]: [f32; 2],
    ) -> [Option<Extension<'v>>; 2] {
        let known = self.count(&variable.known);
        let mut best: [Option<Extension>; 2] = [None; 2];
        for antecedent in &variable.antecedents {
            let inside = self.count(&antecedent.holds);
            for (negated, counts) in [(false, inside), (true, [known[0] - inside[0], known[1] - inside[1]])] {
                if counts[0] <= 0.0 || (counts[0] as f32) <= so_far * (counts[0] + counts[1]) as f32 {
                    continue;
                }
                let information = counts[0] as f32 * (smoothed_precision(counts, at_start) / at_start).ln();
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
    fn count(&self, rows: &RowSet) -> [f64; 2] {
        let mut counts = [0.0; 2];
        for (count, sets) in counts.iter_mut().zip([&self.fixes, &self.breaks]) {
            for (weight, set) in sets {
                let mut shared = 0;
                for (word, other) in rows.words().iter().zip(set.words()) {
                    shared += (word & other).count_ones() as usize;
                }
                *count += weight * shared as f64;
            }
        }
        counts
    }
}

/// The share of rows that are fixed, drawn a little towards a prior.
#[inline(always)]
fn smoothed_precision([fixes, breaks]: [f64; 2], prior: f32) -> f32 {
    (fixes as f32 + prior) / (fixes + breaks + 1.0) as f32
}

/// The addition to a gate that saves most, even if it saves nothing: refitting may yet make it pay.
pub(super) fn grow(
    site @ Site { draft, id, costs, around, .. }: Site,
    vocabulary: &[AntecedentGroup],
) -> Option<Proposal> {
    let mut beam = vec![empty_conjunction(site)?];
    let reusable = around.reusable.get_or_init(|| Reusable::new(draft, costs.variable));
    let everything: Vec<&AntecedentGroup> = vocabulary.iter().chain(reusable.usable_in(draft, id)).collect();
    let saving = |[fixes, breaks]: [f64; 2]| site.saving(fixes - breaks);
    let (at_start, mut best) = (beam[0].precision(), None::<(f64, BeamEntry)>);
    for _ in 0..draft.room(id) {
        let (mut variables, mut extensions) = (everything.clone(), Vec::new());
        for (index, conjunction) in beam.iter().enumerate() {
            let (precisions, mut found) = ([at_start, conjunction.precision()], Vec::with_capacity(variables.len()));
            dispatch!(Level::new(), _simd => for variable in &variables {
                found.push(conjunction.extend(index, variable, precisions));
            });
            for extension in found.iter().filter_map(|found| found[1].as_ref()).filter(|it| it.score > 0.0) {
                let saving = saving(extension.counts) - conjunction.cost - extension.antecedent.cost;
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
        // One is pruned if it would not beat the best even with another antecedent that left it breaking no row.
        let least = best.as_ref().map_or(f64::MIN, |best| best.0) + costs.variable;
        let can_win = |extension: &&Extension| {
            let cost = beam[extension.of].cost + extension.antecedent.cost;
            extension.counts[1] > 0.0 && saving([extension.counts[0], 0.0]) - cost > least
        };
        beam = extensions.iter().filter(can_win).take(BEAM).map(|it| beam[it.of].with(it)).collect();
    }
    let (saving, conjunction) = best?;
    let antecedents = conjunction.antecedents.iter().map(|&(it, negated)| DraftNode { negated, ..it.node.clone() });
    Some(Proposal { saving, step: Move::Add(id, antecedents.collect()) })
}

fn empty_conjunction<'v>(site @ Site { draft, id, costs, .. }: Site) -> Option<BeamEntry<'v>> {
    let gate =
        site.node.gate().filter(|_| draft.ancestors(id).filter(|&it| !draft.is_written(it)).count() < DEEPEST)?;
    // A crisp mistake lies in one rule, and is best fixed there.
    if gate.members.is_empty() && matches!(site.node.syntax, Syntax::Rules(Head::Exception(_))) {
        return None;
    }
    let ([wanted, unwanted], [given, withheld]) = (site.critical.under(!gate.any), gate.opposition(site.truths()));
    let (fixes, breaks, cost) = (wanted.without(given), unwanted.and(withheld), costs.addition(id));
    let can_pay = site.saving(site.weights().sum(&fixes)) > cost + costs.variable;
    let [fixes, breaks] = [fixes, breaks].map(|rows| site.weights().split(rows));
    can_pay.then_some(BeamEntry { antecedents: Vec::new(), fixes, breaks, cost })
}
