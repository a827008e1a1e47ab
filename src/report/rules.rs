//! Each theory's rules: what the data made of them, and how each fares.

use std::cmp::Reverse;

use maud::{Markup, html};
use rayon::prelude::*;

use super::mark::{Judge, Mark, Tint};
use super::markup::{code, gauge, share, table};
use super::{Part, findings, graph};
use crate::evaluate::Standing;
use crate::model::{Expert, MemberRole};
use crate::present::{count, grouped};
use crate::refine::{self, Diagnosis, RuleScore};
use crate::theory::{RuleId, Theory};

/// The most theories of a mixture that are reviewed.
const MOST_THEORIES: usize = 8;

/// Of one theory's rules, the most that are in view, and the most that are listed at all.
const MOST_SHOWN: usize = 25;
const MOST_LISTED: usize = 2000;

pub struct Reviews<'a> {
    reviews: Vec<Review<'a>>,
    left_out: usize,
    /// Whether the theories are members of a mixture, and so need their names.
    are_members: bool,
}

struct Review<'a> {
    part: &'a Part<'a>,
    theory: &'a Theory,
    diagnosis: Diagnosis,
    judge: Judge,
    /// For each rule.
    marks: Vec<Mark>,
}

impl<'a> Reviews<'a> {
    /// `parts` starts with the whole expert.
    pub fn new(parts: &'a [Part<'a>]) -> Reviews<'a> {
        let mut ruled: Vec<&Part> = parts.iter().filter(|part| part.expert.theory().rules().len() > 0).collect();
        let left_out = ruled.drain(MOST_THEORIES.min(ruled.len())..).count();
        Reviews { reviews: ruled.into_par_iter().map(Review::new).collect(), left_out, are_members: parts.len() > 1 }
    }

    pub fn concerns(&self) -> Vec<Markup> {
        let concern = |judge: Judge, mark: Mark| {
            let judged = self.reviews.iter().filter(|review| review.judge == judge);
            let number: usize = judged.map(|review| review.tally(mark)).sum();
            let (before, after) = match (judge, mark) {
                (Judge::Model, Mark::Rejected) => ("The model goes against", " more often than not"),
                (Judge::Model, Mark::Doubted) => ("The model sometimes goes against", ""),
                (Judge::Model, Mark::Narrow) => ("The model goes beyond", ", to cases that were left out"),
                (Judge::Labels, Mark::Rejected) => ("The labels contradict", " more often than not"),
                (_, Mark::Untried) => ("No row meets", ", which these rows therefore do not test"),
                _ => return None,
            };
            (number > 0).then(|| html! { (before) " " a href="#rules" { (count(number, "rule")) } (after) "." })
        };
        let marks = [Mark::Rejected, Mark::Doubted, Mark::Narrow, Mark::Untried].into_iter();
        let edits: usize = self.reviews.iter().map(|review| review.diagnosis.findings.len()).sum();
        let edits = (edits > 0).then(|| {
            html! { "The data suggests " a href="#findings" { (count(edits, "edit")) } " to the rules as written." }
        });
        marks
            .flat_map(|mark| [concern(Judge::Model, mark), concern(Judge::Labels, mark)])
            .chain([edits])
            .flatten()
            .collect()
    }

    pub fn rules_section(&self) -> Option<Markup> {
        let notes = html! {
            p.note {
                "Coverage is the share of rows on which a rule holds. Precision is how often the label bears it out \
                there; a rule for an inner step is judged only where the answer hangs on that step. Blamed counts the \
                wrong answers of the rules as written that trace back to it, whether it held or failed to."
                @if self.left_out > 0 { " The rules of " (count(self.left_out, "more expert")) " are left out." }
            }
        };
        self.for_each(Review::rules, notes)
    }

    pub fn findings_section(&self) -> Option<Markup> {
        let notes = html! {
            @if self.reviews.iter().any(|review| !review.diagnosis.findings.is_empty()) {
                p.note {
                    "Each edit is counted alone, on the rules as written, and on the same rows that suggested it. "
                    code { "kbann refine" } " makes edits together, and checks them on rows left out."
                }
            }
            @if let [only] = &self.reviews[..] {
                @if let Some(refined) = only.part.expert.member(MemberRole::RefinedRules).map(Expert::theory).filter(|_| !self.are_members) {
                    (findings::revisions(only.theory, refined))
                }
            }
        };
        self.for_each(|review| findings::findings(review.theory, &review.diagnosis), notes)
    }

    fn for_each(&self, body: impl Fn(&Review<'a>) -> Markup, notes: Markup) -> Option<Markup> {
        (!self.reviews.is_empty()).then(|| {
            html! {
                @for review in &self.reviews {
                    @if self.are_members { h3 { bdi { (review.part.name) } } }
                    (body(review))
                }
                (notes)
            }
        })
    }
}

