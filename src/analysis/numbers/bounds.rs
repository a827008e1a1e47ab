//! Proofs that hold exactly in floats: by narrowing each term's range, and by a circle of `<`.

use super::{Constraint, System};
use crate::analysis::budget::Budget;
use crate::theory::Range;

/// Ranges can narrow for ever by one float at a time, so narrowing stops after this many passes.
const PASSES: usize = 6;

impl System<'_> {
    /// The places of a few facts that cannot all hold, if bounds and order alone show that there are such.
    pub fn clash(&self, budget: &mut Budget) -> Option<Vec<usize>> {
        let mut kept = vec![true; self.facts.len()];
        if !self.is_absurd(&kept, budget) {
            return None;
        }
        // Dropping facts in ever smaller runs finds a few among thousands in few tries.
        let mut run = kept.len();
        while run > 1 {
            run = run.div_ceil(2);
            let places: Vec<usize> = (0..kept.len()).filter(|&place| kept[place]).collect();
            for dropped in places.chunks(run) {
                dropped.iter().for_each(|&place| kept[place] = false);
                let needed = !self.is_absurd(&kept, budget);
                dropped.iter().for_each(|&place| kept[place] = needed);
            }
        }
        Some((0..kept.len()).filter(|&place| kept[place]).collect())
    }

    fn is_absurd(&self, kept: &[bool], budget: &mut Budget) -> bool {
        let facts: Vec<Constraint> =
            self.facts.iter().zip(kept).filter(|(_, kept)| **kept).map(|(&fact, _)| fact).collect();
        self.narrows_to_nothing(&facts, budget) == Some(true) || self.has_circle(&facts, budget) == Some(true)
    }

    fn narrows_to_nothing(&self, facts: &[Constraint], budget: &mut Budget) -> Option<bool> {
        let mut ranges: Vec<Range> = self.members.iter().map(|&term| self.terms.range(term)).collect();
        for _ in 0..PASSES {
            budget.spend(2 * self.size())?;
            let before = ranges.clone();
            for &fact in facts {
                let [first, second] = fact.terms().map(|term| self.place(term));
                match fact {
                    Constraint::Within(_, range) => ranges[first] = ranges[first].meet(range),
                    Constraint::Order { strict, .. } => {
                        let (low, high) = (ranges[first].low, ranges[second].high);
                        let (low, high) = if strict { (low.next_up(), high.next_down()) } else { (low, high) };
                        ranges[first].high = ranges[first].high.min(high);
                        ranges[second].low = ranges[second].low.max(low);
                    }
                    Constraint::Overflows(term) => {
                        let span = self.terms[term].span(|operand| ranges[self.place(operand)]);
                        if span.low.is_finite() && span.high.is_finite() {
                            return Some(true);
                        }
                    }
                }
                if ranges[first].is_empty() || ranges[second].is_empty() {
                    return Some(true);
                }
            }
            for (place, &term) in self.members.iter().enumerate() {
                ranges[place] = ranges[place].meet(self.terms[term].range(|operand| ranges[self.place(operand)]));
                if ranges[place].is_empty() {
                    return Some(true);
                }
            }
            if ranges == before {
                break;
            }
        }
        Some(false)
    }

    /// Counts the strict steps that lead up to each term. Only a circle makes them more than there are facts.
    fn has_circle(&self, facts: &[Constraint], budget: &mut Budget) -> Option<bool> {
        let mut heights = vec![0; self.members.len()];
        loop {
            budget.spend(facts.len())?;
            let mut raised = false;
            for &fact in facts {
                let Constraint::Order { lesser, strict, greater } = fact else { continue };
                let (least, greater) = (heights[self.place(lesser)] + usize::from(strict), self.place(greater));
                if least > facts.len() {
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
