//! Which way each condition, number and class moves as one input rises and the others stay as they are.
//!
//! It is interval arithmetic on the change in each node, so `Rising` and `Falling` are proved, and `Mixed` is only what
//! could not be. A condition counts as 0, ½ where it is unknown, or 1, so a trend holds with other inputs missing too.

use std::collections::{BTreeSet, HashMap};

use super::builtins::{Monotonicity, TINIEST};
use super::schema::{Code, InputId, Kind, Trend};
use super::{Algebra, Arithmetic, Comparison, Condition, Function, Node, NodeMap, Number, NumberId, Range, Theory};

/// The most nodes to visit, for one input, in going from each of its values or thresholds to the next.
const MAX_VISITS: usize = 10_000_000;

const ZERO: Range = Range { low: 0.0, high: 0.0 };
const NOT_NEGATIVE: Range = Range::at_least(0.0);

/// Finds the trends of a theory's nodes.
pub(crate) struct Trends<'t> {
    theory: &'t Theory,
    algebra: Algebra<'t>,
    /// Each number's bounds: on any row, and on a row where no input is negative.
    bounds: Vec<[Range; 2]>,
    /// By their indices in [`Theory::nodes`]: the nodes that use each node, and those that read each input.
    users: NodeMap<Vec<usize>>,
    readers: Vec<Vec<usize>>,
}

/// What the written rules say of one input.
pub(crate) struct InputTrends<'t> {
    theory: &'t Theory,
    /// Those that read the input, directly or not.
    pub(super) nodes: HashMap<Node, Trend>,
    /// The products and quotients whose trends hold only where none of their inputs is negative.
    pub assumed: BTreeSet<NumberId>,
}

/// How the input moves.
#[derive(Clone, Copy)]
enum Move {
    /// Up, from anywhere to anywhere.
    Any,
    /// Up, from a number or code in the first range to one in the second.
    Between(Range, Range),
}

/// What a move does to a node.
#[derive(Clone, Copy)]
struct Change {
    /// Bounds on the new value less the old.
    delta: Range,
    /// A condition's old and new truth, where the move settles it.
    truths: [Option<bool>; 2],
}

impl Change {
    fn by(delta: Range) -> Change {
        Change { delta, truths: [None; 2] }
    }

    /// A condition's, which may be known better by its truths than by its operands' changes.
    fn of_condition(delta: Range, truths: [Option<bool>; 2]) -> Change {
        let [old, new] = truths.map(|truth| truth.map_or(Range::hull([0.0, 1.0]), |it| Range::point(it.into())));
        let bounds = new.plus(old.negated());
        Change { delta: Range { low: bounds.nearest_to(delta.low), high: bounds.nearest_to(delta.high) }, truths }
    }
}

impl Theory {
    /// What the written rules say of each input, by input and then by class: that as it rises the class only becomes
    /// likelier, only less likely, either, or neither. The inputs of a product or a quotient are taken not to be negative.
    pub fn trends(&self) -> Vec<Vec<Trend>> {
        let (trends, classes) = (Trends::new(self), 0..self.schema.class_count() as Code);
        let of_input = self.schema.inputs_by_id().map(|(input, _)| trends.of(input));
        of_input.map(|trends| classes.clone().map(|class| trends.class(class)).collect()).collect()
    }
}

impl InputTrends<'_> {
    pub fn node(&self, node: impl Into<Node>) -> Trend {
        self.nodes.get(&node.into()).copied().unwrap_or_default()
    }

    /// A class gains by its own rules, and loses by those of any class that can take a row from it.
    pub fn class(&self, class: Code) -> Trend {
        let decision = self.theory.decision();
        let rivals = match self.theory.schema.class_count() == 2 || decision.default == Some(class) {
            true => decision.choices.len(),
            false => (decision.choices.iter())
                .rposition(|&choice| choice.class == class && !self.theory.bodies(choice).is_empty())
                .map_or(0, |last| last + 1),
        };
        decision.choices[..rivals].iter().fold(Trend::Flat, |trend, choice| {
            let of_choice = self.node(choice.condition);
            trend.join(if choice.class == class { of_choice } else { of_choice.opposite() })
        })
    }
}

