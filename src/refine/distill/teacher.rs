//! The model whose probabilities judge the edits.

use std::convert::Infallible;
use std::sync::Arc;

use crate::learn::{BayesianLearner, Learner, Progress};
use crate::model::Expert;
use crate::table::Examples;
use crate::theory::Theory;

pub(crate) struct Teacher(Arc<Theory>);

impl Teacher {
    pub fn of(theory: &Theory) -> Teacher {
        Teacher(Arc::new(theory.clone()))
    }
}

impl Learner for Teacher {
    /// There is none without rows, or for a theory that is too large for a model. The labels then judge.
    type Model = Option<Expert>;
    type Error = Infallible;

    fn fit(&self, examples: &Examples, seed: u64, progress: Progress) -> Result<Option<Expert>, Infallible> {
        Ok(BayesianLearner::new(&self.0).fit(examples, seed, progress).ok().filter(|_| examples.rows() > 0))
    }
}
