//! The conditions that may earn points: those that the author wrote, and simple tests of each input and `let`.
//!
//! Each is written as text and checked as a rule of the theory, so it means here just what it will in the score.

use std::collections::HashSet;

use super::regression::Targets;
use crate::model::symbolic::{Evaluator, RowSet, Truths};
use crate::table::{Examples, Table};
use crate::theory::print::{self, fresh_name, name, number};
use crate::theory::schema::{Code, Field, InputId, Kind, Trend};
use crate::theory::{
    Algebra, Condition, ConditionId, Conjunction, Disjunction, Head, Node, NodeMap, Number, Polarity, Predicate,
    PredicateId, Rejected, Theory, Trends,
};

/// Each interval between these quantiles of a number gives one threshold.
const QUANTILES: [f64; 15] = [0.005, 0.02, 0.05, 0.12, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.88, 0.95, 0.98, 0.995];
/// A condition must hold on so many rows and on this share of them, and fail on as many.
const MIN_ROWS: usize = 3;
const MIN_SHARE: f64 = 0.005;
/// The most values in a set, and in a category whose values are put in sets.
const MAX_SET: usize = 4;
const MAX_VALUES_FOR_SETS: usize = 15;
/// The `let`s that are tried as if they were inputs.
const MAX_FORMULAS: usize = 64;
/// The z-score that the labels must give a condition, if it is that a value is missing or it goes against the rules.
const OVERWHELMING: f64 = 3.5;

/// A condition, as it would stand in the score.
pub(super) struct Candidate {
    pub text: String,
    /// Whether the author wrote it.
    pub is_written: bool,
    /// Whether the rows leave it unknown at times. It then counts as false.
    pub is_ever_unknown: bool,
    /// Whether it goes with the class, and so must add points. Otherwise it must take them off.
    pub adds: bool,
    /// Among the rows of the targets.
    pub holds: RowSet,
    /// The names that it uses need these.
    pub uses: Option<Node>,
}

struct Proposal {
    text: String,
    is_written: bool,
    uses: Option<Node>,
    /// Its opposite is proposed too, and only the one that adds points is wanted unless a missing value sets them apart.
    has_opposite: bool,
    /// What the written rules say that it does to the class.
    effect: Trend,
}

impl Proposal {
    fn new(text: String) -> Proposal {
        Proposal { text, is_written: false, uses: None, has_opposite: false, effect: Trend::Flat }
    }
}

