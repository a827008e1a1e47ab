//! Why an expert answers as it does: at length for one row, briefly for every row, and for a theory's own tests.
//!
//! Nothing here decides anything. Truths come from the evaluator and activations from the network's own forward pass.

mod activity;
mod facts;
mod proof;
#[doc(hidden)]
mod reasons;
mod testing;
mod valuation;
pub(crate) mod wording;

pub use activity::{Activation, Activity, Push};
pub use facts::Fact;
pub use proof::{Proof, ProofStep};
#[doc(hidden)]
pub use reasons::{Reasoner, Reasons};
pub use testing::{TestReport, TestResult, run_tests};

use crate::model::{Breakdown, Expert, Member, Override, Prediction, Scorer};
use crate::table::{SchemaMismatch, Table};
use crate::theory::schema::{Code, MISSING, Schema};

/// One row's answer, and its grounds.
#[derive(Clone, Debug)]
pub struct Explanation {
    /// The output's name.
    pub output: String,
    /// The name of the class, if there is an answer.
    pub answer: Option<String>,
    /// Why the answer is not the likeliest class, if it is not.
    pub overridden: Option<Override>,
    /// What the answer rests on.
    pub grounds: Grounds,
}

/// What an answer rests on, for each kind of scorer.
#[derive(Clone, Debug)]
pub enum Grounds {
    /// A theory's proof.
    Rules(Proof),
    /// A network's units.
    Network(Activity),
    /// The cells that hold another system's prediction.
    Column(Vec<Fact>),
    /// A mixture's members.
    Mixture(MixtureGrounds),
    /// The table was made for another schema, and cannot be bound to the expert's.
    Unbound(SchemaMismatch),
}

/// What each of a mixture's members says of one row, and how much it counts.
#[derive(Clone, Debug)]
pub struct MixtureGrounds {
    /// What made the mixture.
    pub method: &'static str,
    /// Each class's name and probability.
    pub probabilities: Vec<(String, f32)>,
    /// In the mixture's order.
    pub members: Vec<MemberAnswer>,
    /// The index of the heaviest member that gives the answer, and its own explanation.
    pub heaviest: Option<(usize, Box<Explanation>)>,
}

/// What one member of a mixture says of a row.
#[derive(Clone, Debug)]
pub struct MemberAnswer {
    /// Its name.
    pub expert: String,
    /// The name of its class, if it has an answer.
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
