//! The antecedents that a new rule may use, each with the rows on which it holds.

use std::sync::Arc;

use foldhash::HashSet;

use crate::model::symbolic::{Evaluator, RowSet, Truths};
use crate::refine::cost::{EditCosts, Hypothesis, number_cost};
use crate::refine::graph::{
    Draft, DraftNode, InputTest, Logic, NodeId, NumericTest, Original, Sides, Syntax, WrittenSides,
};
use crate::theory::Comparison;
use crate::theory::schema::{Bases, Code, InputId, Kind, MISSING};

/// The cuts that all number columns share between them. A cut only starts a threshold off; refitting moves it.
const CUTS_IN_ALL: usize = 1200;
const CUTS_A_COLUMN: (usize, usize) = (7, 24);
/// The most values that are sorted to choose a column's cuts.
const SAMPLE: usize = 1024;
/// The commonest values of a category that are tried.
const VALUES_A_COLUMN: usize = 48;
/// The `let`s that are tried as if they were columns.
const MAX_FORMULAS: usize = 64;
/// The predicates that an inner gate may use: those nearest it. The rules for the output may use all.
const MAX_PREDICATES: usize = 128;
/// The columns that are compared with one another.
const MAX_PAIRED: usize = 16;
/// Each base, and the pyrimidines.
const LETTERS: [Bases; 5] = [Bases(1), Bases(2), Bases(4), Bases(8), Bases(0b1010)];

/// The antecedents on one column, or on one position of a sequence. Each may also be negated.
pub(crate) struct AntecedentGroup {
    /// The rows on which its antecedents are true or false.
    pub known: RowSet,
    pub antecedents: Vec<Antecedent>,
}

pub(crate) struct Antecedent {
    pub node: DraftNode,
    pub holds: RowSet,
    pub cost: f64,
}

pub(crate) fn vocabulary(written: &Hypothesis) -> Vec<AntecedentGroup> {
    let (original, costs) = (written.draft.original, written.edit_costs());
    let (theory, table, all) = (original.theory, original.table, written.draft.uniform(true).holds);
    let numbers = theory.schema().inputs.iter().filter(|input| matches!(input.kind, Kind::Number { .. })).count();
    let cuts = (CUTS_IN_ALL / numbers.max(1)).clamp(CUTS_A_COLUMN.0, CUTS_A_COLUMN.1);
    let mut variables = Vec::new();
    for (input, field) in theory.schema().inputs_by_id().filter(|(_, field)| field.is_feature()) {
        let known = original.missing(input).map_or(all.clone(), RowSet::complement);
        let mut add = |antecedents| variables.push(AntecedentGroup { known: known.clone(), antecedents });
        match &field.kind {
            Kind::Number { .. } => add(thresholds(costs, &Sides::Column(input), table.numbers(input), cuts)),
            Kind::Bool => add(values(costs, input, 2, false)),
            Kind::Category(category) => add(values(costs, input, category.values.len(), category.ordered)),
            Kind::Dna(positions) => (0..positions.length()).for_each(|offset| add(letters(costs, input, offset))),
            Kind::Date { .. } | Kind::Text => {}
        }
        if let Some(missing) = original.missing(input).filter(|missing| written.objective.is_informative(missing)) {
            let antecedents = vec![testing(costs, InputTest::Missing(input), missing.clone())];
            variables.push(AntecedentGroup { known: all.clone(), antecedents });
        }
    }
    for (sides, numbers) in formula_columns(original) {
        let known = RowSet::from_fn(numbers.len(), |row| !numbers[row].is_nan());
        variables.push(AntecedentGroup { known, antecedents: thresholds(costs, &sides, &numbers, cuts) });
    }
    variables.extend(equalities(costs));
    variables
}

