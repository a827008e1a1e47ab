//! Finds the short rules that answer most as a model does.
//!
//! The model labels rows under its goal. Its own theories, edits to the best of them, a points score, and the
//! rules in a network's weights are all judged by those labels.

use std::collections::HashSet;
use std::sync::Arc;

use super::guarantees::{joined, other_guarantors};
use super::imitation::{distilled, imitation_costs, read_off};
use super::writer::antecedents;
use crate::analysis::check_guarantees;
use crate::evaluate::Confusion;
use crate::learn::{protected_classes, random};
use crate::model::{Expert, Guarantor, Member, MemberRole, Scorer};
use crate::refine::queries::with_mixed_rows;
use crate::refine::score::imitating_score;
use crate::table::{Examples, Projection, Table};
use crate::theory::schema::MISSING;
use crate::theory::{Goal, Rejected, Theory};

/// The rows on which the model is queried: some as they are, and the others mixed from two.
const QUERIES: usize = 6000;
/// The length that the rules may have even if the theory was shorter than half of it.
const MIN_LENGTH: usize = 24;
/// The fidelity that each antecedent must bring.
const LENGTH_PENALTY: f64 = 1e-4;

/// Where the most faithful rules were found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RuleSource {
    /// The theory that the model was made from.
    Written,
    /// A theory that is one of the model's members.
    Member,
    /// A network's weights.
    Weights,
    /// A search for the edits to one of those theories that give the model's answers.
    Search,
    /// A points score that was fitted to the model's answers.
    Points,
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
    /// The rules' answers against the model's, which gives the fidelity for each class.
    pub agreement: Confusion,
    /// The share of the rows on which the rules answer as the model does.
    pub fidelity: f64,
    /// How many antecedents the rules have, with each letter of a motif as one.
    pub length: usize,
    /// The same for the theories that the model was made from.
    pub original_length: usize,
}

/// Rules that imitate a whole model's answers on rows like these, under its goal and with its vetoes and fixed rules.
/// They are at most twice as long as its theories, unless one in the model is as faithful. The labels serve to score the
/// rules and, if the model has no goal, to pass over rules that catch less of a rare class than the written ones do.
///
/// There are none if the examples lack the model's columns.
///
/// # Errors
/// If the rules would pass one of the language's limits, or the members' guarantees clash.
pub fn extract(model: &Expert, examples: &Examples, seed: u64) -> Result<Option<Extraction>, Rejected> {
    let Ok(examples) = &examples.bind(model.schema()) else { return Ok(None) };
    let (schema, guarantors) = (model.schema(), model.guarantors());
    check_guarantees(schema, &guarantors, &examples.table)?;
    let asked = with_mixed_rows(&examples.table, QUERIES, &mut random(seed, 0));
    let original_length = guarantors.iter().map(|it| antecedents(&it.theory)).sum();
    let judge = Judge {
        model,
        examples,
        guarantors: &guarantors,
        original_length,
        given: labelled(model, examples.table.clone()),
        asked: labelled(model, asked),
    };

    let written = judge.judged(&whole(model, model.theory().clone()), None, RuleSource::Written)?;
    let protected = protected_classes(model.goal(), examples, schema.class_count());
    let caught = Vec::from_iter(protected.iter().map(|&class| written.1.score.count(class, class)));
    let better = |best: (f64, Extraction), other: (f64, Extraction)| {
        let keeps_recall = protected.iter().zip(&caught).all(|(&it, &caught)| other.1.score.count(it, it) >= caught);
        if other.0 > best.0 && keeps_recall { other } else { best }
    };
    let (mut start, mut most, mut best) = (whole(model, model.theory().clone()), written.0, written);
    let mut seen = HashSet::from([model.theory().source().text().to_owned()]);
    for held in theories_within(model).into_iter().filter(|it| seen.insert(it.theory.source().text().to_owned())) {
        // One member's rules may go against a direction that another declares.
        let Ok(judged) = judge.judged(&held, None, RuleSource::Member) else { continue };
        if judged.0 > most {
            (start, most) = (held, judged.0);
        }
        best = better(best, judged);
    }

    let length = (2 * original_length).max(MIN_LENGTH);
    let widened = Arc::new(joined(schema, std::slice::from_ref(&start), schema.inputs_by_id().map(|it| it.0))?);
    let widened = whole(model, widened);
    // The rules must not be bent to imitate a guarantee that is added afterwards.
    let decided = model.guaranteed(&judge.asked.table).filter(|_| !other_guarantors(&start, &guarantors).is_empty());
    let open = (0..judge.asked.rows()).filter(|&row| decided.as_ref().is_none_or(|decided| decided[row] == MISSING));
    let open = widened.projection.examples(&judge.asked.select(&Vec::from_iter(open)));
    for found in distilled(&widened.theory, &open, length) {
        best = better(best, judge.judged(&whole(model, found.into()), Some(&start), RuleSource::Search)?);
    }
    if let Some(found) = imitating_score(&widened.theory, &open, &imitation_costs(&open.labels, schema.class_count()))
        && antecedents(&found) <= length
    {
        best = better(best, judge.judged(&whole(model, found.into()), Some(&start), RuleSource::Points)?);
    }
    if let Scorer::Network(network) = model.scorer()
        // An output layer above the classes' units stands for no rule.
        && !network.graph().has_output_layer()
        && let Some(found) = read_off(network, &judge.asked, length)
    {
        best = better(best, judge.judged(&whole(model, found.into()), None, RuleSource::Weights)?);
    }
    Ok(Some(Extraction { theory: with_goal_of(model, best.1.theory)?, ..best.1 }))
}

