//! A comparison of numbers whose constants can move, evaluated a column at a time.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use fearless_simd::{Level, dispatch};

use crate::model::symbolic::{EditedComparison, RowSet, Truths};
use crate::table::Table;
use crate::theory::schema::InputId;
use crate::theory::{Comparison, ConditionId, FormulaId, MovingMotif, Node, Number, NumberId, Theory};

/// The written constants that have moved, with their new values.
pub(crate) type Constants = BTreeMap<NumberId, f64>;

/// The moving motifs that have been edited, by the numbers that count their letters.
pub(crate) type Motifs = BTreeMap<NumberId, MovingMotif>;

/// For each count that has gained members, how many of those hold on each row, or NaN where one is unknown.
pub(crate) type AddedCounts = BTreeMap<NumberId, Rc<[f64]>>;

/// `left comparison right + slope * input + offset`. A written one starts with neither slope nor offset.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct NumericTest {
    pub sides: Sides,
    pub comparison: Comparison,
    pub slope: Option<(f64, InputId)>,
    pub offset: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Sides {
    /// An input on the left, and nothing but the slope and the offset on the right.
    Column(InputId),
    /// The same with a `let` on the left. Its definition stands as both sides.
    Formula(FormulaId, Arc<WrittenSides>),
    Written(Arc<WrittenSides>),
}

#[derive(Debug, PartialEq)]
pub(crate) struct WrittenSides {
    pub left: NumberId,
    pub right: NumberId,
    /// Every number that the sides use, each after its operands.
    pub steps: Vec<NumberId>,
    /// The indices of its counts' members, sorted.
    pub counted: Vec<usize>,
    pub inputs: Vec<InputId>,
    /// The counts of its moving motifs.
    pub motifs: Vec<NumberId>,
}

/// What a threshold is evaluated on.
#[derive(Clone, Copy)]
pub(crate) struct Bindings<'a> {
    pub theory: &'a Theory,
    pub table: &'a Table,
    pub constants: &'a Constants,
    pub motifs: &'a Motifs,
    pub added_counts: &'a AddedCounts,
    pub truths: &'a [Rc<Truths>],
    /// The rows that are wanted, unless all are.
    pub rows: Option<&'a [usize]>,
}

impl<'a> Bindings<'a> {
    fn count(self) -> usize {
        self.rows.map_or(self.table.rows(), <[usize]>::len)
    }

    fn numbers(self, input: InputId) -> Cow<'a, [f64]> {
        let numbers = self.table.numbers(input);
        self.rows.map_or(numbers.into(), |rows| rows.iter().map(|&row| numbers[row]).collect())
    }

    /// How many of these conditions hold, or NaN where one is unknown.
    fn counts(self, count: NumberId, members: &[ConditionId]) -> Cow<'a, [f64]> {
        let mut counts = self.added_counts.get(&count).map_or_else(|| vec![0.0; self.table.rows()], |it| it.to_vec());
        for truths in members.iter().map(|member| &self.truths[member.index()]) {
            truths.holds.iter().for_each(|row| counts[row] += 1.0);
            truths.unknown().iter().for_each(|row| counts[row] = f64::NAN);
        }
        self.rows.map(|rows| rows.iter().map(|&row| counts[row]).collect()).unwrap_or(counts.into())
    }

    /// How many of a moving motif's letters match at best, or NaN where an ambiguous base leaves that open.
    fn matches(self, motif: &MovingMotif) -> Cow<'a, [f64]> {
        let (placements, (length, bases)) = (motif.placements(), self.table.sequences(motif.input));
        let count = |row: usize| match placements.matches(&bases[row * length..][..length]) {
            [(fewest, _), (most, _)] if fewest == most => f64::from(most),
            _ => f64::NAN,
        };
        (0..self.count()).map(|index| count(self.rows.map_or(index, |rows| rows[index]))).collect()
    }
}

impl WrittenSides {
    pub fn new(theory: &Theory, left: NumberId, right: NumberId) -> WrittenSides {
        let (mut steps, mut counted, mut pending) = (BTreeSet::new(), BTreeSet::new(), vec![left.into(), right.into()]);
        while let Some(node) = pending.pop() {
            match node {
                Node::Number(number) if steps.insert(number) => pending.extend(theory.operands(number)),
                Node::Number(_) => {}
                Node::Condition(member) => _ = counted.insert(member.index()),
            }
        }
        let inputs = steps.iter().flat_map(|&step| theory.inputs_read(Node::Number(step))).collect();
        let motifs = steps.iter().copied().filter(|&step| theory.moving_motif(step).is_some()).collect();
        WrittenSides { left, right, inputs, motifs, steps: Vec::from_iter(steps), counted: Vec::from_iter(counted) }
    }

