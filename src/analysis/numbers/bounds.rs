//! Proofs that hold exactly in floats: by narrowing each term's range, and by a cycle of `<`.

use super::{Constraint, System};
use crate::analysis::budget::Budget;
use crate::theory::Range;

/// Ranges can narrow for ever by one float at a time, so narrowing stops after this many passes.
const PASSES: usize = 6;

impl System<'_> {
    /// The indices of a few constraints that cannot all hold, if bounds and order alone show that there are such.
    pub fn unsat_core(&self, budget: &mut Budget) -> Option<Vec<usize>> {
        let mut kept = vec![true; self.constraints.len()];
        if !self.is_unsatisfiable(&kept, budget) {
            return None;
        }
        // Dropping constraints in ever smaller runs finds a few among thousands in few tries.
        let mut run = kept.len();
        while run > 1 {
            run = run.div_ceil(2);
            let indices: Vec<usize> = (0..kept.len()).filter(|&index| kept[index]).collect();
            for dropped in indices.chunks(run) {
                dropped.iter().for_each(|&index| kept[index] = false);
                let needed = !self.is_unsatisfiable(&kept, budget);
                dropped.iter().for_each(|&index| kept[index] = needed);
            }
        }
        Some((0..kept.len()).filter(|&index| kept[index]).collect())
    }

    fn is_unsatisfiable(&self, kept: &[bool], budget: &mut Budget) -> bool {
        let constraints: Vec<Constraint> =
            self.constraints.iter().zip(kept).filter(|(_, kept)| **kept).map(|(&constraint, _)| constraint).collect();
        self.narrows_to_nothing(&constraints, budget) == Some(true)
            || self.has_cycle(&constraints, budget) == Some(true)
    }

    fn narrows_to_nothing(&self, constraints: &[Constraint], budget: &mut Budget) -> Option<bool> {
        let mut ranges: Vec<Range> = self.members.iter().map(|&term| self.terms.range(term)).collect();
        for _ in 0..PASSES {
            budget.spend(2 * self.size())?;
            let before = ranges.clone();
            for &constraint in constraints {
                let [first, second] = constraint.terms().map(|term| self.index_of(term));
                match constraint {
                    Constraint::Within(_, range) => ranges[first] = ranges[first].intersect(range),
                    Constraint::Order { strict, .. } => {
                        let (low, high) = (ranges[first].low, ranges[second].high);
                        let (low, high) = if strict { (low.next_up(), high.next_down()) } else { (low, high) };
                        ranges[first].high = ranges[first].high.min(high);
                        ranges[second].low = ranges[second].low.max(low);
                    }
                    Constraint::Overflows(term) => {
                        let span = self.terms[term].span(|operand| ranges[self.index_of(operand)]);
                        if span.low.is_finite() && span.high.is_finite() {
                            return Some(true);
                        }
                    }
                }
                if ranges[first].is_empty() || ranges[second].is_empty() {
                    return Some(true);
                }
            }
            for (index, &term) in self.members.iter().enumerate() {
                ranges[index] =
                    ranges[index].intersect(self.terms[term].range(|operand| ranges[self.index_of(operand)]));
                if ranges[index].is_empty() {
                    return Some(true);
                }
            }
            if ranges == before {
                break;
            }
        }
        Some(false)
    }

    /// Counts the strict steps that lead up to each term. Only a cycle makes them more than there are constraints.
    fn has_cycle(&self, constraints: &[Constraint], budget: &mut Budget) -> Option<bool> {
        let mut heights = vec![0; self.members.len()];
        loop {
            budget.spend(constraints.len())?;
            let mut raised = false;
            for &constraint in constraints {
                let Constraint::Order { lesser, strict, greater } = constraint else { continue };
                let (least, greater) = (heights[self.index_of(lesser)] + usize::from(strict), self.index_of(greater));
                if least > constraints.len() {
                    return Some(true);
                }
                raised |= heights[greater] < least;
                heights[greater] = heights[greater].max(least);
            }
            if !raised {
                return Some(false);
            }
        }
    }
}
