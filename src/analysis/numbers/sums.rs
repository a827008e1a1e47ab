//! A system as a linear programme over the reals, which gives either a point to start from or a proof.
//!
//! Floats are not reals: `x + 1 > x` fails at 10^17. So a proof holds only where no number exceeds [`ORDINARY`], and
//! must survive the worst rounding at that size. The programme's solver only proposes the proof, which is checked here.

use std::collections::BTreeMap;

use microlp::{ComparisonOp, OptimizationDirection, Problem, SolveOptions};

use super::terms::LinearSum;
use super::{Constraint, System, TermId};
use crate::analysis::budget::Budget;
use crate::theory::Range;

/// The greatest size of an ordinary number.
pub const ORDINARY: f64 = 1e12;

/// Four times the most that one step can round an ordinary number, which leaves room for the rounding of weights.
const ROUNDING: f64 = 2.0 * ORDINARY * f64::EPSILON;

const MAX_STEPS: usize = 1000;

pub enum Relaxation {
    /// The indices of some constraints that no ordinary numbers satisfy together.
    UnsatCore(Vec<usize>),
    /// Values that satisfy the constraints in real arithmetic, or nearly.
    Near(Vec<(TermId, f64)>),
}

/// `sum <= 0`, scaled so that its greatest weight is 1.
struct Inequality {
    sum: LinearSum,
    /// The index of the constraint that says so, unless it holds on every row.
    constraint: Option<usize>,
}

impl System<'_> {
    /// It finds a conflict only if the numbers may be taken to be ordinary.
    pub fn relax(&self, budget: &mut Budget) -> Option<Relaxation> {
        let inequalities = self.inequalities();
        let entries: usize = inequalities.iter().map(|inequality| inequality.sum.parts.len() + 1).sum();
        budget.spend(600 + entries * (20 + inequalities.len().min(self.members.len()) / 4))?;

        // Asking for the widest margin makes every programme solvable, and keeps the point clear of thresholds.
        let mut problem = Problem::new(OptimizationDirection::Maximize);
        let margin = problem.add_var(1.0, (f64::NEG_INFINITY, 1.0));
        let mut unknowns = BTreeMap::new();
        for Inequality { sum, .. } in &inequalities {
            let mut row = vec![(margin, 1.0)];
            for &(part, weight) in &sum.parts {
                let unknown = || problem.add_var(0.0, (f64::NEG_INFINITY, f64::INFINITY));
                row.push((*unknowns.entry(part).or_insert_with(unknown), weight));
            }
            problem.add_constraint(row, ComparisonOp::Le, -sum.constant);
        }
        // Presolving would turn some inequalities into bounds, which have no multipliers.
        let mut options = SolveOptions::default();
        options.presolve = false;
        let solution = problem.solve_with(options).ok()?.into_solution().ok()?;
        let used = inequalities.iter().zip(solution.duals()?.iter().copied());
        let used: Vec<(&Inequality, f64)> = used.filter(|&(_, multiplier)| multiplier > 0.0).collect();
        Some(if self.ordinary && is_contradiction(&used) {
            Relaxation::UnsatCore(used.iter().filter_map(|(inequality, _)| inequality.constraint).collect())
        } else {
            Relaxation::Near(unknowns.into_iter().map(|(part, unknown)| (part, solution.var_value(unknown))).collect())
        })
    }

    fn inequalities(&self) -> Vec<Inequality> {
        let mut inequalities = Vec::new();
        let mut add = |weighted: &[(TermId, f64)], constant: f64, steps: usize, constraint: Option<usize>| {
            let mut sum = self.terms.expand(weighted, steps);
            let scale = sum.parts.iter().map(|part| part.1.abs()).reduce(f64::max).unwrap_or(1.0);
            sum.parts.iter_mut().for_each(|part| part.1 /= scale);
            (sum.constant, sum.rounding) = ((sum.constant + constant) / scale, sum.rounding / scale);
            let finite = sum.rounding.is_finite() && sum.parts.iter().all(|part| part.1.is_finite());
            if finite && sum.constant.abs() <= ORDINARY {
                inequalities.push(Inequality { sum, constraint });
            }
        };
        let ends = |Range { low, high }| [(-1.0, low), (1.0, -high)].into_iter().filter(|end| end.1 > f64::MIN);
        for (index, &constraint) in self.constraints.iter().enumerate() {
            match constraint {
                Constraint::Within(term, range) => {
                    ends(range).for_each(|(sign, end)| add(&[(term, sign)], end, MAX_STEPS, Some(index)));
                }
                Constraint::Order { lesser, greater, .. } => {
                    add(&[(lesser, 1.0), (greater, -1.0)], 0.0, MAX_STEPS, Some(index));
                }
                Constraint::Overflows(_) => {}
            }
        }
        for &term in self.members.iter().filter(|&&term| self.terms.value(term).is_none()) {
            ends(self.terms.range(term)).for_each(|(sign, end)| add(&[(term, sign)], end, 0, None));
        }
        inequalities
    }
}

/// Whether some inequalities, each times its multiplier, add up to a positive number being at most zero.
fn is_contradiction(inequalities: &[(&Inequality, f64)]) -> bool {
    let (mut constant, mut error) = (0.0, 0.0);
    let mut weights = BTreeMap::<TermId, f64>::new();
    for &(Inequality { sum, .. }, multiplier) in inequalities {
        constant += multiplier * sum.constant;
        error += multiplier * (sum.rounding + 1.0) * ROUNDING;
        sum.parts.iter().for_each(|&(part, weight)| *weights.entry(part).or_default() += multiplier * weight);
    }
    constant > error + ORDINARY * weights.values().map(|left_over| left_over.abs()).sum::<f64>()
}
