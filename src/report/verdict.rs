//! The top of the page: how good the expert is in plain words, beside its rivals, and what to look at before signing.

use maud::{Markup, html};

use super::Part;
use super::evidence::Overlap;
use super::headline::{bound_in_words, headline};
use super::markup::{code, estimate, message, table};
use super::rules::Reviews;
use super::subject::Subject;
use crate::evaluate::{Confusion, rare_classes};
use crate::present::{OperatingPoint, class_label, classes_of_interest, count, goal_in_words, grouped, percent};
use crate::theory::schema::MISSING;

/// `parts` starts with the whole expert.
pub fn section(subject: &Subject, parts: &[Part], reviews: &Reviews) -> Markup {
    let (expert, overlap, confusion) = (subject.expert, Overlap::new(parts), &subject.card.confusion);
    let (schema, rare) = (expert.schema(), rare_classes(&subject.class_rows));
    let (tone, headline) = match overlap.is_fair() {
        true => headline(subject),
        false => ("warning", "These rows are no fair test: the model was trained on them".into()),
    };
    let bounds = confusion.bounds(subject.goal, schema.class_count());
    let of_interest = classes_of_interest(subject.goal, &subject.class_rows).first().map(|&class| usize::from(class));
    let unmet = bounds.iter().filter(|bound| bound.met == Some(false));
    let concerns: Vec<Markup> = unmet
        .map(|bound| message(&format!("It is short of its goal on these rows: {}.", bound_in_words(subject, bound))))
        .chain(class_concerns(&schema.classes(), confusion, of_interest))
        .chain(guarantee(&parts[0]))
        .chain(reviews.concerns())
        .collect();
    let rare = if expert.is_theory() { &[] } else { &rare[..] };
    html! {
        section #verdict .(tone) {
            h2 { (message(&headline)) "." }
            p {
                @if !(expert.is_theory() && subject.goal.is_empty()) {
                    "The goal is " (message(&goal_in_words(subject.goal, schema, Some(rare)))) ". "
                }
                @if expert.training().is_some() {
                    @if subject.goal != expert.goal() {
                        "It was fitted for another: " (message(&goal_in_words(expert.goal(), schema, Some(rare)))) ". "
                    }
                    "It answers " (message(&OperatingPoint { expert, rare: None }.in_words())) ". "
                }
                "It gives the right answer on "
                strong { (grouped(confusion.correct())) " of " (count(confusion.rows(), "row")) } "."
            }
            (scores(subject))
            p.evidence {
                @if overlap.is_fair() { "On other rows like these, expect figures in these 95% intervals. " }
                @if subject.examples.weights.is_some() { "Shares and costs are by weight, and counts are of rows. " }
                (overlap.explain(expert))
            }
            @if !concerns.is_empty() {
                h3 { "Before you sign" }
                ul { @for concern in &concerns { li { (concern) } } }
            }
        }
    }
}

/// The expert beside its rivals.
fn scores(subject: &Subject) -> Markup {
    let (schema, has_costs) = (subject.expert.schema(), !subject.goal.costs.is_empty());
    let row = |(name, confusion): (&str, &Confusion)| {
        html! {
            th.sentence scope="row" { (message(name)) }
            (estimate(confusion.accuracy_estimate()))
            @if let Some(class) = subject.class {
                @let score = confusion.by_class(schema.class_count())[usize::from(class)];
                @for share in [score.sensitivity(), score.specificity(), score.ppv(), score.rate()] { (estimate(share)) }
            }
            @if has_costs { td.figure { (format!("{:.3}", confusion.cost(subject.goal))) } }
        }
    };
    let judged = (if subject.expert.is_theory() { "The theory" } else { "The model" }, &subject.card.confusion);
    let rivals = subject.predecessor.iter().chain([&subject.constant]).map(|rival| (&*rival.name, &rival.confusion));
    let recall = subject.class.map(|class| format!("#Recall of {}", class_label(schema, class)));
    let mut headings = vec!["Answers by", "#Accuracy"];
    headings.extend(recall.iter().flat_map(|recall| [recall, "#Specificity", "#Precision", "#Given to"]));
    headings.extend(has_costs.then_some("#Cost a row"));
    table(&headings, &Vec::from_iter([judged].into_iter().chain(rivals).map(row)), 3)
}

fn class_concerns(classes: &[&str], confusion: &Confusion, of_interest: Option<usize>) -> Vec<Markup> {
    let scores: Vec<_> = classes.iter().zip(confusion.by_class(classes.len())).collect();
    let missed = scores.iter().filter(|(_, score)| score.correct < score.rows);
    let weakest = missed.min_by(|one, other| {
        // A class of a few rows is easily all wrong by luck, so those come last.
        let [one, other] = [one, other].map(|(_, score)| (score.rows < 5, score.recall().unwrap_or(0.0)));
        one.0.cmp(&other.0).then(one.1.total_cmp(&other.1))
    });
    let absent: Vec<_> = scores.iter().filter(|(_, score)| score.rows == 0).collect();
    let concerns = [
        of_interest.map(|class| &scores[class]).or(weakest).filter(|(_, score)| score.rows > score.correct).map(
            |(class, score)| {
                html! {
                    "Of the class " (code(class)) ", it " a href="#answers" { "misses" } " "
                    (grouped(score.rows - score.correct)) " of " (count(score.rows, "row")) " ("
                    (percent(1.0 - score.recall().unwrap_or(0.0))) ")."
                }
            },
        ),
        (confusion.unknown() > 0).then(|| {
            html! {
                "It has no answer for " (count(confusion.unknown(), "row"))
                ", where a value is missing or no rule applies. These count as wrong."
            }
        }),
        absent.first().map(|(class, _)| {
            html! {
                "No row has the class " (code(class))
                @if absent.len() > 1 { " or any of " (count(absent.len() - 1, "other")) }
                ", so nothing here shows that it can find one."
            }
        }),
    ];
    concerns.into_iter().flatten().collect()
}

fn guarantee(Part { expert, examples, .. }: &Part) -> Option<Markup> {
    let guaranteed = expert.guaranteed(&examples.table)?;
    let decided = || guaranteed.iter().zip(&examples.labels).filter(|(answer, _)| **answer != MISSING);
    let wrong = decided().filter(|(answer, label)| answer != label).count();
    Some(html! {
        "Fixed rules, which no training can overrule, decide " (count(decided().count(), "row"))
        @if wrong > 0 { ", and " strong { "the labels disagree on " (grouped(wrong)) } }
        "."
    })
}
