//! A comparison of numbers whose constants can move, evaluated a column at a time.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use fearless_simd::{Level, dispatch};

use super::node::NodeId;
use crate::schema::InputId;
use crate::symbolic::{EditedComparison, RowSet, Truths};
use crate::table::Table;
use crate::theory::{self, Comparison, ConditionId, FormulaId, Number, NumberId, Theory};

/// The written constants that have moved, with their new values.
pub(super) type Literals = BTreeMap<NumberId, f64>;

/// `left comparison right + slope * partner + offset`. A written one starts with neither slope nor offset.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Threshold {
    pub sides: Sides,
    pub comparison: Comparison,
    pub tilt: Option<(f64, InputId)>,
    pub offset: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Sides {
    /// An input on the left, and nothing but the tilt and the offset on the right.
    Column(InputId),
    /// The same with a `let` on the left. Its definition stands as both sides.
    Formula(FormulaId, Arc<WrittenSides>),
    Written(Arc<WrittenSides>),
}

#[derive(Debug, PartialEq)]
pub(super) struct WrittenSides {
    pub left: NumberId,
    pub right: NumberId,
    /// Every number that the sides use, each after its operands.
    pub steps: Vec<NumberId>,
    /// The members of its counts, sorted.
    pub counted: Vec<NodeId>,
    pub inputs: Vec<InputId>,
}

/// What a threshold is evaluated on.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub theory: &'a Theory,
    pub table: &'a Table,
    pub literals: &'a Literals,
    pub truths: &'a [Rc<Truths>],
    /// The rows that are wanted, unless all are.
    pub rows: Option<&'a [usize]>,
}

impl<'a> Scope<'a> {
    fn count(self) -> usize {
        self.rows.map_or(self.table.rows(), <[usize]>::len)
    }

    fn numbers(self, input: InputId) -> Cow<'a, [f64]> {
        let numbers = self.table.numbers(input);
        self.rows.map_or(numbers.into(), |rows| rows.iter().map(|&row| numbers[row]).collect())
    }

    /// How many of these conditions hold, or NaN where one is unknown.
    fn counts(self, members: &[ConditionId]) -> Cow<'a, [f64]> {
        let mut counts = vec![0.0; self.table.rows()];
        for truths in members.iter().map(|member| &self.truths[member.index()]) {
            truths.holds.iter().for_each(|row| counts[row] += 1.0);
            truths.unknown().iter().for_each(|row| counts[row] = f64::NAN);
        }
        self.rows.map(|rows| rows.iter().map(|&row| counts[row]).collect()).unwrap_or(counts.into())
    }
}

impl WrittenSides {
    pub fn new(theory: &Theory, left: NumberId, right: NumberId) -> WrittenSides {
        let (mut steps, mut counted, mut pending) = (BTreeSet::new(), BTreeSet::new(), vec![left, right]);
        while let Some(number) = pending.pop() {
            if !steps.insert(number) {
                continue;
            }
            for operand in theory.operands(theory::Node::Number(number)) {
                match operand {
                    theory::Node::Number(operand) => pending.push(operand),
                    theory::Node::Condition(member) => _ = counted.insert(member.index()),
                }
            }
        }
        let inputs =
            steps.iter().filter_map(|&step| if let Number::Input(input) = theory[step] { Some(input) } else { None });
        WrittenSides {
            left,
            right,
            inputs: inputs.collect(),
            steps: steps.into_iter().collect(),
            counted: counted.into_iter().collect(),
        }
    }

    fn place(&self, number: NumberId) -> usize {
        self.steps.partition_point(|&step| step < number)
    }

    /// Both sides on the scope's rows, with NaN where a count has an unknown member.
    fn evaluate<'a>(&self, scope: Scope<'a>) -> [Cow<'a, [f64]>; 2] {
        let rows = scope.count();
        let place = |number: NumberId| self.place(number);
        let mut columns: Vec<Cow<[f64]>> = Vec::with_capacity(self.steps.len());
        for &step in &self.steps {
            columns.push(match &scope.theory[step] {
                Number::Constant(written) => vec![*scope.literals.get(&step).unwrap_or(written); rows].into(),
                Number::Input(input) => scope.numbers(*input),
                Number::Formula(formula) => columns[place(scope.theory[*formula].definition)].clone(),
                Number::Apply(function, operand) => {
                    columns[place(*operand)].iter().map(|&value| function.apply(value)).collect()
                }
                Number::Chain { first, rest } => {
                    let mut results = columns[place(*first)].to_vec();
                    for &(operation, operand) in rest {
                        let pairs = results.iter_mut().zip(&*columns[place(operand)]);
                        pairs.for_each(|(result, &operand)| *result = operation.apply(*result, operand));
                    }
                    results.into()
                }
                Number::Count(members, _) => scope.counts(members),
            });
        }
        let left = std::mem::take(&mut columns[place(self.left)]);
        let right =
            if self.left == self.right { left.clone() } else { std::mem::take(&mut columns[place(self.right)]) };
        [left, right]
    }
}

