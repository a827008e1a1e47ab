//! The moves that change which of a category's values pass a test.

use std::collections::BTreeSet;

use super::site::{Proposal, Site, best};
use crate::refine::graph::{DraftNode, InputTest, Logic, Move, NodeId, Syntax};
use crate::theory::schema::{Code, InputId};

/// The most values that one move adds to a test or takes from it.
const MAX_SWITCHES: usize = 12;

pub(super) fn other_values(site @ Site { draft, node, .. }: Site) -> Option<Proposal> {
    let (input, values) = tested(node)?;
    let listed = draft.original.kind(input).category()?.values.len() as Code;
    if let Some(merger) = merger(site, input, listed) {
        return Some(merger);
    }
    // For each listed value, how many fewer errors there are if it passes than if it does not.
    let (codes, mut gains) = (draft.original.table.codes(input), vec![0.0; listed.into()]);
    let weights = site.weights();
    for (rows, gain) in site.critical.under(node.negated).into_iter().zip([1.0, -1.0]) {
        rows.iter()
            .for_each(|row| _ = gains.get_mut(usize::from(codes[row])).map(|total| *total += gain * weights.of(row)));
    }
    let won = |values: &[Code]| values.iter().map(|&code| gains[usize::from(code)]).sum::<f64>();
    let written = draft.original.nodes.get(site.id).and_then(|written| tested(written)).map_or(values, |test| test.1);
    let written = BTreeSet::from_iter(written.iter().copied());
    let gain = |code: Code| if written.contains(&code) { -won(&[code]) } else { won(&[code]) };
    let mut switches: Vec<Code> = (0..listed).filter(|&code| gain(code) > 0.0).collect();
    switches.sort_by(|&one, &other| gain(other).total_cmp(&gain(one)));
    let options = (0..=switches.len().min(MAX_SWITCHES))
        .map(|count| Vec::from_iter(&written ^ &switches[..count].iter().copied().collect()));
    best(options.filter(|others| !others.is_empty() && others != values).map(|others| {
        let gain = won(&others) - won(values);
        site.replacement(node.with_logic(Logic::Test(InputTest::Values { input, values: others })), gain)
    }))
}

fn tested(node: &DraftNode) -> Option<(InputId, &[Code])> {
    if let Logic::Test(InputTest::Values { input, values }) = &node.logic { Some((*input, values)) } else { None }
}

/// Two added tests of one category in one gate, as one test.
fn merger(Site { draft, id, node, costs, .. }: Site, input: InputId, listed: Code) -> Option<Proposal> {
    let parent = node.parent.filter(|&parent| draft[parent].syntax == Syntax::Added)?;
    let other = draft.live(parent).find(|&other| other != id && draft[other].needs() == [input])?;
    let merged = |code: Code| {
        let passes =
            |member: NodeId| tested(&draft[member]).is_some_and(|it| it.1.contains(&code) != draft[member].negated);
        if draft[parent].is_disjunction() { passes(id) || passes(other) } else { passes(id) && passes(other) }
    };
    // A test cannot list an open category's other values, so it passes them by being negated.
    let negated = merged(listed);
    let values =
        Some(Vec::from_iter((0..listed).filter(|&code| merged(code) != negated))).filter(|it| !it.is_empty())?;
    let with = DraftNode { logic: Logic::Test(InputTest::Values { input, values }), negated, ..*node };
    let saving = costs.node(id) + costs.node(other) - costs.node_as(id, &with);
    (saving > 0.0).then(|| Proposal { saving, step: Move::Several(vec![Move::replace(id, with), Move::Toggle(other)]) })
}
