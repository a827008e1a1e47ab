//! Members of an `and` or an `or` that add nothing to it.

use super::Linter;
use crate::analysis::logic::Truth;
use crate::theory::diagnostic::{Diagnostic, DiagnosticCode};
use crate::theory::{Condition, ConditionId, Conjunction, Node, NodeMap, Number, Theory};

/// How many members on each side of one are asked whether they imply it.
const NEIGHBOURS: usize = 16;

/// The inputs that a node rests on, a bit each. Beyond 128 inputs, several share a bit.
type Footprint = u128;

/// For each node. Conditions with no input in common say nothing of each other, which spares most questions.
fn footprints(theory: &Theory) -> NodeMap<Footprint> {
    NodeMap::bottom_up(theory, |node, operands| {
        let read = theory.inputs_read(node).map(|input| 1 << (input.0 % Footprint::BITS));
        let footprint = read.chain(operands.iter().copied()).fold(0, |all: Footprint, bits| all | bits);
        // A constant predicate may still be named twice.
        footprint.max(matches!(node, Node::Condition(_)).into())
    })
}

impl Linter<'_> {
    pub(super) fn redundant_conditions(&mut self) {
        let theory = self.theory;
        let (mut pending, footprints) = (Vec::new(), footprints(theory));
        for (id, rule) in theory.rules() {
            pending.extend((!self.reported[id.index()]).then_some(Node::Condition(rule.body)));
            while let Some(node) = pending.pop() {
                match node {
                    Node::Condition(id) => match &theory[id] {
                        Condition::All(_, Conjunction::Motif(_)) | Condition::Predicate(_) => {}
                        Condition::All(_, Conjunction::Coalesce) => pending.extend(theory.operands(node)),
                        list @ (Condition::All(members, _) | Condition::Any(members, _)) => {
                            let needed = self.needed_members(members, matches!(list, Condition::All(..)), &footprints);
                            pending.extend(needed.into_iter().map(Node::Condition));
                        }
                        _ => pending.extend(theory.operands(node)),
                    },
                    Node::Number(id) if matches!(theory[id], Number::Formula(_)) => {}
                    Node::Number(_) => pending.extend(theory.operands(node)),
                }
            }
        }
    }

    /// Warns of each member that an `and` or an `or` can do without, and gives the others.
    fn needed_members(
        &mut self,
        members: &[ConditionId],
        is_and: bool,
        footprints: &NodeMap<Footprint>,
    ) -> Vec<ConditionId> {
        // Going backwards, the later of two equal members is the one that is reported.
        let mut needed: Vec<ConditionId> = Vec::new();
        for (index, &member) in members.iter().enumerate().rev() {
            let earlier = &members[index.saturating_sub(NEIGHBOURS)..index];
            let others: Vec<_> = earlier.iter().chain(needed.iter().rev().take(NEIGHBOURS)).copied().collect();
            let theory = self.theory;
            self.turn_to(others.iter().chain([&member]).map(|&id| theory.span(id)));
            let shares_an_input = others.iter().any(|other| footprints[*other] & footprints[member] != 0);
            let idle = self.idle_member(member, is_and);
            match idle.or_else(|| shares_an_input.then(|| self.implied_member(member, others, is_and))?) {
                Some(warning) => self.warnings.push(warning),
                None => needed.push(member),
            }
        }
        needed
    }

    /// By De Morgan's law, an `or` is asked about as the `and` of its members' negations.
    fn as_antecedent(&self, member: ConditionId, is_and: bool) -> Truth {
        self.encoding.truth(member).when(is_and)
    }

    fn idle_member(&mut self, member: ConditionId, is_and: bool) -> Option<Diagnostic> {
        // A predicate that is constant has had its warning.
        if self.theory.predicate_named(member).is_some() {
            return None;
        }
        let proof = self.refute(&[&[self.as_antecedent(member, is_and).fails]])?;
        let (verdict, value) = if is_and { ("always holds", false) } else { ("can never hold", true) };
        let message = format!("{} {verdict}", self.quote(member, "this condition"));
        let warning = DiagnosticCode::RedundantCondition.at(self.theory.span(member), message);
        Some(
            warning.with_primary(proof.of(&format!("no row makes this {value}"))).with_help("correct it, or remove it"),
        )
    }

    fn implied_member(
        &mut self,
        member: ConditionId,
        mut others: Vec<ConditionId>,
        is_and: bool,
    ) -> Option<Diagnostic> {
        let prove = |linter: &mut Self, others: &[ConditionId]| {
            let premises: Vec<Truth> = others.iter().map(|&other| linter.as_antecedent(other, is_and)).collect();
            linter.prove_implied(&premises, linter.as_antecedent(member, is_and))
        };
        let mut proof = prove(self, &others)?;
        for spared in others.clone().into_iter().rev() {
            let rest: Vec<ConditionId> = others.iter().copied().filter(|&other| other != spared).collect();
            if let Some(shorter) = prove(self, &rest) {
                (proof, others) = (shorter, rest);
            }
        }
        let reason = match (&others[..], is_and) {
            (&[other], true) => format!("it follows from {}", self.quote(other, "another condition")),
            (&[other], false) => format!("{} covers it", self.quote(other, "another alternative")),
            (_, true) => "it follows from the other conditions".to_owned(),
            (_, false) => "the other alternatives cover it".to_owned(),
        };
        let message = format!("{} is redundant: {reason}", self.quote(member, "this condition"));
        let warning = DiagnosticCode::RedundantCondition
            .at(self.theory.span(member), message)
            .with_primary(proof.of("without this, the rule means the same"))
            .with_help("remove it, or correct it if it was meant to say more");
        let label = if is_and { "because this is required" } else { "because this is enough" };
        Some(others.iter().fold(warning, |warning, &other| warning.with_label(self.theory.span(other), label)))
    }
}