impl Threshold {
    pub fn new(sides: Sides, comparison: Comparison, offset: f64) -> Threshold {
        Threshold { sides, comparison, tilt: None, offset }
    }

    pub fn written(&self) -> Option<&WrittenSides> {
        if let Sides::Written(sides) = &self.sides { Some(sides) } else { None }
    }

    /// Every number of the theory that it uses.
    pub fn steps(&self) -> &[NumberId] {
        match &self.sides {
            Sides::Column(_) => &[],
            Sides::Formula(_, sides) | Sides::Written(sides) => &sides.steps,
        }
    }

    pub fn counted(&self) -> &[NodeId] {
        self.written().map_or(&[], |sides| &sides.counted)
    }

    pub fn column(&self) -> Option<InputId> {
        if let Sides::Column(input) = self.sides { Some(input) } else { None }
    }

    pub fn added_inputs(&self) -> impl Iterator<Item = InputId> {
        let in_formula = if let Sides::Formula(_, definition) = &self.sides { &definition.inputs[..] } else { &[] };
        self.column().into_iter().chain(in_formula.iter().copied()).chain(self.tilt.map(|tilt| tilt.1))
    }

    pub fn is_inequality(&self) -> bool {
        !matches!(self.comparison, Comparison::Equal | Comparison::NotEqual)
    }

    /// How far each row lies on the side where an inequality holds. Not finite where that is unknown.
    pub fn margins(&self, scope: Scope) -> Vec<f64> {
        let [left, right] = self.sides(scope);
        let sign = if self.comparison.holds(1, 0) { 1.0 } else { -1.0 };
        left.iter().zip(&*right).map(|(left, right)| sign * (left - right)).collect()
    }

    /// On every row.
    pub fn truths(&self, scope: Scope) -> Truths {
        let [left, right] = self.sides(scope);
        let truths = compare(&left, self.comparison, &right);
        match self.written().filter(|sides| !sides.counted.is_empty() && !truths.unknown().is_empty()) {
            Some(&WrittenSides { left, right, steps: ref numbers, .. }) => {
                let (Scope { theory, literals, .. }, &Threshold { comparison, offset, .. }) = (scope, self);
                let edited = EditedComparison { theory, numbers, literals, left, comparison, right, offset };
                edited.truths(scope.table, |member| &scope.truths[member.index()])
            }
            None => truths,
        }
    }

    fn sides<'a>(&self, scope: Scope<'a>) -> [Cow<'a, [f64]>; 2] {
        let zeros = || vec![0.0; scope.count()].into();
        let [left, mut right] = match &self.sides {
            Sides::Column(input) => [scope.numbers(*input), zeros()],
            Sides::Formula(_, definition) => [definition.evaluate(scope)[0].clone(), zeros()],
            Sides::Written(sides) => sides.evaluate(scope),
        };
        if let Some((slope, partner)) = self.tilt {
            right
                .to_mut()
                .iter_mut()
                .zip(&*scope.numbers(partner))
                .for_each(|(right, partner)| *right += slope * partner);
        }
        if self.offset != 0.0 {
            right.to_mut().iter_mut().for_each(|right| *right += self.offset);
        }
        [left, right]
    }
}

fn compare(left: &[f64], comparison: Comparison, right: &[f64]) -> Truths {
    let [if_less, if_equal, if_greater] = [-1, 0, 1].map(|left| if comparison.holds(left, 0) { u64::MAX } else { 0 });
    let (mut holds, mut fails) = (vec![0; left.len().div_ceil(64)], vec![0; left.len().div_ceil(64)]);
    dispatch!(Level::new(), _simd => for (word, (left, right)) in left.chunks(64).zip(right.chunks(64)).enumerate() {
        let [mut known, mut less, mut greater] = [0; 3];
        for (bit, (left, right)) in left.iter().zip(right).enumerate() {
            known |= u64::from((left.abs() < f64::INFINITY) & (right.abs() < f64::INFINITY)) << bit;
            less |= u64::from(left < right) << bit;
            greater |= u64::from(left > right) << bit;
        }
        let passes = less & if_less | greater & if_greater | !(less | greater) & if_equal;
        (holds[word], fails[word]) = (known & passes, known & !passes);
    });
    Truths { holds: RowSet::from_words(left.len(), holds), fails: RowSet::from_words(left.len(), fails) }
}
