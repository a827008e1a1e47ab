//! The ways of making one answer of several experts' probabilities.

use ndarray::{Array2, ArrayView1, Axis};
use serde::{Deserialize, Serialize};

use crate::model::network::{Features, Net};
use crate::model::probabilities::most_probable;
use crate::theory::schema::{Code, MISSING};

#[derive(Clone, Debug)]
pub(crate) enum Combiner {
    /// The same weight for each expert on every row.
    Weights(Vec<f32>),
    /// A weighted mean of these gates.
    Gates(Vec<(f32, Gate)>),
    /// A network from the experts' probabilities to the class.
    Stacker(Box<Net>),
    Tree(Tree),
}

/// Shares out weight by a softmax. An expert without an answer gets none.
///
/// Each branch has an output for each expert. Any further outputs are one for each class: the gate's own answer.
#[derive(Clone, Debug)]
pub(crate) struct Gate {
    /// Shares the row between the branches, if there are several.
    pub top: Option<Net>,
    pub branches: Vec<Net>,
}

impl Gate {
    /// A column for each of a branch's outputs.
    pub fn gate_weights(&self, features: &Features, answered: &Array2<f32>) -> Array2<f32> {
        let shares = self.top.as_ref().map(|top| top.packed.probabilities(features));
        let of_branches = self.branches.iter().enumerate().map(|(index, branch)| {
            let mut gate_weights = among_answered(branch.packed.probabilities(features), answered);
            if let Some(shares) = &shares {
                gate_weights *= &shares.column(index).insert_axis(Axis(1));
            }
            gate_weights
        });
        of_branches.reduce(|sum, gate_weights| sum + gate_weights).unwrap_or_default()
    }
}

/// Takes the weight from the experts that have no answer, and scales up the rest.
fn among_answered(mut gate_weights: Array2<f32>, answered: &Array2<f32>) -> Array2<f32> {
    for (mut row, answered) in gate_weights.rows_mut().into_iter().zip(answered.rows()) {
        row.iter_mut().zip(answered).for_each(|(weight, answered)| *weight *= answered);
        let total = row.sum();
        row.mapv_inplace(|weight| if total > 0.0 { weight / total } else { 0.0 });
    }
    gate_weights
}

/// The weighted sum of the members' probabilities, plus any weight that the gate gives to a class itself.
fn weigh(gate_weights: &Array2<f32>, of_members: &[Array2<f32>]) -> Array2<f32> {
    let own = gate_weights.slice_axis(Axis(1), (of_members.len()..).into());
    let mut probabilities = if own.is_empty() { Array2::zeros(of_members[0].dim()) } else { own.to_owned() };
    for (of_member, gate_weights) in of_members.iter().zip(gate_weights.columns()) {
        for (mut total, own) in probabilities.columns_mut().into_iter().zip(of_member.columns()) {
            ndarray::Zip::from(&mut total)
                .and(&own)
                .and(&gate_weights)
                .for_each(|total, probability, weight| *total += probability * weight);
        }
    }
    probabilities
}

impl Combiner {
    /// Each expert's weight, and the classes' probabilities, which are all zero if nobody has an answer.
    pub fn combine(&self, features: &Features, of_members: &[Array2<f32>]) -> (Array2<f32>, Array2<f32>) {
        let size = (features.rows(), of_members.len());
        let answered = answered(of_members);
        let gate_weights = match self {
            Combiner::Weights(weights) => {
                among_answered(Array2::from_shape_fn(size, |(_, member)| weights[member]), &answered)
            }
            Combiner::Gates(gates) => {
                let weighted = gates.iter().map(|(weight, gate)| gate.gate_weights(features, &answered) * *weight);
                weighted.reduce(|sum, gate_weights| sum + gate_weights).unwrap_or_default()
            }
            Combiner::Stacker(stacker) => {
                return (among_answered(Array2::ones(size), &answered), stacker.packed.probabilities(features));
            }
            Combiner::Tree(tree) => tree.gate_weights(features, of_members),
        };
        (gate_weights.slice_axis(Axis(1), (..of_members.len()).into()).to_owned(), weigh(&gate_weights, of_members))
    }
}

/// A column for each expert: 1 where it has an answer, and 0 where it has none.
pub(crate) fn answered(of_members: &[Array2<f32>]) -> Array2<f32> {
    let mut answered = Array2::zeros((of_members[0].nrows(), of_members.len()));
    for (mut column, of_member) in answered.columns_mut().into_iter().zip(of_members) {
        let has_answer = |row: ArrayView1<f32>| f32::from(row.iter().any(|&probability| probability > 0.0));
        column.iter_mut().zip(of_member.rows()).for_each(|(answered, row)| *answered = has_answer(row));
    }
    answered
}

/// A decision tree over the mixture's indicators. The root is first, and each node comes before its children.
#[derive(Clone, Debug, PartialEq)]
pub struct Tree {
    pub nodes: Vec<TreeNode>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum TreeNode {
    /// The verdicts in order of merit: the first that yields an answer stands.
    Leaf {
        verdicts: Vec<Verdict>,
        rows: usize,
    },
    Split {
        branches: Vec<Branch>,
        otherwise: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Branch {
    pub indicator: usize,
    pub node: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Follow(usize),
    /// Of two classes, the one that no expert gives.
    Contradict,
    Answer(Code),
}

impl Verdict {
    /// The answer on a row where the experts give these.
    pub(crate) fn answer(self, mut given: impl Iterator<Item = Code>) -> Code {
        match self {
            Verdict::Follow(member) => given.nth(member).unwrap_or(MISSING),
            Verdict::Answer(class) => class,
            Verdict::Contradict => {
                let mut given = given.filter(|&answer| answer != MISSING);
                given.next().filter(|&first| given.all(|other| other == first)).map_or(MISSING, |first| first ^ 1)
            }
        }
    }
}

impl Tree {
    /// A column for each expert, then one for each class.
    fn gate_weights(&self, features: &Features, of_members: &[Array2<f32>]) -> Array2<f32> {
        let answers: Vec<Vec<Code>> = of_members.iter().map(most_probable).collect();
        let mut gate_weights = Array2::zeros((features.rows(), of_members.len() + of_members[0].ncols()));
        for row in 0..features.rows() {
            let answer = |verdict: Verdict| verdict.answer(answers.iter().map(|own| own[row]));
            match self.verdicts(features.on(row)).iter().find(|&&verdict| answer(verdict) != MISSING) {
                Some(&Verdict::Follow(member)) => gate_weights[[row, member]] = 1.0,
                Some(&verdict) => gate_weights[[row, of_members.len() + usize::from(answer(verdict))]] = 1.0,
                None => {}
            }
        }
        gate_weights
    }

    fn verdicts(&self, on: &[u32]) -> &[Verdict] {
        let mut node = 0;
        loop {
            match &self.nodes[node] {
                TreeNode::Leaf { verdicts, .. } => return verdicts,
                TreeNode::Split { branches, otherwise } => {
                    let taken = branches.iter().find(|branch| on.contains(&(branch.indicator as u32)));
                    node = taken.map_or(*otherwise, |branch| branch.node);
                }
            }
        }
    }
}
