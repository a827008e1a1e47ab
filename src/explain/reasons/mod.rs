//! A line of reasons for every row of a table, at the speed of predicting.
//!
//! Each reason is found for all its rows at once, as a set of bits. Rows with the same reasons share one text.

mod rules;
mod units;

use self::rules::RuleTracer;
use crate::model::network::Network;
use crate::model::symbolic::RowSet;
use crate::model::{Expert, Override, Scorer};
use crate::table::Table;
use crate::theory::schema::MISSING;

const MAX_REASONS: usize = 8;

/// A bound on the rows that are traced together, times the theory's conditions.
const MAX_BITS: usize = 1 << 28;

/// The reasons for each of a table's rows.
#[derive(Clone, Debug, Default)]
pub struct Reasons {
    pub texts: Vec<String>,
    /// For each row, its place in `texts`.
    pub of_rows: Vec<usize>,
}

impl Reasons {
    pub fn of(&self, row: usize) -> &str {
        &self.texts[self.of_rows[row]]
    }

    fn same(rows: usize, text: &str) -> Reasons {
        Reasons { texts: vec![text.to_owned()], of_rows: vec![0; rows] }
    }

    /// Gives some rows the reasons of a table of just those rows, after `prefix`.
    fn replace(&mut self, rows: &[usize], prefix: &str, part: Reasons) {
        rows.iter().zip(part.of_rows).for_each(|(&row, text)| self.of_rows[row] = self.texts.len() + text);
        self.texts.extend(part.texts.into_iter().map(|text| format!("{prefix}{text}")));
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

        let (mut phrases, mut places, mut texts) = (vec![None; found.len()], vec![None; lists.len()], Vec::new());
        for list in &mut of_rows {
            *list = *places[*list].get_or_insert_with(|| {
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
    method: Tracer<'e>,
    /// The most rows to trace together.
    slab: usize,
}

enum Tracer<'e> {
    Rules(RuleTracer<'e>),
    /// With a tracer for its guarantees, if it has any.
    Network(&'e Network, Option<RuleTracer<'e>>),
    Column,
    Mixture(Vec<Reasoner<'e>>),
}

impl<'e> Reasoner<'e> {
    pub fn new(expert: &'e Expert) -> Reasoner<'e> {
        let tracer = || RuleTracer::new(expert.theory());
        let method = match expert.scorer() {
            Scorer::Rules(_) => Tracer::Rules(tracer()),
            Scorer::Network(network) => Tracer::Network(network, (!expert.policy().guarantees.is_empty()).then(tracer)),
            Scorer::Column(_) => Tracer::Column,
            Scorer::Mixture(_) => {
                Tracer::Mixture(expert.members().iter().map(|own| Reasoner::new(&own.expert)).collect())
            }
        };
        Reasoner { expert, method, slab: (MAX_BITS / expert.theory().conditions().len().max(1)).max(512) }
    }

    pub fn reasons(&self, table: &Table) -> Reasons {
        if table.rows() <= self.slab {
            return self.reasons_of_slab(table);
        }
        let mut reasons = Reasons::same(table.rows(), "");
        for rows in (0..table.rows()).collect::<Vec<_>>().chunks(self.slab) {
            reasons.replace(rows, "", self.reasons_of_slab(&table.select(rows)));
        }
        reasons
    }

    fn reasons_of_slab(&self, table: &Table) -> Reasons {
        let rows_where =
            |wanted: &dyn Fn(usize) -> bool| (0..table.rows()).filter(|&row| wanted(row)).collect::<Vec<_>>();
        match &self.method {
            Tracer::Rules(tracer) => tracer.reasons(table),
            Tracer::Column => Reasons::same(table.rows(), "read from the row"),
            Tracer::Network(network, tracer) => {
                let mut reasons = units::reasons(network, table);
                let (policy, own) = (self.expert.policy(), self.expert.predict(table));
                let overrides = policy.overrides(table, &own.probabilities, &own.answers);
                for step in [Override::ClassWeights, Override::Threshold, Override::Rules, Override::Guarantees] {
                    let (rows, prefix) =
                        (rows_where(&|row| overrides[row] == Some(step)), format!("by {}, despite: ", step.name()));
                    reasons.replace(&rows, &prefix, units::reasons(network, &table.select(&rows)));
                }
                if let Some((tracer, answers)) = tracer.as_ref().zip(policy.guaranteed(table)) {
                    let rows = rows_where(&|row| answers[row] != MISSING);
                    reasons.replace(&rows, "guaranteed: ", tracer.reasons(&table.select(&rows)));
                }
                reasons
            }
            Tracer::Mixture(reasoners) => {
                let routes = self.expert.breakdown(table).map(|own| own.routes()).unwrap_or_default();
                let mut reasons = Reasons::same(table.rows(), "the mixture's own answer");
                for (index, (member, reasoner)) in self.expert.members().iter().zip(reasoners).enumerate() {
                    let rows = rows_where(&|row| routes[row] == Some(index));
                    let own = reasoner.reasons(&member.projection.table(&table.select(&rows)));
                    reasons.replace(&rows, &format!("follows {}: ", member.name), own);
                }
                reasons
            }
        }
    }
}
