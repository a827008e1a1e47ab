//! Why an expert answers as it does: at length for one row, briefly for every row, and for a theory's own tests.
//!
//! Nothing here decides anything. Truths come from the evaluator and activations from the network's own forward pass.

mod activity;
mod facts;
mod proof;
mod reasons;
mod testing;
mod valuation;
pub(crate) mod wording;

pub use activity::{Activation, Activity, Push};
pub use facts::Fact;
pub use proof::{Proof, ProofStep};
pub use reasons::{Reasoner, Reasons};
pub use testing::{TestReport, TestResult, run_tests};

use crate::model::{Breakdown, Expert, Member, Override, Prediction, Scorer};
use crate::schema::{Code, MISSING, Schema};
use crate::table::{SchemaMismatch, Table};

/// One row's answer, and its grounds.
#[derive(Clone, Debug)]
pub struct Explanation {
    pub output: String,
    pub answer: Option<String>,
    /// Why the answer is not the likeliest class, if it is not.
    pub overridden: Option<Override>,
    pub grounds: Grounds,
}

#[derive(Clone, Debug)]
pub enum Grounds {
    Rules(Proof),
    Network(Activity),
    /// The cells that hold another system's prediction.
    Column(Vec<Fact>),
    Mixture(MixtureGrounds),
    /// The table was made for another schema, and cannot be bound to the expert's.
    Unbound(SchemaMismatch),
}

/// What each of a mixture's members says of one row, and how much it counts.
#[derive(Clone, Debug)]
pub struct MixtureGrounds {
    pub method: &'static str,
    pub probabilities: Vec<(String, f32)>,
    pub members: Vec<MemberAnswer>,
    /// The index of the heaviest member that gives the answer, and its own explanation.
    pub heaviest: Option<(usize, Box<Explanation>)>,
}

#[derive(Clone, Debug)]
pub struct MemberAnswer {
    pub expert: String,
    pub answer: Option<String>,
    /// From 0 to 1.
    pub weight: f32,
}

impl MixtureGrounds {
    fn new(expert: &Expert, breakdown: &Breakdown, explain: impl Fn(&Member) -> Explanation) -> MixtureGrounds {
        let members = expert.members().iter().enumerate().map(|(index, member)| MemberAnswer {
            expert: member.name.clone(),
            answer: class_name(expert.schema(), breakdown.member_answers[index][0]),
            weight: breakdown.weights[[0, index]],
        });
        MixtureGrounds {
            method: expert.method_name(),
            probabilities: by_class(expert.schema(), breakdown.prediction.probabilities.row(0).iter().copied()),
            members: members.collect(),
            heaviest: breakdown.routes()[0].map(|index| (index, Box::new(explain(&expert.members()[index])))),
        }
    }
}

/// Why an expert gives its answer to one of a table's rows, counting from 0.
///
/// # Panics
/// If the table has no such row.
pub fn explain(expert: &Expert, table: &Table, row: usize) -> Explanation {
    let (schema, row) = (expert.schema(), table.select(&[row]));
    let output = schema.output.name.clone();
    let row = &*match row.bind(schema) {
        Ok(row) => row,
        Err(cause) => return Explanation { output, answer: None, overridden: None, grounds: Grounds::Unbound(cause) },
    };
    let prediction @ Prediction { answers, probabilities } = &expert.predict(row);
    let grounds = match (expert.scorer(), expert.breakdown(row)) {
        (_, Some(breakdown)) => {
            let explain_member = |member: &Member| explain(&member.expert, &member.projection.table(row), 0);
            Grounds::Mixture(MixtureGrounds::new(expert, &breakdown, explain_member))
        }
        (Scorer::Network(network), _) => {
            let is_guaranteed = expert.guaranteed(row).is_some_and(|answers| answers[0] != MISSING);
            Grounds::Network(Activity::new(network, row, prediction, is_guaranteed))
        }
        (Scorer::Column(_), _) => {
            Grounds::Column(schema.inputs_by_id().map(|(input, _)| Fact::new(schema, row, input, 0)).collect())
        }
        _ => Grounds::Rules(Proof::of_answer(expert.theory(), row)),
    };
    let overridden = expert.policy().overrides(row, probabilities, answers)[0];
    Explanation { output, answer: class_name(schema, answers[0]), overridden, grounds }
}

fn class_name(schema: &Schema, class: Code) -> Option<String> {
    schema.classes().get(usize::from(class)).map(|&name| name.to_owned())
}

/// Each class with its probability.
fn by_class(schema: &Schema, probabilities: impl IntoIterator<Item = f32>) -> Vec<(String, f32)> {
    schema.classes().into_iter().map(str::to_owned).zip(probabilities).collect()
}
