//! The antecedents that a new rule may use, each with the rows on which it holds.

use std::rc::Rc;
use std::sync::Arc;

use super::cost::number_cost;
use super::draft::{Draft, negation};
use super::node::{Form, Logic, Node, NodeId, Test};
use super::outline::Outline;
use super::threshold::{Sides, Threshold, WrittenSides};
use crate::schema::{Bases, Code, InputId, Kind, MISSING};
use crate::symbolic::{Evaluator, RowSet, Truths};
use crate::theory::Comparison;

/// The cuts that all number columns share between them. A cut only starts a threshold off; refitting places it.
const CUTS_IN_ALL: usize = 1200;
const CUTS_A_COLUMN: (usize, usize) = (7, 24);
/// The most values that are sorted to choose a column's cuts.
const SAMPLE: usize = 1024;
/// The commonest values of a category that are tried.
const VALUES_A_COLUMN: usize = 48;
/// The `let`s that are tried as if they were columns.
const MOST_FORMULAS: usize = 64;
/// The predicates that an inner gate may use: those nearest it. The rules for the output may use all.
const MOST_PREDICATES: usize = 128;
/// Each base, and the pyrimidines.
const LETTERS: [Bases; 5] = [Bases(1), Bases(2), Bases(4), Bases(8), Bases(0b1010)];

/// The antecedents on one column, or on one position of a sequence. Each may also be negated.
pub(super) struct Variable {
    /// The rows on which its antecedents are true or false.
    pub known: RowSet,
    pub antecedents: Vec<Antecedent>,
}

pub(super) struct Antecedent {
    pub node: Node,
    pub holds: RowSet,
    pub cost: f64,
}

pub(super) fn vocabulary(outline: &Outline) -> Vec<Variable> {
    let (schema, table) = (outline.theory.schema(), &outline.examples.table);
    let numbers = schema.inputs.iter().filter(|input| matches!(input.kind, Kind::Number { .. })).count();
    let cuts = (CUTS_IN_ALL / numbers.max(1)).clamp(CUTS_A_COLUMN.0, CUTS_A_COLUMN.1);
    let mut variables = Vec::new();
    for (input, field) in schema.inputs_by_id() {
        let missing = Test::Missing(input).truths(table);
        let mut add = |antecedents| variables.push(Variable { known: missing.fails.clone(), antecedents });
        match &field.kind {
            Kind::Number { .. } => add(thresholds(outline, &Sides::Column(input), table.numbers(input), cuts)),
            Kind::Bool => add(values(outline, input, 2, false)),
            Kind::Category(category) => add(values(outline, input, category.values.len(), category.ordered)),
            Kind::Dna(positions) => (0..positions.length()).for_each(|offset| add(letters(outline, input, offset))),
        }
        if !missing.holds.is_empty() && outline.is_telling(&missing.holds) {
            let known = missing.holds.or(&missing.fails);
            variables
                .push(Variable { known, antecedents: vec![testing(outline, Test::Missing(input), missing.holds)] });
        }
    }
    for (id, formula) in outline.theory.formulas().take(MOST_FORMULAS) {
        let definition = WrittenSides::new(outline.theory, formula.definition, formula.definition);
        if definition.counted.is_empty() && !definition.inputs.is_empty() {
            let numbers = &Evaluator::new(outline.theory, &[], &[formula.definition]).evaluate(table).numbers[0];
            let antecedents = thresholds(outline, &Sides::Formula(id, Arc::new(definition)), numbers, cuts);
            variables
                .push(Variable { known: RowSet::from_fn(numbers.len(), |row| !numbers[row].is_nan()), antecedents });
        }
    }
    variables
}

fn testing(outline: &Outline, test: Test, holds: RowSet) -> Antecedent {
    Antecedent { cost: outline.test_cost(&test), node: Node::new(Logic::Test(test), Form::Plain), holds }
}

fn letters(outline: &Outline, input: InputId, offset: usize) -> Vec<Antecedent> {
    let (length, sequences) = outline.examples.table.sequences(input);
    let column: Vec<u8> = sequences.iter().skip(offset).step_by(length).copied().collect();
    let letter = |allowed: Bases| {
        let holds = RowSet::from_fn(column.len(), |row| column[row] & !allowed.0 == 0);
        testing(outline, Test::Letter { input, offset, allowed }, holds)
    };
    LETTERS.map(letter).into()
}

fn values(outline: &Outline, input: InputId, listed: usize, ordered: bool) -> Vec<Antecedent> {
    let codes = outline.examples.table.codes(input);
    let mut counts = vec![0; listed];
    codes.iter().for_each(|&code| _ = counts.get_mut(usize::from(code)).map(|count| *count += 1));
    let mut common: Vec<Code> = (0..listed as Code).filter(|&code| counts[usize::from(code)] > 0).collect();
    common.sort_by_key(|&code| std::cmp::Reverse(counts[usize::from(code)]));
    common.truncate(VALUES_A_COLUMN);
    let range = |first: Code, last: Code| {
        let holds = RowSet::from_fn(codes.len(), |row| (first..=last).contains(&codes[row]) & (codes[row] != MISSING));
        testing(outline, Test::Values { input, values: (first..=last).collect() }, holds)
    };
    let inner = common.iter().filter(|&&code| ordered && code > 1 && usize::from(code) + 1 < listed);
    let ranges = inner.map(|&code| range(code, listed as Code - 1));
    common.iter().map(|&code| range(code, code)).chain(ranges).collect()
}

