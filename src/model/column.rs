//! Another system's predictions, read from columns of the table.

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::probabilities::one_hot;
use crate::table::Table;
use crate::theory::schema::{Code, InputId, Kind, Schema};

/// What the columns hold. There is no answer where a cell is missing, or a probability lies outside 0 to 1.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ColumnScorer {
    /// One column, of the output's type.
    Answers,
    /// For each column, the class whose probability it holds. With two classes, one column is enough.
    Probabilities(Vec<Code>),
}

impl ColumnScorer {
    /// Whether the declared inputs are the columns that it needs.
    pub(super) fn fits(&self, schema: &Schema) -> bool {
        let classes = schema.class_count();
        match (self, &schema.inputs[..]) {
            (ColumnScorer::Answers, inputs) => matches!(inputs, [only] if only.kind == schema.output.kind),
            (ColumnScorer::Probabilities(held), inputs) => {
                inputs.iter().all(|input| matches!(input.kind, Kind::Number { .. }))
                    && held.len() == inputs.len()
                    && held.iter().all(|&class| usize::from(class) < classes)
                    && (held.len() == classes || (held.len(), classes) == (1, 2))
            }
        }
    }

    pub(super) fn probabilities(&self, table: &Table, class_count: usize) -> Array2<f32> {
        let ColumnScorer::Probabilities(classes) = self else { return one_hot(table.codes(InputId(0)), class_count) };
        let mut probabilities = Array2::zeros((table.rows(), class_count));
        for (input, &class) in (0..).map(InputId).zip(classes) {
            for (mut row, &probability) in probabilities.rows_mut().into_iter().zip(table.numbers(input)) {
                row[usize::from(class)] = probability as f32;
                if classes.len() == 1 {
                    row[1 - usize::from(class)] = (1.0 - probability) as f32;
                }
            }
        }
        for mut row in probabilities.rows_mut() {
            let total = row.sum();
            if total > 0.0 && row.iter().all(|probability| (0.0..=1.0).contains(probability)) {
                row /= total;
            } else {
                row.fill(0.0);
            }
        }
        probabilities
    }
}
