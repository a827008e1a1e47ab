//! Finds a row on which a goal holds, or proves that there is none, or gives up within its budget.

use super::case::Case;
use super::circuit::{Circuit, Literal, LogicGate, RowScope};
use super::clauses::Clauses;
use super::texts;
use crate::analysis::budget::Budget;
use crate::analysis::inputs::Assignment;
use crate::analysis::numbers::{Relaxation, TermId};

/// The steps that the first, quick search for numbers may take.
const QUICK_SEARCH: usize = 3000;

/// How often a thorough search for numbers starts afresh.
const RESTARTS: usize = 24;

/// After so many cases that could be neither refuted nor satisfied, more are unlikely to help.
const MAX_UNDECIDED: usize = 12;

pub enum SatResult<Row = Assignment> {
    Impossible,
    /// A row that seems to satisfy the goal. Only the evaluator can confirm it.
    Found(Row),
    Unknown,
}

pub struct Solver {
    pub circuit: Circuit,
    pub budget: Budget,
    /// The most steps that one question may take.
    pub query_limit: usize,
    /// The most members of gates that one question may look at, nearest first.
    pub reach: usize,
    case: Case,
}

impl Solver {
    /// A solver with no budget yet, and no other limit.
    pub fn new() -> Solver {
        let (circuit, budget) = (Circuit::new(), Budget::default());
        Solver { circuit, budget, query_limit: usize::MAX, reach: usize::MAX, case: Case::new() }
    }

    /// Looks for a row on which every literal of `goal` holds.
    pub fn find(&mut self, goal: &[Literal], scope: RowScope) -> SatResult {
        match self.search(goal, scope, RESTARTS) {
            SatResult::Found(values) => SatResult::Found(self.case.assignment(&self.circuit, &values)),
            SatResult::Impossible => SatResult::Impossible,
            SatResult::Unknown => SatResult::Unknown,
        }
    }

    /// Whether it is proved that no row satisfies the goal.
    pub fn refutes(&mut self, goal: &[Literal], scope: RowScope) -> bool {
        matches!(self.search(goal, scope, 0), SatResult::Impossible)
    }

    /// Atoms, each about one input, that hold wherever a literal does.
    pub fn implied_atoms(&mut self, literal: Literal) -> Vec<Literal> {
        let circuit = &self.circuit;
        self.case.start(circuit, &[literal], RowScope::Ordinary, self.reach);
        let is_simple = |&atom: &Literal| {
            matches!(circuit[atom], LogicGate::Below(..) | LogicGate::MayBe { .. } | LogicGate::Missing(_))
                && !circuit.is_relation(atom)
        };
        self.case.literals().filter(is_simple).collect()
    }

    /// A quick test of whether an atom may hold wherever a literal does: it holds in one of the literal's cases.
    pub fn may_imply(&mut self, literal: Literal) -> impl Fn(Literal) -> bool {
        let Solver { circuit, case, reach, .. } = self;
        let found = case.start(circuit, &[literal], RowScope::Ordinary, *reach) && case.complete(circuit, |_| true);
        move |atom| !found || case.entails(circuit, atom)
    }

    /// What it finds is left in `self.case`, but for the values of the inputs of its relations.
    fn search(&mut self, goal: &[Literal], scope: RowScope, restarts: usize) -> SatResult<Vec<(TermId, f64)>> {
        let Solver { circuit, budget, query_limit, reach, case } = self;
        if !case.start(circuit, goal, scope, *reach) {
            return SatResult::Impossible;
        }
        if case.complete(circuit, |_| true) && texts::clash(circuit, case.literals()).is_none() {
            let values = match case.literals().any(|literal| circuit.is_relation(literal)) {
                true => budget.lend(QUICK_SEARCH, |budget| case.system(circuit, budget)?.0.values(&[], 0, budget)),
                false => Some(Vec::new()),
            };
            if let Some(values) = values {
                return if case.partial { SatResult::Unknown } else { SatResult::Found(values) };
            }
        }
        let query = Query { circuit, goal, scope, reach: *reach, restarts };
        budget.lend(*query_limit, |budget| query.settle(case, budget)).unwrap_or(SatResult::Unknown)
    }
}

struct Query<'q> {
    circuit: &'q Circuit,
    goal: &'q [Literal],
    scope: RowScope,
    reach: usize,
    restarts: usize,
}

impl Query<'_> {
    /// The SAT solver proposes cases, and learns from each one whose numbers conflict. None is giving up.
    fn settle(&self, case: &mut Case, budget: &mut Budget) -> Option<SatResult<Vec<(TermId, f64)>>> {
        let &Query { circuit, goal, scope, reach, restarts } = self;
        let mut clauses = Clauses::new(circuit, goal, scope, reach, budget)?;
        let mut undecided = 0;
        while clauses.solve(budget)? {
            if !(case.start(circuit, goal, scope, reach) && case.complete(circuit, |member| clauses.allows(member))) {
                return None;
            }
            if let Some(clash) = texts::clash(circuit, case.literals()) {
                budget.spend(case.literals().count())?;
                clauses.require(clash.into_iter().map(|literal| !literal));
                continue;
            }
            let (system, reasons) = case.system(circuit, budget)?;
            let relaxation = match system.unsat_core(budget) {
                Some(indices) => Some(Relaxation::UnsatCore(indices)),
                None if reasons.is_empty() => None,
                None => system.relax(budget),
            };
            let near = match relaxation {
                Some(Relaxation::UnsatCore(indices)) => {
                    clauses.require(indices.into_iter().map(|index| !reasons[index]));
                    continue;
                }
                Some(Relaxation::Near(near)) => near,
                None => Vec::new(),
            };
            // Without a proof to be had, only a row is still worth the search.
            if restarts == 0 || case.partial || !clauses.whole {
                return None;
            }
            let plain = budget.lend(budget.left() / 16, |budget| system.values(&[], 0, budget));
            let any = || budget.lend(budget.left() / 4, |budget| system.values(&near, restarts, budget));
            if let Some(values) = plain.or_else(any) {
                return Some(SatResult::Found(values));
            }
            undecided += 1;
            if undecided == MAX_UNDECIDED {
                return None;
            }
            clauses.require(reasons.into_iter().map(|reason| !reason));
        }
        (undecided == 0).then_some(SatResult::Impossible)
    }
}
