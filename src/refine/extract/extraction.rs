//! Reads M-of-N rules off a network's weights, after Towell and Shavlik.
//!
//! Each unit becomes a rule: its weak links are dropped, and the rest are rounded into a few groups that are counted.
//! The rules' thresholds are then refitted to the model's own answers, since its units were never quite on or off.

use std::sync::Arc;

use rand::RngExt;

use super::guarantees::{joined, other_guarantors};
use super::pruning::{crisp_sums, pruned};
use super::writer::{RuleWriter, antecedents};
use crate::analysis::check_guarantees;
use crate::evaluate::{Confusion, rare_classes};
use crate::learn::{Random, protected_classes, random};
use crate::model::network::Network;
use crate::model::{Expert, Guarantor, Member, MemberRole};
use crate::refine::cost::{Hypothesis, Objective};
use crate::refine::graph::{Draft, Original, Patch};
use crate::refine::rewrite::to_theory;
use crate::refine::search::HillClimber;
use crate::table::{Column, Examples, Table};
use crate::theory::schema::{Code, MISSING, Schema};
use crate::theory::{ClassShare, Goal, Rejected, Theory};

/// The rows on which the network is queried: some as they are, and the others mixed from two.
const QUERIES: usize = 6000;
/// The chance that a mixed row takes a cell, or a base, from its second row.
const MIXED_SHARE: f64 = 0.25;
/// The length that the rules may have even if the theory was shorter than half of it.
const MIN_LENGTH: usize = 24;
/// A link that moves the outputs by less than this share of the most important one is never kept.
const MIN_IMPORTANCE: f64 = 0.01;

/// Where the most faithful rules were found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RuleSource {
    /// The theory that the network was made from.
    Written,
    /// A theory that is one of the model's members.
    Member,
    /// The network's weights.
    Weights,
}

/// Rules that imitate a model, and how well they do.
#[derive(Clone, Debug)]
pub struct Extraction {
    /// The rules.
    pub theory: Theory,
    /// Where they were found.
    pub source: RuleSource,
    /// The other theories in the model whose vetoes and fixed rules were added.
    pub guarantors: Vec<String>,
    /// The rules' answers against the labels.
    pub score: Confusion,
    /// The share of the rows on which the rules answer as the model does.
    pub fidelity: f64,
    /// How many antecedents the rules have, with each letter of a motif as one.
    pub length: usize,
    /// The same for the theory that the network was made from.
    pub original_length: usize,
}

/// Rules that imitate a model on rows like these, and are at most twice as long as its theory. They are read off its
/// [`Expert::network`], and there are none if it has none; a theory in the model stands if it is as faithful. The
/// vetoes and fixed rules of a mixture's other members are added. The labels serve to score the rules and,
/// if the model has no goal, to pass over rules that catch less of a rare class than the written ones do.
///
/// # Errors
/// If the rules would pass one of the language's limits, or the members' guarantees clash.
pub fn extract(model: &Expert, examples: &Examples, seed: u64) -> Result<Option<Extraction>, Rejected> {
    let (Some(network), Ok(examples)) = (model.network(), &examples.bind(model.schema())) else { return Ok(None) };
    let guarantors = model.guarantors();
    let base = guarantors.iter().find(|it| it.theory.source().text() == network.theory().source().text());
    let lacking = |base: Option<&Guarantor>| base.map_or(Vec::new(), |base| other_guarantors(base, &guarantors));
    check_guarantees(model.schema(), &guarantors, &examples.table)?;

    let mut asked = queries(model.schema(), &examples.table, &mut random(seed, 0));
    // The network's thresholds must not be bent to imitate a guarantee that is added afterwards.
    if let Some(decided) = model.guaranteed(&asked).filter(|_| !lacking(base).is_empty()) {
        asked = asked.select(&(0..asked.rows()).filter(|&row| decided[row] == MISSING).collect::<Vec<_>>());
    }
    let queried =
        seen_by(network, model, Examples { labels: model.answers(&asked), table: asked, groups: None, weights: None });
    let original_length = antecedents(network.theory());
    // An output layer above the classes' units stands for no rule.
    let rough = match network.graph().has_output_layer() {
        true => Theory::clone(network.theory()),
        false => rough_rules(network, &queried.table, (2 * original_length).max(MIN_LENGTH))?,
    };
    let original = Original::new(&rough, &queried.table);
    let costs = imitation_costs(&queried.labels, rough.schema().class_count());
    let objective = Objective::new(rough.schema(), &queried.labels).with_costs(costs, 1.0);
    let tuned = HillClimber::tuned(Hypothesis::new(Draft::new(&original, Patch::default()), &objective));
    let read_off = to_theory(&tuned, &[]).unwrap_or_else(|| rough.clone());

    let imitated = model.answers(&examples.table);
    let classes = model.schema().class_count();
    let costs = imitation_costs(&imitated, classes);
    let extraction = |(theory, source): (&Theory, RuleSource)| {
        let base = base.map(|base| Guarantor { theory: Arc::new(theory.clone()), ..base.clone() });
        let others = lacking(base.as_ref());
        let theory = match base.filter(|_| !others.is_empty()) {
            Some(base) => joined(model.schema(), &[&[base], &others[..]].concat())?,
            None => theory.clone(),
        };
        let member = Member::new(String::new(), MemberRole::Expert, theory.clone().into(), model.schema());
        let answers = member.expect("the rules declare the model's columns, or some of them").answers(&examples.table);
        let agreed = answers.iter().zip(&imitated).filter(|(rules, model)| rules == model).count();
        let alike = answers.iter().zip(&imitated).filter(|(rules, model)| rules == model);
        let merit: f64 = alike.map(|(&class, _)| costs.get(usize::from(class)).unwrap_or(&1.0)).sum();
        Ok((
            merit,
            Extraction {
                score: Confusion::of(examples, &answers),
                fidelity: agreed as f64 / examples.rows().max(1) as f64,
                length: antecedents(&theory),
                guarantors: others.iter().map(|other| other.name.clone()).collect(),
                source,
                original_length,
                theory,
            },
        ))
    };
    let held = model.members().iter().filter(|member| member.expert.is_theory()).map(|it| &**it.expert.theory());
    let held = held.filter(|theory| declares_the_same(theory, network.theory()));
    let mut best = extraction((network.theory(), RuleSource::Written))?;
    let (written, protected) = (best.1.score.clone(), protected_classes(model.goal(), examples, classes));
    for other in
        held.map(|theory| (theory, RuleSource::Member)).chain([(&read_off, RuleSource::Weights)]).map(extraction)
    {
        let other: (f64, Extraction) = other?;
        if other.0 > best.0 && protected.iter().all(|&it| other.1.score.count(it, it) >= written.count(it, it)) {
            best = other;
        }
    }
    Ok(Some(Extraction { theory: with_goal_of(model, best.1.theory)?, ..best.1 }))
}

