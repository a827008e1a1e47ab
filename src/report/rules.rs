//! Each theory's rules, with what each adds and the edits that the data asks for.

use std::cmp::Reverse;

use maud::{Markup, html};
use rayon::prelude::*;

use super::mark::{EFFECTS, Tint};
use super::markup::{code, estimate, table};
use super::{Part, findings, graph};
use crate::evaluate::{Contribution, Effect, Estimate};
use crate::present::{count, grouped, lift_with_interval, signed};
use crate::refine::{self, Diagnosis};
use crate::theory::Theory;

/// The most theories of a mixture that are reviewed.
const MAX_THEORIES: usize = 8;

/// Of one theory's rules, the most that are in view, and the most that are listed at all.
const MAX_SHOWN: usize = 25;
const MAX_LISTED: usize = 2000;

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
    /// For each rule.
    contributions: Vec<Contribution>,
}

impl<'a> Reviews<'a> {
    /// `parts` starts with the whole expert.
    pub fn new(parts: &'a [Part<'a>]) -> Reviews<'a> {
        let mut ruled: Vec<&Part> = parts.iter().filter(|part| part.expert.theory().rules().len() > 0).collect();
        let left_out = ruled.drain(MAX_THEORIES.min(ruled.len())..).count();
        Reviews { reviews: ruled.into_par_iter().map(Review::new).collect(), left_out, are_members: parts.len() > 1 }
    }

    pub fn concerns(&self) -> Vec<Markup> {
        let concern = |(effect, before, after): (Effect, &str, &str)| {
            let number: usize = self.reviews.iter().map(|review| review.tally(effect)).sum();
            (number > 0).then(|| html! { (before) " " a href="#rules" { (count(number, "rule")) } (after) "." })
        };
        let effects = [
            (Effect::Hurts, "The rules as written do clearly better without", ", each taken alone"),
            (Effect::Unclear, "These rows do not show the worth of", ""),
            (Effect::Redundant, "No answer depends on", ", each taken alone"),
            (Effect::NeverHolds, "No row meets", ", which these rows therefore do not test"),
        ];
        let edits: usize = self.reviews.iter().map(|review| review.diagnosis.findings.len()).sum();
        let edits = (edits > 0).then(|| {
            html! { "The data suggests " a href="#findings" { (count(edits, "edit")) } " to the rules as written." }
        });
        effects.into_iter().map(concern).chain([edits]).flatten().collect()
    }

    pub fn rules_section(&self) -> Option<Markup> {
        let notes = html! {
            p.note {
                "Hits are the rows on which a rule holds, and that no earlier class, veto or fixed rule has decided. \
                Unique hits are those that no other rule has. A rate is the share that have the rule's class. Lift is \
                the rate on its unique hits, over that on all the rows that the other rules leave. The last three \
                columns say what removing that rule alone would do."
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
        let contributions = Contribution::of_rules(theory, examples, &part.goal);
        Review { part, theory, diagnosis: refine::diagnosis(theory, examples, &part.goal), contributions }
    }

    fn tally(&self, effect: Effect) -> usize {
        self.contributions.iter().filter(|it| it.effect == effect).count()
    }

    fn rules(&self) -> Markup {
        let (mut listed, goal) = (Vec::from_iter(&self.contributions), &self.part.goal);
        let is_long = listed.len() > MAX_SHOWN + 3;
        if is_long {
            listed.sort_by_key(|it| Reverse((it.effect, it.removal.map(|removal| removal.saved))));
        }
        let rows: Vec<Markup> = listed.iter().take(MAX_LISTED).map(|it| self.row(it)).collect();
        let tints = EFFECTS.into_iter().filter(|&effect| self.tally(effect) > 0).map(Tint::of);
        let net = if goal.costs.is_empty() { "#Errors" } else { "#Cost" };
        let headings = [
            "#Line",
            "Rule",
            "Verdict",
            "#Hits",
            "#Rate",
            "#Unique hits",
            "#Rate there",
            "#Lift",
            "#Catches lost",
            "#False alarms saved",
            net,
        ];
        let class_rows = self.part.examples.class_rows(self.theory.schema().class_count());
        html! {
            p {
                @if self.part.expert.policy().keeps_rules {
                    "Nothing learnt was clearly better than the rules, so the model keeps their answers. "
                }
                "Each rule is judged by what it adds to the rules as written: "
                @if Contribution::goes_by_lift(goal, &class_rows) {
                    "whether its class is commoner on the rows that it alone hits than on those that the others leave."
                } @else {
                    "whether its catches are worth its false alarms."
                }
            }
            ul.legend { @for tint in tints {
                li { (tint.badge()) (tint.meaning) " (" (count(self.tally(tint.effect), "rule")) ")" }
            } }
            div.scroll.diagram {
                (graph::draw(self.theory, &|rule| Some(Tint::of(self.contributions[rule.index()].effect))))
            }
            @if is_long {
                p.note {
                    "The rules that fare worst come first."
                    @if listed.len() > MAX_LISTED {
                        " Only " (grouped(MAX_LISTED)) " are listed; " code { "kbann diagnose" } " lists all."
                    }
                }
            }
            (table(&headings, &rows, MAX_SHOWN))
        }
    }

    fn row(&self, contribution: &Contribution) -> Markup {
        let lift = |lift: Estimate| {
            let text = lift_with_interval(lift).replace(')', "");
            let (value, interval) = text.split_once('(').unwrap_or_default();
            html! { (value) small { (interval) } }
        };
        html! {
            td.figure.quiet { (self.theory.source().line(self.theory[contribution.rule].span)) }
            td.rule { (code(&self.theory.print_rule(contribution.rule))) }
            td { (Tint::of(contribution.effect).badge()) }
            td.figure { (grouped(contribution.hits)) }
            (estimate(contribution.rate))
            @if let Some(removal) = contribution.removal {
                td.figure { (grouped(removal.unique_hits)) }
                (estimate(removal.rate))
                td.figure { (removal.lift.map_or(html! { "–" }, lift)) }
                @for figure in [grouped(removal.lost), grouped(removal.saved), signed(removal.cost)] {
                    td.figure { (figure) }
                }
            } @else {
                td colspan="6" {}
            }
        }
    }
}
