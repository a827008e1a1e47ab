//! The directions that training holds a model to: those that are declared, and those that the written rules imply.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::schema::{Code, InputId, Kind, Trend};
use super::{Condition, InputTrends, Node, NumberId, Theory, Trends};

/// The most sets of one category's values whose directions are looked for.
const MAX_SETS: usize = 64;

/// That a class's probability moves only one way as an input rises.
#[derive(Clone, Debug)]
pub(crate) struct Direction {
    pub input: InputId,
    /// A category with no order rises from the values that no rule tests to some that the rules test alike.
    pub values: Option<[Vec<Code>; 2]>,
    /// With two classes, always the second.
    pub class: Code,
    /// Rising or falling.
    pub trend: Trend,
    pub is_declared: bool,
    nodes: HashMap<Node, Trend>,
    /// The numbers that rest on a condition which reads the input, and so may be an interval.
    counts: HashSet<Node>,
}

impl Direction {
    /// Those of the inputs that are `increasing` or `decreasing`.
    pub fn declared(theory: &Theory) -> Vec<Direction> {
        let Some(trends) = theory.schema.has_direction().then(|| Trends::new(theory)) else { return Vec::new() };
        let directions = theory.schema.inputs_by_id().filter_map(|(input, field)| {
            Some(Direction { is_declared: true, ..Direction::new(theory, input, 1, field.trend(1)?, trends.of(input)) })
        });
        directions.collect()
    }

    /// Those of the other inputs, wherever all that the rules say of one points the same way.
    pub fn written(theory: &Theory) -> Vec<Direction> {
        let (trends, mut directions) = (Trends::new(theory), Vec::new());
        for (input, field) in theory.schema.inputs_by_id().filter(|(_, field)| field.favours.is_none()) {
            if field.kind.has_order() {
                directions.extend(Direction::of(theory, input, None, trends.of(input)));
            } else if let Some((others, sets)) = tested_alike(theory, &trends, input) {
                directions.extend(sets.into_iter().take(MAX_SETS).filter_map(|set| {
                    let found = trends.between(input, others[0], set[0]);
                    Direction::of(theory, input, Some([others.clone(), set]), found)
                }));
            }
        }
        directions
    }

    /// Of more than two classes, the direction is that of the only one whose own rules move.
    fn of(theory: &Theory, input: InputId, values: Option<[Vec<Code>; 2]>, trends: InputTrends) -> Option<Direction> {
        let moving = theory.decision().choices.iter().filter(|choice| trends.node(choice.condition) != Trend::Flat);
        let mut classes = moving.map(|choice| if theory.schema.class_count() == 2 { 1 } else { choice.class });
        let class = classes.next().filter(|&first| classes.all(|other| other == first))?;
        let trend = Some(trends.class(class)).filter(|trend| matches!(trend, Trend::Rising | Trend::Falling))?;
        Some(Direction { values, ..Direction::new(theory, input, class, trend, trends) })
    }

    fn new(theory: &Theory, input: InputId, class: Code, trend: Trend, trends: InputTrends) -> Direction {
        let (nodes, mut counts) = (trends.nodes, HashSet::new());
        let mut numbers =
            Vec::from_iter(nodes.keys().filter_map(|node| if let Node::Number(id) = node { Some(*id) } else { None }));
        numbers.sort_unstable();
        for number in numbers {
            let is_count =
                |it: &Node| counts.contains(it) || matches!(it, Node::Condition(_)) && nodes.contains_key(it);
            if theory.operands(number).iter().any(is_count) {
                counts.insert(number.into());
            }
        }
        Direction { input, values: None, class, trend, is_declared: false, nodes, counts }
    }

    /// How a number's single value moves. Where it is an interval it has none, which a network takes for the mean.
    pub fn value(&self, number: NumberId) -> Trend {
        if self.counts.contains(&number.into()) { Trend::Mixed } else { self.node(number) }
    }

    /// How a condition or a number moves as the input rises.
    pub fn node(&self, node: impl Into<Node>) -> Trend {
        self.nodes.get(&node.into()).copied().unwrap_or_default()
    }

    /// The conditions and numbers that read the input, directly or not, in no order.
    pub fn nodes(&self) -> impl Iterator<Item = Node> {
        self.nodes.keys().copied()
    }
}

/// A category's values that nothing tests, if it has any, and the others in sets that pass just the same tests.
fn tested_alike(theory: &Theory, trends: &Trends, input: InputId) -> Option<(Vec<Code>, Vec<Vec<Code>>)> {
    let Kind::Category(category) = &theory.schema.input(input).kind else { return None };
    let mut passed = vec![Vec::new(); category.values.len() + usize::from(category.open)];
    for node in trends.readers(input) {
        if let Node::Condition(id) = node
            && let Condition::OneOf { values, .. } = &theory[id]
        {
            values.iter().for_each(|&code| passed[usize::from(code)].push(id));
        }
    }
    let mut sets = BTreeMap::<_, Vec<Code>>::new();
    (0..).zip(passed).for_each(|(code, tests)| sets.entry(tests).or_default().push(code));
    Some((sets.remove(&Vec::new())?, sets.into_values().collect()))
}

impl Theory {
    /// Whether, as an input with a direction rises, the rows without an answer lie between those of the two classes.
    /// With rules in two steps of the decision, one can be unknown between two rows that have the same answer.
    pub(crate) fn has_unknowns_in_order(&self) -> bool {
        let has_no_rule = |condition| matches!(&self[condition], Condition::Any(rules, _) if rules.is_empty());
        let mut choices = self.decision.choices.iter().filter(|choice| !has_no_rule(choice.condition));
        choices.next().is_none_or(|only| Some(only.class) == self.positive_class()) && choices.next().is_none()
    }
}
