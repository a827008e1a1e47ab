//! A model's reasons for a row: the written rules that hold, and the inputs that pushed most towards its answer.

use std::fmt::Write;

use super::rules::RuleTracer;
use super::{MAX_REASONS, Reasons};
use crate::explain::attribution::{Attributions, Explainer};
use crate::explain::background::written_theories;
use crate::explain::wording::cited;
use crate::model::symbolic::Decider;
use crate::model::{Expert, Guarantor};
use crate::table::Table;
use crate::theory::schema::{Code, MISSING};

/// As many as a notice of adverse action usually gives.
const MAX_INPUTS: usize = 4;

/// The most rules that are named against an answer.
const MAX_AGAINST: usize = 2;

/// A smaller contribution would be printed as zero.
const MIN_CONTRIBUTION: f64 = 0.005;

pub(super) struct ModelTracer<'e> {
    expert: &'e Expert,
    pub explainer: Explainer<'e>,
    theories: Vec<(Guarantor, Decider, RuleTracer)>,
}

/// The written rules that hold on one row, as indices of their phrases.
#[derive(Clone, Default)]
struct Holding {
    /// Of the theories that give the model's answer.
    agreeing: Vec<usize>,
    /// Of those that give another.
    against: Vec<usize>,
}

impl<'e> ModelTracer<'e> {
    pub fn new(expert: &'e Expert, explainer: Explainer<'e>) -> ModelTracer<'e> {
        let theories = written_theories(expert).into_iter().map(|guarantor| {
            let (decider, tracer) = (Decider::new(&guarantor.theory), RuleTracer::new(guarantor.theory.clone()));
            (guarantor, decider, tracer)
        });
        ModelTracer { expert, explainer, theories: theories.collect() }
    }

    /// The most conditions that any of its theories has.
    pub fn size(&self) -> usize {
        self.theories.iter().map(|(guarantor, ..)| guarantor.theory.conditions().len()).max().unwrap_or(0)
    }

    pub fn reasons(&self, table: &Table, by_feature: &Attributions, first_row: usize) -> Reasons {
        let answers = self.expert.answers(table);
        let (phrases, holding) = self.holding(table, &answers);
        let text = |(row, Holding { agreeing, against }): (usize, Holding)| {
            let mut text = String::new();
            let mut add = |reason: std::fmt::Arguments| {
                text += if text.is_empty() { "" } else { "; " };
                let _ = text.write_fmt(reason);
            };
            for (index, &rule) in agreeing.iter().enumerate() {
                add(format_args!("{}", if index < MAX_REASONS { &phrases[rule] } else { "..." }));
            }
            let sign = if by_feature.classes[first_row + row] == answers[row] { 1.0 } else { -1.0 };
            let towards = |amount: f64| Some(sign * amount).filter(|&push| push >= MIN_CONTRIBUTION);
            let contributions = by_feature.contributions.row(first_row + row);
            let shares = self.explainer.strongest((table, row), contributions, MAX_INPUTS, towards);
            shares.iter().for_each(|share| add(format_args!("{} ({:+.2})", share.fact, share.amount)));
            if agreeing.is_empty() && shares.is_empty() && answers[row] != MISSING {
                add(format_args!("the base: no input pushes towards this answer"));
            }
            against.iter().for_each(|&rule| add(format_args!("despite {}", phrases[rule])));
            text
        };
        Reasons { texts: holding.into_iter().enumerate().map(text).collect(), of_rows: (0..table.rows()).collect() }
    }

    fn holding(&self, table: &Table, answers: &[Code]) -> (Vec<String>, Vec<Holding>) {
        let (mut phrases, mut holding) = (Vec::new(), vec![Holding::default(); table.rows()]);
        for (Guarantor { name, theory, projection, .. }, decider, tracer) in &self.theories {
            let table = &projection.table(table);
            let written = Vec::from_iter(decider.answers(table).into_iter().map(|class| projection.class(class)));
            for (rule, rows) in tracer.holding(table) {
                for row in rows.iter() {
                    let (list, most) = match written[row] == answers[row] {
                        true => (&mut holding[row].agreeing, MAX_REASONS + 1),
                        false => (&mut holding[row].against, MAX_AGAINST),
                    };
                    list.extend((list.len() < most).then_some(phrases.len()));
                }
                phrases.push(cited(theory, rule, (self.theories.len() > 1).then_some(name)));
            }
        }
        (phrases, holding)
    }
}
