//! What the rows ask of a theory: which answer is right on each, which are left out, and what the errors cost.

use crate::model::symbolic::RowSet;
use crate::refine::graph::Draft;
use crate::theory::schema::{Code, Field, Kind, Schema};

/// The nats that informative missingness must save besides, since a mistake there lets guesses in.
const MISSINGNESS_MARGIN: f64 = 2.0;

pub(crate) struct Objective {
    /// The rows of each class.
    pub labelled: Vec<RowSet>,
    /// Those of them on which moves are judged.
    pub targets: Vec<RowSet>,
    /// How many those are.
    pub judged: usize,
    /// The cost of naming one input or one position of a sequence, and which way it counts.
    pub variable_cost: f64,
}

impl Objective {
    pub fn new(schema: &Schema, labels: &[Code]) -> Objective {
        let of_class = |class| RowSet::from_fn(labels.len(), |row| usize::from(labels[row]) == class);
        let width = |input: &Field| if let Kind::Dna(positions) = input.kind { positions.length() } else { 1 };
        let labelled: Vec<_> = (0..schema.class_count()).map(of_class).collect();
        let variable_cost = (2.0 * schema.inputs.iter().map(width).sum::<usize>().max(2) as f64).ln();
        Objective { targets: labelled.clone(), labelled, judged: labels.len(), variable_cost }
    }

    /// Leaves out the rows on which the written theory is unknown for lack of a value, unless that lack is informative.
    ///
    /// Any guess there scores better than no answer, so a search that saw them would fill a right theory with guesses.
    pub fn without_unanswerable(self, written: &Draft) -> Objective {
        let (original, all) = (written.original, written.uniform(true).holds);
        let (mut incomplete, mut kept) = (RowSet::empty(original.rows()), written.uncovered());
        for missing in original.theory.schema().inputs_by_id().filter_map(|(input, _)| original.missing(input)) {
            incomplete = incomplete.or(missing);
            if self.is_informative(missing) {
                kept = kept.or(missing);
            }
        }
        let aside = incomplete.without(&kept).without(&written.answered_within(&written.truths, |_| &all));
        let targets = self.labelled.iter().map(|rows| rows.without(&aside)).collect();
        Objective { targets, judged: original.rows() - aside.count(), ..self }
    }

    /// Whether giving the rows that lack an input class shares of their own describes the labels more briefly.
    pub fn is_informative(&self, missing: &RowSet) -> bool {
        let length = |rows: &RowSet| -> f64 {
            let total = rows.count() as f64;
            self.labelled.iter().map(|class| code_length(class.count_shared(rows) as f64, total)).sum()
        };
        let others = missing.complement();
        let saving = length(&missing.or(&others)) - length(missing) - length(&others);
        let shares = self.other_classes() * (missing.count().max(1) as f64).ln() / 2.0;
        saving > self.variable_cost + shares + MISSINGNESS_MARGIN
    }

    /// Naming the wrong rows and their classes. It keeps rising past chance, where an entropy would fall again.
    pub fn errors_cost(&self, errors: f64) -> f64 {
        let (rows, others) = (self.judged as f64, self.other_classes());
        let counted = errors.clamp(0.0, rows * others / (others + 1.0));
        let entropy = code_length(counted, rows) + code_length(rows - counted, rows);
        entropy + counted * others.ln() + (errors - counted).max(0.0)
    }

    fn other_classes(&self) -> f64 {
        (self.labelled.len().max(2) - 1) as f64
    }
}

/// The nats to write a symbol `count` times among `total`.
fn code_length(count: f64, total: f64) -> f64 {
    if count > 0.0 { count * (total / count).ln() } else { 0.0 }
}
