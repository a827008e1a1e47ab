//! Runs a program over one block of rows at a time.

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch};

use super::comparison::{Affine, compare};
use super::instructions::Instruction;
use super::kernels::{self, Bits, Numbers, WORDS, and, not, or, xor};
use super::program::{Location, Program};
use super::rows::Truths;
use crate::table::Table;
use crate::theory::ConditionId;
use crate::theory::lower::{Step, StepId};
use crate::theory::schema::{Bases, MISSING};

const BLOCK: usize = 64 * WORDS;

#[derive(Clone, Copy, Default)]
pub(super) struct TruthBits {
    pub holds: Bits,
    pub fails: Bits,
}

/// The truths of the conditions that a program assumes, on every row of the table.
pub(super) type Assumptions<'a> = &'a [(ConditionId, &'a Truths)];

/// The registers, and the block of rows that they describe.
pub(super) struct Machine<'a> {
    program: &'a Program,
    table: &'a Table,
    /// Sorted.
    assumptions: Assumptions<'a>,
    /// A whole number of words.
    block: Range<usize>,
    /// How many words of rows come before `table`, which may be a padded copy of the last few.
    skipped_words: usize,
    truths: Vec<TruthBits>,
    numbers: Vec<Vec<f64>>,
    positions: Vec<[Bits; 4]>,
    /// For each threshold index, the rows of at least each rank.
    ranked: Vec<Vec<Bits>>,
}

impl Machine<'_> {
    /// Runs `program` over `rows`, and after each block calls `read` with how many of the block's rows are real.
    pub(super) fn run(
        program: &Program,
        table: &Table,
        assumptions: Assumptions,
        rows: Range<usize>,
        mut read: impl FnMut(&Machine, usize),
    ) {
        let whole_words = rows.start..rows.end - rows.len() % 64;
        let [truths, numbers, positions] = program.bank_sizes;
        let mut machine = Machine {
            program,
            table,
            assumptions,
            block: 0..0,
            skipped_words: 0,
            truths: vec![TruthBits::default(); truths],
            numbers: vec![vec![0.0; rows.len().next_multiple_of(64).min(BLOCK)]; numbers],
            positions: vec![Default::default(); positions],
            ranked: program.indexes.iter().map(|index| vec![[0; WORDS]; index.set_count()]).collect(),
        };
        for start in whole_words.clone().step_by(BLOCK) {
            machine.execute_block(start..whole_words.end.min(start + BLOCK));
            read(&machine, machine.block.len());
        }
        if whole_words.end < rows.end {
            // The last few rows are copied into a whole word, so that no kernel needs a second loop for them.
            let padded: Vec<usize> = (whole_words.end..).take(64).map(|row| row.min(rows.end - 1)).collect();
            let padded = table.select(&padded);
            let mut machine = Machine { table: &padded, skipped_words: whole_words.end / 64, ..machine };
            machine.execute_block(0..64);
            read(&machine, rows.end - whole_words.end);
        }
    }

    #[inline(always)]
    pub(super) fn truth(&self, id: StepId) -> &TruthBits {
        &self.truths[self.program.registers[id]]
    }

    #[inline(always)]
    pub(super) fn numbers(&self, id: StepId) -> Numbers<'_> {
        match self.program.locations[id] {
            Location::Constant(value) => Numbers::Same(value),
            Location::Input(input) => Numbers::Each(&self.table.numbers(input)[self.block.clone()]),
            Location::Register => Numbers::Each(&self.numbers[self.program.registers[id]]),
        }
    }

    fn execute_block(&mut self, block: Range<usize>) {
        self.block = block;
        dispatch!(Level::new(), simd => self.execute(simd));
    }

    #[inline(always)]
    fn execute<S: Simd>(&mut self, simd: S) {
        for (index, sets) in self.program.indexes.iter().zip(&mut self.ranked) {
            index.search(simd, &self.table.numbers(index.input)[self.block.clone()], sets);
        }
        for (id, instruction) in &self.program.instructions {
            let register = self.program.registers[*id];
            match instruction {
                Instruction::Plain(step) if step.is_number() => {
                    let mut results = std::mem::take(&mut self.numbers[register]);
                    self.compute(simd, step, &mut results[..self.block.len()]);
                    self.numbers[register] = results;
                }
                Instruction::Position { .. } if self.table.windows().is_some() => {}
                &Instruction::Position { input, offset } => {
                    let (length, sequences) = self.table.sequences(input);
                    let sequences = &sequences[self.block.start * length..self.block.end * length];
                    for (word, sequences) in sequences.chunks_exact(64 * length).enumerate() {
                        let planes = kernels::position(simd, sequences, length, offset as usize);
                        for (plane, bits) in self.positions[register].iter_mut().zip(planes) {
                            plane[word] = bits;
                        }
                    }
                }
                _ => self.truths[register] = self.decide(simd, instruction),
            }
        }
    }

    #[inline(always)]
    fn decide<S: Simd>(&self, simd: S, instruction: &Instruction) -> TruthBits {
        let (mut truth, words) = (TruthBits::default(), self.block.len() / 64);
        match *instruction {
            Instruction::Quorum { needed, ref members } => {
                truth.holds = at_least(needed, members, |member| &self.truth(member).holds);
                truth.fails = at_least(members.len() + 1 - needed, members, |member| &self.truth(member).fails);
            }
            Instruction::Plain(Step::Not(inner)) => {
                (truth.holds, truth.fails) = (self.truth(inner).fails, self.truth(inner).holds)
            }
            Instruction::Within { input, ref ranges } => {
                for (word, codes) in self.table.codes(input)[self.block.clone()].as_chunks().0.iter().enumerate() {
                    (truth.holds[word], truth.fails[word]) = kernels::within(simd, codes, ranges);
                }
            }
            Instruction::Plain(Step::Compare(left, comparison, right)) => {
                (truth.holds, truth.fails) = match (self.numbers(left), self.numbers(right)) {
                    (Numbers::Each(left), Numbers::Each(right)) => compare(simd, (left, comparison, right), words),
                    (Numbers::Each(left), Numbers::Same(right)) => compare(simd, (left, comparison, right), words),
                    (Numbers::Same(left), Numbers::Each(right)) => {
                        compare(simd, (right, comparison.mirrored(), left), words)
                    }
                    (Numbers::Same(left), Numbers::Same(right)) => compare(simd, (left, comparison, right), words),
                };
            }
            Instruction::CompareAffine { left, comparison, right, slope, intercept } => {
                let (Numbers::Each(left), Numbers::Each(numbers)) = (self.numbers(left), self.numbers(right)) else {
                    unreachable!("neither side is a constant")
                };
                let affine = Affine { numbers, slope: f64::from_bits(slope), intercept: f64::from_bits(intercept) };
                (truth.holds, truth.fails) = compare(simd, (left, comparison, affine), words);
            }
            Instruction::Ranked { index, ref ranks, inside } => {
                let sets = &self.ranked[index];
                let within = xor(&sets[ranks.start], &sets[ranks.end]);
                let outside = xor(&sets[0], &within);
                (truth.holds, truth.fails) = if inside { (within, outside) } else { (outside, within) };
            }
            Instruction::Plain(Step::Decided { holds, fails }) => {
                truth = TruthBits { holds: self.truth(holds).holds, fails: self.truth(fails).holds };
            }
            Instruction::Plain(Step::Coalesce(first, second)) => {
                let (first, second) = (self.truth(first), self.truth(second));
                for word in 0..WORDS {
                    truth.holds[word] = first.holds[word] | second.holds[word] & !first.fails[word];
                    truth.fails[word] = first.fails[word] | second.fails[word] & !first.holds[word];
                }
            }
            Instruction::Letter { offset, allowed, .. } if let Some(windows) = self.table.windows() => {
                let row = self.block.start + offset as usize;
                truth.holds = windows.starting_within(allowed, row);
                truth.fails = windows.starting_within(Bases(!allowed.0), row);
            }
            Instruction::Letter { position, allowed, .. } => {
                let planes = &self.positions[self.program.registers[position]];
                let any_of = |bases: Bases| bases.members().fold([0; WORDS], |any, base| or(&any, &planes[base]));
                truth.holds = any_of(Bases(!allowed.0)).map(|word| !word);
                truth.fails = any_of(allowed).map(|word| !word);
            }
            Instruction::Plain(Step::CompareCategories { left, comparison, right, ref as_left }) => {
                let (lefts, rights) = (self.table.codes(left), self.table.codes(right));
                truth = self.row_by_row(|row| {
                    let right = *as_left.get(usize::from(rights[row]))?;
                    (lefts[row] != MISSING).then(|| comparison.holds(lefts[row], right))
                });
            }
            Instruction::Plain(Step::Text { input, placement, ref parts }) => {
                let (texts, first) = (self.table.texts(input), self.block.start);
                let mark = |row: usize| truth.holds[(row - first) / 64] |= 1 << ((row - first) % 64);
                texts.search(self.block.clone(), placement, parts, mark);
                let known = self.row_by_row(|row| Some(!texts.bytes(row).is_empty())).holds;
                truth.fails = xor(&known, &truth.holds);
            }
            Instruction::Plain(Step::Missing(input)) => {
                let column = &**self.table.column(input);
                truth = self.row_by_row(|row| Some(column.is_missing(row)));
            }
            Instruction::Plain(Step::Assumed(condition)) => {
                let (_, Truths { holds, fails }) =
                    self.assumptions[self.assumptions.partition_point(|it| it.0 < condition)];
                let first = self.skipped_words + self.block.start / 64;
                truth.holds[..words].copy_from_slice(&holds.words()[first..][..words]);
                truth.fails[..words].copy_from_slice(&fails.words()[first..][..words]);
            }
            Instruction::Plain(_) | Instruction::Position { .. } => {
                unreachable!("it is no truth, or has a quicker form")
            }
        }
        truth
    }

    fn row_by_row(&self, value: impl Fn(usize) -> Option<bool>) -> TruthBits {
        let mut truth = TruthBits::default();
        for (word, start) in self.block.clone().step_by(64).enumerate() {
            for bit in 0..64 {
                let value = value(start + bit);
                truth.holds[word] |= u64::from(value == Some(true)) << bit;
                truth.fails[word] |= u64::from(value == Some(false)) << bit;
            }
        }
        truth
    }

    #[inline(always)]
    fn compute<S: Simd>(&self, simd: S, step: &Step, results: &mut [f64]) {
        match *step {
            Step::Combine(left, operation, right) => operation.specialise(
                #[inline(always)]
                |operation| kernels::combine(simd, self.numbers(left), operation, self.numbers(right), results),
            ),
            Step::Apply(function, operand) => function.specialise(
                #[inline(always)]
                |function| kernels::apply(function, self.numbers(operand), results),
            ),
            Step::Count { ref members, with_unknown: false } => count(members, |id| self.truth(id).holds, results),
            Step::Count { ref members, .. } => count(members, |id| self.truth(id).fails.map(|word| !word), results),
            Step::Provided { condition, number } => {
                kernels::select(&self.truth(condition).holds, self.numbers(number), Numbers::Same(f64::NAN), results);
            }
            Step::Select { condition, then, otherwise } => {
                kernels::select(&self.truth(condition).holds, self.numbers(then), self.numbers(otherwise), results);
            }
            _ => unreachable!("it is no number, or needs no register"),
        }
    }
}