impl<'t> Trends<'t> {
    pub fn new(theory: &'t Theory) -> Trends<'t> {
        let mut trends = Trends {
            theory,
            algebra: Algebra::new(theory),
            bounds: vec![[Range::FINITE; 2]; theory.numbers().len()],
            users: NodeMap::new(theory),
            readers: vec![Vec::new(); theory.schema.inputs.len()],
        };
        for (index, &node) in theory.nodes().iter().enumerate() {
            theory.operands(node).into_iter().for_each(|operand| trends.users[operand].push(index));
            theory.inputs_read(node).for_each(|input| trends.readers[input.index()].push(index));
            if let Node::Number(id) = node {
                trends.bounds[id.index()] = [0, 1].map(|rows| trends.range(id, rows));
            }
        }
        trends
    }

    /// The trends as an input rises. A category with no order rises from its first value to its second if it has just
    /// those, and otherwise any test of it is mixed.
    pub fn of(&self, input: InputId) -> InputTrends<'t> {
        let nodes = self.nodes_over(input);
        let at_once = self.under(input, &nodes, &[Move::Any]);
        if !at_once.nodes.values().any(|&trend| trend == Trend::Mixed) {
            return at_once;
        }
        // Bands of one input, as in a table of points, rise and fall together, so each threshold is crossed alone.
        let moves = self.moves(input, &nodes);
        let size: usize = nodes.iter().map(|&node| 1 + self.theory.operands(node).len()).sum();
        if moves.is_empty() || moves.len() * size > MAX_VISITS { at_once } else { self.under(input, &nodes, &moves) }
    }

