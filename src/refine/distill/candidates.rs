//! A theory with some edits made, and every next step from it, each with the totals that it would give.

use super::alterations::Sites;
use super::conjunctions::{RowGain, Search};
use super::variables::{ANTECEDENT, Variable};
use crate::model::symbolic::{RowSet, Truths};
use crate::refine::cost::{SoftLabels, Totals};
use crate::refine::graph::{Draft, DraftNode, InputTest, Logic, Move, NodeId, Syntax, negation};
use crate::refine::options::RefineOptions;
use crate::refine::rewrite::ChangeKind;
use crate::theory::schema::Code;

/// The most antecedents of a new rule or exception.
const LONGEST: usize = 3;
/// An addition that changes more than this share of the answers that a rule decides removes it in all but name.
const MAX_TAKEN: f64 = 0.8;

/// An edit that has been made. There is at most one at a node.
#[derive(Clone)]
pub(super) struct Edit {
    pub node: NodeId,
    pub price: f64,
    pub undo: Move,
}

#[derive(Clone)]
pub(super) struct State<'a> {
    pub draft: Draft<'a>,
    pub edits: Vec<Edit>,
    /// The rows that get each class.
    pub answers: Vec<RowSet>,
    pub totals: Totals,
}

/// A step that makes an edit, changes one, or takes one back.
pub(super) struct Candidate {
    pub step: Move,
    pub node: NodeId,
    /// The edit at that node afterwards, if there is one.
    pub edit: Option<Edit>,
    pub totals: Totals,
}

impl<'a> State<'a> {
    pub fn written(draft: &Draft<'a>, labels: &SoftLabels) -> State<'a> {
        let answers = draft.answers(&draft.truths);
        State { draft: draft.clone(), edits: Vec::new(), totals: labels.totals(&answers), answers }
    }

    /// With a move made. Its list of edits is as it was.
    pub fn after(&self, step: &Move, labels: &SoftLabels) -> State<'a> {
        let draft = step.made_in(&self.draft);
        let answers = draft.answers(&draft.truths);
        let totals = labels.totals_after(&self.answers, &self.totals, &answers);
        State { draft, edits: self.edits.clone(), answers, totals }
    }

    pub fn taking(&self, step: &Move, node: NodeId, edit: Option<&Edit>, labels: &SoftLabels) -> State<'a> {
        let mut after = self.after(step, labels);
        after.edits.retain(|other| other.node != node);
        after.edits.extend(edit.cloned());
        after
    }

    pub fn price(&self) -> f64 {
        self.edits.iter().map(|edit| edit.price).sum()
    }

    pub fn price_after(&self, candidate: &Candidate) -> f64 {
        self.edits.iter().filter(|it| it.node != candidate.node).chain(&candidate.edit).map(|it| it.price).sum()
    }

    /// The rows on which other answers differ from its own.
    fn differences(&self, other: &[RowSet]) -> RowSet {
        let of_class = self.answers.iter().zip(other).map(|(own, other)| own.without(other).or(&other.without(own)));
        of_class.fold(RowSet::empty(self.draft.original.rows()), |all, rows| all.or(&rows))
    }

    /// The answers if a node had one value on every row.
    fn forced(&self, node: NodeId, value: bool) -> Vec<RowSet> {
        let (draft, mut truths) = (&self.draft, self.draft.truths.clone());
        draft.force(&mut truths, &Vec::from_iter(draft.topology.upwards(&[node])), draft.uniform(value));
        draft.answers(&truths)
    }
}

/// The answers with one node true and with it false, from which those for any value of it follow.
struct EitherWay([Vec<RowSet>; 2]);

impl EitherWay {
    fn at(state: &State, node: NodeId) -> EitherWay {
        EitherWay([true, false].map(|value| state.forced(node, value)))
    }

    fn totals(&self, state: &State, Truths { holds, fails }: &Truths, labels: &SoftLabels) -> Totals {
        let (mut answers, [if_true, if_false]) = (state.answers.clone(), &self.0);
        for (class, rows) in answers.iter_mut().enumerate() {
            rows.update([holds, fails, &if_true[class], &if_false[class]], |now, [holds, fails, if_true, if_false]| {
                holds & if_true | fails & if_false | !(holds | fails) & now
            });
        }
        labels.totals_after(&state.answers, &state.totals, &answers)
    }
}

