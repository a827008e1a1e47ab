//! Scores the windows of one piece of the input, on each strand.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::{Level, dispatch};
use ndarray::Array2;

use super::{ScanError, ScanOptions, Selection, Strand};
use crate::model::symbolic::Evaluator;
use crate::model::{Expert, Prediction};
use crate::table::{self, Piece, Stretch, Table, Windows};
use crate::theory::schema::{Bases, Code, Kind, MISSING};

/// The most windows that an expert is given at once. It would share more among the threads, which are busy already.
const BATCH: usize = 1 << 14;

/// A scored window.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub start: u64,
    pub strand: Strand,
    pub class: Code,
    pub is_hit: bool,
    /// Minus infinity if it is unknown.
    pub score: f32,
}

impl Site {
    pub fn beats(&self, other: &Site) -> bool {
        let is_earlier = (self.start, self.strand) < (other.start, other.strand);
        (self.is_hit, self.score, is_earlier) > (other.is_hit, other.score, false)
    }
}

/// What was found in a stretch of one record.
pub struct Searched {
    pub stretch: Stretch,
    /// Where the stretch ends in its record.
    pub end: u64,
    /// On one strand, those without an `N`.
    pub windows: u64,
    pub strands: u64,
    /// By start.
    pub sites: Vec<Site>,
}

pub struct Search {
    expert: Expert,
    pub window: usize,
    pub strands: Vec<Strand>,
    /// The classes that are hits.
    sought: Vec<Code>,
    score: Option<Evaluator>,
    /// A theory's three-valued logic says what an `N` leaves open. A model would guess, so it is not asked.
    reads_n: bool,
}

/// An expert's answers to consecutive windows.
struct Answers {
    classes: Vec<Code>,
    probabilities: Option<Array2<f32>>,
    scores: Option<Vec<f64>>,
}

impl Search {
    pub fn new(expert: &Expert, options: &ScanOptions) -> Result<Search, ScanError> {
        let (schema, inputs) = (expert.schema(), expert.schema().inputs.iter().enumerate());
        let length = |kind: &Kind| if let Kind::Dna(positions) = kind { Some(positions.length()) } else { None };
        let sequence = inputs.clone().find_map(|(index, field)| Some((index, length(&field.kind)?)));
        let (index, window) = sequence.ok_or(ScanError::NoSequence)?;
        if let Some((_, other)) = inputs.clone().find(|&(other, _)| other != index) {
            return Err(ScanError::OtherInput(other.name.clone()));
        }
        let named: Result<Vec<Code>, _> = options.classes.iter().map(|name| schema.class_named(name.trim())).collect();
        let sought = match (named?, expert.negative_class(), expert.policy().threshold) {
            (named, ..) if !named.is_empty() => named,
            (_, None, Some(threshold)) => vec![threshold.class],
            (_, None, None) if !expert.is_theory() => {
                return Err(ScanError::NeedsClass(schema.classes()[0].to_owned()));
            }
            (_, negative, _) => (0..schema.class_count() as Code).filter(|&class| Some(class) != negative).collect(),
        };
        let formula = options.score.as_deref().map(|name| expert.theory().formula_named(name)).transpose()?;
        Ok(Search {
            expert: expert.for_windows(),
            window,
            strands: options.strand.map_or(vec![Strand::Forward, Strand::Reverse], |only| vec![only]),
            sought,
            score: formula.map(|formula| Evaluator::new(expert.theory(), &[], &[formula.definition])),
            reads_n: expert.is_theory() && !options.skip_masked,
        })
    }

    /// In how many windows a moving motif can find one site.
    pub fn most_placements(&self) -> usize {
        let placements = self.expert.theory().moving_motifs().map(|(_, motif)| motif.placements().count());
        placements.max().unwrap_or(1).min(self.window)
    }

