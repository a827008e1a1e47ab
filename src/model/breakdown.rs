//! A mixture's prediction, with each member's part in it.

use ndarray::Array2;

use super::expert::{Expert, MemberRole, Prediction, Scorer, in_chunks, stacked};
use super::policy::Policy;
use crate::table::Table;
use crate::theory::schema::{Code, MISSING};

/// All that a mixture makes of some rows. Classes have the mixture's codes throughout.
#[derive(Clone, Debug)]
pub struct Breakdown {
    /// The mixture's own.
    pub prediction: Prediction,
    /// Each member's own answers. A network in a blend has no operating point of its own, and answers at the blend's.
    pub member_answers: Vec<Vec<Code>>,
    /// A column for each member: how much it counted. What a row lacks of 1 is the combiner's own prediction.
    pub weights: Array2<f32>,
}

impl Expert {
    /// Nothing unless the expert is a mixture, and the table can be bound to it.
    pub fn breakdown(&self, table: &Table) -> Option<Breakdown> {
        let Scorer::Mixture(mixture) = &self.scorer else { return None };
        let table = &*table.bind(self.schema()).ok()?;
        let is_shared = self.is_blend() && !self.policy.adjusts_probabilities;
        let shared = is_shared.then(|| Policy { rules: None, ..self.policy.clone() });
        let chunks = in_chunks(table, |chunk| {
            let of_members = mixture.members.iter().map(|member| {
                let Prediction { answers, probabilities } = member.expert.predict(&member.projection.table(chunk));
                let probabilities = member.calibrated(probabilities);
                let answers = match shared.as_ref().filter(|_| !member.expert.is_theory()) {
                    Some(policy) => policy.answers(chunk, probabilities.clone()),
                    None => answers.into_iter().map(|own| member.projection.class(own)).collect(),
                };
                (answers, probabilities)
            });
            let (answers, probabilities): (Vec<_>, Vec<_>) = of_members.unzip();
            (answers, mixture.combine(chunk, &probabilities))
        });
        let (answers, (weights, probabilities)): (Vec<_>, (Vec<_>, Vec<_>)) = chunks.into_iter().unzip();
        let of_member = |member: usize| answers.iter().flat_map(|chunk| &chunk[member]).copied().collect();
        let member_answers: Vec<Vec<Code>> = (0..mixture.members.len()).map(of_member).collect();

        // Where the policy takes the answer from one member, that member has all the weight.
        let mut weights = stacked(weights);
        let is_kept = |role| self.policy.keeps_rules && role == MemberRole::WrittenRules;
        let kept = mixture.members.iter().position(|member| is_kept(member.role));
        for (row, guarantor) in self.policy.guarantors(table).into_iter().enumerate() {
            if let Some(member) = guarantor.or(kept.filter(|&kept| member_answers[kept][row] != MISSING)) {
                weights.row_mut(row).fill(0.0);
                weights[[row, member]] = 1.0;
            }
        }
        let probabilities = self.policy.probabilities(table, stacked(probabilities));
        let prediction = Prediction { answers: self.policy.answers(table, probabilities.clone()), probabilities };
        Some(Breakdown { prediction, member_answers, weights })
    }
}

impl Breakdown {
    /// For each row, the member that answered it: the heaviest of those that gave the final answer, if any did.
    pub fn routes(&self) -> Vec<Option<usize>> {
        let route = |(row, &answer): (usize, &Code)| {
            let agrees = |&member: &usize| answer != MISSING && self.member_answers[member][row] == answer;
            let members = (0..self.member_answers.len()).rev().filter(agrees);
            members.max_by(|&left, &right| self.weights[[row, left]].total_cmp(&self.weights[[row, right]]))
        };
        self.prediction.answers.iter().enumerate().map(route).collect()
    }
}