    /// The trends as a bool or a category goes from one value to another.
    pub fn between(&self, input: InputId, from: Code, to: Code) -> InputTrends<'t> {
        let only = Move::Between(Range::point(from.into()), Range::point(to.into()));
        self.under(input, &self.nodes_over(input), &[only])
    }

    /// The nodes that themselves read an input.
    pub fn readers(&self, input: InputId) -> impl Iterator<Item = Node> {
        self.readers[input.index()].iter().map(|&index| self.theory.nodes()[index])
    }

    /// The nodes that read an input, directly or not, in order.
    fn nodes_over(&self, input: InputId) -> Vec<Node> {
        let (mut pending, mut nodes) = (BTreeSet::from_iter(self.readers[input.index()].iter().copied()), Vec::new());
        while let Some(index) = pending.pop_first() {
            let node = self.theory.nodes()[index];
            pending.extend(&self.users[node]);
            nodes.push(node);
        }
        nodes
    }

    /// Moves of which any rise is a sequence.
    fn moves(&self, input: InputId, nodes: &[Node]) -> Vec<Move> {
        let kind = &self.theory.schema.input(input).kind;
        let mut parts: Vec<Range> = (0..kind.value_names().len()).map(|code| Range::point(code as f64)).collect();
        if matches!(kind, Kind::Number { .. }) {
            let mut cuts: Vec<f64> = nodes.iter().filter_map(|&node| Some(self.threshold(node, input)?.1)).collect();
            cuts.sort_by(f64::total_cmp);
            cuts.dedup();
            let mut low = f64::MIN;
            for cut in cuts {
                parts.extend([Range { low, high: cut.next_down() }, Range::point(cut)]);
                low = cut.next_up();
            }
            parts.push(Range::at_least(low));
            parts.retain(|part| part.low <= part.high);
        } else if !kind.has_order() {
            return Vec::new();
        }
        let within = parts.iter().filter(|part| part.low < part.high).map(|&part| Move::Between(part, part));
        within.chain(parts.windows(2).map(|pair| Move::Between(pair[0], pair[1]))).collect()
    }

    /// A comparison of the input itself with a constant, with the input on the left.
    fn threshold(&self, node: Node, input: InputId) -> Option<(Comparison, f64)> {
        let Node::Condition(id) = node else { return None };
        let Condition::Compare { left, comparison, right } = self.theory[id] else { return None };
        let sides = [(left, comparison, right), (right, comparison.mirrored(), left)];
        let (_, comparison, other) = sides.into_iter().find(|side| self.theory[side.0] == Number::Input(input))?;
        Some((comparison, self.algebra.constant(other).filter(|bound| bound.is_finite())?))
    }

    fn under(&self, input: InputId, nodes: &[Node], moves: &[Move]) -> InputTrends<'t> {
        let mut trends = InputTrends { theory: self.theory, nodes: HashMap::new(), assumed: BTreeSet::new() };
        for &movement in moves {
            let mut pass =
                Pass { trends: self, input, movement, changes: HashMap::new(), assumed: &mut trends.assumed };
            for &node in nodes {
                let change = pass.change(node);
                pass.changes.insert(node, change);
                let trend = trends.nodes.entry(node).or_default();
                *trend = trend.join(Trend::Rising.times(change.delta.low)).join(Trend::Rising.times(change.delta.high));
            }
        }
        trends
    }

    /// Bounds on a number, from those of its operands. `rows` is an index into their `bounds`.
    fn range(&self, id: NumberId, rows: usize) -> Range {
        let of = |number: NumberId| self.bounds[number.index()][rows];
        match &self.theory[id] {
            Number::Constant(value) => Range::point(*value),
            Number::Input(_) => [Range::FINITE, NOT_NEGATIVE][rows],
            Number::Formula(formula) => of(self.theory[*formula].definition),
            Number::Apply(function, operand) => function.image(of(*operand)),
            Number::Count(members, _) => Range::hull([0.0, members.len() as f64]),
            Number::Matches(motif) => Range::hull([0.0, motif.tested().count() as f64]),
            Number::If { branches, otherwise } => branches.iter().fold(of(*otherwise), |all, it| all.join(of(it.1))),
            Number::Coalesce(numbers) => numbers.iter().fold(of(numbers[0]), |all, &number| all.join(of(number))),
            Number::Chain { first, rest } => match rest[..] {
                [(Arithmetic::Multiply, same)] if self.theory[same] == self.theory[*first] => NOT_NEGATIVE,
                _ => rest.iter().fold(of(*first), |left, &(operation, right)| image(operation, left, of(right))),
            },
        }
    }
}

/// Follows one move through the nodes, in order.
struct Pass<'a> {
    trends: &'a Trends<'a>,
    input: InputId,
    movement: Move,
    changes: HashMap<Node, Change>,
    assumed: &'a mut BTreeSet<NumberId>,
}

