//! The top of the page: how good the expert is in plain words, beside its rivals, and what to look at before signing.

use std::cmp::Reverse;

use maud::{Markup, html};

use super::Part;
use super::evidence::Overlap;
use super::markup::{code, share};
use super::rules::Reviews;
use crate::evaluate::{Confusion, Scorecard, mcnemar_z, wilson_interval};
use crate::model::Expert;
use crate::present::{count, grouped, percent};
use crate::theory::schema::{Code, MISSING};

/// A difference is clear at so many standard deviations of chance, which chance reaches about one time in 20.
const CLEAR: f64 = 2.0;

/// Fewer rows than this get no judgement.
const FEWEST_ROWS: usize = 30;

/// Another way of answering the same rows.
struct Rival {
    name: Markup,
    accuracy: f64,
    /// The rows on which only the expert is right, and those on which only the rival is.
    won: usize,
    lost: usize,
    /// The expert's lead, in standard deviations of chance.
    lead: f64,
}

impl Rival {
    fn new(name: Markup, labels: &[Code], theirs: &[Code], own: &[Code]) -> Rival {
        let only = |right: &[Code], wrong: &[Code]| {
            (0..labels.len()).filter(|&row| right[row] == labels[row] && wrong[row] != labels[row]).count()
        };
        let (accuracy, lead) = (Confusion::new(labels, theirs).accuracy(), mcnemar_z(labels, theirs, own, &[]));
        Rival { name, accuracy, won: only(own, theirs), lost: only(theirs, own), lead }
    }

    /// What the expert was made to improve on: its rules, or the best of its members.
    fn predecessor(Part { expert, examples, .. }: &Part, card: &Scorecard, own: &[Code]) -> Option<Rival> {
        let (name, theirs) = match expert {
            _ if !expert.members().is_empty() && !expert.is_blend() => {
                let members = expert.members().iter().zip(&card.members);
                let (best, _) = members.min_by_key(|(_, score)| Reverse(score.confusion.correct()))?;
                (html! { "its best expert" }, best.answers(&examples.table))
            }
            _ if expert.is_theory() || expert.theory().rules().len() == 0 => return None,
            _ => (html! { "the rules as written" }, Expert::from(expert.theory().clone()).answers(&examples.table)),
        };
        Some(Rival::new(name, &examples.labels, &theirs, own))
    }
}

/// `parts` starts with the whole expert.
pub fn section(parts: &[Part], card: &Scorecard, reviews: &Reviews) -> Markup {
    let (whole, evidence, confusion) = (&parts[0], Overlap::new(parts), &card.confusion);
    let (expert, labels, classes) = (whole.expert, &whole.examples.labels, whole.expert.schema().classes());
    let (answers, scores) = (expert.answers(&whole.examples.table), confusion.by_class(classes.len()));
    let commonest = (0..classes.len()).max_by_key(|&class| scores[class].rows).unwrap_or_default();
    let name = html! { "always answering " (code(classes[commonest])) };
    let guess = Rival::new(name, labels, &vec![commonest as Code; labels.len()], &answers);
    let predecessor = Rival::predecessor(whole, card, &answers);
    let subject = if expert.is_theory() { "The theory" } else { "The model" };

    let (tone, headline) = match &predecessor {
        _ if !evidence.is_fair() => ("warning", html! { "These rows are no fair test: the model was trained on them" }),
        _ if labels.len() < FEWEST_ROWS => ("warning", html! { "There are too few rows to judge by" }),
        _ if guess.accuracy == 1.0 => ("warning", html! { "These rows are no fair test: they all have one class" }),
        _ if guess.lead < CLEAR => ("bad", html! { (subject) " is not clearly better than " (guess.name) }),
        Some(rival) if rival.lead >= CLEAR => ("good", html! { "The model is clearly better than " (rival.name) }),
        Some(rival) if rival.lead <= -CLEAR => ("bad", html! { "The model is clearly worse than " (rival.name) }),
        Some(rival) => ("plain", html! { "The model does about as well as " (rival.name) }),
        None => ("plain", html! { (subject) " is right on " (percent(confusion.accuracy())) " of these rows" }),
    };
    let (low, high) = wilson_interval(confusion.correct(), confusion.rows());
    let bar = |name: &Markup, accuracy: f64| {
        html! {
            dt { (name) }
            dd { i style=(format!("--share:{:.1}%", 100.0 * accuracy)) {} span { (percent(accuracy)) } }
        }
    };
    let concerns: Vec<Markup> =
        [class_concerns(&classes, confusion), guarantee(whole).into_iter().collect(), reviews.concerns()].concat();
    html! {
        section #verdict .(tone) {
            h2 { (headline) "." }
            div.columns {
                div {
                    p {
                        "It gives the right answer on "
                        strong { (grouped(confusion.correct())) " of " (count(confusion.rows(), "row")) } "."
                        @if evidence.is_fair() {
                            " On other rows like these, expect " (percent(low)) " to " (percent(high))
                            " (95% confidence)."
                        }
                        @if let Some(rival) = predecessor.as_ref().filter(|rival| rival.won + rival.lost > 0) {
                            " Set against " (rival.name) ", it mends " (count(rival.won, "answer")) " and spoils "
                            @if rival.lost == 0 { "none" } @else { (grouped(rival.lost)) } "."
                        }
                    }
                    p.evidence { (evidence.explain(expert)) }
                }
                dl.race aria-label="Share of right answers" {
                    (bar(&html! { (subject) }, confusion.accuracy()))
                    @for rival in predecessor.iter().chain([&guess]) { (bar(&rival.name, rival.accuracy)) }
                }
            }
            @if !concerns.is_empty() {
                h3 { "Before you sign" }
                ul { @for concern in &concerns { li { (concern) } } }
            }
        }
    }
}

fn class_concerns(classes: &[&str], confusion: &Confusion) -> Vec<Markup> {
    let scores: Vec<_> = classes.iter().zip(confusion.by_class(classes.len())).collect();
    let missed = scores.iter().filter(|(_, score)| score.correct < score.rows);
    let weakest = missed.min_by(|one, other| {
        // A class of a few rows is easily all wrong by luck, so those come last.
        let [one, other] = [one, other].map(|(_, score)| (score.rows < 5, share(score.correct, score.rows)));
        one.0.cmp(&other.0).then(one.1.total_cmp(&other.1))
    });
    let absent: Vec<_> = scores.iter().filter(|(_, score)| score.rows == 0).collect();
    let concerns = [
        weakest.map(|(class, score)| {
            html! {
                "Its " a href="#answers" { "weakest class" } " is " (code(class)) ": it misses "
                (grouped(score.rows - score.correct)) " of " (count(score.rows, "such row")) " ("
                (percent(share(score.rows - score.correct, score.rows))) ")."
            }
        }),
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
