//! Evaluates chosen conditions and numbers of a theory, or its answer, on every row of a table and on all cores.

use std::collections::BTreeMap;
use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch};
use rayon::prelude::*;

use super::kernels;
use super::machine::{Assumptions, Machine};
use super::program::Program;
use super::rows::{RowSet, Truths};
use crate::table::Table;
use crate::theory::lower::{Interval, Lowering};
use crate::theory::schema::{Code, MISSING};
use crate::theory::{Arithmetic, Comparison, ConditionId, Decision, MovingMotif, Node, NumberId, Theory};

/// The rows that one thread takes at a time.
const CHUNK: usize = 1 << 14;

/// Computes some of a theory's conditions and numbers.
#[derive(Clone, Debug)]
pub struct Evaluator {
    program: Program,
}

/// The columns that an [`Evaluator`] was asked for, in the order asked.
#[derive(Clone, Debug)]
pub struct Evaluation {
    /// The value of each condition.
    pub truths: Vec<Truths>,
    /// NaN where a number is unknown, or known only to lie in an interval.
    pub numbers: Vec<Vec<f64>>,
}

/// The same, for one chunk and as bare words.
struct ChunkResult {
    truths: Vec<[Vec<u64>; 2]>,
    numbers: Vec<Vec<f64>>,
}

impl Evaluator {
    /// An evaluator of these conditions and numbers.
    pub fn new(theory: &Theory, conditions: &[ConditionId], numbers: &[NumberId]) -> Evaluator {
        let mut lowering = Lowering::of(theory);
        let truths = conditions.iter().map(|&condition| lowering.truth(condition)).collect();
        let numbers = numbers.iter().map(|&number| lowering.exactly(number)).collect();
        Evaluator { program: Program::new(&lowering.steps, truths, numbers) }
    }

    /// An evaluator whose truths are indexed by [`ConditionId::index`].
    pub fn of_every_condition(theory: &Theory) -> Evaluator {
        Evaluator::new(theory, &theory.conditions().map(|(id, _)| id).collect::<Vec<_>>(), &[])
    }

    /// Evaluates every row of a table that has the theory's schema.
    pub fn evaluate(&self, table: &Table) -> Evaluation {
        self.evaluate_rows(table, 0..table.rows())
    }

    /// The same for a table of just these rows.
    pub fn evaluate_rows(&self, table: &Table, range: Range<usize>) -> Evaluation {
        self.evaluate_assuming(table, &[], range)
    }

    fn evaluate_assuming(&self, table: &Table, assumptions: Assumptions, range: Range<usize>) -> Evaluation {
        if self.program.truths.is_empty() && self.program.numbers.is_empty() {
            return Evaluation { truths: Vec::new(), numbers: Vec::new() };
        }
        let (first, rows) = (range.start, range.len());
        let chunk = |index: usize| {
            self.evaluate_chunk(table, assumptions, first + index * CHUNK..first + rows.min((index + 1) * CHUNK))
        };
        let chunks: Vec<ChunkResult> =
            if rows <= CHUNK { vec![chunk(0)] } else { (0..rows.div_ceil(CHUNK)).into_par_iter().map(chunk).collect() };
        let truths = (0..self.program.truths.len()).map(|index| {
            let [holds, fails] = [0, 1].map(|side| {
                RowSet::from_words(rows, chunks.iter().flat_map(|chunk| &chunk.truths[index][side]).copied().collect())
            });
            Truths { holds, fails }
        });
        let numbers = (0..self.program.numbers.len())
            .map(|index| chunks.iter().map(|chunk| &chunk.numbers[index][..]).collect::<Vec<_>>().concat());
        Evaluation { truths: truths.collect(), numbers: numbers.collect() }
    }

    fn evaluate_chunk(&self, table: &Table, assumptions: Assumptions, rows: Range<usize>) -> ChunkResult {
        let program = &self.program;
        let mut chunk = ChunkResult {
            truths: vec![Default::default(); program.truths.len()],
            numbers: vec![Vec::new(); program.numbers.len()],
        };
        Machine::run(program, table, assumptions, rows, |machine, rows| {
            for (&value, [holds, fails]) in program.truths.iter().zip(&mut chunk.truths) {
                holds.extend(&machine.truth(value).holds[..rows.div_ceil(64)]);
                fails.extend(&machine.truth(value).fails[..rows.div_ceil(64)]);
            }
            for (&id, numbers) in program.numbers.iter().zip(&mut chunk.numbers) {
                let computed = machine.numbers(id);
                numbers.extend(
                    (0..rows).map(|row| computed.get(row)).map(|it| if it.is_finite() { it } else { f64::NAN }),
                );
            }
        });
        chunk
    }
}