/// The author's come first. The targets' table starts with the rows of `examples`.
pub(super) fn candidates(
    theory: &Theory,
    examples: &Examples,
    targets: &Targets,
    class: Code,
) -> Result<Vec<Candidate>, Rejected> {
    let schema = theory.schema();
    let is_barred = NodeMap::bottom_up(theory, |node, operands: &[bool]| {
        let is_output = theory.predicate_named(node).is_some_and(|it| it.name == schema.output.name);
        is_output || operands.contains(&true) || theory.inputs_read(node).any(|it| schema.input(it).protected)
    });
    let counts = NodeMap::bottom_up(theory, |node, operands: &[bool]| {
        operands.contains(&true) || matches!(node, Node::Number(id) if matches!(theory[id], Number::Count(_, None)))
    });
    let mut proposals = written(theory, class, &is_barred, &counts);
    let formulas = Vec::from_iter(
        theory
            .formulas()
            .filter(|(_, it)| !is_barred[it.definition] && !counts[it.definition] && !theory.is_date(it.definition))
            .take(MAX_FORMULAS),
    );
    let definitions = Vec::from_iter(formulas.iter().map(|(_, it)| it.definition));
    let values = Evaluator::new(theory, &[], &definitions).evaluate(&examples.table).numbers;
    for (input, _) in schema.inputs_by_id().filter(|(_, field)| field.is_feature()) {
        proposals.extend(tests_of(theory, input, examples, targets, class));
    }
    for ((_, formula), values) in formulas.iter().zip(&values) {
        let uses = Some(formula.definition.into());
        proposals.extend(thresholds(&name(&formula.name), values).map(|it| Proposal { uses, ..it }));
    }

    let (extended, bodies, truths) = truths(theory, proposals.iter().map(|it| &*it.text), &targets.table)?;
    let (before, after) = (Trends::new(theory), Trends::new(&extended));
    let direction = |(input, field): (InputId, &Field)| {
        let trend = field.trend(class).unwrap_or_else(|| before.of(input).class(class));
        matches!(trend, Trend::Rising | Trend::Falling).then(|| (trend, field.favours.is_some(), after.of(input)))
    };
    let directions = Vec::from_iter(schema.inputs_by_id().filter_map(direction));

    let (rows, given) = (examples.rows(), RowSet::from_fn(targets.table.rows(), |row| row < examples.rows()));
    let least = MIN_ROWS.max((MIN_SHARE * rows as f64) as usize).min(rows / 4).max(1);
    let (mut seen, mean) = (HashSet::new(), targets.mean());
    let candidate = |((proposal, truths), body): ((Proposal, Truths), _)| {
        let (hits, misses) = (truths.holds.count_shared(&given), truths.fails.count_shared(&given));
        let (adds, is_ever_unknown) = (targets.mean_on(&truths.holds) > mean, hits + misses < rows);
        let signed = |trend: Trend| if adds { trend } else { trend.opposite() };
        let broken = directions.iter().filter(|(trend, _, trends)| !trend.allows(signed(trends.node(body))));
        let is_declared = broken.map(|direction| direction.1).max();
        // An author would not sign points that reverse what the rules say, on the strength of a few rows.
        let is_reversed = is_declared.is_some() || signed(proposal.effect) == Trend::Falling;
        let keeps_directions = is_declared != Some(true)
            && (!is_reversed || is_overwhelming(examples, class, |row| truths.holds.contains(row)));
        let is_wanted = adds || is_ever_unknown || !proposal.has_opposite;
        let Proposal { text, is_written, uses, .. } = proposal;
        (hits.min(misses) >= least && keeps_directions && is_wanted && seen.insert(truths.holds.and(&given)))
            .then_some(Candidate { text, is_written, is_ever_unknown, adds, holds: truths.holds, uses })
    };
    Ok(proposals.into_iter().zip(truths).zip(bodies).filter_map(candidate).collect())
}

/// The theory with these conditions added, their ids in it, and their values on a table.
pub(super) fn truths<'a>(
    theory: &Theory,
    conditions: impl Iterator<Item = &'a str>,
    table: &Table,
) -> Result<(Theory, Vec<ConditionId>, Vec<Truths>), Rejected> {
    let (head, source) = (fresh_name("candidate", &mut names(theory)), theory.source());
    let rules = String::from_iter(conditions.map(|condition| format!("\n{head} if {condition}.")));
    let extended = Theory::parse(source.name(), [source.text(), &rules].concat())?;
    let added = extended.rules().filter(|(_, rule)| rule.span.start as usize >= source.text().len());
    let bodies = Vec::from_iter(added.map(|(_, rule)| rule.body));
    let truths = Evaluator::new(&extended, &bodies, &[]).evaluate(table).truths;
    Ok((extended, bodies, truths))
}

/// Every name in a theory.
pub(super) fn names(theory: &Theory) -> HashSet<String> {
    let fields = theory.schema().inputs.iter().chain([&theory.schema().output]).map(|field| &field.name);
    let defined = theory.predicates().map(|(_, it)| &it.name).chain(theory.formulas().map(|(_, it)| &it.name));
    fields.chain(defined).cloned().collect()
}

