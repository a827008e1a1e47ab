//! What the rows ask of a theory: which answer is right on each, which are left out, and what the errors cost.

use std::f64::consts::E;
use std::rc::Rc;

use super::bounds::watched_classes;
use super::weights::{RowWeights, to_effective_size};
use crate::model::symbolic::RowSet;
use crate::refine::graph::Draft;
use crate::table::Examples;
use crate::theory::Goal;
use crate::theory::schema::{Code, Field, Kind, Schema};

/// The nats that informative missingness must save besides, since a mistake there lets guesses in.
const MISSINGNESS_MARGIN: f64 = 2.0;

#[derive(Clone)]
pub(crate) struct Objective {
    /// The rows of each class.
    pub labelled: Vec<RowSet>,
    /// Those of them on which moves are judged.
    pub targets: Vec<RowSet>,
    /// How many those are.
    pub judged: usize,
    /// The cost of naming one input or one position of a sequence, and which way it counts.
    pub variable_cost: f64,
    /// What an error on each row costs.
    pub weights: RowWeights,
    /// The weight of the rows on which moves are judged.
    pub total: f64,
    /// The classes whose catches and false alarms are counted.
    pub watched: Vec<Code>,
    /// The examples' own weights, if they have any.
    row_weights: Option<Rc<[f64]>>,
}

impl Objective {
    pub fn new(schema: &Schema, labels: &[Code]) -> Objective {
        let of_class = |class| RowSet::from_fn(labels.len(), |row| usize::from(labels[row]) == class);
        let width = |input: &Field| if let Kind::Dna(positions) = input.kind { positions.length() } else { 1 };
        let labelled: Vec<_> = (0..schema.class_count()).map(of_class).collect();
        let variable_cost = (2.0 * schema.inputs.iter().map(width).sum::<usize>().max(2) as f64).ln();
        Objective {
            targets: labelled.clone(),
            labelled,
            judged: labels.len(),
            variable_cost,
            weights: RowWeights::default(),
            total: labels.len() as f64,
            watched: Vec::new(),
            row_weights: None,
        }
    }

    /// For a theory as it was written, with the examples' weights. Every class costs the same.
    pub fn of(written: &Draft, examples: &Examples) -> Objective {
        let objective =
            Objective::new(written.original.theory.schema(), &examples.labels).without_unanswerable(written);
        let (costs, row_weights) = (vec![1.0; objective.labelled.len()], examples.weights.clone().map(Rc::from));
        if row_weights.is_some() { Objective { row_weights, ..objective }.with_costs(costs, 1.0) } else { objective }
    }

    /// For several copies of its `rows`, one after another, with every error costing the same.
    pub fn repeated(&self, rows: usize, copies: usize) -> Objective {
        let repeated = |sets: &[RowSet]| {
            sets.iter().map(|set| RowSet::from_fn(rows * copies, |row| set.contains(row % rows))).collect()
        };
        Objective {
            labelled: repeated(&self.labelled),
            targets: repeated(&self.targets),
            judged: self.judged * copies,
            total: (self.judged * copies) as f64,
            weights: RowWeights::default(),
            row_weights: None,
            ..self.clone()
        }
    }

    /// Counting the catches and false alarms of the classes that are rare, or that a goal favours.
    pub fn watching(self, goal: &Goal, examples: &Examples) -> Objective {
        Objective { watched: watched_classes(goal, &examples.class_rows(self.labelled.len())), ..self }
    }

    /// With other costs for the classes, of which only the ratios matter, and with every error counting `scale` times.
    pub fn with_costs(self, costs: Vec<f64>, scale: f64) -> Objective {
        let mut weights = vec![1.0; self.labelled.first().map_or(0, |rows| rows.count() + rows.complement().count())];
        for (rows, cost) in self.labelled.iter().zip(&costs) {
            rows.iter().for_each(|row| weights[row] = cost * self.row_weights.as_ref().map_or(1.0, |it| it[row]));
        }
        let weights = RowWeights::new(to_effective_size(weights).into_iter().map(|weight| weight * scale).collect());
        Objective { total: self.targets.iter().map(|rows| weights.sum(rows)).sum(), weights, ..self }
    }

    /// The weight of the errors that always giving the commonest answer makes.
    pub fn baseline_errors(&self) -> f64 {
        self.total - self.targets.iter().map(|rows| self.weights.sum(rows)).fold(0.0, f64::max)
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
        let targets = Vec::from_iter(self.labelled.iter().map(|rows| rows.without(&aside)));
        let total = targets.iter().map(|rows| self.weights.sum(rows)).sum();
        Objective { targets, total, judged: original.rows() - aside.count(), ..self }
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
    ///
    /// Weights bring even good rules near chance, where an entropy is flat, so with them an error costs at least a nat.
    pub fn errors_cost(&self, errors: f64) -> f64 {
        let (rows, others) = (self.total, self.other_classes());
        let counted = errors.clamp(0.0, rows * others / (others + if self.weights.are_all_one() { 1.0 } else { E }));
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
