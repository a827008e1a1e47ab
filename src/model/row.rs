//! Scores one row that is given by name, as a service does.

use super::expert::{Expert, Prediction};
use crate::table::{RowReader, Scalar, Table, TableError};

/// An expert's prediction for one row.
#[derive(Clone, Debug, PartialEq)]
pub struct RowPrediction<'a> {
    /// The name of the class, if the expert has an answer.
    pub answer: Option<&'a str>,
    /// Each class's name and probability, in the order of their declaration. All are zero where there is no answer.
    pub probabilities: Vec<(&'a str, f32)>,
}

impl RowPrediction<'_> {
    /// The probability of the class with this name, if there is one.
    pub fn probability(&self, class: &str) -> Option<f32> {
        self.probabilities.iter().find(|(name, _)| *name == class).map(|&(_, probability)| probability)
    }
}

impl Expert {
    /// Predicts one row, given as a name and a value for each input, in any order. Both mean what they would in a file.
    ///
    /// Fails if a name is unknown, repeated or absent, or a value does not fit its input's type. An input that has no
    /// value is given as [`Scalar::Missing`].
    pub fn predict_row<'v>(
        &self,
        row: impl IntoIterator<Item = (&'v str, Scalar<'v>)>,
    ) -> Result<RowPrediction<'_>, TableError> {
        let Prediction { answers, probabilities } = self.predict(&self.read_row(row)?);
        let classes = self.schema().classes();
        let answer = classes.get(usize::from(answers[0])).copied();
        Ok(RowPrediction { answer, probabilities: classes.into_iter().zip(probabilities).collect() })
    }

    /// The table of one row that [`Expert::predict_row`] answers.
    pub fn read_row<'v>(&self, row: impl IntoIterator<Item = (&'v str, Scalar<'v>)>) -> Result<Table, TableError> {
        self.row_reader.get_or_init(|| RowReader::new(self.theory().shared_schema().clone())).read(row)
    }
}
