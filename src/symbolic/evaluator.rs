//! Evaluates chosen conditions and numbers of a theory, or its answer, on every row of a table and on all cores.

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch};
use rayon::prelude::*;

use super::machine::Machine;
use super::program::Program;
use super::{RowSet, Truths, kernels};
use crate::schema::{Code, MISSING};
use crate::table::Table;
use crate::theory::{Choice, ConditionId, NumberId, Theory};

/// The rows that one thread takes at a time.
const SLAB: usize = 1 << 14;

/// Computes some of a theory's conditions and numbers.
#[derive(Clone, Debug)]
pub struct Evaluator {
    program: Program,
}

/// The columns that an [`Evaluator`] was asked for, in the order asked.
#[derive(Clone, Debug)]
pub struct Evaluation {
    pub truths: Vec<Truths>,
    /// NaN where a number is unknown, or known only to lie in an interval.
    pub numbers: Vec<Vec<f64>>,
}

/// The same, for one slab and as bare words.
struct Slab {
    truths: Vec<[Vec<u64>; 2]>,
    numbers: Vec<Vec<f64>>,
}

impl Evaluator {
    pub fn new(theory: &Theory, conditions: &[ConditionId], numbers: &[NumberId]) -> Evaluator {
        Evaluator { program: Program::new(theory, conditions, numbers) }
    }

    /// An evaluator whose truths are indexed by [`ConditionId::index`].
    pub fn of_every_condition(theory: &Theory) -> Evaluator {
        Evaluator::new(theory, &theory.conditions().map(|(id, _)| id).collect::<Vec<_>>(), &[])
    }

    pub fn evaluate(&self, table: &Table) -> Evaluation {
        self.evaluate_rows(table, 0..table.rows())
    }

    /// The same for a table of just these rows.
    pub fn evaluate_rows(&self, table: &Table, range: Range<usize>) -> Evaluation {
        if self.program.truths.is_empty() && self.program.numbers.is_empty() {
            return Evaluation { truths: Vec::new(), numbers: Vec::new() };
        }
        let (first, rows) = (range.start, range.len());
        let slab = |index: usize| self.evaluate_slab(table, first + index * SLAB..first + rows.min((index + 1) * SLAB));
        let slabs: Vec<Slab> =
            if rows <= SLAB { vec![slab(0)] } else { (0..rows.div_ceil(SLAB)).into_par_iter().map(slab).collect() };
        let truths = (0..self.program.truths.len()).map(|index| {
            let [holds, fails] = [0, 1].map(|side| {
                RowSet::from_words(rows, slabs.iter().flat_map(|slab| &slab.truths[index][side]).copied().collect())
            });
            Truths { holds, fails }
        });
        let numbers = (0..self.program.numbers.len())
            .map(|index| slabs.iter().map(|slab| &slab.numbers[index][..]).collect::<Vec<_>>().concat());
        Evaluation { truths: truths.collect(), numbers: numbers.collect() }
    }

    fn evaluate_slab(&self, table: &Table, rows: Range<usize>) -> Slab {
        let program = &self.program;
        let mut slab = Slab {
            truths: vec![Default::default(); program.truths.len()],
            numbers: vec![Vec::new(); program.numbers.len()],
        };
        Machine::run(program, table, rows, |machine, rows| {
            for (&value, [holds, fails]) in program.truths.iter().zip(&mut slab.truths) {
                holds.extend(&machine.truth(value).holds[..rows.div_ceil(64)]);
                fails.extend(&machine.truth(value).fails[..rows.div_ceil(64)]);
            }
            for (interval, numbers) in program.numbers.iter().zip(&mut slab.numbers) {
                let (lows, highs) = (machine.numbers(interval.low), machine.numbers(interval.high));
                numbers.extend((0..rows).map(|row| {
                    let low = lows.get(row);
                    if low.is_finite() && low == highs.get(row) { low } else { f64::NAN }
                }));
            }
        });
        slab
    }
}

/// Chooses a class for each row, as a theory does.
#[derive(Clone, Debug)]
pub struct Decider {
    program: Program,
    classes: Vec<Code>,
    default: Option<Code>,
}

impl Decider {
    /// The theory's own answers.
    pub fn new(theory: &Theory) -> Decider {
        Decider::among(theory, &theory.decision().choices, theory.decision().default)
    }

    /// Answers only the rows that a veto or a fixed rule decides, if the theory has any such rule.
    pub fn of_guarantees(theory: &Theory) -> Option<Decider> {
        let guarantees = &theory.decision().guarantees;
        (!guarantees.is_empty()).then(|| Decider::among(theory, guarantees, None))
    }

    fn among(theory: &Theory, choices: &[Choice], default: Option<Code>) -> Decider {
        let (classes, conditions): (_, Vec<_>) = choices.iter().map(|choice| (choice.class, choice.condition)).unzip();
        Decider { program: Program::new(theory, &conditions, &[]), classes, default }
    }

    /// Each row's class, or [`MISSING`] where there is no answer or the answer is unknown.
    pub fn answers(&self, table: &Table) -> Vec<Code> {
        let mut answers = vec![0; table.rows().next_multiple_of(64)];
        let answer_slab = |(index, mut answers): (usize, &mut [Code])| {
            let rows = index * SLAB..table.rows().min((index + 1) * SLAB);
            Machine::run(&self.program, table, rows, |machine, rows| {
                let block = answers.split_off_mut(..rows.next_multiple_of(64)).unwrap_or_default();
                dispatch!(Level::new(), simd => self.choose(simd, machine, block));
            });
        };
        if table.rows() <= SLAB {
            answer_slab((0, &mut answers));
        } else {
            answers.par_chunks_mut(SLAB).enumerate().for_each(answer_slab);
        }
        answers.truncate(table.rows());
        answers
    }

    #[inline(always)]
    fn choose<S: Simd>(&self, simd: S, machine: &Machine, answers: &mut [Code]) {
        for (word, answers) in answers.as_chunks_mut::<64>().0.iter_mut().enumerate() {
            let mut chosen = [MISSING; 64];
            let mut all_false = u64::MAX;
            for (&value, &class) in self.program.truths.iter().zip(&self.classes) {
                let truth = machine.truth(value);
                kernels::assign(simd, all_false & truth.holds[word], class, &mut chosen);
                all_false &= truth.fails[word];
            }
            kernels::assign(simd, all_false, self.default.unwrap_or(MISSING), &mut chosen);
            *answers = chosen;
        }
    }
}
