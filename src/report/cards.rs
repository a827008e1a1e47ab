//! Folds a theory's diagram into a card for each predicate or class, and keeps as many as a picture can hold.

use std::cmp::Reverse;

use indexmap::{IndexMap, IndexSet};

use crate::export::{Diagram, Subject};
use crate::theory::{Polarity, RuleId, Theory};

const MAX_COLUMNS: usize = 5;
const MAX_IN_A_COLUMN: usize = 8;
const MAX_RULES_ON_A_CARD: usize = 8;

/// With more rules than this in a theory, each card lists fewer.
const MANY_RULES: usize = 60;

pub struct Card {
    pub title: String,
    pub is_answer: bool,
    /// The longest chain of cards that it feeds.
    pub column: usize,
    pub rules: Vec<RuleId>,
    pub more_rules: usize,
    pub arrows: Vec<Arrow>,
}

/// To a rule on another card, both by index.
pub struct Arrow {
    pub card: usize,
    pub rule: usize,
    pub is_negated: bool,
}

/// Where there are too many, the most `urgent` rules and cards are kept.
pub fn fold(theory: &Theory, urgency: impl Fn(RuleId) -> usize) -> Vec<Card> {
    let Diagram { vertices, edges } = Diagram::of_rules(theory);
    let (mut sources, mut users) = (vec![Vec::new(); vertices.len()], vec![0; vertices.len()]);
    for edge in &edges {
        sources[edge.to].push((edge.from, edge.polarity == Polarity::Negative));
        users[edge.from] += 1;
    }
    let is_card = |vertex: usize| matches!(vertices[vertex].subject, Subject::Predicate(_) | Subject::Class(_));
    let rules_of = |card: usize| {
        let rule = |&(vertex, _): &(usize, bool)| {
            if let Subject::Rule(id) = vertices[vertex].subject { Some((id, vertex)) } else { None }
        };
        sources[card].iter().filter_map(rule)
    };
    let card_urgency = |card: usize| rules_of(card).map(|(id, _)| 1 + urgency(id)).max();
    let most_rules = MAX_RULES_ON_A_CARD / if theory.rules().len() > MANY_RULES { 2 } else { 1 };

    // A card that is reached again by a longer chain moves further out, and takes those that feed it along.
    let mut cards = IndexMap::<usize, Card>::new();
    let mut arrows = IndexMap::<(usize, usize, usize), bool>::new();
    let mut next: IndexSet<usize> =
        (0..vertices.len()).filter(|&vertex| is_card(vertex) && users[vertex] == 0).collect();
    for column in 0..=MAX_COLUMNS {
        if next.len() > MAX_IN_A_COLUMN {
            next.sort_by_cached_key(|&card| {
                Reverse((cards.contains_key(&card), vertices[card].is_answer, card_urgency(card)))
            });
        }
        let known = next.iter().filter(|card| cards.contains_key(*card)).count();
        for card in std::mem::take(&mut next).into_iter().take(known.max(MAX_IN_A_COLUMN)) {
            let mut rules: Vec<(RuleId, usize)> = rules_of(card).collect();
            rules.sort_by_key(|&(id, _)| Reverse(urgency(id)));
            let more_rules = rules.drain(most_rules.min(rules.len())..).count();
            rules.sort_unstable();
            for (index, &(_, vertex)) in rules.iter().enumerate() {
                for (from, is_negated) in predicates_below(vertex, &sources, is_card) {
                    arrows.insert((from, card, index), is_negated);
                    next.insert(from);
                }
            }
            let (title, is_answer) = (vertices[card].label.clone(), vertices[card].is_answer);
            let rules = rules.into_iter().map(|(id, _)| id).collect();
            cards.insert(card, Card { title, is_answer, column, rules, more_rules, arrows: Vec::new() });
        }
    }
    cards.retain(|_, card| card.column < MAX_COLUMNS);
    for ((from, to, rule), is_negated) in arrows {
        if let (Some(card), Some(from)) = (cards.get_index_of(&to), cards.get_mut(&from)) {
            from.arrows.push(Arrow { card, rule, is_negated });
        }
    }
    cards.into_values().collect()
}

/// The predicates that a rule names, each with whether it counts against the rule.
fn predicates_below(
    rule: usize,
    sources: &[Vec<(usize, bool)>],
    is_card: impl Fn(usize) -> bool,
) -> Vec<(usize, bool)> {
    let mut reached = IndexSet::from([(rule, false)]);
    let mut opened = 0;
    while let Some(&(vertex, is_negated)) = reached.get_index(opened) {
        if !is_card(vertex) {
            reached.extend(sources[vertex].iter().map(|&(from, flips)| (from, is_negated != flips)));
        }
        opened += 1;
    }
    reached.into_iter().filter(|&(vertex, _)| is_card(vertex)).collect()
}