/// All that the steps are made from.
pub(super) struct Moves<'m> {
    pub sites: Sites,
    pub variables: Vec<Variable>,
    pub labels: &'m SoftLabels<'m>,
    pub options: &'m RefineOptions,
    /// The gain that a price of 1 takes.
    pub unit: f64,
}

impl Moves<'_> {
    /// Every step but the additions.
    pub fn adjustments(&self, state: &State) -> Vec<Candidate> {
        let mut found = self.alterations(state);
        for edit in &state.edits {
            found.push(self.tried(state, edit.undo.clone(), edit.node, None));
            if !state.draft.is_written(edit.node) && edit.node != DEFAULT {
                found.extend(state.draft.live(edit.node).flat_map(|antecedent| self.refits(state, edit, antecedent)));
            }
        }
        let lacks_default = state.draft.original.theory.decision().default.is_none()
            && self.can_add(state, DEFAULT, ChangeKind::AddedDefault);
        for class in (0..state.answers.len() as Code).filter(|_| lacks_default) {
            let edit = Edit { node: DEFAULT, price: 1.0, undo: Move::Default(None) };
            found.push(self.tried(state, Move::Default(Some(class)), DEFAULT, Some(edit)));
        }
        found
    }

    fn tried(&self, state: &State, step: Move, node: NodeId, edit: Option<Edit>) -> Candidate {
        Candidate { totals: state.after(&step, self.labels).totals, step, node, edit }
    }

    fn can_add(&self, state: &State, node: NodeId, kind: ChangeKind) -> bool {
        let others = state.edits.iter().filter(|edit| edit.node != node).count();
        self.options.allows_kind(kind) && self.options.max_edits.is_none_or(|most| others < most)
    }

    fn alterations(&self, state @ State { draft, .. }: &State) -> Vec<Candidate> {
        let (mut found, uses) = (Vec::new(), draft.uses());
        for site in self.sites.alterations.iter().filter(|it| uses[it.node] > 0 && !draft[it.node].dropped) {
            let is_drop = matches!(site.undo, Move::Toggle(_));
            if is_drop && !draft.can_drop(site.node) || !self.can_add(state, site.node, site.kind) {
                continue;
            }
            let either_way = std::cell::LazyCell::new(|| EitherWay::at(state, site.node));
            found.extend(site.options.iter().map(|option| {
                let (step, edit) =
                    (option.step.clone(), Edit { node: site.node, price: option.price, undo: site.undo.clone() });
                match &option.truths {
                    Some(truths) => Candidate {
                        step,
                        node: site.node,
                        edit: Some(edit),
                        totals: either_way.totals(state, truths, self.labels),
                    },
                    None => self.tried(state, step, site.node, Some(edit)),
                }
            }));
        }
        found
    }

    /// An added antecedent at each other cut, or dropped with its guard.
    fn refits(&self, state @ State { draft, .. }: &State, edit: &Edit, id: NodeId) -> Vec<Candidate> {
        // A rule gains "not all of these" as "any of these fails".
        let (node, is_flipped) = (&draft[id], draft[edit.node].is_disjunction());
        let mut tests =
            self.variables.iter().flat_map(|variable| variable.tests.iter().map(move |test| (variable, test)));
        let own =
            tests.find(|(_, test)| test.node.logic == node.logic && test.node.negated == (node.negated != is_flipped));
        let Some((variable, own)) = own.filter(|_| !draft.is_guard(id)) else { return Vec::new() };
        let priced = |price: f64| Some(Edit { price: edit.price - own.price + price, ..edit.clone() });
        let either_way = EitherWay::at(state, id);
        let others =
            variable.tests.iter().filter(|it| it.favours == own.favours && it.node.negated == own.node.negated);
        let mut found = Vec::from_iter(others.filter(|it| it.bins != own.bins).map(|test| {
            let truths = if is_flipped { negation(&variable.truths(test)) } else { variable.truths(test) };
            let step = Move::replace(id, node.with_logic(test.node.logic.clone()));
            Candidate {
                step,
                node: edit.node,
                edit: priced(test.price),
                totals: either_way.totals(state, &truths, self.labels),
            }
        }));
        let rest = Vec::from_iter(draft.live(edit.node).filter(|&other| other != id && !draft.is_guard(other)));
        let stays = |&other: &NodeId| match draft[other].logic {
            Logic::Test(InputTest::Missing(input)) if draft.is_guard(other) => {
                rest.iter().any(|&it| draft[it].needs().contains(&input))
            }
            _ => other != id,
        };
        if !rest.is_empty() {
            let step = Move::Several(draft.live(edit.node).filter(|it| !stays(it)).map(Move::Toggle).collect());
            found.push(self.tried(state, step, edit.node, priced(0.0)));
        }
        found
    }

    /// New rules, exceptions and antecedents that are good where the classes have these weights. Unless they are
    /// `needed` for a bound, only those that may pay.
    pub fn additions(&self, state @ State { draft, .. }: &State, weights: &[f64], needed: bool) -> Vec<Candidate> {
        let (mut found, node) = (Vec::new(), draft.nodes.len());
        let is_rule = |gate: NodeId| matches!(draft[gate].syntax, Syntax::Rules(_));
        let gates = self.sites.gates.iter().filter(|&&gate| !draft[gate].dropped);
        let gates = Vec::from_iter(gates.map(|&gate| (gate, state.forced(gate, is_rule(gate)))));
        let decided = Vec::from_iter(gates.iter().filter(|it| !is_rule(it.0)).map(|it| state.differences(&it.1)));
        let leaves_every_rule = |after: &State| {
            let changed = state.differences(&after.answers);
            decided.iter().all(|rows| rows.count_shared(&changed) as f64 <= MAX_TAKEN * rows.count() as f64)
        };
        for &(gate, ref answers) in &gates {
            let is_rule = is_rule(gate);
            if !self.can_add(state, node, if is_rule { ChangeKind::AddedRule } else { ChangeKind::AddedAntecedent }) {
                continue;
            }
            let (row_gains, class) = self.row_gains(state, answers, weights);
            let pays = |gain: f64, antecedents: f64| needed || gain > self.unit * (1.0 + antecedents) / 2.0;
            if !pays(row_gains.iter().map(|row_gain| f64::from(row_gain.1[0])).sum(), 2.0 * ANTECEDENT) {
                continue;
            }
            let search = Search { variables: &self.variables, class, unit: self.unit };
            let longest = draft.room(gate).min(if is_rule { LONGEST } else { 1 });
            for conjunction in search.best_by_length(row_gains, longest) {
                if pays(conjunction.gain, conjunction.price()) {
                    let antecedents: Vec<DraftNode> =
                        conjunction.tests.iter().map(|(_, test)| test.node.clone()).collect();
                    let edit = Edit { node, price: 1.0 + conjunction.price(), undo: Move::Toggle(node) };
                    let step = Move::Add(gate, antecedents);
                    let after = Some(state.after(&step, self.labels)).filter(leaves_every_rule);
                    found.extend(after.map(|after| Candidate { step, node, edit: Some(edit), totals: after.totals }));
                }
            }
        }
        found
    }

    /// What each row whose answer would change gains or loses by that, and the class that most of them would get.
    fn row_gains(&self, state: &State, answers: &[RowSet], weights: &[f64]) -> (Vec<RowGain>, Code) {
        let (mut gains, mut most) = (vec![0.0; self.labels.rows()], (0, 0));
        for (class, (old, new)) in state.answers.iter().zip(answers).enumerate() {
            let (given, taken) = (new.without(old).to_vec(), old.without(new).to_vec());
            most = most.max((given.len(), class as Code));
            given.into_iter().for_each(|row| gains[row] += weights[class] * self.labels.expected_right(row, class));
            taken.into_iter().for_each(|row| gains[row] -= weights[class] * self.labels.expected_right(row, class));
        }
        let row_gains = (0..).zip(gains).filter(|it| it.1 != 0.0);
        (row_gains.map(|(row, gain)| (row, [gain.max(0.0) as f32, (-gain).max(0.0) as f32])).collect(), most.1)
    }
}

/// Stands for the node of the edit that adds a default.
const DEFAULT: NodeId = NodeId::MAX;
