//! Why an expert answers as it does: at length for one row, briefly for every row, and for a theory's own tests.
//!
//! Nothing here decides anything. Truths come from the evaluator, and contributions and effects from the probabilities
//! that the whole model gives, so they hold for a model of any kind.

mod activity;
mod attribution;
mod background;
mod effects;
mod facts;
mod proof;
#[doc(hidden)]
mod reasons;
mod shares;
mod summary;
mod testing;
mod valuation;
pub(crate) mod wording;

pub use activity::{Activation, Activity, Push};
pub use attribution::{Attributions, Explainer, NoLogOdds};
pub use effects::{Effect, EffectPoint, Effects, LearntThreshold, Response};
pub use facts::Fact;
pub use proof::{Proof, ProofStep};
#[doc(hidden)]
pub use reasons::{Reasoner, Reasons};
pub use shares::Share;
pub use summary::{Summary, WrittenAnswer};
pub use testing::{TestReport, TestResult, run_tests};

use self::summary::{class_name, is_guaranteed};
use crate::model::{Breakdown, Expert, Override, Prediction, Scorer};
use crate::table::{SchemaMismatch, Table};
use crate::theory::schema::Schema;

/// One row's answer, and its grounds.
#[derive(Clone, Debug)]
pub struct Explanation {
    /// The output's name.
    pub output: String,
    /// The name of the class, if there is an answer.
    pub answer: Option<String>,
    /// Why the answer is not the likeliest class, if it is not.
    pub overridden: Option<Override>,
    /// For a model, what the written rules say and what each input contributes. A mixture's members have none.
    pub summary: Option<Summary>,
    /// A theory's proof, or what went on inside a model.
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
    /// The index of the heaviest member that gives the answer.
    pub heaviest: Option<usize>,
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
    /// Why it answers so.
    pub explanation: Explanation,
}

impl MixtureGrounds {
    fn new(expert: &Expert, breakdown: &Breakdown, row: &Table) -> MixtureGrounds {
        let members = expert.members().iter().enumerate().map(|(index, member)| MemberAnswer {
            expert: member.name.clone(),
            answer: class_name(expert.schema(), breakdown.member_answers[index][0]),
            weight: breakdown.weights[[0, index]],
            explanation: without_summary(&member.expert, &member.projection.table(row)).0,
        });
        MixtureGrounds {
            method: expert.method_name(),
            probabilities: by_class(expert.schema(), breakdown.prediction.probabilities.row(0).iter().copied()),
            members: members.collect(),
            heaviest: breakdown.routes()[0],
        }
    }
}

/// Why an expert gives its answer to one of a table's rows, counting from 0.
///
/// # Panics
/// If the table has no such row.
pub fn explain(expert: &Expert, table: &Table, row: usize) -> Explanation {
    match table.select(&[row]).bind(expert.schema()) {
        Ok(row) => {
            let (explanation, prediction) = without_summary(expert, &row);
            Explanation { summary: Summary::new(expert, &row, &prediction), ..explanation }
        }
        Err(cause) => {
            let (output, grounds) = (expert.schema().output.name.clone(), Grounds::Unbound(cause));
            Explanation { output, answer: None, overridden: None, summary: None, grounds }
        }
    }
}

fn without_summary(expert: &Expert, row: &Table) -> (Explanation, Prediction) {
    let (schema, prediction) = (expert.schema(), expert.predict(row));
    let grounds = match (expert.scorer(), expert.breakdown(row)) {
        (_, Some(breakdown)) => Grounds::Mixture(MixtureGrounds::new(expert, &breakdown, row)),
        (Scorer::Network(network), _) => {
            Grounds::Network(Activity::new(network, row, &prediction, is_guaranteed(expert, row)))
        }
        (Scorer::Column(_), _) => {
            Grounds::Column(schema.inputs_by_id().map(|(input, _)| Fact::new(schema, row, input, 0)).collect())
        }
        _ => Grounds::Rules(Proof::of_answer(expert.theory(), row)),
    };
    let overridden = expert.policy().overrides(row, &prediction.probabilities, &prediction.answers)[0];
    let (output, answer) = (schema.output.name.clone(), class_name(schema, prediction.answers[0]));
    (Explanation { output, answer, overridden, summary: None, grounds }, prediction)
}

/// Each class with its probability.
fn by_class(schema: &Schema, probabilities: impl IntoIterator<Item = f32>) -> Vec<(String, f32)> {
    schema.classes().into_iter().map(str::to_owned).zip(probabilities).collect()
}