/// Rules that declare a model's columns, or some of them, as a part of it.
fn whole(model: &Expert, theory: Arc<Theory>) -> Guarantor {
    let projection = Projection::between(model.schema(), theory.shared_schema());
    Guarantor {
        name: String::new(),
        projection: projection.expect("the rules declare the model's columns"),
        theory,
        member: 0,
    }
}

/// The theory of each of its members, at any depth.
fn theories_within(model: &Expert) -> Vec<Guarantor> {
    let of_member = |Member { expert, projection, .. }: &Member| {
        let theories = [whole(expert, expert.theory().clone())].into_iter().chain(theories_within(expert));
        Vec::from_iter(theories.map(|it| Guarantor { projection: projection.then(&it.projection), ..it }))
    };
    model.members().iter().flat_map(of_member).collect()
}

/// The rows that a model answers, with its answers as labels.
fn labelled(model: &Expert, table: Table) -> Examples {
    let all = Examples { labels: model.answers(&table), table, groups: None, weights: None };
    all.select(&Vec::from_iter((0..all.rows()).filter(|&row| all.labels[row] != MISSING)))
}

struct Judge<'a> {
    model: &'a Expert,
    examples: &'a Examples,
    guarantors: &'a [Guarantor],
    original_length: usize,
    /// The model's answers on the examples, and on the queries.
    given: Examples,
    asked: Examples,
}

impl Judge<'_> {
    /// Rules with the guarantees that they lack, and their merit: their fidelity on the given rows and on the queries,
    /// with a rare answer counting for more, less a little for their length. `start` is the theory that they are edits to.
    fn judged(
        &self,
        rules: &Guarantor,
        start: Option<&Guarantor>,
        source: RuleSource,
    ) -> Result<(f64, Extraction), Rejected> {
        let (schema, others) = (self.model.schema(), other_guarantors(start.unwrap_or(rules), self.guarantors));
        let theory = match start {
            None if others.is_empty() => Theory::clone(&rules.theory),
            _ => joined(
                schema,
                &[std::slice::from_ref(rules), &others].concat(),
                start.unwrap_or(rules).inputs().map(|it| it.0),
            )?,
        };
        let member = as_member(self.model, &theory);
        let score = |rows: &Examples| Confusion::of(rows, &member.answers(&rows.table));
        let (agreement, on_queries) = (score(&self.given), score(&self.asked));
        let merit = |score: &Confusion, rows: &Examples| {
            let goal = Goal { costs: imitation_costs(&rows.labels, schema.class_count()), ..Goal::default() };
            -score.cost(&goal)
        };
        let length = antecedents(&theory);
        let merit =
            merit(&agreement, &self.given).midpoint(merit(&on_queries, &self.asked)) - LENGTH_PENALTY * length as f64;
        let extraction = Extraction {
            score: score(self.examples),
            fidelity: agreement.accuracy(),
            agreement,
            length,
            original_length: self.original_length,
            guarantors: others.iter().map(|other| other.name.clone()).collect(),
            source,
            theory,
        };
        Ok((merit, extraction))
    }
}

/// Rules that state a model's goal. They may list its classes in another order.
fn with_goal_of(model: &Expert, rules: Theory) -> Result<Theory, Rejected> {
    let goal = as_member(model, &rules).own_goal(model.goal());
    rules.with_goal(&goal)
}

fn as_member(model: &Expert, rules: &Theory) -> Member {
    let member = Member::new(String::new(), MemberRole::Expert, rules.clone().into(), model.schema());
    member.expect("the rules declare the model's columns, or some of them")
}