/// The rows that are in at least `needed` of the members' sets.
#[inline(always)]
fn at_least<'a>(needed: usize, members: &[StepId], bits: impl Fn(StepId) -> &'a Bits) -> Bits {
    // These are plain loops because `map` and `fold` are not always inlined into SIMD code.
    match needed {
        0 => [u64::MAX; WORDS],
        1 => {
            let mut any = [0; WORDS];
            for &member in members {
                any = or(&any, bits(member));
            }
            any
        }
        _ if needed == members.len() => {
            let mut all = [u64::MAX; WORDS];
            for &member in members {
                all = and(&all, bits(member));
            }
            all
        }
        2 => at_least_few::<2, _>(members, |member| *bits(member)),
        3 => at_least_few::<3, _>(members, |member| *bits(member)),
        4 => at_least_few::<4, _>(members, |member| *bits(member)),
        _ if needed + 1 == members.len() => not(&at_least_few::<2, _>(members, |member| not(bits(member)))),
        _ if needed + 2 == members.len() => not(&at_least_few::<3, _>(members, |member| not(bits(member)))),
        _ if needed + 3 == members.len() => not(&at_least_few::<4, _>(members, |member| not(bits(member)))),
        _ => {
            // A binary counter for each row, one set a digit, started so that it overflows on reaching `needed`.
            let width = needed.next_power_of_two().ilog2() as usize;
            let start = needed.next_power_of_two() - needed;
            let mut digits: Vec<Bits> =
                (0..width).map(|digit| [u64::MAX * (start >> digit & 1) as u64; WORDS]).collect();
            let mut reached = [0; WORDS];
            for &member in members {
                let mut carry = *bits(member);
                for digit in &mut digits {
                    (*digit, carry) = (xor(digit, &carry), and(digit, &carry));
                }
                reached = or(&reached, &carry);
            }
            reached
        }
    }
}

/// The same for so few that a set for each count fits in the registers.
#[inline(always)]
fn at_least_few<const NEEDED: usize, F: Fn(StepId) -> Bits>(members: &[StepId], bits: F) -> Bits {
    let mut above = [[0; WORDS]; NEEDED];
    for &member in members {
        let own = bits(member);
        for count in (1..NEEDED).rev() {
            above[count] = or(&above[count], &and(&above[count - 1], &own));
        }
        above[0] = or(&above[0], &own);
    }
    above[NEEDED - 1]
}

#[inline(always)]
fn count(members: &[StepId], bits: impl Fn(StepId) -> Bits, results: &mut [f64]) {
    results.fill(0.0);
    for &member in members {
        for (results, word) in results.as_chunks_mut::<64>().0.iter_mut().zip(bits(member)) {
            for (bit, result) in results.iter_mut().enumerate() {
                *result += if word >> bit & 1 == 1 { 1.0 } else { 0.0 };
            }
        }
    }
}
