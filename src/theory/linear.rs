//! Numbers as weighted sums, which is how a network, a solver and blame all see a comparison.

use std::collections::BTreeMap;

use super::{Arithmetic, Comparison, Condition, ConditionId, Function, Node, NodeMap, Number, NumberId, Theory};
use crate::theory::schema::InputId;

/// Whole numbers up to this size add and multiply without rounding, even in a network's 32-bit floats.
const EXACT_WHOLE: f64 = 65_536.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Term {
    Input(InputId),
    /// A number that is not linear in its operands, such as `weight / height`.
    Derived(NumberId),
    /// 1 where a member of a count or the condition of a band holds, and 0 where it does not.
    Member(ConditionId),
}

/// `constant + Σ weight · term`: equal to the written number in real arithmetic, but not always in floats.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Linear {
    pub constant: f64,
    /// Each term once, and none with a weight of zero.
    pub terms: Vec<(Term, f64)>,
}

/// One number in terms of its own operands.
#[derive(Clone, Debug)]
enum Expansion {
    Constant(f64),
    Sum(Vec<(NumberId, f64)>),
    Terms(Vec<Term>),
    /// The last band's points, and what each earlier band's condition adds to the next band's.
    Bands(f64, Vec<(ConditionId, f64)>),
}

/// What a theory's numbers look like as sums.
#[derive(Clone, Debug)]
pub struct Algebra<'t> {
    theory: &'t Theory,
    expansions: Vec<Expansion>,
    /// For a number made of counts and whole constants alone, a bound on its size and on every step's.
    whole_bounds: Vec<Option<f64>>,
    /// Whether a number rests on a count. If not, a long chain of `let`s need not be expanded in search of conditions.
    has_count: NodeMap<bool>,
}

