//! Runs a program over one block of rows at a time.

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch};

use super::kernels::{self, Numbers};
use super::program::{NumberStep, Operand, Program, Step, TruthStep, Value};
use crate::schema::{Bases, MISSING};
use crate::table::Table;

/// A block is 512 rows, so that a few columns of numbers fit in the fastest cache together.
const WORDS: usize = 8;
const BLOCK: usize = 64 * WORDS;

type Bits = [u64; WORDS];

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
        for (value, step) in &self.program.steps {
            let register = self.program.registers[*value];
            match step {
                Step::Truth(step) => self.truths[register] = self.decide(simd, step),
                Step::Number(step) => {
                    let mut results = std::mem::take(&mut self.numbers[register]);
                    self.compute(step, &mut results[..self.block.len()]);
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
        let mut truth = Truth::default();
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
                let words = self.block.len() / 64;
                let operands = (self.numbers(left), comparison, self.numbers(right));
                kernels::compare(simd, operands, &mut truth.holds[..words], &mut truth.fails[..words]);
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
    fn compute(&self, step: &NumberStep, results: &mut [f64]) {
        match *step {
            NumberStep::Combine(left, operation, right) => {
                kernels::combine(self.numbers(left), operation, self.numbers(right), results);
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

#[inline(always)]
fn and(left: &Bits, right: &Bits) -> Bits {
    std::array::from_fn(|word| left[word] & right[word])
}

#[inline(always)]
fn or(left: &Bits, right: &Bits) -> Bits {
    std::array::from_fn(|word| left[word] | right[word])
}

/// The rows that are in at least `needed` of the members' sets.
#[inline(always)]
fn at_least<'a>(needed: usize, members: &[Value], bits: impl Fn(Value) -> &'a Bits) -> Bits {
    let sets = members.iter().map(|&member| bits(member));
    match needed {
        0 => [u64::MAX; WORDS],
        1 => sets.fold([0; WORDS], |any, set| or(&any, set)),
        _ if needed == members.len() => sets.fold([u64::MAX; WORDS], |all, set| and(&all, set)),
        _ => {
            // A binary counter for each row, one set a digit, started so that it overflows on reaching `needed`.
            let width = needed.next_power_of_two().ilog2() as usize;
            let start = needed.next_power_of_two() - needed;
            let mut digits: Vec<Bits> =
                (0..width).map(|digit| [u64::MAX * (start >> digit & 1) as u64; WORDS]).collect();
            let mut reached = [0; WORDS];
            for set in sets {
                let mut carry = *set;
                for digit in &mut digits {
                    (*digit, carry) = (std::array::from_fn(|word| digit[word] ^ carry[word]), and(digit, &carry));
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
