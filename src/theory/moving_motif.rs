//! A motif whose place varies: by a range of starts, by gaps of variable length, or both.

use std::ops::RangeInclusive;

use super::{Condition, ConditionId, Number, NumberId, Theory};
use crate::theory::schema::{Bases, InputId};

/// Blocks of letters, each of which may lie at several distances from the one before.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MovingMotif {
    /// The sequence.
    pub input: InputId,
    /// The sequence's length. What would run past it is no placement.
    pub room: usize,
    /// Never empty.
    pub blocks: Vec<Block>,
}

/// Letters that move together.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Block {
    /// How many bases may lie between it and the block before, or the start of the sequence.
    pub gap: RangeInclusive<usize>,
    /// `N` tests nothing.
    pub letters: Vec<Bases>,
}

/// A letter that is not `N`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TestedLetter {
    pub block: usize,
    /// From the start of its block.
    pub offset: usize,
    pub allowed: Bases,
}

impl MovingMotif {
    pub(crate) fn tested(&self) -> impl Iterator<Item = TestedLetter> {
        let letters = self.blocks.iter().enumerate().flat_map(|(block, Block { letters, .. })| {
            letters.iter().enumerate().map(move |(offset, &allowed)| TestedLetter { block, offset, allowed })
        });
        letters.filter(|letter| letter.allowed != Bases::ANY)
    }

    /// The bases that are left over when every gap is at its shortest, if the motif fits at all.
    pub(crate) fn slack(&self) -> Option<usize> {
        let take = |room: usize, block: &Block| room.checked_sub(*block.gap.start())?.checked_sub(block.letters.len());
        self.blocks.iter().try_fold(self.room, take)
    }

    /// A bound on the letters and blocks of all its placements together.
    pub(crate) fn size(&self) -> usize {
        let slack = self.slack().unwrap_or(0);
        let choices = self.blocks.iter().map(|block| 1 + slack.min(block.gap.end() - block.gap.start()));
        choices.fold(self.tested().count().max(self.blocks.len()), usize::saturating_mul)
    }

    pub(crate) fn placements(&self) -> Placements {
        // For each placement of the blocks so far: their starts, where they end, and the slack that they leave.
        let mut placed = Vec::from_iter(self.slack().map(|slack| (Vec::new(), 0, slack)));
        for Block { gap, letters } in &self.blocks {
            let extend = |(starts, end, slack): (Vec<usize>, usize, usize)| {
                (0..=slack.min(gap.end() - gap.start())).map(move |extra| {
                    let start = end + gap.start() + extra;
                    ([&starts[..], &[start]].concat(), start + letters.len(), slack - extra)
                })
            };
            placed = placed.into_iter().flat_map(extend).collect();
        }
        let starts = Vec::from_iter(placed.into_iter().map(|placement| placement.0));
        let reach =
            |block: usize| starts[0][block]..=starts.iter().map(|placement| placement[block]).max().unwrap_or(0);
        Placements { letters: self.tested().collect(), reaches: (0..self.blocks.len()).map(reach).collect(), starts }
    }
}

/// Every way in which a motif fits in its sequence: by its start, and then with the shorter gaps first.
#[derive(Clone, Debug)]
pub(crate) struct Placements {
    pub letters: Vec<TestedLetter>,
    /// For each placement, the offset of each block.
    starts: Vec<Vec<usize>>,
    /// For each block, the offsets that it has in any.
    reaches: Vec<RangeInclusive<usize>>,
}

impl Placements {
    pub fn count(&self) -> usize {
        self.starts.len()
    }

    /// Where a tested letter lies in the sequence.
    #[inline(always)]
    pub fn offset(&self, placement: usize, letter: usize) -> usize {
        self.starts[placement][self.letters[letter].block] + self.letters[letter].offset
    }

    /// The highest score and the first placement that has it, for `windows` sequences that each start one base after
    /// the last. `score` gives what a tested letter earns from the bits of a [`Bases`].
    #[inline(always)]
    pub fn best(&self, bases: &[u8], windows: usize, score: impl Fn(usize, u8) -> i32) -> (Vec<i32>, Vec<u32>) {
        // Each block is scored once at each offset, whichever windows and placements put it there.
        let mut blocks = Vec::from_iter(self.reaches.iter().map(|it| vec![0; it.end() - it.start() + windows]));
        for (index, &TestedLetter { block, offset, .. }) in self.letters.iter().enumerate() {
            for (total, &bits) in blocks[block].iter_mut().zip(&bases[self.reaches[block].start() + offset..]) {
                *total += score(index, bits & Bases::ANY.0);
            }
        }
        let (mut highest, mut best, mut totals) = (vec![i32::MIN; windows], vec![0; windows], vec![0; windows]);
        for (placement, starts) in (0..).zip(&self.starts) {
            for ((scores, reach), start) in blocks.iter().zip(&self.reaches).zip(starts) {
                for (total, score) in totals.iter_mut().zip(&scores[start - reach.start()..]) {
                    *total += score;
                }
            }
            for ((highest, best), total) in highest.iter_mut().zip(&mut best).zip(&mut totals) {
                *best = if *total > *highest { placement } else { *best };
                *highest = std::mem::take(total).max(*highest);
            }
        }
        (highest, best)
    }

    /// The fewest letters that can match in one sequence and the most, each with its placement.
    pub fn matches(&self, bases: &[u8]) -> [(i32, usize); 2] {
        let first = |(scores, placements): (Vec<i32>, Vec<u32>)| (scores[0], placements[0] as usize);
        let surely = first(self.best(bases, 1, |letter, bits| (bits & !self.letters[letter].allowed.0 == 0).into()));
        if bases.iter().fold(0, |ambiguities, bits| ambiguities | bits & bits.wrapping_sub(1)) == 0 {
            return [surely; 2];
        }
        [surely, first(self.best(bases, 1, |letter, bits| (bits & self.letters[letter].allowed.0 != 0).into()))]
    }
}

impl Theory {
    /// The motif whose letters a number counts, if that motif moves.
    pub(crate) fn moving_motif(&self, id: NumberId) -> Option<&MovingMotif> {
        if let Number::Matches(motif) = &self[id] { Some(motif) } else { None }
    }

    pub(crate) fn moving_motifs(&self) -> impl Iterator<Item = (NumberId, &MovingMotif)> {
        self.numbers().filter_map(|(id, _)| Some((id, self.moving_motif(id)?)))
    }

    /// The two sides of `s[1..9] = "ACG"`, which is `matches(s[1..9], "ACG") >= 3` with no text of its own for the 3.
    pub(crate) fn whole_match(&self, id: ConditionId) -> Option<[NumberId; 2]> {
        let Condition::Compare { left, right, .. } = self[id] else { return None };
        (self.moving_motif(left).is_some() && self.span(left).encloses(self.span(right))).then_some([left, right])
    }
}
