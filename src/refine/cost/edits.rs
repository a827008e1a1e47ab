//! The nats that it takes to write a draft's edits down: the prior over theories.

use foldhash::HashSet;

use crate::refine::graph::{Draft, DraftNode, InputTest, Logic, NodeId, Syntax};
use crate::theory::schema::{Code, InputId, round_dates};
use crate::theory::{Comparison, MovingMotif, NumberId};

/// Saying where a new rule or exception goes.
pub(crate) const NEW_GATE: f64 = 3.0;
/// Each pair of brackets that it needs, since a flat rule is the easier to read.
const NESTED: f64 = 2.0;
/// Making a name mean more than it says, where an edit elsewhere would do as well.
const REDEFINING: f64 = 0.25;
/// People reverse a comparison more often than they negate the name that it has.
const NEGATING_A_NAME: f64 = 1.0;
/// Saying that a conjunction is a count.
const LOOSENED: f64 = 3.0;
/// Saying that a written comparison takes in one more column. A wrong constant is the commoner mistake.
const SLOPE: f64 = 1.0;
/// Making an edit that is made elsewhere too.
pub(crate) const COPY: f64 = 2.0;
pub(crate) const FIRST_DIGIT: f64 = 2.5;
const FURTHER_DIGIT: f64 = 1.5;
/// Past this many digits, it is the column's scale that asks for more, and not the search.
const MAX_DIGITS: f64 = 3.5;

/// Writing a number. A last digit of 5 counts as half a digit.
pub(crate) fn number_cost(value: f64) -> f64 {
    let leading = value.abs() / 10f64.powf(value.abs().log10().floor());
    let fits = |per_unit: f64| value == 0.0 || (leading * per_unit - (leading * per_unit).round()).abs() < 1e-9;
    let steps = [(1.0, 1.0), (2.0, 1.5), (10.0, 2.0), (20.0, 2.5), (100.0, 3.0)];
    let digits = steps.iter().find(|step| fits(step.0)).map_or(MAX_DIGITS, |step| step.1);
    FIRST_DIGIT + FURTHER_DIGIT * (digits - 1.0)
}

/// A number that is as round as a date is: the start of a year counts as one digit, and an odd day as many.
pub(crate) fn number_as_round(day: f64) -> f64 {
    [1.0, 1.5, 1.1, 1.11][round_dates(day).iter().position(|nearest| nearest[0] == day).unwrap_or(3)]
}

/// Saying which letters, ends of gaps and ends of the range of starts differ from the written ones, and what each is now.
fn motif_cost(written: &MovingMotif, edited: &MovingMotif) -> f64 {
    let change = FIRST_DIGIT + (written.tested().count() as f64).ln();
    let changes = written.blocks.iter().zip(&edited.blocks).map(|(old, new)| {
        let letters = old.letters.iter().zip(&new.letters).filter(|(old, new)| old != new);
        let letters = letters.map(|(_, new)| if new.0.is_power_of_two() { change } else { 1.2 * change });
        let distances = [old.gap.start().abs_diff(*new.gap.start()), old.gap.end().abs_diff(*new.gap.end())];
        let ends =
            distances.into_iter().filter(|&distance| distance > 0).map(|distance| change + (distance as f64).ln());
        letters.chain(ends).sum::<f64>()
    });
    changes.sum()
}

/// What an edit has in common with the same edit to a copy of its text.
#[derive(PartialEq, Eq, Hash)]
enum Pattern<'d> {
    Constant(u64, u64),
    Operator(Comparison, Comparison, u64),
    Values(&'d [Code], &'d [Code]),
    Dropped(&'d str),
}

/// The costs of the edits that a draft has, and of those that it might take.
#[derive(Clone, Copy)]
pub(crate) struct EditCosts<'d> {
    pub draft: &'d Draft<'d>,
    /// Naming one variable.
    pub variable: f64,
}

