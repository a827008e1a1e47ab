//! A line of reasons for every row of a table.
//!
//! A theory's are found at the speed of predicting: each reason for all its rows at once, as a set of bits, and rows
//! with the same reasons share one text. A model's also need each input's contribution.

mod model;
mod rules;

use self::model::ModelTracer;
pub(super) use self::rules::RuleTracer;
use super::attribution::{Attributions, Explainer};
use crate::model::Expert;
use crate::model::symbolic::RowSet;
use crate::table::Table;

const MAX_REASONS: usize = 8;

/// A bound on the rows that are traced together, times the theory's conditions.
const MAX_BITS: usize = 1 << 28;

/// The reasons for each of a table's rows.
#[derive(Clone, Debug, Default)]
pub struct Reasons {
    pub texts: Vec<String>,
    /// For each row, its index in `texts`.
    pub of_rows: Vec<usize>,
}

impl Reasons {
    pub fn of(&self, row: usize) -> &str {
        &self.texts[self.of_rows[row]]
    }

    /// Adds the reasons of more rows.
    fn append(&mut self, more: Reasons) {
        self.of_rows.extend(more.of_rows.into_iter().map(|text| self.texts.len() + text));
        self.texts.extend(more.texts);
    }

    /// Joins each row's first few reasons. `otherwise` is for a row that has none.
    fn gather<R>(rows: usize, found: &[(R, RowSet)], describe: impl Fn(&R) -> String, otherwise: &str) -> Reasons {
        /// A list of reasons: a shorter list and one more. `longer` is the list last made from this one.
        #[derive(Clone, Copy, Default)]
        struct List {
            shorter: usize,
            last: usize,
            length: usize,
            longer: usize,
        }
        let (mut lists, mut of_rows, mut full) = (vec![List::default()], vec![0; rows], RowSet::empty(rows));
        for (reason, (_, holders)) in found.iter().enumerate() {
            for row in holders.without(&full).iter() {
                let (shorter, List { length, longer, .. }) = (of_rows[row], lists[of_rows[row]]);
                if longer == 0 || lists[longer].last != reason {
                    lists[shorter].longer = lists.len();
                    lists.push(List { shorter, last: reason, length: length + 1, longer: 0 });
                }
                of_rows[row] = lists[shorter].longer;
                if length == MAX_REASONS {
                    full.insert(row);
                }
            }
        }

        let (mut phrases, mut indices, mut texts) = (vec![None; found.len()], vec![None; lists.len()], Vec::new());
        for list in &mut of_rows {
            *list = *indices[*list].get_or_insert_with(|| {
                let shorter = std::iter::successors(Some(lists[*list]), |list| Some(lists[list.shorter]));
                let mut text = String::new();
                for part in shorter.take(lists[*list].length).collect::<Vec<_>>().iter().rev() {
                    let phrase = phrases[part.last].get_or_insert_with(|| describe(&found[part.last].0));
                    text += if part.length == 1 { "" } else { "; " };
                    text += if part.length > MAX_REASONS { "..." } else { phrase };
                }
                texts.push(if text.is_empty() { otherwise.to_owned() } else { text });
                texts.len() - 1
            });
        }
        Reasons { texts, of_rows }
    }
}

/// An expert, ready to give its reasons for any number of tables.
pub struct Reasoner<'e> {
    expert: &'e Expert,
    tracer: Tracer<'e>,
    /// The most rows to trace together.
    chunk: usize,
}

enum Tracer<'e> {
    Rules(RuleTracer),
    Model(ModelTracer<'e>),
}

impl<'e> Reasoner<'e> {
    pub fn new(expert: &'e Expert) -> Reasoner<'e> {
        let (conditions, tracer) =
            match Explainer::by_position(expert).map(|explainer| ModelTracer::new(expert, explainer)) {
                Ok(tracer) => (tracer.size(), Tracer::Model(tracer)),
                Err(_) => (expert.theory().conditions().len(), Tracer::Rules(RuleTracer::new(expert.theory().clone()))),
            };
        Reasoner { expert, tracer, chunk: (MAX_BITS / conditions.max(1)).max(512) }
    }

    /// A table that was made for another schema is [bound by name](Table::bind). If that fails, no row has a reason.
    pub fn reasons(&self, table: &Table) -> Reasons {
        self.with_attributions(table).0
    }

    /// Also gives a model's contributions, which its reasons come from.
    pub fn with_attributions(&self, table: &Table) -> (Reasons, Option<Attributions>) {
        let Ok(table) = &table.bind(self.expert.schema()) else {
            return (Reasons { texts: vec![String::new()], of_rows: vec![0; table.rows()] }, None);
        };
        match &self.tracer {
            Tracer::Rules(tracer) => (self.in_chunks(table, |chunk, _| tracer.reasons(chunk)), None),
            Tracer::Model(tracer) => {
                let by_feature = tracer.explainer.by_feature(table);
                let reasons = self.in_chunks(table, |chunk, first_row| tracer.reasons(chunk, &by_feature, first_row));
                (reasons, Some(tracer.explainer.by_input(by_feature)))
            }
        }
    }

    /// `trace` is also told where its chunk starts.
    fn in_chunks(&self, table: &Table, trace: impl Fn(&Table, usize) -> Reasons) -> Reasons {
        if table.rows() <= self.chunk {
            return trace(table, 0);
        }
        let mut reasons = Reasons::default();
        for rows in Vec::from_iter(0..table.rows()).chunks(self.chunk) {
            reasons.append(trace(&table.select(rows), rows[0]));
        }
        reasons
    }
}
