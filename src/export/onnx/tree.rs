//! A mixture's decision tree as nodes. Every row takes one branch's test at a time, and waits once it is at a leaf.

use indexmap::IndexSet;

use super::builder::{Tensor, concatenate};
use super::lines::{MatrixLine, stack};
use super::proto::Element;
use super::shares::{answered, most_probable};
use crate::model::mixture::{Tree, TreeNode, Verdict};

/// A line for each expert and then for each class, with 1 on the one whose answer stands.
pub(super) fn gate_weights<'b>(
    tree: &Tree,
    indicators: &[MatrixLine<'b>],
    member_scores: &[Tensor<'b>],
    classes: usize,
    zeros: Tensor<'b>,
) -> Tensor<'b> {
    let (experts, leaves) = (member_scores.len(), leaves(tree, indicators, zeros));
    // After the experts and the classes come the contradiction of the experts, and having no verdict left.
    let (contradict, none) = (experts + classes, experts + classes + 1);
    let contradiction = if classes == 2 { contradiction(member_scores) } else { stack(vec![zeros.line(); classes]) };
    let has_answer = member_scores.iter().map(|&scores| answered(scores).line());
    let has_answer = has_answer.chain(vec![(zeros + 1.0).line(); classes]);
    let has_answer = stack(has_answer.chain([answered(contradiction).line(), zeros.line()]));

    let indices = |node: &TreeNode| match node {
        TreeNode::Split { .. } => Vec::new(),
        TreeNode::Leaf { verdicts, .. } => Vec::from_iter(verdicts.iter().map(|verdict| match *verdict {
            Verdict::Follow(expert) => expert,
            Verdict::Answer(class) => experts + usize::from(class),
            Verdict::Contradict => contradict,
        })),
    };
    let indices: Vec<Vec<usize>> = tree.nodes.iter().map(indices).collect();
    let mut chosen = zeros.cast(Element::Integer) + none as f64;
    for rank in (0..indices.iter().map(Vec::len).max().unwrap_or(0)).rev() {
        let verdicts = leaves.recode(indices.iter().map(|ranked| ranked.get(rank).copied().unwrap_or(none)));
        chosen = chosen.unless(has_answer.binary("GatherElements", verdicts).test("Greater", 0.0), verdicts);
    }
    let contradicting = contradiction * chosen.indicate("Equal", contradict as f64);
    chosen.one_hot(contradict) + concatenate(&[stack(vec![zeros.line(); experts]), contradicting])
}

/// Of two classes, the one that no expert gives, where some expert gives the other.
fn contradiction<'b>(member_scores: &[Tensor<'b>]) -> Tensor<'b> {
    let answers: Vec<Tensor> = member_scores.iter().map(|&scores| most_probable(scores, 2)).collect();
    let given = answers[0].apply("Max", &answers[1..], Vec::new());
    stack(given.lines(2).into_iter().rev()) * given.complement()
}

/// A line that holds each row's leaf. An indicator beyond those given is never on.
fn leaves<'b>(tree: &Tree, indicators: &[MatrixLine<'b>], zeros: Tensor<'b>) -> Tensor<'b> {
    // A state is a node at its first branch, or else a later branch. It has a test, and a next state for no and for yes.
    let mut states: Vec<(usize, [usize; 2])> = (0..tree.nodes.len()).map(|node| (0, [node, node])).collect();
    let mut tested = IndexSet::from([usize::MAX]);
    let mut heights = vec![0; tree.nodes.len()];
    for (index, node) in tree.nodes.iter().enumerate().rev() {
        let TreeNode::Split { branches, otherwise } = node else { continue };
        let (mut next, mut height) = (*otherwise, heights[*otherwise]);
        for branch in branches.iter().rev() {
            states.push((tested.insert_full(branch.indicator).0, [next, branch.node]));
            (next, height) = (states.len() - 1, 1 + height.max(heights[branch.node]));
        }
        (states[index], heights[index]) = (states[next], height);
    }
    let tests = stack(tested.iter().map(|&indicator| indicators.get(indicator).copied().unwrap_or(zeros.line())));
    let is_on = tests.test("Equal", 1.0).cast(Element::Integer);
    let builder = zeros.builder;
    let test_of = builder.indices(&[states.len()], states.iter().map(|state| state.0));
    let next_of = builder.indices(&[2 * states.len()], states.iter().flat_map(|state| state.1));
    // One more turn than the tests need, for a split without branches.
    (0..=heights[0]).fold(zeros.cast(Element::Integer), |state, _| {
        next_of.look_up(state + state + is_on.binary("GatherElements", test_of.look_up(state)))
    })
}