impl EditCosts<'_> {
    pub fn total(self) -> f64 {
        let (draft, mut made) = (self.draft, HashSet::default());
        let constants = draft.constants.iter().filter(|&(&id, &value)| !draft.needs_every_letter(id, value));
        let constants = constants.map(|(&id, &value)| {
            let pattern = Pattern::Constant(draft.original.value(id).to_bits(), value.to_bits());
            (self.moved_constant(id, value), Some(pattern))
        });
        let edited = draft.topology.order.iter().filter(|&&node| !draft.is_untouched(node));
        let edits = edited.map(|&node| (self.node(node), self.pattern(node))).chain(constants);
        let once = |(cost, pattern): (f64, _)| {
            if Option::is_none_or(pattern, |it| made.insert(it)) { cost } else { cost.min(COPY) }
        };
        let is_used = |count| draft.original.counts[count].iter().any(|&user| !draft[user].dropped);
        let members = draft.members.iter().filter(|it| is_used(it.0)).flat_map(|it| it.1);
        let members = members.map(|member| NEW_GATE + self.node_as(NodeId::MAX, member));
        let motifs =
            draft.motifs.iter().filter_map(|(&id, now)| Some(motif_cost(draft.original.theory.moving_motif(id)?, now)));
        edits.map(once).chain(members).chain(motifs).sum::<f64>() + NEW_GATE * f64::from(draft.added_default.is_some())
    }

    fn pattern(&self, id: NodeId) -> Option<Pattern<'_>> {
        let (original, node) = (self.draft.original, &self.draft[id]);
        match (&original.nodes.get(id)?.logic, &node.logic) {
            _ if node.dropped => Some(Pattern::Dropped(original.theory.source().slice(original.span(id)))),
            (Logic::Threshold(old), Logic::Threshold(new)) if new.slope.is_none() && new.offset == 0.0 => {
                let cut_off = original.value(original.cut_off(id)?.constant);
                Some(Pattern::Operator(old.comparison, new.comparison, cut_off.to_bits()))
            }
            (Logic::Test(InputTest::Values { values: old, .. }), Logic::Test(InputTest::Values { values, .. })) => {
                (old != values).then_some(Pattern::Values(old, values))
            }
            _ => None,
        }
    }

    pub fn node(self, id: NodeId) -> f64 {
        if self.draft.is_untouched(id) { 0.0 } else { self.node_as(id, &self.draft[id]) }
    }

    /// An added node with all that was added inside it.
    pub fn subtree(self, node: NodeId) -> f64 {
        let added = self.draft.live(node).filter(|&member| !self.draft.is_written(member));
        self.node(node) + added.map(|member| self.subtree(member)).sum::<f64>()
    }

    /// Saying how `node` differs from what was written as node `id`.
    pub fn node_as(self, id: NodeId, node: &DraftNode) -> f64 {
        let EditCosts { draft, variable } = self;
        let constants = node.threshold().map_or(0.0, |threshold| {
            let offset = if threshold.offset == 0.0 { 0.0 } else { number_cost(threshold.offset) };
            offset + threshold.slope.map_or(0.0, |(slope, _)| self.slope(id) + number_cost(slope))
        });
        let Some(written) = draft.original.nodes.get(id) else {
            let has_it_already = |&other: &NodeId| other < id && draft[other].logic == node.logic;
            return match &node.logic {
                Logic::Test(_) if id < draft.nodes.len() && draft.is_guard(id) => 0.0,
                Logic::Test(test) => self.test(test),
                Logic::Gate(_) if node.syntax == Syntax::Added => node.parent.map_or(0.0, |gate| self.addition(gate)),
                _ if node.is_added_line() && draft.topology.added.iter().any(has_it_already) => variable + 1.0,
                _ => variable + constants,
            };
        };
        let edited = match (&node.logic, &written.logic) {
            (Logic::Gate(gate), _) if gate.slack > 0 => LOOSENED + (gate.slack as f64).ln(),
            (Logic::Threshold(now), Logic::Threshold(before)) => {
                variable * f64::from(now.comparison != before.comparison) + constants
            }
            (Logic::Test(InputTest::Values { input, values }), Logic::Test(InputTest::Values { values: old, .. })) => {
                let kept = values.iter().filter(|value| old.binary_search(value).is_ok()).count();
                let changed = values.len() + old.len() - 2 * kept;
                if changed == 0 { 0.0 } else { FIRST_DIGIT + changed as f64 * self.value(*input).max(1.0) }
            }
            _ => 0.0,
        };
        let negation = variable + if matches!(node.syntax, Syntax::Name(_)) { NEGATING_A_NAME } else { 0.0 };
        edited + variable * f64::from(node.dropped) + negation * f64::from(node.negated != written.negated)
    }

    /// Saying that a gate gains a member.
    pub fn addition(self, gate: NodeId) -> f64 {
        let outer = self.draft.ancestors(gate).map(|node| &self.draft[node]);
        let brackets =
            outer.filter(|node| matches!(node.syntax, Syntax::Wrapper | Syntax::Added) && node.is_disjunction());
        NEW_GATE + NESTED * brackets.count() as f64 + REDEFINING * f64::from(self.names_a_test(gate))
    }

    /// Giving a comparison a slope, besides the slope's digits.
    pub fn slope(self, node: NodeId) -> f64 {
        self.variable + SLOPE * f64::from(self.draft.is_written(node))
    }

    /// Moving a written constant, besides its digits. One buried in a formula is the less likely to be wrong.
    pub fn constant(self, constant: NumberId) -> f64 {
        match self.draft.matched_whole(constant) {
            // A mismatch at any letter is a greater change than another base at one.
            Some(motif) => LOOSENED + (motif.tested().count() as f64).ln(),
            None if self.draft.original.bare.contains(&constant) => 0.5,
            None => 1.0,
        }
    }

    /// The same, with the digits of its new value.
    pub fn moved_constant(self, constant: NumberId, value: f64) -> f64 {
        let is_date = self.draft.original.theory.is_date(constant);
        self.constant(constant) + number_cost(if is_date { number_as_round(value) } else { value })
    }

    pub fn test(self, test: &InputTest) -> f64 {
        let operand = match test {
            InputTest::Values { input, values } => self.value(*input) * self.listed(*input, values) as f64,
            InputTest::Letter { .. } => 5f64.ln(),
            InputTest::Missing(_) => 1.0,
            InputTest::Same(..) => self.variable / 2.0,
        };
        self.variable + operand
    }

    /// Naming one of a category's values.
    fn value(self, input: InputId) -> f64 {
        let count = self.draft.original.kind(input).category().map_or(0, |category| category.values.len());
        if count > 2 { (count as f64).ln() } else { 0.0 }
    }

    /// How many values it takes to describe a set of them.
    fn listed(self, input: InputId, values: &[Code]) -> usize {
        let Some(category) = self.draft.original.kind(input).category() else { return 1 };
        let (count, total) = (values.len(), category.values.len() + usize::from(category.open));
        let is_end = || usize::from(values[count - 1]) + 1 == count || usize::from(values[0]) + count == total;
        if category.ordered && count > 0 && is_end() { 1 } else { count.min(total - count) }
    }

    /// Whether a gate is part of an inner predicate that only gives a name to one comparison, such as `debt_low`.
    fn names_a_test(self, gate: NodeId) -> bool {
        let (original, top) = (self.draft.original, self.draft.ancestors(gate).last().unwrap_or(gate));
        let only = |node: NodeId| if let [only] = original.nodes.get(node)?.operands()[..] { Some(only) } else { None };
        only(top).and_then(only).is_some_and(|body| original.nodes[body].syntax == Syntax::Plain)
            && !original.is_root(top)
    }
}
