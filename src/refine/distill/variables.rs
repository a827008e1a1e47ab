//! What a new antecedent may test. Each variable sorts the rows into a few bins, and each test takes a run of them.

use std::ops::Range;

use super::cuts::{Spacing, round_cuts};
use crate::model::symbolic::{RowSet, Truths};
use crate::refine::cost::{FIRST_DIGIT, Hypothesis, SoftLabels, number_cost};
use crate::refine::graph::{Draft, DraftNode, InputTest, Logic, NumericTest, Sides, Syntax};
use crate::refine::moves::formula_columns;
use crate::theory::schema::{Bases, Code, InputId, Kind, MISSING, Trend};
use crate::theory::{Comparison, Condition, Number, Trends};

/// The bin of the rows on which a variable is unknown. All others are lower.
pub(super) const UNKNOWN: usize = 63;
const MAX_PREDICATES: usize = 64;
/// The most values that a new test lists.
const MAX_LISTED: usize = 4;
/// A value of a category is named only if this share of the rows has it. A rule for fewer is a rule for some persons.
const MIN_SHARE: f64 = 0.02;

/// The price of an antecedent, where a moved cut-off's is 1. The author's own names are the easiest to accept.
pub(super) const ANTECEDENT: f64 = 0.5;
const NAME: f64 = 0.35;
const FURTHER_VALUE: f64 = 0.3;
/// For each nat that a number takes to write beyond its first digit.
const FURTHER_DIGITS: f64 = 0.06;

pub(super) struct Variable {
    /// For each row.
    pub bins: Vec<u8>,
    pub tests: Vec<Test>,
    /// For each bin, and one more, the rows in the bins below it.
    below: Vec<RowSet>,
}

pub(super) struct Test {
    /// Where the node holds; or where it fails, if it is negated.
    pub bins: Range<usize>,
    pub node: DraftNode,
    pub price: f64,
    /// With two classes, the one that it may speak for.
    pub favours: Option<Code>,
}

/// What a number's further digits add to a price.
pub(super) fn digits_price(number: f64) -> f64 {
    (number_cost(number) - FIRST_DIGIT) * FURTHER_DIGITS
}

impl Variable {
    /// With each of some tests, and its negation.
    fn new(bins: Vec<u8>, tests: impl IntoIterator<Item = (Range<usize>, DraftNode, f64)>) -> Variable {
        let both = |(bins, node, price): (Range<usize>, DraftNode, f64)| {
            [false, true].map(|negated| Test {
                bins: bins.clone(),
                node: DraftNode { negated, ..node.clone() },
                price,
                favours: None,
            })
        };
        let tests = Vec::from_iter(tests.into_iter().flat_map(both));
        let known = || bins.iter().map(|&bin| usize::from(bin)).enumerate().filter(|it| it.1 != UNKNOWN);
        let count = known().map(|it| it.1 + 1).chain(tests.iter().map(|test| test.bins.end)).max().unwrap_or(0);
        let mut below = vec![RowSet::empty(bins.len()); count + 1];
        known().for_each(|(row, bin)| below[bin + 1].insert(row));
        (1..=count).for_each(|bin| below[bin] = below[bin].or(&below[bin - 1]));
        Variable { bins, tests, below }
    }

    fn of_truths(truths: &Truths, rows: usize, node: DraftNode, price: f64) -> Variable {
        Variable::new(
            (0..rows).map(|row| truths.get(row).map_or(UNKNOWN as u8, u8::from)).collect(),
            [(1..2, node, price)],
        )
    }

    /// How many bins it has, besides the unknown.
    pub fn width(&self) -> usize {
        self.below.len() - 1
    }

    pub fn truths(&self, test: &Test) -> Truths {
        let inside = self.below[test.bins.end].without(&self.below[test.bins.start]);
        let outside = self.below[self.width()].without(&inside);
        if test.node.negated {
            Truths { holds: outside, fails: inside }
        } else {
            Truths { holds: inside, fails: outside }
        }
    }