/// The predicates, and the antecedents that are one test. A total of points is no such test: its own are offered.
fn written(theory: &Theory, class: Code, is_barred: &NodeMap<bool>, counts: &NodeMap<bool>) -> Vec<Proposal> {
    let is_one_test = |id| match theory[id] {
        Condition::Predicate(_) => true,
        Condition::All(_, form) => matches!(form, Conjunction::Motif(_) | Conjunction::Range) && !counts[id],
        Condition::Any(_, form) => matches!(form, Disjunction::Numbers(_) | Disjunction::Set),
        Condition::Not(_) | Condition::Letter { .. } => false,
        _ => !counts[id],
    };
    // One that only renames a bool would hide what is asked.
    let is_offered = |id: PredicateId| {
        let Predicate { rules, definition, any_exception, .. } = &theory[id];
        let is_bool = |id| matches!(theory[id], Condition::OneOf { input, .. } if theory.schema().input(input).kind == Kind::Bool);
        let is_alias = matches!(rules[..], [only] if is_bool(theory[only].body)) && any_exception.is_none();
        !is_alias && !theory.is_output(Head::Predicate(id)) && !is_barred[*definition]
    };
    let effects = effects(theory, class);
    let own = |text, id: ConditionId| Proposal {
        is_written: true,
        uses: Some(id.into()),
        effect: effects[id],
        ..Proposal::new(text)
    };
    let predicates = theory.predicates().filter(|&(id, _)| is_offered(id));
    let mut proposals = Vec::from_iter(predicates.map(|(_, it)| own(name(&it.name), it.definition)));
    let definitions = theory.formulas().map(|(_, it)| Node::Number(it.definition));
    let in_rules = theory.nodes_under(theory.rules().map(|(_, rule)| rule.body.into()).chain(definitions));
    for (id, condition) in theory.conditions().filter(|&(id, _)| in_rules.contains(&id.into()) && !is_barred[id]) {
        match *condition {
            Condition::Predicate(_) => {}
            Condition::Not(inner) if is_one_test(inner) => proposals.push(own(theory.print(id), id)),
            // The first link of a range, as in `17 <= rate`.
            Condition::Compare { left, comparison, right }
                if matches!(theory[left], Number::Constant(_)) && !counts[id] =>
            {
                proposals.push(own(
                    format!("{} {} {}", theory.print(right), comparison.mirrored().symbol(), theory.print(left)),
                    id,
                ));
            }
            _ if is_one_test(id) => proposals.push(own(theory.print(id), id)),
            _ => {}
        }
    }
    proposals
}

/// What each condition's holding does to a class, by the written rules.
fn effects(theory: &Theory, class: Code) -> NodeMap<Trend> {
    let (algebra, mut effects) = (Algebra::new(theory), NodeMap::<Trend>::new(theory));
    for choice in &theory.decision().choices {
        effects[choice.condition] = if choice.class == class { Trend::Rising } else { Trend::Falling };
    }
    for condition in theory.conditions_in_order().rev() {
        let effect = effects[condition];
        for (antecedent, polarity) in algebra.antecedents(condition) {
            effects[antecedent] = effects[antecedent].join(match polarity {
                Polarity::Positive => effect,
                Polarity::Negative => effect.opposite(),
                Polarity::Mixed => Trend::Mixed,
            });
        }
    }
    effects
}

fn tests_of(theory: &Theory, input: InputId, examples: &Examples, targets: &Targets, class: Code) -> Vec<Proposal> {
    let (field, subject, table) = (theory.schema().input(input), theory.input_name(input), &examples.table);
    let value = |code: Code| theory.compared_value(field, code);
    let mut tests = match &field.kind {
        Kind::Number { .. } => thresholds(&subject, table.numbers(input)).collect(),
        Kind::Date { .. } | Kind::Text => Vec::new(),
        Kind::Bool => vec![Proposal::new(subject.clone())],
        Kind::Category(category) if category.ordered => {
            let sides = |code| [format!("{subject} >= {}", value(code)), format!("{subject} <= {}", value(code - 1))];
            let sides = (1..category.values.len() as Code).flat_map(sides);
            sides.map(|text| Proposal { has_opposite: true, ..Proposal::new(text) }).collect()
        }
        Kind::Category(category) => {
            let test = |codes: Vec<Code>| match codes[..] {
                [only] => format!("{subject} = {}", value(only)),
                _ => format!("{subject} in {{{}}}", Vec::from_iter(codes.into_iter().map(value)).join(", ")),
            };
            value_sets(targets, input, category.values.len()).into_iter().map(test).map(Proposal::new).collect()
        }
        Kind::Dna(positions) => {
            let letters =
                |offset| ['A', 'C', 'G', 'T'].map(|it| format!("{} = \"{it}\"", print::position(field, offset)));
            (0..positions.length() as u32).flat_map(letters).map(Proposal::new).collect()
        }
    };
    if is_overwhelming(examples, class, |row| table.column(input).is_missing(row)) {
        tests.push(Proposal::new(format!("missing({subject})")));
    }
    tests
}

