//! What the rows ask of a theory: which answer is right on each, which are left out, and what the errors cost.

use std::f64::consts::E;
use std::rc::Rc;

use super::bounds::{Bound, Limit, class_costs, watched_classes};
use super::weights::{RowWeights, to_effective_size};
use crate::learn::protected_classes;
use crate::model::symbolic::{RowSet, Truths};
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
    /// What missing a row of each class costs.
    pub costs: Vec<f64>,
    pub bounds: Vec<Bound>,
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
            costs: vec![1.0; labelled.len()],
            labelled,
            judged: labels.len(),
            variable_cost,
            weights: RowWeights::default(),
            total: labels.len() as f64,
            bounds: Vec::new(),
            watched: Vec::new(),
            row_weights: None,
        }
    }

    /// With a goal's costs and bounds, and the examples' weights. With no goal, each rare class keeps its written recall.
    pub fn for_goal(self, goal: &Goal, examples: &Examples, written: &Draft) -> Objective {
        let rows = examples.class_rows(self.labelled.len());
        let kept = protected_classes(goal, examples, rows.len()).into_iter().filter_map(|class| {
            let given = given(written, &written.truths, &[class]);
            (!given.is_empty()).then_some(Bound { class, limit: Limit::Written(given) })
        });
        let rates = goal.max_rate.iter().map(|it| Bound { class: it.class, limit: Limit::Rate(it.share) });
        let recalls = goal.min_recall.iter().map(|it| Bound { class: it.class, limit: Limit::Recall(it.share) });
        let (bounds, watched) = (rates.chain(recalls).chain(kept).collect(), watched_classes(goal, &rows));
        let row_weights = examples.weights.clone().map(|weights| to_effective_size(weights).into());
        Objective { bounds, watched, row_weights, ..self }.with_costs(class_costs(goal, &rows), 1.0)
    }

    /// With other costs for the classes, of which only the ratios matter, and with every error counting `scale` times.
    pub fn with_costs(self, costs: Vec<f64>, scale: f64) -> Objective {
        let mut weights = vec![1.0; self.labelled.first().map_or(0, |rows| rows.count() + rows.complement().count())];
        for (rows, cost) in self.labelled.iter().zip(&costs) {
            rows.iter().for_each(|row| weights[row] = cost * self.row_weights.as_ref().map_or(1.0, |it| it[row]));
        }
        let weights = RowWeights::new(to_effective_size(weights).into_iter().map(|weight| weight * scale).collect());
        Objective { total: self.targets.iter().map(|rows| weights.sum(rows)).sum(), weights, costs, ..self }
    }

    pub fn without_bounds(self) -> Objective {
        Objective { bounds: Vec::new(), ..self }
    }

    /// How many rows these are, by the examples' own weights.
    pub fn rows(&self, rows: &RowSet) -> f64 {
        self.row_weights.as_ref().map_or_else(|| rows.count() as f64, |it| rows.iter().map(|row| it[row]).sum())
    }

    /// By how many rows a draft misses a bound, if its nodes have these values.
    pub fn shortfall(&self, bound: &Bound, draft: &Draft, truths: &[Rc<Truths>]) -> f64 {
        let labelled = &self.labelled[usize::from(bound.class)];
        // The more variables a part was chosen from, the more it catches by luck.
        let luck = (draft.constants.len() + draft.topology.added.len()) as f64 * self.variable_cost / 2.0;
        bound.shortfall(&given(draft, truths, &[bound.class]), labelled, luck, |rows| self.rows(rows))
    }

    /// The same for all the bounds together.
    pub fn total_shortfall(&self, draft: &Draft, truths: &[Rc<Truths>]) -> f64 {
        self.bounds.iter().map(|bound| self.shortfall(bound, draft, truths)).sum()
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

/// The rows whose answer is one of these classes.
pub(super) fn given(draft: &Draft, truths: &[Rc<Truths>], classes: &[Code]) -> RowSet {
    let Truths { holds: all, fails: none } = draft.uniform(true);
    draft.answered_within(truths, |class| if classes.contains(&(class as Code)) { &all } else { &none })
}

/// The nats to write a symbol `count` times among `total`.
fn code_length(count: f64, total: f64) -> f64 {
    if count > 0.0 { count * (total / count).ln() } else { 0.0 }
}