    /// Keeps each test for the one of two classes that it makes likelier by itself, unless the `trend` of class 1 says
    /// otherwise. A rule then reads as its author would expect, and not as a correction for other columns.
    fn orient(&mut self, labels: &SoftLabels, trend: Trend) {
        let sums = sums_by_bin(&self.bins, labels);
        let total = |bins: Range<usize>| sums[bins].iter().fold([0.0; 2], |sum, it| [sum[0] + it[0], sum[1] + it[1]]);
        let (all, width) = (total(0..self.width()), self.width());
        self.tests.retain_mut(|test| {
            let inside = total(test.bins.clone());
            let raises = inside[0] * all[1] > all[0] * inside[1];
            test.favours = Some((raises != test.node.negated).into());
            let rises = if raises == (test.bins.end == width) { Trend::Rising } else { Trend::Falling };
            trend == Trend::Flat || trend.allows(rises)
        });
    }
}

/// For each bin, the rows that are expected to have class 1, and all its rows.
fn sums_by_bin<Bin: Copy + Into<usize>>(bins: &[Bin], labels: &SoftLabels) -> Vec<[f64; 2]> {
    let mut sums = vec![[0.0; 2]; UNKNOWN + 1];
    for (row, bin) in bins.iter().map(|&bin| bin.into()).enumerate() {
        sums.resize(sums.len().max(bin + 1), [0.0; 2]);
        sums[bin] = [sums[bin][0] + labels.weight(row) * labels.probability(row, 1), sums[bin][1] + labels.weight(row)];
    }
    sums
}

/// `draft` is the `written` theory on the rows that `labels` has.
pub(super) fn variables(written: &Hypothesis, draft: &Draft, labels: &SoftLabels) -> Vec<Variable> {
    let (original, theory, rows) = (draft.original, draft.original.theory, draft.original.rows());
    let trends = (theory.schema().class_count() == 2).then(|| Trends::new(theory));
    let (mut variables, codes) = (Vec::new(), numbers_used_as_codes(draft));
    for (input, field) in theory.schema().inputs_by_id().filter(|(_, field)| field.is_feature()) {
        let of_rules = || trends.as_ref().filter(|_| field.kind.has_order()).map(|trends| trends.of(input).class(1));
        let trend = field.trend(1).or_else(of_rules).unwrap_or_default();
        match &field.kind {
            Kind::Date { .. } | Kind::Text => {}
            Kind::Number { .. } if codes.contains(&input) => {}
            Kind::Number { .. } => {
                variables.push((of_numbers(Sides::Column(input), original.table.numbers(input)), trend))
            }
            Kind::Category(category) if category.values.len() > 2 && !category.ordered || category.open => {
                variables.push((of_unordered(draft, input, labels), Trend::Flat));
            }
            Kind::Bool | Kind::Category(_) => variables.push((of_ordered(draft, input), trend)),
            Kind::Dna(positions) => {
                variables.extend((0..positions.length()).map(|offset| (of_letters(draft, input, offset), Trend::Flat)));
            }
        }
        if written.draft.original.missing(input).is_some_and(|missing| written.objective.is_informative(missing)) {
            let node = DraftNode::of_test(InputTest::Missing(input));
            variables.push((Variable::of_truths(&draft.value_of(&node), rows, node, ANTECEDENT), Trend::Flat));
        }
    }
    variables.extend(formula_columns(original).map(|(sides, numbers)| (of_numbers(sides, &numbers), Trend::Flat)));
    let outputs = Vec::from_iter(draft.topology.upwards(&Vec::from_iter(original.roots())));
    let usable = theory.predicates().filter(|(_, it)| !original.protected[it.definition]);
    for (id, predicate) in usable.filter(|(_, it)| !outputs.contains(&it.definition.index())).take(MAX_PREDICATES) {
        let (truths, node) = (&draft.truths[predicate.definition.index()], DraftNode::of_name(id, predicate));
        variables.push((Variable::of_truths(truths, rows, node, NAME), Trend::Flat));
    }
    if trends.is_some() {
        variables.iter_mut().for_each(|(variable, trend)| variable.orient(labels, *trend));
    }
    variables.into_iter().map(|it| it.0).filter(|variable| !variable.tests.is_empty()).collect()
}

