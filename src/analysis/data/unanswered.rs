//! Counts the rows that the rules leave without an answer, and traces each to the missing inputs that cause it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::model::symbolic::{Decider, Demands, Evaluator, RowSet};
use crate::table::Table;
use crate::theory::diagnostic::{Diagnostic, DiagnosticCode};
use crate::theory::schema::{InputId, MISSING};
use crate::theory::{Node, Theory, print};

const MAX_NAMED: usize = 5;

#[derive(Default)]
pub struct Unanswered {
    rows: usize,
    /// Those on which every class is false, in a theory with no default.
    uncovered: usize,
    /// Those that are unknown although no input that bears on them is missing.
    undefined: usize,
    /// For each input, the rows on which the answer waits for it. One row may wait for several.
    by_input: BTreeMap<InputId, usize>,
}

impl Unanswered {
    pub fn of(theory: &Theory, decider: &Decider, table: &Table) -> Unanswered {
        let answers = decider.answers(table);
        let rows: Vec<usize> = (0..answers.len()).filter(|&row| answers[row] == MISSING).collect();
        // Declarations alone are not meant to answer.
        if rows.is_empty() || theory.rules().len() == 0 {
            return Unanswered::default();
        }
        let (table, none) = (table.select(&rows), RowSet::empty(rows.len()));
        let truths = Evaluator::of_every_condition(theory).evaluate(&table).truths;

        // Blame starts at the first choice that is not false, and passes down through whatever is unknown.
        let mut blamed = Demands::new(theory);
        let mut uncovered = none.complement();
        for choice in &theory.decision().choices {
            blamed.add(choice.condition, uncovered.clone());
            uncovered = uncovered.and(&truths[choice.condition.index()].fails);
        }
        let mut by_input = BTreeMap::<InputId, RowSet>::new();
        for &node in theory.nodes().iter().rev() {
            let rows = match (blamed.take(node), node) {
                (Some(rows), Node::Condition(id)) => rows.and(&truths[id.index()].unknown()),
                (Some(rows), Node::Number(_)) => rows,
                (None, _) => continue,
            };
            blamed.pass_down(theory, node, &rows);
            for input in theory.inputs_read(node) {
                let waiting = by_input.entry(input).or_insert_with(|| none.clone());
                rows.iter().filter(|&row| table.column(input).is_missing(row)).for_each(|row| waiting.insert(row));
            }
        }
        let explained = by_input.values().fold(uncovered.clone(), |all, rows| all.or(rows));
        Unanswered {
            rows: rows.len(),
            uncovered: uncovered.count(),
            undefined: rows.len() - explained.count(),
            by_input: by_input.into_iter().map(|(input, rows)| (input, rows.count())).filter(|it| it.1 > 0).collect(),
        }
    }

    pub fn merge(&mut self, other: Unanswered) {
        self.rows += other.rows;
        self.uncovered += other.uncovered;
        self.undefined += other.undefined;
        other.by_input.into_iter().for_each(|(input, rows)| *self.by_input.entry(input).or_default() += rows);
    }

    pub fn warning(&self, theory: &Theory, name: &str, all_rows: usize) -> Option<Diagnostic> {
        let schema = theory.schema();
        let mut inputs: Vec<_> =
            self.by_input.iter().map(|(&input, &rows)| (&schema.input(input).name, rows)).collect();
        inputs.sort_by_key(|&(_, rows)| Reverse(rows));
        let mut causes: Vec<String> =
            inputs.iter().take(MAX_NAMED).map(|(input, rows)| format!("`{input}` is missing in {rows}")).collect();
        let mut cures = Vec::new();
        if let Some((commonest, _)) = inputs.first() {
            causes.extend(
                (inputs.len() > MAX_NAMED).then(|| format!("{} more inputs in fewer", inputs.len() - MAX_NAMED)),
            );
            cures.push(format!(
                "say what a missing value means, as in `not missing({}) and ...`",
                print::name(commonest)
            ));
        }
        if self.uncovered > 0 {
            causes.push(format!("no rule applies to {}", self.uncovered));
            cures.push("give the output a `default`".to_owned());
        }
        if self.undefined > 0 {
            causes.push(format!("arithmetic has no finite result, or a base is ambiguous, in {}", self.undefined));
            cures.push("guard a division or a logarithm, as in `x != 0 and ...`".to_owned());
        }
        (self.rows > 0).then(|| {
            let message = format!("{name}: the rules give no answer on {} of {all_rows} rows", self.rows);
            DiagnosticCode::UnansweredRows
                .at(schema.output.span, message)
                .with_primary(causes.join("; "))
                .with_help(format!("such rows score as wrong: {}", cures.join("; ")))
        })
    }
}