impl<'t> Algebra<'t> {
    pub fn new(theory: &'t Theory) -> Algebra<'t> {
        let count = theory.numbers().len();
        let mut algebra = Algebra {
            theory,
            expansions: vec![Expansion::Constant(0.0); count],
            whole_bounds: vec![None; count],
            has_count: NodeMap::bottom_up(theory, |node, operands| {
                matches!(node, Node::Condition(_)) || operands.contains(&true)
            }),
        };
        for node in theory.nodes() {
            if let &Node::Number(id) = node {
                algebra.expansions[id.index()] = algebra.expand(id);
                algebra.whole_bounds[id.index()] = algebra.whole_bound(id).filter(|&bound| bound <= EXACT_WHOLE);
            }
        }
        algebra
    }

    /// The value of a number that is the same on every row. It need not be finite.
    pub fn constant(&self, number: NumberId) -> Option<f64> {
        match self.expansions[number.index()] {
            Expansion::Constant(value) => Some(value),
            _ => None,
        }
    }

    /// Whether a number is a sum of counts with small whole weights, so that no order of adding changes it.
    pub fn is_whole(&self, number: NumberId) -> bool {
        self.whole_bounds[number.index()].is_some()
    }

    pub fn sum(&self, number: NumberId) -> Linear {
        self.collect(BTreeMap::from([(number, 1.0)]))
    }

    /// `left - right`.
    pub fn difference(&self, left: NumberId, right: NumberId) -> Linear {
        let mut parts = BTreeMap::from([(left, 1.0)]);
        *parts.entry(right).or_default() -= 1.0;
        self.collect(parts)
    }

    /// Users come before what they use, so a shared `let` is expanded once, with its whole weight.
    fn collect(&self, mut pending: BTreeMap<NumberId, f64>) -> Linear {
        let mut constant = 0.0;
        let mut terms = BTreeMap::<Term, f64>::new();
        while let Some((number, weight)) = pending.pop_last() {
            match &self.expansions[number.index()] {
                Expansion::Constant(value) => constant += weight * value,
                Expansion::Sum(parts) => {
                    parts.iter().for_each(|&(part, factor)| *pending.entry(part).or_default() += weight * factor);
                }
                Expansion::Bands(last, steps) => {
                    constant += weight * last;
                    steps
                        .iter()
                        .for_each(|&(band, step)| *terms.entry(Term::Member(band)).or_default() += weight * step);
                }
                Expansion::Terms(listed) => listed.iter().for_each(|&term| *terms.entry(term).or_default() += weight),
            }
        }
        Linear { constant, terms: terms.into_iter().filter(|&(_, weight)| weight != 0.0).collect() }
    }

    /// The conditions on which a condition directly rests, each with its polarity.
    pub fn antecedents(&self, condition: ConditionId) -> Vec<(ConditionId, Polarity)> {
        match &self.theory[condition] {
            Condition::All(members, _) | Condition::Any(members, _) => {
                members.iter().map(|&member| (member, Polarity::Positive)).collect()
            }
            Condition::Not(inner) => vec![(*inner, Polarity::Negative)],
            Condition::Predicate(predicate) => vec![(self.theory[*predicate].definition, Polarity::Positive)],
            &Condition::Compare { left, comparison, right } if self.has_count[left] || self.has_count[right] => {
                let polarity = |weight: f64| match comparison {
                    Comparison::Equal | Comparison::NotEqual => Polarity::Mixed,
                    _ if comparison.holds(weight, 0.0) => Polarity::Positive,
                    _ => Polarity::Negative,
                };
                let members = self.difference(left, right).terms.into_iter().filter_map(|(term, weight)| match term {
                    Term::Member(member) => Some((member, polarity(weight))),
                    Term::Input(_) | Term::Derived(_) => None,
                });
                members.collect()
            }
            _ => Vec::new(),
        }
    }

    fn expand(&self, id: NumberId) -> Expansion {
        let derived = || Expansion::Terms(vec![Term::Derived(id)]);
        match &self.theory[id] {
            Number::Constant(value) => Expansion::Constant(*value),
            // No learner has a date as an input of its own.
            Number::Input(_) if self.theory.is_date(id) => derived(),
            Number::Input(input) => Expansion::Terms(vec![Term::Input(*input)]),
            Number::Count(members, _) => Expansion::Terms(members.iter().copied().map(Term::Member).collect()),
            Number::Formula(formula) => {
                let definition = self.theory[*formula].definition;
                self.constant(definition).map_or(Expansion::Sum(vec![(definition, 1.0)]), Expansion::Constant)
            }
            &Number::Apply(function, operand) => match (self.constant(operand), function) {
                (Some(value), _) => Expansion::Constant(function.apply(value)),
                (None, Function::Negate) => Expansion::Sum(vec![(operand, -1.0)]),
                (None, _) => derived(),
            },
            Number::Chain { first, rest } => self.expand_chain(*first, rest).unwrap_or_else(derived),
            Number::If { branches, otherwise } => self.expand_bands(branches, *otherwise).unwrap_or_else(derived),
            Number::Coalesce(_) | Number::Matches(_) => derived(),
        }
    }

    /// An `if` with constant branches is a weighted count of its conditions, if each of them implies the next.
    fn expand_bands(&self, branches: &[(ConditionId, NumberId)], otherwise: NumberId) -> Option<Expansion> {
        branches.windows(2).all(|pair| self.is_within(pair[0].0, pair[1].0) == Some(true)).then_some(())?;
        let points = branches.iter().map(|branch| branch.1).chain([otherwise]);
        let points: Vec<f64> = points.map(|it| self.constant(it).filter(|it| it.is_finite())).collect::<Option<_>>()?;
        let steps = branches.iter().zip(points.windows(2)).map(|(branch, pair)| (branch.0, pair[0] - pair[1]));
        Some(Expansion::Bands(points[branches.len()], steps.collect()))
    }

    /// Whether one threshold implies another on the same input or `let`, if they are such.
    fn is_within(&self, inner: ConditionId, outer: ConditionId) -> Option<bool> {
        let threshold = |id: ConditionId| match self.theory[id] {
            Condition::Compare { left, comparison, right } if !comparison.is_equality() => {
                let is_named = matches!(self.theory[left], Number::Input(_) | Number::Formula(_));
                is_named.then_some((&self.theory[left], comparison.holds(0, 1), self.constant(right)?))
            }
            _ => None,
        };
        let ((subject, is_below, bound), (other, is_also_below, next)) = (threshold(inner)?, threshold(outer)?);
        Some(subject == other && is_below == is_also_below && if is_below { bound < next } else { bound > next })
    }

    fn expand_chain(&self, first: NumberId, rest: &[(Arithmetic, NumberId)]) -> Option<Expansion> {
        // The value before each step, for as long as it is a constant.
        let mut so_far = vec![self.constant(first)];
        for (index, &(operation, operand)) in rest.iter().enumerate() {
            so_far.push(so_far[index].zip(self.constant(operand)).map(|(left, right)| operation.apply(left, right)));
        }
        if let Some(value) = so_far[rest.len()] {
            return Some(Expansion::Constant(value));
        }
        let (mut parts, mut weight) = (Vec::new(), 1.0);
        for (&(operation, operand), before) in rest.iter().zip(so_far).rev() {
            match (operation, self.constant(operand)) {
                (Arithmetic::Add, _) => parts.push((operand, weight)),
                (Arithmetic::Subtract, _) => parts.push((operand, -weight)),
                (Arithmetic::Multiply, Some(factor)) => weight *= factor,
                (Arithmetic::Divide, Some(divisor)) => weight /= divisor,
                (Arithmetic::Multiply, None) => {
                    parts.push((operand, weight * before?));
                    return Some(Expansion::Sum(parts));
                }
                _ => return None,
            }
        }
        parts.push((first, weight));
        Some(Expansion::Sum(parts))
    }

    fn whole_bound(&self, id: NumberId) -> Option<f64> {
        let bound = |number: NumberId| self.whole_bounds[number.index()];
        match (&self.expansions[id.index()], &self.theory[id]) {
            (Expansion::Constant(value), _) => (value.fract() == 0.0).then_some(value.abs().max(1.0)),
            (_, Number::Count(members, _)) => Some(members.len().max(1) as f64),
            (_, Number::Matches(motif)) => Some(motif.tested().count() as f64),
            // Steps that differ in sign would give a wider interval than the branches do, where bands are unknown.
            (Expansion::Bands(last, steps), Number::If { branches, .. }) => {
                let is_monotone = steps.iter().all(|step| step.1 >= 0.0) || steps.iter().all(|step| step.1 <= 0.0);
                (is_monotone && last.fract() == 0.0 && branches.iter().all(|branch| bound(branch.1).is_some()))
                    .then(|| steps.iter().fold(last.abs(), |sum, step| sum + step.1.abs()).max(1.0))
            }
            (Expansion::Sum(_), Number::Formula(formula)) => bound(self.theory[*formula].definition),
            (Expansion::Sum(_), Number::Apply(_, operand)) => bound(*operand),
            (Expansion::Sum(_), Number::Chain { first, rest }) => {
                rest.iter().try_fold(bound(*first)?, |so_far, &(operation, operand)| match operation {
                    Arithmetic::Add | Arithmetic::Subtract => Some(so_far + bound(operand)?),
                    Arithmetic::Multiply => Some(so_far * bound(operand)?),
                    _ => None,
                })
            }
            _ => None,
        }
    }
}

/// Which way an antecedent's truth pushes its consequent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Polarity {
    Positive,
    Negative,
    /// A member of a count that must equal something.
    Mixed,
}

impl Polarity {
    /// The polarity under a `not`.
    pub fn opposite(self) -> Polarity {
        match self {
            Polarity::Positive => Polarity::Negative,
            Polarity::Negative => Polarity::Positive,
            Polarity::Mixed => Polarity::Mixed,
        }
    }
}
