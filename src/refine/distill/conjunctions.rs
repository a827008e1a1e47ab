//! Finds short conjunctions that pick out the rows which gain by another answer, by a beam search over histograms.

use super::variables::{Test, UNKNOWN, Variable};
use crate::theory::schema::Code;

const BEAM: usize = 3;

/// A row, with what it would gain and what it would lose. One of the two is zero.
pub(super) type RowGain = (u32, [f32; 2]);

/// Antecedents that all must hold.
#[derive(Clone, Default)]
pub(super) struct Conjunction<'v> {
    pub tests: Vec<(&'v Variable, &'v Test)>,
    /// What the rows on which it holds gain in all.
    pub gain: f64,
}

impl<'v> Conjunction<'v> {
    pub fn price(&self) -> f64 {
        self.tests.iter().map(|(_, test)| test.price).sum()
    }

    fn with(&self, variable: &'v Variable, test: &'v Test, [gained, lost]: [f32; 2]) -> Conjunction<'v> {
        Conjunction { tests: [&self.tests[..], &[(variable, test)]].concat(), gain: f64::from(gained - lost) }
    }
}

/// What a conjunction is wanted for.
pub(super) struct Search<'v> {
    pub variables: &'v [Variable],
    /// The class that its rows would get.
    pub class: Code,
    /// The gain that a price of 1 takes.
    pub unit: f64,
}

impl<'v> Search<'v> {
    /// For each length up to `longest`, the one that gains most for its price.
    pub fn best_by_length(&self, row_gains: Vec<RowGain>, longest: usize) -> Vec<Conjunction<'v>> {
        let (mut beam, mut found) = (vec![(Conjunction::default(), row_gains)], Vec::new());
        for length in 1..=longest {
            let (mut best, mut promising) = (None::<(f64, Conjunction)>, Vec::new());
            for (index, (conjunction, row_gains)) in beam.iter().enumerate() {
                let before = row_gains.iter().fold([0.0; 2], |sum, it| [sum[0] + it.1[0], sum[1] + it.1[1]]);
                let paid = self.unit * conjunction.price();
                for variable in self.variables {
                    let mut most = (0.0, None);
                    for (test, after @ [gained, lost]) in self.tests(variable, row_gains) {
                        let profit = f64::from(gained - lost) - paid - self.unit * test.price;
                        if gained > 0.0 && best.as_ref().is_none_or(|best| profit > best.0) {
                            best = Some((profit, conjunction.with(variable, test, after)));
                        }
                        let information = if length < longest { information(before, after) } else { 0.0 };
                        if information > most.0 {
                            most = (information, Some((index, variable, test, after)));
                        }
                    }
                    promising.extend(most.1.map(|extension| (most.0, extension)));
                }
            }
            found.extend(best.map(|best| best.1));
            promising.sort_by(|one, other| other.0.total_cmp(&one.0));
            promising.dedup_by_key(|it| it.1.3);
            let can_pay = |[gained, _]: [f32; 2]| f64::from(gained) > self.unit;
            let kept = promising.into_iter().map(|it| it.1).filter(|it| can_pay(it.3)).take(BEAM);
            beam = Vec::from_iter(kept.map(|(index, variable, test, after)| {
                let holds = variable.truths(test).holds;
                let row_gains = beam[index].1.iter().filter(|row_gain| holds.contains(row_gain.0 as usize));
                (beam[index].0.with(variable, test, after), row_gains.copied().collect())
            }));
        }
        found
    }

    /// Each of a variable's tests that may speak for the class, with what the rows that pass it gain and lose.
    fn tests(&self, variable: &'v Variable, row_gains: &[RowGain]) -> impl Iterator<Item = (&'v Test, [f32; 2])> {
        let mut below = [[0f32; 2]; UNKNOWN + 2];
        for &(row, [gained, lost]) in row_gains {
            let sum = &mut below[1 + (usize::from(variable.bins[row as usize]) & UNKNOWN)];
            *sum = [sum[0] + gained, sum[1] + lost];
        }
        let (width, class) = (variable.width(), self.class);
        (1..=width).for_each(|bin| below[bin] = [below[bin][0] + below[bin - 1][0], below[bin][1] + below[bin - 1][1]]);
        variable.tests.iter().filter(move |test| test.favours.is_none_or(|it| it == class)).map(move |test| {
            let passing = |side: usize| {
                let inside = below[test.bins.end][side] - below[test.bins.start][side];
                if test.node.negated { below[width][side] - inside } else { inside }
            };
            (test, [passing(0), passing(1)])
        })
    }
}

/// FOIL's information gain, with gains and losses in place of positive and negative rows.
fn information(before: [f32; 2], after: [f32; 2]) -> f32 {
    let ratio = after[0] * (before[0] + before[1]) / (before[0] * (after[0] + after[1]));
    if ratio > 1.0 { after[0] * ratio.ln() } else { 0.0 }
}