/// What it costs not to imitate each of a model's answers. A rare one lies midway, in ratio, between its plain and its
/// balanced cost: the first lets the rules never give it, and the second makes them give it far more than the model does.
fn imitation_costs(answers: &[Code], classes: usize) -> Vec<f64> {
    let (mut rows, mut costs) = (vec![0.0; classes], vec![1.0; classes]);
    answers.iter().filter(|&&answer| answer != MISSING).for_each(|&answer| rows[usize::from(answer)] += 1.0);
    let commonest = rows.iter().copied().fold(0.0, f64::max);
    rare_classes(&rows).into_iter().map(usize::from).for_each(|class| costs[class] = (commonest / rows[class]).sqrt());
    costs
}

/// Rules that state a model's goal. They may list its classes in another order.
fn with_goal_of(model: &Expert, rules: Theory) -> Result<Theory, Rejected> {
    let member = Member::new(String::new(), MemberRole::Expert, rules.clone().into(), model.schema());
    let projection = member.expect("the rules declare the model's columns, or some of them").projection;
    let goal = model.goal();
    let own = |bound: &ClassShare| ClassShare { class: projection.own_class(bound.class.into()) as Code, ..*bound };
    rules.with_goal(&Goal {
        costs: (0..goal.costs.len() as Code).map(|class| goal.cost(projection.class(class))).collect(),
        min_recall: goal.min_recall.iter().map(own).collect(),
        max_rate: goal.max_rate.iter().map(own).collect(),
    })
}

fn declares_the_same(one: &Theory, other: &Theory) -> bool {
    let [one, other] = [one, other].map(|theory| {
        let Schema { inputs, output } = theory.schema();
        inputs.iter().chain([output]).map(|field| (&field.name, &field.kind))
    });
    one.eq(other)
}

/// A model's examples, in the columns and classes that a network inside it declares.
fn seen_by(network: &Network, model: &Expert, examples: Examples) -> Examples {
    let holds_it = |expert: &Expert| expert.network().is_some_and(|held| std::ptr::eq(held, network));
    match model.members().iter().find(|member| holds_it(&member.expert)) {
        Some(member) => seen_by(network, &member.expert, member.projection.examples(&examples)),
        None => examples,
    }
}

/// The rules for as many of the network's most important links as fit in `length` antecedents.
fn rough_rules(network: &Network, table: &Table, length: usize) -> Result<Theory, Rejected> {
    let theory = network.theory();
    let reference = theory.decision().default.map_or(0, usize::from);
    let (sums, writer) = (crisp_sums(network, table, reference), RuleWriter::new(network, table));
    let most = sums.iter().flat_map(|sum| &sum.terms).fold(f64::MIN_POSITIVE, |most, term| term.importance.max(most));
    let mut least = most * MIN_IMPORTANCE;
    loop {
        let text = writer.text(&pruned(&sums, &network.graph().outputs, least), reference);
        let rules = Theory::parse(theory.source().name(), text)?;
        if antecedents(&rules) <= length || least > most || !least.is_finite() {
            return Ok(rules);
        }
        least *= 1.1;
    }
}

/// A small table says little of where a network's boundary lies, but the network can label as many rows as are wanted.
fn queries(schema: &Schema, table: &Table, random: &mut Random) -> Table {
    let rows = table.rows();
    if rows == 0 || rows >= QUERIES {
        return table.select(&(0..rows.min(QUERIES)).map(|row| row * rows / QUERIES).collect::<Vec<_>>());
    }
    let seconds: Vec<usize> = (0..QUERIES).map(|_| random.random_range(0..rows)).collect();
    let mut source =
        |row: usize| if row >= rows && random.random_bool(MIXED_SHARE) { seconds[row] } else { row % rows };
    let columns = schema.inputs_by_id().map(|(input, _)| match &**table.column(input) {
        Column::Numbers(numbers) => Column::Numbers((0..QUERIES).map(|row| numbers[source(row)]).collect()),
        Column::Codes(codes) => Column::Codes((0..QUERIES).map(|row| codes[source(row)]).collect()),
        &Column::Sequences { length, ref bases } => {
            let mixed = (0..QUERIES * length).map(|at| bases[source(at / length) * length + at % length]);
            Column::Sequences { length, bases: mixed.collect() }
        }
    });
    Table::unchecked(table.schema().clone(), QUERIES, columns.collect::<Vec<_>>())
}
