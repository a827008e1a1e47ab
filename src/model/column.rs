//! Another system's predictions, read from columns of the table.

use std::sync::Arc;

use ndarray::Array2;

use crate::network::overrule;
use crate::schema::{Code, InputId, Kind};
use crate::table::Table;
use crate::theory::Theory;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reading {
    /// One column, of the output's type.
    Answers,
    /// For each column, the class whose probability it holds. With two classes, one column is enough.
    Probabilities(Vec<Code>),
}

/// It has no answer where a cell is missing, or a probability lies outside 0 to 1.
#[derive(Clone, Debug)]
pub struct ColumnExpert {
    declarations: Arc<Theory>,
    reading: Reading,
}

impl ColumnExpert {
    /// Nothing if the declared inputs are not what `reading` needs.
    pub fn new(declarations: Arc<Theory>, reading: Reading) -> Option<ColumnExpert> {
        let (schema, classes) = (declarations.schema(), declarations.schema().class_count());
        let fits = match (&reading, &schema.inputs[..]) {
            (Reading::Answers, [only]) => only.kind == schema.output.kind,
            (Reading::Answers, _) => false,
            (Reading::Probabilities(held), inputs) => {
                inputs.iter().all(|input| matches!(input.kind, Kind::Number { .. }))
                    && held.len() == inputs.len()
                    && held.iter().all(|&class| usize::from(class) < classes)
                    && (held.len() == classes || (held.len(), classes) == (1, 2))
            }
        };
        fits.then_some(ColumnExpert { declarations, reading })
    }

    pub fn declarations(&self) -> &Arc<Theory> {
        &self.declarations
    }

    pub fn reading(&self) -> &Reading {
        &self.reading
    }

    pub(super) fn probabilities(&self, table: &Table) -> Array2<f32> {
        let mut probabilities = Array2::zeros((table.rows(), self.declarations.schema().class_count()));
        let Reading::Probabilities(classes) = &self.reading else {
            overrule(&mut probabilities, table.codes(InputId(0)));
            return probabilities;
        };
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
