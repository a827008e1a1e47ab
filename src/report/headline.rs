//! The verdict in one sentence, by the goal.

use super::subject::{Rival, Subject};
use crate::evaluate::{BoundCheck, Confusion, Contribution, rare_classes};
use crate::present::{class_label, percent};
use crate::theory::schema::Code;

/// A difference is clear at so many standard deviations of chance, which chance reaches about one time in 20.
const CLEAR: f64 = 2.0;

/// Fewer rows than this get no judgement.
const MIN_ROWS: usize = 30;

/// A rare class's recall may fall by so much, within chance, in a model that is called better.
const SLACK: f64 = 0.02;

/// The tone, which is a class of the style sheet, and the sentence, with code between backticks.
pub type Headline = (&'static str, String);

pub fn headline(subject: &Subject) -> Headline {
    let (confusion, schema) = (&subject.card.confusion, subject.expert.schema());
    let who = if subject.expert.is_theory() { "The theory" } else { "The model" };
    let bounds = confusion.bounds(subject.goal, schema.class_count());
    if subject.examples.rows() < MIN_ROWS {
        return ("warning", "There are too few rows to judge by".into());
    }
    if subject.class_rows.iter().filter(|&&rows| rows > 0.0).count() < 2 {
        return ("warning", "These rows are no fair test: they all have one class".into());
    }
    if let Some(untested) = bounds.iter().find(|bound| bound.found.is_none()) {
        return (
            "warning",
            format!("These rows cannot test the goal: none has `{}`", class_label(schema, untested.class)),
        );
    }
    if let Some(missed) = bounds.iter().find(|bound| is_clearly_missed(bound)) {
        return ("bad", format!("{who} misses its goal: {}", bound_in_words(subject, missed)));
    }
    let against_predecessor = subject.predecessor.as_ref().map(|rival| match subject.goal {
        goal if goal.is_empty() => without_a_goal(subject, rival),
        _ => by_the_goal(subject, rival, &bounds),
    });
    match against_predecessor {
        Some(headline @ ("bad", _)) => headline,
        _ if subject.lead(&subject.constant, |class| subject.ranking_goal.cost(class)) < CLEAR => {
            let by_chance = Contribution::goes_by_lift(subject.goal, &subject.class_rows);
            (
                "bad",
                format!(
                    "{who} is not clearly better than {}",
                    if by_chance { "chance" } else { &subject.constant.name }
                ),
            )
        }
        Some(headline) => headline,
        None if !bounds.is_empty() => {
            (if all_met(&bounds) { "good" } else { "plain" }, format!("{who} {}", standing(&bounds)))
        }
        None => match subject.class.filter(|_| !subject.ranking_goal.is_empty()) {
            Some(class) if let Some(recall) = recall(subject, confusion, class) => {
                ("plain", format!("{who} catches {} of `{}`", percent(recall), class_label(schema, class)))
            }
            _ => ("plain", format!("{who} is right on {} of these rows", percent(confusion.accuracy()))),
        },
    }
}

/// The fewest errors, without catching less of a rare class.
fn without_a_goal(subject: &Subject, rival: &Rival) -> Headline {
    let (rare, errors, name) = (rare_classes(&subject.class_rows), subject.lead(rival, |_| 1.0), &rival.name);
    let label = |class: Code| class_label(subject.expert.schema(), class);
    let leads =
        Vec::from_iter(rare.iter().map(|&class| (class, subject.lead(rival, |other| f64::from(other == class)))));
    let recalls =
        |class: Code| [&subject.card.confusion, &rival.confusion].map(|it| recall(subject, it, class).unwrap_or(0.0));
    if let Some(&(class, _)) = leads.iter().find(|lead| lead.1 <= -CLEAR) {
        let [ours, theirs] = recalls(class).map(percent);
        return (
            "bad",
            format!("The model catches clearly less of `{}` than {name}: {ours} against {theirs}", label(class)),
        );
    }
    let fallen = rare.iter().find(|&&class| recalls(class)[0] < recalls(class)[1] - SLACK);
    match (fallen, leads.iter().find(|lead| lead.1 >= CLEAR)) {
        (Some(&class), _) if errors >= CLEAR => {
            ("warning", format!("The model makes fewer errors than {name}, but may catch less of `{}`", label(class)))
        }
        (None, Some(&(class, _))) if errors <= -CLEAR => {
            ("plain", format!("The model catches more of `{}` than {name}, and makes more errors", label(class)))
        }
        (None, Some(&(_, lead))) => by_lead(lead, rival),
        _ => by_lead(errors, rival),
    }
}

/// The expert clearly misses none of its `bounds`.
fn by_the_goal(subject: &Subject, rival: &Rival, bounds: &[BoundCheck]) -> Headline {
    if rival.confusion.bounds(subject.goal, subject.class_rows.len()).iter().any(is_clearly_missed) {
        let tone = if all_met(bounds) { "good" } else { "plain" };
        return (tone, format!("The model {}, unlike {}", standing(bounds), rival.name));
    }
    let lead = match &subject.goal.max_rate[..] {
        [] => subject.lead(rival, |class| subject.goal.cost(class)),
        capped => subject.lead(rival, |class| f64::from(capped.iter().any(|bound| bound.class == class))),
    };
    match by_lead(lead, rival) {
        ("good", sentence) if !all_met(bounds) => ("plain", format!("{sentence}, and {}", standing(bounds))),
        headline => headline,
    }
}

fn by_lead(lead: f64, Rival { name, .. }: &Rival) -> Headline {
    match lead {
        CLEAR.. => ("good", format!("The model is clearly better than {name}")),
        _ if lead <= -CLEAR => ("bad", format!("The model is clearly worse than {name}")),
        _ => ("plain", format!("The model does about as well as {name}")),
    }
}

fn recall(subject: &Subject, confusion: &Confusion, class: Code) -> Option<f64> {
    confusion.by_class(subject.class_rows.len())[usize::from(class)].recall()
}

fn all_met(bounds: &[BoundCheck]) -> bool {
    bounds.iter().all(|bound| bound.met == Some(true))
}

fn standing(bounds: &[BoundCheck]) -> &'static str {
    if all_met(bounds) { "meets its goal" } else { "is within chance of its goal" }
}

fn is_clearly_missed(bound: &BoundCheck) -> bool {
    bound.met == Some(false) && bound.found.is_some_and(|found| !(found.low..=found.high).contains(&bound.wanted))
}

pub fn bound_in_words(subject: &Subject, BoundCheck { kind, class, wanted, found, .. }: &BoundCheck) -> String {
    let found = found.map_or("unknown".into(), |found| percent(found.value));
    format!("the {kind} of `{}` is {found}, against {}", class_label(subject.expert.schema(), *class), percent(*wanted))
}
