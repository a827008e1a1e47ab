//! A motif that moves, as plain steps: the greatest of a count for each placement.

use super::interval::Interval;
use super::steps::{Step, StepId, Steps};
use crate::theory::{Arithmetic, Comparison, MovingMotif, TestedLetter};

impl Interval {
    pub(super) fn matches(motif: &MovingMotif, steps: &mut Steps) -> Interval {
        let (placements, input) = (motif.placements(), motif.input);
        let placed = Vec::from_iter((0..placements.count()).map(|placement| {
            Vec::from_iter(placements.letters.iter().enumerate().map(|(index, &TestedLetter { allowed, .. })| {
                steps.push(Step::Letter { input, offset: placements.offset(placement, index) as u32, allowed })
            }))
        }));
        let mut counts = Vec::from_iter(placed.iter().map(|letters| Interval::count(letters.clone(), steps)));
        // In pairs, so that an export's depth grows slowly with the placements.
        while counts.len() > 1 {
            let greater =
                |pair: &[Interval]| pair.get(1).map_or(pair[0], |&it| pair[0].combine(Arithmetic::Max, it, steps));
            counts = counts.chunks(2).map(greater).collect();
        }
        if placed.len() > 1 {
            steps.placed_letters.insert([counts[0].low, counts[0].high], placed.into());
        }
        counts[0]
    }

    /// The best placement reaches a constant just where some placement does, which takes no arithmetic to find.
    pub(super) fn compare_placements(
        self,
        comparison: Comparison,
        other: Interval,
        steps: &mut Steps,
    ) -> Option<StepId> {
        let bound = steps.as_constant(other.low).filter(|bound| other.is_point() && bound.is_finite())?;
        let placed = steps.placed_letters.get(&[self.low, self.high])?.clone();
        let needed = match comparison {
            Comparison::AtLeast | Comparison::Less => bound.ceil(),
            Comparison::Greater | Comparison::AtMost => bound.floor() + 1.0,
            Comparison::Equal | Comparison::NotEqual => return None,
        };
        let ways = Vec::from_iter(placed.iter().cloned().map(|letters| {
            if needed == letters.len() as f64 {
                return steps.all(letters);
            }
            let needed = Interval::point(steps.constant(needed));
            Interval::count(letters, steps).compare(Comparison::AtLeast, needed, steps)
        }));
        let reached = steps.any(ways);
        Some(if comparison.holds(1, 0) { reached } else { steps.push(Step::Not(reached)) })
    }
}