impl Pass<'_> {
    fn of(&self, node: impl Into<Node>) -> Change {
        self.changes.get(&node.into()).copied().unwrap_or(Change::by(ZERO))
    }

    fn change(&mut self, node: Node) -> Change {
        let theory = self.trends.theory;
        let id = match node {
            Node::Number(id) => return Change::by(self.number(id)),
            Node::Condition(id) => id,
        };
        match (&theory[id], self.movement) {
            (Condition::All(members, _) | Condition::Any(members, _), _) => {
                let decisive = matches!(theory[id], Condition::Any(..));
                let members = || members.iter().map(|&member| self.of(member));
                let truth = |time: usize| match members().any(|member| member.truths[time] == Some(decisive)) {
                    true => Some(decisive),
                    false => members().all(|member| member.truths[time].is_some()).then_some(!decisive),
                };
                let delta = Range::hull(members().flat_map(|member| [member.delta.low, member.delta.high]));
                Change::of_condition(delta, [0, 1].map(truth))
            }
            (Condition::Not(inner), _) => {
                let Change { delta, truths } = self.of(*inner);
                Change { delta: delta.negated(), truths: truths.map(|truth| truth.map(|truth| !truth)) }
            }
            (Condition::Predicate(predicate), _) => self.of(theory[*predicate].definition),
            (Condition::Missing(_), _) => Change::by(ZERO),
            (Condition::OneOf { values, .. }, Move::Between(from, to)) => {
                Change::of_condition(Range::FINITE, [from, to].map(|code| Some(values.contains(&(code.low as Code)))))
            }
            (Condition::Compare { .. }, Move::Between(from, to))
                if let Some((comparison, bound)) = self.trends.threshold(node, self.input) =>
            {
                Change::of_condition(Range::FINITE, [from, to].map(|part| Some(comparison.holds(part.low, bound))))
            }
            (&Condition::Compare { left, comparison, right }, _) => {
                compared(comparison, self.of(left).delta.plus(self.of(right).delta.negated()))
            }
            (&Condition::CompareCategories { left, comparison, right, ref as_left }, _)
                if as_left.is_sorted() && left != right =>
            {
                compared(comparison, if left == self.input { NOT_NEGATIVE } else { NOT_NEGATIVE.negated() })
            }
            (Condition::OneOf { .. } | Condition::CompareCategories { .. }, _)
            | (Condition::Letter { .. } | Condition::Text { .. } | Condition::Chosen(_), _) => {
                Change::of_condition(Range::FINITE, [None; 2])
            }
        }
    }

    /// Whether the move may make a number known or unknown, so that a `coalesce` jumps between it and the next.
    fn may_jump(&self, id: NumberId) -> bool {
        let (theory, moves) = (self.trends.theory, |node: Node| self.of(node).delta != ZERO);
        // Unknown lies between false and true, and so does whatever truth takes its place.
        let is_condition = |node: Node| matches!(node, Node::Condition(it) if theory.coalesced(it).is_some());
        let mut users = std::iter::successors(Some(Node::Number(id)), |&node| {
            Some(theory.nodes()[*self.trends.users[node].first()?])
        });
        if matches!(theory[id], Number::Count(..)) && users.nth(3).is_some_and(is_condition) {
            return false;
        }
        theory.nodes_under([id]).into_iter().any(|node| match node {
            Node::Condition(_) => moves(node),
            Node::Number(number) => match &theory[number] {
                Number::Apply(function, operand) => function.row().domain != Range::FINITE && moves((*operand).into()),
                Number::Chain { rest, .. } => rest.iter().any(|&(operation, operand)| match operation {
                    Arithmetic::Divide => moves(operand.into()),
                    Arithmetic::Power => moves(node),
                    _ => false,
                }),
                _ => false,
            },
        })
    }

    fn number(&mut self, id: NumberId) -> Range {
        let (theory, bounds) = (self.trends.theory, &self.trends.bounds);
        match &theory[id] {
            Number::Constant(_) => ZERO,
            Number::Input(_) => NOT_NEGATIVE,
            Number::Matches(_) => Range::FINITE,
            Number::Formula(formula) => self.of(theory[*formula].definition).delta,
            Number::Count(members, _) => members.iter().fold(ZERO, |sum, &member| sum.plus(self.of(member).delta)),
            Number::If { branches, otherwise } => {
                let (mut delta, mut rest) = (self.of(*otherwise).delta, bounds[otherwise.index()][0]);
                for &(condition, number) in branches.iter().rev() {
                    let (change, then, range) = (self.of(condition), self.of(number).delta, bounds[number.index()][0]);
                    delta = match change.truths {
                        [Some(true), Some(true)] => then,
                        [Some(false), Some(false)] => delta,
                        _ => then.join(delta).plus(change.delta.times(range.plus(rest.negated()))),
                    };
                    rest = rest.join(range);
                }
                delta
            }
            Number::Coalesce(numbers) if numbers[..numbers.len() - 1].iter().any(|&it| self.may_jump(it)) => {
                Range::FINITE
            }
            // An unknown condition may count as either truth, so only the sign of its change carries over.
            Number::Coalesce(numbers) => {
                numbers.iter().fold(ZERO, |all, &it| all.join(self.of(it).delta.times(NOT_NEGATIVE)))
            }
            &Number::Apply(Function::Negate, operand) => self.of(operand).delta.negated(),
            &Number::Apply(function, operand) => {
                self.of(operand).delta.times(slope(function.row().monotonicity, bounds[operand.index()][0], ZERO))
            }
            Number::Chain { first, rest } => {
                let (mut delta, mut lefts) = (self.of(*first).delta, bounds[first.index()]);
                for &(operation, operand) in rest {
                    let (deltas, rights) = ([delta, self.of(operand).delta], bounds[operand.index()]);
                    let [proved, assumed] = [0, 1].map(|rows| combined(operation, deltas, lefts[rows], rights[rows]));
                    let must_assume = proved.spans_zero() && !assumed.spans_zero();
                    self.assumed.extend(must_assume.then_some(id));
                    delta = if must_assume { assumed } else { proved };
                    lefts = [0, 1].map(|rows| image(operation, lefts[rows], rights[rows]));
                }
                delta
            }
        }
    }
}

