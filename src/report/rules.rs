//! Each theory's rules: what the data made of them, how each fares, and what `diagnose` finds.

use std::cmp::Reverse;
use std::collections::HashSet;

use maud::{Markup, html};
use rayon::prelude::*;

use super::Part;
use super::graph::{self, Tint};
use super::markup::{clip, code, gauge, message, share, table};
use crate::diagnostic::Span;
use crate::evaluate::{Fate, Standing};
use crate::model::Expert;
use crate::present::{count, grouped};
use crate::refine::{self, Diagnosis, Finding, RuleScore};
use crate::theory::{RuleId, Theory};
use crate::train::refined_rules;

/// The most theories of a mixture that are reviewed.
const MOST_THEORIES: usize = 8;

/// Of one theory's rules, the most that are in view, and the most that are listed at all.
const MOST_SHOWN: usize = 25;
const MOST_LISTED: usize = 2000;

const FATES: [Fate; 4] = [Fate::Strengthened, Fate::Weakened, Fate::Overruled, Fate::Untried];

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
    /// A trained model's rules are judged by its answers, and other rules by the labels.
    is_trained: bool,
    /// For each rule that is not fixed.
    standings: Vec<Option<Standing>>,
}

impl<'a> Reviews<'a> {
    /// `parts` starts with the whole expert.
    pub fn new(parts: &'a [Part<'a>]) -> Reviews<'a> {
        let mut ruled: Vec<&Part> = parts.iter().filter(|part| part.expert.theory().rules().len() > 0).collect();
        let left_out = ruled.drain(MOST_THEORIES.min(ruled.len())..).count();
        Reviews { reviews: ruled.into_par_iter().map(Review::new).collect(), left_out, are_members: parts.len() > 1 }
    }

    pub fn concerns(&self) -> Vec<Markup> {
        let findings: usize = self.reviews.iter().map(|review| review.diagnosis.findings.len()).sum();
        let with_fate = |fate, is_trained| -> usize {
            self.reviews.iter().filter(|review| review.is_trained == is_trained).map(|review| review.tally(fate)).sum()
        };
        let rules = |number| html! { a href="#rules" { (count(number, "rule")) } };
        let (overruled, weakened) = (with_fate(Fate::Overruled, true), with_fate(Fate::Weakened, true));
        let (contradicted, idle) =
            (with_fate(Fate::Overruled, false), with_fate(Fate::Untried, true) + with_fate(Fate::Untried, false));
        let concerns = [
            (overruled, html! { "The model overrules " (rules(overruled)) " on most of the rows that they apply to." }),
            (weakened, html! { "The model sometimes goes against " (rules(weakened)) "." }),
            (contradicted, html! { "The labels contradict " (rules(contradicted)) " more often than not." }),
            (
                idle,
                html! { "No row meets " (rules(idle)) ", so nothing here speaks for or against " @if idle == 1 { "it." } @else { "them." } },
            ),
            (
                findings,
                html! { "The data suggests " a href="#findings" { (count(findings, "edit")) } " to the rules as written." },
            ),
        ];
        concerns.into_iter().filter(|(number, _)| *number > 0).map(|(_, concern)| concern).collect()
    }

    pub fn rules_section(&self) -> Option<Markup> {
        let notes = html! {
            p.note {
                "Coverage is the share of rows on which a rule holds. Precision is how often the label bears it out there; a rule \
                for an inner step is judged only where the answer hangs on that step. Blamed counts the wrong answers of the rules \
                as written that trace back to it, whether it held or failed to."
                @if self.left_out > 0 { " This page leaves out the rules of " (count(self.left_out, "more expert")) "." }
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
        };
        self.for_each(Review::findings, notes)
    }

    fn for_each(&self, body: impl Fn(&Review<'a>) -> Markup, notes: Markup) -> Option<Markup> {
        (!self.reviews.is_empty()).then(|| {
            html! {
                @for review in &self.reviews { @if self.are_members { h3 { bdi { (review.part.name) } } } (body(review)) }
                (notes)
            }
        })
    }
}

impl<'a> Review<'a> {
    fn new(part: &'a Part<'a>) -> Review<'a> {
        let (theory, examples) = (&**part.expert.theory(), &part.examples);
        let is_trained = part.expert.network().is_some_and(|network| network.training().is_some());
        let answers = if is_trained { &part.expert.answers(&examples.table) } else { &examples.labels };
        let mut standings = vec![None; theory.rules().len()];
        for standing in Standing::of_rules(theory, &examples.table, answers) {
            standings[standing.rule.index()] = Some(standing);
        }
        Review { part, theory, diagnosis: refine::diagnose(theory, examples), is_trained, standings }
    }

    fn tally(&self, fate: Fate) -> usize {
        self.standings.iter().flatten().filter(|standing| standing.fate() == fate).count()
    }

    /// A fixed rule has no fate.
    fn tint(&self, fate: Option<Fate>) -> Tint {
        let (sign, ink, wash, by_labels) = match fate {
            Some(Fate::Strengthened) => ('✓', "#0b6b4f", "#dff3ea", "borne out"),
            Some(Fate::Weakened) => ('~', "#855600", "#fdefc8", "in doubt"),
            Some(Fate::Overruled) => ('✗', "#a8291b", "#fbdcd7", "contradicted"),
            Some(Fate::Untried) => ('○', "#57606a", "#eef0f3", "never holds"),
            None => ('■', "#1d5a9e", "#e0ecf9", "fixed"),
        };
        let name = fate.filter(|_| self.is_trained).map_or(by_labels, Fate::name);
        let urgency = usize::from(fate == Some(Fate::Weakened)) + 2 * usize::from(fate == Some(Fate::Overruled));
        Tint { name, sign, ink, wash, urgency }
    }

    fn tint_of(&self, rule: RuleId) -> Tint {
        self.tint(self.standings[rule.index()].map(Standing::fate))
    }

    fn rules(&self) -> Markup {
        let mut scores: Vec<&RuleScore> = self.diagnosis.rules.iter().collect();
        let is_long = scores.len() > MOST_SHOWN;
        if is_long {
            scores.sort_by_key(|score| Reverse((self.tint_of(score.rule).urgency, score.blamed, score.holds)));
        }
        let rows: Vec<Markup> = scores.iter().take(MOST_LISTED).map(|score| self.row(score)).collect();
        let judge = if self.is_trained { "the model follows it" } else { "the labels agree with it" };
        let meanings = ["on at least 19 in 20", "on at least half", "on fewer", "on no row"];
        html! {
            p {
                @if matches!(self.part.expert, Expert::Mixture(blend) if blend.defers) {
                    "Nothing learnt was clearly better than the rules, so the model keeps their answers. "
                }
                "Each rule is coloured by how often " (judge) ", of the rows on which it holds."
            }
            ul.legend { @for (fate, meaning) in FATES.into_iter().zip(meanings) {
                li { (badge(self.tint(Some(fate)))) @if fate != Fate::Untried { (meaning) } " (" (grouped(self.tally(fate))) ")" }
            } }
            div.scroll.diagram { (graph::draw(self.theory, &|rule| Some(self.tint_of(rule)))) }
            @if is_long {
                p.note {
                    "The rules that fare worst come first."
                    @if scores.len() > MOST_LISTED { " Only " (grouped(MOST_LISTED)) " are listed; " code { "kbann diagnose" } " lists all." }
                }
            }
            (table(&["#Line", "Rule", "Standing", "#Coverage", "#Precision", "#Blamed"], &rows, MOST_SHOWN))
            @if let Some(refined) = refined_rules(self.part.expert) { (revisions(self.theory, refined)) }
        }
    }

    fn row(&self, score: &RuleScore) -> Markup {
        html! {
            td.figure.quiet { (self.theory.source().line(self.theory[score.rule].span)) }
            td.rule { (code(&self.theory.print_rule(score.rule))) }
            td { (badge(self.tint_of(score.rule))) }
            (gauge(Some(share(score.holds, self.diagnosis.rows))))
            (gauge(score.precision))
            td.figure { (grouped(score.blamed)) }
        }
    }

    fn findings(&self) -> Markup {
        let Diagnosis { errors, set_aside, findings, allowed, .. } = &self.diagnosis;
        html! {
            p {
                "The rules as written make " (count(*errors, "error")) " on these rows."
                @if *set_aside > 0 { " Missing values cause " (grouped(*set_aside)) " of them, which no edit is judged on." }
                @if findings.is_empty() && *allowed == 0 && *errors > 0 { " No single edit corrects more than chance would." }
                @if *allowed > 0 { " The theory's comments silence " (count(*allowed, "finding")) "." }
            }
            @if !findings.is_empty() { ol.findings { @for finding in findings { li { (self.finding(finding)) } } } }
        }
    }

    fn finding(&self, Finding { diagnostic, .. }: &Finding) -> Markup {
        let (source, span) = (self.theory.source(), diagnostic.span());
        let lines = source.lines_around(span);
        let (before, after) =
            (source.slice(Span { end: span.start, ..lines }), source.slice(Span { start: span.end, ..lines }));
        let before = &before[before.ceil_char_boundary(before.len().saturating_sub(200))..];
        html! {
            p.sentence { (message(&diagnostic.message)) "." }
            pre { (before.trim_start()) mark { (clip(source.slice(span), 300)) } (clip(after.trim_end(), 200)) }
            p.note {
                "Line " (source.line(span)) ": " (diagnostic.primary.message) "."
                @if let Some(help) = &diagnostic.help { " To follow the data, " (message(help)) }
            }
            @for label in &diagnostic.labels { p.note { "Line " (source.line(label.span)) ", " (message(&label.message)) "." } }
        }
    }
}

