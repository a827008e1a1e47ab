//! What a combiner learns from.

use std::sync::Arc;

use ndarray::{Array2, Axis};

use crate::learn::Dataset;
use crate::model::mixture::{Combiner, MetaFeatures};
use crate::model::most_probable;
use crate::model::network::{Encoder, Encoding};
use crate::table::Examples;
use crate::theory::Theory;
use crate::theory::schema::{Code, Schema};

/// Labelled rows, with each member's probabilities for them. Those of a member that learns from the rows are out of fold.
pub(super) struct MetaExamples {
    pub declarations: Arc<Theory>,
    pub examples: Examples,
    pub probabilities: Vec<Array2<f32>>,
}

/// A fitted combiner, and what it sees.
pub(super) type Fitted = (MetaFeatures, Combiner);

impl Dataset for MetaExamples {
    fn select(&self, rows: &[usize]) -> MetaExamples {
        MetaExamples {
            declarations: self.declarations.clone(),
            examples: self.examples.select(rows),
            probabilities: self.probabilities.iter().map(|own| own.select(Axis(0), rows)).collect(),
        }
    }
}

impl MetaExamples {
    pub fn schema(&self) -> &Schema {
        self.declarations.schema()
    }

    /// Each member's likeliest classes.
    pub fn answers(&self) -> Vec<Vec<Code>> {
        self.probabilities.iter().map(most_probable).collect()
    }

    /// Every input of every member, with numbers scaled to these rows.
    pub fn input_features(&self) -> MetaFeatures {
        let mut encoding = Encoding::new(self.schema());
        encoding.add_z_scores(self.schema(), &self.examples.table);
        MetaFeatures { inputs: Some(Encoder::new(&self.declarations, encoding)), ..MetaFeatures::default() }
    }

    /// How many probabilities the members give for one row.
    pub fn probability_count(&self) -> usize {
        self.probabilities.len() * self.schema().class_count()
    }
}