/// The `let`s that a new antecedent may compare as if they were columns, with their values.
pub(crate) fn formula_columns(original: &Original) -> impl Iterator<Item = (Sides, Vec<f64>)> {
    let Original { theory, table, protected, .. } = original;
    theory
        .formulas()
        .take(MAX_FORMULAS)
        .filter(|it| !protected[it.1.definition] && !theory.is_date(it.1.definition))
        .filter_map(|(id, formula)| {
            let definition = WrittenSides::new(theory, formula.definition, formula.definition);
            (definition.counted.is_empty() && definition.motifs.is_empty() && !definition.inputs.is_empty()).then(
                || {
                    let numbers =
                        Evaluator::new(theory, &[], &[formula.definition]).evaluate(table).numbers.swap_remove(0);
                    (Sides::Formula(id, Arc::new(definition)), numbers)
                },
            )
        })
}

/// `a = b` for two categories that list the same values, or for two numbers that are often equal.
fn equalities(costs: EditCosts) -> Vec<AntecedentGroup> {
    let (draft, original) = (costs.draft, costs.draft.original);
    let is_discrete = |input: InputId| match original.kind(input) {
        Kind::Category(category) => !category.open,
        Kind::Number { .. } => {
            let distinct = HashSet::from_iter(original.table.numbers(input).iter().take(SAMPLE).map(|it| it.to_bits()));
            (3..=VALUES_A_COLUMN).contains(&distinct.len())
        }
        _ => false,
    };
    let inputs = original.theory.schema().inputs_by_id().filter(|&(id, field)| !field.protected && is_discrete(id));
    let inputs = Vec::from_iter(inputs.map(|input| input.0).take(MAX_PAIRED));
    let pairs = inputs.iter().enumerate().flat_map(|(at, &right)| inputs[..at].iter().map(move |&left| (left, right)));
    let equality = |(left, right)| {
        let logic = match original.kind(left) {
            Kind::Category(_) => Logic::Test(InputTest::Same(left, right)),
            _ => Logic::Threshold(NumericTest {
                slope: Some((1.0, right)),
                ..NumericTest::new(Sides::Column(left), Comparison::Equal, 0.0)
            }),
        };
        let node = DraftNode::new(logic, Syntax::Plain);
        let (Truths { holds, fails }, cost) = (draft.value_of(&node), costs.node_as(NodeId::MAX, &node));
        let known = holds.or(&fails);
        (holds.count() * VALUES_A_COLUMN >= known.count())
            .then(|| AntecedentGroup { known, antecedents: vec![Antecedent { node, holds, cost }] })
    };
    pairs.filter(|&(left, right)| original.kind(left) == original.kind(right)).filter_map(equality).collect()
}

fn testing(costs: EditCosts, test: InputTest, holds: RowSet) -> Antecedent {
    Antecedent { cost: costs.test(&test), node: DraftNode::of_test(test), holds }
}

fn letters(costs: EditCosts, input: InputId, offset: usize) -> Vec<Antecedent> {
    let (length, sequences) = costs.draft.original.table.sequences(input);
    let column: Vec<u8> = sequences.iter().skip(offset).step_by(length).copied().collect();
    let letter = |allowed: Bases| {
        let holds = RowSet::from_fn(column.len(), |row| column[row] & !allowed.0 == 0);
        testing(costs, InputTest::Letter { input, offset, allowed }, holds)
    };
    LETTERS.map(letter).into()
}

fn values(costs: EditCosts, input: InputId, listed: usize, ordered: bool) -> Vec<Antecedent> {
    let codes = costs.draft.original.table.codes(input);
    let mut counts = vec![0; listed];
    codes.iter().for_each(|&code| _ = counts.get_mut(usize::from(code)).map(|count| *count += 1));
    let mut common: Vec<Code> = (0..listed as Code).filter(|&code| counts[usize::from(code)] > 0).collect();
    common.sort_by_key(|&code| std::cmp::Reverse(counts[usize::from(code)]));
    common.truncate(VALUES_A_COLUMN);
    let range = |first: Code, last: Code| {
        let holds = RowSet::from_fn(codes.len(), |row| (first..=last).contains(&codes[row]) & (codes[row] != MISSING));
        testing(costs, InputTest::Values { input, values: (first..=last).collect() }, holds)
    };
    let inner = common.iter().filter(|&&code| ordered && code > 1 && usize::from(code) + 1 < listed);
    let ranges = inner.map(|&code| range(code, listed as Code - 1));
    common.iter().map(|&code| range(code, code)).chain(ranges).collect()
}