fn badge(Tint { name, sign, ink, wash, .. }: Tint) -> Markup {
    html! { span.badge style={ "color:" (ink) ";background:" (wash) } { span aria-hidden="true" { (sign) " " } (name) } }
}

/// The statements in which a blend's refined rules differ from those written.
fn revisions(written: &Theory, refined: &Theory) -> Markup {
    let (written, refined) = (written.to_string(), refined.to_string());
    let only_in = |one: &str, other: &str| -> Vec<String> {
        let others: HashSet<&str> = other.lines().collect();
        one.lines().filter(|line| !others.contains(line)).map(|line| clip(line, 400)).collect()
    };
    let (dropped, added) = (only_in(&written, &refined), only_in(&refined, &written));
    let list = |lines: &[String], class: &str| {
        html! {
            pre.(class) {
                @for line in lines.iter().take(MOST_SHOWN) { span { (line) } }
                @if lines.len() > MOST_SHOWN { span { "… and " (grouped(lines.len() - MOST_SHOWN)) " more" } }
            }
        }
    };
    html! {
        @if dropped.len() + added.len() > 0 {
            h3 { "How training rewrote them" }
            p { "One " a href="#experts" { "part of the model" } " is a revised copy of the rules." }
            @if !dropped.is_empty() { p.note { "It drops" } (list(&dropped, "dropped")) }
            @if !added.is_empty() { p.note { "It adds" } (list(&added, "added")) }
        }
    }
}
