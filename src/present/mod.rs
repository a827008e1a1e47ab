//! Results as people and programs read them: text for a terminal, JSON, and tables of predictions.

mod assessment;
mod diff;
mod explanation;
mod findings;
#[doc(hidden)]
mod grid;
mod mixture;
mod network;
mod outcomes;
mod performance;
mod predictions;
mod refinement;
mod scores;
mod test_results;
mod training;
mod validation;

pub use assessment::AssessmentSummary;
pub use diff::{ChangeSummary, DiffSummary, GoalDifference};
pub use findings::Findings;
pub(crate) use grid::count;
pub(crate) use grid::grouped;
#[doc(hidden)]
pub use grid::{Grid, percent};
pub use network::Outline;
#[doc(hidden)]
pub use network::Shape;
pub use performance::with_interval;
#[cfg(feature = "parquet")]
pub use predictions::write_parquet_predictions;
pub use predictions::{Extras, PredictError, Predicted, write_predictions};
pub use refinement::{ExtractionSummary, RefinementSummary};
pub use scores::Scores;
pub(crate) use scores::calibration;
pub use test_results::TestSummary;
pub use training::TrainingSummary;
pub use validation::{LearningCurve, RecipeScores};

/// Figures that display as text and can also be had as JSON.
pub trait Figures: std::fmt::Display {
    /// What the command prints as JSON.
    fn json(&self) -> serde_json::Value;
}