/// Cuts at quantiles of the distinct values, so that a column that is mostly zero is still cut where it varies.
fn thresholds(costs: EditCosts, sides: &Sides, numbers: &[f64], count: usize) -> Vec<Antecedent> {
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
    let antecedent = |(at, holds): (f64, RowSet)| {
        let logic = Logic::Threshold(NumericTest::new(sides.clone(), Comparison::AtLeast, at));
        // Refitting will round it, most often to two digits or fewer.
        let cost = costs.variable + number_cost(at).min(number_cost(11.0));
        Antecedent { node: DraftNode::new(logic, Syntax::Plain), holds, cost }
    };
    cuts.into_iter().zip(sets.into_iter().skip(1)).map(antecedent).collect()
}

/// A draft's conditions as antecedents.
pub(super) struct Reusable {
    /// The theory's predicates, each with the rank of its definition.
    predicates: Vec<(usize, AntecedentGroup)>,
    /// Their indices in that list, by rank.
    by_rank: Vec<usize>,
    /// The lines that additions have found, which are cheap to use again.
    lines: Vec<AntecedentGroup>,
}

impl Reusable {
    pub fn new(draft: &Draft, cost: f64) -> Reusable {
        let variable = |node: DraftNode, id: NodeId| {
            let Truths { holds, fails } = &*draft.truths[id];
            let antecedent = Antecedent { node, holds: if draft[id].negated { fails } else { holds }.clone(), cost };
            AntecedentGroup { known: holds.or(fails), antecedents: vec![antecedent] }
        };
        let usable = draft.original.theory.predicates().filter(|it| !draft.original.protected[it.1.definition]);
        let predicates = Vec::from_iter(usable.map(|(id, predicate)| {
            let definition = predicate.definition.index();
            (draft.topology.rank(definition), variable(DraftNode::of_name(id, predicate), definition))
        }));
        let mut by_rank = Vec::from_iter(0..predicates.len());
        by_rank.sort_unstable_by_key(|&index| predicates[index].0);
        let lines = draft.topology.added.iter().filter(|&&id| draft[id].is_added_line());
        let lines = lines.map(|&id| variable(DraftNode::new(draft[id].logic.clone(), Syntax::Plain), id));
        Reusable { predicates, by_rank, lines: lines.collect() }
    }

    /// The predicates that would make no cycle in a gate, and the added lines.
    pub fn usable_in(&self, draft: &Draft, gate: NodeId) -> impl Iterator<Item = &AntecedentGroup> {
        let (Reusable { predicates, by_rank, lines }, topology) = (self, &draft.topology);
        let is_for_output = matches!(draft[gate].syntax, Syntax::Rules(head) if draft.original.theory.is_output(head));
        let count = if is_for_output { usize::MAX } else { MAX_PREDICATES }.min(by_rank.len());
        let middle = by_rank.partition_point(|&index| predicates[index].0 < topology.rank(gate));
        let mut nearest = by_rank[middle.saturating_sub(count / 2).min(by_rank.len() - count)..][..count].to_vec();
        let last = nearest.last().map_or(0, |&index| predicates[index].0);
        let above = Vec::from_iter(topology.upwards(&[gate]).map(|it| topology.rank(it)).take_while(|&it| it <= last));
        nearest.sort_unstable();
        nearest.retain(|&index| above.binary_search(&predicates[index].0).is_err());
        nearest.into_iter().map(|index| &predicates[index].1).chain(lines)
    }
}
