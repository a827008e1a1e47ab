//! Why an expert answers as it does: at length for one row, briefly for every row, and for a theory's own tests.
//!
//! Nothing here decides anything. Truths come from the evaluator and activations from the network's own forward pass.

mod activity;
mod counsel;
mod facts;
mod json;
mod proof;
mod reasons;
mod testing;
mod text;
mod valuation;

pub use activity::{Activation, Activity, Push};
pub use counsel::{Counsel, Opinion};
pub use facts::Fact;
pub use proof::{Proof, Step};
pub use reasons::{Reasoner, Reasons};
pub use testing::{TestReport, TestResult, run_tests};

use crate::model::Expert;
use crate::schema::{Code, Schema};
use crate::table::Table;

/// One row's answer, and its grounds.
#[derive(Clone, Debug)]
pub struct Explanation {
    pub output: String,
    pub answer: Option<String>,
    pub grounds: Grounds,
}

#[derive(Clone, Debug)]
pub enum Grounds {
    Rules(Proof),
    Network(Activity),
    /// The cells that hold another system's prediction.
    Column(Vec<Fact>),
    Mixture(Counsel),
}

/// Why an expert gives its answer to one of a table's rows, counting from 0.
///
/// # Panics
/// If the table has no such row.
pub fn explain(expert: &Expert, table: &Table, row: usize) -> Explanation {
    let (schema, row) = (expert.schema(), &table.select(&[row]));
    let answer = expert.answers(row)[0];
    let grounds = match expert {
        Expert::Rules(rules) => Grounds::Rules(Proof::of_answer(rules.theory(), row)),
        Expert::Network(network) => Grounds::Network(Activity::new(network, row, answer)),
        Expert::Column(_) => {
            Grounds::Column(schema.inputs_by_id().map(|(input, _)| Fact::new(schema, row, input, 0)).collect())
        }
        Expert::Mixture(mixture) => Grounds::Mixture(Counsel::new(mixture, row)),
    };
    Explanation { output: schema.output.name.clone(), answer: class_name(schema, answer), grounds }
}

fn class_name(schema: &Schema, class: Code) -> Option<String> {
    schema.classes().get(usize::from(class)).map(|&name| name.to_owned())
}

/// Each class with its probability.
fn by_class(schema: &Schema, probabilities: impl IntoIterator<Item = f32>) -> Vec<(String, f32)> {
    schema.classes().into_iter().map(str::to_owned).zip(probabilities).collect()
}
