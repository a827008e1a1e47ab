//! Results as people and programs read them: text for a terminal, JSON, and tables of predictions.

mod assessment;
mod catches;
mod contributions;
mod diff;
mod effects;
mod explanation;
mod extraction;
mod findings;
mod goal;
#[doc(hidden)]
mod grid;
mod mixture;
mod network;
mod outcomes;
mod outline;
mod performance;
mod points;
mod predictions;
mod proof;
mod refinement;
mod reversals;
mod scan;
mod scores;
mod summary;
mod test_results;
mod training;
mod validation;

pub use assessment::AssessmentSummary;
pub use contributions::{Contributions, contribution_json};
#[cfg(feature = "report")]
pub(crate) use contributions::{lift_with_interval, signed};
pub use diff::{ChangeSummary, DiffSummary, GoalDifference};
#[cfg(feature = "report")]
pub(crate) use effects::{ASSUMED, MIN_SPREAD, response_in_words, value_text};
pub use extraction::ExtractionSummary;
pub use findings::Findings;
#[cfg(feature = "report")]
pub(crate) use goal::{OperatingPoint, class_label, classes_of_interest, goal_in_words};
#[doc(hidden)]
pub use grid::{Grid, percent};
pub(crate) use grid::{count, grouped};
#[doc(hidden)]
pub use network::Shape;
pub use outline::Outline;
pub use performance::with_interval;
pub use points::ScoreSummary;
#[cfg(feature = "parquet")]
pub use predictions::write_parquet_predictions;
pub use predictions::{Extras, PredictError, Predicted, write_predictions};
pub use refinement::RefinementSummary;
pub use scores::Scores;
pub(crate) use scores::log_loss_and_auc;
pub use test_results::TestSummary;
pub use training::TrainingSummary;
pub use validation::{LearningCurve, RecipeScores};

/// Figures that display as text and can also be had as JSON.
pub trait Figures: std::fmt::Display {
    /// What the command prints as JSON.
    fn json(&self) -> serde_json::Value;
}