impl<'a> Review<'a> {
    fn new(part: &'a Part<'a>) -> Review<'a> {
        let (theory, examples) = (&**part.expert.theory(), &part.examples);
        let (judge, answers) = match part.trained_network() {
            Some(_) => (Judge::Model, &part.expert.answers(&examples.table)),
            None => (Judge::Labels, &examples.labels),
        };
        let mut marks = vec![Mark::Fixed; theory.rules().len()];
        for standing in Standing::of_rules(theory, &examples.table, answers) {
            marks[standing.rule.index()] = Mark::new(standing);
        }
        Review { part, theory, diagnosis: refine::diagnose(theory, examples), judge, marks }
    }

    fn tally(&self, mark: Mark) -> usize {
        self.marks.iter().filter(|&&own| own == mark).count()
    }

    fn tint(&self, rule: RuleId) -> Tint {
        self.marks[rule.index()].tint(self.judge)
    }

    fn rules(&self) -> Markup {
        let mut scores: Vec<&RuleScore> = self.diagnosis.rules.iter().collect();
        let is_long = scores.len() > MOST_SHOWN;
        if is_long {
            scores.sort_by_key(|score| Reverse((self.marks[score.rule.index()], score.blamed, score.holds)));
        }
        let rows: Vec<Markup> = scores.iter().take(MOST_LISTED).map(|score| self.row(score)).collect();
        let judge = if self.judge == Judge::Model { "the model follows it" } else { "the labels agree with it" };
        let tints = Mark::ALL.into_iter().filter(|&mark| self.tally(mark) > 0).map(|mark| mark.tint(self.judge));
        html! {
            p {
                @if self.part.expert.policy().keeps_rules {
                    "Nothing learnt was clearly better than the rules, so the model keeps their answers. "
                }
                "Each rule is coloured by how often " (judge) " where it holds."
            }
            ul.legend { @for tint in tints {
                li { (tint.badge()) (tint.meaning) " (" (count(self.tally(tint.mark), "rule")) ")" }
            } }
            div.scroll.diagram { (graph::draw(self.theory, &|rule| Some(self.tint(rule)))) }
            @if is_long {
                p.note {
                    "The rules that fare worst come first."
                    @if scores.len() > MOST_LISTED {
                        " Only " (grouped(MOST_LISTED)) " are listed; " code { "kbann diagnose" } " lists all."
                    }
                }
            }
            (table(&["#Line", "Rule", "Standing", "#Coverage", "#Precision", "#Blamed"], &rows, MOST_SHOWN))
        }
    }

    fn row(&self, score: &RuleScore) -> Markup {
        html! {
            td.figure.quiet { (self.theory.source().line(self.theory[score.rule].span)) }
            td.rule { (code(&self.theory.print_rule(score.rule))) }
            td { (self.tint(score.rule).badge()) }
            (gauge(Some(share(score.holds, self.diagnosis.rows))))
            (gauge(score.precision))
            td.figure { (grouped(score.blamed)) }
        }
    }
}