/// The change in a comparison, from that in its left side less its right.
fn compared(comparison: Comparison, difference: Range) -> Change {
    let slope = match comparison {
        Comparison::Greater | Comparison::AtLeast => NOT_NEGATIVE,
        Comparison::Less | Comparison::AtMost => NOT_NEGATIVE.negated(),
        Comparison::Equal | Comparison::NotEqual => Range::FINITE,
    };
    let signs = [difference.low, difference.high].map(|end| if end == 0.0 { 0.0 } else { end.signum() });
    Change::of_condition(Range::hull(signs).times(slope), [None; 2])
}

/// The change in an operation's result, from those in its operands and their bounds.
fn combined(operation: Arithmetic, deltas: [Range; 2], left: Range, right: Range) -> Range {
    let (one, [in_left, in_right]) = (Range::point(1.0), operation.row().monotonicity);
    let slopes = match operation {
        Arithmetic::Add => [one, one],
        Arithmetic::Subtract => [one, one.negated()],
        Arithmetic::Multiply => [right, left],
        Arithmetic::Divide => [image(operation, one, right), slope(in_right, right, left)],
        Arithmetic::Power if left.low >= 0.0 => [right, left.plus(one.negated())].map(|sign| sign.times(NOT_NEGATIVE)),
        Arithmetic::Power if right.low == right.high && right.low > 0.0 && right.low % 2.0 != 0.0 => {
            [NOT_NEGATIVE, Range::FINITE]
        }
        _ => [slope(in_left, left, right), slope(in_right, right, left)],
    };
    deltas[0].times(slopes[0]).plus(deltas[1].times(slopes[1]))
}

/// Bounds on a result's slope in one operand, from the bounds on that operand and on any other.
fn slope(monotonicity: Monotonicity, operand: Range, other: Range) -> Range {
    match monotonicity {
        Monotonicity::Increasing => NOT_NEGATIVE,
        Monotonicity::Decreasing => NOT_NEGATIVE.negated(),
        Monotonicity::BySignOfOther => other.times(NOT_NEGATIVE),
        Monotonicity::LeastAtZero => operand.times(NOT_NEGATIVE),
        Monotonicity::PoleAtZero if !operand.spans_zero() => other.times(NOT_NEGATIVE).negated(),
        _ => Range::FINITE,
    }
}

/// Bounds on an operation's result, where it has one.
fn image(operation: Arithmetic, left: Range, mut right: Range) -> Range {
    if operation == Arithmetic::Power && (left.low >= 0.0 || right.low == right.high && right.low.abs() % 2.0 != 1.0) {
        return NOT_NEGATIVE;
    } else if operation == Arithmetic::Divide {
        right.low = if right.low == 0.0 { TINIEST } else { right.low };
        right.high = if right.high == 0.0 { -TINIEST } else { right.high };
    }
    let [in_left, in_right] = operation.row().monotonicity;
    let (Some(lefts), Some(rights)) = (in_left.critical_points(left), in_right.critical_points(right)) else {
        return Range::FINITE;
    };
    Range::finite_hull(lefts.flat_map(|left| rights.clone().map(move |right| operation.apply(left, right))))
}
