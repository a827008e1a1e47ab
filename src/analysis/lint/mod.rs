//! Warnings about a theory's logic. Each is proved or comes with a row, and each cause gets just one.
//!
//! Every question is bounded, so the whole takes time in proportion to the theory. One that is not settled gives no
//! warning.

mod antecedents;
mod classes;
mod constants;
mod float_equality;
mod overridden;
mod subsumption;
mod unused;

use super::inputs::Inputs;
use super::logic::{CircuitEncoder, Literal, RowScope, Solver, Truth};
use super::numbers::ORDINARY;
use crate::theory::diagnostic::{Diagnostic, Span};
use crate::theory::schema::InputId;
use crate::theory::{ConditionId, Theory};

/// The steps that each kind of lint starts with, and the most that one question may take of them.
const STEPS: usize = 6_000_000;
const QUERY_LIMIT: usize = 1_500_000;

/// The steps that each turn to new text adds, so that a long theory's last rules are not left with none.
const STEPS_PER_TURN: usize = 40;

/// How far the questions about one rule may reach into what it uses, times the number of rules.
const SHARED_REACH: usize = 100_000;

/// The longest condition that a message quotes.
const LONGEST_QUOTE: usize = 60;

/// The warnings, in the order of the text.
pub fn lint(theory: &Theory) -> Vec<Diagnostic> {
    lint_knowing(theory, |_| false)
}

/// The same, knowing which inputs hold only whole numbers.
pub(super) fn lint_knowing(theory: &Theory, is_whole: impl Fn(InputId) -> bool) -> Vec<Diagnostic> {
    let inputs = Inputs::of(theory.schema());
    let mut solver = Solver::new();
    solver.query_limit = QUERY_LIMIT;
    let encoding = CircuitEncoder::new(theory, &inputs.bindings[0]);
    let (warnings, reported) = (unused::names(theory), vec![false; theory.rules().len()]);
    let mut linter = Linter { theory, inputs: &inputs, solver, encoding, warnings, reported };
    for pass in [
        Linter::constants,
        Linter::subsumed_rules,
        Linter::redundant_conditions,
        Linter::overridden_rules,
        Linter::classes,
    ] {
        linter.solver.budget.grant(STEPS);
        pass(&mut linter);
    }
    linter.warnings.extend(float_equality::warnings(theory, is_whole));
    linter.warnings.sort_by_key(|warning| warning.span().start);
    linter.warnings
}

struct Linter<'t> {
    theory: &'t Theory,
    inputs: &'t Inputs<'t>,
    solver: Solver,
    encoding: CircuitEncoder<'t>,
    warnings: Vec<Diagnostic>,
    /// For each rule, whether a warning already speaks of the whole of it.
    reported: Vec<bool>,
}

/// The rows on which a claim is proved.
#[derive(Clone, Copy)]
struct Proved(RowScope);

impl Proved {
    /// A claim, with the exception that the proof needs.
    fn of(self, claim: &str) -> String {
        match self.0 {
            RowScope::Every => claim.to_owned(),
            _ => format!("{claim}, barring numbers beyond {ORDINARY:e}"),
        }
    }
}

impl Linter<'_> {
    /// Sets the limits for questions about some text. They reach all that is written there, and some way beneath it.
    fn turn_to(&mut self, spans: impl IntoIterator<Item = Span>) {
        let written: usize = spans.into_iter().map(|span| span.range().len()).sum();
        self.solver.reach = written + (SHARED_REACH / self.theory.rules().len()).max(8);
        self.solver.budget.grant(STEPS_PER_TURN);
    }

    /// A proof that no row satisfies any of the goals.
    fn refute(&mut self, goals: &[&[Literal]]) -> Option<Proved> {
        let mut refuted = |scope| goals.iter().all(|goal| self.solver.refutes(goal, scope));
        refuted(RowScope::Ordinary)
            .then(|| Proved(if refuted(RowScope::Every) { RowScope::Every } else { RowScope::Ordinary }))
    }

    /// A proof that the conclusion holds where all the premises do, and fails only where one of them does.
    ///
    /// The second half keeps a guard such as `not missing(x) and x > 3`, which turns unknown into false.
    fn prove_implied(&mut self, premises: &[Truth], conclusion: Truth) -> Option<Proved> {
        let unproved = premises.iter().map(|premise| premise.holds).chain([!conclusion.holds]);
        let unexplained = premises.iter().map(|premise| !premise.fails).chain([conclusion.fails]);
        self.refute(&[&unproved.collect::<Vec<_>>(), &unexplained.collect::<Vec<_>>()])
    }

    /// A condition in backticks, or else `otherwise` if it is too long to quote.
    fn quote(&self, condition: ConditionId, otherwise: &str) -> String {
        let is_short = self.theory.span(condition).range().len() <= LONGEST_QUOTE;
        if is_short { format!("`{}`", self.theory.print(condition)) } else { otherwise.to_owned() }
    }
}
