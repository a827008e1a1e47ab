//! Missing values: which gaps say something of the class, and which rows have no answer merely for lack of a value.
//!
//! Any guess on an unanswered row scores better than no answer, so a search that saw such rows would fill a right theory
//! with guesses.

use super::outline::Outline;
use crate::schema::InputId;
use crate::symbolic::RowSet;

impl Outline<'_> {
    /// The outline in which no move is judged on a row that has no answer, unless one of its gaps is telling.
    pub fn setting_gaps_aside(mut self) -> Self {
        let (mut with_gap, mut with_telling_gap) = (RowSet::empty(self.rows()), RowSet::empty(self.rows()));
        for (input, _) in self.theory.schema().inputs_by_id().filter(|input| self.has_gaps[input.0.index()]) {
            let gap = self.gap(input);
            with_gap = with_gap.or(&gap);
            if self.is_telling(&gap) {
                with_telling_gap = with_telling_gap.or(&gap);
            }
        }
        let aside = self.unknown().and(&with_gap).without(&with_telling_gap);
        self.classes = self.labelled.iter().map(|rows| rows.without(&aside)).collect();
        self.set_aside = aside.count();
        self
    }

    /// Whether giving these rows class shares of their own describes the labels more briefly.
    pub fn is_telling(&self, gap: &RowSet) -> bool {
        let length = |rows: &RowSet| -> f64 {
            let total = rows.count() as f64;
            let counts = self.labelled.iter().map(|class| class.count_shared(rows) as f64);
            counts.filter(|&count| count > 0.0).map(|count| count * (total / count).ln()).sum()
        };
        let others = gap.complement();
        let saving = length(&gap.or(&others)) - length(gap) - length(&others);
        let shares = (self.labelled.len().max(2) - 1) as f64 * (gap.count().max(1) as f64).ln() / 2.0;
        saving > self.variable_cost + shares + SURE
    }

    fn gap(&self, input: InputId) -> RowSet {
        let column = self.examples.table.column(input);
        RowSet::from_fn(self.rows(), |row| column.is_missing(row))
    }

    /// The rows on which the written theory meets an unknown before it finds a class.
    fn unknown(&self) -> RowSet {
        let mut unknown = RowSet::empty(self.rows());
        let mut undecided = unknown.complement();
        for choice in &self.theory.decision().choices {
            let truths = &self.truths[choice.condition.index()];
            unknown = unknown.or(&undecided.and(&truths.unknown()));
            undecided = undecided.and(&truths.fails);
        }
        unknown
    }
}

/// The nats that a gap must save besides, since one that is wrongly taken as telling lets guesses in.
const SURE: f64 = 2.0;
