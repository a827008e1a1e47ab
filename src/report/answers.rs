//! The confusion matrix, and each class's score.

use std::cmp::Reverse;

use maud::{Markup, html};

use super::markup::{clip, code, estimate, share, table};
use crate::evaluate::{Confusion, Scorecard};
use crate::present::{grouped, log_loss_and_auc};
use crate::theory::schema::{Code, MISSING, Schema};

/// With more classes than this, the commonest mistakes take the matrix's place.
const MAX_IN_MATRIX: usize = 12;

/// The most classes, and the most kinds of mistake, that are listed at all.
const MAX_LISTED: usize = 500;

pub fn section(schema: &Schema, card: &Scorecard) -> Markup {
    let (classes, confusion) = (schema.classes(), &card.confusion);
    let is_few = classes.len() <= MAX_IN_MATRIX;
    let mut scores: Vec<_> = classes.iter().zip(confusion.by_class(classes.len())).collect();
    if !is_few {
        scores.sort_by_key(|(_, score)| Reverse(score.rows - score.correct));
    }
    let rows = scores.iter().take(MAX_LISTED).map(|(class, score)| {
        html! {
            th scope="row" { (code(class)) } td.figure { (grouped(score.rows)) }
            (estimate(score.sensitivity())) (estimate(score.specificity())) (estimate(score.ppv()))
        }
    });
    html! {
        div.columns.stacked[is_few && classes.len() > 4] {
            div { @if is_few { (matrix(&classes, confusion)) } @else { (mistakes(&classes, confusion)) } }
            div {
                (table(&["Class", "#Rows", "#Recall", "#Specificity", "#Precision"], &rows.collect::<Vec<_>>(), MAX_IN_MATRIX))
                p.note {
                    "Recall (sensitivity) is the share of a class's rows that it finds, and specificity the share of \
                    the other rows that get another answer. Precision is how often that answer is right. Each has its \
                    95% interval."
                    @if !is_few { " The classes with the most misses come first." }
                    @if classes.len() > MAX_LISTED { " Only " (MAX_LISTED) " are listed." }
                    @if card.log_loss().is_some() { " Its probabilities have " (log_loss_and_auc(card)) "." }
                }
            }
        }
    }
}

fn answer_name(classes: &[&str], answer: Code) -> Markup {
    classes.get(usize::from(answer)).map_or(html! { "no answer" }, |class| code(&clip(class, 24)))
}

fn matrix(classes: &[&str], confusion: &Confusion) -> Markup {
    let answers: Vec<Code> = (0..classes.len() as Code).chain((confusion.unknown() > 0).then_some(MISSING)).collect();
    html! {
        div.scroll { table.matrix {
            thead {
                tr { td {} th.axis scope="colgroup" colspan=(answers.len()) { "Its answer" } }
                tr {
                    th.axis scope="col" { "True class" }
                    @for &answer in &answers { th scope="col" { (answer_name(classes, answer)) } }
                }
            }
            tbody { @for (label, score) in (0..).zip(confusion.by_class(classes.len())) {
                tr {
                    th scope="row" { (answer_name(classes, label)) }
                    @for &answer in &answers {
                        @let rows = confusion.count(label, answer);
                        // The root makes a rare mistake visible.
                        td.right[answer == label] style=(format!("--depth:{:.2}", share(rows, score.rows).sqrt())) {
                            (grouped(rows))
                        }
                    }
                }
            } }
        } }
    }
}

fn mistakes(classes: &[&str], confusion: &Confusion) -> Markup {
    let mut cells: Vec<_> = confusion.cells().filter(|&(label, answer, _)| label != answer).collect();
    cells.sort_by_key(|&(.., rows)| Reverse(rows));
    let rows = cells.iter().take(MAX_LISTED).map(|&(label, answer, rows)| {
        html! {
            td { (answer_name(classes, label)) } td { (answer_name(classes, answer)) }
            td.figure { (grouped(rows)) }
        }
    });
    html! {
        @if cells.is_empty() {
            p { "It makes no mistake on these rows." }
        } @else {
            (table(&["True class", "Its answer", "#Rows"], &rows.collect::<Vec<_>>(), MAX_IN_MATRIX))
            p.note {
                "The commonest mistakes. A matrix of " (grouped(classes.len())) " classes would be too large to read."
            }
        }
    }
}
