//! Works down from the output to find which conditions need a place in the network, and what each is to its rule.

use std::ops::Index;

use super::exact::exact_conditions;
use crate::theory::schema::{Code, Kind};
use crate::theory::{Algebra, Condition, ConditionId, Head, NodeMap, RuleId, Theory};

/// What a condition is to the rules above it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Use {
    /// It is an antecedent of some unit.
    pub needed: bool,
    /// It is the whole body of this rule.
    pub rule: Option<RuleId>,
    /// It lies in a fixed rule.
    pub fixed: bool,
    /// It is a fixed predicate, or a fixed rule over inputs and such predicates, and so is evaluated as written.
    pub settled: bool,
    /// It is evaluated as written for the sake of a direction or a protected input, though its rule is trained.
    pub exact: bool,
}

pub(super) struct TranslationPlan<'t> {
    theory: &'t Theory,
    uses: Vec<Use>,
    /// Each class that has an output unit, with its rules that are not fixed. The fixed ones overrule the network.
    pub classes: Vec<(Code, Vec<RuleId>)>,
}

impl Index<ConditionId> for TranslationPlan<'_> {
    type Output = Use;

    fn index(&self, id: ConditionId) -> &Use {
        &self.uses[id.index()]
    }
}

impl<'t> TranslationPlan<'t> {
    pub fn new(theory: &'t Theory, algebra: &Algebra) -> TranslationPlan<'t> {
        // Whether a node uses only inputs and fixed predicates.
        let rests_on_fixed = NodeMap::bottom_up(theory, |node, operands| {
            theory.predicate_named(node).map_or(!operands.contains(&false), |predicate| predicate.fixed)
        });
        let is_fixed_name = |id| theory.predicate_named(id).is_some_and(|predicate| predicate.fixed);
        let uses = theory.conditions().map(|(id, _)| Use { settled: is_fixed_name(id), ..Use::default() });
        let mut plan = TranslationPlan { theory, uses: uses.collect(), classes: class_rules(theory) };
        exact_conditions(theory, algebra).into_iter().for_each(|id| plan.uses[id.index()].exact = true);
        for (id, rule) in theory.rules() {
            let body = &mut plan.uses[rule.body.index()];
            (body.rule, body.fixed) = (Some(id), rule.fixed);
            body.settled |= rule.fixed && rests_on_fixed[rule.body];
        }
        for (_, rules) in plan.classes.clone() {
            // A class's only rule shares the class's unit.
            match rules[..] {
                _ if let Some(excepted) = theory.output_unless_excepted() => plan.need_antecedents(algebra, excepted),
                [only] if !theory.is_branch(only) => plan.need_antecedents(algebra, theory[only].body),
                _ => rules.iter().for_each(|&rule| plan.uses[theory[rule].body.index()].needed = true),
            }
        }
        for id in theory.conditions_in_order().rev() {
            if plan[id].needed {
                plan.need_antecedents(algebra, id);
            }
        }
        plan
    }

    fn need_antecedents(&mut self, algebra: &Algebra, id: ConditionId) {
        let antecedents = match self.theory[id] {
            _ if self[id].settled || self[id].exact => Vec::new(),
            Condition::All(..) | Condition::Any(..) => self.flattened(id),
            _ => algebra.antecedents(id).into_iter().map(|(antecedent, _)| antecedent).collect(),
        };
        let fixed = self[id].fixed && !matches!(self.theory[id], Condition::Predicate(_));
        for antecedent in antecedents {
            self.uses[antecedent.index()].needed = true;
            self.uses[antecedent.index()].fixed |= fixed;
        }
    }

    /// The members of a conjunction or a disjunction, with those of nested ones of the same kind in the same rule.
    pub fn flattened(&self, id: ConditionId) -> Vec<ConditionId> {
        let (mut members, mut pending) = (Vec::new(), vec![id]);
        while let Some(next) = pending.pop() {
            match (&self.theory[id], &self.theory[next]) {
                (Condition::All(..), Condition::All(inner, _)) | (Condition::Any(..), Condition::Any(inner, _))
                    if next == id || self[next].rule.is_none() && !self[next].exact =>
                {
                    pending.extend(inner.iter().rev());
                }
                _ => members.push(next),
            }
        }
        members
    }
}

fn class_rules(theory: &Theory) -> Vec<(Code, Vec<RuleId>)> {
    let is_bool = theory.schema().output.kind == Kind::Bool;
    let first = Code::from(is_bool);
    let mut classes: Vec<_> = (first..theory.schema().class_count() as Code).map(|class| (class, Vec::new())).collect();
    for (id, rule) in theory.rules().filter(|(_, rule)| !rule.fixed) {
        match rule.head {
            Head::Class(class) => classes[usize::from(class)].1.push(id),
            Head::Predicate(_) if is_bool && theory.is_output(rule.head) => classes[0].1.push(id),
            Head::Predicate(_) | Head::Exception(_) | Head::Veto => {}
        }
    }
    classes
}