/// The number columns that the rules compare only by `=` and `in`. Their order may mean nothing.
fn numbers_used_as_codes(draft: &Draft) -> Vec<InputId> {
    let theory = draft.original.theory;
    let compared = theory.conditions().filter_map(|(_, condition)| match *condition {
        Condition::Compare { left, comparison, .. } if let Number::Input(input) = theory[left] => {
            Some((input, comparison.is_equality()))
        }
        _ => None,
    });
    let (equated, ordered): (Vec<_>, Vec<_>) = compared.partition(|it| it.1);
    let ordered = foldhash::HashSet::from_iter(ordered.into_iter().map(|it| it.0));
    equated.into_iter().map(|it| it.0).filter(|input| !ordered.contains(input)).collect()
}

fn of_numbers(sides: Sides, numbers: &[f64]) -> Variable {
    let cuts = round_cuts(numbers, true, Spacing::Coarse);
    let bin = |number: &f64| if number.is_nan() { UNKNOWN } else { cuts.partition_point(|cut| cut <= number) } as u8;
    let tests = cuts.iter().enumerate().map(|(index, &cut)| {
        let logic = Logic::Threshold(NumericTest::new(sides.clone(), Comparison::AtLeast, cut));
        (index + 1..cuts.len() + 1, DraftNode::new(logic, Syntax::Plain), ANTECEDENT + digits_price(cut))
    });
    Variable::new(numbers.iter().map(bin).collect(), tests)
}

fn of_ordered(draft: &Draft, input: InputId) -> Variable {
    let (codes, count) = (draft.original.table.codes(input), draft.original.kind(input).value_names().len());
    let step = count.div_ceil(UNKNOWN).max(1);
    let bin = |&code: &Code| if code == MISSING { UNKNOWN } else { usize::from(code) / step } as u8;
    let tests = (1..count.div_ceil(step)).map(|first| {
        let values = ((first * step) as Code..count as Code).collect();
        (first..count.div_ceil(step), DraftNode::of_test(InputTest::Values { input, values }), ANTECEDENT)
    });
    Variable::new(codes.iter().map(bin).collect(), tests)
}

/// The common values have a bin each, in the order of their risk, so that those at either end can be listed together.
fn of_unordered(draft: &Draft, input: InputId, labels: &SoftLabels) -> Variable {
    let (codes, listed) = (draft.original.table.codes(input), draft.original.kind(input).value_names().len());
    let sums = sums_by_bin(&Vec::from_iter(codes.iter().map(|&code| usize::from(code).min(listed))), labels);
    let total: f64 = sums.iter().map(|sum| sum[1]).sum();
    let is_common = |&code: &usize| sums.get(code).is_some_and(|sum| sum[1] > MIN_SHARE * total);
    let mut common = Vec::from_iter((0..listed).filter(is_common));
    common.sort_by(|&one, &other| (sums[one][0] / sums[one][1]).total_cmp(&(sums[other][0] / sums[other][1])));
    let (count, mut bins) = (common.len(), vec![common.len() as u8; listed + 1]);
    (0..count).for_each(|bin| bins[common[bin]] = bin as u8);
    let longest = if draft.original.theory.schema().class_count() == 2 { MAX_LISTED.min(count / 2) } else { 1 };
    let ends = (2..=longest).flat_map(|length| [0..length, count - length..count]);
    let tests = (0..count).map(|bin| bin..bin + 1).chain(ends).map(|run| {
        let mut values = Vec::from_iter(common[run.clone()].iter().map(|&code| code as Code));
        values.sort_unstable();
        let price = ANTECEDENT + FURTHER_VALUE * (values.len() - 1) as f64;
        (run, DraftNode::of_test(InputTest::Values { input, values }), price)
    });
    let bin = |&code: &Code| if code == MISSING { UNKNOWN as u8 } else { bins[usize::from(code).min(listed)] };
    Variable::new(codes.iter().map(bin).collect(), tests)
}

fn of_letters(draft: &Draft, input: InputId, offset: usize) -> Variable {
    let (length, sequences) = draft.original.table.sequences(input);
    let bin = |bases: &u8| if bases.count_ones() == 1 { bases.trailing_zeros() as u8 } else { UNKNOWN as u8 };
    let letter = |bin: usize| DraftNode::of_test(InputTest::Letter { input, offset, allowed: Bases(1u8 << bin) });
    let tests = (0..4).map(|bin| (bin..bin + 1, letter(bin), ANTECEDENT));
    Variable::new(sequences.iter().skip(offset).step_by(length).map(bin).collect(), tests)
}