/// Each value that occurs, and the few with the highest targets or the lowest.
fn value_sets(targets: &Targets, input: InputId, listed: usize) -> Vec<Vec<Code>> {
    let mut sums = vec![[0.0; 2]; listed];
    for (row, &code) in targets.table.codes(input).iter().enumerate().filter(|(_, code)| usize::from(**code) < listed) {
        let ([weight, positive], own) = (&mut sums[usize::from(code)], targets.rows[row]);
        (*weight, *positive) = (*weight + own.weight, *positive + own.positive);
    }
    let mut codes = Vec::from_iter((0..listed as Code).filter(|&code| sums[usize::from(code)][0] > 0.0));
    let mut sets = Vec::from_iter(codes.iter().map(|&code| vec![code]));
    let mean = |code: &Code| sums[usize::from(*code)][1] / sums[usize::from(*code)][0];
    codes.sort_by(|one, other| mean(one).total_cmp(&mean(other)));
    for size in (2..=MAX_SET.min(codes.len() / 2)).filter(|_| codes.len() <= MAX_VALUES_FOR_SETS) {
        sets.extend([codes[codes.len() - size..].to_vec(), codes[..size].to_vec()]);
    }
    sets.iter_mut().for_each(|set| set.sort_unstable());
    sets
}

/// Both sides of each threshold, in rising order.
fn thresholds(subject: &str, values: &[f64]) -> impl Iterator<Item = Proposal> {
    let mut sorted = Vec::from_iter(values.iter().copied().filter(|value| !value.is_nan()));
    sorted.sort_unstable_by(f64::total_cmp);
    let at = |quantile: &f64| sorted.get((quantile * sorted.len() as f64) as usize).copied();
    let mut edges = Vec::from_iter(QUANTILES.iter().filter_map(at));
    edges.dedup();
    let mut texts = Vec::new();
    for pair in edges.windows(2) {
        // Having any of something is plainer than having the least amount that was seen.
        if pair[0] == 0.0 && sorted[0] == 0.0 && pair[1] != 1.0 {
            texts.extend([format!("{subject} > 0"), format!("{subject} <= 0")]);
        }
        let threshold = number(roundest(pair[0], pair[1]));
        texts.extend([format!("{subject} >= {threshold}"), format!("{subject} < {threshold}")]);
    }
    texts.into_iter().map(|text| Proposal { has_opposite: true, ..Proposal::new(text) })
}

/// The number above `low` and at most `high` that has the fewest digits, where a last digit of 5 counts as half.
fn roundest(low: f64, high: f64) -> f64 {
    let largest = low.abs().max(high.abs()).log10().ceil() as i32;
    let steps = (largest - 15..=largest).rev().flat_map(|power| [(1.0, power), (5.0, power - 1)]);
    let mut multiples = steps.filter_map(|(digit, power)| {
        let middle = (low.midpoint(high) / (digit * 10f64.powi(power))).round();
        // By way of text, so that three tenths is `0.3`.
        let near =
            [middle, middle + 1.0].map(|count| format!("{}e{power}", count * digit + 0.0).parse().unwrap_or(high));
        near.into_iter().find(|&multiple| low < multiple && multiple <= high)
    });
    multiples.next().unwrap_or(high)
}

/// Whether the labels differ between some rows and the rest, by a test of two proportions.
fn is_overwhelming(examples: &Examples, class: Code, is_among: impl Fn(usize) -> bool) -> bool {
    let mut counts = [[0.0; 2]; 2];
    for (row, &label) in examples.labels.iter().enumerate() {
        counts[usize::from(is_among(row))][usize::from(label == class)] += 1.0;
    }
    let [[a, b], [c, d]]: [[f64; 2]; 2] = counts;
    // With Yates's correction, since the rows may be few.
    let (rows, margins) = (a + b + c + d, (a + b) * (c + d) * (a + c) * (b + d));
    ((a * d - b * c).abs() - rows / 2.0) * (rows / margins).sqrt() > OVERWHELMING
}
