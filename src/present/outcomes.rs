//! Each answer's rows, and the rate of each outcome among them.

use std::fmt;

use serde_json::{Value, json};

use super::{Figures, Grid, grouped, percent};
use crate::evaluate::{OutcomeCounts, OutcomeTable, wilson_interval};

/// A count's share of the rows that have an outcome, and its 95% interval, if any row has one.
fn rate(count: usize, counts: &OutcomeCounts) -> Option<(f64, (f64, f64))> {
    let known = counts.known();
    (known > 0).then(|| (count as f64 / known as f64, wilson_interval(count, known)))
}

fn share(table: &OutcomeTable, counts: &OutcomeCounts) -> f64 {
    counts.rows as f64 / table.all.rows.max(1) as f64
}

impl fmt::Display for OutcomeTable {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut grid = Grid::new(1);
        grid.row(["answer", "rows", "share", &self.column, "count", "rate", "95% interval"]);
        let answers = self.answers.iter().map(|(answer, counts)| (answer.as_deref().unwrap_or("(no answer)"), counts));
        for (answer, counts) in answers.chain([("(all)", &self.all)]) {
            let outcomes = self.outcomes.iter().zip(&counts.counts).filter_map(|(outcome, &count)| {
                let (rate, (low, high)) = rate(count, counts)?;
                let interval = format!("{} to {}", percent(low), percent(high));
                Some(vec![outcome.escape_debug().to_string(), grouped(count), percent(rate), interval])
            });
            let missing = counts.rows - counts.known();
            let mut lines = outcomes.chain((missing > 0).then(|| vec!["(missing)".to_owned(), grouped(missing)]));
            let heading = [answer.to_owned(), grouped(counts.rows), percent(share(self, counts))];
            grid.row(heading.into_iter().chain(lines.next().unwrap_or_default()));
            for line in lines {
                grid.row(vec![String::new(); 3].into_iter().chain(line));
            }
        }
        write!(out, "{grid}")?;
        if self.all.known() < self.all.rows {
            writeln!(out, "\nRates are of the rows that have an outcome.")?;
        }
        Ok(())
    }
}

impl Figures for OutcomeTable {
    fn json(&self) -> Value {
        let outcomes = |counts: &OutcomeCounts| {
            let outcome = |(outcome, &count): (&String, &usize)| {
                let (rate, interval) = rate(count, counts).unzip();
                json!({"outcome": outcome, "count": count, "rate": rate, "interval": interval})
            };
            Vec::from_iter(self.outcomes.iter().zip(&counts.counts).map(outcome))
        };
        let answers = self.answers.iter().map(|(answer, counts)| {
            json!({
                "answer": answer,
                "rows": counts.rows,
                "share": share(self, counts),
                "missing": counts.rows - counts.known(),
                "outcomes": outcomes(counts),
            })
        });
        json!({
            "column": self.column,
            "rows": self.all.rows,
            "missing": self.all.rows - self.all.known(),
            "outcomes": outcomes(&self.all),
            "answers": Vec::from_iter(answers),
        })
    }
}
