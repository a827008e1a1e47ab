//! The part of a circuit that a goal rests on, as clauses in a SAT solver.
//!
//! A gate that is out of reach is left free. That admits more rows than there are, so what is impossible still is.

use std::cell::Cell;
use std::collections::BTreeMap;

use batsat::{Callbacks, ClauseKind, Lit, SolverInterface, lbool};
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::circuit::{Circuit, Literal, LogicGate, RowScope, WeightedLiteral};
use crate::analysis::budget::Budget;
use crate::analysis::numbers::TermId;

/// What one clause costs, in steps of a [`Budget`].
const CLAUSE: usize = 8;

/// Stops the SAT solver when its steps run out.
struct StepLimit {
    left: Cell<usize>,
    conflict: usize,
}

impl Callbacks for StepLimit {
    fn on_new_clause(&mut self, _: &[Lit], kind: ClauseKind) {
        if kind == ClauseKind::Learnt {
            self.left.set(self.left.get().saturating_sub(self.conflict));
        }
    }

    fn stop(&self) -> bool {
        self.left.set(self.left.get().saturating_sub(4));
        self.left.get() == 0
    }
}

pub struct Clauses {
    solver: batsat::Solver<StepLimit>,
    /// By positive literal, in the order met.
    variables: IndexMap<Literal, Lit, RandomState>,
    /// Whether every gate that was met has its clauses.
    pub whole: bool,
}

impl Clauses {
    pub fn new(
        circuit: &Circuit,
        goal: &[Literal],
        scope: RowScope,
        mut reach: usize,
        budget: &mut Budget,
    ) -> Option<Clauses> {
        budget.spend(200)?;
        let solver = batsat::Solver::new(Default::default(), StepLimit { left: Cell::new(0), conflict: 0 });
        let mut clauses = Clauses { solver, variables: IndexMap::default(), whole: true };
        goal.iter().for_each(|&literal| clauses.require([literal]));
        let mut thresholds: Vec<(TermId, f64, Literal)> = Vec::new();
        let mut next = 0;
        while let Some((&literal, &output)) = clauses.variables.get_index(next) {
            next += 1;
            budget.spend(CLAUSE)?;
            match circuit[literal] {
                LogicGate::Quorum { ref members, .. } if members.len() > reach => clauses.whole = false,
                LogicGate::Quorum { needed, total, ref members } => {
                    reach -= members.len();
                    budget.spend(CLAUSE * members.len())?;
                    if needed == total {
                        members.iter().for_each(|member| clauses.require([!literal, member.0]));
                        clauses.require(members.iter().map(|member| !member.0).chain([literal]));
                    } else {
                        clauses.define_quorum(output, needed, total, members, budget)?;
                    }
                }
                LogicGate::Below(term, limit) => thresholds.push((term, f64::from_bits(limit), literal)),
                LogicGate::MayBe { base, .. } => {
                    let bases = literal.bases_beside(base);
                    clauses.require(bases);
                    if scope == RowScope::Complete {
                        bases[..usize::from(base)].iter().for_each(|&other| clauses.require([!literal, !other]));
                    }
                }
                ref gate if scope.excludes(gate) => clauses.require([!literal]),
                _ => {}
            }
        }
        thresholds.sort_unstable_by(|one, other| one.0.cmp(&other.0).then(one.1.total_cmp(&other.1)));
        for pair in thresholds.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
            clauses.require([!pair[0].2, pair[1].2]);
        }
        Some(clauses)
    }

    /// At least one of these holds.
    pub fn require(&mut self, literals: impl IntoIterator<Item = Literal>) {
        let mut clause = literals.into_iter().map(|literal| self.variable(literal)).collect();
        self.solver.add_clause_reuse(&mut clause);
    }

    /// Whether the clauses can all hold. None if the budget runs out first.
    pub fn solve(&mut self, budget: &mut Budget) -> Option<bool> {
        let size = self.solver.num_vars() as usize;
        budget.spend(2 * size)?;
        *self.solver.cb_mut() = StepLimit { left: Cell::new(budget.left()), conflict: 400 + size / 8 };
        let result = self.solver.solve_limited(&[]);
        budget.spend(budget.left() - self.solver.cb().left.get())?;
        (result != lbool::UNDEF).then_some(result == lbool::TRUE)
    }

    /// Whether a literal holds in the last solution. One that is out of reach may.
    pub fn allows(&self, literal: Literal) -> bool {
        let variable = self.variables.get(&literal.when(literal.is_positive()));
        variable.is_none_or(|&variable| (self.solver.value_lit(variable) == lbool::TRUE) == literal.is_positive())
    }

    fn variable(&mut self, literal: Literal) -> Lit {
        let new = || Lit::new(self.solver.new_var_default(), true);
        let variable = *self.variables.entry(literal.when(literal.is_positive())).or_insert_with(new);
        if literal.is_positive() { variable } else { !variable }
    }

    /// A decision diagram with a level for each member, and in it a node for each weight that may still be lacking.
    fn define_quorum(
        &mut self,
        output: Lit,
        needed: u64,
        total: u64,
        members: &[WeightedLiteral],
        budget: &mut Budget,
    ) -> Option<()> {
        let always = self.variable(Literal::TRUE);
        let (mut level, mut remaining) = (BTreeMap::from([(needed, output)]), total);
        for &(member, weight) in members {
            budget.spend(5 * CLAUSE * level.len())?;
            let member = self.variable(member);
            remaining -= u64::from(weight);
            let mut next_level = BTreeMap::new();
            for (lacking, node) in level {
                let [with, without] =
                    [lacking.saturating_sub(u64::from(weight)), lacking].map(|lacking| match lacking {
                        0 => always,
                        _ if lacking > remaining => !always,
                        _ => {
                            *next_level.entry(lacking).or_insert_with(|| Lit::new(self.solver.new_var_default(), true))
                        }
                    });
                let clauses =
                    [vec![!without, node], vec![!member, !with, node], vec![!node, with], vec![!node, member, without]];
                for mut clause in clauses {
                    self.solver.add_clause_reuse(&mut clause);
                }
            }
            level = next_level;
        }
        Some(())
    }
}
