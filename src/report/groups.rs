//! The scores in each group of rows.

use std::cmp::Reverse;

use indexmap::IndexMap;
use maud::{Markup, html};

use super::markup::{code, estimate, table};
use super::subject::Subject;
use crate::evaluate::Confusion;
use crate::present::{class_label, count, grouped};

/// The most groups that are in view, and the most that are listed at all.
const MAX_SHOWN: usize = 15;
const MAX_LISTED: usize = 200;

/// `names` holds each row's group.
pub fn section(subject: &Subject, column: &str, names: &[String]) -> Markup {
    let (examples, schema) = (subject.examples, subject.expert.schema());
    let mut groups = IndexMap::<&str, Vec<usize>>::new();
    names.iter().take(examples.rows()).enumerate().for_each(|(row, name)| groups.entry(name).or_default().push(row));
    groups.sort_by_cached_key(|&name, rows| (Reverse(rows.len()), name));
    let rival = subject.predecessor.as_ref().filter(|_| subject.class.is_some());
    let line = |(name, rows): (&&str, &Vec<usize>)| {
        let pick = |codes: &[_]| Vec::from_iter(rows.iter().map(|&row| codes[row]));
        let weights = examples.weights.as_ref().map(|all| Vec::from_iter(rows.iter().map(|&row| all[row])));
        let confusion =
            |answers: &[_]| Confusion::weighted(&pick(&examples.labels), &pick(answers), weights.as_deref());
        let in_group = confusion(&subject.answers);
        html! {
            th scope="row" { @if name.is_empty() { "no value" } @else { (code(name)) } }
            td.figure { (grouped(rows.len())) }
            (estimate(in_group.accuracy_estimate()))
            @if let Some(class) = subject.class.map(usize::from) {
                @let score = in_group.by_class(schema.class_count())[class];
                @for share in [score.prevalence(), score.rate(), score.specificity(), score.ppv(), score.sensitivity()] {
                    (estimate(share))
                }
                @if let Some(rival) = rival {
                    (estimate(confusion(&rival.answers).by_class(schema.class_count())[class].sensitivity()))
                }
            }
        }
    };
    let of_rival = rival.map(|rival| format!("#Recall of {}", rival.name));
    let mut headings = vec!["Group", "#Rows", "#Accuracy"];
    if subject.class.is_some() {
        headings.extend(["#Prevalence", "#Given to", "#Specificity", "#Precision", "#Recall"]);
        headings.extend(of_rival.as_deref());
    }
    html! {
        p {
            "By " (code(column)) ", the largest first, with 95% intervals."
            @if let Some(class) = subject.class { " The class is " (code(&class_label(schema, class))) "." }
            @if groups.len() > MAX_LISTED { " Only " (MAX_LISTED) " of " (count(groups.len(), "group")) " are listed." }
        }
        (table(&headings, &Vec::from_iter(groups.iter().take(MAX_LISTED).map(line)), MAX_SHOWN))
    }
}
