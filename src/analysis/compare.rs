//! Whether two theories give the same answer on every row, those with missing values included.

use std::collections::BTreeMap;
use std::fmt;

use super::Witness;
use super::inputs::{Assignment, Inputs};
use super::logic::{CircuitEncoder, Literal, RowScope, SatResult, Solver};
use super::numbers::ORDINARY;
use crate::model::symbolic::Decider;
use crate::theory::{Theory, print};

/// The steps for each of the three scopes: a few seconds' work.
const STEPS: usize = 100_000_000;

/// Whether two theories give the same answers.
#[derive(Clone, Debug, PartialEq)]
pub enum Equivalence {
    /// Proved, for every row.
    Same,
    /// They differ on a row.
    Differs(Counterexample),
    /// Neither could be shown.
    Unknown(Doubt),
}

/// A row on which two theories differ.
#[derive(Clone, Debug, PartialEq)]
pub struct Counterexample {
    /// It has been run through both.
    pub row: Witness,
    /// Each theory's class on that row, if it has an answer.
    pub answers: [Option<String>; 2],
    /// Whether they are proved to agree on every row that has no missing value and no huge number.
    pub same_on_complete_rows: bool,
}

/// Why two theories could be neither proved the same nor told apart.
#[derive(Clone, Debug, PartialEq)]
pub enum Doubt {
    /// They give this input types that have no value in common.
    Types {
        /// The input's name.
        input: String,
    },
    /// They agree on the rows that both can read, but one of them refuses this value.
    Refused {
        /// The input's name.
        input: String,
        /// As the data would spell it.
        value: String,
    },
    /// They agree wherever the numbers are of ordinary size.
    HugeNumbers,
    /// The prover reached its limit on work.
    TooHard,
}

impl fmt::Display for Doubt {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Doubt::Types { input } => write!(formatter, "they declare {} with different types", print::name(input)),
            Doubt::Refused { input, value } => write!(
                formatter,
                "they agree on every row that both can read, but only one of them accepts {} = {}",
                print::name(input),
                print::value(value)
            ),
            Doubt::HugeNumbers => write!(
                formatter,
                "they agree while no number exceeds {ORDINARY:e}, but beyond that they may round or overflow differently"
            ),
            Doubt::TooHard => {
                formatter.write_str("neither a proof nor a differing row was found within the limit on work")
            }
        }
    }
}

/// Compares the answers of two theories. Inputs, values and classes are matched by name, and all else may differ.
///
/// Having no answer and having an unknown one count as the same, as they do in predictions.
pub fn compare(first: &Theory, second: &Theory) -> Equivalence {
    let theories = [first, second];
    let inputs = match Inputs::of_both(first.schema(), second.schema()) {
        Ok(inputs) => inputs,
        Err(input) => return Equivalence::Unknown(Doubt::Types { input }),
    };
    let used = theories.map(Theory::inputs_in_use);
    let mut solver = Solver::new();
    let disagree = disagreement(theories, &inputs, &mut solver);

    let mut proved = None;
    for scope in RowScope::ALL {
        solver.budget.grant(STEPS);
        match solver.find(&[disagree], scope) {
            SatResult::Impossible => proved = Some(scope),
            SatResult::Found(assignment) => {
                let answers = [0, 1].map(|index| answer(theories[index], index, &inputs, &assignment));
                if answers[0] != answers[1] {
                    // Fewer inputs may prove that the answers differ, but which answers they are rests on all.
                    let mut row = inputs.row(&assignment);
                    for (binding, &is_used) in (0..2).flat_map(|side| inputs.bindings[side].iter().zip(&used[side])) {
                        row.entries[binding.input].matters |= is_used;
                    }
                    return Equivalence::Differs(Counterexample {
                        row,
                        answers,
                        same_on_complete_rows: proved.is_some(),
                    });
                }
            }
            SatResult::Unknown => {}
        }
    }
    let refused = inputs.refused.iter().find(|refused| (0..2).any(|side| used[side][refused.inputs[side].index()]));
    match (proved, refused) {
        (Some(RowScope::Every), None) => Equivalence::Same,
        (Some(RowScope::Every), Some(refused)) => Equivalence::Unknown(Doubt::Refused {
            input: first.schema().input(refused.inputs[0]).name.clone(),
            value: refused.word.clone(),
        }),
        (Some(RowScope::Ordinary), _) => Equivalence::Unknown(Doubt::HugeNumbers),
        _ => Equivalence::Unknown(Doubt::TooHard),
    }
}

/// Whether some class is the answer of one theory and not of the other.
fn disagreement(theories: [&Theory; 2], inputs: &Inputs, solver: &mut Solver) -> Literal {
    let circuit = &mut solver.circuit;
    let mut classes = BTreeMap::<&str, [Literal; 2]>::new();
    for (side, theory) in theories.into_iter().enumerate() {
        let mut encoding = CircuitEncoder::new(theory, &inputs.bindings[side]);
        theory.nodes().iter().for_each(|&node| encoding.add(node, circuit));
        for (class, chosen) in theory.schema().classes().into_iter().zip(encoding.answers(circuit)) {
            classes.entry(class).or_insert([Literal::FALSE; 2])[side] = chosen;
        }
    }
    let ways = classes.into_values().flat_map(|[one, other]| [[one, !other], [!one, other]]);
    let ways: Vec<Literal> = ways.map(|way| circuit.all(way)).collect();
    circuit.any(ways)
}

fn answer(theory: &Theory, side: usize, inputs: &Inputs, assignment: &Assignment) -> Option<String> {
    let code = Decider::new(theory).answers(&inputs.table(side, &[assignment]))[0];
    theory.schema().classes().get(usize::from(code)).map(|&class| class.to_owned())
}