    /// Both sides on the given rows, with NaN where a count has an unknown member.
    fn evaluate<'a>(&self, bindings: Bindings<'a>) -> [Cow<'a, [f64]>; 2] {
        let rows = bindings.count();
        let index = |number: NumberId| self.steps.partition_point(|&step| step < number);
        let mut columns: Vec<Cow<[f64]>> = Vec::with_capacity(self.steps.len());
        for &step in &self.steps {
            columns.push(match &bindings.theory[step] {
                Number::Constant(written) => vec![*bindings.constants.get(&step).unwrap_or(written); rows].into(),
                Number::Input(input) => bindings.numbers(*input),
                Number::Formula(formula) => columns[index(bindings.theory[*formula].definition)].clone(),
                Number::Apply(function, operand) => {
                    columns[index(*operand)].iter().map(|&value| function.apply(value)).collect()
                }
                Number::Chain { first, rest } => {
                    let mut results = columns[index(*first)].to_vec();
                    for &(operation, operand) in rest {
                        let pairs = results.iter_mut().zip(&*columns[index(operand)]);
                        pairs.for_each(|(result, &operand)| *result = operation.apply(*result, operand));
                    }
                    results.into()
                }
                Number::Count(members, _) => bindings.counts(step, members),
                Number::Matches(written) => bindings.matches(bindings.motifs.get(&step).unwrap_or(written)),
                Number::If { branches, otherwise } => {
                    branches.iter().rev().fold(columns[index(*otherwise)].clone(), |rest, &(condition, number)| {
                        let choose = |(row, truth): (usize, &f64)| match *truth {
                            0.0 => rest[row],
                            truth => truth * columns[index(number)][row],
                        };
                        bindings.counts(step, &[condition]).iter().enumerate().map(choose).collect()
                    })
                }
                Number::Coalesce(numbers) => {
                    let known =
                        |row: usize| numbers.iter().map(|&it| columns[index(it)][row]).find(|it| it.is_finite());
                    (0..rows).map(|row| known(row).unwrap_or(f64::NAN)).collect()
                }
            });
        }
        let left = std::mem::take(&mut columns[index(self.left)]);
        let right =
            if self.left == self.right { left.clone() } else { std::mem::take(&mut columns[index(self.right)]) };
        [left, right]
    }
}

impl NumericTest {
    pub fn new(sides: Sides, comparison: Comparison, offset: f64) -> NumericTest {
        NumericTest { sides, comparison, slope: None, offset }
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

    pub fn counted(&self) -> &[usize] {
        self.written().map_or(&[], |sides| &sides.counted)
    }

    pub fn motifs(&self) -> &[NumberId] {
        self.written().map_or(&[], |sides| &sides.motifs)
    }

    pub fn column(&self) -> Option<InputId> {
        if let Sides::Column(input) = self.sides { Some(input) } else { None }
    }

    pub fn added_inputs(&self) -> impl Iterator<Item = InputId> {
        let in_formula = if let Sides::Formula(_, definition) = &self.sides { &definition.inputs[..] } else { &[] };
        self.column().into_iter().chain(in_formula.iter().copied()).chain(self.slope.map(|slope| slope.1))
    }

    pub fn is_inequality(&self) -> bool {
        !self.comparison.is_equality()
    }

    /// How far each row lies on the side where an inequality holds. Not finite where that is unknown.
    pub fn margins(&self, bindings: Bindings) -> Vec<f64> {
        let [left, right] = self.sides(bindings);
        let sign = if self.comparison.holds(1, 0) { 1.0 } else { -1.0 };
        left.iter().zip(&*right).map(|(left, right)| sign * (left - right)).collect()
    }

    /// On every row.
    pub fn truths(&self, bindings: Bindings) -> Truths {
        let NumericTest { comparison, offset, .. } = *self;
        let Bindings { theory, table, constants: literals, motifs, truths, .. } = bindings;
        let is_ever_unknown =
            |&member: &usize| truths[member].holds.count() + truths[member].fails.count() < table.rows();
        // A count with an unknown member is an interval, which only the theory's evaluator handles. So may a motif's be.
        let has_interval =
            |sides: &&WrittenSides| !sides.motifs.is_empty() || sides.counted.iter().any(is_ever_unknown);
        if let Some(sides) = self.written().filter(has_interval) {
            let WrittenSides { left, right, steps: ref numbers, .. } = *sides;
            let edited = EditedComparison { theory, numbers, literals, motifs, left, comparison, right, offset };
            return edited.truths(table, |member| &truths[member.index()]);
        }
        let [left, right] = self.sides(bindings);
        compare(&left, comparison, &right)
    }

    fn sides<'a>(&self, bindings: Bindings<'a>) -> [Cow<'a, [f64]>; 2] {
        let zeros = || vec![0.0; bindings.count()].into();
        let [left, mut right] = match &self.sides {
            Sides::Column(input) => [bindings.numbers(*input), zeros()],
            Sides::Formula(_, definition) => [definition.evaluate(bindings)[0].clone(), zeros()],
            Sides::Written(sides) => sides.evaluate(bindings),
        };
        if let Some((slope, input)) = self.slope {
            right.to_mut().iter_mut().zip(&*bindings.numbers(input)).for_each(|(right, value)| *right += slope * value);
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
