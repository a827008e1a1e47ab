//! Runs a theory's `test` statements, each as one row of a table, and finds the rules that none of them reaches.

use std::collections::HashSet;

use super::proof::{Proof, ProofStep};
use super::valuation::{Valuation, evaluate_everything};
use super::wording::{listed, truth_name};
use crate::model::symbolic::{Demands, Evaluator, RowSet};
use crate::table::{Column, Table};
use crate::theory::diagnostic::{Diagnostic, DiagnosticCode};
use crate::theory::schema::{Kind, Schema};
use crate::theory::{Cell, Node, RuleId, Test, Theory, print};

/// The tests that are evaluated together.
const BATCH: usize = 2048;

/// A proof takes time in proportion to the theory, and nobody reads more of them.
const MAX_PROOFS: usize = 64;

/// Beyond this many, labels hide the lines that they point at.
const MAX_LABELS: usize = 12;

/// The results of a theory's tests, and their coverage.
#[derive(Clone, Debug)]
pub struct TestReport<'t> {
    /// In the order of the text.
    pub results: Vec<TestResult<'t>>,
    /// The rules that hold in no test whose expectation uses them, directly or through other rules.
    pub unreached: Vec<RuleId>,
}

/// The result of one `test` statement.
#[derive(Clone, Debug)]
pub struct TestResult<'t> {
    /// The statement.
    pub test: &'t Test,
    /// The expectation's value. `None` is unknown, which fails.
    pub truth: Option<bool>,
    /// For each of the first 64 tests that fail.
    pub proof: Option<Proof>,
}

/// Runs every `test` statement.
pub fn run_tests(theory: &Theory) -> TestReport<'_> {
    let evaluator = Evaluator::of_every_condition(theory);
    let mut unreached: Vec<RuleId> = theory.rules().map(|(id, _)| id).collect();
    let mut results = Vec::new();
    for tests in theory.tests().chunks(BATCH) {
        let truths = evaluator.evaluate(&table_of(theory.schema(), &tests.iter().collect::<Vec<_>>())).truths;
        let mut used = Demands::new(theory);
        for (row, test) in tests.iter().enumerate() {
            results.push(TestResult { test, truth: truths[test.expectation.index()].get(row), proof: None });
            let mut rows = RowSet::empty(tests.len());
            rows.insert(row);
            used.add(test.expectation, rows);
        }
        let mut reached = HashSet::new();
        for &node in theory.nodes().iter().rev() {
            let Some(rows) = used.take(node) else { continue };
            if let Node::Condition(id) = node
                && rows.count_shared(&truths[id.index()].holds) > 0
            {
                reached.insert(id);
            }
            used.pass_down(theory, node, &rows);
        }
        unreached.retain(|&rule| !reached.contains(&theory[rule].body));
    }

    let failed: Vec<_> = results.iter_mut().filter(|result| !result.passed()).take(MAX_PROOFS).collect();
    if !failed.is_empty() {
        let table = table_of(theory.schema(), &failed.iter().map(|result| result.test).collect::<Vec<_>>());
        let evaluation = evaluate_everything(theory, &table);
        for (row, result) in failed.into_iter().enumerate() {
            let values = Valuation::new(theory, &table, &evaluation, row);
            result.proof = Some(Proof::new(&values, &[result.test.expectation]));
        }
    }
    TestReport { results, unreached }
}

/// A row for each test, in which all that it does not give is missing.
fn table_of(schema: &Schema, tests: &[&Test]) -> Table {
    let text = |test: &&Test, input| match test.given.iter().find(|given| given.0 == input) {
        Some((_, Cell::Text(text))) => text.clone(),
        _ => String::new(),
    };
    let columns = schema.inputs_by_id().map(|(input, field)| match field.kind {
        Kind::Text => Column::Texts(tests.iter().map(|test| text(test, input)).collect()),
        ref kind => Column::missing(kind, tests.len()),
    });
    let mut columns = Vec::from_iter(columns);
    for (row, test) in tests.iter().enumerate() {
        for (input, cell) in &test.given {
            match (&mut columns[input.index()], cell) {
                (Column::Numbers(numbers), Cell::Number(number)) => {
                    // The buffer is not shared, so this copies nothing.
                    let mut values = Vec::from(std::mem::take(numbers));
                    values[row] = *number;
                    *numbers = values.into();
                }
                (Column::Codes(codes), Cell::Code(code)) => codes[row] = *code,
                (Column::Sequences { length, bases }, Cell::Sequence(letters)) => {
                    bases[row * *length..].iter_mut().zip(letters).for_each(|(bases, letter)| *bases = letter.0);
                }
                (Column::Texts(_), Cell::Text(_)) => {}
                _ => unreachable!("the checker gives each input a cell of its type"),
            }
        }
    }
    Table::unchecked(schema.clone().into(), tests.len(), columns)
}

impl TestResult<'_> {
    /// Whether the expectation is true.
    pub fn passed(&self) -> bool {
        self.truth == Some(true)
    }

    /// For a test that fails, its proof laid over the lines of the theory.
    pub fn diagnostic(&self, theory: &Theory) -> Option<Diagnostic> {
        if self.passed() {
            return None;
        }
        let span = theory.span(self.test.expectation);
        let error = DiagnosticCode::FailedTest.at(span, format!("the test \"{}\" fails", self.test.name));
        let mut error = error.with_primary(format!("this is {}", truth_name(self.truth)));
        let Some(proof) = &self.proof else { return Some(error) };

        let mut layer: Vec<&ProofStep> = proof.steps.iter().collect();
        let mut steps = Vec::new();
        while !layer.is_empty() {
            let next = layer.iter().flat_map(|step| &step.steps).collect();
            steps.append(&mut layer);
            layer = next;
        }
        // The tests of inputs say most, so they are the last to be dropped.
        steps.sort_by_key(|step| !step.steps.is_empty());
        for step in steps {
            let detail = if step.detail.is_empty() { String::new() } else { format!(": {}", step.detail) };
            let subject = if step.is_written { String::new() } else { format!("`{}` is ", step.condition) };
            if step.span == span {
                error.primary.message += &detail;
            } else if error.labels.len() < MAX_LABELS && error.labels.iter().all(|label| label.span != step.span) {
                error = error.with_label(step.span, format!("{subject}{}{detail}", truth_name(step.truth)));
            }
        }
        let missing = listed(proof.missing.iter().map(|name| format!("`{}`", print::name(name))));
        Some(error.with_help(match self.truth {
            None if !missing.is_empty() => format!("an input that a test does not give is missing: give {missing}"),
            _ => "correct the rules, or what the test gives or expects".to_owned(),
        }))
    }
}