    /// The hits in each stretch, or under [`Selection::Best`] its best window.
    pub fn piece(&self, piece: &Piece, mut bases: Vec<u8>, selection: Selection) -> Vec<Searched> {
        // Runs of windows by their starts in the piece, each with its stretch and whether it is free of `N`.
        let (mut searched, mut runs) = (Vec::new(), Vec::new());
        for (index, (stretch, end)) in piece.with_ends().enumerate() {
            let clear = self.clear_starts(&bases, stretch.start..end);
            let windows = clear.iter().map(|starts| starts.len() as u64).sum();
            let mut next = stretch.start;
            for starts in clear.into_iter().chain(std::iter::once(self.starts(stretch.start..end).end..0)) {
                runs.extend(self.reads_n.then_some((next..starts.start, index, false)));
                next = starts.end;
                runs.push((starts, index, true));
            }
            let (end, strands) = (stretch.offset + (end - stretch.start) as u64, self.strands.len() as u64);
            searched.push(Searched { stretch: stretch.clone(), end, windows, strands, sites: Vec::new() });
        }
        runs.retain(|(starts, ..)| !starts.is_empty());
        if !self.reads_n {
            // Their windows are dropped, and plain bases are the quickest to score.
            bases.iter_mut().for_each(|base| *base = if *base == Bases::ANY.0 { 1 } else { *base });
        }
        let forward = Arc::new(table::Strand::new(bases));
        for &strand in self.strands.iter().filter(|_| !runs.is_empty()) {
            let read = if strand == Strand::Forward { forward.clone() } else { forward.reverse_complement().into() };
            let all = Windows::new(read, self.window);
            // A row's window starts here on the forward strand, and the reverse is true too.
            let flip = |rows: Range<usize>| {
                if strand == Strand::Forward { rows } else { all.rows - rows.end..all.rows - rows.start }
            };
            for first in (0..all.rows).step_by(BATCH) {
                let (batch, mut answers) = (flip(first..all.rows.min(first + BATCH)), None);
                let later = &runs[runs.partition_point(|run| run.0.end <= batch.start)..];
                for (starts, index, is_clear) in later.iter().take_while(|run| run.0.start < batch.end) {
                    let answers = answers.get_or_insert_with(|| self.answers(all.slice(first, batch.len())));
                    let Searched { stretch, sites, .. } = &mut searched[*index];
                    let rows = flip(starts.start.max(batch.start)..starts.end.min(batch.end));
                    let mut take = |row: usize| {
                        let start = stretch.offset + (flip(first + row..first + row + 1).start - stretch.start) as u64;
                        let site = self.site(answers, row, start, strand);
                        match sites.first_mut().filter(|_| selection == Selection::Best) {
                            Some(best) if site.beats(best) => *best = site,
                            Some(_) => {}
                            None => sites.push(site),
                        }
                    };
                    let rows = rows.start - first..rows.end - first;
                    if selection == Selection::Best && *is_clear {
                        rows.for_each(take);
                    } else {
                        self.hit_rows(&answers.classes[rows.clone()])
                            .into_iter()
                            .for_each(|row| take(rows.start + row));
                    }
                }
            }
        }
        searched.iter_mut().for_each(|it| it.sites.sort_by_key(|site| (site.start, site.strand)));
        searched
    }

    /// Of the windows that lie within these bases.
    fn starts(&self, bases: Range<usize>) -> Range<usize> {
        bases.start..bases.start + (bases.len() + 1).saturating_sub(self.window)
    }

    /// The runs of windows within these bases that have no `N`.
    fn clear_starts(&self, bases: &[u8], within: Range<usize>) -> Vec<Range<usize>> {
        let (mut runs, mut start) = (Vec::new(), within.start);
        while start < within.end {
            let rest = &bases[start..within.end];
            let length = memchr::memchr(Bases::ANY.0, rest).unwrap_or(rest.len());
            runs.extend(Some(self.starts(start..start + length)).filter(|starts| !starts.is_empty()));
            start += length + rest[length..].iter().take_while(|&&base| base == Bases::ANY.0).count();
        }
        runs
    }

    fn answers(&self, windows: Windows) -> Answers {
        let table = Table::of_windows(self.expert.theory().shared_schema().clone(), windows);
        let scores = self.score.as_ref().map(|score| score.evaluate(&table).numbers.remove(0));
        if self.expert.is_theory() {
            return Answers { classes: self.expert.answers(&table), probabilities: None, scores };
        }
        let Prediction { answers, probabilities } = self.expert.predict(&table);
        Answers { classes: answers, probabilities: Some(probabilities), scores }
    }

    /// Hits are rare as a rule, so whole blocks are looked at first.
    fn hit_rows(&self, classes: &[Code]) -> Vec<usize> {
        const BLOCK: usize = 256;
        let mut rows = Vec::new();
        dispatch!(Level::new(), _simd => for (index, block) in classes.chunks(BLOCK).enumerate() {
            let mut any = 0;
            for &sought in &self.sought {
                for &class in block {
                    any |= Code::from(class == sought);
                }
            }
            if any != 0 {
                rows.extend((index * BLOCK..).zip(block).filter(|it| self.sought.contains(it.1)).map(|it| it.0));
            }
        });
        rows
    }

    fn site(
        &self,
        Answers { classes, probabilities, scores }: &Answers,
        row: usize,
        start: u64,
        strand: Strand,
    ) -> Site {
        let (class, is_hit) = (classes[row], classes[row] != MISSING && self.sought.contains(&classes[row]));
        let score = match (scores, probabilities) {
            // The sum makes -0 into 0, so that sorting and comparing agree on which scores are equal.
            (Some(scores), _) => (scores[row] as f32 + 0.0).max(f32::NEG_INFINITY),
            (None, Some(all)) if is_hit => all[[row, class.into()]],
            (None, Some(all)) => self.sought.iter().map(|&it| all[[row, it.into()]]).fold(0.0, f32::max),
            (None, None) => f32::from(is_hit),
        };
        Site { start, strand, class, is_hit, score }
    }
}
