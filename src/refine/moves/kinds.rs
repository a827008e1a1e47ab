//! Which moves apply to which node, and those that need no search to find.

use super::site::{Proposal, Site, best};
use super::vocabulary::AntecedentGroup;
use super::{constants, copies, counts, grow, motifs, operators, values};
use crate::model::symbolic::Truths;
use crate::refine::cost::{Hypothesis, NEW_GATE};
use crate::refine::graph::{CountingGate, DraftNode, Logic, Move, Syntax, negation};
use crate::theory::schema::Code;

/// A kind of move that takes a search to find, so that it is worth remembering what it last saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum MoveKind {
    Operator,
    Refit,
    Slope,
    Values,
    Grow,
    Members,
    Copies,
    Motif,
}

impl MoveKind {
    pub fn at(node: &DraftNode) -> &'static [MoveKind] {
        match (&node.logic, node.syntax) {
            _ if node.dropped => &[],
            (Logic::Threshold(threshold), _) if !threshold.motifs().is_empty() => {
                &[MoveKind::Operator, MoveKind::Refit, MoveKind::Motif, MoveKind::Copies]
            }
            (Logic::Threshold(_), _) => {
                &[MoveKind::Operator, MoveKind::Refit, MoveKind::Slope, MoveKind::Members, MoveKind::Copies]
            }
            (Logic::Test(_), Syntax::Plain) => &[MoveKind::Values, MoveKind::Copies],
            (_, Syntax::Name(_)) => &[MoveKind::Copies],
            (Logic::Gate(_), Syntax::Rules(_) | Syntax::Wrapper | Syntax::Added) => &[MoveKind::Grow],
            _ => &[],
        }
    }

    /// The best move of this kind, even if it saves nothing.
    pub fn propose(self, site: Site, vocabulary: &[AntecedentGroup]) -> Option<Proposal> {
        crate::interrupt::checkpoint();
        match self {
            MoveKind::Operator => operators::other_operator(site),
            MoveKind::Refit => constants::refit(site),
            MoveKind::Slope => constants::slope(site),
            MoveKind::Values => values::other_values(site),
            MoveKind::Grow => grow::grow(site, vocabulary),
            MoveKind::Members => counts::new_members(site, vocabulary),
            MoveKind::Copies => copies::edit_to_all(site),
            MoveKind::Motif => motifs::other_motif(site),
        }
    }
}

/// Dropping or restoring a node, negating it, and loosening or tightening it.
pub(crate) fn simple_moves(site @ Site { draft, id, node, .. }: Site) -> Vec<Proposal> {
    if draft.is_untouched(id) && !site.critical.are_lost_by(site.truths()) {
        return Vec::new();
    }
    let mut proposals = Vec::from_iter(toggle(site));
    let mut propose = |with, truths: Truths| proposals.push(site.replacement(with, site.gain(&truths)));
    match (&node.logic, node.syntax) {
        _ if node.dropped || !draft.is_written(id) || draft.original.must_stay(id) => {}
        (Logic::Test(_), Syntax::Plain) | (_, Syntax::Name(_)) => {
            propose(DraftNode { negated: !node.negated, ..node.clone() }, negation(site.truths()));
        }
        (Logic::Gate(gate), Syntax::List | Syntax::Motif) => {
            let with_slack = |slack| node.with_logic(Logic::Gate(CountingGate { slack, ..gate.clone() }));
            let loosest = draft.live(id).count() - 1;
            let nearby = gate.slack.saturating_sub(1)..=loosest.min(gate.slack + 2);
            let counts = gate.count(draft.original.rows(), nearby.end() + 1, draft.live_truths(id));
            for slack in nearby.clone().filter(|&slack| slack != gate.slack) {
                propose(with_slack(slack), gate.decide(&counts, slack));
            }
            if !nearby.contains(&loosest) && node.syntax == Syntax::List {
                propose(with_slack(loosest), draft.join(!gate.any, draft.live_truths(id)));
            }
        }
        _ => {}
    }
    proposals
}

fn toggle(site @ Site { draft, id, node, costs, .. }: Site) -> Option<Proposal> {
    // An absent member is as good as a true one in a conjunction, and a false one in a disjunction.
    let gain = site.gain(&draft.uniform(!draft[node.parent?].is_disjunction()));
    let saving = match draft.is_written(id) {
        true if node.dropped => site.saving(-gain) + costs.variable,
        _ if !draft.can_drop(id) => return None,
        true => site.saving(gain) - costs.variable,
        false => site.saving(gain) + costs.subtree(id),
    };
    Some(Proposal { saving, step: Move::Toggle(id) })
}

/// The best default for a theory that was written without one.
pub(crate) fn default_move(hypothesis @ Hypothesis { draft, objective, .. }: &Hypothesis) -> Option<Proposal> {
    let uncovered = draft.original.theory.decision().default.is_none().then(|| draft.uncovered())?;
    let won = |class: Code| objective.weights.shared(&objective.targets[usize::from(class)], &uncovered);
    let (now, price) = draft.added_default.map_or((0.0, NEW_GATE), |class| (won(class), 0.0));
    let propose =
        |class| Proposal { saving: hypothesis.saving(won(class) - now) - price, step: Move::Default(Some(class)) };
    best((0..objective.targets.len() as Code).map(propose))
}
