//! The moves that make one edit in all the copies of a condition. It may fix no row until it is made in all.

use super::constants::refit_copies;
use super::site::{Proposal, Site, best};
use crate::refine::graph::{Draft, InputTest, Logic, Move, NodeId, NumericTest, Syntax};
use crate::theory::schema::Code;
use crate::theory::{Comparison, ConditionId};

/// The other values of a category that are tried in place of one.
const MAX_VALUES: Code = 16;

/// For each set of copies, this is proposed at the first.
pub(super) fn edit_to_all(site @ Site { draft, id, around, .. }: Site) -> Option<Proposal> {
    if !draft.is_untouched(id) {
        return None;
    }
    let (copies, cut_off) = (draft.original.copies(), draft.original.cut_off(id).map(|it| it.constant));
    let constants = copies.constants.iter().filter(|set| {
        Some(set[0]) == cut_off && set.iter().all(|&copy| draft.constant(copy) == draft.constant(set[0]))
    });
    let starts_here = |set: &&Vec<ConditionId>| set[0].index() == id;
    let nodes = |set: &Vec<ConditionId>| Vec::from_iter(set.iter().map(|copy| copy.index()));
    let alike = copies.conditions.iter().chain(&copies.shapes).filter(starts_here);
    let dropping = copies.conditions.iter().filter(starts_here).filter_map(|set| dropped(draft, &nodes(set)));
    let steps = alike.flat_map(|set| replaced(draft, &nodes(set))).chain(dropping);
    let tried =
        steps.map(|step| Proposal { saving: around.hypothesis.cost() - around.hypothesis.after(&step).cost(), step });
    best(constants.filter_map(|set| refit_copies(site, set)).chain(tried))
}

/// Each other operator, or each other single value, in all of some nodes.
fn replaced(draft: &Draft, copies: &[NodeId]) -> Vec<Move> {
    let edited = |copy: NodeId, option: Code| {
        let node = Some(&draft[copy]).filter(|it| it.syntax == Syntax::Plain && !draft.original.must_stay(copy))?;
        let logic = match &node.logic {
            Logic::Threshold(threshold) => {
                let comparison = *Comparison::ALL.get(usize::from(option))?;
                Logic::Threshold(NumericTest { comparison, ..threshold.clone() })
            }
            &Logic::Test(InputTest::Values { input, ref values }) if values.len() == 1 => {
                let is_listed = usize::from(option) < draft.original.kind(input).value_names().len();
                is_listed.then(|| Logic::Test(InputTest::Values { input, values: vec![option] }))?
            }
            _ => return None,
        };
        (logic != node.logic).then(|| Move::replace(copy, node.with_logic(logic)))
    };
    let in_all = |option| copies.iter().map(|&copy| edited(copy, option)).collect::<Option<_>>().map(Move::Several);
    (0..MAX_VALUES).filter_map(in_all).collect()
}

/// Dropping all of some antecedents, if each has a list of its own.
fn dropped(draft: &Draft, copies: &[NodeId]) -> Option<Move> {
    let (mut lists, mut steps) = (Vec::new(), Vec::new());
    for &copy in copies {
        let member = draft[copy].parent.filter(|&parent| draft[parent].syntax == Syntax::Wrapper).unwrap_or(copy);
        let list = draft[member].parent.filter(|list| draft[*list].syntax == Syntax::List && !lists.contains(list))?;
        lists.push(list);
        steps.push((!draft[member].dropped && draft.can_drop(member)).then_some(Move::Toggle(member))?);
    }
    Some(Move::Several(steps))
}
