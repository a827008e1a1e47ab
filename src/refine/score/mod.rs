//! A points score: whole points on a few conditions, a cut-off, and the risk at each total.
//!
//! `candidates` lists the conditions that could count, `selection` chooses among them and rounds their weights by the
//! `regression` of a trained model's probabilities, `learner` adds the cut-off, and `writer` makes a theory of it all.
//! `validation` runs those on folds, and then on all the rows. `imitation` fits a score to any model's answers.

mod candidates;
mod imitation;
mod learner;
mod regression;
mod risk;
mod selection;
mod validation;
mod writer;

pub(super) use imitation::imitating_score;
pub use learner::{ScoreError, ScoreItem};
pub use risk::RiskBand;
pub use validation::{PointsScore, points_score};
