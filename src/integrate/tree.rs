//! The paper's symbolic method: a decision tree over the inputs, whose classes say which experts are right.
//!
//! Numbers are cut once, by MDL, before the tree is grown. The tree is GID3*: a split gives a branch only to the
//! values that earn one, and sends the others down a default branch together.

use std::cmp::Reverse;

use super::meta_examples::{Fitted, MetaExamples};
use crate::learn::{Dataset, Random, information, mdl_encoding, shuffle_by_weight};
use crate::model::mixture::{Branch, Combiner, MetaFeatures, Tree, TreeNode, Verdict};
use crate::model::network::{Encoder, Features, SparseFeature};
use crate::theory::schema::{Code, InputId};

/// Trees on real data stop far short of this.
const DEEPEST: usize = 64;

pub(super) fn fit(data: &MetaExamples, random: &mut Random) -> Fitted {
    let mut rows: Vec<usize> = (0..data.examples.rows()).collect();
    shuffle_by_weight(&mut rows, &data.examples, random);
    let data = &data.select(&rows);
    let (examples, answers) = (&data.examples, data.answers());
    let (experts, classes) = (answers.len(), data.schema().class_count());
    let right =
        |verdict: Verdict, row: usize| verdict.answer(answers.iter().map(|own| own[row])) == examples.labels[row];
    let mut verdicts: Vec<Verdict> = (0..experts).map(Verdict::Follow).collect();
    verdicts.sort_by_cached_key(|&verdict| Reverse((0..examples.rows()).filter(|&row| right(verdict, row)).count()));

    // The sets of right experts double with each expert, so past two a row goes to the best expert that is right.
    let target = |row: usize| match experts {
        2 => Code::from(right(verdicts[0], row)) + 2 * Code::from(right(verdicts[1], row)),
        _ => verdicts.iter().position(|&verdict| right(verdict, row)).unwrap_or(experts) as Code,
    };
    let (targets, target_count) = ((0..examples.rows()).map(target).collect::<Vec<_>>(), (experts + 1).max(4));
    let encoder =
        Encoder::new(&data.declarations, mdl_encoding(data.schema(), &examples.table, &targets, target_count));

    // Where no expert is right, the other of two classes must be; of more, the commonest there is the best guess.
    verdicts.extend((classes == 2).then_some(Verdict::Contradict));
    verdicts.extend((0..classes as Code).filter(|_| classes > 2).map(Verdict::Answer));
    let leaf = |rows: &[usize]| {
        let mut ranked = verdicts.clone();
        ranked.sort_by_cached_key(|&verdict| Reverse(rows.iter().filter(|&&row| right(verdict, row)).count()));
        let always_answers = ranked.iter().position(|verdict| matches!(verdict, Verdict::Answer(_)));
        ranked.truncate(always_answers.map_or(usize::MAX, |index| index + 1));
        let correct = rows.iter().filter(|&&row| right(ranked[0], row)).count();
        (TreeNode::Leaf { verdicts: ranked, rows: rows.len() }, correct)
    };
    let attributes = encoder.encoding.indicators().iter().copied().map(SparseFeature::attribute).collect();
    let grower = Grower { features: encoder.encode(&examples.table), attributes, targets, target_count };
    let mut nodes = Vec::new();
    grower.grow((0..examples.rows()).collect(), 0, &leaf, &mut nodes);
    (MetaFeatures { inputs: Some(encoder), ..MetaFeatures::default() }, Combiner::Tree(Tree { nodes }))
}

struct Grower {
    features: Features,
    /// For each indicator.
    attributes: Vec<(InputId, usize)>,
    targets: Vec<Code>,
    target_count: usize,
}

impl Grower {
    /// Adds the tree for these rows to `nodes`, and gives its pruning score: two for each row that it gets right, less one a leaf.
    fn grow(
        &self,
        mut rows: Vec<usize>,
        depth: usize,
        leaf: &impl Fn(&[usize]) -> (TreeNode, usize),
        nodes: &mut Vec<TreeNode>,
    ) -> isize {
        let (index, (node, correct)) = (nodes.len(), leaf(&rows));
        nodes.push(node);
        let as_leaf = 2 * correct as isize - 1;
        let may_gain = depth < DEEPEST && correct < rows.len();
        let Some(values) = may_gain.then(|| self.best_split(&rows)).flatten() else { return as_leaf };
        let (mut branches, mut as_split) = (Vec::new(), 0);
        for indicator in values {
            let taken = rows.extract_if(.., |row| self.features.on(*row).contains(&(indicator as u32))).collect();
            branches.push(Branch { indicator, node: nodes.len() });
            as_split += self.grow(taken, depth + 1, leaf, nodes);
        }
        let otherwise = nodes.len();
        as_split += self.grow(rows, depth + 1, leaf, nodes);
        if as_split > as_leaf {
            nodes[index] = TreeNode::Split { branches, otherwise };
        } else {
            nodes.truncate(index + 1);
        }
        as_split.max(as_leaf)
    }

    /// The values that get a branch, of the attribute whose split has the best gain ratio.
    fn best_split(&self, rows: &[usize]) -> Option<Vec<usize>> {
        let mut all = vec![0; self.target_count];
        let mut by_value = foldhash::HashMap::<u32, Vec<usize>>::default();
        for &row in rows {
            let target = usize::from(self.targets[row]);
            all[target] += 1;
            for &indicator in self.features.on(row) {
                by_value.entry(indicator).or_insert_with(|| vec![0; self.target_count])[target] += 1;
            }
        }
        let mut values: Vec<(usize, Vec<usize>)> =
            by_value.into_iter().map(|(own, counts)| (own as usize, counts)).collect();
        values.sort_unstable_by_key(|value| (self.attributes[value.0], value.0));
        let attributes = values.chunk_by(|left, right| self.attributes[left.0] == self.attributes[right.0]);
        let splits = attributes.map(|values| branch_greedily(&all, values)).filter(|split| split.0 > 1e-9);
        splits.reduce(|best, split| if split.0 > best.0 { split } else { best }).map(|(_, values)| values)
    }
}

/// Ranks an attribute's values by their gain ratio against the rest, and takes them for as long as the ratio rises.
fn branch_greedily(all: &[usize], values: &[(usize, Vec<usize>)]) -> (f64, Vec<usize>) {
    let mut ranked: Vec<_> = values.iter().map(|value| (gain_ratio(all, &[&value.1]), value)).collect();
    ranked.sort_by(|left, right| right.0.total_cmp(&left.0));
    let (mut best, mut taken, mut branches) = (0.0, Vec::new(), Vec::new());
    for (_, (indicator, counts)) in ranked {
        branches.push(counts);
        let ratio = gain_ratio(all, &branches);
        if ratio <= best + 1e-12 {
            break;
        }
        best = ratio;
        taken.push(*indicator);
    }
    (best, taken)
}

/// The information that these branches and a default one give about the target, over that in the branching itself.
fn gain_ratio(all: &[usize], branches: &[&Vec<usize>]) -> f64 {
    let rest: Vec<usize> =
        (0..all.len()).map(|at| all[at] - branches.iter().map(|own| own[at]).sum::<usize>()).collect();
    let parts = || branches.iter().copied().chain([&rest]);
    let branching = information(&parts().map(|counts| counts.iter().sum()).collect::<Vec<_>>());
    let gain = information(all) - parts().map(|counts| information(counts)).sum::<f64>();
    if branching > 0.0 { gain / branching } else { 0.0 }
}