/// `left comparison right + offset`, for a caller that edits a theory without checking it again.
pub(crate) struct EditedComparison<'a> {
    pub theory: &'a Theory,
    /// Every number that the sides use, each after its operands.
    pub numbers: &'a [NumberId],
    /// The constants that have changed, with their new values.
    pub literals: &'a BTreeMap<NumberId, f64>,
    /// Likewise the moving motifs.
    pub motifs: &'a BTreeMap<NumberId, MovingMotif>,
    pub left: NumberId,
    pub comparison: Comparison,
    pub right: NumberId,
    pub offset: f64,
}

impl EditedComparison<'_> {
    /// Its value on every row, given that of each condition in its numbers.
    pub fn truths<'t>(&self, table: &Table, truths: impl Fn(ConditionId) -> &'t Truths) -> Truths {
        let (mut lowering, mut assumptions) = (Lowering::new(self.theory), Vec::new());
        for &number in self.numbers {
            for operand in self.theory.operands(Node::Number(number)) {
                if let Node::Condition(condition) = operand {
                    lowering.assume(condition);
                    assumptions.push((condition, truths(condition)));
                }
            }
            match self.literals.get(&number) {
                Some(&value) => lowering.substitute(number, value),
                None if let Some(motif) = self.motifs.get(&number) => lowering.substitute_motif(number, motif),
                None => lowering.add(Node::Number(number)),
            }
        }
        assumptions.sort_unstable_by_key(|assumption| assumption.0);
        let (left, right, steps) = (lowering.interval(self.left), lowering.interval(self.right), &mut lowering.steps);
        let right = right.combine(Arithmetic::Add, Interval::point(steps.constant(self.offset)), steps);
        let wanted = vec![left.compare(self.comparison, right, steps)];
        let evaluator = Evaluator { program: Program::new(steps, wanted, Vec::new()) };
        evaluator.evaluate_assuming(table, &assumptions, 0..table.rows()).truths.remove(0)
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
    /// The theory's answers.
    pub fn new(theory: &Theory) -> Decider {
        let Decision { choices, default, .. } = theory.decision();
        let (classes, conditions): (_, Vec<_>) = choices.iter().map(|choice| (choice.class, choice.condition)).unzip();
        Decider { program: Evaluator::new(theory, &conditions, &[]).program, classes, default: *default }
    }

    /// Each row's class, or [`MISSING`] where there is no answer or the answer is unknown.
    pub fn answers(&self, table: &Table) -> Vec<Code> {
        let mut answers = vec![0; table.rows().next_multiple_of(64)];
        let answer_chunk = |(index, mut answers): (usize, &mut [Code])| {
            let rows = index * CHUNK..table.rows().min((index + 1) * CHUNK);
            Machine::run(&self.program, table, &[], rows, |machine, rows| {
                let block = answers.split_off_mut(..rows.next_multiple_of(64)).unwrap_or_default();
                dispatch!(Level::new(), simd => self.choose(simd, machine, block));
            });
        };
        if table.rows() <= CHUNK {
            answer_chunk((0, &mut answers));
        } else {
            answers.par_chunks_mut(CHUNK).enumerate().for_each(answer_chunk);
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::table::{ReadOptions, read_table};
    use crate::theory::{Condition, Number};

    #[test]
    fn an_edited_comparison_has_the_value_of_the_edited_text() {
        let parse = |body: &str| {
            Theory::parse("t.rules", format!("input p, q: bool. input x: number. output y: bool. y if {body}."))
                .unwrap()
        };
        let (theory, edited) = (parse("log(3 * count(p, q)) > x"), parse("log(2 * count(not p, q)) > x + 0.5"));
        // Some blocks of rows, then a word that is not full.
        let cell = |row: usize| ["yes", "no", "?"][row % 3];
        let rows = (0..1100).map(|row| format!("{},{},{}\n", cell(row), cell(row / 5), row % 7 / 3));
        let text = format!("p,q,x\n{}", String::from_iter(rows));
        let (table, _) = read_table(text.as_bytes(), theory.schema(), &ReadOptions::default()).unwrap();
        let body = |theory: &Theory| theory.rules().next().unwrap().1.body;

        let mut truths = Evaluator::of_every_condition(&theory).evaluate(&table).truths;
        let Truths { holds, fails } = &mut truths[0];
        std::mem::swap(holds, fails);
        let Condition::Compare { left, comparison, right } = theory[body(&theory)] else { unreachable!() };
        let numbers = &Vec::from_iter(theory.numbers().map(|(id, _)| id));
        let literals =
            &numbers.iter().filter(|&&id| theory[id] == Number::Constant(3.0)).map(|&id| (id, 2.0)).collect();
        let comparison = EditedComparison {
            theory: &theory,
            numbers,
            literals,
            motifs: &BTreeMap::new(),
            left,
            comparison,
            right,
            offset: 0.5,
        };

        let expected = Evaluator::new(&edited, &[body(&edited)], &[]).evaluate(&table).truths.remove(0);
        assert!(!expected.holds.is_empty() && !expected.fails.is_empty() && !expected.unknown().is_empty());
        assert_eq!(comparison.truths(&table, |member| &truths[member.index()]), expected);
    }
}
