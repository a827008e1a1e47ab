//! Lowers a theory to plain steps, which the evaluator, the SQL and ONNX exports and the prover all read.
//!
//! `steps` says what a back end must implement, and `interval` reduces interval arithmetic to that.

mod conditional;
mod interval;
mod magnitude;
mod placements;
mod steps;

use std::collections::BTreeSet;

pub(crate) use self::interval::Interval;
pub(crate) use self::steps::{Step, StepId, Steps};
use super::schema::fold_value;
use super::{Condition, ConditionId, MovingMotif, Node, Number, NumberId, Theory};

/// The steps for a theory's nodes.
pub(crate) struct Lowering<'t> {
    theory: &'t Theory,
    pub steps: Steps,
    truths: Vec<StepId>,
    numbers: Vec<Interval>,
    /// Empty until [`Lowering::answers`] is first called.
    answers: Vec<StepId>,
}

impl<'t> Lowering<'t> {
    /// Lowers every node.
    pub fn of(theory: &'t Theory) -> Lowering<'t> {
        let mut lowering = Lowering::new(theory);
        theory.nodes().iter().for_each(|&node| lowering.add(node));
        lowering
    }

    /// Lowers no node yet.
    pub fn new(theory: &'t Theory) -> Lowering<'t> {
        let (truths, numbers) = (vec![0; theory.conditions().len()], vec![Interval::point(0); theory.numbers().len()]);
        Lowering { theory, steps: Steps::default(), truths, numbers, answers: Vec::new() }
    }

    /// Lowers a node whose operands have been lowered.
    pub fn add(&mut self, node: Node) {
        match node {
            Node::Condition(id) => self.truths[id.index()] = self.condition(id),
            Node::Number(id) => self.numbers[id.index()] = self.number(id),
        }
    }

    /// The nodes that are added from now on see this condition as a [`Step::Assumed`].
    pub fn assume(&mut self, condition: ConditionId) {
        self.truths[condition.index()] = self.steps.push(Step::Assumed(condition));
    }

    /// The nodes that are added from now on see this number as a constant.
    pub fn substitute(&mut self, number: NumberId, value: f64) {
        self.numbers[number.index()] = Interval::point(self.steps.constant(value));
    }

    /// The nodes that are added from now on see this number as the count of another motif's letters.
    pub fn substitute_motif(&mut self, number: NumberId, motif: &MovingMotif) {
        self.numbers[number.index()] = Interval::matches(motif, &mut self.steps);
    }

    pub fn truth(&self, condition: ConditionId) -> StepId {
        self.truths[condition.index()]
    }

    pub fn interval(&self, number: NumberId) -> Interval {
        self.numbers[number.index()]
    }

    /// A number where its interval is a single value, and unknown elsewhere.
    pub fn exactly(&mut self, number: NumberId) -> StepId {
        self.interval(number).exactly(&mut self.steps)
    }

    /// For each class, whether it is the answer. The conditions of the theory's choices must have been lowered.
    pub fn answers(&mut self) -> &[StepId] {
        if self.answers.is_empty() {
            let (decision, steps) = (self.theory.decision(), &mut self.steps);
            let mut ways = vec![Vec::new(); self.theory.schema().class_count()];
            let mut none_yet = steps.all(Vec::new());
            for choice in &decision.choices {
                let holds = self.truths[choice.condition.index()];
                let fails = steps.push(Step::Not(holds));
                ways[usize::from(choice.class)].push(steps.all(vec![none_yet, holds]));
                none_yet = steps.all(vec![none_yet, fails]);
            }
            if let Some(default) = decision.default {
                ways[usize::from(default)].push(none_yet);
            }
            self.answers = ways.into_iter().map(|ways| steps.any(ways)).collect();
        }
        &self.answers
    }

    fn members(&self, members: &[ConditionId]) -> Vec<StepId> {
        members.iter().map(|&member| self.truth(member)).collect()
    }

    fn condition(&mut self, id: ConditionId) -> StepId {
        match self.theory[id] {
            _ if let Some(members) = self.theory.coalesced(id) => {
                let members = self.members(&members);
                members[1..].iter().fold(members[0], |first, &next| self.steps.push(Step::Coalesce(first, next)))
            }
            Condition::All(ref members, _) => self.steps.all(self.members(members)),
            Condition::Any(ref members, _) => self.steps.any(self.members(members)),
            Condition::Not(inner) => self.steps.push(Step::Not(self.truth(inner))),
            Condition::Predicate(predicate) => self.truth(self.theory[predicate].definition),
            Condition::OneOf { input, ref values } => self.steps.push(Step::OneOf { input, values: values.clone() }),
            Condition::CompareCategories { left, comparison, right, ref as_left } => {
                self.steps.push(Step::CompareCategories { left, comparison, right, as_left: as_left.clone() })
            }
            Condition::Compare { left, comparison, right } => {
                self.interval(left).compare(comparison, self.interval(right), &mut self.steps)
            }
            Condition::Letter { input, offset, allowed } => self.steps.push(Step::Letter { input, offset, allowed }),
            Condition::Text { input, placement, ref parts } => {
                let parts = BTreeSet::from_iter(parts.iter().map(|part| fold_value(part)));
                self.steps.push(Step::Text { input, placement, parts: Vec::from_iter(parts) })
            }
            Condition::Missing(input) => self.steps.push(Step::Missing(input)),
            Condition::Chosen(class) => self.answers()[usize::from(class)],
        }
    }

    fn number(&mut self, id: NumberId) -> Interval {
        match self.theory[id] {
            Number::Constant(value) => Interval::point(self.steps.constant(value)),
            Number::Input(input) if self.theory.is_date(id) => Interval::point(self.steps.date(input)),
            Number::Input(input) => Interval::point(self.steps.push(Step::Input(input))),
            Number::Formula(formula) => self.interval(self.theory[formula].definition),
            Number::Chain { first, ref rest } => {
                rest.iter().fold(self.interval(first), |so_far, &(operation, next)| {
                    so_far.combine(operation, self.interval(next), &mut self.steps)
                })
            }
            Number::Apply(function, operand) => self.interval(operand).apply(function, &mut self.steps),
            Number::Count(ref members, _) => Interval::count(self.members(members), &mut self.steps),
            Number::Matches(ref motif) => Interval::matches(motif, &mut self.steps),
            Number::If { ref branches, otherwise } => {
                let branches =
                    Vec::from_iter(branches.iter().map(|&(it, number)| (self.truth(it), self.interval(number))));
                Interval::conditional(&branches, self.interval(otherwise), &mut self.steps)
            }
            Number::Coalesce(ref numbers) => (numbers[1..].iter())
                .fold(self.interval(numbers[0]), |first, &next| first.or_else(self.interval(next), &mut self.steps)),
        }
    }
}
