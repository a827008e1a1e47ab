//! The flags that say what is wanted of the answers.

use crate::evaluate::{ClassWeights, GoalOptions, class_and_number};

#[derive(clap::Args)]
#[command(next_help_heading = "Goals, in place of the theory's")]
pub struct GoalFlags {
    /// What missing a row of each class costs: a list such as `sick=8`, `balanced`, or `equal` for plain accuracy
    /// [default: equal, but catching as much of a rare class as the written rules do]
    #[arg(long, value_name = "WEIGHTS")]
    class_weight: Option<ClassWeights>,
    /// Catch at least this share of a class's rows
    #[arg(long, value_name = "CLASS=SHARE", value_delimiter = ',', value_parser = share)]
    min_recall: Vec<(String, f64)>,
    /// Give a class to at most this share of all rows, and catch as many of its own as can be
    #[arg(long, value_name = "CLASS=SHARE", value_delimiter = ',', value_parser = share)]
    max_rate: Vec<(String, f64)>,
}

fn share(text: &str) -> Result<(String, f64), &'static str> {
    let share = class_and_number(text).filter(|&(_, share)| share > 0.0 && share <= 1.0);
    share.ok_or("give a class, and a share above 0 and at most 1, such as `sick=0.95`")
}

impl GoalFlags {
    pub fn options(&self) -> GoalOptions {
        let GoalFlags { class_weight, min_recall, max_rate } = self;
        GoalOptions { class_weights: class_weight.clone(), min_recall: min_recall.clone(), max_rate: max_rate.clone() }
    }
}
