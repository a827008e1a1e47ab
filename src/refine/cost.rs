//! The one score: how many nats it takes to describe a draft's edits, and then the rows that it still gets wrong.

use super::draft::Draft;
use super::node::{Form, Logic, Node, NodeId, Test};
use super::outline::Outline;
use crate::schema::{Code, InputId, Kind};
use crate::theory::NumberId;

/// Saying where a new rule or exception goes.
pub(super) const NEW_GATE: f64 = 3.0;
/// Each pair of brackets that it needs, since a flat rule is the easier to read.
const NESTED: f64 = 2.0;
/// Making a name mean more than it says, where another place would do as well.
const REDEFINING: f64 = 0.25;
/// People reverse a comparison more often than they negate the name that it has.
const NEGATING_A_NAME: f64 = 1.0;
/// Saying that a conjunction is a count.
const LOOSENED: f64 = 3.0;
/// Saying that a written comparison takes in one more column. A wrong constant is the commoner mistake.
const LEANING: f64 = 1.0;
pub(super) const FIRST_DIGIT: f64 = 2.5;
const FURTHER_DIGIT: f64 = 1.5;
/// Past this many digits, it is the column's scale that asks for more, and not the search.
const DEAREST_DIGITS: f64 = 3.5;

impl Outline<'_> {
    /// Naming the wrong rows and their classes. It keeps rising past chance, where an entropy would fall again.
    pub fn errors_cost(&self, errors: f64) -> f64 {
        let (rows, others) = ((self.rows() - self.set_aside) as f64, (self.classes.len().max(2) - 1) as f64);
        let counted = errors.clamp(0.0, rows * others / (others + 1.0));
        let surprise = |count: f64| if count > 0.0 { count * (rows / count).ln() } else { 0.0 };
        surprise(counted) + surprise(rows - counted) + counted * others.ln() + (errors - counted).max(0.0)
    }

    /// Giving a comparison a slope, besides the slope's digits.
    pub fn slope_cost(&self, node: NodeId) -> f64 {
        self.variable_cost + LEANING * f64::from(self.is_written(node))
    }

    pub fn test_cost(&self, test: &Test) -> f64 {
        self.variable_cost
            + match test {
                Test::Values { input, values } => self.value_cost(*input) * self.listed(*input, values) as f64,
                Test::Letter { .. } => 5f64.ln(),
                Test::Missing(_) => 1.0,
            }
    }

    /// Naming one of a category's values.
    pub fn value_cost(&self, input: InputId) -> f64 {
        match &self.theory.schema().input(input).kind {
            Kind::Category(category) if category.values.len() > 2 => (category.values.len() as f64).ln(),
            _ => 0.0,
        }
    }

    /// How many values it takes to describe a set of them.
    fn listed(&self, input: InputId, values: &[Code]) -> usize {
        let Kind::Category(category) = &self.theory.schema().input(input).kind else { return 1 };
        let total = category.values.len() + usize::from(category.open);
        let is_end = |part: &[Code]| {
            usize::from(part[part.len() - 1]) + 1 == part.len() || usize::from(part[0]) + part.len() == total
        };
        if category.ordered && !values.is_empty() && is_end(values) {
            1
        } else {
            values.len().min(total - values.len())
        }
    }

    /// The extra cost of moving a written constant. One buried in a formula is the less likely to be wrong.
    pub fn literal_cost(&self, literal: NumberId) -> f64 {
        if self.bare.contains(&literal) { 0.5 } else { 1.0 }
    }
}

/// Writing a number. A last digit of 5 counts as half a digit.
pub(super) fn number_cost(value: f64) -> f64 {
    let leading = value.abs() / 10f64.powf(value.abs().log10().floor());
    let fits = |per_unit: f64| value == 0.0 || (leading * per_unit - (leading * per_unit).round()).abs() < 1e-9;
    let steps = [(1.0, 1.0), (2.0, 1.5), (10.0, 2.0), (20.0, 2.5), (100.0, 3.0)];
    let digits = steps.iter().find(|step| fits(step.0)).map_or(DEAREST_DIGITS, |step| step.1);
    FIRST_DIGIT + FURTHER_DIGIT * (digits - 1.0)
}