/// Cuts at quantiles of the distinct values, so that a column that is mostly zero is still cut where it varies.
fn thresholds(outline: &Outline, sides: &Sides, numbers: &[f64], count: usize) -> Vec<Antecedent> {
    let sample = numbers.iter().step_by(numbers.len().div_ceil(SAMPLE).max(1));
    let mut distinct: Vec<f64> = sample.copied().filter(|number| !number.is_nan()).collect();
    distinct.sort_unstable_by(f64::total_cmp);
    distinct.dedup();
    let inner = (1..=count).map(|cut| cut * distinct.len() / (count + 1));
    let mut cuts: Vec<f64> = inner.filter(|&at| at > 0).map(|at| distinct[at]).collect();
    cuts.dedup();
    // A row goes into the set of the highest cut that it reaches, and each set then takes in the one above.
    let mut sets = vec![RowSet::empty(numbers.len()); cuts.len() + 1];
    for (row, number) in numbers.iter().enumerate() {
        sets[cuts.iter().filter(|&cut| cut <= number).count()].insert(row);
    }
    (1..cuts.len()).rev().for_each(|cut| sets[cut] = sets[cut].or(&sets[cut + 1]));
    let antecedent = |(at, holds): (f64, RowSet)| Antecedent {
        node: Node::new(Logic::Threshold(Threshold::new(sides.clone(), Comparison::AtLeast, at)), Form::Plain),
        holds,
        // Refitting will round it, most often to two digits or fewer.
        cost: outline.variable_cost + number_cost(at).min(number_cost(11.0)),
    };
    cuts.into_iter().zip(sets.into_iter().skip(1)).map(antecedent).collect()
}

/// A draft's own conditions as antecedents.
pub(super) struct Reusable {
    /// The theory's predicates, each with its definition.
    predicates: Vec<(NodeId, Variable)>,
    /// Their places in that list, by the order of their definitions.
    by_order: Vec<usize>,
    /// The lines that additions have found, which are cheap to use again.
    lines: Vec<Variable>,
}

impl Draft<'_> {
    /// The predicates that would make no cycle in a gate, and the added lines.
    pub fn reusable_in(&self, gate: NodeId) -> impl Iterator<Item = &Variable> {
        let Reusable { predicates, by_order, lines } = &**self.reusable.get_or_init(|| Rc::new(self.find_reusable()));
        let place = self.wiring.place_of(gate);
        let count = if self.outline.roots.contains(&gate) { usize::MAX } else { MOST_PREDICATES }.min(by_order.len());
        let middle = by_order.partition_point(|&index| self.wiring.place_of(predicates[index].0) < place);
        let first = middle.saturating_sub(count / 2).min(by_order.len() - count);
        let mut nearest = by_order[first..][..count].to_vec();
        let last = nearest.last().map_or(0, |&index| self.wiring.place_of(predicates[index].0));
        let mut above: Vec<_> =
            self.wiring.upwards(&[gate]).take_while(|&node| self.wiring.place_of(node) <= last).collect();
        nearest.sort_unstable();
        above.sort_unstable();
        nearest.retain(|&index| above.binary_search(&predicates[index].0).is_err());
        nearest.into_iter().map(|index| &predicates[index].1).chain(lines)
    }

    fn find_reusable(&self) -> Reusable {
        let variable = |logic: Logic, form: Form, truths: &Truths| {
            let (node, cost) = (Node::new(logic, form), self.outline.variable_cost);
            let antecedents = vec![Antecedent { node, holds: truths.holds.clone(), cost }];
            Variable { known: truths.holds.or(&truths.fails), antecedents }
        };
        let predicates = self.outline.theory.predicates().map(|(id, predicate)| {
            let definition = predicate.definition.index();
            (definition, variable(Logic::gate(false, vec![definition]), Form::Name(id), &self.truths[definition]))
        });
        let predicates: Vec<_> = predicates.collect();
        let mut by_order = Vec::from_iter(0..predicates.len());
        by_order.sort_unstable_by_key(|&index| self.wiring.place_of(predicates[index].0));
        let lines = self.wiring.added.iter().filter(|&&id| self.nodes[id].is_added_line()).map(|&id| {
            let (node, truths) = (&self.nodes[id], &*self.truths[id]);
            variable(node.logic.clone(), Form::Plain, &if node.negated { negation(truths) } else { truths.clone() })
        });
        Reusable { predicates, by_order, lines: lines.collect() }
    }
}
