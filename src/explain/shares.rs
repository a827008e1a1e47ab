//! One row's contributions, with its values in the theory's words.

use std::ops::Range;

use ndarray::ArrayView1;

use super::attribution::Explainer;
use super::facts::Fact;
use crate::table::Table;
use crate::theory::schema::InputId;

/// What one of a row's values adds to its log-odds.
#[derive(Clone, Debug)]
pub struct Share {
    /// An input's value, or a part of a sequence.
    pub fact: Fact,
    /// In log-odds.
    pub amount: f64,
}

impl Explainer<'_> {
    /// The `most` features whose contributions score highest, among those that score at all.
    pub(super) fn strongest(
        &self,
        (table, row): (&Table, usize),
        by_feature: ArrayView1<f64>,
        most: usize,
        score: impl Fn(f64) -> Option<f64>,
    ) -> Vec<Share> {
        let mut parts: Vec<(InputId, Option<Range<usize>>, f64)> = Vec::with_capacity(by_feature.len());
        for (feature, &amount) in self.features.iter().zip(&by_feature) {
            // A sequence that is missing has no positions to speak of.
            let offsets = feature.offsets.clone().filter(|_| !table.column(feature.input).is_missing(row));
            match parts.last_mut() {
                Some((input, None, total)) if *input == feature.input => *total += amount,
                _ => parts.push((feature.input, offsets, amount)),
            }
        }
        let schema = table.schema();
        let mut scored = Vec::from_iter(parts.into_iter().filter_map(|part| Some((score(part.2)?, part))));
        let name = |input| &schema.input(input).name;
        scored
            .sort_by(|(one, left), (other, right)| other.total_cmp(one).then_with(|| name(left.0).cmp(name(right.0))));
        let shares = scored.into_iter().take(most).map(|(_, (input, offsets, amount))| match offsets {
            Some(offsets) => Share { fact: Fact::of_stretch(schema, table, input, row, offsets), amount },
            None => Share { fact: Fact::new(schema, table, input, row), amount },
        });
        shares.collect()
    }
}