impl Draft<'_> {
    pub fn cost(&self) -> f64 {
        self.errors_cost + self.edits_cost()
    }

    /// What answering `more` rows rightly would save.
    pub fn worth(&self, more: f64) -> f64 {
        if more == 0.0 { 0.0 } else { self.errors_cost - self.outline.errors_cost(self.errors as f64 - more) }
    }

    pub fn edits_cost(&self) -> f64 {
        let literals =
            self.literals.iter().map(|(&literal, &value)| self.outline.literal_cost(literal) + number_cost(value));
        let default = NEW_GATE * f64::from(self.default != self.outline.theory.decision().default);
        self.wiring.order.iter().map(|&node| self.node_cost(node)).chain(literals).sum::<f64>() + default
    }

    /// The cost of an added node with all that was added inside it.
    pub fn subtree_cost(&self, node: NodeId) -> f64 {
        let added = self.live(node).filter(|&member| !self.outline.is_written(member));
        self.node_cost(node) + added.map(|member| self.subtree_cost(member)).sum::<f64>()
    }

    /// Whether a node is a `missing` test that keeps an added neighbour from being unknown.
    pub fn is_guard(&self, id: NodeId) -> bool {
        let node = &self.nodes[id];
        let (Logic::Test(Test::Missing(input)), Some(parent)) = (&node.logic, node.parent) else { return false };
        !self.outline.is_written(id) && self.live(parent).any(|other| self.nodes[other].needs().contains(input))
    }

    /// Saying that a gate gains a member.
    pub fn addition_cost(&self, gate: NodeId) -> f64 {
        let is_inner_or = |&node: &NodeId| {
            matches!(self.nodes[node].form, Form::Wrapper | Form::Added)
                && self.nodes[node].gate().is_some_and(|it| it.any)
        };
        NEW_GATE
            + NESTED * self.ancestors(gate).filter(is_inner_or).count() as f64
            + REDEFINING * f64::from(self.names_a_test(gate))
    }

    /// Whether a gate is part of an inner predicate that only gives a name to one comparison, such as `debt_low`.
    fn names_a_test(&self, gate: NodeId) -> bool {
        let nodes = &self.outline.nodes;
        let top = self.ancestors(gate).last().unwrap_or(gate);
        let only = |node: NodeId| if let [only] = nodes[node].operands()[..] { Some(only) } else { None };
        let body = self.outline.is_written(top).then_some(top).and_then(only).and_then(only);
        body.is_some_and(|body| nodes[body].form == Form::Plain) && !self.outline.roots.contains(&top)
    }

    /// Whether an earlier addition has already spelt this line out.
    fn repeats_a_line(&self, id: NodeId, node: &Node) -> bool {
        node.is_added_line()
            && self.wiring.added.iter().any(|&other| other < id && self.nodes[other].logic == node.logic)
    }

    pub fn node_cost(&self, id: NodeId) -> f64 {
        if self.is_untouched(id) { 0.0 } else { self.cost_as(id, &self.nodes[id]) }
    }

    /// The cost of saying how `node` differs from what was written in this place.
    pub fn cost_as(&self, id: NodeId, node: &Node) -> f64 {
        let outline = self.outline;
        let variable = outline.variable_cost;
        let constants = node.threshold().map_or(0.0, |threshold| {
            let offset = if threshold.offset == 0.0 { 0.0 } else { number_cost(threshold.offset) };
            offset + threshold.tilt.map_or(0.0, |(slope, _)| outline.slope_cost(id) + number_cost(slope))
        });
        let Some(written) = outline.nodes.get(id) else {
            return match &node.logic {
                Logic::Test(_) if self.is_guard(id) => 0.0,
                Logic::Test(test) => outline.test_cost(test),
                Logic::Gate(_) if node.form == Form::Added => node.parent.map_or(0.0, |gate| self.addition_cost(gate)),
                _ if self.repeats_a_line(id, node) => variable + 1.0,
                _ => variable + constants,
            };
        };
        let edited = match (&node.logic, &written.logic) {
            (Logic::Gate(gate), _) if gate.slack > 0 => LOOSENED + (gate.slack as f64).ln(),
            (Logic::Threshold(now), Logic::Threshold(before)) => {
                variable * f64::from(now.comparison != before.comparison) + constants
            }
            (Logic::Test(Test::Values { input, values }), Logic::Test(Test::Values { values: before, .. })) => {
                let kept = values.iter().filter(|value| before.binary_search(value).is_ok()).count();
                let changed = values.len() + before.len() - 2 * kept;
                if changed == 0 { 0.0 } else { FIRST_DIGIT + changed as f64 * outline.value_cost(*input).max(1.0) }
            }
            _ => 0.0,
        };
        let negation = variable + if matches!(node.form, Form::Name(_)) { NEGATING_A_NAME } else { 0.0 };
        edited + variable * f64::from(node.dropped) + negation * f64::from(node.negated != written.negated)
    }
}
