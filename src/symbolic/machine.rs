//! Runs a program over one block of rows at a time.

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch};

use super::comparison::{Line, compare};
use super::kernels::{self, Bits, Numbers, WORDS, and, or, xor};
use super::program::{NumberStep, Operand, Program, Step, TruthStep, Value};
use crate::schema::{Bases, MISSING};
use crate::table::Table;

const BLOCK: usize = 64 * WORDS;

#[derive(Clone, Copy, Default)]
pub(super) struct Truth {
    pub holds: Bits,
    pub fails: Bits,
}

/// The registers, and the block of rows that they describe.
pub(super) struct Machine<'a> {
    program: &'a Program,
    table: &'a Table,
    /// A whole number of words.
    block: Range<usize>,
    truths: Vec<Truth>,
    numbers: Vec<Vec<f64>>,
    positions: Vec<[Bits; 4]>,
    /// The rungs of each ladder.
    ladders: Vec<Vec<Bits>>,
}

impl Machine<'_> {
    /// Runs `program` over `rows`, and after each block calls `read` with how many of the block's rows are real.
    pub(super) fn run(program: &Program, table: &Table, rows: Range<usize>, mut read: impl FnMut(&Machine, usize)) {
        let whole_words = rows.start..rows.end - rows.len() % 64;
        let [truths, numbers, positions] = program.bank_sizes;
        let mut machine = Machine {
            program,
            table,
            block: 0..0,
            truths: vec![Truth::default(); truths],
            numbers: vec![vec![0.0; rows.len().next_multiple_of(64).min(BLOCK)]; numbers],
            positions: vec![Default::default(); positions],
            ladders: program.ladders.iter().map(|ladder| vec![[0; WORDS]; ladder.rungs()]).collect(),
        };
        for start in whole_words.clone().step_by(BLOCK) {
            machine.execute_block(start..whole_words.end.min(start + BLOCK));
            read(&machine, machine.block.len());
        }
        if whole_words.end < rows.end {
            // The last few rows are copied into a whole word, so that no kernel needs a second loop for them.
            let padded: Vec<usize> = (whole_words.end..).take(64).map(|row| row.min(rows.end - 1)).collect();
            let padded = table.select(&padded);
            let mut machine = Machine { table: &padded, ..machine };
            machine.execute_block(0..64);
            read(&machine, rows.end - whole_words.end);
        }
    }

    #[inline(always)]
    pub(super) fn truth(&self, value: Value) -> &Truth {
        &self.truths[self.program.registers[value]]
    }

    #[inline(always)]
    pub(super) fn numbers(&self, operand: Operand) -> Numbers<'_> {
        match operand {
            Operand::Constant(bits) => Numbers::Same(f64::from_bits(bits)),
            Operand::Input(input) => Numbers::Each(&self.table.numbers(input)[self.block.clone()]),
            Operand::Computed(value) => Numbers::Each(&self.numbers[self.program.registers[value]]),
        }
    }

    fn execute_block(&mut self, block: Range<usize>) {
        self.block = block;
        dispatch!(Level::new(), simd => self.execute(simd));
    }

    #[inline(always)]
    fn execute<S: Simd>(&mut self, simd: S) {
        for (ladder, rungs) in self.program.ladders.iter().zip(&mut self.ladders) {
            ladder.climb(simd, &self.table.numbers(ladder.input)[self.block.clone()], rungs);
        }
        for (value, step) in &self.program.steps {
            let register = self.program.registers[*value];
            match step {
                Step::Truth(step) => self.truths[register] = self.decide(simd, step),
                Step::Number(step) => {
                    let mut results = std::mem::take(&mut self.numbers[register]);
                    self.compute(simd, step, &mut results[..self.block.len()]);
                    self.numbers[register] = results;
                }
                &Step::Position { input, offset } => {
                    let (length, sequences) = self.table.sequences(input);
                    let sequences = &sequences[self.block.start * length..self.block.end * length];
                    for (word, sequences) in sequences.chunks_exact(64 * length).enumerate() {
                        let planes = kernels::position(simd, sequences, length, offset as usize);
                        for (plane, bits) in self.positions[register].iter_mut().zip(planes) {
                            plane[word] = bits;
                        }
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn decide<S: Simd>(&self, simd: S, step: &TruthStep) -> Truth {
        let (mut truth, words) = (Truth::default(), self.block.len() / 64);
        match *step {
            TruthStep::Quorum { needed, ref members } => {
                truth.holds = at_least(needed, members, |member| &self.truth(member).holds);
                truth.fails = at_least(members.len() + 1 - needed, members, |member| &self.truth(member).fails);
            }
            TruthStep::Not(inner) => (truth.holds, truth.fails) = (self.truth(inner).fails, self.truth(inner).holds),
            TruthStep::Within { input, ref ranges } => {
                for (word, codes) in self.table.codes(input)[self.block.clone()].as_chunks().0.iter().enumerate() {
                    (truth.holds[word], truth.fails[word]) = kernels::within(simd, codes, ranges);
                }
            }
            TruthStep::Compare(left, comparison, right) => {
                (truth.holds, truth.fails) = match (self.numbers(left), self.numbers(right)) {
                    (Numbers::Each(left), Numbers::Each(right)) => compare(simd, (left, comparison, right), words),
                    (Numbers::Each(left), Numbers::Same(right)) => compare(simd, (left, comparison, right), words),
                    (Numbers::Same(left), Numbers::Each(right)) => {
                        compare(simd, (right, comparison.mirrored(), left), words)
                    }
                    (Numbers::Same(left), Numbers::Same(right)) => compare(simd, (left, comparison, right), words),
                };
            }
            TruthStep::CompareWithLine { left, comparison, right, slope, intercept } => {
                let (Numbers::Each(left), Numbers::Each(numbers)) = (self.numbers(left), self.numbers(right)) else {
                    unreachable!("neither side is a constant")
                };
                let line = Line { numbers, slope: f64::from_bits(slope), intercept: f64::from_bits(intercept) };
                (truth.holds, truth.fails) = compare(simd, (left, comparison, line), words);
            }
            TruthStep::Ranked { ladder, ref ranks, inside } => {
                let rungs = &self.ladders[ladder];
                let within = xor(&rungs[ranks.start], &rungs[ranks.end]);
                let outside = xor(&rungs[0], &within);
                (truth.holds, truth.fails) = if inside { (within, outside) } else { (outside, within) };
            }
            TruthStep::Between { worst, best } => {
                let (worst, best) = (self.truth(worst), self.truth(best));
                truth = Truth { holds: and(&worst.holds, &best.holds), fails: and(&worst.fails, &best.fails) };
            }
            TruthStep::Letter { position, allowed } => {
                let planes = &self.positions[self.program.registers[position]];
                let none_of = |bases: Bases| bases.members().fold([0; WORDS], |any, base| or(&any, &planes[base]));
                truth.holds = none_of(Bases(!allowed.0)).map(|word| !word);
                truth.fails = none_of(allowed).map(|word| !word);
            }
            TruthStep::CompareCodes { left, comparison, right, ref as_left } => {
                let (lefts, rights) = (self.table.codes(left), self.table.codes(right));
                truth = self.row_by_row(|row| {
                    let right = *as_left.get(usize::from(rights[row]))?;
                    (lefts[row] != MISSING).then(|| comparison.holds(lefts[row], right))
                });
            }
            TruthStep::Missing(input) => {
                let column = &**self.table.column(input);
                truth = self.row_by_row(|row| Some(column.is_missing(row)));
            }
        }
        truth
    }

    fn row_by_row(&self, value: impl Fn(usize) -> Option<bool>) -> Truth {
        let mut truth = Truth::default();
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
    fn compute<S: Simd>(&self, simd: S, step: &NumberStep, results: &mut [f64]) {
        match *step {
            NumberStep::Combine(left, operation, right) => {
                kernels::combine(simd, self.numbers(left), operation, self.numbers(right), results);
            }
            NumberStep::Apply(function, operand) => {
                let operands = self.numbers(operand);
                for (row, result) in results.iter_mut().enumerate() {
                    *result = function.apply(operands.get(row));
                }
            }
            NumberStep::Count(ref members) => count(members, |member| self.truth(member).holds, results),
            NumberStep::CountPossible(ref members) => {
                count(members, |member| self.truth(member).fails.map(|word| !word), results);
            }
            NumberStep::AwayFromZero { low, high } => {
                let (lows, highs) = (self.numbers(low), self.numbers(high));
                for (row, result) in results.iter_mut().enumerate() {
                    *result = if lows.get(row) > 0.0 || highs.get(row) < 0.0 { lows.get(row) } else { f64::NAN };
                }
            }
        }
    }
}

/// The rows that are in at least `needed` of the members' sets.
#[inline(always)]
fn at_least<'a>(needed: usize, members: &[Value], bits: impl Fn(Value) -> &'a Bits) -> Bits {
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

#[inline(always)]
fn count(members: &[Value], bits: impl Fn(Value) -> Bits, results: &mut [f64]) {
    results.fill(0.0);
    for &member in members {
        for (results, word) in results.as_chunks_mut::<64>().0.iter_mut().zip(bits(member)) {
            for (bit, result) in results.iter_mut().enumerate() {
                *result += if word >> bit & 1 == 1 { 1.0 } else { 0.0 };
            }
        }
    }
}
